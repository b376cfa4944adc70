"""The study's own names for the readers, criteria and marks of a file."""

import re
from functools import cache, cached_property

from msgspec.structs import replace

from blindmark.db.attempts import distinct
from blindmark.db.imports import has_work, model_of
from blindmark.db.store import Store
from blindmark.errors import BadInput, suggest
from blindmark.files.tables.cells import NO_VALUE, label, mark_key
from blindmark.files.tools.tool_output import CORRECT, INCORRECT
from blindmark.imports.sources import Opened
from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.rubric import Rubric
from blindmark.study.settings import Study
from blindmark.text import fold, some

_DEFAULTS = Study().readers
_MOST_UNKNOWN = 20  # readers; more than this, and it is surely the wrong column


class NameBook:
    """`readers` are those that the file has named so far."""

    def __init__(self, store: Store, opened: Opened) -> None:
        self._store, self._options, self._table = store, opened.options, opened.mapping.table
        self.reader, self.answer = cache(self._reader), cache(self._answer)
        self.rubric = cache(lambda name: store.study.rubric_of(store.study.part_of(name)))
        self.readers: list[str] = []

    @cached_property
    def _models(self) -> set[str]:
        return {*map(mark_key, distinct(self._store, "model"))}

    def winner(self, cell: str, asked: Criterion, a: int, b: int) -> str | None:
        """The side, of the attempts `a` and `b`, that a cell gives by its model's name."""
        new = mark_key(_renamed(cell, self._options.rename_marks))
        names, as_side = {mark_key(cell), new} & self._models, asked.spellings.get(new)
        is_settled = new != mark_key(cell) and new not in (*self._models, "a", "b")
        if not names or asked.responses < 2 or is_settled or self._table.is_export:
            return None
        sides = [
            s for s, pk in (("a", a), ("b", b)) if mark_key(model_of(self._store, pk)) in names
        ]
        shown = label(cell)[:60]
        if as_side and sides and as_side not in sides:
            raise BadInput(
                f'"{shown}" is ambiguous: side {as_side}, or the model on side {sides[0]}?',
                fix=f'If it is a side, add --rename-mark "{shown}=response_{as_side}". If it is '
                "a model, give the models names that no side has, and rename none to a side.",
            )
        if not as_side and len(sides) != 1:
            cause = f'the model "{shown}" gave {"both" if sides else "neither"} of its responses'
            raise BadInput(cause, fix="Write a, b or tie.")
        return None if as_side else sides[0]

    def _reader(self, cell: str) -> str:
        name = label(_renamed(cell, self._options.rename_readers))
        if not name:
            raise BadInput("it has a mark and no reader", fix="Say who gave the mark.")
        known, spellings = (*self._store.study.readers, *self.readers), (name, _as_reader(name))
        reader = next((each for each in known if fold(each) in map(fold, spellings)), name)
        if self._options.add_readers and reader not in known:
            reader = _as_reader(name)
        if reader not in self.readers:
            self.readers.append(reader)
        if not self._options.add_readers:
            self.refuse_unknown_readers(_MOST_UNKNOWN)
        return reader

    def criterion(self, cell: str, condition: str) -> Criterion:
        """The main one, unless the rubric lists criteria and the cell names another."""
        rubric: Rubric = self.rubric(condition)
        found = rubric.criterion(cell) if rubric.main.title and cell.strip() else rubric.main
        if found is None:
            fix = suggest(cell[:60], (each.name for each in rubric.criteria))
            raise BadInput(f'"{cell[:60]}" is not a criterion of the rubric', fix=fix)
        return found

    def renamed(self, mark: str) -> str:
        return _renamed(mark, self._options.rename_marks)

    def _answer(self, cell: str, criterion: str, condition: str) -> tuple[str, Value | None]:
        """The criterion's name, which is empty under a rubric of plain marks, and the answer."""
        rubric, asked = self.rubric(condition), self.criterion(criterion, condition)
        name, text = asked.title, _renamed(cell, self._options.rename_marks)
        fitting = [each for each in rubric.criteria if text != cell and _fits(each, text)]
        if text.strip() and fitting and asked not in fitting:
            text = cell  # the new name is for another criterion
        marks = _score_marks(asked) if self._table.tool else {}
        marks, key = {**marks, **asked.spellings}, mark_key(text)
        if mark := marks.get(key) or marks.get(key.rstrip(".")):
            return name, mark
        if not key:
            return name, None
        shown = label(cell)[:60]
        if key in NO_VALUE:
            self._table.notes.append(f'"{shown}" was read as no mark.')
            return name, None
        fix = f'Say which it is with --rename-mark "{shown}=MARK" (nothing after = for no mark)'
        if name and asked.responses > 1:
            cause = f'"{shown}" is not a grade of "{name}". {asked.usage}'
            raise BadInput(cause, fix=f"Correct it. Or s{fix[1:]}.")
        if not name:
            other = ", or give study.toml a [rubric] that has it."
            fix += other if asked.outcomes == asked.names() else f". {asked.usage}"
            cause = f'"{shown}" is not a mark of the rubric ({", ".join(asked.outcomes)})'
            raise BadInput(cause, fix=fix)
        try:
            return name, asked.read(text)
        except ValueError as fault:
            raise BadInput(str(fault), fix=f"Correct it. Or s{fix[1:]}.") from None

    def refuse_unknown_readers(self, least: int = 1) -> None:
        """Or add them, in place of idle default ones, for whom results would wait for ever."""
        store, readers = self._store, self._store.study.readers
        unknown = [reader for reader in self.readers if reader not in readers]
        if len(unknown) < least:
            return
        busy = (*self.readers, *store.study.judges)
        kept = [reader for reader in readers if reader in busy or has_work(store, reader)]
        idle = [reader for reader in readers if reader not in kept]
        if self._options.add_readers:
            named = (reader for reader in readers if reader in kept or reader not in _DEFAULTS)
            store.study = replace(store.study, readers=(*named, *unknown))
            return
        raise BadInput(
            f"this study's readers are {some(readers)}, and not {some(unknown)}",
            where=self._table.path,
            fix="To write the file's readers into study.toml, add --add-readers\n"
            f'Or say who each is: --rename-reader "{unknown[0]}={(idle or kept)[0]}"',
        )


def _renamed(cell: str, names: dict[str, str]) -> str:
    same = (str(new) for old, new in names.items() if mark_key(str(old)) == mark_key(cell))
    return next(same, cell)


def _fits(criterion: Criterion, text: str) -> bool:
    try:
        criterion.read(text)
    except ValueError:
        return False
    return True


def _as_reader(name: str) -> str:
    """The nearest name that a study file allows."""
    return re.sub(r"[^\w.@+ -]|^\W", "_", name)


def _score_marks(criterion: Criterion) -> dict[str, str]:
    """A tool's right and wrong, where there is just one mark that each could be."""
    sides = {
        score: [mark.name for mark in criterion.marks if mark.correct == correct]
        for score, correct in ((CORRECT, True), (INCORRECT, False))
    }
    return {score: names[0] for score, names in sides.items() if len(names) == 1}
