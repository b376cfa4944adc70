"""Argilla's records: as `to_json` writes them, and flat, as on the Hugging Face Hub."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from blindmark.files.tables.layout import Rows
from blindmark.files.tables.table import Table
from blindmark.files.tools.tool_output import Json, Record, shaped, tool_table
from blindmark.text import count

TOOL = "Argilla"
_USERS = ".responses.users"


class _Answer(msgspec.Struct):
    user_id: str
    value: Any = None


class _Record(msgspec.Struct):
    fields: Record
    responses: dict[str, list[_Answer]]
    id: str | int | None = None
    metadata: Record = {}
    suggestions: Record = {}


def read(found: Json) -> Table | None:
    if not (found.has("fields", "responses") and isinstance(found.first["responses"], dict)):
        return None
    records = shaped(list(found.records()), list[_Record], TOOL, found.path)
    columns = _columns([name for record in records for name in record.responses])

    def rows() -> Iterator[Record]:
        for record in records:
            given = defaultdict[str, Record](dict)
            for question, answers in record.responses.items():
                for answer in answers:
                    given[answer.user_id][columns[question]] = answer.value
            for user, own in given.items() or [("", {})]:
                yield {"id": record.id, **record.metadata, **record.fields, **own, "reader": user}

    notes = []
    if suggested := sum(len(record.suggestions) for record in records):
        notes.append(f"Left out, as no reader's own: {count(suggested, 'suggestion')}.")
    return tool_table(found.path, TOOL, rows, notes, "answer")


def _columns(questions: list[str]) -> dict[str, str]:
    """Each question's column: `mark` for the only one, or its own name."""
    names = dict.fromkeys(questions)
    return {name: name if len(names) > 1 else "mark" for name in names}


def from_table(table: Table) -> Table | None:
    columns = _columns([h.removesuffix(_USERS) for h in table.headers if h.endswith(_USERS)])
    if not columns:
        return None
    lists = tuple(f"{question}.responses" for question in columns)
    # Its `status` says whether a record has been marked, and not how the ask ended.
    rest = [each for each in table.headers if not each.startswith(lists) and each != "status"]

    def rows() -> Rows:
        unsent = 0
        for number, cells in table.rows:
            row, given = dict(zip(table.headers, cells, strict=True)), dict[str, Record]()
            for question, name in zip(columns, lists, strict=True):
                users = row[question + _USERS].splitlines()
                states = dict(enumerate(row.get(f"{name}.status", "").splitlines()))
                values = dict(enumerate(row.get(name, "").split("\n", len(users) - 1)))
                for at, user in enumerate(users):
                    if states.get(at) in ("draft", "discarded"):
                        unsent += 1
                    else:  # several ticks are a list in the list, and so a column of their own
                        value = row.get(f"{name}.{at}") or values.get(at, "")
                        given.setdefault(user, {})[question] = value
            for user, own in given.items() or [("", {})]:
                yield number, [*(row[h] for h in rest), *(own.get(q, "") for q in columns), user]
        if unsent:
            table.notes.append(f"Left out, as a draft or discarded: {count(unsent, 'answer')}.")

    return replace(table, headers=[*rest, *columns.values(), "reader"], rows=rows(), tool=TOOL)
