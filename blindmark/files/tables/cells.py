"""What a cell's text means. Cells stay text until a field asks for something else."""

import ast
import math
import re
import unicodedata
import warnings
from contextlib import suppress
from functools import lru_cache

import msgspec

from blindmark.text import fold, storable

_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}|(-?\d+)\.0+")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060"))
# What programs write where they have no value, and what people may also mean as a word.
NO_VALUE = frozenset(
    ("nan", "<na>", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
)
MAYBE_NO_VALUE = frozenset(("na", "n/a", "none", "null"))
_THOUSANDS = re.compile(r"([1-9]\d{0,2}([,. '’])\d{3}(?:\2\d{3})*)([.,]\d+)?")
_QUOTED = re.compile(r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")""")
_LIST = re.compile(rf"\s*\[\s*(?:{_QUOTED.pattern}[,\s]*+)*+\]\s*")
_YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "on"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "off"), False),
}


def label(cell: str) -> str:
    """An id, name or mark, without what a spreadsheet adds to it.

    >>> label(" 1.0 "), label("1.5"), label("007"), label("None")
    ('1', '1.5', '007', 'None')
    """
    cell = cell.strip()
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip()
    if cell.endswith("0") and (whole := _WHOLE.fullmatch(cell)):
        return whole[1] or whole[2]
    return cell


def mark_key(cell: str) -> str:
    """The form in which marks are compared. It is empty where there is no mark.

    >>> mark_key(" No  Answer") == mark_key("no answer"), mark_key("1.0") == mark_key("1")
    (True, True)
    """
    return fold(label(cell if cell.isascii() else unicodedata.normalize("NFKC", cell)))


@lru_cache(maxsize=32_768)
def header_key(header: str) -> str:
    """The form in which headers are compared.

    >>> {header_key(each) for each in ("Option 1", "option_1", " OPTION-1", "option1")}
    {'option1'}
    """
    return re.sub(r"[\s_\-]+", "", label(header).casefold())


def lines(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r"[\r\n]", cell))))


def entries(cell: str) -> tuple[str, ...]:
    """A list in a cell: one entry to a line, or as JSON, pandas or numpy writes one.

    >>> entries("a\\nb") == entries('["a", "b"]') == entries("['a' 'b']") == ("a", "b")
    True
    """
    if _LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return tuple(filter(None, map(str.strip, _listed(cell))))
    return lines(cell)


def _listed(cell: str) -> list[str]:
    try:
        return msgspec.json.decode(cell, type=list[str])
    except msgspec.DecodeError:
        return [storable(ast.literal_eval(each)) for each in _QUOTED.findall(cell)]


def as_flag(cell: str) -> bool:
    try:
        return _YES_OR_NO[mark_key(cell)]
    except KeyError:
        raise ValueError("yes or no") from None


def _ungrouped(cell: str, decimal: str) -> str:
    """Without what parts its thousands. A lone mark that is among `decimal` is left alone."""
    text = unicodedata.normalize("NFKC", cell).strip()
    parts = _THOUSANDS.fullmatch(text)
    if not parts or (parts[2] in decimal and not parts[3] and text.count(parts[2]) == 1):
        return text
    return parts[1].replace(parts[2], "") + (parts[3] or "")


def as_count(cell: str) -> int:
    text = cell if cell.isascii() and cell.isdigit() else label(_ungrouped(cell, ""))
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise ValueError("a whole number, such as 1")
    return int(text)


def as_score(cell: str, decimal: str = ".") -> float:
    """Any number, a percentage, or true or false.

    >>> [as_score(cell) for cell in ("\N{MINUS SIGN}1.5e-3", "0,25", "-1,200.5", "80%", "TRUE")]
    [-0.0015, 0.25, -1200.5, 0.8, 1.0]
    """
    text = fold(cell).replace("\N{MINUS SIGN}", "-").lstrip("'")
    if text in ("true", "false"):
        return float(text == "true")
    size = as_amount(text.removeprefix("-").removesuffix("%"), decimal)
    if size > 1e100:
        raise ValueError("a number of under 100 digits")
    return (-size if text.startswith("-") else size) / (100 if text.endswith("%") else 1) + 0.0


def as_amount(cell: str, decimal: str = ".") -> float:
    """A number that is not negative. 1,200 is a thousand and more, unless `decimal` has a comma."""
    text = _ungrouped(cell, decimal).replace(",", ".")
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise ValueError("a number, such as 12.5")
    return amount
