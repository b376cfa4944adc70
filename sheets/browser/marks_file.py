"""The file that "Save my marks" gives: a reader's whole history, and none of the rows."""

import codecs
import zlib
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import msgspec

from blindmark.errors import BadInput
from blindmark.sheets.codec import StoredVerdict
from blindmark.sheets.rows import Verdict

FORMAT = 1
ENDING = ".marks"
_SIGNATURE = b'"blindmark_marks"'
_LARGEST = 1 << 30  # bytes


class SavedMarks(msgspec.Struct, frozen=True, dict=True):
    """`handed_in` is the last batch that the reader handed in, or 0.

    `after` has, for each entry, the place of the one that it was made on, or -1.
    """

    study: str
    reader: str
    batch: int
    handed_in: int
    stored: list[StoredVerdict] = msgspec.field(name="entries")
    after: list[int] | None = None

    def __post_init__(self) -> None:
        places = self.after or [-1] * len(self.entries)
        if len(places) != len(self.entries) or not all(
            -1 <= place < len(places) and (place < 0 or self.entries[place].token == entry.token)
            for place, entry in zip(places, self.entries, strict=True)
        ):
            raise ValueError("its entries are out of order")

    @cached_property
    def entries(self) -> list[Verdict]:
        return [each.verdict for each in self.stored]

    def histories(self) -> list[list[Verdict]]:
        """Each line of entries that leads to one on which no other was made."""
        after = self.after or _likely_after(self.entries)
        found = []
        for place in sorted(set(range(len(after))).difference(after)):
            line: dict[int, Verdict] = {}
            while place >= 0 and place not in line:
                line[place], place = self.entries[place], after[place]
            found.append([*reversed(line.values())])
        return found


def _likely_after(entries: list[Verdict]) -> list[int]:
    """For a page of release 0.2.0, which mixed the entries of several devices in one list.

    Each was made on the latest earlier one that a single key would turn into it.
    """
    rows, after = defaultdict[str, list[tuple[int, Verdict]]](list), []
    for place, new in enumerate(entries):
        could = (
            earlier
            for earlier, old in reversed(rows[new.token])
            if (old.at or "") <= (new.at or "")
            if old.said == new.said or (old.note, old.flagged) == (new.note, new.flagged)
        )
        after.append(next(could, -1))
        rows[new.token].append((place, new))
    return after


class _Envelope(msgspec.Struct):
    """`check` is the CRC-32 of `marks` with no spacing. It shows damage, and is no signature."""

    blindmark_marks: int
    check: int = 0
    marks: msgspec.Raw = msgspec.Raw(b"null")


def saved_name(reader: str, aside: str = "") -> str:
    """`aside` tells any other sheet's file from the reader's marks. No reader's name has a comma.

    >>> saved_name("b"), saved_name("b", "guesses")
    ('b.marks', 'b,guesses.marks')
    >>> saved_name("b", "main round, issue 2")
    'b,main-round,issue-2.marks'
    """
    aside = aside.replace(", ", ",").replace(" ", "-")
    return f"{reader},{aside}{ENDING}" if aside else reader + ENDING


def is_marks_file(path: Path) -> bool:
    """By its name or, since a browser may add an ending of its own, its first bytes."""
    if path.suffix.lower() == ENDING or not path.is_file():
        return path.suffix.lower() == ENDING
    with path.open("rb") as file:
        return _SIGNATURE in file.read(64)


def read_marks_file(path: Path) -> SavedMarks:
    if not path.is_file():
        raise BadInput("there is no such file", where=path, fix="Check the path.")
    fix = 'Nothing was collected. Ask the reader to press "Save my marks" again, and send that.'
    if path.stat().st_size > _LARGEST:
        raise BadInput("it is over 1 GB, which no file of marks is", where=path, fix=fix)
    try:
        saved = msgspec.json.decode(path.read_bytes().removeprefix(codecs.BOM_UTF8), type=_Envelope)
        if saved.blindmark_marks > FORMAT:
            raise BadInput(
                "a newer blindmark's page saved it", where=path, fix="Upgrade blindmark."
            )
        if zlib.crc32(msgspec.json.format(bytes(saved.marks), indent=-1)) != saved.check:
            raise BadInput("it was changed or damaged after it was saved", where=path, fix=fix)
        return msgspec.json.decode(saved.marks, type=SavedMarks)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = f"it is not a file of marks, or is damaged ({error})"
        raise BadInput(cause, where=path, fix=fix) from None
