"""How an attempt ended."""

from collections.abc import Collection
from enum import StrEnum
from typing import Literal, get_args


class Status(StrEnum):
    OK = "ok"
    REFUSED = "refused"  # by the model
    CUT_OFF = "cut_off"
    EMPTY = "empty"
    PASSING_FAULT = "passing_fault"
    RATE_LIMITED = "rate_limited"
    QUOTA_SPENT = "quota_spent"
    ACCOUNT_BLOCKED = "account_blocked"
    MODEL_UNAVAILABLE = "model_unavailable"
    BAD_REQUEST = "bad_request"
    TIMED_OUT = "timed_out"  # a captured answer that missed its time limit
    FAILED = "failed"  # an imported failure of no known class


# The reasons for finishing that say so, as providers spell them.
CUT_OFF = (
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
)
FILTERED = ("content_filter", "refusal", "safety", "recitation", "prohibited_content")


# A model's own outcomes, which a study may leave out.
Outcome = Literal["cut_off", "empty", "refused", "unreadable"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_NOTICES = {Status.CUT_OFF: "cut off here", Status.REFUSED: "stopped by a filter"}


def scored_endings(left_out: Collection[str]) -> frozenset[tuple[str, bool]]:
    """The status of each kind of attempt that is a response, and whether it has text.

    A refusal in words is always one: leaving it out would flatter the model.
    """
    needs = {
        (Status.OK, True): (),
        (Status.REFUSED, True): (),
        (Status.REFUSED, False): ("refused",),
        (Status.EMPTY, False): ("empty",),
        (Status.CUT_OFF, True): ("cut_off",),
        (Status.CUT_OFF, False): ("cut_off", "empty"),
    }
    return frozenset(ending for ending, kept in needs.items() if set(kept).isdisjoint(left_out))


def with_notice(text: str, status: str) -> str:
    """A response that is blank or unfinished, as a reader is shown it.

    >>> with_notice("", "empty"), with_notice("It is", "cut_off")
    ('[no text]', 'It is\\n\\n[cut off here]')
    """
    return f"{text}\n\n[{_NOTICES.get(Status(status), 'no text')}]".lstrip("\n")
