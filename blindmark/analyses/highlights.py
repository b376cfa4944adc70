"""How far the readers' highlights overlap."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from blindmark.report.document import Block, decimal, table
from blindmark.report.wording import sentence
from blindmark.rubric.criterion import Criterion, Value
from blindmark.stats.agreement import Agreement
from blindmark.stats.answers import Answers
from blindmark.stats.overlap import HighlightAgreement, with_overlap


def overlap_on(answers: Answers, criterion: Criterion, agreement: Agreement) -> HighlightAgreement:
    lines, said = answers.said(answers.part, criterion)
    given = defaultdict[int, dict[str, Value]](dict)
    for at in np.lexsort((lines.reader, lines.row)):
        if (reader := answers.study.readers[lines.reader[at]]) in agreement.readers:
            given[lines.row[at]][reader] = said[lines.mark[at]]
    ids, questions = answers.subjects["id"].array, answers.items.codes[answers.subjects["a"]]
    rows = ((ids[row], questions[row], each) for row, each in given.items())
    return with_overlap(agreement, criterion, rows, answers.estimator)


def overlap_blocks(found: HighlightAgreement, id: str) -> Iterator[Block]:
    rows = [
        ["F1: the same characters", decimal(found.f1), decimal(found.f1_interval)],
        ["F1: and the same kind", decimal(found.f1_typed), decimal(found.f1_typed_interval)],
    ]
    why = found.reasons.get("f1_interval")
    note = f"{sentence(why) if why else 'F1 is 1 for the very same highlights.'} "
    note += "The other figures of agreement are of whether a row is clean."
    yield table(
        id, "How far the highlights overlap", ["Figure", "Value", "95% interval"], rows, note
    )


def overlap_in_words(agreement: Agreement) -> str:
    """A sentence with a space before it, where the agreement is on highlights that were given."""
    if not isinstance(agreement, HighlightAgreement) or agreement.f1 is None:
        return ""
    f1, typed = decimal(agreement.f1).text, decimal(agreement.f1_typed).text
    return (
        f" That is on whether it is clean. Their highlights overlap with an F1 of {f1}, or "
        f"{typed} where kinds must match."
    )
