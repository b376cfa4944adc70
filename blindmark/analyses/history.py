"""How the study was kept: its seal, amendments and looks, and what reached its sheets."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import msgspec
import pandas as pd

from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.analyses.readers import Readers
from blindmark.db.asks import serving_warnings
from blindmark.db.attempts import any_response_before
from blindmark.db.events import Kind, history
from blindmark.db.items import current_items
from blindmark.db.store import Store
from blindmark.readers.batches import batch_warnings
from blindmark.study.settings import Plan
from blindmark.text import count, some

_RUBRIC = re.compile(r"(rubrics?|judge_prompts)[.:]")


@dataclass(frozen=True)
class Seal:
    """`responses` and `marks` existed when the plan was sealed."""

    at: str
    fingerprint: str
    before_first_response: bool
    responses: int
    marks: int


@dataclass(frozen=True)
class Amendment:
    """`responses`, `marks` and `unblinded` say how the study stood when it was made.

    One `before_main_round` came after a pilot, when no other row had been issued.
    """

    at: str
    reason: str
    changes: list[str]
    responses: int
    marks: int
    unblinded: bool
    before_main_round: bool = False


@dataclass(frozen=True)
class EarlyLook:
    at: str
    waiting: list[str]


@dataclass(frozen=True, repr=False, kw_only=True)
class History(Readers):
    """What a reader of the results should know of how they came about.

    `removed_items` left the bank after they were asked, and `reworded_items` were changed.
    `serving` has a line for each model that was swapped, or whose token cap was ignored, and
    `batches` for each batch of a sheet that could give a model or condition away.
    """

    seal: Seal | None
    amendments: list[Amendment]
    early_looks: list[EarlyLook]
    masked: int
    possibly_unblinded: int | None
    removed_items: list[str]
    reworded_items: list[str]
    serving: list[str]
    batches: list[str]
    plan: Plan

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        store, frame, public = inquiry.store, inquiry.frames.responses, inquiry.secrets.withhold
        items, looks = current_items(store), history(store, Kind.LOOK, early=True)
        amendments = (
            msgspec.convert({**each.data, "at": each.at}, Amendment)
            for each in history(store, Kind.AMENDMENT)
        )
        return {
            "seal": _seal(store),
            # The researcher's own words may quote a sealed question too.
            "amendments": [
                replace(each, reason=public(each.reason), changes=[*map(public, each.changes)])
                for each in amendments
            ],
            "plan": Plan(*map(public, msgspec.structs.astuple(store.study.plan))),
            "early_looks": [EarlyLook(each.at, each.data["waiting"]) for each in looks],
            "masked": int(frame["masked"].sum()),
            "possibly_unblinded": _possibly_unblinded(store, frame),
            "removed_items": [
                id for id in inquiry.answers.items.names if items[id].origin == "removed"
            ],
            "reworded_items": sorted(frame["item"][frame["reworded"]].unique()),
            "serving": serving_warnings(store),
            "batches": batch_warnings(store),
        }

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        return [*_of_the_plan(self), *_of_the_records(self)]


def _possibly_unblinded(store: Store, frame: pd.DataFrame) -> int | None:
    """The responses that named a model or a maker on a sheet. None if no sheet was counted."""
    counted = [each.data["named"] for each in history(store, Kind.BATCH) if "named" in each.data]
    named = {attempt for batch in counted for attempt in batch}
    return int(frame.index.isin(named).sum()) if counted else None


def _seal(store: Store) -> Seal | None:
    seals = history(store, Kind.SEAL)
    if not seals:
        return None
    at, data = seals[0].at, seals[0].data
    # Responses may have been collected elsewhere before the seal, and imported after it.
    earlier = data["responses"] or any_response_before(store, at)
    return Seal(at, data["fingerprint"], not earlier, data["responses"], data["marks"])


def _of_the_plan(history: History) -> Iterator[Limit]:
    if looks := history.early_looks:
        text = (
            f"Results were looked at early ({count(len(looks), 'time')}), before "
            f"{some(sorted({reader for look in looks for reader in look.waiting}))} had handed in."
        )
        yield Limit("early-look", text, serious=True)
    if history.seal is None:
        yield Limit("not-sealed", "The plan was not sealed, so nothing shows that it came first.")
    elif not history.seal.before_first_response:
        yield Limit("sealed-late", "The plan was sealed after the first response.", serious=True)
    # Revising the rubric is what a pilot is for.
    if amendments := [
        each
        for each in history.amendments
        if each.unblinded or not (each.before_main_round and all(map(_RUBRIC.match, each.changes)))
    ]:
        late = sum(each.unblinded for each in amendments)
        text = f"The plan was amended {count(len(amendments), 'time')}, {late} after unblinding."
        yield Limit("amended", text, serious=bool(late))


def _of_the_records(history: History) -> Iterator[Limit]:
    if history.masked:
        text = f"A name or a chat-template token was masked in {count(history.masked, 'answer')}."
        yield Limit("masked", text)
    if named := history.possibly_unblinded:
        text = (
            f"Possibly unblinded: {count(named, 'answer')} named a model or a maker. The name was "
            "left on the sheet, since it may be the answer."
        )
        yield Limit("possibly-unblinded", text)
    for line in history.batches:
        yield Limit("telling-batch", line)
    for line in history.serving:
        yield Limit("serving", line, serious=True)
    if removed := history.removed_items:
        text = f"Taken out of the bank after being asked, and still counted: {some(removed)}."
        yield Limit("removed-items", text)
    if reworded := history.reworded_items:
        text = f"Reworded after being asked, with earlier answers still counted: {some(reworded)}."
        yield Limit("reworded-items", text)
