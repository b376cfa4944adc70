"""Label Studio's exports: the full JSON, and the flat JSON-MIN, CSV and TSV."""

from collections.abc import Iterator
from itertools import chain

import msgspec

from blindmark.files.tables.records import as_text
from blindmark.files.tables.table import Table
from blindmark.files.tools.tool_output import Json, Record, shaped, tool_table
from blindmark.text import count

TOOL = "Label Studio"
_KINDS = {"choices": "mark", "rating": "mark", "text": "note"}


class _Region(msgspec.Struct):
    from_name: str = ""
    value: Record = {}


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
                    columns[result.from_name]: result.value[kind]
                    for result in annotation.result
                    for kind in _KINDS.keys() & result.value.keys()
                }
                blank = dict.fromkeys(columns.values(), "")
                yield task.data | blank | given | {"reader": _who(annotation.completed_by)}

    return tool_table(found.path, TOOL, rows, _notes(tasks), "annotation")


def _columns(tasks: list[_Task]) -> dict[str, str]:
    """Each control's column: `mark` or `note` for the only one of its kind, or its own name."""
    roles = {
        result.from_name: _KINDS[kind]
        for task in tasks
        for annotation in task.annotations
        for result in annotation.result
        for kind in _KINDS.keys() & result.value.keys()
    }
    every = list(roles.values())
    return {name: role if every.count(role) == 1 else name for name, role in roles.items()}


def _notes(tasks: list[_Task]) -> list[str]:
    notes = []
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
    return table
