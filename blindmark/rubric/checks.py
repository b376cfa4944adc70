"""A row's checks, as a cell of the items or responses has them."""

import ast
import re
import warnings
from functools import lru_cache
from typing import Annotated

import msgspec

from blindmark.files.tables.cells import entries, lines
from blindmark.text import fold, storable

_MOST_CHECKS, _LONGEST_CELL = 200, 200_000
_WITH_OBJECTS = re.compile(r"""\s*(?:\[.*?)?\{\s*['"]""", re.DOTALL)
_SHAPE = 'Write a list of texts, or of {"text": "…", "points": 5, "tags": ["…"]}.'


class Check(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that a response does or does not do. Readers see only its `text`."""

    text: str = ""
    points: Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)] = 1
    tags: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def checks_in(cell: str) -> tuple[Check, ...]:
    """Those of a cell: one to a line, or a list as JSON or pandas writes it.

    >>> checks_in("[{'criterion': 'Is rude.', 'points': -5}, 'Says why.']")
    (Check(text='Is rude.', points=-5.0, tags=()), Check(text='Says why.', points=1, tags=()))
    """
    if len(cell) > _LONGEST_CELL:
        raise ValueError(f"it has over {_LONGEST_CELL:,} characters. Shorten it.")
    if re.match(r"\s*\[\s*['\"]", cell) and not cell.rstrip().endswith("]"):
        raise ValueError(f"its list is cut short. {_SHAPE}")
    listed = _listed(cell) if _WITH_OBJECTS.match(cell) else None
    # This is how `--keep` runs a list's parts together, and readers would be shown them all.
    if not listed and re.search(r"\n\n-?[\d.]+(\n\n|$)", cell):
        raise ValueError(f"points stand among the texts. {_SHAPE}")
    checks = tuple(_check(n, each) for n, each in enumerate(listed or entries(cell), 1))
    if len(checks) > _MOST_CHECKS:
        raise ValueError(f"it has {len(checks):,} checks. A row takes at most {_MOST_CHECKS}.")
    if cell.strip() and not any(each.points > 0 for each in checks):
        raise ValueError("no check has points above 0, so there can be no score. Add one.")
    return checks


def _listed(cell: str) -> list[object]:
    if cell.lstrip().startswith("{"):  # one to a line, as from a DataFrame
        cell = f"[{','.join(lines(cell))}]"
    try:
        listed = msgspec.json.decode(cell)
    except (msgspec.DecodeError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):
                listed = ast.literal_eval(cell.strip())
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            listed = None
    if not isinstance(listed, list):
        raise ValueError(f"it is not a whole list. {_SHAPE}")
    return listed


def _check(number: int, given: object) -> Check:
    if isinstance(given, dict):
        fields = {fold(str(key)): value for key, value in given.items()}
        fields = {"text": fields.get("criterion", ""), **fields}
        if "points" not in fields and (other := fields.keys() & {"weight", "score", "point"}):
            raise ValueError(f'check {number} has "{min(other)}". Name that "points".')
        if isinstance(tags := fields.get("tags") or (), str):
            tags = lines(tags)
        fields["tags"] = tags
    try:
        check = msgspec.convert(
            fields if isinstance(given, dict) else {"text": given}, Check, strict=False
        )
    except msgspec.ValidationError as fault:
        raise ValueError(f"check {number} cannot be read ({fault}). {_SHAPE}") from None
    if not check.text.strip():
        raise ValueError(f"check {number} has no text. {_SHAPE}")
    tags = dict.fromkeys(storable(tag.strip()) for tag in check.tags if tag.strip())
    return Check(storable(check.text.strip()), check.points, tuple(tags))
