"""How a result shows itself: at a prompt, in a notebook and as a DataFrame."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import singledispatch
from numbers import Real
from textwrap import fill
from typing import TYPE_CHECKING, Any

from blindmark.text import inert

if TYPE_CHECKING:
    import pandas as pd

_LONGEST = 48
# The fields that say which of a list's members each one is.
_NAMING = ("by", "models", "readers", "model", "reader", "id")


class Result:
    """A base for the dataclasses that the Python interface returns."""

    def to_frame(self) -> "pd.DataFrame":
        """The result in long form."""
        import pandas as pd

        return pd.DataFrame(self.long_rows())

    def long_rows(self) -> Iterator[dict[str, object]]:
        """Unless a result has rows of its own, one for each value in its JSON."""
        return _leaves(self, (), None)


def _leaves(value: Any, path: tuple[object, ...], of: str | None) -> Iterator[dict[str, object]]:
    """A number is a `value`, a pair of them a `low` and a `high`, and anything else `text`."""
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    is_range = isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], Real)
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _leaves(each, (*path, key), of)
    elif isinstance(value, list | tuple) and not is_range:
        for place, each in enumerate(value):
            yield from _leaves(each, (*path, place), _name_of(each) or of)
    else:
        low, high = value if is_range else (None, None)
        number = float(value) if isinstance(value, Real) else None
        text = str(value) if value is not None and number is None and not is_range else None
        about = {"path": ".".join(map(str, path)), "of": of}
        yield about | {"value": number, "low": low, "high": high, "text": text}


def _name_of(member: object) -> str:
    names: list[object] = []
    for name in (getattr(member, field, None) for field in _NAMING):
        if isinstance(name, dict | tuple | str):
            names += (
                name.values() if isinstance(name, dict) else [name] if type(name) is str else name
            )
    return ", ".join(name for name in names if isinstance(name, str))


class Brief(Result):
    """A base for dataclasses that set `repr=False`. Their fields are all there, and named."""

    def __repr__(self: Any) -> str:
        # A NUL, which `repr` never gives, stands in for each space that must not break.
        parts = (f"{each.name}={_short(getattr(self, each.name, None))}" for each in fields(self))
        text = ", ".join(part.replace(" ", "\0") for part in parts)
        filled = fill(
            f"{type(self).__name__}({text})", 100, subsequent_indent="    ", break_on_hyphens=False
        )
        return filled.replace("\0", " ")

    def _repr_html_(self) -> str | None:
        return html_of(self)


@singledispatch
def html_of(result: object) -> str | None:
    """For a notebook. A kind of result that has registered no tables is shown by its `repr`."""
    return None


def _short(value: Any) -> str:
    """
    >>> _short((0.123456789, 1.0)), _short(list(range(99))), _short({"a": "x" * 99})
    ('(0.123457, 1)', '[99 items]', "{'a': …}")
    """
    if is_dataclass(value):
        return f"{type(value).__name__}(…)"
    if isinstance(value, float):
        return f"{value:.6g}"
    if not isinstance(value, dict | list | tuple):
        text = inert(repr(value))
        return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
    first = list(value)[:_LONGEST]
    parts = (f"{key!r}: …" for key in first) if isinstance(value, dict) else map(_short, first)
    text = ", ".join(parts) + ("," if isinstance(value, tuple) and len(value) == 1 else "")
    brackets = (
        "{{{}}}" if isinstance(value, dict) else "[{}]" if isinstance(value, list) else "({})"
    )
    return brackets.format(text if len(text) <= _LONGEST else f"{len(value):,} items")
