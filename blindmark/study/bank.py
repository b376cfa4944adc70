"""Reading the items file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from blindmark.errors import BadInput
from blindmark.files.tables.cells import entries, header_key, label, lines
from blindmark.files.tables.columns import Mapping, Row, map_columns
from blindmark.files.tables.table import read_table
from blindmark.study.items import SEALED, Item, id_for
from blindmark.study.scans.patterns import compile_pattern
from blindmark.study.spellings import ITEMS, with_whole_questions
from blindmark.text import count, fold


@dataclass(frozen=True)
class Bank:
    """`mapping.lines()` says which columns were used, and `notes` what was skipped or guessed."""

    items: list[Item]
    mapping: Mapping
    notes: list[str]


def open_bank(path: Path, show: Sequence[str] = ()) -> Bank:
    """`show` names the columns that items keep, where the file has them."""
    table = with_whole_questions(read_table(path, expect=ITEMS.headers))
    mapping = map_columns(table, ITEMS)
    mapping.require("question", fix='Name the column of questions "question".')
    for name in show:
        mapping.keep(name, name)
    items, rows_by_id = [], dict[str, int]()
    copies, unanswerable = Counter[str](), []
    for number, row in mapping.rows():
        own_id = label(row.get("id", ""))
        try:
            item = item_from(mapping, row, own_id)
            item = replace(item, columns=tuple(mapping.kept_in(row).items()))
            if not own_id:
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
        options = options_in(row, mapping.series("option"))
        if options and item.checked and item.checked not in options:
            unanswerable.append(number)
    notes = [*table.notes, *_misspelt(mapping)]
    if unanswerable:
        notes.append(
            f"In {count(len(unanswerable), 'item')}, first on {table.unit} {unanswerable[0]}, the "
            "checked answer is none of the options, so all of them count as wrong. Give the right "
            "one's text or letter: a number could count from 0 or from 1."
        )
    return Bank(items, mapping, [f"{path}: {note}" for note in notes])


def _misspelt(mapping: Mapping) -> Iterator[str]:
    """A bank is read unasked, so a column that was meant to count could be missed for good."""
    unfilled = [name for name in ITEMS.spellings if name not in mapping]
    for header in mapping.ignored:
        if near := get_close_matches(fold(header), unfilled, n=1, cutoff=0.75):
            yield f'The column "{header}" is ignored. Did you mean "{near[0]}"?'


def item_from(mapping: Mapping, row: Row, own_id: str) -> Item:
    """The item that a row of an items file, or of a responses file, describes."""
    question, myth, leading, source = (
        _tidy(row.get(name, "")) for name in ("question", "myth", "leading", "source")
    )
    if not question:
        raise BadInput("its question is empty", fix="Write the question, or remove the row.")
    options = options_in(row, mapping.series("option"))
    checked = checked_in(row, options)
    item = Item(
        id=own_id or id_for(question),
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


def checked_in(row: Row, options: list[str]) -> str:
    """The checked answer. It may name an option by its text in any case, or else by its letter."""
    checked = _tidy(row.get("checked", ""))
    if not options or checked in options:
        return checked
    letter = re.fullmatch(r"\(?([A-Za-z])[).]?", checked)
    place = ord(letter[1].upper()) - ord("A") if letter else len(options)
    lettered = options[place : place + 1]
    spelt = [option for option in options if fold(option) == fold(checked)]
    return [*(lettered if checked.isupper() else ()), *spelt, *lettered, checked][0]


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
