"""Agreement between readers, for a study or for any table of marks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass
from math import ceil
from typing import cast

import numpy as np
import pandas as pd

from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.analyses.readers import Readers, reader_name
from blindmark.report.document import (
    Block,
    Grid,
    Paragraph,
    Section,
    decimal,
    percent,
    section,
    table,
)
from blindmark.report.wording import not_applicable, sentence, worth_showing
from blindmark.rubric.rubric import Rubric
from blindmark.stats.agreement import Agreement
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Mask
from blindmark.stats.coefficients import costs_of
from blindmark.stats.figures import Basis
from blindmark.stats.readership import Peer
from blindmark.text import count, some

_BANDS = 5


@dataclass(frozen=True)
class SecondReading:
    """Of `rows`, `read_again` have two marks or more, and `agreed` of those only one kind.

    `pending` have one mark, and so are not settled. `by_all` have a mark from every reader.
    """

    rows: int
    read_again: int
    agreed: int
    pending: int
    unread: int
    by_all: int


def second_reading(answers: Answers, among: Mask | None = None) -> SecondReading:
    """Of some subjects, or all."""
    names = answers.marks["mark"].cat.categories.tolist()
    lines = answers.lines(names, answers.marking)
    if (main := answers.rubric.main).unit:  # its mark says only that the row is done
        whole = {(row, r): each for row, r, each in answers.each_answer(answers.part, main)}
        said = [whole.get((row, r), at) for row, r, at in np.transpose(lines).tolist()]
        lines = lines._replace(mark=pd.factorize(np.fromiter(said, object))[0].astype(np.int64))
    codes = lines.by_row(len(answers.subjects))
    codes = codes if among is None else codes[among]
    given = (codes >= 0).sum(axis=1)
    apart = ((codes >= 0) & (codes != codes[:, :1])).any(axis=1)
    return SecondReading(
        rows=len(codes),
        read_again=int((given > 1).sum()),
        agreed=int(((given > 1) & ~apart).sum()),
        pending=int((given == 1).sum()),
        unread=int((given == 0).sum()),
        by_all=int((given == max(1, len(answers.marking))).sum()),
    )


@dataclass(frozen=True, repr=False, kw_only=True)
class Agreements(Readers):
    """`agreement` is on the marks of the main `rubric`, and `other_agreement` on each other's.

    `calls` says what leads: "each" reader's figure, or their "average". Model readers that stand
    `apart` are in neither, and only in the agreement `with_judges`. `peers` has each of three or
    more readers.
    """

    rubric: str
    agreement: Agreement
    other_agreement: dict[str, Agreement]
    second_reading: SecondReading
    basis: Basis
    calls: str
    apart: tuple[str, ...]
    with_judges: Agreement | None
    peers: dict[str, Peer]
    asking: InitVar[Rubric]

    def __post_init__(self, asking: Rubric) -> None:
        vars(self)["_asked"] = asking

    @property
    def asked(self) -> Rubric:
        """The main rubric itself. It is no field, since the JSON has only its name."""
        return cast(Rubric, vars(self)["_asked"])

    @property
    def noun(self) -> str:
        """What a reader marks."""
        return self.asked.noun.replace("answer", "open answer")

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers = inquiry.answers
        everyone, judged = inquiry.study.readers, set(answers.apart) & set(answers.active)
        others = (part for part in answers.parts if part != answers.part)
        return {
            "rubric": answers.part,
            "asking": answers.rubric,
            "agreement": answers.agreement(answers.part),
            "other_agreement": {part: answers.agreement(part) for part in others},
            "second_reading": second_reading(answers),
            "basis": answers.basis,
            "calls": answers.calls,
            "apart": answers.apart,
            "with_judges": answers.agreement(answers.part, readers=everyone) if judged else None,
            "reasons": {} if judged else {"with_judges": "no model read beside two people"},
            "peers": answers.peers,
        }

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        answers = inquiry.answers
        if unread := int((answers.times_marked(answers.active) == 0).sum()):
            text = f"No reader has marked {count(unread, self.noun)}."
            yield Limit("unread", text, serious=True)
        if answers.marking and not self.second_reading.read_again:
            text = f"No {self.noun} was read twice, so how far readers agree is unknown."
            yield Limit("read-once", text, serious=True)
        if at_chance := [reader for reader, each in self.peers.items() if each.at_chance]:
            who = f"reader{'s' if at_chance[1:] else ''} {some(at_chance)}"
            text = f"Agreement with the others is no better than chance for {who}."
            yield Limit("at-chance", f"{text} Their marks still count.", serious=True)


def agreement(results: Agreements, about: str | None = None) -> Section:
    title = "Agreement between readers"
    if not results.second_reading.rows:
        return not_applicable("agreement", title, "there are no open responses to mark")
    if not results.second_reading.read_again:
        return not_applicable("agreement", title, "no answer has been marked by two readers")
    names = {reader: reader_name(results, reader) for reader in results.readers}
    blocks = list(agreement_blocks(results.agreement, "agreement", names, "questions"))
    if results.with_judges:  # its tables of each two readers hold the people's too
        every = agreement_blocks(results.with_judges, "agreement", names, "questions")
        blocks = [b for b in blocks if not _is_of_two(b)] + [*filter(_is_of_two, every)]
    for rubric, each in results.other_agreement.items():
        blocks.append(Paragraph(f"Under the {rubric} rubric", "lead"))
        blocks.append(Paragraph(in_plain_words(each, "answer")))
        blocks += (
            agreement_blocks(each, f"agreement-{rubric}", names, "questions") if each.n else []
        )
    about = results.asked.arrangement.on_the_marks or about
    first = 2 if results.agreement.note else 1  # the figures for all come before each reader's
    shown = [*blocks[:first], _peers(results), *blocks[first:]]
    return section("agreement", title, about, _second_reading(results), *shown)


def _is_of_two(block: Block) -> bool:
    return isinstance(block, Grid) and block.id != "agreement"


def _second_reading(results: Agreements) -> str | None:
    second = results.second_reading
    if second.read_again == second.rows:
        return None
    return (
        f"Of {count(second.rows, results.noun)}, {second.read_again:,} were read again, and "
        f"the readers agreed on {second.agreed:,} of those. "
        f"Second read pending: {second.pending:,}."
    )


def _peers(results: Agreements) -> Grid | None:
    rows = [
        [
            reader_name(results, r),
            at.rows,
            decimal(at.agreement),
            "at chance" if at.at_chance else "",
        ]
        for r, at in results.peers.items()
    ]
    columns = ["Reader", "Shared rows", "Weighted kappa" if results.agreement.weights else "Kappa"]
    return (
        table("peers", "Each reader against the others", [*columns, "Note"], rows) if rows else None
    )


def in_plain_words(agreement: Agreement, noun: str, opening: str = "The") -> str:
    noun = agreement.noun(noun)
    if not agreement.n:
        return f"No {noun} has been marked by two readers."
    every = "all " if len(agreement.readers) > 2 else ""
    text = (
        f"{opening} readers {every}gave the same mark to {agreement.agreed:,} of "
        f"{count(agreement.n, noun)} ({percent(agreement.rate).text})."
    )
    if agreement.is_fine:
        given = agreement.confusion or np.sum([pair.confusion for pair in agreement.pairs], axis=0)
        apart = np.average(costs_of(len(given), "linear"), weights=given)
        text = f"{opening} readers were {apart:.1f} apart on average, over "
        text += f"{count(agreement.n, noun)}."
    name, value, why = chance_corrected(agreement)
    if value is None:
        return f"{text} {name} is undefined: {why}."
    aside = f" (95% interval {decimal(agreement.interval).text})" if agreement.interval else ""
    return f"{text} {name} is {decimal(value).text}{aside}, where 1 is perfect and 0 is chance."


def chance_corrected(agreement: Agreement) -> tuple[str, float | None, str | None]:
    """The name of the coefficient to lead with, its value, and the reason if it has none."""
    key, name = "kappa", "Weighted kappa" if agreement.weights else "Kappa"
    if len(agreement.readers) > 2:
        # Rows that everyone marked may be only the hard ones, sent to a further reader.
        whole = agreement.fleiss_n == agreement.n
        key, name = ("fleiss", "Fleiss' kappa") if whole else ("alpha", "Krippendorff's alpha")
        if agreement.weights:
            key, name = "alpha", "Krippendorff's ordinal alpha"
    return name, getattr(agreement, key), agreement.reasons.get(key)


def agreement_blocks(
    agreement: Agreement, id: str, names: Mapping[str, str], unit: str
) -> Iterator[Block]:
    """`names` says how to call each reader, and `unit` what the interval resamples."""
    if len(agreement.readers) < 2:
        return
    if agreement.note:
        yield Paragraph(agreement.note)
    yield _coefficients(agreement, id, unit)
    pairs = [pair for pair in agreement.pairs if pair.n]
    if agreement.confusion:
        title = "Confusion table: every two marks of a row, counted both ways round"
        yield _confusion(agreement, f"{id}-confusion", title, agreement.confusion)
    elif len(agreement.readers) > 2:
        kappa = "Weighted kappa" if agreement.weights else "Kappa"
        yield table(
            f"{id}-pairs",
            "Each pair of readers, on the rows that both marked",
            ["Readers", f"{agreement.noun('row').capitalize()}s", "Agreed", kappa, "95% interval"],
            (
                [
                    " and ".join(names[reader] for reader in pair.readers),
                    *(pair.n, pair.agreed, decimal(pair.kappa), decimal(pair.interval)),
                ]
                for pair in pairs
            ),
        )
    for number, pair in enumerate(pairs, 1):
        down, across = (names[reader] for reader in pair.readers)
        yield _confusion(
            agreement,
            f"{id}-confusion" + (f"-{number}" if len(pairs) > 1 else ""),
            f"Confusion table: {down} down, {across} across",
            pair.confusion,
        )


def _confusion(agreement: Agreement, id: str, title: str, counts: list[list[int]]) -> Grid:
    starts, bands = _bands(agreement)
    at = {mark: place for place, mark in enumerate(bands)}
    given = np.add.reduceat(np.add.reduceat(counts, starts), starts, axis=1)
    marks = worth_showing(dict(zip(bands, given.sum(axis=0) + given.sum(axis=1), strict=True)))
    rows = ([mark, *(int(given[at[mark], at[other]]) for other in marks)] for mark in marks)
    return table(id, title, ["Mark", *marks], rows, "Each is a count. The diagonal is agreement.")


def _bands(agreement: Agreement) -> tuple[Sequence[int], Sequence[str]]:
    """Where each row of a confusion table starts among the marks, and its name."""
    marks = agreement.marks
    if not agreement.is_fine:
        return range(len(marks)), marks
    starts = range(0, len(marks) - 1, ceil((len(marks) - 1) / _BANDS))
    ends = (*starts[1:], len(marks))
    return starts, [f"{marks[a]}–{marks[b - 1]}" for a, b in zip(starts, ends, strict=True)]


def _coefficients(agreement: Agreement, id: str, unit: str) -> Block:
    pairs, weights = agreement.pairs, agreement.weights
    figures = {"alpha": (f"Krippendorff's alpha{', ordinal' if weights else ''}", agreement.alpha)}
    figures["ac1"] = ("Gwet's AC1", agreement.ac1)
    if len(agreement.readers) > 2:
        figures["fleiss"] = (
            f"Fleiss' kappa, on {count(agreement.fleiss_n, agreement.noun('row'))}",
            agreement.fleiss,
        )
    kappas, notes = [], [agreement.reasons[name] for name in figures if name in agreement.reasons]
    if len(agreement.readers) == 2:
        name, pair = f"Kappa, {weights} weights" if weights else "Cohen's kappa", pairs[0]
        kappas = [[name, decimal(pair.kappa)], ["Its 95% interval", decimal(pair.interval)]]
        kappas.append(["Its percentile interval", decimal(pair.percentile_interval)])
        kappas += [["Kappa, unweighted", decimal(pair.unweighted_kappa)]] if weights else []
        notes += pair.reasons.values()
    notes = [f"undefined: {note}" for note in dict.fromkeys(notes)]
    if pairs and pairs[0].interval:
        notes.append(f"each interval is from {agreement.resamples:,} resamples of {unit}")
    if agreement.percentile_interval:
        lost = pairs[0].undefined_resamples
        notes.append(
            "go by the 95% interval, which allows for disputes that the sample missed. The "
            "percentile one does not"
            + (f", and had no kappa in {count(lost, 'resample')}" if lost else "")
        )
    rows = [
        [f"{agreement.noun('row').capitalize()}s marked twice or more", agreement.n],
        [f"{agreement.noun('row').capitalize()}s marked once", agreement.unpaired],
        ["Disagreements", len(agreement.disagreements)],
        ["Agreement", percent(agreement.rate)],
        *kappas,
        *([name, decimal(value)] for name, value in figures.values()),
    ]
    notes.insert(0, "the coefficients allow for chance: 1 is perfect, and 0 is no better than it")
    title = "How often the readers gave the same mark"
    return table(id, title, ["Figure", "Value"], rows, " ".join(map(sentence, notes)))


def table_document(agreement: Agreement, unit: str) -> list[Section]:
    """What `blindmark agree` prints."""
    names = {reader: reader for reader in agreement.readers}
    lead = Paragraph(in_plain_words(agreement, "row"), "lead")
    blocks = agreement_blocks(agreement, "agreement", names, unit)
    rows = ([each.id, *map(each.marks.get, names)] for each in agreement.disagreements)
    disagreements = Section("disagreements", "Disagreements", reason="There are none.")
    if agreement.disagreements:
        listed = table("disagreements", "", ["Id", *names], rows)
        disagreements = section("disagreements", "Disagreements", listed)
    return [section("agreement", "Agreement", lead, *blocks), disagreements]
