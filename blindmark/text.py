"""Keeping outside text as text."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from unicodedata import normalize

# Controls (except tab and newline), bidi embeddings, overrides and isolates, line and paragraph
# separators, and lone surrogates.
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
# A picture stands in a text as a marker: this character, and then its SHA-256.
MARK = "\ufffc"
PICTURE = re.compile(f"{MARK}([0-9a-f]{{64}})")


def inert(text: str) -> str:
    """Spell out characters that a terminal would obey. Rich still needs it wrapped in `Text`.

    >>> inert("\\x1b[2Jhi")
    '<U+001B>[2Jhi'
    """
    text = worded(text).replace("\r\n", "\n")
    return _ACTIVE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def worded(text: str) -> str:
    """With each picture named in words, for where it cannot be drawn.

    >>> worded("See " + MARK + "ab" * 32)
    'See [picture abababab]'
    """
    return PICTURE.sub(lambda found: f"[picture {found[1][:8]}]", text) if MARK in text else text


def unmarked(text: str) -> str:
    """Outside text, in which whatever looks like a picture's marker is spelt out."""
    return PICTURE.sub(r"<U+FFFC>\1", text)


def pictures_in(text: str) -> list[str]:
    """The hash of each."""
    return PICTURE.findall(text) if MARK in text else []


def markers_in(texts: Iterable[str]) -> str:
    """The pictures of these texts, without their words."""
    return "".join(MARK + name for text in texts for name in pictures_in(text))


def split_at_pictures(
    text: str, pictures: Callable[[str], bytes | None]
) -> Iterator[tuple[str, bytes | None]]:
    """Each run of text, and each marker with its picture. A marker that has none stays text."""
    start = 0
    for found in PICTURE.finditer(text):
        if data := pictures(found[1]):
            yield from ((text[start : found.start()], None), (found[0], data))
            start = found.end()
    yield text[start:], None


def abridged(text: str, most: int = 10_000) -> str:
    """As much of a text as a terminal should be given.

    >>> abridged("a long reply", 6)
    'a long… (6 more characters)'
    """
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"


def storable(text: str) -> str:
    """Replace lone surrogates, which JSON allows and UTF-8 cannot hold, with U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def fold(text: str) -> str:
    """The form in which names are compared: any letter case, spacing or encoding of accents."""
    return " ".join(normalize("NFC", text.casefold()).split())


def shell_word(word: object) -> str:
    """As one argument for the user's shell. Windows has three, which all take double quotes."""
    if os.name != "nt":
        return shlex.quote(str(word))
    return str(word) if re.fullmatch(r"[\w./:+-]+", str(word)) else f'"{word}"'


def count(n: int, noun: str, plural: str | None = None) -> str:
    """
    >>> count(1, "row"), count(1200, "row"), count(2, "reply", "replies")
    ('1 row', '1,200 rows', '2 replies')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def some(names: Sequence[str], most: int = 8) -> str:
    """
    >>> some(["a"]), some(["a", "b", "c"]), some(["a", "b", "c"], most=2)
    ('a', 'a, b and c', 'a, b and 1 more')
    """
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def first_few(lines: Sequence[str], most: int) -> list[str]:
    """
    >>> first_few(["a", "b", "c"], 3), first_few(["a", "b", "c"], 1)
    (['a', 'b', 'c'], ['a', 'and 2 more'])
    """
    return [*lines[:most], *([f"and {len(lines) - most:,} more"] if len(lines) > most else [])]


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def now() -> str:
    """The time in UTC, in the one form that records use. It sorts as text."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
