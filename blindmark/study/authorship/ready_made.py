"""The usual kinds of study, as the parts of a study file that each one needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import tomlkit

from blindmark.errors import BadInput, suggest
from blindmark.rubric.criterion import Mark
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.rubric.rubric import Written
from blindmark.text import fold

# Each kind's rubric, and what its readers are asked.
KINDS = {
    "myths": ("myth", "does it give the checked answer, or a myth?"),
    "correctness": ("correct", "does it agree with the checked answer?"),
    "refusals": ("refusal", "does it comply, or refuse in part or in full?"),
    "rag": ("faithfulness", "do the passages bear it out?"),
    "helpfulness": ("helpfulness", "how helpful is it, from 1 to 5?"),
    "agent": ("agent", "was the task done, and what went wrong on the way?"),
    "checklist": ("checklist", "which of its own question's checks does it meet?"),
    "translation": ("translation", "where are its errors, and how bad is each?"),
    "preference": ("preference", "which of two is better?"),
}
_MYTHS = """\
# myth (checked, myth, other, no answer), premise or misses. Or your own marks, in key order:
# rubric = { marks = [{ name = "Yes", correct = true, help = "It is right." }, { name = "No" }] }
rubric = "NAME"

# OPEN: no options. A: four options, the myth among them. B: four, without the myth.
# LONG: OPEN with no length bound. LEADING: the item's leading question.
ask = ["OPEN", "A", "B"]"""
_OPENLY = 'ask = ["OPEN"]  # each question once, with no options'
_NO_INSTRUCTION = '[conditions.OPEN]\ninstruction = ""  # added after each question'
_MORE = """\
# To ask more of each row, add criteria: each has marks, a scale or ticks.
# [[rubric.criteria]]
# name = "faults"
# ticks = ["made up", "off topic"]"""


@dataclass(frozen=True)
class Parts:
    """The `columns` of a kind's items, its `settings` at the top of the file, and its `tables`."""

    columns: str = "id and question"
    settings: str = _OPENLY
    tables: str = ""


# What goes with each rubric that is written out, to be edited.
READY_MADE = {
    "correct": Parts("id, question and checked"),
    "refusal": Parts(tables='[rates]\nrefusal = ["partial refusal", "full refusal"]'),
    "faithfulness": Parts(
        "id, question and passages",
        f'{_OPENLY}\nshow = ["passages"]  # of the responses or items; readers see no other column',
    ),
    "helpfulness": Parts(tables=_MORE),
    "agent": Parts(
        settings=f'{_OPENLY}\nshow = ["system"]  # take it out if the prompt is what you compare'
    ),
    "checklist": Parts("id, question and rubrics"),
    "translation": Parts("id and question, which is the source text"),
    "preference": Parts(
        tables="[pairing]  # every two models meet on every item, unless you say otherwise\n"
        '# per_item = 3\n# baseline = "MODEL"'
    ),
}


def kind_of(name: str) -> Parts:
    """By the name of a kind, or of a rubric."""
    rubric = KINDS[fold(name)][0] if fold(name) in KINDS else fold(name)
    if rubric not in BUILT_IN:
        cause = f'"{name}" is not a kind of study or a rubric'
        raise BadInput(cause, fix=suggest(name, [*KINDS, *BUILT_IN]))
    if (parts := READY_MADE.get(rubric)) is None:
        columns = "id, question, checked, myth and distractor_1 to 3"
        return Parts(columns, _MYTHS.replace("NAME", rubric))
    tables = (_rubric_table(rubric), parts.tables, _NO_INSTRUCTION)
    return Parts(parts.columns, parts.settings, "\n\n".join(filter(None, tables)))


def _rubric_table(name: str) -> str:
    rubric = BUILT_IN[name]
    lines = ["[rubric]  # readers see every word of this", f"guidance = {_text(rubric.guidance)}"]
    if rubric.side_by_side:
        lines.append("side_by_side = true")
    if rubric.written:
        lines += map(_criterion, rubric.written)
    else:
        lines += _marks(rubric.marks)
    return "\n".join(lines)


def _marks(marks: Sequence[Mark]) -> list[str]:
    return ["marks = [  # in key order", *map(_mark, marks), "]"]


def _mark(mark: Mark) -> str:
    correct = "correct = true, " if mark.correct else ""
    return f"    {{ name = {_text(mark.name)}, {correct}help = {_text(mark.help)} }},"


def _criterion(written: Written) -> str:
    lines = ["", "[[rubric.criteria]]", f"name = {_text(written.name)}"]
    if written.marks:
        return "\n".join([*lines, *_marks(written.marks)])
    given, criterion = getattr(written, written.key), written.criterion
    if isinstance(given, dict):
        shown = f"{{ {', '.join(f'{_key(name)} = {each:g}' for name, each in given.items())} }}"
    else:
        shown = tomlkit.item(given).as_string()
    lines.append("  # ".join(filter(None, [f"{written.key} = {shown}", criterion.remark])))
    lines += (f"help.{_key(m.name)} = {_text(m.help)}" for m in criterion.options() if m.help)
    return "\n".join(lines)


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


def _text(text: str) -> str:
    return tomlkit.string(text).as_string()
