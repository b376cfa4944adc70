"""`judge`, `bench` and `qualify`."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from blindmark.actions.context import Context
from blindmark.actions.results import check_output
from blindmark.db.bench import reading_pilots
from blindmark.db.qualification import Qualification
from blindmark.db.store import Store
from blindmark.db.teams import open_pilot, pilot_rounds
from blindmark.db.versions import versions_of
from blindmark.display import Result
from blindmark.errors import BadInput, BlindmarkError, CheckFailed
from blindmark.readers.batches import check_reader
from blindmark.readers.collection import collect_sheet
from blindmark.readers.delivery import deliver_sheet, share_of
from blindmark.readers.model_reader import doubts_about, have_read, judge_of
from blindmark.readers.rounds import Round, grade_round, plan_round, write_round
from blindmark.readers.versions import is_rewritten, take_up_version
from blindmark.runner.judge import Pass
from blindmark.runner.stops import stop_error
from blindmark.sheets.sheet import Sheet
from blindmark.text import count, shell_word

if TYPE_CHECKING:
    from blindmark.analyses.differences import BenchResult

FOR_PEOPLE = "--practice, --out and --collect are for people, and go one at a time"


@dataclass(frozen=True)
class Judged(Result):
    """Counts only. `error` is why the sheet is not handed in, for the caller to raise."""

    reader: str
    version: int
    rows: int
    marked: int
    handed_in: bool
    passes: list[Pass]
    error: BlindmarkError | None


@dataclass(frozen=True)
class IssuedTest:
    reader: str
    path: str
    rows: int


def judge(
    context: Context,
    reader: str,
    *,
    sample: str | float | None = None,
    reserve: bool = False,
    hand_in: bool = False,
    pilot: bool = False,
    wait: bool = False,
    now: bool = False,
) -> Judged:
    """With `hand_in`, nothing is asked and the sheet goes in as it stands.

    With `pilot` it reads the pilots' rows alone, which are not handed in once they are over.
    """
    with context.store() as store, ExitStack() as stack:
        check_reader(store, reader)
        first = judge_of(store, reader, reserve=reserve)
        second = None if reserve else store.study.judges[reader].stand_in
        if pilot and (sample or not pilot_rounds(store)):
            fix = "Start one with `blindmark pilot --rows 30`, or `pilot --set-aside 0.2`."
            cause = "a pilot is read whole" if sample else "this study has had no pilot"
            raise BadInput(cause, where="--pilot", fix="Leave out --sample." if sample else fix)
        if tuning := pilot and not open_pilot(store):
            stack.enter_context(reading_pilots(store))
        share = share_of(store, str(sample)) if sample else None
        if not hand_in:
            take_up_version(store, reader)
        version = next((each.version for each in reversed(versions_of(store, reader))), 1)
        path = deliver_sheet(store, reader, sample=share).path
        for doubt in doubts_about(store, reader):
            context.warn(doubt)
        passes: list[Pass] = []
        with Sheet(path) as sheet:
            for model in () if hand_in else filter(None, (first, second)):
                if passes:
                    if not sheet.unmarked or (passes[0].stop and passes[0].stop.until):
                        break
                    rest = count(sheet.unmarked, "row")
                    context.warn(f"The reserve, {model.model}, takes over {rest}.")
                tell = (context.progress, context.note)
                passes.append(have_read(store, sheet, model, *tell, wait=wait, now=now))
            rows, left = len(sheet), sheet.unmarked
            if (hand_in or not left) and not tuning and sheet.handed_in < sheet.batch:
                sheet.hand_in()
            handed_in = sheet.handed_in == sheet.batch
        collect_sheet(store, path)
    error = stop_error((done.model, done.stop) for done in passes if done.stop) or CheckFailed(
        f"{count(left, 'row')} got no mark, and none is ever filled in by default.",
        fix="Run the same command to ask again, or go on without them: blindmark bench"
        if tuning
        else "Run the same command to ask again, add a reserve, or hand in without them: "
        f"blindmark judge --reader {shell_word(reader)} --hand-in",
    )
    done = handed_in or (tuning and not left)
    return Judged(reader, version, rows, rows - left, handed_in, passes, None if done else error)


def bench(
    context: Context, *, criterion: str | None = None, out: Path | None = None
) -> "BenchResult":
    """It is no look. `out` is where the metrics' plot is written."""
    from blindmark.analyses.bench_tables import metric_plot
    from blindmark.analyses.differences import bench_result
    from blindmark.results.paper import write_image

    if out:
        fix = "End it in .pdf, .svg or .png."
        check_output(out, (".pdf", ".svg", ".png"), "this is no kind of plot", fix)
    with context.store() as store:
        found = bench_result(store, criterion)
        for reader in store.study.judges:
            if is_rewritten(store, reader):
                command = f"judge --reader {shell_word(reader)}"
                command += " --pilot" if pilot_rounds(store) else ""
                context.warn(f"The study file has another version of {reader}: blindmark {command}")
    if out:
        write_image(out, metric_plot(found))
    return found


def qualify(
    context: Context,
    reader: str,
    *,
    plants: Path | None = None,
    rows: int = 20,
    collect: Path | None = None,
    reserve: bool = False,
    wait: bool = False,
    now: bool = False,
    screen: Callable[[Sheet], object] | None = None,
) -> Qualification:
    """Test a model, or a person: on `screen`, or by the sheet to `collect` that they marked."""
    with context.store() as store:
        round_ = _round(context, store, reader, plants, rows, person=bool(collect), reserve=reserve)
        if collect:
            return grade_round(store, round_, context.input(collect))
        with Sheet(write_round(store, round_)) as sheet:
            if round_.model:
                tell = (context.progress, context.note)
                _check_pass(have_read(store, sheet, round_.model, *tell, wait=wait, now=now))
            elif screen and not sheet.is_handed_in:
                screen(sheet)
        return grade_round(store, round_, sheet.path)


def issue_test(
    context: Context, reader: str, out: Path, *, plants: Path | None = None, rows: int = 20
) -> IssuedTest:
    """Write a person's test as a sheet to mail."""
    with context.store() as store:
        round_ = _round(context, store, reader, plants, rows, person=True)
        return IssuedTest(reader, str(write_round(store, round_, out)), len(round_.rows))


def practise(
    context: Context,
    reader: str,
    screen: Callable[..., object],
    *,
    plants: Path | None = None,
    rows: int = 20,
) -> None:
    """`screen` is given a sheet, and its `intended` entries. Nothing is recorded."""
    with context.store() as store, TemporaryDirectory() as scratch:
        round_ = _round(context, store, reader, plants, rows, person=True, practice=True)
        with Sheet(write_round(store, round_, Path(scratch, "practice.sheet"))) as sheet:
            screen(sheet, intended=round_.intended)


def _round(
    context: Context,
    store: Store,
    reader: str,
    plants: Path | None,
    rows: int,
    *,
    person: bool,
    reserve: bool = False,
    practice: bool = False,
) -> Round:
    check_reader(store, reader)
    is_model = reserve or reader in store.study.judges
    model = judge_of(store, reader, reserve=reserve) if is_model else None
    if model and person:
        raise BadInput(FOR_PEOPLE)
    plants = plants and context.input(plants)
    round_ = plan_round(store, reader, model, plants_file=plants, rows=rows, practice=practice)
    if store.study.show and not plants:
        context.warn(
            "Built plants go by the items' checked answers, which the shown columns may not bear "
            "out. For a fair test, write your own and use --plants FILE."
        )
    return round_


def _check_pass(done: Pass) -> None:
    if error := stop_error([(done.model, done.stop)] if done.stop else []):
        raise error
    if done.failed:
        fix = "A failed request is no fault of the reader. Run the same command to carry on."
        raise CheckFailed(f"The test is not graded yet. {done.summary}", fix=fix)
