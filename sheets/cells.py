"""A sheet's rows as the cells of a spreadsheet, and a reader's cells as entries."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from blindmark.errors import BadInput
from blindmark.files.tables.cells import header_key, label, mark_key
from blindmark.files.tables.table import Table, read_table
from blindmark.rubric.criterion import Criterion, Mark, Value
from blindmark.rubric.rubric import Rubric
from blindmark.rubric.several import NONE
from blindmark.sheets import cells
from blindmark.sheets.panes import Offered, Pane
from blindmark.sheets.rows import Row, Verdict
from blindmark.text import MARK, PICTURE, count, first_few, inert, now, pictures_in, worded

ID, NUMBER, PART, NOTE = "id", "no.", "rubric", "note"
RESPONSE, SIDE_FACTS = "response", "side facts"

# Without it, a spreadsheet would take an id such as 12e345 for a number.
ID_PREFIX = "r-"
# Excel holds 32,767 UTF-16 units in a cell.
CELL_UNITS = 32_000
# The last underscore of what a spreadsheet would read as an escape, and what XML forbids beyond
# the characters that `inert` spells out.
_ESCAPE = re.compile(r"(_x[0-9A-Fa-f]{1,4}|x005F)(_)|([\ufffe\uffff])")


def as_cell(text: str) -> str:
    """Spell out what a workbook cannot hold as it is.

    >>> as_cell("bell\\x07 _x0041_")
    'bell<U+0007> _x0041<U+005F>'
    """
    return _ESCAPE.sub(lambda m: f"{m[1] or ''}<U+{ord(m[2] or m[3]):04X}>", inert(text))


def pieces(text: str) -> list[str]:
    """Text in as many cells as it needs."""
    rest = as_cell(text)
    cells: list[str] = []
    while rest or not cells:
        units = rest[:CELL_UNITS].encode("utf-16-le")[: 2 * CELL_UNITS]
        cells.append(units.decode("utf-16-le", "ignore"))
        rest = rest[len(cells[-1]) :]
    return cells


class Encoding:
    """How one kind of criterion is put to a reader in a spreadsheet: a choice from a drop-down."""

    how = ""
    width = 16  # characters
    drops_down = True
    # Whether the drop-down holds every answer that may be given.
    is_complete = True

    def listed(self, criterion: Criterion) -> Sequence[Mark]:
        """What the drop-down offers."""
        return criterion.options()

    def beside(self, criterion: Criterion, row: Row) -> dict[str, str]:
        """Any text that the reader needs next to its column, by header."""
        return {}

    def write(self, criterion: Criterion, value: Value, row: Row) -> str:
        return as_cell(criterion.over(row.response).write(value, row.options))

    def read(self, criterion: Criterion, cell: str, row: Row) -> Value:
        for name in criterion.names():
            if (written := as_cell(name)) != name:
                cell = cell.replace(written, name)
        return criterion.over(row.response).read(cell, row.options)


class _Typed(Encoding):
    how = f'Type each that applies, with ";" between them, or "{NONE}".'
    is_complete = False

    def listed(self, criterion: Criterion) -> Sequence[Mark]:
        return [*criterion.options(), Mark(NONE, help="None of these applies.")]


class _Number(Encoding):
    how = "Type any whole number from the first of these to the last."
    drops_down = False


class _Lettered(Encoding):
    how = 'Under "slips", type the letter of each side fact that the response gets wrong.'
    width = 9

    def beside(self, criterion: Criterion, row: Row) -> dict[str, str]:
        facts = self._facts(criterion, row).items()
        return {SIDE_FACTS: "\n".join(f"{at}) {fact}" for at, fact in facts)} if facts else {}

    def write(self, criterion: Criterion, value: Value, row: Row) -> str:
        return ", ".join(at for at, fact in self._facts(criterion, row).items() if fact in value)

    def read(self, criterion: Criterion, cell: str, row: Row) -> Value:
        facts, letters = (
            self._facts(criterion, row),
            set(re.findall(r"[^\s,;.)]+", cell.casefold())),
        )
        if unknown := sorted(letters - set(facts)):
            known = f"Use {', '.join(facts)}." if facts else "It has none."
            raise ValueError(f'the slip "{unknown[0][:60]}" is not one of its side facts. {known}')
        return tuple(dict.fromkeys(fact for letter, fact in facts.items() if letter in letters))

    @staticmethod
    def _facts(criterion: Criterion, row: Row) -> dict[str, str]:
        return {_letter(at): fact for at, fact in enumerate(criterion.names(row.options))}


class _Checks(Encoding):
    how = 'Type y or n for each check in order, as "y n y", or after its number, as "1 y, 2 n".'
    is_complete = False

    def listed(self, criterion: Criterion) -> Sequence[Mark]:
        return ()

    def beside(self, criterion: Criterion, row: Row) -> dict[str, str]:
        checks = Offered("", row.options.get(criterion.name, ()))
        return {f"{criterion.name}: type y or n for each check": checks.text}


class _Quoted(Encoding):
    how = (
        'For each fault, type its kind, a colon and its words, copied from the response, with ";" '
        "before the next. If those words occur twice, copy more, and put the fault in [square "
        f'brackets]. For something missing, type the kind alone, and for a clean row "{NONE}".'
    )
    width, is_complete = 40, False

    def listed(self, criterion: Criterion) -> Sequence[Mark]:
        return [*criterion.options(), Mark(NONE, help="It has no fault.")]


_ENCODINGS = {
    "highlights": _Quoted(),
    "checklist": _Checks(),
    "choice": Encoding(),
    "scale": Encoding(),
    "slider": _Number(),
    "grades": Encoding(),
    "ticks": _Typed(),
    "side facts": _Lettered(),
}


def encoding_of(criterion: Criterion) -> Encoding:
    return _ENCODINGS[criterion.widget]


def shown_cells(row: Row) -> dict[str, str]:
    """What the reader sees of a row, by header."""
    shown: dict[str, str] = {}
    for pane in row.panes:
        # A shown column's own name may end in a number.
        further = "{} (part {})" if pane.kind == "shown" else "{} {}"
        shown.update(_run_on(pane.label, pane.text, further))
        shown |= {header: worded(MARK + name) for header, name in picture_cells(pane).items()}
    return shown


def picture_cells(pane: Pane) -> dict[str, str]:
    """The hash of each picture, by the header of its cell. Beside text, it needs its own."""
    if alone := PICTURE.fullmatch(pane.text):
        return {pane.label: alone[1]}
    names = dict.fromkeys(pictures_in(pane.text))
    return {f"{pane.label} (picture {number})": name for number, name in enumerate(names, 1)}


def cells_beside(criterion: Criterion, row: Row) -> dict[str, str]:
    texts = encoding_of(criterion).beside(criterion, row).items()
    return {header: piece for name, text in texts for header, piece in _run_on(name, text)}


def _run_on(header: str, text: str, further: str = "{} {}") -> Iterator[tuple[str, str]]:
    """Long text runs on in "response 2" and so on."""
    for number, piece in enumerate(pieces(text), 1):
        yield further.format(header, number) if number > 1 else header, piece


def fixed_cells(row: Row, rubric: Rubric) -> dict[str, str]:
    """All that the reader must leave as it is."""
    beside = (cells_beside(each, row) for each in rubric.criteria)
    return shown_cells(row) | {header: text for some in beside for header, text in some.items()}


def entered_cells(row: Row, rubric: Rubric, entry: Verdict) -> dict[str, str]:
    cells = {
        each.name: encoding_of(each).write(each, entry.answers[each.name], row)
        if each.name in entry.answers
        else ""
        for each in rubric.criteria
    }
    return cells | {NOTE: pieces(entry.note or "")[0]}


def same_text(cell: str, written: str) -> bool:
    """Whether a cell is as written, but for the spacing that saving may change."""
    return cell == written or label(cell).split() == label(written).split()


def is_full(cells: dict[str, str], rubric: Rubric) -> bool:
    """Whether a row's cells, by `header_key`, answer all that the rubric requires."""
    required = rubric.required
    return all(mark_key(cells.get(header_key(each.name), "")) for each in required)


def entry_from(cells: dict[str, str], row: Row, rubric: Rubric, before: Verdict) -> Verdict:
    """What a row's cells, by `header_key`, say: `before` itself, if that is nothing new.

    An empty cell never erases an earlier answer, which may have come from another copy.
    Raises ValueError for an answer that the row cannot have, or a row that is half filled.
    """
    full = is_full(cells, rubric)
    typed = {}
    for each in rubric.criteria:
        cell = cells.get(header_key(each.name))
        if cell is not None and (full or mark_key(cell)):
            typed[each.name] = encoding_of(each).read(each, cell, row)
    after = before.answered(rubric, typed)
    waiting = rubric.waiting(after.answers)
    begun = any(each.name in after.answers for each in rubric.required)
    if after.answers != before.answers and waiting and begun:
        empty = ", ".join(each.lacking(after.answers.get(each.name)) for each in waiting)
        ticks = ' Write "none" for no tick.' if any(each.parts for each in waiting) else ""
        raise ValueError(f"it is half filled, with nothing under {empty}.{ticks}")
    note = cells.get(NOTE, "").strip()
    if NOTE in cells and (full or note) and not same_text(note, pieces(before.note or "")[0]):
        after = replace(after, note=note or None)
    if after == before:
        return before
    return replace(after, at=now(), seconds=None, judge=None, detail=None)


def _letter(index: int) -> str:
    return chr(ord("a") + index % 26) * (index // 26 + 1)


# A row's number, its token, and its cells by header.
Line = tuple[int, str, dict[str, str]]
_FAULTS_NAMED = 20
_CORRECT = (
    "Nothing was collected. Correct these rows and save as xlsx or CSV (UTF-8). "
    "`blindmark {} --out NEW.xlsx` writes an unaltered copy to compare with."
)


def read_lines(path: Path) -> tuple[Table, list[Line]]:
    table = read_table(path, expect=(cells.ID, cells.NUMBER, cells.RESPONSE, cells.NOTE))
    require(table, cells.ID)
    headers = [header_key(header) for header in table.headers]
    lines = ((number, dict(zip(headers, row, strict=True))) for number, row in table.rows)
    return table, [(n, mark_key(c[cells.ID]).removeprefix(cells.ID_PREFIX), c) for n, c in lines]


def require(table: Table, header: str) -> None:
    if table.find(header) is None:
        raise BadInput(
            f'it is not a sheet: it lacks the column "{header}"',
            where=table.path,
            fix='Save it with the "Marks" tab in front and every column kept. '
            "For marks made elsewhere, use `blindmark import marks`.",
        )


def entry_in(line: dict[str, str], row: Row | None, rubric: Rubric, before: Verdict) -> Verdict:
    """`row` is None if its key has changed since. Its mark is then kept, and is no result."""
    if row is None:
        row = Row(before.token, "", "", ())
        brought = {header_key(each.name) for each in rubric.criteria if not each.required}
        line = {header: cell for header, cell in line.items() if header not in brought}
    else:
        for header, written in cells.fixed_cells(row, rubric).items():
            if not cells.same_text(line.get(header_key(header), ""), written):
                raise ValueError(f"its {header} was altered")
    return cells.entry_from(line, row, rubric, before)


def refusal(path: Path, faults: list[str], command: str) -> BadInput:
    """`command` is the one that writes this sheet."""
    named = first_few(faults, _FAULTS_NAMED)
    cause = "\n  ".join((f"it has {count(len(faults), 'fault')}:", *named))
    return BadInput(cause, where=path, fix=_CORRECT.format(command))
