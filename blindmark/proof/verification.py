"""`verify`: this release's verifier, with the checks that only blindmark itself can add."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import msgspec

from blindmark.db.blindfold import for_checking, is_unblinded, waiting_for
from blindmark.db.frames import Frames
from blindmark.db.records import Record, Records
from blindmark.db.seals import changes_since_fixed
from blindmark.db.snapshot import snapshot
from blindmark.errors import BlindmarkError
from blindmark.progress import unheard
from blindmark.proof.afresh import Reanalysis
from blindmark.proof.evidence import Verification, as_data, manifest_of, scanned_rows
from blindmark.proof.pages import check_page
from blindmark.proof.script import script
from blindmark.proof.verifier.basics import Faults
from blindmark.proof.verifier.checks import Checker, verify, verify_export
from blindmark.proof.verifier.records import Evidence, Exhibits
from blindmark.results.study import frames_of, results_of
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
            return check_page(report, seen, found)

        manifest, reveal = manifest_of(store, store.secret), is_unblinded(store)
        # A study stores no results, so those that it gives are fresh already.
        exhibits = Exhibits(folder, manifest, rows, results, False, reveal, changes, afresh=unheard)
        return verify(exhibits, *_of_report(report, page))
