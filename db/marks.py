"""Recording marks. Which of them stand is the store's `standing` view."""

from collections.abc import Iterable
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from blindmark.db import chain
from blindmark.db.changes import Rubrics, note_wording, rubrics_of
from blindmark.db.events import Kind, history
from blindmark.db.rounds import attempts_by_round, round_of, round_seen, rounds_of
from blindmark.db.store import Store
from blindmark.sheets.codec import SAID, said_in, verdict_saying
from blindmark.sheets.rows import Verdict


class MarkRecord(Struct, frozen=True):
    """A verdict as the store has it. The three fields after `key` are the codec's `SAID`."""

    attempt: int
    item: str
    reader: str
    key: str
    mark: str | None
    slips: str | None = None
    answers: str | None = None
    note: str | None = None
    flagged: bool = False
    judge: str | None = None
    entry: str | None = None
    at: str | None = None
    seconds: float | None = None
    detail: str | None = None
    late: bool = False

    @property
    def verdict(self) -> Verdict:
        """Its answers."""
        return verdict_saying(self.mark, self.slips, self.answers)

    def saying(self, verdict: Verdict) -> "MarkRecord":
        """With another verdict's answers."""
        return replace(self, **dict(zip(SAID, said_in(verdict), strict=True)))


_ITEM, _CHAINED = attrgetter("item"), attrgetter(*" ".join(chain.COLUMNS["marks"]).split())


def add_verdicts(
    store: Store, verdicts: Iterable[MarkRecord], rubrics: Rubrics | None = None
) -> int:
    """Append verdicts given under `rubrics`, or else today's, and return how many were late.

    A verdict is late when it follows a mark that the researcher has already been shown.
    """
    verdicts = list(verdicts)
    with store.writing():
        if looks := history(store, Kind.LOOK):
            shown, last = max(each.data["marks"] for each in looks), max(map(round_seen, looks))
            rounds = rounds_of(store)
            verdicts = [
                replace(each, late=each.late or _was_shown(store, each, shown))
                if round_of(rounds, "attempts", each.attempt) <= last
                else each
                for each in verdicts
            ]
        rows = zip(map(store.salt, map(_ITEM, verdicts)), map(_CHAINED, verdicts), strict=True)
        if added := chain.append(store, "marks", rows):
            note_wording(store, rubrics or rubrics_of(store.study), after=added.start - 1)
    return sum(map(attrgetter("late"), verdicts))


def _was_shown(store: Store, verdict: MarkRecord, shown: int) -> bool:
    mark = store.one(
        "SELECT mark FROM carried WHERE reader = ? AND attempt = ? AND key = ? AND pk <= ?"
        " AND NOT late ORDER BY pk DESC LIMIT 1",
        verdict.reader,
        verdict.attempt,
        verdict.key,
        shown,
    )
    return mark is not None


def standing_marks(store: Store) -> int:
    return int(store.one("SELECT count(mark) FROM standing"))


def looked_between(store: Store, first: str, second: str) -> set[int]:
    """The rounds in which the first reader's marks were seen before the second had given all."""
    looks = [each.data["marks"] for each in history(store, Kind.LOOK)]
    query = """
        SELECT min(iif(reader = ?1, pk, NULL)), max(iif(reader = ?2, pk, NULL)) FROM standing
        WHERE reader IN (?1, ?2) AND NOT reused AND attempt > ?3 AND attempt <= ?4
    """
    found = set()
    for number, within in attempts_by_round(store).items():
        begun, ended = store.conn.execute(query, (first, second, *within)).fetchone()
        if begun and ended and any(begun <= look < ended for look in looks):
            found.add(number)
    return found


def looked_before_scores(store: Store, reader: str, metric: str) -> set[int]:
    """The rounds in which a reader's marks were seen before a metric's scores were all in."""
    looks, found = history(store, Kind.LOOK), set()
    imports = [e for e in history(store, Kind.IMPORT) if metric in e.data.get("metrics", ())]
    query = """
        SELECT min(pk) FROM standing
        WHERE reader = ? AND NOT reused AND attempt > ? AND attempt <= ?
    """
    for number, (after, last) in attempts_by_round(store).items():
        ended = max((e.pk for e in imports if e.data["metrics"][metric] <= last), default=0)
        seen = max((look.data["marks"] for look in looks if look.pk < ended), default=0)
        if 0 < (store.one(query, reader, after, last) or 0) <= seen:
            found.add(number)
    return found
