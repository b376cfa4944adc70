"""Label Studio's exports: the full JSON, and the flat JSON-MIN, CSV and TSV."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec

from blindmark.files.tables.layout import Rows
from blindmark.files.tables.records import as_text
from blindmark.files.tables.table import Table
from blindmark.files.tools.tool_output import Json, Record, shaped, tool_table
from blindmark.text import count

TOOL = "Label Studio"
_KINDS = {**dict.fromkeys(("choices", "rating", "number", "selected"), "mark"), "text": "note"}
_SIDES = {"left": "a", "right": "b", "none": ""}
_AS_SIDES = "Left was read as side a, and right as b. Check that Label Studio showed them so."
# In JSON-MIN, all but a single choice or text is still inside its region.
_NESTED = re.compile(r"(.+)\.(choices|0\.rating|0\.number|0\.selected)")


class _Region(msgspec.Struct):
    from_name: str = ""
    value: Record = {}

    @property
    def kind(self) -> str | None:
        """None for one that is about a stretch of the text or of a picture."""
        kinds = () if self.value.keys() & {"start", "x"} else _KINDS.keys() & self.value.keys()
        return min(kinds, default=None)


class _Annotation(msgspec.Struct):
    completed_by: int | str | Record | None = None
    updated_by: int | str | Record | None = None
    was_cancelled: bool = False
    result: list[_Region] = []

    @property
    def overwritten(self) -> bool:
        return self.updated_by is not None and _who(self.updated_by) != _who(self.completed_by)


class _Task(msgspec.Struct):
    data: Record
    annotations: list[_Annotation]
    id: int | None = None


def _who(user: int | str | Record | None) -> str:
    return as_text(user.get("id") if isinstance(user, dict) else user)


def read(found: Json) -> Table | None:
    if not found.has("data", "annotations"):
        return None
    tasks = shaped(list(found.records()), list[_Task], TOOL, found.path)
    columns = _columns(tasks)

    def rows() -> Iterator[Record]:
        for task in tasks:
            kept = [a for a in task.annotations if not (a.was_cancelled or a.overwritten)]
            for annotation in kept or [_Annotation()]:
                given = {
                    columns[result.from_name]: _answer(result.kind, result.value[result.kind])
                    for result in annotation.result
                    if result.kind
                }
                blank = dict.fromkeys(columns.values(), "")
                yield task.data | blank | given | {"reader": _who(annotation.completed_by)}

    return tool_table(found.path, TOOL, rows, _notes(tasks), "annotation")


def _answer(kind: str, value: Any) -> str:
    text = as_text(value)
    return _SIDES.get(text, text) if kind == "selected" else text


def _columns(tasks: list[_Task]) -> dict[str, str]:
    """Each control's column: `mark` or `note` for the only one of its kind, or its own name."""
    roles = {
        result.from_name: _KINDS[result.kind]
        for task in tasks
        for annotation in task.annotations
        for result in annotation.result
        if result.kind
    }
    every = list(roles.values())
    return {name: role if every.count(role) == 1 else name for name, role in roles.items()}


def _notes(tasks: list[_Task]) -> list[str]:
    regions = [each for task in tasks for one in task.annotations for each in one.result]
    notes = [_AS_SIDES] if any(each.kind == "selected" for each in regions) else []
    for name, n in Counter(each.from_name for each in regions if not each.kind).items():
        notes.append(f'Left out, as no mark of a whole row: {count(n, "region")} of "{name}".')
    if skipped := sum(any(a.was_cancelled for a in task.annotations) for task in tasks):
        notes.append(f"A reader skipped {count(skipped, 'task')} in Label Studio.")
    if untouched := sum(not task.annotations for task in tasks):
        notes.append(f"Nobody has marked {count(untouched, 'task')}.")
    overwritten = [
        f"reader {_who(each.updated_by)} overwrote reader {_who(each.completed_by)} "
        f"on task {task.id}" + (f" ({task.data['id']})" if "id" in task.data else "")
        for task in tasks
        for each in task.annotations
        if each.overwritten and not each.was_cancelled
    ]
    if overwritten:
        notes.append(
            f"{count(len(overwritten), 'mark')} left out, as no longer its own reader's: "
            f"{'; '.join(overwritten[:10])}{'; …' if len(overwritten) > 10 else ''}. "
            "Readers could see each other's marks, so they may not have been blind."
        )
    return notes


def from_table(table: Table) -> Table | None:
    if not table.has("id", "annotation_id", "annotator", "lead_time"):
        return None
    table.tool = TOOL
    table.notes.append(
        "This export cannot show skipped tasks, or one reader overwriting another. "
        "Label Studio's full JSON export can."
    )
    at = table.column("id")
    if first := next(table.rows, None):
        table.rows = chain([first], table.rows)
        # Label Studio may have put its own number here, which could match the wrong response.
        if first[1][at].isdigit():
            table.headers[at] = "task"
    return _unnested(table)


def _unnested(table: Table) -> Table:
    """With one column for each control, which holds its answers alone."""
    places: dict[str, list[tuple[int, str]]] = {}
    for at, header in enumerate(table.headers):
        found = _NESTED.fullmatch(header)
        name, kind = (found[1], found[2].removeprefix("0.")) if found else (header, "")
        if name.endswith(".text") and name.removesuffix(".text") in table.headers:
            name = name.removesuffix(".text")
        places.setdefault(name, []).append((at, kind))
    compared = [
        name
        for name, own in places.items()
        for at, kind in own
        if kind == "selected" or "".join(table.sample(at)[:1]).startswith('[{"selected"')
    ]
    table.notes += [_AS_SIDES] if compared else []
    alone = compared if len(compared) == 1 and not table.has("mark") else ()

    def rows() -> Rows:
        for number, cells in table.rows:
            merged = ((_cell(cells[at], kind) for at, kind in own) for own in places.values())
            yield number, ["\n".join(filter(None, each)) for each in merged]

    headers = ["mark" if name in alone else name for name in places]
    return replace(table, headers=headers, rows=rows())


def _cell(text: str, kind: str) -> str:
    """In CSV, a region is written as JSON."""
    if text.startswith(('{"choices"', '[{"rating"', '[{"number"', '[{"selected"')):
        with suppress(ValueError, AttributeError, RecursionError):
            [(key, value)] = json.loads(text.removeprefix("[").removesuffix("]")).items()
            return _answer(key, value)
    return _answer(kind, text)
