"""Potato's exports, as CSV, TSV or JSON Lines. They have a column for each label of a scheme."""

import re
from collections.abc import Iterator

from blindmark.files.tables.cells import header_key
from blindmark.files.tables.table import Table
from blindmark.text import count

TOOL = "Potato"
_TEXT = header_key("text_box")
_ORIGIN = "annotator_origin"


def from_table(table: Table) -> Table | None:
    if not table.has("instance_id", "user_id"):
        return None
    schemes: dict[str, dict[int, str]] = {}
    for at, header in enumerate(table.headers):
        scheme, dot, label = header.removeprefix("labels.").partition(".")
        if header_key(label) == header_key("free_response"):  # a box beside the labels
            scheme, label = f"{scheme} note", _TEXT
        if dot and scheme not in ("spans", "links", "engine_request", _ORIGIN):
            schemes.setdefault(scheme, {})[at] = _TEXT if header_key(label) == _TEXT else label
    if not schemes:
        return None
    roles = ["note" if _TEXT in labels.values() else "mark" for labels in schemes.values()]
    names = [role if roles.count(role) == 1 else s for s, role in zip(schemes, roles, strict=True)]
    columns = dict(zip(names, schemes.values(), strict=True))
    if roles.count("note") > 1:
        columns["note"] = {at: _TEXT for s in schemes.values() for at in s if s[at] == _TEXT}
    keys = [table.column("instance_id"), table.column("user_id")]
    origins = {name: at for at, name in enumerate(table.headers) if name.startswith(_ORIGIN)}

    def rows() -> Iterator[tuple[int, list[str]]]:
        skipped = 0
        for number, cells in table.rows:
            given = [_chosen(cells, labels) for labels in columns.values()]
            skipped += not any(given)
            judge = [_judge({name: cells[at] for name, at in origins.items()})] if origins else []
            yield number, [*(cells[at] for at in keys), *given, *judge]
        if skipped:
            table.notes.append(f"A reader skipped {count(skipped, 'task')} in Potato.")

    headers = ["instance_id", "user_id", *columns, *(["judge"] if origins else [])]
    return Table(table.path, headers, rows(), table.notes, table.unit, TOOL)


def _judge(origin: dict[str, str]) -> str:
    """The model or program behind a row, or nothing for a person."""
    kind = origin.get(_ORIGIN) or origin.get(f"{_ORIGIN}.kind", "")
    if kind.strip().lower() in ("", "human"):
        return ""
    model = re.search(r'"model": *"([^"]+)"', origin.get(f"{_ORIGIN}_detail", ""))
    return model[1] if model else origin.get(f"{_ORIGIN}.model") or kind


def _chosen(cells: list[str], labels: dict[int, str]) -> str:
    """A ticked label's cell holds its value, or only says that it is ticked."""
    ticked = ((label, cells[at]) for at, label in labels.items() if cells[at].strip())
    return "\n".join(
        label if label != _TEXT and cell.lower() in ("true", "on") else cell
        for label, cell in ticked
    )
