"""Checklists: a response's checks, its score, and agreement over checks."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable

from .agreement import agreement
from .basics import Row, fold
from .records import Evidence, KeptAttempt


def checks_of(
    study: Evidence, ask: KeptAttempt, column: str, version: Row | None = None
) -> list[Row]:
    """A response's own, or else its item's."""
    item = (version or study.items[ask.item])["item"]
    cells = {**dict(item.get("columns", ())), **study.kept.get(ask.pk, {})}
    cell = cells.get(fold(column), "")
    listed = json.loads(cell) if cell.startswith("[") else filter(str.strip, cell.splitlines())
    checks = (each if isinstance(each, dict) else {"text": each} for each in listed)
    return [{"points": 1, "tags": [], "text": c.get("criterion"), **c} for c in checks]


def score_of(checks: list[Row], answer: list[str], tags: list[str]) -> float | None:
    """The points met over the points above 0, among the checks that have these tags."""
    if len(answer) != len(checks) or "" in answer:
        return None
    own = [(c["points"], said) for c, said in zip(checks, answer) if {*tags} <= {*c["tags"]}]
    possible = sum(points for points, _ in own if points > 0)
    return sum(points for points, said in own if said == "yes") / possible if possible else None


def check_lines(answer: list[str]) -> list[Row]:
    """As marks.csv has them."""
    return [{"mark": said, "check": number} for number, said in enumerate(answer, 1) if said]


def by_check(given: Row) -> dict[int, dict[str, str]]:
    """From a row's answers by reader, each check's."""
    checks: dict[int, dict[str, str]] = defaultdict(dict)
    for reader, answer in given.items():
        for line in check_lines(answer or []):
            checks[line["check"]][reader] = line["mark"]
    return dict(sorted(checks.items()))


def over_checks(study: Evidence, rows: Iterable[tuple[str, Row]], readers: list[str]) -> Row:
    """Agreement, from each row's id and its answers by reader."""
    units = [(id, *each) for id, given in rows for each in by_check(given).items()]
    found = agreement(study, ((id, marks) for id, _, marks in units), ["yes", "no"], readers, None)
    apart = [{"id": id, "marks": m, "number": n} for id, n, m in units if len({*m.values()}) > 1]
    read, twice = (len({id for id, _, marks in units if len(marks) > n}) for n in (0, 1))
    found |= {"rows": twice, "rows_agreed": twice - len({each["id"] for each in apart})}
    return {**found, "disagreements": apart, "unit": "check", "rows_unpaired": read - twice}


def checklists_in(study: Evidence) -> dict[str, str]:
    """The column of each, by its name."""
    criteria = study.settings["rubrics"][study.settings["rubric"]].get("criteria", ())
    return {each["name"]: each["checklist"] for each in criteria if each.get("checklist")}


def checks_in_words(answer: list[str]) -> str:
    lines = check_lines(answer)
    each = {s: [str(line["check"]) for line in lines if line["mark"] == s] for s in ("yes", "no")}
    return "; ".join(f"{said} to {', '.join(numbers)}" for said, numbers in each.items() if numbers)
