"""The store as DataFrames. Texts are read one at a time, and only what they amount to is kept."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from blindmark.db.blindfold import Unblinded
from blindmark.db.items import all_versions, current_items
from blindmark.db.kept import MESSAGES, kept_column, kept_names, name_of
from blindmark.db.sealed import secrets_of
from blindmark.db.store import COUNTED, Store
from blindmark.errors import BadInput
from blindmark.progress import OnProgress, unheard
from blindmark.rubric.criterion import Value
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.codec import SAID, Key, attempts_in, repeat_key, verdict_under
from blindmark.sheets.rows import Verdict
from blindmark.study.analysis import HEDGES
from blindmark.study.pairs import subject_id
from blindmark.study.scans.scores import Chosen, OpenScanner, Scanned, score_choice

ReadChoice = Callable[[str, Sequence[str]], int | None]

_CHUNK = 20_000
_ASKED = ["model", "maker", "condition", "status"]
_RESPONSE = {
    "pk": "int64",
    "id": "str",
    **dict.fromkeys(("item", *_ASKED), "category"),
    "repetition": "int64",
    **dict.fromkeys(("served_model", "app", "plan"), "category"),
    "web_search": "boolean",
}
_DERIVED = {
    "reworded": "bool",
    "options": "int16",
    "choice": "Int16",
    "chose": "category",
    "myth_offered": "bool",
    "distractor": "Int16",
    "screen": "category",
    "hedged": "boolean",
    "cites_own_site": "bool",
}
_LOST = {"pk": "int64", **dict.fromkeys(("item", *_ASKED), "category")}
_VERDICT = {
    "subject": "int64",
    **dict.fromkeys(("reader", "judge", *SAID), "category"),
    **dict.fromkeys(("flagged", "noted", "imported"), "bool"),
    "turned": "boolean",
}
_IF_A_CHOICE = "iif(options IS NULL, NULL, text)"
# Of a pair, only a response that the reader did not see word for word.
_MASKED = f"""
    SELECT attempts.pk FROM issued
    CROSS JOIN attempts ON attempts.pk IN (attempt, {Key().earlier})
    WHERE masked AND (swapped IS NULL OR NOT EXISTS (
        SELECT 1 FROM json_each(more) WHERE json_extract(value, '$.content') = text))
    UNION SELECT links.attempt FROM links CROSS JOIN marks ON marks.pk = first CROSS JOIN issued
        ON (issued.reader, issued.attempt, issued.key) = (marks.reader, marks.attempt, marks.key)
    WHERE masked AND swapped IS NULL
"""


@dataclass(frozen=True)
class Frames:
    """A study's responses and marks. None has the asks of unscored items, or the rows of a pilot.

    `responses` has a row for each one that is scored, in order of id, by primary key:
    - id, item, model, maker, condition, status, repetition, served_model, app, plan, web_search;
    - part: the name of the rubric that marks an open response, and missing for a choice;
    - options (how many were shown; 0 if open), choice (from 0; missing if unreadable), chose
      ("checked", "myth" or "other"), myth_offered, distractor (which of the ordinary wrong options
      was chosen, from 0 in the bank's order);
    - screen, hedged, cites_own_site, masked, reworded;
    - "kept:NAME" for each column that is kept or shown, conversations aside.

    `subjects` has a row for each thing to be marked, by its serial: id, part, and its responses'
    places as a and b. Without a second response, b is -1.

    `verdicts` has a row for each that stands: subject (its place), reader, mark (unshuffled),
    judge, flagged, noted, imported, and whether the sides were `turned`, if they were shuffled.
    `answers` has a row for each answer in those: subject, reader, criterion and value.

    `asks` counts the asks of each model, maker, condition and last status.
    `lost` has each ask with no response: item, model, maker, condition, status and kept columns.
    `problems` says why "screen" or "hedge" could not be worked out.
    """

    responses: pd.DataFrame
    subjects: pd.DataFrame
    verdicts: pd.DataFrame
    answers: pd.DataFrame
    asks: pd.DataFrame
    lost: pd.DataFrame
    problems: dict[str, str]


def read_frames(
    seen: Unblinded,
    read_choice: ReadChoice,
    on_progress: OnProgress | None = None,
    *,
    scan: bool = True,
) -> Frames:
    """Without `scan`, no open response's text is read, so there is no screen, hedge or citation."""
    store, tell = seen.store, on_progress or unheard
    scanner = OpenScanner(store.study)
    rows = _response_rows(store, read_choice, scanner if scan else None)
    total = store.length("attempts")
    frame = _frame(rows, _RESPONSE | _DERIVED, lambda n: tell("Reading responses", n, total))
    frame = frame.set_index("pk").sort_values("id")
    for name, column in (("screen", "screen"), ("hedge", "hedged")):
        if name in scanner.problems:
            frame[column] = frame[column].mask(np.ones(len(frame), dtype=bool))
    parts = frame["condition"].map(store.study.part_of).astype("category")
    frame["part"] = parts.where(frame["options"] == 0).cat.remove_unused_categories()
    frame["masked"] = frame.index.isin([pk for (pk,) in store.conn.execute(_MASKED)])
    query = f"SELECT {', '.join(_LOST)} FROM asks WHERE NOT {store.is_scored} AND {COUNTED}"
    lost = _frame(store.conn.execute(query), _LOST).set_index("pk")
    for name in sorted({*kept_names(store), *map(name_of, store.study.columns)} - {MESSAGES}):
        for each in (frame, lost):
            each[f"kept:{name}"] = kept_series(store, each, name)
    subjects = _subjects(store, frame)
    verdicts, answers = _verdicts(store, subjects, tell)
    return Frames(frame, subjects, verdicts, answers, _asks(frame, lost), lost, scanner.problems)


def has_own_patterns(store: Store) -> bool:
    """Whether a scan would run any pattern but the built-in hedges."""
    items = (version.item for version in current_items(store).values())
    is_screened = any(item.checked_patterns or item.myth_patterns for item in items)
    return is_screened or store.study.analysis.hedges != HEDGES


def kept_series(store: Store, frame: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """Each response's own value, or else its item's, less what repeats a sealed question."""
    cells = _frame(kept_column(store, name), {"pk": "int64", "value": "category"})
    values = cells.set_index("pk")["value"].reindex(frame.index)
    items = current_items(store).items() if store.study.columns else ()
    if shared := {id: text for id, v in items for key, text in v.item.columns if key == name}:
        values = values.astype("str").fillna(frame["item"].astype("str").map(shared))
    if secrets := secrets_of(store):
        given = zip(values, frame["item"], strict=True)
        shown = [secrets.withhold_cell(v, id) if isinstance(v, str) else None for v, id in given]
        values = pd.Series(shown, frame.index, dtype="str")
    return values.astype("category")


def _response_rows(
    store: Store, read_choice: ReadChoice, scanner: OpenScanner | None
) -> Iterator[tuple[Any, ...]]:
    as_asked = {pk: version.item for pk, version in all_versions(store).items()}
    as_now = {id: version.item for id, version in current_items(store).items()}
    columns = ", ".join([*_RESPONSE, "version", "options", "text" if scanner else _IF_A_CHOICE])
    query = f"SELECT {columns} FROM responses WHERE {COUNTED}"
    not_chosen, not_scanned = Chosen(), Scanned()
    for row in store.conn.execute(query):
        version, options, text = row[-3:]
        asked = as_asked[version]
        item = as_now[asked.id]
        reworded = asked.question != item.question
        if options is None:
            yield (
                *row[:-3],
                reworded,
                *not_chosen,
                *(scanner.scan(text, item) if scanner else not_scanned),
            )
        else:
            shown = json.loads(options)
            chosen = score_choice(read_choice(text, shown), shown, item, asked)
            yield *row[:-3], reworded, *chosen, *not_scanned


def _frame(
    rows: Iterable[Sequence[Any]],
    kinds: dict[str, str],
    tell: Callable[[int], None] = lambda _: None,
) -> pd.DataFrame:
    """Built a chunk at a time, so that a repeated name is never held as a million strings."""
    chunks: list[pd.DataFrame] = []
    names: dict[str, dict[str, int]] = {c: {} for c, kind in kinds.items() if kind == "category"}
    rows = iter(rows)
    while (chunk := list(islice(rows, _CHUNK))) or not chunks:
        cells = np.array(chunk, dtype=object).reshape(len(chunk), len(kinds))
        columns = {
            column: _numbered(values, names[column])
            if column in names
            else pd.array(values.copy(), dtype=kind)  # type: ignore[call-overload]
            for (column, kind), values in zip(kinds.items(), cells.T, strict=True)
        }
        tell(len(chunks) * _CHUNK + len(chunk))
        chunks.append(pd.DataFrame(columns))
    frame = pd.concat(chunks, ignore_index=True)
    for column, numbers in names.items():
        named = pd.Categorical.from_codes(frame[column], pd.Index(list(numbers), dtype="str"))
        frame[column] = named.reorder_categories(sorted(numbers))
    return frame


def _numbered(values: Any, numbers: dict[str, int]) -> Any:
    codes, distinct = pd.factorize(values)
    known = [numbers.setdefault(name, len(numbers)) for name in distinct]
    return np.array([*known, -1], dtype=np.int32)[codes]


def _asks(*asks: pd.DataFrame) -> pd.DataFrame:
    counts = (each.groupby(_ASKED, dropna=False).size().reset_index(name="n") for each in asks)
    named = (each.astype(dict.fromkeys(_ASKED, "str")) for each in counts)
    return pd.concat(named).groupby(_ASKED, dropna=False)["n"].sum().reset_index()


def _subjects(store: Store, responses: pd.DataFrame) -> pd.DataFrame:
    """Those whose responses are all open and scored. Single ones come in order of id."""
    rows = store.conn.execute("SELECT serial, a, coalesce(b, 0) FROM subjects ORDER BY serial")
    found = _frame(rows, dict.fromkeys(("serial", "a", "b"), "int64")).set_index("serial")
    alone, is_open = found["b"].to_numpy() == 0, np.append(responses["options"] == 0, False)
    a, b = (responses.index.get_indexer(pd.Index(found[side])) for side in "ab")
    kept = is_open[a] & (alone | is_open[b])
    if piloted := {
        frozenset(attempts_in(n)) for (n,) in store.conn.execute("SELECT name FROM piloted")
    }:
        kept &= [frozenset(both) not in piloted for both in found.to_numpy().tolist()]
    order = np.flatnonzero(kept)[np.argsort(np.where(alone, a, 0)[kept], kind="stable")]
    a, b, ids = a[order], b[order], responses["id"].to_numpy()
    named = ids[a]
    named[b >= 0] = [*map(subject_id, zip(ids[a[b >= 0]], ids[b[b >= 0]], strict=True))]
    columns = {
        "id": pd.array(named, dtype="str"),
        "part": responses["part"].array[a],
        "a": a,
        "b": b,
    }
    return pd.DataFrame(columns, found.index[order])


def read_repeats(
    seen: Unblinded, subjects: pd.DataFrame, round: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The verdicts and answers on the rows that were asked again in a round, under today's key."""
    repeats = f"""(
        SELECT blind.* FROM blind CROSS JOIN issued USING (reader, attempt, key)
        CROSS JOIN items AS shown ON shown.pk = version
        CROSS JOIN current_items AS item ON (item.id, item.key) = (shown.id, shown.key)
        WHERE {Key("blind.key").of_item} = '{repeat_key("", round)}')"""
    return _verdicts(seen.store, subjects, unheard, repeats)


def _verdicts(
    store: Store, subjects: pd.DataFrame, tell: OnProgress, marks_in: str = "standing"
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The verdicts and their answers. Each distinct thing that was said is decoded once."""
    rows = store.conn.execute(f"""
        SELECT subject, reader, judge, {", ".join(SAID)}, flagged, coalesce(note, '') <> '',
            entry IS NULL, turned FROM {marks_in}
    """)
    total = store.length("marks")
    found = _frame(rows, _VERDICT, lambda n: tell("Reading marks", n, total))
    found["subject"] = subjects.index.get_indexer(pd.Index(found["subject"]))
    found["reader"] = found["reader"].cat.set_categories(store.study.readers)
    found = found[(found["subject"] >= 0) & found["reader"].notna()].reset_index(drop=True)
    said = found[[*SAID, "imported", "turned"]].assign(
        part=subjects["part"].array[found["subject"].to_numpy()]
    )
    kinds = said.groupby(list(said), observed=True, dropna=False, sort=False).ngroup().to_numpy()
    marks: list[str | None] = []
    given: list[tuple[int, str, Value]] = []
    for example in np.unique(kinds, return_index=True)[1]:
        *stored, imported, turned, part = (None if pd.isna(v) else v for v in said.iloc[example])
        rubric = store.study.rubric_of(str(part))
        verdict = verdict_under(rubric, stored, turned, whole=not imported)
        if (stray := _stray(verdict, rubric)) and store.in_pilots:
            verdict = Verdict("")  # a pilot, or an earlier version, may have had another rubric
        elif stray:
            reader, subject = (found[name].iloc[example] for name in ("reader", "subject"))
            raise BadInput(
                f'reader "{reader}" gave {subjects["id"].iloc[subject]} {stray}, '
                "which its rubric no longer has",
                where=store.folder / "study.toml",
                fix="Put it back in the rubric. A new rubric needs a new study.",
            )
        given += [(len(marks), name, value) for name, value in verdict.answers.items()]
        marks.append(verdict.mark)
    verdicts = found.drop(columns=list(SAID))
    verdicts["mark"] = pd.Categorical(pd.array(marks, dtype="str"))[kinds]
    by_kind = pd.DataFrame(given, columns=["kind", "criterion", "value"], dtype=object)
    by_kind = by_kind.astype({"kind": "int64", "criterion": "category"})
    long = verdicts[["subject", "reader"]].assign(kind=kinds).merge(by_kind, on="kind")
    return verdicts, long.drop(columns="kind")


def _stray(verdict: Verdict, rubric: Rubric) -> str | None:
    if verdict.mark not in (None, *rubric.main.outcomes):
        return f'the mark "{verdict.mark}"'
    for each in rubric.required:
        if (value := verdict.answers.get(each.name)) is not None and not each.allows(value):
            return f'"{each.in_words(value)}" for "{each.name}"'
    return None
