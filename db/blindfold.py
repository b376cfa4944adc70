"""How far each reader has got, and the gate that holds results back until all are done."""

from dataclasses import dataclass, field, replace

from blindmark.db.events import Event, Kind, history, latest, log
from blindmark.db.issued import count_markable
from blindmark.db.pairs import due_pairs
from blindmark.db.rounds import Round, rounds_of, stop_before
from blindmark.db.store import Store
from blindmark.db.teams import is_dealt, lacks_readers, needs_dealing, open_pilot, pilot_hand_ins
from blindmark.db.versions import renewed
from blindmark.display import Result
from blindmark.errors import HeldBack
from blindmark.sheets.codec import Key

_A_BREAK_SECONDS = 300


@dataclass(frozen=True)
class Progress(Result):
    """Counts only: nothing here tells what any mark was. `rows` is the reader's share.

    `pace` is their seconds for a row, breaks aside. One who has `left` had their rows dealt again.
    `marked` counts the marks that were `reused`, and both it and `rows` count repeats.
    """

    reader: str
    rows: int
    marked: int
    issued: bool
    handed_in: bool
    imported: bool
    pace: float | None = None
    left: bool = False
    reused: int = 0


def progress(store: Store) -> list[Progress]:
    rows = count_markable(store) + (0 if open_pilot(store) else len(due_pairs(store)))
    return [_progress(store, reader, rows) for reader in store.study.readers]


def _progress(store: Store, reader: str, rows: int) -> Progress:
    batch = latest(store, Kind.BATCH, reader=reader)
    hand_in = latest(store, Kind.HAND_IN, reader=reader)
    imported = hand_in is not None and hand_in.data["batch"] is None
    marked, share = _counts(store, reader)
    study, deal = store.study, latest(store, Kind.DEAL)
    if reader in study.dealt_readers and not (deal or imported or open_pilot(store)):
        rows = int(rows * (study.readers_per_row or 0) / len(study.dealt_readers))
    elif reader in study.dealt_readers or (batch and batch.data["sample"] < 1):
        rows = share
    pace = store.one(
        "SELECT sum(seconds) / count(DISTINCT attempt || key) FROM marks"
        " WHERE reader = ? AND seconds < ?",
        reader,
        _A_BREAK_SECONDS,
    )
    left = bool(deal and reader in deal.data["left"])
    handed_in = has_handed_in(store, reader)
    repeats, repeated = _repeats(store, reader)
    rows, marked, reused = rows + repeats, marked + repeated, count_reused(store, reader)
    return Progress(reader, rows, marked, bool(batch), handed_in, imported, pace, left, reused)


def count_reused(store: Store, reader: str, after: int = 0) -> int:
    """How many rows that are due, after this serial, have an earlier mark of the reader's."""
    query = """
        SELECT count(*) FROM links
        CROSS JOIN due ON (due.pk, due.key) = (links.attempt, links.key)
        CROSS JOIN blind ON (blind.reader, blind.attempt, blind.key) = (?1, due.pk, due.key)
        WHERE links.reader = ?1 AND reused AND serial > ?2
    """
    return int(store.one(query, reader, after))


def _repeats(store: Store, reader: str) -> tuple[int, int]:
    """The repeats that the reader has been given, and those that they have marked."""
    given = store.one(f"SELECT count(*) FROM issued WHERE reader = ? AND {Key().is_repeat}", reader)
    query = f"SELECT count(mark) FROM blind WHERE reader = ? AND {Key().is_repeat}"
    return given, given and store.one(query, reader)


def _counts(store: Store, reader: str) -> tuple[int, int]:
    """Of the rows that are due, those that the reader has marked, and those in their share."""
    marked, share = store.conn.execute(
        """
        SELECT count(mark), count(*) FROM (
            SELECT attempt, key, mark FROM blind WHERE reader = ?1 AND mark IS NOT NULL
            UNION ALL SELECT attempt, key, NULL FROM issued
            WHERE reader = ?1 AND pk NOT IN withdrawn AND NOT EXISTS (
                SELECT 1 FROM blind WHERE reader = ?1 AND attempt = issued.attempt
                    AND key = issued.key AND mark IS NOT NULL)
        ) AS own CROSS JOIN due ON (due.pk, due.key) = (own.attempt, own.key)
        """,
        (reader,),
    ).fetchone()
    return marked, share


def has_handed_in(store: Store, reader: str) -> bool:
    """Whether the reader is done: no later batch, response or change of key is waiting for them."""
    if pilot := open_pilot(store):
        return reader not in pilot.start.data["batches"] or reader in pilot_hand_ins(store, pilot)
    if due_pairs(store):
        return False
    hand_in = latest(store, Kind.HAND_IN, reader=reader)
    if renewed(store, reader) > (hand_in.pk if hand_in else 0):
        return not store.one("SELECT 1 FROM due LIMIT 1")
    later = _batches_since(store, reader, hand_in)
    deal = latest(store, Kind.DEAL) if reader in store.study.dealt_readers else None
    if deal and reader in deal.data["left"]:
        return True
    if hand_in and has_taken_back(store, reader, hand_in.data["batch"] or 0):
        return False
    if deal:
        if reader not in deal.data["readers"] or not is_dealt(store):
            return False
        marked, share = _counts(store, reader) if later else (0, 0)
        return not share or (marked == share and not any(batch.data["rows"] for batch in later))
    through = hand_in.data["through"] if hand_in else 0
    unread = """
        SELECT 1 FROM due WHERE serial > ?1 AND (pk, key) NOT IN (
            SELECT attempt, key FROM carried WHERE reader = ?2 AND reused)
        AND NOT EXISTS (SELECT 1 FROM marks WHERE (reader, attempt, key) = (?2, due.pk, due.key)
            AND entry IS NULL AND mark IS NOT NULL) LIMIT 1
    """
    if store.one(unread, through, reader):
        # In a team whose marks were imported, later rows may be the others' share.
        others = [each for each in store.study.readers if each != reader]
        wanted = int(store.study.readers_per_row or 2)
        if not hand_in or hand_in.data["batch"] or lacks_readers(store, others, wanted, through):
            return False
    if hand_in is None:
        return True
    return not (any(batch.data["rows"] for batch in later) or _has_outdated_marks(store, reader))


def has_taken_back(store: Store, reader: str, batch: int) -> bool:
    """Whether a person has left a row of their sheet, up to this batch, without its mark.

    Once the whole study has been seen, its results wait for nobody again.
    """
    if reader in store.study.judges or latest(store, Kind.LOOK, early=False):
        return False
    query = """
        SELECT 1 FROM blind CROSS JOIN issued USING (reader, attempt, key)
        CROSS JOIN due ON (due.pk, due.key) = (blind.attempt, blind.key)
        WHERE reader = ? AND mark IS NULL AND batch <= ? AND issued.pk NOT IN withdrawn
    """
    return bool(store.one(query, reader, batch))


def _batches_since(store: Store, reader: str, hand_in: Event | None) -> list[Event]:
    """Those of the main round that the reader has not handed in."""
    batches = history(store, Kind.BATCH, reader=reader)
    if hand_in and hand_in.data["batch"] is None:
        batches = [batch for batch in batches if batch.pk > hand_in.pk]
    elif hand_in:
        batches = batches[hand_in.data["batch"] :]
    return [batch for batch in batches if batch.data["through"]]


def _has_outdated_marks(store: Store, reader: str) -> bool:
    rekeyed = """
        SELECT 1 FROM items WHERE id IN (SELECT id FROM items GROUP BY id HAVING count(*) > 1)
        GROUP BY id HAVING count(DISTINCT key) > 1
    """
    if not store.one(rekeyed):
        return False
    return bool(
        store.one(
            f"""
            SELECT 1 FROM due AS row
            WHERE (SELECT max(key = row.key) FROM heeded WHERE reader = ? AND attempt = row.pk
                   AND {Key().name("attempt")} = {Key("row.key").name("row.pk")}) = 0
            """,
            reader,
        )
    )


def yet_to_hand_in(store: Store) -> list[str]:
    return [reader for reader in store.study.readers if not has_handed_in(store, reader)]


def waiting_for(store: Store) -> list[str]:
    """The readers that the results wait for: all of them, during a pilot."""
    return list(store.study.readers) if open_pilot(store) else yet_to_hand_in(store)


def is_unblinded(store: Store) -> bool:
    """Whether the researcher has been shown any mark."""
    return bool(store.one("SELECT 1 FROM events WHERE kind = ?", Kind.LOOK))


@dataclass(frozen=True)
class Unblinded:
    """A store whose marks may be shown. Whatever reads marks takes one, and `unblind` makes it.

    While a round is being read, the store stops `before` it.
    """

    store: Store
    before: Round | None = field(default=None, kw_only=True)

    def apart(self) -> "Unblinded":
        """The same on a connection of its own, for another thread. Close its store."""
        store = Store(self.store.path.parent, self.store.study)
        stop_before(store, self.before)
        return replace(self, store=store)


def for_checking(store: Store) -> Unblinded:
    """The marks without a look, for a caller that shows nothing of them that is new."""
    return Unblinded(store)


def stop_at_finished(store: Store) -> Round | None:
    """Have the store stop before the round that is being read, if those before it are finished."""
    for round in rounds_of(store)[:0:-1] if waiting_for(store) else ():
        stop_before(store, round)
        if not waiting_for(store):
            return round
        stop_before(store, None)
    return None


def unblind(store: Store, *, early: bool = False) -> Unblinded:
    """The gate before anything that shows marks. It records the look, or raises HeldBack.

    While a later round is being read, it gives the finished ones, and `store` reads only those.
    """
    stop_before(store, None)
    before = None if early else stop_at_finished(store)
    waiting = waiting_for(store)
    if not early and (pilot := open_pilot(store)):
        raise HeldBack(
            f"Results are held back for the main round: pilot round {pilot.number} is open.",
            fix="Once all have handed it in, `blindmark review` shows it and unblinds nothing. "
            "`blindmark pilot --end` ends it.",
        )
    if waiting and not early:
        counts = "; ".join(
            f"{each.reader} has marked {each.marked:,} of {each.rows:,}"
            for each in progress(store)
            if each.reader in waiting
        )
        counts = "there are new rows or readers to deal" if needs_dealing(store) else counts
        raise HeldBack(
            f"Results are held back until every reader has handed in: {counts}.",
            fix="`blindmark status` says what comes next. "
            "--early looks anyway, and every later report says so.",
        )
    if store.refused and not (early or latest(store, Kind.LOOK, early=False)):
        raise HeldBack(
            f"Results are held back: {store.refused[0]} was not collected, and after a look its "
            "marks would come too late to count.",
            fix="`blindmark collect` on it says what to do. If it is not wanted, move it away.",
        )
    # Taking a reader out of the study file does not make a look any less early.
    dropped = {name for change in history(store, Kind.CHANGE) for name in change.data["dropped"]}
    waiting += sorted(r for r in dropped - set(store.study.readers) if not has_handed_in(store, r))
    marks = store.length("marks")
    if not (marks or store.seen("results")) and store.length("attempts"):
        store.see("results", "shown")
    look = latest(store, Kind.LOOK)
    seen = {"early": bool(waiting), "marks": marks, "waiting": waiting}
    if (number := before.number - 1 if before else rounds_of(store)[-1].number) > 1:
        seen["round"] = number
    is_old = before and look and look.data["marks"] >= marks
    if (marks or waiting) and not is_old and (look is None or look.data != seen):
        log(store, Kind.LOOK, private=None, **seen)
    return Unblinded(store, before=before)
