import csv
import re
import shutil
import subprocess
import zipfile

import pytest
from openpyxl import load_workbook

from blindmark.actions.study import open_store
from tests.conftest import write_csv
from tests.support.builders import add_responses, items, make_study

AWKWARD = [
    '=HYPERLINK("x")',
    "-1+2",
    "007",
    "None",
    "  two\r\nlines\tand a tab ",
    "bell\x07 nul\x00 \uffff _x0041_ _x000D_ x005F_",
    '琥珀 "色", לא; 😀',
    "😀" * 20_000 + "long " * 9_000,
]


def study_of(folder, texts, toml="", **columns):
    bank = [item | columns for item in items(len(texts))]
    rows = [{"item": f"q{n}", "model": "zephyr", "response": t} for n, t in enumerate(texts, 1)]
    return make_study(folder, bank, rows, toml)


@pytest.fixture
def rows(folder, cli):
    """The rows of b.xlsx, freshly issued."""
    study_of(folder, ["One.", "Two.", "Three."])
    return issue(cli)


def issue(cli, name="b.xlsx"):
    cli("sheet", "--reader", "b", "--out", name)
    headers, *rows = load_workbook(name).active.values
    return [dict(zip(headers, row, strict=True)) for row in rows]


def marked(rows, *marks):
    return [row | {"mark": mark} for row, mark in zip(rows, marks, strict=True)]


def fill_in(name, mark):
    book = load_workbook(name)
    column = [cell.value for cell in book.active[1]].index("mark")
    for row in book.active.iter_rows(min_row=2):
        row[column].value = mark
    book.save(name)


def collect(cli, rows, name="back.csv"):
    return cli("collect", write_csv(name, rows), "--json").json["sheets"][0]


def stored(folder, column="mark"):
    """By response."""
    with open_store(folder) as store:
        query = f"SELECT text, m.{column} FROM standing AS m JOIN attempts a ON a.pk = attempt"
        return dict(store.conn.execute(query))


def test_the_workbook_is_blind_inert_and_has_drop_downs(folder, cli):
    study_of(folder, AWKWARD)
    issue(cli)
    with zipfile.ZipFile("b.xlsx") as archive:
        parts = b"".join(map(archive.read, archive.namelist())).decode()
    assert not re.search("zephyr|OPEN|<f>|<f ", parts)
    book = load_workbook("b.xlsx")
    texts = [cell for row in book.active for cell in row if isinstance(cell.value, str)]
    assert {(cell.data_type, cell.alignment.wrap_text) for cell in texts} == {("s", True)}
    assert max(len(cell.value.encode("utf-16-le")) // 2 for cell in texts) <= 32_767
    assert '=HYPERLINK("x")' in [cell.value for cell in texts]
    (drop_down,) = book.active.data_validations.dataValidation
    offered = [cell.value for (cell,) in book["Rubric"][drop_down.formula1.partition("!")[2]]]
    assert offered == ["checked", "myth", "other", "no answer"]
    assert drop_down.sqref.ranges.pop().size["rows"] == len(AWKWARD)


def test_a_long_response_runs_on_whole(folder, cli):
    study_of(folder, AWKWARD[-1:])
    (row,) = issue(cli)
    assert "".join(text for header, text in row.items() if "response" in header) == AWKWARD[-1]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("kind", ["xlsx", "csv:Text - txt - csv (StarCalc):44,34,76"])
def test_it_comes_back_from_libreoffice(folder, cli, tmp_path, kind):
    study_of(folder, AWKWARD)
    issue(cli)
    fill_in("b.xlsx", "No Answer")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "out", "b.xlsx"]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    (saved,) = (folder / "out").iterdir()
    assert cli("collect", saved, "--json").json["waiting"] == ["a"]
    assert stored(folder) == dict.fromkeys(AWKWARD, "no answer")


def test_sorted_rows_keep_their_own_marks_and_notes(folder, cli, rows):
    wanted = {"One.": "checked", "Two.": "myth", "Three.": "no answer"}
    back = [
        row | {"mark": f" {wanted[row['response']].upper()} ", "note": f"On {row['response']}"}
        for row in reversed(rows)
    ]
    assert collect(cli, back)["handed_in"]
    assert stored(folder) == wanted
    assert stored(folder, "note")["Two."] == "On Two."


def test_a_partly_marked_one_is_kept_and_not_handed_in(folder, cli, rows):
    taken = collect(cli, marked(rows, "myth", None, "other"))
    assert (taken["entries"], taken["handed_in"]) == (2, False)
    assert [row["mark"] for row in issue(cli, "again.xlsx")] == ["myth", None, "other"]


def test_a_csv_has_no_time_so_changing_a_collected_mark_takes_prefer(folder, cli, rows):
    for new in (3, 0):
        assert collect(cli, marked(rows, "myth", "myth", "myth"))["entries"] == new
    for before, mark in (("myth", "other"), ("other", "myth")):
        back = write_csv("back.csv", marked(rows, mark, "myth", "myth"))
        assert "--prefer" in cli("collect", back, code=2).err
        assert stored(folder)[rows[0]["response"]] == before
        cli("collect", back, "--prefer")
        assert stored(folder)[rows[0]["response"]] == mark


def test_an_old_file_collected_again_undoes_nothing(folder, cli, rows):
    collect(cli, marked(rows, "myth", "myth", "myth"), "monday.csv")
    collect(cli, marked(issue(cli), "other", None, "other"), "friday.csv")
    assert "nothing new" in cli("collect", "monday.csv").out
    assert sorted(stored(folder).values()) == ["myth", "other", "other"]


def test_every_fault_is_named_and_nothing_is_taken(folder, cli, rows):
    back = [
        rows[0] | {"mark": "myth"},
        rows[0],
        rows[1] | {"response": "Edited."},
        rows[2] | {"id": "r-0"},
    ]
    said = cli("collect", write_csv("back.csv", back), code=2).err
    assert "row 3: it is doubled: row 2" in said
    assert "row 4: its response was altered" in said
    assert "row 5: its id was altered" in said
    assert f"no. 3 (id {rows[2]['id']}) is missing" in said
    said = cli("collect", write_csv("back.csv", marked(rows, "myth", "mith", "")), code=2).err
    assert 'row 3: "mith" is not a mark. Did you mean "myth"?' in said
    assert stored(folder) == {}


def test_another_studys_is_refused(cli, rows, tmp_path):
    other = study_of(tmp_path / "other", ["One.", "Two.", "Three."])
    cli("-C", other, "sheet", "-r", "b")
    assert "another study" in cli("-C", other, "collect", "b.xlsx", code=2).err


def test_uncollected_marks_are_never_overwritten(folder, cli, rows):
    fill_in("b.xlsx", "myth")
    before = (folder / "b.xlsx").read_bytes()
    assert "not yet collected" in cli("sheet", "-r", "b", "--out", "b.xlsx", code=2).err
    assert "another reader" in cli("sheet", "-r", "a", "--out", "b.xlsx", code=2).err
    assert (folder / "b.xlsx").read_bytes() == before
    cli("collect", "b.xlsx")
    assert [row["mark"] for row in issue(cli)] == ["myth"] * 3
    fill_in("b.xlsx", "unsure")
    assert "may hold marks" in cli("sheet", "-r", "b", "--out", "b.xlsx", code=2).err


def test_an_earlier_batch_is_taken_without_handing_in_the_later(folder, cli, rows):
    add_responses(folder, [{"item": "q1", "model": "quasar", "response": "Four."}])
    issue(cli, "newer.xlsx")
    said = cli("collect", write_csv("back.csv", marked(rows, "myth", "myth", "myth"))).out
    assert "3 of 4 rows marked; not handed in" in said


def test_a_row_whose_key_has_changed_goes_back_to_the_reader(folder, cli, rows):
    write_csv("items.csv", [items(3)[0] | {"checked": "ochre"}, *items(3)[1:]])
    back = write_csv("back.csv", marked(rows, "myth", "myth", "myth"))
    assert "b" in cli("collect", back, "--json").json["waiting"]
    assert stored(folder) == {"Two.": "myth", "Three.": "myth"}


def test_slips_are_letters_from_the_rows_side_facts(folder, cli):
    study_of(folder, ["One."], 'rubric = "misses"', side_facts="A resin.\nIt floats.")
    (row,) = issue(cli)
    assert row["side facts"] == "a) A resin.\nb) It floats."
    wrong = write_csv("back.csv", [row | {"mark": "right", "slips": "c"}])
    assert "Use a, b." in cli("collect", wrong, code=2).err
    collect(cli, [row | {"mark": "right", "slips": "B"}])
    assert stored(folder, "slips") == {"One.": '["It floats."]'}


def test_each_part_has_its_own_marks(folder, cli):
    study_of(folder, ["One."], leading="Why is it violet?")
    add_responses(folder, [{"item": "q1", "condition": "LEADING", "response": "It is not."}])
    rows = issue(cli)
    assert [row["rubric"] for row in rows] == ["myth", "premise"]
    assert len(load_workbook("b.xlsx").active.data_validations.dataValidation) == 2
    wrong = write_csv("back.csv", marked(rows, "myth", "myth"))
    assert 'row 3: "myth" is not a mark' in cli("collect", wrong, code=2).err
    assert collect(cli, marked(rows, "myth", "corrects"))["handed_in"]


def test_it_comes_back_as_a_european_spreadsheet_saves_it(folder, cli, rows):
    with (folder / "back.csv").open("w", encoding="utf-16", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(header.upper() for header in rows[0])
        writer.writerows(row.values() for row in marked(rows, "myth", "myth", "myth"))
    assert "handed in" in cli("collect", "back.csv").out
    assert len(stored(folder)) == 3


def test_an_id_with_anything_after_it_is_refused(cli, rows):
    rows[0]["id"] += "-2 x"
    assert "its id was altered" in cli("collect", write_csv("back.csv", rows), code=2).err
