"""From offsets in the text that a reader was shown, to those in the original response."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

_PIECES = re.compile(r"\[name hidden\]|[A-Za-z0-9]+|.", re.DOTALL)


@lru_cache(maxsize=64)
def tracer(shown: str, original: str) -> Callable[[int, int], tuple[int, int]]:
    """Gives where a stretch came from. One that touches a mask has all that the mask hid.

    >>> trace = tracer("I am [name hidden]. Hi", "<|im_start|>I am Claude. Hi")
    >>> trace(20, 22), trace(6, 10)
    ((25, 27), (17, 23))
    """
    ours, theirs = _PIECES.findall(shown), _PIECES.findall(original)
    here, there = ([0, *accumulate(map(len, pieces))] for pieces in (ours, theirs))
    blocks = [
        (change == "equal", here[a], here[b], there[c], there[d])
        for change, a, b, c, d in SequenceMatcher(None, ours, theirs).get_opcodes()
    ]

    def source(at: int) -> tuple[int, int]:
        for same, first, last, start, end in blocks:
            if first <= at < last:
                return (start + at - first, start + at - first + 1) if same else (start, end)
        return len(original), len(original)

    def trace(start: int, end: int) -> tuple[int, int]:
        start, end = source(start)[0], source(end - 1)[1]
        return (start, end) if start < end else (0, 0)

    return trace
