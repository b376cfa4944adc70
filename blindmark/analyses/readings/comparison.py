"""The sections on the comparison of two conditions."""

from collections.abc import Callable, Iterator, Mapping

from blindmark.analyses.coverage import leak_in_words
from blindmark.analyses.readers import by_reader
from blindmark.analyses.readings.analysis import Readings
from blindmark.analyses.readings.paired import Figures, Pooled
from blindmark.report.document import (
    Block,
    Paragraph,
    Section,
    cell,
    p_value,
    percent,
    points,
    section,
    table,
)
from blindmark.report.wording import Show, figures_table, not_applicable, sentence, span
from blindmark.stats.marked import Paired
from blindmark.text import count


def comparison(results: Readings) -> Section:
    readings, paired, apart = results.spanned.values(), results.paired, results.both_readers
    if not (paired and apart):
        return not_applicable("paired", "Two conditions compared", results.reasons["both_readers"])
    first, second = paired.first, paired.second
    rows: list[tuple[str, Callable[[Pooled], float | None], Show]] = [
        ("Pairs", lambda p: p.pairs, cell),
        (f"Right in {first}", lambda p: p.choice, percent),
        (f"Right in {second}", lambda p: p.open, percent),
        ("Gap, in points", lambda p: p.gap, points),
        (f"Right in {first}, less guessing", lambda p: p.choice_corrected, percent),
        (f"Right in {second}, less guessing", lambda p: p.open_corrected, percent),
        ("Gap less guessing, in points", lambda p: p.gap_corrected, points),
    ]
    pooled = figures_table(
        "pooled",
        "Over all pairs",
        by_reader(results, {r: each.pooled for r, each in results.spanned.items() if each.pooled}),
        rows[: None if paired.first_has_options else 4],
        " ".join(beyond_pairs(results)),
    )
    pooled_test = figures_table(
        "mcnemar",
        "Pairs that came apart",
        by_reader(
            results, {r: each.mcnemar for r, each in results.spanned.items() if each.mcnemar}
        ),
        [
            (f"Right only in {first}", lambda m: m.choice_only, cell),
            (f"Right only in {second}", lambda m: m.open_only, cell),
            ("Exact McNemar p (pooled)", lambda m: m.p, p_value),
        ],
        "McNemar's test is pooled: it treats answers to one question as independent, which they "
        "are not. Go by the tests over questions.",
    )
    agreed = (
        f"Every reader agrees that {count(apart.choice_only, 'pair')} came out right only in "
        f"{first}, and {apart.open_only:,} only in {second}."
    )
    disputed = len(readings) > 1 and not paired.second_has_options
    title = f"{first} against {second}"
    by_question = _by_question(results, paired)
    return section("paired", title, pooled, by_question, pooled_test, agreed if disputed else None)


def _by_question(results: Readings, paired: Paired) -> Block:
    some = next(iter(results.spanned.values()))
    note = sentence(f"there is no interval: {some.reasons.get('bootstrap')}")
    if some.bootstrap:
        note = (
            "A small p means that chance would seldom give so lopsided a count of questions (the "
            "sign test), or so large a mean gap (the sign-flip test). Quote the 95% interval: the "
            f"percentile one, from {some.bootstrap.resamples:,} resamples, can be too narrow."
        )
    return figures_table(
        "sign",
        "With the question as the unit",
        by_reader(results, results.spanned),
        [
            (f"Questions higher in {paired.first}", lambda r: r.sign and r.sign.higher, cell),
            (f"Questions higher in {paired.second}", lambda r: r.sign and r.sign.lower, cell),
            ("Questions tied", lambda r: r.sign and r.sign.tied, cell),
            ("Exact sign test p", lambda r: r.sign and r.sign.p, p_value),
            ("Mean gap, in points", lambda r: r.flip and r.flip.mean, points),
            ("Its 95% interval", lambda r: r.flip and r.flip.interval, points),
            ("Sign-flip test p", lambda r: r.flip and r.flip.p, p_value),
            ("Percentile interval", lambda r: (b := r.bootstrap) and (b.low, b.high), points),
            (
                "Resamples at or below zero",
                lambda r: r.bootstrap and r.bootstrap.at_or_below_zero,
                percent,
            ),
        ],
        note,
    )


def disputes(results: Readings) -> Section:
    title = "How much the disputes matter"
    first, second = (results.paired.first, results.paired.second) if results.paired else ("", "")
    figures: list[tuple[str, str, str | None, Show]] = [
        ("Accuracy of open answers", "accuracy", None, percent),
        (f"Right in {first}", "pooled", "choice", percent),
        (f"Right in {second}", "pooled", "open", percent),
        ("Gap, in points", "pooled", "gap", points),
        ("Gap less guessing, in points", "pooled", "gap_corrected", points),
        ("Sign test p", "sign", "p", p_value),
        ("McNemar p (pooled)", "mcnemar", "p", p_value),
        (f"Myth in {first}", "myth", "choice", percent),
        (f"Myth in {second}", "myth", "open", percent),
    ]
    ranges = (results.span, results.envelope)
    rows = [
        [label, *(show(each[group][name] if name else each[group]) for each in ranges)]
        for label, group, name, show in figures
        if results.envelope[group]
    ]
    if not (rows and results.agreement.n):
        return not_applicable("envelope", title, "no score rests on the marks of two readers")
    note = (
        "The span runs from one reader's figure to another's. The envelope covers every way of "
        "settling their disputes: it is a bound, never a result. Neither is sampling error."
    )
    ranged = table("envelope", "", ["Figure", "Span", "Envelope"], rows, note)
    return section("envelope", title, ranged)


def myth_rates(results: Readings) -> Section:
    title, paired = "How often the myth is given", results.paired
    rates = {reader: each.myth for reader, each in results.spanned.items() if each.myth}
    if not (rates and paired):
        return not_applicable("myth", title, next(iter(results.spanned.values())).reasons["myth"])
    bound = " (a lower bound)" if results.leaking_items else ""
    first = paired.first + (bound if paired.first_has_options else "")
    second = paired.second + (bound if paired.second_has_options else "")
    shown = figures_table(
        "myth",
        "The share of paired answers that gave the myth",
        by_reader(results, rates),
        [
            ("Pairs", lambda m: m.pairs, cell),
            (f"Myth in {first}", lambda m: m.choice, percent),
            (f"Myth in {second}", lambda m: m.open, percent),
            ("Sign test p, over questions", lambda m: m.p, p_value),
        ],
    )
    leaks = Paragraph(leak_in_words(results), "note") if results.leaking_items else None
    return section("myth", title, shown, leaks)


def without_some(results: Readings) -> Section:
    title, readings = "With some rows left out", results.spanned
    subsets: dict[str, Mapping[str, Figures]] = {"Nothing": readings}
    for tag in next(iter(readings.values())).without:
        subsets[f"Items tagged {tag}"] = {r: each.without[tag] for r, each in readings.items()}
    if masked := {r: each.without_masked for r, each in readings.items() if each.without_masked}:
        subsets["Answers with a masked name"] = masked
    if len(subsets) == 1:
        reason = "no name was masked, and the study names no tag under [analysis] without"
        return not_applicable("without", title, reason)
    rows = []
    for name, subset in subsets.items():
        figures = subset.values()
        pooled = [each.pooled for each in figures if each.pooled]
        rows.append([
            cell(name),
            cell(max(each.n for each in figures)),
            percent(span(each.accuracy for each in figures)),
            cell(pooled[0].pairs if pooled else 0),
            points(span(each.gap for each in pooled)),
            p_value(span(each.sign.p for each in figures if each.sign)),
        ])  # fmt: skip
    columns = ["Left out", "Open answers", "Right", "Pairs", "Gap", "Sign test p"]
    width = None if results.both_readers else 3
    note = "The figures on all rows, and again without some."
    note += " The gap is in points." if results.both_readers else ""
    shown = table("without", "", columns[:width], (row[:width] for row in rows), note)
    return section("without", title, shown)


def beyond_pairs(results: Readings) -> Iterator[str]:
    """Why a condition that readers mark has two accuracies."""
    if not ((paired := results.paired) and (pooled := results.span["pooled"])):
        return
    for name, other in ((paired.first, paired.second), (paired.second, paired.first)):
        whole = results.span["conditions"][name]
        unpaired = whole["n"][0] - pooled["pairs"][0]
        if unpaired and results.conditions[name].readable is None:
            yield (
                f"Over all {whole['n'][0]:,} of its answers, {name} is "
                f"{percent(whole['accuracy']).text} right: that adds "
                f"{unpaired:,} with no scored answer in {other} to pair with."
            )
