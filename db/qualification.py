"""The record of readers' tests on planted misses. None of it enters the results."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import msgspec

from blindmark.db.events import Kind, history, log
from blindmark.db.store import Store
from blindmark.display import Result
from blindmark.sheets.codec import StoredRow, StoredVerdict
from blindmark.sheets.plants import Grade, KindOfMiss, Plant
from blindmark.sheets.rows import Row, Verdict
from blindmark.study.judges import Judge, instructions
from blindmark.study.settings import Study


@dataclass(frozen=True)
class Qualification(Result):
    """A reader's latest test. `judge` is the model tested, and None for a person.

    `right` counts the right answers on the sheet, and `accepted` those that were not flagged.
    `tries` counts every test by this reader and judge, since retaking makes a pass easier.
    """

    reader: str
    judge: str | None
    passed: bool
    lapsed: bool
    tries: int
    at: str
    plants: str
    kinds: dict[str, KindOfMiss]
    right: int
    accepted: int
    unmarked: int

    @property
    def outcome(self) -> str:
        result = "passed" if self.passed else "failed"
        return f"lapsed ({result} before the rubric or judge changed)" if self.lapsed else result


def basis(study: Study, model: Judge | None) -> str:
    """A digest of what a pass depends on: the rubric, and a model's id, params and prompt."""
    rubric = study.main_rubric
    judge = model and (
        model.model,
        model.params,
        instructions(rubric, model.prompt),
        *([True] if model.structured else []),
    )
    marks = [(mark.name, mark.correct, mark.help) for mark in rubric.marks]
    written = msgspec.to_builtins(rubric)
    rests_on = [marks, rubric.guidance, rubric.side_facts, judge, *written.get("criteria", ())]
    parts = msgspec.json.encode(rests_on, order="sorted")
    return hashlib.sha256(parts).hexdigest()[:16]


def models_of(study: Study, reader: str) -> list[Judge | None]:
    """The judge and its reserve, or [None] for a person."""
    judge = study.judges.get(reader)
    return [None] if judge is None else [judge, *filter(None, [judge.stand_in])]


def qualifications(store: Store) -> list[Qualification]:
    """The latest test of each reader and judge. A reader who never took one is absent."""
    tests: dict[tuple[str, str | None], Qualification] = {}
    for event in history(store, Kind.QUALIFICATION):
        data = event.data
        who = (data["reader"], data["judge"])
        in_force = [basis(store.study, each) for each in models_of(store.study, data["reader"])]
        tries = tests[who].tries + 1 if who in tests else 1
        derived = {"lapsed": data["basis"] not in in_force, "tries": tries, "at": event.at}
        tests[who] = msgspec.convert({**data, **derived}, Qualification)
    return list(tests.values())


def record_qualification(
    store: Store,
    reader: str,
    model: Judge | None,
    result: Grade,
    *,
    source: str,
    rows: list[Row],
    plants: Mapping[str, Plant],
    entries: list[Verdict],
) -> Qualification:
    """Log the outcome, and privately the whole test: each row, what was planted, and each entry."""
    judge = model.model if model else None
    planted = {token: (plant.kind, plant.answers) for token, plant in plants.items()}
    whole = {
        "rows": [*map(StoredRow.of, rows)],
        "plants": planted,
        "entries": [*map(StoredVerdict.of, entries)],
    }
    log(
        store,
        Kind.QUALIFICATION,
        reader=reader,
        judge=judge,
        passed=result.passed,
        basis=basis(store.study, model),
        plants=source,
        private=msgspec.json.encode(whole).decode(),
        **asdict(result),
    )
    return next(q for q in qualifications(store) if (q.reader, q.judge) == (reader, judge))
