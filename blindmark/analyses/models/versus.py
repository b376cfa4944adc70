"""Models against each other, on the questions that they share."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from blindmark.analyses.models.scope import POOLED, OneFigure, Scope
from blindmark.errors import BadInput, suggest
from blindmark.progress import OnProgress, unheard
from blindmark.report.document import points
from blindmark.report.wording import gap_unit_of
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.arrays import Counts
from blindmark.stats.estimates import Gap
from blindmark.stats.figures import AVERAGE, Groups, Labels, Measured, contrast, envelope, span_of
from blindmark.stats.readership import readership
from blindmark.stats.significance import ALPHA, holm
from blindmark.text import count, fold

HIGHER, LOWER, SPLIT = "higher", "lower", "readers split"
NO_DIFFERENCE, UNTESTED = "no difference detected", "untested"
DIFFERENT_READERS = "different readers"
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
class AverageMargin(Margin):
    """The same for the average of so many `readers`, with its interval had `other_readers` read."""

    readers: int
    other_readers: Ends | None


class _Met(NamedTuple):
    """Two models' rows. Side by side, two that never met have theirs against a `baseline`."""

    first: Counts
    second: Counts
    baseline: str | None = None


@dataclass(frozen=True)
class Match:
    """`call` is of the first model against the second. `span` and `interval` are as in a cell.

    In a pool, `envelope` is the gap with the disputes settled against one model and for the other.
    Side by side, two models that each met only a `baseline` are compared by their results there.
    `drift` says so if the readers' drift between two rounds could explain the call.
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
    average: AverageMargin | None
    baseline: str | None
    drift: str | None = None

    @property
    def loser(self) -> str | None:
        return self.winner and self.models[self.models[0] == self.winner]

    def gap_called(self, measure: Measure, between: str = "") -> str:
        """How a sentence on its gap begins."""
        if self.baseline:
            return f"Against {self.baseline}, the gap{between}"
        return measure.gap_of_two.format(between=between)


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
    against: str | None = None,
) -> Versus:
    """Every pair of the `named` models, or of all, within each group. Holm's is over them all.

    If they are set `against` one model, those are the only pairs.
    """
    names, measured = scope.answers.models.names, scope.measured
    scope.check_comparable()
    numbers = _numbers(scope, [*named, against] if named and against else named)
    matched = list(combinations(numbers, 2))
    if against:
        base = _number(scope, against)
        matched = [(each, base) for each in numbers if each != base]
    if (total := len(groups.labels) * len(matched)) > MOST_MATCHES:
        cause = f"that makes {total:,} comparisons, and {MOST_MATCHES:,} is the most"
        raise BadInput(cause, fix="Name the models to compare, or one to set them --against.")
    meetings, gaps = list(_meetings(scope, groups, matched)), list[Mapping[str, Gap]]()
    averaged, averages = measured.averaged, list[Gap]()
    for first, second, _ in meetings:
        on_progress("Comparing", len(gaps), total)
        gaps.append(gaps_of(measured, first, second))
        if measured.average is not None:
            averages += contrast(averaged, first, second).values()
    margins = {name: _margins([each[name] for each in gaps]) for name in measured.readings}
    of_averages: Sequence[Margin | None] = _margins(averages) if averages else [None] * total
    pairs = [
        _match(scope, (names[a], names[b]), by, met, {r: margins[r][at] for r in margins}, average)
        for at, ((by, (a, b)), met, average) in enumerate(
            zip(product(groups.labels, matched), meetings, of_averages, strict=True)
        )
    ]
    notes = list(scope.notes)
    if named and len(numbers) < len(_numbers(scope, ())):
        notes.append(
            "No correction is made for the study's other models, so a claim holds only if these "
            "were chosen before the results were seen."
        )
    return Versus(
        **scope.about(groups),
        notes=notes,
        sentence=_in_all(pairs, scope),
        pairs=pairs,
        ranks={} if groups.by else _ranks([names[each] for each in numbers], pairs),
    )


def _meetings(scope: Scope, groups: Groups, matched: Sequence[tuple[int, int]]) -> Iterator[_Met]:
    """For each group and match. A side counts only against its rival."""
    codes = np.append(scope.answers.models.codes, -1)
    models, rivals = codes[scope.responses], codes[scope.rivals]
    for rows in groups:
        own = {model: rows[models[rows] == model] for model in set(np.ravel(matched))}
        for a, b in matched:
            met = np.unique(rivals[np.append(own[a], own[b])])
            if len(met) == 1 and met[0] not in (-1, a, b):
                yield _Met(own[a], own[b], scope.answers.models.names[met[0]])
            else:
                faced = (own[x][np.isin(rivals[own[x]], (-1, y))] for x, y in ((a, b), (b, a)))
                yield _Met(next(faced), next(faced))


def _number(scope: Scope, name: str) -> int:
    names = scope.answers.models.names
    for spelt in sorted(names, key=lambda each: each != name):
        if fold(spelt) == fold(name):
            return names.index(spelt)
    if name.endswith("@1"):
        return _number(scope, name.removesuffix("@1"))
    raise BadInput(f'there is no model "{name}"', fix=suggest(name, names))


def _numbers(scope: Scope, named: Sequence[str]) -> list[int]:
    present = np.flatnonzero(scope.answers.models.count(scope.responses)).tolist()
    numbers = [_number(scope, name) for name in named]
    if len(set(numbers)) < len(numbers):
        raise BadInput("a model cannot be compared with itself", fix="Name two.")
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
        lacking = [name for name in ("gap", "interval", "se", "p", "p_holm") if gap.p is None]
        lacking = lacking[1:] if gap.questions else lacking
        figures = (gap.questions, gap.mean, gap.interval, gap.se, gap.p, corrected)
        margins.append(Margin(*figures, dict.fromkeys(lacking, why)))
    return margins


def _call(margin: Margin) -> str:
    if margin.p_holm is None or margin.gap is None:
        return UNTESTED
    return NO_DIFFERENCE if margin.p_holm >= ALPHA else HIGHER if margin.gap > 0 else LOWER


def _match(
    scope: Scope,
    models: tuple[str, str],
    by: Labels,
    met: _Met,
    readings: dict[str, Margin],
    mean: Margin | None,
) -> Match:
    measured, rows = scope.measured, (met.first, met.second)
    spanned, who = [readings[name] for name in measured.spanned], readership(measured, *rows)
    average = None
    if mean:
        average = AverageMargin(**vars(mean), readers=who.readers, other_readers=who.interval)
    leading: Sequence[Margin] = [average] if average and scope.calls == AVERAGE else spanned
    calls = set(map(_call, leading))
    call = UNTESTED if UNTESTED in calls else SPLIT if len(calls) > 1 else calls.pop()
    if who.confounded and call != UNTESTED:
        call = DIFFERENT_READERS
    span, interval = (span_of([getattr(each, k) for each in spanned]) for k in ("gap", "interval"))
    bound = envelope(measured, *rows) if tuple(measured.spanned) == POOLED else None
    higher, lower = models[::-1] if measured.measure.lower_is_better else models
    winner = {HIGHER: higher, LOWER: lower}.get(call)
    match = Match(
        models, by, call, winner, "", span, interval, readings, bound, average, met.baseline
    )
    return replace(match, sentence=" ".join(_in_words(match, leading, scope)))


def _in_words(match: Match, margins: Sequence[Margin], scope: Scope) -> Iterator[str]:
    (first, second), measure = match.models, scope.measured.measure
    if match.call == UNTESTED:
        why = next(margin.reasons["p"] for margin in margins if margin.p is None)
        yield f"{first} and {second} cannot be compared: {why}."
        return
    phrase, unit = measure.phrase, gap_unit_of(measure)
    every = ", under every reading" if len(margins) > 1 else ""
    yield {
        HIGHER: f"{first} has a higher {phrase} than {second}{every}.",
        LOWER: f"{first} has a lower {phrase} than {second}{every}.",
        SPLIT: f"Whether {first} and {second} differ in {phrase} depends on the reading, so no "
        "difference can be claimed.",
        NO_DIFFERENCE: f"No difference in {phrase} was detected between {first} and {second}, "
        "which does not show that there is none.",
        DIFFERENT_READERS: f"{first} and {second} were read by different people, whose strictness "
        "cannot be told from the models' quality, so no difference can be claimed.",
    }[match.call]
    gap, ends = (unit(span_of([getattr(m, k) for m in margins])).text for k in ("gap", "interval"))
    questions = count(min(margin.questions for margin in margins), "shared question")
    gap += " points" if unit is points else ""
    yield f"{match.gap_called(measure)} is {gap} (95% interval {ends}), on {questions}."
    if scope.calls == AVERAGE:
        yield from speaks_for(match, measure)
    elif bound := match.envelope:
        zero = ", which reaches zero" if bound[0] <= 0 <= bound[1] else ""
        bounds = unit(bound).text
        yield f"Settling the disputes for one model and against the other gives {bounds}{zero}."


def holds_for_others(match: Match) -> bool | None:
    """Whether the interval for other readers leaves out 0. With under three, that is unknown."""
    ends = match.average.other_readers if match.average else None
    return not ends[0] <= 0 <= ends[1] if ends else None


def speaks_for(match: Match, measure: Measure) -> Iterator[str]:
    """Whether a difference that is called would hold for other readers."""
    if not (match.winner and match.average and match.average.readers):
        return
    ends = gap_unit_of(measure)(match.average.other_readers).text
    yield {
        True: f"It should hold for other readers like these (95% interval {ends}).",
        False: f"It may not hold for other readers: with them it could be {ends}.",
        None: f"That speaks only of the {count(match.average.readers, 'reader')} who read them.",
    }[holds_for_others(match)]


def _ranks(models: Sequence[str], pairs: Sequence[Match]) -> dict[str, tuple[int, int]]:
    """A model that beats another is above whatever that one beats, unless those form a ring."""
    beats = np.zeros((len(models), len(models)), np.bool_)
    for pair in pairs:
        if pair.winner and pair.loser:
            beats[models.index(pair.winner), models.index(pair.loser)] = True
    for through in range(len(models)):
        beats |= np.outer(beats[:, through], beats[through])
    above = beats & ~beats.T
    ends = zip((1 + above.sum(0)).tolist(), (len(models) - above.sum(1)).tolist(), strict=True)
    return dict(sorted(zip(models, ends, strict=True), key=lambda each: each[1]))


def _in_all(pairs: Sequence[Match], scope: Scope) -> str:
    if len(pairs) == 1:
        return pairs[0].sentence
    calls = Counter(pair.call for pair in pairs)
    if not (tested := len(pairs) - calls[UNTESTED]):
        return "No two models share enough scored questions to be compared."
    corrected = "allowing for how many were made"
    if scope.calls != AVERAGE:
        corrected = f"whichever marks are used and {corrected}"
    called, phrase = calls[HIGHER] + calls[LOWER], scope.measured.measure.phrase
    text = (
        f"A difference in {phrase} can be claimed in {f'{called:,}' if called else 'none'} "
        f"of {count(tested, 'comparison')}, {corrected}."
    )
    if calls[SPLIT]:
        text += (
            f" In {calls[SPLIT]:,}{' more' if called else ''} it depends on whose marks are used."
        )
    if called and scope.calls == AVERAGE:
        held = Counter(holds_for_others(pair) for pair in pairs if pair.winner)
        if held[None] < called:
            text += f" For other readers, {held[True] or 'none'} of those should hold."
        elif any(pair.average and pair.average.readers for pair in pairs):
            text += " That speaks only of these readers."
    if calls[DIFFERENT_READERS]:
        text += f" In {calls[DIFFERENT_READERS]:,} the models were read by different people."
    if calls[UNTESTED]:
        text += f" {count(calls[UNTESTED], 'pair')} had too few shared questions to test."
    return text
