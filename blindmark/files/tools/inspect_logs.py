"""Inspect AI's logs: `.json`, and `.eval`, which is a zip file of JSON."""

import io
import json
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from blindmark.errors import BadInput
from blindmark.files import limits
from blindmark.files.tables import records
from blindmark.files.tables.table import Table
from blindmark.files.tools.messages import ASSISTANT, Message, Reader, conversation
from blindmark.files.tools.tool_output import (
    CORRECT,
    INCORRECT,
    SCORE,
    Json,
    Record,
    left_out,
    score_cell,
    shaped,
    tool_table,
)
from blindmark.text import count

TOOL = "Inspect AI"
_HEADERS = (
    "header.json",
    "_journal/start.json",
)  # a log that is still being written has the second
_ZSTD = 93
_GRADES = {"C": CORRECT, "I": INCORRECT, "P": "partial", "N": "no answer"}


class _OutputChoice(msgspec.Struct):
    message: Record = {}
    stop_reason: str | None = None


class _Output(msgspec.Struct):
    model: str = ""
    choices: list[_OutputChoice] = []
    usage: Record | None = None
    time: float | None = None
    error: str | None = None


class _Event(msgspec.Struct):
    tools: Any = None


class _Sample(msgspec.Struct):
    id: int | str
    input: str | list[Record]
    messages: list[Record] = []
    events: list[_Event] = []
    epoch: int = 1
    choices: list[str] | None = None
    target: str | list[str] = ""
    output: _Output = msgspec.field(default_factory=_Output)
    scores: dict[str, Record] | None = None
    error: Record | None = None
    limit: Record | None = None
    started_at: str | None = None
    attachments: dict[str, str] = {}


class _Eval(msgspec.Struct):
    task: str
    model: str
    created: str | None = None


class _Log(msgspec.Struct):
    eval: _Eval
    status: str = "started"
    samples: list[Any] | None = None


def read(found: Json) -> Table | None:
    if not found.has("eval.task", "version"):
        return None
    log = shaped(found.first, _Log, TOOL, found.path)
    return _table(found.path, log, log.samples or [])


def from_archive(path: Path) -> Table | None:
    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that was run again is written again, and the later one stands.
            members = {member.filename: member for member in archive.infolist()}
            header = next((members[name] for name in _HEADERS if name in members), None)
            if header is None:
                return None
            log = shaped(_member(path, archive, header), _Log, TOOL, path)
            samples = (m for name, m in members.items() if name.startswith("samples/"))
            return _table(path, log, (_member(path, archive, m) for m in samples if m.file_size))
    except (
        *(zipfile.BadZipFile, zlib.error, struct.error),
        *(EOFError, OSError, RuntimeError, ValueError),
    ):
        fix = "Check that it was copied whole, and save or export it again."
        raise BadInput("it is a damaged zip, xlsx or .eval file", where=path, fix=fix) from None


def _member(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    where = f"{path}, {member.filename}"
    if member.file_size > limits.LINE_BYTES:
        raise limits.too_large("its unpacked size", limits.LINE_BYTES, "bytes", where)
    data = _unzstd(path, member) if member.compress_type == _ZSTD else archive.read(member)
    return records.parse(data.decode(), where)


def _unzstd(path: Path, member: zipfile.ZipInfo) -> bytes:
    """zipfile has no zstd before Python 3.14, so step over the local header and unpack it here."""
    try:
        import zstandard
    except ImportError:
        fix = "Install it, with blindmark's zstd extra or: python -m pip install zstandard"
        raise BadInput(
            "reading this log needs the zstandard package", where=path, fix=fix
        ) from None
    with path.open("rb") as file:
        file.seek(member.header_offset + 26)
        file.seek(sum(struct.unpack("<HH", file.read(4))), io.SEEK_CUR)
        packed = file.read(min(member.compress_size, limits.LINE_BYTES))
    reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    try:
        data = reader.read(member.file_size)
    except zstandard.ZstdError:
        raise zipfile.BadZipFile from None
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile
    return data


def _table(path: Path, log: _Log, samples: Iterable[Any]) -> Table:
    rows, unseen = [], Counter[str]()
    for sample in (shaped(each, _Sample, TOOL, path) for each in samples):
        unseen["tool list"] += any(event.tools for event in sample.events)
        unseen["further choice"] += len(sample.output.choices[1:])
        try:
            rows.append(_record(log.eval, sample))
        except BadInput as error:
            where = f"{path}, sample {sample.id}"
            raise BadInput(error.cause, where=where, fix=error.fix) from None
    if not rows:
        fix = "Run the evaluation again without --no-log-samples."
        raise BadInput(f"this log (status: {log.status}) holds no samples", where=path, fix=fix)
    notes = left_out(unseen)
    if log.status != "success":
        notes.append(
            f'The log\'s status is "{log.status}", so samples may be missing. '
            f"It holds {count(len(rows), 'sample')}."
        )
    return tool_table(path, TOOL, lambda: rows, notes, "sample")


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """A log may hold each long text once, and refer to it."""
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    if isinstance(value, list):
        return [_resolved(each, attachments) for each in value]
    is_reference = isinstance(value, str) and value.startswith("attachment://")
    return attachments.get(value.partition("//")[2], value) if is_reference else value


def _turns(sample: _Sample, output: Record) -> list[Record]:
    """All that the model was given and gave. Its last turn is the output, which may be empty."""
    given = sample.input
    turns = sample.messages or (
        [{"role": "user", "content": given}] if isinstance(given, str) else given
    )
    last = next((each for each in reversed(turns) if each.get("role") == ASSISTANT), {})
    is_among = output and any(
        last.get(key) and last[key] == output.get(key) for key in ("id", "content", "tool_calls")
    )
    return turns if is_among else [*turns, {"role": ASSISTANT} | output]


def _record(run: _Eval, sample: _Sample) -> Record:
    sample.input = _resolved(sample.input, sample.attachments)
    sample.messages = _resolved(sample.messages, sample.attachments)
    output, options = sample.output, sample.choices or []
    choice = output.choices[0] if output.choices else _OutputChoice()
    error = (sample.error.get("message") or "error") if sample.error else output.error
    letters = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", options, strict=False))
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    given, reader = sample.input, Reader()
    question = given if isinstance(given, str) else conversation(Reader().read(given))
    turns = _turns(sample, _resolved(choice.message, sample.attachments))
    messages = reader.read(turns)
    reply = next(each for each in reversed(messages) if each.role == ASSISTANT)
    is_plain = messages == [Message("user", question), Message(ASSISTANT, reply.content)]
    return {
        "item": f"{run.task}/{sample.id}",
        "question": question,
        "messages": None if is_plain and not reader.left_out else json.dumps(turns),
        "checked": "\n".join(letters.get(each, each).strip() for each in targets) or None,
        "response": reply.content,
        "model": run.model,
        "repetition": sample.epoch,
        "status": "failed" if error else "cut_off" if sample.limit else "ok",
        "error": error,
        "finish_reason": choice.stop_reason,
        "served_model": output.model or None,
        "reasoning": reply.reasoning or None,
        "tokens_in": (output.usage or {}).get("input_tokens"),
        "tokens_out": (output.usage or {}).get("output_tokens"),
        "at": sample.started_at or run.created,
        "seconds": output.time,
        **{f"option_{place}": option for place, option in enumerate(options, 1)},
        **{SCORE + name: _grade(s.get("value")) for name, s in (sample.scores or {}).items()},
    }


def _grade(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: score_cell(each) for name, each in value.items()}
    return _GRADES.get(score_cell(value), score_cell(value))
