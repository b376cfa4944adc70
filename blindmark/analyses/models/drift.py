"""Whether a difference between two rounds could be the readers' drift."""

from collections.abc import Iterator
from dataclasses import replace

from blindmark.analyses.inquiry import Inquiry
from blindmark.analyses.models.versus import HIGHER, LOWER, Margin, Match, Versus
from blindmark.analyses.rounds import Timeline
from blindmark.report.wording import gap_unit_of
from blindmark.rubric.measures import Measure
from blindmark.stats.figures import AVERAGE
from blindmark.text import count, some


def with_drift(found: Versus, inquiry: Inquiry) -> Versus:
    """The same, with a word beside each call that drift could explain."""
    timeline = Timeline(inquiry)
    if len(timeline.rounds) == 1 or found.measure.head_to_head:
        return found
    pairs = [
        replace(pair, drift=" ".join(_doubts(timeline, pair, found)) or None)
        if pair.call in (HIGHER, LOWER)
        else pair
        for pair in found.pairs
    ]
    if len(pairs) == 1 and pairs[0].drift:
        return replace(found, pairs=pairs, sentence=f"{found.sentence} {pairs[0].drift}")
    notes = [f"{' against '.join(each.models)}: {each.drift}" for each in pairs if each.drift]
    return replace(found, pairs=pairs, notes=[*found.notes, *notes])


def _doubts(timeline: Timeline, pair: Match, found: Versus) -> Iterator[str]:
    """The readers are taken together, as a call needs them all. A judge is sent no repeats."""
    answers, (first, second) = timeline.answers, map(timeline.of_model, pair.models)
    margins = [pair.average] if pair.average and found.calls == AVERAGE else pair.readings.values()
    people = list(answers.marks["reader"][answers.marks["judge"].isna()].unique())
    if first == second or not people:
        return
    later, since = pair.models[first < second], min(first, second)
    models = answers.responses["model"].to_numpy()[answers.subjects["a"].to_numpy()]
    marks = timeline.marks[timeline.marks["reader"].isin(people)]
    # A reused mark is the same on both sides of the gap, so only the others can have drifted.
    is_fresh = marks["given"][models[marks["subject"].to_numpy()] == later] > since
    if not is_fresh.any():
        return
    drift = timeline.drift(found.measure, people, range(since + 1, max(first, second) + 1))
    if drift.mean is None or drift.interval is None:
        yield "They were read in different rounds, and no repeats show whether the readers drifted."
        return
    share = float(is_fresh.mean()) * (1 if first > second else -1)
    ends = [share * each for each in drift.interval]
    if any(_is_explained(each, share * drift.mean, ends) for each in margins):
        yield _in_words(found.measure, people, drift.mean, drift.interval, drift.questions)


def _is_explained(margin: Margin, shift: float, ends: list[float]) -> bool:
    """If the call goes once the measured drift is taken off, or drift may be the whole gap."""
    if margin.gap is None or margin.interval is None:
        return False
    if margin.gap > 0:
        return (shift > 0 and margin.interval[0] <= shift) or margin.gap <= max(ends)
    return (shift < 0 and margin.interval[1] >= shift) or margin.gap >= min(ends)


def _in_words(
    measure: Measure, people: list[str], drift: float, ends: tuple[float, float], questions: int
) -> str:
    unit = gap_unit_of(measure)
    return (
        f"Drift could explain this: on repeats of {count(questions, 'question')}, the "
        f"{measure.phrase} by {some(people)} moved {unit(drift).text} (95% interval "
        f"{unit(ends).text}) with no change in the answers."
    )
