"""Preferences between two responses, and their grades."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .basics import Row

WON = {"a": 1.0, "b": 0.0, "tie": 0.5}
GRADES = {1: [""], 2: ["", "much "], 3: ["slightly ", "", "much "]}


def preferences_in(rubric: Row) -> list[str]:
    """The names of the criteria that make its rows pairs."""
    named = [each["name"] for each in rubric.get("criteria", ()) if each.get("prefer")]
    return ["mark"] if rubric.get("side_by_side") else named


def grades_of(criterion: Row, one: str, other: str) -> list[str]:
    grades = GRADES[criterion["prefer"]]
    return [*(each + one for each in reversed(grades)), "tie", *(each + other for each in grades)]


def renamed(answer: Any, sides: Mapping[str, str]) -> Any:
    """The same grade, with another name for its side."""
    grade, space, side = answer.rpartition(" ")
    return grade + space + sides.get(side, side)


def as_sides(left: str | None) -> dict[str, str]:
    """Which response each side was, given which was on the left."""
    return {"left": left, "right": "b" if left == "a" else "a"} if left else {}


def won_by(answer: Any) -> float:
    return WON[answer.split()[-1]]


def preferred(answer: str) -> str:
    """As a quote has it."""
    grade, space, side = answer.rpartition(" ")
    return answer if side == "tie" else f"{grade}{space}prefers {side}"
