"""MQM's own TSV: a line for each error that a rater found, between `<v>` and `</v>`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from blindmark.errors import BadInput
from blindmark.files.tables import layout
from blindmark.files.tables.cells import label, mark_key
from blindmark.files.tables.encodings import find_encoding, open_bytes, open_text
from blindmark.files.tables.table import Table

TOOL = "MQM"
_COLUMNS = ("system", "doc", "rater", "source", "target", "category", "severity")
_SEGMENT = ("globalSegId", "seg_id")
_RESPONSE = ["id", "item", "question", "response", "model"]
_MARK = ["id", "reader", "mark", "start", "end", "note"]
_TAG = re.compile("</?v>")
_CLEAN, _NO_ERRORS = "none", ("no-error", "neutral")
_PLANTED = "hotw-test"  # a test of the rater's attention, in text that the system did not write


def from_tsv(path: Path, encoding: str | None) -> Table | None:
    """Its lines as they are. It never quotes, so a translation may be all in quotation marks."""
    with open_bytes(path) as file:
        if not re.match(rb"\W*system\tdoc\t", file.read(40).replace(b"\0", b"")):
            return None
    notes: list[str] = []
    found = find_encoding(path, notes, encoding)

    def lines() -> layout.Rows:
        with open_text(path, found) as file:
            yield from enumerate((line.rstrip("\r\n").split("\t") for line in file), 1)

    if _was_saved_again(lines()):
        return None
    table = Table(path, *layout.split_header(path, lines(), set(), [], ragged=False), notes)
    return table if _is_mqm(table) else None


def _was_saved_again(lines: layout.Rows) -> bool:
    """Whether every quotation mark is as a spreadsheet writes it, and some are doubled."""
    doubled = False
    for cell in (cell for _, cells in lines for cell in cells if '"' in cell):
        if not re.fullmatch(r'"(?:[^"]|"")*+"', cell):
            return False
        doubled |= '""' in cell[1:-1]
    return doubled


def _is_mqm(table: Table) -> bool:
    return table.has(*_COLUMNS) and any(map(table.has, _SEGMENT))


def from_table(table: Table, *, marks: bool) -> Table | None:
    """A row for each highlight if `marks` are wanted, or else for each response."""
    if not _is_mqm(table):
        return None
    rows = (_marks if marks else _responses)(_lines(table))
    return replace(table, headers=_MARK if marks else _RESPONSE, rows=rows, tool=TOOL)


_Lines = Iterator[tuple[int, dict[str, str]]]


def _lines(table: Table) -> _Lines:
    places = {name: table.column(name) for name in (*_COLUMNS, "comment") if table.has(name)}
    places["segment"] = table.column(next(filter(table.has, _SEGMENT)))
    first: dict[str, tuple[int, str]] = {}
    for number, cells in table.rows:
        line = {name: cells[at] for name, at in places.items()}
        if not line["severity"].strip():
            fix = "Fill it in. If it is the last row, check that the file was not cut short."
            raise BadInput("it has no severity", where=table.place(number), fix=fix)
        line["item"] = f"{label(line['doc'])}/{label(line['segment'])}"
        line["id"] = f"{label(line['system'])}/{line['item']}"
        line["response"] = _TAG.sub("", line["target"]).strip()
        line["severity"] = mark_key(line["severity"])
        if line["severity"] == _PLANTED:
            continue
        earlier, text = first.setdefault(line["id"], (number, line["response"]))
        if text != line["response"]:
            raise BadInput(
                f"its target is not that of {table.unit} {earlier}, which has the same system "
                "and segment",
                where=table.place(number),
                fix="Use the file as it was published: a spreadsheet may have added quotes.",
            )
        yield number, line | {"first": "yes" if earlier == number else ""}


def _responses(lines: _Lines) -> layout.Rows:
    for number, line in lines:
        if line["first"]:
            question = _TAG.sub("", line["source"]).strip()
            yield number, [line["id"], line["item"], question, line["response"], line["system"]]


def _marks(lines: _Lines) -> layout.Rows:
    """A row is clean only if none of its rater's lines is an error."""
    clean: dict[tuple[str, str], tuple[int, list[str]] | None] = {}
    for number, line in lines:
        whose, note = (line["id"], line["rater"]), line.get("comment", "")
        if line["severity"] in _NO_ERRORS:
            clean.setdefault(whose, (number, [*whose, _CLEAN, "", "", note]))
        else:
            clean[whose] = None
            yield number, [*whose, _kind(line), *_place(line["target"]), note]
    yield from filter(None, clean.values())


def _kind(line: dict[str, str]) -> str:
    category, severity = mark_key(line["category"]), line["severity"]
    if category.startswith("non-translation"):
        return "non-translation"
    is_slight = (severity, category) == ("minor", "fluency/punctuation")
    return "minor punctuation" if is_slight else severity


def _place(target: str) -> tuple[str, str]:
    """In the target without its outer space. An error of the source has none.

    >>> _place(" ein <v>Haus</v>."), _place("ein <v>Haus."), _place("ein Haus.")
    (('4', '8'), ('4', '9'), ('', ''))
    """
    before, _, rest = target.partition("<v>")
    plain = _TAG.sub("", target)
    outer = len(plain) - len(plain.lstrip())
    start = max(0, len(before) - outer)
    end = min(len(plain.strip()), len(before) + len(rest.partition("</v>")[0]) - outer)
    return (str(start), str(end)) if start < end else ("", "")
