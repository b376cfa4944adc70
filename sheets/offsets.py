"""From offsets in the text that a reader was shown, to those in the original response."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

_PIECES = re.compile(r"\[name hidden\]|[A-Za-z0-9]+|.", re.DOTALL)
# Each run that is the same in two texts or is not, with its start and end in each.
Runs = Sequence[tuple[bool, int, int, int, int]]


def traced(shown: str, original: str, start: int, end: int, runs: Runs = ()) -> tuple[int, int]:
    """Where a stretch came from, or 0 to 0. One that touches a mask has all that the mask hid.

    `runs` stand for texts from which sealed wording has since been withheld.

    >>> texts = "I am [name hidden]. Hi", "<|im_start|>I am Claude. Hi"
    >>> traced(*texts, 20, 22), traced(*texts, 6, 10)
    ((25, 27), (17, 23))
    """
    sources = [
        (begin + max(start - first, 0), begin + min(end, last) - first) if same else (begin, stop)
        for same, first, last, begin, stop in runs or aligned(shown, original)
        if max(start, first) < min(end, last)
    ] or [(0, 0)]
    start, end = sources[0][0], sources[-1][1]
    return (start, end) if start < end else (0, 0)


@lru_cache(maxsize=64)
def aligned(shown: str, original: str) -> Runs:
    ours, theirs = _PIECES.findall(shown), _PIECES.findall(original)
    here, there = ([0, *accumulate(map(len, pieces))] for pieces in (ours, theirs))
    return [
        (change == "equal", here[a], here[b], there[c], there[d])
        for change, a, b, c, d in SequenceMatcher(None, ours, theirs).get_opcodes()
    ]
