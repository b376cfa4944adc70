"""Responses and pairs word for word, with all that their readers saw and said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blindmark.analyses.criteria import Criteria
from blindmark.analyses.descriptions import Texts, context_of, is_conversation, paired_panes
from blindmark.analyses.highlights import highlighted
from blindmark.analyses.inquiry import Found, Inquiry
from blindmark.analyses.readers import reader_name
from blindmark.db.attempts import unscored_responses
from blindmark.db.subjects import Subject, read_response, read_subject
from blindmark.report.document import Case, Quotes, Section, section
from blindmark.report.wording import not_applicable
from blindmark.stats.agreement import Agreement
from blindmark.study.secrecy import SEALED_QUESTION


@dataclass(frozen=True)
class Quote:
    """`question` is as asked. `marks` and `notes` are by reader, and `flagged` lists readers.

    Under a rubric that lists its criteria, `answers` is by reader and criterion. `shown` has the
    shown columns and the earlier turns, unless the question is sealed.
    """

    id: str
    item: str
    model: str
    condition: str
    question: str
    response: str
    screen: str | None
    marks: dict[str, str]
    notes: dict[str, str]
    flagged: list[str]
    answers: dict[str, dict[str, str]] | None = None
    shown: Texts = ()


@dataclass(frozen=True)
class QuotedPair:
    """`sides` are the ids of a and b. A `noted` pair has a flag, or a person's note."""

    sides: tuple[str, str]
    marks: dict[str, str]
    notes: dict[str, str]
    flagged: list[str]
    noted: bool
    answers: dict[str, dict[str, str]] | None = None


@dataclass(frozen=True)
class SetApart:
    """The ids of the responses that are set apart for a closer look.

    `noted` have a person's note or any reader's flag. `unscored` answer items with that tag.
    """

    noted: list[str]
    cite_own_sites: list[str]
    unscored: list[str]


@dataclass(frozen=True, repr=False, kw_only=True)
class Quotations(Criteria):
    """The wording of the disagreements and `listed` responses, by id.

    In a very large study, only the first of each list are here. No sealed wording is.
    """

    listed: SetApart
    quotes: dict[str, Quote]
    quoted_pairs: dict[str, QuotedPair] | None

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, most, found = inquiry.answers, inquiry.most_quoted, inquiry.of(Criteria)
        frame, subjects, verdicts = answers.responses, answers.subjects, answers.verdicts
        # A model's reason for its mark is not taken as a note.
        remarked = verdicts["flagged"] | (verdicts["noted"] & verdicts["judge"].isna())
        noted = subjects.iloc[np.unique(verdicts["subject"][remarked])]
        lists = {
            "noted": noted["id"][noted["b"] < 0],
            "cite_own_sites": frame["id"][frame["cites_own_site"]],
            "unscored": pd.Series(unscored_responses(inquiry.store), dtype="str"),
        }
        disputed = {row.id for each in every_agreement(found) for row in each.disagreements[:most]}
        wanted = subjects[subjects["id"].isin({*disputed, *noted["id"][:most]})]
        pairs = (read_subject(inquiry.seen, serial) for serial in wanted.index[wanted["b"] >= 0])
        sides = np.append(wanted["a"], wanted["b"][wanted["b"] >= 0])
        quoted = {
            pk
            for pks in (frame.index[sides], *(ids.index[:most] for ids in lists.values()))
            for pk in pks
        }
        quotes = (_quote(inquiry, read_response(inquiry.seen, int(pk))) for pk in quoted)
        return {
            "listed": SetApart(**{name: ids.tolist() for name, ids in lists.items()}),
            "quotes": {each.id: each for each in sorted(quotes, key=lambda each: each.id)},
            "quoted_pairs": {each.id: _quoted_pair(inquiry, each) for each in pairs} or None,
        }


def every_agreement(results: Criteria) -> list[Agreement]:
    on_criteria = (each.agreement for each in results.criteria.values())
    judged = filter(None, [results.with_judges])
    return [results.agreement, *results.other_agreement.values(), *on_criteria, *judged]


def _quote(inquiry: Inquiry, subject: Subject) -> Quote:
    response, public = subject.first, inquiry.secrets.withhold
    item, sealed = response.item.id, response.item.id in inquiry.secrets
    screen = inquiry.answers.responses["screen"].get(response.pk)
    return Quote(
        id=response.id,
        item=item,
        model=response.model,
        condition=response.condition,
        question=SEALED_QUESTION if sealed else public(response.question, item),
        response=public(response.text, item),
        screen=screen if isinstance(screen, str) else None,
        shown=() if sealed else tuple((k, public(v)) for k, v in context_of(response)),
        **_said(inquiry, subject),
    )


def _quoted_pair(inquiry: Inquiry, pair: Subject) -> QuotedPair:
    (a, b), given = pair.responses, pair.given.values()
    noted = any(each.flagged or (each.note and not each.judge) for each in given)
    return QuotedPair((a.id, b.id), noted=noted, **_said(inquiry, pair))


def _said(inquiry: Inquiry, subject: Subject) -> dict[str, Any]:
    given, item = subject.verdicts.items(), subject.first.item.id
    titled = subject.rubric.named.values() if subject.rubric else ()
    answers = {
        reader: {c.name: c.in_words(each.answers[c.name]) for c in titled if c.name in each.answers}
        for reader, each in subject.given.items()
        if each.mark
    }
    return {
        "answers": answers if titled else None,
        "marks": {reader: each.mark for reader, each in given if each.mark is not None},
        "notes": {r: inquiry.secrets.withhold(each.note, item) for r, each in given if each.note},
        "flagged": [reader for reader, each in given if each.flagged],
    }


def disagreements(results: Quotations) -> Section:
    title = "Every disagreement"
    ids = list({row.id: 0 for each in every_agreement(results) for row in each.disagreements})
    if not ids:
        reason = "there are none" if results.second_reading.read_again else "nothing was read twice"
        return not_applicable("disagreements", title, reason)
    lead = "Each reader's mark is kept, and none is overruled."
    return section("disagreements", title, lead, quoted(results, "disagreements", ids))


def noted(results: Quotations) -> Section:
    none = "no reader flagged an answer, and no person left a note"
    pairs = [id for id, pair in (results.quoted_pairs or {}).items() if pair.noted]
    return _listed(results, "noted", "Flags and notes", results.listed.noted + pairs, "", none)


def own_sites(results: Quotations) -> Section:
    title, ids = "Answers that cite the researcher's own sites", results.listed.cite_own_sites
    lead = "These were marked as usual, but may only repeat what the researcher published."
    return _listed(results, "own-sites", title, ids, lead, "no answer cites a site in own_sites")


def unscored(results: Quotations) -> Section:
    lead, none = "Shown as they came. They are in no score.", "no item tagged unscored was answered"
    return _listed(results, "unscored", "Unscored answers", results.listed.unscored, lead, none)


def _listed(
    results: Quotations, id: str, title: str, ids: list[str], lead: str, none: str
) -> Section:
    if not ids:
        return not_applicable(id, title, none)
    return section(id, title, lead, quoted(results, id, ids))


def quoted(results: Quotations, id: str, ids: Sequence[str]) -> Quotes:
    """The responses or pairs with these ids, as far as the results hold their wording."""
    pairs = results.quoted_pairs or {}
    cases = (
        _pair(results, each, pairs[each]) if each in pairs else _case(results, results.quotes[each])
        for each in ids
        if each in pairs or each in results.quotes
    )
    return Quotes(id, tuple(cases), len(ids))


def _case(results: Quotations, quote: Quote) -> Case:
    marks = _on_each(results, quote.answers) or [("Marks", _by_reader(results, quote.marks))]
    more = [("Said by", f"{quote.model}, in {quote.condition}"), ("Screen", quote.screen or "")]
    facts = _known(*marks, *_key(results, quote), *more, *_remarks(results, quote))
    response = highlighted(quote.response, results.asked, quote.answers or {})
    return Case(quote.id, _title(quote), facts, response, quote.shown)


def _on_each(
    results: Quotations, answers: dict[str, dict[str, str]] | None
) -> list[tuple[str, str]]:
    """Each criterion, with what every reader said on it."""
    given: dict[str, dict[str, str]] = {}
    for reader, own in (answers or {}).items():
        for name, answer in own.items():
            given.setdefault(name, {})[reader] = answer
    return [
        (name + (" (disputed)" if len(set(each.values())) > 1 else ""), _by_reader(results, each))
        for name, each in given.items()
    ]


def _pair(results: Quotations, id: str, pair: QuotedPair) -> Case:
    a, b = (results.quotes[side] for side in pair.sides)
    names = [q.model + (f" in {q.condition}" if a.condition != b.condition else "") for q in (a, b)]
    if names[0] == names[1]:
        names = [f"{q.model} ({q.id})" for q in (a, b)]
    said = {"a": names[0], "b": names[1], "tie": "a tie"}
    if marks := _on_each(results, pair.answers):
        names = [f"{side}: {name}" for side, name in zip("ab", names, strict=True)]
    else:
        marks = [("Preferred", _by_reader(results, {r: said[m] for r, m in pair.marks.items()}))]
    facts = _known(*marks, *_key(results, a), *_remarks(results, pair))
    responses = zip(names, (a.response, b.response), strict=True)
    return Case(id, _title(a), facts, "", (*paired_panes(a.shown, b.shown, names), *responses))


def _title(quote: Quote) -> str:
    return "A conversation" if is_conversation(quote.shown) else quote.question


def _by_reader(results: Quotations, marks: dict[str, str]) -> str:
    given = [f"{reader_name(results, reader)}: {mark}" for reader, mark in marks.items()]
    return " · ".join([*given, *(["second read pending"] if len(given) == 1 else [])])


def _key(results: Quotations, quote: Quote) -> list[tuple[str, str]]:
    item = results.items[quote.item]
    return [("Checked answer", item.checked), ("Myth", item.myth)]


def _remarks(results: Quotations, quote: Quote | QuotedPair) -> Iterator[tuple[str, str]]:
    yield "Flagged by", ", ".join(quote.flagged)
    yield from ((f"Note by {reader_name(results, r)}", note) for r, note in quote.notes.items())


def _known(*facts: tuple[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple(fact for fact in facts if fact[1])
