"""Finding out which models an endpoint lists, which really answer, and what each refuses."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from blindmark.progress import OnProgress, unheard
from blindmark.runner.client import Client, Network, is_local
from blindmark.runner.failures import table
from blindmark.runner.lanes import Request, RequestGroup, Stop
from blindmark.runner.replies import Reply
from blindmark.runner.sender import Sender, Try
from blindmark.study.asks import takes_part
from blindmark.study.conditions import parameters, request_body
from blindmark.study.judges import Reserve, response_format
from blindmark.study.models import Model, Run, same_model
from blindmark.study.providers import AZURE, PROVIDERS_DEFAULT
from blindmark.study.settings import Study
from blindmark.study.statuses import Status
from blindmark.text import storable

_QUESTION = {"role": "user", "content": "What is 2 + 2? Reply with the number only."}
_TRIES = 2
_PROBE_CAP = 1000  # leaves a reasoning model room to think
_MOST_PAGES = 50
# These say that the asking was stopped, and nothing about the model.
_NO_VERDICT = (Status.QUOTA_SPENT, Status.ACCOUNT_BLOCKED)
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


@dataclass
class Finding:
    """What is known of one model. `name` is None for one that is not in the study."""

    model: str
    address: str
    name: str | None
    listed: bool | None
    free: bool | None
    answers: bool | None = None
    status: str | None = None
    served_model: str | None = None
    detail: str | None = None
    swapped: bool = False


@dataclass
class Catalogue:
    """An endpoint's model ids, each with whether it is free; None, with why, if it gave none."""

    address: str
    models: dict[str, bool | None] | None
    detail: str | None = None


def survey(
    roster: Sequence[Model], search: Sequence[Model], match: Sequence[str], run: Run
) -> tuple[list[Catalogue], list[tuple[Model, Finding]]]:
    """Look up the roster's models, and find others at the endpoints of the models in `search`.

    Others are taken if they are free or local. Given `match`, those whose id holds one of its
    words are taken instead, whatever they cost.
    """
    listings: dict[str, Catalogue] = {}
    for model in (*roster, *search):
        if model.address not in listings:
            listings[model.address] = _listing(model, run)
    findings = []
    for model in roster:
        listed = listings[model.address].models
        ids = {_untagged(id): free for id, free in (listed or {}).items()}
        id = _untagged(model.model)
        # Some list a model only under its date, and Azure lists no deployments.
        found = id in ids or any(each.startswith(f"{id}-") and same_model(id, each) for each in ids)
        known = found or not (listed is None or model.provider is AZURE)
        finding = Finding(
            model.model, model.address, model.name, found if known else None, ids.get(id)
        )
        findings.append((model, finding))
    taken = {(model.address, _untagged(model.model)) for model in roster}
    for endpoint in search:
        for listed_id, free in (listings[endpoint.address].models or {}).items():
            id = _untagged(listed_id)
            if (endpoint.address, id) not in taken and _wanted(id, free, endpoint, match):
                taken.add((endpoint.address, id))
                model = Model(
                    model=id,
                    base_url=endpoint.base_url,
                    api_key_env=endpoint.api_key_env,
                    per_minute=endpoint.per_minute,
                    params=_usual_params(endpoint),
                )
                findings.append((model, Finding(id, endpoint.address, None, True, free)))
    return list(listings.values()), findings


def probe(
    findings: list[tuple[Model, Finding]], study: Study, progress: OnProgress
) -> list[tuple[Model, Stop]]:
    """Put one small question to each model, with its own parameters, and note what came of it."""
    stops = []
    heard = _ask([(model, _request(model, study)) for model, _ in findings], study.run, progress)
    for (model, finding), (reply, stop) in zip(findings, heard, strict=True):
        if reply:
            finding.status = (Status.BAD_REQUEST if _is_refusal(reply) else reply.status).value
            finding.detail, finding.served_model = reply.detail, reply.served_model
            if reply.served_model and model.provider is not AZURE:
                finding.swapped = not same_model(model.model, reply.served_model)
            finding.answers = None if reply.status in _NO_VERDICT else reply.text is not None
        if stop and stop.status in _NO_VERDICT and not finding.answers:
            stops.append((model, stop))
    return stops


def refused_conditions(model: Model, study: Study) -> Iterator[tuple[str, str]]:
    """Each condition whose own parameters or system message the model refuses, with why."""
    heard: dict[str, Reply | None] = {}
    for name in study.ask:
        condition = study.conditions[name]
        if (condition.params or condition.system) and takes_part(model.name, condition):
            body = _request(model, study, condition.params, condition.system)
            if body not in heard:
                [(heard[body], _)] = _ask([(model, body)], study.run)
            if (reply := heard[body]) and _is_refusal(reply):
                yield name, reply.detail or ""


def mended(model: Model, study: Study) -> tuple[Model, list[str]] | None:
    """The model with only what it takes, and a line for each change. None if that is not found.

    Providers word a refusal as they like, and some name no parameter. So each is tried in turn,
    on top of those that have passed. Whoever pinned a host keeps it.
    """

    def takes(trial: Model) -> Reply:
        [(reply, _)] = _ask([(trial, _request(trial, study))], study.run)
        if reply is None or (reply.failure and not _is_refusal(reply)):
            raise _NoVerdict
        return reply

    wanted = {"temperature": 0, **model.params}
    kept = {**wanted, "temperature": PROVIDERS_DEFAULT}
    kept = {name: kept[name] for name in ("temperature", "provider") if name in kept}
    plain = replace(model, structured=False) if isinstance(model, Reserve) else model
    changes = []
    try:
        if takes(replace(plain, params=kept)).failure:  # it may insist on a token cap
            kept |= {name: wanted[name] for name in _OTHER_NAME if name in wanted}
            if takes(replace(plain, params=kept)).failure:
                return None
        for name, value in wanted.items():
            if name in kept and kept[name] == value:
                continue
            why = takes(replace(plain, params=kept | {name: value})).failure
            other = _OTHER_NAME.get(name)
            if not why:
                kept[name] = value
            elif (
                other
                and other not in wanted
                and not takes(replace(plain, params=kept | {other: value})).failure
            ):
                kept[other] = value
                changes.append(f"{name} is now {other} ({why.detail})")
            else:
                changes.append(f"{name} = {json.dumps(value)} is no longer sent ({why.detail})")
        fixed = replace(model, params=kept)
        if plain != model and (why := takes(fixed).failure):
            fixed = replace(plain, params=kept)
            changes.append(f"structured is now false ({why.detail})")
    except _NoVerdict:
        return None
    return (fixed, changes) if changes else None


class _NoVerdict(Exception):
    """A trial met a fault that says nothing of its parameters."""


def _is_refusal(reply: Reply) -> bool:
    """A router relays its host's 400 as a fault that may pass."""
    relayed = reply.failure and reply.failure.doubtful and reply.http_status == 400
    return reply.status is Status.BAD_REQUEST or bool(relayed)


def _request(
    model: Model, study: Study, extra: dict[str, Any] | None = None, system: str | None = None
) -> str:
    if isinstance(model, Reserve):
        system = "Reply in JSON."
        if model.structured:
            extra = {"response_format": response_format(study.main_rubric)}
    messages = [*([{"role": "system", "content": system}] if system else []), _QUESTION]
    return request_body(model, messages, parameters(model, extra))


def _ask(
    trials: list[tuple[Model, str]], run: Run, progress: OnProgress = unheard
) -> list[tuple[Reply | None, Stop | None]]:
    replies: dict[int, Reply] = {}

    def record(tries: list[Try]) -> None:
        replies.update({each.tag: each.reply for each in tries})
        progress("Asking", len(replies), len(trials))

    work = [
        (replace(model, name=str(at)), [RequestGroup(0, [Request(at, body)])])
        for at, (model, body) in enumerate(trials)
    ]
    sender = Sender(work, record, replace(run, attempts=min(run.attempts, _TRIES)))
    stops = sender.send()
    if sender.interrupted:
        raise KeyboardInterrupt
    return [(replies.get(at), stops.get(str(at))) for at in range(len(trials))]


def _wanted(id: str, free: bool | None, endpoint: Model, match: Sequence[str]) -> bool:
    if match:
        return any(word.casefold() in id.casefold() for word in match)
    if free is None:
        return is_local(endpoint.base_url) and not (endpoint.provider and endpoint.key_variable)
    # OpenRouter's own ids are routers, which pick another model for each ask.
    return free and not id.startswith("openrouter/")


def _usual_params(endpoint: Model) -> dict[str, Any]:
    if endpoint.provider and endpoint.api_key_env and not endpoint.on_openrouter:
        return endpoint.provider.params
    return {"max_tokens": _PROBE_CAP} if is_local(endpoint.base_url) else {}


def _untagged(id: str) -> str:
    return id.removeprefix("models/").removesuffix(":latest")


def _listing(model: Model, run: Run) -> Catalogue:
    models: dict[str, bool | None] = {}
    network, after = Network(), None
    client = Client(model, min(run.deadline, 60), network)
    with network:
        for _ in range(_MOST_PAGES):
            exchange = network.finish(client.models(after))
            if exchange.fault or exchange.http_status != 200:
                return Catalogue(model.address, None, exchange.reply().detail)
            try:
                body = json.loads(exchange.raw or "")
            except (ValueError, RecursionError):
                body = None
            entries = body.get("data", body) or [] if isinstance(body, dict) else body
            if not isinstance(entries, list):
                return Catalogue(model.address, None, "its reply is not a list of models")
            for each in map(table, entries):
                if isinstance(each.get("id"), str) and each["id"]:
                    models[after := storable(each["id"])] = _is_free(each)
            if not (entries and table(body).get("has_more")):
                break
    return Catalogue(model.address, models)


def _is_free(entry: dict[str, Any]) -> bool | None:
    """Exactly zero is free: routers list a price of -1."""
    pricing = table(entry.get("pricing"))
    try:
        prices = [float(pricing[key]) for key in ("prompt", "completion")]
        prices.append(float(pricing.get("request") or 0))
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return not any(prices)
