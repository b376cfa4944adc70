"""Recording attempts, and what can be asked of them without showing a mark."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple

from blindmark.db import chain
from blindmark.db.items import current_items
from blindmark.db.rounds import note_arrival
from blindmark.db.store import COUNTED, Store
from blindmark.sheets.codec import attempts_in
from blindmark.study.conditions import listed_options, shuffle_options
from blindmark.study.statuses import Status

UNKNOWN_MODEL = "unknown"


class Attempt(Struct, frozen=True):
    """One try at an ask, in the order of `chain.COLUMNS`. Whatever is unknown is None.

    `version` is the item as it was asked. `options` is a JSON list of the options as shown, and
    None for an open ask. `text` is None unless something was said. `served_model` is the model that
    the reply named, or that an app showed. `detail` says why an attempt failed. All text must be
    `storable`.
    """

    id: str
    number: int
    item: str
    version: int
    model: str
    maker: str | None
    condition: str
    repetition: int
    origin: Literal["run", "batch", "capture", "import"]
    at: str
    status: str
    http_status: int | None = None
    finish_reason: str | None = None
    served_model: str | None = None
    provider: str | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    cost: float | None = None
    seconds: float | None = None
    app: str | None = None
    plan: str | None = None
    web_search: bool | None = None
    options: str | None = None
    text: str | None = None
    reasoning: str | None = None
    detail: str | None = None
    request: str | None = None
    headers: str | None = None
    reply: str | None = None


def ask_id(item: str, model: str, condition: str, repetition: int) -> str:
    """The id of an ask that was given none. It is the same on any machine."""
    ask = json.dumps([item, model, condition, repetition])
    return "r" + hashlib.sha256(ask.encode()).hexdigest()[:15]


def add_attempts(store: Store, attempts: Iterable[Attempt]) -> range:
    """Append attempts, and return their primary keys."""
    attempts, salt = list(attempts), store.salt
    with store.writing():
        if any(each.text is not None for each in attempts):
            note_arrival(store)
        return chain.append(store, "attempts", ((salt(it.item), astuple(it)) for it in attempts))


def distinct(store: Store, column: Literal["model", "maker", "condition", "item"]) -> list[str]:
    """Every name in one column of the attempts, in order."""
    rows = store.conn.execute(f"SELECT DISTINCT {column} FROM attempts ORDER BY 1")
    return [name for (name,) in rows]


def responses(store: Store, *columns: str, choices: bool = False) -> Iterable[Any]:
    """These columns of each response that is scored, or only of the choices in the results."""
    where = f"WHERE options IS NOT NULL AND {COUNTED}" if choices else ""
    return store.conn.execute(f"SELECT {', '.join(columns)} FROM responses {where} ORDER BY pk")


def ask_counts(store: Store) -> Iterable[tuple[str, str, str, bool, int]]:
    """The asks in the results, by model, condition, last status and whether they have text."""
    columns = "model, condition, status, text IS NOT NULL, count(*)"
    return store.conn.execute(f"SELECT {columns} FROM asks WHERE {COUNTED} GROUP BY 1, 2, 3, 4")


def count_responses(store: Store) -> int:
    return int(store.one("SELECT count(*) FROM responses"))


def failed_asks(store: Store) -> Iterable[tuple[str, str, str, int, str]]:
    query = "SELECT item, model, condition, repetition, status FROM asks WHERE status <> 'ok'"
    return store.conn.execute(query)


def recorded_names(store: Store) -> set[str | None]:
    """Every name that an attempt gives a model, its maker or its app."""
    rows = store.conn.execute("SELECT DISTINCT model, maker, served_model, app FROM attempts")
    return {name for names in rows for name in names}


def unscored_responses(store: Store) -> dict[int, str]:
    """The ids of the responses to items tagged `unscored`, by primary key."""
    where = "item IN (SELECT id FROM current_items WHERE unscored)"
    return dict(
        store.conn.execute(f"SELECT pk, id FROM responses WHERE {where} ORDER BY item, model, id")
    )


def any_response_before(store: Store, at: str) -> bool:
    return bool(store.one("SELECT 1 FROM responses WHERE at < ? LIMIT 1", at))


def conditions_asked_here(store: Store) -> set[str]:
    """Those in which blindmark did all the asking."""
    query = "SELECT condition FROM attempts GROUP BY 1 HAVING min(origin IN ('run', 'batch'))"
    return {name for (name,) in store.conn.execute(query)}


def most_options(store: Store) -> int:
    return store.one("SELECT max(json_array_length(options)) FROM attempts") or 0


def outdated_choices(store: Store) -> int:
    """How many choices were asked under a key that their item no longer has."""
    query = """
        SELECT count(*) FROM responses WHERE options IS NOT NULL AND version IN (
            SELECT old.pk FROM items AS old JOIN current_items AS new USING (id)
            WHERE json_extract(old.body, '$.checked', '$.myth')
                <> json_extract(new.body, '$.checked', '$.myth'))
    """
    return int(store.one(query))


def fixed_orders(store: Store) -> dict[str, dict[str, list[str]]]:
    """For each condition that showed every item in one order only: that order, by item."""
    orders: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    varied, unseeded = set(), set()
    items = current_items(store)
    for name, item, model, repetition, options, variety in store.conn.execute(
        "SELECT condition, item, model, repetition, options, count(DISTINCT options) FROM attempts"
        " WHERE origin = 'import' AND options IS NOT NULL GROUP BY condition, item"
    ):
        orders[name][item] = shown = json.loads(options)
        condition = store.study.conditions.get(name)
        listed = (listed_options(items[item].item, condition) if condition else None) or []
        seeded = shuffle_options(listed, store.study.seed, item, model, name, repetition)
        if variety > 1:
            varied.add(name)
        if shown != seeded:
            unseeded.add(name)
    return {name: orders[name] for name in unseeded - varied}


def response_lengths(store: Store) -> dict[int, int]:
    """In characters, by primary key."""
    return dict(store.conn.execute("SELECT pk, length(text) FROM responses"))


def piloted_asks(store: Store) -> Iterable[tuple[str, str, str, int]]:
    """The item, model, condition and repetition of each response that a pilot used."""
    used = [
        pk for (name,) in store.conn.execute("SELECT name FROM piloted") for pk in attempts_in(name)
    ]
    where = "pk IN (SELECT value FROM json_each(?))"
    query = f"SELECT item, model, condition, repetition FROM attempts WHERE {where}"
    return store.conn.execute(query, [json.dumps(used)])


def unfinished(store: Store) -> dict[int, str]:
    """The status of each response that is blank or cut off, by its primary key."""
    # Rows that an earlier release cut off were issued as they are.
    cut_off = "0" if store.is_earlier else "status = 'cut_off'"
    query = f"SELECT pk, status FROM responses WHERE status <> 'ok' AND (text = '' OR {cut_off})"
    return dict(store.conn.execute(query))


def is_in_use(store: Store, id: str) -> bool:
    """Whether an ask's last attempt has been issued, marked or paired."""
    query = """
        SELECT 1 FROM attempts WHERE id = ? AND (pk IN (SELECT attempt FROM issued)
            OR pk IN (SELECT attempt FROM marks)
            OR pk IN (SELECT a FROM pairs UNION SELECT b FROM pairs))
    """
    return bool(store.one(query, id))


def is_final(store: Store, id: str, status: str, has_text: bool) -> bool:
    """Whether an ask is past asking again. A blank or cut-off reply is not, until it is in use."""
    if has_text and status in (Status.OK, Status.REFUSED):
        return True
    return (status, has_text) in store.scored and is_in_use(store, id)
