"""A row as the boxes that the review screen shows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from blindmark.analyses.descriptions import choice_in_words, chosen_in, role_of, standing
from blindmark.db.events import Comment
from blindmark.db.subjects import Response, Subject
from blindmark.review.checks import check_boxes
from blindmark.review.highlights import highlighted
from blindmark.review.verdicts import verdict_pane
from blindmark.rubric.preference import LEFT, RIGHT
from blindmark.sheets.offsets import traced
from blindmark.sheets.rows import Row, together
from blindmark.study.items import Item
from blindmark.tui.panes import Box, as_read, box_of

_LONGEST_LABEL = 32
Masking = Callable[[str], str]


def without_names(subject: Subject, mask: Masking) -> Subject:
    responses = (
        replace(
            each,
            model="",
            text=mask(each.text),
            context=tuple(p.mapped(lambda text, _: mask(text)) for p in each.context),
        )
        for each in subject.responses
    )
    moved = partial(traced, subject.first.text, mask(subject.first.text))
    criteria = {each.name: each for each in subject.rubric.criteria} if subject.rubric else {}
    verdicts = {
        reader: replace(
            each,
            note=each.note and mask(each.note),
            answers={
                n: c.unmasked(each.answers[n], moved)
                for n, c in criteria.items()
                if n in each.answers
            },
        )
        for reader, each in subject.verdicts.items()
    }
    return replace(subject, responses=tuple(responses), verdicts=verdicts)


def subject_boxes(subject: Subject, screen: str | None) -> list[Box]:
    """Two responses are a and b, whichever side a reader saw each on."""
    more = [] if screen is None else [("screen", screen)]
    sides = {
        None: ("", subject.first),
        LEFT: ("a", subject.first),
        RIGHT: ("b", subject.responses[-1]),
    }
    before, responses = [], []
    row = together([*map(_row, subject.responses)])
    checks = check_boxes(subject.rubric, row.options, subject.given) if subject.rubric else ()
    for box in as_read(row.panes):
        name, response = sides[box.side]
        if box.kind != "response":
            before.append(box._replace(label=box.label.replace(f"({box.side})", f"({name})")))
            continue
        source = _source(response)
        if len(source) > _LONGEST_LABEL and not name:
            more.append(("said by", source))
        label = ": ".join(filter(None, (name, source))) or box.label
        box = box._replace(label=label, paragraphs=_said(response))
        responses.append(highlighted(box, subject.rubric, subject.given))
    after = [box for box in before if box.kind == "sequel"]
    before = [box for box in before if box not in after]
    return [*before, _marks(subject, *more), *responses, *after, *checks]


def both_ways_boxes(first: Subject, second: Subject) -> list[Box]:
    """One model's answers to a question in two conditions."""
    keyed = not first.first.options
    boxes = [
        each
        for each in as_read(_row(second.first).panes)
        if each.kind not in ("response", "sequel")
    ]
    boxes = [each for each in boxes if keyed or each.kind not in ("checked", "myth")]
    for subject in (second, first):
        response = subject.first
        chose_well = response.options and chosen_in(response).chose == "checked"
        kind = "response" if subject is second else "checked" if chose_well else "myth"
        how = choice_in_words(chosen_in(response)) if response.options else "asked openly"
        if subject.given:
            state = standing(subject.rubric, subject.given)
            boxes.append(
                _marks(subject, *([("", state)] if state == "second read pending" else []))
            )
        boxes.append(Box(kind, f"{response.condition}: {how}", _said(response), boxed=True))
    return boxes


def comment_boxes(comments: Sequence[Comment], mask: Masking = str) -> list[Box]:
    lines = [(f"{each.at[:10]}  ", mask(each.text)) for each in comments]
    return [Box("note", "Comments", lines)] if lines else []


def _row(response: Response) -> Row:
    """Where options are shown, they say which is the checked answer and which the myth."""
    item = Item("", "") if response.options else response.item
    return Row.of(
        "", "", response.question, item.checked, item.myth, response.text, response.context
    )


def _source(response: Response) -> str:
    again = f" · repetition {response.repetition}" if response.repetition > 1 else ""
    return response.model and f"{response.model} · {response.condition}{again}"


def _said(response: Response) -> list[tuple[str, str]]:
    if not response.options:
        return [("", response.text)]
    choice, lines = chosen_in(response).choice, []
    # The choice comes first, so that it is in view however little room there is.
    for place, option in sorted(enumerate(response.options), key=lambda each: each[0] != choice):
        role = role_of(option, response)
        lead = f"{'●' if place == choice else '○'} {place + 1}. "
        lines.append((lead, f"{option}  ← {role}" if role else option))
    lines.insert(choice is not None, ("Reply: ", response.text))
    return lines


def _marks(subject: Subject, *more: tuple[str, str]) -> Box:
    if subject.rubric:
        return verdict_pane(subject.rubric, subject.given, subject.late, *more)
    unscored = "never: this item is tagged unscored"
    scored = choice_in_words(chosen_in(subject.first)) if subject.first.options else unscored
    return box_of("note", "Scored", scored, *(" ".join(each) for each in more))
