"""What surrounds the row: progress above it, and the rubric beside or below it."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region
from textual.reactive import reactive
from textual.strip import Strip
from textual.widget import Widget

from blindmark.marker.session import Session
from blindmark.marker.widgets import widget_of
from blindmark.rubric.criterion import Criterion, Value
from blindmark.rubric.rubric import Rubric
from blindmark.tui.lines import fit, one_line, wrap

# By whether the rubric is the sheet's first, so that a later part never looks like the earlier one.
_KEY_CAP = {True: "bold reverse $text-primary", False: "bold reverse $text-warning"}


def progress_line(session: Session, title: str, width: int) -> Content:
    done, total = session.total - session.unmarked, session.total
    place = f"Row {session.position:,} of {total:,}" if session.row else "End"
    left = Content.assemble((title, "bold $text-primary"), "  ", (place, "bold"), "  ")
    right = f"  {done:,} marked"
    if session.unmarked and (seconds := session.seconds_left) is not None:
        right += f" · {_about(seconds)} left"
    # The bar keeps its length while the figures beside it change theirs.
    length = max(0, min(40, width - cell_len(title) - 3 * len(f"{total:,}") - 37))
    filled = length * done // max(total, 1)
    bar = Content.assemble(("━" * filled, "$text-success"), ("─" * (length - filled), "dim"))
    left = left.pad_right(max(0, cell_len(title) + 2 * len(f"{total:,}") + 12 - left.cell_length))
    gap = " " * (width - left.cell_length - length - len(right))
    return Content.assemble(left, bar, gap, right)


def _about(seconds: float) -> str:
    """
    >>> _about(20), _about(1500), _about(7000)
    ('<1 min', '25 min', '1.9 h')
    """
    if seconds < 60:
        return "<1 min"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class RubricKeys(Widget):
    """The answers and their keys: a grid below the row, or a column with their wording beside it.

    It has one height for all of a rubric's criteria, so that the row does not move between them.
    """

    draft = reactive("")

    def __init__(self, first_part: str) -> None:
        super().__init__()
        self._first_part = self._part = first_part
        self._rubric: Rubric | None = None
        self._answers: Mapping[str, Value] = {}
        self._step: Criterion | None = None
        self._guidance = ""
        self._drawn: LRUCache[object, list[Strip]] = LRUCache(64)

    def show(
        self,
        part: str,
        rubric: Rubric,
        step: Criterion,
        answers: Mapping[str, Value],
        guidance: str,
    ) -> None:
        state = (part, rubric, step, answers, guidance)
        if state != (self._part, self._rubric, self._step, self._answers, self._guidance):
            self.refresh(layout=rubric != self._rubric)
            self._part, self._rubric, self._step, self._answers, self._guidance = state
            self.border_title = Content(f"Rubric: {one_line(part)}")

    @property
    def _criteria(self) -> Sequence[Criterion]:
        return self._rubric.required if self._rubric else ()

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return max((len(self._grid(each, width)) for each in self._criteria), default=0)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Row after row goes through the same few looks, so each is drawn once."""
        content, frame = self.render(), (self._part, self.outer_size, crop, self.visual_style)
        if (look := (content.plain, *content.spans, self.size, frame)) not in self._drawn:
            self._drawn[look] = super().render_lines(crop)
        return self._drawn[look]

    def render(self) -> Content:
        if not self._step:
            return Content()
        criterion, (width, height) = self._step, self.size
        if self.screen.has_class("-wide"):
            return Content("\n").join(self._column(criterion, width, height))
        return Content("\n").join(self._grid(criterion, width))

    def _steps(self, current: Criterion) -> list[Content]:
        """Each criterion with its answer. A rubric written without criteria has none to name."""
        steps = []
        for each in (each for each in self._criteria if each.title):
            given = self._answers.get(each.name)
            answer = "" if given is None else f"✓ {one_line(each.in_brief(given))} "
            is_current = each.name == current.name
            ink = "bold reverse $text-accent" if is_current else "$foreground 70%"
            name = f"{'▸' if is_current else ' '}{one_line(each.name)} "
            steps.append(Content.assemble((name, ink), (answer, "$text-success")))
        return steps

    @staticmethod
    def _prompt(criterion: Criterion) -> str:
        return f"{criterion.prompt} {widget_of(criterion).hint}".strip()

    def _keys(self, criterion: Criterion, labels: list[str], width: int) -> list[Content]:
        given, keys = criterion.given(self._answers), []
        for key, mark, label in zip(criterion.keys, criterion.options(), labels, strict=True):
            chosen = widget_of(criterion).is_chosen(given, mark.name)
            keys.append(
                Content.assemble(
                    (f" {key} ", _KEY_CAP[self._part == self._first_part]),
                    ("✓" if chosen else " ", "bold $text-success"),
                    (fit(label, width - 4), "bold $text-success" if chosen else "bold"),
                )
            )
        return keys

    def _track(self, criterion: Criterion, width: int) -> list[Content]:
        number = self.draft or str(criterion.given(self._answers) or "")
        return widget_of(criterion).track(criterion, number, width)

    def _grid(self, criterion: Criterion, width: int) -> list[Content]:
        widget = widget_of(criterion)
        labels = [*map(widget.label, criterion.keys, criterion.options())]
        widths = [cell_len(one_line(label)) + 6 for label in labels]
        if widget.is_typed:
            explained = [f"{mark.name} {mark.help}" for mark in criterion.options() if mark.help]
            legend = wrap(" · ".join(explained), width)[:3] if explained else ()
            lines = [*self._track(criterion, width), *map(Content, legend)]
        elif widget.in_a_line and sum(widths) <= width:
            keys = self._keys(criterion, labels, width)
            lines = [Content().join(k.truncate(w) for k, w in zip(keys, widths, strict=True))]
        else:
            across = max(2, min(len(labels), width // max(widths)))
            keys = self._keys(criterion, labels, min(width // across, max(widths) + 4))
            lines = [Content().join(keys[at : at + across]) for at in range(0, len(keys), across)]
        steps = self._steps(criterion)
        while sum(step.cell_length + 1 for step in steps) > width and steps[1:]:
            steps.pop(-1 if steps[0].plain[0] == "▸" else 0)
        first, *rest = wrap(self._prompt(criterion), width)
        asked = [Content(line) for line in (first, fit(" ".join(rest), width)) if line.strip()]
        return [*([Content(" ").join(steps)] if steps else []), *asked, *lines]

    def _column(self, criterion: Criterion, width: int, height: int) -> list[Content]:
        """As much of the wording as there is room for."""

        def lines(text: str, style: str, indent: int = 0) -> list[Content]:
            wrapped = wrap(text, width - indent) if text else ()
            return [Content.styled(" " * indent + line, style) for line in wrapped]

        marks, blank = criterion.options(), [Content()]
        labels = [
            (m.name if m.name != key else "") for key, m in zip(criterion.keys, marks, strict=True)
        ]
        keys, track = self._keys(criterion, labels, width), self._track(criterion, width)
        worded = []
        for key, label, mark in zip(keys, labels, marks, strict=True):
            wording = lines(mark.help, "$foreground 70%", 4)
            if track:
                key = Content.styled(f"{mark.name:<4}", "bold")
            if wording and not label:
                key = key.truncate(4) + wording.pop(0)[4:]
            if mark.help or not track:
                worded.append([key, *wording])
        keys = [] if track else keys
        steps, asked = self._steps(criterion), lines(self._prompt(criterion), "")
        head = steps + blank * bool(asked) + asked + blank * bool(track) + track
        spaced = [line for each in worded for line in (*blank, *each)]
        choices = (
            head + spaced + blank + lines(self._guidance, "italic"),
            head + spaced,
            head + [line for each in worded for line in each],
            head + [line for key in keys for line in (*blank, key)],
            head + keys,
        )
        least = [each for each in steps if each.plain[0] == "▸"] + track + keys
        return next((each for each in choices if len(each) <= height), least)
