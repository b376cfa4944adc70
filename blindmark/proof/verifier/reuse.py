"""Rounds: that each followed a look, and that a mark was reused only for the very same row."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any

from .basics import Faults, compact, count
from .records import REPEAT, Evidence, KeptMark, KeptRow, row_of
from .sheets import is_shown_form, shown_beside_sources


def round_at(study: Evidence, attempt: int) -> int:
    return 1 + bisect_left(study.starts, attempt)


def content_of(study: Evidence, record: KeptMark) -> tuple[Any, ...]:
    """A row's item, key and responses, each with the conversation that led to it."""
    row = row_of(record)
    asks = [study.attempts[pk] for pk in (row if isinstance(row, tuple) else [row])]
    shown = (compact([a.text, study.context_of(a, study.items[a.item])[1]]) for a in asks)
    return asks[0].item, record.key[:16], sorted(shown)


def would_show_as(study: Evidence, seen: KeptRow | None, row: KeptMark, turned: Any) -> bool:
    """Whether a row would show all that its reader saw on another, such as the listed columns."""
    if seen is None or seen.digest is None:  # the mark was imported, or the wording is withheld
        return True
    fields = {name: getattr(seen, name) for name in seen.__slots__}
    moved = KeptRow({**fields, "attempt": row.attempt, "key": row.key, "swapped": turned})
    texts = shown_beside_sources(study, moved, study.shown(seen)[7:])
    return all(source is not None and is_shown_form(text, source) for text, source in texts)


def check_rounds(study: Evidence, found: Faults) -> str:
    starts, seen = study.happened("round"), {}
    for number, event in enumerate(starts, 2):
        looks = [e["data"] for e in study.happened("look") if e["pk"] < event["pk"]]
        seen[number] = max((look["marks"] for look in looks), default=0)
        if number - 1 not in (look.get("round", 1) for look in looks):
            found.fail(f"round {number} did not follow a look at the round before it")
    issued = {(r.reader, r.attempt, r.key): r for r in study.issued if study.reuse}
    for number, reader, attempt, key, mark, turned in study.reuse:
        row = KeptMark({"attempt": attempt, "key": key})
        first_row = issued.get((reader, mark.attempt, mark.key)) if mark.entry else None
        name = f"mark {mark.pk} (reader {reader}) was reused for {study.attempts[attempt].id}"
        if mark.reader != reader or mark.late or row_of(mark) in study.piloted:
            found.fail(f"{name}, and is not that reader's blind mark outside a pilot")
        elif mark.pk > seen.get(number, 0) or round_at(study, attempt) != number:
            found.fail(f"{name}, and is not from an earlier round")
        elif content_of(study, mark) != content_of(study, row):
            found.fail(f"{name}, which is not the same row")
        elif not would_show_as(study, first_row, row, turned):
            found.fail(f"{name}, which shows a reader something else")
    first = {(mark.reader, row_of(mark)): mark.pk for mark in reversed(study.marks) if mark.mark}
    repeats = [row for row in study.issued if row.key.startswith(REPEAT)]
    for repeat in repeats:
        shown = seen.get(int(repeat.key[len(REPEAT) : 16]), 0)
        if not 0 < first.get((repeat.reader, row_of(repeat)), 0) <= shown:
            found.fail(f"a repeat on the sheet of reader {repeat.reader} was not marked before")
    if not starts:
        return ""
    return (
        f"{count(len(starts) + 1, 'round')}, with {count(len(study.reuse), 'mark')} reused for the "
        f"very same row, and {count(len(repeats), 'repeat')} kept apart"
    )
