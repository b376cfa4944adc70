"""Failures that a user can act on. Each says what failed, where, and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class BlindmarkError(Exception):
    """The base of every error that is shown as a message instead of a traceback."""

    exit_code = 2

    def __init__(self, cause: str, *, where: object = None, fix: str | None = None) -> None:
        self.cause = cause
        self.where = None if where is None else str(where)
        self.fix = fix
        message = cause if where is None else f"{where}: {cause}"
        super().__init__(message if fix is None else f"{message}\n{fix}")


class BadInput(BlindmarkError):
    """A file, option or setting cannot be used. Nothing was written."""


class CannotSave(BlindmarkError):
    """The disk refused a read or a write. Earlier records are intact."""


class CheckFailed(BlindmarkError):
    """The input was understood, and did not pass."""

    exit_code = 1


class HeldBack(BlindmarkError):
    """Results were asked for before every reader handed in."""

    exit_code = 1


class Undecided(BlindmarkError):
    """A check can be neither passed nor failed: marks are due, or they allow no call."""

    exit_code = 3


class Paused(BlindmarkError):
    """A quota stopped the work. The same command carries on later."""

    exit_code = 75


def suggest(word: str, known: Iterable[str]) -> str:
    """A fix for a misspelt name: the near one, or else all of them."""
    names = {name.casefold(): name for name in known}
    if near := get_close_matches(word.casefold(), names, n=1):
        return f'Did you mean "{names[near[0]]}"?'
    return f"Use one of: {', '.join(names.values())}."
