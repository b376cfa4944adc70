"""Reading what an endpoint sent back, and giving it a class."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from blindmark.runner.failures import Failure, classify, error_in, table
from blindmark.study.models import Model
from blindmark.study.scans.reasoning import split_reasoning
from blindmark.study.statuses import CUT_OFF, FILTERED, Status
from blindmark.text import storable, unmarked

_BROKEN = ("error", "abort", "insufficient_system_resource")


@dataclass(frozen=True, slots=True)
class Reply:
    """What came of one request. Whatever is unknown is None, and `text` holds no reasoning."""

    status: Status
    text: str | None = None
    reasoning: str | None = None
    detail: str | None = None
    http_status: int | None = None
    finish_reason: str | None = None
    served_model: str | None = None
    provider: str | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    cost: float | None = None
    failure: Failure | None = None


def failed(failure: Failure, http_status: int | None = None) -> Reply:
    return Reply(failure.status, detail=failure.detail, http_status=http_status, failure=failure)


def read_reply(http_status: int, headers: Mapping[str, str], raw: str, now: float) -> Reply:
    """Class a reply that arrived at `now`. Header names are lower case. Nothing makes it raise."""
    try:
        body = json.loads(raw.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        body = None
    top = table(body)
    choice = table(top.get("choices"))
    finish = _words(choice.get("finish_reason"))
    ending = (finish or "").partition(":")[0].lower()
    if http_status // 100 != 2 or not choice or ending in _BROKEN or error_in(top):
        reply = failed(classify(http_status, headers, body, raw, now))
    else:
        reply = _said(choice, ending)
    usage = table(top.get("usage"))
    tokens_in = _tokens(usage.get("prompt_tokens", usage.get("input_tokens")))
    tokens_out = _tokens(usage.get("completion_tokens", usage.get("output_tokens")))
    if tokens_in is not None and (total := _tokens(usage.get("total_tokens")) or 0) > tokens_in:
        tokens_out = max(tokens_out or 0, total - tokens_in)  # Gemini's thinking is only in there
    return replace(
        reply,
        http_status=http_status,
        finish_reason=finish,
        served_model=_words(top.get("model")),
        provider=_words(top.get("provider")),
        tokens_in=tokens_in,
        tokens_out=tokens_out,
        cost=_cost(usage),
    )


def priced(reply: Reply, model: Model, share: float = 1) -> Reply:
    """Fill in a cost that the endpoint left out, where the study gives the model's prices."""
    if reply.cost is not None or model.price_in is None or model.price_out is None:
        return reply
    if reply.tokens_in is None or reply.tokens_out is None:
        return reply
    cost = (reply.tokens_in * model.price_in + reply.tokens_out * model.price_out) / 1e6
    return replace(reply, cost=cost * share)


def _said(choice: dict[str, Any], ending: str) -> Reply:
    message = table(choice.get("message"))
    content = message.get("content", choice.get("text"))
    answer, inline = split_reasoning(_parts(content, "text", "output_text"))
    apart = _parts(message.get("reasoning") or message.get("reasoning_content"), "text")
    apart = apart or _parts(message.get("reasoning_details"), "reasoning.text", "reasoning.summary")
    thoughts = dict.fromkeys((apart, _parts(content, "thinking", "reasoning"), inline))
    reasoning = _words("\n\n".join(filter(None, thoughts)))
    text = _words(answer)
    if refusal := _words(message.get("refusal")) or _words(_parts(content, "refusal")):
        return Reply(Status.REFUSED, refusal, reasoning, "the model declined")
    if ending in FILTERED or "refusal" in map(choice.get, ("native_finish_reason", "stop_reason")):
        # Whatever came before a filter stopped it is no answer, and stays in the raw reply only.
        return Reply(Status.REFUSED, None, reasoning, "a content filter stopped the reply")
    if ending in CUT_OFF:
        when = "part-way through the answer" if text else "before any answer"
        return Reply(Status.CUT_OFF, text, reasoning, f"the token cap was reached {when}")
    if text is None:
        detail = "the reply holds reasoning only" if reasoning else "the reply holds no text"
        return Reply(Status.EMPTY, None, reasoning, detail)
    return Reply(Status.OK, text, reasoning)


def _parts(content: Any, *kinds: str) -> str:
    """The text of the parts of these kinds. A bare string is of the kind "text"."""
    if isinstance(content, str):
        return content if "text" in kinds else ""
    found = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str) and "text" in kinds:
            found.append(part)
        elif isinstance(part, dict) and part.get("type", "text") in kinds:
            keys = ("text", "thinking", "refusal", "summary")
            found.append(_parts(next((part[key] for key in keys if key in part), ""), "text"))
    return "".join(found)


def _words(value: Any) -> str | None:
    return unmarked(storable(value)) if isinstance(value, str) and value.strip() else None


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e15 else None


def _cost(usage: dict[str, Any]) -> float | None:
    """With the user's own key for a host, OpenRouter's `cost` is only its fee."""
    cost = _amount(usage.get("cost"))
    if cost is None or usage.get("is_byok") is not True:
        return cost
    hosts = _amount(table(usage.get("cost_details")).get("upstream_inference_cost"))
    return None if hosts is None else cost + hosts


def _tokens(value: Any) -> int | None:
    amount = _amount(value)
    return None if amount is None else int(amount)
