"""promptfoo's output, as JSON (schemas 1 to 3) or JSON Lines."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from blindmark.files.tables.records import as_text
from blindmark.files.tables.table import Table
from blindmark.files.tools.messages import conversation, messages_in
from blindmark.files.tools.tool_output import (
    QUESTION_KEYS,
    SCORE,
    Json,
    Record,
    score_cell,
    shaped,
    tool_table,
)
from blindmark.text import count

TOOL = "promptfoo"
_ERROR = 2  # a failureReason; 1 is a failed assertion, whose message is also put in `error`
_SIGNATURE = re.compile(r"\nSignature: \S*(?:\n\n|\Z)")
_REDACTED = re.compile(r"\A(?:Redacted Thinking: \S*\s*)+")
_ANSWER_KEYS = ("checked", "expected", "answer", "reference", "target")
_ANSWER_ASSERTIONS = ("equals", "factuality", "similar", "contains", "icontains")


class _Prompt(msgspec.Struct):
    raw: str
    label: str = ""
    display: str = ""


class _Response(msgspec.Struct, rename="camel"):
    output: Any = None
    error: str | None = None
    finish_reason: str | None = None
    token_usage: Record = {}


class _Test(msgspec.Struct):
    assertions: list[Record] = msgspec.field(default=[], name="assert")


class _Result(msgspec.Struct, rename="camel"):
    prompt: _Prompt
    success: bool
    vars: Record = {}
    provider: Record | str = ""
    response: _Response | None = None
    error: str | None = None
    failure_reason: int | None = None
    grading_result: Record | None = None
    test_case: _Test | None = None
    test_idx: int = 0
    prompt_idx: int = 0
    latency_ms: float | None = None


def read(found: Json) -> Table | None:
    if found.has("promptIdx", "testIdx", "vars"):
        return _table(found.path, found.records(), None)
    summary = found.first["results"] if found.has("results.results") else found.first
    results = summary.get("results")
    if not (isinstance(results, list) and {"version", "stats"} <= summary.keys()):
        return None
    return _table(found.path, results, summary.get("timestamp"))


def _table(path: Path, raw: Iterable[Any], at: Any) -> Table:
    results = [shaped(result, _Result, TOOL, path) for result in raw]
    results.sort(key=lambda result: (result.test_idx, result.prompt_idx))
    templates = list(dict.fromkeys(_template(result) for result in results))
    rows, asked = [], Counter[tuple[Any, ...]]()
    for result in results:
        row, question, prompt = _record(result), _question(result), result.prompt.raw
        if question and len(templates) > 1:
            name = _template(result)
            is_named = len(name) <= 40 and "{{" not in name
            row["condition"] = name if is_named else f"prompt {templates.index(name) + 1}"
        row["question"] = question or conversation(messages_in(prompt)) or prompt
        ask = row["question"], row["model"], row.get("condition")
        asked[ask] += 1
        rows.append({**row, "repetition": asked[ask], "at": at})
    whole, notes = [row["response"] for row in rows], []
    if unclear := sum(not _set_thinking_apart(row) for row in rows):
        for row, text in zip(rows, whole, strict=True):
            row |= {"last_paragraph": row.pop("response"), "with_thinking": text}
        notes.append(
            f"Nothing shows where the thinking ends in {count(unclear, 'output')}. Run promptfoo "
            "with showThinking: false, or choose what readers see: --col response=last_paragraph "
            "or --col response=with_thinking"
        )
    return tool_table(path, TOOL, lambda: rows, notes, "result")


def _set_thinking_apart(row: Record) -> bool:
    """promptfoo puts reasoning in front of the answer. False if its end had to be guessed."""
    text = _REDACTED.sub("", row["response"])
    row["response"] = text
    if not text.startswith("Thinking: "):
        return True
    if _SIGNATURE.search(text):
        *thoughts, answer = _SIGNATURE.split(text)
    else:
        *thoughts, answer = text.rsplit("\n\n", 1) if "\n\n" in text else (text, "")
    row["reasoning"] = "\n\n".join(each.removeprefix("Thinking: ").strip() for each in thoughts)
    row["response"] = _REDACTED.sub("", answer)
    return bool(_SIGNATURE.search(text)) or text.count("\n\n") < 2


def _template(result: _Result) -> str:
    return result.prompt.label or result.prompt.display


def _question(result: _Result) -> str | None:
    """The test's one variable, if that is a question. Prompts are then ways of putting it."""
    names = [name for name in result.vars if name.lower() not in (*_ANSWER_KEYS, "myth")]
    if len(names) == 1 and names[0].lower() in QUESTION_KEYS:
        return as_text(result.vars[names[0]])
    return None


def _record(result: _Result) -> Record:
    response, provider = result.response or _Response(), result.provider
    if isinstance(provider, dict):
        provider = as_text(provider.get("label") or provider.get("id"))
    broke = result.failure_reason == _ERROR or response.output is None
    error = response.error or (result.error if broke else None)
    assertions = result.test_case.assertions if result.test_case else []
    answers = [value for name, value in result.vars.items() if name.lower() in _ANSWER_KEYS]
    answers += (a.get("value") for a in assertions if a.get("type") in _ANSWER_ASSERTIONS)
    graded = result.grading_result and result.grading_result.get("reason") != "No assertions"
    return {
        "checked": as_text(answers[0]) if answers else None,
        "myth": result.vars.get("myth"),
        "response": as_text(response.output),
        "model": provider or None,
        "status": "failed" if error else "ok",
        "error": error,
        "finish_reason": response.finish_reason,
        "tokens_in": response.token_usage.get("prompt"),
        "tokens_out": response.token_usage.get("completion"),
        "seconds": result.latency_ms and result.latency_ms / 1000,
        SCORE + "pass": score_cell(result.success) if graded and not error else None,
    }
