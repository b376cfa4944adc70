"""What changed in the course of a study: its settings, readers and rubrics, and its pilots."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections import Counter
from typing import Any

from .agreement import agreement
from .basics import Row, canonical
from .checklists import over_checks
from .grades import preferences_in, renamed
from .highlights import kinds_in, overlap
from .history import told
from .measures import criteria_in, names_in, weights_of
from .records import Evidence, KeptMark, row_of, rows_named


def due_rows(study: Evidence) -> dict[Any, None]:
    """Those in the results, or else those of the pilot that is going on."""
    last = study.happened("pilot", "pilot_end")[-1:]
    if last and last[0]["kind"] == "pilot":
        return dict.fromkeys(rows_named(last[0]))
    return dict.fromkeys([*study.read_pairs, *(each.pk for each in study.responses)])


def without_defaults(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_defaults(each) for key, each in value.items() if each}
    if isinstance(value, list):
        return list(map(without_defaults, value))
    return value.replace("\r", "") if isinstance(value, str) else value


def wordings(study: Evidence, marks: list[KeptMark]) -> list[Row]:
    """Each wording of a rubric that has had another, and the marks that were given under it."""
    events, now = [each["data"] for each in study.happened("wording")], study.settings["rubrics"]
    parts = {study.settings["rubric"], *map(study.part_of, study.settings["conditions"])}
    starts, first = [each["after"] for each in events], dict[Any, int]()
    for mark in (
        study.marks if events else ()
    ):  # one that won a conflict keeps the wording of its first time
        first.setdefault((mark.reader, mark.entry or mark.pk), mark.pk)
    counts = Counter(
        (
            bisect_left(starts, first[m.reader, m.entry or m.pk]) - 1,
            study.attempts[m.attempt].condition,
            m.reader,
        )
        for m in marks
        if events
    )
    found: dict[tuple[str, str], Row] = {}
    for (place, condition, reader), n in sorted(counts.items()):
        part, then = study.part_of(condition), events[max(place, 0)]["rubrics"]
        rubric = then.get(part) or next((then[p] for p in then if p not in parts), now[part])
        entry = {"part": part, "rubric": rubric, "marks": {}}
        given = found.setdefault((part, canonical(rubric)), entry)["marks"]
        given[reader] = given.get(reader, 0) + n
    changed = {
        part
        for (part, _), each in found.items()
        if without_defaults(each["rubric"]) != without_defaults(now[part])
    }
    return [each for each in found.values() if each["part"] in changed]


def pilot(study: Evidence, number: int, start: Row) -> Row:
    """A reader's marks count as they stood when that reader handed the round in."""
    data, readers = start["data"], list(start["data"]["batches"] or start["data"]["readers"])
    end = next((e for e in study.happened("pilot_end") if e["data"]["round"] == number), None)
    through: dict[str, int] = {}
    for event in study.happened("hand_in"):
        reader, batch = event["data"]["reader"], event["data"]["batch"] or 0
        if batch >= data["batches"].get(reader, batch + 1) and not (
            end and end["pk"] < event["pk"]
        ):
            through.setdefault(reader, event["data"]["marks"])
    last = end["data"]["marks"] if end else len(study.marks)
    entries = {
        (mark.reader, mark.attempt, mark.key): mark
        for mark in study.marks
        if mark.entry and mark.pk <= through.get(mark.reader, last)
    }
    [rubric] = data["rubrics"].values()
    numbers = {row: place for place, row in enumerate(rows_named(start), 1)}
    rows: dict[int, Row] = {}
    sides: dict[int, Any] = {}
    issued = (row for row in study.issued if data["batches"].get(row.reader) == row.batch)
    judges = study.settings.get("judges", ())
    for row in sorted(issued, key=lambda row: (row.reader in judges, readers.index(row.reader))):
        place, mark = numbers[row_of(row)], entries.get((row.reader, row.attempt, row.key))
        given, turned = (
            rows.setdefault(place, {}),
            row.swapped != sides.setdefault(place, row.swapped),
        )
        if mark and mark.mark:
            other = {"left": "right", "right": "left"} if turned else {}
            own = {**json.loads(mark.answers or "{}"), None: mark.mark}
            sided = own.keys() & {None, *preferences_in(rubric)}
            given[row.reader] = own | {name: renamed(own[name], other) for name in sided}
    if not data["batches"]:  # it was set aside, with the marks that it had
        through, sided = dict.fromkeys(readers, last), {None, *preferences_in(rubric)}
        held = {(m.reader, row_of(m)): m for m in study.marks if m.pk <= last and not m.judge}
        for named, place in numbers.items():
            if not study.items[study.attempts[named[0] if study.preferences else named].item][
                "unscored"
            ]:
                rows[place] = {}
            for mark in (held.get((reader, named)) for reader in readers):
                if mark and mark.mark and place in rows:
                    own = dict([*study.answers_of(mark).items(), (None, study.verdict_of(mark)[0])])
                    shown = own.keys() & sided if study.preferences else ()
                    left = {name: renamed(own[name], {"a": "left", "b": "right"}) for name in shown}
                    rows[place][mark.reader] = own | left

    def agreed(criterion: str | None, names: list[str]) -> Row:
        own = next((each for each in criteria_in(rubric) if each["name"] == criterion), None)
        if (asked := own or criteria_in(rubric)[0]).get("checklist"):
            name = asked["name"]
            answers = (
                (str(place), {r: given[r][name] for r in readers if name in given.get(r, ())})
                for place, given in sorted(rows.items())
            )
            return over_checks(study, answers, readers)

        def said(answer: Any) -> str:
            if kinds_in(asked) and criterion:
                return "some" if answer else "none"
            return answer if isinstance(answer, str) else "\n".join(answer) or "none"

        marked = [
            (
                str(place),
                {r: said(given[r][criterion]) for r in readers if criterion in given.get(r, ())},
            )
            for place, given in sorted(rows.items())
        ]
        used = sorted({mark for _, marks in marked for mark in marks.values()})
        weights = weights_of(study, criteria_in(rubric), own)
        names = ["none", "some"] if kinds_in(asked) else names
        found = agreement(study, marked, list(dict.fromkeys(names + used)), readers, weights)
        if kinds_in(asked):
            found |= overlap(
                (str(place), {r: given[r][asked["name"]] for r in readers if given.get(r)})
                for place, given in sorted(rows.items())
            )
        return found

    return {
        **{"round": number, "at": start["at"], "rows": len(rows), "rubric": rubric},
        "handed_in": [reader for reader in readers if reader in through],
        "agreement": agreed(None, [mark["name"] for mark in rubric["marks"]]),
        "criteria": {
            each["name"]: agreed(each["name"], [] if each.get("ticks") else names_in(each))
            for each in criteria_in(rubric)[1:]
        },
    }


def round_figures(study: Evidence) -> Row:
    def listed(kind: str, keys: str, *needed: str) -> list[Row]:
        events = (told(event, keys) for event in study.happened(kind))
        return [each for each in events if any(map(each.get, needed))]

    readers, due = study.settings["readers"], due_rows(study)
    marks = [m for own in study.standing.values() for at, m in own.items() if m.mark and at in due]
    former = Counter(mark.reader for mark in marks if mark.reader not in readers)
    return {
        "changes": listed("change", "changes unblinded", "changes"),
        "conflicts": listed("conflict", "reader rows preferred", "rows"),
        "deals": listed("deal", "without joined moved", "without", "joined"),
        "former_readers": [{"reader": name, "marks": n} for name, n in sorted(former.items())],
        "wordings": wordings(study, [mark for mark in marks if mark.reader in readers]),
        "pilots": [pilot(study, *each) for each in enumerate(study.happened("pilot"), 1)],
    }
