"""Each reader's reading of the rows that all of them marked, and the range between them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from blindmark.analyses.agreement import Agreements
from blindmark.analyses.changes import Changes, late_changes
from blindmark.analyses.coverage import Coverage, Questions, tagged
from blindmark.analyses.inquiry import Found, Inquiry, Limit, frames_of
from blindmark.analyses.readings.paired import Figures, Scorer, figures_of
from blindmark.analyses.readings.reading import Reading, reading_of
from blindmark.analyses.readings.spans import CameApart, came_apart, ends_of, envelope_of
from blindmark.db.changes import as_if_scored
from blindmark.stats.arrays import Mask, mask
from blindmark.stats.figures import AVERAGE, EACH, Ranges, span_of
from blindmark.stats.marked import Paired
from blindmark.study.items import UNSCORED, Item
from blindmark.text import count, some


@dataclass(frozen=True, repr=False, kw_only=True)
class Readings(Agreements, Coverage, Questions):
    """`readings` are all over the same rows: those that every reader with any marks has marked.

    `own_rows` adds the reading of all their rows for any reader who marked more, unless they are
    one of a crowd. `average` has the two conditions under the readers' average, where that leads.
    """

    paired: Paired | None
    readings: dict[str, Reading]
    own_rows: dict[str, Reading]
    span: Ranges
    envelope: Ranges
    both_readers: CameApart | None
    average: Figures | None

    @property
    def spanned(self) -> dict[str, Reading]:
        """The readings, without those that stand apart."""
        return {name: each for name, each in self.readings.items() if name not in self.apart}

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, scorer = inquiry.answers, Scorer(inquiry.answers)
        problems = {k: inquiry.secrets.withhold(why) for k, why in inquiry.frames.problems.items()}
        left_out = {
            tag: mask(answers.responses["item"].isin(tagged(inquiry, [tag])))
            for tag in inquiry.study.analysis.without
        }

        def reading(reader: str, rows: Mask) -> Reading:
            marks = answers.marks_by(reader, rows)
            return reading_of(answers, marks, scorer.under(reader, rows), left_out, problems)

        shared, readings, own_rows = answers.marked_by(answers.marking), {}, {}
        crowd = answers.members if answers.is_crowd else []
        # With no open row in common, every reading is the same: that of the choices.
        differ = (shared & answers.is_open).any()
        last: Reading | None = None
        for done, reader in enumerate(answers.active or answers.readers):
            inquiry.on_progress("Analysing", done, len(answers.study.readers) + 1)
            readings[reader] = last = last if last and not differ else reading(reader, shared)
            if reader not in crowd and ((own := answers.marked_by([reader])) != shared).any():
                own_rows[reader] = reading(reader, own)
        distinct = answers.readers if differ else answers.readers[:1]
        scores = [scorer.under(reader, shared) for reader in distinct]
        average, reasons = None, {"average": "each reader's own figure leads"}
        if answers.calls == AVERAGE:
            average, reasons = figures_of(answers, scorer.average()), {}
        if crowd:
            reasons["own_rows"] = "in a crowd, each member's own figure is under pool.readers"
        if unpaired := readings[answers.readers[0]].reasons.get("pooled"):
            reasons["both_readers"] = unpaired
            if not answers.paired:
                reasons["paired"] = unpaired
        return {
            "paired": answers.paired,
            "readings": readings,
            "own_rows": own_rows,
            "span": span_of([readings[reader] for reader in distinct]),
            "envelope": envelope_of(answers, scores, ends_of(answers, scores)),
            "both_readers": came_apart(answers, scores),
            "average": average,
            "reasons": reasons,
        }

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        if inquiry.answers.named:
            text = (
                "These two conditions were picked on the command line, and not in the study file."
            )
            yield Limit("exploratory", text, serious=True)
        for name in inquiry.frames.problems:
            text = f"A pattern could not be run, so there is no {name} table."
            yield Limit("pattern", text, serious=True)
        if self.own_rows.keys() - set(self.apart) and not inquiry.answers.members:
            second = self.second_reading
            shared = count(second.by_all, "answer")
            text = f"Readings are compared on the {shared} that all readers marked."
            yield Limit(
                "shared-rows",
                text,
                serious=self.calls == EACH and second.by_all < second.read_again,
            )
        if unscored := _late_unscored(inquiry.of(Changes), inquiry.items):
            with as_if_scored(inquiry.seen, unscored):
                scored = Inquiry(
                    inquiry.seen, frames_of(inquiry.seen), paired=inquiry.answers.named
                )
                yield _unscored_limit(unscored, self, scored.of(Readings))


def _late_unscored(history: Changes, items: Mapping[str, Item]) -> list[str]:
    """The items that were tagged `unscored` once results had been seen, and still are."""
    found = (re.fullmatch(r"item (.*), tags: (.*) → .*", line) for line in late_changes(history))
    ids = {each[1] for each in found if each and f'"{UNSCORED}"' not in each[2]}
    return sorted(id for id in ids if id in items and UNSCORED in items[id].tags)


def _unscored_limit(items: list[str], without: Readings, within: Readings) -> Limit:
    now, then = _main_figures(without), _main_figures(within)
    them = "it" if len(items) == 1 else "them"
    both = "".join(
        f" {name} is {now.get(name, 'undefined')} without {them}, and {figure} with {them}."
        for name, figure in then.items()
    )
    text = f"Tagged unscored after results had been seen: {some(items)}.{both}"
    return Limit("unscored-late", text, serious=True)


def _main_figures(results: Readings) -> dict[str, str]:
    """Each as the span between the readers."""
    figures: dict[str, list[float]] = defaultdict(list)
    for reading in results.spanned.values():
        if reading.accuracy is not None:
            figures["Accuracy"].append(reading.accuracy)
        elif reading.marks:
            for mark, rate in reading.marks.rates.items():
                figures[f'The share of "{mark}"'].append(rate)
        if reading.pooled:
            figures["The gap"].append(reading.pooled.gap)
    for name, condition in results.conditions.items():
        if condition.accuracy is not None:
            figures[f"Accuracy in {name}"].append(condition.accuracy)
    return {
        name: " to ".join(dict.fromkeys(f"{end:.1%}" for end in (min(each), max(each))))
        for name, each in figures.items()
    }
