"""Reading marks that belong to no study: a column for each reader, or a file for each."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import pandas as pd

from blindmark.errors import BadInput
from blindmark.files.tables.cells import label, mark_key
from blindmark.files.tables.table import Table
from blindmark.text import count, shell_word

_GLIMPSE = 20  # of a cell that could only be the label of a total
_TOTAL = re.compile(r"(?:grand |sub)?totals?\b.{0,12}")
_SUMMARY = re.compile(r"(?:sum|count|mean|average|median|agreement|kappa):?")
_UNIT = re.compile(r"[(\[].*[)\]]")
# Not 1,000, which could be either of two numbers.
_NUMBER = re.compile(r"(?![1-9]\d{0,2},\d{3}$)[-+]?(?:\d+|\d*[.,]\d+)(?:e[-+]?\d\d?)?")
_TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_MAYBE_NO_MARK = {"na", "n/a", "null", *"-–—?"}
# Each reader's marks as typed, by row id; and each row's question, if asked for.
MarkTable = tuple[pd.DataFrame, list[str] | None]


def one_file(
    table: Table, columns: Sequence[str], id: str | None, question: str | None
) -> MarkTable:
    places = [table.column(name) for name in columns]
    id_at = table.column(id) if id else _id_column(table, places)
    cells = _cells(table, places, question, id_at)
    ids = [""] * len(cells) if id_at is None else list(map(label, cells[id_at]))
    copies = cells.index[cells.duplicated()]
    if id_at is not None and len(copies) and all(ids) and len(set(ids)) == len(ids) - len(copies):
        raise BadInput(
            "it repeats an earlier row, id and all",
            where=table.place(copies[0]),
            fix="Remove it, or give it an id of its own if it is another case.",
        )
    if not all(ids) or len(set(ids)) < len(ids):
        named = zip(ids, cells.index, strict=True)
        ids = [f"{i} ({table.unit} {n})" if i else f"{table.unit} {n}" for i, n in named]
    marks = cells[places].set_axis(ids).set_axis([table.headers[at] for at in places], axis=1)
    return marks, _questions(cells[table.column(question)]) if question else None


def file_each(
    tables: Sequence[Table], columns: Sequence[str], on: Sequence[str], question: str | None
) -> MarkTable:
    """Rows are joined on their keys, and each reader is named for their file."""
    if len(columns) not in (1, len(tables)):
        cause = f"there are {count(len(tables), 'file')}, and {count(len(columns), 'column')}"
        raise BadInput(cause, fix="Name the one column that all have, or one for each file.")
    files = []
    for table, column in zip(tables, [*columns] * len(tables), strict=False):
        at = table.column(column)
        if not (on or table.has("id")):
            raise BadInput("it has no id", where=table.path, fix="Say what names a row: --on KEY")
        keys = [table.column(key) for key in on or ["id"]]
        cells = _cells(table, [at], question, *keys)
        found = {"id": cells[keys].map(label).agg(" / ".join, axis=1), "mark": cells[at]}
        if question and (table is tables[0] or table.has(question)):
            found["question"] = cells[table.column(question)]
        files.append(pd.DataFrame(found))
    # Letter case counts only where it tells two rows of one file apart.
    exact = any(rows["id"].map(mark_key).duplicated().any() for rows in files)
    keyed = [_keyed(table, rows, exact) for table, rows in zip(tables, files, strict=True)]
    every = pd.concat(keyed).groupby(level=0, sort=False).first()
    for table, rows in zip(tables[1:], keyed[1:], strict=True):
        if not rows.index.isin(keyed[0].index).any():
            cause = f"none of its rows is in {tables[0].path}"
            raise BadInput(cause, where=table.path, fix="Check the columns that --on names.")
    for table, rows in zip(tables, keyed, strict=True):
        if len(lacked := every["id"].drop(rows.index)):
            some = f'{count(len(lacked), "row")}, such as "{lacked.iloc[0][:60]}"'
            table.notes.append(f"It lacks {some}.")
    marks = pd.concat([rows["mark"].reindex(every.index) for rows in keyed], axis=1)
    marks = marks.set_axis(every["id"]).set_axis(_readers([each.path for each in tables]), axis=1)
    return marks, _questions(every["question"]) if question else None


def spelt_alike(marks: pd.DataFrame, order: Sequence[str], missing: Sequence[str]) -> pd.DataFrame:
    """Marks of one value, such as 0.5 and 0,50 or True and 1, under one spelling.

    A word that may mean no mark is refused, unless `order` or `missing` has it.
    """
    texts, named = marks.astype("str"), {*map(mark_key, (*order, *missing))}
    typed = [each for each in pd.unique(texts.to_numpy().ravel("F")) if isinstance(each, str)]
    given = [each for each in typed if mark_key(each) not in named]
    if not order and (unclear := [e for e in given if mark_key(e) in _MAYBE_NO_MARK]):
        listed = ",".join({mark_key(e): label(e) for e in given[:20] if label(e)}.values())
        raise BadInput(
            f'"{label(unclear[0])}" could be a mark, or could mean that there is none',
            fix=f"For no mark, add --missing={shell_word(label(unclear[0]))}\n"
            f"If it is one, list the marks: --order={shell_word(listed)}",
        )
    values = {text: _value(text) for text in (*order, *missing, *typed)}
    truths = {text: _TRUTHS.get(mark_key(text), value) for text, value in values.items()}
    if {*map(truths.get, given)} <= {None, 0, 1} and not {*map(truths.get, missing)} & {0, 1}:
        values = truths
    first = {value: text for text, value in reversed(values.items())}
    usual = {text: first[values[text]] for text in given if values[text] is not None}
    return texts.map(lambda text: usual.get(text, text))


def _value(text: str) -> Decimal | int | None:
    key = mark_key(text).replace("−", "-")
    return Decimal(key.replace(",", ".")) if _NUMBER.fullmatch(key) else None


def _keyed(table: Table, rows: pd.DataFrame, exact: bool) -> pd.DataFrame:
    if (twice := rows["id"].duplicated()).any():
        id = rows["id"][twice].iloc[0]
        first, second = rows.index[rows["id"] == id][:2]
        raise BadInput(
            f'{table.unit}s {first} and {second} are both "{id[:60]}"',
            where=table.path,
            fix="Add a column to --on that tells them apart, or remove one.",
        )
    return rows.set_axis(list(rows["id"] if exact else rows["id"].map(mark_key)))


def _readers(paths: list[Path]) -> list[str]:
    stems = [path.stem for path in paths]
    return stems if len(set(stems)) == len(stems) else [path.as_posix() for path in paths]


def _questions(cells: "pd.Series[str]") -> list[str]:
    return [label(cell) or f"\n{n}" for n, cell in enumerate(cells.fillna(""))]


def _id_column(table: Table, readers: list[int]) -> int | None:
    """The column called id, or else the first one if it looks like a name for the row."""
    found = table.find("id")
    if found is None and mark_key(table.headers[0]) in ("item", "subject", "unit", "case"):
        found = 0
    return None if found in readers else found


def _cells(
    table: Table, readers: list[int], question: str | None, *keys: int | None
) -> pd.DataFrame:
    """The cells by row number and place, less a row of units above them and any totals below."""
    needed = {*readers, *keys, table.find(question) if question else None}
    rows = [
        (number, [cell if at in needed else cell[:_GLIMPSE] for at, cell in enumerate(cells)])
        for number, cells in table.rows
    ]
    while len(rows) > 1 and _is_summary(rows[-1][1], readers):
        table.notes.append(
            f"{table.unit.capitalize()} {rows.pop()[0]} is a summary: it was skipped."
        )
    units = [all(_UNIT.fullmatch(cells[at].strip()) for at in readers) for _, cells in rows[:20]]
    if len(rows) > 1 and units[0] and not any(units[1:]):
        table.notes.append(
            f"{table.unit.capitalize()} {rows.pop(0)[0]} holds units: it was skipped."
        )
    if not rows:
        fix = "Check that it is the right file."
        raise BadInput("it has a header and no rows", where=table.path, fix=fix)
    return pd.DataFrame([cells for _, cells in rows], [n for n, _ in rows], dtype=object)


def _is_summary(cells: list[str], readers: list[int]) -> bool:
    at, word = next(((at, mark_key(c)) for at, c in enumerate(cells) if c.strip()), (0, ""))
    if at in readers:  # where it may well be a mark
        return word in ("total", "totals") and sum(mark_key(c) == word for c in cells) == 1
    return bool(_TOTAL.fullmatch(word) or _SUMMARY.fullmatch(word))
