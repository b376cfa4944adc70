"""Deciding which column of a table fills which field."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from blindmark.errors import BadInput, suggest
from blindmark.files.tables.cells import MAYBE_NO_VALUE, NO_VALUE, header_key, label, mark_key
from blindmark.files.tables.records import PROMPTS, as_text
from blindmark.files.tables.table import Table
from blindmark.text import first_few, fold, shell_word

Row = dict[str, str]
T = TypeVar("T")
_TURN = re.compile(r"(.+?)\.\d+\.")  # a column of one turn, after that of them all
KEPT = "kept:"  # starts the field of a column that is kept under its own name


@dataclass(frozen=True)
class Fields:
    """Each field's other spellings, best first. Earlier fields choose their column first.

    `numbered` fields come as `option_1`, `option_2` and so on. Two spellings of a field are rivals,
    unless one is listed with it in `second_best`.
    """

    spellings: dict[str, tuple[str, ...]]
    numbered: dict[str, tuple[str, ...]] = field(default_factory=dict)
    second_best: tuple[tuple[str, str], ...] = ()

    @property
    def headers(self) -> list[str]:
        return [each for name, others in self.spellings.items() for each in (name, *others)]

    def numbered_name(self, header: str) -> str | None:
        for name, others in self.numbered.items():
            stems = "|".join(map(header_key, (name, *others)))
            if found := re.fullmatch(rf"(?:{stems})(?:(\d{{1,3}})|([a-j]))", header_key(header)):
                return f"{name}_{int(found[1] or ord(found[2]) - ord('a') + 1)}"
        return None

    def named(self, text: str) -> str:
        """The field that the user means."""
        names = {header_key(name): name for name in self.spellings}
        if name := names.get(header_key(text)) or self.numbered_name(text):
            return name
        known = [*self.spellings, *(f"{name}_1" for name in self.numbered)]
        raise BadInput(f'"{text}" is not a field', fix=suggest(text, known))


@dataclass
class Mapping:
    """A table, with the column or the fixed value that each field has."""

    table: Table
    columns: dict[str, int]
    fixed: Row
    kept: dict[str, list[str]] = field(default_factory=dict)  # the fields behind each name
    lists: set[str] = field(default_factory=set)  # the kept names whose parts are put together
    rivals: dict[str, list[int]] = field(default_factory=dict)  # other columns that a field may be

    def __contains__(self, name: str) -> bool:
        return name in self.columns or name in self.fixed

    def rows(self) -> Iterator[tuple[int, Row]]:
        columns, fixed = list(self.columns.items()), self.fixed
        for number, cells in self.table.rows:
            row = {}
            for name, at in columns:  # quicker than a comprehension, over a million rows
                row[name] = cells[at]
            yield number, row | fixed if fixed else row

    def keep(self, name: str, header: str, *, as_list: bool = False) -> bool:
        """Keep a column, or all those nested under a JSON key, if the table has any.

        Their texts run on, unless they are to be a JSON list again.
        """
        at, inside = self.table.find(header), header_key(header) + "."
        nested = (
            n for n, each in enumerate(self.table.headers) if header_key(each).startswith(inside)
        )
        places = list(nested)
        if as_list and places:
            parts = ((header_key(self.table.headers[n]).removeprefix(inside), n) for n in places)
            paths = {f"{KEPT}{fold(name)} {part}": n for part, n in parts}
            paths |= {} if at is None else {KEPT + fold(name): at}
            self.columns.update(paths)
            self.kept[fold(name)] = list(paths)
            self.lists.add(fold(name))
            return True
        if at is not None and places and "".join(self.table.sample(at)[:1]).startswith("[{"):
            at = None  # a list of turns is there both whole and in parts
        places = places if at is None else [at]
        fields = [
            KEPT + fold(name) + (f" {n + 1}" if at is None else "") for n in range(len(places))
        ]
        if fields:
            self.columns.update(zip(fields, places, strict=True))
            self.kept[fold(name)] = fields
        return bool(fields)

    def kept_in(self, row: Row) -> Row:
        """A row's kept cells that are not empty, by name."""
        cells = {
            name: "\n\n".join(filter(None, (label(row[each]) for each in fields)))
            for name, fields in self.kept.items()
        }
        for name in self.lists:
            cells[name] = row.get(KEPT + name) or _as_list(row, self.kept[name], KEPT + name)
        return {name: cell.replace("\r\n", "\n") for name, cell in cells.items() if cell}

    def series(self, stem: str) -> list[str]:
        """The numbered fields that are present, in order."""
        names = [n for n in (*self.columns, *self.fixed) if re.fullmatch(rf"{stem}_\d+", n)]
        return sorted(names, key=lambda name: int(name.rpartition("_")[2]))

    @property
    def used(self) -> dict[str, str]:
        """The header behind each field, in the file's order."""
        in_order = sorted(self.columns, key=self.columns.__getitem__)
        return {name: self.table.headers[self.columns[name]] for name in in_order}

    @property
    def ignored(self) -> list[str]:
        taken = {*self.columns.values(), *self.table.joined}
        left = (h for at, h in enumerate(self.table.headers) if h and at not in taken)
        whole = {*self.table.headers, *(PROMPTS if "messages" in self else ())}
        return [h for h in left if not ((turn := _TURN.match(h)) and turn[1] in whole)]

    def lines(self) -> list[str]:
        """The mapping in words, to be printed."""
        used = [
            name if header_key(name) == header_key(header) else f'{name} from "{header[:60]}"'
            for name, header in self.used.items()
            if not name.startswith(KEPT)
        ]
        used += [f'{name} = "{value}"' for name, value in self.fixed.items()]
        ignored = [header[:60] for header in self.ignored]
        if len(ignored) > 20:
            ignored = first_few(ignored, 15)
        lists = {"Columns": used, "Kept": list(self.kept), "Ignored": ignored}
        return [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]

    def require(self, *names: str, fix: str) -> None:
        """Insist on at least one of these fields."""
        if not any(name in self for name in names):
            headers = ", ".join(f'"{header[:40]}"' for header in self.table.headers[:15])
            cause = f"it has no {' or '.join(names)} column. Its columns are {headers}"
            raise BadInput(cause, where=self.table.path, fix=fix)

    def refuse_rivals(self, fix: str | None = None) -> None:
        """Insist that each field in use has only one column that it could be."""
        kept = {at for name, at in self.columns.items() if name.startswith(KEPT)}
        causes, fixes = [], []
        for name, others in self.rivals.items():
            if name in self.columns and (others := [at for at in others if at not in kept]):
                headers = [self.table.headers[at] for at in (self.columns[name], *others[:5])]
                listed = " or ".join(f'"{header[:60]}"' for header in headers)
                causes.append(f'the field "{name}" could be the column {listed}')
                fixes.append(" or ".join(f"--col {shell_word(f'{name}={h}')}" for h in headers))
        if causes:
            fix = fix or f"Say which: {'; and '.join(fixes)}"
            raise BadInput("; ".join(causes), where=self.table.path, fix=fix)

    def read(self, row: Row, name: str, parse: Callable[[str], T]) -> T | None:
        """A typed value, or None for an empty cell. `parse`'s ValueError says what it needs."""
        cell = row.get(name, "")
        try:
            return parse(cell) if cell.strip() else None
        except ValueError as wanted:
            if mark_key(cell) in NO_VALUE | MAYBE_NO_VALUE:
                return None  # in a column of numbers, times or flags these are not words
            raise BadInput(
                f'"{self.used.get(name, name)}" holds "{cell[:60]}"',
                fix=f"Make it {wanted}, or "
                + ("empty it." if KEPT in name else f"leave the column out with --col {name}="),
            ) from None


def _as_list(row: Row, fields: list[str], stem: str) -> str:
    """JSON, from fields such as `STEM 0.text`."""
    entries: dict[str, dict[str, str]] = {}
    for name in filter(row.get, fields):
        place, _, key = name.removeprefix(stem).strip().partition(".")
        entries.setdefault(place.zfill(9), {})[key] = row[name]
    listed = [each.get("", each) for _, each in sorted(entries.items())]
    return json.dumps(listed) if listed else ""


def map_columns(
    table: Table,
    fields: Fields,
    chosen: Row | None = None,
    fixed: Row | None = None,
    reserved: Iterable[tuple[str, int]] = (),
) -> Mapping:
    """`chosen` gives a field its header, or "" for none. `reserved` columns have another use."""
    chosen = {fields.named(name): header for name, header in (chosen or {}).items()}
    columns = {name: table.column(header) for name, header in chosen.items() if header}
    columns.update(reserved)

    def claim(name: str, header: str) -> None:
        if name not in chosen and name not in columns:
            at = table.find(header)
            if at is not None and at not in columns.values():
                columns[name] = at

    for name, others in fields.spellings.items():
        for spelling in (name, *others):
            claim(name, spelling)
    for header in table.headers:
        numbered = fields.numbered_name(header)
        # Choosing a column for `options`, or none, sets aside option_1, option_2 and so on.
        if numbered and numbered.rpartition("_")[0] + "s" not in chosen:
            claim(numbered, header)
    fixed = {fields.named(name): as_text(value) for name, value in (fixed or {}).items()}
    for name in fixed.keys() & columns.keys():
        raise BadInput(
            f'--set fills a missing column, and "{table.headers[columns[name]]}" gives the {name}',
            where=table.path,
            fix=f"To set that column aside, add --col {name}=",
        )
    unfilled = fields.spellings.keys() - columns.keys() - chosen.keys()
    defaults = {name: value for name, value in table.defaults.items() if name in unfilled}
    rivals = {}
    for name in filter(columns.__contains__, fields.spellings):
        if name not in chosen and header_key(table.headers[columns[name]]) != header_key(name):
            spellings = {*map(header_key, fields.spellings[name])}
            rivals[name] = [
                at
                for at, header in enumerate(table.headers)
                if header_key(header) in spellings and at not in columns.values()
                if (name, header_key(header)) not in fields.second_best
            ]
    return Mapping(table, columns, defaults | fixed, rivals=rivals)
