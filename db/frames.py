"""The store as DataFrames. Texts are read one at a time, and only what they amount to is kept."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product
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
from blindmark.sheets.rows import answers_from
from blindmark.study.criteria import MARK, SLIPS, Criterion, as_text
from blindmark.study.rubrics import LEFT, RIGHT, TIE
from blindmark.study.scans.scores import Chosen, OpenScanner, Scanned, score_choice

ReadChoice = Callable[[str, Sequence[str]], int | None]
# Told the name of a step, how much of it is done, and how much there is.

_CHUNK = 20_000
_RESPONSE = {
    "pk": "int64",
    "id": "str",
    **dict.fromkeys(("item", "model", "maker", "condition"), "category"),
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
_MARK = {
    "attempt": "int64",
    **dict.fromkeys(("reader", "mark", "judge", "slips", "answers"), "category"),
    **dict.fromkeys(("flagged", "noted", "imported"), "bool"),
}
_IF_A_CHOICE = "iif(options IS NULL, NULL, text)"
_VERDICT = "reader, mark, judge, slips, answers, flagged, coalesce(note, '') <> '', entry IS NULL"
# Of a pair, only a response that the reader did not see word for word.
_MASKED = """
    SELECT attempts.pk FROM issued
    CROSS JOIN attempts ON attempts.pk IN (attempt, CAST(substr(key, 18) AS INTEGER))
    WHERE masked AND (swapped IS NULL OR NOT EXISTS (
        SELECT 1 FROM json_each(more) WHERE json_extract(value, '$.content') = text))
"""
_PAIR = {"pk": "int64", "a": "int64", "b": "int64"}


@dataclass(frozen=True)
class Frames:
    """`responses` has a row for each response that is scored, in order of id.

    Its index is the attempt's primary key, and its columns are:

    - id, item, model, maker, condition, repetition, served_model, app, plan, web_search;
    - part: the name of the rubric that marks an open response, and missing for a choice;
    - options (how many were shown; 0 if open), choice (from 0; missing if unreadable), chose
      ("checked", "myth" or "other"), myth_offered, distractor (which of the ordinary wrong options
      was chosen, from 0 in the bank's order);
    - screen, hedged, cites_own_site, masked, reworded;
    - "kept:NAME" for each column that is kept or shown, conversations aside;
    - for each reader R, "mark:R", "judge:R", "flagged:R", "noted:R", "imported:R" and
      "correct:R", which for a choice is the same under every reader;
    - for each criterion C, "answer:C:R": a mark, a number as text, or ticks as a JSON list.

    `pairs` has a row for each pair that is read side by side: item, a and b (in the index of
    `responses`), and the id, model and condition of each, as "model_a". For each reader it has
    "verdict:R" ("a", "b" or "tie"), "first:R" (which was on the left; missing if imported),
    "judge:R", "flagged:R", "noted:R" and "imported:R".

    `asks` counts the asks of each model, maker, condition and last status. Neither has the asks of
    unscored items, or the rows of a pilot.
    `problems` says why "screen" or "hedge" could not be worked out.
    """

    responses: pd.DataFrame
    asks: pd.DataFrame
    problems: dict[str, str]
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)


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
    query = f"SELECT attempt, {_VERDICT} FROM standing WHERE NOT instr(key, '/')"
    total = store.length("marks")
    marks = _frame(store.conn.execute(query), _MARK, lambda n: tell("Reading marks", n, total))
    for reader in store.study.readers:
        own = marks[marks["reader"] == reader].set_index("attempt")
        _add_marks(frame, own, reader, ("mark", "judge"))
        frame[f"correct:{reader}"] = _correct(store, frame, reader)
        frame = frame.assign(**dict(_answers(store, frame, own, reader)))
    for name in sorted({*kept_names(store), *map(name_of, store.study.show)} - {MESSAGES}):
        frame[f"kept:{name}"] = kept_series(store, frame, name)
    return Frames(frame, _asks(store), scanner.problems, _pairs(store, frame))


def kept_series(store: Store, frame: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """Each response's own value, or else its item's, less what repeats a sealed question."""
    cells = _frame(kept_column(store, name), {"pk": "int64", "value": "category"}, lambda _: None)
    values = cells.set_index("pk")["value"].reindex(frame.index)
    items = current_items(store).items() if store.study.show else ()
    if shared := {id: text for id, v in items for key, text in v.item.columns if key == name}:
        values = values.astype("str").fillna(frame["item"].astype("str").map(shared))
    if secrets := secrets_of(store):
        shown = map(secrets.withhold_within, values, frame["item"])
        values = pd.Series(list(shown), frame.index, dtype="str")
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
    rows: Iterable[Sequence[Any]], kinds: dict[str, str], tell: Callable[[int], None]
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


def _add_marks(
    frame: pd.DataFrame, marks: pd.DataFrame, reader: str, columns: Sequence[str]
) -> None:
    for column in columns:
        frame[f"{column}:{reader}"] = marks[column].reindex(frame.index)
    for column in ("flagged", "noted", "imported"):
        frame[f"{column}:{reader}"] = marks[column].reindex(frame.index, fill_value=False)


def _answers(
    store: Store, frame: pd.DataFrame, marks: pd.DataFrame, reader: str
) -> Iterator[tuple[str, "pd.Series[Any]"]]:
    """A column for each criterion. What a reader left half done on a sheet is no answer."""
    study, mark = store.study, frame[f"mark:{reader}"]
    parts = dict.fromkeys((study.main_part, *frame["part"].cat.categories))
    rubrics = {part: study.rubric_of(part) for part in parts if not study.side_by_side}
    columns = {}
    if plain := [part for part, rubric in rubrics.items() if not rubric.listed]:
        columns[MARK] = mark.where(frame["part"].isin(plain))
    if slipping := [part for part, rubric in rubrics.items() if rubric.side_facts]:
        slips = _recoded(marks["slips"].reindex(frame.index), str, "[]")
        columns[SLIPS] = slips.where(frame["part"].isin(slipping) & mark.notna())
    done = marks["answers"][marks["mark"].notna() | marks["imported"]].reindex(frame.index)
    done = done.cat.remove_unused_categories()
    for place, criterion in enumerate(study.rubric_of(study.main_part).listed or ()):
        column = _recoded(done, partial(_answer, store, reader, criterion))
        if place == 0 and not criterion.ticks:  # marks may be older than the list of criteria
            column = column.astype("str").fillna(mark.astype("str")).astype("category")
        columns[criterion.name] = column.where(frame["part"] == study.main_part)
    return ((f"answer:{name}:{reader}", column) for name, column in columns.items())


def _answer(store: Store, reader: str, criterion: Criterion, answers: str) -> str | None:
    value = (answers_from(answers) or {}).get(criterion.name)
    if value is not None and not criterion.allows(value):
        raise BadInput(
            f'reader "{reader}" answered "{criterion.name}" with "{as_text(value)}", '
            "which its rubric no longer has",
            where=store.folder / "study.toml",
            fix="Put it back in the rubric. A new rubric needs a new study.",
        )
    return json.dumps(value) if isinstance(value, tuple) else value


def _recoded(
    column: "pd.Series[Any]", recode: Callable[[str], str | None], missing: str | None = None
) -> "pd.Series[Any]":
    """A column of categories, with each worked out once."""
    values = pd.Categorical(pd.array([*map(recode, column.cat.categories), missing], dtype="str"))
    return pd.Series(values[column.cat.codes.to_numpy()], column.index)


def _pairs(store: Store, responses: pd.DataFrame) -> pd.DataFrame:
    if not store.study.side_by_side:
        return pd.DataFrame()
    query = """
        SELECT serial, a, pk + other - a FROM markable
        WHERE pk || '/' || other NOT IN (SELECT name FROM piloted) ORDER BY serial
    """
    pairs = _frame(store.conn.execute(query), _PAIR, lambda _: None).set_index("pk")
    pairs["item"] = responses["item"][pairs["a"]].array
    for column, side in product(("id", "model", "condition"), "ab"):
        pairs[f"{column}_{side}"] = responses[column][pairs[side]].array
    rows = store.conn.execute(f"""
        SELECT serial, {_VERDICT}, CASE WHEN entry IS NOT NULL THEN (
            SELECT iif(swapped, 'b', 'a') FROM issued
            WHERE reader = blind.reader AND attempt = row.pk AND key = row.key) END
        FROM blind CROSS JOIN markable AS row ON row.pk = attempt AND row.key = blind.key
    """)
    marks = _frame(rows, _MARK | {"first": "category"}, lambda _: None)
    first, given = marks["first"].astype("str"), marks["mark"].astype("str")
    verdicts = given.mask(given == LEFT, first).mask(
        given == RIGHT, first.map({"a": "b", "b": "a"})
    )
    marks["verdict"] = pd.Categorical(verdicts, ["a", "b", TIE])
    marks["first"] = first.where(verdicts.notna()).astype(marks["verdict"].dtype)  # so they compare
    for reader in store.study.readers:
        own = marks[marks["reader"] == reader].set_index("attempt")
        _add_marks(pairs, own, reader, ("verdict", "first", "judge"))
    return pairs


def _correct(store: Store, frame: pd.DataFrame, reader: str) -> "pd.Series[bool]":
    """Unknown where there is no mark, no readable choice, or no correct mark in the rubric."""
    correct = (frame["chose"] == "checked").astype("boolean").mask(frame["chose"].isna())
    marks = frame[f"mark:{reader}"]
    for part in frame["part"].cat.categories:
        rubric = store.study.rubric_of(part)
        marked = (frame["part"] == part) & marks.notna()
        if (strays := marked & ~marks.isin(rubric.names)).any():
            raise BadInput(
                f'reader "{reader}" gave response {frame["id"][strays].iloc[0]} the mark '
                f'"{marks[strays].iloc[0]}", which its rubric no longer has',
                where=store.folder / "study.toml",
                fix="Put the mark back in the rubric. A new rubric needs a new study.",
            )
        if rubric.correct:
            correct = correct.mask(marked, marks.isin(rubric.correct))
    return correct


def _asks(store: Store) -> pd.DataFrame:
    rows = store.conn.execute(
        "SELECT model, maker, condition, status, count(*) FROM asks NOT INDEXED"
        f" WHERE {COUNTED} GROUP BY 1, 2, 3, 4"
    )
    return pd.DataFrame(rows.fetchall(), columns=["model", "maker", "condition", "status", "n"])
