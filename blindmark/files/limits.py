"""How large an outside file may be. Each limit is far above real use."""

import zipfile

from blindmark.errors import BadInput

MB = 2**20
CELL_CHARACTERS = 16_000_000
COLUMNS = 16_384
NESTING = 100
LINE_BYTES = 512 * MB  # a JSON document is read whole, so it counts as one line
UNPACKED_BYTES = 2048 * MB
FILE_BYTES = 16_384 * MB
PICTURE_BYTES = 32 * MB
PICTURE_PIXELS = 64_000_000  # over all its frames


def too_large(what: str, limit: int, unit: str, where: object) -> BadInput:
    amount = f"{limit // MB:,} MB" if unit == "bytes" else f"{limit:,} {unit}"
    return BadInput(
        f"{what} is over the limit of {amount}",
        where=where,
        fix="Check that this is the right file. If it is, split it, or leave that part out.",
    )


def check_archive(archive: zipfile.ZipFile, where: object) -> int:
    """Its unpacked size."""
    size = sum(member.file_size for member in archive.infolist())
    if size > UNPACKED_BYTES:
        raise too_large("its unpacked size", UNPACKED_BYTES, "bytes", where)
    return size


def cell_text_limit(unpacked: int) -> int:
    """A workbook stores repeated text once, so a small one can stand for gigabytes of cells."""
    return 64 * MB + 20 * unpacked
