"""Models against each other, on the questions that they share."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from blindmark.analyses.models.scope import POOLED, OneFigure, Scope
from blindmark.errors import BadInput, suggest
from blindmark.progress import OnProgress, unheard
from blindmark.report.wording import gap_unit_of
from blindmark.rubric.measures import WIN_RATE, Ends, Measure
from blindmark.stats.arrays import Counts
from blindmark.stats.estimates import Gap
from blindmark.stats.figures import Groups, Labels, Measured, contrast, envelope, span_of
from blindmark.stats.significance import ALPHA, holm
from blindmark.text import count, fold

HIGHER, LOWER, SPLIT = "higher", "lower", "readers split"
NO_DIFFERENCE, UNTESTED = "no difference detected", "untested"
MOST_MATCHES = 10_000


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
class Versus(OneFigure):
    """`ranks` has the best and the worst rank that each model could hold, given the calls."""

    sentence: str
    pairs: list[Match]
    ranks: dict[str, tuple[int, int]]


def versus_of(
    scope: Scope,
    groups: Groups,
    named: Sequence[str] = (),
    on_progress: OnProgress = unheard,
    gaps_of: Callable[[Measured, Counts, Counts], Mapping[str, Gap]] = contrast,
) -> Versus:
    """Every pair of the `named` models, or of all, within each group. Holm's is over them all."""
    numbers, names, measured = _numbers(scope, named), scope.answers.models.names, scope.measured
    if (total := len(groups.labels) * len(numbers) * (len(numbers) - 1) // 2) > MOST_MATCHES:
        cause = f"that makes {total:,} comparisons, and {MOST_MATCHES:,} is the most"
        raise BadInput(cause, fix="Name the models to compare.")
    matched, pooled = list(combinations(numbers, 2)), tuple(measured.readings) == POOLED
    gaps: list[Mapping[str, Gap]] = []
    envelopes = []
    for first, second in _meetings(scope, groups, matched):
        on_progress("Comparing", len(gaps), total)
        gaps.append(gaps_of(measured, first, second))
        envelopes.append(envelope(measured, first, second) if pooled else None)
    margins = {name: _margins([each[name] for each in gaps]) for name in measured.readings}
    pairs = [
        _match(
            (names[a], names[b]),
            by,
            {r: each[at] for r, each in margins.items()},
            envelopes[at],
            measured.measure,
        )
        for at, (by, (a, b)) in enumerate(product(groups.labels, matched))
    ]
    notes = list(scope.notes)
    if named and len(numbers) < len(_numbers(scope, ())):
        notes.append(
            "No correction is made for the study's other models, so a claim holds only if these "
            "were chosen before the results were seen."
        )
    return Versus(
        measure=measured.measure,
        by=groups.by,
        condition=scope.condition,
        readings=tuple(measured.readings),
        notes=notes,
        sentence=_in_all(pairs, measured.measure),
        pairs=pairs,
        ranks={} if groups.by else _ranks([names[each] for each in numbers], pairs),
    )


def _meetings(
    scope: Scope, groups: Groups, matched: Sequence[tuple[int, int]]
) -> Iterator[tuple[Counts, Counts]]:
    """The two models' rows, for each group and match. A side counts only against its rival."""
    codes = np.append(scope.answers.models.codes, -1)
    models, rivals = codes[scope.responses], codes[scope.rivals]
    for rows in groups:
        own = {model: rows[models[rows] == model] for model in set(np.ravel(matched))}
        for a, b in matched:
            yield own[a][np.isin(rivals[own[a]], (-1, b))], own[b][np.isin(rivals[own[b]], (-1, a))]


def _numbers(scope: Scope, named: Sequence[str]) -> list[int]:
    names = scope.answers.models.names
    present = np.flatnonzero(scope.answers.models.count(scope.responses)).tolist()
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
        where = f" in {scope.condition}" if scope.condition else ""
        cause = f"there are not two models with responses{where}"
        raise BadInput(cause, fix="For one model's figure, use: blindmark table")
    return numbers or present


def _margins(gaps: Sequence[Gap]) -> list[Margin]:
    margins = []
    for gap, corrected in zip(gaps, holm([gap.p for gap in gaps]), strict=True):
        why = (
            "they share only one scored question"
            if gap.questions
            else "they share no scored question"
        )
        lacking = (["gap"] if gap.mean is None else []) + (
            ["interval", "se", "p", "p_holm"] if gap.p is None else []
        )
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
    bound: Ends | None,
    measure: Measure,
) -> Match:
    margins, (first, second) = list(readings.values()), models
    calls = {_call(margin) for margin in margins}
    call = UNTESTED if UNTESTED in calls else SPLIT if len(calls) > 1 else calls.pop()
    span, interval = (span_of([getattr(each, k) for each in margins]) for k in ("gap", "interval"))
    phrase = measure.phrase
    if call == UNTESTED:
        why = next(margin.reasons["p"] for margin in margins if margin.p is None)
        sentence = f"{first} and {second} cannot be compared: {why}."
    else:
        every = ", under every reading" if len(margins) > 1 else ""
        claim = {
            HIGHER: f"{first} has a higher {phrase} than {second}{every}.",
            LOWER: f"{first} has a lower {phrase} than {second}{every}.",
            SPLIT: f"Whether {first} and {second} differ in {phrase} depends on the reading, so "
            "no difference can be claimed.",
            NO_DIFFERENCE: f"No difference in {phrase} was detected between {first} and {second}, "
            "which does not show that there is none.",
        }[call]
        gap, ends = (gap_unit_of(measure)(each).text for each in (span, interval))
        what = "Head to head, the gap" if measure == WIN_RATE else "The gap"
        unit = " points" if measure.kind == "rate" else ""
        questions = count(min(margin.questions for margin in margins), "shared question")
        sentence = f"{claim} {what} is {gap}{unit} (95% interval {ends}), on {questions}."
        if bound:
            zero = ", which reaches zero" if bound[0] <= 0 <= bound[1] else ""
            bounds = gap_unit_of(measure)(bound).text
            sentence += (
                f" Settling the disputes for one model and against the other gives {bounds}{zero}."
            )
    winner = {HIGHER: first, LOWER: second}.get(call)
    return Match(models, by, call, winner, sentence, span, interval, dict(readings), bound)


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
        text += f" In {calls[SPLIT]:,}{' more' if called else ''} it depends on the reading."
    if calls[UNTESTED]:
        text += f" {count(calls[UNTESTED], 'pair')} had too few shared questions to test."
    return text
