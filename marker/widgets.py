"""How each kind of criterion is answered on the marking screen."""

from collections.abc import Mapping

from textual.content import Content

from blindmark.rubric.checklist import OneCheck
from blindmark.rubric.criterion import Criterion, Mark, Value
from blindmark.sheets.rows import Row
from blindmark.tui.panes import Box, box_of

# An answer that is not yet given: the digits typed so far, or the number that was slid to.
Draft = str | int


class Control:
    """A key for each option, which answers and goes on."""

    hint = ""
    # The `where` of the keys that only it has.
    place = ""
    # Whether the answer is built up key by key, and then given with Enter.
    gathers = False
    # Whether an option is given to words of the response. Each such press is undone by itself.
    selects = False
    # Whether the answer is `edited` as a draft, and saved only with Enter.
    is_typed = False
    # Whether its options are short enough to stand in one line.
    in_a_line = False

    def label(self, key: str, mark: Mark) -> str:
        """What stands beside an option's key, where there is no room for its help."""
        return mark.name

    def pressed(self, criterion: Criterion, given: Value | None, name: str, row: Row) -> Value:
        """The answer after an option's key."""
        return name

    def is_chosen(self, given: Value | None, name: str) -> bool:
        return name == given

    def edited(self, criterion: Criterion, given: Value | None, draft: Draft, key: str) -> Draft:
        """The draft after a digit, a "+", a "-" or a backspace."""
        return draft

    def track(self, criterion: Criterion, number: str, width: int) -> list[Content]:
        """What stands in place of the options' keys."""
        return []

    def panes(self, criterion: Criterion, answers: Mapping[str, Value]) -> list[Box]:
        """What stands under the row while this is asked."""
        return []


class _Checks(Control):
    place = "criteria"

    def panes(self, criterion: Criterion, answers: Mapping[str, Value]) -> list[Box]:
        if not isinstance(criterion, OneCheck):
            return []
        at, texts = criterion.at, criterion.texts
        said = [each[:1] or "·" for each in answers.get(criterion.name) or [""] * len(texts)]
        said[at] = f"[{said[at]}]"
        label = f"Check {at + 1} of {len(texts)}  {''.join(said)}"
        return [box_of("guidance", label, texts[at], boxed=True)]


class _InALine(Control):
    in_a_line = True


class _Numbers(_InALine):
    def label(self, key: str, mark: Mark) -> str:
        """A number says nothing by itself, so it has its wording beside it."""
        return mark.help if mark.name == key else f"{mark.name} {mark.help}".strip()


class _Slider(_Numbers):
    """It has no handle until the reader gives it one, so that no starting point sways them."""

    hint, is_typed, place = "Type a number, or slide with - and +. Then Enter.", True, "slider"

    def edited(self, criterion: Criterion, given: Value | None, draft: Draft, key: str) -> Draft:
        if key.isdigit():
            return (f"{draft}{key}" if isinstance(draft, str) else key)[:4]
        if key not in "+-":
            return str(draft)[:-1]
        lowest, highest = (int(criterion.marks[at].name) for at in (0, -1))
        if not (now := str(draft) or str(given or "")):
            return (lowest + highest) // 2
        step = max(1, (highest - lowest) // 20)
        return max(lowest, min(int(now) + (step if key == "+" else -step), highest))

    def track(self, criterion: Criterion, number: str, width: int) -> list[Content]:
        names = criterion.names()
        length = min(width - len(names[0]) - len(names[-1]) - 10, 51)
        line = Content.styled("─" * length, "dim")
        if number in names:
            at = round(names.index(number) / (len(names) - 1) * (length - 1))
            line = Content.styled("━" * at + "●", "bold $text-accent") + line[at + 1 :]
        ink = "$text-accent" if number in (*names, "") else "$text-error"
        box = f" {number or '_':>4} ", f"bold reverse {ink}"
        return [Content.assemble(box, f"  {names[0]} ", line, f" {names[-1]}")]


class _TickBoxes(Control):
    hint, gathers, place = "Tick any that apply, then Enter.", True, "ticks"

    def pressed(self, criterion: Criterion, given: Value | None, name: str, row: Row) -> Value:
        ticked = set(given or ()) ^ {name}
        return tuple(each for each in dict.fromkeys(criterion.names(row.options)) if each in ticked)

    def is_chosen(self, given: Value | None, name: str) -> bool:
        return name in (given or ())


class _Kinds(Control):
    hint = "Select a fault with the arrows and Space, and press its number. Then Enter."
    gathers = selects = in_a_line = True
    place = "selecting"

    def is_chosen(self, given: Value | None, name: str) -> bool:
        return False


_WIDGETS = {
    "highlights": _Kinds(),
    "choice": Control(),
    "checklist": _Checks(),
    "check": _Checks(),
    "scale": _Numbers(),
    "slider": _Slider(),
    "grades": _InALine(),
    "ticks": _TickBoxes(),
    "side facts": _TickBoxes(),
}
PLACES = {each.place for each in _WIDGETS.values()}


def widget_of(criterion: Criterion) -> Control:
    return _WIDGETS[criterion.widget]
