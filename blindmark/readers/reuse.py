"""Sparing a reader the rows of a later round that they have marked before."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256

import msgspec

from blindmark.db.events import Kind, history, latest, log
from blindmark.db.imports import is_random_sample
from blindmark.db.issued import Markable, markable_rows
from blindmark.db.reuse import first_marks, rows_met
from blindmark.db.rounds import Round, is_looked_at, rounds_of
from blindmark.db.store import Store
from blindmark.sheets.codec import digest_of
from blindmark.study.models import without_round

# A row's attempt and key, the primary key of the mark that stands for it, and for a pair whether
# that mark's left is this row's b.
Link = tuple[int, str, int, bool | None]


def note_reuse(store: Store) -> None:
    """Record which marks stand for rows of the newest round, unless it has been looked at.

    Until a reader is issued the round, that follows any change to the rubric or to what is shown.
    """
    round = rounds_of(store)[-1]
    if not round.event or is_looked_at(store, round.number):
        return
    lengths = [store.length(table) for table in ("attempts", "items", "kept", "pairs")]
    versions = len(history(store, Kind.VERSION))
    state = sha256(msgspec.json.encode((lengths, versions, store.study))).hexdigest()
    if store.seen("reuse") == state:
        return
    with store.writing():
        alike = _alike(store, round)
        # Unchanged rows would be added to a sample that was drawn elsewhere, and bias it.
        for reader in (each for each in store.study.readers if not is_random_sample(store, each)):
            last = latest(store, Kind.REUSE, reader=reader, round=round.number)
            before: list[Link] = [tuple(row) for row in last.data["rows"]] if last else []
            batch = latest(store, Kind.BATCH, reader=reader)
            links = {link[:2]: link for link in _links(store, reader, round, alike)}
            if batch and batch.pk > round.event:
                links |= {link[:2]: link for link in before}
            if (rows := sorted(links.values())) != before:
                log(store, Kind.REUSE, reader=reader, round=round.number, rows=rows)
        store.see("reuse", state)
        store.load_reuse()


def _alike(store: Store, round: Round) -> list[tuple[list[Markable], list[Markable]]]:
    """The earlier rows and the round's own, for each text that an item has had in both."""
    found: dict[tuple[str, ...], tuple[list[Markable], list[Markable]]]
    found = defaultdict(lambda: ([], []))
    for row in markable_rows(store):
        texts = sorted(each.text for each in row.responses)
        found[row.item, *texts][row.attempt > round.before["attempts"]].append(row)
    return [both for both in found.values() if all(both)]


def _links(
    store: Store, reader: str, round: Round, alike: list[tuple[list[Markable], list[Markable]]]
) -> Iterator[Link]:
    """A mark is reused only if the row would look to its reader exactly as the first one did."""
    from blindmark.readers.panes import Presenter

    marks, met, part_of = (
        first_marks(store, reader, round),
        rows_met(store, reader),
        store.study.part_of,
    )
    presenter = Presenter(store, reader, [row for old, new in alike for row in (*old, *new)])

    def link(row: Markable, earlier: Markable) -> Link | None:
        mark = marks[earlier.attempt, earlier.key]
        now = presenter.row(mark.token or "", row, part_of(row.condition))
        if mark.token:
            same, turned = digest_of(now.row) == mark.digest, now.swapped
        else:
            then = presenter.row("", earlier, part_of(earlier.condition))
            same, turned = (now.row, now.swapped) == (then.row, then.swapped), None
        return (row.attempt, row.key, mark.pk, turned) if same else None

    for old, new in alike:
        marked, copies = [each for each in old if (each.attempt, each.key) in marks], Counter[str]()
        for row in (each for each in new if (each.attempt, each.key) not in met):
            # Copies take their own model's marks in turn, so that an unchanged run scores the same.
            own = [each for each in marked if without_round(each.model) == without_round(row.model)]
            turn = copies[row.model] % len(own or marked or [row])
            copies[row.model] += 1
            in_turn = (link(row, each) for each in (*(own or marked)[turn:], *marked))
            if found := next(filter(None, in_turn), None):
                yield found
