"""`compare`: two runs or arms on the items that they share."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from blindmark.analyses.runs import arms
from blindmark.analyses.runs.arms import Ask, Difference, Missing, SharedItems
from blindmark.analyses.runs.records import (
    RunRecord,
    StudyRun,
    limits_of_runs,
    plan_differences,
    serving_differences,
    shared_measure,
)
from blindmark.db.attempts import failed_asks, fixed_orders, piloted_asks, responses
from blindmark.errors import BadInput
from blindmark.report.document import (
    Block,
    Cell,
    Paragraph,
    Section,
    decimal,
    percent,
    section,
    table,
)
from blindmark.report.wording import unit_of
from blindmark.rubric.measures import Measure
from blindmark.stats.bank.rules import blind_rules
from blindmark.text import capital, count, some


@dataclass(frozen=True)
class Baseline:
    """The best score of a rule that picks an option without reading the question."""

    rule: str
    score: float
    chance: float
    free_items: float


@dataclass(frozen=True)
class Comparison:
    """`differences` lists the changes to each thing that differs between the arms' plans.

    `models` is by model, condition and reading. It is empty, with a `reason`, when rows are
    `missing` and matching them was not asked for. `baselines` is by condition and arm, and
    `measures` says what is compared in each condition.
    """

    arms: list[str]
    differences: dict[str, list[str]]
    items: SharedItems
    scored_rows: dict[str, int]
    missing: list[Missing]
    models: dict[str, dict[str, dict[str, Difference]]]
    measures: dict[str, Measure]
    reason: str | None
    baselines: dict[str, dict[str, Baseline]]
    warnings: list[str]


def comparison_of(first: RunRecord, second: RunRecord, *, matched: bool) -> Comparison:
    items = arms.shared_items(first.run, second.run)
    piloted = {
        (each.ids.get(item, item), model, condition, repetition)
        for each in (first, second)
        for item, model, condition, repetition in piloted_asks(each.store)
    }
    one = arms.comparable(first.run, second.run, items, piloted)
    two = arms.comparable(second.run, first.run, items, piloted)
    if one.responses.empty and two.responses.empty:
        raise BadInput(
            "these studies have no question, model and condition in common",
            fix="Give a model or condition one name in both. To set two conditions side by side, "
            "ask both in one study and use `blindmark stats`.",
        )
    missing = [
        *arms.missing_asks(one, two, _failures(first)),
        *arms.missing_asks(two, one, _failures(second)),
    ]
    rows = {run.name: sum(arms.scored_asks(run).values()) for run in (one, two)}
    things = _things(first, second, items)
    unequal = None
    if missing:
        unequal = (
            f"The arms scored different rows ({rows[one.name]:,} against {rows[two.name]:,}): "
            f"{count(len(missing), 'ask')} scored in one only."
        )
    baselines: dict[str, dict[str, Baseline]] = {}
    for record, run in ((first, one), (second, two)):
        for condition, baseline in _baselines(record, run):
            baselines.setdefault(condition, {})[run.name] = baseline
    warnings = [f"{unequal} Those are left out of both."] if unequal and matched else []
    if len(things) > 1:
        warnings.append(
            f"More than one thing differs ({some(list(things))}), so a difference in scores cannot "
            "be put down to any one of them."
        )
    return Comparison(
        arms=list(rows),
        differences=things,
        items=items,
        scored_rows=rows,
        missing=missing,
        models=arms.differences(one, two) if matched or not missing else {},
        measures={c: shared_measure([one, two], c) for c in one.responses["condition"].unique()},
        reason=None if matched else unequal,
        baselines=baselines,
        warnings=[*warnings, *_one_sided(first.run, second.run), *limits_of_runs([first, second])],
    )


def _failures(record: RunRecord) -> dict[Ask, str]:
    return {
        (record.ids.get(item, item), model, condition, repetition): status.replace("_", " ")
        for item, model, condition, repetition, status in failed_asks(record.store)
    }


def _one_sided(first: StudyRun, second: StudyRun) -> Iterator[str]:
    def cells(run: StudyRun) -> set[str]:
        distinct = run.responses[["model", "condition"]].drop_duplicates()
        return {f"{model} in {condition}" for model, condition in distinct.to_numpy()}

    for run, other in ((first, second), (second, first)):
        if alone := sorted(cells(run) - cells(other)):
            yield f"Only {run.name} has responses from {some(alone)}, which are left out."


def _things(first: RunRecord, second: RunRecord, items: SharedItems) -> dict[str, list[str]]:
    things: dict[str, list[str]] = {}
    for line in plan_differences(first, second):
        things.setdefault(_thing(line.partition(": ")[0]), []).append(line)
    lists = {
        "the wording of options": {"reworded": items.reworded_options},
        "questions": {"changed, so left out": items.changed_questions},
        "keys": {"changed, so left out": items.changed_keys},
        "the set of items": {f"only in {arm}": ids for arm, ids in items.only_in.items()},
    }
    for thing, kinds in lists.items():
        for label, ids in kinds.items():
            if ids:
                things.setdefault(thing, []).append(
                    f"{count(len(ids), 'item')} {label}: {some(ids)}"
                )
    if served := list(serving_differences(first, second)):
        things.setdefault("models", []).extend(served)
    return things


def _thing(path: str) -> str:
    """One change can show in several settings, such as a parameter in every model."""
    if parameter := re.search(r"\.params\.(\w+)", path):
        return parameter[1]
    top = path.partition(".")[0]
    same = {"prompts": "conditions", "ask": "conditions", "rubrics": "rubric", "judges": "readers"}
    return same.get(top, top)


def _baselines(record: RunRecord, run: StudyRun) -> Iterator[tuple[str, Baseline]]:
    """From the options that were really shown."""
    compared = set(run.responses[["condition", "item"]].itertuples(index=False, name=None))
    banks: dict[str, dict[str, list[str]]] = {}
    for condition, own_id, shown in responses(
        record.store, "condition", "item", "options", choices=True
    ):
        if (condition, id := record.ids.get(own_id, "")) in compared:
            compared.remove((condition, id))  # the first response stands for its item
            checked, options = run.items[id].checked, json.loads(shown)
            if checked in options:
                options.remove(checked)
                banks.setdefault(condition, {})[own_id] = [checked, *options]
    orders = fixed_orders(record.store)
    for condition, bank in banks.items():
        rules = blind_rules(bank, record.store.study.audit.tolerance, orders.get(condition))
        name, best = max(rules.items(), key=lambda each: each[1].score)
        chance = sum(1 / len(options) for options in bank.values()) / len(bank)
        yield (
            condition,
            Baseline(name if best.free_items else "none", best.score, chance, best.free_items),
        )


def comparison_sections(comparison: Comparison) -> list[Section]:
    sections = [section("plans", "What differs", *_plans(comparison))]
    if comparison.missing:
        rows = [vars(each).values() for each in comparison.missing]
        columns = ("Missing from", "Item", "Model", "Condition", "Repetition", "Why")
        sections.append(section("missing", "Unequal rows", table("missing", "", columns, rows)))
    if comparison.models:
        sections.append(section("scores", "Scores", *_scores(comparison)))
    return [*sections, _baseline_section(comparison)]


def _plans(comparison: Comparison) -> Iterator[Block | str]:
    items = comparison.items
    yield f"{' and '.join(comparison.arms)} share {count(len(items.shared), 'item')}."
    rows = [(thing, line) for thing, lines in comparison.differences.items() for line in lines]
    if rows:
        yield table("differences", "", ("Thing", "Change"), rows)
    else:
        yield "Nothing that could move a score differs between their plans."
    if items.reworded_keys:
        text = (
            f"The checked answer or myth is worded differently in "
            f"{count(len(items.reworded_keys), 'item')}: only choices are compared on those."
        )
        yield Paragraph(text, "note")
    yield from (Paragraph(text, "warning") for text in comparison.warnings)


def _scores(comparison: Comparison) -> Iterator[Block]:
    cells = []
    for model, conditions in comparison.models.items():
        for condition, readings in conditions.items():
            alike = len(set(readings.values())) == 1
            shown = {"all": next(iter(readings.values()))} if alike else readings
            cells += [((model, condition, reading), each) for reading, each in shown.items()]
    which, measures = ("Model", "Condition", "Reading"), comparison.measures

    def size(figure: float, condition: str) -> Cell:
        return decimal(unit_of(measures[condition]).scale * figure, 2)

    yield table(
        "scores",
        capital(some(list(dict.fromkeys(each.phrase for each in measures.values())))),
        (*which, "Rows", *comparison.arms, "Difference", "Noise floor", "Size"),
        (
            (
                *names,
                each.rows,
                *(unit_of(measures[names[1]])(arm.accuracy) for arm in (each.first, each.second)),
                *(size(figure, names[1]) for figure in (each.difference, each.noise_floor)),
                "below the noise floor" if each.below_noise_floor else "one item or more",
            )
            for names, each in cells
        ),
        "Differences are the second arm less the first, in points for a rate. The noise floor is "
        "what one item is worth, from one end of the scale to the other. "
        "Reaching it is no test of significance.",
    )
    spread = [
        (*names, size(each.first.sd, names[1]), size(each.second.sd, names[1]))
        for names, each in cells
        if each.first.sd is not None and each.second.sd is not None
    ]
    if spread:
        title = "Spread over repetitions"
        yield table("spread", title, (*which, *comparison.arms), spread, "Standard deviations.")


def _baseline_section(comparison: Comparison) -> Section:
    title = "Blind baselines"
    rows = [
        (
            condition,
            arm,
            each.rule,
            percent(each.score),
            percent(each.chance),
            decimal(each.free_items, 1),
        )
        for condition, by_arm in comparison.baselines.items()
        for arm, each in by_arm.items()
    ]
    if not rows:
        return Section("baselines", title, reason="No multiple-choice condition is compared.")
    columns = ("Condition", "Arm", "Best blind rule", "Score", "Chance", "Free items")
    note = "This is what the options give away, which a model may or may not take."
    return section("baselines", title, table("baselines", "", columns, rows, note))
