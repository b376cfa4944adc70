"""Agreement between columns of marks, with no study."""

from collections.abc import Sequence
from pathlib import Path

from blindmark.actions.context import Context
from blindmark.analyses.agree import agreement_of_frame
from blindmark.errors import BadInput
from blindmark.files.tables.table import read_table
from blindmark.imports.mark_table import file_each, one_file, spelt_alike
from blindmark.rubric.measures import Weights
from blindmark.stats.agreement import Agreement


def agree(
    context: Context,
    files: Sequence[Path],
    columns: Sequence[str],
    *,
    on: Sequence[str] = (),
    id: str | None = None,
    question: str | None = None,
    missing: Sequence[str] = (),
    weights: Weights | None = None,
    order: Sequence[str] = (),
    seed: int = 1,
    encoding: str | None = None,
    worksheet: str | None = None,
) -> Agreement:
    """In one file with a column for each reader, or in a file for each, joined `on` some keys."""
    if on and len(files) == 1:
        raise BadInput("--on joins files, and there is one", fix="Add the others: --with FILE")
    tables = [
        read_table(
            context.input(file), expect=[*columns, *on], encoding=encoding, worksheet=worksheet
        )
        for file in files
    ]
    try:
        if len(tables) == 1:
            marks, questions = one_file(tables[0], columns, id, question)
        else:
            marks, questions = file_each(tables, columns, on or ([id] if id else []), question)
    finally:
        for table in tables:
            for note in table.notes:
                context.warn(f"{table.path}: {note}" if len(tables) > 1 else note)
    return agreement_of_frame(
        spelt_alike(marks, order, missing),
        weights=weights,
        order=order,
        missing=missing,
        questions=questions,
        seed=seed,
        where=tables[0].path,
        warn=context.warn,
    )
