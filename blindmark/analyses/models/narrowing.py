"""`--where`: the rows that have some values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from blindmark.errors import BadInput, suggest
from blindmark.stats.arrays import Mask, mask
from blindmark.study.items import Item
from blindmark.text import fold

OWN, KEPT = ("model", "maker", "condition"), "kept:"


@dataclass(frozen=True)
class Narrowing:
    """A row is kept if it has one of the `values` of every name. `tagged` items have such a tag."""

    values: dict[str, list[str]] = field(default_factory=dict)
    tagged: Sequence[str] = ()

    @classmethod
    def of(
        cls, where: Sequence[tuple[str, str]], frame: pd.DataFrame, items: Mapping[str, Item]
    ) -> "Narrowing":
        """With the names and values as the study spells them."""
        values: dict[str, list[str]] = {}
        for typed, value in where:
            name = spelt_name(frame, typed, "narrow the figure by")
            if name == "tag":
                known = sorted({tag for item in items.values() for tag in item.tags})
            else:
                known = sorted(frame[column_for(name)].dropna().unique())
            alike = [each for each in known if fold(each) == fold(value)]
            if not alike:
                raise BadInput(f'no response has the {name} "{value}"', fix=suggest(value, known))
            chosen = [*values.get(name, ()), *([value] if value in alike else alike)]
            values[name] = list(dict.fromkeys(chosen))
        tags = set(values.get("tag", ()))
        return cls(values, [id for id, item in items.items() if tags.intersection(item.tags)])

    def keeps(self, frame: pd.DataFrame) -> Mask:
        """Of responses, or of asks that gave none."""
        kept = np.ones(len(frame), np.bool_)
        for name, values in self.values.items():
            column, among = ("item", self.tagged) if name == "tag" else (column_for(name), values)
            kept &= mask(frame[column].isin(among))
        return kept


def narrowed_to(values: Mapping[str, Sequence[str]]) -> str:
    """
    >>> narrowed_to({"tag": ["law", "health"], "maker": ["acme"]})
    'tag is law or health, and maker is acme'
    """
    return ", and ".join(f"{name} is {' or '.join(each)}" for name, each in values.items())


def column_for(name: str) -> str:
    return name if name in OWN else KEPT + name


def spelt_name(frame: pd.DataFrame, name: str, purpose: str) -> str:
    """Model, maker, condition, tag or a kept column, as the study spells it."""
    kept = [str(each).removeprefix(KEPT) for each in frame if str(each).startswith(KEPT)]
    known = [*OWN, "tag", *kept]
    spelt = {"tags": "tag"} | {fold(each): each for each in reversed(known)}
    if fold(name) not in spelt:
        keep = "To add a column of your own: blindmark import responses FILE --keep HEADER"
        raise BadInput(f'there is no "{name}" to {purpose}', fix=f"{suggest(name, known)}\n{keep}")
    return spelt[fold(name)]
