"""A rubric: the criteria that a reader is asked about each row, and how a study file has them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import msgspec
from msgspec import UNSET, UnsetType

from blindmark.files.settings import Name, Settings
from blindmark.files.tables.cells import header_key
from blindmark.rubric.arrangement import ALONE, SIDE_BY_SIDE, Arrangement
from blindmark.rubric.checklist import Checklist
from blindmark.rubric.choice import Choice
from blindmark.rubric.criterion import MARK, Criterion, Mark, Options, Value
from blindmark.rubric.highlights import Highlights
from blindmark.rubric.measures import Weights
from blindmark.rubric.preference import LEFT, RIGHT, TIE, Grades, Prefer
from blindmark.rubric.scale import Scale
from blindmark.rubric.ticks import SLIPS, SideFacts, Ticks
from blindmark.text import fold

# Each kind of criterion, by the key that gives it in a study file.
KINDS: dict[str, type[Criterion]] = {
    "marks": Choice,
    "scale": Scale,
    "ticks": Ticks,
    "prefer": Prefer,
    "checklist": Checklist,
    "highlights": Highlights,
}
_MOST_CRITERIA = 10
# Criteria and shown columns stand beside these in a spreadsheet.
_HEADINGS = (
    *("id", "no.", "rubric", "note", "question", "conversation", "checked answer", "myth"),
    *("response", "side facts", LEFT, RIGHT),
)


class Written(Settings, frozen=True, dict=True, omit_defaults=True):
    """`[[rubric.criteria]]`. `help` explains it or, as a table, some of its numbers or ticks."""

    name: Name
    marks: tuple[Mark, ...] = ()
    scale: tuple[int, int] | None = None
    ticks: tuple[Name, ...] = ()
    highlights: dict[Name, float] | tuple[Name, ...] = ()
    checklist: str = ""
    prefer: int = 0
    tie: bool = True
    help: str | dict[str, str] = ""
    question: str = ""

    def __post_init__(self) -> None:
        _ = self.criterion

    @property
    def key(self) -> str:
        """That of its kind."""
        given = [key for key in KINDS if getattr(self, key)]
        if len(given) != 1:
            *others, last = KINDS
            raise ValueError(
                f'the criterion "{self.name}" needs one of {", ".join(others)} or {last}'
            )
        return given[0]

    @cached_property
    def criterion(self) -> Criterion:
        key = self.key
        text, helps = (self.help, {}) if isinstance(self.help, str) else ("", self.help)
        prompt = f"{self.question} {text}".strip()
        if not (self.tie or self.prefer):
            raise ValueError(f'the criterion "{self.name}" has tie, which goes with prefer')
        setting = Grades(self.prefer, self.tie) if self.prefer else getattr(self, key)
        return KINDS[key].written(self.name, setting, prompt, helps)


class Rubric(Settings, frozen=True, dict=True):
    """`[rubric]`, whose fields are as they are written and sealed. Callers want its `criteria`.

    A list of `marks` is one criterion, to which `side_facts` adds ticks, and which `side_by_side`
    makes a preference. What is UNSET stays out of the JSON, which seals and sheets are compared by.
    """

    marks: tuple[Mark, ...] = ()
    guidance: str = ""
    side_facts: bool = False
    written: tuple[Written, ...] | UnsetType = msgspec.field(default=UNSET, name="criteria")
    side_by_side: bool | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.written:
            self._check_written(self.written)
        elif not self.marks:
            raise ValueError("a rubric needs 2 to 10 marks, one for each digit key, or criteria")
        if self.marks not in ((), self.main.summaries):
            raise ValueError("a rubric with criteria has no marks of its own: move them into one")
        msgspec.structs.force_setattr(self, "marks", self.main.summaries)
        if self.side_by_side and self.written:
            raise ValueError("side_by_side goes with marks. Among criteria, use prefer")
        if self.side_by_side and (
            self.side_facts or self.correct or {*self.names} != {LEFT, RIGHT, TIE}
        ):
            raise ValueError(
                f"side by side, a rubric has only the marks {LEFT}, {RIGHT} and {TIE}, "
                "and none of them is correct"
            )

    def _check_written(self, written: tuple[Written, ...]) -> None:
        if len(written) > _MOST_CRITERIA:
            raise ValueError(f"a rubric takes at most {_MOST_CRITERIA} criteria")
        if self.side_facts:
            raise ValueError("side_facts goes with marks. Among criteria, use ticks")
        if self.responses > 1 and any(each.is_placed for each in self.criteria):
            raise ValueError("highlights are of one response, so they cannot go with prefer")
        for place, each in enumerate(written):
            check_heading("criterion", each.name, [before.name for before in written[:place]])

    @cached_property
    def criteria(self) -> tuple[Criterion, ...]:
        """In the order in which they are answered. The main one leads: of pairs, a preference."""
        if self.written:
            listed = [each.criterion for each in self.written]
            first = max(listed, key=lambda each: each.responses)
            return first, *(each for each in listed if each is not first)
        main = (Prefer if self.side_by_side else Choice).written(MARK, self.marks, "", {})
        main = replace(main, unnamed=True)
        slips = SideFacts(SLIPS, prompt="Which side facts does the response get wrong?")
        return (main, slips) if self.side_facts else (main,)

    @cached_property
    def required(self) -> tuple[Criterion, ...]:
        return tuple(each for each in self.criteria if each.required)

    @cached_property
    def named(self) -> dict[str, Criterion]:
        """Those that are known by a name. The one that a list of marks makes is not."""
        return {each.name: each for each in self.required if each.title}

    @property
    def main(self) -> Criterion:
        return self.criteria[0]

    @property
    def responses(self) -> int:
        """How many responses a row has."""
        return max(each.responses for each in self.criteria)

    @property
    def arrangement(self) -> Arrangement:
        return SIDE_BY_SIDE if self.responses > 1 else ALONE

    @property
    def noun(self) -> str:
        """What a row is called."""
        return self.arrangement.noun

    def criterion(self, name: str) -> Criterion | None:
        """The criterion with this name, whatever its case or spacing."""
        wanted = header_key(name)
        return next((each for each in self.criteria if header_key(each.name) == wanted), None)

    def __getitem__(self, name: str) -> Criterion:
        return {each.name: each for each in self.criteria}[name]

    def steps(self, brought: Options) -> list[Criterion]:
        """All that a reader of a row is asked, in turn."""
        return [step for each in self.required for step in each.steps(brought)]

    def waiting(self, answers: Mapping[str, Value]) -> tuple[Criterion, ...]:
        """What a row with these answers still needs before it is marked."""
        return tuple(each for each in self.required if each.lacking(answers.get(each.name)))

    def mark_of(self, answers: Mapping[str, Value]) -> str | None:
        """The main criterion's answer, as one of `marks`."""
        value = answers.get(self.main.name)
        return None if value is None or self.main.lacking(value) else self.main.summary(value)

    def disputed(self, given: Iterable[Mapping[str, Value]]) -> list[Criterion]:
        """The criteria on which these readers' answers differ."""
        given = list(given)
        return [c for c in self.required if len({*map(c.given, given)} - {None}) > 1]

    @property
    def agreed_on(self) -> Sequence[str]:
        """The categories of its main agreement."""
        return self.main.categories(()) if self.main.unit else self.main.outcomes

    def weights(self, criterion: Criterion, asked: Weights | None) -> Weights | None:
        """Those of its kappa. A study's weights are for its scales, or else for its main marks."""
        if criterion.is_ordered:
            return asked or "linear"
        ordered = any(each.is_ordered for each in self.criteria)
        return asked if criterion == self.main and criterion.shares and not ordered else None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(mark.name for mark in self.marks)

    @property
    def correct(self) -> frozenset[str]:
        return self.main.correct

    def find(self, text: str) -> str | None:
        """The mark that `text` names, whatever its case or spacing."""
        wanted = fold(text)
        return next((name for name in self.names if fold(name) == wanted), None)


def check_heading(what: str, name: str, taken: list[str]) -> None:
    """Refuse a name that could not head a column of its own."""
    if ":" in name or not name.isprintable() or not header_key(name):
        raise ValueError(f'the {what} "{name}" needs a name of one line, with no colon')
    if header_key(name) in map(header_key, (*_HEADINGS, *taken)):
        raise ValueError(f'the {what} "{name}" needs another name: a sheet has that column already')
