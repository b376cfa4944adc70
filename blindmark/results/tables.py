"""The results of `table` and `versus`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from blindmark.db.blindfold import Unblinded
from blindmark.db.items import current_items
from blindmark.display import Brief
from blindmark.errors import BadInput
from blindmark.progress import OnProgress
from blindmark.results.history import history_of
from blindmark.results.judges import Panel
from blindmark.results.limits import Limit, limits_of_history
from blindmark.results.selection import Selection
from blindmark.results.study import frames_of
from blindmark.stats.judges.assisted import Helper, assisted_breakdown, assisted_versus
from blindmark.stats.layout import Layout, layout_of
from blindmark.stats.tables.breakdown import (
    Breakdown,
    Groups,
    Scored,
    breakdown_of,
    groups_of,
    names_to_break_by,
)
from blindmark.stats.tables.scope import scored_of
from blindmark.stats.tables.versus import Versus, versus_of


@dataclass(frozen=True, repr=False)
class Provenance(Brief):
    """What goes with any figure. `model_labelled` names the readers that are models."""

    title: str
    limits: list[Limit]
    model_labelled: list[str]


@dataclass(frozen=True, repr=False)
class TableResult(Provenance, Breakdown):
    """All that `blindmark table --json` prints."""


@dataclass(frozen=True, repr=False)
class VersusResult(Provenance, Versus):
    """All that `blindmark versus --json` prints."""


def table_result(seen: Unblinded, selection: Selection, on_progress: OnProgress) -> TableResult:
    layout, scored, groups, judge, about = _prepared(seen, selection, on_progress)
    if judge:
        return TableResult(**vars(assisted_breakdown(layout, scored, groups, judge)), **about)
    return TableResult(**vars(breakdown_of(layout, scored, groups)), **about)


def versus_result(
    seen: Unblinded, models: Sequence[str], selection: Selection, on_progress: OnProgress
) -> VersusResult:
    layout, scored, groups, judge, about = _prepared(seen, selection, on_progress, ("model",))
    if judge:
        return VersusResult(**vars(assisted_versus(layout, scored, groups, models, judge)), **about)
    return VersusResult(**vars(versus_of(layout, scored, groups, models, on_progress)), **about)


def _prepared(
    seen: Unblinded, selection: Selection, on_progress: OnProgress, between: tuple[str, ...] = ()
) -> tuple[Layout, Scored, Groups, Helper | None, dict[str, Any]]:
    store = seen.store
    with store.one_moment():
        frames = frames_of(seen, on_progress, scan=False)
        history = history_of(seen, frames)
        items = {id: version.item for id, version in current_items(store).items()}
    layout = layout_of(frames.responses, store.study, pairs=frames.pairs)
    by = names_to_break_by(layout.frame, selection.by)
    if between and "model" in by:
        raise BadInput("models are what is compared here", fix="Leave out --by model.")
    which = {name: getattr(selection, name) for name in ("rate", "criterion", "condition")}
    if selection.assist is None:
        scored, judge = scored_of(layout, between + by, **which), None
    else:
        panel = Panel(seen, layout, history.readers)
        scored, judge = panel.helped(selection.assist, between + by, **which)
    about = Provenance(
        store.study.title,
        sorted(limits_of_history(history), key=lambda limit: not limit.serious),
        [
            reader
            for reader in layout.members or layout.readers
            if history.readers[reader].model_labelled
        ],
    )
    return layout, scored, groups_of(layout, items, scored.responses, by), judge, vars(about)
