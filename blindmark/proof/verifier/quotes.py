"""The check that what the results quote is what the records hold."""

from __future__ import annotations

from typing import Any

from .basics import (
    ABSENT,
    SEALED_QUESTION,
    Faults,
    NotChecked,
    Row,
    count,
    differences,
    fold,
    untagged,
)
from .checklists import checklists_in, checks_in_words, checks_of
from .grades import preferred
from .paths import QUOTED
from .records import Evidence, KeptAttempt, KeptMark
from .releases import since


def given_on(study: Evidence, row: Any) -> list[KeptMark]:
    given = (study.standing[reader].get(row) for reader in study.settings["readers"])
    return [each for each in given if each]


def remarks(given: list[KeptMark]) -> Row:
    return {
        "notes": {each.reader: each.note for each in given if each.note},
        "flagged": [each.reader for each in given if each.flagged],
    }


def quoted_turn(label: str, turn: Row) -> list[Any]:
    title = f"result of call {turn['result_of']}" if "result_of" in turn else turn["role"]
    calls = (
        f"[call {call['number']}: {call['name']}]\n{call['arguments']}".rstrip()
        for call in turn.get("calls", ())
    )
    return [f"{label}: {title}", "\n\n".join(filter(None, [turn["content"], *calls]))]


def quoted_response(study: Evidence, ask: KeptAttempt) -> Row:
    item, given, sealed = (
        study.versions[ask.version]["item"],
        given_on(study, ask.pk),
        ask.item in study.sealed,
    )
    leads = study.settings["conditions"].get(ask.condition, {}).get("leading") and item["leading"]
    listed = (
        ask.options is None
        and not study.items[ask.item]["unscored"]
        and "criteria" in study.settings["rubrics"][study.part_of(ask.condition)]
    )
    answers = {m.reader: study.answers_of(m) if m.answers else {} for m in given if m.mark}
    columns, turns = study.context_of(ask, study.items[ask.item])
    shown = [[name, columns.get(fold(name))] for name in study.settings.get("show", ())]
    for kind, word in (("conversation", "Turn"), ("sequel", "Later turn")):
        shown += [quoted_turn(f"{word} {n}", turn) for n, turn in enumerate(turns[kind], 1)]
    checklists = checklists_in(study)
    for name, column in checklists.items():
        checks = enumerate(checks_of(study, ask, column), 1)
        shown.append([name, "\n".join(f"{n}. {each['text']}" for n, each in checks)])
    for each in answers.values():
        each |= {name: checks_in_words(each[name]) for name in checklists if name in each}
    return {
        **{key: getattr(ask, key) for key in ("id", "item", "model", "condition")},
        "question": SEALED_QUESTION if sealed else untagged(leads or item["question"]),
        "response": ask.text,
        "screen": study.scanned.get(ask.id, (None,))[0],
        "marks": study.marks_on(ask),
        **remarks(given),
        "answers": {
            reader: {k: v if type(v) is str else "; ".join(v) or "none" for k, v in each.items()}
            for reader, each in answers.items()
        }
        if listed
        else None,
        "shown": [[label, untagged(text)] for label, text in shown if text and not sealed],
    }


def quoted_pair(study: Evidence, row: tuple[int, int]) -> Row:
    given = given_on(study, row)

    def in_words(name: str, value: Any) -> str:
        if name in checklists_in(study):
            return checks_in_words(value)
        if name in study.preferences:
            return preferred(value)
        return value if type(value) is str else "; ".join(value) or "none"

    answers = {
        each.reader: {k: in_words(k, v) for k, v in study.answers_of(each).items()}
        for each in given
        if each.mark
    }
    listed = "criteria" in study.settings["rubrics"][study.settings["rubric"]]
    return {
        "answers": answers if listed else None,
        "sides": [study.attempts[pk].id for pk in study.pairs[row]],
        "marks": {each.reader: study.verdict_of(each)[0] for each in given if each.mark},
        **remarks(given),
        "noted": any(each.flagged or (each.note and not each.judge) for each in given),
    }


def quoted_item(study: Evidence, id: str) -> Row:
    keys, item = ("question", "checked", "myth", "source"), study.items[id]["item"]
    if id in study.sealed:
        return {**dict.fromkeys(keys, ""), "question": SEALED_QUESTION, "sealed": True}
    return {**{key: untagged(item[key]) for key in keys}, "sealed": False}


def check_quotes(study: Evidence, found: Faults) -> str:
    _ = study.results  # so that two whole copies are never held at once
    results = {key: each for key, each in study.source.all_results().items() if key in QUOTED}
    pairs = {
        " vs ".join(study.attempts[pk].id for pk in ab): row for row, ab in study.pairs.items()
    }
    kinds: Any = (
        ("response", "quotes", study.asks, quoted_response),
        ("pair", "quoted_pairs", pairs, quoted_pair),
        ("item", "items", {id: id for id in study.items}, quoted_item),
    )
    for noun, name, held, recorded in kinds:
        for id, quote in (results.get(name) or {}).items():
            if id not in held:
                found.fail(f"{noun} {id} is quoted, and is not in the records")
                continue
            for key, want, got in differences(recorded(study, held[id]), quote):
                withheld = type(want) is type(got) is str and study.is_quoted(got, want)
                newer = got is ABSENT and since(study.manifest, "added", f"{name}.{id}.{key}")
                if not (withheld or newer):
                    what = "text" if key == "response" else key
                    found.fail(f"the quoted {what} of {noun} {id} differs from its record")
    if not (results["quotes"] or found.failures):
        raise NotChecked("the results quote no response")
    return f"{count(len(results['quotes']), 'quoted response')} as recorded"
