"""`stats`, `report`, `compare` and `trend`. Each passes the gate before it loads pandas."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from blindmark.actions.context import Context
from blindmark.db.blindfold import unblind
from blindmark.db.events import Kind, history
from blindmark.db.store import Store
from blindmark.errors import BadInput, HeldBack
from blindmark.study.study_file import items_path

if TYPE_CHECKING:
    from blindmark.results.arms import Comparison
    from blindmark.results.runs import Record
    from blindmark.results.study import Results
    from blindmark.results.trend import Trend


def stats(
    context: Context,
    *,
    paired: Sequence[str] | None = None,
    everything: bool = False,
    early: bool = False,
) -> "Results":
    """`paired` overrides the study's two conditions. `everything` quotes every listed response."""
    with context.store() as store:
        seen = unblind(store, early=early)
        from blindmark.results.study import MOST_QUOTED, results_of

        most = None if everything else MOST_QUOTED
        return results_of(seen, paired=paired, most_quoted=most, on_progress=context.progress)


def report(context: Context, file: Path, *, early: bool = False) -> Path:
    """The file's ending chooses a web page or Markdown."""
    fix = "Give a file name that ends in .html or .md, such as report.html."
    check_output(
        file, (".html", ".htm", ".md", ".markdown"), "a report is a web page or Markdown", fix
    )
    with context.store() as store:
        check_not_read(store, file)
        seen = unblind(store, early=early)
        from blindmark.report.publication import write_report

        write_report(seen, file, context.progress)
    return file


def compare(
    context: Context, first: Path, second: Path, *, matched: bool = False, early: bool = False
) -> "Comparison":
    from blindmark.results.arms import comparison_of

    with _runs(context, [first, second], early) as records:
        return comparison_of(records[0], records[1], matched=matched)


def trend(
    context: Context,
    folders: Sequence[Path],
    *,
    condition: str | None = None,
    html: Path | None = None,
    early: bool = False,
) -> "Trend":
    from blindmark.results.trend import trend_of

    if len(folders) < 3:
        raise BadInput(
            "a trend needs three or more runs: the first two show how far a model swings unchanged",
            fix="For two runs, use: blindmark compare DIR DIR",
        )
    if html:
        check_output(
            html, (".html", ".htm"), "a web page's name ends in .html", "Choose another name."
        )
    with _runs(context, folders, early, html) as records:
        found, title = trend_of(records, condition), records[-1].store.study.title
    if html:
        from blindmark.report.render.trend_page import write_trend_page

        write_trend_page(html, title, found)
    return found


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
    context: Context, folders: Sequence[Path], early: bool, out: Path | None = None
) -> Iterator[list["Record"]]:
    """No study is unblinded unless all can be."""
    from blindmark.results.runs import read_runs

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
        yield read_runs(studies)
