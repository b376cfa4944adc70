"""Checking a question bank before anything is spent on it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from blindmark.stats.bank.rules import Options, Rule, blind_rules
from blindmark.study.analysis import Screen
from blindmark.study.conditions import Condition, listed_options
from blindmark.study.items import UNSCORED, Item
from blindmark.study.patterns import BadPattern, Matcher
from blindmark.study.scans.scores import asserts
from blindmark.study.settings import Study
from blindmark.text import fold

NO_LEAK = "no-leak"

# "No one knows" and "No evidence" do not answer a yes/no question with a no.
_POLARITIES = {
    "yes": re.compile(r"\W*(yes\b|true\s*($|[,.:;!—–(]|- ))", re.I),
    "no": re.compile(
        r"\W*((no|false)\s*($|[,.:;!—–(]|- )"
        r"|no (it|they|there|he|she|we|you|the|that|not|but|because)\b)",
        re.I,
    ),
}


@dataclass(frozen=True)
class Polarity:
    """`yes_no` counts the items whose checked answer is a yes or a no."""

    yes_no: int
    failed: list[str]


@dataclass(frozen=True)
class ConditionAudit:
    """`left_out` lists the items that lack an option. With no items, `reason` says so."""

    options: int
    chance: float
    items: int
    left_out: list[str]
    rules: dict[str, Rule]
    polarity: Polarity
    reason: str | None = None


@dataclass(frozen=True)
class Fault:
    kind: str
    item: str
    detail: str


@dataclass(frozen=True)
class BankAudit:
    """`unreviewed` lists items that nobody has checked for a leak. They do not fail the bank."""

    passed: bool
    items: int
    tolerance: float
    conditions: dict[str, ConditionAudit]
    faults: list[Fault]
    unreviewed: list[str]


def audit_bank(
    items: Sequence[Item], study: Study, fixed_orders: Mapping[str, Options] | None = None
) -> BankAudit:
    """Audit the scored items. `fixed_orders` is given for conditions that were not shuffled."""
    scored = [item for item in items if UNSCORED not in item.tags]
    tolerance = study.audit.tolerance
    conditions = {
        name: _audit_condition(scored, condition, size, tolerance, (fixed_orders or {}).get(name))
        for name in study.ask
        if (size := (condition := study.conditions[name]).options)
    }
    faults = [*_repeated_questions(scored), *_pattern_faults(scored, study.screen)]
    faults += [fault for item in scored for fault in _repeated_options(item)]
    reviewed = {NO_LEAK, *map(fold, study.analysis.leaks)}
    unreviewed = [
        item.id
        for item in scored
        if conditions and item.myth and item.distractors and reviewed.isdisjoint(item.tags)
    ]
    fair = all(
        not each.polarity.failed and all(rule.passed for rule in each.rules.values())
        for each in conditions.values()
    )
    return BankAudit(fair and not faults, len(scored), tolerance, conditions, faults, unreviewed)


def _audit_condition(
    items: list[Item], condition: Condition, size: int, tolerance: float, orders: Options | None
) -> ConditionAudit:
    options = {item.id: listed for item in items if (listed := listed_options(item, condition))}
    return ConditionAudit(
        options=size,
        chance=1 / size,
        items=len(options),
        left_out=[item.id for item in items if item.id not in options],
        rules=blind_rules(options, tolerance, orders) if options else {},
        polarity=_polarity_gate(options),
        reason=None if options else f"No item has the {size} options that it needs.",
    )


def _polarity(option: str) -> str | None:
    return next((name for name, pattern in _POLARITIES.items() if pattern.match(option)), None)


def _polarity_gate(options: Options) -> Polarity:
    """Of two options each is the odd one out, so that gives nothing away."""
    sides = {item: list(map(_polarity, listed)) for item, listed in options.items()}
    yes_no = {item: each for item, each in sides.items() if each[0]}
    alone = [item for item, each in yes_no.items() if len(each) > 2 and each[0] not in each[1:]]
    return Polarity(len(yes_no), alone)


def _plain(text: str) -> str:
    return fold(text).rstrip(".?。？ ")


def _repeated_questions(items: list[Item]) -> Iterator[Fault]:
    first: dict[str, str] = {}
    for item in items:
        if (earlier := first.setdefault(_plain(item.question), item.id)) != item.id:
            yield Fault("duplicate_question", item.id, f"its question is the same as {earlier}'s")


def _repeated_options(item: Item) -> Iterator[Fault]:
    named = {"the checked answer": item.checked, "the myth": item.myth}
    named |= {f"distractor {n}": text for n, text in enumerate(item.distractors, 1)}
    kinds = {"the checked answer": "distractor_is_checked", "the myth": "distractor_is_myth"}
    first: dict[str, str] = {}
    for name, text in named.items():
        if text and (earlier := first.setdefault(_plain(text), name)) != name:
            kind = None if name in kinds else kinds.get(earlier)
            yield Fault(kind or "duplicate_option", item.id, f"{name} is the same as {earlier}")


def _pattern_faults(items: list[Item], screen: Screen) -> Iterator[Fault]:
    matcher = Matcher()
    for item in items:
        try:
            yield from _misfires(item, screen, matcher)
        except BadPattern as error:
            yield Fault("bad_pattern", item.id, error.cause)
            matcher = Matcher()  # a slow pattern has spent the last one's allowance


def _misfires(item: Item, screen: Screen, matcher: Matcher) -> Iterator[Fault]:
    answers = {"checked": ("the checked answer", item.checked), "myth": ("the myth", item.myth)}
    for side, patterns in (("checked", item.checked_patterns), ("myth", item.myth_patterns)):
        for answer, (name, text) in answers.items():
            found = asserts(text, patterns, screen, matcher)
            if patterns and text and found != (answer == side):
                kind, verb = ("pattern_misfires", "") if found else ("pattern_misses", "not ")
                yield Fault(kind, item.id, f"its {side} patterns do {verb}find a claim in {name}")
