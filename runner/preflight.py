"""Looking at what would be sent, before any of it is."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from blindmark.db.asks import Queue, first_requests
from blindmark.db.store import Store
from blindmark.errors import BadInput, suggest
from blindmark.runner.keys import key_variable_for, secrets_in_url
from blindmark.study.asks import Ask, conditions_for, lacks, takes_part
from blindmark.study.conditions import (
    Condition,
    instruction_of,
    listed_options,
    messages_for,
    parameters,
)
from blindmark.study.items import Item
from blindmark.study.judges import Reserve
from blindmark.study.models import Model
from blindmark.study.settings import Study
from blindmark.text import count


@dataclass(frozen=True)
class Sample:
    """One request, exactly as it would be sent."""

    model: str
    condition: str
    item: str
    url: str
    key_variable: str | None
    body: str


@dataclass(frozen=True)
class Mismatch:
    """One thing that is not the same in every condition, with its value in each."""

    what: str
    values: dict[str, str]


def open_queue(store: Store, names: Sequence[str], *, retry_failed: bool) -> Queue:
    """The queue for the models named, or for all. A study with nothing to ask is refused."""
    roster = {model.name: model for model in store.study.models}
    where = store.folder / "study.toml"
    if not roster:
        fix = 'Add a [[models]] table with model = "ID", or find some: blindmark census --write'
        raise BadInput("it names no models", where=where, fix=fix)
    if not store.study.ask:
        raise BadInput("ask names no conditions", where=where, fix='Try ask = ["OPEN", "A", "B"].')
    for name in names:
        if name not in roster:
            raise BadInput(f'the study has no model "{name}"', fix=suggest(name, roster))
    models = [model for name, model in roster.items() if name in names or not names]
    return with_items(Queue(store, models, retry_failed=retry_failed))


def with_items(queue: Queue) -> Queue:
    if not queue.versions:
        fix = 'Put them in items.csv, or name their file in study.toml with items = "FILE".'
        raise BadInput("the study has no questions to ask", fix=fix)
    return queue


def check_requests(queue: Queue) -> list[str]:
    """Refuse what would make a figure wrong, and return warnings of lesser troubles."""
    warnings = list(_twins(queue))
    _check_unchanged(queue)
    for name, lacking in queue.left_out().items():
        reasons = ", ".join(f"{n:,} without {what}" for what, n in lacking.items())
        warnings.append(f"{name} leaves out {count(sum(lacking.values()), 'item')}: {reasons}.")
    for model in queue.models:
        warnings += ignored_parameters(model, queue.store.study)
        if secrets_in_url(model.base_url):
            warnings.append(
                f"{model.name} has a key in its base_url, where anyone who gets study.toml can"
                " read it. Use api_key_env instead."
            )
        if model.on_openrouter and model.model in ("openrouter/free", "openrouter/auto"):
            warnings.append(f"{model.model} picks a model for each ask, so it is not one subject.")
    return warnings


def ignored_parameters(model: Model, study: Study) -> list[str]:
    """A warning of those that the model's provider is known to take, and do nothing with."""
    conditions = [study.conditions[name] for name in study.ask]
    sent = {name for c in conditions if takes_part(model.name, c) for name in c.params}
    if isinstance(model, Reserve):
        sent = {"response_format"} if model.structured else set()
    ignores = model.provider.ignores if model.provider else ()
    names = ", ".join(name for name in ignores if name in sent or name in model.params)
    return [f"{model.name}: its provider ignores {names}, and gives no error."] if names else []


def _twins(queue: Queue) -> Iterator[str]:
    """The shuffle is left out of the comparison, since it would hide that two are the same."""
    study = queue.store.study
    pairs = [pair for pair in combinations(study.ask, 2) if _same_parameters(queue, *pair)]
    same: dict[tuple[str, str], list[str]] = defaultdict(list)
    distinct = set()
    for _, item in queue.items() if pairs else ():
        sent = {name: _unshuffled(item, study.conditions[name]) for name in study.ask}
        for first, second in pairs:
            if sent[first] and sent[first] == sent[second]:
                same[first, second].append(item.id)
            elif sent[first] and sent[second]:
                distinct.add((first, second))
    for (first, second), items in same.items():
        if (first, second) not in distinct:
            raise BadInput(
                f"the conditions {first} and {second} would send the same bytes, but for any "
                "params that the provider ignores",
                where=queue.store.folder / "study.toml",
                fix="Give one its own instruction, system, options or params, or take it out of"
                " ask. To ask the same thing twice, set repetitions.",
            )
        yield (
            f"{first} and {second} send the same bytes for {count(len(items), 'item')},"
            f" such as {min(items)}."
        )


def _unshuffled(item: Item, condition: Condition) -> Any:
    if lacks(item, condition):
        return None
    return messages_for(item, condition, sorted(listed_options(item, condition) or ()))


def _same_parameters(queue: Queue, *names: str) -> bool:
    first, second = (queue.store.study.conditions[name] for name in names)
    return any(
        _heeded(model, first) == _heeded(model, second)
        for model in queue.models
        if takes_part(model.name, first) and takes_part(model.name, second)
    )


def _heeded(model: Model, condition: Condition) -> dict[str, Any]:
    ignored = model.provider.ignores if model.provider else ()
    return {k: v for k, v in parameters(model, condition.params).items() if k not in ignored}


def _check_unchanged(queue: Queue) -> None:
    """Refuse to pool responses to an earlier form of a request with those to come."""
    store, study = queue.store, queue.store.study
    models = {model.name: model for model in queue.models}
    for model, condition, repetition, version, request, origin, _ in first_requests(store):
        if model in models and condition in study.ask:
            ask = Ask(queue.item_at(version), version, models[model], condition, repetition)
            if _gist(ask.body(study, routed=origin == "run"), study) == _gist(request, study):
                continue
            if any(c.to_ask for c in queue.cells() if (c.model, c.condition) == (model, condition)):
                raise BadInput(
                    f"{model}: the request for {condition} has changed since its first response "
                    "was stored, and old and new would be pooled",
                    where=store.folder / "study.toml",
                    fix="Undo the change. Or give the model or the condition a new name, under "
                    "which it is asked afresh.",
                )


def _gist(request: str, study: Study) -> dict[str, Any]:
    """A token cap may be raised: it shaped only the replies that it cut off."""
    caps = ("max_tokens", "max_completion_tokens")
    return {name: value for name, value in json.loads(request).items() if name not in caps}


def samples(queue: Queue) -> Iterator[Sample]:
    """A request for each model and condition, all for one item where there is one that serves."""
    study = queue.store.study
    for model in queue.models:
        for ask in _sample_asks(queue, model):
            url, key = f"{model.address}/chat/completions", key_variable_for(model)
            yield Sample(model.name, ask.condition, ask.item.id, url, key, ask.body(study))


def _sample_asks(queue: Queue, model: Model) -> list[Ask]:
    study = queue.store.study
    wanted = [name for name in study.ask if takes_part(model.name, study.conditions[name])]
    found: dict[str, Ask] = {}
    for pk, item in queue.items():
        names = conditions_for(study, model.name, item)
        asks = {name: Ask(item, pk, model, name, 1) for name in names}
        if names == wanted:
            return list(asks.values())
        found = asks | found
    return [found[name] for name in wanted if name in found]


def differences(study: Study) -> list[Mismatch]:
    described = {name: _described(study.conditions[name]) for name in study.ask}
    found = []
    for what in dict.fromkeys(what for each in described.values() for what in each):
        values = {name: each.get(what, "as the model has it") for name, each in described.items()}
        if len(set(values.values())) > 1:
            found.append(Mismatch(what, values))
    return found


def _described(condition: Condition) -> dict[str, str]:
    options = "none"
    if condition.options:
        myth = "with" if condition.myth else "without"
        options = f"{condition.options}, {myth} the myth, labelled by {condition.labels}"
    return {
        "question": "the leading form" if condition.leading else "as written",
        "options": options,
        "instruction": instruction_of(condition) or "none",
        "system": condition.system or "none",
        "models": "all" if condition.models is None else ", ".join(condition.models),
        **{f"params.{name}": json.dumps(value) for name, value in condition.params.items()},
    }
