"""How an attempt ended."""

from enum import StrEnum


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
