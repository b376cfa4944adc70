"""The review screen's tabs and keys."""

from collections.abc import Sequence
from enum import Enum

from textual.content import Content
from textual.style import Style

from blindmark.tui.keys import LAST_KEYS, TURN_KEYS, Key
from blindmark.tui.lines import fit


class Tab(Enum):
    DISAGREEMENTS = "Disagreements"
    ANSWERS = "Answers"
    CONFUSION = "Confusion"
    BOTH_WAYS = "Both ways"
    QUESTIONS = "Questions"
    MODELS = "Models"
    FIGURES = "Figures"
    AGREEMENT = "Agreement"


_SHORT = {Tab.DISAGREEMENTS: "Disputes", Tab.BOTH_WAYS: "Both"}

# A hint's places are what the screen is showing, and "top" or "deep" by whether Esc leads anywhere.
_BROWSING = (
    Key({key: f"tab({key})" for key in "1234567"}, "go to a tab"),
    Key(
        {"up,k": "scroll(-1, 0)", "down,j": "scroll(1, 0)"},
        "move; so do j, k, PgUp, PgDn, Home, End and the mouse",
        yields=True,
    ),
    Key({"pageup": "scroll(0, -1)", "pagedown": "scroll(0, 1)"}, yields=True),
    Key({"left": "step(-1)"}, "", "previous", ("enlarged",), yields=True),
    Key({"right": "step(1)"}, "", "next", ("enlarged",), yields=True),
    Key({"enter": "open"}, "enlarge an answer", "enlarge", ("rows",)),
    Key(
        {"enter": ""},
        "open the answers of a cell, question or model",
        "open its answers",
        ("groups", "confusion"),
    ),
    Key({"space": "scroll(0, 1)"}, "scroll the answer", "scroll", ("enlarged",)),
    Key({"backspace": "scroll(0, -1)"}, "scroll it back"),
    *TURN_KEYS,
    Key({"slash": ""}, "find words in an enlarged answer", "find", ("enlarged",)),
    Key({"escape": "go_back"}, "go back, or clear the filter", "back", ("deep", "enlarged")),
    Key(
        {"comma": "criterion(-1)", "full_stop": "criterion(1)"},
        "look at one criterion, or at all",
        "criterion",
        ("criteria",),
    ),
    Key({"s": "reorder"}, "sort a table; show another pair of readers", "sort", ("groups",)),
    Key(
        {"slash": "search"},
        "search responses, questions, notes, ids and model names",
        "search",
        ("rows", "groups", "message"),
    ),
)
PILOT_KEYS = (*_BROWSING, *LAST_KEYS)
KEYS = (
    *_BROWSING,
    Key(
        {"f": "filter"},
        "filter by agreement, model, condition, mark or screen verdict",
        "filter",
        ("rows", "message"),
    ),
    Key(
        {"h": "hide"}, "hide or show models and conditions, for a shared screen", "hide", ("rows",)
    ),
    Key(
        {"c": "comment"},
        "add a comment; nothing here can change a mark",
        "comment",
        ("rows", "enlarged"),
    ),
    Key({"b": "both_ways"}, "see this model and question both ways", "both ways", ("top",)),
    *LAST_KEYS,
)
SIGNS = (
    ("†", "a model-labelled mark"),
    ("pending", "second read pending: one reading never settles an answer"),
    ("⚑ ✎", "flagged by a reader; has your comment"),
    ("━━╍╍", "solid to the lowest reader's rate, broken on to the highest"),
    ("Gap", "the first rate less the second, in points, over pairs"),
    ("On", "the criterion whose answers are listed, and how many more are in dispute"),
    ("Apart", "how many answers the readers disagree about"),
)


def tab_line(every: Sequence[Tab], chosen: Tab, title: str, width: int) -> Content:
    """Where there is too little room, names are shortened, and then only the chosen tab has one."""
    whole = {tab: tab.value for tab in every}
    for names in (whole, whole | _SHORT, {chosen: chosen.value}):
        tabs = Content().join(
            (
                Content.styled(f" {number} {names[tab]} ", "bold reverse $text-primary")
                if tab is chosen
                else Content.assemble(
                    (f" {number} ", "bold $text-accent"), f"{names[tab]} " if tab in names else ""
                )
            ).stylize(Style.from_meta({"@click": f"app.tab({number})"}))
            for number, tab in enumerate(every, 1)
        )
        if tabs.cell_length <= width - 2:
            break
    room = width - tabs.cell_length - 4
    if room < 12:
        return tabs
    name = Content.styled(fit(title, room).rstrip(), "bold $text-primary")
    return Content.assemble(tabs, " " * (room + 2 - name.cell_length), name)
