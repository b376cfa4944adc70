"""The study file as a typed whole."""

import re
from typing import Annotated

import msgspec

from blindmark.errors import suggest
from blindmark.files.settings import Count, Name, Settings
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.rubric.rubric import Rubric, check_heading
from blindmark.study import conditions
from blindmark.study.analysis import Analysis, HeadlineRule, Screen
from blindmark.study.conditions import Condition
from blindmark.study.judges import Judge
from blindmark.study.models import Capture, Model, Run
from blindmark.study.pairs import Pairing
from blindmark.study.rules import check_rule
from blindmark.study.statuses import OUTCOMES, Outcome
from blindmark.text import fold

CUSTOM = "custom"


class Plan(Settings, frozen=True):
    """`[plan]`: the researcher's own words, which a seal fixes."""

    predictions: str = ""
    stopping_rule: str = ""
    limits: str = ""


class Audit(Settings, frozen=True):
    """`[audit]`: the tolerance is in items."""

    require: bool = False
    tolerance: Annotated[float, msgspec.Meta(ge=0)] = 1


class Study(Settings, frozen=True):
    """Everything in `study.toml`, with its defaults."""

    title: str = "Untitled study"
    seed: Annotated[int, msgspec.Meta(ge=0)] = 1
    items: str | None = None
    readers: tuple[str, ...] = ("a", "b")
    readers_per_row: (
        Annotated[int, msgspec.Meta(ge=1)] | Annotated[float, msgspec.Meta(ge=1)] | None
    ) = None
    rubric: str | Rubric = "myth"
    ask: tuple[str, ...] = ("OPEN", "A", "B")
    repetitions: Count = 1
    repeats: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.25
    score_cut_off: bool | None = None
    leave_out: tuple[Outcome, ...] | None = None
    show: tuple[str, ...] = ()
    show_anyway: tuple[str, ...] = ()
    own_sites: tuple[str, ...] = ()
    models: tuple[Model, ...] = ()
    conditions: dict[str, Condition] = msgspec.field(
        default_factory=lambda: dict(conditions.BUILT_IN)
    )
    judges: dict[str, Judge] = msgspec.field(default_factory=dict)
    sample: dict[str, Annotated[float, msgspec.Meta(gt=0, le=1)]] = msgspec.field(
        default_factory=dict
    )
    run: Run = msgspec.field(default_factory=Run)
    capture: Capture = msgspec.field(default_factory=Capture)
    screen: Screen = msgspec.field(default_factory=Screen)
    analysis: Analysis = msgspec.field(default_factory=Analysis)
    headline: tuple[HeadlineRule, ...] = ()
    audit: Audit = msgspec.field(default_factory=Audit)
    plan: Plan = msgspec.field(default_factory=Plan)
    pairing: Pairing = msgspec.field(default_factory=Pairing)
    rates: dict[Name, tuple[str, ...]] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.readers:
            raise ValueError('readers needs one or more names, such as ["a", "b"]')
        if self.leave_out is not None and self.score_cut_off is not None:
            raise ValueError("leave_out says all that score_cut_off does: remove score_cut_off")
        for reader in self.readers:
            # A reader's name is also the name of their sheet.
            if not re.fullmatch(r"\w[\w.@+ -]*", reader):
                raise ValueError(f'the reader "{reader}" needs a name of letters, digits, - or _')
        roster = [model.name for model in self.models]
        for key, names in (("readers", self.readers), ("ask", self.ask), ("models", roster)):
            _once_each(key, [name.casefold() for name in names])
        _once_each("headline", [rule.id for rule in self.headline])
        if isinstance(self.rubric, str):
            _known("rubric", [self.rubric], list(BUILT_IN))
        taken = [each.name for each in self.main_rubric.criteria]
        self._check_rates()
        # A preference has no value overall, for a rule to name.
        valued = [each.name for each in self.main_rubric.criteria if each.responses == 1]
        for rule in self.headline:
            check_rule(rule.when, self.readers, {"criteria": valued, "rates": list(self.rates)})
        for place, name in enumerate(self.show):
            check_heading("shown column", name, [*taken, *self.show[:place]])
            if fold(name) in self.fed:
                raise ValueError(f'take "{name}" out of show: readers must not see its points')
        if self.pairing != Pairing() and not self.side_by_side:
            raise ValueError('[pairing] is for reading side by side: set rubric = "preference"')
        _known("condition in ask", self.ask, list(self.conditions))
        _known("reader in [judges]", list(self.judges), self.readers)
        _known("reader in [sample]", list(self.sample), self.readers)
        if (self.readers_per_row or 0) > len(self.dealt_readers):
            raise ValueError("readers_per_row is more than the readers, those in [sample] aside")
        for name, condition in self.conditions.items():
            if roster:
                _known(f"model in [conditions.{name}]", condition.models or (), roster)

    def _check_rates(self) -> None:
        marks = self.main_rubric.main.shares
        spelt = {fold(mark): mark for mark in marks}
        _once_each("[rates]", [*map(fold, self.rates)])
        for name, counted in self.rates.items():
            if not marks:
                raise ValueError("this rubric has win rates, and no marks to count in [rates]")
            if not counted:
                raise ValueError(f'the rate "{name}" needs one or more marks')
            _known("mark in [rates]", [spelt.get(fold(each), each) for each in counted], marks)

    @property
    def dealt_readers(self) -> tuple[str, ...]:
        """Those among whom the rows are dealt. One with a sample of their own stands apart."""
        return tuple(r for r in self.readers if self.readers_per_row and r not in self.sample)

    @property
    def main_part(self) -> str:
        """The name of the study's own rubric."""
        return self.rubric if isinstance(self.rubric, str) else CUSTOM

    @property
    def main_rubric(self) -> Rubric:
        return self.rubric_of(self.main_part)

    @property
    def fed(self) -> dict[str, Criterion]:
        """Each criterion to which rows bring something, by the column that they bring it in."""
        return {each.column: each for each in self.main_rubric.criteria if each.column}

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of the items or responses that are kept unasked."""
        return *self.show, *self.fed

    @property
    def side_by_side(self) -> bool:
        return self.main_rubric.responses > 1

    def part_of(self, condition: str) -> str:
        """The name of the rubric that marks a condition. Each is one part of the sheet."""
        defined = self.conditions.get(condition)
        own = defined.rubric if defined else None
        return own if own and not self.side_by_side else self.main_part

    def rubric_of(self, part: str) -> Rubric:
        if isinstance(self.rubric, Rubric) and part == CUSTOM:
            return self.rubric
        return BUILT_IN[part]

    def left_out(self, *, earlier: bool) -> tuple[Outcome, ...]:
        """The outcomes that are not scored: by default none, or all if it was begun `earlier`."""
        if self.leave_out is not None:
            return self.leave_out
        if self.score_cut_off is None and not earlier:
            return ()
        return tuple(each for each in OUTCOMES if each != "cut_off" or not self.score_cut_off)


def _once_each(key: str, names: list[str]) -> None:
    for place, name in enumerate(names):
        if name in names[:place]:
            raise ValueError(f'{key} has "{name}" twice; give each a name of its own')


def _known(
    what: str, names: list[str] | tuple[str, ...], known: list[str] | tuple[str, ...]
) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f'"{name}" is not a known {what}. {suggest(name, known)}')
