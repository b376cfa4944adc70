"""Highlights in a report: how far they overlap, and a response with everyone's on it."""

from collections.abc import Mapping

from blindmark.report.document import Grid, decimal, table
from blindmark.report.wording import sentence
from blindmark.rubric.highlights import with_highlights
from blindmark.rubric.rubric import Rubric
from blindmark.rubric.several import NONE
from blindmark.stats.agreement import Agreement
from blindmark.stats.overlap import HighlightAgreement
from blindmark.study.secrecy import WITHHELD


def highlighted(response: str, rubric: Rubric, answers: Mapping[str, Mapping[str, str]]) -> str:
    """From each reader's answers in words. Offsets do not fit where sealed wording is withheld."""
    names = [each.name for each in rubric.criteria if each.is_placed]
    given = {
        reader: tuple(h for name in names for h in said.get(name, NONE).split("; ") if h != NONE)
        for reader, said in answers.items()
    }
    return response if WITHHELD in response else with_highlights(response, given)


def overlap_table(found: Agreement, id: str) -> Grid | None:
    if not (isinstance(found, HighlightAgreement) and found.n):
        return None
    rows = [
        ["F1: the same characters", decimal(found.f1), decimal(found.f1_interval)],
        ["F1: and the same kind", decimal(found.f1_typed), decimal(found.f1_typed_interval)],
    ]
    why = found.reasons.get("f1_interval")
    note = f"{sentence(why) if why else 'F1 is 1 for the very same highlights.'} "
    note += "The other figures of agreement are of whether a row is clean."
    return table(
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
