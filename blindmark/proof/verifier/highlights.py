"""Highlights: their places in the original response, their weights, and how far they overlap."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate, combinations
from typing import Any

from .basics import Row


def kinds_in(criterion: Row) -> dict[str, float]:
    kinds = criterion.get("highlights", ())
    return kinds if isinstance(kinds, dict) else dict.fromkeys(kinds, 1.0)


def stretch_of(stored: str) -> tuple[str, int, int]:
    """Its kind, start and end. An omission is from 0 to 0."""
    kind, _, place = stored.partition("@")
    start, end = map(int, (place or "0-0").split("-"))
    return kind, start, end


def worth_of(criterion: Row, measure: Row, answer: list[str]) -> float:
    """Its total weight or, for a rate, whether it has one of those kinds."""
    kinds = [stretch_of(each)[0] for each in answer]
    if measure["kind"] == "mean":
        return round(sum(kinds_in(criterion)[kind] for kind in kinds), 9)
    return float(not set(measure["marks"]).isdisjoint(kinds or ["none"]))


def runs_of(shown: str, original: str) -> Iterator[tuple[bool, int, int, int, int]]:
    """Each run that is the same in both or is not, with its start and end in each."""
    ours, theirs = (re.findall(r"(?s)\[name hidden\]|[A-Za-z0-9]+|.", t) for t in (shown, original))
    here, there = ([0, *accumulate(map(len, each))] for each in (ours, theirs))
    for change, a, b, c, d in SequenceMatcher(None, ours, theirs).get_opcodes():
        yield change == "equal", here[a], here[b], there[c], there[d]


def in_the_original(answer: list[str], runs: Iterable[Any]) -> list[str]:
    """Highlights on a masked text. One that touches a mask has all that the mask hid."""
    sources: list[tuple[int, int]] = []
    for same, a, b, c, d in runs:
        sources += [(n, n + 1) for n in range(c, d)] if same else [(c, d)] * (b - a)
    moved = []
    for kind, start, end in map(stretch_of, answer):
        within = sources[start:end] or [(0, 0)]
        start, end = within[0][0], within[-1][1]
        moved.append((False, start, end, kind) if start < end else (True, 0, 0, kind))
    return [kind if gone else f"{kind}@{start}-{end}" for gone, start, end, kind in sorted(moved)]


def highlight_lines(answer: list[str]) -> list[Row]:
    """As marks.csv has them."""
    stretches = map(stretch_of, answer or ["none"])
    return [{"mark": k, "start": s, "end": e} if e else {"mark": k} for k, s, e in stretches]


def overlap(rows: Iterable[tuple[str, dict[str, Any]]]) -> Row:
    """From each row's id, and its answers by reader."""
    marked = ((id, {r: a for r, a in given.items() if a is not None}) for id, given in rows)
    twice = [(id, given) for id, given in marked if len(given) > 1]
    said = ((id, {r: "; ".join(a) or "none" for r, a in given.items()}) for id, given in twice)
    found: Row = {
        "disagreements": [{"id": id, "marks": m} for id, m in said if len(set(m.values())) > 1]
    }
    for name, typed in (("f1", False), ("f1_typed", True)):
        both = either = 0
        for _, given in twice:
            covered = [
                {(typed and k, at) for k, s, e in map(stretch_of, answer) for at in range(s, e)}
                for answer in given.values()
            ]
            for one, other in combinations(covered, 2):
                both, either = both + len(one & other), either + len(one) + len(other)
        found[name] = 2 * both / either if either else None
    return found
