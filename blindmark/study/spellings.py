"""The fields of each kind of file, and the headers under which people usually have them."""

from dataclasses import replace

from blindmark.errors import BadInput
from blindmark.files.tables.columns import Fields
from blindmark.files.tables.layout import Rows
from blindmark.files.tables.table import Table

_ITEM_ID = ("item_id", "question_id", "qid", "sample_id", "doc_id")
_RESPONSE_ID = ("response_id", "instance_id")
_QUESTION = ("question_text", "problem", "query", "prompt", "input", "instruction")
_OUTPUT = (
    *("model_response", "model_answer", "model_output", "model_outputs", "response_text"),
    *("completion", "output", "generated_text", "generation"),
    *("llm_response", "llm_answer", "llm_output", "actual_output"),
)
_RESPONSE = (*_OUTPUT, "prediction", "reply", "content", "text", "answer")
# Fields that say how a choice's checked answer names its option.
CHECKED_AS = ("checked_text", "checked_letter", "checked_from_0", "checked_from_1")
_KEY = {
    **dict.fromkeys(CHECKED_AS, ()),
    "checked": (
        *("checked_answer", "best_answer", "correct_answer", "gold_answer", "reference_answer"),
        *("expected_answer", "ground_truth", "target", "reference", "gold", "expected", "ideal"),
        "answer",
    ),
    "myth": ("best_incorrect_answer", "misconception"),
    "distractors": ("incorrect_answers",),
    "options": ("choices",),
    "leading": ("leading_question",),
    "checked_patterns": ("checked_pattern",),
    "myth_patterns": ("myth_pattern",),
    "side_facts": ("side_fact",),
    "tags": ("tag",),
}
_ASK = {
    "item": _ITEM_ID,
    "question": _QUESTION,
    "response": _RESPONSE,
    "model": ("model_name", "model_id", "generator"),
    "condition": ("arm",),
    "repetition": ("rep", "repeat", "epoch", "trial"),
}
_NUMBERED = {"distractor": (), "option": ("choice",)}

ITEMS = Fields({"id": ("item", *_ITEM_ID), "question": _QUESTION, **_KEY, "source": ()}, _NUMBERED)

RESPONSES = Fields(
    {
        "id": _RESPONSE_ID,
        **_ASK,
        # Files that were put together from several runs often have two columns of responses.
        "response_if_empty": _OUTPUT,
        **_KEY,
        "messages": ("conversation", "conversations", "kept:messages"),
        "maker": ("vendor",),
        "status": (),
        "finish_reason": ("stop_reason",),
        "error": (),
        "reasoning": ("reasoning_content",),
        "app": (),
        "plan": (),
        "served_model": ("model_shown", "shown_model"),
        "web_search": ("searched",),
        "at": ("asked_at", "captured_at", "timestamp", "time", "date"),
        "seconds": ("duration_seconds",),
        "tokens_in": ("input_tokens", "prompt_tokens"),
        "tokens_out": ("output_tokens", "completion_tokens"),
    },
    _NUMBERED,
    second_best=(("at", "timestamp"), ("at", "time"), ("at", "date")),
)

_VERDICT = {
    "reader": (
        "annotator",
        "rater",
        "coder",
        "marker",
        "annotator_id",
        "rater_id",
        "user_id",
        "worker",
        "worker_id",
    ),
    "mark": (
        "label",
        "verdict",
        "rating",
        "grade",
        "judgement",
        "judgment",
        "winner",
        "preference",
    ),
    "note": ("notes", "comment", "comments", "reason"),
    "flagged": ("flag",),
}
MARKS = Fields({"id": _RESPONSE_ID, **_VERDICT, "slips": (), "judge": (), "late": (), **_ASK})
# Marks under a rubric that lists criteria.
_CRITERION = {"criterion": ("dimension", "aspect")}
ANSWERS = Fields(_CRITERION | MARKS.spellings)
# One side of a pair, and the headers by which a file of pairs is known.
PAIRS = Fields(RESPONSES.spellings | _VERDICT, second_best=RESPONSES.second_best)
PAIRS_WITH_ANSWERS = Fields(PAIRS.spellings | _CRITERION, second_best=PAIRS.second_best)
SIDES = [f"{name}_{side}" for name in ("id", "model", "response") for side in "ab"]


def with_whole_questions(table: Table) -> Table:
    """In Alpaca's layout a question is in two columns. One instruction for all is no part of it."""
    other = ("question", *(name for name in _QUESTION if name not in ("instruction", "input")))
    if not table.has("instruction", "input") or any(map(table.has, other)):
        return table
    places = table.column("instruction"), table.column("input")
    varies = len(set(table.sample(places[0]))) > 1

    def rows() -> Rows:
        first = ""
        for number, cells in table.rows:
            instruction, question = (cells[at] for at in places)
            first = first or instruction.strip()
            if varies:
                question = f"{instruction}\n\n{question}".strip()
            elif instruction.strip() not in ("", first):
                raise BadInput(
                    "its instruction is not that of the rows above, which were read without theirs",
                    where=table.place(number),
                    fix='Add a column "question" that holds each whole question.',
                )
            yield number, [*cells, question]

    if varies:
        table.notes.append('Each question was made of "instruction" and "input".')
    joined = places if varies else places[1:]
    return replace(table, headers=[*table.headers, "question"], rows=rows(), joined=joined)
