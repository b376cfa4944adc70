"""The readers' verdicts on one row: in a list, and in full."""

from collections.abc import Iterable, Mapping, Sequence

from rich.cells import cell_len

from blindmark.analyses.descriptions import answers_in_words, standing
from blindmark.db.filters import Filter
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.rubric import Rubric
from blindmark.rubric.ticks import NOT_TICKED
from blindmark.sheets.rows import Verdict
from blindmark.tui.lists import Cells, Column
from blindmark.tui.panes import Box, aligned

MODEL_SIGN = "†"

Verdicts = Mapping[str, Verdict]


def _disputed(rubric: Rubric, given: Verdicts) -> list[Criterion]:
    return rubric.disputed(each.answers for each in given.values() if each.mark)


def verdict_columns(rubrics: Sequence[Rubric], readers: Sequence[str], tick: bool) -> list[Column]:
    criteria = [each for rubric in rubrics for each in rubric.required]
    every = (name for each in criteria for name in (each.names() if each.parts else each.briefs))
    names = [NOT_TICKED] if tick else every
    width = min(_widest(names) + 1, max(6, 34 // len(readers)))
    on = Column("On", min(_widest(each.name for each in criteria) + 3, 14))
    several = any(len(rubric.required) > 1 for rubric in rubrics)
    return [*([on] if several else []), *(Column(reader, width) for reader in readers)]


def _widest(names: Iterable[str]) -> int:
    return max(map(cell_len, names))


def verdict_cells(rubric: Rubric, given: Verdicts, wanted: Filter) -> Cells:
    """On the criterion that is wanted, or else the first in dispute, which the first cell names."""
    apart = _disputed(rubric, given)
    shown = wanted.topic(rubric) or next(iter(apart), rubric.main)
    others = len([each for each in apart if each.name != shown.name])
    cells = [(shown.name + (f" +{others}" if others else ""), "odd" if apart else "muted")]
    right = {mark.name for mark in shown.marks if mark.correct}
    missing = "pending" if standing(rubric, given) == "second read pending" else "·"
    for each in given.values():
        if not each.mark or (value := each.answers.get(shown.name)) is None:
            cells.append((missing, "muted"))
            continue
        said = shown.category(value) if shown.parts else shown.in_brief(value)
        ink = (
            "good"
            if said in right
            else "plain"
            if not right
            else "bad"
            if said == "myth"
            else "odd"
        )
        cells.append(((MODEL_SIGN if each.judge else "") + said, ink))
    return cells


def verdict_pane(
    rubric: Rubric, given: Verdicts, late: Mapping[str, str | None], *more: tuple[str, str]
) -> Box:
    """Green and red are kept for right and wrong, which agreement is not."""
    apart = _disputed(rubric, given)
    read_twice = sum(bool(each.mark) for each in given.values()) > 1
    lines = [
        (reader, _in_full(rubric, each, late.get(reader)))
        for reader, each in given.items()
        if each != Verdict(each.token) or not read_twice
    ]
    if apart and len(rubric.required) > 1:
        lines.append(("apart on", ", ".join(each.name for each in apart)))
    return Box("changed" if apart else "note", "Marks", aligned([*lines, *more]))


def _in_full(rubric: Rubric, given: Verdict, late: str | None) -> str:
    parts = answers_in_words(rubric, given) or ["no mark"]
    if given.answers and given.judge:
        parts[-1] += f" (model-labelled, by {given.judge})"
    if given.answers and not given.mark:
        parts.append("not finished")
    if given.flagged:
        parts.append("⚑ flagged")
    if late:
        parts.append(f"changed to {late} after unblinding, which does not count")
    if given.note:
        parts.append(f"“{given.note}”")
    return " · ".join(parts)
