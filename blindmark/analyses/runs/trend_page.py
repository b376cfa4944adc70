"""`trend` as a web page, with a chart for each model."""

import math
from pathlib import Path

from blindmark.analyses.runs.trend import Trend, ends_of, spans, trend_sections
from blindmark.files.atomic import write_text
from blindmark.report.render.page import render, render_page
from blindmark.report.wording import unit_of
from blindmark.text import capital

_TOP, _HEIGHT = 24, 140  # of the plotting area, in pixels
_MOST_LABELS = 5


def write_trend_page(path: Path, title: str, trend: Trend) -> None:
    runs, unit, (low, high) = trend.runs, unit_of(trend.measure), ends_of(trend)

    def y(value: float) -> float:
        return round(_TOP + (high - value) / (high - low) * _HEIGHT, 1)

    def point(run: str, span: tuple[float, float]) -> dict[str, object]:
        place = {"x": x[run], "low": y(span[0]), "high": y(span[1])}
        return {"run": run, "text": unit(span).text, "labelled": run in labelled, **place}

    # A percentage of the width, so that the chart fits any screen.
    x = {run: round(12 + 88 * (place + 0.5) / len(runs), 2) for place, run in enumerate(runs)}
    labelled = runs[:: -math.ceil(len(runs) / _MOST_LABELS)]  # counted back from the last
    charts = [
        (name, model.call, [point(*each) for each in spans(model).items()])
        for name, model in trend.models.items()
        if model.readings
    ]
    ticks = (low + (high - low) * quarter / 4 for quarter in range(5))
    figure = render(
        "trend.html",
        charts=charts,
        figure=capital(trend.measure.phrase),
        ticks=[(y(each), f"{unit.scale * each:g}{unit.suffix}") for each in ticks],
        rekeyed=[x[step.run] for step in trend.changes if step.items.rekeyed],
        top=y(high),
        bottom=y(low),
    )
    sections = trend_sections(trend, bars=False)
    write_text(path, render_page(f"Trend: {title}", sections, {"chart": figure}))
