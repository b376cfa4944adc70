"""`table` or `versus` as one file for a paper. The file's ending chooses what."""

from collections.abc import Sequence
from pathlib import Path

from blindmark.analyses.models.commands import TableResult, VersusResult
from blindmark.analyses.models.grids import grid_of
from blindmark.analyses.models.narrowing import narrowed_to
from blindmark.analyses.models.table import breakdown_plot
from blindmark.analyses.models.versus_tables import versus_grid, versus_plot
from blindmark.errors import BadInput
from blindmark.files.atomic import replacing, write_text
from blindmark.files.safe_csv import write_csv
from blindmark.report.document import Plot
from blindmark.report.render.latex import render_latex
from blindmark.report.render.markdown import render_table
from blindmark.text import some

_MOST_PLOTTED = 200  # rows


def write_for_paper(result: TableResult | VersusResult, path: Path) -> None:
    kind, labelled = path.suffix.lower()[1:], result.model_labelled
    if isinstance(result, TableResult):
        grid, plot = (
            grid_of(result, result.other_criteria, labelled),
            breakdown_plot(result, labelled),
        )
    else:
        grid, plot = versus_grid(result, labelled), versus_plot(result, labelled)
    limits = [limit.text for limit in result.limits if limit.serious]
    if kind == "csv":
        records = [record.wide() for record in result.records()]
        write_csv(path, [name for name, _ in records[0]], ([v for _, v in r] for r in records))
    elif kind == "tex":
        write_text(path, render_latex(grid, path.stem, limits))
    elif kind == "md":
        write_text(path, render_table(grid, limits))
    else:
        judges = [name for name in labelled if name not in result.apart]
        caveats = [f"Only where {narrowed_to(result.where)}."] if result.where else []
        caveats += [f"The marks of {some(judges)} are model-labelled."] if judges else []
        write_image(path, plot, caveats)


def write_image(path: Path, plot: Plot | None, caveats: Sequence[str] = ()) -> None:
    from blindmark.report.render.images import render_image

    if plot is None or len(plot.rows) > _MOST_PLOTTED:
        raise BadInput(
            f"a plot takes {_MOST_PLOTTED} rows at most, and this has {len(plot.rows):,}"
            if plot
            else "no row has a figure to plot",
            where=path,
            fix="Choose fewer groups, or write a table: .csv, .tex or .md.",
        )
    drawn = render_image(plot, path.suffix.lower()[1:], " ".join(caveats))
    with replacing(path) as scratch:
        scratch.write_bytes(drawn)
