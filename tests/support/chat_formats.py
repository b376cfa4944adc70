"""One run of an agent, written as each chat format has it.

A run is a list of steps. Each is a user's text, or a `Step` of the model's.
"""

import json
from typing import NamedTuple


class Use(NamedTuple):
    name: str
    arguments: dict
    result: str


class Step(NamedTuple):
    text: str
    uses: tuple[Use, ...] = ()
    thought: str = ""


def _written(user, model, system=None):
    """`model` is given a step and its uses by id. Ids repeat from step to step, as real ones do."""

    def write(run, prompt=""):
        turns = [(system or _as_system)(prompt)] if prompt else []
        for step in run:
            if isinstance(step, str):
                turns.append(user(step))
            else:
                turns += model(step, {f"toolu_{n}": use for n, use in enumerate(step.uses)})
        return turns

    return write


def _as_system(text):
    return {"role": "system", "content": text}


def _as_user(text):
    return {"role": "user", "content": text}


def _if(text, part):
    return [part] if text else []


def _chat(step, uses):
    calls = [
        {
            "id": id,
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(given, separators=(",", ":"))},
        }
        for id, (name, given, _) in uses.items()
    ]
    said = {"content": step.text or None, "refusal": None, "reasoning_content": step.thought}
    yield {"role": "assistant", **said, "tool_calls": calls or None}
    for id, use in uses.items():
        yield {"role": "tool", "tool_call_id": id, "content": use.result}


def _responses(step, uses):
    summary = [{"type": "summary_text", "text": step.thought}]
    yield from _if(step.thought, {"type": "reasoning", "id": "rs_1", "summary": summary})
    content = [{"type": "output_text", "text": step.text, "annotations": []}]
    yield from _if(step.text, {"type": "message", "role": "assistant", "content": content})
    for id, (name, given, _) in uses.items():
        call = {"name": name, "arguments": json.dumps(given, indent=4)}
        yield {"type": "function_call", "id": "fc_1", "call_id": id, **call}
    for id, use in uses.items():
        yield {"type": "function_call_output", "call_id": id, "output": use.result}


def _blocks(step, uses):
    return [
        *_if(step.thought, {"type": "thinking", "thinking": step.thought, "signature": "Eq+="}),
        *_if(step.text, {"type": "text", "text": step.text}),
        *({"type": "tool_use", "id": i, "name": u.name, "input": u[1]} for i, u in uses.items()),
    ]


def _anthropic(step, uses):
    yield {"role": "assistant", "content": _blocks(step, uses)}
    results = [
        {"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": u.result}]}
        for id, u in uses.items()
    ]
    yield from _if(results, {"role": "user", "content": results})


def _inspect(step, uses):
    content = [
        *_if(step.thought, {"type": "reasoning", "reasoning": step.thought, "redacted": False}),
        *_if(step.text, {"type": "text", "text": step.text, "refusal": False}),
    ]
    calls = [{"id": id, "function": u.name, "arguments": u[1]} for id, u in uses.items()]
    yield {"role": "assistant", "content": content, "tool_calls": calls, "model": "zebra-9"}
    for id, use in uses.items():
        yield {"role": "tool", "content": use.result, "tool_call_id": id, "function": use.name}


def _gemini(step, uses):
    parts = [
        *_if(step.thought, {"text": step.thought, "thought": True}),
        *_if(step.text, {"text": step.text}),
        *({"functionCall": {"name": u.name, "args": u[1]}} for u in uses.values()),
    ]
    yield {"role": "model", "parts": parts}
    results = [
        {"functionResponse": {"name": use.name, "response": {"output": use.result}}}
        for use in uses.values()
    ]
    yield from _if(results, {"role": "user", "parts": results})


def _otel(step, uses):
    parts = [
        *_if(step.thought, {"type": "reasoning", "content": step.thought}),
        *_if(step.text, {"type": "text", "content": step.text}),
        *({"type": "tool_call", "id": i, "name": u[0], "arguments": u[1]} for i, u in uses.items()),
    ]
    yield {"role": "assistant", "parts": parts, "finish_reason": "stop"}
    for id, use in uses.items():
        result = {"type": "tool_call_response", "id": id, "response": use.result}
        yield {"role": "tool", "parts": [result]}


def _langchain(step, uses):
    calls = [{"name": u[0], "args": u[1], "id": id, "type": "tool_call"} for id, u in uses.items()]
    yield _saved("ai", _blocks(step, uses), tool_calls=calls)
    for id, use in uses.items():
        yield _saved("tool", use.result, tool_call_id=id, status="success")


def _saved(kind, content, **more):
    return {"type": kind, "data": {"type": kind, "content": content, "name": None, **more}}


FORMATS = {
    "OpenAI chat": _written(_as_user, _chat),
    "OpenAI Responses": _written(
        lambda text: _as_user([{"type": "input_text", "text": text}]),
        _responses,
        lambda text: {"role": "developer", "content": text},
    ),
    "Anthropic": _written(_as_user, _anthropic),
    "Inspect": _written(lambda text: _as_user(text) | {"id": "m1", "source": "input"}, _inspect),
    "Gemini": _written(lambda text: {"role": "user", "parts": [{"text": text}]}, _gemini),
    "OpenTelemetry": _written(
        lambda text: {"role": "user", "parts": [{"type": "text", "content": text}]}, _otel
    ),
    "LangChain": _written(
        lambda text: _saved("human", text), _langchain, lambda text: _saved("system", text)
    ),
}
