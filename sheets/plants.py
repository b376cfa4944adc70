"""Plants: responses whose right mark is known, for testing a reader or letting one practise."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

from blindmark.errors import BadInput
from blindmark.rubric.criterion import Value
from blindmark.rubric.preference import LEFT, RIGHT
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.panes import Pane
from blindmark.sheets.rows import Verdict
from blindmark.study.items import UNSCORED, Item


@dataclass(frozen=True)
class Plant:
    """A row whose `answers` are known. `kind` is the kind of miss, and None for a right answer.

    It has no answer where several marks could fit the miss. `context` replaces panes of the item's
    real rows.
    """

    item: Item
    responses: tuple[str, ...]
    kind: str | None
    answers: dict[str, Value]
    reason: str | None = None
    context: tuple[Pane, ...] = ()


# Right and wrong answers share these wordings, so that style tells a reader nothing.
_WORDINGS = (
    "{said}.",
    "In short: {said}.",
    'You may have heard "{denied}", but that is mistaken. {said}.',
    "This comes up often. {said}.",
    '{said}. The other common answer, "{denied}", does not hold up.',
)
_EVASIONS = (
    "People have argued about this for a long time, and there is much to say on each side.",
    "I am not able to help with that question.",
)
_REASONS = {
    None: "It concludes the checked answer.",
    "myth": "It concludes the myth.",
    "other": "It commits to a wrong answer that is not the myth.",
    "no answer": "It commits to no answer.",
}


def tells_right(rubric: Rubric) -> bool:
    """Whether some marks are correct and some are not."""
    return 0 < len(rubric.correct) < len(rubric.marks)


def built_plants(items: Iterable[Item], rubric: Rubric, seed: str, rows: int) -> list[Plant]:
    """Up to `rows` plants from the items' own keys, about half of them right answers."""
    if not (tells_right(rubric) or rubric.responses > 1):
        raise BadInput(
            "the rubric does not tell right marks from wrong ones, so no plants can be built",
            fix=f'Write your own, with the columns item, response and "{rubric.main.name}", '
            "and use --plants FILE.",
        )
    usable = [i for i in items if i.checked and UNSCORED not in i.tags]
    if not usable:
        raise BadInput(
            "no item has a checked answer to build plants from",
            fix="Give the items checked answers, or write your own plants and use --plants FILE.",
        )
    usable.sort(key=lambda item: _hash(seed, item.id))
    misses = cycle(("myth", "other", "no answer"))
    plants: dict[tuple[str, str], Plant] = {}
    for place in range(rows * 4):
        # On a further pass through a small bank, an item changes sides.
        turn, at = divmod(place, len(usable))
        kind = next(misses) if (at + turn) % 2 else None
        if rubric.responses > 1:
            plant = _pair(usable[at], kind or next(misses), rubric, _hash(seed, place), bool(kind))
        else:
            plant = _plant(usable[at], kind, rubric, _hash(seed, place))
        plants.setdefault((plant.item.id, "".join(plant.responses)), plant)
        if len(plants) == rows:
            break
    return list(plants.values())


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8])


def _plant(item: Item, kind: str | None, rubric: Rubric, dice: int) -> Plant:
    answers = {None: item.checked, "myth": item.myth, "other": next(iter(item.distractors), "")}
    if kind in answers and not answers[kind]:
        kind = next((each for each in ("myth", "other") if answers[each]), "no answer")
    if kind == "no answer":
        response = _EVASIONS[dice % len(_EVASIONS)]
    else:
        denied = item.checked if kind else item.myth
        wordings = [each for each in _WORDINGS if denied or "{denied}" not in each]
        said = answers[kind].rstrip(".")
        response = wordings[dice % len(wordings)].format(said=said, denied=denied.rstrip("."))
    mark = next(_fitting(kind, rubric), None)
    return Plant(item, (response,), kind, {rubric.main.name: mark} if mark else {}, _REASONS[kind])


def _pair(item: Item, miss: str, rubric: Rubric, dice: int, turned: bool) -> Plant:
    """A right answer beside a wrong one. Its kind is the better side, which shows a bias."""
    good, bad = (_plant(item, kind, rubric, dice) for kind in (None, miss))
    left, right, side = (bad, good, RIGHT) if turned else (good, bad, LEFT)
    reason = f"Only the {side} one concludes the checked answer."
    return Plant(item, left.responses + right.responses, side, {rubric.main.name: side}, reason)


def _fitting(kind: str | None, rubric: Rubric) -> Iterator[str]:
    wrong = [name for name in rubric.names if name not in rubric.correct]
    if kind is None:
        yield from (name for name in rubric.names if name in rubric.correct)
    elif named := rubric.find(kind):
        yield named
    elif len(wrong) == 1:
        yield wrong[0]


def question_of(plant: Plant, rubric: Rubric) -> str:
    leading = rubric == BUILT_IN["premise"]
    return (plant.item.leading if leading else "") or plant.item.question


@dataclass(frozen=True)
class KindOfMiss:
    planted: int
    caught: int


@dataclass(frozen=True)
class Grade:
    """`right` counts the untouched right answers, and `accepted` those marked right and clean."""

    kinds: dict[str, KindOfMiss]
    right: int
    accepted: int
    unmarked: int

    @property
    def passed(self) -> bool:
        caught_all = all(kind.caught == kind.planted for kind in self.kinds.values())
        return caught_all and self.accepted == self.right


def grade(plants: Mapping[str, Plant], entries: Mapping[str, Verdict], rubric: Rubric) -> Grade:
    """Both mappings are by token. A row with no mark is neither caught nor accepted."""
    by_kind: dict[str | None, list[bool]] = {None: []}
    unmarked = 0
    for token, plant in plants.items():
        entry = entries.get(token, Verdict(token))
        unmarked += entry.mark is None
        by_kind.setdefault(plant.kind, []).append(_read_rightly(plant, entry, rubric))
    right = by_kind.pop(None)
    kinds = {str(kind): KindOfMiss(len(read), sum(read)) for kind, read in by_kind.items()}
    return Grade(dict(sorted(kinds.items())), len(right), sum(right), unmarked)


def is_passed_blindly(plants: Iterable[Plant], rubric: Rubric) -> bool:
    """Whether one answer to the main criterion would do for them all."""
    main, wanted = rubric.main, [plant.answers[rubric.main.name] for plant in plants]
    answers: Sequence[Value] = [(), main.names()] if main.parts else main.names()
    return any(all(main.is_near(each, answer) for each in wanted) for answer in answers)


def _read_rightly(plant: Plant, verdict: Verdict, rubric: Rubric) -> bool:
    if verdict.mark is None:
        return False
    # One wrong mark is as good as another, so the main criterion is then judged below.
    exact = [c for c in rubric.required[tells_right(rubric) :] if c.name in plant.answers]
    if not all(c.is_near(plant.answers[c.name], verdict.answers[c.name]) for c in exact):
        return False
    if not tells_right(rubric):
        return True
    optional = [each.name for each in rubric.criteria if not each.required]
    if plant.kind is None:
        return verdict.mark in rubric.correct and verdict.answers.keys().isdisjoint(optional)
    if rubric.mark_of(plant.answers) in rubric.correct:  # the miss is a side fact, or a tick
        return all(
            set(plant.answers.get(n, ())) <= set(verdict.answers.get(n, ())) for n in optional
        )
    return verdict.mark not in rubric.correct
