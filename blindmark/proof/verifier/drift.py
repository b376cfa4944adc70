"""What was read in each round, and what readers made of the rows that they were asked again."""

from __future__ import annotations

import copy
from collections import Counter

from .basics import Row
from .formulas import mean
from .measures import Readership
from .readings import Recount
from .records import REPEAT, by_reader
from .replies import read_reply
from .reuse import round_at


def repeated(who: Readership, number: int) -> Readership:
    """The same rows, with a round's repeats in place of the marks."""
    study, recount = copy.copy(who.study), who.recount
    keys = {(row.reader, row.attempt, row.key): row.version for row in study.issued}
    study.standing = by_reader(
        m
        for m in study.marks
        if m.key[:16] == f"{REPEAT}{number:09}" and not m.late
        if study.versions[keys[m.reader, m.attempt, m.key]]["key"]
        == study.items[study.attempts[m.attempt].item]["key"]
    )
    replies = [read_reply(study, each) for each in study.responses]
    return Readership(Recount(study, replies, recount.main, recount.paired))


def stint(who: Readership, again: Readership, reader: str, number: int) -> Row:
    study, first = who.study, who.given[reader]
    own = [mark for mark in first.values() if round_at(study, mark.attempt) == number]
    same = [
        study.verdict_of(mark)[0] == study.verdict_of(first[row])[0]
        for row, mark in again.given[reader].items()
        if row in first
    ]
    repeats, main = len(same), who.rubric.get("criteria", [{}])[0]
    if main.get("checklist") and not who.paired:
        both = (row for row in again.given[reader] if row in first)
        checks = (
            zip(*(each.answer(reader, row, main["name"]) for each in (who, again))) for row in both
        )
        same = [a == b for row in checks for a, b in row]
    then, now = (each.values(who.measure, reader) for each in (who, again))
    rows = [row for row in now if row in then and row in who.main and not who.paired]
    moves = who.by_question((row, now[row] - then[row]) for row in rows)
    reused = sum(map(study.is_reused, own))
    return {
        **{"marks": len(own) - reused, "reused": reused, "repeats": repeats},
        "agreement": mean(same) if same else None,
        "drift": mean(map(mean, moves.values())) if moves else None,
    }


def rounds_read(who: Readership) -> list[Row]:
    study, found = who.study, []
    starts = study.starts
    for number, start in enumerate([0, *starts] if starts else [], 1):
        finished, again = start < len(study.attempts), repeated(who, number)
        models = Counter(a.model for a in study.answered if round_at(study, a.pk) == number)
        readers = {r: stint(who, again, r, number) for r in who.everyone if finished}
        about = {"round": number, "finished": finished, "measure": who.measure}
        found.append({**about, "models": dict(models), "readers": readers})
    return found


def foreknown(who: Readership, person: str, judge: str) -> set[int]:
    """The rows on which a look may have fitted a judge to a person, or them to the judge."""
    study, spoilt = who.study, set()
    starts = [start for start in study.starts if start < len(study.attempts)]
    looks = [event["data"]["marks"] for event in study.happened("look")]
    rounds = range(1, len(starts) + 2 if starts else 1)
    own = {r: [m for m in who.given[r].values() if not study.is_reused(m)] for r in (person, judge)}
    for number in rounds:
        one, other = ([m.pk for m in own[r] if round_at(study, m.attempt) == number] for r in own)
        for a, b in ((one, other), (other, one)):
            if a and b and any(min(a) <= look < max(b) for look in looks):
                spoilt.add(number)
    is_imported = any(mark.entry is None for mark in own[judge])
    last = len(rounds) if is_imported else max(spoilt, default=0)
    latest_first = sorted(study.answered, key=lambda ask: -ask.pk)
    first = {(ask.item, ask.text): round_at(study, ask.pk) for ask in latest_first}
    asks = ((each.ask, round_at(study, pk)) for pk, each in who.main.items())
    return {a.pk for a, n in asks if n in spoilt or first[a.item, a.text] <= min(last, n - 1)}
