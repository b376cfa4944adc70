"""What each release changed or added, and so what an earlier one's export is not held to."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import Any

from .agreement import CROWD
from .basics import Row

# Each word is a dotted path in results.json, or `scanned.` and a column of scanned.csv. It covers
# all that is under it, and a star is any text. In an export from before that release, a figure
# whose method `changed` (or that was dropped) may differ, and one that was `added` may be absent.
# One that rests on what that release first `recorded` is checked only where no text is withheld.
# A method that changed only `for` some studies is still checked in the rest: see `has_changed`.
RELEASES = {
    "0.2.0": {
        "changed": """
            *agreement.interval *agreement.*.interval *.accuracy_interval headline
            slots.passed not_run scanned.choice
        """,
        "recorded": "*.hedge *.cite_own_sites reworded_items serving",
        "added": """
            *.flip *percentile_interval *.p_by_question *.p_holm_by_question *.before_main_round
            assisted basis blinding by_model changes conflicts criteria deals former_readers pilots
            pool possibly_unblinded preference quoted_pairs rates substitution versus wordings
            quotes.*.answers quotes.*.shown scanned.hedged scanned.cites_own_site
        """,
    },
    "0.3.0": {
        "changed": """
            scanned.choice pilots.*.agreement pilots.*.criteria headline.sentence versus.ranks
            assisted substitution.*.advantage substitution.*.winning_rate substitution.*.passed
            substitution.*.people substitution.*.guard
        """,
        "added": """
            *.lower_is_better quoted_pairs.*.answers with_judges
            calls apart peers average every *.average
            *.calls *.apart *.asked *.comparable *.baseline preference.longer
            rounds readers.*.reused *.drift criteria.*.tags *agreement.unit *agreement.rows*
            pool.readers.*.agreement pool.readers.*.at_chance other_criteria bench
            *agreement.confusion other_agreement.*.confusion
        """,
        "for pairs": """
            preference.*.interval versus.pairs pool.readers
        """,
        "for the average": """
            headline pool.span pool.interval pool.envelope pool.comparison pool.gap_envelope
            pool.readings versus.pairs.*.call versus.pairs.*.winner versus.pairs.*.envelope
            preference.models preference.envelope *.basis *.strict *.lenient *.gaps criteria.*.span
            criteria.*.interval rates by_model.cells.*.span by_model.cells.*.interval
            versus.pairs.*.span versus.pairs.*.interval
        """,
        "for a crowd": """
            *agreement.pairs *agreement.*.pairs own_rows readings.*.questions
            preference.readings.*.strength preference.readings.*interval
        """,
        "for judges": """
            *agreement *second_reading basis readings own_rows span envelope both_readers headline
            pool by_model versus criteria rates preference
        """,
    },
}


def release_of(version: str) -> tuple[int, ...]:
    """A development version counts as the release that it leads to."""
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def since(manifest: Row, how: str, path: str) -> bool:
    """Whether a later release than the export's own lists this path under `how`."""
    made = release_of(manifest["blindmark"])
    later = (each.get(how, "") for version, each in RELEASES.items() if release_of(version) > made)
    return any(fnmatchcase(f"{path}.", f"{name}.*") for names in later for name in names.split())


def version_fault(manifest: Row) -> str | None:
    """Why an export cannot be checked as one of the version that it names."""
    made = release_of(manifest["blindmark"])
    if made > max(map(release_of, RELEASES)):
        return "a newer blindmark wrote it. Upgrade, or use the verify.py that it carries"
    if (made < (0, 2)) != (manifest["format"] == 1):
        return "the version that it names did not write this format"
    return None


def has_changed(study: Any, path: str) -> bool:
    """Whether a later release has another method for this path, in a study such as this."""
    people = {mark.reader for mark in study.marks if not mark.judge}
    readers = {*(mark.reader for mark in study.marks), *study.settings.get("judges", ())}
    second = study.results["second_reading"]
    is_plain = len(readers) == 2 and second["read_again"] >= 9 * second["pending"]
    applies = {
        "changed": True,
        "for pairs": study.read_pairs,
        "for the average": readers and not is_plain,
        "for a crowd": len(study.settings["readers"]) > CROWD,
        "for judges": len(people) > 1 and readers > people,
    }
    return any(since(study.manifest, how, path) for how in applies if applies[how])
