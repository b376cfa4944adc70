"""What readers can agree about, such as a criterion or a tick, with its figure and agreement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from blindmark.db.filters import Filter
from blindmark.report.document import Unit, decimal, p_value, percent
from blindmark.tui.lists import Cells, Column
from blindmark.tui.panes import Box, aligned

if TYPE_CHECKING:
    from blindmark.analyses.preference import Preference
    from blindmark.results.view import Results
    from blindmark.rubric.measures import Measure
    from blindmark.stats.agreement import Agreement, ReaderPair
    from blindmark.stats.figures import Figure

Lines = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Topic:
    """`about` narrows the rows to it. One that is `tabled` has confusion tables."""

    name: str
    about: Filter | None
    agreement: "Agreement | None"
    figure: str = "–"
    lines: Lines = ()
    tabled: bool = True


def agreed_in_words(found: "Agreement | ReaderPair") -> str:
    if not found.n:
        return "No row has marks from two readers"
    name, value, why = "kappa", found.kappa, found.reasons.get("kappa")
    if len(found.readers) > 2:
        from blindmark.analyses.agreement import chance_corrected

        name, value, why = chance_corrected(cast("Agreement", found))
    kappa = f"{name} {decimal(value).text}"
    if value is None:
        kappa = f"no {name}: {why}"
    elif found.interval:
        kappa += f" (95% interval {decimal(found.interval).text})"
    rate = percent(found.agreed / found.n).text
    return f"Agreed on {found.agreed:,} of {found.n:,} ({rate}) · {kappa}"


def figure_of(found: "Figure", measure: "Measure | None", results: "Results") -> tuple[str, Lines]:
    """The figure that leads, and a line for each reading."""
    unit = Unit() if measure and measure.kind == "mean" else percent
    lines = []
    for name, each in found.readings.items():
        interval = f" (95% interval {unit(each.interval).text})" if each.interval else ""
        said = f"{unit(each.value).text}{interval} of {each.n:,}"
        by_model = name in results.readers and results.readers[name].model_labelled
        said = each.reasons["value"] if each.value is None else said
        lines.append((name, said + (" (model-labelled)" if by_model else "")))
    return unit(found.leading(results.calls)[0]).text, lines


def topics_of(results: "Results") -> Iterator[Topic]:
    from blindmark.analyses.criteria import titled

    main = Filter(part=results.rubric)
    for name, preferred in results.preferences.items():
        about = replace(main, criterion=name)
        yield Topic(name, about, preferred.agreement, "–", [*_sides(preferred)])
    for name, each in results.figures.items() if titled(results) else ():
        about, figure = replace(main, criterion=name), figure_of(each, each.measure, results)
        shares = " · ".join(
            f"{m}: {percent(at.leading(results.calls)[0]).text}" for m, at in each.marks.items()
        )
        asked = results.asked[name]
        what = each.measure and (", ".join(each.measure.marks) if asked.correct else asked.figure)
        lines = [*(figure[1] if what else ()), *([("shares", shares)] if shares else [])]
        said = f"{figure[0]} {what}" if what else "–"
        yield Topic(name, about, each.agreement, said, lines, tabled=not each.ticks)
        for tick, on in each.ticks.items():
            figure = figure_of(on, None, results)
            yield Topic(f"{name}: {tick}", replace(about, tick=tick), on.agreement, *figure)
    if not titled(results):
        yield Topic(
            f"Rubric: {results.rubric}", main, results.agreement, "–", [*_sides(results.preference)]
        )
    if results.with_judges:
        yield Topic("With the model readers", main, results.with_judges)
    for name, rate in results.rates.items():
        yield Topic(name, None, None, *figure_of(rate, None, results))
    for part, agreement in results.other_agreement.items():
        yield Topic(f"Rubric: {part}", Filter(part=part), agreement)


def _sides(found: "Preference | None") -> Iterator[tuple[str, str]]:
    for reader, each in found.readings.items() if found else ():
        if at := each.position:
            test = "" if at.p is None else f" (position bias: p {p_value(at.p).text})"
            yield reader, f"chose left {at.first:,}, right {at.second:,}, tie {at.ties:,}{test}"


class FigureRows:
    """A figure is the span between the readings, and never a blend of them."""

    noun = "figure"

    def __init__(self, topics: Sequence[Topic]) -> None:
        self._topics = topics
        self._figured = any(each.figure != "–" for each in topics)

    @property
    def columns(self) -> list[Column]:
        agreement = [Column(name, 6, right=True) for name in ("Agreed", "Kappa", "Alpha", "Apart")]
        return [
            Column("", 14, share=1),
            *([Column("Figure", 24)] if self._figured else []),
            *agreement,
        ]

    def search(self, wanted: Filter) -> Iterator[int]:
        yield len(self._topics)

    def subject(self, index: int) -> Filter | None:
        about = self._topics[index].about
        return about and replace(about, show="disagreed")

    def cells(self, index: int) -> Cells:
        topic = self._topics[index]
        cells = [(topic.name, "plain"), *([(topic.figure, "first")] if self._figured else [])]
        if found := topic.agreement:
            figures = percent(found.rate), decimal(found.kappa, 2), decimal(found.alpha, 2)
            apart = len(found.disagreements)
            cells += [(each.text, "plain") for each in figures]
            cells.append((f"{apart:,}", "odd" if apart else "muted"))
        return cells

    def detail(self, index: int) -> tuple[list[Box], str]:
        topic = self._topics[index]
        found, lines = topic.agreement, aligned(topic.lines)
        from blindmark.analyses.highlights import overlap_in_words

        agreed = [("", agreed_in_words(found))] if found else []
        agreed += [("", text.strip())] if found and (text := overlap_in_words(found)) else []
        weights = f"{found.weights} weights" if found and found.weights else ""
        return [Box("response", topic.name, [*agreed, *lines], boxed=True)], weights
