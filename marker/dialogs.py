"""The help page, and the alarm for a failed save."""

from textual.content import Content

from blindmark.errors import BlindmarkError
from blindmark.marker.keys import KEYS
from blindmark.marker.widgets import PLACES, widget_of
from blindmark.rubric.rubric import Rubric
from blindmark.text import inert
from blindmark.tui.dialogs import Dialog, Help, wording_of
from blindmark.tui.keys import Key, bindings


def rubric_help(part: str, rubric: Rubric) -> Help:
    has = {"slips": rubric.required != rubric.criteria, "criteria": len(rubric.required) > 1}
    has |= {widget_of(each).place: True for each in rubric.required}
    keys = [key for key in KEYS if all(has.get(at, at not in PLACES) for at in key.where)]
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
