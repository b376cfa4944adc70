"""`stats`, `report`, `compare` and `trend`. Each passes the gate before it loads pandas."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from blindmark.actions.context import Context
from blindmark.analyses.selection import Selection
from blindmark.db.blindfold import Unblinded, unblind, waiting_for
from blindmark.db.events import Kind, history
from blindmark.db.rounds import models_by_round, rounds_of
from blindmark.db.store import Store
from blindmark.errors import BadInput, HeldBack, Undecided
from blindmark.study.study_file import items_path
from blindmark.text import fold, some

if TYPE_CHECKING:
    from blindmark.analyses.runs.compare import Comparison
    from blindmark.analyses.runs.records import RunRecord
    from blindmark.analyses.runs.trend import Trend
    from blindmark.results.view import Results


def stats(
    context: Context,
    *,
    paired: Sequence[str] | None = None,
    everything: bool = False,
    in_brief: bool = False,
    early: bool = False,
) -> "Results":
    """`paired` overrides the study's two conditions. `everything` quotes every listed response."""
    with context.store() as store:
        seen = unblind(store, early=early)
        from blindmark.analyses.inquiry import MOST_QUOTED
        from blindmark.results.view import results_of

        most = None if everything else MOST_QUOTED
        return results_of(
            seen, paired=paired, most_quoted=most, in_brief=in_brief, on_progress=context.progress
        )


def report(context: Context, file: Path, *, datasheet: bool = False, early: bool = False) -> Path:
    """The file's ending chooses a web page or Markdown."""
    fix = "Give a file name that ends in .html or .md, such as report.html."
    check_output(
        file, (".html", ".htm", ".md", ".markdown"), "a report is a web page or Markdown", fix
    )
    with context.store() as store:
        check_not_read(store, file)
        seen = unblind(store, early=early)
        from blindmark.results.publication import write_datasheet, write_report

        write = write_datasheet if datasheet else write_report
        write(seen, file, context.progress)
    return file


def compare(
    context: Context,
    first: Path,
    second: Path,
    which: Selection,
    *,
    matched: bool = False,
    early: bool = False,
) -> "Comparison":
    from blindmark.analyses.runs.compare import comparison_of

    with _runs(context, [first, second], which, early) as records:
        return comparison_of(records[0], records[1], matched=matched)


def trend(
    context: Context,
    folders: Sequence[Path],
    which: Selection,
    *,
    html: Path | None = None,
    early: bool = False,
) -> "Trend":
    from blindmark.analyses.runs.trend import trend_of

    if len(folders) == 2:
        raise _too_few("runs", "For two runs, use: blindmark compare DIR DIR")
    if html:
        check_output(
            html, (".html", ".htm"), "a web page's name ends in .html", "Choose another name."
        )
    runs = _runs if len(folders) > 1 else _rounds
    with runs(context, folders, which, early, html) as records:
        found, title = trend_of(records, which.condition), records[-1].store.study.title
    if html:
        from blindmark.analyses.runs.trend_page import write_trend_page

        write_trend_page(html, title, found)
    return found


def _too_few(what: str, fix: str) -> BadInput:
    why = "the first two show how far a model swings unchanged"
    return BadInput(f"a trend needs three or more {what}: {why}", fix=fix)


@contextmanager
def _rounds(
    context: Context, folders: Sequence[Path], which: Selection, early: bool, out: Path | None
) -> Iterator[list["RunRecord"]]:
    """Of the one study that is named, or else of this one."""
    from blindmark.analyses.runs.rounds import read_rounds

    folder = context.input(folders[0]) if folders else context.folder
    with replace(context, folder=folder).store() as store:
        check_not_read(store, out)
        enough = len(rounds_of(store)) > 2
        records = read_rounds(unblind(store, early=early), which) if enough else []
        if len(records) < 3:
            fix = "For two rounds, use `blindmark versus`. For separate studies, name each folder."
            raise _too_few("runs, or finished rounds of one study", fix)
        yield records


def check_output(path: Path, endings: Sequence[str], cause: str, fix: str) -> None:
    """Refuse a file that could not be written, before asking for it counts as a look."""
    if path.is_dir() or path.suffix.lower() not in endings:
        raise BadInput("this is a folder" if path.is_dir() else cause, where=path, fix=fix)
    folder = next(each for each in path.absolute().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        cause = f"{folder} is not a folder that can be written to"
        raise BadInput(cause, where=path, fix="Choose another place.")


def check_not_read(store: Store, out: Path | None) -> None:
    """Refuse to write over the study's items, or a file that it imported, under whatever name."""
    if not (out and out.is_file()):
        return
    items = items_path(store.folder, store.study)
    if items and items.exists() and out.samefile(items):
        raise BadInput("this is the study's items file", where=out, fix="Choose another name.")
    with out.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if history(store, Kind.IMPORT, digest=digest):
        raise BadInput("the study imported this file", where=out, fix="Choose another name.")


@contextmanager
def _runs(
    context: Context,
    folders: Sequence[Path],
    which: Selection,
    early: bool,
    out: Path | None = None,
) -> Iterator[list["RunRecord"]]:
    """No study is unblinded unless all can be."""
    from blindmark.analyses.runs.records import read_runs

    folders = [context.input(folder) for folder in folders]
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise BadInput("one study is named twice", fix="Name each run's own folder.")
    with ExitStack() as stack:
        stores = [stack.enter_context(replace(context, folder=each).store()) for each in folders]
        studies = []
        with ExitStack() as together:
            for store in stores:
                check_not_read(store, out)
                together.enter_context(store.writing())
                try:
                    studies.append(unblind(store, early=early))
                except HeldBack as held:
                    raise HeldBack(held.cause, where=store.folder, fix=held.fix) from None
        yield read_runs(studies, which)


if TYPE_CHECKING:
    from blindmark.analyses.models.commands import TableResult, VersusResult

_ENDINGS = (".tex", ".md", ".csv", ".pdf", ".svg", ".png")


def table(
    context: Context, selection: Selection, *, out: Path | None, early: bool
) -> "TableResult":
    """`out` is also written: a table or a plot, by its ending."""
    with context.store() as store:
        seen = _gate(store, out, early)
        from blindmark.analyses.models.commands import table_result
        from blindmark.results.paper import write_for_paper

        found = table_result(seen, selection, context.progress)
    if out:
        write_for_paper(found, out)
    return found


def versus(
    context: Context,
    models: Sequence[str],
    selection: Selection,
    *,
    out: Path | None,
    early: bool,
    to_check: bool = False,
) -> "VersusResult":
    """A comparison `to_check` a new model against an old one waits for every mark."""
    if to_check and len(models) != (1 if selection.against else 2):
        fix = "Name the new one first: blindmark versus NEW OLD --fail-if lower"
        raise BadInput("--fail-if needs two models", fix=fix)
    with context.store() as store:
        if to_check and (due := waiting_for(store) or [path.name for path in store.refused]):
            fix = "`blindmark status` says what comes next."
            raise Undecided(f"No call can be made while marks are due from {some(due)}.", fix=fix)
        rounds = models_by_round(store) if len(rounds_of(store)) > 1 else {}
        seen = _gate(store, out, early)
        if seen.before:
            _check_read(rounds, seen.before.number, [*models, selection.against or ""])
        from blindmark.analyses.models.commands import versus_result
        from blindmark.results.paper import write_for_paper

        found = versus_result(seen, models, selection, context.progress)
    if out:
        write_for_paper(found, out)
    return found


def _check_read(rounds: dict[int, dict[str, int]], unread: int, named: Sequence[str]) -> None:
    first = {fold(model): number for number in reversed(rounds) for model in rounds[number]}
    for name in named:
        if (number := first.get(fold(name), 0)) >= unread:
            cause = f'"{name}" is held back: round {number} is still being read.'
            raise HeldBack(cause, fix="`blindmark status` says what comes next.")


def _gate(store: Store, out: Path | None, early: bool) -> Unblinded:
    if out:
        fix = "End it in .tex, .md or .csv for a table, or in .pdf, .svg or .png for a plot."
        check_output(out, _ENDINGS, "this is no kind of file that can be written", fix)
        check_not_read(store, out)
        if out.suffix.lower() == ".csv" and out.is_file() and _holds_other_data(out):
            cause = "a file is already there, and it is no table of results"
            raise BadInput(cause, where=out, fix="Choose another name.")
    return unblind(store, early=early)


def _holds_other_data(path: Path) -> bool:
    """A CSV may be a returned sheet, plants or an import that was edited since."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        headers = re.findall(r"\w+", file.readline(2**16))
    return bool(path.stat().st_size) and not {"figure", "span_low", "reason"} <= set(headers)
