"""The output of an OpenAI batch that blindmark did not write, joined to the batch's input file."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from blindmark.errors import BadInput
from blindmark.files.tables.records import as_text
from blindmark.files.tables.table import Table
from blindmark.files.tools.messages import ASSISTANT, Reader
from blindmark.files.tools.tool_output import Json, Record, left_out, lines_of, shaped, tool_table

TOOL = "OpenAI batch"


class _Asked(msgspec.Struct):
    model: str = ""
    messages: list[Record] = []
    input: str | list[Record] = ""  # the Responses API
    instructions: str | None = None
    tools: list[Any] | None = None


class _Request(msgspec.Struct):
    custom_id: str
    body: _Asked


class _Choice(msgspec.Struct):
    message: Record = {}
    finish_reason: str | None = None


class _Body(msgspec.Struct):
    model: str | None = None
    choices: list[_Choice] = []
    output: list[Record] = []  # the Responses API
    incomplete_details: Record | None = None
    usage: Record | None = None
    error: Any = None


class _HttpResponse(msgspec.Struct):
    status_code: int = 200
    body: _Body | None = None


class _Outcome(msgspec.Struct):
    custom_id: str
    response: _HttpResponse | None = None
    error: Any = None


def read(found: Json) -> Table | None:
    if not (found.has("custom_id", "response.status_code") or _is_failure(found)):
        return None
    results = [shaped(line, _Outcome, TOOL, found.path) for line in found.records()]
    source, asked = _input_for(found, {result.custom_id for result in results})
    notes = [] if found.companion else [f"The questions were taken from {source}."]
    offered = sum(bool(asked[result.custom_id].tools) for result in results)
    notes += left_out({"tool list": offered})
    rows: list[Record] = []
    for number, result in enumerate(results, 1):
        try:
            rows += _rows(result, asked[result.custom_id])
        except BadInput as error:
            where = f"{found.path}, result {number}"
            raise BadInput(error.cause, where=where, fix=error.fix) from None
    return tool_table(found.path, TOOL, lambda: rows, notes, "result")


def _is_failure(found: Json) -> bool:
    return found.has("custom_id", "response", "error.message") and not found.first["response"]


def _input_for(found: Json, ids: set[str]) -> tuple[Path, dict[str, _Asked]]:
    """The file that was named, or else the only one beside the output that has all its requests."""
    fitting = []
    for path in [found.companion] if found.companion else found.path.parent.glob("*.jsonl*"):
        with suppress(*([] if found.companion else [BadInput])):
            requests = (shaped(line, _Request, TOOL, path) for line in lines_of(path))
            asked = {request.custom_id: request.body for request in requests}
            if ids <= asked.keys():
                fitting.append((path, asked))
    if len(fitting) != 1:
        which = "several files have" if fitting else "no file beside it has"
        which = f"{found.companion} does not have" if found.companion else which
        cause = f"it holds a batch's answers, and {which} all of their requests"
        raise BadInput(cause, where=found.path, fix="Give the batch's input file: --with FILE")
    return fitting[0]


def _rows(result: _Outcome, asked: _Asked) -> Iterator[Record]:
    response = result.response or _HttpResponse()
    body = response.body or _Body()
    error = result.error or body.error or (response.status_code >= 400 and response.status_code)
    turns = (
        [{"role": "user", "content": asked.input}] if isinstance(asked.input, str) else asked.input
    )
    usage = body.usage or {}
    system = [{"role": "system", "content": asked.instructions}] if asked.instructions else []
    for choice in body.choices or [_Choice({}, (body.incomplete_details or {}).get("reason"))]:
        # Closed by the model's turn, though it be empty, so that no earlier one is taken for it.
        output = body.output or [{"role": ASSISTANT} | choice.message]
        if Reader().read(output)[-1].role != ASSISTANT:
            output = [*output, {"role": ASSISTANT}]
        said = Reader().read(output)[-1]
        yield {
            "custom_id": result.custom_id,
            "messages": json.dumps([*system, *(asked.messages or turns), *output]),
            "response": said.content,
            "model": asked.model or body.model,
            "served_model": body.model,
            "status": "failed" if error else "refused" if choice.message.get("refusal") else "ok",
            "error": as_text(
                error.get("message", error) if isinstance(error, dict) else error or ""
            ),
            "finish_reason": choice.finish_reason,
            "reasoning": said.reasoning or None,
            "tokens_in": usage.get("prompt_tokens", usage.get("input_tokens")),
            "tokens_out": usage.get("completion_tokens", usage.get("output_tokens")),
        }
