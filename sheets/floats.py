"""A spreadsheet's pictures, which float over their cells."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

from openpyxl.drawing.image import Image
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, OneCellAnchor
from openpyxl.drawing.xdr import XDRPositiveSize2D
from openpyxl.worksheet.protection import SheetProtection

from blindmark.files.pictures import Pictures
from blindmark.sheets.cells import picture_cells
from blindmark.sheets.rows import Row

FRAME_POINTS = 260
_POINT = 12_700  # in a drawing's own units
# In points. The cell's own text, which names the picture, stays in view above it.
_ABOVE, _BESIDE, _WIDEST = 16, 3, 330
_TALLEST = FRAME_POINTS - _ABOVE - _BESIDE


def add_pictures(
    worksheet: Any, headers: list[str], rows: Sequence[Row], pictures: Pictures
) -> set[int]:
    """Gives the rows that have any, from 1."""
    pictured = set()
    for number, row in enumerate(rows, 1):
        for header, name in (each for pane in row.panes for each in picture_cells(pane).items()):
            if data := pictures(name):
                worksheet.add_image(_framed(data, headers.index(header), number))
                pictured.add(number)
    if pictured:
        # A sort may leave pictures behind, over other rows. This bars it, and needs no password.
        worksheet.protection = SheetProtection(sheet=True, formatRows=False, formatColumns=False)
    return pictured


def _framed(data: bytes, column: int, row: int) -> Image:
    """Every picture fills the same frame, since its own size may tell which model made it."""
    image = Image(BytesIO(data))
    scale = min(_WIDEST / image.width, _TALLEST / image.height)
    corner = AnchorMarker(column, _BESIDE * _POINT, row, _ABOVE * _POINT)
    size = (round(side * scale * _POINT) for side in (image.width, image.height))
    image.anchor = OneCellAnchor(corner, XDRPositiveSize2D(*size))
    return image
