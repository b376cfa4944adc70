"""Reading JSON and JSON Lines, and laying records out as rows."""

import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blindmark.errors import BadInput
from blindmark.files import limits
from blindmark.files.pictures import address_in
from blindmark.files.tables.cells import header_key
from blindmark.files.tables.encodings import ending, open_bytes, open_text
from blindmark.text import storable

Numbered = Iterable[tuple[int, Any]]
_CONVERSATION = re.compile(r"(?:messages|conversations?)(?:_[ab12])?")
# A list of turns under one of these comes out as `messages`.
PROMPTS = ("prompt", "input", "contents")
# What a turn with no role is known by: LangChain's types, and those of a model's own parts.
_TURN_TYPE = re.compile(r"human|ai|constructor|reasoning|tool_use|\w+_call(_output)?")
_TURNS_IN_COLUMNS = 20  # a long run would otherwise pass the limit on columns
_AS_RECORDS = 'Give a list of objects, or one object to a line: {"question": …, "response": …}'


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f'the key "{key}" is in one object twice')
    return record


_decode = json.JSONDecoder(object_pairs_hook=without_repeats, strict=False).decode


def parse(text: str, path: object, line: int | None = None) -> Any:
    where = f"{path}, line {line}" if line else path
    try:
        return _decode(text)
    except RecursionError:
        raise limits.too_large("its nesting", limits.NESTING, "levels", where) from None
    except ValueError as error:
        cause = str(error).partition(";")[0]
        if isinstance(error, json.JSONDecodeError):
            where = f"{path}, line {line or error.lineno}"
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        fix = "Correct it, and check that the file was not cut short."
        raise BadInput(f"it is not valid JSON ({cause})", where=where, fix=fix) from None


def looks_like_json(path: Path, encoding: str) -> bool:
    with open_text(path, encoding) as file:
        start = file.read(4096).lstrip()
    if ending(path) in (".json", ".jsonl", ".ndjson"):
        return any(line.startswith(("{", "[")) for line in start.splitlines()[:3])
    return bool(re.match(r'\{\s*"|\[\s*[\[{]', start))


def is_json_lines(path: Path, encoding: str) -> bool:
    """Whether the first line is a whole object, with another line after it."""
    with open_text(path, encoding) as file:
        lines = filter(None, map(str.strip, file))
        first = next(lines, "")
        if not (first.startswith("{") and first.endswith("}")):
            return False
        return ending(path) in (".jsonl", ".ndjson") or next(lines, None) is not None


@dataclass(frozen=True)
class Lines:
    """A JSON Lines file, which gives its numbered records each time that it is looped over."""

    path: Path
    encoding: str

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        with open_text(self.path, self.encoding) as file:
            for number, line in enumerate(file, 1):
                if not line.isspace():
                    yield number, parse(line.lstrip("\ufeff"), self.path, number)


def json_document(path: Path, encoding: str) -> Any:
    with open_bytes(path) as file:
        if file.seek(0, io.SEEK_END) > limits.LINE_BYTES:
            raise limits.too_large("a JSON document", limits.LINE_BYTES, "bytes", path)
    with open_text(path, encoding) as text:
        return parse(text.read(), path)


def records_in(document: Any, path: Path, notes: list[str]) -> list[Any]:
    """The records of a list, of an object that wraps one, or of one of pandas' layouts."""
    if isinstance(document, list):
        return document
    values = list(document.values())
    names, rows = document.get("columns"), document.get("data")
    if _all_of(str, names) and _all_of(list, rows) and all(len(r) == len(names) for r in rows):
        return [dict(zip(names, row, strict=True)) for row in rows]
    lists = [key for key, value in document.items() if _all_of(dict, value)]
    if len(lists) == 1:
        if len(document) > 1:
            notes.append(f'Only the list "{lists[0]}" was read.')
        return list(document[lists[0]])
    if lists:
        cause = f"it holds several lists of records: {', '.join(lists)}"
        raise BadInput(cause, where=path, fix="Save the one that you want as a file of its own.")
    if _all_of(list, values) and len({len(value) for value in values}) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not _all_of(dict, values):
        return [document]
    if values[0] and all(key.isdigit() for value in values for key in value):
        index = dict.fromkeys(key for value in values for key in value)
        return [{name: column.get(key) for name, column in document.items()} for key in index]
    return [{"id": key, **record} for key, record in document.items()]


def _all_of(kind: type, values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def lay_out(
    read: Callable[[], Numbered], place: Callable[[int], str], talks: Set[str] = frozenset()
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """Headers and rows. `read` is called twice, since any record may bring a new key.

    `talks` are the keys of headers that are said to hold conversations.
    """

    def flat() -> Iterator[tuple[int, dict[str, str]]]:
        for number, record in read():
            if not isinstance(record, dict):
                raise BadInput("it is not a JSON object", where=place(number), fix=_AS_RECORDS)
            cells: dict[str, str] = {}
            try:
                _flatten(record, "", cells, talks, 1)
            except ValueError as error:
                raise BadInput(str(error), where=place(number), fix=_AS_RECORDS) from None
            yield number, cells

    found: dict[str, str] = {}
    for number, cells in flat():
        found |= cells
        if len(found) > limits.COLUMNS:
            raise limits.too_large("its width", limits.COLUMNS, "columns", place(number))
    headers = list(found)
    rows = ((n, [cells.get(header, "") for header in headers]) for n, cells in flat())
    return headers, (row for row in rows if any(row[1]))


def _flatten(
    record: dict[Any, Any], prefix: str, cells: dict[str, str], talks: Set[str], depth: int
) -> None:
    """Nested keys are joined with dots, as in `choices.0.text`. Turns also get a cell whole."""
    if depth > limits.NESTING:
        raise ValueError(f"its nesting is over the limit of {limits.NESTING} levels")
    for key, value in record.items():
        name = storable(f"{prefix}{key}")
        if isinstance(value, dict):
            value = address_in(value) or value
        if isinstance(value, list) and value:
            is_talk = header_key(name) in talks or _CONVERSATION.fullmatch(name)
            is_nested = any(isinstance(each, dict | list) for each in value)
            if is_talk or (is_nested and are_turns(value)):
                if is_talk or name not in PROMPTS:
                    cells[name] = _as_json(value)
                elif "messages" not in record:
                    cells.setdefault("messages", _as_json(value))
                value = dict(enumerate(value[:_TURNS_IN_COLUMNS] if is_talk else value))
                value = value if is_nested else {}
            elif is_nested:
                value = dict(enumerate(value))
        if isinstance(value, dict):
            _flatten(value, name + ".", cells, talks, depth + 1)
        elif name in cells:
            raise ValueError(f'two of its keys both come out as "{name}"')
        else:
            cells[name] = text = as_text(value)
            if len(text) > limits.CELL_CHARACTERS:
                raise ValueError(
                    f"a value is over the limit of {limits.CELL_CHARACTERS:,} characters"
                )


def are_turns(value: list[Any]) -> bool:
    return _all_of(dict, value) and any(
        "role" in each
        or "parts" in each
        or ("from" in each and ("value" in each or "content" in each))
        or _TURN_TYPE.fullmatch(str(each.get("type")))
        for each in value
    )


def as_text(value: Any) -> str:
    """A value as a cell. A list goes one entry to a line; null and NaN are empty."""
    if isinstance(value, str):
        return storable(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list) and not are_turns(value):
        texts = [as_text(each) for each in value]
        return "\n".join(texts if len(texts) == 1 else (t.replace("\n", " ") for t in texts))
    if address := address_in(value):
        return address
    if not isinstance(value, int | float | list | dict):
        return storable(str(value))
    return _as_json(value)


def _as_json(value: Any) -> str:
    return storable(json.dumps(value, ensure_ascii=False, default=_plain))


def _plain(value: Any) -> Any:
    """What a DataFrame may hold inside a list or a dict."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


_BATCH = 200


def parquet_records(path: Path) -> Iterator[tuple[int, Any]]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        fix = 'Install it with: pip install "blindmark[parquet]". Or save the file as CSV.'
        raise BadInput("reading Parquet needs pyarrow", where=path, fix=fix) from None
    try:
        with path.open("rb") as file:
            rows = (r for b in ParquetFile(file).iter_batches(_BATCH) for r in _records(b, path))
            yield from enumerate(rows, 1)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        fix = "Check that it was copied whole."
        raise BadInput("it is a damaged Parquet file", where=path, fix=fix) from None


def _records(batch: Any, path: Path) -> list[Any]:
    if batch.nbytes > limits.LINE_BYTES:
        raise limits.too_large(f"a run of {_BATCH} rows", limits.LINE_BYTES, "bytes", path)
    return list(batch.to_pylist())
