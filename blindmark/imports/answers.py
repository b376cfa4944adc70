"""Gathering a reader's answers to several criteria, from any lines of a file, into one verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from blindmark.db.marks import Verdict
from blindmark.errors import BadInput
from blindmark.sheets.rows import packed
from blindmark.study.criteria import NO_TICK, Value
from blindmark.study.rubrics import Rubric


@dataclass(slots=True)
class _Draft:
    verdict: Verdict
    rubric: Rubric
    number: int
    answers: dict[str, Value] = field(default_factory=dict)


class Answers:
    """Ticks add up over lines. Any other criterion has one answer, but for late changes."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._drafts: list[_Draft] = []
        self._latest: dict[tuple[str, int, bool], _Draft] = {}

    def add(
        self, number: int, verdict: Verdict, rubric: Rubric, name: str, value: Value | None
    ) -> None:
        key = verdict.reader, verdict.attempt, verdict.late
        draft = self._latest.get(key)
        if draft is None or (verdict.late and isinstance(draft.answers.get(name), str)):
            self._latest[key] = draft = _Draft(verdict, rubric, number)
            self._drafts.append(draft)
        if verdict.note or verdict.flagged:
            draft.verdict = _with_remarks(draft.verdict, verdict)
        if value is None or (held := draft.answers.setdefault(name, value)) == value:
            return
        where = f'for "{name}", from {self._unit} {draft.number} on'
        if isinstance(value, str):
            cause = f'reader "{verdict.reader}" gives one response two different answers {where}'
            raise BadInput(cause, fix="Keep the one that the reader meant.")
        if not (held and value):
            cause = f'reader "{verdict.reader}" gives both a tick and "{NO_TICK}" {where}'
            raise BadInput(cause, fix=f'"{NO_TICK}" goes alone: it stands for no tick.')
        ticks = next(each.ticks for each in rubric.criteria if each.name == name)
        draft.answers[name] = tuple(tick for tick in ticks if tick in (*held, *value))

    def verdicts(self) -> Iterator[tuple[int, Verdict, Rubric]]:
        """Each with the first row that it came from."""
        for draft in self._drafts:
            mark, answers = draft.rubric.mark_of(draft.answers), packed(draft.answers)
            yield draft.number, replace(draft.verdict, mark=mark, answers=answers), draft.rubric


def _with_remarks(held: Verdict, new: Verdict) -> Verdict:
    notes = (held.note,) if (new.note or "") in (held.note or "") else (held.note, new.note)
    note = "\n".join(filter(None, notes)) or None
    return replace(held, note=note, flagged=held.flagged or new.flagged)
