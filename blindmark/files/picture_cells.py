"""Finding the pictures that a table's cells name, and putting a marker in the place of each."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import chain, islice
from os.path import isfile, realpath
from pathlib import Path
from secrets import token_hex
from unicodedata import normalize
from urllib.parse import quote, unquote, unquote_to_bytes

from blindmark.errors import BadInput
from blindmark.files.pictures import check_bytes
from blindmark.files.tables.cells import entries
from blindmark.files.tables.columns import KEPT, Mapping, Row
from blindmark.text import MARK, PICTURE, fold, unmarked

# Stores a file's picture, and gives the hash by which it is known.
Keep = Callable[[bytes], str]
EXPORTED = "pictures"  # an export's folder of them
_WHOLE = ("question", "leading", "response", "response_if_empty")
# With kinds that are refused, lest readers be shown a file's name in place of its picture.
_NAMED = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|bmp|heic|svg|tiff?)(?:\?\S+)?[]\"'\s]*$", re.I)
_DATA = "data:image/"
_LONGEST_PATH = 1000
_LOOKED_AT = 100  # rows
# Unguessable, so that no outside text can pass for a part of a turn.
_PART = MARK + token_hex(8)
_WITHIN = re.compile(rf"{_PART}<([^>]*)>|{PICTURE.pattern}")


def picture_at(source: str) -> str:
    """What stands in a turn's text for the picture at a path or address, until it is read."""
    return f"{_PART}<{quote(source, safe='/+=:;,')}>"


def may_hold_picture(cell: str) -> bool:
    return MARK in cell or bool(_sources(cell))


def _sources(cell: str) -> tuple[str, ...]:
    """The paths or addresses of pictures, if the cell holds nothing else: one, or a list."""
    if _DATA not in cell and not _is_path(cell if cell[:4] == "http" else cell[-40:]):
        return ()
    listed = entries(cell)
    return listed if all(each.startswith(_DATA) or _is_path(each) for each in listed) else ()


def _is_path(text: str) -> bool:
    return len(text) < _LONGEST_PATH and bool(_NAMED.search(text))


def only_hash(data: bytes) -> str:
    return sha256(data).hexdigest()


class PictureCells:
    """Reads the pictures of a table's rows. `paths` are the files that it has read.

    A response may be the name of a file, so one that is not there is refused only in a column of
    pictures. With `literal`, it is text even there. That is None where there is no such option.
    """

    def __init__(
        self, mapping: Mapping, show: Iterable[str], keep: Keep, *, literal: bool | None = None
    ) -> None:
        self._table, self._keep, self._literal = mapping.table, keep, literal
        self._otherwise = "" if literal is None else " If it is only text, add --literal."
        self._folder = mapping.table.path.parent.resolve()
        self._first = list(islice(self._table.rows, _LOOKED_AT))
        self._table.rows = chain(self._first, self._table.rows)
        self._markers: dict[Path, str] = {}
        shown = (field for name in show for field in mapping.kept.get(fold(name), [name]))
        self._whole = {*_WHOLE, *shown}
        columns = {name: at for name, at in mapping.columns.items() if name in self._whole}
        self._of_pictures = {name for name, at in columns.items() if self._holds_pictures(at)}
        ignored = set(mapping.ignored)
        self._unseen = {at for at, header in enumerate(self._table.headers) if header in ignored}
        self._unseen |= {at for name, at in mapping.columns.items() if name.startswith(KEPT)}
        self._unseen -= {*columns.values()}

    def left_out(self) -> Iterator[str]:
        """A note on each column of pictures that no reader will see."""
        for at in filter(self._holds_pictures, sorted(self._unseen)):
            header = self._table.headers[at][:60]
            yield (
                f'The pictures in "{header}" were left out. For readers to see them, first write '
                f'show = ["{header}"] in study.toml.'
            )

    @property
    def paths(self) -> list[Path]:
        return list(self._markers)

    def _holds_pictures(self, at: int) -> bool:
        cells = [row[at] for _, row in self._first if row[at].strip()]
        named = [found[0] for cell in cells if (found := _sources(cell))]
        return 2 * sum(" " not in each for each in named) > len(cells) or any(
            map(self._is_there, named)
        )

    def place(self, row: Row) -> None:
        """Put markers in the row, and spell out any that its text only imitates."""
        for name, cell in row.items():
            if MARK in cell:
                row[name] = self.within(cell)
            elif name in self._whole and (sources := _sources(cell)):
                is_meant = name in self._of_pictures and not self._literal
                if is_meant or all(map(self._is_there, sources)):
                    self._of_pictures.add(name)
                    row[name] = "\n".join(map(self._marker, sources))
            elif name in self._of_pictures and "." in cell[-6:] and self._is_there(cell.strip()):
                row[name] = self._marker(cell.strip())

    def within(self, text: str) -> str:
        """The same for the pictures inside a text, such as a turn's."""
        return _WITHIN.sub(self._within, text)

    def _within(self, found: re.Match[str]) -> str:
        if found[1] is not None:
            source = unquote(found[1])
            is_text = self._literal and not self._is_there(source)
            return (
                f"[picture: {quote(source, safe='/:?=&% ')}]" if is_text else self._marker(source)
            )
        exported = [f"{EXPORTED}/{found[2]}.{ending}" for ending in ("png", "jpeg")]
        source = next(
            filter(self._is_there, exported), exported[0] if self._table.is_export else ""
        )
        return self._marker(source) if source else unmarked(found[0])

    def _path(self, source: str) -> Path | None:
        """None if it leads out of the table's folder, as by `..` or a link."""
        source = source.replace("\\", "/")
        if "://" in source or source.startswith("//") or "\0" in source:
            return None
        # A Mac spells accents in one way, and most else in the other.
        spelt = (source, normalize("NFC", source), normalize("NFD", source))
        paths = (Path(realpath(self._folder / each)) for each in spelt)
        inside = [path for path in paths if path.is_relative_to(self._folder)]
        return next(filter(isfile, inside), inside[0]) if inside else None

    def _is_there(self, source: str) -> bool:
        # Unlike a Path's own method, it raises nothing for a sentence that is too long for a name.
        return source.startswith(_DATA) or isfile(self._path(source) or "")  # noqa: PTH113

    def _marker(self, source: str) -> str:
        try:
            if source.startswith("data:"):
                return MARK + self._keep(_decoded(source))
            path = self._path(source)
            if path is None:
                cause = "is not fetched" if "://" in source else "is outside this file's folder"
                fix = f"Put the picture in {self._folder}, and give its path from there."
                raise BadInput(cause, fix=fix + self._otherwise)
            if path not in self._markers:
                if not self._is_there(source):
                    fix = f"Put it there: paths start from {self._folder}."
                    raise BadInput("is missing", fix=fix + self._otherwise)
                check_bytes(path.stat().st_size)
                self._markers[path] = MARK + self._keep(path.read_bytes())
            return self._markers[path]
        except BadInput as error:
            name = f"{source[:30]}…" if source.startswith("data:") else source[:200]
            raise BadInput(f'the picture "{name}" {error.cause}', fix=error.fix) from None


def _decoded(address: str) -> bytes:
    """Nothing, which is no picture, if it is garbled."""
    head, _, body = address.partition(",")
    data = unquote_to_bytes(body)
    check_bytes(len(data) * 3 // 4)
    try:
        return b64decode(data + b"==", altchars=b"-_") if head.endswith(";base64") else data
    except ValueError:
        return b""
