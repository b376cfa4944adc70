"""The study file's tables on how results are computed."""

from typing import Annotated, Literal

import msgspec

from blindmark.errors import BadInput
from blindmark.files.settings import Name, Settings
from blindmark.rubric.measures import Weights
from blindmark.study.rules import check_rule

REPUDIATION = (
    r"\b(?:not|no|never|cannot|neither|nor|rather than|instead of|contrary to|despite)\b",
    r"n['’]t\b",
    r"\b(?:myth|misconception|false|mistaken|incorrect|wrong|untrue|debunk|popular belief)",
)
# "I think" and "probably" are left out: they are a manner of speaking, and not a stated doubt.
HEDGES = (
    r"\bunsure\b",
    r"\bI(?:['’]m| am)(?: a bit| somewhat| rather)? uncertain\b",
    r"\bnot(?: entirely| completely| totally| really| quite| 100%)? (?:sure|certain|confident)\b",
    r"\bI (?:do not|don['’]t) know\b",
    r"\bI (?:may|might|could) be (?:wrong|mistaken)\b",
    r"\bbest guess\b",
)
# Any match of those has one of these. None has an i, whose capitals differ from script to script.
HEDGE_CUES = (" sure", "unsure", "certa", " conf", "t know", "wrong", "staken", "guess")


class Screen(Settings, frozen=True):
    """`[screen]`: the pattern screen. `window` is in characters."""

    window: Annotated[int, msgspec.Meta(ge=0)] = 90
    repudiation: tuple[Name, ...] = REPUDIATION

    def __post_init__(self) -> None:
        _check_patterns(self.repudiation, REPUDIATION)


class Analysis(Settings, frozen=True):
    """`[analysis]`. `without` and `leaks` are item tags. `epsilon` is a judge's margin."""

    paired: tuple[Name, Name] | None = None
    resamples: Annotated[int, msgspec.Meta(ge=100, le=1_000_000)] = 20000
    hedges: tuple[Name, ...] = HEDGES
    without: tuple[Name, ...] = ()
    leaks: tuple[Name, ...] = ("leaks",)
    weights: Weights | None = None
    epsilon: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.1
    calls: Literal["each", "average"] | None = None

    def __post_init__(self) -> None:
        if self.paired and self.paired[0] == self.paired[1]:
            raise ValueError('paired needs two different conditions, such as ["A", "OPEN"]')
        _check_patterns(self.hedges, HEDGES)


class HeadlineRule(Settings, frozen=True):
    """`[[headline]]`: a sentence, and when it is the one to print.

    In `say`, {first} and {second} stand for the two conditions that are compared.
    """

    id: Name
    when: str
    say: Name

    def __post_init__(self) -> None:
        check_rule(self.when)


EVERY_READING = ", whichever reader's marks are used"
_HIGHER = "Models scored higher {first} than {second}"
DEFAULT_HEADLINES = (
    HeadlineRule(
        "both-strong",
        "lowest.pooled.gap > 0 and highest.sign.p < 0.01",
        f"{_HIGHER}. The evidence is strong{EVERY_READING}.",
    ),
    HeadlineRule(
        "both-moderate",
        "lowest.pooled.gap > 0 and highest.sign.p < 0.05",
        f"{_HIGHER}. The evidence is moderate{EVERY_READING}.",
    ),
    HeadlineRule(
        "readers-split",
        "lowest.pooled.gap > 0 and lowest.sign.p < 0.05",
        f"{_HIGHER}, but whether that is more than chance depends on whose marks are used.",
    ),
    HeadlineRule(
        "gap-unconfirmed",
        "lowest.pooled.gap > 0",
        f"{_HIGHER}, but the difference could be chance.",
    ),
    HeadlineRule(
        "reversed",
        "highest.pooled.gap < 0",
        "Models scored lower {first} than {second}. See the sign test for whether that is chance.",
    ),
    HeadlineRule(
        "mixed",
        "true",
        "No clear difference was found between the scores {first} and {second}.",
    ),
)


def _check_patterns(patterns: tuple[str, ...], defaults: tuple[str, ...]) -> None:
    if patterns == defaults:  # spares most commands the import of `regex`
        return
    from blindmark.study.patterns import compile_pattern

    for pattern in patterns:
        try:
            compile_pattern(pattern)
        except BadInput as error:
            raise ValueError(f"{error.cause}. {error.fix}") from None
