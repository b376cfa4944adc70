"""A study's results as a document."""

from collections.abc import Callable, Iterator, Sequence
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
    preference_tables,
    quotes,
    readers,
    rounds,
    substitution,
)
from blindmark.analyses.models import commands as models
from blindmark.analyses.readings import comparison, scores
from blindmark.errors import BadInput, suggest
from blindmark.report.document import Block, Grid, Paragraph, Plot, Section, section
from blindmark.report.wording import not_applicable
from blindmark.results.leaders import ordered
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
    preference_tables.preference,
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

# A report's chapters, after its finding, with the ids of their sections.
_CHAPTERS = {
    "Models": (
        *("assisted", "models", "preference", "versus", "every", "paired", "criteria", "marks"),
        *("misses", "choices", "myth", "leading", "hedge", "repetitions", "rounds"),
    ),
    "Agreement": ("agreement", "substitution", "bench", "pool", "envelope", "screen", "readers"),
    "Limits": ("limits", "coverage", "without", "blinding", "slots", "flagged"),
    "Methods": ("methods", "design", "headline", "pilots", "plan"),
    "The rows": (
        *("mark-one", "both-ways", "questions"),
        *("disagreements", "noted", "own-sites", "unscored"),
    ),
}
_PLACES = {id: chapter for chapter, ids in _CHAPTERS.items() for id in ids}
# The page folds the rest, but for one that opens a chapter of figures.
_OPEN = {
    *("assisted", "models", "preference", "versus", "every", "misses"),
    *("substitution", "bench", "mark-one"),
}
# With one row, these only repeat the overall figure.
_BREAKDOWNS = {"marks-by-condition", "marks-by-model", "models-by-condition"}


def build_document(results: Results) -> list[Section]:
    """Every section, always in this order, with "summary" first."""
    return [build(results) for build in _BUILDERS]


def worth_reading(results: Results, *more: Section) -> list[Section]:
    """The document for a person, in chapters, with `more` sections each in its place.

    What has nothing to say is left out. Where nothing is right or wrong, nothing speaks of it.
    """
    sections = build_document(results)
    if results.pool:
        own = section("models", "By model", *models.model_blocks(results))
        sections = [own if each.id == "models" else each for each in sections]
        sections = [each for each in sections if each.id not in _OF_SHARED_ROWS and each.blocks]
    elif results.second_reading.rows and not any(r.n for r in results.readings.values()):
        sections = [each for each in sections if each.blocks and each.id != "without"]
    if not results.agreement.disagreements:
        sections = [each for each in sections if each.id != "envelope"]
    plotted = [block.rows for block in sections[0].blocks if isinstance(block, Plot)]
    finding, *rest = (
        replace(each, blocks=tuple(_blocks(results, each, plotted if at else [])))
        for at, each in enumerate((*sections, *more))
    )
    arranged = [finding]
    for each in sorted(rest, key=lambda each: [*_PLACES].index(each.id)):
        chapter = _PLACES[each.id]
        opens = chapter not in (arranged[-1].chapter, "The rows")
        if each.blocks:
            arranged.append(replace(each, chapter=chapter, folded=not (opens or each.id in _OPEN)))
    return arranged


def _blocks(results: Results, part: Section, plotted: Sequence[object]) -> Iterator[Block]:
    """`plotted` has the rows of the plots that have been shown already."""
    for block in part.blocks:
        if isinstance(block, Plot) and block.rows in plotted:
            continue
        if not isinstance(block, Grid):
            yield block
        elif block.id in ("by-model", "by-criterion"):
            yield ordered(results, block).trimmed()
        elif block.id not in _BREAKDOWNS or len(block.rows) > 1 or len(results.conditions) > 1:
            yield block.trimmed()


def chosen_sections(results: Results, ids: Sequence[str]) -> list[Section]:
    """The sections named. Serious limits come too, so that no figure is read without them."""
    known = {each.id: each for each in build_document(results)}
    for id in ids:
        if id not in known:
            raise BadInput(f'there is no section "{id}"', fix=suggest(id, known))
    limits = None if {"summary", "limits"} & set(ids) else serious_limits(results)
    return [*(known[id] for id in ids), *filter(None, [limits])]
