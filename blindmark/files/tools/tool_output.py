"""What the readers of other tools' output share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from blindmark.errors import BadInput
from blindmark.files.tables.encodings import find_encoding
from blindmark.files.tables.records import Lines, as_text
from blindmark.files.tables.table import Table, from_records, is_archive
from blindmark.text import count, some

SCORE = "score."  # the start of the header of a column of a tool's own scores
CORRECT, INCORRECT = "correct", "incorrect"
# What a data set calls its question.
QUESTION_KEYS = ("question", "problem", "query", "input", "prompt", "instruction")

Record = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Json:
    """A JSON document, or JSON Lines. `companion` is a second file that the user named."""

    path: Path
    content: Any
    companion: Path | None

    def records(self) -> Iterator[Any]:
        """Its lines or its list. Any other document is its own one record."""
        if isinstance(self.content, Lines):
            return (line for _, line in self.content)
        return iter(self.content if isinstance(self.content, list) else [self.content])

    @cached_property
    def first(self) -> Record:
        first = next(self.records(), None)
        return first if isinstance(first, dict) else {}

    def has(self, *paths: str) -> bool:
        """Whether the first record has these keys, which may be nested as in `choices.0.text`."""
        try:
            for path in paths:
                value: Any = self.first
                for key in path.split("."):
                    value = value[int(key) if key.isdigit() else key]
        except (LookupError, TypeError):
            return False
        return True


def lines_of(path: Path) -> Iterator[Any]:
    """The records of a JSON Lines file that goes with the one being read."""
    is_archive(path)  # refuses what is missing, too large or no table
    return (line for _, line in Lines(path, find_encoding(path, [])))


def shaped(value: Any, kind: type[T], tool: str, where: object) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadInput(
            f"it looks like {tool}'s output, but {str(error).replace('`', '')}",
            where=where,
            fix="Use the file as the tool wrote it, or save its rows as a plain table.",
        ) from None


def score_cell(value: Any) -> str:
    """Full marks and none get a name. Anything between stays as it is, for the user to map."""
    if isinstance(value, int | float) and value in (0, 1):
        return CORRECT if value else INCORRECT
    return as_text(value)


def left_out(counts: Mapping[str, int], advice: str = "") -> list[str]:
    """A note on what the model was given or gave, and no reader will see, if there is any."""
    parts = [count(n, noun) for noun, n in counts.items() if n]
    said = f"Left out of what readers see: {some(parts, 100)}. {advice}"
    return [said.strip()] if parts else []


def preambles(prompts: Iterable[tuple[str, str]], flags: str = "") -> list[str]:
    """The same for each prompt and what is shown of it. `Question:` and `Answer:` do not count."""
    longer = sum(len(prompt.split()) > len(shown.split()) + 2 for prompt, shown in prompts)
    advice = f"For instructions and examples too, add --col question=prompt{flags}"
    return left_out({"prompt preamble": longer}, advice)


def tool_table(
    path: Path, tool: str, read: Callable[[], Iterable[Record]], notes: list[str], unit: str
) -> Table:
    """A table of records. A field that is None throughout gets no column."""

    def numbered() -> Iterable[tuple[int, Record]]:
        for number, record in enumerate(read(), 1):
            yield number, {key: value for key, value in record.items() if value is not None}

    table = from_records(path, numbered, notes, unit)
    table.tool = tool
    return table
