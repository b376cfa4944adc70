"""The first screen: the findings in plain words, for someone who is no statistician."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from blindmark.analyses.agreement import in_plain_words, noun_of
from blindmark.analyses.assisted import assisted_figures, assisted_findings, unassisted_findings
from blindmark.analyses.blinding import blinding_findings
from blindmark.analyses.criteria import overview, titled
from blindmark.analyses.grades import win_rates
from blindmark.analyses.highlights import overlap_in_words
from blindmark.analyses.inquiry import warnings_of
from blindmark.analyses.preference import (
    STRENGTH,
    STRENGTH_IN_WORDS,
    AveragePreference,
    Preference,
    PreferenceReading,
    lacking_in_words,
)
from blindmark.analyses.substitution import verdicts
from blindmark.report.document import Paragraph, Section, decimal, p_value, percent, points, section
from blindmark.report.wording import span
from blindmark.results import findings
from blindmark.results.findings import too_few
from blindmark.results.view import Results
from blindmark.rubric.measures import Ends
from blindmark.stats.figures import AVERAGE
from blindmark.stats.significance import ALPHA
from blindmark.text import count, some


def summary(results: Results) -> Section:
    found = finding(results)
    return replace(found, blocks=(*found.blocks, *warnings_of(results.limits)))


def finding(results: Results) -> Section:
    """The summary without its warnings."""
    assisted, enough = [*assisted_findings(results)], _has_enough(results)
    overall = [] if assisted else [*findings.overall(results)]
    compared = [*findings.comparison(results)]
    lead, *rest = [
        *assisted,
        *([results.headline.sentence] if enough and results.headline.sentence else ()),
        *(_preferences(results) if enough else ()),
        *compared,
        *(overall if (results.pool and not results.average) or not compared else ()),
        *(() if compared else _choices(results)),
        *unassisted_findings(results),
        *verdicts(results),
    ] or [_nothing_scored(results)]
    if not results.both_readers and any(limit.id == "exploratory" for limit in results.limits):
        rest.append(f"The two conditions cannot be compared: {results.reasons['both_readers']}.")
    return section(
        "summary",
        results.title,
        Paragraph(lead, "lead"),
        *rest,
        *_on_agreement(results),
        *blinding_findings(results),
        win_rates(results, results.preferences) if enough else None,
        overview(results) if enough else None,
        findings.gap_plot(results),
    )


def serious_limits(results: Results) -> Section | None:
    """What must go with any part of the results that is shown without the summary."""
    warnings = warnings_of(results.limits)
    return section("limits", "Bear in mind", *warnings) if warnings else None


def key_figures(results: Results) -> list[tuple[str, str, str]]:
    """The few figures that head the page, each as its label, its text and its colour."""
    tiles = []
    if (paired := results.paired) and (pooled := findings.over_pairs(results)):
        for side, name, figure, has_options in (
            ("first", paired.first, "choice", paired.first_has_options),
            ("second", paired.second, "open", paired.second_has_options),
        ):
            how = "with options" if has_options else "asked openly"
            tiles.append((f"right {how} ({name}), in pairs", percent(pooled[figure]).text, side))
        tiles.append(("points of gap", points(pooled["gap"]).text, ""))
    elif assisted := assisted_figures(results):
        tiles += [(label, text, "second") for label, text in assisted]
    elif _has_enough(results) and (main := findings.main_figure(results)):
        tiles.append((main.label, main.unit(main.ends).text, "second"))
    elif results.preference:
        tiles.append(("pairs read side by side", f"{findings.marked(results):,}", "second"))
    agreed, rows = _agreed(results)
    if rows and not too_few(results, rows) and not results.agreement.is_on_a_slider:
        tiles.append(("agreement between readers", percent(agreed / rows).text, ""))
    return tiles


def _has_enough(results: Results) -> bool:
    return not too_few(results, findings.rows_used(results))


def _agreed(results: Results) -> tuple[int, int]:
    pool, agreement = results.pool, results.agreement
    return (pool.agreed, pool.rows) if pool else agreement.in_rows[1::-1]


def _on_agreement(results: Results) -> Iterator[str]:
    (agreed, rows), noun = _agreed(results), noun_of(results)
    names = list(titled(results))
    which = f"For “{names[0]}”, the" if len(names) > 1 else "The"
    overlap = "".join(overlap_in_words(results.criteria[name].agreement) for name in names[:1])
    is_of_rows = not (results.agreement.is_on_a_slider or results.agreement.noun(""))
    if too_few(results, rows):
        yield f"Only {count(rows, noun)} had two readings: too few to measure agreement."
    elif (pool := results.pool) and rows and is_of_rows:
        why, ordinal = pool.reasons.get("alpha"), "ordinal " if results.agreement.weights else ""
        alpha = f"{decimal(pool.alpha).text}, where 1 is perfect and 0 is chance"
        yield (
            f"{which} readers of a row gave it the same mark for {agreed:,} of {count(rows, noun)} "
            f"({percent(agreed / rows).text}). Krippendorff's {ordinal}alpha is "
            f"{f'undefined: {why}' if why else alpha}.{overlap}"
        )
    elif results.second_reading.rows:
        yield in_plain_words(results.agreement, noun, which) + overlap
    for part, each in results.other_agreement.items():
        yield in_plain_words(each, f"{part} answer")


def _choices(results: Results) -> Iterator[str]:
    chosen = [
        f"In {name}, {percent(each.accuracy).text} of {count(each.scored, 'choice')} were right."
        for name, each in results.conditions.items()
        if each.scored
    ]
    if chosen:
        yield " ".join(chosen)


def _nothing_scored(results: Results) -> str:
    second, noun = results.second_reading, noun_of(results)
    if not results.asks["answered"]:
        return "There are no responses to score yet."
    if not second.rows:
        choices = any(each.readable is not None for each in results.conditions.values())
        return "No choice could be read and scored." if choices else "Nothing has been marked yet."
    if second.unread == second.rows:
        return f"No {noun} has been marked yet."
    whom = "two readers" if results.pool else "every reader"
    return f"No figure can be given: no {noun} has been marked by {whom}."


def _preferences(results: Results) -> Iterator[str]:
    """Who was preferred, and whether the side that a response was shown on mattered."""
    if not (found := results.preference):
        return
    if not found.models:
        if findings.marked(results) and not found.average.n:
            yield "There are no win rates: no marked pair is of two different models."
        return
    averaged, rows = results.calls == AVERAGE, findings.rows_used(results)
    readings: list[PreferenceReading | AveragePreference] = [found.average]
    if not averaged:
        readings = [each for name, each in found.readings.items() if name not in results.apart]
    strengths = {
        model: ends
        for model in found.models
        if (ends := span(r.models[model].strength for r in readings if model in r.models))
    }
    leader = _leader(results, found, readings, strengths)
    on = "".join(f" for “{name}”" for name in list(results.preferences)[:1])
    text = f"Over {count(rows, 'pair')} read side by side{on}, {leader}"
    if not (results.pool or averaged) and rows < found.basis.marked:
        text += f" That rests on {rows:,} of the {found.basis.marked:,} marked pairs."
    yield text
    if results.versus:
        yield results.versus.sentence
    known = [f"{model} {STRENGTH(ends).text}" for model, ends in strengths.items()]
    whose = ", on each reader's own pairs" if found.span is None and not averaged else ""
    said = [f"Strengths{whose}: {some(known, 5)}. {STRENGTH_IN_WORDS}"] if known else []
    yield " ".join([*said, *(() if averaged else lacking_in_words(results, found, "strength"))])
    tested = {r: at.p for r, each in found.readings.items() if (at := each.position)}
    level = [
        f"{r} (p {p_value(p).text})" for r, p in tested.items() if p is not None and p >= ALPHA
    ]
    said = [f"No lean to the left or right side was detected for {some(level)}."] if level else []
    yield " ".join([*said, *lacking_in_words(results, found, "position")])


def _leader(
    results: Results,
    found: Preference,
    readings: Sequence[PreferenceReading | AveragePreference],
    strengths: Mapping[str, Ends],
) -> str:
    """Win rates give an order only where the pairings are even."""
    if results.by_model and not results.by_model.comparable:
        if len(strengths) < len(found.models):
            return "the models met different rivals, and too few to be put in order."
        figures = [{m: at.strength or 0 for m, at in r.models.items()} for r in readings]
        leaders = {max(each, key=each.__getitem__) for each in figures if each}
        if len(leaders) > 1:
            return "which model was strongest depends on whose marks are used."
        return f"{leaders.pop()} was the strongest, allowing for whom each model met."
    rates = [{m: at.win_rate or 0 for m, at in r.models.items()} for r in readings]
    if found.span is None and results.calls != AVERAGE:  # a lead must hold however disputes go
        ends = found.envelope
        rates = [{m: ends[m][m == favoured] for m in ends} for favoured in ends]
    tops = {tuple(m for m in each if each[m] == max(each.values())) for each in rates}
    if len(tops) != 1:
        return "which model had the highest win rate depends on whose marks are used."
    best = tops.pop()
    rate = percent(span(each[model] for each in rates for model in best)).text
    return f"{some(best)} had the highest win rate: {rate}, with a tie as half a win."
