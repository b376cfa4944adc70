"""Side by side: each model's win rate and strength, and whether a position draws wins."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from blindmark.analyses.agreement import Agreements
from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.analyses.readers import reader_name
from blindmark.display import Brief
from blindmark.report.document import (
    Grid,
    Plot,
    Section,
    Unit,
    Whisker,
    p_value,
    percent,
    section,
    table,
)
from blindmark.report.wording import not_applicable, span
from blindmark.rubric.measures import WIN_RATE, Ends
from blindmark.stats.agreement import Agreement
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Counts
from blindmark.stats.figures import Basis, Ranges, envelope, span_of
from blindmark.stats.significance import ALPHA
from blindmark.stats.strengths import Games, ModelStanding, Position, position_of, standings_of
from blindmark.text import some

_NO_PAIRS = "no responses were set side by side"
_LACKING = {
    "models": "There are no win rates",
    "strength": "There are no strengths",
    "position": "A lean to one side cannot be tested",
}
STRENGTH = Unit(signed=True)
STRENGTH_IN_WORDS = (
    "A Bradley-Terry strength is in log odds: 0 is average, and 1 ahead wins 73% of pairs."
)


@dataclass(frozen=True)
class PreferenceReading:
    """`models` is over `n` pairs, and `position` over all that were shuffled for this reader."""

    n: int
    models: dict[str, ModelStanding]
    position: Position | None
    reasons: dict[str, str]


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


@dataclass(frozen=True, repr=False, kw_only=True)
class Preferences(Agreements):
    preference: Preference | None

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers = inquiry.answers
        if not (answers.sides.rival >= 0).any():
            return {"preference": None, "reasons": {"preference": _NO_PAIRS}}
        return {"preference": _preference(answers, inquiry.of(Agreements).agreement)}

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        return _of_pairs(self.preference) if self.preference else ()


def _preference(answers: Answers, agreement: Agreement) -> Preference:
    subjects, sides = answers.subjects, answers.main_sides
    a, b = np.split(answers.sides.response[sides], 2)
    questions, (codes, names) = answers.items.codes[a], _contestants(answers, a, b)
    values, shared, readings = answers.values(WIN_RATE), answers.measured(WIN_RATE, sides), {}
    for reader in answers.members or answers.readers:
        own = values.of(reader)[sides]
        won = (own if answers.members else shared.readings[reader])[: len(a)]
        kept = ~np.isnan(won) & (codes[a] != codes[b])
        games = Games(len(names), codes[a][kept], codes[b][kept], won[kept], questions[kept])
        models, reasons = standings_of(games, names, answers.estimator)
        first = answers.shown_first(reader)[sides]
        position = position_of(own[first], shared.questions[first], answers.estimator)
        if not position:
            reasons["position"] = "the sides were not shuffled by blindmark"
        readings[reader] = PreferenceReading(int(kept.sum()), models, position, reasons)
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
        models=_best_first(list(readings.values()), envelopes),
        readings=readings,
        span=None if answers.members else span_of(list(readings.values())),
        envelope=envelopes,
    )


def _contestants(answers: Answers, a: Counts, b: Counts) -> tuple[Counts, list[str]]:
    """Each response's model or, where a model meets itself in another condition, both."""
    models, conditions = answers.models, answers.conditions
    itself = models.codes[a] == models.codes[b]
    if not (itself & (conditions.codes[a] != conditions.codes[b])).any():
        return models.codes, models.names
    names = [f"{model} in {name}" for model in models.names for name in conditions.names]
    return models.codes * len(conditions.names) + conditions.codes, names


def _best_first(readings: Sequence[PreferenceReading], envelopes: dict[str, Ends]) -> list[str]:
    """The order of listing only: by strength where every reading has it, or else by win rate."""
    names = sorted({name for each in readings for name in each.models})
    strengths = {
        name: [at.strength if (at := each.models.get(name)) else None for each in readings]
        for name in names
    }
    if any(None in each for each in strengths.values()):
        return sorted(names, key=lambda name: -sum(envelopes.get(name, (0, 0))))
    return sorted(names, key=lambda name: -sum(filter(None, strengths[name])))


def _of_pairs(preference: Preference) -> Iterator[Limit]:
    for reader, reading in preference.readings.items():
        if (at := reading.position) and at.p is not None and at.p < ALPHA:
            side = "first" if at.first > at.second else "second"
            text = (
                f"Reader {reader} favoured the side shown {side} "
                f"({at.first:,} first, {at.second:,} second). The shuffle keeps that from helping "
                "one model, but it blurs the differences."
            )
            yield Limit("position-bias", text, serious=True)
    whys: dict[str, list[str]] = {}
    for reader, reading in preference.readings.items():
        if why := reading.reasons.get("strength"):
            whys.setdefault(why, []).append(reader)
    for why, readers in whys.items():
        yield Limit("no-strengths", f"There are no strengths under {some(readers)}: {why}.")


def preference(results: Preferences) -> Section:
    title = "Side by side"
    if not (found := results.preference):
        return not_applicable("preference", title, _NO_PAIRS)
    blocks = _standings(results, found), _strengths(results, found), _positions(results, found)
    return section("preference", title, *blocks)


def _standings(results: Preferences, found: Preference) -> Grid | str:
    rows = [
        [
            *(model, reader_name(results, reader), at.wins, at.ties, at.losses),
            *(percent(at.win_rate), STRENGTH(at.strength), STRENGTH(at.interval)),
        ]
        for model in found.models
        for reader, reading in found.readings.items()
        if (at := reading.models.get(model))
    ]
    notes = (
        [STRENGTH_IN_WORDS]
        if any(at.strength is not None for r in found.readings.values() for at in r.models.values())
        else []
    )
    if found.span is None:
        notes.append("Each reader has pairs of their own.")
    lacking = " ".join(
        [*lacking_in_words(results, found, "models"), *lacking_in_words(results, found, "strength")]
    )
    columns = ["Model", "Reader", "Wins", "Ties", "Losses", "Win rate", "Strength", "95% interval"]
    return table("preference", "", columns, rows, " ".join([*notes, lacking])) if rows else lacking


def lacking_in_words(results: Preferences, found: Preference, figure: str) -> Iterator[str]:
    readers: dict[str, list[str]] = {}
    for reader, reading in found.readings.items():
        if why := reading.reasons.get(figure):
            readers.setdefault(why, []).append(reader_name(results, reader))
    return (f"{_LACKING[figure]} for {some(who)}: {why}." for why, who in readers.items())


def _strengths(results: Preferences, found: Preference) -> Plot | None:
    rows = tuple(
        Whisker(reader_name(results, reader), span([at.strength]), at.interval, group=model)
        for model in found.models
        for reader, reading in found.readings.items()
        if (at := reading.models.get(model)) and at.strength is not None
    )
    title, note = "Each model's strength, under each reader", "Lines are 95% intervals."
    return Plot("strengths", title, "Strength", STRENGTH, rows, note) if rows else None


def _positions(results: Preferences, found: Preference) -> Grid | str:
    rows = [
        [
            *(reader_name(results, reader), at.first, at.second, at.ties),
            *(percent(at.share), percent(at.interval), p_value(at.p)),
        ]
        for reader, reading in found.readings.items()
        if (at := reading.position)
    ]
    lacking = " ".join(lacking_in_words(results, found, "position"))
    note = "The sides were shuffled, so with no lean the left wins half, ties aside."
    columns = ["Reader", "Left won", "Right won", "Ties", "Left's share", "95% interval", "p"]
    title = "Did a side draw wins?"
    return table("position", title, columns, rows, f"{note} {lacking}") if rows else lacking
