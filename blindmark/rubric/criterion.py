"""A criterion: one thing that a reader is asked about a row."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from types import MappingProxyType
from typing import Any, ClassVar, Self

from blindmark.errors import suggest
from blindmark.files.settings import Name, Settings
from blindmark.files.tables.cells import label, mark_key
from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.text import fold

# An answer: one option's name, or several.
Value = str | tuple[str, ...]
# What a row brings to its criteria, by their names, such as an item's side facts.
Options = Mapping[str, tuple[str, ...]]
NO_OPTIONS: Options = MappingProxyType({})
# The name of the one criterion of a rubric that is written as a list of marks.
MARK = "mark"
DIGITS = "1234567890"
# Up to so many options have a key each, a button each, and a share each among the figures.
MOST_KEYED = 11
_YES_AND_NO = {"true": "yes", "false": "no"}
_QUOTED = 60  # characters


class Mark(Settings, frozen=True):
    """One option of a criterion."""

    name: Name
    correct: bool = False
    help: str = ""


@dataclass(frozen=True)
class Criterion:
    """A question that is answered with one of its `marks`. Each kind overrides what differs.

    A face looks up its widget or encoding by `widget`. Nothing else needs to know the kind.
    """

    name: str
    marks: tuple[Mark, ...] = ()
    prompt: str = ""
    # A rubric that is written as a list of marks has a criterion with no name of its own.
    unnamed: bool = False
    # Of the items or responses, if each row brings it something from one.
    column: str = field(default="", kw_only=True)

    kind: ClassVar[str]
    # Whether a row waits for an answer to it, and how many responses a row must have for it.
    required: ClassVar[bool] = True
    responses: ClassVar[int] = 1
    # What one option is called, what its own figure is, and how a finding gives that.
    noun: ClassVar[str] = "mark"
    figure: ClassVar[str]
    finding: ClassVar[str]
    # Whether its answers point into the response, by offsets.
    is_placed: ClassVar[bool] = False
    # What readers agree on, if an answer is several of its `units`.
    unit: ClassVar[str | None] = None
    # What a model reader is told to give, and the shape of that in its reply.
    wanted: ClassVar[str] = "one of these"
    shape: ClassVar[str] = '"<one of its values>"'
    # What a ready-made study file says beside its key.
    remark: ClassVar[str] = ""
    # The columns that it has in a file of marks, beside `mark`.
    line_fields: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def written(cls, name: str, setting: Any, prompt: str, helps: Mapping[str, str]) -> Self:
        """From its table in the study file. ValueError says what is wrong with that."""
        marks = cls.marks_from(setting)
        names = [mark.name for mark in marks]
        if len(set(map(fold, names)) - {""}) < len(names):
            raise ValueError(f"each {cls.noun} needs a name of its own")
        helped = (Mark(m.name, m.correct, m.help or helps.get(m.name, "")) for m in marks)
        criterion = cls(name, tuple(helped), prompt)
        for helps_with in helps:
            if helps_with not in names:
                raise ValueError(
                    f'help explains "{helps_with}", which is not there. {criterion.usage}'
                )
        return criterion

    @classmethod
    def marks_from(cls, setting: Any) -> tuple[Mark, ...]:
        """Its options, from the value of its key in the study file."""
        return tuple(setting)

    def over(self, response: str) -> Self:
        """As it is asked of this text. Only one that `is_placed` is any different."""
        return self

    # What a reader is offered

    @property
    def title(self) -> str:
        """What it is called on a screen."""
        return "" if self.unnamed else self.name

    def titled(self, text: str) -> str:
        return f"{self.title}: {text}" if self.title else text

    def options(self, brought: Options = NO_OPTIONS) -> tuple[Mark, ...]:
        """What is on offer for a row, in key order."""
        return self.marks

    def brought_by(self, item: Any) -> tuple[str, ...]:
        """The options that a row about this item brings to it."""
        return ()

    def brought_in(self, cell: str) -> tuple[str, ...]:
        """Those that a cell of its `column` brings. Nothing else of the cell reaches a reader."""
        return ()

    def tidied(self, cell: str) -> str:
        """Such a cell as it is kept. ValueError says what is wrong with it."""
        return cell

    def steps(self, brought: Options) -> Sequence["Criterion"]:
        """What a reader of a row is asked in turn, so as to answer it."""
        return [self]

    def told(self, brought: Options) -> dict[str, Any]:
        """What a model reader is sent of a row's options."""
        return {}

    def names(self, brought: Options = NO_OPTIONS) -> tuple[str, ...]:
        return tuple(option.name for option in self.options(brought))

    @property
    def widget(self) -> str:
        """How a face asks it."""
        return self.kind

    @property
    def keys(self) -> Sequence[str]:
        """A key for each option."""
        return DIGITS[: len(self.marks)]

    @property
    def usage(self) -> str:
        return f"Use one of: {', '.join(self.names())}."

    # Its answers

    def allows(self, value: object, brought: Options = NO_OPTIONS) -> bool:
        return value in self.names(brought)

    def lacking(self, value: Value | None) -> str:
        """What is still to be answered, if anything. An answer in parts is saved as it grows."""
        return f'"{self.name}"' if value is None else ""

    def given(self, answers: Mapping[str, Value]) -> Value | None:
        """As one of `steps` or `parts`: its answer, among a verdict's."""
        return answers.get(self.name)

    def giving(self, answers: Mapping[str, Value], value: Value | None) -> Value | None:
        """As one of `steps`: its criterion's answer, once its own is given or taken back."""
        return value

    def read(self, text: str, brought: Options = NO_OPTIONS) -> Value:
        """The answer that was typed, in any case or spacing. ValueError says why there is none."""
        return self._named(text, self.names(brought))

    @property
    def spellings(self) -> Mapping[str, str]:
        """The answers that a file of marks may give in one word, by their `mark_key`."""
        return {mark_key(name): name for name in self.names()}

    def _named(self, text: str, names: Sequence[str], *hints: str) -> str:
        key = mark_key(text)
        for name in names:
            if mark_key(name) == key:
                return name
        typed, of = label(text)[:_QUOTED], f' of "{self.title}"' if self.title else ""
        raise ValueError(f'"{typed}" is not a {self.noun}{of}. {suggest(typed, [*names, *hints])}')

    def write(self, value: Value, brought: Options = NO_OPTIONS) -> str:
        """An answer as `read` takes it."""
        return str(value)

    def lines(self, value: Value) -> list[dict[str, object]]:
        """An answer in a file of marks: the `mark` and any `line_fields` of each of its lines."""
        return [{"mark": value}]

    def from_line(self, mark: str, cells: Mapping[str, str], brought: Options) -> Value:
        """What one such line adds to an answer. ValueError says what is wrong with it."""
        return self.read(mark, brought)

    def joined(self, held: Value, new: Value) -> Value:
        """The answer after a further line. ValueError says what the two give that cannot be."""
        if held != new:
            raise ValueError("one response two different answers")
        return held

    def updated(self, held: Value, new: Value) -> Value:
        """The answer after a later file."""
        return new

    def in_words(self, value: Value) -> str:
        """An answer on one line."""
        return str(value)

    def in_brief(self, value: Value) -> str:
        """An answer in a word or two."""
        return self.in_words(value)

    @property
    def briefs(self) -> Sequence[str]:
        """The widest of those."""
        return self.names()

    def as_data(self, value: Value) -> object:
        """An answer in a DataFrame."""
        return value

    def schema(self, brought: Options = NO_OPTIONS) -> dict[str, Any]:
        """Of a model reader's answer. Numbers go as text, since some providers list only that."""
        names = list(dict.fromkeys(self.names(brought)))
        return {"type": "string", "enum": names} if names else {"type": "string"}

    def from_reply(self, given: object, brought: Options = NO_OPTIONS) -> Value | None:
        """The answer in a value of a model reader's JSON, unless it is in doubt."""
        if not isinstance(given, str | int | float):
            return None
        names, said = {fold(name): name for name in self.names(brought)}, fold(str(given))
        return names.get(said) or names.get(
            _YES_AND_NO.get(said, re.sub(r"(?<=\d)\.0+$", "", said))
        )

    def is_near(self, intended: Value, given: Value) -> bool:
        """Whether an answer will do, in a test of a reader."""
        return intended == given

    def unshuffled(self, value: Value, swapped: bool) -> Value:
        """An answer as it is about the responses, whichever side each was shown on."""
        return value

    def unmasked(self, value: Value, original: Callable[[int, int], tuple[int, int]]) -> Value:
        """An answer as it is about the response, given where a stretch that was shown lay in it."""
        return value

    def mirrored(self, value: Value) -> Value:
        """The same answer, had the two responses changed places."""
        return value

    @property
    def summaries(self) -> tuple[Mark, ...]:
        """What a row's mark can be, where this is its first criterion."""
        return self.marks

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The names of `summaries` once they are unshuffled."""
        return tuple(mark.name for mark in self.summaries)

    def summary(self, value: Value) -> str:
        """An answer as one of `summaries`."""
        return str(value)

    # Its figures

    @property
    def correct(self) -> frozenset[str]:
        return frozenset(mark.name for mark in self.marks if mark.correct)

    @property
    def measure(self) -> Measure | None:
        """Its own figure, if it has one."""
        return None

    @property
    def in_a_datasheet(self) -> tuple[str, str, str]:
        """How it is put to a reader, what they do, and what makes a row's value."""
        return "One of several options.", "Classification.", "whether it has a given mark"

    @property
    def described(self) -> str:
        """What it is, in a report's methods."""
        return f"a {self.kind}"

    @property
    def why_uncounted(self) -> str:
        """Why the rows that got each option are not counted, if they are not."""
        return ""

    def about(self, cell: str) -> Self:
        """As it scores a row that has this cell in its `column`."""
        return self

    @property
    def penalises(self) -> bool:
        """Whether that cell can take a row below the scale."""
        return False

    @property
    def tagged(self) -> Iterable[Measure]:
        """The figure of each tag in that cell."""
        return ()

    @property
    def shares(self) -> tuple[str, ...]:
        """The options whose share is a figure."""
        return self.names()

    def value(self, measure: Measure, answer: Value) -> float:
        """What an answer adds to a figure. It is NaN if the figure is not one of this criterion."""
        if measure == ACCURACY and self.correct:
            return float(answer in self.correct)
        if measure.marks and set(measure.marks) <= set(self.shares):
            return float(answer in measure.marks)
        return nan

    # Agreement on it

    def category(self, answer: Value) -> str:
        """Readers agree when their answers have the same category."""
        return self.in_words(answer)

    def categories(self, used: Collection[str]) -> Sequence[str]:
        """Every category, in order, given those in use."""
        return self.names()

    def units(self, answer: Value) -> Sequence[str]:
        """The category of each thing that is agreed on in an answer, or "" if that has none."""
        return [self.category(answer)]

    @property
    def parts(self) -> tuple["Criterion", ...]:
        """Each thing within an answer that readers can agree about by itself."""
        return ()

    @property
    def is_ordered(self) -> bool:
        """Whether a near miss is less of a disagreement, without the study's saying so."""
        return False
