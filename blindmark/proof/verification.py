"""`verify`: this release's verifier, with the checks that only blindmark itself can add."""

import gc
import re
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import msgspec
import pandas as pd

from blindmark import __version__
from blindmark.analyses.inquiry import frames_of
from blindmark.db.blindfold import (
    Unblinded,
    for_checking,
    is_unblinded,
    stop_at_finished,
    waiting_for,
)
from blindmark.db.records import Record, Records
from blindmark.db.seals import changes_since_fixed
from blindmark.db.snapshot import snapshot
from blindmark.errors import BlindmarkError
from blindmark.progress import unheard
from blindmark.proof.afresh import Reanalysis, check_differences
from blindmark.proof.evidence import SCANNED, Verification, as_data, manifest_of, scanned_rows
from blindmark.proof.export import script
from blindmark.proof.verifier.basics import Faults, NotChecked
from blindmark.proof.verifier.checks import Checker, verify, verify_export
from blindmark.proof.verifier.records import Evidence, Exhibits
from blindmark.proof.verifier.releases import release_of
from blindmark.results.publication import write_report
from blindmark.results.view import results_of
from blindmark.study.plan_form import digest
from blindmark.study.secrecy import Secrets

T = TypeVar("T")


def verify_folder(folder: Path, report: Path | None = None) -> Verification:
    exported = sum((folder / name).exists() for name in ("manifest.json", "records", "verify.py"))
    return msgspec.convert((_export if exported > 1 else _study)(folder, report), Verification)


def _of_report(report: Path | None, check: Checker) -> list[tuple[str, str, Checker]]:
    return [("report", "Report", check)] if report else []


def _ahead(work: Callable[[Faults], T]) -> Callable[[Faults], T]:
    """Do a check's work now, and give its faults, its value or its error when its turn comes.

    An analysis is then over before the verifier reads the records in. Each takes about a gigabyte
    for a million responses.
    """
    early, outcome = Faults(), Future[T]()
    try:
        outcome.set_result(work(early))
    except Exception as error:  # noqa: BLE001 (a garbled file can raise anything)
        outcome.set_exception(error.with_traceback(None))  # which holds the analysis

    def in_turn(found: Faults) -> T:
        found.take(early)
        return outcome.result()

    return in_turn


def _export(folder: Path, report: Path | None) -> Record:
    """The copy of the verifier that came with it is never run."""
    return verify_export(folder, digest(script()), partial(_with_reanalysis, report))


def _with_reanalysis(report: Path | None, export: Exhibits) -> Record:
    with ExitStack() as stack:
        fresh = Reanalysis(export, stack)
        settings, apart = _ahead(fresh.check_settings), _ahead(fresh.differences)
        scans, tables = _ahead(fresh.check_scans), _ahead(fresh.check_tables)
        page = _ahead(partial(_page_of, fresh, report))
    del fresh
    gc.collect()

    def afresh(study: Evidence, found: Faults) -> None:
        settings(found)
        check_differences(apart(found), study, found)
        scans(found)

    export = export._replace(afresh=afresh, tables=lambda _, found: tables(found))
    return verify(export, *_of_report(report, lambda _, found: page(found)))


def _page_of(fresh: Reanalysis, report: Path | None, found: Faults) -> str:
    return check_page(report, fresh.seen, found, fresh.public, ours=fresh.ours) if report else ""


def _study(folder: Path, report: Path | None) -> Record:
    """Check a copy of the store. This is no look at the marks, so nothing of them is printed."""
    with snapshot(folder) as store:
        seen = for_checking(store)
        records = Records(seen, Secrets(()))

        def analysed(_: Faults) -> tuple[Record | None, pd.DataFrame | None]:
            if waiting_for(store):
                return None, None
            frames = frames_of(seen)
            return dict(as_data(results_of(seen, frames))), frames.responses[list(SCANNED)].copy()

        analysis = partial(_ahead(analysed), Faults())

        def rows(table: str) -> Iterable[Record]:
            if table == "scanned":
                return () if (responses := analysis()[1]) is None else scanned_rows(responses)
            return records.pictures() if table == "pictures" else records.table(table)

        def results() -> Record | None:
            return analysis()[0]

        def changes() -> list[str]:
            try:
                return changes_since_fixed(store)
            except BlindmarkError as unreadable:
                return [f"{unreadable.where}: {unreadable.cause}"]

        def page(_: Evidence, found: Faults) -> str:
            assert report
            stop_at_finished(store)
            return check_page(report, seen, found)

        manifest, reveal = manifest_of(store, store.secret), is_unblinded(store)
        # A study stores no results, so those that it gives are fresh already.
        exhibits = Exhibits(folder, manifest, rows, results, False, reveal, changes, afresh=unheard)
        return verify(exhibits, *_of_report(report, page))


def check_page(
    path: Path,
    seen: Unblinded,
    found: Faults,
    public: Callable[[str], str] = str,
    *,
    ours: bool = False,
) -> str:
    """A fault quotes only the published page, so it shows no mark that was not out already.

    With `ours`, the records are an export of this version, so the page must be too.
    """
    text = _text(path)
    *_, version = "", *re.findall(r"blindmark (\d+\.\d+\.\d+(?:\.dev\d+)?)", text)
    if version != __version__:
        if version and not ours and release_of(version) < release_of(__version__):
            raise NotChecked(f"made by {version}, and only that version can draw it up again")
        fix = "Check it with the version that it names"
        found.fail(f"{path.name} was not written by blindmark {__version__}. {fix}")
        return ""
    with TemporaryDirectory(prefix="blindmark-") as scratch:
        fresh = Path(scratch, path.name)
        write_report(seen, fresh)
        wanted, given = _lines(public(_text(fresh))), _lines(text)
    for number, (want, got) in enumerate(zip_longest(wanted, given), 1):
        if want != got:
            pairs = enumerate(zip_longest(want or "", got or ""))
            at = next((place for place, (a, b) in pairs if a != b), 0)
            there = (
                "it ends early" if got is None else f'"{got[max(0, at - 40) : at + 40].strip()}"'
            )
            found.fail(f"{path.name}, line {number}, is not what these records give: {there}")
            if len(wanted) != len(given):
                break
    return f"{path.name} is the report that these records give"


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _lines(text: str) -> list[str]:
    return text.rstrip("\n").split("\n")
