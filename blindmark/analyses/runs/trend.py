"""`trend`: each model over three or more runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor

from blindmark.analyses.runs import moves
from blindmark.analyses.runs.moves import ItemChanges, ModelTrend
from blindmark.analyses.runs.records import (
    RunRecord,
    limits_of_runs,
    plan_differences,
    serving_differences,
    shared_measure,
)
from blindmark.errors import BadInput, suggest
from blindmark.report.document import (
    Block,
    Paragraph,
    Section,
    decimal,
    p_value,
    points,
    section,
    table,
)
from blindmark.report.wording import ends_in_words, gap_unit_of, unit_of
from blindmark.rubric.measures import Measure
from blindmark.study.secrecy import SEALED_QUESTION
from blindmark.text import capital, count, fold, some

_BAR = 20


@dataclass(frozen=True)
class Step:
    """What changed going into a run, other than its scores."""

    run: str
    items: ItemChanges
    plan: list[str]
    served: list[str]


@dataclass(frozen=True)
class Trend:
    """`questions` has the wording of the items that flipped, unless any run seals it."""

    runs: list[str]
    condition: str
    measure: Measure
    shared_items: list[str]
    models: dict[str, ModelTrend]
    changes: list[Step]
    questions: dict[str, str]
    warnings: list[str]


def trend_of(records: Sequence[RunRecord], condition: str | None) -> Trend:
    runs = [record.run for record in records]
    condition = _condition(records, condition)
    items = moves.shared_items(runs)
    if not items:
        raise BadInput(
            "no question was asked in all of these runs with the same wording and key",
            fix="Leave out the earliest runs, or start each with: blindmark init DIR --from DIR",
        )
    measure = shared_measure(runs, condition)
    models = moves.model_trends(runs, condition, items, measure)
    steps = [
        Step(
            after.run.name,
            moves.item_changes(before.run, after.run),
            plan_differences(before, after),
            list(serving_differences(before, after)),
        )
        for before, after in pairwise(records)
    ]
    sealed = {id for record in records for id in record.sealed}
    questions = {
        flip.item: SEALED_QUESTION if flip.item in sealed else runs[-1].items[flip.item].question
        for model in models.values()
        for flip in model.flipped
    }
    warnings = [
        f"{count(step.items.rotated, 'item')} rotated in {step.run}. More than "
        f"{moves.MOST_ROTATED} at once leaves the runs little in common."
        for step in steps
        if step.items.rotated > moves.MOST_ROTATED
    ]
    names = [run.name for run in runs]
    warnings += limits_of_runs(records)
    return Trend(names, condition, measure, items, models, steps, questions, warnings)


def _condition(records: Sequence[RunRecord], wanted: str | None) -> str:
    """Conditions are never pooled, since their mix may differ from run to run."""
    shared = set.intersection(*(set(each.run.responses["condition"]) for each in records))
    in_order = [name for name in (*records[-1].store.study.ask, *sorted(shared)) if name in shared]
    if not in_order:
        raise BadInput("these runs have no condition in common", fix="Name runs of one study.")
    spelt = {fold(name): name for name in shared} | {name: name for name in shared}
    if wanted and not spelt.keys() & {wanted, fold(wanted)}:
        cause = f'not every run has responses in the condition "{wanted}"'
        raise BadInput(cause, fix=suggest(wanted, in_order))
    return spelt.get(wanted) or spelt[fold(wanted)] if wanted else in_order[0]


def spans(model: ModelTrend) -> dict[str, tuple[float, float]]:
    """The model's lowest and highest figure over the readings, by run."""
    rates: dict[str, list[float]] = {}
    for reading in model.readings.values():
        for point in reading.runs:
            rates.setdefault(point.run, []).append(point.accuracy)
    return {run: (min(each), max(each)) for run, each in rates.items()}


def ends_of(trend: Trend) -> tuple[float, float]:
    """Those of a chart. A total may pass the top of its scale, and a checklist's score the foot."""
    every = [end for m in trend.models.values() for span in spans(m).values() for end in span]
    low, high = trend.measure.plotted
    return min([low, *map(floor, every)]), max([high, *map(ceil, every)])


def trend_sections(trend: Trend, *, bars: bool = True) -> list[Section]:
    """Without `bars`, the chart is left to a page that draws its own."""
    return [
        section("calls", "Calls", *_calls(trend)),
        section("chart", f"{capital(trend.measure.phrase)} by run", _chart(trend, bars)),
        section("rule", "The two-part rule", *_rule(trend)),
        _flipped(trend),
        _changes(trend),
    ]


def _calls(trend: Trend) -> Iterator[Block | str]:
    yield (
        f"{trend.runs[-1]} against {count(len(trend.runs) - 1, 'earlier run')}, in "
        f"{trend.condition}, on the {count(len(trend.shared_items), 'question')} that all share."
    )
    rows = [(name, each.call or f"no call: {each.reason}") for name, each in trend.models.items()]
    yield table("calls", "", ("Model", "Call"), rows)
    calls = {each.call for each in trend.models.values()}
    if moves.NO_CHANGE in calls:
        yield Paragraph('"No change detected" means that no move was big enough to see.', "note")
    if calls - {moves.NO_CHANGE, None}:
        text = "A move can come from a change of plan, routing or search as well as from the model."
        yield Paragraph(text, "note")
    if capped := [name for name, each in trend.models.items() if each.could_improve is False]:
        yield Paragraph(f"No score could have been called improved for {some(capped)}.", "note")
    yield from (Paragraph(text, "warning") for text in trend.warnings)


def _chart(trend: Trend, bars: bool) -> Block:
    measure, (low, high) = trend.measure, ends_of(trend)
    rekeyed = {step.run for step in trend.changes if step.items.rekeyed}
    rows = [
        [
            name if place == 0 or not bars else "",
            run + (" *" if run in rekeyed else ""),
            unit_of(measure)(span),
        ]
        + ([_bar(*((end - low) / (high - low) for end in span))] if bars else [])
        for name, model in trend.models.items()
        for place, (run, span) in enumerate(spans(model).items())
    ]
    notes = ["█ reaches the lowest reading, and ▒ the highest." if bars else ""]
    notes += ["* A key changed in this run." if rekeyed else ""]
    columns = ["Model", "Run", capital(measure.phrase)] + ([ends_in_words(measure)] if bars else [])
    return table("accuracy", "", columns, rows, " ".join(filter(None, notes)))


def _bar(low: float, high: float) -> str:
    return ("█" * round(low * _BAR)).ljust(round(high * _BAR), "▒").ljust(_BAR, "·")


def _rule(trend: Trend) -> Iterator[Block | str]:
    yield (
        "A move is called only if a test gives p < 0.05 against the pooled earlier runs, and it is "
        "bigger than the swing between the first two, under every reading."
    )
    measure, apart = trend.measure, gap_unit_of(trend.measure)

    def score(total: float, n: int) -> str:
        return f"{total:g}/{n}" if measure.kind == "rate" else f"{total / n:.2f}"

    each = [(m, r, at) for m, model in trend.models.items() for r, at in model.readings.items()]
    yield table(
        "rule",
        "",
        ("Model", "Reading", "Earlier", "Last", "Move", "Swing", "p", "Call"),
        (
            (
                *(model, reader, score(at.earlier_right, at.earlier_n)),
                *(score(at.runs[-1].right, at.runs[-1].n), apart(at.move)),
                *(
                    decimal(apart.scale * at.swing, apart.places),
                    p_value(at.p_by_question),
                    at.call,
                ),
            )
            for model, reader, at in each
        ),
        "Move and swing are in points." if apart is points else "",
    )
    if not all(at.has_thresholds for *_, at in each):
        yield (
            "Fisher's exact test needs one right or wrong answer to each question. Elsewhere p is "
            "the chance of such a move if any of a question's runs could have been its last, and "
            "no score alone decides the call."
        )
    if not measure.higher_is_better or not (
        each := [(model, reader, at) for model, reader, at in each if at.has_thresholds]
    ):
        return
    yield table(
        "thresholds",
        "What the last run would have needed",
        ("Model", "Reading", "To be called slipped", "To be called improved"),
        (
            (model, reader, _needed(at.slipped_at, "fewer"), _needed(at.improved_at, "more"))
            for model, reader, at in each
        ),
    )


def _needed(right: int | None, side: str) -> str:
    return "no score would do" if right is None else f"{right:,} right or {side}"


def _flipped(trend: Trend) -> Section:
    rows = [
        (name, flip.item, trend.questions[flip.item], flip.now, ", ".join(flip.readings))
        for name, model in trend.models.items()
        for flip in model.flipped
    ]
    title = "Questions that flipped"
    if not rows:
        return Section("flips", title, reason="None flipped since the run before.")
    columns = ("Model", "Item", "Question", "Now mostly", "Under")
    note = "Since the model's run before. One question flipping is never a trend."
    return section("flips", title, table("flips", "", columns, rows, note))


def _changes(trend: Trend) -> Section:
    rows = []
    for step in trend.changes:
        lists = (
            ("key changed" if kind == "rekeyed" else kind, ids)
            for kind, ids in vars(step.items).items()
            if ids
        )
        items = [f"{label}, so left out: {some(ids)}" for label, ids in lists]
        rows += [(step.run, line) for line in (*items, *step.plan, *step.served)]
    title = "What else changed"
    if not rows:
        return Section("changes", title, reason="No key, plan or served model changed.")
    return section("changes", title, table("changes", "", ("Run", "Change"), rows))
