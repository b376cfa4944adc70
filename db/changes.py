"""What changed in a study, sealed or not, and the rubric that each mark was given under."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

import msgspec

from blindmark.db.blindfold import Unblinded, has_handed_in, is_unblinded
from blindmark.db.events import Kind, history, latest, log
from blindmark.db.pairs import check_way_of_reading
from blindmark.db.store import Store
from blindmark.db.teams import main_round_began, pilot_rounds
from blindmark.errors import BadInput
from blindmark.rubric.rubric import Rubric
from blindmark.study.items import Item
from blindmark.study.settings import Study

Rubrics = Mapping[str, Rubric]
# These move no result, or only repeat another setting.
_NO_CHANGE = ("plan", "prompts", "judge_prompts")


def note_changes(
    store: Store, *, amended: Collection[str] = (), idle: Collection[str] = ()
) -> None:
    """Log how the settings and items differ from when the study was last opened.

    Every command passes here, so the usual case is quick. `amended` changes are logged already, and
    `idle` readers are not missed.
    """
    items = store.length("items")
    state = sha256(msgspec.json.encode((items, store.study))).hexdigest()
    if store.seen("changes") == state:
        return
    from blindmark.study.plan_form import plan_settings

    with store.writing():
        settings = {k: v for k, v in plan_settings(store.study).items() if k not in _NO_CHANGE}
        before = json.loads(store.seen("settings") or "null") or _first_basis(store, settings)
        if store.length("attempts"):
            known = set(amended)
            lines = [line for line in _differences(store, before, settings) if line not in known]
            readers = [name for name in before["settings"]["readers"] if name not in idle]
            log_change(store, lines, _dropped(store, readers))
        store.see("settings", json.dumps({"settings": settings, "items": items}))
        store.see("changes", state)


def log_change(store: Store, lines: list[str], dropped: list[str] | None = None) -> None:
    """`dropped` are readers who were taken out of the study before they had handed in."""
    if lines or dropped:
        # A study of choices alone has results to look at, and no marks.
        unblinded = is_unblinded(store) or bool(store.seen("results"))
        log(store, Kind.CHANGE, changes=lines, dropped=dropped or [], unblinded=unblinded)


def _first_basis(store: Store, settings: dict[str, Any]) -> dict[str, Any]:
    """A store that has kept no such notes still shows its items, and each batch's rubrics."""
    batches: dict[str, list[tuple[str, Rubrics]]] = {}
    for batch in history(store, Kind.BATCH):
        batches.setdefault(batch.data["reader"], []).append((batch.at, rubrics_in(batch.data)))
    last, now = None, rubrics_of(store.study)
    query = "SELECT pk, reader, entry, coalesce(at, '') FROM marks ORDER BY pk"
    for pk, reader, entry, at in () if latest(store, Kind.WORDING) else store.conn.execute(query):
        issued = batches[reader] if entry else [("", now)]
        rubrics = next((each for when, each in reversed(issued) if when <= at), issued[0][1])
        if rubrics is not last:
            note_wording(store, last := rubrics, after=pk - 1)
    looks = history(store, Kind.LOOK)
    query = "SELECT coalesce(max(pk), 0) FROM items WHERE ?1 IS NULL OR at <= ?1"
    sealed = latest(store, Kind.SEAL)
    return {
        "settings": settings,
        "items": store.one(query, looks[0].at if looks and not sealed else None),
    }


def _differences(store: Store, before: dict[str, Any], settings: dict[str, Any]) -> Iterator[str]:
    """A newly imported item is data, and no change."""
    from blindmark.db.sealed import secrets_of
    from blindmark.study.plan_changes import item_changes, setting_changes

    rows = store.conn.execute(
        """
        SELECT id, (SELECT iif(origin = 'removed', NULL, body) FROM items
                    WHERE id = new.id AND pk <= ?1 ORDER BY pk DESC) AS old,
            iif(origin = 'removed', NULL, body)
        FROM current_items AS new WHERE pk > ?1 AND (origin <> 'import' OR old IS NOT NULL)
        """,
        (before["items"],),
    ).fetchall()
    old, new = (
        {row[0]: msgspec.json.decode(row[side], type=Item) for row in rows if row[side]}
        for side in (1, 2)
    )
    if rows or before["settings"] != settings:
        secrets = secrets_of(store)
        yield from map(secrets.withhold, setting_changes(before["settings"], settings))
        yield from map(secrets.withhold, item_changes(old, new, secrets))


def _dropped(store: Store, readers: list[str]) -> list[str]:
    """One who was given nothing is not missed if another takes their place, nor after a pilot."""
    began = main_round_began(store) or (store.length("marks") and not pilot_rounds(store))
    at_work = "SELECT 1 FROM marks WHERE reader = ?1 UNION SELECT 1 FROM issued WHERE reader = ?1"
    fewer = len(store.study.readers) < len(readers)
    return [
        reader
        for reader in readers
        if began and reader not in store.study.readers
        if (fewer or store.one(at_work, reader)) and not has_handed_in(store, reader)
    ]


def former_readers(store: Store) -> dict[str, int]:
    """How many marks stand for each reader who is no longer in the study file."""
    names = {name for (name,) in store.conn.execute("SELECT DISTINCT reader FROM marks")}
    query = "SELECT count(mark) FROM blind JOIN due ON (due.pk, due.key) = (attempt, blind.key)"
    counts = {
        name: store.one(f"{query} WHERE reader = ?", name)
        for name in sorted(names - set(store.study.readers))
    }
    return {name: n for name, n in counts.items() if n}


def rubrics_of(study: Study) -> dict[str, Rubric]:
    parts = {study.main_part, *map(study.part_of, study.conditions)}
    return {part: study.rubric_of(part) for part in sorted(parts)}


def as_recorded(rubrics: Rubrics) -> dict[str, Any]:
    return dict(json.loads(msgspec.json.encode(rubrics)))


def rubrics_in(data: Mapping[str, Any]) -> dict[str, Rubric]:
    """Those that an event recorded."""
    return msgspec.convert(data["rubrics"], dict[str, Rubric])


def note_wording(store: Store, rubrics: Rubrics, after: int) -> None:
    """Record that the marks which follow this one were given under these rubrics."""
    last = latest(store, Kind.WORDING)
    if last is None or rubrics_in(last.data) != rubrics:
        log(store, Kind.WORDING, after=after, rubrics=as_recorded(rubrics))


def marks_by_wording(seen: Unblinded) -> list[tuple[str, Rubric, Counter[str]]]:
    """Each part and wording, oldest first, with each reader's count of marks that stand.

    It is empty if all were given under the rubrics as they are now.
    """
    store, now = seen.store, rubrics_of(seen.store.study)
    events = history(store, Kind.WORDING)
    starts, wordings = [e.data["after"] for e in events], [rubrics_in(e.data) for e in events]
    if all(each == now for each in wordings):
        return []
    # A mark that won a conflict was appended again, and keeps the wording of its first time.
    rows = store.conn.execute("""
        SELECT reader, condition, coalesce((SELECT min(pk) FROM marks WHERE reader = blind.reader
            AND attempt = blind.attempt AND entry = blind.entry), blind.pk)
        FROM due CROSS JOIN json_each(?) AS readers CROSS JOIN blind
        ON (reader, attempt, blind.key) = (readers.value, due.pk, due.key) WHERE mark IS NOT NULL
    """, (json.dumps(store.study.readers),))  # fmt: skip
    counts = Counter((bisect_left(starts, pk) - 1, name, reader) for reader, name, pk in rows)
    found: dict[tuple[str, bytes], tuple[str, Rubric, Counter[str]]] = {}
    for (place, condition, reader), n in sorted(counts.items()):
        part, then = store.study.part_of(condition), wordings[max(place, 0)]
        # The study's own rubric changes its name when a built-in one is written out.
        rubric = then.get(part) or next((then[p] for p in then if p not in now), now[part])
        wording = found.setdefault((part, msgspec.json.encode(rubric)), (part, rubric, Counter()))
        wording[2][reader] += n
    changed = {part for part, rubric, _ in found.values() if rubric != now[part]}
    return [each for each in found.values() if each[0] in changed]


def check_marks_fit(store: Store) -> None:
    """Refuse a rubric that has lost a mark which a reader gave, before anyone marks under it."""
    check_way_of_reading(store)
    now = rubrics_of(store.study)
    gone = {
        mark["name"]
        for event in history(store, Kind.WORDING)
        for part, rubric in event.data["rubrics"].items()
        for mark in rubric["marks"]
        if mark["name"] not in now.get(part, now[store.study.main_part]).names
    }
    query = """
        SELECT DISTINCT mark, condition FROM blind
        CROSS JOIN due ON (due.pk, due.key) = (attempt, blind.key)
        WHERE mark IN (SELECT value FROM json_each(?))
            AND reader IN (SELECT value FROM json_each(?))
    """
    values = (json.dumps(list(gone)), json.dumps(store.study.readers))
    for mark, condition in store.conn.execute(query, values) if gone else ():
        if mark not in now[store.study.part_of(condition)].names:
            raise BadInput(
                f'a reader has given the mark "{mark}", which its rubric no longer has',
                where=store.folder / "study.toml",
                fix="Put the mark back in the rubric, beside any new one that has been used. "
                "To say more of it, change its help. A new rubric needs a new study.",
            )


@contextmanager
def as_if_scored(seen: Unblinded, items: list[str]) -> Iterator[None]:
    """Within the block, this connection reads these items as if they were not tagged `unscored`."""
    conn = seen.store.conn
    names = ", ".join(seen.store.one("SELECT quote(?)", item) for item in items)
    conn.execute(f"""
        CREATE TEMP VIEW current_items AS
        SELECT pk, id, at, origin, key, unscored AND id NOT IN ({names}) AS unscored, link, body
        FROM main.current_items
    """)
    try:
        yield
    finally:
        conn.execute("DROP VIEW temp.current_items")
