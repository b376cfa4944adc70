"""Where a study stands, in counts that unblind nothing, and what to do next."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from blindmark.db.asks import Queue, pauses_in_force, serving_warnings
from blindmark.db.attempts import ask_counts, count_responses
from blindmark.db.attempts import responses as stored
from blindmark.db.blindfold import Progress, is_unblinded, progress, stop_at_finished
from blindmark.db.events import Kind, history
from blindmark.db.rounds import models_by_round, rounds_of, stop_before
from blindmark.db.store import Store
from blindmark.db.teams import open_pilot
from blindmark.errors import BadInput
from blindmark.readers.batches import COLLECT, next_for_readers, sheet_outlook
from blindmark.readers.deals import dealing_fault
from blindmark.report.document import Cell, Grid, Paragraph, Section, section, table
from blindmark.study.scans.choices import read_choice
from blindmark.study.statuses import Status
from blindmark.text import count, shell_word, some

_HELD_BACK = "Results are held back until every reader has handed in."
_LIMITED = (Status.RATE_LIMITED, Status.QUOTA_SPENT)


@dataclass
class AskCounts:
    """Asks of one model in one condition. Each asked one is answered, rate-limited or failed.

    `readable` is None for an open condition, where that is the readers' question.
    """

    model: str
    condition: str
    asked: int = 0
    answered: int = 0
    readable: int | None = None
    rate_limited: int = 0
    failed: int = 0
    to_ask: int = 0


@dataclass(frozen=True)
class RoundStanding:
    """`next` is the command that takes a round further, or shows it."""

    round: int
    models: list[str]
    finished: bool
    next: str


@dataclass(frozen=True)
class Standing:
    """`next` is the command to type, and `why` says what it is for. `paused` is by model.

    `coverage` has the asks that the results have. `pilot` is the round that is open.
    `rounds` is empty for a study that has had only one.
    """

    title: str
    items: int
    responses: int
    sealed: bool
    amendments: int
    unblinded: bool
    coverage: list[AskCounts]
    paused: dict[str, str]
    readers: list[Progress]
    warnings: list[str]
    next: str
    why: str
    pilot: int | None = None
    rounds: Sequence[RoundStanding] = ()


def standing_of(store: Store) -> Standing:
    queue = Queue(store)
    coverage, readers = _coverage(store, queue), progress(store)
    items = len(queue.versions)
    paused = {
        pause.model: f"{datetime.fromtimestamp(pause.until, UTC):%Y-%m-%dT%H:%M:%SZ}"
        for pause in pauses_in_force(store)
    }
    responses, pilot = count_responses(store), open_pilot(store)
    warnings, fault = sheet_outlook(store)
    if fault := fault or dealing_fault(store):
        warnings.append(str(fault))
    command, why = _next_step(store, items, responses, coverage, readers, fault)
    rounds = _rounds(store, f"blindmark {command}", readers)
    if rounds and rounds[0].finished and not rounds[-1].finished and why == _HELD_BACK:
        why = f"Round {len(rounds)} is held back until every reader has handed it in."
    return Standing(
        title=store.study.title,
        items=items,
        responses=responses,
        sealed=bool(history(store, Kind.SEAL)),
        amendments=len(history(store, Kind.AMENDMENT)),
        unblinded=is_unblinded(store),
        coverage=coverage,
        paused=paused,
        readers=readers,
        warnings=[*serving_warnings(store), *warnings],
        next=f"blindmark {command}",
        why=why,
        pilot=pilot.number if pilot else None,
        rounds=rounds,
    )


def _rounds(store: Store, command: str, readers: list[Progress]) -> list[RoundStanding]:
    if len(rounds_of(store)) == 1:
        return []
    models, unread = models_by_round(store), stop_at_finished(store)
    stop_before(store, None)
    finished = unread.number - 1 if unread else 0
    if all(each.handed_in for each in readers):
        finished = len(models)
    found = []
    for number, own in models.items():
        both = [*own, *models.get(number - 1, ())]
        is_one_change = len(own) == 1 and len(both) == len(set(both)) == 2
        shows = f"versus {' '.join(map(shell_word, both))}" if is_one_change else "table"
        next = f"blindmark {shows}" if number <= finished else command
        found.append(RoundStanding(number, list(own), number <= finished, next))
    return found


def _coverage(store: Store, queue: Queue) -> list[AskCounts]:
    cells: dict[tuple[str, str], AskCounts] = {}

    def cell(model: str, condition: str) -> AskCounts:
        return cells.setdefault((model, condition), AskCounts(model, condition))

    for planned in queue.cells():
        cell(planned.model, planned.condition).to_ask = planned.to_ask
    for model, condition, status, has_text, n in ask_counts(store):
        each = cell(model, condition)
        each.asked += n
        if (status, has_text) in store.scored:
            each.answered += n
        elif status in _LIMITED:
            each.rate_limited += n
        else:
            each.failed += n
    readable: dict[tuple[str, str], int] = defaultdict(int)
    columns = ("model", "condition", "text", "options")
    for model, condition, text, options in stored(store, *columns, choices=True):
        readable[model, condition] += read_choice(text, json.loads(options)) is not None
    for key, n in readable.items():
        cells[key].readable = n
    order = {name: place for place, name in enumerate(store.study.ask)}
    return sorted(cells.values(), key=lambda c: (c.model, order.get(c.condition, len(order))))


def _next_step(
    store: Store,
    items: int,
    responses: int,
    coverage: list[AskCounts],
    readers: list[Progress],
    fault: BadInput | None,
) -> tuple[str, str]:
    if store.plan_changed:
        return "amend REASON", "The plan has changed since it was sealed."
    if to_ask := sum(cell.to_ask for cell in coverage):
        begun = any(cell.asked for cell in coverage) or history(store, Kind.SEAL)
        if not (begun or history(store, Kind.CENSUS)):
            return "census", "Check that each model answers, and takes its parameters."
        return "run", f"{count(to_ask, 'ask')} to send."
    if not responses:
        if any(cell.asked for cell in coverage) and store.study.models:
            return "run --retry-failed", "No ask has got a response."
        lacking = "a model under [[models]]" if items else "an items file and a model"
        why = f"There are no responses. Import some; or, to ask, give study.toml {lacking}."
        return "import responses FILE", why
    waiting = [each.reader for each in readers if not each.handed_in]
    command = next_for_readers(store, waiting)
    if fault and command != COLLECT and (waiting or not any(each.rows for each in readers)):
        why = "No new row can be issued until that is put right."
        if "import" in str(fault.fix).casefold():
            return "import responses FILE", why
        return "status", f"{why} Edit study.toml, then look again."
    if pilot := open_pilot(store):
        if waiting and not any(each.rows for each in readers if each.reader in waiting):
            return "pilot --end --early", f"Pilot round {pilot.number} has no row left to mark."
        state = "is open" if waiting else "is handed in. Review it, then end it with pilot --end"
        return command, f"Pilot round {pilot.number} {state}."
    if waiting:
        return command, _HELD_BACK
    if is_unblinded(store):
        return "report report.html", "The results are open: see also stats, review and export."
    return "stats", "The results are ready."


def status_sections(standing: Standing) -> list[Section]:
    plan = "sealed" if standing.sealed else "not sealed"
    if standing.amendments:
        plan += f", with {count(standing.amendments, 'amendment')}"
    columns = ("Asked", "Answered", "Readable", "Rate-limited", "Failed", "To ask")
    cells = [vars(cell).values() for cell in standing.coverage]
    apart = standing.responses - sum(cell.answered for cell in standing.coverage)
    note = ""
    if apart:
        note = f"Not counted: {count(apart, 'response')} to unscored items or in a pilot."
    overview = section(
        "status",
        standing.title,
        f"{count(standing.items, 'item')}, {count(standing.responses, 'response')}. "
        f"The plan is {plan}.",
        table("coverage", "", ("Model", "Condition", *columns), cells, note) if cells else None,
        *(Paragraph(f"{m} is paused until {at}.", "warning") for m, at in standing.paused.items()),
        _readers(standing.readers),
        _rounds_grid(standing.rounds),
        *(Paragraph(text, "warning") for text in standing.warnings),
        standing.why,
    )
    return [overview]


def _rounds_grid(rounds: Sequence[RoundStanding]) -> Grid | None:
    rows = (
        [each.round, some(each.models), "finished" if each.finished else "being read", each.next]
        for each in rounds
    )
    return table("rounds", "", ["Round", "Models", "State", "Next"], rows) if rounds else None


def _readers(readers: list[Progress]) -> Grid | None:
    columns = ["Reader", "Marked", "Rows", "State"]
    if any(each.pace for each in readers):
        columns += ["Seconds a row", "Minutes left"]
    rows = ([e.reader, e.marked, e.rows, _state(e), *_pace(e)][: len(columns)] for e in readers)
    reused = [f"{each.reused:,} for {each.reader}" for each in readers if each.reused]
    note = f"Of those marks, reused from an earlier round: {some(reused)}." if reused else ""
    return table("readers", "", columns, rows, note) if any(e.rows for e in readers) else None


def _pace(reader: Progress) -> tuple[Cell | None, int | None]:
    if reader.pace is None:
        return None, None
    left = 0 if reader.handed_in else reader.rows - reader.marked
    return Cell(reader.pace, f"{reader.pace:.1f}"), math.ceil(reader.pace * left / 60)


def _state(reader: Progress) -> str:
    if reader.left:
        return "left"
    if reader.handed_in:
        return "imported" if reader.imported else "handed in"
    if not reader.marked:
        return "none collected" if reader.issued else "not started"
    return "all marked, not handed in" if reader.marked == reader.rows else "marking"
