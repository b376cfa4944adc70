"""Sending many requests, with retries, deadlines, shared limits and quotas. It knows no store."""

import signal
import threading
import time
from asyncio import Task
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty
from typing import Any

from blindmark.files.pictures import Pictures, no_pictures
from blindmark.runner.client import Client, Exchange, Network
from blindmark.runner.lanes import Account, Lane, Request, RequestGroup, Stop
from blindmark.runner.pictures import with_pictures
from blindmark.runner.replies import Reply, priced
from blindmark.study.models import Model, Run
from blindmark.text import now as stamp

GRACE = 5  # seconds that a first Ctrl-C leaves for finishing the groups that were begun
_LONGEST_NAP = 0.5  # the machine may have slept, and Windows delivers no Ctrl-C during a wait


@dataclass(frozen=True, slots=True)
class Try:
    """One attempt, with keys hidden. Unless it is `final`, its request is due to be sent again."""

    tag: Any
    model: Model
    at: str
    request: str
    exchange: Exchange
    reply: Reply
    final: bool


class Sender:
    """Takes several models through their groups of requests, in step.

    `record` gets every attempt before its place goes to another request, so a crash loses only what
    was in flight. `admit` is asked before each group is begun, and its first no is final. `paused`
    gives pauses that are already in force. With `wait`, pauses are slept through. `on_pause` hears
    of each as it begins. All three are called in the caller's thread.
    """

    def __init__(
        self,
        work: Sequence[tuple[Model, Iterable[RequestGroup]]],
        record: Callable[[list[Try]], None],
        run: Run,
        *,
        wait: bool = False,
        admit: Callable[[RequestGroup], bool] | None = None,
        paused: Mapping[str, Stop] | None = None,
        on_pause: Callable[[Model, Stop], None] | None = None,
        pictures: Pictures = no_pictures,
    ) -> None:
        accounts: dict[str, Account] = defaultdict(Account)
        lanes = [Lane(model, groups, accounts[model.account], run, wait) for model, groups in work]
        self._lanes = [lane for lane in lanes if lane.has_work]
        models = [model for model, _ in work]
        self._network = Network()
        self._clients = {
            lane: Client(lane.model, run.deadline, self._network, models) for lane in self._lanes
        }
        for lane in self._lanes:
            if paused and lane.model.name in paused:
                lane.pause(paused[lane.model.name])
        self._record = record
        self._admit = admit
        self._pictures = pictures
        self._on_pause = on_pause
        self._announced: dict[Lane, Stop] = {}
        self._flying: dict[object, tuple[Lane, Request, str]] = {}
        self._quit_at: float | None = None

    def send(self) -> dict[str, Stop]:
        """Gives why each model that was left before its end was, by name."""
        with self._network, _on_interrupt(lambda: self._network.landed.put(None)):
            self._send()
        return {lane.model.name: lane.stop for lane in self._lanes if lane.stop}

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C ended it, once every reply that had arrived was recorded."""
        return self._quit_at is not None

    def _send(self) -> None:
        self._settle(())  # announces the pauses that are already in force
        while True:
            wake_at = self._launch()
            if not self._flying and not any(lane.has_work for lane in self._lanes):
                return
            if self._quit_at and not self._flying and wake_at > self._quit_at:
                return
            self._settle(self._landings(min(wake_at, self._quit_at or wake_at)))
            if self._quit_at and time.time() >= self._quit_at:
                return

    def _landings(self, until: float) -> Iterator[Task[Exchange]]:
        """Wait for something to happen, and give every exchange that has ended."""
        seconds = max(0, min(until - time.time(), _LONGEST_NAP))
        with suppress(Empty):
            while True:
                if landed := self._network.landed.get(timeout=seconds):
                    yield landed
                else:
                    self._quit_at = time.time() + (0 if self._quit_at else GRACE)
                    self._close()
                seconds = 0

    def _settle(self, landed: Iterable[Task[Exchange]]) -> None:
        tries = []
        for task in landed:
            lane, request, at = self._flying.pop(task.get_coro())
            exchange = task.result()
            reply = priced(exchange.reply(), lane.model)
            again = lane.settle(request, reply, exchange.seconds, time.time())
            tries.append(Try(request.tag, lane.model, at, request.body, exchange, reply, not again))
        if tries:
            self._record(tries)
        for lane in self._lanes:
            if lane.stop and lane.stop.until and self._announced.get(lane) != lane.stop:
                self._announced[lane] = lane.stop
                if self._on_pause:
                    self._on_pause(lane.model, lane.stop)

    def _launch(self) -> float:
        """Start everything that may go now, and return when more might."""
        starting: list[Coroutine[Any, Any, Exchange]] = []
        while True:
            now = time.time()
            moves = list(self._moves())
            ready = [move for move in moves if move[0] <= now]
            if not ready:
                self._network.start(*starting)
                return min((move[0] for move in moves), default=float("inf"))
            _, lane, retry = min(ready, key=_precedence)
            if not retry and not lane.begun:
                assert lane.coming
                if self._admit and not self._admit(lane.coming):
                    self._close()
                    continue
                lane.begin_group()
            request = lane.take(now, retry=retry)
            starting.append(self._clients[lane].chat(with_pictures(request.body, self._pictures)))
            self._flying[starting[-1]] = (lane, request, stamp())

    def _moves(self) -> Iterator[tuple[float, Lane, bool]]:
        """Each thing that could be sent next: when, on which lane, and whether it is a retry."""
        lanes = [lane for lane in self._lanes if lane.has_work]
        pace = [(lane.next_turn or 0, lane.keeps_step_until()) for lane in lanes]
        for lane in lanes:
            if (at := lane.retry_at()) is not None:
                yield at, lane, True
            if (at := lane.fresh_at()) is not None:
                mine = lane.next_turn or 0
                behind = () if lane.begun else (until for turn, until in pace if turn < mine)
                yield max([at, *behind]), lane, False

    def _close(self) -> None:
        for lane in self._lanes:
            lane.coming = None


def _precedence(move: tuple[float, Lane, bool]) -> tuple[bool, bool, int]:
    """What makes a group whole goes first, and then the model that is furthest behind."""
    _, lane, retry = move
    return not retry, not lane.begun, lane.next_turn or 0


@contextmanager
def _on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {
        number: signal.signal(number, lambda *_: action())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
