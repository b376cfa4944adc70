"""Side by side: each model's win rate and strength, and whether a position draws wins."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from blindmark.analyses.agreement import Agreements
from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.display import Brief
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.agreement import Agreement
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.estimates import Estimator
from blindmark.stats.figures import AVERAGE, Basis, Ranges, envelope, span_of
from blindmark.stats.significance import ALPHA
from blindmark.stats.strengths import Games, ModelStanding, Position, position_of, standings_of
from blindmark.study.figures import measure_of
from blindmark.text import some

NO_PAIRS = "no responses were set side by side"


@dataclass(frozen=True)
class PreferenceReading:
    """`models` is over `n` pairs, and `position` over all that were shuffled for this reader."""

    n: int
    models: dict[str, ModelStanding]
    position: Position | None
    reasons: dict[str, str]


@dataclass(frozen=True)
class AverageStanding:
    """`interval` is the `strength`'s."""

    win_rate: float | None
    win_rate_interval: Ends | None
    strength: float | None
    interval: Ends | None


@dataclass(frozen=True)
class AveragePreference:
    """Over `n` pairs, each at its share of the votes."""

    n: int
    models: dict[str, AverageStanding]
    reasons: dict[str, str]


@dataclass(frozen=True)
class Longer:
    """The `share` that the longer response won, of `n` pairs that leant either way."""

    n: int
    share: float | None
    interval: Ends | None
    p: float | None


@dataclass(frozen=True, repr=False)
class Preference(Brief):
    """`models` are in order, the best first. `sides` has the two responses of each disagreement.

    In a pool each reading is of that reader's own pairs, so there is no `span`. `envelope` bounds
    each model's win rate, over every way of settling the disputes.
    """

    pairs: int
    basis: Basis
    agreement: Agreement
    sides: dict[str, tuple[str, str]]
    models: list[str]
    readings: dict[str, PreferenceReading]
    span: Ranges | None
    envelope: dict[str, Ends]
    average: AveragePreference
    longer: Longer | None


@dataclass(frozen=True, repr=False, kw_only=True)
class Preferences(Agreements):
    preference: Preference | None

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers = inquiry.answers
        if not (answers.sides.rival >= 0).any():
            return {"preference": None, "reasons": {"preference": NO_PAIRS}}
        measure = measure_of(inquiry.study, answers.part)
        return {"preference": preference_on(inquiry, measure, inquiry.of(Agreements).agreement)}

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        return _of_pairs(self.preference, self.calls) if self.preference else ()


def preference_on(inquiry: Inquiry, measure: Measure, agreement: Agreement) -> Preference:
    answers = inquiry.answers
    subjects, sides = answers.subjects, answers.main_sides
    a, b = np.split(answers.sides.response[sides], 2)
    questions, (codes, names) = answers.items.codes[a], _contestants(answers, a, b)
    values, shared, readings = answers.values(measure), answers.measured(measure, sides), {}

    def standings(
        won: Floats, estimator: Estimator | None
    ) -> tuple[int, dict[str, ModelStanding], dict[str, str]]:
        kept = np.flatnonzero(~np.isnan(won[: len(a)]) & (codes[a] != codes[b]))
        games = Games(len(names), codes[a][kept], codes[b][kept], won[kept], questions[kept])
        return len(kept), *standings_of(games, names, estimator)

    for reader in (*(answers.members or answers.readers), *shared.apart):
        own = values.of(reader)[sides]
        n, models, reasons = standings(
            own if answers.members else shared.readings[reader],
            None if answers.is_crowd and reader in answers.members else answers.estimator,
        )
        first = answers.shown_first(reader)[sides]
        position = position_of(own[first], shared.questions[first], answers.estimator)
        if not position:
            reasons["position"] = "the sides were not shuffled by blindmark"
        readings[reader] = PreferenceReading(n, models, position, reasons)
    [shares], spanned = (
        shared.averaged.readings.values(),
        [readings[r] for r in readings if r not in shared.apart],
    )
    n, models, reasons = standings(shares, answers.estimator)
    figures = {
        name: AverageStanding(at.win_rate, at.win_rate_interval, at.strength, at.interval)
        for name, at in models.items()
    }
    average, lengths = AveragePreference(n, figures, reasons), inquiry.lengths
    is_longer = np.append(lengths[a] > lengths[b], lengths[b] > lengths[a]) & (shares != 0.5)
    lean = position_of(shares[is_longer], shared.questions[is_longer], answers.estimator)
    decided = int((~np.isnan(shares[is_longer])).sum())
    rates = {name: (at.win_rate or 0,) * 2 for name, at in figures.items()}
    contestant = np.where(np.tile(codes[a] != codes[b], 2), codes[np.append(a, b)], -1)
    bounds = (envelope(shared, np.flatnonzero(contestant == at)) for at in range(len(names)))
    envelopes = {name: ends for name, ends in zip(names, bounds, strict=True) if ends}
    ids, disputed = answers.responses["id"].array, {each.id for each in agreement.disagreements}
    return Preference(
        pairs=len(subjects),
        basis=shared.basis,
        agreement=agreement,
        sides={
            id: (ids[one], ids[other])
            for id, one, other in zip(subjects["id"], a, b, strict=True)
            if id in disputed
        },
        models=_best_first([average], rates)
        if answers.calls == AVERAGE
        else _best_first(spanned, envelopes),
        readings=readings,
        span=None if answers.members else span_of(spanned),
        envelope=envelopes,
        average=average,
        longer=Longer(decided, lean.share, lean.interval, lean.p) if lean else None,
    )


def _contestants(answers: Answers, a: Counts, b: Counts) -> tuple[Counts, list[str]]:
    """Each response's model or, where a model meets itself in another condition, both."""
    models, conditions = answers.models, answers.conditions
    itself = models.codes[a] == models.codes[b]
    if not (itself & (conditions.codes[a] != conditions.codes[b])).any():
        return models.codes, models.names
    names = [f"{model} in {name}" for model in models.names for name in conditions.names]
    return models.codes * len(conditions.names) + conditions.codes, names


def _best_first(
    readings: Sequence[PreferenceReading | AveragePreference],
    envelopes: Mapping[str, Sequence[float]],
) -> list[str]:
    """The order of listing only: by strength where every reading has it, or else by win rate."""
    names = sorted({name for each in readings for name in each.models})
    strengths = {
        name: [at.strength if (at := each.models.get(name)) else None for each in readings]
        for name in names
    }
    if any(None in each for each in strengths.values()):
        return sorted(names, key=lambda name: -sum(envelopes.get(name, (0, 0))))
    return sorted(names, key=lambda name: -sum(filter(None, strengths[name])))


def _of_pairs(preference: Preference, calls: str) -> Iterator[Limit]:
    # Among many readers, some would seem to lean by chance.
    level = ALPHA / len(preference.readings) if calls == AVERAGE else ALPHA
    for reader, reading in preference.readings.items():
        if (at := reading.position) and at.p is not None and at.p < level:
            side = "first" if at.first > at.second else "second"
            text = (
                f"Reader {reader} favoured the side shown {side} "
                f"({at.first:,} first, {at.second:,} second). The shuffle keeps that from helping "
                "one model, but it blurs the differences."
            )
            yield Limit("position-bias", text, serious=True)
    if calls == AVERAGE:
        if why := preference.average.reasons.get("strength"):
            yield Limit("no-strengths", f"There are no strengths: {why}.")
        return
    whys: dict[str, list[str]] = {}
    for reader, reading in preference.readings.items():
        if why := reading.reasons.get("strength"):
            whys.setdefault(why, []).append(reader)
    for why, readers in whys.items():
        yield Limit("no-strengths", f"There are no strengths under {some(readers)}: {why}.")
