"""What a model judge adds to a person's sample, and whether it can stand in for a person."""

from __future__ import annotations

import math
from collections import Counter
from statistics import median, pstdev, variance
from typing import Any

from .basics import UNWORKED, Row
from .bench import seen_before
from .drift import foreknown
from .formulas import cohen_kappa, mean, student_cdf
from .measures import Readership, Values, among, criteria_in

Z = 1.959964
FEWEST, FEWEST_OF_A_KIND = 30, 5


def is_chosen(who: Readership, person: Values, judge: Values) -> bool:
    """Whether the judge's marks on a person's rows differ from those on the rest, at p < 0.001."""
    n = len(judge.keys() & person)
    if n in (0, len(judge)):
        return False
    weights = {row: 1 / n if row in person else 1 / (n - len(judge)) for row in judge}
    centre = mean(judge.values())
    terms = {row: weights[row] * (f - centre) for row, f in judge.items()}
    se = math.hypot(*map(math.fsum, who.by_question(terms.items()).values()))
    se = max(se, pstdev(judge.values()) * math.hypot(*weights.values()), 1e-9)
    return abs(math.fsum(terms.values())) > 3.290527 * se


def assisted(who: Readership, person: Values, judge: Values, stated: Row, declared: bool) -> Row:
    """PPI++, with errors clustered by question. The person's own figure where that is safer."""
    own, (low, high) = who.estimate(person.items(), who.measure), who.measure["ends"]
    found = {**own, "labelled": len(person), "unlabelled": len(who.main) - len(person)}
    found |= {"measure": who.measure, "weight": None, "worth": None, "own": own}
    if len(person) < FEWEST or len(judge) < 0.95 * len(who.main):
        return {**found, "value": None, "se": None}
    if declared and is_chosen(who, person, judge):
        return {**found, "value": None, "se": None}
    if stated["value"] is None:  # the analysis alone judges whether the sample was fair
        return {**found, "value": UNWORKED, "se": None}
    judged = {row: judge.get(row, (low + high) / 2) for row in who.main}
    unusual = len(person) - max(Counter(person.values()).values())
    disputed = sum(value != judged[row] for row, value in person.items())
    if min(own["questions"], unusual) < FEWEST_OF_A_KIND:
        return found
    unread, centre = among(judged, judged.keys() - person), mean(judged[row] for row in person)
    together = mean((y - own["value"]) * (judged[row] - centre) for row, y in person.items())
    spread = (1 + len(person) / len(unread)) * variance(judged.values())
    weight = min(1.0, max(0.0, together / spread)) if spread else 0.0
    errors = {row: y - weight * judged[row] for row, y in person.items()}
    value, terms = 0.0, []
    for part in (errors, {row: weight * f for row, f in unread.items()}):
        value += (average := mean(part.values()))
        terms += [(row, (each - average) / len(part)) for row, each in part.items()]
    unseen = 2**0.5 * weight * (high - low) / len(person) if disputed < FEWEST_OF_A_KIND else 0
    se = math.hypot(unseen, *map(math.fsum, who.by_question(terms).values()))
    if (most := round(max(person.values()), 12)) > high:  # a total has no top
        high = 2 * most
    value, *interval = (min(high, max(low, value + z * se)) for z in (0, -Z, Z))
    found |= {"value": value, "interval": interval, "se": se, "weight": weight}
    return {**found, "worth": round(len(person) * (own["se"] / se) ** 2)}


def trial(who: Readership, judge: Row, people: dict[str, Row], epsilon: float) -> Row | None:
    """Each person is left out in turn, and set against the judge at matching the others."""
    contests, on_a_scale = {}, criteria_in(who.rubric)[0].get("scale")

    def distance(mark: str, others: list[str]) -> float:
        return sum((int(mark) - int(each)) ** 2 if on_a_scale else mark != each for each in others)

    for name, marks in people.items():
        leads = []
        for row in marks.keys() & judge.keys():
            others = [each[row] for other, each in people.items() if other != name and row in each]
            lead = distance(judge[row], others) - distance(marks[row], others)
            if others:
                leads.append((row, (lead > 0) - (lead < 0)))
        found = who.estimate(leads)
        if (questions := found["questions"]) >= FEWEST:
            se, over = (
                found["se"] * math.sqrt(questions / (questions - 1)),
                found["value"] - epsilon,
            )
            contests[name] = {
                **{"n": len(leads), "questions": questions},
                "advantage": mean(lead <= 0 for _, lead in leads),
                "p": student_cdf(over / se, questions - 1) if se > 1e-12 else float(over >= 0),
            }
    if not contests:
        return None
    # Benjamini and Yekutieli's correction.
    ps = sorted(each["p"] for each in contests.values())
    step = 0.05 / len(ps) / sum(1 / rank for rank in range(1, len(ps) + 1))
    limit = max((p for rank, p in enumerate(ps, 1) if p <= rank * step), default=-1)
    winning_rate = mean(p <= limit for p in ps)
    return {
        "advantage": mean(each["advantage"] for each in contests.values()),
        **{"winning_rate": winning_rate, "passed": winning_rate >= 0.5},
        "people": {name: {**each, "won": each["p"] <= limit} for name, each in contests.items()},
    }


def leans(who: Readership, name: str, judge: Values, person: Values) -> Row:
    """A lean is the judge's value less the person's. Side by side, each side of a pair has one."""
    study, shared = who.study, [row for row in person if row in judge]
    typical = median(len(each.ask.text) for each in who.main.values())
    # Each one's attempt, its lean, its length less the usual or its rival's, and if it came first.
    sides: list[Any] = []
    for row in shared:
        lean = judge[row] - person[row]
        if who.paired:
            a, b = (study.attempts[pk] for pk in study.pairs[row])
            more, left = len(a.text) - len(b.text), study.verdict_of(who.given[name][row])[1]
            sides += [(a, lean, more, left == "a"), (b, -lean, -more, left == "b")]
        else:
            ask = study.attempts[row]
            sides.append((ask, lean, len(ask.text) - typical or -1, False))

    def gap(rows: list[Any]) -> Row | None:
        return who.gap((side[0].pk, side[1]) for side in rows) if rows else None

    def recall(mark: int) -> Row | None:
        hits = [judge[row] == mark for row in shared if person[row] == mark]
        is_a_rate = not who.paired and who.measure["ends"] == [0, 1]
        is_a_rate &= all({judge[row], person[row]} <= {0, 1} for row in shared)
        return {"n": len(hits), "value": mean(hits)} if hits and is_a_rate else None

    longer, shorter = ([side for side in sides if sign * side[2] > 0] for sign in (1, -1))
    length = None
    if all(len({side[0].item for side in rows}) > 1 for rows in (longer, shorter)):
        apart = mean(side[1] for side in longer) - mean(side[1] for side in shorter)
        length = {"n": len(longer), "others": len(shorter), "value": apart}
    models = {side[0].model for side in sides}
    return {
        **{"n": len(shared), "sensitivity": recall(1), "specificity": recall(0)},
        # The analysis measures a response without what an export would withhold from it.
        "length": UNWORKED if study.sealed and not study.source.exported else length,
        "overall": None if who.paired else gap(sides),
        "models": {m: gap([side for side in sides if side[0].model == m]) for m in models},
        "side": gap([side for side in sides if side[3]]),
    }


def substitution(who: Readership, name: str, people: list[str], values: dict[str, Values]) -> Row:
    def marks(reader: str) -> dict[Any, Any]:
        if who.each_check is not None:
            checks = who.each_check.items()
            return {key: e[reader] for key, e in checks if reader in e and key[0] in unseen[reader]}
        given = among(unseen[reader], who.study.read_pairs or who.main).items()
        return {row: who.study.verdict_of(m)[0] if who.paired else m.mark for row, m in given}

    # Marks that were looked at before a version was written are no test of it.
    study, recorded = who.study, any(each["reader"] == name for each in who.study.taken_up)
    before = seen_before(study, name, study.version_of(name)) if recorded else 0
    unseen = {r: {row: m for row, m in who.given[r].items() if m.pk > before} for r in people}
    unseen[name] = who.given[name]
    values = values | {person: among(values[person], unseen[person]) for person in people}
    judge, given = marks(name), {person: marks(person) for person in people}
    epsilon = who.study.settings["analysis"].get("epsilon", 0.1)
    overlapping = (person for person in people if values[person].keys() & values[name].keys())
    about = {
        **{"measure": who.measure, "epsilon": epsilon},
        "against": {
            person: leans(who, name, values[name], values[person]) for person in overlapping
        },
    }
    if not (found := trial(who, judge, given, epsilon)):
        untested = dict.fromkeys(("advantage", "winning_rate", "passed", "guard"))
        return {**about, **untested, "people": {}}
    used = Counter(mark for each in given.values() for mark in each.values())
    commonest = max(sorted(used), key=used.__getitem__)
    idle = trial(who, dict.fromkeys(judge, commonest), given, epsilon) or {}
    guard = {"mark": commonest, "advantage": idle["advantage"], "passed": idle["passed"]}
    return {**about, **found, "guard": guard, "passed": None if idle["passed"] else found["passed"]}


def judge_figures(who: Readership) -> Row:
    by_models = {r: [bool(mark.judge) for mark in who.given[r].values()] for r in who.active}
    judges = sorted((r for r in by_models if all(by_models[r])), key=lambda r: -len(by_models[r]))
    people = [reader for reader in by_models if judges and not any(by_models[reader])]
    rows, stated = who.study.read_pairs or who.main, who.study.results["assisted"]
    values = {reader: among(who.values(who.measure, reader), rows) for reader in judges + people}
    sampled = [person for person in people if len(values[person]) < len(rows) and not who.paired]
    declared = [r for r in sampled if all(mark.entry is None for mark in who.given[r].values())]

    def predictions(person: str) -> Values:
        judged = values[judges[0]]
        unfit = among(judged, foreknown(who, person, judges[0]))
        return {**judged, **dict.fromkeys(unfit, mean(unfit.values()) if unfit else 0)}

    return {
        "blinding": blinding(who),
        "assisted": {
            person: assisted(
                who, values[person], predictions(person), stated[person], person in declared
            )
            | {"judge": judges[0]}
            for person in sampled
        },
        "substitution": {
            name: substitution(who, name, people, values) for name in judges if people
        },
    }


def blinding(who: Readership) -> Row:
    """For each reader who guessed at the models: Bang's index for each, and James's."""
    study, found = who.study, {}
    for sheet in (event["data"] for event in study.happened("guess_sheet")):
        models, said = sheet["models"], dict[str, Any]()
        for event in study.happened("guesses"):
            said.update(
                event["data"]["guesses"] if event["data"]["reader"] == sheet["reader"] else {}
            )
        made = [(study.attempts[sheet["attempts"][t]].model, g) for t, g in said.items() if g]
        sure = Counter(each for each in made if each[1] != "don't know")
        scores = {
            model: [
                1 if guess == model else -(guess in models) / (len(models) - 1)
                for true, guess in made
                if true == model
            ]
            for model in models
        }
        each = {model: mean(given) if given else None for model, given in scores.items()}
        kappa = cohen_kappa([[sure[a, b] for b in models] for a in models], 0, range(len(models)))
        if made:
            unsure = 1 - sum(sure.values()) / len(made)
            james = None if kappa is None else (1 + unsure - (1 - unsure) * kappa) / 2
            found[sheet["reader"]] = {
                **{"n": len(made), "unsure": len(made) - sum(sure.values()), "models": each},
                "right": sum(sure[model, model] for model in models),
                "index": None if None in each.values() else mean(v or 0 for v in each.values()),
                "james": james if sure else 1.0,
            }
    return found
