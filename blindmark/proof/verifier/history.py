"""What the results say of how they came about: the plan, the readers, and their misses."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from .agreement import second_reading
from .basics import Row, untagged
from .readings import Recount
from .records import Evidence, KeptMark, row_of, wording_of
from .replies import ReadReply, grouped

SEALED_FACT = "[a side fact of a sealed question]"


def told(event: Row, keys: str) -> Row:
    return {"at": event["at"], **{key: event["data"][key] for key in keys.split()}}


def verdicts_of(study: Evidence, reader: str, rows: Iterable[Any]) -> list[KeptMark]:
    given = (study.standing[reader].get(row) for row in rows)
    return [each for each in given if each]


def reader_figures(study: Evidence, reader: str) -> Row:
    given = verdicts_of(study, reader, study.read_pairs or (each.pk for each in study.responses))
    marked = [each for each in given if each.mark is not None]
    judges = Counter(each.judge for each in marked if each.judge)
    tests = [e for e in study.happened("qualification") if e["data"]["reader"] == reader]
    tries = Counter(each["data"]["judge"] for each in tests)
    keys = "reader judge passed plants kinds right accepted unmarked"
    return {
        "marks": len(marked),
        "reused": sum(map(study.is_reused, marked)),
        "model_labelled": bool(judges),
        "judges": dict(judges),
        "imported": sum(each.entry is None for each in marked),
        "flagged": sum(bool(each.flagged) for each in given),
        "notes": sum(bool(each.note) for each in given),
        "qualifications": [
            {**told(test, keys), "tries": tries[judge]}
            for judge, test in {each["data"]["judge"]: each for each in tests}.items()
        ],
    }


def late_marks(study: Evidence) -> list[Row]:
    """Each reader's last word on a response or a pair, where it came after a look and differs."""
    given = {(row_of(m), m.reader): m for m in study.marks if m.late and study.is_current(m)}
    alone = {each.pk: (each.pk,) for each in study.responses if given}
    scored, late = alone | study.read_pairs, []
    for (row, reader), mark in given.items():
        if row in scored and reader in study.settings["readers"]:
            both = (study.standing[reader].get(row), mark)
            blind, last = (study.verdict_of(each)[0] for each in both)
            if blind != last:
                id = " vs ".join(study.attempts[pk].id for pk in scored[row])
                late.append({"id": id, "reader": reader, "blind": blind, "late": last})
    return sorted(late, key=lambda each: (each["id"], each["reader"]))


def listed(study: Evidence) -> Row:
    """The responses that are set apart for a closer look."""
    rows = [each.pk for each in study.responses]
    given = (m for reader in study.settings["readers"] for m in verdicts_of(study, reader, rows))
    noted = {each.attempt for each in given if each.flagged or (each.note and not each.judge)}
    unscored = [a for a in study.answered if study.items[a.item]["unscored"]]
    return {
        "noted": [each.id for each in study.responses if each.pk in noted],
        "cite_own_sites": [each.id for each in study.responses if study.scanned[each.id].cites],
        "unscored": [a.id for a in sorted(unscored, key=lambda a: (a.item, a.model, a.id))],
    }


def history_figures(study: Evidence) -> Row:
    seal = None
    for event in study.happened("seal"):
        late = event["data"]["responses"] or any(each.at < event["at"] for each in study.answered)
        seal = {**told(event, "fingerprint responses marks"), "before_first_response": not late}
    counted = [batch["named"] for batch in study.batches.values() if "named" in batch]
    named = {attempt for batch in counted for attempt in batch}
    asked = {(each.item, each.version) for each in study.responses}
    wording = {pk: wording_of(version) for pk, version in study.versions.items()}
    return {
        "seed": study.settings["seed"],
        "plan": {
            key: study.settings.get("plan", {}).get(key, "")
            for key in ("predictions", "stopping_rule", "limits")
        },
        "seal": seal,
        "amendments": [
            told(each, "responses marks unblinded reason changes")
            | {"before_main_round": each["data"].get("before_main_round", False)}
            for each in study.happened("amendment")
        ],
        "early_looks": [told(e, "waiting") for e in study.happened("look") if e["data"]["early"]],
        "readers": {reader: reader_figures(study, reader) for reader in study.settings["readers"]},
        "late_marks": late_marks(study),
        "masked": len(study.masked),
        "possibly_unblinded": sum(each.pk in named for each in study.responses)
        if counted
        else None,
        "removed_items": sorted({id for id, _ in asked if study.items[id]["origin"] == "removed"}),
        "reworded_items": sorted(
            {id for id, version in asked if wording[version] != wording[study.items[id]["pk"]]}
        ),
        "batches": [
            f"Reader {each['reader']}: {each['warning']}"
            for each in study.batches.values()
            if each["warning"]
        ],
        "listed": listed(study),
    }


def misses(recount: Recount, readers: list[str], together: list[str]) -> Row:
    """Each model's misses, under a rubric whose readers also tick slips."""
    study = recount.study
    parts = [recount.main, *sorted({each.part for each in recount.replies if each.part})]
    part = next((p for p in parts if study.settings["rubrics"][p].get("side_facts")), None)

    def fact_of(item: str, fact: str) -> str:
        return SEALED_FACT if item in study.sealed else untagged(fact)

    def reading(rows: list[ReadReply], reader: str) -> Row:
        marks = [study.standing[reader][each.ask.pk] for each in rows]
        given, right = Counter(each.mark for each in marks), recount.right[part]
        slips = Counter(
            (row.ask.item, fact)
            for row, mark in zip(rows, marks)
            for fact in json.loads(mark.slips or "[]")
        )
        return {
            "n": len(marks),
            "right": sum(given[name] for name in right),
            "clean": sum(each.mark in right and not each.slips for each in marks),
            "kinds": {name: given[name] for name in recount.names[part] if name not in right},
            "slips": [
                {"item": item, "fact": fact_of(item, fact), "times": times}
                for (item, fact), times in sorted(slips.items())
            ],
        }

    def model(rows: list[ReadReply]) -> Row:
        def column(name: str) -> list[Any]:
            return [value for each in rows if (value := getattr(each.ask, name)) is not None]

        marked = {reader: [each for each in rows if reader in each.marks] for reader in readers}
        return {
            "answers": len(rows),
            "apps": sorted(set(column("app"))),
            "plans": sorted(set(column("plan"))),
            "models_shown": sorted(set(column("served_model"))),
            "searched": sum(column("web_search")),
            "search_noted": len(column("web_search")),
            "cite_own_sites": sum(study.scanned[each.ask.id].cites for each in rows),
            "second_reading": second_reading(
                [{r: e.marks[r] for r in together if r in e.marks} for e in rows], together
            ),
            "readings": {reader: reading(some, reader) for reader, some in marked.items() if some},
        }

    within = (each for each in recount.replies if part and each.part == part)
    return {name: model(rows) for name, rows in grouped(within, "model").items()}
