"""Who read: their marks, their tests, and any family that they share with a model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from blindmark.analyses.inquiry import Analysis, Found, Inquiry, Limit
from blindmark.db.blindfold import count_reused
from blindmark.db.qualification import Qualification, qualifications
from blindmark.db.store import Store
from blindmark.db.subjects import marked_late, read_subject
from blindmark.report.document import Grid, Section, section, table
from blindmark.report.wording import not_applicable
from blindmark.stats.answers import LENIENT, STRICT
from blindmark.stats.figures import AVERAGE
from blindmark.study.families import family_of
from blindmark.text import count, some

T = TypeVar("T")

_MOST_NAMED = 8  # readers
HEADINGS = {STRICT: "At least", LENIENT: "At most", AVERAGE: "Average"}


@dataclass(frozen=True)
class LateMark:
    """`blind` is the mark that stays the result."""

    id: str
    reader: str
    blind: str | None
    late: str | None


@dataclass(frozen=True)
class ReaderInfo:
    """`judges` counts the marks given by each model, and is empty for a person.

    Nobody witnessed that the `imported` marks were given blind. `reused` counts the rows of
    later rounds on which an earlier mark stands.
    """

    marks: int
    model_labelled: bool
    judges: dict[str, int]
    imported: int
    flagged: int
    notes: int
    qualifications: list[Qualification]
    reused: int = 0


@dataclass(frozen=True)
class SharedFamily:
    """A family that two readers share, or that a reader shares with `models` under test."""

    family: str
    readers: list[str]
    models: list[str]


@dataclass(frozen=True, repr=False, kw_only=True)
class Readers(Analysis):
    readers: dict[str, ReaderInfo]
    shared_families: list[SharedFamily]
    late_marks: list[LateMark]

    @property
    def labelled(self) -> list[str]:
        """The readers whose marks are model-labelled."""
        return [reader for reader, info in self.readers.items() if info.model_labelled]

    @property
    def people(self) -> list[str]:
        """The readers who gave any mark that is not."""
        return [r for r, info in self.readers.items() if info.marks > sum(info.judges.values())]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, tests = inquiry.answers, qualifications(inquiry.store)
        readers = {
            reader: _reader(
                answers.verdicts[answers.verdicts["reader"] == reader],
                [test for test in tests if test.reader == reader],
                count_reused(inquiry.store, reader),
            )
            for reader in inquiry.study.readers
        }
        return {
            "readers": readers,
            "shared_families": _shared_families(inquiry.store, readers, answers.models.names),
            "late_marks": sorted(_late_marks(inquiry), key=lambda each: (each.id, each.reader)),
        }

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        for reader, info in self.readers.items():
            if info.model_labelled:
                by_models = sum(info.judges.values())
                which = "" if by_models == info.marks else f"{by_models:,} of "
                text = f"{which}{reader}'s marks are model-labelled, by {some(list(info.judges))}."
                yield Limit("model-labelled", text if which else f"Reader {text}", serious=True)
            for test in info.qualifications:
                if test.lapsed or not test.passed:
                    who = f"{reader} ({test.judge})" if test.judge else reader
                    text = f"Reader {who} took the test on planted misses: {test.outcome}."
                    yield Limit("not-qualified", text, serious=True)
            tested = {test.judge for test in info.qualifications}
            if untested := [judge for judge in info.judges if judge not in tested]:
                text = (
                    f"Reader {reader} ({some(untested)}) has not taken the test on planted misses."
                )
                yield Limit("not-tested", text)
        for each in self.shared_families:
            if len(each.readers) > 1:
                text = (
                    f"Readers {some(each.readers)} are of one model family ({each.family}), so "
                    "they can agree through a bias that they share."
                )
                yield Limit("readers-share-family", text, serious=True)
            if each.models:
                text = (
                    f"The {each.family} family both marks (as {some(each.readers)}) and is under "
                    f"test (as {some(each.models)})."
                )
                yield Limit("reader-shares-family", text, serious=True)
        if imported := [reader for reader, info in self.readers.items() if info.imported]:
            who = count(len(imported), "reader") if len(imported) > _MOST_NAMED else some(imported)
            text = f"Marks by {who} were imported: blindmark did not witness their blindness."
            yield Limit("imported-marks", text, serious=True)
        if late := self.late_marks:
            text = f"{count(len(late), 'mark')} changed after unblinding. The blind marks stand."
            yield Limit("late-marks", text)


def _reader(verdicts: pd.DataFrame, tests: list[Qualification], reused: int) -> ReaderInfo:
    marks = verdicts[verdicts["mark"].notna()]
    judges = {
        str(judge): int(n) for judge, n in marks["judge"].value_counts(sort=False).items() if n
    }
    return ReaderInfo(
        marks=len(marks),
        model_labelled=bool(judges),
        judges=judges,
        imported=int(marks["imported"].sum()),
        flagged=int(verdicts["flagged"].sum()),
        notes=int(verdicts["noted"].sum()),
        qualifications=tests,
        reused=reused,
    )


def _shared_families(
    store: Store, readers: dict[str, ReaderInfo], models: list[str]
) -> list[SharedFamily]:
    judging: dict[str, set[str]] = {}
    for reader, info in readers.items():
        for judge in info.judges:
            if family := family_of(judge, store.study):
                judging.setdefault(family, set()).add(reader)
    shared = (
        SharedFamily(
            family, sorted(who), [m for m in models if family_of(m, store.study) == family]
        )
        for family, who in sorted(judging.items())
    )
    return [each for each in shared if len(each.readers) > 1 or each.models]


def _late_marks(inquiry: Inquiry) -> Iterator[LateMark]:
    """Each reader's last word on a row, where it came after unblinding and differs."""
    for serial in inquiry.answers.subjects.index.intersection(marked_late(inquiry.seen)):
        subject = read_subject(inquiry.seen, serial)
        for reader, late in subject.late.items():
            yield LateMark(subject.id, reader, subject.verdicts[reader].mark, late)


def reader_name(results: Readers, reader: str) -> str:
    return f"{reader} (model-labelled)" if results.readers[reader].model_labelled else reader


def by_reader(results: Readers, each: Mapping[str, T]) -> dict[str, T]:
    """Under column headings. With no marks there is only one reading, and it is nobody's."""
    if not any(info.marks for info in results.readers.values()):
        return dict(zip(["Result"], each.values(), strict=False))
    return {f"Reader {reader_name(results, reader)}": value for reader, value in each.items()}


def reading_names(results: Readers, readings: Iterable[str]) -> dict[str, str]:
    """The heading of each reading: a reader's, or a pool's strict and lenient."""
    readings = list(readings)
    own = by_reader(results, {r: r for r in readings if r in results.readers})
    headings = {name: heading for heading, name in own.items()}
    return {r: headings.get(r) or HEADINGS[r] for r in readings if r in headings or r in HEADINGS}


def readers(results: Readers) -> Section:
    if not any(
        each.marks or each.flagged or each.qualifications for each in results.readers.values()
    ):
        return not_applicable("readers", "The readers", "nothing has been marked")
    rows = (
        [
            reader_name(results, reader),
            "; ".join(f"{judge} ({n:,})" for judge, n in info.judges.items()) or None,
            *(info.marks, info.imported, info.flagged),
            "; ".join(test.outcome for test in info.qualifications) or "not taken",
        ]
        for reader, info in results.readers.items()
    )
    columns = ["Reader", "Model", "Marks", "Imported", "Flags", "Test on planted misses"]
    who = table("readers", "How many marks and flags each gave", columns, rows)
    return section("readers", "The readers", who, _qualifications(results), _late_table(results))


def _qualifications(results: Readers) -> Grid | None:
    rows = []
    for info in results.readers.values():
        for test in info.qualifications:
            who = f"{test.reader} ({test.judge})" if test.judge else test.reader
            counts = {name: (each.planted, each.caught) for name, each in test.kinds.items()}
            counts["right answers"] = (test.right, test.accepted)
            rows += [(who, test.tries, kind, *both) for kind, both in counts.items()]
    columns = ["Reader", "Try", "Kind", "Planted", "Judged rightly"]
    title = "The test on planted misses, which is in no result"
    return table("qualifications", title, columns, rows) if rows else None


def _late_table(results: Readers) -> Grid | None:
    rows = [(m.id, reader_name(results, m.reader), m.blind, m.late) for m in results.late_marks]
    columns = ["Response", "Reader", "Blind mark, which stands", "Late mark"]
    return table("late-marks", "Marks changed after unblinding", columns, rows) if rows else None
