"""How far the readers agree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import combinations, permutations
from typing import Any

from .basics import Row
from .formulas import cohen_kappa, fleiss_and_ac1, krippendorff_alpha, share
from .records import Evidence

CROWD = 20
# A row's id, and the mark that each of its readers gave.
Marked = tuple[str, dict[str, str]]


def agreement(
    study: Evidence, rows: Iterable[Marked], names: list[str], readers: list[str], weights: Any
) -> Row:
    power, values = {None: 0, "linear": 1, "quadratic": 2}[weights], range(len(names))
    once, twice, apart = 0, [], []
    for id, marks in rows:
        once += len(marks) == 1
        if len(marks) > 1:
            twice.append(marks)
        if len(set(marks.values())) > 1:
            apart.append({"id": id, "marks": marks})
    pairs = []
    is_crowd = len(readers) > CROWD
    for a, b in () if is_crowd else combinations(readers, 2):
        seen = Counter((marks.get(a), marks.get(b)) for marks in twice)
        table = [[seen[first, second] for second in names] for first in names]
        pairs.append({
            "readers": [a, b], "n": sum(map(sum, table)), "confusion": table,
            "agreed": sum(seen[name, name] for name in names),
            "kappa": cohen_kappa(table, power, values),
            "unweighted_kappa": cohen_kappa(table, 0, values),
        })  # fmt: skip
    tallied = Counter(tuple(marks.values()) for marks in twice)
    by_all = Counter({row: n for row, n in tallied.items() if len(row) == len(readers)})
    met = Counter[tuple[str, ...]]()
    for row, n in tallied.items() if is_crowd else ():
        met.update({two: times * n for two, times in Counter(permutations(row, 2)).items()})
    return {
        "readers": readers,
        "marks": names,
        "n": len(twice),
        "agreed": len(twice) - len(apart),
        "unpaired": once,
        "rate": share(len(twice) - len(apart), len(twice)),
        "weights": weights,
        "kappa": pairs[0]["kappa"] if len(pairs) == 1 else None,
        "resamples": study.settings["analysis"]["resamples"],
        "alpha": krippendorff_alpha(tallied, names if weights else None),
        "ac1": fleiss_and_ac1(tallied)[1],
        "fleiss": fleiss_and_ac1(by_all)[0],
        "fleiss_n": sum(by_all.values()),
        "pairs": pairs,
        "confusion": [[met[a, b] for b in names] for a in names] if is_crowd else None,
        "disagreements": apart,
    }


def second_reading(rows: list[dict[str, str]], readers: list[str]) -> Row:
    given = Counter(map(len, rows))
    return {
        "rows": len(rows),
        "read_again": len(rows) - given[0] - given[1],
        "agreed": sum(len(marks) > 1 and len(set(marks.values())) == 1 for marks in rows),
        "pending": given[1],
        "unread": given[0],
        "by_all": given[len(readers)] if readers else 0,
    }
