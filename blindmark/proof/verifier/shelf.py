"""Somewhere to put the bulk of the records, so that memory does not grow with their texts."""

from __future__ import annotations

import json
import os
from typing import IO

from .basics import Row

SHELF_IN_MEMORY = 8 << 20  # bytes. Only a larger study needs a temporary file


class Shelf:
    """Rows in a scratch file, each found again by its place."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.last: tuple[int, Row] = -1, {}

    def put(self, row: Row) -> int:
        self.file.seek(0, os.SEEK_END)
        place = self.file.tell()
        self.file.write(json.dumps(row).encode() + b"\n")
        return place

    def take(self, place: int) -> Row:
        if place != self.last[0]:
            self.file.seek(place)
            self.last = place, json.loads(self.file.readline().decode())
        return self.last[1]
