"""The figures that a study offers, by the names that a user asks for them."""

from collections.abc import Mapping, Sequence

from blindmark.errors import BadInput, suggest
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.rubric.rubric import Rubric
from blindmark.study.settings import Study
from blindmark.text import fold

CHOSEN: tuple[str, ...] = ("checked", "myth", "other")


def share_of(rubric: Rubric, criterion: Criterion, mark: str) -> Measure:
    name = mark if criterion == rubric.main else f"{criterion.name}: {mark}"
    return Measure(name, "rate", criterion.name, (mark,))


def named_rates(study: Study) -> dict[str, Measure]:
    main = study.main_rubric.main
    spelt = {fold(mark): mark for mark in main.shares}
    return {
        name: Measure(name, "rate", main.name, tuple(spelt[fold(mark)] for mark in marks))
        for name, marks in study.rates.items()
    }


def measure_of(
    study: Study, part: str | None, rate: str | None = None, criterion: str | None = None
) -> Measure:
    """The measure that is asked for, or else the main one. `part` is None for choices."""
    rubric = study.rubric_of(part or study.main_part)
    criteria = rubric.required
    if criterion is not None:
        if (named := rubric.criterion(criterion)) is None or not named.required:
            fix = suggest(criterion, [each.name for each in criteria])
            raise BadInput(f'there is no criterion "{criterion}" with a figure', fix=fix)
        criteria = (named,)
    first = criteria[0]
    rates = named_rates(study) if part in (None, study.main_part) and first == rubric.main else {}
    if rate is not None:
        return _rate(rate, rubric, criteria, rates, choices=part is None)
    if first == rubric.main and (rubric.correct or (part is None and criterion is None)):
        return ACCURACY
    return (
        first.measure
        or next(iter(rates.values()), None)
        or share_of(rubric, first, first.shares[0])
    )


def _rate(
    name: str,
    rubric: Rubric,
    criteria: Sequence[Criterion],
    rates: Mapping[str, Measure],
    *,
    choices: bool,
) -> Measure:
    """A named rate comes first, then a mark of the first criterion, then one of any other."""
    offered = [rates, *({mark: share_of(rubric, c, mark) for mark in c.shares} for c in criteria)]
    if choices:
        offered.append({mark: share_of(rubric, rubric.main, mark) for mark in CHOSEN})
    main = ACCURACY if rubric.correct or choices else rubric.main.measure
    if main and main.criterion is None:
        offered.append({main.name: main})
    found = [
        (at, each[key])
        for at, each in enumerate(offered)
        for key in each
        if fold(key) == fold(name)
    ]
    if not found and (tagged := next((each for each in criteria if each.column), None)):
        return Measure(name, "mean", tagged.name, (name,))
    if not found:
        known = dict.fromkeys(key for each in offered for key in each)
        raise BadInput(f'there is no rate or mark "{name}"', fix=suggest(name, known))
    if found[0][0] > 1 and len(owners := {str(each.criterion) for _, each in found}) > 1:
        fix = f"Say which with --criterion: {', '.join(sorted(owners))}."
        raise BadInput(f'"{name}" is a mark of more than one criterion', fix=fix)
    return found[0][1]
