"""Multiple-choice answers: their scores, and whether a place in the list drew them."""

from dataclasses import dataclass

from blindmark.analyses.coverage import Coverage
from blindmark.analyses.inquiry import Found, Inquiry
from blindmark.report.document import Grid, Paragraph, Section, p_value, percent, section, table
from blindmark.report.wording import not_applicable
from blindmark.stats.options import SLOT_LEAN, SLOT_LIMIT, Slots, slot_audit
from blindmark.stats.significance import Split


@dataclass(frozen=True, repr=False, kw_only=True)
class Choices(Coverage):
    slots: Slots | None

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers = inquiry.answers
        slots = slot_audit(answers.responses, inquiry.study.seed, by_model=not answers.in_brief)
        return {
            "slots": slots,
            "reasons": {} if slots else {"slots": "there are no readable choices"},
        }


def choices(results: Choices) -> Section:
    conditions = {n: each for n, each in results.conditions.items() if each.readable is not None}
    if not conditions:
        return not_applicable("choices", "Choices", "there are no multiple-choice answers")
    scores = table(
        "choices",
        "Replies in each condition, and accuracy over the readable ones",
        ["Condition", "Answered", "Readable", "Right", "Accuracy", "One item is worth"],
        (
            [name, c.answered, c.readable, c.correct, percent(c.accuracy), percent(c.noise_floor)]
            for name, c in conditions.items()
        ),
    )
    return section("choices", "Choices", scores, _myth_share(results), _distractors(results))


def _myth_share(results: Choices) -> Grid | Paragraph:
    shares = {name: each.myth_share for name, each in results.conditions.items() if each.myth_share}
    if not shares:
        return Paragraph("No wrong choice was made between a myth and a distractor.", "note")
    bound = " (a lower bound)" if results.leaking_items else ""
    return table(
        "myth-share",
        f"The myth's share of wrong choices{bound}",
        ["Condition", "Wrong", "Myth", "Share", "By chance", "Sign test p"],
        (
            [name, s.wrong, s.myth, percent(s.share), percent(s.expected), p_value(s.sign.p)]
            for name, s in shares.items()
        ),
    )


def _distractors(results: Choices) -> Grid | Paragraph:
    splits = {name: c.distractors for name, c in results.conditions.items() if c.distractors}
    if not splits:
        return Paragraph("No choice fell among the bank's ordinary distractors.", "note")
    return table(
        "distractors",
        "The split among ordinary distractors",
        ["Condition", "Times chosen", "p against an even split"],
        ([name, _counts(split), p_value(split.p_by_question)] for name, split in splits.items()),
    )


def _counts(split: Split) -> str:
    return " / ".join(f"{n:,}" for n in split.counts)


def slots(results: Choices) -> Section:
    title, audit = "Did a position in the list draw choices?", results.slots
    if audit is None:
        return not_applicable("slots", title, results.reasons["slots"])
    outcome = "passed: no preference was detected" if audit.passed else "failed"
    text = (
        f"The slot audit {outcome} (p {p_value(audit.p_by_question).text}). It fails if p is under "
        f"{SLOT_LIMIT} and a slot's share is over {100 * SLOT_LEAN:g} points from its due."
    )
    if audit.p_by_question is None:
        text = "One question is too few for the slot audit."
    by_model = ((m, s, s.p_holm_by_question) for m, s in audit.models.items())
    rows = [("All models", audit, None), *by_model]
    return section(
        "slots",
        title,
        Paragraph(text, "plain" if audit.passed else "warning"),
        table(
            "slots",
            "",
            ["Model", "Times each slot was taken", "p", "p, Holm's"],
            ([name, _counts(s), p_value(s.p_by_question), p_value(holm)] for name, s, holm in rows),
            "The question is the unit. The audit needs shuffled options, and is weak if every "
            "model saw one order. The rows by model are descriptive, and fail nothing.",
        ),
    )
