"""What was asked, what came back, and how the choices in each condition fell."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass

import pandas as pd

from blindmark.analyses.inquiry import Analysis, Found, Inquiry, Limit
from blindmark.db.attempts import responses, unscored_responses
from blindmark.report.document import Section, section, table
from blindmark.report.wording import not_applicable
from blindmark.stats.answers import Answers
from blindmark.stats.marked import in_study_order
from blindmark.stats.options import MythShare, distractor_split, myth_share
from blindmark.stats.significance import Split, rate
from blindmark.study.items import Item
from blindmark.study.secrecy import SEALED_QUESTION, Secrets
from blindmark.study.settings import Study
from blindmark.study.statuses import Status
from blindmark.text import count, some

_THIN = 0.75  # of the fullest condition's answers


@dataclass(frozen=True)
class AskCoverage:
    """One model in one condition. `readable` is None for an open condition."""

    model: str
    maker: str | None
    condition: str
    asked: int
    answered: int
    readable: int | None
    rate_limited: int
    failed: int


@dataclass(frozen=True)
class ConditionResult:
    """The figures from `readable` on are for choices, and so are None for an open condition.

    `scored` leaves out readable choices among whose options was no checked answer.
    `noise_floor` is what one item is worth. `rubric` marks the open responses, if there are any.
    """

    rubric: str | None
    asked: int
    answered: int
    not_collected: int
    items: int
    noise_floor: float | None
    readable: int | None = None
    unreadable: int | None = None
    scored: int | None = None
    correct: int | None = None
    accuracy: float | None = None
    myth_share: MythShare | None = None
    distractors: Split | None = None


def ask_counts(asks: pd.DataFrame, frame: pd.DataFrame) -> dict[str, int]:
    """How many asks there were, how many gave a response, and how many ended in each way."""
    ended = asks.groupby("status")["n"].sum()
    total = int(ended.sum())
    return {
        "asked": total,
        "answered": len(frame),
        "not_collected": total - len(frame),
        **{status.value: int(ended.get(status.value, 0)) for status in Status},
    }


def coverage_of(asks: pd.DataFrame, frame: pd.DataFrame, study: Study) -> list[AskCoverage]:
    keys = ["model", "condition"]
    limited = asks["status"].isin([Status.RATE_LIMITED.value, Status.QUOTA_SPENT.value])
    asked = asks.assign(limited=asks["n"] * limited).groupby(keys)[["n", "limited"]].sum()
    answered = frame.groupby(keys, observed=True).agg(
        n=("options", "size"), options=("options", "max"), readable=("choice", "count")
    )
    answers = dict(zip(answered.index, answered.to_numpy().tolist(), strict=True))
    made = asks[["model", "maker"]].dropna().to_numpy().tolist()
    makers = dict(sorted(made, reverse=True))
    order = in_study_order(asks["condition"].unique().tolist(), study)
    rows = []
    for (model, condition), (n, waits) in zip(asked.index, asked.to_numpy().tolist(), strict=True):
        planned = study.conditions.get(condition)
        given, options, readable = answers.get(
            (model, condition), (0, planned and planned.options, 0)
        )
        readable = readable if options else None
        failed = n - given - waits
        rows.append(
            AskCoverage(model, makers.get(model), condition, n, given, readable, waits, failed)
        )
    return sorted(rows, key=lambda row: (row.model, order.index(row.condition)))


def conditions_of(asks: pd.DataFrame, answers: Answers) -> dict[str, ConditionResult]:
    frame, asked = answers.responses, asks.groupby("condition")["n"].sum()
    columns = frame[["item", "part", "options", "choice", "chose", "myth_offered", "distractor"]]
    return {
        name: _condition(columns[frame["condition"] == name], int(asked[name]), answers)
        for name in in_study_order(asked.index.tolist(), answers.study)
    }


def _condition(rows: pd.DataFrame, asked: int, answers: Answers) -> ConditionResult:
    items = rows["item"].nunique()
    rubric = next(iter(rows["part"].dropna()[:1]), None)
    counts = (rubric, asked, len(rows), asked - len(rows), items, rate(1, items))
    choices = rows[rows["options"] > 0]
    if choices.empty:
        return ConditionResult(*counts)
    readable, scored = int(choices["choice"].count()), int(choices["chose"].count())
    correct = int((choices["chose"] == "checked").sum())
    return ConditionResult(
        *counts,
        readable=readable,
        unreadable=len(choices) - readable,
        scored=scored,
        correct=correct,
        accuracy=rate(correct, scored),
        myth_share=myth_share(choices),
        distractors=None if answers.in_brief else distractor_split(choices, answers.study.seed),
    )


@dataclass(frozen=True, repr=False, kw_only=True)
class Coverage(Analysis):
    """How the asks ended: in all, by condition, and by model and condition."""

    asks: dict[str, int]
    conditions: dict[str, ConditionResult]
    coverage: list[AskCoverage]
    not_run: list[str]
    leaking_items: list[str]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers, study = inquiry.answers, inquiry.study
        asks, frame = inquiry.frames.asks, answers.responses
        return {
            "asks": ask_counts(asks, frame),
            "conditions": conditions_of(asks, answers),
            "coverage": coverage_of(asks, frame, study),
            "not_run": [
                name for name in _registered(study) if name not in answers.conditions.names
            ],
            "leaking_items": tagged(inquiry, study.analysis.leaks),
        }

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        if self.not_run:
            text = f"Registered in the study file, and not run: {some(self.not_run)}."
            yield Limit("not-run", text)
        if missing := self.asks["not_collected"]:
            text = f"{missing:,} of {count(self.asks['asked'], 'ask')} got no answer to score."
            yield Limit("not-collected", text)
        yield from _thin_arms(self, inquiry.study)
        for name, condition in self.conditions.items():
            if condition.unreadable:
                replies = count(condition.answered, "reply", "replies")
                text = f"In {name}, {condition.unreadable:,} of {replies} chose no single option."
                yield Limit("unreadable", text)
            if keyless := (condition.readable or 0) - (condition.scored or 0):
                text = (
                    f"In {name}, the checked answer was not among the options of "
                    f"{count(keyless, 'choice')}, which could not be scored."
                )
                yield Limit("no-key", text, serious=True)
        if self.leaking_items:
            yield Limit("myth-leaks", leak_in_words(self))


def leak_in_words(results: Coverage) -> str:
    return (
        f"On {count(len(results.leaking_items), 'item')} the myth leaks into a distractor, so its "
        "rate among choices is a lower bound."
    )


def tagged(inquiry: Inquiry, tags: Sequence[str]) -> list[str]:
    """The items that were answered, and have any of these tags."""
    wanted = {tag.casefold() for tag in tags}
    return [
        id for id in inquiry.answers.items.names if not wanted.isdisjoint(inquiry.items[id].tags)
    ]


def _registered(study: Study) -> tuple[str, ...]:
    """A study that lists no model, and leaves `ask` as it comes, never meant to ask anything."""
    return study.ask if study.models or study.ask != Study().ask else ()


def _thin_arms(results: Coverage, study: Study) -> Iterator[Limit]:
    """A condition that is meant for only some models is thin by design, and so is passed over."""
    answered = {
        name: each.answered
        for name, each in results.conditions.items()
        if each.answered and not (name in study.conditions and study.conditions[name].models)
    }
    fullest = max(answered, key=answered.__getitem__, default="")
    for name, n in answered.items():
        if n < _THIN * answered[fullest]:
            text = f"{name} is thin: {count(n, 'answer')} to {fullest}'s {answered[fullest]:,}."
            yield Limit("thin-arm", text)


def coverage(results: Coverage) -> Section:
    not_run = f"Registered and not run: {some(results.not_run)}." if results.not_run else None
    if not results.coverage:
        return not_applicable("coverage", "Coverage", "nothing has been asked")
    shown = table(
        "coverage",
        "How the asks ended, in counts",
        ["Model", "Maker", "Condition", "Asked", "Answered", "Readable", "Rate limited", "Failed"],
        map(astuple, results.coverage),
        "An ask that got no answer is in no score.",
    )
    return section("coverage", "Coverage", shown, not_run)


@dataclass(frozen=True, slots=True)
class Question:
    """An item as it may be published. A sealed one has no wording, key or source."""

    question: str
    checked: str = ""
    myth: str = ""
    source: str = ""
    sealed: bool = False


def public_question(item: Item, secrets: Secrets) -> Question:
    if item.id in secrets:
        return Question(SEALED_QUESTION, sealed=True)
    parts = (item.question, item.checked, item.myth, item.source)
    question, checked, myth, source = (secrets.withhold(part, item.id) for part in parts)
    return Question(question, checked, myth, source)


@dataclass(frozen=True, repr=False, kw_only=True)
class Questions(Analysis):
    items: dict[str, Question]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        unscored = unscored_responses(inquiry.store)
        asked = set(inquiry.answers.items.names)
        if unscored:
            asked |= {item for pk, item in responses(inquiry.store, "pk", "item") if pk in unscored}
        return {
            "items": {
                id: public_question(inquiry.items[id], inquiry.secrets) for id in sorted(asked)
            }
        }
