"""Rounds: sheets of plants, for qualifying or practice. They look like any other sheet."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from blindmark.db.events import Kind, history
from blindmark.db.issued import Markable, markable_rows
from blindmark.db.items import current_items
from blindmark.db.pictures import add_picture, pictures_of
from blindmark.db.qualification import Qualification, basis, record_qualification
from blindmark.db.sealed import secrets_of
from blindmark.db.store import Store
from blindmark.errors import BadInput, CheckFailed
from blindmark.readers.delivery import write_as
from blindmark.readers.panes import Presenter
from blindmark.readers.plant_file import read_plants
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.browser.marks_file import is_marks_file, read_marks_file
from blindmark.sheets.browser.page import ENDINGS, is_page
from blindmark.sheets.cells import entry_in, read_lines
from blindmark.sheets.codec import digest_of
from blindmark.sheets.panes import Pane, Shown
from blindmark.sheets.plants import (
    Plant,
    built_plants,
    grade,
    is_passed_blindly,
    question_of,
    tells_right,
)
from blindmark.sheets.rows import Contents, Row, Verdict, together, token_for
from blindmark.sheets.sheet import Sheet, is_sheet
from blindmark.study.judges import Judge
from blindmark.study.secrecy import SEALED_QUESTION, Secrets
from blindmark.text import count


@dataclass(frozen=True)
class Round:
    """`id` stands on the sheet where a study's does, and changes with anything in the round."""

    id: str
    reader: str
    model: Judge | None
    rubric: Rubric
    source: str
    plants: dict[str, Plant]
    rows: list[Row]
    intended: dict[str, Verdict]


def plan_round(
    store: Store,
    reader: str,
    model: Judge | None,
    *,
    plants_file: Path | None,
    rows: int,
    practice: bool = False,
) -> Round:
    """The reader's next round. It is the same until they finish it, and then a new one is drawn."""
    study = store.study
    rubric = study.main_rubric
    taken = len(history(store, Kind.QUALIFICATION, reader=reader))
    name = f"{reader} practice" if practice else f"{reader} round {taken + 1}"
    plants = _plants(store, f"{study.seed} {name}", plants_file, rows)
    by_token = {
        token_for(store.secret, name, plant.item.id, "", plant.responses[0], place): plant
        for place, plant in enumerate(plants)
        if plant.answers or not practice
    }
    secrets = secrets_of(store) if model else Secrets(())
    usual = _usual_panes(store, reader, {plant.item.id for plant in plants})
    shown = [_row(store, token, by_token[token], usual, secrets) for token in sorted(by_token)]
    intended = {
        token: Verdict(token, note=plant.reason).answered(rubric, plant.answers)
        for token, plant in by_token.items()
    }
    parts = "".join([basis(study, model), *(digest_of(row) for row in shown)])
    digest = hashlib.sha256(parts.encode()).hexdigest()[: len(store.id)]
    source = plants_file.name if plants_file else "built from the items"
    return Round(digest, reader, model, rubric, source, by_token, shown, intended)


def _plants(store: Store, seed: str, path: Path | None, rows: int) -> list[Plant]:
    rubric = store.study.main_rubric
    items = {id: version.item for id, version in current_items(store).items()}
    if path is None:
        return built_plants(items.values(), rubric, seed, rows)
    with store.writing():
        plants = read_plants(path, items, store.study, partial(add_picture, store))
    if not tells_right(rubric):
        if is_passed_blindly(plants, rubric):
            fix = "Add rows whose intended answers differ: on a scale, by three points or more."
            raise BadInput("one answer to every row would pass it", where=path, fix=fix)
        return plants
    if not any(plant.kind for plant in plants):
        fix = "Add rows whose intended mark is a wrong one."
        raise BadInput("it holds no planted miss", where=path, fix=fix)
    if all(plant.kind for plant in plants):
        # Without right answers, a reader who flags everything would pass.
        built = built_plants(items.values(), rubric, seed, 2 * len(plants))
        plants += [plant for plant in built if plant.kind is None]
    return plants


def _usual_panes(store: Store, reader: str, items: set[str]) -> dict[str, tuple[Pane, ...]]:
    """The shown columns and conversation of each item's first response, or else of the item."""
    first = {
        id: Markable(-version.pk, id, "", version.pk, version.pk, "", "", "")
        for id, version in current_items(store).items()
        if id in items
    }
    for response in (each for row in markable_rows(store) for each in row.responses):
        if response.item in first and first[response.item].attempt < 0:
            first[response.item] = response._replace(other=None)
    presenter, part = Presenter(store, reader, list(first.values())), store.study.main_part
    return {id: presenter.row("", each, part).row.context for id, each in first.items()}


def _row(
    store: Store, token: str, plant: Plant, usual: dict[str, tuple[Pane, ...]], secrets: Secrets
) -> Row:
    part, item = store.study.main_part, plant.item
    rubric = store.study.rubric_of(part)

    def shown(text: str, role: str = "") -> str:
        return secrets.withhold(text, item.id)

    panes: dict[str, Pane] = {name: Shown(name) for name in store.study.show}
    panes |= {pane.label: pane for pane in usual.get(item.id, ())}
    panes |= {pane.label: pane.mapped(shown) for pane in plant.context}
    question = SEALED_QUESTION if item.id in secrets else question_of(plant, rubric)
    context = list(panes.values())
    return together(
        [
            Row.about(token, part, rubric, question, item, shown(each), context)
            for each in plant.responses
        ]
    )


def write_round(store: Store, round_: Round, path: Path | None = None) -> Path:
    """Write the round as the kind of sheet that the ending names, unless it has been begun."""
    path = path or store.folder / "sheets" / round_.id / f"{round_.reader}.sheet"
    rubrics = {store.study.main_part: round_.rubric}
    ending = path.suffix.lower()
    if path.exists() and ending not in ENDINGS:
        returned(round_, path)
    elif path.exists() and not is_page(path):
        raise BadInput("another file is already there", where=path, fix="Choose another name.")
    else:
        contents = Contents(
            round_.id, round_.reader, 1, rubrics, round_.rows, (), pictures_of(store)
        )
        # Its file of marks has a name of its own, which does not say that it is a test.
        write_as(path, contents, round_.id[:6])
    return path


def returned(round_: Round, path: Path) -> tuple[list[Verdict], bool]:
    """The entries on the round's sheet, of any kind, and whether it is handed in."""
    rows, rubric = {row.token: row for row in round_.rows}, round_.rubric
    if is_marks_file(path):
        saved = read_marks_file(path)
        entries, handed_in, ours = saved.entries, bool(saved.handed_in), saved.study == round_.id
    elif is_sheet(path):
        with Sheet(path) as sheet:
            ours = sheet.study == round_.id and list(sheet.rows()) == round_.rows
            entries, handed_in = list(sheet.entries()), sheet.is_handed_in
    else:
        table, lines = read_lines(path)
        entries, ours = [], sorted(token for _, token, _ in lines) == sorted(rows)
        for number, token, line in lines if ours else ():
            try:
                entries.append(entry_in(line, rows[token], rubric, Verdict(token)))
            except ValueError as fault:
                raise BadInput(str(fault), where=table.place(number)) from None
        handed_in = all(entry.mark for entry in entries)
    if not (
        ours and all(e.token in rows and _is_allowed(e, rows[e.token], rubric) for e in entries)
    ):
        raise BadInput(
            f'it is not the open qualifying sheet of reader "{round_.reader}"',
            where=path,
            fix="Use the same --plants and --rows as when it was written. A sheet is graded once, "
            "and lapses if the rubric or the items change.",
        )
    return entries, handed_in


def _is_allowed(entry: Verdict, row: Row, rubric: Rubric) -> bool:
    given = [c for c in rubric.criteria if c.name in entry.answers]
    whole = entry.mark == entry.answered(rubric, {}).mark
    return whole and all(c.allows(entry.answers[c.name], row.options) for c in given)


def grade_round(store: Store, round_: Round, path: Path) -> Qualification:
    """A model's sheet is graded as it stands, and a person's once it is handed in."""
    entries, handed_in = returned(round_, path)
    result = grade(round_.plants, {entry.token: entry for entry in entries}, round_.rubric)
    if not (round_.model or handed_in):
        raise CheckFailed(
            f"The sheet is not handed in: {count(result.unmarked, 'row')} left to mark.",
            fix="Its marks are saved. Finish it, and hand it in.",
        )
    return record_qualification(
        store,
        round_.reader,
        round_.model,
        result,
        source=round_.source,
        rows=round_.rows,
        plants=round_.plants,
        entries=entries,
    )
