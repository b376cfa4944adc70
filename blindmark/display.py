"""How a large result shows itself at a prompt and in a notebook."""

from dataclasses import fields, is_dataclass
from functools import singledispatch
from textwrap import fill
from typing import Any

from blindmark.text import inert

_LONGEST = 48


class Brief:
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
