"""Checks that an export's spreadsheets and tables are true copies."""

from __future__ import annotations

import csv
import json
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from .basics import Faults, Row, count, differences, file_digest, flattened
from .checklists import check_lines
from .highlights import highlight_lines, kinds_in
from .records import CHAINS, Evidence, Kept, KeptAttempt, KeptMark, KeptRow, row_of

ESCAPED = "apostrophe_escaped"


def check_files(study: Evidence, found: Faults) -> str:
    folder, listed = study.source.folder, study.manifest["files"]
    present = {
        unicodedata.normalize("NFC", path.relative_to(folder).as_posix()): path
        for pattern in ("*", "pictures/*", "records/*", "sheets/*", "tables/*")
        for path in folder.glob(pattern)
        if path.is_file() and not is_litter(path.name)
    }
    # Git and editors change line endings, and with them a file's hash.
    unix = study.manifest.get("without_returns", {})
    for name, digest in listed.items():
        path = present.pop(unicodedata.normalize("NFC", name), None)
        if path is None:
            if not is_litter(name):
                found.fail(f"{name} is missing")
        elif file_digest(path) != digest:
            if file_digest(path, unix=True) != unix.get(digest, digest):
                found.fail(f"{name} was altered")
            found.skip("line endings, which have been changed")
    for name in sorted(name for name in present if "/" in name):
        found.fail(f"{name} is no part of the export")
    if study.source.script not in (listed.get("verify.py"), ""):
        found.skip("verify.py, which differs from the verifier that is running")
    manifest = file_digest(folder / "manifest.json")
    return f"{count(len(listed), 'file')}, as listed in the manifest {manifest}"


def is_litter(name: str) -> bool:
    """What systems and spreadsheet programs leave in a folder, and what uploads drop from it."""
    return name.startswith((".", "~$")) or name.casefold() in ("thumbs.db", "desktop.ini")


def read_csv(path: Path) -> Iterator[Row]:
    """Rows as they were before an apostrophe was put in front of anything like a formula."""
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = csv.reader(line.replace("\0", "") for line in file)
        rows = ([cell.removeprefix("'") for cell in cells] for cells in lines)
        headers = next(rows, [])
        if len(set(headers)) < len(headers):
            raise ValueError(f"{path.name} has a column twice")
        for cells in rows:
            yield dict(zip_longest(headers, cells, fillvalue=""))


def as_cell(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, list):
        return "\n".join(map(as_cell, value))
    return "" if value is None else str(value).lower()


def compare_csv(
    folder: Path, name: str, expected: Iterable[Row], found: Faults, against: str = "the records"
) -> None:
    """It stops where a row's first cell is wrong, so that one deleted row is one fault."""
    wanted = iter(expected)
    want = next(wanted, None)
    for number, got in enumerate(read_csv(folder / name), 2):
        if want is None:
            found.fail(f"{name}, row {number}: it is not in {against}")
            return
        cells = {c: v if type(v) is str and "\0" not in v else as_cell(v) for c, v in want.items()}
        want = next(wanted, None)
        if {**cells, ESCAPED: ""} == got:
            continue
        said = ((c, cells.get(c, ""), got.get(c, "")) for c in {**cells, **got})
        wrong = [c for c, a, b in said if a.replace("\r", "") != b.replace("\r", "")]
        first = next(iter(cells))
        who = cells[first] + (f", reader {cells['reader']}" if "mark" in cells else "")
        if first in wrong:
            found.fail(f"{name}, row {number}: the row of {who} was deleted or changed")
            return
        for column in wrong:
            what = column if column in cells else f"extra column {column}"
            found.fail(f"{name}, row {number} ({who}): its {what} differs from {against}")
    if want is not None:
        found.fail(f"{name}: the row of {as_cell(next(iter(want.values())))} was deleted")


def numbered(name: str, values: list[str]) -> Row:
    return {f"{name}_{number}": value for number, value in enumerate(values, 1)}


def cells_of(record: Kept, columns: str) -> Row:
    row = {name: getattr(record, name) for name in columns.split()}
    for flag in row.keys() & {"web_search", "flagged", "late", "masked", "swapped"}:
        row[flag] = None if row[flag] is None else bool(row[flag])
    return row


def data_files(study: Evidence) -> Iterator[tuple[str, Iterable[Row]]]:
    """What each spreadsheet must hold."""

    def item_row(item: Row) -> Row:
        cells = {
            name: value for name, value in item.items() if name not in ("distractors", "columns")
        }
        return {
            **cells,
            **numbered("distractor", item["distractors"]),
            **dict(item.get("columns", ())),
        }

    def response_row(ask: KeptAttempt) -> Row:
        columns = "id item model maker condition repetition status app plan served_model"
        cells = cells_of(ask, f"{columns} web_search at seconds")
        return {
            **cells,
            "response": None if ask.is_blank else ask.text,
            **numbered("option", json.loads(ask.options or "[]")),
            **{f"kept:{name}": value for name, value in study.kept.get(ask.pk, {}).items()},
        }

    def mark_row(mark: KeptMark, more: str = "") -> Row:
        cells = cells_of(mark, f"reader mark note flagged judge late {more}")
        return {
            "id": study.attempts[mark.attempt].id,
            **cells,
            "slips": json.loads(mark.slips or "[]"),
        }

    def other_of(record: Kept) -> Row:
        return {"other": study.attempts[row_of(record)[1]].id} if "/" in record.key else {}

    def entry_row(mark: KeptMark) -> Row:
        answers = {"answers": mark.answers} if mark.answers else {}
        return {**mark_row(mark, "key at seconds"), **answers, **other_of(mark)}

    rubrics = map(study.part_of, ["", *study.settings["conditions"]])
    criteria = [c for part in rubrics for c in study.settings["rubrics"][part].get("criteria", ())]
    lined = {each["name"]: highlight_lines for each in criteria if kinds_in(each)}
    lined |= {each["name"]: check_lines for each in criteria if each.get("checklist")}

    def lines_of_mark(mark: KeptMark) -> Iterator[Row]:
        answers = study.answers_of(mark) if mark.answers else {}
        if not answers:
            yield mark_row(mark)
        for criterion, value in answers.items():
            lines = [
                {"mark": each} for each in (value or ["none"] if type(value) is list else [value])
            ]
            for line in lined[criterion](value) if criterion in lined else lines:
                yield {**mark_row(mark), "criterion": criterion, **line}

    def pair_row(row: tuple[int, int]) -> Row:
        a, b = (study.attempts[pk] for pk in study.pairs[row])
        cells = {"id_a": a.id, "id_b": b.id, "item": a.item, "model_a": a.model, "model_b": b.model}
        for reader in study.settings["readers"] if row in study.read_pairs else ():
            mark = study.standing[reader].get(row)
            cells[f"verdict:{reader}"] = study.verdict_of(mark)[0]
            for name, value in study.answers_of(mark).items() if mark and mark.answers else ():
                if lined.get(name) is check_lines:
                    value = ["{check} {mark}".format(**line) for line in check_lines(value)]
                cells[f"answer:{name}:{reader}"] = value or "none"
        return {**cells, "response_a": a.text, "response_b": b.text}

    def counts(mark: KeptMark) -> bool:
        marked = study.attempts[mark.attempt]
        if mark.reader not in study.settings["readers"] or study.asks[marked.id] is not marked:
            return False
        if "/" in mark.key or mark.attempt in study.piloted:
            return False
        if mark.late:
            return study.is_current(mark)
        says = mark.mark is not None or mark.note is not None or mark.flagged
        says = says or (mark.answers and mark.entry is None)
        return bool(says) and study.standing[mark.reader].get(mark.attempt) is mark

    def key_row(row: KeptRow) -> Row:
        ask = cells_of(study.attempts[row.attempt], "id item model condition repetition")
        return {**ask, **cells_of(row, "reader batch token masked swapped"), **other_of(row)}

    asked = {each.item for each in study.attempts.values()}
    items = sorted(study.items.values(), key=lambda each: each["pk"])
    kept = (v["item"] for v in items if v["origin"] != "removed" or v["id"] in asked)
    attempts = study.attempts.values()
    yield "items.csv", map(item_row, kept)
    yield "responses.csv", (response_row(each) for each in attempts if study.asks[each.id] is each)
    yield "marks.csv", (line for m in filter(counts, study.carried) for line in lines_of_mark(m))
    yield "mark_history.csv", map(entry_row, study.marks)
    yield "attempts.csv", (cells_of(each, f"{CHAINS['attempts'][0]} detail") for each in attempts)
    yield "key.csv", map(key_row, study.issued)
    if study.pairs or "pairs.csv" in study.manifest["files"]:
        yield "pairs.csv", map(pair_row, study.pairs)


def check_data_files(study: Evidence, found: Faults) -> str:
    for name, rows in data_files(study):
        compare_csv(study.source.folder, name, rows, found)
    try:
        import tomllib
    except ImportError:
        found.skip("study.toml, whose settings only Python 3.11 or later can read")
    else:
        written = tomllib.loads((study.source.folder / "study.toml").read_text(encoding="utf-8"))
        for path, _, _ in differences(study.manifest["study_file"], written):
            found.fail(f"study.toml: {path} was altered")
    return "items, responses, marks, attempts and the key are those of the records"


def check_tables(study: Evidence, found: Faults) -> str:
    """Each result is exported twice, so that an edit to either copy can be named."""
    folder = study.source.folder
    figures = ({"path": at, "value": value} for at, value in flattened(study.source.all_results()))
    compare_csv(folder, "figures.csv", figures, found, "results.json")
    stated = study.source.stated_tables()
    for name, table in stated.items():
        compare_csv(folder, f"tables/{name}.csv", table["rows"], found, f"tables/{name}.json")
    for name in study.manifest["files"]:
        if name.startswith("tables/") and Path(name).stem not in stated:
            found.fail(f"{name} has no JSON copy")
    tables = count(len(stated), "table")
    agree = f"the CSV and JSON copies of the results and of {tables} agree"
    if study.source.tables is None:
        found.skip("whether the tables follow from the results")
        return agree
    study.source.tables(study, found)
    return f"{agree}, and the tables follow from the results"
