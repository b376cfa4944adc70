"""Telling one failure from another: by typed fields first, the message second, the status last."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from blindmark.runner import resets
from blindmark.study.statuses import Status
from blindmark.text import storable


@dataclass(frozen=True, slots=True)
class Failure:
    """Times are seconds since 1970.

    `advised` is when the endpoint said to try again, and `reset` is when a spent quota comes back.
    A `shared` limit holds for every model on the key. A `doubtful` fault may well be the request's
    own, so it gets fewer tries. `unreachable` means that no connection could be made.
    """

    status: Status
    detail: str
    advised: float | None = None
    reset: float | None = None
    shared: bool = False
    doubtful: bool = False
    unreachable: bool = False


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_TYPED = {
    Status.PASSING_FAULT: "openrouter_in_flight_budget overloaded_error unavailable_error"
    " provider_overloaded provider_unavailable",
    Status.ACCOUNT_BLOCKED: "insufficient_quota credit_balance_exhausted invalid_api_key"
    " project_spend_limit_exceeded enforced_spend_limit_reached billing_hard_limit_reached"
    " organization_spend_limit_exceeded organization_usage_limit_exceeded"
    " api_key_invalid authentication_error account_deactivated failed_precondition",
    Status.MODEL_UNAVAILABLE: "model_not_found free_variant_ended privacy_restricted"
    " model_decommissioned deploymentnotfound",
    Status.REFUSED: "refusal content_policy_violation content_filter",
    Status.BAD_REQUEST: "context_length_exceeded exceed_context_size_error max_tokens_exceeded"
    " token_limit_exceeded invalid_prompt unsupported_parameter unsupported_value",
    Status.RATE_LIMITED: "rate_limit_exceeded rate_limit_error resource_exhausted",
}
_TYPE_FIELDS = ("code", "type", "status", "error_type", "error_code", "limit_source", "reason")
_DAILY = _any(r"per[-_ ]?day", r"daily", r"\b[RT]PD\b")
_MINUTELY = _any(r"per[-_ ]?min", r"\b[RT]PM\b")
_ONE_MODEL = _any(r"PerModel", r"for (?:model )?\S+ in organization")
_NO_ACCESS = _any(r"\blimit: 0\b")
_LIMITED = _any(r"rate[-_ ]?limit", r"too many requests", r"free-models-per-")
_BLOCKED = _any(
    r"(?:invalid|incorrect|missing|expired|revoked) (?:x-)?api[-_ ]?key",
    r"api[-_ ]?key (?:is )?(?:not valid|invalid|expired)",
    r"pass a valid api key|(?:missing|invalid) authorization header",
    r"credit balance|insufficient (?:credits|balance|funds)|key limit exceeded",
    r"(?:spend|usage) limits?\b",
)
_NO_MODEL = _any(
    r"not a valid model|no endpoints found|(?:unknown|invalid|no such) model",
    r"\bmodel\b[^\n]{0,120}(?:not found|does not exist)",
)
_MODERATED = _any(r"flagged|moderation|content (?:management )?policy|request blocked")
# A filter's stop may have the type of a malformed request, or lie in a relayed error's text.
_FILTERED = _any(
    r"\b(?:cyber|bio)_policy\b|misalignment_policy_violation|content filtering policy",
    r"prompt was flagged|limited access to this content",
)
_UNFIT = _any(r"context (?:length|window|size)|request too large|handle the requested parameters")
_RELAYED = _any(r"provider returned error|upstream|\bDEGRADED\b")


def table(value: Any) -> dict[str, Any]:
    """A JSON object, or the one that a list begins with; empty if it is neither."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def error_in(top: dict[str, Any]) -> dict[str, Any]:
    """The error at the top of a reply or inside its choice; empty if there is none."""
    error = top.get("error") or table(top.get("choices")).get("error")
    return table(error) or ({"message": error} if error else {})


def classify(
    http_status: int, headers: Mapping[str, str], body: Any, raw: str, now: float
) -> Failure:
    """The class of a reply that holds no completion. `body` is its JSON, or None."""
    top = table(body)
    # A broken completion's own text says nothing of the fault, so it is kept from the patterns.
    error = error_in(top) or ({} if "choices" in top else top)
    metadata = table(error.get("metadata"))
    said = json.dumps(error)[:20_000] if body is not None or http_status == 200 else raw[:2_000]
    code = _code(http_status, error)
    relayed = bool(metadata.get("provider_name") or "raw" in metadata or _RELAYED.search(said))
    status = _by_type(error) or _by_message(code, said, relayed)
    if _FILTERED.search(said):
        status = Status.REFUSED
    doubtful = False
    if status is None:
        doubtful = code // 100 == 4 and code != 429 and (relayed or (code == 400 and not error))
        status = Status.PASSING_FAULT if doubtful else _by_code(code)
    if status is Status.RATE_LIMITED:
        status = _kind_of_limit(code, said)
    elif status is not Status.QUOTA_SPENT and table(error.get("availability")).get("retryable"):
        status = Status.PASSING_FAULT

    told = {name.lower(): str(value) for name, value in table(metadata.get("headers")).items()}
    headers = {**told, **headers}
    advised, reset = resets.advised(headers, said, now), resets.stated_reset(headers, now)
    shared = not relayed and not _ONE_MODEL.search(said)
    if status is Status.QUOTA_SPENT:
        reset = reset or resets.end_of_day(now, advised, pacific="PerDay" in said)
    elif status is Status.RATE_LIMITED:
        advised = advised or reset
        if advised is None and "free-models-per-min" in said:
            advised = now // 60 * 60 + 60
        shared = shared and bool(reset or _MINUTELY.search(said))
    else:
        shared = status is Status.ACCOUNT_BLOCKED
    detail = _detail(http_status, error, metadata, raw if body is None else None)
    if http_status // 100 == 3 and "location" in headers:
        detail = f"HTTP {http_status}: moved to {headers['location'].partition('?')[0][:200]}"
    return Failure(status, detail, advised, reset, shared, doubtful)


def _code(http_status: int, error: dict[str, Any]) -> int:
    """The status that the reply means, which inside a 200 is the error's own."""
    if http_status // 100 == 2:
        for key in ("code", "http_status", "status"):
            if re.fullmatch(r"[45]\d\d", str(error.get(key))):
                return int(error[key])
    return http_status


def _by_type(error: dict[str, Any]) -> Status | None:
    details = error.get("details")
    places = [error, error.get("metadata"), error.get("availability")]
    places += details if isinstance(details, list) else [details]
    words = {str(table(place).get(key)).lower() for place in places for key in _TYPE_FIELDS}
    return next((status for status, known in _TYPED.items() if words & set(known.split())), None)


def _by_message(code: int, said: str, relayed: bool) -> Status | None:
    if code == 429:
        return Status.RATE_LIMITED
    if code >= 500:
        return Status.BAD_REQUEST if "json.exception.parse_error" in said else None
    if code == 403 and _MODERATED.search(said):
        return Status.REFUSED
    if _LIMITED.search(said):
        return Status.RATE_LIMITED
    if _UNFIT.search(said):
        return Status.BAD_REQUEST
    if relayed:  # a host's own key or model name is nothing that the user can put right
        return None
    if _BLOCKED.search(said):
        return Status.ACCOUNT_BLOCKED
    return Status.MODEL_UNAVAILABLE if _NO_MODEL.search(said) else None


def _by_code(code: int) -> Status:
    if code in (401, 402, 407):
        return Status.ACCOUNT_BLOCKED
    if code in (403, 404, 405, 410, 451, 501) or code // 100 == 3:
        return Status.MODEL_UNAVAILABLE
    if code // 100 == 4 and code not in (408, 409, 425, 499):
        return Status.BAD_REQUEST
    return Status.PASSING_FAULT


def _kind_of_limit(code: int, said: str) -> Status:
    if code == 402:  # Gemini gives spent credit the same type as a limit
        return Status.ACCOUNT_BLOCKED
    if _NO_ACCESS.search(said):
        return Status.MODEL_UNAVAILABLE
    if "request too large" in said.lower():
        return Status.BAD_REQUEST
    return Status.QUOTA_SPENT if _DAILY.search(said) else Status.RATE_LIMITED


def _detail(
    http_status: int, error: dict[str, Any], metadata: dict[str, Any], not_json: str | None
) -> str:
    if not_json is not None:
        message = f"not JSON: {not_json}" if not_json.strip() else "an empty body"
    else:
        message = str(error.get("message") or error.get("detail") or "no completion in the reply")
        if source := [str(metadata[key]) for key in ("provider_name", "raw") if metadata.get(key)]:
            message += f" ({': '.join(source)})"
    line = " ".join(storable(message[:2_000]).split())
    return f"HTTP {http_status}: {line if len(line) <= 300 else line[:299] + '…'}"
