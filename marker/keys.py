"""What each key does on the marking screen, and how the reader is told."""

from string import ascii_uppercase

from blindmark.tui.keys import LAST_KEYS, SCROLL, TURN_KEYS, Key

# A side fact's letter is live only on a row that lists it. No command needs one of these.
SLIP_KEYS = "abcdeghimoprvwxyz" + ascii_uppercase

# These come first, so that they have their keys while a response is being highlighted.
_WHILE = ("selecting",)
HIGHLIGHT_KEYS = (
    Key(
        {"left": "cursor(-1, 0, False)", "right": "cursor(1, 0, False)"},
        "while highlighting, move by word",
        "word",
        _WHILE,
    ),
    Key({"up": "cursor(0, -1, False)", "down": "cursor(0, 1, False)"}, "move by line", "", _WHILE),
    Key(
        {"space": "cursor_stretch"},
        "start a selection, which moves then extend; or move with Shift",
        "select",
        _WHILE,
    ),
    Key(
        {
            "shift+left": "cursor(-1, 0, True)",
            "shift+right": "cursor(1, 0, True)",
            "shift+up": "cursor(0, -1, True)",
            "shift+down": "cursor(0, 1, True)",
        },
        where=_WHILE,
    ),
    Key({"escape": "cursor_close"}, "let go of the selection", "", _WHILE),
    Key({"o": "cursor_missing"}, "an omission: then press its kind", "missing", _WHILE),
    Key(
        {"d,delete,backspace": "cursor_remove"},
        "remove the highlight under the cursor",
        "remove",
        _WHILE,
    ),
    Key({"enter": ""}, "go on: with no highlight, the row is clean", "done", _WHILE),
    Key(
        {"left_square_bracket": "cursor_row(-1)", "right_square_bracket": "cursor_row(1)"},
        "back and forward one row, while highlighting",
        "row",
        _WHILE,
    ),
)
KEYS: tuple[Key, ...] = (
    *HIGHLIGHT_KEYS,
    Key({key: f"answer('{key}')" for key in "1234567890x"}, "answer, and go on"),
    Key(
        {key: f"slip({at})" for at, key in enumerate(SLIP_KEYS)},
        "before you mark, tick a side fact that the response gets wrong",
        where=("slips",),
    ),
    Key({"enter": ""}, "go on, once you have set a criterion's ticks", where=("ticks",)),
    Key(
        {"minus": "edit('-')", "plus,equals_sign": "edit('+')", "backspace": "edit('erase')"},
        "slide a number down or up, or erase a digit. Enter gives it",
        where=("slider",),
    ),
    Key(
        {"comma": "criterion(-1)", "full_stop": "criterion(1)"},
        "back and forward one criterion or check, to change an answer",
        where=("criteria",),
    ),
    Key({"u": "undo"}, "undo the last answer", "undo"),
    *TURN_KEYS,
    Key({"slash": "find"}, "find words in this row", "find", ("turns",)),
    Key({"left": "step(-1)", "right": "step(1)"}, "back and forward one row", "move"),
    Key({"s": "skip"}, "skip to the next row that has no mark", "skip"),
    Key({"f": "flag"}, "flag this row, to find it again", "flag"),
    Key({"n": "note"}, "write a note on this row", "note"),
    Key({"l": "list"}, "list your rows, and jump to one", "list"),
    Key({"enter": "enter"}, "hand in, once every row has a mark"),
    Key(SCROLL, "scroll; so do j, k, PgUp, PgDn, Home, End and the wheel"),
    *LAST_KEYS,
)
