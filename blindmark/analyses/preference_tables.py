"""Win rates and strengths in words, tables and a plot."""

from collections.abc import Iterator
from dataclasses import replace

from blindmark.analyses.agreement import Agreements
from blindmark.analyses.preference import (
    NO_PAIRS,
    AveragePreference,
    Preference,
    PreferenceReading,
    Preferences,
)
from blindmark.analyses.readers import reader_name
from blindmark.report.document import (
    Grid,
    Plot,
    Section,
    Unit,
    Whisker,
    decimal,
    p_value,
    percent,
    section,
    table,
)
from blindmark.report.wording import not_applicable, span
from blindmark.stats.figures import AVERAGE
from blindmark.stats.significance import ALPHA
from blindmark.stats.strengths import IN_A_CROWD
from blindmark.text import count, some

_MOST_REASONS = 3
_LACKING = {
    "models": "There are no win rates",
    "strength": "There are no strengths",
    "position": "A lean to one side cannot be tested",
}
STRENGTH = Unit(signed=True)
STRENGTH_IN_WORDS = (
    "A Bradley-Terry strength is in log odds: 0 is average, and 1 ahead wins 73% of pairs."
)


def preference(results: Preferences) -> Section:
    title = "Side by side"
    if not (found := results.preference):
        return not_applicable("preference", title, NO_PAIRS)
    return section("preference", title, *preference_blocks(results, found))


def preference_blocks(results: Agreements, found: Preference) -> list[Grid | Plot | str | None]:
    blocks = _standings(results, found), strengths_plot(results, found), _positions(results, found)
    average = _average(found) if results.calls == AVERAGE else None
    return [average, *blocks, longer_in_words(found)]


def _average(found: Preference) -> Grid:
    rows = (
        [
            model,
            percent(at.win_rate),
            percent(at.win_rate_interval),
            *map(STRENGTH, (at.strength, at.interval)),
        ]
        for model in found.models
        if (at := found.average.models.get(model))
    )
    why = found.average.reasons.get("strength")
    note = f"There are no strengths: {why}." if why else STRENGTH_IN_WORDS
    columns = ["Model", "Win rate", "Its 95% interval", "Strength", "95% interval"]
    title = "The readers' average, with each pair at its share of the votes"
    return table("preference-average", title, columns, rows, note)


def longer_in_words(found: Preference) -> str | None:
    if not ((at := found.longer) and at.interval):
        return None
    return (
        f"The longer response won {percent(at.share).text} of the {count(at.n, 'pair')} that were "
        f"decided (95% interval {percent(at.interval).text}; p {p_value(at.p).text})."
    )


def _standings(results: Agreements, found: Preference) -> Grid | str:
    crowd = [r for r, each in found.readings.items() if each.reasons.get("strength") == IN_A_CROWD]
    rows = [
        [
            *(model, reader_name(results, reader), at.wins, at.ties, at.losses),
            *(percent(at.win_rate), STRENGTH(at.strength), STRENGTH(at.interval)),
        ]
        for model in found.models
        for reader, reading in found.readings.items()
        if (at := reading.models.get(model)) and reader not in crowd
    ]
    notes = [STRENGTH_IN_WORDS] if _has_strengths(*found.readings.values()) else []
    if found.span is None:
        notes.append("Each reader has pairs of their own.")
    lacking = " ".join(
        [*lacking_in_words(results, found, "models"), *lacking_in_words(results, found, "strength")]
    )
    if crowd:
        lacking = "Each person's wins, ties and losses, by model, are in `blindmark stats --json`."
    title = "Each model's pairs, under each reader, with a tie as half a win"
    columns = ["Model", "Reader", "Wins", "Ties", "Losses", "Win rate", "Strength", "95% interval"]
    return (
        table("preference", title, columns, rows, " ".join([*notes, lacking])) if rows else lacking
    )


def lacking_in_words(results: Agreements, found: Preference, figure: str) -> Iterator[str]:
    readers: dict[str, list[str]] = {}
    for reader, reading in found.readings.items():
        if why := reading.reasons.get(figure):
            readers.setdefault(why, []).append(reader_name(results, reader))
    if len(readers) > _MOST_REASONS:
        readers = {"each has too few pairs": [who for each in readers.values() for who in each]}
    return (f"{_LACKING[figure]} for {some(who)}: {why}." for why, who in readers.items())


def strengths_plot(results: Agreements, found: Preference) -> Plot | None:
    rows = tuple(
        Whisker(reader_name(results, reader), span([at.strength]), at.interval, group=model)
        for model in found.models
        for reader, reading in found.readings.items()
        if (at := reading.models.get(model)) and at.strength is not None
    )
    title, note = "Each model's strength, under each reader", "Lines are 95% intervals."
    if results.calls == AVERAGE:
        title, standings = "Each model's strength", map(found.average.models.get, found.models)
        rows = tuple(
            Whisker(model, span([at.strength]), at.interval)
            for model, at in zip(found.models, standings, strict=True)
            if at and at.strength is not None
        )
    return Plot("strengths", title, "Strength", STRENGTH, rows, note) if rows else None


def _positions(results: Agreements, found: Preference) -> Grid | str:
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


def pairs_in_words(results: Preferences, used: int, marked: int) -> Iterator[str]:
    """What the win rates rest on, and whether a response's side or length mattered."""
    if not (found := results.preference):
        return
    if not found.models:
        if marked and not found.average.n:
            yield "There are no win rates: no marked pair is of two different models."
        return
    share = f"{used:,} of the {marked:,} marked pairs" if used < marked else count(used, "pair")
    said = [f"That is over {share}, read side by side, with a tie as half a win."]
    said += filter(None, [longer_in_words(found)])
    tested = {r: at.p for r, each in found.readings.items() if (at := each.position)}
    if level := [r for r, p in tested.items() if p is not None and p >= ALPHA]:
        said.append(f"No lean to the left or right side was detected for {some(level)}.")
    yield " ".join([*said, *lacking_in_words(results, found, "position")])


def on_pairs(results: Preferences) -> Iterator[str]:
    """For a report's methods."""
    if not (found := results.preference):
        return
    if _has_strengths(found.average, *found.readings.values()):
        yield "Strengths are those of the Bradley-Terry model, with a tie as half a win."
    if any(each.position and each.position.p is not None for each in found.readings.values()):
        yield "A lean to one side was tested for each reader, by a sign-flip test over questions."


def _has_strengths(*readings: PreferenceReading | AveragePreference) -> bool:
    return any(at.strength is not None for each in readings for at in each.models.values())


def strongest_first(results: Preferences) -> list[str]:
    """The models, if the marks that lead give them strengths."""
    if not (found := results.preference):
        return []
    leading = [found.average] if results.calls == AVERAGE else found.readings.values()
    return found.models if _has_strengths(*leading) else []


def plot_of_strengths(results: Preferences) -> Plot | None:
    """With what a strength is, for where no table says so."""
    plot = strengths_plot(results, results.preference) if results.preference else None
    return plot and replace(plot, note=f"0 is average, and 1 ahead wins 73% of pairs. {plot.note}")


def records_of(results: Preferences, model: str) -> Iterator[tuple[str, str]]:
    """How a model fared under each reader."""
    for reader, reading in results.preference.readings.items() if results.preference else ():
        if at := reading.models.get(model):
            strength = "" if at.strength is None else f" · strength {decimal(at.strength, 2).text}"
            yield reader, f"won {at.wins:,}, tied {at.ties:,}, lost {at.losses:,}{strength}"
