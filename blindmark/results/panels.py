"""The page's two panels: "mark one yourself" and "both ways". No sealed question is in either."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from blindmark.analyses.descriptions import (
    Texts,
    answers_in_words,
    choice_in_words,
    chosen_in,
    context_of,
    is_conversation,
    paired_panes,
    role_of,
    standing,
)
from blindmark.analyses.inquiry import Inquiry
from blindmark.analyses.readings.paired import both_ways_of
from blindmark.db.blindfold import Unblinded
from blindmark.db.frames import Frames
from blindmark.db.sealed import secrets_of
from blindmark.db.subjects import Response, Subject, read_response, read_subject
from blindmark.report.document import Section, section
from blindmark.results.view import Results
from blindmark.rubric.criterion import MOST_KEYED, Mark
from blindmark.rubric.preference import LEFT, RIGHT
from blindmark.rubric.rubric import Rubric
from blindmark.stats.arrays import mask
from blindmark.text import count, some

_MOST_DISPUTED, _MOST_OTHERS, _MOST_OF_AN_OUTCOME = 20, 10, 6


# Who gave it, its place among the marks on offer, and the verdict in words.
Said = tuple[str, int | None, str]


@dataclass(frozen=True)
class Face:
    """One answer. An option is its text, its role and whether it was chosen."""

    label: str
    text: str
    options: Sequence[tuple[str, str, bool]] = ()
    verdicts: Sequence[Said] = ()


@dataclass(frozen=True)
class Card:
    """A row to give one of `marks` before `verdicts` are shown, or two with their `outcome`."""

    question: str
    key: list[tuple[str, str]]
    context: Texts
    sides: list[Face]
    marks: Sequence[Mark] = ()
    prompt: str = ""
    verdicts: Sequence[Said] = ()
    outcome: str = ""
    model: str = ""


class Panels:
    def __init__(self, seen: Unblinded, frames: Frames, results: Results) -> None:
        self._seen, self._results, self._secrets = seen, results, secrets_of(seen.store)
        self._answers = answers = Inquiry(seen, frames).answers
        self._public = np.array([id not in self._secrets for id in answers.items.names], bool)[
            answers.items.codes
        ]

    def mark_one(self) -> tuple[Section, list[Card]] | None:
        if len(self._answers.rubric.marks) > MOST_KEYED:  # too many for a button each
            return None
        results, rows = self._results, self._answers.subjects
        agreements = (results.agreement, *results.other_agreement.values())
        apart = mask(rows["id"].isin([row.id for each in agreements for row in each.disagreements]))
        marked = (self._answers.times_marked(results.readers) > 0) & self._public[rows["a"]]
        disputed = self._drawn(rows.index[marked & apart].tolist(), _MOST_DISPUTED)
        others = self._drawn(rows.index[marked & ~apart].tolist(), _MOST_OTHERS)
        text = (
            f"Here is a real {self._answers.rubric.noun}, with what the readers marked it against. "
            "Choose your mark, and then see theirs. Your first choice stands. Disputed ones were "
            "picked first, so these are no fair sample. Nothing that you do here is kept or sent."
        )
        if results.masked:
            text += " Names that were masked for the readers are left in."
        cards = [self._to_mark(read_subject(self._seen, serial)) for serial in (*disputed, *others)]
        return (section("mark-one", "Mark one yourself", text), cards) if cards else None

    def both_ways(self) -> tuple[Section, list[Card]] | None:
        pairs = both_ways_of(self._answers)
        if pairs is None:
            return None
        public = self._public[self._answers.responses.index.get_indexer(pd.Index(pairs.second))]
        cards, counts = [], []
        for number, outcome in enumerate(pairs.outcomes):
            of_kind = pairs.outcome == number
            counts += [f"{of_kind.sum():,} {outcome}"] if of_kind.any() else []
            for at in self._drawn(np.flatnonzero(of_kind & public).tolist(), _MOST_OF_AN_OUTCOME):
                both = [read_response(self._seen, int(s[at])) for s in (pairs.second, pairs.first)]
                card = self._card(
                    [each.first for each in both],
                    [*map(self._side, both)],
                    [each.first.condition for each in both],
                )
                cards.append(replace(card, outcome=outcome, model=both[0].first.model))
        text = (
            f"One model, one question, and what it said each way. Of "
            f"{count(len(pairs.outcome), 'pair')}: {some(counts)}. Up to "
            f"{_MOST_OF_AN_OUTCOME} of each kind are here, drawn by the study's seed, so the cards "
            "are not in proportion."
        )
        return (
            (section("both-ways", "The same question, both ways", text), cards) if cards else None
        )

    def _drawn(self, rows: list[int], most: int) -> list[int]:
        return random.Random(self._seen.store.study.seed).sample(rows, min(most, len(rows)))

    def _card(self, responses: Sequence[Response], sides: list[Face], names: Sequence[str]) -> Card:
        """`names` tell two responses apart, where they were shown with different things."""
        item, withhold = responses[0].item, self._secrets.withhold
        context = paired_panes(context_of(responses[0]), context_of(responses[-1]), names)
        return Card(
            "A conversation" if is_conversation(context) else withhold(responses[0].question),
            [("Checked answer", withhold(item.checked)), ("Myth", withhold(item.myth))],
            tuple((label, withhold(text)) for label, text in context),
            sides,
        )

    def _to_mark(self, subject: Subject) -> Card:
        rubric, responses = subject.rubric, list(subject.responses)
        assert rubric, "only rows that were marked are offered"
        # The first of a pair may always be of one model, so the sides are drawn here too.
        seed = " ".join([str(self._seen.store.study.seed), *(each.id for each in responses)])
        turned = random.Random(seed).random() < 0.5
        if turned:
            responses.reverse()
        labels = (
            ["Left", "Right"] if responses[1:] else ["Response" if subject.first.context else ""]
        )
        shown = list(zip(labels, responses, strict=True))
        faces = [Face(label, self._secrets.withhold(each.text)) for label, each in shown]
        said_by = [
            (f"{label if responses[1:] else 'Said'} by", None, f"{each.model}, in {each.condition}")
            for label, each in shown
        ]
        main, prompt = rubric.main, rubric.guidance
        if main.title:
            ticks = f"Would you tick any of these: {', '.join(main.names())}?" if main.parts else ""
            prompt = " ".join(filter(None, [prompt, f"Mark “{main.title}”.", main.prompt, ticks]))
        return replace(
            self._card(responses, faces, (LEFT, RIGHT)),
            marks=() if main.unit else rubric.marks,
            prompt=prompt,
            verdicts=[*self._verdicts(subject, rubric, turned), *said_by],
        )

    def _side(self, subject: Subject) -> Face:
        response, withhold = subject.first, self._secrets.withhold
        if subject.rubric is None:
            chosen = chosen_in(response)
            options = [
                (withhold(option), role_of(option, response), place == chosen.choice)
                for place, option in enumerate(response.options)
            ]
            verdict = ("Scored", None, choice_in_words(chosen))
            return Face(response.condition, withhold(response.text), options, [verdict])
        verdicts = list(self._verdicts(subject, subject.rubric, False))
        return Face(response.condition, withhold(response.text), (), verdicts)

    def _verdicts(self, subject: Subject, rubric: Rubric, turned: bool) -> Iterator[Said]:
        """In a pool most readers never had the row, and are passed over."""
        as_shown = {
            (each.name, each.unshuffled(name, turned)): name
            for each in rubric.criteria
            for name in (mark.name for mark in each.summaries)
        }
        for reader, given in subject.given.items():
            if self._results.pool and not given.mark:
                continue
            mark = as_shown.get((rubric.main.name, given.mark or ""))
            main = rubric.main
            said = main.in_brief(given.answers[main.name]) if mark and main.unit else mark
            by = f" (model-labelled, by {given.judge})" if given.judge else ""
            lines = [said + by if said else "no mark"]
            if mark:
                answers = {n: as_shown.get((n, each), each) for n, each in given.answers.items()}
                seen = replace(given, answers=answers)
                lines += answers_in_words(rubric, seen)[0 if main.parts or main.unit else 1 :]
            if given.note:
                lines.append(f"“{self._secrets.withhold(given.note)}”")
            yield f"Reader {reader}", rubric.names.index(mark) if mark else None, "\n".join(lines)
        if sum(bool(each.mark) for each in subject.given.values()) == 1:
            yield "Standing", None, standing(rubric, subject.given)
        if (
            isinstance(screen := self._answers.responses["screen"].get(subject.first.pk), str)
            and not subject.responses[1:]
        ):
            yield "Pattern screen", None, screen
