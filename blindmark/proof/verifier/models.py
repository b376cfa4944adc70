"""The table by model, the comparison of each two, and their standing side by side."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

from .agreement import agreement
from .basics import UNWORKED, Row
from .formulas import flip_test, gap_of, holm, mean
from .grades import WON, grades_of
from .measures import (
    ACCURACY,
    Readership,
    Values,
    agreement_on,
    among,
    criteria_in,
    ids_of,
    names_in,
    own_measure,
    share_of,
    weights_of,
)
from .readership import Mark, other_readers
from .readings import span
from .replies import grouped, in_study_order

MOST_COMPARED, MOST_TRIES = 20, 5
NO_DIFFERENCE = "no difference detected"
# A side's own name, its rival's, its pair and what it won.
Game = tuple[str, str, Any, float]


class Column:
    """Rows with their values, kept apart: a million tuples would take five times the room."""

    def __init__(self) -> None:
        self.rows: list[Any] = []
        self.values: list[float] = []

    def add(self, row: Any, value: float) -> None:
        self.rows.append(row)
        self.values.append(value)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[Any, float]]:
        return zip(self.rows, self.values)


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


def whole_pairs(who: Readership, values: Values) -> list[Game]:
    """What is asked of a pair as a whole, once for each of its models."""
    games: list[Game] = []
    for row, value in values.items():
        a, b = (who.study.attempts[pk].model for pk in who.study.pairs[row])
        games += [(own, other, row, value) for own, other in {a: b, b: a}.items()]
    return games


def model_figures(who: Readership) -> Row:
    found, others = figures_on(who), {}
    for each in criteria_in(who.rubric)[1:] if found["by_model"] and who.main else ():
        mark = names_in(each)[0]
        measure = own_measure(each) or share_of(f"{each['name']}: {mark}", each, [mark])
        others[each["name"]] = figures_on(who, measure)["by_model"]
    return {**found, "other_criteria": others}


def figures_on(who: Readership, other: Row | None = None) -> Row:
    """Models are compared on the main measure, and on no `other`."""
    study, replies = who.study, who.recount.replies
    is_whole = bool(other and study.preferences and other["criterion"] not in study.preferences)
    sides_of = whole_pairs if is_whole else games_in
    if study.preferences:
        measure, condition = who.measure, None
        met = sides_of(who, dict.fromkeys(study.read_pairs, 0))
        asked, within = Counter(game[0] for game in met), dict.fromkeys(game[2] for game in met)
    else:
        conditions = grouped(who.main.values() or replies, "condition")
        condition = next(iter(in_study_order(study, conditions)), None)
        within = dict.fromkeys(each.ask.pk for each in replies if each.ask.condition == condition)
        measure, met = who.measure if who.main else ACCURACY, []
        asks = (each for each in study.asks.values() if each.condition == condition)
        answering = {study.attempts[pk].model for pk in within}
        asked = Counter(a.model for a in asks if a.model in answering and study.counts(a))
    measure = other or measure

    def sides(values: Values) -> Iterable[Game]:
        if study.preferences:
            return sides_of(who, among(values, within))
        return ((study.attempts[pk].model, "", pk, v) for pk, v in values.items() if pk in within)

    rows = {name: sides(values) for name, values in who.sound(measure, within).items()}
    # To settle down for one side is to settle up for the other.
    if who.members and study.preferences and not is_whole:
        strict, lenient = list(rows["strict"]), list(rows["lenient"])
        strict[1::2], lenient[1::2] = lenient[1::2], strict[1::2]
        rows |= {"strict": strict, "lenient": lenient}
    # By reading, model and any rival. The average is the reading with no name.
    found: dict[tuple[str, str, str], Column] = defaultdict(Column)
    for name in (*rows, ""):
        for model, rival, row, value in rows[name] if name else sides(who.average(measure, within)):
            for key in {rival, ""}:
                found[name, model, key].add(row, value)
    models = sorted(sorted(asked), key=naturally)
    about = {"measure": measure, "condition": condition, "readings": list(rows)}
    about |= {"calls": who.calls, "apart": [name for name in rows if name in who.apart]}

    def table(values_of: Any) -> Row:
        cells = [
            who.spanned(
                measure, {name: values_of(name, model) for name in rows}, values_of("", model)
            )
            | {"by": {"model": model}, "asked": asked[model]}
            for model in models
        ]
        alike = are_alike(who, {model: values_of("", model) for model in models}, found)
        alike = alike and all(model != rival for model, rival, *_ in met)
        return {**about, "by": ["model"], "cells": cells, "comparable": alike}

    own = grouped((each for each in replies if each.ask.pk in within), "model").values()
    tries = (len(some) for rows in own for some in grouped(rows, "item").values())
    most = min(max(tries, default=0), MOST_TRIES) if measure is ACCURACY else 0
    compared = None
    if 1 < len(models) <= MOST_COMPARED and not other:
        marks = {reader: list(sides(values)) for reader, values in who.marks(measure).items()}
        compared = Comparison(who, about, found, marks, met).figures(sorted(models))
    return {
        "by_model": table(lambda name, model: found[name, model, ""]) if models else None,
        "versus": compared and {**about, "by": [], **compared},
        "every": {
            str(k): table(lambda name, model, k=k: every_time(who, found[name, model, ""], k))
            for k in range(2, most + 1)
        },
    }


def every_time(who: Readership, values: Column, times: int) -> list[Any]:
    """For each question tried so often, the mean product of each so many of its values."""
    chances, rows = [], {who.study.attempts[row].item: row for row, _ in values}
    for question, tries in who.by_question(values).items():
        sums = [1.0] + [0.0] * times
        for value in tries:
            sums = [1.0, *(sums[k + 1] + value * sums[k] for k in range(times))]
        if len(tries) >= times:
            chances.append((rows[question], sums[-1] / math.comb(len(tries), times)))
    return chances


def are_alike(who: Readership, values: dict[str, Column], found: Any) -> bool:
    """Whether models share nearly all their questions, or each two met about as often."""
    scored = [model for model in values if values[model]]
    if len(scored) < 2:
        return True
    if who.study.preferences:
        times = [len(found["", a, b]) for a, b in combinations(scored, 2)]
        return min(times) >= 0.95 * max(times)
    own = [set(who.by_question(values[model])) for model in scored]
    return len(set.intersection(*own)) >= 0.95 * max(map(len, own))


class Comparison:
    """Each two models. `marks` has each reader's games, and `met` all that there are to mark."""

    def __init__(
        self, who: Readership, about: Row, found: Any, marks: dict[str, list[Game]], met: list[Game]
    ) -> None:
        self.who, self.about, self.marks, self.met = who, about, marks, met
        self.means = {
            key: {question: mean(each) for question, each in who.by_question(values).items()}
            for key, values in found.items()
        }

    def rivals(self, first: str, second: str) -> tuple[str, str]:
        """Whom each is measured against: the other, a baseline that is all they met, or nobody."""
        met = {rival for model, rival, *_ in self.met if model in (first, second)}
        if len(met) == 1:
            return min(met), min(met)
        return (second, first) if met else ("", "")

    def gaps(self, models: tuple[str, str], *readings: str) -> list[float]:
        a, b = (self.means.get(key, {}) for key in zip(readings, models, self.rivals(*models)))
        return [value - b[question] for question, value in a.items() if question in b]

    def read_by(self, model: str, rival: str) -> list[Mark]:
        who = self.who
        return [
            (who.study.attempts[row[0] if rival else row].item, row, reader, value)
            for reader, games in self.marks.items()
            for own, other, row, value in games
            if (own, other) == (model, rival) and row in who.given[reader]
        ]

    def figures(self, models: list[str]) -> Row:
        # Each p is compared with the records where that can be done. Holm's follows from them.
        stated, names = self.who.study.results["versus"]["pairs"], self.about["readings"]
        margins = [{**pair["readings"], "": pair.get("average") or {}} for pair in stated]
        corrected = {n: holm([each.get(n, {}).get("p") for each in margins]) for n in (*names, "")}
        pairs = [
            self.match(two, {name: ps[at] for name, ps in corrected.items()})
            for at, two in enumerate(combinations(models, 2))
        ]
        beats = {m: {o for p in pairs if p["winner"] == m for o in p["models"]} for m in models}
        for through in models:
            beats = {m: own | beats[through] if through in own else own for m, own in beats.items()}
        below = {m: [other for other in beats[m] if m not in beats[other]] for m in models}
        above = Counter(other for each in below.values() for other in each)
        ranks = {m: [1 + above[m], len(models) - len(below[m])] for m in models}
        return {"pairs": pairs, "ranks": ranks}

    def match(self, models: tuple[str, str], corrected: Row) -> Row:
        who, margins, calls, rivals = self.who, {}, {}, self.rivals(*models)
        for name, p in corrected.items():
            gap = gap_of(self.gaps(models, name, name))
            margins[name] = {key: gap[key] for key in ("questions", "se", "p")}
            margins[name] |= {"gap": gap["mean"], "p_holm": p}
            side = "higher" if (gap["mean"] or 0) > 0 else "lower"
            calls[name] = "untested" if p is None else side if p < 0.05 else NO_DIFFERENCE
        spanned = [name for name in self.about["readings"] if name not in who.apart]
        made = {calls[name] for name in ([""] if who.calls == "average" else spanned)}
        call = (
            "untested"
            if "untested" in made
            else "readers split"
            if made - {min(made)}
            else min(made)
        )
        others, confounded = other_readers(*map(self.read_by, models, rivals))
        call = "different readers" if confounded and call != "untested" else call
        better = models[::-1] if self.about["measure"].get("lower_is_better") else models
        ends = [self.gaps(models, *each) for each in (spanned, spanned[::-1]) if who.members]
        return {
            **{"models": list(models), "by": {}, "call": call},
            "winner": dict(zip(("higher", "lower"), better)).get(call),
            "average": margins.pop("") | others,
            **{"span": span([margins[name]["gap"] for name in spanned]), "readings": margins},
            "envelope": list(map(mean, ends)) if ends and ends[0] else None,
            "baseline": rivals[0] if rivals[0] and rivals[0] == rivals[1] else None,
        }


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


def longer(who: Readership, won: Values) -> Any:
    """Wins by the longer response, in the pairs that leant either way."""
    if who.study.sealed and not who.study.source.exported:
        return UNWORKED
    lengths = {
        row: [len(who.study.attempts[pk].text) for pk in who.study.pairs[row]] for row in won
    }
    firsts = [
        (row, won[row] if a > b else 1 - won[row])
        for row, (a, b) in lengths.items()
        if a != b and won[row] != 0.5
    ]
    leads = [2 * sum(each) - len(each) for each in who.by_question(firsts).values()]
    p = flip_test(leads) if len(leads) > 1 else None
    return {"n": len(firsts), "share": who.estimate(firsts)["value"], "p": p} if firsts else None


def agreement_on_pairs(who: Readership, readers: list[str]) -> Row:
    def verdicts(row: Any) -> Row:
        given = ((reader, who.given[reader].get(row)) for reader in readers)
        return {reader: who.study.verdict_of(mark)[0] for reader, mark in given if mark}

    rows = ((" vs ".join(ids_of(who, row)), verdicts(row)) for row in who.study.read_pairs)
    criteria = criteria_in(who.rubric)
    names = grades_of(criteria[0], "a", "b") if criteria[0].get("prefer") else list(WON)
    return agreement(who.study, rows, names, readers, weights_of(who.study, criteria, None))


def standings(games: list[Game], in_a_crowd: bool = False) -> Row:
    strong, played = {} if in_a_crowd else strengths(games), defaultdict(list)
    for model, _, _, won in games:
        played[model].append(won)
    return {
        model: {"wins": won.count(1), "ties": won.count(0.5), "losses": won.count(0)}
        | {"win_rate": mean(won), "strength": strong.get(model)}
        for model, won in played.items()
    }


def graded(who: Readership, criterion: Row) -> Row:
    """The figures of a criterion that is a preference."""
    measure: Any = own_measure(criterion)
    agreed = agreement_on(who, (), criterion, names=grades_of(criterion, "a", "b"))
    stated = who.study.results["criteria"][criterion["name"]]
    return {**preference(who, measure, agreed, stated), "kind": "preference", "measure": measure}


def preference(who: Readership, measure: Row, agreed: Row, stated: Row) -> Row:
    study, own = who.study, who.own(measure)
    asks = [[study.attempts[pk] for pk in pair] for pair in study.read_pairs]
    by_condition = any(a.model == b.model and a.condition != b.condition for a, b in asks)
    shared, readings = who.readings(own), {}
    judged = {r: who.values(measure, r) for r in who.apart if r in who.active}
    rows = study.read_pairs if who.members else next(iter(shared.values()))
    read = {**(own if who.members else shared), **{r: among(v, rows) for r, v in judged.items()}}
    for reader, values in read.items():
        games = games_in(who, values, by_condition)
        found = {
            "models": standings(games, reader in who.crowd),
            "position": position(who, reader, {**own, **judged}[reader]),
        }
        readings[reader] = {"n": len(games) // 2, **found}
    bounds: dict[str, list[list[float]]] = defaultdict(list)
    in_order = ({row: each[row] for row in sorted(each)} for each in shared.values())
    for sides in zip(*(games_in(who, values, by_condition) for values in in_order)):
        bounds[sides[0][0]].append([side[3] for side in sides])
    disputed = {e["id"] for e in agreed["disagreements"]}
    average = who.average(measure, study.read_pairs)
    games = games_in(who, average, by_condition)
    rates = {m: among(at, ("win_rate", "strength")) for m, at in standings(games).items()}
    spanned = list(among(stated["readings"], who.together).values())
    by_average = who.calls == "average" and "average" in stated
    return {
        "average": {"n": len(games) // 2, "models": rates},
        "longer": longer(who, average),
        "pairs": len(study.read_pairs),
        "basis": who.basis(own),
        "agreement": agreed,
        "sides": {
            " vs ".join(ids): ids
            for ids in (ids_of(who, row) for row in study.read_pairs)
            if " vs ".join(ids) in disputed
        },
        "models": best_first(
            [stated["average"]] if by_average else spanned,
            None if by_average else stated["envelope"],
        ),
        "readings": readings,
        "span": None if who.members else span(spanned),
        "envelope": {m: [mean(map(min, won)), mean(map(max, won))] for m, won in bounds.items()},
    }


def best_first(stated: list[Row], envelope: Row | None) -> list[str]:
    """By strength if every reading has it, or else by the win rate or its envelope."""
    readings = [each["models"] for each in stated]
    names = sorted({name for each in readings for name in each})
    figures = {name: [each.get(name, {}).get("strength") for each in readings] for name in names}
    if any(None in each for each in figures.values()):
        rates = {name: [at["win_rate"]] for name, at in readings[0].items()}
        figures = {name: (rates if envelope is None else envelope).get(name, [0]) for name in names}
    return sorted(names, key=lambda name: -sum(figures[name]))
