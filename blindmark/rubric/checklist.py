"""A checklist that each row brings with it, as in HealthBench (Arora and others 2025)."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any, Self

import msgspec

from blindmark.files.tables.cells import label, mark_key
from blindmark.rubric.checks import Check, checks_in
from blindmark.rubric.criterion import NO_OPTIONS, Criterion, Mark, Options, Value
from blindmark.rubric.measures import Measure
from blindmark.text import count, first_few, fold

YES, NO, ANSWERED, CHECK = "yes", "no", "answered", "check"
_WORDS = {
    **dict.fromkeys((YES, "y", "true", "met"), YES),
    **dict.fromkeys((NO, "n", "false", "not met", "unmet"), NO),
}
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_ANSWER = re.compile(rf"(?:(\d{{1,3}}) ?[-.:)=]? ?)?({_WORD})[ ,;./]*")


@dataclass(frozen=True)
class Checklist(Criterion):
    """Yes or no to each of a row's checks. Its figure is the share of their points that it earned.

    An answer has "yes", "no" or "" for each check, in order. Only one that is `about` a row has
    `checks`, since their points and tags are kept from readers.
    """

    checks: tuple[Check, ...] = ()

    kind, noun, figure, unit, line_fields = "checklist", "answer", "score", CHECK, (CHECK,)
    finding = "the score for “{name}” was {value}, where 1 is every point"
    remark = "a column with a check to a line, or a JSON list of {text, points, tags}"
    wanted = (
        'an answer to each numbered check that the object has under that name in "checks". '
        "A check may describe a fault: say only whether the response does what it describes"
    )
    shape = '{"1": "<yes or no>", "2": ...}'

    @classmethod
    def written(cls, name: str, setting: Any, prompt: str, helps: Mapping[str, str]) -> Self:
        return replace(super().written(name, setting, prompt, helps), column=fold(setting))

    @classmethod
    def marks_from(cls, setting: str) -> tuple[Mark, ...]:
        return Mark(YES), Mark(NO)

    def tidied(self, cell: str) -> str:
        return msgspec.json.encode(checks_in(cell)).decode()

    def brought_in(self, cell: str) -> tuple[str, ...]:
        return tuple(each.text for each in checks_in(cell))

    def about(self, cell: str) -> Self:
        return replace(self, checks=checks_in(cell))

    def steps(self, brought: Options) -> Sequence[Criterion]:
        texts = brought.get(self.name, ())
        return [
            OneCheck(self.name, self.marks, self.prompt, at=at, texts=texts)
            for at in range(len(texts))
        ] or [self]

    @property
    def usage(self) -> str:
        return 'Give y or n for each check: in order, as "y n y", or by number, as "1 y, 2 n".'

    def allows(self, value: object, brought: Options = NO_OPTIONS) -> bool:
        if not (isinstance(value, tuple) and value and set(value) <= {YES, NO, ""}):
            return False
        return len(value) == len(brought.get(self.name, value))

    def read(self, text: str, brought: Options = NO_OPTIONS) -> Value:
        """
        >>> health = Checklist.written("health", "rubrics", "", {})
        >>> health.read("Y n, yes") == health.read("yny") == health.read("3) y 1: yes; 2 no")
        True
        """
        typed = _said(text) or mark_key(text)
        said = _ANSWER.findall(typed)
        numbers = [int(number) for number, _ in said if number]
        if not said or _ANSWER.sub("", typed) or len(numbers) not in (0, len(said)):
            raise ValueError(f'"{label(text)[:60]}" is no answer to "{self.name}". {self.usage}')
        given = dict(zip(numbers or range(1, len(said) + 1), said, strict=True))
        size = len(brought.get(self.name, ())) or max(given)
        if len(given) < len(said):
            raise ValueError(f'a check of "{self.name}" is answered twice. Keep one answer.')
        if numbers and (unknown := [n for n in numbers if not 1 <= n <= size]):
            raise ValueError(self._unknown(str(unknown[0]), size))
        if not numbers and len(said) != size:
            cause = f'"{self.name}" has {count(len(said), "answer")} for {count(size, CHECK)}'
            raise ValueError(f"{cause}. {self.usage}")
        return tuple(_WORDS[given[n][1]] if n in given else "" for n in range(1, size + 1))

    def _unknown(self, check: str, size: int) -> str:
        cause = f'"{check[:60]}" is not a check of "{self.name}" on this row'
        return f"{cause}. Give its number, from 1 to {size}, or its whole text."

    @property
    def spellings(self) -> Mapping[str, str]:
        return {}

    def write(self, value: Value, brought: Options = NO_OPTIONS) -> str:
        return "\n".join(f"{number} {said}" for number, said in enumerate(value, 1) if said)

    def in_words(self, value: Value) -> str:
        """
        >>> Checklist("health").in_words(("yes", "no", "yes", ""))
        'yes to 1, 3; no to 2'
        """
        each = {said: _numbers(value, said) for said in (YES, NO)}
        return "; ".join(f"{said} to {', '.join(ns)}" for said, ns in each.items() if ns)

    def in_brief(self, value: Value) -> str:
        if not all(value):
            return f"{len(value) - value.count('')} of {len(value)} done"
        return f"{value.count(YES)}/{len(value)} yes"

    @property
    def briefs(self) -> Sequence[str]:
        return ["10 of 10 done"]

    def lacking(self, value: Value | None) -> str:
        whole, left = super().lacking(None), first_few(_numbers(value or (), ""), 5)
        return f"{CHECK} {', '.join(left)} of {whole}" if left else "" if value else whole

    def lines(self, value: Value) -> list[dict[str, object]]:
        return [{"mark": said, CHECK: number} for number, said in enumerate(value, 1) if said]

    def from_line(self, mark: str, cells: Mapping[str, str], brought: Options) -> Value:
        """A line is about one `check`, or else has an answer to each."""
        texts, check = brought[self.name], label(cells.get(CHECK, ""))
        said = _said(mark)
        if not check:
            if said and texts[1:]:
                cause = f'it names none of the {len(texts)} checks of "{self.name}"'
                raise ValueError(f'{cause}. Give its number under "{CHECK}".')
            return self.read(mark, brought)
        places = [at for at in range(len(texts)) if mark_key(check) == str(at + 1)]
        places = places or [at for at, text in enumerate(texts) if _same(text, check)]
        if len(places) > 1:
            raise ValueError(f'"{check[:60]}" is the text of several checks. Give its number.')
        if not places:
            raise ValueError(self._unknown(check, len(texts)))
        if not said and mark_key(mark):
            raise ValueError(f'"{label(mark)[:60]}" is no answer to a check. Use yes or no.')
        return tuple(said if at in places else "" for at in range(len(texts)))

    def joined(self, held: Value, new: Value) -> Value:
        for number, both in enumerate(zip(held, new, strict=True), 1):
            if {*both} == {YES, NO}:
                raise ValueError(f"check {number} both yes and no")
        return self.updated(held, new)

    def updated(self, held: Value, new: Value) -> Value:
        return tuple(later or earlier for earlier, later in zip(held, new, strict=True))

    def schema(self, brought: Options = NO_OPTIONS) -> dict[str, Any]:
        fields = dict.fromkeys(numbered(brought.get(self.name, ())), super().schema())
        closed = {"required": list(fields), "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed}

    def told(self, brought: Options) -> dict[str, Any]:
        return {"checks": {self.name: numbered(brought.get(self.name, ()))}}

    def from_reply(self, given: object, brought: Options = NO_OPTIONS) -> Value | None:
        numbers = numbered(brought.get(self.name, ())).keys()
        if isinstance(given, dict) and given.keys() == numbers:
            given = [given[number] for number in numbers]
        if not isinstance(given, list) or len(given) != len(numbers):
            return None
        answer = tuple(_said(str(each)) for each in given)
        return None if self.lacking(answer) else answer

    def is_near(self, intended: Value, given: Value) -> bool:
        """The same answers. One word stands for itself on every check."""
        return intended == given or {intended} == {*given}

    @property
    def summaries(self) -> tuple[Mark, ...]:
        return (Mark(ANSWERED),)

    def summary(self, value: Value) -> str:
        return ANSWERED

    @property
    def measure(self) -> Measure:
        return Measure(self.name, "mean", self.name)

    @property
    def in_a_datasheet(self) -> tuple[str, str, str]:
        put = "Yes or no to each of the row's own checks."
        return put, "Classification, check by check.", "the points met, over the points above 0"

    @property
    def described(self) -> str:
        return (
            "each row's own checklist, scored as the points met over the points above 0, "
            "with only the mean clipped at 0"
        )

    @property
    def why_uncounted(self) -> str:
        return f"each {CHECK} has its own"

    @property
    def penalises(self) -> bool:
        return any(each.points < 0 for each in self.checks)

    @property
    def tagged(self) -> Iterator[Measure]:
        for tag in {tag for each in self.checks for tag in each.tags}:
            yield Measure(tag, "mean", self.name, (tag,))

    @property
    def shares(self) -> tuple[str, ...]:
        return ()

    def value(self, measure: Measure, answer: Value) -> float:
        """The points that it met, below 0 too, over those above 0. `marks` may name a tag.

        >>> checks = tuple(Check("", points) for points in (7, 5, 10, -6))
        >>> health = Checklist("health", checks=checks)
        >>> health.value(health.measure, ("yes", "no", "yes", "yes")) == 11 / 22
        True
        """
        if measure.kind != "mean" or len(answer) != len(self.checks) or not all(answer):
            return nan
        given = zip(self.checks, answer, strict=True)
        own = [(each.points, said) for each, said in given if {*measure.marks} <= {*each.tags}]
        possible = sum(points for points, _ in own if points > 0)
        return sum(points for points, said in own if said == YES) / possible if possible else nan

    def categories(self, used: Collection[str]) -> Sequence[str]:
        return YES, NO

    def units(self, answer: Value) -> Sequence[str]:
        return answer


@dataclass(frozen=True)
class OneCheck(Criterion):
    """The check `at` one place among a row's `texts`, as a step that a reader takes."""

    at: int = 0
    texts: tuple[str, ...] = ()

    kind, noun = CHECK, "answer"

    def given(self, answers: Mapping[str, Value]) -> Value | None:
        return (answers[self.name][self.at] or None) if self.name in answers else None

    def giving(self, answers: Mapping[str, Value], value: Value | None) -> Value | None:
        held = list(answers.get(self.name) or [""] * len(self.texts))
        held[self.at] = str(value or "")
        return tuple(held) if any(held) else None

    def in_words(self, value: Value) -> str:
        return f"{value} to check {self.at + 1}"


def numbered(texts: Sequence[str]) -> dict[str, str]:
    return {str(number): text for number, text in enumerate(texts, 1)}


def _said(word: str) -> str:
    """Yes, no, or nothing if it is neither."""
    return {**_WORDS, "1": YES, "0": NO}.get(mark_key(word).rstrip("."), "")


def _numbers(answer: Value, said: str) -> list[str]:
    return [number for number, each in numbered(answer).items() if each == said]


def _same(text: str, typed: str) -> bool:
    return mark_key(text) == mark_key(typed)
