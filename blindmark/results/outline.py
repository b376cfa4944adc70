"""A study's results as a document."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from blindmark.analyses import (
    assisted,
    bench_tables,
    blinding,
    changes,
    choices,
    coverage,
    criteria,
    headline,
    misses,
    pilots,
    pool,
    preference,
    quotes,
    readers,
    rounds,
    substitution,
)
from blindmark.analyses.models import commands as models
from blindmark.analyses.readings import comparison, scores
from blindmark.errors import BadInput, suggest
from blindmark.report.document import Grid, Paragraph, Section, section
from blindmark.report.wording import not_applicable
from blindmark.results.summary import serious_limits, summary
from blindmark.results.view import Results


def _limits(results: Results) -> Section:
    title = "Limits that the data shows"
    if not results.limits:
        return not_applicable("limits", title, "none was found")
    return section("limits", title, *(Paragraph(each.text, "warning") for each in results.limits))


def _by_model(results: Results) -> Section:
    main = models.model_blocks(results)
    rest = scores.by_model(results)
    return section("models", "By model", *main, *rest.blocks) if main else rest


_BUILDERS: tuple[Callable[[Results], Section], ...] = (
    summary,
    pool.pool,
    assisted.assisted_section,
    substitution.substitution,
    bench_tables.bench_section,
    preference.preference,
    criteria.main_agreement,
    criteria.criteria,
    scores.marks,
    misses.misses,
    comparison.comparison,
    comparison.disputes,
    headline.headline_rule,
    comparison.without_some,
    comparison.myth_rates,
    choices.choices,
    choices.slots,
    scores.leading,
    _by_model,
    models.comparisons,
    scores.by_question,
    scores.flagged_items,
    scores.hedges,
    scores.repetitions,
    models.every_time,
    scores.screen,
    quotes.disagreements,
    quotes.noted,
    quotes.own_sites,
    quotes.unscored,
    coverage.coverage,
    readers.readers,
    blinding.blinding,
    pilots.pilots,
    rounds.rounds,
    changes.plan,
    _limits,
)
# These are over the rows that every reader marked, of which a pool has few or none.
_OF_SHARED_ROWS = {
    *("marks", "paired", "envelope", "without", "myth", "leading"),
    *("questions", "flagged", "hedge", "repetitions", "screen"),
}


def build_document(results: Results) -> list[Section]:
    """Every section, always in this order, with "summary" first."""
    return [build(results) for build in _BUILDERS]


def worth_reading(results: Results) -> list[Section]:
    """The document for a person. Where nothing is right or wrong, nothing speaks of it."""
    sections = build_document(results)
    if results.pool:
        own = section("models", "By model", *models.model_blocks(results))
        sections = [own if each.id == "models" else each for each in sections]
        sections = [each for each in sections if each.id not in _OF_SHARED_ROWS and each.blocks]
    elif results.second_reading.rows and not any(r.n for r in results.readings.values()):
        sections = [each for each in sections if each.blocks and each.id != "without"]
    return [trimmed(each) for each in sections]


def trimmed(part: Section) -> Section:
    return replace(
        part, blocks=tuple(b.trimmed() if isinstance(b, Grid) else b for b in part.blocks)
    )


def chosen_sections(results: Results, ids: Sequence[str]) -> list[Section]:
    """The sections named. Serious limits come too, so that no figure is read without them."""
    known = {each.id: each for each in build_document(results)}
    for id in ids:
        if id not in known:
            raise BadInput(f'there is no section "{id}"', fix=suggest(id, known))
    limits = None if {"summary", "limits"} & set(ids) else serious_limits(results)
    return [*(known[id] for id in ids), *filter(None, [limits])]
