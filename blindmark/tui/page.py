"""The widget that shows a row.

It draws its panes itself, line by line. A new row then needs no layout and arrives in one paint,
and only the lines in view cost anything.
"""

from collections.abc import Iterable
from itertools import chain, islice
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from blindmark.text import PICTURE
from blindmark.tui.finding import pattern_of
from blindmark.tui.lines import fit, right_to_left
from blindmark.tui.panes import LABEL, Box, Form, Scroller
from blindmark.tui.pictures import Easel

# With this many lines for text, panes are spaced apart even if that means more scrolling.
_AMPLE = 20
_LEAST_PICTURE = 6  # lines
_ABREAST = 98  # cells: a terminal of 100 columns, less the margins
_TRANSCRIPTS_ABREAST = 78  # one above the other, each would have a line or two
# The lines that a pane draws at each turn, when there are too few for all.
_DRAWS = {"response": 3, "closing": 3, "guidance": 3, "conversation": 2, "shown": 2}
# The kinds of pane that give up their lines to the response, until the reader turns to one.
_CONTEXT = ("shown", "conversation", "sequel")
_MOST_MATCHES = 1000
_KINDS = (
    "question checked myth shown conversation response slips note guidance changed agrees differs "
    "sequel closing hint text"
)
_BOLD = Style(bold=True)

Band = list[Scroller]


def _is_context(band: Band) -> bool:
    return any(reel.pane.kind in _CONTEXT for reel in band)


def share_height(bands: list[Band], room: int, chosen: Band) -> None:
    """Deal out lines in turn until each band is whole. The responses get all that is left.

    The responses are served before their context, unless the reader has `chosen` a part of that.
    """
    heights = [1] * len(bands)
    needs = [max(reel.length for reel in band) for band in bands]
    kinds = [band[0].pane.kind for band in bands]
    turns = [at for n in range(3) for at, kind in enumerate(kinds) if n < _DRAWS.get(kind, 1)]
    most = dict.fromkeys(_CONTEXT, max(2, room // 5))
    if _is_context(chosen):
        most = dict.fromkeys(_CONTEXT, 1) | {"response": max(2, room // 5)}
    firsts = [
        need if band[0] in chosen else min(need, most.get(band[0].pane.kind, need))
        for band, need in zip(bands, needs, strict=True)
    ]
    room -= len(bands)
    for limits in (firsts, needs):
        while room > 0 and (short := [at for at in turns if heights[at] < limits[at]]):
            for at in short:
                if room > 0 and heights[at] < limits[at]:
                    heights[at] += 1
                    room -= 1
    main = [at for at, kind in enumerate(kinds) if kind in ("response", "closing")]
    for _ in range(room if main else 0):
        heights[min(main, key=heights.__getitem__)] += 1
    for band, height in zip(bands, heights, strict=True):
        for reel in band:
            reel.height = height
            reel.scroll(0)


def painted(
    widget: Widget, lines: Iterable[list[Segment]], crop: Region, rest: Style
) -> list[Strip]:
    """Quicker than Textual's own loop, but it draws no CSS border or padding: use margin."""
    filters, background = widget.get_line_filters(), widget.background_colors[1]
    width, strips = widget.size.width, []
    for line in lines:
        strip = Strip(line).adjust_cell_length(width, rest)
        for each in filters:
            strip = strip.apply_filter(each, background)
        strips.append(strip if crop.width == width else strip.crop(*crop.column_span))
    return strips


class Page(Widget):
    """`drawn_at` is when the panes last given to `show` were rendered, if they have been yet."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {f"page--{kind}" for kind in _KINDS.split()}
    DEFAULT_CSS = """
    Page {
        height: 1fr;
        & > .page--question, & > .page--response { color: $text-primary; }
        & > .page--checked, & > .page--agrees, & > .page--closing { color: $text-success; }
        & > .page--myth, & > .page--differs { color: $text-error; }
        & > .page--slips, & > .page--changed, & > .page--guidance { color: $text-warning; }
        & > .page--sequel { color: $text-secondary; }
        & > .page--note, & > .page--shown, & > .page--conversation { color: $text-secondary; }
        & > .page--hint { color: $text-accent; text-style: bold; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.reels: list[Scroller] = []
        self.drawn_at: float | None = None
        self.markdown = False
        self.easel = Easel()
        self._badge = ""
        self._ready: list[Scroller] = []
        self._groups: list[Band] = []  # a pair scrolls together, abreast or not
        self._scrolling: Band = []
        self._chosen: Band = []  # by a key, and not merely for having more to show
        self._match = ("", -1)
        self._lines: list[tuple[Band, list[Segment]]] = []
        self._drawn_for: Size | None = None
        self._inks: dict[str, Style] = {}

    def show(self, panes: list[Box], badge: str, *, same_row: bool) -> None:
        """On the same row, each pane stays scrolled to where it was."""
        old = self.reels if same_row else self._ready
        self.reels = [
            next((r for r in old if r.pane == pane), None) or Scroller(pane, self.easel)
            for pane in panes
        ]
        self._groups, self._ready = [], self._ready * same_row
        for reel in self.reels:
            if reel.pane.side == "right":
                self._groups[-1].append(reel)
            else:
                self._groups.append([reel])
        self._badge, self.drawn_at = badge, None
        if not same_row:
            self._chosen, self._match = [], ("", -1)
        if self._scrolling not in self._groups:
            self._scrolling = self._main
        self.redraw()

    def prepare(self, panes: list[Box]) -> None:
        """Wrap the next row while this one is read, as its like here are wrapped."""
        shapes = {reel.pane.label: reel.shaped for reel in self.reels}
        self._ready = [Scroller(pane, self.easel) for pane in panes if pane.label in shapes]
        for reel in self._ready:
            reel.shape(*shapes[reel.pane.label])

    @property
    def _main(self) -> Band:
        return next(g for g in self._groups if g[0].pane.kind in ("response", "closing"))

    def _lay_out(self) -> None:
        """A key may come before the row is painted."""
        if self._drawn_for is None and self.reels:
            self._draw()

    def scroll_pane(self, lines: int = 0, pages: int = 0, group: Band | None = None) -> bool:
        """Gives whether anything moved."""
        self._lay_out()
        before = [reel.top for reel in group or self._scrolling]
        group = group or self._choose(self._scrolling)
        for reel in group:
            reel.scroll(lines + pages * max(1, min(each.height for each in group) - 1))
        self.redraw()
        return before != [reel.top for reel in group]

    def next_pane(self) -> bool:
        """Give the arrow keys to the next pane that has more to show, if there is another."""
        self._lay_out()
        at = self._groups.index(self._scrolling) if self._groups else 0
        for group in self._groups[at + 1 :] + self._groups[:at]:
            system = [reel for reel in group if reel.folded and not reel.turn]
            if (
                system
                or self._has_more(group)
                or (group == self._main and _is_context(self._chosen))
            ):
                for reel in system:
                    reel.fold(set())
                self._choose(group)
                return True
        return False

    def _choose(self, group: Band) -> Band:
        """Give it the arrow keys, and room."""
        if group != self._chosen:
            self._scrolling = self._chosen = group
            self._draw()
        self.redraw()
        return group

    @property
    def transcripts(self) -> list[Band]:
        return [group for group in self._groups if any(reel.turn for reel in group)]

    def step(self, way: int) -> bool:
        """Move a transcript by one turn. Gives whether anything changed."""
        self._lay_out()
        group = self._chosen if self._chosen in self.transcripts else self.transcripts[0]
        before = [(reel.top, reel.height) for reel in group]
        for reel in self._choose(group):
            if reel.turn:
                reel.step(way)
        return before != [(reel.top, reel.height) for reel in group]

    def fold(self) -> bool:
        """Unfold all that is folded, or else fold all that can be. Gives whether it unfolded."""
        self._lay_out()
        opening = any(reel.folded for reel in self.reels)
        for reel in self.reels:
            reel.fold(set() if opening else reel.foldable)
        groups = (self._chosen, *self.transcripts, *self._groups)
        self._choose(next(group for group in groups if any(reel.foldable for reel in group)))
        return opening

    def find(self, words: str) -> tuple[int, int]:
        """Show the next match, round and round. Gives its number from 1, and how many there are."""
        self._lay_out()
        pattern = pattern_of(words)
        every = (
            (group, reel, paragraph, match)
            for group in self._groups
            for reel in group
            for paragraph, (_, text) in enumerate(reel.pane.paragraphs)
            for match, _ in enumerate(pattern.finditer(text))
        )
        matches = list(islice(every, _MOST_MATCHES))
        at = (self._match[1] + 1) % len(matches) if matches and words == self._match[0] else 0
        self._match = words, at
        for reel in self.reels:
            reel.seek(pattern)
        if matches:
            group, reel, paragraph, match = matches[at]
            self._choose(group)
            reel.reach(pattern, paragraph, match)
        self.redraw()
        return at + 1, len(matches)

    @staticmethod
    def _has_more(group: Band) -> bool:
        return any(reel.hidden for reel in group)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.scroll_pane(2, group=self._line(event.y)[0])

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.scroll_pane(-2, group=self._line(event.y)[0])

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._inks.clear()
        self._drawn_for = None

    def redraw(self) -> None:
        self._drawn_for = None
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.reels and self._drawn_for != self.size:
            self._lines, self._drawn_for = self._draw(), self.size
            self.drawn_at = Message().time  # the clock that stamps the keys
        lines = (self._line(y)[1] for y in crop.line_range)
        return painted(self, lines, crop, self._style("text"))

    def _line(self, y: int) -> tuple[Band, list[Segment]]:
        return self._lines[y] if 0 <= y < len(self._lines) else ([], [])

    def _bands(self, width: int) -> list[Band]:
        """A terminal that reorders right-to-left text would swap two panes set abreast."""
        sided = (reel.pane for reel in self.reels if reel.pane.side)
        texts = [text[:500] for pane in sided for _, text in pane.paragraphs]
        least = _TRANSCRIPTS_ABREAST if self.transcripts else _ABREAST
        has_room = width >= least or all(map(PICTURE.fullmatch, texts))
        if has_room and not any(map(right_to_left, texts)):
            return self._groups
        return [[reel] for reel in self.reels]

    def _draw(self) -> list[tuple[Band, list[Segment]]]:
        width, height = self.size
        bands, main = self._bands(width), self._main
        if height < _AMPLE and _is_context(self._chosen):
            aside = (*_CONTEXT, "guidance")
            bands = [b for b in bands if b[0] in self._chosen or b[0].pane.kind not in aside]
        # Where boxes would leave the response no room, only it has one.
        crowded = sum(1 + 2 * band[0].pane.boxed for band in bands) + 2 > height
        boxed = [
            band[0].pane.boxed and (not crowded or band[0] in main + self._chosen) for band in bands
        ]
        dark = self.app.current_theme.dark
        form: Form = "verbatim" if not self.markdown else "dark" if dark else "light"
        self._size_pictures(bands, height - 2 * sum(boxed))
        for band, box in zip(bands, boxed, strict=True):
            for reel in band:
                reel.shape(width // len(band) - (4 if box else LABEL + 4), form)
        room, gaps = height - 2 * sum(boxed), len(bands) - 1
        spaced = room - gaps >= min(_AMPLE + gaps, sum(band[0].length for band in bands))
        share_height(bands, room - spaced * gaps, self._chosen)
        if self._scrolling != self._chosen and not self._has_more(self._scrolling):
            order = (main, *self.transcripts, *self._groups)
            self._scrolling = next(filter(self._has_more, order), main)
        lines: list[tuple[Band, list[Segment]]] = []
        for band, box in zip(bands, boxed, strict=True):
            group = next(each for each in self._groups if band[0] in each)
            drawn = [(self._boxed if box else self._labelled)(r, width // len(band)) for r in band]
            lines += [(group, [*chain(*line)]) for line in zip(*drawn, strict=True)]
            if spaced:
                lines.append(([], []))
        return lines

    def _size_pictures(self, bands: list[Band], room: int) -> None:
        """Pictures share the lines that other panes leave. With few colours they are only named."""
        pictured = sum(any(reel.has_pictures for reel in band) for band in bands)
        if not pictured or self.app.no_color or self.app.console.color_system == "standard":
            return
        height = max(_LEAST_PICTURE, (room - 3 * (len(bands) - pictured)) // pictured - 2)
        if height != self.easel.height:
            self.easel.height = height
            for reel in self.reels:
                reel.shaped = (0, "verbatim")

    def _style(self, kind: str) -> Style:
        # Working out a style takes Textual longer than drawing the line that uses it.
        if kind not in self._inks:
            self._inks[kind] = self.get_component_rich_style(f"page--{kind}")
        return self._inks[kind]

    def _text(self, reel: Scroller, width: int, rail: str) -> list[list[Segment]]:
        """The lines in view, each ending in a cell of the scroll bar."""
        accent, height = self._style(reel.pane.kind), reel.height
        plain = self._style("text") + _BOLD if reel.pane.kind == "question" else self._style("text")
        thumb = range(0)
        if reel.hidden:
            size = max(1, height**2 // reel.length)
            start = min(reel.top, reel.hidden) * (height - size) // reel.hidden
            thumb = range(start, start + size)
        shown, bold, lines = reel.view, accent + _BOLD, []
        for y, (lead, text) in enumerate(shown + [("", [])] * (height - len(shown))):
            line = [Segment(lead, bold), *(Segment(each.text, plain + each.style) for each in text)]
            line = Segment.adjust_line_length(line, max(0, width + 1), plain)
            lines.append([*line, Segment("█" if y in thumb else rail, accent)])
        return lines

    def _labelled(self, reel: Scroller, width: int) -> list[list[Segment]]:
        accent = self._style(reel.pane.kind)
        labels = [Segment(" " * LABEL, accent)] * reel.height
        if reel.hidden:
            more = "↓ more" if reel in self._scrolling else "Tab: more"
            more = more if reel.top < reel.hidden else "↑ more"
            labels[-1] = Segment(more.rjust(LABEL), self._style("hint"))
        label = fit(reel.pane.label, LABEL).rstrip()
        labels[0] = Segment(" " * (LABEL - cell_len(label)) + label, accent + _BOLD)
        text = self._text(reel, width - LABEL - 4, "│" if reel.hidden else " ")
        return [
            [label, Segment("▐ ", accent), *line] for label, line in zip(labels, text, strict=True)
        ]

    def _boxed(self, reel: Scroller, width: int) -> list[list[Segment]]:
        pane, accent = reel.pane, self._style(reel.pane.kind)
        text = self._text(reel, width - 4, "│")
        above, below = reel.top, reel.hidden - reel.top
        tab, about = (
            "Tab: " if reel not in self._scrolling else "",
            "about " if not reel.exact else "",
        )
        more = f"{tab}↓ {about}{below:,} more" if below > 0 else "end" if reel.hidden else ""
        earlier = (
            f"{tab}↑ {about}{above:,} earlier" if above and not (pane.side and reel.turn) else ""
        )
        badged = self._main[0 if self._badge.endswith(" left") else -1]
        place = f"turn {reel.turn} of {pane.said[-1].turn}" if reel.turn and reel.hidden else ""

        def edge(corners: str, left: str, right: str) -> list[Segment]:
            right = f" {fit(right, width // 2 - 4).rstrip()} " if right else ""
            hint = Segment(right, self._style("hint"))
            left = f" {fit(left, width - 7 - hint.cell_length).rstrip()} " if left else ""
            loud = Style(bold=True, reverse=pane.kind in ("changed", "differs", "agrees"))
            name = Segment(left, accent + loud)
            rule = Segment("─" * (width - 4 - name.cell_length - hint.cell_length), accent)
            ends = Segment(f"{corners[0]}─", accent), Segment(f"─{corners[1]}", accent)
            return [ends[0], name, rule, hint, ends[1]]

        return [
            edge("╭╮", pane.label, self._badge if reel is badged else earlier),
            *([Segment("│ ", accent), *line] for line in text),
            edge("╰╯", place, more),
        ]
