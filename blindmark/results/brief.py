"""What `stats` prints unless more is asked for: two screens at most."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from blindmark.analyses.models.commands import model_blocks
from blindmark.analyses.pool import pool_in_brief
from blindmark.report.document import Block, Grid, Paragraph, Plot, Section, decimal, section
from blindmark.results import summary
from blindmark.results.leaders import ordered
from blindmark.results.view import Results

MOST_LINES = 70
_FEWEST_FOR_A_PLOT = 6  # rows of a table


def _models(results: Results) -> Section | None:
    """The table by model, best first where there is an order."""
    if not (shown := model_blocks(results)) or not isinstance(grid := shown[0], Grid):
        return None
    return section("models", grid.title, replace(ordered(results, grid), title=""))


# In the order printed. One that does not apply gives None, or a section with a reason.
_PARTS: tuple[Callable[[Results], Section | None], ...] = (summary.summary, _models, pool_in_brief)
# The most rows of a table, warnings, and characters of a paragraph, from roomy to tight.
_SIZES = (
    *((rows, 12, 600) for rows in (40, 30, 20, 15, 10, 6)),
    *((4, warnings, 300) for warnings in (12, 8, 5)),
    (2, 3, 160),
    (1, 2, 80),
)


def drafts(results: Results, typed: Callable[[str], str]) -> Iterator[list[Section]]:
    """Ever shorter forms of the same. `typed` gives a command as the user would type it."""
    parts = [part for build in _PARTS if (part := build(results)) and not part.reason]
    more = {
        "stats --full": "every section and disagreement",
        "table --by model": "breakdowns, and files for a paper",
        "versus": "model against model",
        "report report.html": "a page to publish",
    }
    lines = "\n".join(f"{typed(command)}: {what}" for command, what in more.items())
    for size in _SIZES:
        shortened = (replace(part, blocks=tuple(_blocks(part, *size))) for part in parts)
        yield [*shortened, section("more", "To see more", lines)]


def _blocks(part: Section, rows: int, warnings: int, length: int) -> Iterator[Block]:
    warned, every = 0, sum(getattr(block, "tone", "") == "warning" for block in part.blocks)
    for block in part.blocks:
        if isinstance(block, Grid):
            shown = tuple(
                (replace(name, text=_cut(name.text, length // 8)), *figures)
                for name, *figures in block.rows[:rows]
            )
            rest = (
                f"{rows} of {len(block.rows):,} rows are shown. " if len(block.rows) > rows else ""
            )
            yield replace(block, rows=shown, note=rest + _cut(block.note, length))
        elif isinstance(block, Plot):
            yield from [block] if rows >= _FEWEST_FOR_A_PLOT else []
        elif isinstance(block, Paragraph):
            warned += block.tone == "warning"
            if warned <= warnings or block.tone != "warning":
                yield replace(block, text=_cut(block.text, length))
            elif warned == every:
                yield Paragraph(f"And {warned - warnings:,} more: see --only limits.", "warning")


def _cut(text: str, most: int) -> str:
    """At a space, so that no number is cut in two."""
    text = " ".join(text.split())
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0] + "…"


def demo_sections(results: Results) -> list[Section]:
    found = results.agreement
    kappa = "" if found.kappa is None else f" Cohen's kappa is {decimal(found.kappa, 2).text}."
    agreed = f"You and the other reader gave the same mark to {found.agreed} of the {found.n}."
    how = (
        "Nobody settles the differences: each figure is given under your marks and under theirs, "
        "which are model-labelled. Six questions leave wide intervals; `blindmark power` says how "
        "many a real study needs."
    )
    lead = section("demo", results.title, Paragraph(agreed + kappa, "lead"), how)
    return [lead, *filter(None, [_models(results)])]
