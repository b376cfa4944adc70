"""Finding a quotation in a response. One that is not there exactly once is never guessed."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from blindmark.text import fold

_SINGLE, _DOUBLE = "'‘’‚", '"“”„«»'
_CONTEXT = (12, 40, 200)  # characters


def place_of(quote: str, response: str) -> tuple[int, int]:
    """Its start and end. ValueError says why it has none.

    Brackets may pick a part out of a longer quotation. Spacing and the style of quotation marks
    are no matter, since a spreadsheet changes them.

    >>> place_of("“it’s  so”", "if it's\\nso, so be it"), place_of("[so] be", "if so, so be it")
    ((3, 10), (7, 9))
    """
    quote = quote.strip()
    if len(quote) > 2 and any({quote[0], quote[-1]} <= set(each) for each in (_SINGLE, _DOUBLE)):
        quote = quote[1:-1].strip()
    readings = [("", quote, "")]
    if parts := re.fullmatch(r"(.*)\[(.*?\S.*?)\](.*)", quote[:2000], re.DOTALL):
        readings.append((parts[1], parts[2], parts[3]))
    places = {
        found.span(1)
        for reading in readings
        for form in ("NFC", "NFD")
        for before, own, after in [[_pattern(normalize(form, each)) for each in reading]]
        for found in re.finditer(f"(?={before}({own}){after})", response)
        if quote
    }
    if len(places) == 1:
        return places.pop()
    if places:
        raise ValueError(
            f'"{quote[:60]}" is in the response {len(places):,} times. Quote more, and put the '
            "part that you mean in [square brackets]."
        )
    cased = " Check its capitals." if fold(quote) in fold(response) else ""
    raise ValueError(f'"{quote[:60]}" is not in the response. Copy it exactly.{cased}')


def _pattern(text: str) -> str:
    def like(found: re.Match[str]) -> str:
        alike = next((f"[{each}]" for each in (_SINGLE, _DOUBLE) if found[0] in each), None)
        return r"\s+" if found[0].isspace() else alike or re.escape(found[0])

    return re.sub(r"\s+|.", like, text)


def quotes_of(response: str, start: int, end: int) -> Iterator[str]:
    """Ways to quote a stretch on one line, from the shortest."""
    own = response[start:end]
    yield " ".join(own.split())
    for more in _CONTEXT:
        around = f"{response[max(0, start - more) : start]}[{own}]{response[end : end + more]}"
        yield " ".join(around.split())
