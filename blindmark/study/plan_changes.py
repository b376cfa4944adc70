"""The difference between two plans, in lines that may be published."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from blindmark.study.items import SEALED, Item
from blindmark.study.plan_form import canonical, item_form

_WORDING = ("question", "leading")
_MOST_SHOWN = 120
_LEAD_IN = 30


def setting_changes(before: Any, after: Any, path: str = "") -> Iterator[str]:
    """
    >>> list(setting_changes({"screen": {"window": 90}}, {"screen": {"window": 60}, "seed": 2}))
    ['screen.window: 90 → 60', 'seed: not set → 2']
    """
    if canonical(before) == canonical(after):
        return
    if isinstance(before, list) and isinstance(after, list) and _are_tables(before, after):
        before, after = ({str(n): row for n, row in enumerate(each, 1)} for each in (before, after))
    if isinstance(before or {}, dict) and isinstance(after or {}, dict) and (before or after):
        before, after = before or {}, after or {}
        for key in sorted({*before, *after}):
            yield from setting_changes(before.get(key), after.get(key), f"{path}.{key}".lstrip("."))
    else:
        yield f"{path}: {_from_to(before, after)}"


def _are_tables(before: list[Any], after: list[Any]) -> bool:
    return all(isinstance(each, dict) for each in (*before, *after))


def item_changes(
    before: Mapping[str, Item], after: Mapping[str, Item], secret: Container[str]
) -> Iterator[str]:
    """No question is ever quoted, for it may be sealed later; nor is any field of a sealed item."""
    for id in {**before, **after}:
        if id not in before or id not in after:
            yield f"item {id}: {'added' if id in after else 'removed'}"
        elif before[id] != after[id]:
            old, new = item_form(before[id]), item_form(after[id])
            hidden = id in secret or SEALED in after[id].tags
            for field in {**old, **new}:
                if old.get(field) == new.get(field):
                    continue
                if field in _WORDING or (hidden and field != "tags"):
                    yield f"item {id}, {field}: changed"
                else:
                    yield f"item {id}, {field}: {_from_to(old.get(field), new.get(field))}"


def _from_to(*values: Any) -> str:
    """Long values are shown from just before the place where they part."""
    texts = ["not set" if value is None else canonical(value) for value in values]
    start = 0
    if max(map(len, texts)) > _MOST_SHOWN:
        apart = (at for at, (old, new) in enumerate(zip(*texts, strict=False)) if old != new)
        start = max(0, next(apart, 0) - _LEAD_IN)
    end = start + _MOST_SHOWN
    return " → ".join(
        ("…" if start > 0 else "") + t[start:end] + ("…" if len(t) > end else "") for t in texts
    )
