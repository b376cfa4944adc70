"""Recognising other tools' output, and reading it as a table.

A tool is one module. Its `read` is shown any JSON, or its `from_table` any flat table, and gives
None unless that is the tool's own.
"""

from collections.abc import Iterable, Set
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blindmark.errors import BadInput
from blindmark.files.tables.table import Table, is_archive, read_table
from blindmark.files.tools import (
    argilla,
    doccano,
    helm,
    inspect_logs,
    label_studio,
    lm_eval,
    mqm,
    mt_bench,
    openai_batch,
    potato,
    promptfoo,
)
from blindmark.files.tools.tool_output import Json

if TYPE_CHECKING:
    from pandas import DataFrame

_JSON = (
    *(inspect_logs, lm_eval, promptfoo, helm, mt_bench, openai_batch),
    *(label_studio, doccano, argilla),
)
_FLAT = (label_studio, potato, argilla, mt_bench)
_IN_TWO_FILES = (mt_bench.TOOL, openai_batch.TOOL)


def read_source(
    source: "Path | DataFrame",
    expect: Iterable[str] = (),
    encoding: str | None = None,
    worksheet: str | None = None,
    companion: Path | None = None,
    talks: Set[str] = frozenset(),
) -> Table:
    """As `read_table`, but another tool's output comes back under blindmark's own headers."""
    if not isinstance(source, Path):
        from blindmark.files.tables.frames import frame_table

        return frame_table(source)

    def recognise(path: Path, content: Any) -> Table | None:
        found = Json(path, content, companion)
        return next(filter(None, (tool.read(found) for tool in _JSON)), None)

    own = (
        inspect_logs.from_archive(source) if is_archive(source) else mqm.from_tsv(source, encoding)
    )
    table = own or read_table(
        source,
        expect=expect,
        encoding=encoding,
        worksheet=worksheet,
        recognise=recognise,
        talks=talks,
    )
    if companion and table.tool not in _IN_TWO_FILES:
        cause = f"--with is for the output of {' or '.join(_IN_TWO_FILES)}, and this is neither"
        raise BadInput(cause, where=source, fix="Leave it out.")
    table = mqm.from_table(table, marks="reader" in expect) or table
    return next(filter(None, (tool.from_table(table) for tool in _FLAT)), table)
