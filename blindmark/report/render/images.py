"""A plot for a paper, as PDF, SVG or PNG: one column wide, in black and grey."""

import textwrap
from io import BytesIO
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from blindmark.report.document import Plot, Whisker
from blindmark.report.render.axis import Axis
from blindmark.text import inert

_WIDTH, _LINE, _MARGINS = 3.3, 0.165, 0.7  # inches
_LABEL, _FOOT = 26, 54  # characters to a line
_FONT = "DejaVu Sans"  # it comes with matplotlib, so every machine draws the same
_STYLE = {
    **{"font.size": 7.5, "text.parse_math": False, "pdf.fonttype": 42, "svg.hashsalt": "blindmark"},
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
    **{"axes.linewidth": 0.6, "xtick.major.width": 0.6, "ytick.left": False, "ytick.major.pad": 1},
    **{"axes.grid": True, "axes.grid.axis": "x", "grid.color": "0.88", "grid.linewidth": 0.5},
    **{"legend.frameon": False, "legend.fontsize": 7, "savefig.dpi": 300},
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_INTERVAL: dict[str, Any] = {"color": "0", "lw": 0.7, "marker": "|", "ms": 4, "mew": 0.7}
_SPAN: dict[str, Any] = {"color": "0.6", "lw": 5.5, "solid_capstyle": "butt"}
_FIGURE: dict[str, Any] = {"color": "0", "lw": 0, "marker": "o", "ms": 3.6, "mew": 0}


def render_image(plot: Plot, kind: str, caveat: str = "") -> bytes:
    """The title and note are left to the paper's caption. A `caveat` goes at the foot."""
    lines: list[tuple[str, Whisker | None]] = []
    for before, row in zip((None, *plot.rows), plot.rows, strict=False):
        if row.group and row.group != (before and before.group):
            lines.append((row.group, None))
        lines.append((row.label, row))
    fonts, spelt = _fonts(inert("".join(label for label, _ in lines) + plot.axis + caveat))
    foot = textwrap.wrap(inert(caveat).translate(spelt), _FOOT, max_lines=6)
    labels = [
        textwrap.fill(inert(label).translate(spelt), _LABEL, max_lines=3) for label, _ in lines
    ]
    heights = [1 + 0.65 * label.count("\n") for label in labels]
    places = [sum(heights[:at]) + height / 2 for at, height in enumerate(heights)]
    with matplotlib.style.context(["default", _STYLE | {"font.family": fonts}]):
        figure = Figure(
            (_WIDTH, _MARGINS + _LINE * (sum(heights) + len(foot))), layout="constrained"
        )
        axes, axis = figure.subplots(), Axis.of(plot)
        axes.set_yticks(places, labels)
        for place, label, (_, line) in zip(places, axes.get_yticklabels(), lines, strict=True):
            if line:
                _draw(axes, line, place)
            else:
                label.set_fontweight("bold")
        axes.set_xticks(axis.ticks, [axis.label(tick).replace("-", "−") for tick in axis.ticks])
        room = 0.025 * (axis.ticks[-1] - axis.ticks[0])
        axes.set(xlim=(axis.ticks[0] - room, axis.ticks[-1] + room), ylim=(sum(heights) + 0.2, 0))
        axes.set_xlabel(inert(plot.axis).translate(spelt), wrap=True)
        if plot.unit.signed:
            axes.axvline(0, color="0.35", lw=0.6, dashes=(3, 2))
        keys = [Line2D([], [], **_INTERVAL, markevery=[], label="95% interval")]
        if plot.has_spans:
            keys.append(Line2D([], [], **_SPAN, label=plot.span_is))
        figure.legend(handles=keys, loc="outside upper right", ncols=2, borderaxespad=0.1)
        if foot:
            figure.supxlabel("\n".join(foot), x=0.01, ha="left", size=7, style="italic")
        figure.savefig(drawn := BytesIO(), format=kind, metadata=_UNDATED[kind])
    return drawn.getvalue()


def _draw(axes: Axes, row: Whisker, place: float) -> None:
    if row.span is None:
        words = {"va": "center", "color": "0.35", "style": "italic", "clip_on": True}
        axes.text(0.02, place, "no figure", words, transform=axes.get_yaxis_transform())
        return
    for ends, style in ((row.interval, _INTERVAL), (row.span, _SPAN), (row.span, _FIGURE)):
        if ends:
            axes.plot(ends, [place, place], **style)


def _fonts(text: str) -> tuple[list[str], dict[int, str]]:
    """The fonts that the text needs, and a spelling for each letter that none of them has."""
    paths = {font.name: font.fname for font in font_manager.fontManager.ttflist}
    paths[_FONT] = font_manager.findfont(_FONT)
    fonts, missing = [], {ord(letter) for letter in f"0{text}" if not letter.isspace()}
    for name in (_FONT, *sorted(name for name in paths if "Last Resort" not in name)):
        if missing and (found := missing & font_manager.get_font(paths[name]).get_charmap().keys()):
            fonts.append(name)
            missing -= found
    return fonts, {code: f"<U+{code:04X}>" for code in missing}
