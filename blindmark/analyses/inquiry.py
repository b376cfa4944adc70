"""What every analysis is given, and how one builds on another."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from blindmark.db.attempts import response_lengths, responses
from blindmark.db.blindfold import Unblinded
from blindmark.db.events import Kind, latest
from blindmark.db.frames import Frames, read_frames
from blindmark.db.items import current_items
from blindmark.db.sealed import secrets_of
from blindmark.display import Brief
from blindmark.progress import OnProgress, unheard
from blindmark.report.document import Paragraph
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Counts
from blindmark.stats.figures import EACH
from blindmark.study.items import Item
from blindmark.study.scans.choices import read_choice
from blindmark.study.secrecy import Secrets

MOST_QUOTED = 1000
# An analysis's own fields, by name, and perhaps some `reasons`.
Found = dict[str, Any]
A = TypeVar("A", bound="Analysis")


@dataclass(frozen=True)
class Limit:
    """`id` names the kind of limit. A `serious` one belongs beside the headline."""

    id: str
    text: str
    serious: bool = False


@dataclass(frozen=True, repr=False, kw_only=True)
class Analysis(Brief):
    """Some of a study's results. Its bases are the analyses that it builds on.

    Its fields are paths in the JSON of `stats`. `reasons` says why any of them is None.
    """

    reasons: dict[str, str]

    @classmethod
    def work_out(cls, inquiry: "Inquiry") -> Found:
        """The fields that this class adds to its bases'."""
        return {}

    def find_limits(self, inquiry: "Inquiry") -> Iterable[Limit]:
        """What a reader of those fields should bear in mind."""
        return ()


@dataclass(frozen=True)
class Rebuilt(Unblinded):
    """An export's records. Some text in them is withheld, so they read their own `frames`."""

    frames: Callable[[], Frames]


def frames_of(
    seen: Unblinded, on_progress: OnProgress | None = None, *, scan: bool = True
) -> Frames:
    """One row for each response, with each reader's mark, the choice and the screen's verdict."""
    if isinstance(seen, Rebuilt):
        return seen.frames()
    with seen.store.one_moment():
        return read_frames(seen, read_choice, on_progress, scan=scan)


class Inquiry:
    """One look at a study. Each analysis is worked out when it is first asked for.

    `paired` overrides the study's two conditions. Use it within the store's `one_moment`.
    `in_brief` is enough for the summary and the limits, and quotes nothing.
    """

    def __init__(
        self,
        seen: Unblinded,
        frames: Frames,
        *,
        paired: Sequence[str] | None = None,
        most_quoted: int | None = MOST_QUOTED,
        in_brief: bool = False,
        on_progress: OnProgress = unheard,
    ) -> None:
        self.seen, self.store, self.study, self.frames = seen, seen.store, seen.store.study, frames
        self.most_quoted = 0 if in_brief else most_quoted
        self.on_progress = on_progress
        tables = frames.responses, frames.subjects, frames.verdicts, frames.answers
        sealed_earlier = self.store.is_earlier and latest(self.store, Kind.SEAL)
        calls = self.study.analysis.calls or (EACH if sealed_earlier else None)
        self.answers = Answers(
            self.study, *tables, paired, calls, frames.lost, self.store.left_out, in_brief
        )
        self._found: dict[type[Analysis], Found] = {}

    @cached_property
    def items(self) -> dict[str, Item]:
        return {id: version.item for id, version in current_items(self.store).items()}

    @cached_property
    def secrets(self) -> Secrets:
        """All wording passes through this on its way to the results."""
        return secrets_of(self.store)

    @cached_property
    def lengths(self) -> Counts:
        """Of each response as it may be published, so that an export gives the same figures."""
        if secrets := self.secrets:
            rows = responses(self.store, "pk", "item", "text")
            lengths = {pk: len(secrets.withhold(text, item)) for pk, item, text in rows}
        else:
            lengths = response_lengths(self.store)
        return self.answers.responses.index.map(lengths).to_numpy(np.int64)

    def of(self, analysis: type[A]) -> A:
        found: Found = {}
        reasons: dict[str, str] = {}
        for each in _adding(analysis, "work_out"):
            if each not in self._found:
                self._found[each] = each.work_out(self)
            found |= self._found[each]
            reasons |= found.pop("reasons", {})
        return analysis(**found, reasons=reasons)

    def limits(self, *analyses: type[Analysis]) -> list[Limit]:
        """Of these analyses and all that they build on, the serious ones first."""
        every = dict.fromkeys(each for last in analyses for each in _adding(last, "find_limits"))
        found = (limit for each in every for limit in self.of(each).find_limits(self))
        return sorted(found, key=lambda limit: not limit.serious)


def warnings_of(limits: Iterable[Limit]) -> list[Paragraph]:
    return [Paragraph(limit.text, "warning") for limit in limits if limit.serious]


def _adding(analysis: type[Analysis], method: str) -> list[type[Analysis]]:
    """It and its bases, those that have a method of their own, the most basic first."""
    return [each for each in reversed(analysis.__mro__) if method in vars(each)]
