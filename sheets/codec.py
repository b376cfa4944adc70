"""The stored shapes of rows, verdicts and pairs. Nothing else but the verifier knows them.

Records are chained by their hashes and sheets by their digests, so these shapes cannot change:
- A verdict is a `mark` (its first criterion's summary, and NULL until the row is done), with either
  `slips` or, under a rubric written as criteria, `answers`.
- A row is five fixed fields, with any other panes, and options but side facts, in `more`.
- A pair stands under its later attempt. Its key is the item's, a slash, and the earlier attempt.
- A repeat stands under a key that names its round in place of the item's, so it is in no result.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self, cast

import msgspec
from msgspec.structs import astuple

from blindmark.rubric.criterion import MARK, Value
from blindmark.rubric.rubric import Rubric
from blindmark.rubric.ticks import SLIPS
from blindmark.sheets.offsets import Runs, traced
from blindmark.sheets.panes import AnyPane, Checked, Myth, Offered, ResponsePane
from blindmark.sheets.rows import Row, Verdict

_ITEM_KEY = 16  # characters
_REPEAT = "repeat "


def stored_under(item_key: str, responses: Sequence[int]) -> tuple[int, str]:
    """The attempt and key of the row that shows these attempts."""
    *earlier, last = sorted(responses)
    return last, "/".join([item_key, *map(str, earlier)])


def row_name(attempt: int, key: str) -> str:
    """A name for a row that outlasts a change to its item's key."""
    return f"{attempt}{key[_ITEM_KEY:]}"


def item_key(key: str) -> str:
    """The part of a row's key that is not a pair's earlier attempt."""
    return key[:_ITEM_KEY]


def repeat_key(key: str, round: int) -> str:
    """The key under which a row is asked again in a round."""
    return f"{_REPEAT}{round:0{_ITEM_KEY - len(_REPEAT)}}{key[_ITEM_KEY:]}"


def attempts_in(name: str) -> list[int]:
    """The attempts that the row with this name shows."""
    return [int(attempt) for attempt in name.split("/")]


class Key:
    """The same in SQL, for a column of keys."""

    def __init__(self, column: str = "key") -> None:
        self.of_item = f"substr({column}, 1, {_ITEM_KEY})"
        self.is_pair = f"instr({column}, '/') > 0"
        self.earlier = f"CAST(substr({column}, {_ITEM_KEY + 2}) AS INTEGER)"
        self.is_repeat = f"{column} GLOB '{_REPEAT}*'"
        self.row = f"substr({column}, {_ITEM_KEY + 1})"
        self._column = column

    def name(self, attempt: str) -> str:
        return f"{attempt} || {self.row}"

    def of_row(self, earlier: str) -> str:
        """From an item's key, and the earlier attempt or NULL."""
        return f"{self._column} || coalesce('/' || {earlier}, '')"


# The columns that hold what a verdict says.
SAID = ("mark", "slips", "answers")
# All the columns of a row and of a verdict. A sheet of the first format lacks the last of each.
ROW = ("token", "part", "question", "checked", "myth", "response", "side_facts", "more")
VERDICT = (
    "token",
    "mark",
    "note",
    "flagged",
    "slips",
    "at",
    "seconds",
    "judge",
    "detail",
    "answers",
)


def verdict_under(
    rubric: Rubric, said: Sequence[str | None], turned: object, *, whole: bool = True
) -> Verdict:
    """What those columns say as a result: under today's rubric, with any shuffle undone.

    Where a row must be `whole`, its answers count only once it is done.
    """
    (mark, slips, stored), main = said, rubric.main
    if mark is None and whole:
        return Verdict("")
    given = answers_from(stored)
    # Marks may be older than the rubric's list of criteria.
    if mark is not None and main.summaries == main.marks:
        given.setdefault(main.name, mark)
    if rubric.side_facts and (mark is not None or slips):
        given[SLIPS] = tuple(json.loads(slips or "[]"))
    answers = {
        each.name: each.unshuffled(given[each.name], bool(turned))
        for each in rubric.criteria
        if each.name in given
    }
    return Verdict("", answers, mark and str(main.unshuffled(mark, bool(turned))))


def unmasked_answers(rubric: Rubric, runs: Runs, stored: str, shown: str, text: str) -> str | None:
    """Stored answers as they are about the original response, and not the text that was shown."""
    given, moved = answers_from(stored), partial(traced, shown, text, runs=runs)
    for each in (each for each in rubric.criteria if each.name in given):
        given[each.name] = each.unmasked(given[each.name], moved)
    return packed(given)


def answers_from(stored: str | None) -> dict[str, Value]:
    return msgspec.json.decode(stored, type=dict[str, Value]) if stored else {}


class StoredVerdict(msgspec.Struct, frozen=True):
    """A verdict in a browser's page and file, and in the store's events."""

    token: str
    mark: str | None = None
    note: str | None = None
    flagged: bool = False
    slips: tuple[str, ...] = ()
    at: str | None = None
    seconds: float | None = None
    judge: str | None = None
    detail: str | None = None
    by_criterion: dict[str, Value] | None = None

    @classmethod
    def of(cls, it: Verdict) -> Self:
        slips, named = ((), dict(it.answers)) if it.by_name else (it.answers.get(SLIPS, ()), None)
        said = it.token, it.mark, it.note, it.flagged, tuple(slips)
        return cls(*said, it.at, it.seconds, it.judge, it.detail, named)

    @property
    def verdict(self) -> Verdict:
        plain: dict[str, Value] = {MARK: self.mark or "", SLIPS: self.slips}
        answers = self.by_criterion or {name: value for name, value in plain.items() if value}
        said = self.token, answers, self.mark, self.note, self.flagged
        return Verdict(
            *said, self.at, self.seconds, self.judge, self.detail, bool(self.by_criterion)
        )


def id_of(verdict: Verdict) -> str:
    """The same in every copy of a sheet, so that collecting twice adds nothing."""
    it = StoredVerdict.of(verdict)
    fields: list[object] = [it.token, it.mark, it.note, it.flagged, it.slips, it.at]
    if it.by_criterion:
        fields.append(it.by_criterion)
    return hashlib.sha256(msgspec.json.encode(fields, order="sorted")).hexdigest()[:24]


def said_in(verdict: Verdict) -> tuple[str | None, str | None, str | None]:
    """Its `SAID` columns in the store."""
    it = StoredVerdict.of(verdict)
    return it.mark, json.dumps(it.slips) if it.slips else None, packed(it.by_criterion)


def verdict_values(verdict: Verdict) -> tuple[object, ...]:
    """Its `VERDICT` columns in a sheet."""
    token, mark, note, flagged, slips, *rest, answers = astuple(StoredVerdict.of(verdict))
    return token, mark, note, flagged, json.dumps(slips), *rest, packed(answers)


def verdict_from(columns: Sequence[Any]) -> Verdict:
    """From those columns, in a sheet or in the store."""
    token, mark, note, flagged, slips, at, seconds, judge, detail, answers = columns
    said = token, mark, note, bool(flagged), tuple(json.loads(slips or "[]"))
    return StoredVerdict(*said, at, seconds, judge, detail, answers_from(answers) or None).verdict


def verdict_saying(mark: str | None, slips: str | None, answers: str | None) -> Verdict:
    """From the `SAID` columns alone."""
    return verdict_from(("", mark, None, False, slips, None, None, None, None, answers))


def from_lines(answers: Mapping[str, Value], mark: str | None) -> Verdict:
    """From a file that names each criterion. It counts though it lacks some answers."""
    return Verdict("", answers, mark, by_name=True)


def said_by(verdict: Verdict, after: Verdict | None = None) -> Mapping[str, Any]:
    """What it says. A note or a flag alone leaves named answers as they were."""
    if verdict.by_name:
        return verdict.answers
    return {} if after and after.by_name else {"": verdict.mark}


def amended(
    last: Verdict, given: Mapping[str, Value], rubric: Rubric | None, mark: str | None
) -> Verdict | None:
    """Named answers, with those of a later file. A plain mark is not amended, but replaced."""
    if not last.by_name:
        return None
    answers = {**last.answers, **given}
    return from_lines(answers, rubric.mark_of(answers) if rubric else mark or last.mark)


class StoredRow(msgspec.Struct, frozen=True):
    """A row in a sheet, and in the store's events."""

    token: str
    part: str
    question: str
    checked: str
    myth: str
    response: str
    side_facts: tuple[str, ...] = ()
    more: tuple[AnyPane, ...] = ()

    @classmethod
    def of(cls, row: Row) -> Self:
        last = next(pane for pane in reversed(row.panes) if isinstance(pane, ResponsePane))
        key = row.text_of(Checked), row.text_of(Myth)
        response, facts = "" if last.side else last.text, row.options.get(SLIPS, ())
        offered = (Offered(name, each) for name, each in row.options.items() if name != SLIPS)
        more = cast(Any, (*row.context, *offered))
        return cls(row.token, row.part, row.question, *key, response, facts, more)

    @property
    def row(self) -> Row:
        texts = self.question, self.checked, self.myth, self.response
        return Row.of(
            self.token,
            self.part,
            *texts,
            self.more,
            {SLIPS: self.side_facts} if self.side_facts else {},
        )


def digest_of(row: Row) -> str:
    """Changes if anything that the reader sees does. The token salts it."""
    *fields, more = astuple(StoredRow.of(row))
    return hashlib.sha256(msgspec.json.encode([*fields, *more])).hexdigest()[:32]


def row_values(row: Row) -> tuple[object, ...]:
    """Its `ROW` columns in a sheet."""
    *texts, side_facts, more = astuple(StoredRow.of(row))
    return *texts, json.dumps(side_facts), packed(more)


def row_from(columns: Sequence[Any]) -> Row:
    token, part, question, checked, myth, response, side_facts, more = columns
    facts = tuple(json.loads(side_facts))
    return StoredRow(token, part, question, checked, myth, response, facts, panes_from(more)).row


def needs_format_2(rubric: Rubric) -> bool:
    """Whether a sheet under this rubric needs the last column of `ROW` or of `VERDICT`."""
    return bool(rubric.written or rubric.side_by_side)


def packed(value: object) -> str | None:
    """Panes or answers as they are stored: JSON, or None when there are none."""
    return msgspec.json.encode(value).decode() if value else None


def panes_from(stored: str | None) -> tuple[AnyPane, ...]:
    return msgspec.json.decode(stored, type=tuple[AnyPane, ...]) if stored else ()
