"""What a machine can say of one response, with no reader."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from blindmark.study.analysis import HEDGE_CUES, HEDGES, Screen
from blindmark.study.items import Item
from blindmark.study.patterns import BadPattern, Matcher
from blindmark.study.settings import Study
from blindmark.text import fold

Screened = Literal["checked", "myth", "both", "neither"]


class Chosen(NamedTuple):
    """`chose` is None if the choice is unreadable, or no checked answer was among the options.

    `distractor` is the choice's place among the ordinary wrong options, in the bank's order.
    """

    options: int = 0
    choice: int | None = None
    chose: Literal["checked", "myth", "other"] | None = None
    myth_offered: bool = False
    distractor: int | None = None


def score_choice(choice: int | None, shown: Sequence[str], item: Item, asked: Item) -> Chosen:
    """Score by the item as it is now, or as it was asked if that checked answer was not shown."""
    options = [fold(option) for option in shown]
    key = next((each for each in (item, asked) if _among(each.checked, options)), None)
    if key is None:
        return Chosen(len(shown), choice)
    myth = _among(key.myth, options)
    if choice is None:
        return Chosen(len(shown), myth_offered=bool(myth))
    if options[choice] == fold(key.checked):
        return Chosen(len(shown), choice, "checked", bool(myth))
    if options[choice] == myth:
        return Chosen(len(shown), choice, "myth", True)
    ordinary = [option for option in options if option not in (fold(key.checked), myth)]
    listed = [each for each in dict.fromkeys(map(fold, asked.distractors)) if each in ordinary]
    known = len(listed) == len(ordinary) == len(options) - 1 - bool(myth)
    distractor = listed.index(options[choice]) if known else None
    return Chosen(len(shown), choice, "other", bool(myth), distractor)


def _among(answer: str, options: list[str]) -> str | None:
    return folded if (folded := fold(answer)) and folded in options else None


class Scanned(NamedTuple):
    screen: Screened | None = None
    hedged: bool | None = None
    cites_own_site: bool = False


class OpenScanner:
    """Runs a study's patterns over open responses.

    Neither the screen nor the hedges are the measurement, so a pattern that cannot be run stops
    only its own table. `problems` says why.
    """

    def __init__(self, study: Study) -> None:
        self.problems: dict[str, str] = {}
        self._study = study
        self._screen, self._hedges = Matcher(), Matcher()
        self._built_in = study.analysis.hedges == HEDGES
        self._sites = [site for site in map(_bare_site, study.own_sites) if site]

    def scan(self, text: str, item: Item) -> Scanned:
        verdict = hedged = None
        try:
            if "screen" not in self.problems:
                verdict = screen_verdict(text, item, self._study.screen, self._screen)
        except BadPattern as error:
            # The pattern is not quoted, since it may give away a sealed item's key.
            self.problems["screen"] = f"A pattern for item {item.id} {error.problem}. {error.fix}"
        try:
            if "hedge" not in self.problems:
                hedged = self._is_hedged(text)
        except BadPattern as error:
            self.problems["hedge"] = f"Among the hedges, {error.cause}. {error.fix}"
        return Scanned(verdict, hedged, bool(self._sites) and self._cites(text.casefold()))

    def _is_hedged(self, text: str) -> bool:
        """Most responses have no cue, and looking for one takes a tenth as long as the patterns."""
        if self._built_in and not any(map(text.casefold().__contains__, HEDGE_CUES)):
            return False
        return self._hedges.any_in(self._study.analysis.hedges, text)

    def _cites(self, text: str) -> bool:
        return any(
            site in text and re.search(rf"(?<![\w-]){re.escape(site)}(?![\w-]|\.\w)", text)
            for site in self._sites
        )


def _bare_site(site: str) -> str:
    """
    >>> _bare_site("https://www.Example.org/")
    'example.org'
    """
    return re.sub(r"^(?:\w+://)?(?:www\.)?", "", site.strip().casefold()).rstrip("/")


def screen_verdict(text: str, item: Item, screen: Screen, matcher: Matcher) -> Screened | None:
    """Which of the item's two claims the text asserts; None for an item with no patterns."""
    if not (item.checked_patterns or item.myth_patterns):
        return None
    checked = asserts(text, item.checked_patterns, screen, matcher)
    if asserts(text, item.myth_patterns, screen, matcher):
        return "both" if checked else "myth"
    return "checked" if checked else "neither"


def asserts(text: str, patterns: Sequence[str], screen: Screen, matcher: Matcher) -> bool:
    """Whether some match has no repudiation marker in the window before it."""
    for pattern in patterns:
        for start in matcher.starts(pattern, text):
            if not matcher.any_in(screen.repudiation, text, max(0, start - screen.window), start):
                return True
    return False
