"""Highlights: stretches of a response, each with a kind."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple, Self

from blindmark.files.tables.cells import label, mark_key
from blindmark.rubric.criterion import DIGITS, NO_OPTIONS, Mark, Options, Value
from blindmark.rubric.measures import Measure
from blindmark.rubric.quoting import place_of, quotes_of
from blindmark.rubric.several import NONE, Several
from blindmark.text import count, fold

Weighted = Mapping[str, float] | Sequence[str]
_STORED = re.compile(r"(.+)@(\d{1,9})-(\d{1,9})")


class Highlight(NamedTuple):
    """From `start` up to `end`, in code points. An omission has no place: both are 0.

    >>> Highlight.of("minor@3-9"), str(Highlight("major"))
    (Highlight(kind='minor', start=3, end=9), 'major')
    """

    kind: str
    start: int = 0
    end: int = 0

    @classmethod
    def of(cls, stored: str) -> Self:
        found = _STORED.fullmatch(stored)
        return cls(found[1], int(found[2]), int(found[3])) if found else cls(stored)

    def __str__(self) -> str:
        return f"{self.kind}@{self.start}-{self.end}" if self.end else self.kind


def highlights_in(answer: Value) -> list[Highlight]:
    return [*map(Highlight.of, answer)]


def answer_of(highlights: Iterable[Highlight]) -> tuple[str, ...]:
    """In reading order, with omissions last. One that is given twice counts twice."""
    return tuple(map(str, sorted(highlights, key=lambda h: (not h.end, h.start, h.end, h.kind))))


@dataclass(frozen=True)
class Highlights(Several):
    """Any number of highlights, or none. Its figure is the mean of a response's total weight.

    `response` is the text that it is `over`, once that is known.
    """

    weights: tuple[float, ...] = ()
    response: str | None = None

    kind, noun, figure = "highlights", "kind", "mean weight"
    finding = (
        "the mean weight of a response's highlights for “{name}” was {value}, where lower is better"
    )
    is_placed, line_fields, remark = True, ("start", "end", "text"), "each kind's weight"
    wanted = (
        "each fault in the response, or [] if it has none. A fault has one of these kinds, and "
        "its text copied exactly, which must occur only once: if it occurs more often, copy more "
        "and put the fault itself in [square brackets]. For something missing, the text is empty"
    )
    shape = '[{"kind": "<its kind>", "text": "<its text>"}]'

    @classmethod
    def written(cls, name: str, setting: Weighted, prompt: str, helps: Mapping[str, str]) -> Self:
        weights = tuple(setting.values()) if isinstance(setting, Mapping) else (1.0,) * len(setting)
        if not (all(0 <= weight < inf for weight in weights) and any(weights)):
            raise ValueError("a highlight's weight is 0 or more, and some kind needs one above 0")
        return replace(super().written(name, setting, prompt, helps), weights=weights)

    @classmethod
    def marks_from(cls, setting: Weighted) -> tuple[Mark, ...]:
        if len(setting) > len(DIGITS):
            raise ValueError("highlights have at most 10 kinds, one for each digit key")
        if any(fold(kind) == NONE or re.search(r"[:;@\n]", kind) for kind in setting):
            raise ValueError('a kind of highlight is one line with no : ; or @, and not "none"')
        return tuple(map(Mark, setting))

    def over(self, response: str) -> Self:
        return replace(self, response=response)

    # Its answers

    def allows(self, value: object, brought: Options = NO_OPTIONS) -> bool:
        length = inf if self.response is None else len(self.response)
        return isinstance(value, tuple) and all(
            kind in self.names() and (start < end <= length or stored == kind)
            for stored, (kind, start, end) in zip(value, highlights_in(value), strict=True)
        )

    def read(self, text: str, brought: Options = NO_OPTIONS) -> Value:
        """Each has a line, or follows a semicolon: its kind, and any quotation after a colon.

        >>> errors = Highlights.written("errors", ["minor", "major"], "", {}).over("a cat, a dog")
        >>> errors.read('Major; minor: "dog"; minor: [a] cat')
        ('minor@0-1', 'minor@9-12', 'major')
        """
        if mark_key(text) == NONE:
            return ()
        kinds = "|".join(map(re.escape, self.names()))
        lines = re.split(rf"(?i)\n|;(?=\s*(?:(?:{kinds})\s*(?:[:;@\n]|$)|$))", text)
        return answer_of(map(self._typed, [*filter(str.strip, lines)] or [text]))

    def _typed(self, line: str) -> Highlight:
        kind, colon, quote = line.partition(":")
        if mark_key(line) == NONE:
            raise ValueError(f'"{NONE}" goes alone under "{self.name}": it is a clean row.')
        if not colon and (found := _STORED.fullmatch(line.strip())):
            return self._placed(*found.groups())
        return self._quoted(kind, quote)

    def _quoted(self, kind: str, quote: str) -> Highlight:
        kind = self._named(kind, self.names(), NONE)
        if not quote.strip():
            return Highlight(kind)
        return Highlight(kind, *place_of(quote, self.response or ""))

    def _placed(self, kind: str, *ends: str) -> Highlight:
        length = len(self.response or "")
        start, end = (
            int(found[1]) if (found := re.fullmatch(r"(\d{1,9})(?:[.,]0+)?", label(each))) else -1
            for each in ends
        )
        if not 0 <= start < end <= length:
            given = " to ".join(f'"{label(each)[:20]}"' for each in ends)
            raise ValueError(
                f"{given} is no stretch of its response, which has {count(length, 'character')}. "
                "A start counts from 0, and an end is the first character left out."
            )
        return Highlight(self._named(kind, self.names()), start, end)

    def from_line(
        self, mark: str, cells: Mapping[str, str], brought: Options = NO_OPTIONS
    ) -> Value:
        start, end, quote = (cells.get(name, "") for name in self.line_fields)
        if not (start + end + quote).strip():
            return self.read(mark)
        if mark_key(mark) == NONE:
            raise ValueError(f'"{NONE}" is a clean row, so it has no start, end or text.')
        if not (start + end).strip():
            return answer_of([self._quoted(mark, quote)])
        placed = self._placed(mark, start, end)
        there = (self.response or "")[placed.start : placed.end]
        if quote.strip() and fold(label(quote)) != fold(label(there)):
            raise ValueError(
                f'its response has "{there[:60]}" from {placed.start} to {placed.end}, and not '
                f'"{quote[:60]}". Offsets count code points from 0, and the end is left out.'
            )
        return answer_of([placed])

    def joined(self, held: Value, new: Value) -> Value:
        if bool(held) != bool(new):
            raise ValueError(f'both a highlight and "{NONE}"')
        return answer_of(highlights_in((*held, *new)))

    def lines(self, value: Value) -> list[dict[str, object]]:
        return [
            {"mark": kind, "start": start, "end": end} if end else {"mark": kind}
            for kind, start, end in highlights_in(value) or [Highlight(NONE)]
        ]

    def write(self, value: Value, brought: Options = NO_OPTIONS) -> str:
        return "\n".join(map(self._as_typed, highlights_in(value))) or NONE

    def _as_typed(self, highlight: Highlight) -> str:
        """Quoted, where a quotation would be read back as the very same stretch."""
        kind, start, end = highlight
        for quote in quotes_of(self.response, start, end) if self.response and end else ():
            with suppress(ValueError):
                if self.read(line := f'{kind}: "{quote}"') == (str(highlight),):
                    return line
        return str(highlight)

    def in_brief(self, value: Value) -> str:
        return count(len(value), "highlight") if value else "clean"

    def as_data(self, value: Value) -> object:
        return tuple(h if h.end else (h.kind, None, None) for h in highlights_in(value))

    def schema(self, brought: Options = NO_OPTIONS) -> dict[str, Any]:
        fields = {"kind": super().schema(), "text": {"type": "string"}}
        one = {"properties": fields, "required": [*fields], "additionalProperties": False}
        return {"type": "array", "items": {"type": "object", **one}}

    def from_reply(self, given: object, brought: Options = NO_OPTIONS) -> Value | None:
        if not isinstance(given, list):
            return () if fold(str(given)) == NONE and given is not None else None
        try:
            faults = [dict(each) for each in given]
            return answer_of(self._quoted(str(f["kind"]), str(f["text"] or "")) for f in faults)
        except (KeyError, TypeError, ValueError):
            return None

    def is_near(self, intended: Value, given: Value) -> bool:
        """Some highlight touches each intended one, and there is none on a clean row."""
        return bool(intended) == bool(given) and all(
            not meant.end or any(h.start < meant.end and meant.start < h.end for h in marked)
            for marked in [highlights_in(given)]
            for meant in highlights_in(intended)
        )

    def unmasked(self, value: Value, original: Callable[[int, int], tuple[int, int]]) -> Value:
        return answer_of(
            Highlight(kind, *original(start, end)) if end else Highlight(kind)
            for kind, start, end in highlights_in(value)
        )

    # Its figures

    @property
    def measure(self) -> Measure:
        """A total has no top, so the upper end is only the least that an interval allows for."""
        ends = 0.0, max(self.weights)
        return Measure(self.name, "mean", self.name, ends=ends, lower_is_better=True)

    @property
    def in_a_datasheet(self) -> tuple[str, str, str]:
        put = "Parts of the text are selected, and each is given a kind."
        return put, "Annotation of the text.", "the total weight of its highlights"

    @property
    def described(self) -> str:
        return "highlighted text, whose weights were summed for each response"

    def value(self, measure: Measure, answer: Value) -> float:
        kinds = tuple(each.kind for each in highlights_in(answer))
        if measure.kind == "mean":
            return round(sum(self.weights[self.names().index(kind)] for kind in kinds), 9)
        return super().value(measure, kinds)

    # Agreement on it

    def category(self, answer: Value) -> str:
        return self.summary(answer)

    def categories(self, used: Collection[str]) -> Sequence[str]:
        return self.outcomes


def with_highlights(response: str, given: Mapping[str, Value]) -> str:
    return "".join(text for text, _ in bracketed(response, given))


def bracketed(response: str, given: Mapping[str, Value]) -> Iterator[tuple[str, int | None]]:
    """A response in pieces, each with its offset, and between them brackets, which have none.

    `given` is by reader. The brackets name them, so that no colour is needed to tell them apart.

    >>> given = {"ann": ("minor@2-5",), "bob": ("major@0-5", "minor")}
    >>> "".join(text for text, _ in bracketed("a cat.", given))
    '⟦bob| a ⟦ann| cat |ann: minor⟧ |bob: major⟧. ⟦bob: minor, omission⟧'
    """
    brackets = []
    for reader, answer in given.items():
        opens, whose = (f"⟦{reader}| ", f" |{reader}: ") if reader else ("⟦", "|")
        for kind, start, end in highlights_in(answer):
            if end:
                brackets += [(start, 1, -end, opens), (end, 0, -start, f"{whose}{kind}⟧")]
            else:
                brackets.append((len(response), 2, 0, f" ⟦{whose.lstrip(' |')}{kind}, omission⟧"))
    done = 0
    for at, _, _, bracket in sorted(brackets):
        yield response[done:at], done
        yield bracket, None
        done = at
    yield response[done:], done
