"""The table by model, the comparison of each two, and their standing side by side."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from itertools import combinations
from typing import Any

from .agreement import agreement
from .basics import Row
from .formulas import flip_test, gap_of, holm, mean
from .grades import WON, grades_of
from .measures import ACCURACY, Readership, Values, criteria_in, weights_of
from .readings import span
from .replies import grouped, in_study_order

MOST_COMPARED = 20
NO_DIFFERENCE = "no difference detected"
# A side's own name, its rival's, its pair and what it won.
Game = tuple[str, str, Any, float]


def naturally(name: str) -> list[Any]:
    pieces = re.split(r"([0-9]{1,30})", name.casefold())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def games_in(who: Readership, values: Values, by_condition: bool = False) -> list[Game]:
    """Each pair of two different contestants, from both sides."""
    games: list[Game] = []
    for row, won in values.items():
        asks = map(who.study.attempts.__getitem__, who.study.pairs[row])
        a, b = (f"{ask.model} in {ask.condition}" if by_condition else ask.model for ask in asks)
        if a != b:
            games += [(a, b, row, won), (b, a, row, 1 - won)]
    return games


def model_figures(who: Readership) -> Row:
    study, replies = who.study, who.recount.replies
    if study.preferences:
        measure, condition = who.measure, None
        met = games_in(who, dict.fromkeys(study.read_pairs, 0))
        models, sound = {game[0] for game in met}, who.sound(measure, {game[2] for game in met})
        rows = {name: games_in(who, values) for name, values in sound.items()}
        if who.members:  # to settle a dispute down for one side is to settle it up for the other
            strict, lenient = rows.values()
            strict[1::2], lenient[1::2] = lenient[1::2], strict[1::2]
    else:
        conditions = grouped(who.main.values() or replies, "condition")
        condition = next(iter(in_study_order(study, conditions)), None)
        asks = {each.ask.pk: each.ask for each in replies if each.ask.condition == condition}
        measure, models = who.measure if who.main else ACCURACY, {a.model for a in asks.values()}
        rows = {
            name: [(asks[pk].model, "", pk, value) for pk, value in values.items()]
            for name, values in who.sound(measure, asks).items()
        }
    # By reading, model and any rival.
    found: dict[tuple[str, str, str], list[tuple[Any, float]]] = defaultdict(list)
    for name, games in rows.items():
        for model, rival, row, value in games:
            for key in {rival, ""}:
                found[name, model, key].append((row, value))
    about = {"measure": measure, "condition": condition, "readings": list(rows)}
    cells = [
        {**who.spanned({name: found[name, model, ""] for name in rows}), "by": {"model": model}}
        for model in sorted(sorted(models), key=naturally)
    ]
    compared = (
        versus(who, sorted(models), list(rows), found) if 1 < len(cells) <= MOST_COMPARED else None
    )
    return {
        "by_model": {**about, "by": ["model"], "cells": cells} if cells else None,
        "versus": compared and {**about, "by": [], **compared},
    }


def versus(who: Readership, models: list[str], readings: list[str], found: Any) -> Row:
    means = {
        key: {question: mean(each) for question, each in who.by_question(values).items()}
        for key, values in found.items()
    }

    def gaps(first: str, second: str, reading: str, other: str) -> list[float]:
        a, b = (
            means.get((name, model, rival if who.paired else ""), {})
            for name, model, rival in ((reading, first, second), (other, second, first))
        )
        return [value - b[question] for question, value in a.items() if question in b]

    # Each p is compared with the records where that can be done. Holm's follows from them.
    stated = [pair["readings"] for pair in who.study.results["versus"]["pairs"]]
    corrected = {name: holm([each[name]["p"] for each in stated]) for name in readings}
    pairs, won, lost = [], Counter[str](), Counter[str]()
    for at, (first, second) in enumerate(combinations(models, 2)):
        margins, calls = {}, set()
        for name in readings:
            gap, p = gap_of(gaps(first, second, name, name)), corrected[name][at]
            margins[name] = {key: gap[key] for key in ("questions", "se", "p")}
            margins[name] |= {"gap": gap["mean"], "p_holm": p}
            side = "higher" if (gap["mean"] or 0) > 0 else "lower"
            calls.add("untested" if p is None else side if p < 0.05 else NO_DIFFERENCE)
        call = (
            "untested"
            if "untested" in calls
            else "readers split"
            if len(calls) > 1
            else calls.pop()
        )
        winner = {"higher": first, "lower": second}.get(call)
        if winner:
            won[winner] += 1
            lost[second if winner == first else first] += 1
        ends = [gaps(first, second, *each) for each in (readings, readings[::-1]) if who.members]
        pairs.append({
            "models": [first, second], "by": {}, "call": call, "winner": winner,
            "span": span([each["gap"] for each in margins.values()]), "readings": margins,
            "envelope": list(map(mean, ends)) if ends and ends[0] else None,
        })  # fmt: skip
    return {"pairs": pairs, "ranks": {m: [1 + lost[m], len(models) - won[m]] for m in models}}


def strengths(games: list[Game]) -> dict[str, float]:
    """Bradley and Terry's, as centred logs. There are none unless wins lead from each to all."""
    wins: dict[str, dict[str, float]] = {game[0]: defaultdict(float) for game in games}
    for model, rival, _, won in games:
        wins[model][rival] += won
    for forwards in (True, False):
        reached = list(wins)[:1]
        for model in reached:
            beaten = (r for r in wins[model] if (wins[model][r] if forwards else wins[r][model]))
            reached += [rival for rival in beaten if rival not in reached]
        if len(reached) < len(wins) or not wins:
            return {}
    power = dict.fromkeys(wins, 1.0)
    for _ in range(20_000):
        moved = 0.0
        for model, beat in wins.items():
            up = sum(n * power[r] / (power[model] + power[r]) for r, n in beat.items())
            down = sum(wins[r][model] / (power[model] + power[r]) for r in beat)
            step = math.sqrt(up / down / power[model])  # half a step, which cannot overshoot
            power[model], moved = power[model] * step, max(moved, abs(step - 1))
        if moved < 1e-15:
            break
    centre = mean(map(math.log, power.values()))
    return {model: math.log(each) - centre for model, each in power.items()}


def position(who: Readership, reader: str, won: Values) -> Row | None:
    """Wins by the side that was shown first."""
    lefts = ((row, who.study.verdict_of(who.given[reader].get(row))[1]) for row in won)
    firsts = [(row, won[row] if left == "a" else 1 - won[row]) for row, left in lefts if left]
    leads = [2.0 * sum(each) - len(each) for each in who.by_question(firsts).values()]
    counts = Counter(won for _, won in firsts)
    found = {"first": counts[1], "second": counts[0], "ties": counts[0.5], "questions": len(leads)}
    share = who.estimate(each for each in firsts if each[1] != 0.5)["value"]
    p = flip_test(leads) if len(leads) > 1 else None
    return {**found, "share": share, "p": p} if firsts else None


def ids_of(who: Readership, row: Any) -> list[str]:
    return [who.study.attempts[pk].id for pk in who.study.pairs[row]]


def agreement_on_pairs(who: Readership, readers: list[str]) -> Row:
    def verdicts(row: Any) -> Row:
        given = ((reader, who.given[reader].get(row)) for reader in readers)
        return {reader: who.study.verdict_of(mark)[0] for reader, mark in given if mark}

    rows = ((" vs ".join(ids_of(who, row)), verdicts(row)) for row in who.study.read_pairs)
    criteria = criteria_in(who.rubric)
    names = grades_of(criteria[0], "a", "b") if criteria[0].get("prefer") else list(WON)
    return agreement(who.study, rows, names, readers, weights_of(who.study, criteria, None))


def standings(games: list[Game]) -> Row:
    strong, played = strengths(games), defaultdict(list)
    for model, _, _, won in games:
        played[model].append(won)
    return {
        model: {"wins": won.count(1), "ties": won.count(0.5), "losses": won.count(0)}
        | {"win_rate": mean(won), "strength": strong.get(model)}
        for model, won in played.items()
    }


def preference(who: Readership) -> Row:
    study, own = who.study, who.own(who.measure)
    asks = [[study.attempts[pk] for pk in pair] for pair in study.read_pairs]
    by_condition = any(a.model == b.model and a.condition != b.condition for a, b in asks)
    shared, agreed = who.readings(own), agreement_on_pairs(who, who.everyone)
    readings = {}
    for reader, values in (own if who.members else shared).items():
        games = games_in(who, values, by_condition)
        found = {"models": standings(games), "position": position(who, reader, own[reader])}
        readings[reader] = {"n": len(games) // 2, **found}
    bounds: dict[str, list[list[float]]] = defaultdict(list)
    in_order = ({row: each[row] for row in sorted(each)} for each in shared.values())
    for sides in zip(*(games_in(who, values, by_condition) for values in in_order)):
        bounds[sides[0][0]].append([side[3] for side in sides])
    stated, disputed = study.results["preference"], {e["id"] for e in agreed["disagreements"]}
    return {
        "pairs": len(study.read_pairs),
        "basis": who.basis(own),
        "agreement": agreed,
        "sides": {
            " vs ".join(ids): ids
            for ids in (ids_of(who, row) for row in study.read_pairs)
            if " vs ".join(ids) in disputed
        },
        "models": best_first(stated),
        "readings": readings,
        "span": None if who.members else span(list(stated["readings"].values())),
        "envelope": {m: [mean(map(min, won)), mean(map(max, won))] for m, won in bounds.items()},
    }


def best_first(stated: Row) -> list[str]:
    """By strength if every reading has it, or else by the envelope of the win rate."""
    readings = [each["models"] for each in stated["readings"].values()]
    names = sorted({name for each in readings for name in each})
    figures = {name: [each.get(name, {}).get("strength") for each in readings] for name in names}
    if any(None in each for each in figures.values()):
        figures = {name: stated["envelope"].get(name, [0]) for name in names}
    return sorted(names, key=lambda name: -sum(figures[name]))
