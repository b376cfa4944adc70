"""Whether a gap would hold for other readers, and how far each reader agrees with the rest."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from .basics import Row
from .formulas import mean

# A question, a row, a reader and the value of their mark.
Mark = tuple[str, Any, str, float]


def squares(terms: Iterable[tuple[Any, float]]) -> float:
    """The sum of the squares of each key's total."""
    totals: dict[Any, float] = defaultdict(float)
    for key, term in terms:
        totals[key] += term
    return math.fsum(total**2 for total in totals.values())


def t_975(degrees: float) -> float:
    """Student's quantile. With t = √ν tan θ, the density of θ is a power of its cosine."""
    scale = math.exp(math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2)) / math.pi**0.5
    angle, weights = math.atan(1.9 / degrees**0.5), [1, *[4, 2] * 499, 4, 1]
    for _ in range(12):  # Newton's method, on Simpson's rule
        heights = [math.cos(angle * step / 1000) ** (degrees - 1) for step in range(1001)]
        area = math.fsum(w * each for w, each in zip(weights, heights)) * angle / 3000
        angle += (0.475 / scale - area) / heights[-1]
    return float(degrees**0.5 * math.tan(angle))


def other_readers(first: list[Mark], second: list[Mark]) -> tuple[Row, bool]:
    """The interval had other people read, and whether different people read the two sides."""
    shared = {mark[0] for mark in first} & {mark[0] for mark in second}
    terms, gap, fewest = [], 0.0, math.inf
    for sign, side in ((1, first), (-1, second)):
        marks = [mark for mark in side if mark[0] in shared]
        times = Counter(mark[:2] for mark in marks)
        tries = Counter(question for question, _ in times)
        weights = [1 / (len(shared) * tries[mark[0]] * times[mark[:2]]) for mark in marks]
        level = math.fsum(w * mark[3] for w, mark in zip(weights, marks))
        terms += [(m[0], m[2], sign * w, sign * w * (m[3] - level)) for w, m in zip(weights, marks)]
        gap, fewest = gap + sign * level, min(fewest, len({mark[2] for mark in marks}))
    readers, ends = len({term[1] for term in terms}), None
    if readers > 2 and len(shared) > 1:
        by_question = squares((q, term) for q, _, _, term in terms)
        by_reader = squares((r, term) for _, r, _, term in terms) * readers / (readers - 1)
        by_both = squares(((q, r), term) for q, r, _, term in terms)
        variance = max(by_reader + max(0, by_question - by_both), by_question)
        degrees = (readers - 1) * (variance / by_reader) ** 2 if by_reader > 1e-18 else math.inf
        half = t_975(min(len(shared) - 1, degrees)) * math.sqrt(variance)
        ends = [gap - half, gap + half]
    by_chance = 2 * math.hypot(*(term[2] for term in terms))
    uneven = squares((r, w) for _, r, w, _ in terms) ** 0.5 > max(0.2, by_chance) + 1e-12
    clear = fewest >= 5 and ends is not None and not ends[0] <= 0 <= ends[1]
    return {"readers": readers, "other_readers": ends}, uneven and not clear


def with_others(met: list[tuple[str, int, int]], power: int) -> tuple[float | None, float]:
    """Kappa over each (question, mark, another's mark), and half its interval."""

    def cost(a: int, b: int) -> float:
        return float(abs(a - b) ** power if a != b else 0)

    ours, theirs = Counter(each[1] for each in met), Counter(each[2] for each in met)
    against = {a: sum(cost(a, b) * n for b, n in theirs.items()) / len(met) for a in ours}
    beside = {b: sum(cost(a, b) * n for a, n in ours.items()) / len(met) for b in theirs}
    if not met or not (chance := mean(against[a] for _, a, _ in met)):
        return None, 0
    seen = mean(cost(a, b) for _, a, b in met)
    pulls = ((q, seen + cost(a, b) - seen / chance * (against[a] + beside[b])) for q, a, b in met)
    return 1 - seen / chance, 1.96 * math.sqrt(squares(pulls)) / chance / len(met)


def peers(marked: Iterable[tuple[str, dict[str, int]]], readers: list[str], weights: Any) -> Row:
    """`marked` has each row's question, and the place of each reader's mark."""
    power, found = {None: 0, "linear": 1, "quadratic": 2}[weights], {}
    rows, readers = (list(marked), readers) if len(readers) > 2 else ([], [])
    met = [(r, o, (q, m[r], m[o])) for q, m in rows for r in m for o in m if r != o]
    for reader in readers:
        shared = sum(reader in marks and len(marks) > 1 for _, marks in rows)
        kappa, half = with_others([each for r, _, each in met if r == reader], power)
        at_chance = shared >= 20 and kappa is not None and kappa <= half + 1e-12
        if at_chance:
            rest, half = with_others([each for *two, each in met if reader not in two], power)
            at_chance = rest is not None and rest > half + 1e-12
        found[reader] = {"rows": shared, "agreement": kappa, "at_chance": at_chance}
    return found
