"""Asking a study's questions, and storing every attempt."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from blindmark.db.asks import Queue, lift_pause, pauses_in_force, record_attempts, set_pause, spent
from blindmark.db.attempts import Attempt
from blindmark.db.events import Kind, log
from blindmark.db.pictures import pictures_of
from blindmark.runner.lanes import Request, RequestGroup, Stop
from blindmark.runner.replies import Reply
from blindmark.runner.sender import Sender, Try
from blindmark.study.asks import Ask
from blindmark.study.models import Model
from blindmark.study.settings import Study
from blindmark.study.statuses import Status
from blindmark.text import now as stamp

Limit = Literal["limit", "cost", "unknown_cost"]


@dataclass
class RunCounts:
    """What one run did. `ended` counts asks by the class of their last attempt."""

    attempts: int = 0
    ended: Counter[str] = field(default_factory=Counter)
    responses: int = 0
    cost: float | None = None
    stops: dict[str, Stop] = field(default_factory=dict)
    stopped_by: Limit | Literal["interrupt"] | None = None

    def so_far(self) -> str:
        done = self.ended.total()
        counts = {"failed": done - self.responses, "retried": self.attempts - done}
        parts = [f"{self.responses:,} answered", *(f"{n:,} {to}" for to, n in counts.items() if n)]
        return ", ".join(parts + ([f"${self.cost:.4f}"] if self.cost else []))


@dataclass
class Allowance:
    """Lets a group of asks begin only if all of it fits, so that a stop leaves pairs whole."""

    asks: int | None = None
    dollars: float | None = None
    spent: float = 0
    priced: int = 0
    unpriced: bool = False
    begun: int = 0
    ended: int = 0
    reached: Limit | None = None

    def admit(self, size: int) -> int:
        """How many asks of a group may go: all or none, unless the limit is under one group."""
        if self.dollars is not None and (self.unpriced or not self._affords(size, self.dollars)):
            self.reached = "unknown_cost" if self.unpriced else "cost"
            return 0
        if self.asks is not None and self.begun + size > self.asks:
            self.reached = "limit"
            size = 0 if self.begun else self.asks
        self.begun += size
        return size

    def _affords(self, size: int, dollars: float) -> bool:
        """Asks in flight and asks to come are taken to cost the average so far."""
        to_come = (self.begun - self.ended + size) * self.spent / max(self.priced, 1)
        return self.spent < dollars and round(self.spent + to_come, 9) <= dollars


class Runner:
    """One run. The caller holds the study's lock."""

    def __init__(
        self,
        queue: Queue,
        allowance: Allowance,
        on_progress: Callable[[RunCounts], None],
        on_pause: Callable[[Model, Stop], None],
    ) -> None:
        self._queue = queue
        self._store = queue.store
        self._allowance = allowance
        self._on_progress = on_progress
        self._on_pause = on_pause
        self._paused = {
            pause.model: Stop(pause.status, pause.detail, pause.until)
            for pause in pauses_in_force(self._store)
        }
        self._paused_since = dict.fromkeys(self._paused, "")
        self._tally = RunCounts()
        if allowance.dollars is not None:
            allowance.spent, allowance.priced = spent(self._store)

    def run(self, *, wait: bool = False, now: bool = False) -> RunCounts:
        """With `now`, models are asked even if a quota has paused them."""
        sender = Sender(
            [(model, self._groups(model)) for model in self._queue.models],
            self._record,
            self._store.study.run,
            wait=wait,
            admit=self._admit,
            paused={} if now else self._paused,
            on_pause=self._pause,
            pictures=pictures_of(self._store),
        )
        stops, tally = sender.send(), self._tally
        for model in self._queue.models:
            if model.name in stops and next(self._queue.due(model), None):
                tally.stops[model.name] = stops[model.name]
        tally.stopped_by = "interrupt" if sender.interrupted else self._allowance.reached
        return tally

    def _groups(self, model: Model) -> Iterator[RequestGroup]:
        study = self._store.study
        for turn, due in self._queue.due(model):
            yield RequestGroup(
                turn, [Request(ask, ask.body(study), bool(last)) for ask, last in due]
            )

    def _admit(self, group: RequestGroup) -> bool:
        del group.requests[self._allowance.admit(len(group.requests)) :]
        return bool(group.requests)

    def _record(self, tries: list[Try]) -> None:
        store = self._store
        attempts = [
            attempt_of(
                each.reply,
                **about(each.tag, store.study),
                origin="run",
                at=each.at,
                seconds=round(each.exchange.seconds, 3),
                request=each.request,
                headers=json.dumps(each.exchange.headers) if each.exchange.headers else None,
                reply=each.exchange.raw,
            )
            for each in tries
        ]
        with store.writing():
            if not self._tally.attempts:  # now, because a run that is killed has no end
                log(store, Kind.RUN, origin="run", seed=store.study.seed)
            record_attempts(store, attempts)
            for each in tries:
                self._lift_pause_if_over(each)
        for each in tries:
            self._count(each)
        self._on_progress(self._tally)

    def _lift_pause_if_over(self, each: Try) -> None:
        """An answer shows that a pause is over, unless it was sent before the pause began."""
        since = self._paused_since.get(each.model.name)
        if since is not None and each.reply.status is Status.OK and each.at > since:
            del self._paused_since[each.model.name]
            lift_pause(self._store, each.model.name)

    def _count(self, each: Try) -> None:
        tally, reply = self._tally, each.reply
        tally.attempts += 1
        if each.final:
            tally.ended[reply.status] += 1
            self._allowance.ended += 1
        if (reply.status, reply.text is not None) in self._store.scored:
            tally.responses += 1
        if reply.cost is not None:
            tally.cost = (tally.cost or 0) + reply.cost
            self._allowance.spent += reply.cost
            self._allowance.priced += 1
        elif reply.failure is None:
            self._allowance.unpriced = True

    def _pause(self, model: Model, stop: Stop) -> None:
        assert stop.until
        set_pause(self._store, model, stop.until, stop.status, stop.detail)
        self._paused_since[model.name] = stamp()
        self._on_pause(model, stop)


def about(ask: Ask, study: Study) -> dict[str, Any]:
    """The fields of an attempt that say what was asked."""
    options = ask.options(study)
    return {
        "item": ask.item.id,
        "version": ask.version,
        "model": ask.model.name,
        "maker": ask.model.maker,
        "condition": ask.condition,
        "repetition": ask.repetition,
        "options": options and json.dumps(options, ensure_ascii=False),
    }


def attempt_of(said: Reply, **fields: Any) -> Attempt:
    """An attempt with no id or number yet: `record_attempts` gives it those."""
    told = {name: getattr(said, name) for name in Reply.__slots__ if name != "failure"}
    told["status"] = said.status.value
    return Attempt(id="", number=0, **told, **fields)
