"""Opening a table to import: which column fills each field, and which hold whose marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from blindmark.db.kept import MESSAGES, METRIC
from blindmark.errors import BadInput
from blindmark.files.tables.cells import header_key
from blindmark.files.tables.columns import KEPT, Fields, Mapping, map_columns
from blindmark.files.tables.table import Table
from blindmark.files.tools.sources import read_source
from blindmark.files.tools.tool_output import SCORE
from blindmark.imports.layouts import row_for_each_model, row_for_each_side
from blindmark.imports.options import Options
from blindmark.study.settings import Study
from blindmark.study.spellings import (
    ANSWERS,
    CHECKED_AS,
    MARKS,
    PAIRS,
    PAIRS_WITH_ANSWERS,
    RESPONSES,
    SIDES,
    with_whole_questions,
)
from blindmark.text import fold, some

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "Path | DataFrame"
_NO_DAY = re.compile(
    r"[\d.,]{1,9}|\d\d?:[\d:.]+( ?[AP]M)?", re.IGNORECASE
)  # a duration, or a clock
_EXPORTED = "verdict:"
_WITH_CRITERION = ("{0} {1}", "{1} {0}", "{0}:{1}", "{0}.{1}", "answer:{1}:{0}")


class MarkColumn(NamedTuple):
    """Where the reader or the criterion is empty, the row's own cell says which it is."""

    reader: str
    criterion: str

    @property
    def field(self) -> str:
        return " of ".join(filter(None, (self.criterion or "marks", self.reader or "the reader")))


@dataclass(frozen=True)
class Opened:
    """A table that is ready to import. `judges` has the model behind some of its readers."""

    mapping: Mapping
    options: Options
    mark_columns: list[MarkColumn]
    judges: dict[str, str]
    sides: int = 1  # how many of its rows are about one thing

    @property
    def noun(self) -> str:
        return "pair" if self.sides > 1 else "response"


def open_responses(source: Source, options: Options, study: Study) -> Opened:
    options = _with_shown_kept(options, study)
    table = _open(source, RESPONSES, options, [*options.keep, *options.metrics, *options.models])
    if options.models and options.metrics:
        cause = "a column of scores cannot be about several models' responses"
        raise BadInput(cause, where="--metric", fix="Give each response a row of its own.")
    if options.models:
        table, options = row_for_each_model(table, options)
    scores = [header for header in table.headers if header.startswith(SCORE)]
    if table.tool and scores and not (options.marks or options.metrics):
        table.notes.append(
            "Its scores were left out. To take them as a model reader's marks, add "
            f'--marks "READER={scores[0]}"'
        )
    if study.side_by_side and options.marks:
        cause = "this study's marks are on pairs, and not on single responses"
        raise BadInput(cause, fix="Use `blindmark import pairs`, or `import marks` afterwards.")
    opened = _mapped(table, RESPONSES, options, _asked(table, options, study))
    if "response" not in opened.mapping and table.has("response_a", "response_b"):
        fix = "Use `blindmark import pairs`" + (
            ', with rubric = "preference" in study.toml' if not study.side_by_side else ""
        )
        raise BadInput("it has two responses to a row", where=table.path, fix=f"{fix}.")
    _doubt_guesses(_keeping(opened, study).mapping)
    opened.mapping.refuse_rivals()
    return opened


def _doubt_guesses(mapping: Mapping) -> None:
    """Some usual headers often mean something else."""
    table = mapping.table
    guessed = {
        name: fold(header) for name, header in mapping.used.items() if name in mapping.rivals
    }
    if guessed.get("at") == "time" and all(
        map(_NO_DAY.fullmatch, table.sample(mapping.columns["at"]))
    ):
        del mapping.columns["at"]
        if "date" in map(fold, mapping.ignored):
            mapping.columns["at"] = table.column("date")
    if guessed.get("response") in ("text", "content") and guessed.get("checked") == "answer":
        mapping.rivals["response"].append(mapping.columns["checked"])
    if guessed.get("response") == "answer" and not any(
        n in mapping for n in ("checked", *CHECKED_AS)
    ):
        # It may be the right answer, with the response under a header that means nothing here.
        if MESSAGES in mapping:
            raise BadInput(
                '"answer" could be the response or the right answer',
                where=table.path,
                fix="Say which: --col response=answer or --col checked=answer",
            )
        has_words = _has_words(table, mapping.columns["response"])
        others = (at for at, header in enumerate(table.headers) if header in mapping.ignored)
        mapping.rivals["response"] += (
            at for at in others if table.sample(at) and _has_words(table, at) >= has_words
        )


def _has_words(table: Table, at: int) -> bool:
    return any(map(str.isalpha, "".join(table.sample(at))))


def open_pairs(source: Source, options: Options, study: Study) -> Opened:
    if not study.side_by_side:
        fix = 'Write rubric = "preference" in study.toml.'
        raise BadInput("this study does not read responses side by side", fix=fix)
    options = _with_shown_kept(options, study)
    criteria = [*study.main_rubric.named]
    fields = PAIRS_WITH_ANSWERS if criteria else PAIRS
    table = _open(source, fields, options, [*SIDES, *criteria, *options.keep])
    own = [*study.columns, *table.named(options.keep, "--keep").values()]
    table, options = row_for_each_side(table, options, fields, own)
    opened = _with_answers(table, fields, options, study)
    if not options.marks and "reader" not in opened.mapping:
        if "mark" in opened.mapping or any(map(table.has, criteria)):
            table.notes.append("Its verdicts were left out. To take them, add --set reader=NAME")
        _set_aside(opened.mapping, "mark")
    _keeping(opened, study).mapping.refuse_rivals()
    return replace(opened, sides=2)


def open_marks(source: Source, options: Options, study: Study) -> Opened:
    """With no column of marks, those named for the study's criteria or readers are taken."""
    criteria = [*study.main_rubric.named]
    further = {name: () for each in study.main_rubric.criteria for name in each.line_fields}
    fields = Fields({**further, **ANSWERS.spellings}) if criteria else MARKS
    table = _open(source, fields, options, [*study.readers, *criteria, *SIDES * study.side_by_side])
    if study.side_by_side:
        table, options = row_for_each_side(table, options, fields, [])
    opened = _with_answers(table, fields, options, study)
    if not opened.mark_columns and "mark" not in opened.mapping:
        own = {c: at for r in study.readers for c, at in _own(table, r, r, criteria).items()}
        opened = _mapped(table, fields, options, own or _named(table, criteria))
    if "id" in opened.mapping:  # which is enough to find the response
        doubted = (name for name, others in opened.mapping.rivals.items() if others)
        _set_aside(opened.mapping, *{*doubted} & RESPONSES.spellings.keys() - {"id"})
    opened.mapping.refuse_rivals()
    return replace(opened, sides=study.main_rubric.responses)


def _with_answers(table: Table, fields: Fields, options: Options, study: Study) -> Opened:
    """Marks are where `--marks` says or, beside a column of readers, under the criteria's names."""
    opened = _mapped(table, fields, options, _asked(table, options, study))
    named = _named(table, [*study.main_rubric.named])
    if options.marks:
        _set_aside(opened.mapping, "mark", "reader")
    elif named and "reader" in opened.mapping and "criterion" not in opened.mapping:
        opened = _mapped(table, fields, options, named)
        _set_aside(opened.mapping, "mark")
    return opened


def _named(table: Table, criteria: list[str]) -> dict[MarkColumn, int]:
    return {MarkColumn("", name): table.column(name) for name in criteria if table.has(name)}


def _with_shown_kept(options: Options, study: Study) -> Options:
    """`--col` may name a shown column, which is no field, and is kept instead."""
    shown = {*map(fold, study.columns)} - {*PAIRS.spellings}
    named = {name: at for name, at in options.columns.items() if at and fold(name) in shown}
    columns = {name: at for name, at in options.columns.items() if name not in named}
    keep = [*options.keep, *(f"{name}={header}" for name, header in named.items())]
    return replace(options, columns=columns, keep=keep)


def _set_aside(mapping: Mapping, *names: str) -> None:
    for name in names:
        mapping.columns.pop(name, None)


def _open(source: Source, fields: Fields, options: Options, more: Sequence[str]) -> Table:
    named = (text.partition("=")[2] or text for text in (*options.marks, *more))
    expect = [*fields.headers, *filter(None, options.columns.values()), *named]
    companion = Path(options.questions) if options.questions else None
    talks = {header_key(at) for name, at in options.columns.items() if MESSAGES in fold(name)}
    table = read_source(source, expect, options.encoding, options.worksheet, companion, talks)
    return table if "question" in map(fold, options.columns) else with_whole_questions(table)


def _asked(table: Table, options: Options, study: Study) -> dict[MarkColumn, int]:
    """The columns that `--marks` names."""
    columns, criteria = dict[MarkColumn, int](), [*study.main_rubric.named]
    for name, header in table.named(options.marks, "--marks").items():
        reader, _, criterion = name.partition(":") if criteria else (name, "", "")
        if name.startswith(_EXPORTED):
            reader, criterion = name.removeprefix(_EXPORTED), ""
        own = {} if criterion else _own(table, reader, header, criteria)
        columns |= own or {MarkColumn(reader, criterion): table.column(header)}
    return columns


def _own(table: Table, reader: str, name: str, criteria: list[str]) -> dict[MarkColumn, int]:
    """The columns that are headed by a name, alone or with a criterion."""
    spellings = {
        criterion: [
            form.format(name.removeprefix(_EXPORTED), criterion) for form in _WITH_CRITERION
        ]
        for criterion in criteria
    }
    spellings[""] = [name, _EXPORTED + name]
    found = {c: next(filter(table.has, each), None) for c, each in spellings.items()}
    return {MarkColumn(reader, c): table.column(header) for c, header in found.items() if header}


def _mapped(table: Table, fields: Fields, options: Options, marks: dict[MarkColumn, int]) -> Opened:
    judges = {
        column.reader: f"{table.tool} {table.headers[at].removeprefix(SCORE)}"
        for column, at in marks.items()
        if table.tool and table.headers[at].startswith(SCORE)
    }
    chosen = options.columns
    if "response_if_empty" in fields.spellings and "response" in map(fields.named, chosen):
        chosen = {"response_if_empty": "", **chosen}
    reserved = [(column.field, at) for column, at in marks.items()]
    mapping = map_columns(table, fields, chosen, options.fixed, reserved)
    return Opened(mapping, options, list(marks), judges | options.judges)


def _keeping(opened: Opened, study: Study) -> Opened:
    """An export's `kept:NAME` columns, and those that readers are shown, are kept unasked."""
    mapping, table = opened.mapping, opened.mapping.table
    asked = table.named(opened.options.keep, "--keep")
    asked |= {METRIC + n: h for n, h in table.named(opened.options.metrics, "--metric").items()}
    exported = {h.removeprefix(KEPT): h for h in table.headers if h.startswith(KEPT)}
    for name, header in ({name: name for name in study.columns} | exported | asked).items():
        if fold(name) == MESSAGES:
            continue
        if not mapping.keep(name, header, as_list=fold(name) in study.fed) and name in asked:
            table.column(header)
    marks = {mapping.columns[column.field] for column in opened.mark_columns}
    marks.add(mapping.columns.get("mark", -1))
    for name, fields in mapping.kept.items():
        if name.startswith(METRIC) and fields[1:]:
            inside = some([table.headers[mapping.columns[each]] for each in fields])
            raise BadInput(f"--metric takes one column, and this has {inside}", where=table.path)
        if marks & {mapping.columns[each] for each in fields}:
            cause = f'"{name}" holds a reader\'s marks, so it cannot be kept or shown'
            raise BadInput(cause, where=table.path, fix="Import it with --marks alone.")
    return opened
