"""Each model's misses by kind, under a rubric whose readers also tick slips."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from blindmark.analyses.agreement import SecondReading, second_reading
from blindmark.analyses.inquiry import Found, Inquiry
from blindmark.analyses.readers import Readers, reader_name
from blindmark.analyses.readings.reading import tallies_by
from blindmark.report.document import Cell, Section, cell, section, table
from blindmark.report.wording import not_applicable
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import mask

SEALED_FACT = "[a side fact of a sealed question]"
_TITLE = "Misses by kind"


@dataclass(frozen=True)
class Slip:
    item: str
    fact: str
    times: int


@dataclass(frozen=True)
class Misses:
    """Over all that one reader marked. A clean answer is right, with no slip ticked."""

    n: int
    right: int
    clean: int
    kinds: dict[str, int]
    slips: list[Slip]


@dataclass(frozen=True)
class ModelMisses:
    """`searched` answers used web search, out of the `search_noted` for which that is known."""

    answers: int
    apps: list[str]
    plans: list[str]
    models_shown: list[str]
    searched: int
    search_noted: int
    cite_own_sites: int
    second_reading: SecondReading
    readings: dict[str, Misses]


def _distinct(column: "pd.Series[str]") -> list[str]:
    return sorted(column.dropna().unique())


@dataclass(frozen=True, repr=False, kw_only=True)
class MissesByModel(Readers):
    """`misses` is empty unless some responses are marked under a rubric with side facts."""

    misses: dict[str, ModelMisses]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        answers = inquiry.answers
        for part in (answers.part, *answers.parts):
            rubric = inquiry.study.rubric_of(part)
            if rubric.side_facts:
                frame = answers.responses[answers.in_part(part)]
                readings = {r: _readings(inquiry, part, r) for r in answers.active}
                by_model = frame.groupby("model", observed=True)
                return {"misses": {str(m): _model(answers, rows, readings) for m, rows in by_model}}
        return {"misses": {}}


def _readings(inquiry: Inquiry, part: str, reader: str) -> dict[str, Misses]:
    """One reader's, by model."""
    answers, rubric, secrets = inquiry.answers, inquiry.study.rubric_of(part), inquiry.secrets
    marks, found = answers.marks_by(reader), {}
    slips = answers.of_responses(answers.given_by(reader, part, rubric.criteria[-1]), None)
    right = marks.among(rubric.correct)
    for model, tally in tallies_by(answers, marks, part, answers.models).items():
        rows = np.flatnonzero(answers.in_part(part) & answers.models.among([model]))
        items = answers.responses["item"].array
        times = Counter((items[row], fact) for row in rows for fact in slips[row] or ())
        found[model] = Misses(
            n=tally.n,
            right=int(right[rows].sum()),
            clean=sum(bool(right[row]) and not slips[row] for row in rows),
            kinds={name: n for name, n in tally.counts.items() if name not in rubric.correct},
            slips=[
                Slip(item, SEALED_FACT if item in secrets else secrets.withhold(fact, item), n)
                for (item, fact), n in sorted(times.items())
            ],
        )
    return found


def _model(
    answers: Answers, rows: pd.DataFrame, readings: Mapping[str, Mapping[str, Misses]]
) -> ModelMisses:
    model = rows["model"].iloc[0]
    return ModelMisses(
        answers=len(rows),
        apps=_distinct(rows["app"]),
        plans=_distinct(rows["plan"]),
        models_shown=_distinct(rows["served_model"]),
        searched=int(mask(rows["web_search"]).sum()),
        search_noted=int(rows["web_search"].count()),
        cite_own_sites=int(rows["cites_own_site"].sum()),
        second_reading=second_reading(answers, answers.subjects.index.isin(rows.index)),
        readings={reader: each[model] for reader, each in readings.items() if model in each},
    )


def misses(results: MissesByModel) -> Section:
    readings = [
        (model, reader_name(results, reader), reading)
        for model, each in results.misses.items()
        for reader, reading in each.readings.items()
    ]
    if not readings:
        return not_applicable("misses", _TITLE, "no answer was marked under the misses rubric")
    scores = table(
        "misses-scores",
        "Scores, and how each model was asked",
        ["Model", "Score", "Plan", "Model shown", "Web search", "Second read"],
        ([model, *_score(results, each)] for model, each in results.misses.items()),
        "A clean answer is right, with no slip ticked. Each score is one reader's, over all that "
        "they marked.",
    )
    kinds = [kind for kind in readings[0][2].kinds if any(r.kinds[kind] for *_, r in readings)]
    by_kind = table(
        "misses",
        "How many answers were right, clean, and each kind of miss",
        ["Model", "Reader", "Answers", "Right", "Clean", *kinds],
        (
            [model, reader, r.n, r.right, r.clean, *(r.kinds[kind] for kind in kinds)]
            for model, reader, r in readings
        ),
    )
    slips = table(
        "slips",
        "Slips: side facts that an answer got wrong",
        ["Model", "Reader", "Item", "Side fact", "Times"],
        (
            [model, reader, slip.item, slip.fact, slip.times]
            for model, reader, reading in readings
            for slip in reading.slips
        ),
    )
    citing = (
        f"{model} cited the researcher's own sites in {each.cite_own_sites:,} of its answers."
        for model, each in results.misses.items()
        if each.cite_own_sites
    )
    slipped = slips if slips.rows else "No slip was ticked."
    return section("misses", _TITLE, scores, by_kind, slipped, *citing)


def _score(results: MissesByModel, model: ModelMisses) -> list[Cell]:
    readings, second = model.readings.items(), model.second_reading
    read = [f"agreed on {second.agreed:,} of {second.read_again:,}"] if second.read_again else []
    read += [f"second read pending for {second.pending:,}"] if second.pending else []
    texts = (
        "\n".join(
            f"{reader_name(results, reader)}: {r.right:,} of {r.n:,} right, {r.clean:,} clean"
            for reader, r in readings
        ),
        ", ".join(model.plans),
        ", ".join(model.models_shown),
        f"{model.searched:,} of {model.search_noted:,}" if model.search_noted else "",
        "; ".join(read),
    )
    return [cell(text or None) for text in texts]
