"""A study's main figure in plain words, with the rows that it rests on."""

from collections.abc import Iterator
from dataclasses import dataclass

from blindmark.analyses.readers import reader_name, reading_names
from blindmark.analyses.readings.comparison import beyond_pairs
from blindmark.report.document import Plot, Unit, Whisker, percent, points
from blindmark.report.wording import gap_unit_of, unit_of
from blindmark.results.view import Results
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.estimates import Gap
from blindmark.stats.figures import AVERAGE, Basis, Ranges, span_of
from blindmark.text import count, some


def marked(results: Results) -> int:
    return results.second_reading.rows - results.second_reading.unread


def too_few(results: Results, rows: int) -> bool:
    """Whether a figure from so many rows would pass for that of the study, and mislead."""
    return rows > 0 and not Basis.of(rows, marked(results)).enough


def rows_used(results: Results) -> int:
    """How many marked rows the main figure rests on."""
    if results.paired and (pooled := _ranges(results)["pooled"]):
        sides = (results.paired.first_has_options, results.paired.second_has_options)
        return int(pooled["pairs"][0]) * sides.count(False)
    return _shared(results)


def _shared(results: Results) -> int:
    if results.calls == AVERAGE:
        people = results.people
        return results.readers[people[0]].marks if len(people) == 1 else marked(results)
    return results.pool.rows if results.pool else results.basis.rows


def _ranges(results: Results) -> Ranges:
    """The comparison's figures, from the lowest reading to the highest."""
    if not (results.pool or results.average):
        return results.span
    readings = list(results.compared.values())
    return span_of(readings) if readings else {"pooled": None}


def over_pairs(results: Results) -> Ranges | None:
    return None if too_few(results, rows_used(results)) else _ranges(results)["pooled"]


def comparison(results: Results) -> Iterator[str]:
    if not ((paired := results.paired) and (pooled := over_pairs(results))):
        return
    first, second = f"in {paired.first}", f"in {paired.second}"
    if paired.first_has_options != paired.second_has_options:
        first, second = "with options", "without"
    used, whole = rows_used(results), marked(results)
    share = "all" if used == whole else f"{used:,} of the"
    gap, flip = points(pooled["gap"]).text, _ranges(results)["flip"]
    text = (
        f"Answers were right {percent(pooled['choice']).text} of the time {first}, and "
        f"{percent(pooled['open']).text} {second}: a gap of {gap} points."
    )
    if flip and flip["interval"]:
        text += f" {_plausibly(results, flip['interval'], points)}"
    yield text
    pairs = count(pooled["pairs"][0], "pair")
    text = f"That gap is over {pairs}: one model, one question, asked both ways."
    if flip and (mean := points(flip["mean"]).text) != gap:
        text += f" Counting each question once, it is {mean}."
    text += _why_a_range(results, percent, pooled["choice"], pooled["open"])
    if used:
        text += f" The pairs hold {share} {count(whole, 'marked answer')}."
    if not (results.pool or results.average):
        text += "".join(f" {each}" for each in beyond_pairs(results))
    elif results.pool and not results.average and (ends := results.pool.gap_envelope):
        text += f" Settling the disputes for one side or the other gives {points(ends).text}."
    yield text


@dataclass(frozen=True)
class MainFigure:
    """A figure, and a `clause` that holds it."""

    ends: Ends
    interval: Ends | None
    unit: Unit
    clause: str


def main_figure(results: Results) -> MainFigure | None:
    """The first criterion's own figure, or else the first named rate."""
    name = results.asked.main.name
    if main := results.figures.get(name):
        ends, interval = main.leading(results.calls)
        if main.measure and ends:
            unit, scale = unit_of(main.measure), "{:g} to {:g}".format(*main.measure.ends)
            clause = results.asked[name].finding.format(
                name=name, value=unit(ends).text, ends=scale
            )
            return MainFigure(ends, interval, unit, clause)
    for name, rate in results.rates.items():
        ends, interval = rate.leading(results.calls)
        if ends:
            said = f"counted as “{name}”"
            clause = f"{percent(ends).text} {said}"
            return MainFigure(ends, interval, percent, clause)
    return None


def overall(results: Results) -> Iterator[str]:
    """The main criterion over all open answers."""
    used, whole = _shared(results), marked(results)
    if too_few(results, used):
        yield from _withheld(results, used, whole)
        return
    if not (used and (main := results.figures.get(results.asked.main.name))):
        return
    rests = ""
    if used < whole:
        why = "those that every reader marked" if results.own_rows else "under the main rubric"
        why = "those with two readings" if results.pool else why
        if results.calls == AVERAGE:
            why = f"those that {some(results.people)} marked"
        rests = f" That rests on {used:,} of the {whole:,} marked answers: {why}."
    text = f"Of {count(used, 'open answer')}"
    text += f", shared among {len(results.pool.members)} readers" if results.pool else ""
    if results.calls == AVERAGE and results.second_reading.read_again and len(results.people) != 1:
        text += ", each at the average of its marks"
    if found := main_figure(results):
        unit = found.unit
        why = "" if over_pairs(results) else _why_a_range(results, unit, found.ends)
        yield f"{text}, {found.clause}.{rests}{why}"
        if found.interval:
            yield _plausibly(results, found.interval, unit)
    else:
        every = ((mark, each.leading(results.calls)[0]) for mark, each in main.marks.items())
        spans = {mark: ends for mark, ends in every if ends and ends[1]}
        shares = [f"{percent(span).text} “{mark}”" for mark, span in spans.items()]
        why = _why_a_range(results, percent, *spans.values())
        yield f"{text}, the marks were {some(shares, 10)}.{rests}{why}"
    if main.measure and not over_pairs(results):
        leading = [AVERAGE] if results.calls == AVERAGE else main.gaps.keys() - set(results.apart)
        yield from _gap_on(results, main.measure, [main.gaps[r] for r in main.gaps if r in leading])


def _gap_on(results: Results, measure: Measure, gaps: list[Gap]) -> Iterator[str]:
    if results.paired and gaps and (ends := span_of(gaps))["interval"]:
        unit, paired = gap_unit_of(measure), results.paired
        yield (
            f"In {paired.first} less {paired.second}, the gap is {unit(ends['mean']).text}"
            f"{' points' if unit is points else ''}, over {count(gaps[0].questions, 'question')}. "
            + _plausibly(results, ends["interval"], unit)
        )


def _withheld(results: Results, used: int, whole: int) -> Iterator[str]:
    which = "with two readings" if results.pool else "that every reader marked"
    noun = f"marked {results.asked.noun}"
    yield (
        f"No overall figure is given: it would rest on only {used} of the {count(whole, noun)}, "
        f"those {which}."
    )
    own = [
        f"{reader_name(results, name)} found {percent(each.accuracy).text} of {each.n:,} right"
        for name, each in results.own_rows.items()
        if each.accuracy is not None and not too_few(results, each.n)
    ]
    if own:
        yield f"On their own rows, which differ: {'; '.join(own)}."


def _why_a_range(results: Results, unit: Unit, *spans: Ends | None) -> str:
    if not any(" to " in unit(each).text for each in spans):
        return ""
    if results.pool:
        return " A range runs from every dispute settled down to every one settled up."
    return " The figure depends on whose marks are used."


def _plausibly(results: Results, interval: Ends, unit: Unit) -> str:
    whose = ", covering both ends" if results.pool else ", covering every reader"
    if results.calls == AVERAGE or not results.agreement.disagreements:
        whose = ""
    return (
        f"With other questions like these it could plausibly be {unit(interval).text} "
        f"(95% interval{whose})."
    )


def gap_plot(results: Results) -> Plot | None:
    if not (results.paired and over_pairs(results)):
        return None
    readings = results.compared
    rows = tuple(
        Whisker(name, (found.mean, found.mean), found.interval)
        for reading, name in reading_names(results, readings).items()
        if (found := readings[reading].flip) and found.mean is not None and found.interval
    )
    title = f"The gap, {results.paired.first} less {results.paired.second}, with its 95% interval"
    note = "Each question is counted once. Zero is no difference."
    return Plot("gap", title, "Percentage points", points, rows, note) if rows else None
