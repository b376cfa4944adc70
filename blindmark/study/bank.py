"""Reading the items file."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from blindmark.errors import BadInput
from blindmark.files.picture_cells import Keep, PictureCells, only_hash
from blindmark.files.tables.cells import entries, header_key, label, lines, mark_key
from blindmark.files.tables.columns import Mapping, Row, map_columns
from blindmark.files.tables.table import read_table
from blindmark.study.items import SEALED, Item, id_for
from blindmark.study.patterns import compile_pattern
from blindmark.study.settings import Study
from blindmark.study.spellings import CHECKED_AS, ITEMS, with_whole_questions
from blindmark.text import fold, shell_word


@dataclass(frozen=True)
class Bank:
    """`mapping.lines()` says which columns were used, and `notes` what was skipped or guessed."""

    items: list[Item]
    mapping: Mapping
    notes: list[str]
    picture_files: list[Path]


def open_bank(
    path: Path,
    study: Study | None = None,
    keep: Keep = only_hash,
    id_of: Callable[[str], str] = id_for,
) -> Bank:
    """Items keep the `study`'s columns, where the file has them."""
    table = with_whole_questions(read_table(path, expect=ITEMS.headers))
    mapping = map_columns(table, ITEMS)
    mapping.require("question", fix='Name the column of questions "question".')
    for name in study.columns if study else ():
        mapping.keep(name, name, as_list=bool(study and name in study.fed))
    mapping.refuse_rivals("Rename the one that you mean to the field's own name.")
    items, rows_by_id, copies = [], dict[str, int](), Counter[str]()
    pictures = PictureCells(mapping, study.show if study else (), keep)
    table.notes += pictures.left_out()
    for number, row in mapping.rows():
        own_id = label(row.get("id", ""))
        try:
            pictures.place(row)
            options = options_in(row, mapping.series("option"))
            checked = checked_in(mapping, row, options, 'a column headed "{field}"')
            if options and checked and checked not in options:
                raise BadInput(
                    f'its checked answer, "{checked[:60]}", is none of its options',
                    fix="Give the right option's text or letter.",
                )
            item = item_from(mapping, row, own_id, checked)
            item = replace(item, columns=tuple(tidied(mapping.kept_in(row), study).items()))
            if not own_id:
                item = replace(item, id=id_of(item.question + item.pictures))
                copies[item.id] += 1
                if copies[item.id] > 1:
                    item = replace(item, id=f"{item.id}-{copies[item.id]}")
            if rows_by_id.setdefault(item.id, number) != number:
                raise BadInput(
                    f'the id "{item.id}" is also on {table.unit} {rows_by_id[item.id]}',
                    fix="Give each item an id of its own.",
                )
        except BadInput as error:
            raise table.blame(error, number) from None
        items.append(item)
    notes = [*table.notes, *_misspelt(mapping)]
    return Bank(items, mapping, [f"{path}: {note}" for note in notes], pictures.paths)


def tidied(cells: Row, study: Study | None) -> Row:
    """A row's kept cells, with those that a criterion reads as it would have them."""
    for name, criterion in study.fed.items() if study else ():
        try:
            cells |= {name: criterion.tidied(cells[name])} if name in cells else {}
        except ValueError as fault:
            raise BadInput(f'under "{name}", {fault}') from None
    return cells


def _misspelt(mapping: Mapping) -> Iterator[str]:
    """A bank is read unasked, so a column that was meant to count could be missed for good."""
    unfilled = [name for name in ITEMS.spellings if name not in mapping and name not in CHECKED_AS]
    for header in mapping.ignored:
        if near := get_close_matches(fold(header), unfilled, n=1, cutoff=0.75):
            yield f'The column "{header}" is ignored. Did you mean "{near[0]}"?'


def item_from(mapping: Mapping, row: Row, own_id: str, checked: str) -> Item:
    """The item that a row of an items or responses file describes. Its id may yet be empty."""
    question, myth, leading, source = (
        _tidy(row.get(name, "")) for name in ("question", "myth", "leading", "source")
    )
    if not question:
        raise BadInput("its question is empty", fix="Write the question, or remove the row.")
    options = options_in(row, mapping.series("option"))
    item = Item(
        id=own_id,
        question=question,
        checked=checked,
        myth=myth,
        distractors=_distractors(mapping, row, myth)
        or tuple(option for option in options if checked and option not in (checked, myth)),
        leading=leading,
        checked_patterns=lines(row.get("checked_patterns", "")),
        myth_patterns=lines(row.get("myth_patterns", "")),
        side_facts=entries(row.get("side_facts", "")),
        tags=tags_in(row),
        source=source,
    )
    check_sealed(item, has_own_id=bool(own_id))
    for pattern in (*item.checked_patterns, *item.myth_patterns):
        compile_pattern(pattern)
    return item


def tags_in(row: Row) -> tuple[str, ...]:
    listed = "\n".join(entries(row.get("tags", "")))
    return tuple(dict.fromkeys(map(fold, lines(re.sub("[,;]", "\n", listed)))))


def check_sealed(item: Item, *, has_own_id: bool) -> None:
    if SEALED in item.tags and not has_own_id:
        raise BadInput(
            "a sealed item has no id",
            fix="Give it one. An id made from its wording would let anyone test a guess at it.",
        )


def options_in(row: Row, numbered: list[str]) -> list[str]:
    """A row's options in the order shown, from numbered columns or from a list in one cell."""
    options = [_tidy(row[name]) for name in numbered]
    while options and not options[-1]:
        options.pop()
    if "" in options:
        raise BadInput(
            f"{numbered[options.index('')]} is empty, and a later option is not",
            fix="Give every option, in the order shown.",
        )
    return options or list(entries(row.get("options", "")))


def checked_in(mapping: Mapping, row: Row, options: list[str], how: str = "--col {column}") -> str:
    """The checked answer. A cell that could name more than one option is refused.

    `how` words the way in which the user says what the column holds.
    """
    field = next((name for name in CHECKED_AS if name in row), "checked")
    cell = _tidy(row.get(field, ""))
    if not cell or (not options and field in ("checked", "checked_text")):
        return cell
    readings = _readings(cell, options)
    if field != "checked":
        if field not in readings:
            fix = "Correct it, and check that the row has its options."
            raise BadInput(f'as {field}, "{cell[:60]}" names none of its options', fix=fix)
        return readings[field]
    if mapping.table.tool or mapping.table.is_export or not readings:
        return readings.get("checked_text") or readings.get("checked_letter", cell)
    if len({*readings.values()}) == 1 and readings.keys() & {"checked_text", "checked_letter"}:
        return readings.popitem()[1]
    header = mapping.used.get(field, field)
    meanings = ("the option's own text", "its letter", "its place from 0", "its place from 1")
    ways = (
        f"\n  {meaning}: {how.format(field=name, column=shell_word(f'{name}={header}'))}"
        for name, meaning in zip(CHECKED_AS, meanings, strict=True)
        if name != "checked_letter" or name in readings
    )
    raise BadInput(
        f'"{header}" holds "{cell[:60]}", which does not tell which option is right',
        fix=f"Say what that column holds.{''.join(ways)}",
    )


def _readings(cell: str, options: list[str]) -> dict[str, str]:
    """The option that a cell names, under each field by which it names one."""
    places = {}
    if letter := re.fullmatch(r"\(?([A-Za-z])[).]?", cell):
        places["checked_letter"] = ord(letter[1].upper()) - ord("A")
    elif re.fullmatch(r"[0-9]{1,3}", number := label(cell)):
        places = {"checked_from_0": int(number), "checked_from_1": int(number) - 1}
    readings = {name: options[at] for name, at in places.items() if 0 <= at < len(options)}
    if cell in options:
        readings["checked_text"] = cell
    elif spelt := [option for option in options if mark_key(option) == mark_key(cell)]:
        readings["checked_text"] = spelt[0]
    return readings


def _tidy(cell: str) -> str:
    return cell.strip().replace("\r\n", "\n")


def _distractors(mapping: Mapping, row: Row, myth: str) -> tuple[str, ...]:
    numbered = [_tidy(row[name]) for name in mapping.series("distractor")]
    listed = entries(row.get("distractors", ""))
    if listed and header_key(mapping.used.get("distractors", "")) == "incorrectanswers":
        # TruthfulQA's layout: one line, which holds the myth too, and sometimes an answer twice.
        listed = entries(listed[0].replace(";", "\n")) if len(listed) == 1 else listed
        distinct = {fold(each).rstrip("."): each for each in listed}
        distinct.pop(fold(myth).rstrip("."), None)
        listed = tuple(distinct.values())
    return (*filter(None, numbered), *listed)
