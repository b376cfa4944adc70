"""An export's spreadsheets: items, responses, marks, attempts, sheets and the key."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from blindmark.db import chain
from blindmark.db.attempts import distinct, most_options
from blindmark.db.changes import rubrics_of
from blindmark.db.events import Kind, history
from blindmark.db.frames import Frames
from blindmark.db.items import all_versions, current_items
from blindmark.db.kept import kept_names
from blindmark.db.records import Record, Records
from blindmark.files.atomic import write_text
from blindmark.files.safe_csv import write_csv
from blindmark.report.document import Grid
from blindmark.results.outline import build_document
from blindmark.results.view import Results
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.several import Several
from blindmark.sheets.codec import answers_from
from blindmark.study.secrecy import Secrets

_ITEM_LISTS = ("checked_patterns", "myth_patterns", "side_facts", "tags")
_ASK = ("id", "item", "model", "maker", "condition", "repetition", "status", "response")
_CAPTURE = ("app", "plan", "served_model", "web_search", "at", "seconds")
_MARK = ("id", "reader", "mark", "note", "flagged", "slips", "judge", "late")
_SHEET = ("token", "part", "question", "checked", "myth", "response", "side_facts")
_KEY = ("reader", "batch", "token", "id", "item", "model", "condition", "repetition", "masked")
_PAIR = ("id_a", "id_b", "item", "model_a", "model_b", "response_a", "response_b")
_FLAGS = ("web_search", "flagged", "late", "masked", "swapped")


def write_data(folder: Path, records: Records, frames: Frames) -> None:
    """A column that only some kinds of study fill is in those alone."""

    def write(name: str, columns: Sequence[str], rows: Iterable[Record]) -> None:
        write_csv(folder / name, columns, _cells(columns, rows))

    store, select = records.store, records.select
    write("items.csv", *_items(records))
    write("responses.csv", *_responses(records))
    listed, paired = records.fills("marks", "answers"), records.fills("pairs", "pk")
    standing = select("marks", json.dumps(store.study.readers))
    criteria = {c.name: c for rubric in rubrics_of(store.study).values() for c in rubric.criteria}
    further = {name: None for each in criteria.values() for name in each.line_fields}
    write(
        "marks.csv",
        (*_MARK, *(["criterion", *further] if listed else [])),
        (line for row in standing for line in _lines(row, criteria)),
    )
    entered = (
        *_MARK,
        "key",
        "at",
        "seconds",
        *(["answers"] if listed else []),
        *(["other"] if paired else []),
    )
    write("mark_history.csv", entered, select("mark_history"))
    tried = (*chain.COLUMNS["attempts"][0].split(), "detail")
    write("attempts.csv", tried, select("attempts"))
    write("key.csv", (*_KEY, *(["other", "swapped"] if paired else [])), select("key"))
    if paired:
        write("pairs.csv", *_pairs(records, frames))
    more = ["more"] * records.fills("issued", "more")
    for reader in {batch.data["reader"] for batch in history(store, Kind.BATCH)}:
        write(f"sheets/{reader}.csv", (*_SHEET, *more), _sheet(records, reader))


def _cells(columns: Sequence[str], rows: Iterable[Record]) -> Iterator[list[object]]:
    flags = [column for column in columns if column in _FLAGS]
    for row in rows:
        for column in flags:
            row[column] = None if row[column] is None else bool(row[column])
        if row.get("slips"):
            row["slips"] = "\n".join(json.loads(row["slips"]))
        yield list(map(row.get, columns))


def _numbered(name: str, values: Sequence[object]) -> Record:
    return {f"{name}_{number}": value for number, value in enumerate(values, 1)}


def _lines(mark: Record, criteria: Mapping[str, Criterion]) -> Iterator[Record]:
    """As `import marks` takes them: a line for each criterion, and for each tick."""
    done = mark["mark"] is not None or mark["entry"] is None
    named = answers_from(mark["answers"]) if done else {}
    for criterion, value in named.items() or [(None, mark["mark"])]:
        dropped = (Several if isinstance(value, tuple) else Criterion)("")
        for line in criteria.get(criterion or "", dropped).lines(value):
            yield mark | {"criterion": criterion, **line}


def _pairs(records: Records, frames: Frames) -> tuple[Sequence[str], Iterable[Record]]:
    """Each reader's verdict and answers are of a and b: the shuffle of the sides is undone."""
    study = records.store.study
    titled = study.main_rubric.named
    named = [f"verdict:{reader}" for reader in study.readers]
    named += [f"answer:{name}:{reader}" for reader in study.readers for name in titled]
    marks = frames.verdicts.dropna(subset="mark")
    given: dict[int, Record] = defaultdict(dict)
    for at, reader, mark in marks[["subject", "reader", "mark"]].itertuples(index=False):
        given[frames.subjects.index[at]][f"verdict:{reader}"] = mark
    for at, reader, name, value in frames.answers.itertuples(index=False) if titled else ():
        given[frames.subjects.index[at]][f"answer:{name}:{reader}"] = titled[name].write(value)
    rows = (row | given[row["pk"]] for row in records.select("pairs"))
    return (*_PAIR, *named), rows


def _items(records: Records) -> tuple[Sequence[str], Iterable[Record]]:
    """An item that has left the bank is kept if it was asked, because its responses still count."""
    store = records.store
    asked = set(distinct(store, "item"))
    items = [
        records.item(version.item)
        for id, version in current_items(store).items()
        if version.origin != "removed" or id in asked
    ]
    texts = ("id", "question", "checked", "myth", "leading", "source")
    rows = (
        {name: getattr(item, name) for name in texts}
        | {name: "\n".join(getattr(item, name)) for name in _ITEM_LISTS}
        | _numbered("distractor", item.distractors)
        | dict(item.columns)
        for item in items
    )
    most = max((item.distractors for item in items), key=len, default=())
    own = (*texts[:4], *_numbered("distractor", most), "leading", *_ITEM_LISTS, "source")
    return [*dict.fromkeys([*own, *(name for item in items for name, _ in item.columns)])], rows


def _responses(records: Records) -> tuple[Sequence[str], Iterable[Record]]:
    def rows() -> Iterator[Record]:
        # Both lists are in the order of the attempts.
        cells = records.select("kept")
        cell = next(cells, None)
        for row in records.select("responses"):
            while cell and cell["attempt"] <= row["pk"]:
                if cell["attempt"] == row["pk"]:
                    row[f"kept:{cell['name']}"] = cell["value"]
                cell = next(cells, None)
            yield row | _numbered("option", json.loads(row["options"])) if row["options"] else row

    options = _numbered("option", range(most_options(records.store)))
    kept = (f"kept:{name}" for name in kept_names(records.store))
    return (*_ASK, *options, *_CAPTURE, *kept), rows()


def _sheet(records: Records, reader: str) -> Iterator[Record]:
    """Every row that the reader was ever given, in the order given."""
    items = {pk: records.item(each.item) for pk, each in all_versions(records.store).items()}
    with_facts = {
        (batch.data["batch"], part)
        for batch in history(records.store, Kind.BATCH, reader=reader)
        for part, rubric in batch.data["rubrics"].items()
        if rubric["side_facts"]
    }
    for row in records.select("sheet", reader):
        item = items[row["version"]]
        facts = item.side_facts if (row["batch"], row["part"]) in with_facts else ()
        yield row | {"checked": item.checked, "myth": item.myth, "side_facts": "\n".join(facts)}


def write_tables(folder: Path, results: Results, secrets: Secrets) -> None:
    for name, table in tables_of(results).items():
        table = secrets.withhold_within(table)
        write_text(folder / f"{name}.json", json.dumps(table, ensure_ascii=False, indent=1) + "\n")
        write_csv(folder / f"{name}.csv", table["columns"], map(dict.values, table["rows"]))


def tables_of(results: Results) -> dict[str, dict[str, Any]]:
    return {
        table.id: _as_data(table, section.title)
        for section in build_document(results)
        for table in section.tables
    }


def _as_data(table: Grid, section: str) -> dict[str, Any]:
    """Cells hold raw values. A column of ranges becomes two: its low end and its high end."""
    columns: dict[str, list[Any]] = {}
    seen = Counter[str]()
    for place, header in enumerate(table.columns):
        values = [row[place].value for row in table.rows]
        name = header or "name"
        seen[name] += 1
        if seen[name] > 1:
            name += f" ({seen[name]})"
        if any(isinstance(value, tuple) for value in values):
            ends = [value if isinstance(value, tuple) else (value, value) for value in values]
            columns[f"{name} (low)"], columns[f"{name} (high)"] = map(list, zip(*ends, strict=True))
        else:
            columns[name] = values
    return {
        "title": table.title or section,
        "note": table.note,
        "columns": list(columns),
        "rows": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
    }
