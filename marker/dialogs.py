"""The help page, and the alarm for a failed save."""

from textual.content import Content

from blindmark.errors import BlindmarkError
from blindmark.marker.keys import KEYS
from blindmark.marker.widgets import widget_of
from blindmark.rubric.rubric import Rubric
from blindmark.text import inert
from blindmark.tui.dialogs import Dialog, Help, wording_of
from blindmark.tui.keys import Key, bindings


def rubric_help(part: str, rubric: Rubric) -> Help:
    has = {
        "slips": rubric.required != rubric.criteria,
        "ticks": any(each.parts for each in rubric.required),
        "highlights": any(widget_of(each).selects for each in rubric.required),
        "slider": any(widget_of(each).is_typed for each in rubric.required),
        "criteria": len(rubric.required) > 1 or bool(rubric.main.unit),
    }
    keys = [key for key in KEYS if all(has.get(place, True) for place in key.where)]
    return Help(f"Rubric: {part}", wording_of(rubric), keys)


class NotSaved(Dialog[None]):
    """Digits do nothing here, so a reader who is looking elsewhere cannot mark on past it."""

    KEYS = (
        Key({"enter,escape": "dismiss"}, hint="go back and try again"),
        Key({"q": "app.quit"}, hint="quit"),
    )
    BINDINGS = bindings(KEYS)

    def __init__(self, error: BlindmarkError) -> None:
        heading = Content.styled("\nYour last key was not saved.\n", "bold")
        super().__init__("NOT SAVED", heading, Content(inert(str(error))))
