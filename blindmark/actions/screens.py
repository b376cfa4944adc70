"""`mark`, `review` and `demo`: the actions that run a screen."""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from blindmark.actions.context import Context
from blindmark.errors import BadInput, CheckFailed, HeldBack
from blindmark.text import shell_word

if TYPE_CHECKING:
    from blindmark.db.store import Store
    from blindmark.results.view import Results

# Shows that a step is under way. `Context.progress` would not do: it must end before a screen.
Busy = Callable[[str], AbstractContextManager[object]]

_TABLES = (".xlsx", ".csv", ".tsv", ".ods", ".xls", ".json", ".jsonl")
_DEMO, _DEMO_READER = Path(__file__).parents[1] / "study" / "demo", "you"


@dataclass(frozen=True)
class Sitting:
    """How far a reader got. `waiting` is known only in a study's folder, and `next` is to type."""

    path: Path
    rows: int
    marked: int
    handed_in: bool
    next: str | None
    waiting: list[str] | None = None


@dataclass(frozen=True)
class Demonstration:
    """`sitting` is None if no screen was run, and `results` until the sheet is handed in."""

    reader: str
    report: Path
    sitting: Sitting | None = None
    results: "Results | None" = None


@contextmanager
def _starting_quickly() -> Iterator[None]:
    """Starting makes many objects and no garbage, so collecting would only delay the first row."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def mark_file(context: Context, file: Path) -> Sitting:
    with _starting_quickly():
        from blindmark.marker.app import mark_sheet
        from blindmark.sheets.sheet import Sheet

    path = context.input(file)
    if path.suffix.lower() in _TABLES:
        fix = "Mark it in a spreadsheet program. `mark` opens .sheet files."
        raise BadInput("it is a spreadsheet", where=path, fix=fix)
    if path.suffix.lower() in (".html", ".htm", ".marks"):
        fix = "Open the .html file in a web browser. `mark` opens .sheet files."
        raise BadInput("it belongs to a browser sheet", where=path, fix=fix)
    with Sheet(path) as sheet:
        mark_sheet(sheet)
        again = None if sheet.is_handed_in else f"mark {shell_word(str(path))}"
        return Sitting(path, len(sheet), len(sheet) - sheet.unmarked, sheet.is_handed_in, again)


def mark_as(context: Context, reader: str, busy: Busy = nullcontext) -> Sitting:
    """Issue the reader's sheet, run the screen on it, and collect it."""
    with _starting_quickly():
        from blindmark.actions.study import collect_folder
        from blindmark.db.blindfold import yet_to_hand_in
        from blindmark.marker.app import need_marking_terminal
        from blindmark.readers.batches import check_person, next_for_readers
        from blindmark.readers.collection import collect_sheet
        from blindmark.readers.delivery import deliver_sheet

    with _store_for_a_reader(context) as store, busy("Preparing the sheet"):
        check_person(store, reader)
        need_marking_terminal()
        path = deliver_sheet(store, reader).path
    sitting = mark_file(context, path)
    with _store_for_a_reader(context) as store, busy("Collecting"):
        if collect_folder(store):
            collect_sheet(store, path)  # raises if the sheet refused was this reader's own
        waiting = sorted(yet_to_hand_in(store), key=lambda name: name != reader)
        return replace(sitting, waiting=waiting, next=next_for_readers(store, waiting))


def _store_for_a_reader(context: Context) -> "Store":
    """The store, without its warnings: those may name a model or quote another reader's sheet."""
    from blindmark.actions.study import open_store

    try:
        return open_store(context.folder, collect=False)
    except CheckFailed:
        raise CheckFailed(
            "the study's plan has changed since it was sealed. Marks already made are safe.",
            fix="The researcher must undo the change, or record it: blindmark amend REASON",
        ) from None


def review(
    context: Context, *, early: bool = False, pilot: int | None = None, hidden: bool = False
) -> None:
    """While the results are held back, it shows the latest finished pilot round, if any."""
    from blindmark.db.blindfold import unblind
    from blindmark.review.app import ReviewApp
    from blindmark.tui.screens import need_terminal

    need_terminal("review", "`blindmark stats` or `blindmark report report.html`.")
    with context.store() as store:
        if pilot is not None:
            if not _review_pilot(store, pilot):
                fix = "A round is finished once all have handed it in. See `blindmark status`."
                raise BadInput(f"there is no finished pilot round {pilot}", fix=fix)
            return
        try:
            seen = unblind(store, early=early)
        except HeldBack as held:
            if not _review_pilot(store, None):
                raise
            context.warn(f"That was a pilot round. {held.cause}")
        else:
            ReviewApp(seen, hidden=hidden).run_or_raise()


def _review_pilot(store: "Store", round: int | None) -> bool:
    from blindmark.analyses.pilots import finished_pilot
    from blindmark.db.pictures import pictures_of
    from blindmark.review.pilot import PilotApp

    if pilot := finished_pilot(store, round):
        PilotApp(pilot, pictures_of(store)).run_or_raise()
    return bool(pilot)


def demo(context: Context, busy: Busy, introduce: Callable[[], None]) -> Demonstration:
    """Take the bundled study, in the context's folder, as far as it can go."""
    from blindmark.actions.results import report, stats
    from blindmark.db.blindfold import has_handed_in
    from blindmark.readers.delivery import deliver_sheet
    from blindmark.tui.screens import has_terminal

    _set_up_demo(context)
    shown = Demonstration(_DEMO_READER, context.folder / "report.html")
    with context.store() as store:
        path, done = deliver_sheet(store, _DEMO_READER).path, has_handed_in(store, _DEMO_READER)
    if not done:
        if has_terminal():
            introduce()
        sitting = mark_file(context, path) if has_terminal() else None
        if not (sitting and sitting.handed_in):
            return replace(shown, sitting=sitting)
    with busy("Handed in. Working out the results"):
        report(context, shown.report)
        return replace(shown, results=stats(context))


def _set_up_demo(context: Context) -> None:
    from blindmark.actions.imports import import_marks, import_responses
    from blindmark.study.authorship.folder import next_run_draft, write_draft
    from blindmark.study.study_file import STUDY_FILE, load_study

    folder = context.folder
    if not (folder / STUDY_FILE).exists():
        write_draft(folder, next_run_draft(_DEMO, None))
    elif load_study(folder).title != load_study(_DEMO).title:
        fix = "Name a new folder for the demo."
        raise BadInput("another study is there", where=folder, fix=fix)
    quiet = Context(folder)  # importing twice adds nothing
    import_responses(quiet, _DEMO / "responses.csv")
    import_marks(quiet, _DEMO / "marks.csv")
