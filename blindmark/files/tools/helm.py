"""HELM's `scenario_state.json`."""

from collections.abc import Iterator
from hashlib import sha256

import msgspec

from blindmark.errors import BadInput
from blindmark.files.tables.records import as_text
from blindmark.files.tables.table import Table
from blindmark.files.tools.tool_output import Json, Record, preambles, shaped, tool_table

TOOL = "HELM"
_BY_LIKELIHOOD = ("multiple_choice_separate", "language_modeling", "ranking")


class _Text(msgspec.Struct):
    text: str = ""


class _Reference(msgspec.Struct):
    output: _Text
    tags: list[str] = []


class _Instance(msgspec.Struct):
    input: _Text
    id: str = ""
    references: list[_Reference] = []


class _Completion(_Text):
    finish_reason: Record | None = None
    thinking: _Text | None = None


class _RequestResult(msgspec.Struct):
    completions: list[_Completion] = []
    error: str | None = None
    request_time: float | None = None
    request_datetime: int | None = None


class _State(msgspec.Struct):
    instance: _Instance
    request: Record = {}
    result: _RequestResult | None = None
    output_mapping: dict[str, str] | None = None


class _Adapter(msgspec.Struct):
    model: str
    method: str = ""


class _Scenario(msgspec.Struct):
    adapter_spec: _Adapter
    request_states: list[_State]


def read(found: Json) -> Table | None:
    if not found.has("adapter_spec", "request_states"):
        return None
    run = shaped(found.first, _Scenario, TOOL, found.path)
    if run.adapter_spec.method.startswith(_BY_LIKELIHOOD):
        cause = "this run was scored by likelihood, so the model wrote nothing to mark"
        raise BadInput(cause, where=found.path, fix="Import a run whose method is generation.")
    rows = [row for state in run.request_states for row in _rows(state, run.adapter_spec.model)]
    notes = preambles((row["prompt"], row["question"]) for row in rows)
    return tool_table(found.path, TOOL, lambda: rows, notes, "completion")


def _rows(state: _State, model: str) -> Iterator[Record]:
    instance, result = state.instance, state.result or _RequestResult(error="no result")
    checked = [each.output.text for each in instance.references if "correct" in each.tags]
    # Every scenario counts its ids from id0, and the file does not name its scenario.
    wording = sha256(ascii([instance.input.text, checked]).encode()).hexdigest()[:6]
    options = (state.output_mapping or {}).values()
    for completion in result.completions or [_Completion()]:
        yield {
            "item": f"{instance.id}-{wording}",
            "question": instance.input.text,
            "prompt": as_text(state.request.get("prompt")),
            "checked": checked,
            "response": completion.text,
            "model": model,
            "error": result.error,
            "finish_reason": (completion.finish_reason or {}).get("reason"),
            "reasoning": completion.thinking and completion.thinking.text,
            "at": result.request_datetime,
            "seconds": result.request_time,
            **{f"option_{place}": option for place, option in enumerate(options, 1)},
        }
