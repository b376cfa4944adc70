"""Which headline rule holds, by the figures that the other modules account for."""

from __future__ import annotations

import ast
import operator
import re
from typing import Any

from .basics import UNWORKED, Row
from .measures import Readership, among, average_scores, basis_of, mean_by_row, settled_scores
from .readings import Scores, span

SPELLINGS = {"&&": " and ", "||": " or ", "!==": "!=", "===": "==", "!": " not "}
SPELLINGS |= {"true": "True", "false": "False"}
OPERATIONS = {
    **{"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "USub": "neg", "Not": "not_"},
    **{"Eq": "eq", "NotEq": "ne", "Lt": "lt", "LtE": "le", "Gt": "gt", "GtE": "ge"},
}
SLOT_SENTENCE = (
    "No headline: the models favoured an option's position in the list, so the "
    "multiple-choice scores may not show what they know."
)


def worth(node: Any, names: Row) -> Any:
    """A rule is a stranger's text, so it is walked, and never run."""

    def done(operation: ast.AST, *values: Any) -> Any:
        return getattr(operator, OPERATIONS[type(operation).__name__])(*values)

    if isinstance(node, ast.Name):
        return names[node.id]
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        key = node.attr if isinstance(node, ast.Attribute) else node.slice.value  # type: ignore[attr-defined]
        figure = (worth(node.value, names) or {}).get(key)
        return round(figure, 12) if isinstance(figure, float) and abs(figure) > 1e-6 else figure
    if isinstance(node, ast.BoolOp):
        values = (worth(each, names) for each in node.values)
        return all(values) if isinstance(node.op, ast.And) else any(values)
    if isinstance(node, ast.Compare):
        sides = [worth(each, names) for each in (node.left, *node.comparators)]
        return all(map(done, node.ops, sides, sides[1:]))
    if isinstance(node, ast.BinOp):
        return done(node.op, worth(node.left, names), worth(node.right, names))
    if isinstance(node, ast.UnaryOp):
        return done(node.op, worth(node.operand, names))
    return float(node.value)


def holds(when: str, names: Row) -> bool:
    spelt = r"""("[^"]*"|'[^']*')|&&|\|\||!==|===|!(?!=)|\btrue\b|\bfalse\b"""
    python = re.sub(spelt, lambda found: found[1] or SPELLINGS[found[0]], when)
    try:
        return bool(worth(ast.parse(f"({python}\n)", mode="eval").body, names))
    except (TypeError, KeyError, ArithmeticError):
        return False


def by_both_tests(figures: Row) -> Row:
    """The built-in rules go by the larger p of the sign and sign-flip tests."""
    pooled, sign, flip = figures["pooled"], figures["sign"], figures["flip"]
    if not pooled:
        return figures
    higher = pooled["gap"] > 1e-12 and flip["mean"] > 1e-12 and sign["higher"] > sign["lower"]
    p = max(sign["p"], flip["p"]) if higher and flip["p"] is not None else 1.0
    return {**figures, "sign": {**sign, "p": p}}


def mirrored(figures: Row) -> Row:
    """With the second condition first."""
    pooled, sign, flip = figures["pooled"], figures["sign"], figures["flip"]
    return {
        **figures,
        "pooled": {**pooled, "gap": -pooled["gap"]},
        "sign": {**sign, "higher": sign["lower"], "lower": sign["higher"]},
        "flip": {**flip, "mean": -flip["mean"]},
    }


def end_of(spans: Any, end: int) -> Any:
    if isinstance(spans, dict):
        return {name: end_of(inner, end) for name, inner in spans.items()}
    return spans and spans[end]


def by_name(results: Row) -> Row:
    """For each reading, the figures that a rule finds under a name of the study's own."""
    found: Row = {}

    def add(reading: str, group: str, name: str, figures: Row) -> None:
        ends = dict(zip(("low", "high"), figures["interval"] or (None, None)))
        numbers = {key: figures.get(key) for key in ("value", "win_rate", "strength")}
        found.setdefault(reading, {}).setdefault(group, {})[name] = {**numbers, **ends}

    for group in ("criteria", "rates"):
        for name, figure in results.get(group, {}).items():
            for reading, each in () if "models" in figure else figure["readings"].items():
                add(reading, group, name, each)
    for reading, each in (results.get("preference") or {}).get("readings", {}).items():
        for name, standing in each["models"].items():
            add(reading, "preference", name, standing)
    return found


def weighed(who: Readership, scores: list[Scores]) -> tuple[Row, list[Scores]]:
    """The readings that the rules go by: on a scale the numbers given, and in a pool its two."""
    study, measure, results = who.study, who.measure, who.study.results
    by_average = who.calls == "average" and "headline" not in study.manifest["study_file"]
    on_a_scale = measure["kind"] == "mean" and "headline" not in study.manifest["study_file"]
    if on_a_scale and any(first in who.main for first, _ in who.both_ways):
        (low, high), readings = measure["ends"], who.readings(who.own(measure))
        if by_average:
            readings = {"average": mean_by_row(who.marks(measure).values())}
        shares = (
            {k: (v - low) / (high - low) for k, v in each.items()} for each in readings.values()
        )
        rows = {name: who.scores(each, {}) for name, each in zip(readings, shares)}
    elif by_average:
        rows = {"average": average_scores(who)}
    elif results.get("pool"):
        rows = settled_scores(who)
        if results["pool"]["comparison"]:
            return results["pool"]["comparison"], list(rows.values())
    else:
        return among(results["readings"], who.together), scores
    return {name: who.recount.figures(each) for name, each in rows.items()}, list(rows.values())


def headline(who: Readership, scores: list[Scores]) -> Any:
    study, results = who.study, who.study.results
    rules, paired, pool = study.settings["headline"], results["paired"], results.get("pool")
    own = "headline" in study.manifest["study_file"]
    readings, scores = weighed(who, scores)
    if any(each.get("flip") and each["flip"]["p"] is UNWORKED for each in readings.values()):
        return UNWORKED
    needs_marks = not (paired and paired["second_has_options"])
    none: Row = dict.fromkeys(("rule", "when", "sentence", "ends", "uncorrected"))
    if results["slots"] and not results["slots"]["passed"]:
        return {**none, "rule": "slot-warning", "when": UNWORKED, "sentence": SLOT_SENTENCE}
    basis = basis_of(pool["rows"], pool["rows"] + pool["pending"]) if pool else results.get("basis")
    unread = (who.main and not results["agreement"]["n"]) or (basis and not basis["enough"])
    if (needs_marks and unread and "average" not in readings) or not (
        own or next(iter(readings.values()))["pooled"]
    ):
        return none

    named, ends = by_name(results), who.recount.ends(scores)

    def fired(figures: Row, as_worded: bool = own) -> Row:
        figures = figures if as_worded else {r: by_both_tests(f) for r, f in figures.items()}
        every = {
            r: {**f, **named.get(r, {})} for r, f in {**results["readings"], **figures}.items()
        }
        spans = span([every[name] for name in figures])
        names = {**every, "readings": every, "agreement": results["agreement"]}
        names |= {"lowest": end_of(spans, 0), "highest": end_of(spans, 1)}
        return next((each for each in rules if holds(each["when"], names)), {})

    drawn = any(re.search("low\\b|high\\b|at_or_below|interval", each["when"]) for each in rules)
    too_long = any(each["flip"] and each["flip"]["p"] is UNWORKED for each in ends)
    at_ends: Any = UNWORKED
    if any(re.search(r"(criteria|rates|preference)['\"\]\s]*[.\[]", e["when"]) for e in rules):
        at_ends = None
    elif not (drawn or (too_long and not own)):
        at_ends = [fired(dict.fromkeys(readings, end)).get("id") for end in ends]
    rule, worded = fired(readings), fired(readings, True)
    if not rule:
        return {**none, "ends": at_ends}
    sentence = rule["say"]
    if rule["id"] == "reversed" and not own:
        mirror = fired({name: mirrored(each) for name, each in readings.items()}) or rule
        sentence = mirror["say"].replace("higher", "lower")
    if paired:
        first, second = f"in {paired['first']}", f"in {paired['second']}"
        if paired["first_has_options"] != paired["second_has_options"]:
            first, second = f"with options ({first[3:]})", f"without them ({second[3:]})"
        if not needs_marks or "average" in readings:
            sentence = sentence.replace(", whichever reader's marks are used", "")
        sentence = sentence.replace("{first}", first).replace("{second}", second)
    found = {"rule": rule["id"], "when": rule["when"], "sentence": sentence, "ends": at_ends}
    return {**found, "uncorrected": None if worded == rule else worded.get("id")}
