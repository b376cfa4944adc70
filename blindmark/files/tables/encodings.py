"""Finding how a text file is encoded."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from blindmark.errors import BadInput
from blindmark.files import limits

# What spreadsheets and shells save in. Rarer ones only lead a guess astray.
_USUAL = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac_roman", "koi8_r"),
    *("cp874", "cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004"),
    *(f"cp{page}" for page in range(1250, 1258)),
)


def find_encoding(path: Path, notes: list[str], named: str | None = None) -> str:
    """An encoding in which the whole file reads. A guess is added to `notes`."""
    encoding = _checked_name(named or "utf-8")
    fault = _first_fault(path, encoding)
    if fault and not named:
        encoding = _guess(path, notes)
        fault = _first_fault(path, encoding)
    if fault:
        raise BadInput(
            f"it is not all {encoding.removesuffix('-sig')}: "
            "this line is damaged or in another encoding",
            where=f"{path}, line {fault}",
            fix='Save it as UTF-8 (in a spreadsheet, "CSV UTF-8"), or give --encoding NAME.',
        )
    return encoding


def _checked_name(name: str) -> str:
    try:
        b"text".decode(name, "ignore")
    except (LookupError, ValueError):
        raise BadInput(f'"{name}" is not an encoding', fix="Try utf-8 or cp1252.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _first_fault(path: Path, encoding: str) -> int | None:
    """The number of the first line that does not decode, or that starts the file like no text."""
    decoder = codecs.getincrementaldecoder(encoding)()
    unbroken = 0
    with open_bytes(path) as file:
        try:
            if "\0" in decoder.decode(file.read(8)):
                return 1
            while chunk := file.read(limits.MB):
                decoder.decode(chunk)
                unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
                if unbroken > limits.LINE_BYTES:
                    raise limits.too_large("a line", limits.LINE_BYTES, "bytes", path)
                if file.tell() > limits.FILE_BYTES:
                    raise limits.too_large("its unpacked size", limits.FILE_BYTES, "bytes", path)
            decoder.decode(b"", final=True)
        except UnicodeError:
            with open_text(path, encoding, "replace") as lines, suppress(UnicodeError):
                return next((n for n, line in enumerate(lines, 1) if "\ufffd" in line), 1)
            return 1
    return None


def _guess(path: Path, notes: list[str]) -> str:
    import chardet

    with open_bytes(path) as file:
        chunks = iter(lambda: file.read(limits.MB), b"")
        sample = next((each for each in chunks if b"\0" in each[:8] or not each.isascii()), b"")
    as_utf8 = sample.decode("utf-8", "replace")
    if len(re.findall(r"[^\0-\x7f]", as_utf8)) >= 2 * as_utf8.count("\ufffd") and 0 not in sample:
        return "utf-8-sig"  # damaged UTF-8, which any guess would garble throughout
    found = chardet.detect(
        sample, max_bytes=limits.MB, include_encodings=_USUAL, compat_names=False
    )
    if not (encoding := found["encoding"]):
        raise BadInput("it is not text", where=path, fix="Give a CSV, TSV, JSON or xlsx file.")
    word = re.search(r"\w{0,12}[^\0-\x7f]\w{0,12}", sample.decode(encoding, "replace"))
    if word and not encoding.startswith("utf"):
        notes.append(
            f'It is not UTF-8, and was read as {encoding}, giving "{word[0]}". '
            "If that is garbled, save it as UTF-8, or give --encoding NAME."
        )
    return encoding


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        try:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            yield cast("IO[bytes]", gzip.GzipFile(fileobj=file)) if packed else file
        except (gzip.BadGzipFile, zlib.error, EOFError):
            fix = "Check that it was copied whole."
            raise BadInput("it is a damaged .gz file", where=path, fix=fix) from None


@contextmanager
def open_text(path: Path, encoding: str, errors: str = "strict") -> Iterator[IO[str]]:
    """Line endings stay as they are."""
    with open_bytes(path) as file, io.TextIOWrapper(file, encoding, errors, newline="") as text:
        yield text


def ending(path: Path) -> str:
    """
    >>> ending(Path("run.TSV.gz"))
    '.tsv'
    """
    return Path(path.name.lower().removesuffix(".gz")).suffix
