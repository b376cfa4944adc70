"""`trend` as a web page, with a chart for each model."""

import math
from dataclasses import dataclass
from pathlib import Path

from blindmark.analyses.runs.trend import Trend, spans, trend_sections
from blindmark.files.atomic import write_text
from blindmark.report.render.page import render, render_page
from blindmark.report.wording import unit_of

_TOP, _HEIGHT = 24, 140  # of the plotting area, in pixels
_MOST_LABELS = 5


@dataclass(frozen=True)
class _Point:
    """`x` is a percentage of the width, so that the chart fits any screen."""

    run: str
    text: str
    x: float
    low: float
    high: float
    labelled: bool


def _y(rate: float) -> float:
    return round(_TOP + (1 - rate) * _HEIGHT, 1)


def write_trend_page(path: Path, title: str, trend: Trend) -> None:
    runs = trend.runs
    x = {run: round(12 + 88 * (place + 0.5) / len(runs), 2) for place, run in enumerate(runs)}
    labelled = runs[:: -math.ceil(len(runs) / _MOST_LABELS)]  # counted back from the last
    unit, (low, _), reach = unit_of(trend.measure), trend.measure.ends, trend.measure.reach
    charts = [
        (
            name,
            model.call,
            [
                _Point(
                    run,
                    unit(span).text,
                    x[run],
                    _y((span[0] - low) / reach),
                    _y((span[1] - low) / reach),
                    run in labelled,
                )
                for run, span in spans(model).items()
            ],
        )
        for name, model in trend.models.items()
        if model.readings
    ]
    figure = render(
        "trend.html",
        charts=charts,
        ticks=[
            (_y(quarter / 4), f"{unit.scale * (low + reach * quarter / 4):g}{unit.suffix}")
            for quarter in range(5)
        ],
        rekeyed=[x[step.run] for step in trend.changes if step.items.rekeyed],
        top=_y(1),
        bottom=_y(0),
    )
    sections = trend_sections(trend, bars=False)
    write_text(path, render_page(f"Trend: {title}", sections, {"chart": figure}))
