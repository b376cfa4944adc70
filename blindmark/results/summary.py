"""The first screen: the findings in plain words, for someone who is no statistician."""

from collections.abc import Iterator

from blindmark.analyses.agreement import in_plain_words
from blindmark.analyses.assisted import assisted_findings, unassisted_findings
from blindmark.analyses.blinding import blinding_findings
from blindmark.analyses.criteria import overview, titled
from blindmark.analyses.grades import win_rates
from blindmark.analyses.highlights import overlap_in_words
from blindmark.analyses.inquiry import warnings_of
from blindmark.analyses.preference_tables import pairs_in_words
from blindmark.analyses.substitution import verdicts
from blindmark.report.document import Paragraph, Section, decimal, percent, section
from blindmark.results import findings
from blindmark.results.findings import too_few
from blindmark.results.leaders import standing, standing_plot
from blindmark.results.view import Results
from blindmark.text import count


def summary(results: Results) -> Section:
    """The finding, the agreement and what could overturn it; one plot; and then the rest."""
    assisted, used = [*assisted_findings(results)], findings.rows_used(results)
    enough = not too_few(results, used)
    compared = [*findings.comparison(results)]
    is_overall = not assisted and ((results.pool and not results.average) or not compared)
    models = [*standing(results)] if enough else []
    overall = [*findings.overall(results)] if is_overall else []
    is_alone = results.by_model and len(results.by_model.cells) == 1
    is_plotted = models or (is_alone and enough and overall)
    found = [
        *assisted,
        *(_headline(results) if enough else ()),
        *compared[:1],
        *(models or overall),
        *unassisted_findings(results),
        *_every_time(results),
        *(() if compared else _choices(results)),
    ]
    further = [
        *compared[1:],
        " ".join(overall if models else ()),
        *(pairs_in_words(results, used, findings.marked(results)) if enough else ()),
        *verdicts(results),
    ]
    if not results.both_readers and any(limit.id == "exploratory" for limit in results.limits):
        further.append(f"The two conditions cannot be compared: {results.reasons['both_readers']}.")
    further = [*filter(None, further)]
    lead, *rest = found or [further.pop(0) if further else _nothing_scored(results)]
    return section(
        "summary",
        results.title,
        Paragraph(lead, "lead"),
        *rest,
        *_on_agreement(results),
        *warnings_of(results.limits),
        findings.gap_plot(results) or (standing_plot(results) if is_plotted else None),
        *further,
        *blinding_findings(results),
        win_rates(results, results.preferences) if enough else None,
        overview(results) if enough else None,
    )


def _every_time(results: Results) -> Iterator[str]:
    """For a lone model. Several have a table."""
    for times, table in list(results.every.items())[-1:]:
        if len(table.cells) == 1 and (chance := table.cells[0].leading(table.calls)[0]):
            shown = percent(chance).text
            yield f"The chance that {times} tries at a question are all right is {shown}."


def serious_limits(results: Results) -> Section | None:
    """What must go with any part of the results that is shown without the summary."""
    warnings = warnings_of(results.limits)
    return section("limits", "Bear in mind", *warnings) if warnings else None


def _headline(results: Results) -> Iterator[str]:
    """Its rules speak of scores, which a reader takes to be better when higher."""
    main = next((each.measure for each in results.criteria.values()), None)
    if sentence := results.headline.sentence:
        yield f"{sentence} A lower score is better." if main and main.lower_is_better else sentence


def _agreed(results: Results) -> tuple[int, int]:
    pool, agreement = results.pool, results.agreement
    return (pool.agreed, pool.rows) if pool else agreement.in_rows[1::-1]


def _on_agreement(results: Results) -> Iterator[str]:
    (agreed, rows), noun = _agreed(results), results.noun
    names = list(titled(results))
    which = f"For “{names[0]}”, the" if len(names) > 1 else "The"
    overlap = "".join(overlap_in_words(results.criteria[name].agreement) for name in names[:1])
    if too_few(results, rows):
        yield f"Only {count(rows, noun)} had two readings: too few to measure agreement."
    elif (pool := results.pool) and rows and not results.asked.main.why_uncounted:
        why, ordinal = pool.reasons.get("alpha"), "ordinal " if results.agreement.weights else ""
        alpha = f"{decimal(pool.alpha).text}, where 1 is perfect and 0 is chance"
        yield (
            f"{which} readers of a row all gave it the same mark for {agreed:,} of "
            f"{count(rows, noun)} ({percent(agreed / rows).text}). Krippendorff's {ordinal}alpha "
            f"is {f'undefined: {why}' if why else alpha}.{overlap}"
        )
    elif results.second_reading.rows and not any(x.id == "read-once" for x in results.limits):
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
    second, noun = results.second_reading, results.noun
    if not results.asks["answered"]:
        return "There are no responses to score yet."
    if not second.rows:
        choices = any(each.readable is not None for each in results.conditions.values())
        return "No choice could be read and scored." if choices else "Nothing has been marked yet."
    if second.unread == second.rows:
        return f"No {noun} has been marked yet."
    whom = "two readers" if results.pool else "every reader"
    return f"No figure can be given: no {noun} has been marked by {whom}."
