"""promptfoo's output, as JSON (schemas 1 to 3) or JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from blindmark.errors import BadInput
from blindmark.files.tables.records import are_turns, as_text
from blindmark.files.tables.table import Table
from blindmark.files.tools.messages import ASSISTANT, USER, Reader, conversation, listed_in
from blindmark.files.tools.tool_output import (
    QUESTION_KEYS,
    SCORE,
    Json,
    Record,
    left_out,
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
    raw: Any = None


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
    prompt_id: str = ""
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
    notes, twins, wrapped = list[str](), dict[tuple[Any, ...], list[int]](), 0
    for number, result in enumerate(results, 1):
        row, question, prompt = _record(result), _question(result), result.prompt.raw
        # Each provider has a column for each prompt, though two may have one name.
        columns = twins.setdefault((row["model"], _template(result), result.prompt_id), [])
        if result.prompt_idx not in columns:
            columns.append(result.prompt_idx)
        if place := columns.index(result.prompt_idx):
            row["model"] = f"{row['model']} ({place + 1})"
            notes.append(f'Two providers have one name, so the later is "{row["model"]}".')
        wrapped += bool(question and question.split() != prompt.split())
        if question and len(templates) > 1:
            name = _template(result)
            is_named = len(name) <= 40 and "{{" not in name
            row["condition"] = name if is_named else f"prompt {templates.index(name) + 1}"
        try:
            row |= _with_turns(result, question)
        except BadInput as error:
            raise BadInput(error.cause, where=f"{path}, result {number}", fix=error.fix) from None
        ask = row["question"], row["model"], row.get("condition")
        asked[ask] += 1
        rows.append({**row, "repetition": asked[ask], "at": at})
    whole, notes = [row["response"] for row in rows], list(dict.fromkeys(notes))
    both = zip(rows, results, strict=True)
    unclear = sum(not (_set_summary_apart(row, r) and _set_thinking_apart(row)) for row, r in both)
    thought = sum(bool(row.get("reasoning")) for row in rows)
    notes += left_out({"templated prompt": wrapped, "reasoning block": thought})
    if unclear:
        for row, text in zip(rows, whole, strict=True):
            row |= {"last_paragraph": row.pop("response"), "with_thinking": text}
        notes.append(
            f"Nothing shows where the thinking ends in {count(unclear, 'output')}. Run promptfoo "
            "with showThinking: false, or choose what readers see: --col response=last_paragraph "
            "or --col response=with_thinking"
        )
    return tool_table(path, TOOL, lambda: rows, notes, "result")


def _with_turns(result: _Result, question: str | None) -> Record:
    """The question, with the conversation if the prompt is one or the output has calls."""
    prompt, output = result.prompt.raw, result.response and result.response.output
    turns = [] if question or not are_turns(listed := listed_in(prompt)) else listed
    question = question or conversation(Reader().read(turns)) or prompt
    if isinstance(output, list) and any(isinstance(e, dict) and "function" in e for e in output):
        output = {"tool_calls": output}
    if not (isinstance(output, dict) and output.get("tool_calls")):
        return {"question": question, "messages": json.dumps(turns) if turns else None}
    turns = [*(turns or [{"role": USER, "content": question}]), output | {"role": ASSISTANT}]
    response = Reader().read(turns)[-1].content
    return {"question": question, "messages": json.dumps(turns), "response": response}


def _set_summary_apart(row: Record, result: _Result) -> bool:
    """The same for the Responses API's summary, after which there is only a line's end."""
    text, raw = row["response"], result.response and result.response.raw
    if not text.startswith("Reasoning: "):
        return True
    if isinstance(raw, dict) and isinstance(raw.get("output"), list):
        items = (each for each in raw["output"] if isinstance(each, dict) and each.get("summary"))
        thoughts = [Reader().read([each])[0].reasoning for each in items]
        for thought in thoughts:
            text = text.replace(f"Reasoning: {thought}", "", 1)
        row |= {"reasoning": "\n".join(thoughts) or None, "response": text.lstrip("\n")}
        return True
    thought, _, answer = text.rstrip().rpartition("\n")
    row["reasoning"] = (thought or answer).removeprefix("Reasoning: ").strip()
    row["response"] = thought and answer
    return "\n" not in row["reasoning"]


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
