"""Each version of each judge, and each metric, against the people."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from itertools import groupby
from typing import Any

from .agreement import agreement
from .basics import Row
from .formulas import mean
from .grades import grades_of
from .measures import Readership, criteria_in, names_in, weights_of
from .readings import Recount
from .records import Evidence, KeptMark, Scan, by_reader, row_of, rows_named
from .replies import read_reply
from .reuse import round_at

Points = list[tuple[float, float]]


def still_fits(study: Evidence, mark: KeptMark) -> bool:
    """Whether the rubric has kept each option that a mark chose."""
    rubric = study.settings["rubrics"][study.part_of(study.attempts[mark.attempt].condition)]
    answers = study.answers_of(mark)
    for place, each in enumerate(() if rubric.get("side_by_side") else criteria_in(rubric)):
        given = answers.get(each["name"], [] if place or not mark.mark else mark.mark)
        if each.keys() & {"marks", "scale", "ticks"}:
            names = {*names_in(each), *["none"] * bool(each.get("ticks"))}
            if names and not names.issuperset([given] if isinstance(given, str) else given):
                return False
    return True


def with_pilots(study: Evidence, judge: str = "", version: int = 1) -> Readership:
    """The same records with no row left to a pilot, and this version of a judge as the present."""
    other = Evidence(study.source, study.shelf)
    vars(other).update({name: getattr(study, name) for name in (*vars(other), "results", "issued")})
    other.piloted, other.scanned = set(), defaultdict(lambda: Scan(None, None, None, False))
    other.taken_up = [{"reader": judge, "version": version, "after": 2**62}, *study.taken_up]
    given = (mark for own in other.standing.values() for mark in own.values())
    other.standing = by_reader(mark for mark in given if still_fits(other, mark))
    replies = [read_reply(other, each) for each in other.responses if each.options is None]
    return Readership(Recount(other, replies, study.settings["rubric"], {}))


def marks_in_view(study: Evidence, who: Readership, people: list[str]) -> list[KeptMark]:
    """Those of pilots that are over or handed in, and those that a look has shown."""
    seen = max((look["data"]["marks"] for look in study.happened("look")), default=0)
    shown = max((look["data"].get("round", 1) for look in study.happened("look")), default=1)
    rows = {row for start in study.happened("pilot") for row in rows_named(start)}
    for start in study.happened("pilot")[len(study.happened("pilot_end")) :]:
        handed = [(e["data"]["reader"], e["data"]["batch"] or 0) for e in study.happened("hand_in")]
        for reader, batch in start["data"]["batches"].items():
            if reader in who.everyone and not any(r == reader and b >= batch for r, b in handed):
                rows -= {*rows_named(start)}
    return [
        mark
        for person in people
        for row, mark in who.given[person].items()
        if row in who.rows and row_of(study.marks[mark.pk - 1]) == row
        if row in rows or (mark.pk <= seen and row not in study.piloted)
        if round_at(study, mark.attempt) <= shown
    ]


def seen_before(study: Evidence, judge: str, version: int) -> int:
    """How many marks had been looked at when a version was last taken up."""
    own = [e for e in study.happened("version") if e["data"]["reader"] == judge]
    event = next((e for e in reversed(own) if e["data"]["version"] == version), None)
    after = event["data"]["after"] if event else 0
    given = [mark.pk for mark in study.marks if mark.reader == judge and mark.pk > after]
    begun = (min if event else max)(given, default=math.inf)
    looks = (
        e["data"]["marks"] for e in study.happened("look") if not event or e["pk"] < event["pk"]
    )
    return max((marks for marks in looks if marks < begun), default=0)


def showings(study: Evidence, judge: str, version: int, marks: list[KeptMark]) -> list[Row]:
    who, before = with_pilots(study, judge, version), seen_before(study, judge, version)
    criteria, found = criteria_in(who.rubric), []
    first = criteria[0]

    def units(mark: KeptMark) -> list[Any]:
        if first.get("checklist"):
            return list(who.study.answers_of(mark)[first["name"]])
        if first.get("ticks"):
            return ["; ".join(who.study.answers_of(mark)[first["name"]]) or "none"]
        return [who.study.verdict_of(mark)[0]]

    def on(mark: KeptMark) -> str:
        return "pilot" if row_of(mark) in study.piloted else "seen" if mark.pk <= before else "main"

    for name in ("pilot", "seen", "main"):
        own = [mark for mark in marks if on(mark) == name]
        both = [(who.given[judge][row_of(m)], m) for m in own if row_of(m) in who.given[judge]]
        given = [each for pair in both for each in zip(*map(units, pair)) if all(each)]
        weights = weights_of(study, criteria, first)
        names = sorted({unit for each in given for unit in each})
        if weights:
            names = grades_of(first, "a", "b") if first.get("prefer") else names_in(first)
        lines = (("", {"judge": a, "person": b}) for a, b in given)
        agreed = agreement(study, lines, names, ["judge", "person"], weights)
        if n := len({row_of(mark) for _, mark in both}):
            found.append({
                "version": version, "on": name, "n": n, "unmarked": len({*map(row_of, own)}) - n,
                "agreement": agreed["rate"], "kappa": agreed["kappa"], "weights": weights,
            })  # fmt: skip
    return found


def pearson(xs: list[float], ys: list[float]) -> float:
    dx, dy = ([each - centre for each in v] for v, centre in ((xs, mean(xs)), (ys, mean(ys))))
    return math.fsum(a * b for a, b in zip(dx, dy)) / math.hypot(*dx) / math.hypot(*dy)


def mid_ranks(values: list[float]) -> list[float]:
    ordered = sorted(values)
    return [(bisect_left(ordered, each) + bisect_right(ordered, each)) / 2 for each in values]


def kendall(points: Points) -> float:
    """Tau-b. Each point is set against all that lie to its left."""
    left, lead = list[float](), 0
    for _, level in groupby(sorted(points), lambda point: point[0]):
        ys = [y for _, y in level]
        lead += sum(bisect_left(left, y) + bisect_right(left, y) - len(left) for y in ys)
        for y in ys:
            insort(left, y)
    untied = [len(points) ** 2 - sum(n * n for n in Counter(v).values()) for v in zip(*points)]
    return 2 * lead / math.sqrt(untied[0] * untied[1])


def correlation(points: Points) -> Row:
    xs, ys = [x for x, _ in points], [y for _, y in points]
    values: list[Any] = [None] * 3
    if len(points) > 2 and len(set(xs)) > 1 and len(set(ys)) > 1:
        values = [pearson(xs, ys), pearson(mid_ranks(xs), mid_ranks(ys)), kendall(points)]
    named = zip(("pearson", "spearman", "kendall"), values)
    return {"n": len(points), **{name: {"value": value} for name, value in named}}


def metric_figures(who: Readership, marks: list[KeptMark]) -> Row:
    """Side by side, a response's value is its share of wins."""
    study, found = who.study, {}
    values = {reader: who.values(who.measure, reader) for reader in {m.reader for m in marks}}
    rows, responses = defaultdict(list), defaultdict(list)
    for mark in (each for each in marks if row_of(each) in values[each.reader]):
        rows[row_of(mark)].append(values[mark.reader][row_of(mark)])
    for row, given in rows.items():
        for place, pk in enumerate(study.pairs.get(row, [row])):
            responses[pk].append(1 - mean(given) if place else mean(given))
    for name in {name for kept in study.kept.values() for name in kept if name[:7] == "metric:"}:
        models = defaultdict(list)
        for pk in (pk for pk in responses if name in study.kept.get(pk, ())):
            point = float(study.kept[pk][name]), round(mean(responses[pk]), 12)
            models[study.attempts[pk].model].append(point)
        points = [point for each in models.values() for point in each]
        means = [[round(mean(v), 12) for v in zip(*each)] for each in models.values()]
        found[name[7:]] = {
            **correlation(points),
            "unscored": len(responses) - len(points),
            "by_model": correlation([(x, y) for x, y in means]),
        }
    return found


def tunings(study: Evidence) -> Row:
    tried: dict[str, Row] = defaultdict(dict)
    known = {(each["reader"], each["version"]): each for each in reversed(study.taken_up)}
    for mark in sorted((m for m in study.marks if m.judge and m.mark), key=lambda m: m.judge):
        number = study.version_of(mark.reader, mark.pk)
        about = known.get((mark.reader, number), {"model": mark.judge, "prompt": ""})
        new = {"version": number, "model": about["model"], "prompt": about["prompt"]}
        version = tried[mark.reader].setdefault(f"{number:09}", {**new, "on_main": False})
        version["on_main"] |= row_of(mark) not in study.piloted
    return {
        judge: {"used": study.version_of(judge), "tried": [each[n] for n in sorted(each)]}
        for judge, each in tried.items()
        if judge in study.settings["readers"]
    }


def bench_figures(study: Evidence) -> Row | None:
    versions = tunings(study)
    if not (versions or any(n[:7] == "metric:" for kept in study.kept.values() for n in kept)):
        return None
    who = with_pilots(study)
    marks = marks_in_view(study, who, [r for r in who.everyone if r not in versions])
    return {
        "criterion": criteria_in(who.rubric)[0]["name"],
        "measure": who.measure,
        "judges": {
            judge: [s for v in each["tried"] for s in showings(study, judge, v["version"], marks)]
            for judge, each in versions.items()
        },
        "versions": versions,
        "metrics": metric_figures(who, marks),
    }
