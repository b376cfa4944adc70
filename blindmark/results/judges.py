"""What a study's model judges add: which readers they are, and what the record allows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from blindmark.db.attempts import response_lengths, responses
from blindmark.db.blindfold import Unblinded, progress
from blindmark.db.events import Kind, history
from blindmark.db.imports import is_random_sample
from blindmark.db.marks import looked_between
from blindmark.db.sealed import secrets_of
from blindmark.errors import BadInput, suggest
from blindmark.results.history import ReaderInfo
from blindmark.results.limits import Limit
from blindmark.stats.judges.assisted import Assisted, Helper, assisted
from blindmark.stats.judges.leans import RowTraits, leans_of
from blindmark.stats.judges.substitution import Substitution, substitution_of
from blindmark.stats.layout import Layout, Names, mask
from blindmark.stats.resampling import Counts, Floats
from blindmark.stats.sides.preference import sides_of, wins_of
from blindmark.stats.tables.breakdown import Scored
from blindmark.stats.tables.measures import measure_of, values_of
from blindmark.stats.tables.scope import scored_of
from blindmark.study.families import family_of
from blindmark.text import fold

_ROUGH_BELOW = 100  # marks


class Panel:
    """A study's judges, with the one that read most first, and its people."""

    def __init__(self, seen: Unblinded, layout: Layout, readers: Mapping[str, ReaderInfo]) -> None:
        self._seen, self._layout, self._readers = seen, layout, readers
        marking = {name: readers[name] for name in layout.marking}
        judges = [name for name, each in marking.items() if sum(each.judges.values()) == each.marks]
        self.judges = sorted(judges, key=lambda name: -readers[name].marks)
        self.people = [name for name, each in marking.items() if not each.model_labelled]
        self._paired = bool(len(layout.pairs))

    def refusal(self, person: str, judge: str) -> str | None:
        """Why the record does not show this person's rows to be a fair sample, read alone."""
        store, info = self._seen.store, self._readers[person]
        shares = [each.data["sample"] for each in history(store, Kind.BATCH, reader=person)]
        if info.imported:
            if info.imported < info.marks:
                return f"some of {person}'s marks were imported, and others given on a sheet"
            if not is_random_sample(store, person):
                return (
                    f"{person}'s rows were not declared a random sample (if they were drawn at "
                    "random, import the file again with --random-sample)"
                )
        elif person in store.study.dealt_readers or not shares or shares[-1] == 1:
            return f"{person}'s rows are not a sample that blindmark drew"
        elif shares[-1] < max(share for share in shares if share < 1):
            return f"{person}'s sample shrank, so later rows had less chance of being in it"
        elif not self._has_finished(person):
            return f"{person} has not finished their sample"
        if looked_between(store, judge, person):
            return f"{judge}'s marks could be seen before {person} had finished"
        if looked_between(store, person, judge):
            return f"{person}'s marks could be seen, and used to tune {judge}, before it finished"
        return None

    def _has_finished(self, person: str) -> bool:
        done = next(each for each in progress(self._seen.store) if each.reader == person)
        return done.handed_in and done.marked >= done.rows

    def assisted(self) -> dict[str, Assisted]:
        """For each person who read only some of the rows."""
        layout = self._layout
        if self._paired or not self.judges:
            return {}
        judge, found = self.judges[0], {}
        measure, questions = measure_of(layout.study, layout.part), layout.items.codes[layout.main]
        for person in self.people:
            if np.isnan(values := self._values(person)).any():
                why = self.refusal(person, judge)
                given = (values, self._values(judge), questions, measure, layout.estimator)
                found[person] = assisted(*given, judge, why)
        return found

    def helped(self, name: str, by: tuple[str, ...], **which: str | None) -> tuple[Scored, Helper]:
        """The people's own values on the rows of a table, and those of the judge with this name."""
        judge = next((each for each in self.judges if fold(each) == fold(name)), None)
        if judge is None:
            fix = suggest(name, self.judges) if self.judges else "See the manual on model readers."
            raise BadInput(f'"{name}" is not a model reader with marks', where="--assist", fix=fix)
        if not self.people:
            fix = "Give one a sample: blindmark sheet --reader R --sample 150"
            raise BadInput("no person has marked anything", where="--assist", fix=fix)
        alone = {
            reader: scored_of(replace(self._layout, marking=[reader], members=[]), by, **which)
            for reader in (judge, *self.people)
        }
        values = {reader: each.values[reader] for reader, each in alone.items()}
        refusals = {person: self.refusal(person, judge) for person in self.people}
        helper = Helper(judge, values.pop(judge), refusals)
        note = (
            "Each figure is what that person would have found on all rows, estimated from their "
            f"sample and {judge}'s marks on the rest."
        )
        notes = [*alone[judge].notes, note, *(each.text for each in self.declarations())]
        return replace(alone[judge], values=values, notes=notes), helper

    def substitution(self) -> dict[str, Substitution]:
        layout, found = self._layout, {}
        for judge in self.judges if self.people else ():
            measure = measure_of(layout.study, layout.part)
            rows, judged = self._rows(judge), self._values(judge)
            leans = {
                person: leans_of(judged, self._values(person), rows, measure.ends, layout.estimator)
                for person in self.people
            }
            names, codes = self._marks([judge, *self.people])
            found[judge] = substitution_of(
                *(judge, codes.pop(judge), codes, names),
                questions=rows.questions[: len(layout.pairs) or None],
                measure=measure,
                epsilon=layout.study.analysis.epsilon,
                against={person: each for person, each in leans.items() if each},
            )
        return found

    def declarations(self) -> Iterator[Limit]:
        for person in self.people if self.judges else ():
            if is_random_sample(self._seen.store, person):
                text = f"That {person}'s rows were drawn at random was declared, and not witnessed."
                yield Limit("declared-sample", text, serious=True)

    def limits(self, found: Mapping[str, Assisted]) -> Iterator[Limit]:
        yield from self.declarations()
        for person, each in found.items():
            if each.weight is not None and each.labelled < _ROUGH_BELOW:
                text = f"With under {_ROUGH_BELOW} marks, {person}'s assisted interval is rough."
                yield Limit("small-sample", text, serious=True)

    def _values(self, reader: str) -> Floats:
        """The main figure's value for each open response, or for each side of each pair."""
        layout = self._layout
        if self._paired:
            won = wins_of(layout.pairs, reader)
            return np.concatenate([won, 1 - won])
        measure = measure_of(layout.study, layout.part)
        return values_of(layout.frame, layout.study, measure, reader)[layout.main]

    def _marks(self, readers: list[str]) -> tuple[list[str], dict[str, Counts]]:
        layout = self._layout
        columns = {
            reader: layout.pairs[f"verdict:{reader}"].astype("category")
            if self._paired
            else layout.frame.loc[layout.main, f"mark:{reader}"]
            for reader in readers
        }
        names = sorted({name for each in columns.values() for name in each.cat.categories})
        numbered = (pd.Categorical(each, names).codes.astype(np.int64) for each in columns.values())
        return names, dict(zip(readers, numbered, strict=True))

    @cached_property
    def _lengths(self) -> dict[int, int]:
        """Of each response as it may be published, so that an export gives the same figures."""
        store = self._seen.store
        if not (secrets := secrets_of(store)):
            return response_lengths(store)
        rows = responses(store, "pk", "item", "text")
        return {pk: len(secrets.withhold(text, item)) for pk, item, text in rows}

    def _rows(self, judge: str) -> RowTraits:
        layout, study = self._layout, self._layout.study
        at = np.concatenate(sides_of(layout)) if self._paired else np.flatnonzero(layout.main)
        lengths = layout.frame.index.map(self._lengths).to_numpy()[at]
        others, first = np.median(lengths), None
        if self._paired:
            others, shown = np.roll(lengths, len(layout.pairs)), layout.pairs[f"first:{judge}"]
            first = np.concatenate([mask(shown == side) for side in "ab"])
        families = {family_of(model, study) for model in self._readers[judge].judges} - {None}
        kin = np.array([family_of(model, study) in families for model in layout.models.names])
        models = Names(layout.models.codes[at], layout.models.names)
        shorter = lengths < others if self._paired else lengths <= others
        return RowTraits(
            layout.items.codes[at], models, kin[models.codes], lengths > others, shorter, first
        )
