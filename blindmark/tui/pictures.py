"""Pictures on a screen: drawn in coloured blocks, or opened whole in the reader's web browser."""

import webbrowser
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import escape
from io import BytesIO
from pathlib import Path

from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from blindmark.files.pictures import Pictures, data_address, held, no_pictures
from blindmark.text import MARK, inert, split_at_pictures, worded

Lines = list[list[Segment]]
_PAGE = """<!doctype html><meta charset="utf-8"><title>Pictures of this row</title><style>
body { display: flex; flex-wrap: wrap; gap: 1rem; font: 1rem system-ui, sans-serif; }
figure { flex: 1 1 40%; margin: 0; }
img { width: 100%; height: 88vh; object-fit: contain; background: #8883; }
</style>"""


@dataclass
class Easel:
    """Draws a page's pictures, each in at most `height` lines. With none, it only names them."""

    pictures: Pictures = no_pictures
    height: int = 0

    def lines(self, text: str, width: int, lines_of: Callable[[str], Lines]) -> Lines:
        """Those of a text with its pictures. `lines_of` gives those of its words."""
        if MARK not in text:
            return lines_of(text)
        lines: Lines = []
        for piece, data in split_at_pictures(text, self.pictures):
            if data:
                lines += _drawn(data, width, self.height) if self.height else []
                lines.append([Segment(f"{worded(piece)} p opens it", Style(dim=True))])
            elif piece.strip():
                lines += lines_of(piece.strip("\n"))
        return lines


def _drawn(data: bytes, width: int, height: int) -> Iterator[list[Segment]]:
    """A cell holds two pixels, one above the other. A small picture fills the room too."""
    from PIL import Image

    with Image.open(BytesIO(data)) as image:
        scale = min(max(width, 1) / image.width, 2 * height / image.height)
        across, down = max(1, round(image.width * scale)), max(1, round(image.height * scale / 2))
        image.draft("RGB", (across, 2 * down))
        small = image.convert("RGBA").resize((across, 2 * down), reducing_gap=2)
    white = Image.new("RGBA", small.size, "white")
    pixels = Image.alpha_composite(white, small).tobytes()
    colours = [Color.from_rgb(*pixels[at : at + 3]) for at in range(0, len(pixels), 4)]
    for start in range(0, len(colours), 2 * across):
        yield [
            Segment("▀", Style(color=colours[at], bgcolor=colours[at + across], dim=False))
            for at in range(start, start + across)
        ]


def open_pictures(labelled: Iterable[tuple[str, str]], pictures: Pictures, folder: Path) -> str:
    """Open the pictures of these texts, each under its text's label, and say what happened."""
    figures = [
        f'<figure><figcaption>{escape(inert(label))}</figcaption><img src="{data_address(data)}">'
        "</figure>"
        for label, text in labelled
        for data in held([text], pictures).values()
    ]
    if not figures:
        return "This row has no picture."
    page = folder / "pictures.html"
    page.write_text(_PAGE + "".join(figures), encoding="utf-8")
    if webbrowser.open(page.as_uri()):
        return "Opened in your web browser."
    return "No web browser opens here. Ask for an .html sheet, to see pictures whole."
