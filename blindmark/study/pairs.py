"""Which responses are read side by side."""

import hmac
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec.json import encode

from blindmark.files.settings import Count, Name, Settings


class Pairing(Settings, frozen=True):
    """`[pairing]`: at most `per_item` pairs for an item, and only those with the `baseline`."""

    per_item: Count | None = None
    baseline: Name | None = None


class Contender(NamedTuple):
    attempt: int
    model: str
    condition: str
    repetition: int
    text: str


def new_pairs(
    pairing: Pairing,
    secret: str,
    items: Iterable[tuple[str, Sequence[Contender]]],
    held: Mapping[tuple[int, int], tuple[str, str]],
) -> Iterator[tuple[int, int]]:
    """The pairs to add to those `held`, which gives the models of each (earlier, later) attempt.

    Two models meet in the same condition and repetition. Under `per_item`, those that have met
    least go first, and the secret settles ties from the texts, so that no name plays a part.
    """
    meetings = Counter(map(frozenset, held.values()))
    for item, contenders in items:
        every = list(combinations(sorted(contenders), 2))
        free = [
            (a, b)
            for a, b in every
            if a.model != b.model and (a.condition, a.repetition) == (b.condition, b.repetition)
            if pairing.baseline in (None, a.model, b.model) and (a.attempt, b.attempt) not in held
        ]
        if pairing.per_item is None:
            yield from ((a.attempt, b.attempt) for a, b in free)
            continue
        free.sort(key=lambda pair: _lot(secret, item, *pair))
        room = pairing.per_item - sum((a.attempt, b.attempt) in held for a, b in every)
        for _ in range(min(room, len(free))):
            a, b = min(free, key=lambda pair: meetings[frozenset(each.model for each in pair)])
            free.remove((a, b))
            meetings[frozenset((a.model, b.model))] += 1
            yield a.attempt, b.attempt


def _lot(secret: str, item: str, a: Contender, b: Contender) -> bytes:
    return hmac.digest(bytes.fromhex(secret), encode([item, sorted((a.text, b.text))]), "sha256")


def subject_id(responses: Iterable[str]) -> str:
    """What the results call a row, from the ids of its responses."""
    return " vs ".join(responses)
