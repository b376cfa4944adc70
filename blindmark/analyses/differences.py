"""The rows on which a judge and a person differ, as a reader sees them, with its reasons."""

from dataclasses import dataclass, field

from blindmark.analyses.bench import PILOT, Bench, Bencher
from blindmark.db.bench import reasons_of, with_pilots
from blindmark.db.blindfold import for_checking
from blindmark.db.issued import markable_rows
from blindmark.db.sealed import secrets_of
from blindmark.db.store import Store
from blindmark.readers.panes import Presenter
from blindmark.rubric.criterion import Value
from blindmark.study.secrecy import SEALED_QUESTION

MOST_DIFFERENCES = 1000


@dataclass(frozen=True)
class Said:
    version: int
    mark: str
    reason: str | None


@dataclass(frozen=True)
class Difference:
    """A row that tells no model: its `panes` by label, and each version's mark as `judge`."""

    on: str
    question: str
    panes: dict[str, str]
    people: dict[str, str]
    judge: list[Said] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class BenchResult(Bench):
    """All that `blindmark bench --json` prints.

    `differences` has the rows on which each judge's present version differs from a person, the
    pilots' first, and `differing` counts them.
    """

    differences: dict[str, list[Difference]]
    differing: dict[str, int]


def bench_result(store: Store, criterion: str | None) -> BenchResult:
    """It records no look, since it shows only the rows of `open_marks`."""
    with store.one_moment():
        bencher = Bencher(for_checking(store), criterion)
        rows = {judge: _differing(bencher, judge) for judge in bencher.versions}
        shown = {j: _shown(bencher, j, each[:MOST_DIFFERENCES]) for j, each in rows.items()}
        counts = {judge: len(each) for judge, each in rows.items()}
        return BenchResult(**vars(bencher.bench()), differences=shown, differing=counts)


def _differing(bencher: Bencher, judge: str) -> list[int]:
    lines, said = bencher.beside(judge, bencher.versions[judge].used), bencher.criterion.write
    lines = lines[lines["judged"].notna()].sort_values("on", key=lambda on: on != PILOT)
    apart = lines["judged"].map(said) != lines["answer"].map(said)
    return list(dict.fromkeys(lines["row"][apart]))


def _shown(bencher: Bencher, judge: str, rows: list[int]) -> list[Difference]:
    store, subjects, secrets = bencher.store, bencher.answers().subjects, secrets_of(bencher.store)
    pks = bencher.answers().responses.index
    markable = {frozenset(r.attempt for r in each.responses): each for each in markable_rows(store)}
    behind = {
        row: markable[frozenset(pks[at] for at in subjects.iloc[row][["a", "b"]] if at >= 0)]
        for row in rows
    }
    presenter, found = Presenter(store, judge, list(behind.values())), dict[int, Difference]()

    def written(answer: Value, row: int) -> str:
        return secrets.withhold(bencher.criterion.in_words(answer), behind[row].item)

    lines = bencher.beside(judge, bencher.versions[judge].used)
    for row in rows:
        own = lines[lines["row"] == row]
        each, people = behind[row], (store.study.readers[at] for at in own["reader"])
        shown, _, _, swapped = presenter.row("", each, store.study.main_part)
        sides = {"left": "ab"[bool(swapped)], "right": "ba"[bool(swapped)]}
        found[row] = Difference(
            own["on"].iloc[0],
            SEALED_QUESTION if each.item in secrets else shown.question,
            {sides.get(p.label, p.label): secrets.withhold(p.text, each.item) for p in shown.panes},
            {r: written(answer, row) for r, answer in zip(people, own["answer"], strict=True)},
        )
    for version in (each.version for each in bencher.versions[judge].tried):
        with with_pilots(store, {judge: version}):
            reasons = reasons_of(store, judge)
        lines = bencher.beside(judge, version).dropna(subset="judged").drop_duplicates("row")
        for row, answer in zip(lines["row"], lines["judged"], strict=True):
            if row in found:
                reason = secrets.withhold(reasons.get(subjects.index[row], ""), behind[row].item)
                found[row].judge.append(Said(version, written(answer, row), reason or None))
    return [found[row] for row in rows]
