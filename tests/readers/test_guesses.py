"""The blinding check, on each face of a sheet."""

from collections import Counter

import pytest
from openpyxl import load_workbook

from blindmark.actions.study import open_store
from blindmark.db.blindfold import for_checking
from blindmark.db.guesses import guesses_of
from blindmark.sheets.sheet import Sheet
from blindmark.text import now
from tests.support.builders import read_sheet
from tests.support.criteria import PREFERENCE, answer_sheet, replies, study_of
from tests.support.fake_server import FakeServer
from tests.support.rows import a_verdict, as_stored


@pytest.fixture
def study(folder):
    study_of(folder, "", replies(n=6))
    read_sheet(folder, "a", lambda row: "myth")
    return folder


def made(folder):
    with open_store(folder) as store:
        found = guesses_of(for_checking(store))
    return {r: Counter((g.model, g.guess) for g in each.made) for r, each in found.items()}


def zebra_or_unsure(response):
    return "zebra" if response.startswith("Answer 0") else "don't know"


def guess_on(path, choose=zebra_or_unsure):
    with Sheet(path) as sheet:
        sheet.append(
            *(
                a_verdict(row.token, choose(as_stored(row).response), at=now())
                for row in sheet.rows()
            )
        )


def test_it_waits_for_the_reader_to_hand_in(cli, study):
    assert "has not handed in" in cli("guess", "--reader", "b", code=1).err
    assert [path.name for path in (study / "sheets").iterdir()] == ["a.sheet"]


def test_guesses_are_collected_and_are_never_marks(cli, study):
    before = cli("status", "--json").json["readers"]
    assert cli("guess", "-r", "a", "--out", "g.sheet", "--rows", 8, "--json").json["rows"] == 8
    with Sheet(study / "g.sheet") as sheet:
        assert sheet.rubrics["guess"].names == ("yak", "zebra", "don't know")
    guess_on(study / "g.sheet")
    assert "8 rows guessed" in cli("collect", "g.sheet").out
    assert cli("collect", "g.sheet", "--json").json["sheets"][0]["entries"] == 0
    assert made(study) == {"a": {("zebra", "zebra"): 4, ("yak", None): 4}}
    assert cli("status", "--json").json["readers"] == before


def test_the_copy_that_was_marked_later_stands(cli, study):
    for name in ("old", "new"):
        cli("guess", "--reader", "a", "--out", f"{name}.sheet")
    guess_on(study / "old.sheet", lambda _: "zebra")
    guess_on(study / "new.sheet", lambda _: "yak")
    cli("collect", "new.sheet", "old.sheet")
    assert made(study) == {"a": {("zebra", "yak"): 6, ("yak", "yak"): 6}}


def test_a_spreadsheet_in_the_sheets_folder_is_collected_unasked(cli, study):
    cli("guess", "--reader", "a", "--out", "sheets/g.xlsx")
    book = load_workbook("sheets/g.xlsx")
    headers, *rows = book["Marks"].rows
    at = {cell.value: place for place, cell in enumerate(headers)}
    for row in rows:
        row[at["mark"]].value = zebra_or_unsure(row[at["response"]].value).upper()
    book.save("sheets/g.xlsx")
    assert made(study) == {"a": {("zebra", "zebra"): 6, ("yak", None): 6}}
    rows[0][at["mark"]].value = "newt"
    book.save("bad.xlsx")
    assert 'row 2: "newt" is not a mark' in cli("collect", "bad.xlsx", code=2).err


def test_it_never_replaces_another_file(cli, study):
    before = (study / "sheets/a.sheet").read_bytes()
    assert "already there" in cli("guess", "-r", "a", "--out", "sheets/a.sheet", code=2).err
    assert (study / "sheets/a.sheet").read_bytes() == before


def test_pairs_are_guessed_a_response_at_a_time_and_nine_models_at_most(cli, folder):
    study_of(folder, PREFERENCE, replies([f"m{n}" for n in range(11)], 1))
    answer_sheet(folder, "a", lambda row: {"mark": "tie"})
    with Sheet(folder / cli("guess", "--reader", "a", "--json").json["path"]) as sheet:
        *models, _ = sheet.rubrics["guess"].names
        authors = [f"m{as_stored(row).response.split()[1].split('.')[0]}" for row in sheet.rows()]
    assert (sorted(authors), len(models)) == (models, 9)


def test_a_model_reader_is_asked_at_once(cli, folder):
    with FakeServer(lambda seen: '{"mark": "yak"}') as server:
        study_of(folder, f'[judges.b]\nmodel = "j"\nbase_url = "{server.url}"', replies())
        read_sheet(folder, "b", lambda row: "myth")
        assert cli("guess", "--reader", "b", "--json").json["guessed"] == 6
    assert made(folder) == {"b": {("zebra", "yak"): 3, ("yak", "yak"): 3}}
