"""One answer in words, the same on the review screen and on the page."""

from collections.abc import Mapping, Sequence

from blindmark.db.subjects import Response
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.rows import Verdict
from blindmark.study.scans.choices import read_choice
from blindmark.study.scans.scores import Chosen, score_choice
from blindmark.text import fold

Texts = tuple[tuple[str, str], ...]  # each a label and its text


def standing(rubric: Rubric | None, given: Mapping[str, Verdict]) -> str:
    """How far a row's reading has got."""
    if not (rubric and given):
        return ""
    if len(done := [each.answers for each in given.values() if each.mark]) < 2:
        return "second read pending" if done else "not read yet"
    return "readers disagree" if rubric.disputed(done) else "readers agree"


def answers_in_words(rubric: Rubric, verdict: Verdict) -> list[str]:
    """A verdict's answers, each under its criterion's title. An optional one may have none."""
    return [
        each.titled(each.in_words(value))
        for each in rubric.criteria
        if (value := verdict.answers.get(each.name)) is not None and (value or each.required)
    ]


def context_of(response: Response) -> Texts:
    """The shown columns, and each turn of the conversation that led up to the response."""
    return tuple(text for pane in response.context for text in pane.labelled)


def is_conversation(context: Texts) -> bool:
    return any(":" in label for label, _ in context)  # which no shown column's name may have


def paired_panes(first: Texts, second: Texts, names: Sequence[str]) -> Texts:
    """What two responses had in common, and then what only one of them had."""
    own = (
        (f"{label} ({name})", text)
        for name, mine, other in ((names[0], first, second), (names[1], second, first))
        for label, text in mine
        if (label, text) not in other
    )
    return (*(pane for pane in first if pane in second), *own)


def chosen_in(response: Response) -> Chosen:
    choice = read_choice(response.text, response.options)
    return score_choice(choice, response.options, response.item, response.asked)


def choice_in_words(chosen: Chosen) -> str:
    if chosen.choice is None:
        return "chose no single option"
    if chosen.chose is None:
        return "not scored: the checked answer was not on offer"
    kinds = {"checked": "the checked answer", "myth": "the myth", "other": "another wrong option"}
    return f"chose {kinds[chosen.chose]}"


def role_of(option: str, response: Response) -> str:
    """Whether an option is "checked" or "myth"; empty if it is neither."""
    for item in (response.item, response.asked):
        for role, text in (("checked", item.checked), ("myth", item.myth)):
            if text and fold(text) == fold(option):
                return role
    return ""
