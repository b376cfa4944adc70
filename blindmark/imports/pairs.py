"""Importing ready-made pairs of responses, with any marks on them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from blindmark.db.pairs import add_pairs as store_pairs
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.tables.columns import Row
from blindmark.imports.outcome import ImportCounts, importing
from blindmark.imports.responses import Intake
from blindmark.imports.sources import Opened
from blindmark.imports.verdicts import Target
from blindmark.text import count


def add_pairs(store: Store, opened: Opened) -> ImportCounts:
    """A response that is in several pairs is stored once."""
    table, before = opened.mapping.table, store.length("pairs")
    unpaired = set[str]()
    with importing(store, opened, "pairs", unpaired) as outcome:
        intake = Intake(store, opened, outcome, merge_copies=True)
        found: list[tuple[int, Target, int, Row]] = []
        for number, row, other_row in in_twos(intake.foreseen(opened.mapping.rows())):
            outcome.rows += 1
            try:
                a, b = intake.take(number, row), intake.take(number, other_row)
                check_pair(a, b)
                cells = intake.verdicts.cells(row)
            except BadInput as error:
                raise table.blame(error, number) from None
            if a.is_open and b.is_open:
                found.append((number, a, b.pk, row if intake.verdicts else {}))
            else:
                outcome.skipped_rows += 1
                unpaired.add(a.version.item.id)
                for cell in cells:
                    intake.verdicts.add(number, replace(a, is_open=False), cell, row)
        intake.save()
        pairs = store_pairs(store, ((a.pk, b) for _, a, b, _ in found), "import")
        outcome.pairs = store.length("pairs") - before
        for (number, a, _, row), pair in zip(found, pairs, strict=True):
            try:
                for cell in intake.verdicts.cells(row):
                    intake.verdicts.add(number, replace(a, pair=pair), cell, row)
            except BadInput as error:
                raise table.blame(error, number) from None
        if outcome.skipped_rows:
            left_out = count(outcome.skipped_rows, table.unit)
            outcome.warnings.append(f"{left_out} made no pair: a side failed, or is a choice.")
        intake.finish()
    return outcome


def in_twos(sides: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row, Row]]:
    """The two sides of each pair, from a table that `row_for_each_side` has laid out."""
    rows = iter(sides)
    return ((number, a, b) for (number, a), (_, b) in zip(rows, rows, strict=True))


def check_pair(a: Target, b: Target) -> None:
    if a.pk == b.pk and a.is_open:
        raise BadInput(
            "it pairs a response with itself",
            fix="Remove the row. If these are two responses that say the same, tell them apart "
            "with model_a and model_b, or id_a and id_b.",
        )
    if a.version.item.id != b.version.item.id:
        raise BadInput("its sides answer different questions", fix="Pair responses to one item.")
