"""`verify`: this release's verifier, with the checks that only blindmark itself can add."""

import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from blindmark import __version__
from blindmark.analyses.inquiry import frames_of
from blindmark.db.blindfold import (
    Unblinded,
    for_checking,
    is_unblinded,
    stop_at_finished,
    waiting_for,
)
from blindmark.db.frames import Frames
from blindmark.db.records import Record, Records
from blindmark.db.seals import changes_since_fixed
from blindmark.db.snapshot import snapshot
from blindmark.errors import BlindmarkError
from blindmark.progress import unheard
from blindmark.proof.afresh import Reanalysis
from blindmark.proof.evidence import Verification, as_data, manifest_of, scanned_rows
from blindmark.proof.export import script
from blindmark.proof.verifier.basics import Faults, NotChecked
from blindmark.proof.verifier.checks import Checker, verify, verify_export
from blindmark.proof.verifier.records import Evidence, Exhibits
from blindmark.proof.verifier.releases import release_of
from blindmark.results.publication import write_report
from blindmark.results.view import results_of
from blindmark.study.plan_form import digest
from blindmark.study.secrecy import Secrets


def verify_folder(folder: Path, report: Path | None = None) -> Verification:
    exported = sum((folder / name).exists() for name in ("manifest.json", "records", "verify.py"))
    return msgspec.convert((_export if exported > 1 else _study)(folder, report), Verification)


def _of_report(report: Path | None, check: Checker) -> list[tuple[str, str, Checker]]:
    return [("report", "Report", check)] if report else []


def _export(folder: Path, report: Path | None) -> Record:
    """The copy of the verifier that came with it is never run."""
    with ExitStack() as stack:

        @cache
        def again(export: Evidence) -> Reanalysis:
            return Reanalysis(export, stack)

        def page(export: Evidence, found: Faults) -> str:
            assert report
            fresh = again(export)
            return check_page(report, fresh.seen, found, fresh.public, ours=fresh.ours)

        return verify_export(
            folder,
            *_of_report(report, page),
            script=digest(script()),
            afresh=lambda export, found: again(export).check_results(found),
            tables=lambda export, found: again(export).check_tables(found),
        )


def _study(folder: Path, report: Path | None) -> Record:
    """Check a copy of the store. This is no look at the marks, so nothing of them is printed."""
    with snapshot(folder) as store:
        seen = for_checking(store)
        records = Records(seen, Secrets(()))

        @cache
        def frames() -> Frames:
            return frames_of(seen)

        def rows(table: str) -> Iterable[Record]:
            if table == "pictures":
                return records.pictures()
            return scanned_rows(frames()) if table == "scanned" else records.table(table)

        def results() -> Record | None:
            return None if waiting_for(store) else dict(as_data(results_of(seen, frames())))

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
