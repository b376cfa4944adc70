"""Laying out a call's arguments and its result alike, since a style of JSON tells the provider."""

import json
from decimal import Decimal
from textwrap import indent
from typing import Any

from blindmark.files.tables.records import without_repeats
from blindmark.text import storable

_WIDEST = 72  # characters of a value that stays on its name's line


def laid_out(arguments: Any) -> str:
    """A line for each argument, in order of name. What is not valid JSON stays as it came.

    >>> print(laid_out('{"to":"Z\\\\u00fcrich","seats":2.0,"note":"a\\\\nb"}'))
    note: |
      a
      b
    seats: 2
    to: "Zürich"
    """
    value = _plain(_parsed(arguments))
    if not isinstance(value, dict):
        return value if isinstance(value, str) else _json(value)
    return "\n".join(f"{name}: {_value(each)}" for name, each in value.items())


def result_text(result: Any) -> str:
    """JSON on one line is spaced one way. Any other text stays as the model saw it."""
    if isinstance(result, str) and "\n" not in result:
        result = _parsed(result)
    if result is None:
        return ""
    return result if isinstance(result, str) else _json(result)


def _value(value: Any) -> str:
    if isinstance(value, str) and "\n" in value:
        return "|\n" + indent(value, "  ", lambda _: True)
    if len(text := _json(value)) <= _WIDEST or not isinstance(value, list):
        return text
    return "[\n" + ",\n".join(f"  {_json(each)}" for each in value) + "\n]"


def _json(value: Any) -> str:
    return storable(json.dumps(value, ensure_ascii=False))


def _parsed(text: Any) -> Any:
    """The object or list that a text holds, if nothing is lost by reading it."""
    if not (isinstance(text, str) and text.lstrip().startswith(("{", "["))):
        return text
    try:
        value = json.loads(text, object_pairs_hook=without_repeats, parse_float=_exact)
        return json.loads(_json(value))
    except (ValueError, ArithmeticError, RecursionError):
        return text


def _exact(digits: str) -> float:
    if Decimal(repr(number := float(digits))) != Decimal(digits):
        raise ValueError(digits)
    return number


def _plain(value: Any) -> Any:
    """Some providers sort keys, and write every number as a float."""
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return list(map(_plain, value))
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value
