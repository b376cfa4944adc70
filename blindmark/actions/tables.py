"""`table` and `versus`. Each passes the gate before it loads pandas."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from blindmark.actions.context import Context
from blindmark.actions.results import check_not_read, check_output
from blindmark.db.blindfold import Unblinded, unblind
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.results.selection import Selection

if TYPE_CHECKING:
    from blindmark.results.tables import TableResult, VersusResult

_ENDINGS = (".tex", ".md", ".csv", ".pdf", ".svg", ".png")


def table(
    context: Context, selection: Selection, *, out: Path | None, early: bool
) -> "TableResult":
    """`out` is also written: a table or a plot, by its ending."""
    with context.store() as store:
        seen = _gate(store, out, early)
        from blindmark.report.paper import write_for_paper
        from blindmark.results.tables import table_result

        found = table_result(seen, selection, context.progress)
    if out:
        write_for_paper(found, out)
    return found


def versus(
    context: Context, models: Sequence[str], selection: Selection, *, out: Path | None, early: bool
) -> "VersusResult":
    with context.store() as store:
        seen = _gate(store, out, early)
        from blindmark.report.paper import write_for_paper
        from blindmark.results.tables import versus_result

        found = versus_result(seen, models, selection, context.progress)
    if out:
        write_for_paper(found, out)
    return found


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
