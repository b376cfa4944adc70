"""MT-Bench's `model_answer/MODEL.jsonl`, with its `question.jsonl`. Each turn is a response.

In its votes, each turn is a pair.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from blindmark.errors import BadInput
from blindmark.files.tables.cells import label
from blindmark.files.tables.layout import Rows
from blindmark.files.tables.table import Table
from blindmark.files.tools.messages import listed_in
from blindmark.files.tools.tool_output import Json, Record, lines_of, shaped, tool_table

TOOL = "MT-Bench"
_FAILED = "$ERROR$"


class _Said(msgspec.Struct):
    content: str


class _Turns(msgspec.Struct):
    turns: list[str | _Said]

    @property
    def texts(self) -> list[str]:
        return [turn if isinstance(turn, str) else turn.content for turn in self.turns]


class _Question(_Turns):
    question_id: int | str
    category: str | None = None
    reference: list[str] = []


class _Answer(msgspec.Struct):
    question_id: int | str
    model_id: str
    choices: list[_Turns]
    tstamp: float | None = None


def read(found: Json) -> Table | None:
    if not found.has("question_id", "model_id", "choices.0.turns"):
        return None
    usual = (folder / "question.jsonl" for folder in found.path.absolute().parents[:2])
    source = found.companion or next((each for each in usual if each.is_file()), None)
    if source is None:
        fix = "Give the benchmark's question.jsonl: --with FILE"
        raise BadInput("it holds answers, and not their questions", where=found.path, fix=fix)
    asked = (shaped(line, _Question, TOOL, source) for line in lines_of(source))
    questions = {str(each.question_id): each for each in asked}

    def rows() -> Iterator[Record]:
        for line in found.records():
            answer = shaped(line, _Answer, TOOL, found.path)
            if (question := questions.get(str(answer.question_id))) is None:
                cause = f"{source} has no question {answer.question_id}"
                raise BadInput(cause, where=found.path, fix="Give the right one: --with FILE")
            yield from _rows(answer, question)

    return tool_table(found.path, TOOL, rows, [], "turn")


def from_table(table: Table) -> Table | None:
    """A vote carries the whole conversations, though it is on one `turn` of them."""
    names = ("question_id", "turn", "conversation_a", "conversation_b")
    # In Chatbot Arena's files, which have `anony`, the `turn` is how many there are.
    if not table.has(*names) or table.has("anony") or table.has("item"):
        return None
    question, turn, *sides = map(table.column, names)

    def rows() -> Rows:
        for number, cells in table.rows:
            said = label(cells[turn])
            for at in sides:
                turns = listed_in(cells[at])
                ends = (n for n, each in enumerate(turns, 1) if _is_reply(each))
                if not (end := {str(k): n for k, n in enumerate(ends, 1)}.get(said)):
                    cause = f'its {table.headers[at]} has no turn "{said[:60]}"'
                    fix = "Give the number of the reply that was voted on, from 1."
                    raise BadInput(cause, where=table.place(number), fix=fix)
                cells[at] = json.dumps(turns[:end])
            yield number, [*cells, f"{label(cells[question])}/{said}"]

    return replace(table, headers=[*table.headers, "item"], rows=rows(), joined=(question, turn))


def _is_reply(turn: object) -> bool:
    return isinstance(turn, dict) and turn.get("role") == "assistant"


def _rows(answer: _Answer, question: _Question) -> Iterator[Record]:
    for repetition, choice in enumerate(answer.choices, 1):
        messages: list[Record] = []
        for turn, (asked, said) in enumerate(zip(question.texts, choice.texts, strict=False), 1):
            messages = [*messages, {"role": "user", "content": asked}]
            yield {
                "item": f"{question.question_id}/{turn}",
                "messages": messages,
                "checked": question.reference[turn - 1 : turn],
                "response": "" if said == _FAILED else said,
                "status": "failed" if said == _FAILED else "ok",
                "model": answer.model_id,
                "repetition": repetition,
                "tags": question.category,
                "turn": turn,
                "at": answer.tstamp,
            }
            messages = [*messages, {"role": "assistant", "content": said}]
