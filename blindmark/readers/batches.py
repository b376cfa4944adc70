"""Turning responses into a reader's rows. This is the only door between the store and a sheet."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from blindmark.db.blindfold import is_unblinded
from blindmark.db.changes import as_recorded, log_change, rubrics_of
from blindmark.db.events import Kind, history, latest, log
from blindmark.db.issued import (
    Issue,
    Markable,
    add_issues,
    count_markable,
    has_markable,
    held_rows,
    issued_panes,
    issued_parts,
    live_rows,
    live_tokens,
    markable_rows,
    unsent_batches,
)
from blindmark.db.items import Version, all_versions
from blindmark.db.pairs import due_pairs, make_pairs, pairing_fault
from blindmark.db.reuse import first_marks
from blindmark.db.rounds import rounds_of
from blindmark.db.store import Store
from blindmark.db.teams import RowId, needs_dealing, open_pilot, pilot_rounds, rows_due
from blindmark.db.versions import renewed
from blindmark.errors import BadInput, suggest
from blindmark.readers.giveaways import dropped_labels, shown_warnings, still_named
from blindmark.readers.reuse import note_reuse
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.codec import (
    StoredRow,
    digest_of,
    item_key,
    packed,
    panes_from,
    repeat_key,
    row_name,
)
from blindmark.sheets.panes import Pane
from blindmark.sheets.rows import Row, token_for
from blindmark.study.statuses import Status
from blindmark.text import count, shell_word

if TYPE_CHECKING:
    from blindmark.readers.panes import Presenter

Basis = dict[str, Any]
# The name that samples are drawn under. Under any other, they were drawn row by row.
_BY_QUESTION = "\nquestions"


@dataclass(frozen=True)
class Batch:
    """What one issue added. `number` is the reader's latest batch, new or not."""

    number: int
    added: int = 0
    masked: int = 0
    warning: str | None = None
    named: tuple[int, ...] = ()  # the attempts whose rows still name a model or a maker


class Candidate(NamedTuple):
    token: str
    copy: int
    row: Markable


class Stock:
    """What every reader's batch is made from. It is read once, for all those of a deal."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def rows(self) -> dict[RowId, tuple[int, Markable]]:
        """Each row that is due, under its current key, after the count of its earlier copies."""
        due = rows_due(self.store) if pilot_rounds(self.store) else None
        copies: Counter[tuple[str, str, str]] = Counter()
        found = {}
        for row in markable_rows(self.store):
            wording = _wording(row)
            if due is None or (row.attempt, row.key) in due:
                found[row.attempt, row.key] = copies[wording], row
            copies[wording] += 1
        return found

    @cached_property
    def presenter(self) -> "Presenter":
        # Here, because a sheet that is already issued opens without their patterns.
        from blindmark.readers.panes import Presenter

        return Presenter(self.store, "", ())

    def shuffled(self, name: str, among: Iterable[RowId] | None = None) -> list[Candidate]:
        """Those rows, or some of them, in the order that the secret gives a name."""
        rows = self.rows
        chosen = rows.values() if among is None else (rows[id] for id in among if id in rows)
        return sorted(_candidate(self.store, name, copy, row) for copy, row in chosen)


def sheet_path(store: Store, reader: str) -> Path:
    return store.folder / "sheets" / f"{reader}.sheet"


def check_reader(store: Store, reader: str) -> None:
    if reader not in store.study.readers:
        raise BadInput(
            f'"{reader}" is not one of this study\'s readers',
            fix=f"{suggest(reader, store.study.readers)} Or add it to readers in study.toml.",
        )


def check_person(store: Store, reader: str) -> None:
    check_reader(store, reader)
    if reader in store.study.judges:
        raise BadInput(
            f'reader "{reader}" is a model',
            fix=f"Have it read its sheet with: blindmark judge --reader {shell_word(reader)}",
        )


def issue_batch(
    store: Store,
    reader: str,
    sample: float | None = None,
    *,
    hand: Collection[RowId] = (),
    stock: Stock | None = None,
) -> Batch:
    """Add whatever the reader has not been given, shuffled, after the rows that they have.

    `sample` is the share of all rows that the reader is to hold. It carries over to later batches.
    Where rows are dealt, they get only the `hand`.
    """
    check_reader(store, reader)
    with store.writing():
        make_pairs(store)
        note_reuse(store)
        last, piloting = (
            latest(store, Kind.BATCH, reader=reader),
            open_pilot(store) or store.in_pilots,
        )
        before = last.data if last else {"batch": 0}
        basis: dict[str, Any] = {
            # Handing in a pilot's batch settles no row of the main round.
            "through": 0 if piloting else store.last_serial(),
            "items": store.length("items"),
            "statuses": [s for s in Status if (s, s != Status.EMPTY) in store.scored],
            **_sample(store, reader, sample, before),
        }
        rubrics = as_recorded(rubrics_of(store.study))
        turns = [len(history(store, kind)) for kind in (Kind.PILOT, Kind.DEAL, Kind.VERSION)]
        known = json.dumps([basis, rubrics, turns, store.study.dealt_readers, store.study.show])
        if store.seen(f"batch {reader}") == known:
            return Batch(before["batch"])
        dealt = reader in store.study.dealt_readers and not piloting
        stock = stock or Stock(store)
        if not dealt:
            hand = _share(stock, reader, 1 if piloting else basis["sample"], basis)
        unseen = has_markable(store, before.get("through", 0))
        # The order of arrival tells nothing of a first batch, or of rows that were dealt again.
        late = bool(before.get("through") and (unseen or not dealt))
        batch = _add_rows(stock, reader, before["batch"] + 1, hand, late=late)
        tokens = live_tokens(store, reader)
        rubrics |= as_recorded(issued_rubrics(store, reader))
        sheet = {"rubrics": rubrics, "length": len(tokens), "order": order_digest(tokens)}
        if (dropped := dropped_labels(store, reader)) or "dropped" in before:
            sheet["dropped"] = dropped
        if since := renewed(store, reader):
            sheet["renewed"] = since
        if batch.added or (last and (unseen or any(before.get(k) != sheet[k] for k in sheet))):
            data = {"batch": batch.number, "rows": batch.added, **basis, **sheet}
            log(store, Kind.BATCH, reader=reader, warning=batch.warning, named=batch.named, **data)
        else:
            batch = Batch(before["batch"])
        store.see(f"batch {reader}", known)
    return batch


def order_digest(tokens: list[str]) -> str:
    """Changes if a row is added to a sheet, taken out of it or moved."""
    return hashlib.sha256(" ".join(tokens).encode()).hexdigest()[:16]


def _sample(store: Store, reader: str, asked: float | None, before: dict[str, Any]) -> Basis:
    """The reader's share, and the name whose shuffle it is `drawn` from.

    All draw from one shuffle, so that samples nest. A sample that was drawn from the reader's own
    stays so, and lends that shuffle to the rest.
    """
    if asked and (open_pilot(store) or reader in store.study.dealt_readers):
        raise BadInput(
            f'reader "{reader}" is dealt their rows, or is in a pilot round',
            where="--sample",
            fix="Leave it out. To keep a reader out of the deal, give them a share under [sample].",
        )
    so_far = store.study.sample.get(reader) or before.get("sample", 1)
    if asked and asked != so_far and (before["batch"] or is_unblinded(store)):
        log_change(store, [f"sample.{reader}: {so_far:.4g} → {asked:.4g}"])
    sampled = [each.data for each in history(store, Kind.BATCH) if each.data["sample"] < 1]
    sampled.sort(key=lambda data: data["reader"] != reader)
    drawn = sampled[0].get("drawn", sampled[0]["reader"]) if sampled else _BY_QUESTION
    return {"sample": asked or so_far, "drawn": drawn}


def _share(stock: Stock, reader: str, sample: float, basis: Basis) -> set[RowId]:
    """The rows of a reader's sample, and any that they held under an earlier key.

    A later round is read on the questions that they have already, whatever else is drawn.
    """
    if sample >= 1:
        return set(stock.rows)
    store, drawn = stock.store, [each.row for each in stock.shuffled(basis["drawn"])]
    if basis["drawn"] == _BY_QUESTION:
        drawn.sort(key=lambda row: token_for(store.secret, _BY_QUESTION, row.item, "", "", 0))
    given = {row_name(*row) for row in held_rows(store, reader)}
    held = {row for row in drawn if row_name(row.attempt, row.key) in given}
    rows = {*held, *drawn[: math.ceil(round(sample * len(drawn), 6))]}
    for later in rounds_of(store)[1:2]:
        questions = {row.item for row in held}
        rows |= {r for r in drawn if r.item in questions and r.attempt > later.before["attempts"]}
    return {(row.attempt, row.key) for row in rows}


def _candidate(store: Store, reader: str, copy: int, row: Markable) -> Candidate:
    return Candidate(token_for(store.secret, reader, *_wording(row), copy), copy, row)


def _wording(row: Markable) -> tuple[str, str, str]:
    """The item, key and text, which are all that a token may rest on."""
    text = row.text
    if row.other:
        text = msgspec.json.encode(sorted(each.text for each in row.responses)).decode()
    return row.item, item_key(row.key), text


def _repeats(stock: Stock, reader: str, new: list[Candidate]) -> list[Candidate]:
    """Rows that a person has marked before, to mix into a later round that is all one model's."""
    store, round = stock.store, rounds_of(stock.store)[-1]
    fresh = [each for each in new if each.row.attempt > round.before["attempts"]]
    if not (round.event and fresh and _giveaway(fresh, stock)) or reader in store.study.judges:
        return []
    marks, held, found = first_marks(store, reader, round), held_rows(store, reader), []
    for copy, row in stock.rows.values():
        again = row._replace(key=repeat_key(row.key, round.number))
        if (row.attempt, row.key) in marks and (again.attempt, again.key) not in held:
            found.append(_candidate(store, reader, copy, again))
    # Not the lowest tokens, or the repeats would all come first on the sheet.
    found.sort(key=lambda each: each.token[::-1])
    return found[: math.floor(store.study.repeats * len(fresh) + 0.5)]


def _add_rows(
    stock: Stock, reader: str, number: int, hand: Collection[RowId], *, late: bool
) -> Batch:
    store = stock.store
    new = stock.shuffled(reader, set(hand) - held_rows(store, reader)) if hand else []
    if not new:
        return Batch(number)
    new += _repeats(stock, reader, new)
    new.sort(key=lambda each: (_part_order(store, each.row.condition), each.token))
    presenter = stock.presenter.of(reader, [each.row for each in new])
    warnings = shown_warnings(store)
    records, named = [], set[int]()
    for token, copy, each in new:
        row, masked, left, swapped = presenter.row(token, each, store.study.part_of(each.condition))
        named.update(left)
        stored = StoredRow.of(row)
        response = None if stored.response == each.text else stored.response
        records.append(Issue(
            reader, number, token, each.attempt, each.keyed, each.key, copy, row.part, masked,
            digest_of(row), row.question, response, packed(stored.more), swapped,
        ))  # fmt: skip
    add_issues(store, records)
    if late and (warning := _giveaway(new, stock)):
        warnings.append(warning)
    masked_rows = sum(record.masked for record in records)
    return Batch(number, len(new), masked_rows, " ".join(warnings) or None, tuple(sorted(named)))


def _part_order(store: Store, condition: str) -> tuple[bool, str]:
    part = store.study.part_of(condition)
    return part != store.study.main_part, part


def _giveaway(new: list[Candidate], stock: Stock) -> str | None:
    for field in ("model", "condition"):
        in_batch, in_all = (
            {frozenset(getattr(one, field) for one in row.responses) for *_, row in rows}
            for rows in (new, stock.rows.values())
        )
        if frozenset.intersection(*in_batch) - frozenset.intersection(*in_all):
            tells = "has one {} in every pair" if new[0].row.other else "comes from one {} only"
            return (
                f"A later batch ({count(len(new), 'row')}) {tells.format(field)}. A reader "
                f"who knows which {field} arrived last is not blind to it."
            )
    return None


def batch_warnings(store: Store) -> list[str]:
    """Every batch that gave something away, which its reader could not be told."""
    batches = (event.data for event in history(store, Kind.BATCH))
    return [f"Reader {each['reader']}: {each['warning']}" for each in batches if each["warning"]]


def sheet_outlook(store: Store) -> tuple[list[str], BadInput | None]:
    """Those warnings or, before any batch, the first one's; and why new rows would be refused."""
    try:
        shown = shown_warnings(store)
    except BadInput as error:
        return batch_warnings(store), error
    found = batch_warnings(store) if latest(store, Kind.BATCH) else shown + still_named(store)
    fault = pairing_fault(store)
    if fault and (count_markable(store) or due_pairs(store)):
        return [*found, str(fault)], None
    return found, fault


def issued_rows(store: Store, reader: str, batch: int = 0) -> Iterator[Row]:
    """The reader's sheet as it should be now, or one batch of it."""
    versions: dict[int, Version] = all_versions(store)
    rubric = cache(partial(rubric_for, rubrics_of(store.study), store.study.main_part))
    last = None if batch else latest(store, Kind.BATCH, reader=reader)
    for token, part, question, version, response, more in live_rows(store, reader, batch):
        panes = _undropped(panes_from(more), last.data if last else {})
        yield Row.about(
            token, part, rubric(part), question, versions[version].item, response, panes
        )


def as_issued(store: Store, row: Row, batch: Basis) -> Row:
    """A row of this batch's sheet, with the panes that were dropped from it put back."""
    if not batch.get("dropped"):
        return row
    panes = panes_from(issued_panes(store, row.token))
    if row.context != _undropped(panes, batch):
        return row
    return msgspec.structs.replace(StoredRow.of(row), more=panes).row


def _undropped(panes: Sequence[Pane], batch: Basis) -> tuple[Pane, ...]:
    return tuple(pane for pane in panes if pane.label not in batch.get("dropped", ()))


def issued_rubrics(store: Store, reader: str) -> dict[str, Rubric]:
    rubrics, main = rubrics_of(store.study), store.study.main_part
    return {part: rubric_for(rubrics, main, part) for part in issued_parts(store, reader)}


def rubric_for(rubrics: dict[str, Rubric], main: str, part: str) -> Rubric:
    """A row keeps its part's name, though a built-in rubric be written out and so renamed."""
    return rubrics.get(part) or rubrics[main]


COLLECT = "collect FILE"


def next_for_readers(store: Store, waiting: list[str]) -> str:
    """The command that these readers need next."""
    if not waiting:
        return "review" if open_pilot(store) else "stats"
    # A first sheet would deal too, but is refused if the deal gives its reader nothing.
    undealt = not (latest(store, Kind.DEAL) or open_pilot(store))
    if needs_dealing(store) or (undealt and set(waiting) & set(store.study.dealt_readers)):
        return "deal"
    people = (reader for reader in waiting if reader not in store.study.judges)
    if any(batch["rows"] for reader in people for batch in unsent_batches(store, reader)):
        return "sheet --all"
    for reader in waiting:
        if reader in store.study.judges:
            return f"judge --reader {shell_word(reader)}"
        if not _was_mailed(store, reader):
            return f"mark --reader {shell_word(reader)}"
    return COLLECT


def _was_mailed(store: Store, reader: str) -> bool:
    """Whether the reader's latest rows went out in a file, and have not been handed in."""
    batch, hand_in = (latest(store, kind, reader=reader) for kind in (Kind.BATCH, Kind.HAND_IN))
    if not batch or (hand_in and hand_in.data["batch"] in (None, batch.data["batch"])):
        return False
    return not sheet_path(store, reader).exists()
