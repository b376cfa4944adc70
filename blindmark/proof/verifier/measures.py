"""A figure is a value for each row under each reading: the rates, criteria and pool so made."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, reduce
from itertools import chain
from typing import Any

from .agreement import CROWD, Marked, agreement
from .basics import Row, fold
from .checklists import by_check, checks_of, over_checks, score_of
from .formulas import estimate_of, gap_of, holm, mean
from .grades import grades_of, won_by
from .highlights import kinds_in, overlap, worth_of
from .readings import Recount, ScoredReply, Scores, place_of, span
from .records import Evidence, KeptMark
from .replies import ReadReply

# By attempt, or by pair. A row that has no value is absent.
Values = dict[Any, float]
ACCURACY: Row = {"name": "accuracy", "kind": "rate", "criterion": None, "marks": [], "ends": [0, 1]}
ACCURACY["lower_is_better"] = False
MOST_KEYED = 11
WIN_RATE = {**ACCURACY, "name": "win rate"}
# Most rows have the same values as many others: they share one object.
one_float: Callable[[Any], float] = lru_cache(4096)(float)
one_tuple: Callable[[tuple[float, ...]], tuple[float, ...]] = lru_cache(4096)(tuple)
one_mean: Callable[[tuple[float, ...]], float] = lru_cache(4096)(mean)


def criteria_in(rubric: Row) -> list[Row]:
    """The first preference, if there is one, leads."""
    listed = list(rubric.get("criteria") or [{"name": "mark", "marks": rubric["marks"]}])
    first = max(listed, key=lambda each: bool(each.get("prefer")))
    return [first, *(each for each in listed if each is not first)]


def names_in(criterion: Row) -> list[str]:
    if criterion.get("checklist"):
        return ["yes", "no"]
    if kinds_in(criterion):
        return list(kinds_in(criterion))
    if criterion.get("prefer"):
        names = grades_of(criterion, "left", "right")
        return [name for name in names if name != "tie" or criterion.get("tie", True)]
    if scale := criterion.get("scale"):
        return [str(number) for number in range(scale[0], scale[1] + 1)]
    return list(criterion.get("ticks") or [mark["name"] for mark in criterion["marks"]])


def share_of(name: str, criterion: Row, marks: list[str]) -> Row:
    return {**ACCURACY, "name": name, "criterion": criterion["name"], "marks": marks}


def own_measure(criterion: Row) -> Row | None:
    """A scale's mean, or the share that are correct or have any tick."""
    right = [mark["name"] for mark in criterion.get("marks", ()) if mark.get("correct")]
    measure = share_of(criterion["name"], criterion, criterion.get("ticks") or right)
    if criterion.get("prefer"):
        return measure
    if weights := kinds_in(criterion):
        ends = [0, max(weights.values())]
        return {**measure, "kind": "mean", "ends": ends, "lower_is_better": True}
    if criterion.get("checklist"):
        return {**measure, "kind": "mean"}
    if criterion.get("scale"):
        return {**measure, "kind": "mean", "ends": criterion["scale"]}
    return measure if measure["marks"] else None


def basis_of(rows: int, marked: int) -> Row:
    return {"rows": rows, "marked": marked, "enough": rows >= 10 or 2 * rows >= marked}


def among(values: dict[Any, Any], rows: Any) -> dict[Any, Any]:
    """It is `values` itself if none is left out."""
    if all(row in rows for row in values):
        return values
    return {row: value for row, value in values.items() if row in rows}


def marked_among(own: dict[Any, KeptMark], rows: Iterable[Any]) -> dict[Any, KeptMark]:
    """It is `own` itself if none is left out."""
    found = {row: mark for row in rows if (mark := own.get(row)) and mark.mark}
    return own if len(found) == len(own) else found


def by_row(readers: Iterable[Values]) -> dict[Any, tuple[float, ...]]:
    given: dict[Any, tuple[float, ...]] = {}
    for values in readers:
        for row, value in values.items():
            given[row] = one_tuple((*given.get(row, ()), value))
    return given


def mean_by_row(readers: Iterable[Values]) -> Values:
    return {row: one_mean(values) for row, values in by_row(readers).items()}


class Readership:
    """Who read the rows, which are pairs in a study that has them, and what each made of them."""

    def __init__(self, recount: Recount) -> None:
        self.recount, self.study = recount, recount.study
        study, self.everyone = self.study, recount.study.settings["readers"]
        self.rubric = study.settings["rubrics"][recount.main]
        self.main = {each.ask.pk: each for each in recount.replies if each.part == recount.main}
        self.paired = bool(study.read_pairs)
        self.rows: Any = study.read_pairs if study.preferences else self.main
        rows = study.read_pairs or [each.ask.pk for each in recount.replies if each.part]
        self.given = {
            reader: marked_among(study.standing[reader], rows) for reader in self.everyone
        }
        self.active = [reader for reader in self.everyone if self.given[reader]]
        self.people = [r for r in self.active if any(not m.judge for m in self.given[r].values())]
        judges = {*self.active, *study.settings.get("judges", ())} - set(self.people)
        self.apart = [r for r in self.everyone if r in judges and len(self.people) > 1]
        self.together = [reader for reader in self.everyone if reader not in self.apart]
        self.marking = [reader for reader in self.active if reader not in self.apart]

    @cached_property
    def calls(self) -> str:
        """What leads: "each" reader's figure, or their "average"."""
        times = Counter(row for reader in self.marking for row in self.given[reader]).values()
        same_rows = len(self.marking) == 2 and sum(n == 2 for n in times) >= 0.9 * len(times)
        sealed_earlier = self.study.happened("seal") and self.study.is_earlier
        usual = "each" if same_rows or sealed_earlier or not self.marking else "average"
        return str(self.study.settings["analysis"].get("calls", usual))

    @cached_property
    def members(self) -> list[str]:
        """In a pool: those who were dealt rows, or the people if few rows had them all."""
        if self.study.settings.get("readers_per_row"):
            return [r for r in self.together if r not in self.study.settings.get("sample", ())]
        times = Counter(row for reader in self.people for row in self.given[reader]).values()
        by_all = sum(n == len(self.people) for n in times)
        is_crowd = len(self.people) > 2 and not by_all
        return self.people if is_crowd or 2 * by_all < sum(n > 1 for n in times) else []

    @cached_property
    def crowd(self) -> list[str]:
        """The members, if they are so many that each has only their main figure."""
        return self.members if len(self.members) > CROWD and self.calls == "average" else []

    @cached_property
    def counted(self) -> list[str]:
        return list(self.members or self.marking or self.everyone)

    @cached_property
    def rates(self) -> dict[str, Row]:
        first = criteria_in(self.rubric)[0]
        spelt = {fold(name): name for name in (*names_in(first), "none")}
        named = self.study.settings.get("rates", {})
        return {
            name: share_of(name, first, [spelt[fold(mark)] for mark in marks])
            for name, marks in named.items()
            if self.recount.main == self.study.settings["rubric"]
        }

    @cached_property
    def measure(self) -> Row:
        """The main one."""
        first = criteria_in(self.rubric)[0]
        if self.rubric.get("side_by_side"):
            return WIN_RATE
        if self.recount.right[self.recount.main]:
            return ACCURACY
        mark = names_in(first)[0]
        return own_measure(first) or next(iter(self.rates.values()), share_of(mark, first, [mark]))

    def answer(self, reader: str, row: Any, criterion: str) -> Any:
        return self.study.answers_of(self.study.standing[reader].get(row)).get(criterion)

    def checks(self, criterion: Row, row: Any) -> list[Row]:
        ask = self.study.attempts[row[0] if type(row) is tuple else row]
        return checks_of(self.study, ask, criterion["checklist"])

    @cached_property
    def each_check(self) -> dict[tuple[int, int], dict[str, str]] | None:
        """By attempt and number, the readers' answers, if the main criterion is a checklist."""
        first = criteria_in(self.rubric)[0]
        if not first.get("checklist"):
            return None
        said = ({r: self.answer(r, pk, first["name"]) for r in self.everyone} for pk in self.main)
        rows = zip(self.main, map(by_check, said))
        return {(pk, number): marks for pk, row in rows for number, marks in row.items()}

    def values(self, measure: Row, reader: str) -> Values:
        if measure is ACCURACY:
            rows = self.recount.scores(reader, set())
            right = {row.ask.pk: one_float(row.correct) for row in rows if row.correct is not None}
            unread = (each for each in self.recount.replies if each.options and each.choice is None)
            wrong = {each.ask.pk: 0.0 for each in unread if "unreadable" not in self.study.left_out}
            return right | wrong if wrong else right
        name = measure["criterion"] or "mark"
        answers = ((row, self.answer(reader, row, name)) for row in self.rows)
        if name in self.study.preferences:
            return {row: won_by(answer) for row, answer in answers if answer}
        counted = set(measure["marks"])
        asked = next(c for c in criteria_in(self.rubric) if c["name"] == measure["criterion"])
        if asked.get("checklist"):
            scores = (
                (row, score_of(self.checks(asked, row), answer, measure["marks"]))
                for row, answer in answers
                if answer
            )
            return {row: score for row, score in scores if score is not None}
        if kinds_in(asked):
            given = ((row, answer) for row, answer in answers if answer is not None)
            return {row: worth_of(asked, measure, answer) for row, answer in given}
        return {
            row: one_float(answer)
            if measure["kind"] == "mean"
            else one_float(
                not counted.isdisjoint([answer] if type(answer) is str else answer or ["none"])
            )
            for row, answer in answers
            if answer is not None
        }

    def own(self, measure: Row) -> dict[str, Values]:
        return {reader: self.values(measure, reader) for reader in self.counted}

    def readings(self, own: Mapping[str, Values]) -> dict[str, Values]:
        """Each reader's values on the rows that all have, or a pool's lowest and highest."""
        if not self.members:
            shared = reduce(among, own.values())
            return {reader: among(values, shared) for reader, values in own.items()}
        given = by_row(own.values())
        least = 1 if self.calls == "each" else 0
        ends: dict[str, Any] = {"strict": min, "lenient": max}
        twice = [(row, values) for row, values in given.items() if len(values) > least]
        return {name: {row: end(values) for row, values in twice} for name, end in ends.items()}

    def basis(self, own: Mapping[str, Values]) -> Row:
        reading = next(iter(self.readings(own).values()))
        return basis_of(len(reading), len(dict.fromkeys(chain(*own.values()))))

    def sound(self, measure: Row, rows: Any) -> dict[str, Values]:
        """The readings of some rows, without those that needed marks if too few had them all."""
        own = {reader: among(values, rows) for reader, values in self.own(measure).items()}
        read = {r: among(values, self.study.read_pairs or self.main) for r, values in own.items()}
        readings = self.readings(own)
        shared = next(iter(readings.values()))
        apart = {r: among(self.values(measure, r), shared) for r in self.apart if r in self.active}
        if self.basis(read)["enough"]:
            return {**readings, **apart}
        unsound = self.study.read_pairs or self.main
        kept = {name: among(each, each.keys() - unsound) for name, each in readings.items()}
        return {**kept, **apart}

    def marks(self, measure: Row) -> dict[str, Values]:
        """Those that make the average."""
        return {r: self.values(measure, r) for r in self.people or self.active or self.everyone}

    def average(self, measure: Row, rows: Any) -> Values:
        return among(mean_by_row(self.marks(measure).values()), rows)

    def by_question(self, values: Iterable[tuple[Any, float]]) -> dict[str, list[float]]:
        questions = defaultdict(list)
        for row, value in values:
            questions[self.study.attempts[row[0] if type(row) is tuple else row].item].append(value)
        return questions

    def estimate(self, values: Iterable[tuple[Any, float]], measure: Row | None = None) -> Row:
        """A mean is never below its `measure`'s scale, though a checklist's score may be."""
        found = estimate_of(self.by_question(values).values())
        if measure and found["value"] is not None:
            found["value"] = max(found["value"], measure["ends"][0])
        return found

    def gap(self, differences: Iterable[tuple[Any, float]]) -> Row:
        return gap_of([mean(each) for each in self.by_question(differences).values()])

    def spanned(
        self, measure: Row, readings: Mapping[str, Iterable[Any]], average: Iterable[Any]
    ) -> Row:
        found = {name: self.estimate(values, measure) for name, values in readings.items()}
        ends = span([each["value"] for name, each in found.items() if name not in self.apart])
        return {"span": ends, "readings": found, "average": self.estimate(average, measure)}

    def figure(self, measure: Row) -> Row:
        readings = {n: each.items() for n, each in self.sound(measure, self.rows).items()}
        return self.spanned(measure, readings, self.average(measure, self.rows).items())

    @cached_property
    def both_ways(self) -> list[tuple[int, int]]:
        """The two attempts of each pair of answers in the conditions that are compared."""
        paired, asks = self.recount.paired, [each.ask for each in self.recount.replies]
        first, second = (
            {place_of(ask): ask.pk for ask in asks if ask.condition == paired.get(side)}
            for side in ("first", "second")
        )
        return [(pk, second[place]) for place, pk in first.items() if place in second]

    def across(self, values: Values) -> Row:
        """The first condition less the second."""
        known = ((a, b) for a, b in self.both_ways if a in values and b in values)
        return self.gap((a, values[a] - values[b]) for a, b in known)

    def scores(self, correct: Values, myth: Values) -> Scores:
        return [
            ScoredReply(r, "", correct.get(r.ask.pk), myth.get(r.ask.pk))
            for r in self.recount.replies
        ]


def ids_of(who: Readership, row: Any) -> list[str]:
    return [who.study.attempts[pk].id for pk in who.study.pairs.get(row, [row])]


def agreement_on(
    who: Readership,
    rows: Iterable[ReadReply],
    criterion: Row | None = None,
    said: Callable[[Any], str] = str,
    names: list[str] | None = None,
    readers: list[str] | None = None,
    part: str | None = None,
) -> Row:
    """On a criterion's answers, each as `said`, or else on the marks of a part."""
    part, readers = part or who.recount.main, readers or who.together
    criteria = criteria_in(who.study.settings["rubrics"][part])

    def marks(row: Any, name: str) -> dict[str, str]:
        answers = ((reader, who.answer(reader, row, name)) for reader in readers)
        return {reader: said(answer) for reader, answer in answers if answer is not None}

    if (asked := criterion or criteria[0]).get("checklist"):
        answers = (
            (" vs ".join(ids_of(who, row)), {r: who.answer(r, row, asked["name"]) for r in readers})
            for row in who.rows
        )
        return over_checks(who.study, answers, readers)
    marked: Iterable[Marked]
    if criterion is None:
        marked = ((row.ask.id, among(row.marks, readers)) for row in rows)
    else:
        marked = [
            (" vs ".join(ids_of(who, row)), marks(row, criterion["name"])) for row in who.rows
        ]
    if criterion and names is None:
        used = {"none", *(mark for _, given in marked for mark in given.values())}
        names = sorted(used, key=lambda mark: (mark != "none", mark.count("; "), mark))
    weights = weights_of(who.study, criteria, criterion)
    return agreement(who.study, marked, names or who.recount.names[part], readers, weights)


def criterion_figures(who: Readership, criterion: Row, main: Row | None) -> Row:
    """`main` is the agreement on the rubric's marks, if this is their criterion."""
    name, names, measure = criterion["name"], names_in(criterion), own_measure(criterion)
    keyed = names if len(names) <= MOST_KEYED else []
    shares = {mark: who.figure(share_of(name, criterion, [mark])) for mark in keyed}
    blank = {"total": 0, "value": None, "se": None}
    counts = (
        {r: {**each, **blank} for r, each in shares[names[0]]["readings"].items()} if keyed else {}
    )
    rows, ticks = who.main.values(), {}

    def on_a_tick(tick: str) -> Row:
        both = ["ticked", "not ticked"]
        return agreement_on(who, rows, criterion, lambda given: both[tick not in given], both)

    if criterion.get("ticks"):
        ticks = {tick: {**shares[tick], "agreement": on_a_tick(tick)} for tick in names}
        main = agreement_on(who, rows, criterion, lambda given: "; ".join(given) or "none")
    if kinds_in(criterion):
        both = ["none", "some"]
        main = main or agreement_on(who, rows, criterion, lambda given: both[bool(given)], both)
        said = (
            (row.ask.id, {r: who.answer(r, row.ask.pk, name) for r in main["readers"]})
            for row in rows
        )
        main = {**main, **overlap(said)}
    opens = who.both_ways and all(pk in who.rows for pair in who.both_ways for pk in pair)
    readings = who.readings(who.own(measure)) if measure and opens else {}
    if measure and readings:
        shared = next(iter(readings.values()))
        readings |= {r: among(who.values(measure, r), shared) for r in who.apart if r in who.active}
        if who.calls == "average":
            readings["average"] = who.average(measure, who.main)
    return {
        **(who.figure(measure) if measure else {"span": None, "readings": counts, "average": None}),
        "kind": "highlights"
        if kinds_in(criterion)
        else "ticks"
        if ticks
        else "scale"
        if criterion.get("scale")
        else "choice",
        "measure": measure,
        "agreement": main or agreement_on(who, rows, criterion, names=names),
        "marks": {} if ticks else shares,
        "ticks": ticks,
        "gaps": {reading: who.across(values) for reading, values in readings.items()},
        **(checklist_figures(who, criterion) if criterion.get("checklist") else {}),
    }


def checklist_figures(who: Readership, criterion: Row) -> Row:
    tags = {tag for row in who.rows for each in who.checks(criterion, row) for tag in each["tags"]}
    scores = {t: who.figure({**share_of(t, criterion, [t]), "kind": "mean"}) for t in sorted(tags)}
    return {"kind": "checklist", "marks": {}, "tags": scores}


def settled_scores(who: Readership) -> dict[str, Scores]:
    own = {reader: who.recount.scores(reader, set()) for reader in who.members}
    correct, myth = (
        who.readings({
            reader: {row.ask.pk: getattr(row, by) for row in rows if getattr(row, by) is not None}
            for reader, rows in own.items()
        })
        for by in ("correct", "myth")
    )  # fmt: skip
    return {name: who.scores(correct[name], myth[name]) for name in correct}


def pool_figures(who: Readership, agreed: Row, stated: Row, peers: Row) -> Row:
    """`agreed` is the agreement among the pool's members."""
    own = {r: {} for r in who.members} if who.study.preferences else who.own(who.measure)
    read = {reader: among(values, who.main) for reader, values in own.items()}
    ends = {name: values.items() for name, values in who.readings(read).items()}
    shared = next(iter(who.readings(read).values()))
    ends |= {
        r: among(who.values(who.measure, r), shared).items() for r in who.apart if r in who.active
    }
    figure = who.spanned(who.measure, ends, who.average(who.measure, who.main).items())
    ps, members = holm([stated.get("readers", {}).get(reader, {}).get("p") for reader in own]), {}
    for (reader, values), p_holm in zip(read.items(), ps):
        others = [each for name, each in read.items() if name != reader]
        partners = ((row, [each[row] for each in others if row in each]) for row in values)
        leniency = who.gap((row, values[row] - mean(given)) for row, given in partners if given)
        estimate, gap = who.estimate(values.items(), who.measure), who.across(own[reader])
        members[reader] = {
            **{key: estimate[key] for key in ("n", "questions", "value")},
            **{"leniency": leniency["mean"], "p": leniency["p"], "p_holm": p_holm},
            "gap": gap if gap["questions"] else None,
            "agreement": peers.get(reader, {}).get("agreement"),
            "at_chance": peers.get(reader, {}).get("at_chance", False),
        }
    scores = settled_scores(who)
    gaps = span([each["pooled"] for each in who.recount.ends(list(scores.values()))])
    return {
        **figure,
        **{"measure": who.measure, "envelope": figure["span"], "members": who.members},
        "rows": agreed.get("rows", agreed["n"]),
        "pending": agreed.get("rows_unpaired", agreed["unpaired"]),
        "agreed": agreed.get("rows_agreed", agreed["agreed"]),
        "alpha": agreed["alpha"],
        "readers": members,
        "comparison": {name: who.recount.figures(rows) for name, rows in scores.items() if gaps},
        "gap_envelope": gaps and gaps["gap"],
    }


def weights_of(study: Evidence, criteria: list[Row], criterion: Row | None) -> Any:
    """Those of a criterion's kappa, or with none, of the kappa of the marks."""
    weights = study.settings["analysis"].get("weights")
    ordered = [each for each in criteria if each.get("scale") or each.get("prefer", 0) > 1]
    if (criterion or criteria[0]) in ordered:
        return weights or "linear"
    return None if criterion or ordered or study.preferences else weights


def average_scores(who: Readership) -> Scores:
    own = [who.recount.scores(r, set()) for r in who.people or who.active or who.everyone]
    correct, myth = (
        mean_by_row(
            {r.ask.pk: getattr(r, by) for r in rows if getattr(r, by) is not None} for rows in own
        )
        for by in ("correct", "myth")
    )
    return who.scores(correct, myth)
