"""`table` or `versus` as one file for a paper. The file's ending chooses what."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from blindmark.analyses.models.commands import TableResult, VersusResult
from blindmark.analyses.models.table import breakdown_grid, breakdown_plot
from blindmark.analyses.models.versus_tables import versus_grid, versus_plot
from blindmark.errors import BadInput
from blindmark.files.atomic import replacing, write_text
from blindmark.files.safe_csv import write_csv
from blindmark.report.document import Plot
from blindmark.report.render.latex import render_latex
from blindmark.report.render.markdown import render_table

_MOST_PLOTTED = 200  # rows


def write_for_paper(result: TableResult | VersusResult, path: Path) -> None:
    kind, labelled = path.suffix.lower()[1:], result.model_labelled
    if isinstance(result, TableResult):
        grid, plot = (
            breakdown_grid(result, labelled),
            breakdown_plot(result, labelled),
        )
    else:
        grid, plot = versus_grid(result, labelled), versus_plot(result, labelled)
    limits = [limit.text for limit in result.limits if limit.serious]
    if kind == "csv":
        records = list(_records(result))
        write_csv(path, [name for name, _ in records[0]], ([v for _, v in r] for r in records))
    elif kind == "tex":
        write_text(path, render_latex(grid, path.stem, limits))
    elif kind == "md":
        write_text(path, render_table(grid, limits))
    else:
        write_image(path, plot)


def write_image(path: Path, plot: Plot | None) -> None:
    from blindmark.report.render.images import render_image

    if plot is None or len(plot.rows) > _MOST_PLOTTED:
        raise BadInput(
            f"a plot takes {_MOST_PLOTTED} rows at most, and this has {len(plot.rows):,}"
            if plot
            else "no row has a figure to plot",
            where=path,
            fix="Choose fewer groups, or write a table: .csv, .tex or .md.",
        )
    drawn = render_image(plot, path.suffix.lower()[1:])
    with replacing(path) as scratch:
        scratch.write_bytes(drawn)


def _records(result: TableResult | VersusResult) -> Iterator[list[tuple[str, object]]]:
    """A row for each cell or pair, unrounded. A reading's own columns end in its name."""
    about = [("figure", result.measure.name)]
    about += [("condition", result.condition)] if result.condition else []
    if isinstance(result, TableResult):
        for cell in result.cells:
            ends = _flat({"span": cell.span, "interval": cell.interval})
            own = _own(cell.readings, "n", "questions", "value", "interval")
            yield [*cell.by.items(), *about, *ends, *own, _reason(cell.reasons)]
        return
    for match in result.pairs:
        names = [*match.by.items(), ("first", match.models[0]), ("second", match.models[1])]
        ends = _flat({"call": match.call, "span": match.span, "interval": match.interval})
        own = _own(match.readings, "questions", "gap", "interval", "p", "p_holm")
        yield [*names, *about, *ends, *own, _reason(next(iter(match.readings.values())).reasons)]


def _own(readings: Mapping[str, object], *fields: str) -> Iterator[tuple[str, object]]:
    for reading, figures in readings.items():
        for name, value in _flat({field: getattr(figures, field) for field in fields}):
            yield f"{name}:{reading}", value


def _flat(figures: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in figures.items():
        if name in ("span", "interval"):
            ends = value if isinstance(value, tuple) else (None, None)
            yield from zip((f"{name}_low", f"{name}_high"), ends, strict=True)
        else:
            yield name, value


def _reason(reasons: Mapping[str, str]) -> tuple[str, str]:
    return "reason", "; ".join(dict.fromkeys(reasons.values()))
