"""Checking that a published report is the one that the records give."""

import re
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from blindmark import __version__
from blindmark.db.blindfold import Unblinded
from blindmark.proof.verifier.basics import Faults, NotChecked
from blindmark.proof.verifier.releases import release_of
from blindmark.report.publication import write_report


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
