"""The versions of a judge. The marks of its present one are in the store's `heeded` view."""

from dataclasses import dataclass

from blindmark.db.events import Kind, history
from blindmark.db.store import Store


@dataclass(frozen=True)
class JudgeVersion:
    """A judge's model and all that it is sent, as a `digest`.

    `event` last put it to use, for the marks that come `after` that one.
    """

    version: int
    digest: str
    model: str
    prompt: str
    after: int
    at: str
    event: int


def versions_of(store: Store, reader: str) -> list[JudgeVersion]:
    """In order of their last use, so the present one is last. Imported marks may have none."""
    found: dict[int, JudgeVersion] = {}
    for event in history(store, Kind.VERSION, reader=reader):
        about = {key: value for key, value in event.data.items() if key != "reader"}
        found.pop(about["version"], None)
        found[about["version"]] = JudgeVersion(**about, at=event.at, event=event.pk)
    return list(found.values())


def judges_marking(store: Store, reader: str) -> list[str]:
    """The models that gave the marks of a reader's present version."""
    query = "SELECT DISTINCT judge FROM heeded WHERE reader = ? AND judge || mark IS NOT NULL"
    return [name for (name,) in store.conn.execute(query, (reader,))]


def renewed(store: Store, reader: str) -> int:
    """The event at which the present version took over from another, or 0."""
    events = history(store, Kind.VERSION, reader=reader)
    return events[-1].pk if len(events) > 1 else 0


def looked_at_before(store: Store, reader: str, version: JudgeVersion | None = None) -> int:
    """How many marks had been looked at when a judge's version, or its present one, was written.

    Where the record has no version, the judge counts as written when its last mark came.
    """
    looks = history(store, Kind.LOOK)
    version = version or next(reversed(versions_of(store, reader)), None)
    query = "SELECT min(pk), max(pk) FROM marks WHERE reader = ? AND pk > ?"
    first, last = store.conn.execute(query, (reader, version.after if version else 0)).fetchone()
    seen = [look.data["marks"] for look in looks if not version or look.pk < version.event]
    # A version may have begun to mark under a release that did not record it.
    begun = first if version else last
    return max((marks for marks in seen if begun is None or marks < begun), default=0)


def marks_seen_by(store: Store, judge: str) -> list[tuple[int, str]]:
    """The serial and reader of each mark that was looked at before its version was recorded."""
    before = looked_at_before(store, judge) if versions_of(store, judge) else 0
    query = "SELECT subject, reader FROM standing WHERE pk <= ? AND judge IS NULL"
    return store.conn.execute(query, (before,)).fetchall()
