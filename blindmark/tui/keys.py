"""A screen's table of keys, from which come its bindings, its footer and its help."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.keys import format_key
from textual.style import Style

_SIGNS = {"enter": "Enter", "escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn"}


class Key(NamedTuple):
    """A line of the help, and the action of each of its keys. Commas part keys that do the same.

    `hint` is its word in the footer, in the places named by `where`, or in all. A key that
    `yields` is heard only if the widget with the focus has no use for it.
    """

    actions: Mapping[str, str]
    help: str = ""
    hint: str = ""
    where: tuple[str, ...] = ()
    yields: bool = False

    @property
    def names(self) -> list[str]:
        return [keys.split(",")[0] for keys in self.actions]

    @property
    def sign(self) -> str:
        signs = [sign(name) for name in self.names]
        return " ".join(signs if len(signs) < 4 else [*signs[:3], "…"])


SCROLL = {
    "up,k": "scroll(-1, 0)",
    "down,j": "scroll(1, 0)",
    "space,pagedown": "scroll(0, 1)",
    "pageup,backspace": "scroll(0, -1)",
    "home": f"scroll({-sys.maxsize}, 0)",
    "end": f"scroll({sys.maxsize}, 0)",
}
TURN_KEYS = (
    Key(
        {
            "left_square_bracket,left_curly_bracket": "turn(-1)",
            "right_square_bracket,right_curly_bracket": "turn(1)",
        },
        "back and forward one turn of a conversation; so do { and }",
        "turn",
        ("turns",),
    ),
    Key(
        {"z,equals_sign": "fold"},
        "unfold or fold long results and the system prompt; so does =",
        "unfold",
        ("folds",),
    ),
)
LAST_KEYS = (
    Key({"tab": "next_pane"}, "scroll another part of the row"),
    Key({"m,asterisk": "markdown"}, "verbatim text, or rendered Markdown; so does *", "Markdown"),
    Key({"p,plus": "pictures"}, "open the row's pictures in your web browser; so does +"),
    Key({"t": "theme"}, "light or dark theme"),
    Key({"question_mark": "help"}, hint="help"),
    Key({"q": "leave"}, "quit; everything is already saved", "quit"),
)


def sign(name: str) -> str:
    """
    >>> sign("question_mark"), sign("left"), sign("tab"), sign("q")
    ('?', '←', 'Tab', 'q')
    """
    short = _SIGNS.get(name) or format_key(name)
    return short.capitalize() if len(short) > 1 and short.islower() else short


def bindings(keys: Iterable[Key]) -> list[BindingType]:
    """Priority bindings run as each key arrives, so the key after `n` is already the note's."""
    return [
        Binding(name, action, priority=not key.yields)
        for key in keys
        for name, action in key.actions.items()
        if action
    ]


def footer(keys: Sequence[Key], width: int, *places: str) -> Content:
    """A click on a hint presses its key. Where room is short, the last two are those kept."""

    def pressing(text: Content, name: str) -> Content:
        return text.stylize(Style.from_meta({"@click": f"app.simulate_key('{name}')"}))

    hints = [
        Content(" ").join(
            [
                *(pressing(Content.styled(sign(n), "bold $text-accent"), n) for n in key.names[:3]),
                pressing(Content(key.hint), key.names[0]),
            ]
        )
        for key in keys
        if key.hint and (not key.where or set(key.where) & set(places))
    ]
    while len(hints) > 2 and sum(hint.cell_length + 2 for hint in hints) > width:
        del hints[-3]
    return Content("  ").join(hints)


def explained(lines: Iterable[tuple[str, str]]) -> Content:
    """Keys or signs, each with its meaning."""
    return Content("\n").join(
        Content.assemble((f"{key:>11}  ", "bold $text-accent"), meaning)
        for key, meaning in lines
        if meaning
    )
