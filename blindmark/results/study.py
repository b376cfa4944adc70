"""From a store to its typed results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import pandas as pd

from blindmark.db.attempts import unscored_responses
from blindmark.db.blindfold import Unblinded
from blindmark.db.changes import as_if_scored
from blindmark.db.frames import Frames, read_frames
from blindmark.db.guesses import guesses_of
from blindmark.db.store import Store
from blindmark.display import Brief
from blindmark.progress import OnProgress, unheard
from blindmark.results.blinding import blinding_by_reader, blinding_limits
from blindmark.results.change_limits import late_unscored, limits_of_changes, unscored_limit
from blindmark.results.doubts import doubts_of
from blindmark.results.history import History, history_of
from blindmark.results.judges import Panel
from blindmark.results.limits import Limit, limits_of
from blindmark.results.quotes import Question, Quote, QuotedPair, Quoter
from blindmark.stats.blinding import Blinding
from blindmark.stats.choices import read_choice
from blindmark.stats.findings import Findings, findings_of
from blindmark.stats.judges.assisted import Assisted
from blindmark.stats.judges.substitution import Substitution
from blindmark.stats.layout import Layout, layout_of
from blindmark.stats.misses import ModelMisses
from blindmark.stats.sides.preference import ids_of
from blindmark.study.registration import Plan

MOST_QUOTED = 1000


@dataclass(frozen=True)
class Listed:
    """The ids of the responses that are set apart for a closer look.

    `noted` have a person's note or any reader's flag. `unscored` answer items with that tag.
    """

    noted: list[str]
    cite_own_sites: list[str]
    unscored: list[str]


@dataclass(frozen=True, repr=False)
class Results(Brief, History, Findings):
    """All that `blindmark stats --json` prints.

    `quotes` has the wording of the disagreements and `listed` responses, by id: in a very large
    study, only of the first of each list. Nothing here holds a sealed question's wording.
    """

    title: str
    seed: int
    limits: list[Limit]
    listed: Listed
    items: dict[str, Question]
    quotes: dict[str, Quote]
    quoted_pairs: dict[str, QuotedPair] | None = field(default=None, kw_only=True)
    assisted: dict[str, Assisted] | None = field(default=None, kw_only=True)
    substitution: dict[str, Substitution] | None = field(default=None, kw_only=True)
    blinding: dict[str, Blinding] | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Rebuilt(Unblinded):
    """An export's records. Some text in them is withheld, so they read their own `frames`."""

    frames: Callable[[], Frames]


def frames_of(
    seen: Unblinded, on_progress: OnProgress | None = None, *, scan: bool = True
) -> Frames:
    """One row for each response, with each reader's mark, the choice and the screen's verdict."""
    if isinstance(seen, Rebuilt):
        return seen.frames()
    with seen.store.one_moment():
        return read_frames(seen, read_choice, on_progress, scan=scan)


def results_of(
    seen: Unblinded,
    frames: Frames | None = None,
    *,
    paired: Sequence[str] | None = None,
    most_quoted: int | None = MOST_QUOTED,
    on_progress: OnProgress = unheard,
) -> Results:
    """Pass `frames` if they have been read. `paired` overrides the study's two conditions."""
    with seen.store.one_moment():
        frames = frames or frames_of(seen, on_progress)
        return _results(seen, frames, paired, most_quoted, on_progress)


def _results(
    seen: Unblinded,
    frames: Frames,
    paired: Sequence[str] | None,
    most_quoted: int | None,
    on_progress: OnProgress,
) -> Results:
    frame, study = frames.responses, seen.store.study
    quoter = Quoter(seen, frame)

    def analysed(frames: Frames) -> tuple[Layout, Findings]:
        layout = layout_of(frames.responses, study, paired, frames.pairs)
        problems = {name: quoter.public(why) for name, why in frames.problems.items()}
        return layout, findings_of(
            layout, frames.asks, quoter.items, problems=problems, on_progress=on_progress
        )

    layout, findings = analysed(frames)
    findings = replace(findings, misses=_public_misses(findings.misses, quoter))
    history = _public_history(history_of(seen, frames), quoter)
    lists = _lists(seen.store, frame)
    quoted = [ids.index[:most_quoted] for ids in lists.values()]
    disputed = _disputed(findings, most_quoted)
    pairs = _pairs(quoter, frames.pairs, disputed, study.readers, most_quoted)
    sides = (side for pair in pairs.values() for side in pair.sides)
    quoted.append(frame.index[frame["id"].isin({*disputed, *sides})])
    quotes = quoter.quotes(dict.fromkeys(pk for pks in quoted for pk in pks.tolist()))
    asked = {*frame["item"].cat.categories, *(quote.item for quote in quotes)}
    panel = Panel(seen, layout, history.readers)
    assisted = panel.assisted()
    sampled = any(each.value is not None for each in assisted.values())
    limits = limits_of(
        findings, history, study, frames.problems, exploratory=bool(paired), sampled=sampled
    )
    limits += limits_of_changes(history)
    if unscored := late_unscored(history, quoter.items):
        with as_if_scored(seen, unscored):
            limits.append(unscored_limit(unscored, findings, analysed(frames_of(seen))[1]))
    limits += panel.limits(assisted)
    blinding = blinding_by_reader(guesses := guesses_of(seen), study)
    limits += blinding_limits(guesses, blinding)
    return Results(
        **vars(findings),
        **vars(history),
        title=study.title,
        seed=study.seed,
        quoted_pairs=pairs or None,
        assisted=assisted,
        substitution=panel.substitution(),
        blinding=blinding,
        limits=sorted([*limits, *doubts_of(findings)], key=lambda limit: not limit.serious),
        listed=Listed(**{name: ids.tolist() for name, ids in lists.items()}),
        items={id: quoter.question(id) for id in sorted(asked)},
        quotes={quote.id: quote for quote in sorted(quotes, key=lambda quote: quote.id)},
    )


def _disputed(findings: Findings, most: int | None) -> set[str]:
    """The ids of the first disagreements of each kind."""
    agreements = [findings.agreement, *findings.other_agreement.values()]
    agreements += [each.agreement for each in (findings.criteria or {}).values()]
    return {each.id for agreement in agreements for each in agreement.disagreements[:most]}


def _pairs(
    quoter: Quoter,
    pairs: pd.DataFrame,
    disputed: set[str],
    readers: Sequence[str],
    most: int | None,
) -> dict[str, QuotedPair]:
    if pairs.empty:
        return {}
    ids = ids_of(pairs)
    wanted = ids.isin(disputed) | ids.isin(ids[_noted(pairs, readers).to_numpy()][:most])
    return {id: quoter.pair(pk) for id, pk in zip(ids[wanted], pairs.index[wanted], strict=True)}


def _noted(rows: pd.DataFrame, readers: Sequence[str]) -> "pd.Series[bool]":
    """A model's reason for its mark is not taken as a note."""
    noted = pd.Series(False, index=rows.index)
    for reader in readers:
        by_person = rows[f"noted:{reader}"] & rows[f"judge:{reader}"].isna()
        noted |= by_person | rows[f"flagged:{reader}"]
    return noted


def _lists(store: Store, frame: pd.DataFrame) -> dict[str, "pd.Series[str]"]:
    """Each list's ids, by primary key."""
    return {
        "noted": frame["id"][_noted(frame, store.study.readers)],
        "cite_own_sites": frame["id"][frame["cites_own_site"]],
        "unscored": pd.Series(unscored_responses(store), dtype="str"),
    }


def _public_history(history: History, quoter: Quoter) -> History:
    """The researcher's own words may quote a sealed question too."""
    amendments = [
        replace(
            each, reason=quoter.public(each.reason), changes=[*map(quoter.public, each.changes)]
        )
        for each in history.amendments
    ]
    plan = Plan(*map(quoter.public, msgspec.structs.astuple(history.plan)))
    return replace(history, amendments=amendments, plan=plan)


def _public_misses(misses: dict[str, ModelMisses], quoter: Quoter) -> dict[str, ModelMisses]:
    def public(model: ModelMisses) -> ModelMisses:
        readings = {
            reader: replace(
                each, slips=[replace(s, fact=quoter.side_fact(s.fact, s.item)) for s in each.slips]
            )
            for reader, each in model.readings.items()
        }
        return replace(model, readings=readings)

    return {name: public(model) for name, model in misses.items()}
