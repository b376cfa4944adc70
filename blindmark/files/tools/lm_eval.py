"""lm-evaluation-harness's `samples_TASK_DATE.jsonl`, with the `results_DATE.json` beside it."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from blindmark.errors import BadInput
from blindmark.files.tables import records
from blindmark.files.tables.encodings import find_encoding
from blindmark.files.tables.table import Table
from blindmark.files.tools.messages import USER, listed_in, literal, messages_in
from blindmark.files.tools.tool_output import (
    QUESTION_KEYS,
    SCORE,
    Json,
    Record,
    lines_of,
    preambles,
    score_cell,
    shaped,
    tool_table,
)

TOOL = "lm-evaluation-harness"
_SAMPLES = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl?(?:\.gz)?", re.IGNORECASE)
_ANSWER_KEYS = ("best_answer", "answer", "correct_answers")
_PASSAGE = 30  # characters, below which a field may be in a worked example by chance
# A user's turn in the chat templates of ChatML, Llama 3, Gemma, Phi and Zephyr, and Mistral.
_USER_TURN = re.compile(
    r"(?:<\|im_start\|>user|<\|start_header_id\|>user<\|end_header_id\|>|<start_of_turn>user"
    r"|<\|user\|>|\[INST\](?:\s*<<SYS>>.*?<</SYS>>)?)"
    r"(.*?)(?=<\|\w+\|>|<end_of_turn>|</s>|\[/INST\]|\Z)",
    re.DOTALL,
)


class _LoggedSample(msgspec.Struct):
    doc_id: int
    resps: list[list[Any]]
    doc: Record = {}
    target: Any = None
    arguments: dict[str, Record] | list[list[Any]] = []
    filter: str = "none"
    metrics: list[str] = []

    @property
    def prompt(self) -> Any:
        if isinstance(self.arguments, dict):
            return self.arguments.get("gen_args_0", {}).get("arg_0")
        return next((request[0] for request in self.arguments if request), None)


def read(found: Json) -> Table | None:
    if found.has("results", "configs", "n-shot"):
        return _whole_run(found.path, found.first)
    if not found.has("doc_id", "resps", "filtered_resps"):
        return None
    path, lines = found.path, found.records()
    named = _SAMPLES.fullmatch(path.name)
    model, notes = None, list[str]()
    for results in sorted(path.parent.glob(f"*_{named[2]}.json")) if named else ():
        model = model or _model(records.json_document(results, find_encoding(results, notes)))
    if model is None:
        notes.append("No results file beside it names the model. --set model=NAME gives one.")
    rows = _records(path, lines, named[1] if named else path.stem, model)
    return tool_table(path, TOOL, lambda: rows, notes + _left_out(rows), "sample")


def _whole_run(path: Path, results: Record) -> Table:
    """A results file stands for all the samples of its run."""
    rows = []
    for samples in sorted(path.parent.glob("samples_*.jsonl*")):
        if (named := _SAMPLES.fullmatch(samples.name)) and path.stem.endswith(named[2]):
            rows += _records(samples, lines_of(samples), named[1], _model(results))
    if not rows:
        fix = "Keep the run's samples_….jsonl files beside it. The harness needs --log_samples."
        raise BadInput("it holds a run's totals, and no responses", where=path, fix=fix)
    return tool_table(path, TOOL, lambda: rows, _left_out(rows), "sample")


def _model(results: Any) -> Any:
    return (results.get("model_name") or None) if isinstance(results, dict) else None


def _target(sample: _LoggedSample) -> Any:
    """The harness saves a list as Python prints it, and some tasks leave their target blank."""
    text = records.as_text(sample.target)
    listed = literal(text)
    if listed and str(listed) == text and all(isinstance(each, str) for each in listed):
        return listed
    return (
        sample.target
        if text.strip()
        else next(filter(None, map(sample.doc.get, _ANSWER_KEYS)), None)
    )


def _untemplated(prompt: Any) -> str:
    """The last thing that the user says. Any turns before it are worked examples."""
    text = records.as_text(prompt)
    turns = [turn.content for turn in messages_in(text) if turn.role == "user"]
    turns = turns or _USER_TURN.findall(text)
    return turns[-1].strip() if turns else text


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif isinstance(value, str) and value.strip():
        yield value.strip()


def _given(sample: _LoggedSample, question: str) -> str:
    """The question, or the prompt from where the document starts if that has more of it.

    A passage or options are the document's. Worked examples come before it.
    """
    prompt, question = _untemplated(sample.prompt), question.strip()
    keys = (*_ANSWER_KEYS, "target", "label", "answers", "solution")
    fields = _texts([value for key, value in sample.doc.items() if key.lower() not in keys])
    found = [text for text in fields if text in prompt and text != question]
    if (start := prompt.rfind(question)) < 0:
        return prompt
    passages = [text for text in found if len(text) >= _PASSAGE and text not in question]
    start = min(start, *map(prompt.rfind, passages)) if passages else start
    own = prompt[prompt.rfind("\n", 0, start) + 1 :]
    _, _, rest = own.partition(question)
    is_offered = sum(text in rest for text in found) > 1
    return own if passages or is_offered else question


def _left_out(rows: list[Record]) -> list[str]:
    shown = (listed_in(row["messages"] or "") or [{"content": row["question"]}] for row in rows)
    both = zip(rows, shown, strict=True)
    texts = ((records.as_text(row["prompt"]), turn["content"]) for row, [turn] in both)
    return preambles(texts, " --col messages=")


def _records(path: Path, lines: Iterable[Any], task: str, model: Any) -> list[Record]:
    """A document is logged once for each filter, with the same responses and other scores."""
    rows: dict[tuple[int, int], Record] = {}
    for line in lines:
        sample = shaped(line, _LoggedSample, TOOL, path)
        if len(sample.resps) != 1 or not all(isinstance(r, str | None) for r in sample.resps[0]):
            raise BadInput(
                "this task was scored by likelihood, so the model wrote nothing to mark",
                where=path,
                fix="Import a task whose output_type is generate_until.",
            )
        doc = {key.lower(): text for key, text in sample.doc.items() if isinstance(text, str)}
        question = next(filter(None, map(doc.get, QUESTION_KEYS)), None)
        question = question or _untemplated(sample.prompt)
        given = _given(sample, question)
        turns = [{"role": USER, "content": given}] if given not in ("", question.strip()) else []
        for repetition, response in enumerate(sample.resps[0], 1):
            row = {
                "item": f"{task}/{sample.doc_id}",
                "question": question,
                "messages": json.dumps(turns) if turns else None,
                "prompt": sample.prompt,
                "checked": _target(sample),
                "response": response or "",
                "model": model,
                "repetition": repetition,
            }
            row = rows.setdefault((sample.doc_id, repetition), row)
            # Over repeats, a score may belong to a vote and not to any one response.
            for metric in sample.metrics if len(sample.resps[0]) == 1 else ():
                name = metric if sample.filter == "none" else f"{metric},{sample.filter}"
                row[SCORE + name] = score_cell(line.get(metric))
    return list(rows.values())
