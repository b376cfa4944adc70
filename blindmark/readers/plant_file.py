"""Reading a researcher's own plants: real answers, some edited to be wrong in a known way."""

from collections.abc import Mapping
from pathlib import Path

from blindmark.db.kept import MESSAGES, brought_to
from blindmark.errors import BadInput
from blindmark.files.picture_cells import Keep, PictureCells
from blindmark.files.tables import columns as mapped
from blindmark.files.tables.table import read_table
from blindmark.files.tools.messages import messages_in
from blindmark.rubric.criterion import MARK, Criterion, Options, Value
from blindmark.rubric.rubric import Rubric
from blindmark.rubric.ticks import SLIPS
from blindmark.sheets.panes import Offered, Pane, Shown
from blindmark.sheets.plants import Plant, tells_right
from blindmark.sheets.transcripts import Transcript, response_in, turn_of
from blindmark.study.items import Item, id_for
from blindmark.study.settings import Study


def read_plants(path: Path, items: Mapping[str, Item], study: Study, keep: Keep) -> list[Plant]:
    """A row has what a reader sees, and a column of intended answers for each criterion."""
    rubric = study.main_rubric
    said = rubric.arrangement.labels
    names = ["item", "question", "checked", MESSAGES, *said, *study.columns, "kind", "note", SLIPS]
    names += [each.name for each in rubric.criteria]
    table = read_table(path, expect=names)
    columns = {name: table.find(name) for name in names}
    if columns[rubric.main.name] is None:
        columns[rubric.main.name] = table.column(MARK if table.has(MARK) else rubric.main.name)
    for needed in (
        () if table.has(MESSAGES) else (*said, *(["item"] if not table.has("question") else []))
    ):
        table.column(needed)
    by_wording = {id_for(item.question): item for item in items.values()}
    found = {name: at for name, at in columns.items() if at is not None}
    pictures = PictureCells(mapped.Mapping(table, found, {}), [*said, *study.show], keep)
    plants = []
    for number, cells in table.rows:
        row = {name: "" if at is None else cells[at] for name, at in columns.items()}
        try:
            talk = _conversation(row, said[0])
            pictures.place(row)
            more: list[Pane] = [Shown(name, row[name]) for name in study.show if row[name].strip()]
            more += (pane.mapped(lambda text, _: pictures.within(text)) for pane in talk)
            if not all(row[name].strip() for name in said):
                raise BadInput("a response is empty", fix="Fill it in, or delete the row.")
            item = _item(row, items, by_wording)
            for each in (each for each in rubric.criteria if each.column):
                if not (options := brought_to(each, row, item)):
                    fix = f'Give them in a column "{each.column}".'
                    raise BadInput(f'it has no checks for "{each.name}"', fix=fix)
                more.append(Offered(each.name, options))
            plants.append(_plant(row, item, rubric, tuple(more)))
        except BadInput as error:
            raise table.blame(error, number) from None
    return plants


def _conversation(row: dict[str, str], response: str) -> list[Pane]:
    """Its panes. It also gives the row a question and a response, if it lacks them."""
    if not row[MESSAGES].strip():
        return []
    messages = messages_in(row[MESSAGES])
    if not messages:
        raise BadInput("its messages are not a list of turns", fix="Give each a role and content.")
    at = response_in(messages, answered=bool(row[response]))
    if messages[at:]:
        row[response] = row[response] or turn_of(messages[at]).text
    transcript = Transcript.around(messages, at)
    row["question"] = row["question"] or transcript.asked
    return transcript.panes


def _item(row: dict[str, str], items: Mapping[str, Item], by_wording: Mapping[str, Item]) -> Item:
    if row["item"].strip() in items:
        return items[row["item"].strip()]
    if not (question := row["question"].strip()):
        fix = "Use an id from the items file, or give the question."
        raise BadInput(f'the study has no item "{row["item"]}"', fix=fix)
    id = id_for(question)
    return by_wording.get(id) or Item(id, question, row["checked"].strip())


def _plant(row: dict[str, str], item: Item, rubric: Rubric, more: tuple[Pane, ...]) -> Plant:
    given = [each for each in rubric.required if row[each.name].strip() or each == rubric.main]
    brought = {pane.label: pane.options for pane in more if isinstance(pane, Offered)}
    response = row[rubric.arrangement.labels[0]]
    answers = {c.name: _answer(c.over(response), row[c.name], brought) for c in given}
    ticks = [tick for value in answers.values() if isinstance(value, tuple) for tick in value]
    slips = tuple(line.strip() for line in row[SLIPS].splitlines() if line.strip())
    if slips and SLIPS not in answers:
        if not ((facts := rubric.criterion(SLIPS)) and set(slips) <= set(facts.brought_by(item))):
            fix = (
                "Copy slips from the item's side_facts, one to a line. They need the misses rubric."
            )
            raise BadInput("a slip is not one of the item's side facts", fix=fix)
        answers[SLIPS], ticks = slips, ["side fact"]
    mark = rubric.mark_of(answers)
    kind = mark if mark not in rubric.correct else next(iter(ticks), None)
    if not tells_right(rubric):
        kind = next(iter(ticks), mark) if rubric.main.parts else mark
    responses, reason = (
        tuple(row[label] for label in rubric.arrangement.labels),
        row["note"].strip() or None,
    )
    return Plant(item, responses, kind and (row["kind"].strip() or kind), answers, reason, more)


def _answer(criterion: Criterion, text: str, brought: Options) -> Value:
    try:
        if lacking := criterion.lacking(value := criterion.read(text, brought)):
            raise ValueError(f"it has nothing under {lacking}")
    except ValueError as error:
        raise BadInput(str(error)) from None
    return value
