"""Checks that the readers were blind: the order of options and rows, and each mark's origin."""

from __future__ import annotations

import bisect
import hmac
import json
from collections import Counter
from collections.abc import Iterator

from .basics import WITHHELD, Faults, NotChecked, Row, canonical, compact, count, sha
from .records import Evidence, KeptAttempt, KeptMark, KeptRow, row_of


def check_option_order(study: Evidence, found: Faults) -> str:
    plans = [each["data"]["plan"]["settings"] for each in study.happened("seal", "amendment")]
    runs = [each["data"] for each in study.happened("run") if "seed" in each["data"]]
    seeds = {each["seed"] for each in (study.settings, *plans, *runs)}
    checked = 0
    for ask in study.attempts.values():
        if ask.options is None:
            continue
        shown, item = json.loads(ask.options), study.versions[ask.version]["item"]
        if any(shown in seeded_orders(ask, item, len(shown), seed) for seed in seeds):
            checked += 1
        elif ask.origin == "import":
            found.skip("imported asks, which were ordered elsewhere")
        else:
            found.fail(f"the options of response {ask.id} are not in the seed's order")
    if not found.failures and all(
        ask.origin == "import" for ask in study.attempts.values() if ask.options
    ):
        raise NotChecked("blindmark ordered no options in this study")
    return f"{count(checked, 'order')} recomputed from the seed"


def seeded_orders(ask: KeptAttempt, item: Row, size: int, seed: int) -> Iterator[list[str]]:
    """With the myth and without it."""

    def rank(place: int) -> str:
        named = [seed, ask.item, ask.model, ask.condition, ask.repetition, place]
        return sha(json.dumps(named, separators=(",", ":")))

    places = sorted(range(size), key=rank)
    for myth in ([item["myth"]], []):
        listed = [item["checked"], *myth, *item["distractors"]]
        if len(listed) >= size:
            yield [listed[place] for place in places]


def keyed(secret: str, message: str) -> bytes:
    return hmac.digest(bytes.fromhex(secret), message.encode(), "sha256")


def responses_behind(study: Evidence, row: KeptRow) -> list[KeptAttempt]:
    """One, or those of a pair from left to right."""
    if row.swapped is None:
        return [study.attempts[row.attempt]]
    return [study.attempts[pk] for pk in study.pairs[row_of(row)][:: -1 if row.swapped else 1]]


def check_sheet_order(study: Evidence, found: Faults) -> str:
    """A row's token is an HMAC of the secret and what it shows, and rows are in order of token."""
    if not (study.issued or study.batches):
        raise NotChecked("no sheet was issued")
    sizes = Counter((row.reader, row.batch) for row in study.issued)
    for (reader, number), batch in study.batches.items():
        if sizes[reader, number] != batch["rows"]:
            found.fail(f"a row was deleted from, or added to, batch {number} of reader {reader}")
    secret = study.manifest["secret"]
    last: dict[tuple[str, int, str], str] = {}
    for row in study.issued:
        response, place = study.attempts[row.attempt], (row.reader, row.batch, row.part)
        if row.token < last.get(place, ""):
            found.fail(
                f"response {response.id} is out of order on the sheet of reader {row.reader}"
            )
        last[place] = row.token
        if not secret:
            continue
        behind = responses_behind(study, row)
        texts = sorted(each.text for each in behind)
        text = compact(texts) if len(texts) > 1 else texts[0]
        token = keyed(secret, compact([row.reader, response.item, row.key[:16], text, row.copy]))
        if any(each.withheld and WITHHELD in each.text for each in behind):
            found.skip("rows from which a sentence is withheld")
        elif row.token != token.hex()[:20]:
            found.fail(f"the secret does not put response {response.id} where {row.reader} had it")
        elif len(behind) > 1:
            sides = sorted(behind, key=lambda each: (each.text, each.pk))
            if sides[keyed(secret, f"sides {row.token}")[0] % 2] is not behind[0]:
                found.fail(f"the secret does not put response {response.id} on the side it had")
    if not (secret or found.failures):
        raise NotChecked("the secret is withheld until every reader has handed in")
    return f"{count(len(study.issued), 'row')} placed by the secret"


def check_blindness(study: Evidence, found: Faults) -> str:
    """Each mark came from a sheet, and none that was changed after a look counts as blind."""
    looks = [event["data"] for event in study.happened("look")]
    seen = sorted(look["marks"] for look in looks)
    tokens = {(row.reader, row.attempt, row.key): row.token for row in study.issued}
    earlier: dict[tuple[object, ...], KeptMark] = {}
    witnessed, last_seen = 0, max(seen, default=0)
    for mark in study.marks:
        row = (mark.reader, mark.attempt, mark.key)
        name = f"mark {mark.pk} (reader {mark.reader}, response {study.attempts[mark.attempt].id})"
        if not mark.late:
            shown = seen[at - 1] if (at := bisect.bisect_left(seen, mark.pk)) else 0
            own = (*row, study.version_of(mark.reader, mark.pk) if mark.judge else 1)
            if own in earlier and earlier[own].mark is not None and earlier[own].pk <= shown:
                found.fail(f"{name} was changed after unblinding, and is not listed as late")
            if mark.pk <= last_seen or own in earlier:
                earlier[own] = mark
        if mark.entry is None:
            found.skip("imported marks, whose blindness blindmark did not witness")
            continue
        witnessed += 1
        entered = [
            mark.mark,
            mark.note,
            bool(mark.flagged),
            json.loads(mark.slips or "[]"),
            mark.at,
            *([json.loads(mark.answers)] if mark.answers else []),
        ]
        if row not in tokens:
            found.fail(f"{name} is for a row that was never issued")
        elif not mark.withheld and sha(canonical([tokens[row], *entered]))[:24] != mark.entry:
            found.fail(f"{name} is not what was entered on the sheet")
    if not (witnessed or found.failures):
        raise NotChecked("every mark was imported" if study.marks else "there are no marks")
    for _ in filter(lambda look: look["early"], looks):
        found.skip("early looks, after which the researcher could have told a reader anything")
    return f"{witnessed:,} entries came from blind sheets"
