"""The bench in words, tables and a plot."""

from collections.abc import Iterator

from blindmark.analyses.bench import MAIN, PILOT, SEEN, Bench, Benches, Metric, tuning_in_words
from blindmark.analyses.differences import BenchResult, Difference
from blindmark.report.document import (
    Block,
    Case,
    Grid,
    Plot,
    Quotes,
    Section,
    Unit,
    Whisker,
    decimal,
    percent,
    rest_in_export,
    section,
    table,
)
from blindmark.report.wording import not_applicable
from blindmark.text import count, some

_TITLE = "Judges and metrics against the people"
_MEANINGS = {
    PILOT: "The pilot is where a judge is tuned, so it flatters a tuned one.",
    SEEN: 'Marks that are "seen" had been looked at before that version was written, so they are '
    "no test of it.",
    MAIN: "The main rows are its test.",
}


def bench_section(results: Benches) -> Section:
    if results.bench is None:
        return not_applicable("bench", _TITLE, results.reasons["bench"])
    return section("bench", _TITLE, *_blocks(results.bench))


def bench_sections(result: BenchResult, most: int | None = 10) -> list[Section]:
    """Each judge's differences come first, so that the figures end up in view."""
    found = []
    for judge, rows in result.differences.items():
        cases = tuple(_case(number, judge, row) for number, row in enumerate(rows[:most], 1))
        title = f"Where version {result.versions[judge].used} of {judge} differs from a person"
        total, more = result.differing[judge], "`blindmark bench --all` shows more."
        rest = rest_in_export(len(cases), total, more if most else "") if total > len(cases) else ""
        if cases:
            found.append(section("differences", title, Quotes(judge, cases, len(cases)), rest))
    return [*found, section("bench", _TITLE, *_blocks(result), _lacking(result))]


def _lacking(bench: Bench) -> str | None:
    if any(bench.judges.values()) or any(each.n for each in bench.metrics.values()):
        return None
    if not (bench.judges or bench.metrics):
        return (
            "No judge has marked anything, and there is no metric. See `blindmark judge`, and "
            "`blindmark import responses FILE --metric HEADER`."
        )
    return (
        "Nothing can be compared without a look. To tune a judge, hold a pilot or set one aside, "
        "and run `blindmark judge --pilot`. The main rows are used once `blindmark stats` has "
        "shown them."
    )


def _case(number: int, judge: str, row: Difference) -> Case:
    said = (
        (f"{judge}, version {v.version}", f"{v.mark} ({v.reason})" if v.reason else v.mark)
        for v in row.judge
    )
    panes = ((label.capitalize(), text) for label, text in row.panes.items() if label != "question")
    facts = (*row.people.items(), *said)
    return Case(f"{row.on} {number}", row.question, facts, "", tuple(panes))


def _blocks(bench: Bench) -> Iterator[Block | str | None]:
    for judge, tuning in bench.versions.items():
        yield tuning_in_words(judge, tuning) if tuning.tried[1:] else None
    if any(bench.judges.values()):
        yield _judges(bench)
    rows = [
        [judge, each.version, each.model, each.on_main, each.prompt or None]
        for judge, tuning in bench.versions.items()
        for each in tuning.tried
        if tuning.tried[1:] or each.prompt
    ]
    if rows:
        columns = ["Judge", "Version", "Model", "Read main rows", "Its own prompt"]
        yield table("versions", "The versions", columns, rows)
    if any(each.n for each in bench.metrics.values()):
        yield _metrics(bench)
        yield metric_plot(bench)


def _judges(bench: Bench) -> Grid:
    showings = [(judge, each) for judge, found in bench.judges.items() for each in found]
    rows = (
        [
            *(judge, each.version, each.on, each.n, each.unmarked or None),
            *(percent(each.agreement), decimal(each.kappa), decimal(each.interval)),
        ]
        for judge, each in showings
    )
    weights = showings[0][1].weights
    kappa = f"Kappa ({weights} weights)" if weights else "Kappa"
    columns = ["Judge", "Version", "On", "Rows", "Unmarked", "Agreement", kappa, "95% interval"]
    used = {each.on for _, each in showings}
    notes = [
        "A judge's marks are model-labelled, and each is set beside every person's on its row.",
        *(text for on, text in _MEANINGS.items() if on in used),
    ]
    if whys := [each.reasons["kappa"] for _, each in showings if each.kappa is None]:
        notes.append(f"There is no kappa where {whys[0]}.")
    return table("bench", "", columns, rows, " ".join(notes)).trimmed()


def _best_first(metrics: dict[str, Metric]) -> dict[str, Metric]:
    return dict(sorted(metrics.items(), key=lambda each: -abs(each[1].spearman.value or 0)))


def _metrics(bench: Bench) -> Grid:
    rows, notes = [], dict[str, list[str]]()
    for name, each in _best_first(bench.metrics).items():
        for label in ("pearson", "spearman", "kendall"):
            by_row, by_model = getattr(each, label), getattr(each.by_model, label)
            figures = (by_row.value, by_row.interval, by_model.value, by_model.interval)
            rows.append([name, label.capitalize(), *(decimal(one, 2) for one in figures)])
        about = [f"{count(each.n, 'row')} and {count(each.by_model.n, 'model')}"]
        about += [f"{each.unscored:,} more had no score"] if each.unscored else []
        for level, found in (("row", each), ("model", each.by_model)):
            about += [f"by {level}, {why}" for why in {*found.pearson.reasons.values()}]
        notes.setdefault("; ".join(about), []).append(name)
    note = "By model is over the models' means, and its interval speaks of these models alone."
    for text, names in notes.items():
        note += f" {some(names) if len(notes) > 1 else 'Each'}: {text}."
    title = f"Each metric's correlation with the people's {bench.measure.phrase}"
    columns = ["Metric", "Kind", "By row", "95% interval", "By model", "Its interval"]
    return table("metrics", title, columns, rows, note).trimmed()


def metric_plot(bench: Bench) -> Plot | None:
    rows = tuple(
        Whisker(name, (value, value), each.spearman.interval)
        for name, each in _best_first(bench.metrics).items()
        if (value := each.spearman.value) is not None
    )
    if not rows:
        return None
    most = max(each.n for each in bench.metrics.values())
    title = f"How closely each metric follows the people, on up to {count(most, 'row')}"
    return Plot("metrics-plot", title, "Spearman's correlation", Unit(), rows, holds=(0,))
