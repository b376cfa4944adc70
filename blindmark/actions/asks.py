"""Getting responses: `run`, `import batch` and `capture`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from blindmark.actions.context import Context
from blindmark.actions.plan import BLAME, audit_in_brief
from blindmark.db.asks import AskCount, Queue, awaited, last_detail, serving_warnings
from blindmark.db.store import Store
from blindmark.display import Brief
from blindmark.errors import BadInput, CheckFailed, suggest
from blindmark.runner import batches, preflight
from blindmark.runner.captures import DueCapture, to_capture, turns
from blindmark.runner.lanes import Stop
from blindmark.runner.run import Allowance, RunCounts, Runner
from blindmark.runner.stops import ADVICE, pause_line, stop_error
from blindmark.study.models import Model
from blindmark.study.statuses import OUTCOMES, Status
from blindmark.text import count, storable

LOCK_FILE = ".run.lock"
_BATCH_ASKS, _BATCH_BYTES = 50_000, 200_000_000


@dataclass(frozen=True)
class Asks:
    planned: int
    to_ask: int
    coverage: list[AskCount]

    @classmethod
    def of(cls, queue: Queue) -> "Asks":
        cells = queue.cells()
        return cls(sum(c.planned for c in cells), sum(c.to_ask for c in cells), cells)


@dataclass(frozen=True, repr=False)
class Asked(Brief, Asks):
    """`error` is why the run fell short. The caller raises it, once it has shown the rest."""

    tally: RunCounts
    cost_cap: float | None
    warnings: list[str]
    error: BaseException | None


@dataclass(frozen=True)
class Preview(Asks):
    requests: list[preflight.Sample]
    differences: list[preflight.Mismatch]
    left_out: dict[str, dict[str, int]]


@dataclass(frozen=True)
class BatchFile:
    """No file is written when nothing is left to ask."""

    file: str | None
    asks: int
    models: dict[str, int]


@dataclass(frozen=True)
class BatchResults:
    """`known` results were imported before. `superseded` ones are for asks that have a response."""

    added: dict[str, int]
    known: int
    superseded: int
    to_ask: int


@dataclass(frozen=True)
class Captured:
    model: str
    left: int


def run(
    context: Context,
    *,
    models: Sequence[str] = (),
    limit: int | None = None,
    max_cost: float | None = None,
    retry_failed: bool = False,
    wait: bool = False,
    now: bool = False,
) -> Asked:
    """Ask what is still to ask. `wait` sleeps through a spent quota, and `now` ignores it."""
    if max_cost != max_cost:
        raise BadInput("--max-cost needs a number", fix="Give it in dollars, such as 2.50.")

    def on_pause(model: Model, stop: Stop) -> None:
        if wait:
            context.note("Waiting", f"{model.name}: {pause_line(stop)}")

    def on_progress(tally: RunCounts) -> None:
        context.progress(f"Asking: {tally.so_far()}", tally.ended.total(), min(due, limit or due))

    with _queue(context, models, retry_failed) as queue, _alone(context):
        store, due = queue.store, Asks.of(queue).to_ask
        cap = store.study.run.max_cost if max_cost is None else max_cost
        if due and (out := awaited(store)):
            waiting = count(out, "ask")
            context.warn(f"{waiting} in a batch file had no result yet, and may be asked here.")
        on_progress(RunCounts())
        tally = Runner(queue, Allowance(limit, cap), on_progress, on_pause).run(wait=wait, now=now)
        asks = Asks.of(Queue(store, queue.models))  # as a plain run would find them
        warnings = _troubles(store, asks, tally.stops)
    error = _shortfall(queue, tally, asks)
    return Asked(**vars(asks), tally=tally, cost_cap=cap, warnings=warnings, error=error)


def preview(context: Context, *, models: Sequence[str] = (), retry_failed: bool = False) -> Preview:
    """What `run` would send."""
    with _queue(context, models, retry_failed) as queue:
        return Preview(
            **vars(Asks.of(queue)),
            requests=list(preflight.samples(queue)),
            differences=preflight.differences(queue.store.study),
            left_out=queue.left_out(),
        )


def write_batch(
    context: Context,
    file: Path,
    *,
    models: Sequence[str] = (),
    limit: int | None = None,
    retry_failed: bool = False,
) -> BatchFile:
    with _queue(context, models, retry_failed) as queue:
        written = batches.write_batch(queue, file, limit)
    if len(written) > 1:
        context.warn(
            "most batch services take one model to a file. Write one for each with --model NAME."
        )
    if written and (written.total() > _BATCH_ASKS or file.stat().st_size > _BATCH_BYTES):
        context.warn(
            f"OpenAI's batch service takes at most {_BATCH_ASKS:,} asks and 200 MB to a file. "
            "Write fewer with --limit N, and the rest once their results are imported."
        )
    return BatchFile(str(file) if written else None, written.total(), dict(written))


def import_batch(context: Context, file: Path) -> BatchResults:
    with context.store() as store:
        added, known, superseded = batches.import_results(store, context.input(file))
        asks = Asks.of(Queue(store))
        for warning in _troubles(store, asks, {}):
            context.warn(warning)
    return BatchResults(dict(added), known, superseded, asks.to_ask)


def capture(
    context: Context,
    app: str,
    take: Callable[[DueCapture], bool],
    *,
    name: str | None = None,
    maker: str | None = None,
    conditions: Sequence[str] = (),
) -> Captured:
    """`take` has each try in turn, and says whether to move on. EOFError from it ends the work."""
    app = storable(app).strip()
    if not app:
        raise BadInput("--app needs a name", fix="Name the chat app, as in --app ChatGPT.")
    model = Model(name=storable(name or "").strip() or app, maker=maker and storable(maker))
    with context.store(collect=False) as store:
        study, wanted = store.study, []
        for each in conditions or study.ask:
            if each not in study.ask:
                raise BadInput(f'the study does not ask "{each}"', fix=suggest(each, study.ask))
            if study.conditions[each].system or study.conditions[each].params:
                context.warn(f"{each} is left out: its system prompt or params cannot be pasted.")
            else:
                wanted.append(each)
        queue = preflight.with_items(Queue(store))
        with suppress(EOFError, KeyboardInterrupt):
            for tries in turns(queue, model, wanted, app):
                any(map(take, tries))
        return Captured(model.name, sum(1 for _ in to_capture(queue, model, wanted)))


@contextmanager
def _queue(context: Context, models: Sequence[str], retry_failed: bool) -> Iterator[Queue]:
    with context.store(collect=False) as store:
        queue = preflight.open_queue(store, models, retry_failed=retry_failed)
        passed, text = audit_in_brief(store)
        if text:
            context.note("Audit", text if passed else f"{text}\n  {BLAME}")
        for warning in preflight.check_requests(queue):
            context.warn(warning)
        yield queue


@contextmanager
def _alone(context: Context) -> Iterator[None]:
    """Wait for any other run to end. Taking turns also keeps limits, caps and coverage exact."""
    lock = FileLock(context.folder / LOCK_FILE)
    try:
        held = lock.acquire(timeout=0.2)
    except Timeout:
        context.note("Waiting", "another run is asking this study. This one follows it.")
        held = lock.acquire()
    with held:
        yield


def _troubles(store: Store, asks: Asks, stops: Mapping[str, Stop]) -> list[str]:
    """A line for each model and class of failure, except one that a stop already explains."""
    failed: dict[str, Counter[str]] = defaultdict(Counter)
    for cell in asks.coverage:
        failed[cell.model].update(cell.failed + cell.unfinished)
    lines = []
    for model, classes in failed.items():
        for status, n in classes.items():
            if status in ADVICE and not (model in stops and stops[model].status == status):
                what, advice = ADVICE[status]
                why = f" ({detail})" if (detail := last_detail(store, model, status)) else ""
                counts = status in OUTCOMES and status not in store.left_out
                fate = "scored as they are" if counts else "not scored"
                lines.append(f"{model}: {count(n, 'ask')} {what}, and {fate}{why}. {advice}")
    return lines + serving_warnings(store)


def _shortfall(queue: Queue, tally: RunCounts, asks: Asks) -> BaseException | None:
    if tally.stopped_by == "interrupt":
        return KeyboardInterrupt()
    if error := stop_error((m, tally.stops[m.name]) for m in queue.models if m.name in tally.stops):
        return error
    if tally.stopped_by == "unknown_cost":
        return BadInput(
            "a reply did not say what it cost, so the cost cap cannot be kept",
            fix="Give the model price_in and price_out (0 for a free one), or lift the cap.",
        )
    if not asks.planned:
        fix = 'Add "OPEN" to ask, or fill them in.'
        return BadInput("no item has what the conditions in ask need", fix=fix)
    faults = (Status.PASSING_FAULT, Status.RATE_LIMITED, Status.BAD_REQUEST)
    if failed := sum(tally.ended[status] for status in faults):
        return CheckFailed(f"{count(failed, 'ask')} failed. Every attempt is on record.")
    return None
