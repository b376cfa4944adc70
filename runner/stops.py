"""Why asks failed or a model was left before its end, and what to do. It knows no store."""

import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from math import ceil

from blindmark.errors import BadInput, BlindmarkError, CheckFailed, Paused
from blindmark.runner.lanes import Stop
from blindmark.study.models import Model
from blindmark.study.providers import AZURE
from blindmark.study.statuses import Status

_AGAIN = "The next run asks again."
_REJECTED = "Correct the model's params, or have blindmark census --fix do it."
# class: (what happened, what to do)
ADVICE: dict[str, tuple[str, str]] = {
    Status.CUT_OFF: (
        "cut off by the token cap",
        "Raise max_tokens in the model's params, and use run --retry-failed before they are read.",
    ),
    Status.EMPTY: (
        "answered with no text",
        "Check that the prompt fits the model's context, then use run --retry-failed.",
    ),
    Status.REFUSED: ("refused with no text", "To ask again, use run --retry-failed."),
    Status.BAD_REQUEST: (
        "rejected as a bad request",
        f"{_REJECTED} Then use run --retry-failed.",
    ),
    Status.PASSING_FAULT: ("left after a passing fault", _AGAIN),
    Status.RATE_LIMITED: ("rate-limited", f"{_AGAIN} Set per_minute, or lower concurrency."),
}


def utc(moment: float) -> str:
    """
    >>> utc(86400)
    '1970-01-02T00:00:00Z'
    """
    return datetime.fromtimestamp(ceil(moment), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def when(moment: float) -> str:
    """A time to come, on the user's clock and as a wait."""
    seconds = max(0, ceil(moment - time.time()))
    hours, minutes = divmod(ceil(seconds / 60), 60)
    wait = f"{seconds} s" if seconds < 90 else f"{hours} h {minutes} min".removeprefix("0 h ")
    clock = datetime.fromtimestamp(ceil(moment), UTC).astimezone()
    return f"{clock:%Y-%m-%d %H:%M %Z} (in {wait})"


def stop_error(stopped: Iterable[tuple[Model, Stop]]) -> BlindmarkError | None:
    """One error for all the stops, with a line for each cause. The gravest sets the exit status.

    A pause outranks a model that is down, so that a script that reruns on 75 serves the others.
    """
    causes: dict[tuple[str, type[BlindmarkError]], list[str]] = defaultdict(list)
    for model, stop in stopped:
        causes[_explained(model, stop)].append(model.name)
    if not causes:
        return None
    kinds = [kind for _, kind in causes]
    kind = next(kind for kind in (BadInput, Paused, CheckFailed) if kind in kinds)
    return kind("\n".join(f"{', '.join(names)}: {line}" for (line, _), names in causes.items()))


def pause_line(stop: Stop) -> str:
    assert stop.until
    causes = {Status.QUOTA_SPENT: "the daily quota is spent", Status.RATE_LIMITED: "rate-limited"}
    cause = causes.get(stop.status, "the endpoint is failing")
    return f"{cause} ({stop.detail}). Paused until {when(stop.until)}."


def _explained(model: Model, stop: Stop) -> tuple[str, type[BlindmarkError]]:
    if stop.until:
        return f"{pause_line(stop)} Run the same command then, or add --wait.", Paused
    if stop.detail.startswith("HTTP 3"):
        fix = "A key follows no redirect. If you trust that address, put it in base_url."
        return f"the endpoint is elsewhere ({stop.detail}). {fix}", CheckFailed
    if stop.detail.startswith("HTTP 407") or "proxy" in stop.detail.partition(":")[0]:
        fix = "Check HTTPS_PROXY and its password, or list the endpoint's host in NO_PROXY."
        kind = BadInput if stop.status is Status.ACCOUNT_BLOCKED else CheckFailed
        return f"the proxy did not pass its requests on ({stop.detail}). {fix}", kind
    if stop.status is Status.ACCOUNT_BLOCKED:
        usual = model.provider and model.provider.key_variable
        fix = f'Name the variable that holds its key, as in api_key_env = "{usual or "MY_KEY"}".'
        if model.key_variable:
            fix = f"Check the key in {model.key_variable}, and the account's credit."
        return f"the key or its account was refused ({stop.detail}). {fix}", BadInput
    if stop.status is Status.MODEL_UNAVAILABLE:
        fix = "Check the model's id and base_url; blindmark census shows what is served."
        if model.provider is AZURE:
            fix = "On Azure, model is the name of a deployment, and base_url ends in /openai/v1."
        elif not model.base_path:
            fix = "Check the model's id and base_url, which usually ends in /v1."
        return f"the model is unavailable ({stop.detail}). {fix}", CheckFailed
    fix = "Check base_url, and that the server is up. Then run the same command."
    if stop.status is Status.BAD_REQUEST:
        fix = f"{_REJECTED} Asks that were rejected need --retry-failed."
    elif "certificate" in stop.detail.lower():
        fix = "If your own authority signs its certificate, name that one's file in SSL_CERT_FILE."
    return f"its requests keep failing ({stop.detail}). {fix}", CheckFailed
