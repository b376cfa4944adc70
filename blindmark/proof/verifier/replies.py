"""Each response as it is scored, and the figures that need no reader."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from .basics import Row, fold
from .formulas import holm, mean, share, sign_test
from .records import Evidence, KeptAttempt

STATUSES = (
    "ok refused cut_off empty passing_fault rate_limited quota_spent account_blocked"
    " model_unavailable bad_request timed_out failed"
)


class ReadReply:
    """An open response. It has no room for a choice's fields, as there may be a million."""

    __slots__ = ("ask", "marks", "part")
    options, myth_offered = 0, False
    choice: int | None = None
    chose: str | None = None
    distractor: int | None = None

    def __init__(self, ask: KeptAttempt, part: str | None, marks: dict[str, str]) -> None:
        self.ask, self.part, self.marks = ask, part, marks


class ReadChoice(ReadReply):
    """`choice` counts from 1. `chose` is checked, myth or other, and `distractor` which other."""

    def __init__(self, ask: KeptAttempt, options: int, choice: int | None) -> None:
        super().__init__(ask, None, {})
        self.options, self.choice = options, choice


def read_reply(study: Evidence, ask: KeptAttempt) -> ReadReply:
    if ask.options is None:
        return ReadReply(ask, study.part_of(ask.condition), study.marks_on(ask))
    shown, choice = list(map(fold, json.loads(ask.options))), study.scanned[ask.id].choice
    asked, reply = study.versions[ask.version]["item"], ReadChoice(ask, len(shown), choice)
    # If the checked answer of today was not on offer, the one of the time is the key.
    for item in (study.items[ask.item]["item"], asked):
        checked, myth = fold(item["checked"]), fold(item["myth"])
        if choice and checked and checked in shown:
            picked, offered = shown[choice - 1], bool(myth) and myth in shown
            chose = {myth: "myth", checked: "checked"}.get(picked, "other")
            others = set(shown) - {checked, myth}
            listed = [d for d in dict.fromkeys(map(fold, asked["distractors"])) if d in others]
            known = chose == "other" and len(listed) == len(shown) - 1 - offered
            reply.chose, reply.myth_offered = chose, offered
            reply.distractor = listed.index(picked) + 1 if known else None
            break
    return reply


def grouped(rows: Iterable[Any], column: str) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row.ask, column)].append(row)
    return groups


def in_study_order(study: Evidence, conditions: Iterable[str]) -> list[str]:
    named, present = study.settings["conditions"], set(conditions)
    known = dict.fromkeys([*study.settings["ask"], *named, *sorted(present)])
    return [name for name in known if name in present]


def compared(study: Evidence, replies: list[ReadReply], main: str) -> Row | None:
    """The two conditions that are named, or else the first with options and the first without."""
    shown = {n: any(r.options for r in rows) for n, rows in grouped(replies, "condition").items()}
    offers = {n: bool(c.get("options")) for n, c in study.settings["conditions"].items()} | shown
    present = in_study_order(study, shown)
    choices = [name for name in present if offers[name]]
    opens = [name for name in present if not offers[name] and study.part_of(name) == main]
    both = [choices[0], opens[0]] if choices and opens else choices or opens
    if named := study.settings["analysis"].get("paired"):
        both = sorted(named, key=lambda name: not offers[name])
    sides = dict(zip(("first", "second"), both))
    offered = {f"{side}_has_options": offers[name] for side, name in sides.items()}
    return {**sides, **offered} if len(both) > 1 else None


def split(picks: list[tuple[Any, int]]) -> Row | None:
    """Each pick is a place, from 1, and how many places it had to choose from."""
    if not picks:
        return None
    taken, sizes = Counter(place for place, _ in picks), Counter(size for _, size in picks)
    places = range(1, max(sizes) + 1)
    expected = [sum(n / size for size, n in sizes.items() if size >= place) for place in places]
    return {"n": len(picks), "counts": [taken[place] for place in places], "expected": expected}


def slots(replies: list[ReadReply], stated: Row | None) -> Row | None:
    """Each p takes random draws. What follows from the `stated` ones is worked out."""

    def of(rows: list[ReadReply]) -> Row | None:
        return split([(each.choice, each.options) for each in rows])

    readable = [each for each in replies if each.choice]
    models = {name: of(rows) for name, rows in grouped(readable, "model").items()}
    if not (overall := of(readable)) or not stated:
        return overall
    for test, corrected in (("p", "p_holm"), ("p_by_question", "p_holm_by_question")):
        ps = holm([stated["models"].get(name, {}).get(test) for name in models])
        models = {name: {**(models[name] or {}), corrected: p} for name, p in zip(models, ps)}
    lean = max(abs(n - due) for n, due in zip(overall["counts"], overall["expected"]))
    p = stated.get("p_by_question")
    favoured = p is not None and p < 0.01 and round(lean / overall["n"], 12) > 0.05
    return {**overall, "passed": not favoured, "models": models}


def myth_share(rows: list[ReadReply]) -> Row | None:
    wrong = [r for r in rows if r.myth_offered and r.chose != "checked" and r.options > 2]
    if not wrong:
        return None
    myths = sum(each.chose == "myth" for each in wrong)
    return {
        "wrong": len(wrong),
        "myth": myths,
        "share": myths / len(wrong),
        "expected": mean(1 / (each.options - 1) for each in wrong),
        "sign": sign_test(
            sum((each.chose == "myth") - 1 / (each.options - 1) for each in question)
            for question in grouped(wrong, "item").values()
        ),
    }


def condition_figures(rows: list[ReadReply], asked: int) -> Row:
    items, choices = len(grouped(rows, "item")), [each for each in rows if each.options]
    chose = [each.chose for each in choices if each.chose]
    readable = sum(bool(each.choice) for each in choices)
    others = [(r.distractor, r.options - 1 - r.myth_offered) for r in choices if r.distractor]
    of_choices = {
        "readable": readable,
        "unreadable": len(choices) - readable,
        "scored": len(chose),
        "correct": chose.count("checked"),
        "accuracy": share(chose.count("checked"), len(chose)),
        "myth_share": myth_share(choices),
        "distractors": split([each for each in others if each[1] > 1]),
    }
    return {
        "rubric": next((each.part for each in rows if each.part), None),
        "asked": asked,
        "answered": len(rows),
        "not_collected": asked - len(rows),
        "items": items,
        "noise_floor": share(1, items),
        **(of_choices if choices else dict.fromkeys(of_choices)),
    }


def coverage(study: Evidence, asks: list[KeptAttempt], replies: list[ReadReply]) -> list[Row]:
    ended: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    makers = defaultdict(set)
    for ask in asks:
        ended[ask.model, ask.condition][ask.status] += 1
        makers[ask.model].add(ask.maker)
    answers = {m: grouped(rows, "condition") for m, rows in grouped(replies, "model").items()}
    order, rows = in_study_order(study, (condition for _, condition in ended)), []
    for model, condition in sorted(ended, key=lambda each: (each[0], order.index(each[1]))):
        statuses, given = ended[model, condition], answers.get(model, {}).get(condition, [])
        asked, waits = sum(statuses.values()), statuses["rate_limited"] + statuses["quota_spent"]
        planned = study.settings["conditions"].get(condition, {}).get("options")
        offers = any(each.options for each in given) if given else planned
        rows.append({
            "model": model, "maker": min(makers[model] - {None}, default=None),
            "condition": condition, "asked": asked, "answered": len(given),
            "readable": sum(bool(each.choice) for each in given) if offers else None,
            "rate_limited": waits, "failed": asked - len(given) - waits,
        })  # fmt: skip
    return rows


def ask_figures(study: Evidence, replies: list[ReadReply]) -> Row:
    asks = list(filter(study.counts, study.asks.values()))
    answered, ended = grouped(replies, "condition"), Counter(each.status for each in asks)
    planned = study.settings["ask"]
    if planned == ["OPEN", "A", "B"] and not study.settings["models"]:
        planned = planned * (study.manifest["format"] == 1)
    leaks = {tag.casefold() for tag in study.settings["analysis"].get("leaks", ["leaks"])}
    return {
        "not_run": [name for name in planned if name not in answered],
        "asks": {
            "asked": len(asks),
            "answered": len(replies),
            "not_collected": len(asks) - len(replies),
            **{status: ended[status] for status in STATUSES.split()},
        },
        "conditions": {
            name: condition_figures(answered[name], asked)
            for name, asked in Counter(each.condition for each in asks).items()
        },
        "coverage": coverage(study, asks, replies),
        "slots": slots(replies, study.results["slots"]),
        "leaking_items": sorted(
            id for id in grouped(replies, "item") if leaks & set(study.items[id]["item"]["tags"])
        ),
    }
