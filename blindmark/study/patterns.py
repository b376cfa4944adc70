"""Matching a study's patterns, which are outside text and so must not be able to hang us."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial

import regex

from blindmark.errors import BadInput

_SECONDS_FOR_ONE = 2.0
# All searches together get a fixed allowance, plus far more for each character than a sound
# pattern needs.
_SECONDS_FOR_ALL = 10.0
_SECONDS_A_CHARACTER = 5e-6
_MOST_REPEATS = 100_000
_MOST_PATHS = 1000
_REPEAT = regex.compile(r"([)}]?)\{(\d+)(?=[,}])")

_Search = Callable[[str, int, int | None], regex.Match[str] | None]


class BadPattern(BadInput):
    """A pattern is not valid, or takes too long. `problem` says which, without quoting it."""

    def __init__(self, pattern: str, problem: str, fix: str) -> None:
        super().__init__(f"the pattern '{pattern}' {problem}", fix=fix)
        self.problem = problem


@lru_cache(maxsize=1 << 16)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """A pattern that ignores case. One that cannot be used raises BadPattern."""
    # Counted repeats are written out when compiling, where no timeout applies.
    repeats = [(nested, max(1, int(n[:12]))) for nested, n in _REPEAT.findall(pattern)]
    innermost = max((n for nested, n in repeats if not nested), default=1)
    if innermost * math.prod(n for nested, n in repeats if nested) > _MOST_REPEATS:
        raise BadPattern(pattern, "repeats too many times", fix="Use + or *.")
    try:
        return regex.compile(pattern, regex.IGNORECASE, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise BadPattern(
            pattern,
            f"is not a regular expression ({error})",
            fix="Put a backslash before a bracket or sign that is meant as itself.",
        ) from None


def _cannot_run_away(pattern: str) -> bool:
    """With no repeats, no recursion and few choices, the time is in step with the text's length."""
    plain = pattern.replace("(?:", "(")
    if any(sign in plain for sign in ("*", "+", "{", "(?", "\\g")):
        return False
    choices = math.log(plain.count("|") + 1) * plain.count("(") + math.log(2) * plain.count("?")
    return choices <= math.log(_MOST_PATHS)


class Matcher:
    """Searches that share one allowance of time. Going over it raises BadPattern."""

    def __init__(self) -> None:
        self._left = _SECONDS_FOR_ALL
        # Keeping time costs more than most searches do, so those that need none go without.
        self._search = cache(self._search_for)

    def any_in(
        self, patterns: Sequence[str], text: str, start: int = 0, end: int | None = None
    ) -> bool:
        """Whether any of the patterns matches between `start` and `end`."""
        for pattern in patterns:  # noqa: SIM110 (quicker than any(), a million times over)
            if self._search(pattern)(text, start, end):
                return True
        return False

    def starts(self, pattern: str, text: str) -> Iterator[int]:
        """Where each match begins."""
        search, at = self._search(pattern), 0
        while at <= len(text) and (found := search(text, at, None)):
            yield found.start()
            at = max(found.end(), found.start() + 1, at + 1)

    def _search_for(self, pattern: str) -> _Search:
        compiled = compile_pattern(pattern)
        return compiled.search if _cannot_run_away(pattern) else partial(self._timed, compiled)

    def _timed(
        self, compiled: regex.Pattern[str], text: str, start: int, end: int | None
    ) -> regex.Match[str] | None:
        began = time.perf_counter()
        try:
            found = compiled.search(text, start, end, timeout=_SECONDS_FOR_ONE)
        except (TimeoutError, MemoryError):
            self._left = -math.inf
        self._left += len(text) * _SECONDS_A_CHARACTER + began - time.perf_counter()
        if self._left < 0:
            raise BadPattern(
                compiled.pattern,
                "takes too long to match",
                fix="Simplify it: a repeat inside a repeat, such as (a|aa)+, is the usual cause.",
            )
        return found
