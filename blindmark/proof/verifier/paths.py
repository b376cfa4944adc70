"""The results that this script does not recompute. `blindmark verify` compares these too.

A path that is neither recomputed nor named here fails, so no figure goes unaccounted for.
"""

from __future__ import annotations

import re
from typing import Any

from .basics import flattened

# Each is the end of a dotted path, and covers all that is under it. A star is any name.
DRAWN = """
    interval percentile_interval accuracy_interval accuracy_percentile_interval undefined_resamples
    bootstrap.low bootstrap.high bootstrap.at_or_below_zero
    slots.p slots.p_by_question slots.models.*.p slots.models.*.p_by_question
    f1_interval f1_typed_interval win_rate_interval
    leniency_interval distractors.p distractors.p_by_question
"""
# Prose, and what rests on blindmark's own lists of names.
WORDED = """
    pairs.*.drift
    title sentence notes reasons reason note limits serving shared_families own_family lapsed
"""
# The Quotes check reads these.
QUOTED = ("quotes", "quoted_pairs", "items")

LEFT_OUT = {
    name: re.compile(rf"(^|\.){re.escape(name).replace(re.escape('*'), '.+')}$")
    for name in (DRAWN + WORDED).split()
}


def left_out_as(path: str) -> str | None:
    return next((name for name, pattern in LEFT_OUT.items() if pattern.search(path)), None)


def is_worded(path: str, *values: Any) -> bool:
    """Prose holds no number, which tells it from a model or criterion that is named like it."""
    numbers = (type(leaf) in (int, float) for each in values for _, leaf in flattened(each))
    return not set(WORDED.split()).isdisjoint(path.split(".")) and not any(numbers)
