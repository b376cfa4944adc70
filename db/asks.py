"""What is still to ask, what waits on a batch or a quota, and which model answered."""

import hashlib
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from blindmark.db.attempts import Attempt, add_attempts, ask_id, is_final
from blindmark.db.items import decode_item
from blindmark.db.store import Store
from blindmark.study.asks import Ask, conditions_for, lacks, takes_part
from blindmark.study.items import UNSCORED, Item
from blindmark.study.models import Model, same_model
from blindmark.study.providers import AZURE
from blindmark.study.statuses import Status
from blindmark.text import count, storable

# These say nothing of the ask itself, so the next run simply sends it again.
UNSETTLED = frozenset(
    (
        Status.PASSING_FAULT,
        Status.RATE_LIMITED,
        Status.QUOTA_SPENT,
        Status.ACCOUNT_BLOCKED,
        Status.MODEL_UNAVAILABLE,
    )
)
_LAST = "id, number, status, origin, text IS NOT NULL"
_AT_ONCE = 200
# An ask's item, model, condition and repetition.
_Place = tuple[str, str, str, int]


class Last(NamedTuple):
    """An ask's latest attempt."""

    id: str
    number: int
    status: str
    origin: str
    has_text: bool

    def is_response(self, store: Store) -> bool:
        return (self.status, self.has_text) in store.scored

    def is_final(self, store: Store) -> bool:
        return is_final(store, self.id, self.status, self.has_text)

    def is_due(self, store: Store, retry_failed: bool) -> bool:
        """Whether a run should send the ask again."""
        if retry_failed:
            return self.origin != "capture" and not self.is_final(store)
        return self.status in UNSETTLED and self.origin not in ("import", "capture")


@dataclass
class AskCount:
    """One model in one condition. `failed` counts asks that ended in no response, by class.

    Some of those are also among `to_ask`, which a run would send. `unfinished` counts the
    responses that are blank or cut off.
    """

    model: str
    condition: str
    planned: int = 0
    responses: int = 0
    to_ask: int = 0
    failed: Counter[str] = field(default_factory=Counter)
    unfinished: Counter[str] = field(default_factory=Counter)


def _last_attempts(store: Store, asks: Sequence[_Place]) -> dict[_Place, Last]:
    """For each of these asks that has had one. A query for each would take several times longer."""
    found: dict[_Place, Last] = {}
    for start in range(0, len(asks), _AT_ONCE):
        some = asks[start : start + _AT_ONCE]
        places = ", ".join(["(?, ?, ?, ?)"] * len(some))
        rows = store.conn.execute(
            f"WITH ask (item, model, condition, repetition) AS (VALUES {places})"
            f" SELECT ask.*, {_LAST} FROM ask CROSS JOIN attempts"
            " USING (item, model, condition, repetition) ORDER BY number",
            [value for ask in some for value in ask],
        )
        found |= {row[:4]: Last(*row[4:]) for row in rows}
    return found


def last_detail(store: Store, model: str, status: str) -> str | None:
    query = "SELECT detail FROM asks WHERE model = ? AND status = ? ORDER BY pk DESC"
    detail: str | None = store.one(query, model, status)
    return detail


def last_capture(store: Store, model: str) -> tuple[str | None, str | None]:
    """The plan and the model shown at an app's latest capture."""
    query = "SELECT plan, served_model FROM attempts WHERE model = ? AND origin = 'capture'"
    return store.conn.execute(f"{query} ORDER BY pk DESC", (model,)).fetchone() or (None, None)


def first_requests(store: Store) -> list[tuple[str, str, int, int, str, str, int]]:
    """The first request that each model answered in each condition."""
    return store.conn.execute(
        "SELECT model, condition, repetition, version, request, origin, min(pk) FROM attempts"
        " WHERE origin IN ('run', 'batch') AND status = 'ok' AND request IS NOT NULL GROUP BY 1, 2"
    ).fetchall()


def spent(store: Store) -> tuple[float, int]:
    """The dollars spent on asks, and how many attempts had a price."""
    query = "SELECT total(cost), count(cost) FROM attempts WHERE origin IN ('run', 'batch')"
    dollars, priced = store.conn.execute(query).fetchone()
    return dollars, priced


def record_attempts(store: Store, attempts: Sequence[Attempt]) -> int:
    """Append each as the next try at its ask, under the id that the ask already has.

    One whose ask has a response by now is passed over. Returns how many were added.
    """
    asks = [(each.item, each.model, each.condition, each.repetition) for each in attempts]
    with store.writing():
        lasts, fresh = _last_attempts(store, asks), []
        for ask, each in zip(asks, attempts, strict=True):
            last = lasts.get(ask)
            if not (last and last.is_final(store)):
                id, number = (last.id, last.number + 1) if last else (ask_id(*ask), 1)
                fresh.append(replace(each, id=id, number=number))
                lasts[ask] = Last(id, number, each.status, each.origin, each.text is not None)
        return len(add_attempts(store, fresh))


class Queue:
    """The planned asks, made as they are needed, so that memory does not grow with them.

    Items come in a seeded order, so a run that stops early has a fair sample of the bank.
    """

    def __init__(
        self, store: Store, models: Sequence[Model] | None = None, *, retry_failed: bool = False
    ) -> None:
        self.store = store
        self.models = store.study.models if models is None else models
        self._retry_failed = retry_failed
        seed = store.study.seed
        store.conn.create_function(
            "rank_of", 1, lambda id: hashlib.sha256(f"{seed} {id}".encode()).digest()[:8]
        )
        query = "SELECT pk FROM current_items WHERE origin <> 'removed' ORDER BY rank_of(id), id"
        self.versions = array("q", (pk for (pk,) in store.conn.execute(query)))

    def items(self) -> Iterator[tuple[int, Item]]:
        return (each for some in self._in_lots() for each in some)

    def _in_lots(self) -> Iterator[list[tuple[int, Item]]]:
        query = "SELECT pk, body FROM json_each(?) AS lot CROSS JOIN items ON pk = lot.value"
        for start in range(0, len(self.versions), _AT_ONCE):
            lot = str(self.versions[start : start + _AT_ONCE].tolist())
            yield [(pk, decode_item(body)) for pk, body in self.store.conn.execute(query, (lot,))]

    def item_at(self, version: int) -> Item:
        return decode_item(self.store.one("SELECT body FROM items WHERE pk = ?", version))

    def planned(self, model: Model) -> Iterator[list[tuple[Ask, Last | None]]]:
        """For each repetition and item, the model's asks in every condition, and how they stand."""
        study, name = self.store.study, model.name
        for rep in range(1, study.repetitions + 1):
            for lot in self._in_lots():
                groups = [
                    {
                        (item.id, name, each, rep): Ask(item, pk, model, each, rep)
                        for each in conditions_for(study, name, item, rep)
                    }
                    for pk, item in lot
                ]
                lasts = _last_attempts(self.store, [place for group in groups for place in group])
                for group in groups:
                    yield [(ask, lasts.get(place)) for place, ask in group.items()]

    def due(self, model: Model) -> Iterator[tuple[int, list[tuple[Ask, Last | None]]]]:
        """The groups of `planned` that have something to send, each with its turn."""
        for turn, group in enumerate(self.planned(model)):
            if due := [(ask, last) for ask, last in group if self._is_due(last)]:
                yield turn, due

    def _is_due(self, last: Last | None) -> bool:
        return last is None or last.is_due(self.store, self._retry_failed)

    def cells(self) -> list[AskCount]:
        """How far each model has got in each of its conditions."""
        study = self.store.study
        cells = {
            (model.name, name): AskCount(model.name, name)
            for model in self.models
            for name in study.ask
            if takes_part(model.name, study.conditions[name])
        }
        for model in self.models:
            for group in self.planned(model):
                for ask, last in group:
                    cell = cells[model.name, ask.condition]
                    cell.planned += 1
                    cell.to_ask += self._is_due(last)
                    if last and last.is_response(self.store):
                        cell.responses += 1
                        if last.status != Status.OK and (
                            last.status == Status.CUT_OFF or not last.has_text
                        ):
                            cell.unfinished[last.status] += 1
                    elif last:
                        cell.failed[last.status] += 1
        return list(cells.values())

    def left_out(self) -> dict[str, dict[str, int]]:
        """For each condition that some items cannot be asked in, how many lack what."""
        study = self.store.study
        found: dict[str, Counter[str]] = {name: Counter() for name in study.ask}
        for _, item in self.items():
            for name in () if UNSCORED in item.tags else study.ask:
                if lacking := lacks(item, study.conditions[name]):
                    found[name][lacking] += 1
        return {name: dict(counts) for name, counts in found.items() if counts}


_FIELDS = ("item", "version", "model", "maker", "condition", "repetition", "options", "request")


def remember_batched(store: Store, custom_id: str, request: str, about: dict[str, Any]) -> None:
    """`about` holds the fields of an attempt that say what was asked."""
    with store.writing():
        store.conn.execute(
            f"REPLACE INTO batched VALUES (:custom_id, :{', :'.join(_FIELDS)})",
            {**about, "custom_id": custom_id, "request": request},
        )


def batched_ask(store: Store, custom_id: str) -> dict[str, Any] | None:
    query = f"SELECT {', '.join(_FIELDS)} FROM batched WHERE custom_id = ?"
    row = store.conn.execute(query, (storable(custom_id),)).fetchone()
    return dict(zip(_FIELDS, row, strict=True)) if row else None


def has_result(store: Store, attempt: Attempt) -> bool:
    """Whether this very result was imported before."""
    ask = (attempt.item, attempt.model, attempt.condition, attempt.repetition)
    query = (
        "SELECT 1 FROM attempts WHERE item = ? AND model = ? AND condition = ? AND repetition = ?"
        " AND reply = ?"
    )
    return bool(store.one(query, *ask, attempt.reply))


def awaited(store: Store) -> int:
    """How many asks were written to a batch and have no attempt yet."""
    query = (
        "SELECT count(*) FROM (SELECT item, model, condition, repetition FROM batched AS b"
        " WHERE NOT EXISTS (SELECT 1 FROM attempts WHERE (item, model, condition, repetition)"
        " = (b.item, b.model, b.condition, b.repetition)) GROUP BY 1, 2, 3, 4)"
    )
    return int(store.one(query))


@dataclass(frozen=True)
class Pause:
    """`until` is in seconds since 1970."""

    model: str
    until: float
    status: Status
    detail: str


def pauses_in_force(store: Store, models: Iterable[Model] | None = None) -> list[Pause]:
    """A pause lapses when its time comes, or when its model moves to another endpoint or key."""
    models = store.study.models if models is None else models
    accounts = {model.name: model.account for model in models}
    rows = store.conn.execute(
        "SELECT model, account, until, status, detail FROM pauses WHERE until > ? ORDER BY model",
        (time.time(),),
    )
    return [
        Pause(model, until, Status(status), detail)
        for model, account, until, status, detail in rows
        if accounts.get(model) == account
    ]


def set_pause(store: Store, model: Model, until: float, status: Status, detail: str) -> None:
    with store.writing():
        row = (model.name, model.account, until, status.value, detail)
        store.conn.execute("REPLACE INTO pauses VALUES (?, ?, ?, ?, ?)", row)


def lift_pause(store: Store, model: str) -> None:
    with store.writing():
        store.conn.execute("DELETE FROM pauses WHERE model = ?", (model,))


_SENT = "origin IN ('run', 'batch') AND status IN ('ok', 'refused', 'cut_off', 'empty')"
_CAP = (
    "coalesce(json_extract(request, '$.max_tokens'),"
    " json_extract(request, '$.max_completion_tokens'))"
)


def serving_warnings(store: Store) -> list[str]:
    """One line for each model that was swapped, that changed, or whose token cap was ignored."""
    return [*_swapped(store), *_over_cap(store)]


def _swapped(store: Store) -> list[str]:
    rows = store.conn.execute(
        "SELECT model, json_extract(request, '$.model'), served_model, count(*) FROM attempts"
        f" WHERE {_SENT} AND served_model IS NOT NULL AND json_valid(request) GROUP BY 1, 2, 3"
    )
    # Azure is asked for a deployment, and replies with the name of the model behind it.
    deployed = {model.name for model in store.study.models if model.provider is AZURE}
    lines = []
    names: dict[str, list[str]] = defaultdict(list)
    for model, asked, served, n in rows:
        if not (model in deployed or same_model(str(asked), served)):
            replies = count(n, "reply", "replies")
            lines.append(
                f'{model}: asked for "{asked}", but "{served}" served {replies}.'
                " Check the model's id, and what the server has loaded."
            )
        elif not any(
            same_model(served, seen) and same_model(seen, served) for seen in names[model]
        ):
            names[model].append(served)
    for model, served in names.items():
        if len(served) > 1:
            lines.append(f"{model}: more than one version answered ({', '.join(served)}).")
    return lines


def _over_cap(store: Store) -> list[str]:
    rows = store.conn.execute(
        f"SELECT model, {_CAP} AS cap, count(*), max(tokens_out) FROM attempts"
        f" WHERE {_SENT} AND json_valid(request) AND tokens_out > {_CAP} GROUP BY 1, 2"
    )
    return [
        f"{model}: the token cap of {cap} was ignored in {count(n, 'reply', 'replies')}"
        f" (the longest has {most:,} tokens). Servers differ in whether they heed max_tokens"
        " or max_completion_tokens."
        for model, cap, n, most in rows
    ]
