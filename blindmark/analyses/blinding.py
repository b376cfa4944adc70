"""Whether readers could tell which model wrote a response."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from blindmark.analyses.inquiry import Analysis, Found, Inquiry, Limit
from blindmark.db.guesses import guesses_of
from blindmark.report.document import Section, decimal, section, table
from blindmark.report.wording import not_applicable
from blindmark.stats.blinding import Blinding, blinding_of
from blindmark.text import count


@dataclass(frozen=True, repr=False, kw_only=True)
class Blindings(Analysis):
    """The blinding index of each reader who guessed at the models."""

    blinding: dict[str, Blinding]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        found, estimator = {}, inquiry.answers.estimator
        for reader, each in guesses_of(inquiry.seen).items():
            items, models, named = zip(*each.made, strict=True)
            number = {None: -1} | {model: at for at, model in enumerate(each.models)}
            truth, guessed = (
                np.array([number[name] for name in names]) for names in (models, named)
            )
            questions = np.unique(items, return_inverse=True)[1]
            found[reader] = blinding_of(each.models, truth, guessed, questions, estimator)
        return {"blinding": found}

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        for reader, each in guesses_of(inquiry.seen).items():
            if (interval := self.blinding[reader].interval) and interval[0] > 0:
                text = f"Reader {reader} could tell the models apart better than chance."
                yield Limit("recognised", text, serious=True)
            if each.late:
                late = count(each.late, "guess", "guesses")
                yield Limit("late-guesses", f"{late} by {reader} came in after unblinding.")
            if len(each.made) < each.rows:
                text = f"Reader {reader} answered {len(each.made):,} of {count(each.rows, 'row')}"
                yield Limit("unfinished-guesses", f"{text} on the sheet of guesses.")


def blinding(results: Blindings) -> Section:
    id, title = "blinding", "Did the blindfold hold?"
    if not (found := results.blinding):
        return not_applicable(id, title, "no reader has guessed at the models")
    rows = (
        [
            *(reader, each.n, each.unsure, each.right),
            *(decimal(figure, 2) for figure in (each.index, each.interval, each.james)),
        ]
        for reader, each in found.items()
    )
    columns = ["Reader", "Rows", "Could not say", "Right", "Index", "95% interval", "James's index"]
    note = (
        "The index is the mean over models of Bang's: 0 is blind, and 1 is always recognising the "
        "model. For James's, 0.5 is chance and 1 is never guessing."
    )
    models = sorted({model for each in found.values() for model in each.models})
    by_model = ([m, *(decimal(each.models.get(m), 2) for each in found.values())] for m in models)
    return section(
        id,
        title,
        *blinding_findings(results),
        table(id, "", columns, rows, note),
        table(f"{id}-models", "The index for each model", ["Model", *found], by_model),
    )


def blinding_findings(results: Blindings) -> Iterator[str]:
    for reader, each in results.blinding.items():
        if each.index is None or each.interval is None:
            yield f"{reader}'s guesses give no blinding index: {each.reasons['interval']}."
            continue
        verdict = (
            "did better than chance" if each.interval[0] > 0 else "was not shown to beat chance"
        )
        yield (
            f"Guessing the model of {count(each.n, 'response')}, {reader} {verdict}: the blinding "
            f"index is {decimal(each.index, 2).text} (95% interval "
            f"{decimal(each.interval, 2).text}), where 0 is blind."
        )


def on_blinding(results: Blindings) -> Iterator[str]:
    """A sentence for the methods paragraph."""
    if any(each.index is not None for each in results.blinding.values()):
        yield (
            "After handing in, readers guessed which model wrote some responses, and blinding was "
            "measured by the mean over models of the index of Bang, Ni and Davis (2004)."
        )
