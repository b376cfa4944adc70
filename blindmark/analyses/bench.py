"""Each version of each judge, and each metric, against the people."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd

from blindmark.analyses.inquiry import Analysis, Found, Inquiry, Limit, frames_of
from blindmark.db.bench import open_marks, versions_tried, with_pilots
from blindmark.db.blindfold import Unblinded
from blindmark.db.kept import METRIC, metric_names
from blindmark.db.sealed import secrets_of
from blindmark.db.teams import pilot_rounds
from blindmark.db.versions import looked_at_before, versions_of
from blindmark.display import Brief
from blindmark.rubric.measures import Ends, Measure
from blindmark.stats.agreement import agreement_of
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Counts, Floats
from blindmark.stats.correlation import Correlation, by_model, by_row
from blindmark.study.figures import measure_of
from blindmark.text import count

PILOT, SEEN, MAIN = "pilot", "seen", "main"


@dataclass(frozen=True)
class Showing:
    """A version against every person's mark on `n` rows. They marked `unmarked` more than it did.

    Those marks are `on` the pilot, had been seen before it was written, or are its main test.
    `interval` is kappa's.
    """

    version: int
    on: str
    n: int
    unmarked: int
    agreement: float | None
    kappa: float | None
    interval: Ends | None
    weights: str | None
    reasons: dict[str, str]


@dataclass(frozen=True)
class Version:
    """`on_main` says that it marked rows which are in the results."""

    version: int
    model: str
    prompt: str
    on_main: bool


@dataclass(frozen=True)
class Tuning:
    """The version whose marks are `used`, among all that were `tried`."""

    used: int
    tried: list[Version]


@dataclass(frozen=True)
class Metric(Correlation):
    """Against the people's average. They marked `unscored` more responses than it has."""

    unscored: int
    by_model: Correlation


@dataclass(frozen=True, repr=False)
class Bench(Brief):
    """Judges are compared on one `criterion`, and metrics with a `measure` of it."""

    criterion: str
    measure: Measure
    judges: dict[str, list[Showing]]
    versions: dict[str, Tuning]
    metrics: dict[str, Metric]


def scores_of(answers: Answers, metric: str) -> Floats:
    """Each response's, or NaN."""
    return np.asarray(answers.responses[f"kept:{METRIC}{metric}"].astype(float), np.float64)


class Bencher:
    """Reads only what `open_marks` allows. `answers` saves reading a study with no pilot again."""

    def __init__(
        self, seen: Unblinded, criterion: str | None = None, answers: Answers | None = None
    ) -> None:
        self.seen, self.store, self.study = seen, seen.store, seen.store.study
        self.measure = measure_of(self.study, self.study.main_part, None, criterion)
        rubric = self.study.main_rubric
        self.criterion = rubric.criterion(criterion or "") or rubric.main
        self.versions = dict(self._tunings())
        self._read: dict[tuple[tuple[str, int], ...], Answers] = {}
        if answers and not pilot_rounds(self.store):
            self._read[()] = answers

    def _tunings(self) -> Iterator[tuple[str, Tuning]]:
        for judge, tried in versions_tried(self.store).items():
            known = {each.version: each for each in versions_of(self.store, judge)}
            withhold = secrets_of(self.store).withhold
            versions = [
                Version(n, known[n].model, withhold(known[n].prompt), on_main)
                if n in known
                else Version(n, model, "", on_main)
                for n, model, on_main in tried
            ]
            yield judge, Tuning(next(reversed(known), 1), versions)

    def answers(self, **versions: int) -> Answers:
        """With the pilots' rows, and these judges' versions in place of their present ones."""
        key = tuple(each for each in versions.items() if each[1] != self.versions[each[0]].used)
        if key not in self._read:
            with with_pilots(self.store, dict(key)):
                self._read[key] = Inquiry(self.seen, frames_of(self.seen, scan=False)).answers
        return self._read[key]

    @cached_property
    def marks(self) -> pd.DataFrame:
        """The people's: the places of each one's `row` and `reader`, and its `pk` off a pilot."""
        found = pd.DataFrame(open_marks(self.store), columns=["serial", "reader", "pk"])
        found = found[~found["reader"].isin(self.versions)]
        subjects = self.answers().subjects
        places = {
            "row": subjects.index.get_indexer(pd.Index(found["serial"])),
            "reader": pd.Index(self.study.readers).get_indexer(pd.Index(found["reader"])),
            "pk": found["pk"].to_numpy(np.float64),
        }
        return pd.DataFrame(places).query("row >= 0 and reader >= 0")

    def beside(self, judge: str, version: int) -> pd.DataFrame:
        """Each of those with its `answer`, the one that a version `judged`, and what it is `on`."""
        answers, part = self.answers(**{judge: version}), self.study.main_part
        lines, said = answers.said(part, self.criterion)
        given = {"row": lines.row, "reader": lines.reader}
        found = self.marks.merge(
            pd.DataFrame(given | {"answer": np.fromiter(said, object)[lines.mark]})
        )
        known = {each.version: each for each in versions_of(self.store, judge)}
        before = looked_at_before(self.store, judge, known.get(version))
        judged = answers.given_by(judge, part, self.criterion)[found["row"].to_numpy()]
        on = np.select([found["pk"].isna(), found["pk"] <= before], [PILOT, SEEN], MAIN)
        return found.assign(judged=pd.Series(judged, dtype=object), on=on)

    def _showings(self, judge: str) -> Iterator[Showing]:
        for each in self.versions[judge].tried:
            lines = self.beside(judge, each.version)
            for on in (PILOT, SEEN, MAIN):
                own = lines[lines["on"] == on]
                if len(both := own[own["judged"].notna()]):
                    yield self._showing(each.version, on, both, own["row"].nunique())

    def _showing(self, version: int, on: str, both: pd.DataFrame, rows: int) -> Showing:
        answers, criterion, study = self.answers(), self.criterion, self.study
        units = [
            (row, one, other)
            for row, *said in zip(both["row"], both["judged"], both["answer"], strict=True)
            for one, other in zip(*map(criterion.units, said), strict=False)
            if one and other
        ]
        table = pd.DataFrame(units, columns=["row", "judge", "person"])
        questions = answers.items.codes[answers.subjects["a"].to_numpy()[table.pop("row")]]
        weights = study.main_rubric.weights(criterion, study.analysis.weights)
        found = agreement_of(
            table,
            criterion.categories({*table["judge"], *table["person"]}),
            msgspec.structs.replace(study.analysis, weights=weights),
            study.seed,
            questions,
        )
        n, figures = both["row"].nunique(), (found.rate, found.kappa, found.interval)
        reasons = {key: why for key, why in found.reasons.items() if key in ("kappa", "interval")}
        return Showing(version, on, n, rows - n, *figures, weights, reasons)

    @cached_property
    def _average(self) -> Floats:
        """The people's, for each response. Side by side, that is its share of wins."""
        answers = self.answers()
        values, sides = answers.values(self.measure), answers.sides
        given = {"row": sides.subject[values.side], "reader": values.reader}
        lines = self.marks.merge(pd.DataFrame(given | {"side": values.side, "value": values.value}))
        by_side = lines.groupby("side")["value"].mean()
        means = by_side.groupby(sides.response[by_side.index]).mean().round(12)
        return np.where(answers.main, means.reindex(range(len(answers.responses))), np.nan)

    def _metric(self, name: str) -> Metric:
        answers, average = self.answers(), self._average
        scores = scores_of(answers, name)
        rows: Counts = np.flatnonzero(~np.isnan(scores + average))
        given = scores[rows], average[rows], answers.items.codes[rows]
        return Metric(
            **vars(by_row(*given)),
            unscored=int(np.count_nonzero(~np.isnan(average))) - len(rows),
            by_model=by_model(*given, answers.models.codes[rows], self.study.seed),
        )

    def bench(self) -> Bench:
        return Bench(
            self.criterion.name,
            self.measure,
            {judge: [*self._showings(judge)] for judge in self.versions},
            self.versions,
            {name: self._metric(name) for name in metric_names(self.store)},
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class Benches(Analysis):
    bench: Bench | None

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        bencher = Bencher(inquiry.seen, answers=inquiry.answers)
        if bencher.versions or metric_names(inquiry.store):
            return {"bench": bencher.bench()}
        return {"bench": None, "reasons": {"bench": "it needs a model judge or a metric"}}

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        if self.bench is None:
            return
        for judge, tuning in self.bench.versions.items():
            for each in self.bench.judges[judge]:
                if (each.version, each.on) == (tuning.used, SEEN):
                    text = (
                        f"People's marks on {count(each.n, 'row')} had been looked at before "
                        f"version {each.version} of {judge} read them, so they are no test of it."
                    )
                    yield Limit("judge-after-look", text, serious=True)
            if len(tuning.tried) > 1:
                others = [each for each in tuning.tried if each.version != tuning.used]
                serious = any(each.on_main for each in others)
                yield Limit("judge-versions", tuning_in_words(judge, tuning), serious)


def tuning_in_words(judge: str, tuning: Tuning) -> str:
    others = [str(v.version) for v in tuning.tried if v.on_main and v.version != tuning.used]
    text = (
        f"The marks of {judge} are those of its version {tuning.used}, of "
        f"{count(len(tuning.tried), 'version')} tried."
    )
    if others:
        which = f"Version{'s' if others[1:] else ''} {', '.join(others)}"
        return f"{text} {which} read the main rows too, so the choice may flatter it there."
    return f"{text} No other read the main rows."
