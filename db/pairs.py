"""Pairs of responses, for a study that is read side by side."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple

from blindmark.db import chain
from blindmark.db.store import Store
from blindmark.errors import BadInput, suggest
from blindmark.sheets.codec import Key, stored_under
from blindmark.study.pairs import Contender, new_pairs
from blindmark.study.study_file import STUDY_FILE

_HELD = """
    SELECT min(a, b), max(a, b), one.model, other.model FROM pairs
    CROSS JOIN attempts AS one ON one.pk = a CROSS JOIN attempts AS other ON other.pk = b
"""
# An item that came with pairs of its own is left as it came, even if each had an empty side.
_CONTENDERS = """
    SELECT item, pk, model, condition, repetition, text FROM open_responses
    WHERE item NOT IN (
        SELECT item FROM pairs CROSS JOIN attempts ON attempts.pk = a WHERE pairs.origin = 'import'
        UNION SELECT value FROM events, json_each(data, '$.unpaired') WHERE kind = 'import')
    ORDER BY item
"""


class PairRow(NamedTuple):
    """`attempt` and `key` are what a verdict on the pair is stored under."""

    attempt: int
    key: str
    item: str
    a: int
    b: int


def add_pairs(
    store: Store, pairs: Iterable[tuple[int, int]], origin: Literal["made", "import"]
) -> list[PairRow]:
    """Append those of these pairs of attempts that are new, and give the row of every one.

    A pair that is held already keeps the order that it had.
    """
    given = [((max(pair), min(pair)), pair) for pair in pairs]
    with store.writing():
        query = "SELECT max(a, b), min(a, b), a, b FROM pairs"
        held = {(later, earlier): (a, b) for later, earlier, a, b in store.conn.execute(query)}
        before = len(held)
        for ends, pair in given:
            held.setdefault(ends, pair)
        chain.append(store, "pairs", (("", (*pair, origin)) for pair in [*held.values()][before:]))
        return [row_of(store, *held[ends]) for ends, _ in given]


def row_of(store: Store, a: int, b: int) -> PairRow:
    item, key = store.conn.execute(
        "SELECT item, key FROM attempts CROSS JOIN current_items AS now ON now.id = item"
        " WHERE attempts.pk = ?",
        (a,),
    ).fetchone()
    return PairRow(*stored_under(key, (a, b)), item, a, b)


def due_pairs(store: Store) -> list[tuple[int, int]]:
    """The pairs that are yet to be made. They wait for a sheet, when most responses are in."""
    if not store.study.side_by_side or store.seen("pairs") == _basis(store):
        return []
    held = {(a, b): (one, other) for a, b, one, other in store.conn.execute(_HELD)}
    items = (
        (item, [Contender._make(row[1:]) for row in rows])
        for item, rows in groupby(store.conn.execute(_CONTENDERS), itemgetter(0))
    )
    return list(new_pairs(store.study.pairing, store.secret, items, held))


def make_pairs(store: Store) -> None:
    """Call it before the rows of `markable` are given out. It does nothing in other studies."""
    if store.study.side_by_side and store.seen("pairs") != _basis(store):
        with store.writing():
            add_pairs(store, due_pairs(store), "made")
            store.see("pairs", _basis(store))


def _basis(store: Store) -> str:
    lengths = [store.length(table) for table in ("attempts", "items")]
    return repr((lengths, sorted(store.left_out), store.study.pairing))


def pairing_fault(store: Store) -> BadInput | None:
    """Why some model, or every one, is in no pair."""
    if not store.study.side_by_side:
        return None
    paired = {pk for pair in due_pairs(store) for pk in pair}
    paired.update(pk for pair in store.conn.execute("SELECT a, b FROM pairs") for pk in pair)
    models: dict[str, bool] = {}
    for pk, model in store.conn.execute("SELECT pk, model FROM open_responses ORDER BY model"):
        models[model] = models.get(model) or pk in paired
    baseline = store.study.pairing.baseline
    if models and baseline and baseline not in models:
        cause = f'the baseline "{baseline}" has no response to set beside the others'
        return BadInput(cause, where="[pairing]", fix=suggest(baseline, models))
    if models and not any(models.values()):
        return BadInput(
            "there is no pair to mark: no item was answered by two models in the same condition",
            fix="Add another model's responses, or bring pairs with `blindmark import pairs FILE`.",
        )
    if alone := [model for model, is_paired in models.items() if not is_paired]:
        why = "Its items have their pairs already, or no other response in the same condition."
        return BadInput(f"no pair has a response by {', '.join(alone)}", fix=why)
    return None


def check_way_of_reading(store: Store) -> None:
    """Refuse to go on in pairs where marks were given singly, or the other way round."""
    in_pairs = store.one(f"SELECT {Key().is_pair} FROM marks ORDER BY pk LIMIT 1")
    if in_pairs is not None and in_pairs != store.study.side_by_side:
        raise BadInput(
            f"readers have marked {'pairs' if in_pairs else 'single responses'}, "
            f"and the rubric is {'no longer' if in_pairs else 'now'} side by side",
            where=store.folder / STUDY_FILE,
            fix="Put the rubric back. To read the responses both ways, use a second study.",
        )
