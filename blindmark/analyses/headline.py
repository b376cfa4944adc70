"""The headline: a sentence written beforehand, and chosen by a rule."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from blindmark.analyses.agreement import Agreements
from blindmark.analyses.choices import Choices
from blindmark.analyses.criteria import Criteria
from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.analyses.pool import Pools
from blindmark.analyses.preference import Preference, Preferences
from blindmark.analyses.readings.paired import Figures, Scorer, Scores, figures_of
from blindmark.analyses.readings.rule import rule_in_words
from blindmark.analyses.readings.spans import ends_of
from blindmark.report.document import Section, section
from blindmark.report.wording import not_applicable
from blindmark.rubric.measures import Ends
from blindmark.stats.agreement import Agreement
from blindmark.stats.answers import Answers
from blindmark.stats.estimates import Gap, evidence_p
from blindmark.stats.figures import AVERAGE, Basis, Figure, span_of
from blindmark.stats.options import SLOT_LEAN, SLOT_LIMIT, Slots
from blindmark.stats.significance import ALPHA, SignTest
from blindmark.study.analysis import DEFAULT_HEADLINES, EVERY_READING, HeadlineRule
from blindmark.study.figures import measure_of
from blindmark.study.rules import AGREEMENT, FIGURES, groups_named, holds
from blindmark.text import count

SLOT_WARNING = "slot-warning"
# An interval's end moves by about this share of its width from one seed to another.
_NOISE = 0.02
_ROUGH_BELOW = 10  # questions
_FEW_QUESTIONS = 6  # with fewer, no sign test can reach p < 0.05
_BY_EVIDENCE = {(rule.id, rule.when) for rule in DEFAULT_HEADLINES if "sign.p" in rule.when}


@dataclass(frozen=True)
class Headline:
    """`rule` is the id of the rule that fired. With none, `reason` says why.

    `ends` has the rules that would fire at the low and the high end of the envelope.
    `uncorrected` is the built-in rule that the sign test alone would fire, if that is another.
    """

    rule: str | None = None
    when: str | None = None
    sentence: str | None = None
    ends: tuple[str | None, str | None] | None = None
    reason: str | None = None
    uncorrected: str | None = None


@dataclass(frozen=True)
class RuleFigures:
    """What the rules read. `lowest` and `highest` are over `readings`, and `ends` their envelope.

    `readers` can be named, and differ from the readings in a pool. `named` has each reading's
    figures for the study's criteria, rates and preference.
    """

    readings: Mapping[str, Figures]
    ends: Sequence[Figures]
    basis: Basis
    readers: Mapping[str, Figures]
    named: Mapping[str, dict[str, Any]]


def rules_of(answers: Answers) -> Sequence[HeadlineRule]:
    return answers.study.headline or DEFAULT_HEADLINES


def headline_of(
    answers: Answers, evidence: RuleFigures, agreement: Agreement, slots: Slots | None
) -> Headline:
    readings, basis = evidence.readings, evidence.basis
    if slots and not slots.passed:
        return Headline(
            SLOT_WARNING,
            f"slots.p_by_question < {SLOT_LIMIT}, and a slot's share is off by over {SLOT_LEAN}",
            "No headline: the models favoured an option's position in the list, so the "
            "multiple-choice scores may not show what they know.",
        )
    some = next(iter(readings.values()))
    if not answers.study.headline and some.pooled is None:
        why = measure_of(answers.study, answers.part).no_overall
        return Headline(reason=why or some.reasons["pooled"])
    if _needs_marks(answers) and AVERAGE not in readings:
        if answers.main.any() and not agreement.n:
            return Headline(reason="no open response has been read twice")
        if not basis.enough:
            return Headline(reason=basis.shortfall)

    def fired(figures: Mapping[str, Figures]) -> HeadlineRule | None:
        if not answers.study.headline:
            figures = {reader: _corrected(each) for reader, each in figures.items()}
        return _first_to_hold(answers, replace(evidence, readings=figures), agreement)

    rule, as_worded = fired(readings), _first_to_hold(answers, evidence, agreement)
    at_ends = None
    if not any(groups_named(each.when) for each in rules_of(answers)):
        low, high = (fired(dict.fromkeys(readings, end)) for end in evidence.ends)
        at_ends = (low.id if low else None, high.id if high else None)
    if rule is None:
        return Headline(ends=at_ends, reason="none of the study's headline rules holds")
    uncorrected = as_worded.id if as_worded and as_worded != rule else None
    say = rule.say
    if rule.id == "reversed" and not answers.study.headline:
        # The rules' wording is sealed, and tests only a gap above 0. So put the second first.
        mirrored = fired({name: _mirrored(each) for name, each in readings.items()}) or rule
        say = mirrored.say.replace("higher", "lower")
    if AVERAGE in readings:
        say = say.replace(EVERY_READING, "")
    return Headline(rule.id, rule.when, _sentence(say, answers), at_ends, None, uncorrected)


def _mirrored(figures: Figures) -> Figures:
    pooled, sign, flip = figures.pooled, figures.sign, figures.flip
    if not (pooled and sign and flip):
        return figures
    sign = replace(sign, higher=sign.lower, lower=sign.higher)
    flip = replace(flip, mean=flip.mean and -flip.mean)
    return replace(figures, pooled=replace(pooled, gap=-pooled.gap), sign=sign, flip=flip)


def _corrected(figures: Figures) -> Figures:
    """The rules' wording is sealed, so `evidence_p` takes the place of the p that they name."""
    if not (figures.pooled and figures.sign and figures.flip):
        return figures
    p = evidence_p(figures.pooled.gap, figures.sign, figures.flip)
    return replace(figures, sign=replace(figures.sign, p=p))


def _needs_marks(answers: Answers) -> bool:
    return not (answers.paired and answers.paired.second_has_options)


def _first_to_hold(
    answers: Answers, evidence: RuleFigures, agreement: Agreement
) -> HeadlineRule | None:
    by_reader = {
        name: _named_figures(each) | evidence.named.get(name, {})
        for name, each in {**evidence.readers, **evidence.readings}.items()
    }
    span = span_of([by_reader[name] for name in evidence.readings])
    names = {
        **by_reader,
        "readings": by_reader,
        "lowest": _end(span, 0),
        "highest": _end(span, 1),
        "agreement": {name: getattr(agreement, name) for name in AGREEMENT},
    }
    return next((rule for rule in rules_of(answers) if holds(rule.when, names)), None)


def _named_figures(figures: Figures) -> dict[str, Any]:
    """What a rule may name, as plain numbers."""
    named: dict[str, Any] = {}
    for group, _, name in (figure.partition(".") for figure in FIGURES):
        value = getattr(figures, group)
        if name:
            named.setdefault(group, {})[name] = value and getattr(value, name)
        else:
            named[group] = value
    return named


def figures_by_name(
    criteria: Mapping[str, Figure], rates: Mapping[str, Figure], preference: Preference | None
) -> dict[str, dict[str, Any]]:
    """For each reading, the figures that a rule finds under a name of the study's own."""
    found: dict[str, dict[str, Any]] = {}

    def add(reading: str, group: str, name: str, ends: Ends | None, **figures: Any) -> None:
        figures |= dict(zip(("low", "high"), ends or (None, None), strict=True))
        found.setdefault(reading, {}).setdefault(group, {})[name] = figures

    for group, figures in (("criteria", criteria), ("rates", rates)):
        for name, figure in figures.items():
            for reading, each in figure.readings.items():
                add(reading, group, name, each.interval, value=each.value)
    for reading, own in preference.readings.items() if preference else ():
        for name, at in own.models.items():
            add(
                reading, "preference", name, at.interval, win_rate=at.win_rate, strength=at.strength
            )
    return found


def _end(span: Any, end: int) -> Any:
    if isinstance(span, dict):
        return {name: _end(inner, end) for name, inner in span.items()}
    return span and span[end]


def _sentence(say: str, answers: Answers) -> str:
    if (paired := answers.paired) is None:
        return say
    first, second = f"in {paired.first}", f"in {paired.second}"
    if paired.first_has_options != paired.second_has_options:
        first, second = f"with options ({paired.first})", f"without them ({paired.second})"
    if not _needs_marks(answers):
        say = say.replace(EVERY_READING, "")
    return say.replace("{first}", first).replace("{second}", second)


@dataclass(frozen=True, repr=False, kw_only=True)
class Headlines(Criteria, Pools, Preferences, Choices):
    headline: Headline

    @property
    def compared(self) -> Mapping[str, Figures]:
        """The two conditions under each reading that leads."""
        if self.average:
            return {AVERAGE: self.average}
        return self.pool.comparison if self.pool else self.spanned

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        figures, agreement = _rule_figures(inquiry), inquiry.of(Agreements).agreement
        return {
            "headline": headline_of(inquiry.answers, figures, agreement, inquiry.of(Choices).slots)
        }

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        if self.headline.ends and set(self.headline.ends) != {self.headline.rule}:
            text = "Settling all the readers' disputes one way would change the headline."
            yield Limit("fragile-headline", text, serious=True)
        readings = self.compared
        sign = next((each.sign for each in readings.values()), None)
        if sign and (questions := sign.higher + sign.lower + sign.tied) < _FEW_QUESTIONS:
            text = f"With only {count(questions, 'question')}, no gap can be told from chance."
            yield Limit("few-questions", text, serious=True)
        elif 1 < (questions := len(inquiry.answers.items.names)) < _ROUGH_BELOW:
            text = (
                f"With only {questions} questions, every interval is rough, and likely too narrow."
            )
            yield Limit("rough-intervals", text, serious=True)
        yield from _doubts(self.headline, readings)


def _rule_figures(inquiry: Inquiry) -> RuleFigures:
    """A pool has two readings. The built-in rules go by the average if it leads, and by a scale's
    numbers.
    """
    answers, found, pool = inquiry.answers, inquiry.of(Criteria), inquiry.of(Pools).pool
    measure, size = measure_of(inquiry.study, answers.part), len(answers.responses)
    scores, readings = Scorer(answers).readings(), pool.comparison if pool else found.spanned
    by_average = found.average and not inquiry.study.headline
    if found.average and by_average:
        scores, readings = {AVERAGE: Scorer(answers).average()}, {AVERAGE: found.average}
    if (
        measure.kind == "mean"
        and not inquiry.study.headline
        and answers.main[answers.matched[0]].any()
    ):
        measured = answers.measured(measure)
        scores = {
            name: Scores((each[:size] - measure.ends[0]) / measure.reach, np.full(size, np.nan))
            for name, each in (measured.averaged if by_average else measured).spanned.items()
        }
        readings = {}
    return RuleFigures(
        readings or {name: figures_of(answers, each) for name, each in scores.items()},
        ends_of(answers, list(scores.values())),
        Basis.of(pool.rows, pool.rows + pool.pending) if pool else found.basis,
        found.readings,
        figures_by_name(found.figures, found.rates, inquiry.of(Preferences).preference),
    )


def _doubts(headline: Headline, readings: Mapping[str, Figures]) -> Iterator[Limit]:
    if other := headline.uncorrected:
        yield Limit(
            "headline-corrected",
            f"Counting questions alone, as the rules are worded, the headline would be {other}. It "
            "also weighs their gaps, and needs most of them on the side of the gap.",
            serious=True,
        )
    tests = [(r.sign, r.flip) for r in readings.values() if r.sign and r.flip]
    if any(_tests_differ(*each) for each in tests):
        yield Limit(
            "tests-disagree",
            "The test that counts questions and the one that weighs their gaps do not agree. "
            "A few questions may carry the gap, or cancel it.",
            serious=True,
        )
    if any(_at_odds(flip) for _, flip in tests):
        yield Limit(
            "interval-disagrees",
            "The test and the gap's 95% interval do not agree on whether the gap could "
            "be 0, so the evidence is borderline.",
            serious=True,
        )


def _tests_differ(sign: SignTest, flip: Gap) -> bool:
    if flip.p is None or flip.mean is None or min(sign.p, flip.p) >= ALPHA:
        return False
    return max(sign.p, flip.p) >= ALPHA or (sign.higher - sign.lower) * flip.mean < 0


def _at_odds(flip: Gap) -> bool:
    if flip.p is None or flip.interval is None:
        return False
    low, high = flip.interval
    clear = max(low, -high)  # above 0 where the interval leaves 0 out
    return abs(clear) > _NOISE * (high - low) and (clear > 0) != (flip.p < ALPHA)


def headline_rule(results: Headlines) -> Section:
    title, headline = "The rule that chose the headline", results.headline
    if headline.rule is None:
        return not_applicable("headline", title, f"no rule fired: {headline.reason}")
    ends = None
    if headline.ends and results.agreement.n:
        low, high = (rule or "no rule" for rule in headline.ends)
        ends = "The headline would be the same at either end of the envelope."
        if {low, high} != {headline.rule}:
            ends = f"At the envelope's low end {low} would fire, and at its high end {high}."
    if headline.rule == SLOT_WARNING:
        words = "the slot audit fails"
    else:
        sides = (results.paired.first, results.paired.second) if results.paired else ("", "")
        words = rule_in_words(headline.when or "", *sides)
    text = f"The first rule to hold was “{headline.rule}”. It holds when {words}."
    if (headline.rule, headline.when) in _BY_EVIDENCE:
        text += (
            " The built-in rules take the larger of that p and the sign-flip test's, and find no "
            "evidence unless the gap, the mean gap and the count of questions all point up."
        )
    return section("headline", title, text, ends)
