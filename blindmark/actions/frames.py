"""A study as DataFrames. Each passes the gate that the commands do."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from blindmark.actions.context import Context
from blindmark.analyses.coverage import public_question
from blindmark.analyses.inquiry import Inquiry, frames_of
from blindmark.db.attempts import responses as stored_responses
from blindmark.db.blindfold import Unblinded, unblind
from blindmark.db.frames import kept_series
from blindmark.db.items import current_items
from blindmark.db.kept import MESSAGES, kept_names
from blindmark.db.rounds import still_read
from blindmark.db.sealed import secrets_of
from blindmark.db.subjects import standing_notes
from blindmark.errors import BadInput
from blindmark.results.outline import build_document
from blindmark.results.view import results_of
from blindmark.rubric.measures import ACCURACY
from blindmark.stats.answers import Answers
from blindmark.stats.arrays import Counts


@contextmanager
def _unblinded(context: Context, early: bool) -> Iterator[Unblinded]:
    with context.store() as store:
        seen = unblind(store, early=early)
        if seen.before:
            context.warn(still_read(seen.before.number))
        yield seen


def tables(context: Context, *, early: bool = False) -> dict[str, pd.DataFrame]:
    with _unblinded(context, early) as seen:
        sections = build_document(results_of(seen, most_quoted=0, on_progress=context.progress))
    return {
        table.id: pd.DataFrame(
            [[cell.value for cell in row] for row in table.rows], columns=list(table.columns)
        )
        for section in sections
        for table in section.tables
    }


def items(context: Context, *, early: bool = False) -> pd.DataFrame:
    with _unblinded(context, early) as seen:
        secrets, every = secrets_of(seen.store), current_items(seen.store)
    shown = (
        (id, public_question(each.item, secrets), each.item.tags) for id, each in every.items()
    )
    return pd.DataFrame(
        [(id, q.question, q.checked, q.myth, q.source, tags, q.sealed) for id, q, tags in shown],
        columns=["id", "question", "checked", "myth", "source", "tags", "sealed"],
    )


def _texts(inquiry: Inquiry) -> "pd.Series[str]":
    """Every response, by primary key."""
    rows = stored_responses(inquiry.store, "pk", "item", "text")
    return pd.Series(
        {pk: inquiry.secrets.withhold(text, item) for pk, item, text in rows}, dtype="str"
    )


def _wide(answers: Answers, at: Counts, names: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    """For the subjects at these places, a column for each reader of each of these columns."""
    verdicts = answers.verdicts.assign(first=_shown_first(answers.verdicts))
    for reader in answers.study.readers:
        own = verdicts[verdicts["reader"] == reader].set_index("subject")
        for name, column in names.items():
            values = own[column].reindex(at, fill_value=False if column == "flagged" else None)
            yield f"{name}:{reader}", values.array


def _by_criterion(answers: Answers, at: Counts, reader: str) -> Iterator[tuple[str, Any]]:
    """For the subjects at these places, a column of one reader's answers to each criterion."""
    study = answers.study
    for each in study.main_rubric.named.values():
        given = np.append(answers.given_by(reader, study.main_part, each), np.full(1, None))[at]
        values = [None if value is None else each.as_data(value) for value in given]
        yield f"answer:{each.name}:{reader}", pd.Series(values, dtype=object).convert_dtypes().array


def _shown_first(verdicts: pd.DataFrame) -> "pd.Categorical[str]":
    first = verdicts["turned"].map({False: "a", True: "b"}).where(verdicts["mark"].notna())
    return pd.Categorical(first, ["a", "b", "tie"])


def responses(context: Context, *, text: bool = True, early: bool = False) -> pd.DataFrame:
    with _unblinded(context, early) as seen:
        inquiry = Inquiry(seen, frames_of(seen, context.progress))
        answers, study = inquiry.answers, inquiry.study
        at = answers.sides.subject[: len(answers.responses)]
        columns = dict(_wide(answers, at, {name: name for name in ("mark", "judge", "flagged")}))
        correct = answers.values(ACCURACY)
        for reader in study.readers:
            columns[f"correct:{reader}"] = (
                pd.Series(correct.of(reader)[: len(at)]).astype("boolean").array
            )
            columns.update(_by_criterion(answers, at, reader))
        frame = answers.responses.assign(**columns)
        frame["tags"] = pd.Series([inquiry.items[id].tags for id in frame["item"]], frame.index)
        if text:
            frame["response"] = _texts(inquiry)
        if text and MESSAGES in kept_names(seen.store):
            frame[f"kept:{MESSAGES}"] = kept_series(seen.store, frame, MESSAGES).astype("str")
    return frame.reset_index(drop=True)


def pairs(context: Context, *, early: bool = False) -> pd.DataFrame:
    with _unblinded(context, early) as seen:
        inquiry = Inquiry(seen, frames_of(seen, context.progress))
        answers = inquiry.answers
        if not (answers.subjects["b"] >= 0).any():
            fix = 'A study with rubric = "preference" has them, once a sheet is issued.'
            raise BadInput("this study has no pairs", fix=fix)
        frame = answers.responses.assign(response=_texts(inquiry))
    columns = {"item": frame["item"].array[answers.subjects["a"].to_numpy()]}
    for name, side in product(("id", "model", "condition", "response"), "ab"):
        columns[f"{name}_{side}"] = frame[name].array[answers.subjects[side].to_numpy()]
    names = {"verdict": "mark", "first": "first", "judge": "judge", "flagged": "flagged"}
    at = np.arange(len(answers.subjects))
    columns.update(_wide(answers, at, names))
    for reader in inquiry.study.readers:
        columns.update(_by_criterion(answers, at, reader))
    return pd.DataFrame(columns)


def marks(context: Context, *, early: bool = False) -> pd.DataFrame:
    """A row for each answer that a row needs, as a marks file has them."""
    with _unblinded(context, early) as seen:
        inquiry = Inquiry(seen, frames_of(seen, context.progress))
        notes = {
            (serial, reader): inquiry.secrets.withhold(note, item)
            for serial, reader, item, note in standing_notes(seen)
        }
    answers, study, subjects = inquiry.answers, inquiry.study, inquiry.answers.subjects
    verdicts = answers.verdicts.assign(first=_shown_first(answers.verdicts))
    lines = answers.given.merge(verdicts.drop(columns="mark"), on=["subject", "reader"])
    at, written = lines["subject"].to_numpy(), []
    for part, name, value in zip(
        subjects["part"].array[at], lines["criterion"], lines["value"], strict=True
    ):
        rubric = study.rubric_of(part)
        each = rubric.criterion(name) or rubric.main
        correct = each.value(ACCURACY, value) if each is rubric.main else np.nan
        written.append((each.write(value) if each.required else None, correct))
    lines[["mark", "correct"]] = pd.DataFrame(written, columns=["mark", "correct"])
    lines["note"] = [*map(notes.get, zip(subjects.index[at], lines["reader"], strict=True))]
    ids = {"id_a": "a", "id_b": "b"} if (subjects["b"] >= 0).any() else {"id": "a"}
    for name, side in ids.items():
        lines[name] = answers.responses["id"].array[subjects[side].to_numpy()[at]]
    columns = [
        *ids,
        "reader",
        "mark",
        "correct" if "id" in ids else "first",
        "judge",
        "flagged",
        "imported",
        "note",
    ]
    kinds = dict.fromkeys(("reader", "mark", "note", "criterion"), "str") | {"correct": "boolean"}
    lines = lines.astype(kinds)[[*columns, "criterion"] if study.main_rubric.named else columns]
    return lines.dropna(subset="mark").sort_values(
        [*ids, "reader"], ignore_index=True, kind="stable"
    )
