"""The sections on marks and scores: overall, and by condition, model and question."""

from collections.abc import Iterator, Sequence

from blindmark.analyses.readers import by_reader, reader_name
from blindmark.analyses.readings.analysis import Readings
from blindmark.analyses.readings.reading import Group, Tally
from blindmark.report.document import (
    Cell,
    Grid,
    Section,
    cell,
    decimal,
    p_value,
    percent,
    points,
    section,
    table,
)
from blindmark.report.wording import figures_table, not_applicable, span, worth_showing
from blindmark.stats.significance import rate
from blindmark.text import count

_SPAN = "A range runs from one reader's figure to another's."


def marks(results: Readings) -> Section:
    readings = list(results.spanned.values())
    overall = [each.marks for each in readings if each.marks]
    own = _own_rows(results)
    if (why := results.asked.main.why_uncounted if overall else "") or not overall:
        none = not_applicable("marks", "Marks", why or readings[0].reasons["marks"])
        return section("marks", "Marks", none.reason, own) if own else none
    conditions = _tallies_under(results, results.rubric)
    models = {
        model: [tally for each in readings if (tally := each.models[model].marks)]
        for model, group in readings[0].models.items()
        if group.marks
    }
    return section(
        "marks",
        "Marks",
        _overall(results, list(overall[0].counts)),
        _rates("marks-by-condition", "By condition", "Condition", conditions),
        _rates("marks-by-model", "By model", "Model", models),
        own,
    )


def _overall(results: Readings, names: list[str]) -> Grid:
    tallies = {reader: each.marks for reader, each in results.spanned.items() if each.marks}
    columns, spans = by_reader(results, tallies), results.span["marks"]
    rows = [
        [name, *(each.counts[name] for each in columns.values()), percent(spans["rates"][name])]
        for name in names
    ]
    if spans["accuracy"]:
        right = (percent(each.accuracy) for each in columns.values())
        rows.append(["Accuracy", *right, percent(spans["accuracy"])])
    intervals = [at for each in results.spanned.values() if (at := each.accuracy_interval)]
    if ends := results.span["accuracy_interval"]:
        own = (percent((each.low, each.high)) for each in intervals)
        rows.append(["Its 95% interval", *own, percent((ends["low"][0], ends["high"][1]))])
    title = f"Of {count(spans['n'][0], 'open answer')}"
    if results.both_readers:
        title += ", whether or not they are in a pair"
    note = f"Each reader has a count of each mark, and the rate is its share. {_SPAN}"
    return table("marks", title, ["Mark", *columns, "Rate"], rows, note)


def _tallies_under(results: Readings, rubric: str) -> dict[str, list[Tally]]:
    readings = list(results.spanned.values())
    return {
        name: [each.conditions[name] for each in readings]
        for name in readings[0].conditions
        if results.conditions[name].rubric == rubric
    }


def _rates(id: str, title: str, kind: str, groups: dict[str, list[Tally]]) -> Grid | None:
    if not groups:
        return None
    every = [tally.counts for tallies in groups.values() for tally in tallies]
    names = worth_showing({name: sum(counts[name] for counts in every) for name in every[0]})
    rows: Iterator[list[Cell]] = (
        [
            *(cell(group), cell(tallies[0].n), percent(span(each.accuracy for each in tallies))),
            *(percent(span(each.rates[name] for each in tallies)) for name in names),
        ]
        for group, tallies in groups.items()
    )
    note = f"Each mark has its share of the answers. Under any one reader they make 100%. {_SPAN}"
    return table(id, title, [kind, "Answers", "Accuracy", *names], rows, note)


def _own_rows(results: Readings) -> Grid | None:
    if not (results.own_rows or results.apart):
        return None
    readings = {**results.readings, **results.own_rows}
    if "own_rows" in results.reasons and not (readings := results.own_rows):
        return None
    return table(
        "own-rows",
        "Each reader on all that they marked",
        ["Reader", "Answers", "Accuracy"],
        (
            [
                reader_name(results, reader),
                each.marks.n if each.marks else 0,
                percent(each.accuracy),
            ]
            for reader, each in readings.items()
        ),
        "These are different rows, so do not compare them. An answer with one reading is second "
        "read pending, and not settled.",
    )


def leading(results: Readings) -> Section:
    title = "Leading questions, and other rubrics"
    grids = [
        _rates(
            f"marks-{rubric}",
            "The correction rate: how often a false premise was corrected"
            if rubric == "premise"
            else f"Under the {rubric} rubric",
            "Condition",
            _tallies_under(results, rubric),
        )
        for rubric in results.other_agreement
    ]
    if not any(grids):
        return not_applicable("leading", title, "no answer was marked under a second rubric")
    return section("leading", title, *grids)


def by_question(results: Readings) -> Section:
    readings = list(results.spanned.values())
    groups: dict[tuple[str, ...], Sequence[Group]] = {
        (id, results.items[id].question): [each.questions[id] for each in readings]
        for id in readings[0].questions
    }
    return _grouped(results, "questions", "By question", ["Item", "Question"], groups)


def _grouped(
    results: Readings,
    id: str,
    title: str,
    names: list[str],
    groups: dict[tuple[str, ...], Sequence[Group]],
) -> Section:
    """Rates over pairs, largest gap first, and each condition's score, lowest first."""
    conditions = list(dict.fromkeys(c for g in groups.values() for c in g[0].conditions))
    if not conditions:
        return not_applicable(id, title, "no answer has a score")
    conditions.sort(key=list(results.conditions).index)
    headings = [heading for name in conditions for heading in (f"{name} answers", f"{name} right")]
    scores = table(
        f"{id}-by-condition",
        "The share right, over all scored answers",
        [*names, *headings],
        (
            [*key, *_scores(groups[key], conditions)]
            for key in sorted(groups, key=lambda key: _accuracy(groups[key]))
        ),
    )
    if not (results.paired and results.both_readers):
        return section(id, title, scores)
    in_pairs = [key for key in groups if groups[key][0].pairs]
    in_pairs.sort(key=lambda key: -sum(each.gap or 0 for each in groups[key]))
    pairs = table(
        id,
        "The share right over pairs, and the gap in points, largest first",
        [*names, "Pairs", results.paired.first, results.paired.second, "Gap"],
        ([*key, *_over_pairs(groups[key])] for key in in_pairs),
    )
    return section(id, title, pairs, scores if id == "models" else None)


def _accuracy(readings: Sequence[Group]) -> float:
    scores = [score for group in readings for score in group.conditions.values()]
    return rate(sum(each.correct for each in scores), sum(each.n for each in scores)) or 0


def _scores(readings: Sequence[Group], conditions: list[str]) -> Iterator[Cell]:
    for name in conditions:
        scores = [group.conditions[name] for group in readings if name in group.conditions]
        yield cell(scores[0].n if scores else 0)
        yield percent(span(each.accuracy for each in scores))


def _over_pairs(readings: Sequence[Group]) -> list[Cell]:
    return [
        cell(readings[0].pairs),
        percent(span(each.choice for each in readings)),
        percent(span(each.open for each in readings)),
        points(span(each.gap for each in readings)),
    ]


def flagged_items(results: Readings) -> Section:
    title, readings = "Items worth checking again", results.spanned
    under: dict[str, list[str]] = {}
    for reader, reading in readings.items():
        for id in reading.flagged:
            under.setdefault(id, []).append(reader_name(results, reader))
    rule = "under a third of the answers were right, in each format"
    if not under:
        return not_applicable("flagged", title, f"there is no item on which {rule}")
    rows = (
        [
            *(id, results.items[id].question, results.items[id].checked),
            "every reader" if len(readers) == len(readings) else ", ".join(readers),
        ]
        for id, readers in sorted(under.items())
    )
    return section(
        "flagged",
        title,
        f"On these, {rule}. Either the models or the checked answer may be wrong.",
        table(
            "flagged",
            "Items that were seldom answered rightly",
            ["Item", "Question", "Checked answer", "Flagged under"],
            rows,
        ),
    )


def hedges(results: Readings) -> Section:
    title = "Are hedged answers more often wrong?"
    found = {reader: each.hedge for reader, each in results.spanned.items() if each.hedge}
    if not found:
        return not_applicable("hedge", title, next(iter(results.spanned.values())).reasons["hedge"])
    if not any(each.hedged for each in found.values()):
        return not_applicable("hedge", title, "no answer said that it was unsure")
    untested = next(iter(results.spanned.values())).reasons.get("hedge.p_by_question")
    shown = figures_table(
        "hedge",
        "",
        by_reader(results, found),
        [
            ("Answers that hedged", lambda h: h.hedged, cell),
            ("Right when hedged", lambda h: rate(h.hedged_correct, h.hedged), percent),
            ("Answers that did not", lambda h: h.plain, cell),
            ("Right when not", lambda h: rate(h.plain_correct, h.plain), percent),
            ("p, within questions", lambda h: h.p_by_question, p_value),
            ("Fisher's exact p", lambda h: h.p, p_value),
        ],
        "This is over all open answers, and not only pairs. Fisher's test takes answers to one "
        "question as independent, so go by the p within questions."
        + (f" There is none: {untested}." if untested else ""),
    )
    return section("hedge", title, shown)


def screen(results: Readings) -> Section:
    title = "The pattern screen against the readers"
    scores = {reader: each.screen for reader, each in results.spanned.items() if each.screen}
    if not scores:
        reason = next(iter(results.spanned.values())).reasons["screen"]
        return not_applicable("screen", title, reason)
    shown = figures_table(
        "screen",
        "",
        by_reader(results, scores),
        [
            ("Answers screened", lambda s: s.screened, cell),
            ("Called checked or myth", lambda s: s.decided, cell),
            ("Of those, as the reader did", lambda s: rate(s.agreed, s.decided), percent),
            ("Left undecided", lambda s: rate(s.screened - s.decided, s.screened), percent),
        ],
        "The screen matches patterns, and is never the measurement.",
    )
    return section("screen", title, shown)


def repetitions(results: Readings) -> Section:
    title, readings = "Spread over repetitions", list(results.spanned.values())
    rows = []
    for model, group in readings[0].models.items():
        for condition, first in group.repetitions.items():
            spreads = [each.models[model].repetitions[condition] for each in readings]
            rows.append([
                *(model, condition, first.items, first.repetitions),
                percent(span(end for each in spreads for end in (each.low, each.high))),
                _in_points(span(each.sd for each in spreads)),
                _in_points((first.noise_floor, first.noise_floor)),
            ])  # fmt: skip
    if not rows:
        return not_applicable("repetitions", title, "no model was asked the same items repeatedly")
    columns = ["Model", "Condition", "Items", "Times", "Accuracy", "SD, in points", "Noise floor"]
    note = "The noise floor is what one item is worth, in points. A smaller difference is below it."
    return section("repetitions", title, table("repetitions", "", columns, rows, note))


def _in_points(size: tuple[float, float] | None) -> Cell:
    return Cell(size, decimal(size and [100 * end for end in size], 2).text)


def by_model(results: Readings) -> Section:
    readings = list(results.spanned.values())
    groups: dict[tuple[str, ...], Sequence[Group]] = {
        (model,): [each.models[model] for each in readings] for model in readings[0].models
    }
    return _grouped(results, "models", "By model", ["Model"], groups)
