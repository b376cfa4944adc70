"""The whole analysis of one study, from its frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from blindmark.errors import BadInput
from blindmark.progress import OnProgress, unheard
from blindmark.stats.agreement import Agreement
from blindmark.stats.coverage import (
    ConditionResult,
    Coverage,
    ask_counts,
    conditions_of,
    coverage_of,
)
from blindmark.stats.criteria import CriterionResult, agreement_on, criteria_of, rates_of
from blindmark.stats.headline import Grounds, Headline, figures_by_name, headline_of
from blindmark.stats.layout import Layout, Paired, Scores, mask
from blindmark.stats.misses import ModelMisses, misses_of
from blindmark.stats.options import Slots, slot_audit
from blindmark.stats.paired import figures_of
from blindmark.stats.pools import Pool, pool_of, settled_scores
from blindmark.stats.readings import Reading, reading_of
from blindmark.stats.second_reading import Basis, SecondReading, second_reading
from blindmark.stats.sides.preference import Preference, agreement_on_pairs, preference_of
from blindmark.stats.spans import CameApart, Ranges, came_apart, ends_of, envelope_of, span_of
from blindmark.stats.tables.breakdown import Breakdown, Spanned, breakdown_of, groups_of
from blindmark.stats.tables.measures import measure_of, own_values, readings_of
from blindmark.stats.tables.scope import scored_of
from blindmark.stats.tables.versus import Versus, versus_of
from blindmark.study.items import Item
from blindmark.study.settings import Study

_MOST_COMPARED = 20  # models


@dataclass(frozen=True)
class Findings:
    """`readings` are all over the same rows: those that every reader with any marks has marked.

    `own_rows` adds the reading of all their rows for any reader who marked more. `agreement` is
    under the main `rubric`, and `other_agreement` under each other one. `reasons` says why a
    figure is None. Side by side, `agreement`, `second_reading` and `basis` are those of the pairs.
    """

    headline: Headline
    rubric: str
    paired: Paired | None
    agreement: Agreement
    other_agreement: dict[str, Agreement]
    second_reading: SecondReading
    readings: dict[str, Reading]
    own_rows: dict[str, Reading]
    span: Ranges
    envelope: Ranges
    both_readers: CameApart | None
    conditions: dict[str, ConditionResult]
    not_run: list[str]
    slots: Slots | None
    leaking_items: list[str]
    misses: dict[str, ModelMisses]
    asks: dict[str, int]
    coverage: list[Coverage]
    reasons: dict[str, str]
    basis: Basis = field(default=Basis(), kw_only=True)
    criteria: dict[str, CriterionResult] | None = field(default=None, kw_only=True)
    rates: dict[str, Spanned] | None = field(default=None, kw_only=True)
    preference: Preference | None = field(default=None, kw_only=True)
    pool: Pool | None = field(default=None, kw_only=True)
    by_model: Breakdown | None = field(default=None, kw_only=True)
    versus: Versus | None = field(default=None, kw_only=True)


def findings_of(
    layout: Layout,
    asks: pd.DataFrame,
    items: Mapping[str, Item],
    *,
    problems: Mapping[str, str],
    on_progress: OnProgress = unheard,
) -> Findings:
    """`asks` and `problems` are those of `blindmark.db.frames.Frames`."""
    frame, study = layout.frame, layout.study
    marking, readers = layout.marking, layout.readers
    shared = layout.marked_by(marking)
    tagged = {
        tag: mask(frame["item"].isin(_tagged(layout, items, [tag])))
        for tag in study.analysis.without
    }
    readings, own_rows = {}, {}
    steps = len(readers) + 2
    for done, reader in enumerate(readers):
        on_progress("Analysing", done, steps)
        readings[reader] = reading_of(layout, reader, shared, tagged, problems)
        if ((own := layout.marked_by([reader])) != shared).any():
            own_rows[reader] = reading_of(layout, reader, own, tagged, problems)
    on_progress("Analysing", steps - 2, steps)
    preference = preference_of(layout) if len(layout.pairs) else None
    agreement = preference.agreement if preference else agreement_on(layout, layout.part)
    criteria, rates = criteria_of(layout, agreement), rates_of(layout)
    on_progress("Analysing", steps - 1, steps)
    scores = [layout.scores(reader, shared) for reader in readers]
    ends, slots = ends_of(layout, scores), slot_audit(frame, study.seed)
    reasons = {} if slots else {"slots": "there are no readable choices"}
    if unpaired := readings[readers[0]].reasons.get("pooled"):
        reasons |= dict.fromkeys(["both_readers", *([] if layout.paired else ["paired"])], unpaired)
    parts = [part for part in frame["part"].cat.categories if part != layout.part]
    marked = mask(frame[[f"mark:{reader}" for reader in readers]].notna().any(axis=1))
    basis = Basis.of(int((shared & layout.main).sum()), int((marked & layout.main).sum()))
    second = second_reading(frame[layout.is_open], marking)
    if preference:
        basis, second = preference.basis, second_reading(layout.pairs, marking, "verdict")
    else:
        reasons["preference"] = "no responses were set side by side"
    pool = pool_of(layout, _among_members(layout, agreement)) if layout.members else None
    if not pool:
        reasons["pool"] = "the rows were not shared out among the readers"
    evidence = Grounds(
        readings, ends, basis, readings, figures_by_name(criteria, rates, preference)
    )
    by_model, versus = _by_model(layout, items, reasons)
    return Findings(
        headline=headline_of(layout, _for_the_headline(layout, evidence, pool), agreement, slots),
        rubric=layout.part,
        paired=layout.paired,
        agreement=agreement,
        other_agreement={part: agreement_on(layout, part) for part in parts},
        second_reading=second,
        readings=readings,
        own_rows=own_rows,
        span=span_of(list(readings.values())),
        envelope=envelope_of(layout, scores, ends),
        both_readers=came_apart(layout, scores),
        conditions=conditions_of(asks, frame, study),
        not_run=[name for name in _registered(study) if name not in layout.conditions.names],
        slots=slots,
        leaking_items=_tagged(layout, items, study.analysis.leaks),
        misses=misses_of(layout, marking),
        asks=ask_counts(asks, frame),
        coverage=coverage_of(asks, frame, study),
        reasons=reasons,
        basis=basis,
        criteria=criteria,
        rates=rates,
        preference=preference,
        pool=pool,
        by_model=by_model,
        versus=versus,
    )


def _among_members(layout: Layout, among_all: Agreement) -> Agreement:
    if set(layout.marking) <= set(layout.members):
        return among_all
    if len(layout.pairs):
        return agreement_on_pairs(layout, layout.members)
    return agreement_on(layout, layout.part, readers=layout.members)


def _for_the_headline(layout: Layout, evidence: Grounds, pool: Pool | None) -> Grounds:
    """A pool has its two readings. On a scale, the built-in rules compare the numbers given."""
    measure = measure_of(layout.study, layout.part)
    if measure.kind == "mean" and not layout.study.headline and layout.main[layout.first].any():
        values = readings_of(layout, own_values(layout, measure))
        scores = {
            name: Scores((each - measure.ends[0]) / measure.reach, np.full(len(each), np.nan))
            for name, each in values.items()
        }
    elif pool:
        scores = settled_scores(layout)
    else:
        return evidence
    return replace(
        evidence,
        readings={name: figures_of(layout, each) for name, each in scores.items()},
        ends=ends_of(layout, list(scores.values())),
        basis=Basis.of(pool.rows, pool.rows + pool.pending) if pool else evidence.basis,
    )


def _registered(study: Study) -> tuple[str, ...]:
    """A study that lists no model, and leaves `ask` as it comes, never meant to ask anything."""
    return study.ask if study.models or study.ask != Study().ask else ()


def _tagged(layout: Layout, items: Mapping[str, Item], tags: Sequence[str]) -> list[str]:
    wanted = {tag.casefold() for tag in tags}
    return [id for id in layout.items.names if not wanted.isdisjoint(items[id].tags)]


def _by_model(
    layout: Layout, items: Mapping[str, Item], reasons: dict[str, str]
) -> tuple[Breakdown | None, Versus | None]:
    """What `table` and `versus` give with no options. `reasons` gains why either is None."""
    table = None
    try:
        scored = scored_of(layout, ["model"])
        table = breakdown_of(layout, scored, groups_of(layout, items, scored.responses, ["model"]))
        if len(table.cells) <= _MOST_COMPARED:
            return table, versus_of(layout, scored, groups_of(layout, items, scored.responses, []))
        reasons["versus"] = f"over {_MOST_COMPARED} models are compared only by `blindmark versus`"
    except BadInput as refusal:
        reasons |= dict.fromkeys(["versus", *([] if table else ["by_model"])], refusal.cause)
    return table, None
