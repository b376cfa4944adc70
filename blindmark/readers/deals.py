"""Dealing rows out among the readers, from the secret. No name of a model can move a row."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, cycle, islice, zip_longest
from math import ceil
from typing import Any

from blindmark.db.blindfold import is_unblinded
from blindmark.db.changes import log_change
from blindmark.db.events import Kind, latest, log
from blindmark.db.issued import Markable
from blindmark.db.pairs import make_pairs
from blindmark.db.store import Store
from blindmark.db.teams import RowId, deal_basis, needs_dealing, rows_given, rows_marked
from blindmark.errors import BadInput
from blindmark.readers.batches import Stock, issue_batch
from blindmark.readers.reuse import note_reuse
from blindmark.sheets.codec import row_name
from blindmark.sheets.rows import token_for

# One model's rows, or two models' pairs, for one question. They go to the same readers, who
# can then show a gap.
Group = list[Markable]


@dataclass(frozen=True)
class Deal:
    """`added` has the rows that each reader gained, and `taken` those that each lost."""

    added: dict[str, int]
    taken: dict[str, int]


def groups_by_model(stock: Stock, name: str) -> list[list[Group]]:
    """The rows that are due, with models and groups in the order that the secret gives `name`."""
    models: dict[frozenset[str], dict[str, Group]] = defaultdict(lambda: defaultdict(list))
    for each in stock.shuffled(name):
        models[frozenset(one.model for one in each.row.responses)][each.row.item].append(each.row)
    return [list(groups.values()) for groups in models.values()]


def in_turn(models: list[list[Group]]) -> list[Group]:
    """A group from each model, then another from each, and so on."""
    return [group for groups in zip_longest(*models) for group in groups if group]


def rota(readers: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    """Every team of this size, once. Each is followed by its rotations, so any stretch is fair.

    >>> " ".join(map("".join, rota("abcd", 2)))
    'ab bc cd ad ac bd'
    """
    done, n = set(), len(readers)
    for first in combinations(range(n), size):
        for step in range(n):
            if (team := tuple(sorted((place + step) % n for place in first))) not in done:
                done.add(team)
                yield tuple(readers[place] for place in team)


class _Hands:
    """Who holds each row, and the changes that one deal makes to that."""

    def __init__(self, store: Store, withdrawn: list[int]) -> None:
        readers = store.study.dealt_readers
        self.withdrawn = set(withdrawn)
        self.given = {reader: rows_given(store, reader) for reader in readers}
        self.marked = {reader: rows_marked(store, reader) for reader in readers}
        self.added: dict[str, set[RowId]] = {reader: set() for reader in readers}
        self.taken: Counter[str] = Counter()
        self.holders: dict[RowId, set[str]] = defaultdict(set)
        self.knows: dict[str, set[str]] = defaultdict(set)  # by the row's name, under any key
        self.load: Counter[str] = Counter()
        self.together: Counter[frozenset[str]] = Counter()
        for reader, given in self.given.items():
            held = {row for row, pk in given.items() if pk not in self.withdrawn}
            for row in held | self.marked[reader]:
                self._hold(reader, row)

    def _hold(self, reader: str, row: RowId) -> None:
        self.together.update(frozenset((reader, other)) for other in self.holders[row])
        self.holders[row].add(reader)
        self.knows[row_name(*row)].add(reader)
        self.load[reader] += 1

    def give(self, reader: str, row: RowId) -> None:
        self._hold(reader, row)
        self.added[reader].add(row)
        self.withdrawn.discard(self.given[reader].get(row, 0))

    def can_take(self, reader: str, row: RowId) -> bool:
        held = reader in self.holders[row] and row in self.given[reader]
        return held and row not in self.marked[reader] and row not in self.added[reader]

    def take(self, reader: str, row: RowId) -> None:
        self.holders[row].remove(reader)
        self.withdrawn.add(self.given[reader][row])
        self.taken[reader] += 1
        self.load[reader] -= 1

    def fill(self, rows: list[RowId], readers: list[str], size: int) -> None:
        """Top up a group: from those who know it, and then from those with the least to do."""
        known = {reader for row in rows for reader in self.knows[row_name(*row)]}
        for row in rows:
            while len(held := self.holders[row]) < size:
                met = {r: sum(self.together[frozenset((r, h))] for h in held) for r in readers}
                free = (reader for reader in readers if reader not in held)
                reader = min(free, key=lambda r: (r not in known, self.load[r] + met[r]))
                self.give(reader, row)
                known.add(reader)

    def share_with(self, newcomers: list[str], groups: list[list[RowId]]) -> None:
        """Hand whole unmarked groups over, while the giver is left with more to mark."""
        spare: dict[str, list[list[RowId]]] = {reader: [] for reader in self.given}
        for rows in groups:
            for reader in self.holders[rows[0]].difference(newcomers):
                if all(self.can_take(reader, row) for row in rows):
                    spare[reader].append(rows)
        left = Counter({reader: sum(map(len, each)) for reader, each in spare.items()})
        while newcomers:
            giver = max(spare, key=left.__getitem__)
            taker = min(newcomers, key=self.load.__getitem__)
            if not spare[giver] or left[giver] <= self.load[taker]:
                return
            rows = spare[giver].pop()
            if not any(taker in self.holders[row] for row in rows):
                left[giver] -= len(rows)
                for row in rows:
                    self.take(giver, row)
                    self.give(taker, row)


def deal_rows(store: Store, *, without: Collection[str] = (), take_in: bool = False) -> Deal:
    """Give each row its readers, and issue the new rows. A row that is marked never moves.

    Readers `without` whom it is done leave for good. `take_in` admits those new to the study file.
    """
    study, size = store.study, store.study.readers_per_row or 0
    least, spare = int(size), Fraction(str(size)) % 1
    with store.writing():
        make_pairs(store)
        note_reuse(store)
        last, basis = latest(store, Kind.DEAL), deal_basis(store)
        if last and last.data["basis"] == basis and not (without or take_in):
            return Deal({}, {})
        first: dict[str, Any] = {
            "readers": study.dealt_readers,
            "left": [],
            "withdrawn": [],
            "turn": 0,
        }
        before = last.data if last else first
        left = sorted({*before["left"], *without})
        staying = [reader for reader in study.dealt_readers if reader not in left]
        joined = [reader for reader in staying if reader not in before["readers"]]
        readers = [reader for reader in staying if take_in or reader not in joined]
        if fault := _too_few(readers, size):
            raise fault
        readers.sort(key=lambda reader: token_for(store.secret, reader, "", "", "", 0))
        stock = Stock(store)
        hands, models = _Hands(store, before["withdrawn"]), groups_by_model(stock, "\ndeal")
        teams, turn = islice(cycle(rota(readers, least)), before["turn"], None), before["turn"]
        for rows in (_ids(group) for groups in models for group in groups):
            wanted = min(
                max(least, *(len(hands.knows[row_name(*row)]) for row in rows)), ceil(size)
            )
            if not any(hands.knows[row_name(*row)] for row in rows):
                turn += 1
                wanted += int(turn * spare) - int((turn - 1) * spare)  # 1.2 gives every fifth two
                for reader in next(teams):
                    for row in rows:
                        hands.give(reader, row)
            for reader in without:
                for row in (row for row in rows if hands.can_take(reader, row)):
                    hands.take(reader, row)
            hands.fill(rows, readers, wanted)
        joined = joined if take_in else []
        hands.share_with(joined, [_ids(group) for group in in_turn(models)])
        deal = Deal({r: len(rows) for r, rows in hands.added.items() if rows}, dict(hands.taken))
        leaving = [reader for reader in left if reader not in before["left"]]
        if deal.added or leaving or joined or not last or last.data["basis"] != basis:
            state = {"readers": readers, "left": left, "withdrawn": sorted(hands.withdrawn)}
            about = {"without": leaving, "joined": joined, "moved": hands.taken.total()}
            log(store, Kind.DEAL, private=None, basis=basis, turn=turn, **state, **about)
        if (leaving or joined) and is_unblinded(store):
            log_change(store, [f"rows were dealt again, to {json.dumps(sorted(readers))}"])
        for reader in readers:
            issue_batch(store, reader, hand=hands.added[reader], stock=stock)
    return deal


def dealing_fault(store: Store) -> BadInput | None:
    """Why the deal that is needed would be refused."""
    if not (needs_dealing(store) and (last := latest(store, Kind.DEAL))):
        return None
    staying = set(store.study.dealt_readers).difference(last.data["left"])
    return _too_few(staying, store.study.readers_per_row or 0)


def _too_few(readers: Collection[str], size: float) -> BadInput | None:
    if len(readers) >= size:
        return None
    return BadInput(
        f"each row needs {size:g} readers, and that leaves only {len(readers)}",
        fix="Add a reader to study.toml, and take them in with `blindmark deal`.",
    )


def _ids(group: Group) -> list[RowId]:
    return [(row.attempt, row.key) for row in group]
