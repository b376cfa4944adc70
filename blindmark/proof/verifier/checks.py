"""Running every check, and saying how each ended."""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile

from .basics import FORMAT, MOST_NAMED, Faults, NotChecked, Row, file_digest
from .blindfold import check_blindness, check_option_order, check_sheet_order
from .copies import check_data_files, check_files, check_tables, read_csv
from .figures import check_figures
from .pictures import check_pictures, exported_pictures
from .plan import check_fingerprints, check_git, check_seal_files
from .quotes import check_quotes
from .records import Evidence, Exhibits, chain_check
from .releases import version_fault
from .reuse import check_rounds
from .scans import check_choices, check_hedges, check_screen
from .sheets import check_sheet_fields
from .shelf import SHELF_IN_MEMORY, Shelf

PASS, FAIL, PARTLY, UNCHECKED = "pass", "fail", "partly checked", "not checked"
Checker = Callable[[Evidence, Faults], str]

# Its id in --json, its label, and the check. The chains come first: they read the records in.
RECORD_CHECKS = (
    ("events", "Events", chain_check("events", "event")),
    ("items", "Items", chain_check("items", "item version")),
    ("attempts", "Responses", chain_check("attempts", "attempt")),
    ("marks", "Marks", chain_check("marks", "mark")),
    ("kept", "Kept columns", chain_check("kept", "cell")),
    ("pairs", "Pairs", chain_check("pairs", "pair")),
)
CHECKS = (
    ("pictures", "Pictures", check_pictures),
    ("fingerprints", "Fingerprints", check_fingerprints),
    ("seal", "Seal", check_seal_files),
    ("git", "Seal in git", check_git),
    ("option_order", "Option order", check_option_order),
    ("sheet_order", "Sheet order", check_sheet_order),
    ("sheet_fields", "Sheet fields", check_sheet_fields),
    ("blindness", "Blind marks", check_blindness),
    ("rounds", "Rounds", check_rounds),
    ("quotes", "Quotes", check_quotes),
    ("screen", "Screen", check_screen),
    ("hedges", "Hedges", check_hedges),
    ("choices", "Choices", check_choices),
    ("figures", "Figures", check_figures),
)
EXPORT_CHECKS = (
    ("data_files", "Data files", check_data_files),
    ("tables", "Tables", check_tables),
    ("files", "File hashes", check_files),
)


def outcome(check: Checker, study: Evidence, damaged: bool) -> Row:
    found = Faults()
    try:
        status, detail = PASS, check(study, found)
    except NotChecked as why:
        status, detail = UNCHECKED, str(why)
    except Exception as error:  # noqa: BLE001 (a garbled file can raise anything)
        status, detail = UNCHECKED, "the records are damaged, as said above"
        if not damaged:
            plain = isinstance(error, (OSError, ValueError)) and study.source.reveal
            cause = error if plain else type(error).__name__
            found.fail(f"what it needs is missing or garbled ({cause})")
    if found.failures:
        status, detail = FAIL, found.faults[0]
    elif found.left_out and status == PASS:
        rest = "; ".join(f"{what} ({n:,})" for what, n in found.left_out.items())
        status, detail = PARTLY, f"{detail}. Left out: {rest}"
    return {"status": status, "detail": detail, **vars(found)}


def verify(source: Exhibits, *more: tuple[str, str, Checker]) -> Row:
    """Run every check. `passed` means that none failed: each one's status says if it could run."""
    with SpooledTemporaryFile(SHELF_IN_MEMORY) as scratch:
        study, checks, damaged = Evidence(source, Shelf(scratch)), [], False
        for place, (id, label, check) in enumerate(
            (*RECORD_CHECKS, *CHECKS, *EXPORT_CHECKS * source.exported, *more)
        ):
            checks.append({"id": id, "label": label, **outcome(check, study, damaged)})
            damaged |= place < len(RECORD_CHECKS) and checks[-1]["status"] == FAIL
    checks = [each for each in checks if each["detail"]]  # the rest are for other kinds of study
    return {"passed": all(each["status"] != FAIL for each in checks), "checks": checks}


def verify_export(
    folder: Path, script: str = "", checks: Callable[[Exhibits], Row] = verify
) -> Row:
    """If its manifest can be read, it is handed to `checks`."""

    def rows(table: str) -> Iterator[Row]:
        if table == "pictures":
            yield from exported_pictures(folder)
            return
        if table == "scanned":
            yield from read_csv(folder / "scanned.csv")
            return
        with (folder / "records" / f"{table}.jsonl").open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    yield json.loads(line)
                except ValueError:
                    raise ValueError(f"records/{table}.jsonl, line {number}") from None

    def results() -> Row:
        try:
            return dict(json.loads((folder / "results.json").read_bytes()))
        except (ValueError, TypeError):
            raise ValueError("results.json") from None

    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        known = manifest["format"] in range(1, FORMAT + 1)
        fault = version_fault(manifest) if known else "a newer blindmark wrote it"
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        fault = "it is missing or garbled"
    if fault is None:
        return checks(Exhibits(folder, manifest, rows, results, script=script))
    fault = f"manifest.json cannot be read: {fault}"
    failed = {"status": FAIL, "detail": fault, **vars(Faults()), "failures": 1, "faults": [fault]}
    return {"passed": False, "checks": [{"id": "files", "label": "File hashes", **failed}]}


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else f"<U+{ord(each):04X}>" for each in text)


def lines_of(verdict: Row) -> Iterator[tuple[str, str, str]]:
    """Status, label and detail: a line for each check, and one more for each further fault."""
    for check in verdict["checks"]:
        status = "FAIL" if check["status"] == FAIL else check["status"]
        yield status, check["label"], printable(check["detail"])
        yield from (("", "", printable(fault)) for fault in check["faults"][1:])
        yield from (("corrected", "", printable(each)) for each in check["corrected"][:MOST_NAMED])
        for listed in (check["failures"], len(check["corrected"])):
            if listed > MOST_NAMED:
                yield "", "", f"and {listed - MOST_NAMED:,} more"


def summary_of(verdict: Row) -> str:
    tally = Counter(check["status"] for check in verdict["checks"])
    words = {FAIL: "failed", PASS: "passed", PARTLY: PARTLY, UNCHECKED: UNCHECKED}
    counts = ", ".join(f"{tally[status]} {word}" for status, word in words.items() if tally[status])
    return f"{'No check failed' if verdict['passed'] else 'Verification FAILED'}: {counts}."


def main() -> int:
    parser = argparse.ArgumentParser(description="Check a blindmark export.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    parser.add_argument("--json", action="store_true", help="print JSON instead of lines")
    arguments = parser.parse_args()
    verdict = verify_export(arguments.folder, script=file_digest(Path(__file__), unix=True))
    lines = [f"{status:16}{label:14}{detail}" for status, label, detail in lines_of(verdict)]
    text = (
        json.dumps(verdict, indent=2)
        if arguments.json
        else "\n".join([*lines, "", summary_of(verdict)])
    )
    encoding = sys.stdout.encoding or "ascii"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
    return 0 if verdict["passed"] else 1
