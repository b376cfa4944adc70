"""The plan's canonical form, and the fingerprints made from it.

Published fingerprints depend on this form, so it must not move. A setting that a later release adds
is part of the plan, but is left out while it has its default.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import MISSING, fields
from hashlib import sha256
from typing import Any

import msgspec

from blindmark.study import conditions, judges
from blindmark.study.analysis import DEFAULT_HEADLINES
from blindmark.study.conditions import messages_for
from blindmark.study.items import Item
from blindmark.study.models import Model
from blindmark.study.settings import Study

REDACTED = "[redacted]"
# Written even at their defaults, so that a release which changes one of those changes the plan.
_SPELT_OUT = (
    *("seed", "readers", "rubric", "ask", "repetitions"),
    *("screen", "window", "repudiation", "analysis", "resamples", "hedges"),
)
_NO_PART_OF_THE_PLAN = ("title", "items", "run", "capture", "audit", "show_anyway")
_MODEL_KEYS = ("name", "model", "maker", "family", "params", "reserve", "structured", "prompt")
_CREDENTIALS = frozenset(
    ["key", "apikey", "xapikey", "token", "accesstoken", "authorization", "secret", "password"]
)


def canonical(value: Any) -> str:
    """
    >>> canonical({"b": [1, "é"], "a": None})
    '{"a":null,"b":[1,"é"]}'
    """
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def plain(value: Any, model_keys: Collection[str] = _MODEL_KEYS) -> Any:
    """Settings as JSON data, without defaults, credentials or carriage returns."""
    if isinstance(value, msgspec.Struct):
        return {
            field.encode_name: plain(getattr(value, field.name), model_keys)
            for field in msgspec.structs.fields(value)
            if field.name in _SPELT_OUT or getattr(value, field.name) != _default(field)
            if field.name in model_keys or not isinstance(value, Model)
            if getattr(value, field.name) is not None
        }
    if isinstance(value, dict):
        return {
            key: REDACTED if _is_credential(key, each) else plain(each, model_keys)
            for key, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [plain(each, model_keys) for each in value]
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n")
    return json.loads(msgspec.json.encode(value))


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()


def _is_credential(key: str, value: Any) -> bool:
    return isinstance(value, str) and "".join(filter(str.isalpha, key.lower())) in _CREDENTIALS


def plan_settings(study: Study) -> dict[str, Any]:
    """What the study file promises, with the wording that its built-in names stand for."""
    settings: dict[str, Any] = plain(study)
    for key in _NO_PART_OF_THE_PLAN:
        settings.pop(key, None)
    registered = {
        name: condition
        for name, condition in study.conditions.items()
        if name in study.ask or condition != conditions.BUILT_IN.get(name)
    }
    rubrics = {p: study.rubric_of(p) for p in {study.main_part, *map(study.part_of, registered)}}
    wording = {
        "rubric": study.main_part,
        "rubrics": rubrics,
        "models": {model.name: model for model in study.models},
        "conditions": registered,
        "prompts": {name: _prompt(each) for name, each in registered.items()},
        "headline": study.headline or DEFAULT_HEADLINES,
    }
    if study.judges:
        wording["judge_prompts"] = {p: judges.instructions(each) for p, each in rubrics.items()}
    return settings | {key: plain(value) for key, value in wording.items()}


def _prompt(condition: conditions.Condition) -> list[dict[str, str]]:
    """The messages that a condition sends, with placeholders for an item's own words."""
    options = [f"{{option {n + 1}}}" for n in range(condition.options or 0)]
    return messages_for(Item("", "{question}", leading="{leading}"), condition, options)


def item_form(item: Item) -> dict[str, Any]:
    """An item's fields that are not empty."""
    form = {
        field.name: plain(getattr(item, field.name))
        for field in fields(item)
        if field.default is MISSING or getattr(item, field.name) != field.default
    }
    return form | ({"tags": sorted(set(item.tags))} if item.tags else {})


def salted(item: Item, salt: str) -> str:
    """The text whose SHA-256 is a question's fingerprint."""
    return canonical({**item_form(item), "salt": salt})


def whole_plan(study: Study, secret: str, items: Iterable[tuple[Item, str]]) -> dict[str, Any]:
    """The data whose canonical form has the plan's fingerprint. Each item comes with its salt."""
    return {
        "settings": plan_settings(study),
        "secret": digest(secret),
        "questions": sorted(digest(salted(item, salt)) for item, salt in items),
    }
