"""Checking imported marks against what the file and the study hold already, and recording them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace

from blindmark.db.blindfold import has_handed_in
from blindmark.db.events import Kind, log
from blindmark.db.imports import compared, has_work, rows_to_mark, text_of, unmarked_by
from blindmark.db.items import Version
from blindmark.db.kept import brought_to, kept_value, lacks_options
from blindmark.db.marks import MarkRecord, add_verdicts
from blindmark.db.pairs import PairRow
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.tables.cells import as_flag, entries, label
from blindmark.files.tables.columns import Row
from blindmark.files.tables.layout import Rows
from blindmark.imports.names import NameBook
from blindmark.imports.outcome import ImportCounts
from blindmark.imports.sources import Opened
from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.rubric import Rubric
from blindmark.rubric.ticks import SLIPS
from blindmark.sheets.codec import from_lines
from blindmark.sheets.rows import Verdict
from blindmark.text import count, fold

_MOST_NAMED = 5  # readers


@dataclass(slots=True)
class _Draft:
    verdict: MarkRecord
    rubric: Rubric
    number: int
    answers: dict[str, Value] = field(default_factory=dict)


class Drafts:
    """Verdicts as they are put together from a file's lines."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._drafts: list[_Draft] = []
        self._latest: dict[tuple[str, int, str, bool], _Draft] = {}

    def add(
        self, number: int, verdict: MarkRecord, rubric: Rubric, name: str, value: Value | None
    ) -> None:
        key = verdict.reader, verdict.attempt, verdict.key, verdict.late
        draft = self._latest.get(key)
        if draft is None or (verdict.late and isinstance(draft.answers.get(name), str)):
            self._latest[key] = draft = _Draft(verdict, rubric, number)
            self._drafts.append(draft)
        if verdict.note or verdict.flagged:
            draft.verdict = _with_remarks(draft.verdict, verdict)
        if value is None:
            return
        if (held := draft.answers.get(name)) is not None:
            try:
                value = rubric[name].joined(held, value)
            except ValueError as fault:
                where = f'for "{name}", from {self._unit} {draft.number} on'
                cause = f'reader "{verdict.reader}" gives {fault} {where}'
                raise BadInput(cause, fix="Keep the one that the reader meant.") from None
        draft.answers[name] = value

    def verdicts(self) -> Iterator[tuple[int, MarkRecord, Rubric]]:
        """Each with the first row that it came from."""
        for draft in self._drafts:
            said = from_lines(draft.answers, draft.rubric.mark_of(draft.answers))
            yield draft.number, draft.verdict.saying(said), draft.rubric


def _with_remarks(held: MarkRecord, new: MarkRecord) -> MarkRecord:
    notes = (held.note,) if (new.note or "") in (held.note or "") else (held.note, new.note)
    note = "\n".join(filter(None, notes)) or None
    return replace(held, note=note, flagged=held.flagged or new.flagged)


_BATCH = 2000  # marks that are checked and then written together
_DETAILS = ("note", "flagged", "slips", "judge", "late")
_WARNINGS = {
    "unmarkable": "{} left out: readers mark open responses, not choices or asks that failed.",
    "repeated": "{} counted once: the file gives the same reader's mark for that response twice.",
    "changed": "{} differed from what the same reader gave before. Both are kept on the record.",
    "outdated": "{} not restored: the same reader has given another since. "
    "To bring one back, import it with a new note.",
    "late": "{} recorded as late: after unblinding, the blind mark stays the result.",
}
Cell = tuple[str, str, str]  # reader, criterion, and the mark as it was typed


class Target(Struct):
    """The attempt that a row marks. With `pair`, it is the one that the row gives as side a."""

    pk: int
    version: Version
    condition: str
    is_open: bool
    pair: PairRow | None = None
    text: str | None = None  # of a response that may not be in the store yet


class Verdicts:
    def __init__(self, store: Store, opened: Opened) -> None:
        self._store, self._mapping, self._options = store, opened.mapping, opened.options
        self._before, self._sides = store.length("marks"), opened.sides
        self._noun = opened.noun
        self._has_details = any(name in self._mapping for name in _DETAILS)
        self.names = names = NameBook(store, opened)
        self._columns = [
            (each.reader and names.reader(each.reader), each.criterion, each.field)
            for each in opened.mark_columns
        ]
        if "mark" in self._mapping:
            self._columns.append(("", "", "mark"))
        self._judges = {name: j.model or j.name for name, j in store.study.judges.items()}
        self._judges |= {names.reader(name): model for name, model in opened.judges.items()}
        names.refuse_unknown_readers()
        # For each reader, the row and mark that this file has given each response or pair.
        self._given = defaultdict[str, dict[Hashable, tuple[int, object]]](dict)
        self._answers = Drafts(self._mapping.table.unit)
        self._present = set[str]()  # readers with a row or a mark, as against an empty column
        self.sifted_rows = 0
        self._waiting: list[MarkRecord] = []
        self._added, self._tally = Counter[str](), Counter[str]()

    def __bool__(self) -> bool:
        return bool(self._columns)

    def cells(self, row: Row) -> list[Cell]:
        cells = [
            (reader or self.names.reader(row["reader"]), name or row.get("criterion", ""), row[at])
            for reader, name, at in self._columns
            if reader or row["reader"].strip() or row[at].strip()
        ]
        self._present.update(reader for reader, _, text in cells if text.strip())
        if "reader" in self._mapping.columns and cells and row["reader"].strip():
            self._present.add(self.names.reader(row["reader"]))
        return cells

    def add(self, number: int, target: Target, cell: Cell, row: Row) -> None:
        pk, version, condition, pair = target.pk, target.version, target.condition, target.pair
        reader, criterion, text = cell
        if not target.is_open:
            self._tally["unmarkable"] += bool(text.strip())
            return
        asked = self.names.criterion(criterion, condition)
        if pair and (
            side := self.names.winner(text, asked, pk, pair.b if pair.a == pk else pair.a)
        ):
            text = f"response_{side}"
        if asked.line_fields:
            name, value = asked.name, self._line(asked, target, text, row)
        else:
            name, value = self.names.answer(text, criterion, condition)
        if pair and pair.a != pk and value is not None:
            value = asked.mirrored(value)
        mark = value if isinstance(value, str) else None
        if pair:
            verdict = MarkRecord(pair.attempt, pair.item, reader, pair.key, mark)
        else:
            verdict = MarkRecord(pk, version.item.id, reader, version.key, mark)
        if self._has_details or reader in self._judges:
            verdict = self._with_details(verdict, version, row)
        if value is None and not (verdict.note or verdict.flagged or verdict.late):
            return
        if name:
            self._given[reader][pk] = number, value
            self._answers.add(number, verdict, self.names.rubric(condition), name, value)
        elif not verdict.late and self._repeats(number, pair or pk, verdict):
            self._tally["repeated"] += 1
        elif self._before:
            self._take(verdict)
        else:
            self._waiting.append(verdict)

    def _line(self, asked: Criterion, target: Target, text: str, row: Row) -> Value | None:
        """For a criterion whose lines make sense only beside the row that they are about."""
        mark = self.names.renamed(text)
        if not mark.strip() and not any(row.get(name, "").strip() for name in asked.line_fields):
            return None
        response = text_of(self._store, target.pk) if target.text is None else target.text
        brought = {asked.name: self._brought(asked, target, row)} if asked.column else {}
        try:
            return asked.over(response).from_line(mark, row, brought)
        except ValueError as fault:
            raise BadInput(str(fault), fix="Correct it.") from None

    def _brought(self, asked: Criterion, target: Target, row: Row) -> tuple[str, ...]:
        kept = kept_value(self._store, target.pk, asked.column)
        cells = {asked.column: kept} if kept else self._mapping.kept_in(row)
        if not (options := brought_to(asked, cells, target.version.item)):
            raise lacks_options(asked, target.version.item.id)
        return options

    def sifted(self, rows: Rows, by_id: dict[str | int, list[Target]]) -> Rows:
        """Take each row that is plainly a first mark, and pass the rest on, to be given to `add`.

        The usual file has an id, a reader and a mark to a row, and may have millions.
        """
        columns, answer, named = self._mapping.columns, self.names.answer, self.names.reader
        fields = ("id", "reader", "mark")
        is_usual = columns.keys() == set(fields) and not (self._mapping.fixed or self._judges)
        if self._before or self._sides > 1 or not is_usual:
            yield from rows
            return
        pick, given, waiting = (
            itemgetter(*map(columns.__getitem__, fields)),
            self._given,
            self._waiting,
        )
        for row in rows:
            id, reader, text = pick(row[1])
            found = by_id.get(id)
            try:
                if found and (target := found[0]).is_open:
                    (name, mark), reader = answer(text, "", target.condition), named(reader)
                    if type(mark) is str and not name and (pk := target.pk) not in given[reader]:
                        given[reader][pk], version = (row[0], mark), target.version
                        waiting.append(MarkRecord(pk, version.item.id, reader, version.key, mark))
                        self.sifted_rows += 1
                        if len(waiting) >= _BATCH:
                            self.save()
                        continue
            except BadInput:
                pass  # `add` raises it again, with its row
            yield row

    def _take(self, verdict: MarkRecord, rubric: Rubric | None = None) -> MarkRecord:
        kind, verdict = compared(self._store, verdict, self._before, rubric)
        self._tally[kind] += 1
        if kind in ("new", "changed"):
            self._waiting.append(verdict)
        return verdict

    def _with_details(self, verdict: MarkRecord, version: Version, row: Row) -> MarkRecord:
        facts = {fold(fact): fact for fact in version.item.side_facts}
        slips = entries(row.get("slips", ""))
        for slip in slips:
            if fold(slip) not in facts:
                raise BadInput(
                    f'a slip is not one of the side facts of item "{verdict.item}"',
                    fix="Give each slip in the item's own words, one to a line.",
                )
        if slips:
            ticked = {SLIPS: tuple(facts[fold(slip)] for slip in slips)}
            verdict = verdict.saying(Verdict("", ticked, verdict.mark))
        return replace(
            verdict,
            note=row.get("note", "").strip().replace("\r\n", "\n") or None,
            flagged=bool(self._mapping.read(row, "flagged", as_flag)),
            judge=label(row.get("judge", "")) or self._judges.get(verdict.reader),
            late=bool(self._mapping.read(row, "late", as_flag)),
        )

    def _repeats(self, number: int, marked: Hashable, verdict: MarkRecord) -> bool:
        """Whether an earlier row of this file gave the same mark. A different one is refused."""
        given = self._given[verdict.reader]
        first, mark = given.get(marked, (0, None))
        if mark is None:
            given[marked] = number, verdict.mark
            return False
        if verdict.mark not in (None, mark):
            raise BadInput(
                f'reader "{verdict.reader}" gives one {self._noun} two different marks, '
                f"on {self._mapping.table.unit}s {first} and {number}",
                fix="Keep the one that the reader meant.",
            )
        return True

    def save(self) -> None:
        """Write the marks added so far. Their attempts must be in the store."""
        if self._waiting:
            self._tally["late"] += add_verdicts(self._store, self._waiting)
            self._added.update(verdict.reader for verdict in self._waiting)
            self._waiting.clear()

    def finish(self, outcome: ImportCounts) -> None:
        """Write what is left, count each reader as handed in, and add to the outcome."""
        self.names.refuse_unknown_readers()
        self._take_answers(outcome)
        self.save()
        outcome.marks = dict(self._added)
        outcome.known_marks = self._tally["known"] + self._tally["outdated"]
        outcome.warnings += (
            words.format(count(self._tally[kind], "mark"))
            for kind, words in _WARNINGS.items()
            if self._tally[kind]
        )
        if self._options.random_sample:
            outcome.random_sample = sorted(self._given)
        brought_rows = outcome.attempts or outcome.pairs
        for reader in self.names.readers:
            if reader not in self._given and reader not in self._added:
                outcome.warnings.append(f'No mark was taken for reader "{reader}".')
                is_idle = reader in self._present and not has_work(self._store, reader)
                if is_idle and not has_handed_in(self._store, reader):
                    self._hand_in(reader, outcome)
            elif reader in self._added or (brought_rows and not has_handed_in(self._store, reader)):
                self._hand_in(reader, outcome)

    def _take_answers(self, outcome: ImportCounts) -> None:
        lacking = [
            (number, waiting[0].lacking(answers.get(waiting[0].name)))
            for number, verdict, rubric in self._answers.verdicts()
            if (waiting := rubric.waiting(answers := self._take(verdict, rubric).verdict.answers))
        ]
        if lacking:
            outcome.warnings.append(
                f"Some criterion has no answer in {count(len(lacking), 'mark')}, first "
                f"{lacking[0][1]} on {self._mapping.table.unit} {lacking[0][0]}. The answers "
                "given count, and a later file can add the rest. For no tick, write none."
            )

    def _unmarked(self, reader: str) -> int:
        given = self._given[reader]
        if self._before or self._sides > 1 or self._store.study.main_rubric.main.title:
            return unmarked_by(self._store, reader)
        # The file's marks are all that there are, so a million of them need not be read back.
        marked = {pk for pk, (_, mark) in given.items() if mark}
        if len(marked) == self._store.length("attempts"):
            return 0
        return len(set(rows_to_mark(self._store)) - marked)

    def _hand_in(self, reader: str, outcome: ImportCounts) -> None:
        store = self._store
        log(store, Kind.HAND_IN, reader=reader, through=store.last_serial(), batch=None)
        # In a crowd or a team, everyone has only some of the rows.
        is_team = len(self._given) > _MOST_NAMED or store.study.readers_per_row
        if not is_team and (left := self._unmarked(reader)):
            outcome.warnings.append(
                f'Reader "{reader}" counts as handed in, with {count(left, self._noun)} unmarked.'
            )
