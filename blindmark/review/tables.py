"""The review screen's views of the whole study, which wait until all of it has been read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

import numpy as np

from blindmark.analyses.inquiry import Inquiry, frames_of
from blindmark.analyses.preference_tables import records_of
from blindmark.analyses.readings.paired import BothWays, both_ways_of
from blindmark.analyses.readings.reading import Group
from blindmark.db.blindfold import Unblinded
from blindmark.db.filters import Filter
from blindmark.db.items import current_items
from blindmark.progress import OnProgress
from blindmark.results.view import Results, results_of
from blindmark.review.figures import Topic, figure_of, topics_of
from blindmark.stats.agreement import Marks
from blindmark.stats.arrays import Counts, Names, mask
from blindmark.study.items import Item
from blindmark.text import capital, count
from blindmark.tui.lists import Bar, Cells, Column
from blindmark.tui.panes import Box, aligned, box_of

By = Literal["item", "model"]


@dataclass(frozen=True)
class Whole:
    """`disputes` has, for each item and model, its disagreements and what was read twice."""

    results: Results
    pairs: BothWays | None
    items: dict[str, Item]
    topics: list[Topic]
    disputes: dict[By, dict[str, tuple[int, int]]]


def read_whole(seen: Unblinded, on_progress: OnProgress) -> Whole:
    store, frames = seen.store, frames_of(seen, on_progress)
    results = results_of(seen, frames, most_quoted=0, on_progress=on_progress)
    answers, topics = Inquiry(seen, frames).answers, list(topics_of(results))
    if answers.rubric.main.unit:
        lines, subjects = answers.main_marks(answers.rubric.agreed_on)
        own = np.isin(store.study.readers, answers.marking)[lines.reader]
        codes = Marks(*(column[own] for column in lines)).by_row(len(subjects))
        by_unit = ((codes >= 0) & (codes != codes[:, :1])).any(axis=1), (codes >= 0).sum(axis=1) > 1
        tallies = [np.bincount(subjects[each], minlength=len(answers.subjects)) for each in by_unit]
    else:
        disputed = {row.id for t in topics if t.agreement for row in t.agreement.disagreements}
        apart = mask(answers.subjects["id"].isin(disputed))
        tallies = [apart.astype(np.int64), np.clip(answers.times_marked(answers.marking) - 1, 0, 1)]

    def disputes(names: Names, sides: Counts) -> dict[str, tuple[int, int]]:
        rows, at = answers.sides.response[sides], answers.sides.subject[sides]
        counts = (names.count(rows, each[at].astype(np.float64)) for each in tallies)
        return {name: (int(a), int(n)) for name, a, n in zip(names.names, *counts, strict=True)}

    read = np.flatnonzero(answers.sides.subject >= 0)
    return Whole(
        results,
        None if results.pool else both_ways_of(answers),
        {id: version.item for id, version in current_items(store).items()},
        topics,
        {
            "item": disputes(answers.items, read[: len(answers.subjects)]),
            "model": disputes(answers.models, read),
        },
    )


class GroupRows:
    """Questions or models. A bar is the span between the readers, and never a blend of them."""

    def __init__(self, whole: Whole, by: By) -> None:
        self._whole, self._by, self._disputes = whole, by, whole.disputes[by]
        self.noun = "question" if by == "item" else "model"
        self._groups: dict[str, dict[str, Group]] = {name: {} for name in self._disputes}
        # Those readings are of the rows that all marked, which in a pool or of pairs are too few.
        readings = {} if whole.results.pool or whole.results.preference else whole.results.readings
        for reader, reading in readings.items():
            for name, group in (reading.questions if by == "item" else reading.models).items():
                self._groups[name][reader] = group
        tallies = next((reading.conditions for reading in readings.values()), {})
        self._scored = [name for name, tally in tallies.items() if tally.accuracy is not None]
        self._paired = whole.pairs.paired if whole.pairs else None
        if self._paired:
            self._scored = [self._paired.first, self._paired.second]
        # With no accuracy by condition, models have the study's main figure.
        table = whole.results.by_model if by == "model" and not self._scored else None
        self._measure = table.measure if table else None
        self._main = {str(each.by["model"]): each for each in table.cells} if table else {}
        self.orders = [
            *([self._measure.name] if self._measure else []),
            *(["gap"] if self._paired else []),
            *(f"lowest in {name}" for name in self._scored[:2]),
            *(["disagreements"] if any(twice for _, twice in self._disputes.values()) else []),
            "name",
        ]
        self._names: list[str] = []

    @property
    def columns(self) -> list[Column]:
        bars = [Column(f"Right in {name}", 14, share=1) for name in self._scored]
        bars += [Column(capital(self._measure.phrase), 16, 1)] if self._measure else []
        gap = [Column("Gap", 8, right=True)] if self._paired else []
        apart = Column("Apart", 5, right=True) if bars else Column("Readers agree", 16, share=1)
        name = Column(self.noun.capitalize(), 14, share=8 if self._by == "item" else 1)
        return [name, *bars, *gap, *([apart] if "disagreements" in self.orders else [])]

    def _label(self, name: str) -> str:
        return self._whole.items[name].question if self._by == "item" else name

    def _rates(self, name: str, place: int) -> list[float]:
        """Each reader's rate in one of the scored conditions: over pairs, where there are pairs."""
        groups, condition = self._groups[name].values(), self._scored[place]
        if self._paired:
            return [rate for g in groups if (rate := (g.choice, g.open)[place]) is not None]
        return [g.conditions[condition].accuracy for g in groups if condition in g.conditions]

    def _gaps(self, name: str) -> list[float]:
        return [group.gap for group in self._groups[name].values() if group.gap is not None]

    def _rank(self, name: str) -> float:
        order = self.orders[0]
        if self._measure and order == self._measure.name:
            return -span[1] if name in self._main and (span := self._main[name].span) else inf
        if order == "gap":
            return -max(self._gaps(name), default=-2)
        if order == "disagreements":
            return -self._disputes[name][0]
        places = [at for at, each in enumerate(self._scored) if order == f"lowest in {each}"]
        return min((rate for at in places for rate in self._rates(name, at)), default=2)

    def next_order(self) -> None:
        self.orders.append(self.orders.pop(0))

    def search(self, wanted: Filter) -> Iterator[int]:
        words = wanted.words.casefold().split()
        texts = {name: f"{self._label(name)} {name}".casefold() for name in self._groups}
        found = (name for name, text in texts.items() if all(word in text for word in words))
        self._names = sorted(found, key=lambda name: (self._rank(name), texts[name]))
        yield len(self._names)

    def subject(self, index: int) -> Filter:
        name = self._names[index]
        return Filter(item=name) if self._by == "item" else Filter(model=name)

    def cells(self, index: int) -> Cells:
        name = self._names[index]
        cells: list[tuple[str | Bar, str]] = [(self._label(name), "plain")]
        for place in range(len(self._scored)):
            cells.append(_bar(self._rates(name, place), ("first", "second")[place % 2]))
        if self._paired:
            gaps = [round(100 * gap) for gap in self._gaps(name)]
            ends = dict.fromkeys(
                f"{g:+}" if g else "0" for g in sorted(gaps)[:: len(gaps) - 1 or 1]
            )
            cells.append(("…".join(ends) or "–", "plain" if any(gaps) else "muted"))
        if self._measure:
            found = self._main.get(name)
            if found and self._measure.kind == "mean":
                cells.append((figure_of(found, self._measure, self._whole.results)[0], "first"))
            else:
                cells.append(_bar((found and found.span) or (), "first"))
        apart, twice = self._disputes[name]
        if self._scored or self._measure:
            return [*cells, (f"{apart:,}", "odd" if apart else "muted")]
        return [*cells, _bar([1 - apart / twice] if twice else [], "first")]

    def detail(self, index: int) -> tuple[list[Box], str]:
        name, results = self._names[index], self._whole.results
        apart, twice = self._disputes[name]
        lines, title = list(self._scores(name)), "Right, of all answers"
        if self._measure and name in self._main:
            lines = list(figure_of(self._main[name], self._measure, results)[1])
            title = capital(self._measure.phrase)
        elif not self._scored:
            lines, title = [], "Agreement"
        if self._by == "model":
            lines += records_of(results, name)
        lines = aligned(lines)
        if twice or not lines:
            noun = results.agreement.noun("answer")
            lines.append(("", f"Readers are apart on {apart:,} of {twice:,} {noun}s read twice."))
        pairs = next((group.pairs for group in self._groups[name].values()), 0)
        flagged = self._by == "item" and any(name in r.flagged for r in results.readings.values())
        badge = ("⚑ flagged" if flagged else "", count(pairs, "pair") if self._paired else "")
        return [
            box_of("question", self.noun.capitalize(), self._label(name)),
            Box("response", title, lines, boxed=True),
        ], " · ".join(filter(None, badge))

    def _scores(self, name: str) -> Iterator[tuple[str, str]]:
        readers = self._whole.results.readers
        marked = any(info.marks for info in readers.values())
        for reader, group in list(self._groups[name].items())[: None if marked else 1]:
            scores = (f"{c} {s.correct:,} of {s.n:,}" for c, s in group.conditions.items())
            by_model = " (model-labelled)" if readers[reader].model_labelled else ""
            yield reader if marked else "", (" · ".join(scores) or "–") + by_model


def _bar(rates: Sequence[float], ink: str) -> tuple[str | Bar, str]:
    return (Bar(min(rates), max(rates)), ink) if rates else ("–", "muted")
