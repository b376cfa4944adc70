"""How far readers agree, in any table of marks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from blindmark.display import Brief
from blindmark.rubric.criterion import MOST_KEYED
from blindmark.rubric.measures import Ends
from blindmark.stats import coefficients
from blindmark.stats.arrays import Counts, Floats, Mask
from blindmark.stats.estimates import held
from blindmark.stats.resampling import kinds_of, middle_95, resampled_sums, weighted_sums
from blindmark.stats.significance import rate
from blindmark.study.analysis import Analysis

_NO_ROWS = "no row has marks from two readers"
_ONE_MARK = "only one mark was used, so chance alone would give full agreement"
_ONE_UNIT = "one question, or one row, is too few to resample"
_MOST_READERS_RESAMPLED = 5
CROWD = 20  # more readers than this are one
_IN_A_CROWD = f"among more than {CROWD} readers, each is set against all the others together"
_LEADING_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d{1,9})?")


@dataclass(frozen=True, slots=True)
class Disagreement:
    """`marks` has each reader who marked the row."""

    id: str
    marks: dict[str, str]


@dataclass(frozen=True)
class ReaderPair:
    """Two readers, on the rows that both marked. The first one's marks are `confusion`'s rows.

    `percentile_interval` is the plain bootstrap's, in which kappa had `undefined_resamples`. It is
    too narrow with few questions, and is left out among more than five readers.
    """

    readers: tuple[str, str]
    n: int
    agreed: int
    kappa: float | None
    unweighted_kappa: float | None
    interval: tuple[float, float] | None
    undefined_resamples: int | None
    confusion: list[list[int]]
    reasons: dict[str, str]
    percentile_interval: Ends | None = None


@dataclass(frozen=True, repr=False)
class Agreement(Brief):
    """`n` rows have two marks or more, `agreed` of them only one kind, and `unpaired` have one.

    With `weights`, kappa is weighted and alpha ordinal. `reasons` says why a figure is None.
    A crowd has no `pairs`, but one `confusion` table of every two marks of a row, both ways round.
    """

    readers: tuple[str, ...]
    marks: tuple[str, ...]
    n: int
    agreed: int
    unpaired: int
    rate: float | None
    weights: str | None
    kappa: float | None
    interval: tuple[float, float] | None
    resamples: int
    alpha: float | None
    ac1: float | None
    fleiss: float | None
    fleiss_n: int
    note: str | None
    reasons: dict[str, str]
    pairs: list[ReaderPair]
    disagreements: list[Disagreement]
    percentile_interval: Ends | None = None
    confusion: list[list[int]] | None = None

    @property
    def is_fine(self) -> bool:
        """Whether the marks are so many numbers that two readers seldom give the same one."""
        if not (self.weights and len(self.marks) > MOST_KEYED and self.marks[0].isdecimal()):
            return False
        return self.marks == tuple(str(int(self.marks[0]) + at) for at in range(len(self.marks)))

    @property
    def in_place_of_kappa(self) -> tuple[str, float | None, str] | None:
        """The name and value of a figure that says more than kappa here, and what it is over."""
        return None

    def noun(self, row: str) -> str:
        """What it counts, given what a row is called."""
        return row

    @property
    def in_rows(self) -> tuple[int, int, int]:
        """`n`, `agreed` and `unpaired`, as numbers of rows."""
        return self.n, self.agreed, self.unpaired


class Marks(NamedTuple):
    """Marks, one to a line: `reader[i]` gave row `row[i]` the mark `mark[i]`. All are numbers."""

    row: Counts
    reader: Counts
    mark: Counts

    def by_row(self, rows: int) -> Counts:
        """Each row's marks side by side, with -1 for none. It is as wide as the fullest row."""
        order = np.argsort(self.row, kind="stable")
        row = self.row[order]
        place = np.arange(len(row)) - np.searchsorted(row, row)
        table = np.full((rows, place.max(initial=0) + 1), -1)
        table[row, place] = self.mark[order]
        return table


def agreement_of(
    table: pd.DataFrame,
    marks: Sequence[str],
    analysis: Analysis,
    seed: int,
    questions: Counts | None = None,
    *,
    every_pair: bool = False,
) -> Agreement:
    """Agreement in a table that has ids for its index and a column of `marks` for each reader."""
    codes = np.array([pd.Index(list(marks)).get_indexer(pd.Index(table[r])) for r in table.columns])
    reader, row = np.nonzero(codes >= 0)
    given = Marks(row, reader, codes[reader, row].astype(np.int64))
    readers = tuple(table.columns)
    return agreement_among(
        given, table.index, readers, marks, analysis, seed, questions, every_pair=every_pair
    )


def agreement_among(
    lines: Marks,
    ids: "pd.Index[str]",
    readers: tuple[str, ...],
    marks: Sequence[str],
    analysis: Analysis,
    seed: int,
    questions: Counts | None = None,
    *,
    every_pair: bool = False,
    percentiles: bool = True,
) -> Agreement:
    """Agreement in a list of marks, whose numbers stand for these `ids`, `readers` and `marks`.

    Kappa's interval resamples `questions`, a number for each row, or else the rows themselves.
    Its weights go by the marks' numbers if they are in that order, or else by their places.
    `every_pair` of readers is given even in a crowd, and `percentiles` among a few.
    """
    values = numbers_of(marks)
    if values and values not in (sorted(values), sorted(values, reverse=True)):
        values = None
    percentiles &= len(readers) <= _MOST_READERS_RESAMPLED
    kappa = Kappas(len(marks), values, analysis, seed, percentiles)
    is_crowd, pairs = len(readers) > CROWD and not every_pair, []
    own = [] if is_crowd else [np.flatnonzero(lines.reader == at) for at in range(len(readers))]
    for a, first in enumerate(own[:-1]):
        theirs = np.full(len(ids), -1)
        theirs[lines.row[first]] = lines.mark[first]
        for b, second in enumerate(own[a + 1 :], a + 1):
            rows = lines.row[second]
            units = None if questions is None else questions[rows]
            pairs.append(
                kappa.pair((readers[a], readers[b]), theirs[rows], lines.mark[second], units)
            )
    codes = lines.by_row(len(ids))
    given = (codes >= 0).sum(axis=1)
    apart = ((codes >= 0) & (codes != codes.max(axis=1, keepdims=True))).any(axis=1)
    counts, copies = coefficients.tallies(codes[given > 1], len(marks))
    whole = counts.sum(axis=1) == len(readers)
    n, fleiss_n = int(copies.sum()), int(copies[whole].sum())
    agreed = n - int(apart.sum())
    figures = {
        "rate": rate(agreed, n),
        "kappa": pairs[0].kappa if len(pairs) == 1 else None,
        "alpha": coefficients.krippendorff_alpha(counts, copies, ordinal=bool(analysis.weights)),
        "ac1": coefficients.gwet_ac1(counts, copies),
        "fleiss": coefficients.fleiss_kappa(counts[whole], copies[whole]),
    }
    reasons = {name: _ONE_MARK if n else _NO_ROWS for name, v in figures.items() if v is None}
    if n and not fleiss_n:
        reasons["fleiss"] = "no row has a mark from every reader"
    for_two = "Cohen's kappa is for two readers: see Fleiss' kappa, and each pair's"
    confusion = None
    if is_crowd:
        reasons["pairs"], for_two = _IN_A_CROWD, "Cohen's kappa is for two readers: see alpha"
        confusion = ((counts.T * copies) @ counts - np.diag(copies @ counts)).astype(int).tolist()
    reasons |= pairs[0].reasons if len(pairs) == 1 else {"kappa": for_two, "interval": for_two}
    return Agreement(
        readers=readers,
        marks=tuple(marks),
        n=n,
        agreed=agreed,
        unpaired=int((given == 1).sum()),
        weights=analysis.weights,
        interval=pairs[0].interval if len(pairs) == 1 else None,
        percentile_interval=pairs[0].percentile_interval if len(pairs) == 1 else None,
        resamples=analysis.resamples,
        fleiss_n=fleiss_n,
        note=_paradox(figures, (copies @ counts).tolist(), marks),
        reasons=reasons,
        pairs=pairs,
        confusion=confusion,
        disagreements=list(_disagreements(lines, apart, ids, readers, marks)),
        **figures,
    )


def numbers_of(marks: Sequence[str]) -> list[float] | None:
    """The number that each mark starts with, if each has one of its own.

    >>> numbers_of(["1 (poor)", "2,5", "5"]), numbers_of(["1", "good"])
    ([1.0, 2.5, 5.0], None)
    """
    found = filter(None, map(_LEADING_NUMBER.match, marks))
    numbers = [float(number[0].replace(",", ".")) for number in found]
    return numbers if len(set(numbers)) == len(marks) else None


def _disagreements(
    lines: Marks, apart: Mask, ids: "pd.Index[str]", readers: Sequence[str], marks: Sequence[str]
) -> Iterator[Disagreement]:
    disputed = sorted(zip(*(column[apart[lines.row]].tolist() for column in lines), strict=True))
    for id, (_, said) in zip(
        ids[apart].tolist(), groupby(disputed, lambda line: line[0]), strict=True
    ):
        yield Disagreement(id, {readers[reader]: marks[mark] for _, reader, mark in said})


@dataclass(frozen=True)
class Kappas:
    """How each pair's kappa and its intervals are worked out."""

    marks: int
    values: Sequence[float] | None
    analysis: Analysis
    seed: int
    with_percentiles: bool

    @property
    def costs(self) -> Floats:
        return coefficients.costs_of(self.marks, self.analysis.weights, self.values)

    def pair(
        self, readers: tuple[str, str], first: Counts, second: Counts, questions: Counts | None
    ) -> ReaderPair:
        if not (both := (first >= 0) & (second >= 0)).all():
            first, second = first[both], second[both]
            questions = None if questions is None else questions[both]
        table = coefficients.confusion(first, second, self.marks)
        kappa = coefficients.cohen_kappa(table, self.analysis.weights, self.values)
        interval = percentiles = undefined = None
        reasons = {}
        if kappa is None:
            reasons = dict.fromkeys(("kappa", "interval"), _ONE_MARK if len(first) else _NO_ROWS)
        else:
            if questions is None:
                cells, copies = table.nonzero(), table[table > 0].astype(np.float64)
                rows = np.arange(len(copies))
                kinds = coefficients.kappa_units(cells[0], cells[1], rows, self.costs)
            else:
                units = coefficients.kappa_units(first, second, questions, self.costs)
                kinds, copies = kinds_of(units)
            if copies.sum() < 2:
                reasons["interval"] = _ONE_UNIT
            else:
                interval = self._interval(kappa, table, kinds, copies)
                percentiles, undefined = self._percentiles(kinds, copies)
        return ReaderPair(
            readers=readers,
            n=len(first),
            agreed=int(table.trace()),
            kappa=kappa,
            unweighted_kappa=coefficients.cohen_kappa(table),
            interval=interval,
            undefined_resamples=undefined,
            confusion=table.tolist(),
            reasons=reasons,
            percentile_interval=percentiles,
        )

    def _interval(self, kappa: float, table: Counts, kinds: Floats, copies: Floats) -> Ends:
        made_up = coefficients.made_up_units(table, self.costs, table.sum() / copies.sum())
        sums = weighted_sums(kinds, copies, *made_up, self.analysis.resamples, self.seed)
        return held(kappa, coefficients.kappas(sums, self.costs))

    def _percentiles(self, kinds: Floats, copies: Floats) -> tuple[Ends | None, int]:
        # A resample has no kappa only if all its units have one mark throughout.
        uniform = (kinds[:, 0] == 0) & (np.count_nonzero(kinds, axis=1) == 2)
        likeliest = (copies[uniform] @ (kinds[uniform] > 0)).max() / copies.sum()
        if not self.with_percentiles and likeliest ** copies.sum() < 1e-9:
            return None, 0
        sums = resampled_sums(kinds, copies, self.analysis.resamples, self.seed)
        kappas = coefficients.kappas(sums, self.costs)
        defined = kappas[~np.isnan(kappas)]
        return middle_95(defined) if self.with_percentiles else None, len(kappas) - len(defined)


def _paradox(
    figures: dict[str, float | None], totals: list[float], marks: Sequence[str]
) -> str | None:
    """Why kappa is low though the readers mostly agree (Feinstein and Cicchetti 1990)."""
    agreed = figures["rate"]
    kappa = figures["fleiss"] if figures["kappa"] is None else figures["kappa"]
    if agreed is None or kappa is None or agreed < 0.8 or kappa >= 0.6:
        return None
    share = max(totals) / sum(totals)
    if share < 0.7:
        return None
    return (
        f'Agreement is high and kappa is low because {share:.0%} of all marks are "'
        f'{marks[totals.index(max(totals))]}": readers who marked at random at these rates would '
        "often agree too, and kappa credits only what is beyond that. AC1 is less swayed by this."
    )
