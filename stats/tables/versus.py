"""Models against each other, on the questions that they share."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import numpy as np

from blindmark.errors import BadInput, suggest
from blindmark.progress import OnProgress, unheard
from blindmark.stats.estimates import Ends, Gap
from blindmark.stats.layout import Layout
from blindmark.stats.resampling import Counts, Floats, settled
from blindmark.stats.significance import ALPHA, holm
from blindmark.stats.spans import span_of
from blindmark.stats.tables.breakdown import Groups, Labels, Scored
from blindmark.stats.tables.measures import LENIENT, STRICT, Measure
from blindmark.text import count, fold

HIGHER, LOWER, SPLIT = "higher", "lower", "readers split"
NO_DIFFERENCE, UNTESTED = "no difference detected", "untested"
MOST_MATCHES = 10_000

# Given a reading and some rows, it gives the way to compare two models, by their numbers.
Compare = Callable[[str, Counts], Callable[[int, int], Gap]]


@dataclass(frozen=True)
class Margin:
    """The first model less the second, under one reading. `p` is the sign-flip test's."""

    questions: int
    gap: float | None
    interval: Ends | None
    se: float | None
    p: float | None
    p_holm: float | None
    reasons: dict[str, str]


@dataclass(frozen=True)
class Match:
    """`call` is of the first model against the second. `span` and `interval` are as in a cell.

    In a pool, `envelope` is the gap with the disputes settled against one model and for the other.
    """

    models: tuple[str, str]
    by: Labels
    call: str
    winner: str | None
    sentence: str
    span: Ends | None
    interval: Ends | None
    readings: dict[str, Margin]
    envelope: Ends | None


@dataclass(frozen=True)
class Versus:
    """`ranks` has the best and the worst rank that each model could hold, given the calls."""

    measure: Measure
    by: tuple[str, ...]
    condition: str | None
    readings: tuple[str, ...]
    sentence: str
    pairs: list[Match]
    ranks: dict[str, tuple[int, int]]
    notes: list[str]


def versus_of(
    layout: Layout,
    scored: Scored,
    groups: Groups,
    named: Sequence[str] = (),
    on_progress: OnProgress = unheard,
    compare: Compare | None = None,
) -> Versus:
    """Every pair of the `named` models, or of all, within each group. Holm's is over them all."""
    numbers, names = _numbers(layout, scored, named), layout.models.names
    if (total := len(groups.labels) * len(numbers) * (len(numbers) - 1) // 2) > MOST_MATCHES:
        cause = f"that makes {total:,} comparisons, and {MOST_MATCHES:,} is the most"
        raise BadInput(cause, fix="Name the models to compare.")
    found: dict[str, list[Gap]] = {reading: [] for reading in scored.values}
    envelopes: list[Ends | None] = []
    compare, matched = compare or by_question(layout, scored), list(combinations(numbers, 2))
    for code in range(len(groups.labels)):
        rows = groups.rows[groups.codes == code]
        envelopes += _envelopes(layout, scored, rows, matched)
        for reading, gaps in found.items():
            gap_of = compare(reading, rows)
            for pair in matched:
                on_progress("Comparing", sum(map(len, found.values())), total * len(found))
                gaps.append(gap_of(*pair))
    margins = {reading: _margins(gaps) for reading, gaps in found.items()}
    pairs = [
        _match(
            (names[a], names[b]),
            by,
            {r: each[at] for r, each in margins.items()},
            envelopes[at],
            scored,
        )
        for at, (by, (a, b)) in enumerate(product(groups.labels, matched))
    ]
    notes = list(scored.notes)
    if named and len(numbers) < len(_numbers(layout, scored, ())):
        notes.append(
            "No correction is made for the study's other models, so a claim holds only if these "
            "were chosen before the results were seen."
        )
    return Versus(
        *(scored.measure, groups.by, scored.condition, tuple(found)),
        sentence=_in_all(pairs, scored.measure),
        pairs=pairs,
        ranks={} if groups.by else _ranks([names[each] for each in numbers], pairs),
        notes=notes,
    )


def _numbers(layout: Layout, scored: Scored, named: Sequence[str]) -> list[int]:
    names = layout.models.names
    present = np.flatnonzero(layout.models.count(scored.responses)).tolist()
    spelt = {fold(name): at for at, name in enumerate(names)}
    spelt |= {name: at for at, name in enumerate(names)}
    numbers = []
    for name in named:
        if (number := spelt.get(name, spelt.get(fold(name)))) is None:
            raise BadInput(f'there is no model "{name}"', fix=suggest(name, names))
        if number in numbers:
            raise BadInput("a model cannot be compared with itself", fix="Name two.")
        numbers.append(number)
    if len(numbers) == 1:
        raise BadInput("only one model is named", fix="Name two, or none to compare every pair.")
    if len(numbers or present) < 2:
        where = f" in {scored.condition}" if scored.condition else ""
        cause = f"there are not two models with responses{where}"
        raise BadInput(cause, fix="For one model's figure, use: blindmark table")
    return numbers or present


def by_question(layout: Layout, scored: Scored) -> Compare:
    def compare(reading: str, rows: Counts) -> Callable[[int, int], Gap]:
        means, reach = _means(layout, scored, reading, rows), scored.measure.reach
        return lambda a, b: layout.estimator.gap(means(a, b) - means(b, a), reach=reach)

    return compare


def _means(
    layout: Layout, scored: Scored, reading: str, rows: Counts
) -> Callable[[int, int], Floats]:
    """A model's mean on each question, or NaN. Side by side, only where it met the other model."""
    rows = rows[~np.isnan(scored.values[reading][rows])]
    at, size, values = scored.responses[rows], len(layout.items.names), scored.values[reading][rows]
    models, questions = layout.models.codes[at], layout.items.codes[at]
    rivals = None if scored.rivals is None else layout.models.codes[scored.rivals[rows]]

    @cache
    def rows_of(model: int) -> Counts:
        return np.flatnonzero(models == model)

    def means(own: Counts) -> Floats:
        tries = np.bincount(questions[own], minlength=size)
        totals = np.bincount(questions[own], values[own], size)
        return totals / np.where(tries, tries, np.nan)

    if rivals is not None:
        return lambda model, other: means(rows_of(model)[rivals[rows_of(model)] == other])
    kept = cache(lambda model: means(rows_of(model)))
    return lambda model, _: kept(model)


def _envelopes(
    layout: Layout, scored: Scored, rows: Counts, matched: Sequence[tuple[int, int]]
) -> list[Ends | None]:
    if not (layout.members and {STRICT, LENIENT} <= scored.values.keys()):
        return [None] * len(matched)
    down, up = (_means(layout, scored, reading, rows) for reading in (STRICT, LENIENT))

    def envelope(a: int, b: int) -> Ends | None:
        low, high = down(a, b) - up(b, a), up(a, b) - down(b, a)
        shared = ~np.isnan(low)
        return (settled(low[shared].mean()), settled(high[shared].mean())) if shared.any() else None

    return [envelope(*pair) for pair in matched]


def _margins(gaps: Sequence[Gap]) -> list[Margin]:
    margins = []
    for gap, corrected in zip(gaps, holm([gap.p for gap in gaps]), strict=True):
        why = (
            "they share only one scored question"
            if gap.questions
            else "they share no scored question"
        )
        lacking = ["gap"] * (gap.mean is None) + ["interval", "se", "p", "p_holm"] * (gap.p is None)
        figures = (gap.questions, gap.mean, gap.interval, gap.se, gap.p, corrected)
        margins.append(Margin(*figures, dict.fromkeys(lacking, why)))
    return margins


def _call(margin: Margin) -> str:
    if margin.p_holm is None or margin.gap is None:
        return UNTESTED
    return NO_DIFFERENCE if margin.p_holm >= ALPHA else HIGHER if margin.gap > 0 else LOWER


def _match(
    models: tuple[str, str],
    by: Labels,
    readings: Mapping[str, Margin],
    envelope: Ends | None,
    scored: Scored,
) -> Match:
    margins, (first, second) = list(readings.values()), models
    calls = {_call(margin) for margin in margins}
    call = UNTESTED if UNTESTED in calls else SPLIT if len(calls) > 1 else calls.pop()
    span, interval = (span_of([getattr(each, k) for each in margins]) for k in ("gap", "interval"))
    phrase = scored.measure.phrase
    if call == UNTESTED:
        why = next(margin.reasons["p"] for margin in margins if margin.p is None)
        sentence = f"{first} and {second} cannot be compared: {why}."
    else:
        every = ", under every reading" * (len(margins) > 1)
        claim = {
            HIGHER: f"{first} has a higher {phrase} than {second}{every}.",
            LOWER: f"{first} has a lower {phrase} than {second}{every}.",
            SPLIT: f"Whether {first} and {second} differ in {phrase} depends on the reading, so "
            "no difference can be claimed.",
            NO_DIFFERENCE: f"No difference in {phrase} was detected between {first} and {second}, "
            "which does not show that there is none.",
        }[call]
        gap, ends = (_shown(each, scored.measure) for each in (span, interval))
        what = "The gap" if scored.rivals is None else "Head to head, the gap"
        unit = " points" * (scored.measure.kind == "rate")
        questions = count(min(margin.questions for margin in margins), "shared question")
        sentence = f"{claim} {what} is {gap}{unit} (95% interval {ends}), on {questions}."
        if envelope:
            zero = ", which reaches zero" * (envelope[0] <= 0 <= envelope[1])
            bounds = _shown(envelope, scored.measure)
            sentence += (
                f" Settling the disputes for one model and against the other gives {bounds}{zero}."
            )
    winner = {HIGHER: first, LOWER: second}.get(call)
    return Match(models, by, call, winner, sentence, span, interval, dict(readings), envelope)


def _shown(ends: Ends, measure: Measure) -> str:
    scale, form = (100, "+z.1f") if measure.kind == "rate" else (1, "+z.2f")
    return " to ".join(dict.fromkeys(format(end * scale, form) for end in ends))


def _ranks(models: Sequence[str], pairs: Sequence[Match]) -> dict[str, tuple[int, int]]:
    won = Counter(pair.winner for pair in pairs)
    decided = Counter(model for pair in pairs if pair.winner for model in pair.models)
    ranks = {each: (1 + decided[each] - won[each], len(models) - won[each]) for each in models}
    return dict(sorted(ranks.items(), key=lambda each: each[1]))


def _in_all(pairs: Sequence[Match], measure: Measure) -> str:
    if len(pairs) == 1:
        return pairs[0].sentence
    calls = Counter(pair.call for pair in pairs)
    if not (tested := len(pairs) - calls[UNTESTED]):
        return "No two models share enough scored questions to be compared."
    called = calls[HIGHER] + calls[LOWER]
    text = (
        f"A difference in {measure.phrase} can be claimed in {f'{called:,}' if called else 'none'} "
        f"of {count(tested, 'comparison')}, under every reading and after Holm's correction."
    )
    if calls[SPLIT]:
        text += f" In {calls[SPLIT]:,}{' more' * bool(called)} it depends on the reading."
    if calls[UNTESTED]:
        text += f" {count(calls[UNTESTED], 'pair')} had too few shared questions to test."
    return text
