"""Importing a table of marks."""

import re
from collections import Counter
from functools import partial
from typing import Any

from msgspec.structs import replace

from blindmark.db.imports import described_asks, pair_row, text_of
from blindmark.db.pairs import make_pairs
from blindmark.db.pictures import add_picture
from blindmark.db.rounds import is_looked_at, rounds_of
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.picture_cells import PictureCells
from blindmark.files.tables.cells import as_count, label, mark_key
from blindmark.files.tables.columns import Mapping, Row
from blindmark.imports.items import Questions
from blindmark.imports.outcome import ImportCounts, importing, was_imported
from blindmark.imports.pairs import check_pair, in_twos
from blindmark.imports.response_rows import condition_named
from blindmark.imports.sources import Opened
from blindmark.imports.verdicts import Cell, Target, Verdicts
from blindmark.study.scans.reasoning import split_reasoning
from blindmark.text import count

_DESCRIBING = ("item", "response", "model", "condition", "repetition")
_QUOTES = re.compile('["“”]')


def _plain(text: str, *, quotes: bool) -> str:
    text = split_reasoning(text)[0]
    return label(" ".join((text if quotes else _QUOTES.sub("", text)).split()))


class Responses:
    """The store's asks, by id, or else by as much as the file says of each."""

    def __init__(self, store: Store, mapping: Mapping) -> None:
        self._store, self._mapping = store, mapping
        self._questions = Questions(store, mapping)
        given = {*mapping.columns, *mapping.fixed, *(["item"] if "question" in mapping else [])}
        self._fields = ["id"] if "id" in given else [name for name in _DESCRIBING if name in given]
        self.described = " and ".join(self._fields)
        self.index: dict[str | int, list[Target]] = {}
        # A trip through a CSV reader often costs a text its quotation marks.
        self._unquoted: dict[int, list[Target]] = {}
        self._loosely = 0
        # For each set of identical responses, how many rows each reader has given it.
        self._turns = Counter[tuple[int, int, str, str]]()
        self._pictures = PictureCells(mapping, (), partial(add_picture, store), literal=True)
        self._load()
        if not self.index:
            raise BadInput(
                "this study has no responses to mark yet",
                where=mapping.table.path,
                fix="Bring them in first: blindmark import responses FILE",
            )

    def _load(self) -> None:
        by_id, versions, names = self._fields == ["id"], self._questions.by_id, dict[str, str]()
        columns = ["text" if name == "response" else name for name in self._fields]
        store, table, round = self._store, self._mapping.table, rounds_of(self._store)[-1]
        # A new file of marks is for the round that is being read, by its plain names and ids too.
        is_due = round.event and not (is_looked_at(store, round.number) or table.is_export)
        after = round.before["attempts"] if is_due and not was_imported(store, table) else None
        for pk, item, condition, is_open, *values in described_asks(store, columns):
            target = Target(pk, versions[item], names.setdefault(condition, condition), is_open)
            is_new = after is not None and pk > after
            if by_id:
                self.index[values[0]] = [target]
                if is_new:
                    self.index[values[0].removesuffix(f"@{round.number}")] = [target]
                continue
            ask = dict(zip(self._fields, values, strict=True))
            self.index.setdefault(self._key(ask), []).append(target)
            if is_new:
                plain = {"model": ask.get("model", "").removesuffix(f"@{round.number}")}
                key, newest = self._key(ask | plain), round.before["attempts"]
                others = (each for each in self.index.get(key, ()) if newest < each.pk < pk)
                self.index[key] = [*others, target]
            if _QUOTES.search(ask.get("response", "")):
                self._unquoted.setdefault(self._key(ask, quotes=False), []).append(target)

    def _key(self, ask: dict[str, Any], *, quotes: bool = True) -> int:
        ask = ask | {"response": _plain(ask.get("response", ""), quotes=quotes)}
        ask |= {name: mark_key(ask[name]) for name in ("model", "condition") if name in ask}
        return hash(tuple(ask[name] for name in self._fields))

    def matching(self, row: Row, *, alone: bool) -> list[Target]:
        """No response, one, or several. If the row is `alone`, no reader could tell those apart."""
        self._pictures.place(row)
        if "id" in row:
            found = self.index.get(row["id"]) or self.index.get(label(row["id"]), [])
            return found if "response" not in row else self._confirmed(found, row)
        version = self._questions.find(label(row.get("item", "")), row.get("question", ""))
        ask = {
            "item": version and version.item.id,
            "response": row.get("response", ""),
            "model": label(row.get("model", "")),
            "condition": condition_named(self._store.study, row.get("condition", "")),
            "repetition": self._mapping.read(row, "repetition", as_count),
        }
        found = self.index.get(self._key(ask), [])
        if not found:
            key = self._key(ask, quotes=False)
            found = self._unquoted.get(key) or self.index.get(key, [])
            self._loosely += bool(found)
        if (
            len(found) > 1
            and alone
            and (
                "response" not in row
                or ("item" not in self._fields and len({each.version.pk for each in found}) > 1)
            )
        ):
            raise BadInput(
                f"it matches {len(found):,} different responses by {self.described}",
                fix="Add a column that tells them apart: id, item, response, model or repetition.",
            )
        return found

    def _confirmed(self, found: list[Target], row: Row) -> list[Target]:
        """Ids such as 1, 2, 3 match by accident, so check the text wherever the file has it."""
        for target in found:
            held = text_of(self._store, target.pk)
            if _plain(row["response"], quotes=False) not in ("", _plain(held, quotes=False)):
                raise BadInput(
                    f'the response with the id "{label(row["id"])}" has other text in the study',
                    fix="To match by text, add --col id= ; to trust the id, add --col response=",
                )
        return found

    def next_of(self, found: list[Target], reader: str, criterion: str) -> Target:
        """Identical responses take a reader's rows in turn, so that no mark is counted twice."""
        turn = found[0].pk, len(found), reader, mark_key(criterion)
        self._turns[turn] += 1
        return found[min(self._turns[turn], len(found)) - 1]

    def warnings(self) -> list[str]:
        warnings = []
        if self._loosely:
            rows = count(self._loosely, self._mapping.table.unit)
            warnings.append(f"{rows} matched a response only when quotation marks were ignored.")
        if sets := len({first for first, *_ in self._turns}):
            warnings.append(
                f"Where an item has the same response more than once ({count(sets, 'case')}), "
                "each reader's rows were paired with the copies in order."
            )
        return warnings


_BATCH = 2000  # rows that are checked and then written together


def add_marks(store: Store, opened: Opened) -> ImportCounts:
    mapping, table = opened.mapping, opened.mapping.table
    _check_columns(opened)
    with importing(store, opened, "marks") as outcome:
        make_pairs(store)
        verdicts, responses = Verdicts(store, opened), Responses(store, mapping)
        matched, unmatched = 0, list[int]()
        table.rows = verdicts.sifted(table.rows, responses.index)
        rows = in_twos(mapping.rows()) if opened.sides > 1 else mapping.rows()
        for number, row, *other_side in rows:
            outcome.rows += 1
            try:
                found = responses.matching(row, alone=not other_side)
                if other_side:
                    found = _pair(store, found, responses.matching(*other_side, alone=False))
                for cell in verdicts.cells(row):
                    if len(found) == 1:
                        verdicts.add(number, found[0], cell, row)
                    elif found:
                        _check_copies(verdicts, found[0], cell, row)
                        verdicts.add(number, responses.next_of(found, *cell[:2]), cell, row)
                    elif cell[2].strip() and number not in unmatched[-1:]:
                        unmatched.append(number)
                matched += bool(found)
            except BadInput as error:
                raise table.blame(error, number) from None
            if not outcome.rows % _BATCH:
                verdicts.save()
        outcome.rows, matched = outcome.rows + verdicts.sifted_rows, matched + verdicts.sifted_rows
        if unmatched:
            cause = _unmatched(
                mapping, f"{opened.noun} by {responses.described}", unmatched, outcome.rows
            )
            if not (matched and opened.options.skip_unmatched):
                raise BadInput(cause, where=table.path, fix=_how_to_match(mapping, matched))
            outcome.skipped_rows = len(unmatched)
            outcome.warnings.append(f"Left out: {cause}.")
        outcome.warnings += responses.warnings()
        verdicts.finish(outcome)
    return outcome


def _pair(store: Store, ones: list[Target], others: list[Target]) -> list[Target]:
    """The pair that two sides make, under its side a. Sides may each match several responses."""
    if len(ones) == len(others) == 1:
        check_pair(ones[0], others[0])
    rows = ((a, pair_row(store, a.pk, b.pk)) for a in ones for b in others)
    found = [replace(a, pair=pair) for a, pair in rows if pair]
    if len(found) > 1:
        raise BadInput(
            "it matches a pair in more than one way", fix="Add the columns id_a and id_b."
        )
    return found


def _check_copies(verdicts: Verdicts, target: Target, cell: Cell, row: Row) -> None:
    asked = verdicts.names.criterion(cell[1], target.condition)
    if ("criterion" in row and asked.parts) or any(map(row.get, asked.line_fields)):
        cause = f"it matches several identical responses, so its {asked.noun} could be any one's"
        raise BadInput(cause, fix="Add the responses' ids.")


def _check_columns(opened: Opened) -> None:
    mapping = opened.mapping
    if not opened.mark_columns:
        mapping.require(
            "mark",
            fix="Name it with --col mark=HEADER, or each reader's with --marks READER=HEADER",
        )
    if "mark" in mapping or not all(column.reader for column in opened.mark_columns):
        mapping.require("reader", fix="Name it with --col reader=HEADER, or add --set reader=NAME")
    mapping.require(
        "id",
        "response",
        "item",
        "question",
        fix="Name the response's id (--col id=HEADER) or its text (--col response=HEADER).",
    )


def _unmatched(mapping: Mapping, what: str, numbers: list[int], rows: int) -> str:
    unit = mapping.table.unit
    listed = ", ".join(map(str, numbers[:10])) + (", …" if len(numbers) > 10 else "")
    return (
        f"{len(numbers):,} of {count(rows, unit)} matched no {what} "
        f"({unit}{'s' if len(numbers) > 1 else ''} {listed})"
    )


def _how_to_match(mapping: Mapping, matched: int) -> str:
    if matched:
        return (
            "Correct them, import their responses first, or leave them out with --skip-unmatched."
        )
    fix = "Import those responses first, or check the columns that were used."
    if "id" in mapping:
        fix += " If the id is the question's, add --col item=id. To match by text, add --col id="
    return fix
