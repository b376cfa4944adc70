"""The Python interface. Each method calls the action that its command calls."""

import inspect
import logging
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import pandas as pd

from blindmark.actions import asks, frames, imports, judges, plan, proof, results, sheets, start
from blindmark.actions import power as planner
from blindmark.actions.backup import Backup, backup
from blindmark.actions.census import Census, census
from blindmark.actions.context import Context
from blindmark.analyses.agree import agreement_of_frame
from blindmark.analyses.agreement import table_document
from blindmark.analyses.bench_tables import bench_sections
from blindmark.analyses.differences import BenchResult
from blindmark.analyses.models.commands import (
    TableResult,
    VersusResult,
    table_sections,
    versus_sections,
)
from blindmark.analyses.pilots import Pilot
from blindmark.analyses.selection import Selection
from blindmark.db.blindfold import Progress, progress
from blindmark.db.qualification import Qualification
from blindmark.display import html_of
from blindmark.errors import BadInput, suggest
from blindmark.files.safe_csv import write_csv
from blindmark.files.tables.frames import frame_table
from blindmark.imports.mark_table import spelt_alike
from blindmark.imports.options import Options
from blindmark.progress import OnProgress
from blindmark.proof.evidence import Verification
from blindmark.proof.export import Exported
from blindmark.report.document import Section, section, table
from blindmark.report.render.page import render
from blindmark.results.outline import build_document
from blindmark.results.view import Results
from blindmark.rubric.measures import Weights
from blindmark.stats.agreement import Agreement
from blindmark.study.study_file import load_study

__all__ = ["Agreement", "OpenStudy", "Progress", "Results", "agree", "create_study", "open_study"]

File = str | os.PathLike[str]
Rows = pd.DataFrame | Sequence[Mapping[str, Any]] | Mapping[str, Sequence[Any]]
Where = Mapping[str, Any]


class OpenStudy:
    """A study's folder. Each call reads it afresh, so there is nothing to close.

    Whatever shows marks raises HeldBack until every reader has handed in, and counts as unblinding.
    """

    def __init__(
        self, folder: Path, *, early: bool = False, on_progress: OnProgress | None = None
    ) -> None:
        self.folder = folder.resolve()
        self.title = load_study(folder).title
        self._early = early
        self._on_progress = on_progress

    def __repr__(self) -> str:
        return f"<blindmark study {self.title!r} in {self.folder}>"

    @property
    def _context(self) -> Context:
        return Context(self.folder, _warn, self._on_progress or Context.progress, _note)

    def add_responses(self, table: Rows | File, **options: Any) -> imports.Imported:
        """Import responses. The keywords are the options of `blindmark import responses`."""
        return imports.import_responses(self._context, _source(table), _options(options))

    def add_marks(self, table: Rows | File, **options: Any) -> imports.Imported:
        """Import marks. The keywords are the options of `blindmark import marks`."""
        return imports.import_marks(self._context, _source(table), _options(options))

    def add_pairs(self, table: Rows | File, **options: Any) -> imports.Imported:
        """Import ready-made pairs. The keywords are the options of `blindmark import pairs`."""
        return imports.import_pairs(self._context, _source(table), _options(options))

    def seal(self) -> plan.Sealed:
        """Fix the plan."""
        return plan.seal(self._context)

    def amend(self, reason: str) -> plan.Amended:
        """Record a change to a sealed plan."""
        return plan.amend(self._context, reason)

    def census(self, **options: Any) -> Census:
        """Check each model and its parameters. The keywords are those of `blindmark census`."""
        taken = census(self._context, **_known(options, census))
        if taken.error:
            raise taken.error
        return taken

    def run(self, **options: Any) -> asks.Asked:
        """Ask what is still to ask. The keywords are the options of `blindmark run`."""
        asked = asks.run(self._context, **_known(options, asks.run))
        for warning in asked.warnings:
            _warn(warning)
        if asked.error:
            raise asked.error
        return asked

    def judge(self, reader: str, **options: Any) -> judges.Judged:
        """Have a model reader mark its sheet. The keywords are those of `blindmark judge`."""
        judged = judges.judge(self._context, reader, **_known(options, judges.judge))
        if judged.error:
            raise judged.error
        return judged

    def bench(self, *, criterion: str | None = None, out: File | None = None) -> BenchResult:
        """Each version of each judge, and each metric, against the people. It unblinds nothing."""
        return judges.bench(self._context, criterion=criterion, out=_path_if(out))

    def qualify(self, reader: str, plants: File | None = None, **options: Any) -> Qualification:
        """Test a model reader on plants. The keywords are those of `blindmark qualify`."""
        known = _known(options, judges.qualify)
        return judges.qualify(self._context, reader, plants=_path_if(plants), **known)

    def issue_sheet(
        self, reader: str, out: File | None = None, *, sample: str | float | None = None
    ) -> sheets.Issued:
        """Write a reader's blind sheet, in the format that the ending of `out` names."""
        return sheets.issue_sheet(self._context, reader, _path_if(out), sample=sample)

    def guess(
        self, reader: str, out: File | None = None, *, rows: int = 40
    ) -> sheets.IssuedGuesses:
        """Write the blinding check of a reader who has handed in. `collect` takes it back."""
        return sheets.guess(self._context, reader, _path_if(out), rows=rows)

    def issue_sheets(self, folder: File | None = None, kind: str = "sheet") -> list[sheets.Issued]:
        """Write a sheet, xlsx or html file for each person who has rows to hand in."""
        return sheets.issue_sheets(self._context, _path_if(folder), kind)

    def collect(self, *files: File, prefer: bool = False) -> sheets.Collection:
        """Take back marked sheets, or folders of them."""
        return sheets.collect(self._context, [*map(_path, files)], prefer=prefer)

    def start_pilot(self, rows: int = 30) -> sheets.PilotStarted:
        """Give every reader the same rows, which are left out of the results."""
        return sheets.start_pilot(self._context, rows)

    def set_aside(self, share: str | float) -> sheets.PilotStarted:
        """Make a finished pilot of this share of the questions, with their imported marks."""
        return sheets.set_aside(self._context, share)

    def end_pilot(self, *, early: bool = False) -> Pilot:
        """End the open round, and give its agreement. This unblinds nothing."""
        return sheets.end_pilot(self._context, early=early)

    def deal(self, *, without: str | Sequence[str] = ()) -> sheets.Dealt:
        """Deal the rows out again, after readers have left or joined."""
        return sheets.deal(self._context, without=_names(without))

    def backup(self, folder: File) -> Backup:
        """Copy the whole study to a new folder, even while it is in use."""
        return backup(self._context, _path(folder))

    def progress(self) -> list[Progress]:
        """How many rows each reader has marked. It tells nothing of the marks."""
        with self._context.store() as store:
            return progress(store)

    def results(self, *, paired: Sequence[str] | None = None) -> Results:
        """What `blindmark stats --all --json` prints, as frozen dataclasses."""
        return results.stats(self._context, paired=paired, everything=True, early=self._early)

    def table(
        self,
        by: str | Sequence[str] = "model",
        *,
        where: Where | None = None,
        rate: str | None = None,
        criterion: str | None = None,
        condition: str | None = None,
        assist: str | None = None,
        every: int | None = None,
        out: File | None = None,
    ) -> TableResult:
        """One figure for each model, maker, condition, tag or value of a kept column."""
        selection = Selection(
            _names(by), rate, criterion, condition, assist, every, where=_pairs(where)
        )
        return results.table(self._context, selection, out=_path_if(out), early=self._early)

    def versus(
        self,
        *models: str,
        against: str | None = None,
        by: str | Sequence[str] = (),
        where: Where | None = None,
        rate: str | None = None,
        criterion: str | None = None,
        condition: str | None = None,
        assist: str | None = None,
        every: int | None = None,
        out: File | None = None,
    ) -> VersusResult:
        """Models compared on the questions that they share. With none named, every pair."""
        selection = Selection(
            _names(by), rate, criterion, condition, assist, every, against, _pairs(where)
        )
        return results.versus(
            self._context, models, selection, out=_path_if(out), early=self._early
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table that `blindmark stats --all` prints, by id, with raw values."""
        return frames.tables(self._context, early=self._early)

    def items(self) -> pd.DataFrame:
        """A row for each item. A sealed one has no wording or key."""
        return frames.items(self._context, early=self._early)

    def responses(self, *, text: bool = True) -> pd.DataFrame:
        """A row for each scored response, with each reader's mark. `text=False` saves memory."""
        return frames.responses(self._context, text=text, early=self._early)

    def pairs(self) -> pd.DataFrame:
        """A row for each pair that is read side by side, with each reader's verdict."""
        return frames.pairs(self._context, early=self._early)

    def marks(self) -> pd.DataFrame:
        """A row for each mark that stands. `judge` is the model that gave it, if one did."""
        return frames.marks(self._context, early=self._early)

    def power(self, **options: Any) -> planner.Power:
        """Plan the study's size. The keywords are the options of `blindmark power`."""
        return planner.power(self._context, **_known(options, planner.power))

    def report(self, file: File, *, datasheet: bool = False) -> Path:
        """Write the results, or their datasheet, as a web page or as Markdown."""
        return results.report(self._context, _path(file), datasheet=datasheet, early=self._early)

    def export(self, folder: File) -> Exported:
        """Write the whole record to a new folder, with a verifier."""
        return proof.export(self._context, _path(folder), early=self._early)

    def verify(self, folder: File | None = None, *, report: File | None = None) -> Verification:
        """Check the study, or an export of it. A failure is in `passed`, and is not raised."""
        return proof.verify(self._context, _path_if(folder), report=_path_if(report))


def open_study(
    folder: File = ".", *, early: bool = False, on_progress: OnProgress | None = None
) -> OpenStudy:
    """With `early`, marks are shown before all have handed in, and every later report says so.

    `on_progress` is told the name of a step, how much of it is done, and how much there is.
    """
    return OpenStudy(_path(folder), early=early, on_progress=on_progress)


def create_study(
    folder: File,
    *,
    items: Rows | File | None = None,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> OpenStudy:
    """Start a study. The keywords are the keys of `study.toml`, and `items` is copied in."""
    context = Context(_path(folder), _warn)
    with TemporaryDirectory() as scratch:
        source = None if items is None else _source(items)
        if isinstance(source, pd.DataFrame):
            table, source = frame_table(source), Path(scratch, "items.csv")
            write_csv(source, table.headers, (cells for _, cells in table.rows))
        start.init(context, items=source, settings=settings)
    return open_study(folder, on_progress=on_progress)


def agree(
    marks: Rows,
    *,
    weights: Weights | None = None,
    order: Sequence[object] = (),
    missing: Sequence[object] = (),
    seed: int = 1,
) -> Agreement:
    """Agreement in a DataFrame with a column for each reader. Its index names the rows.

    >>> agree(pd.DataFrame({"ann": ["x", "x", "y", "y"], "bob": ["x", "y", "y", "y"]})).kappa
    0.5
    """
    scale, words = list(map(str, order)), list(map(str, missing))
    alike = spelt_alike(_frame(marks), scale, words)
    return agreement_of_frame(
        alike, weights=weights, order=scale, missing=words, seed=seed, warn=_warn
    )


def _path(file: File) -> Path:
    return Path(file).expanduser()


def _path_if(file: File | None) -> Path | None:
    return None if file is None else _path(file)


def _names(given: str | Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def _pairs(where: Where | None) -> list[tuple[str, str]]:
    if where is None:
        return []
    if isinstance(where, Mapping):
        listed = {name: [*v] if pd.api.types.is_list_like(v) else [v] for name, v in where.items()}
        if all(listed.values()):
            return [(str(name), str(value)) for name in listed for value in listed[name]]
    raise BadInput("where takes names and values", fix='For example: where={"tag": "health"}')


def _source(table: Rows | File) -> pd.DataFrame | Path:
    return _path(table) if isinstance(table, str | os.PathLike) else _frame(table)


def _frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    try:
        rows: Any = table if isinstance(table, Mapping) else [{**row} for row in table]
        return pd.DataFrame(rows, dtype=object)
    except (TypeError, ValueError):
        fix = "Give a DataFrame, a list of dicts, or a dict of lists of one length."
        raise BadInput(f"this {type(table).__name__} is not a table", fix=fix) from None


def _known(options: dict[str, Any], taker: Callable[..., object]) -> dict[str, Any]:
    """The options, once each is seen to be a keyword of `taker`. One name may stand for a list."""
    parameters = inspect.signature(taker).parameters
    for name in options.keys() - parameters.keys():
        raise BadInput(f'"{name}" is not an option', fix=suggest(name, parameters))
    return {
        name: _names(value) if parameters[name].default == () else value
        for name, value in options.items()
    }


def _options(options: dict[str, Any]) -> Options:
    return Options(**_known(options, Options))


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=1)


def _note(label: str, text: str) -> None:
    logging.getLogger("blindmark").info("%s: %s", label, text)


def _checks(found: Verification) -> list[Section]:
    rows = ((check.label, check.status, check.detail) for check in found.checks)
    return [section("verify", "Checks", table("checks", "", ("Check", "Result", "Detail"), rows))]


_MOST_ROWS = 30
Shown = TypeVar("Shown")


def show_as(kind: type[Shown], sections: Callable[[Shown], list[Section]]) -> None:
    """Have a notebook show this kind of result as these sections."""
    html_of.register(
        kind, lambda it: render("notebook.html", sections=sections(it), most=_MOST_ROWS)
    )


def _in_short(results: Results) -> list[Section]:
    return [
        each for each in build_document(results) if each.id in ("summary", "agreement", "models")
    ]


show_as(Results, _in_short)
show_as(BenchResult, bench_sections)
show_as(TableResult, table_sections)
show_as(VersusResult, versus_sections)
show_as(Agreement, lambda found: table_document(found, "rows"))
show_as(Verification, _checks)
