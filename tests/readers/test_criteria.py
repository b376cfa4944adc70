"""Criteria, from a sheet of either kind into the store."""

import sqlite3
from contextlib import closing

import pytest
from openpyxl import load_workbook

from blindmark import open_study
from blindmark.sheets.sheet import Sheet
from tests.support.criteria import CRITERIA, RAG, answer_sheet, frames, issued, replies, study_of
from tests.support.rows import as_stored

WHOLE = {"correct": "Yes", "helpful": "4", "faults": ("made up",)}


@pytest.fixture
def study(folder):
    return study_of(folder, RAG, replies(passages=lambda m, i: f"Passage {i}"))


def fill(path, **cells):
    """Give every row a whole verdict, and the second row these cells instead."""
    book = load_workbook(path)
    marks = book["Marks"]
    columns = {cell.value: cell.column for cell in marks[1]}
    for number in range(2, marks.max_row + 1):
        typed = {"correct": "no", "helpful": 2.0, "faults": "None"} | (cells if number == 3 else {})
        for header, value in typed.items():
            marks.cell(number, columns[header]).value = value
    book.save(path)
    return list(columns), marks.cell(3, columns["response"]).value


def test_each_criterion_reaches_the_frames(study):
    answer_sheet(
        study,
        "a",
        lambda row: WHOLE if "0.1" in as_stored(row).response else WHOLE | {"faults": ()},
    )
    found = frames(study).responses.set_index("id")
    columns = ["mark:a", "correct:a", "answer:correct:a", "answer:helpful:a", "answer:faults:a"]
    assert found.loc["zebra-1", columns].tolist() == ["Yes", True, "Yes", 4, ("made up",)]
    assert found.loc["yak-1", "answer:faults:a"] == ()
    assert found["answer:helpful:b"].isna().all()


def test_python_gives_every_answer(study):
    for reader in "ab":
        answer_sheet(study, reader, lambda row: WHOLE)
    opened = open_study(study)
    first = opened.responses().iloc[0]
    assert (first["answer:helpful:a"], first["answer:faults:b"]) == (4, ("made up",))
    marks = opened.marks()
    assert len(marks) == 6 * 2 * 3
    assert marks[["criterion", "mark"]][:3].to_numpy().tolist() == [
        ["correct", "Yes"],
        ["helpful", "4"],
        ["faults", "made up"],
    ]
    assert marks["correct"][:3].isna().tolist() == [False, True, True]


def test_marks_outlast_the_adding_of_criteria(folder):
    study_of(folder, 'rubric = { marks = [{ name = "Yes" }, { name = "No" }] }', replies())
    answer_sheet(folder, "a", lambda row: {"mark": "No"})
    frames(folder)
    (folder / "study.toml").write_text(CRITERIA)
    found = frames(folder).responses
    assert found["answer:correct:a"].tolist() == ["No"] * 6
    assert found["answer:helpful:a"].isna().all()


def test_a_part_answered_row_is_kept_and_is_not_marked(cli, study):
    path = answer_sheet(study, "a", lambda row: {"correct": "No"}, hand_in=False)
    assert cli("collect", path, "--json").json["readers"][0]["marked"] == 0
    assert frames(study).responses["answer:correct:a"].isna().all()
    path.unlink()
    with Sheet(issued(study)[0].path) as again:
        assert again.unmarked == 6
        assert [entry.answers for entry in again.entries()] == [{"correct": "No"}] * 6
    assert cli("collect", path, "--json").json["sheets"][0]["entries"] == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE entries SET answers = replace(answers, '4', '9')", '"9" is not an answer'),
        ("UPDATE entries SET mark = 'No'", "does not follow from its answers"),
        ("UPDATE entries SET answers = NULL", "is not an answer"),
        ("UPDATE entries SET answers = '[1]'", "damaged"),
        ("UPDATE rows SET more = replace(more, 'Passage', 'P')", "row was altered"),
    ],
)
def test_an_altered_sheet_is_refused(cli, study, change, cause):
    path = answer_sheet(study, "a", lambda row: WHOLE).rename(study / "back.sheet")
    with closing(sqlite3.connect(path)) as conn, conn:
        conn.execute(change)
    assert cause in " ".join(cli("collect", path, code=2).err.split())


def test_a_spreadsheet_has_a_column_for_each_criterion_and_shown_column(cli, study):
    cli("sheet", "--reader", "a", "--out", "a.xlsx")
    headers, response = fill("a.xlsx", helpful="5", faults="Off topic, made up")
    assert headers[4:] == ["passages", "response", "correct", "helpful", "faults", "note", "id"]
    assert cli("collect", "a.xlsx", "--json").json["sheets"][0]["handed_in"]
    found = frames(study).responses.set_index("id")[["answer:helpful:a", "answer:faults:a"]]
    changed = ("zebra", "yak")[int(response[-3])] + f"-{response[-1]}"
    assert found.loc[changed].tolist() == [5, ("made up", "off topic")]
    assert found.drop(changed).to_numpy().tolist() == [[2, ()]] * 5
    cli("sheet", "--reader", "a", "--out", "again.xlsx")
    assert cli("collect", "again.xlsx", "--json").json["sheets"][0]["entries"] == 0


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"helpful": 7}, '"7" is not on the scale of "helpful". Use a whole number from 1 to 5.'),
        ({"helpful": 2.5}, '"2.5" is not on the scale'),
        ({"faults": "made up; rude"}, '"rude" is not a tick of "faults"'),
        ({"faults": "none; made up"}, '"none" goes alone'),
        ({"helpful": None}, 'it is half filled, with nothing under "helpful"'),
        ({"faults": None}, 'it is half filled, with nothing under "faults". Write "none"'),
        ({"passages": "Other"}, "its passages was altered"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_taken(cli, study, cells, cause):
    cli("sheet", "--reader", "a", "--out", "a.xlsx")
    fill("a.xlsx", **cells)
    assert f"row 3: {cause}" in " ".join(cli("collect", "a.xlsx", code=2).err.split())
    assert frames(study).responses["mark:a"].isna().all()


def test_an_empty_row_is_only_unmarked(cli, study):
    cli("sheet", "--reader", "a", "--out", "a.xlsx")
    fill("a.xlsx", correct=None, helpful=None, faults=None)
    reader = cli("collect", "a.xlsx", "--json").json["readers"][0]
    assert (reader["marked"], reader["handed_in"]) == (5, False)
