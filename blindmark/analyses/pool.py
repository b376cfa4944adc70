"""A pool, in which each row has only some of the readers.

Their rows differ, so their figures have no span. Their average leads, between two readings:
`strict` settles every dispute down, and `lenient` up. None of these is ever stored as a mark.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from blindmark.analyses.agreement import Agreements
from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.analyses.readers import reader_name, reading_names
from blindmark.analyses.readings.analysis import Readings
from blindmark.analyses.readings.paired import Figures, Scorer, figures_of
from blindmark.analyses.readings.spans import ends_of
from blindmark.display import Brief
from blindmark.report.document import Grid, Section, cell, p_value, percent, points, section, table
from blindmark.report.wording import figures_table, gap_unit_of, not_applicable, unit_of
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.agreement import Agreement
from blindmark.stats.answers import Answers
from blindmark.stats.estimates import Gap
from blindmark.stats.figures import EACH, Figure, Measured, contrast, estimate, span_of
from blindmark.stats.readership import Peer
from blindmark.stats.significance import ALPHA, holm
from blindmark.study.figures import measure_of
from blindmark.text import capital

_UNREAD = "no row has a value from two of the pool's readers"
_NO_POOL = "the rows were not shared out among the readers"
_TITLE = "The pool of readers"


@dataclass(frozen=True)
class Member:
    """One reader on their own rows. `gap` is over the pairs whose two sides were both theirs.

    `leniency` is their score less their partners', by question, and `p` its sign-flip test's. It
    is relative: one lenient reader makes the others look strict.
    """

    n: int
    questions: int
    value: float | None
    interval: Ends | None
    leniency: float | None
    leniency_interval: Ends | None
    p: float | None
    p_holm: float | None
    gap: Gap | None
    agreement: float | None
    at_chance: bool
    reasons: dict[str, str]


@dataclass(frozen=True, repr=False)
class Pool(Brief, Figure):
    """Over the `rows` that two or more `members` read. Those `pending` have had one of them.

    `envelope` bounds these marks, and not what one reader would give on all rows. `comparison` has
    the paired conditions under both readings, and `gap_envelope` the gap with one side's disputes
    settled down and the other's up.
    """

    measure: Measure
    envelope: Ends | None
    members: list[str]
    rows: int
    pending: int
    agreed: int
    alpha: float | None
    readers: dict[str, Member]
    comparison: dict[str, Figures]
    gap_envelope: Ends | None


@dataclass(frozen=True, repr=False, kw_only=True)
class Pools(Readings):
    pool: Pool | None

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, agreement = inquiry.answers, inquiry.of(Agreements).agreement
        if not answers.members:
            return {"pool": None, "reasons": {"pool": _NO_POOL}}
        if not set(answers.marking) <= set(answers.members):
            agreement = answers.agreement(answers.part, readers=answers.members)
        return {"pool": _pool(answers, agreement)}

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        return _of_a_pool(self.pool, self.calls) if self.pool else ()


def _pool(answers: Answers, agreement: Agreement) -> Pool:
    """`agreement` is among the members alone."""
    measure = measure_of(answers.study, answers.part)
    lacking = measure.no_overall or _UNREAD
    [figure] = estimate(
        replace(answers.measured(measure, np.flatnonzero(answers.main)), lacking=lacking)
    )
    scores = Scorer(answers).readings()
    comparison = {name: figures_of(answers, each) for name, each in scores.items()}
    ends = span_of([each.pooled for each in ends_of(answers, list(scores.values()))])
    reasons = figure.reasons | ({} if figure.span else {"envelope": lacking})
    reasons |= {} if agreement.alpha is not None else {"alpha": agreement.reasons["alpha"]}
    return Pool(
        figure.span,
        figure.interval,
        figure.readings,
        reasons,
        average=figure.average,
        measure=measure,
        envelope=figure.span,
        members=answers.members,
        rows=agreement.in_rows[0],
        agreed=agreement.in_rows[1],
        pending=agreement.in_rows[2],
        alpha=agreement.alpha,
        readers=_members(answers, measure),
        comparison=comparison if ends else {},
        gap_envelope=ends and ends["gap"],
    )


def _members(answers: Answers, measure: Measure) -> dict[str, Member]:
    values, main = answers.values(measure).among(answers.members), answers.overall(measure)
    totals, partners = np.bincount(values.side, values.value, len(values.fixed)), values.counts - 1
    found = {}
    for reader in answers.members:
        own = values.of(reader)
        measured = Measured(measure, answers.estimator, answers.questions, {reader: own})
        # Each row twice: as this reader marked it, and as their partners did.
        rows = main[~np.isnan(own[main]) & (partners[main] > 0)]
        both = np.append(own[rows], (totals[rows] - own[rows]) / partners[rows])
        twice = Measured(
            measure, answers.estimator, np.tile(answers.questions[rows], 2), {reader: both}
        )
        found[reader] = (
            estimate(measured, [main])[0].readings[reader],
            contrast(measured, *answers.matched, matched=True)[reader],
            contrast(twice, *np.arange(len(both)).reshape(2, -1), matched=True)[reader],
        )
    corrected, members = holm([leniency.p for *_, leniency in found.values()]), {}
    for (reader, (figure, gap, leniency)), p_holm in zip(found.items(), corrected, strict=True):
        reasons = {name: why for name, why in figure.reasons.items() if name != "se"}
        if why := leniency.reasons.get("p"):
            reasons |= dict.fromkeys(("leniency_interval", "p", "p_holm"), why)
        if leniency.mean is None:
            reasons["leniency"] = leniency.reasons["mean"]
        if not gap.questions:
            reasons["gap"] = "they have no pair of answers in two conditions"
        peer = answers.peers.get(reader, Peer(0, None, False))
        members[reader] = Member(
            figure.n,
            figure.questions,
            figure.value,
            figure.interval,
            leniency.mean,
            leniency.interval,
            leniency.p,
            p_holm,
            gap=gap if gap.questions else None,
            agreement=peer.agreement,
            at_chance=peer.at_chance,
            reasons=reasons,
        )
    return members


def _of_a_pool(pool: Pool, calls: str) -> Iterator[Limit]:
    yield Limit(
        "pool",
        f"The rows were shared among {len(pool.members)} readers. “At least” and “at most” "
        "bound their marks, and not what any one of them would give on all rows.",
    )
    for reader, each in pool.readers.items():
        if each.leniency and each.p_holm is not None and each.p_holm < ALPHA:
            by = f"{abs(each.leniency):.2f}"
            by = f"{100 * abs(each.leniency):.1f} points" if pool.measure.kind == "rate" else by
            text = (
                f"Reader {reader}'s {pool.measure.phrase} is {by} "
                f"{'above' if each.leniency > 0 else 'below'} their partners', on the same rows."
            )
            yield Limit("lenient-reader", text, serious=calls == EACH)
    if (
        calls == EACH
        and (ends := pool.gap_envelope)
        and ends[0] <= 0 <= ends[1]
        and ends[0] < ends[1]
    ):
        text = (
            "Settling the disputes for one condition and against the other takes the gap to zero."
        )
        yield Limit("gap-envelope", text, serious=True)


def pool(results: Pools) -> Section:
    if not (found := results.pool):
        return not_applicable("pool", _TITLE, _NO_POOL)
    text = (
        "Each row had only some of the readers, so their figures cannot be set side by side. “At "
        "least” settles every dispute down, and “at most” up. They bound these marks, and not what "
        "any one reader would give on all rows."
    )
    return section(
        "pool", _TITLE, text, _members_table(results, found), *_comparison(results, found)
    )


def pool_in_brief(results: Pools) -> Section | None:
    members = _members_table(results, results.pool) if results.pool else None
    return section("pool", _TITLE, members) if members else None


def _members_table(results: Pools, found: Pool) -> Grid | None:
    unit, apart = unit_of(found.measure), gap_unit_of(found.measure)
    rows = [
        [
            *(reader_name(results, reader), each.n, unit(each.value), unit(each.interval)),
            *(apart(each.leniency), apart(each.leniency_interval), p_value(each.p_holm)),
        ]
        for reader, each in found.readers.items()
        if each.n
    ]
    figure = capital(found.measure.phrase)
    columns = ["Reader", "Rows", figure, "95% interval", "Leniency", "Its interval", "p"]
    note = (
        "Each is on their own rows. Leniency is their figure less their partners'"
        f"{', in points' if apart is points else ''}, and p is Holm-corrected."
    )
    return table("pool", "Each reader's own figure", columns, rows, note) if rows else None


def _comparison(results: Pools, found: Pool) -> list[Grid]:
    if not (paired := results.paired):
        return []
    title, unit, grids = f"{paired.first} against {paired.second}", gap_unit_of(found.measure), []
    if found.comparison:
        names = reading_names(results, found.comparison)
        both = figures_table(
            "pool-paired",
            title,
            {names[reading]: each for reading, each in found.comparison.items()},
            [
                ("Pairs", lambda r: r.pooled and r.pooled.pairs, cell),
                (f"Right in {paired.first}", lambda r: r.pooled and r.pooled.choice, percent),
                (f"Right in {paired.second}", lambda r: r.pooled and r.pooled.open, percent),
                ("Gap, in points", lambda r: r.pooled and r.pooled.gap, points),
                ("Mean gap over questions", lambda r: r.flip and r.flip.mean, points),
                ("Its 95% interval", lambda r: r.flip and r.flip.interval, points),
                ("Exact sign test p", lambda r: r.sign and r.sign.p, p_value),
                ("Sign-flip test p", lambda r: r.flip and r.flip.p, p_value),
            ],
            "With disputes settled for one condition and against the other, the gap could be "
            f"{points(found.gap_envelope).text}.",
        )
        grids.append(both)
    rows = [
        [reader_name(results, r), gap.questions, unit(gap.mean), unit(gap.interval), p_value(gap.p)]
        for r, each in found.readers.items()
        if (gap := each.gap)
    ]
    columns = ["Reader", "Questions", "Gap", "95% interval", "Sign-flip test p"]
    return grids + (
        [table("pool-gaps", f"{title}, on each reader's own rows", columns, rows)] if rows else []
    )
