"""The pictures in a web page's quotations."""

from markupsafe import Markup

from blindmark.files.limits import MB
from blindmark.files.pictures import Pictures, data_address
from blindmark.text import MARK, PICTURE, inert, split_at_pictures, worded

# So that a report can still be mailed.
_MOST_BYTES = 12 * MB
_LEFT_OUT = " (in the export)"


def marked(text: str) -> Markup:
    """Escaped text that keeps its markers, for `illustrated` to find."""
    pieces = enumerate(PICTURE.split(text))
    return Markup().join(MARK + piece if at % 2 else inert(piece) for at, piece in pieces)


def illustrated(page: str, pictures: Pictures) -> str:
    """The page with a picture for each marker, until it is full. The rest are named."""
    pieces, room = [], _MOST_BYTES
    for text, data in split_at_pictures(page, pictures):
        if data is None:
            pieces.append(text)
        elif len(data) > room:
            pieces.append(worded(text) + _LEFT_OUT)
        else:
            room -= len(data)
            pieces.append(f'<img class="picture" alt="{worded(text)}" src="{data_address(data)}">')
    return "".join(pieces)
