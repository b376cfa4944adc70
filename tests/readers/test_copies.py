"""Which mark stands, when a sheet or a whole study has been copied."""

import random
import shutil
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from openpyxl import load_workbook
from openpyxl.writer.excel import ExcelWriter

from blindmark.actions.study import open_store
from blindmark.db.issued import own_entries
from blindmark.marker.session import Session
from blindmark.readers.collection import collect_sheet
from blindmark.readers.delivery import deliver_sheet
from blindmark.sheets.codec import id_of
from blindmark.sheets.sheet import Sheet
from blindmark.text import now
from tests.support.teams import later, mark, team


@pytest.fixture
def study(folder, cli):
    team(folder, "", n=2)
    cli("sheet", "-r", "a", "-o", "one.sheet")
    shutil.copy("one.sheet", "two.sheet")
    return folder


def standing(folder):
    """Reader a's marks, in the order of their sheet."""
    with open_store(folder) as store:
        query = """
            SELECT (SELECT mark FROM standing WHERE reader = 'a' AND attempt = issued.attempt)
            FROM issued WHERE reader = 'a' ORDER BY pk
        """
        return [mark for (mark,) in store.conn.execute(query)]


def fill(source, target, *marks, saved=None):
    """`saved` is the time inside the file, or so many minutes from now."""
    book = load_workbook(source)
    column = [cell.value for cell in book.active[1]].index("mark")
    for row, name in zip(book.active.iter_rows(min_row=2), marks, strict=True):
        row[column].value = name
    if not isinstance(saved, datetime):
        saved = datetime.now(UTC) + timedelta(minutes=saved or 0)
    book.properties.modified = saved.replace(tzinfo=None)
    ExcelWriter(book, zipfile.ZipFile(target, "w")).save()


@pytest.mark.parametrize("copy", ["plain", "zip", "saved again"])
def test_copying_a_study_brings_no_old_spreadsheet_back(study, cli, tmp_path, copy):
    cli("sheet", "-r", "a", "-o", "sheets/a.xlsx")
    fill("sheets/a.xlsx", "sheets/a.xlsx", *["myth"] * 4)
    cli("collect", "sheets/a.xlsx")
    fill("sheets/a.xlsx", tmp_path / "fixed.xlsx", "other", *["myth"] * 3, saved=1)
    cli("collect", tmp_path / "fixed.xlsx")
    moved = tmp_path / "moved"
    if copy == "zip":
        shutil.unpack_archive(shutil.make_archive(tmp_path / "study", "zip", study), moved)
    else:
        shutil.copytree(study, moved, copy_function=shutil.copyfile)
    if copy == "saved again":
        fill(moved / "sheets/a.xlsx", moved / "sheets/a.xlsx", *["Myth"] * 4, saved=2)
    (moved / "sheets/a.xlsx").rename(moved / "sheets/renamed.xlsx")
    assert standing(moved) == ["other", "myth", "myth", "myth"]


@pytest.mark.parametrize("names", [("x", "y"), ("y", "x")])
def test_two_new_spreadsheets_that_differ_are_not_settled_by_their_names(study, cli, names):
    cli("sheet", "-r", "a", "-o", "a.xlsx")
    Path("sheets").mkdir()
    for name, given in zip(names, ("myth", "other"), strict=True):
        fill("a.xlsx", f"sheets/{name}.xlsx", given, None, None, None)
    assert "neither can tell which is the later" in cli("status").err
    assert "neither can tell" in cli("collect", "sheets", code=2).err
    files = [f"sheets/{name}.xlsx" for name in names]
    assert "--prefer" in cli("collect", *files, code=2).err
    assert standing(study) == [None] * 4
    cli("collect", *files, "--prefer")
    assert standing(study) == ["other", None, None, None]


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
def test_the_latest_marks_stand_and_the_conflict_is_named(study, cli, order):
    mark(Path("two.sheet"), "myth", [1, 2, 3])
    mark(Path("one.sheet"), "checked", [1, 3, 4])
    mark(Path("two.sheet"), None, [3])
    cli("collect", f"{order[0]}.sheet")
    assert "other marks on rows 1 and 3." in cli("collect", f"{order[1]}.sheet").out
    assert standing(study) == ["checked", "myth", "checked", "checked"]
    results = cli("stats", "--json", "--early").json
    assert [(c["reader"], c["rows"], c["preferred"]) for c in results["conflicts"]] == [
        ("a", [1, 3], False)
    ]
    assert "Copies of a's sheet differed on 2 rows" in str(results["limits"])
    cli("verify")


def test_a_copy_that_carries_on_from_another_wins_though_its_clock_is_slow(study, cli):
    slow = later()
    mark(Path("one.sheet"), "myth", [1])
    shutil.copy("one.sheet", "two.sheet")
    mark(Path("two.sheet"), "other", [1], at=lambda: slow)
    taken = cli("collect", "one.sheet", "two.sheet", "--json").json["sheets"]
    assert [each["conflicts"] for each in taken] == [[], []]
    assert standing(study)[0] == "other"


@pytest.mark.parametrize("at", [None, "2020-02-02T00:00:00.000000Z"])
def test_copies_that_cannot_tell_which_is_later_need_prefer(study, cli, at):
    mark(Path("one.sheet"), "myth", [2], at=lambda: at)
    mark(Path("two.sheet"), "other", [1, 2], at=lambda: at)
    cli("collect", "one.sheet")
    assert "on row 2, and the files cannot tell" in cli("collect", "two.sheet", code=2).err
    assert standing(study)[:2] == [None, "myth"]
    cli("collect", "two.sheet", "--prefer")
    cli("collect", "one.sheet", "two.sheet")
    assert standing(study)[:2] == ["other", "other"]
    cli("collect", "one.sheet", "--prefer")
    assert standing(study)[:2] == ["other", "myth"]
    assert "The researcher chose one" in cli("stats", "--early", "--only", "limits").out


def test_a_sheet_marked_before_a_spreadsheet_came_in_needs_prefer(study, cli):
    cli("sheet", "-r", "a", "-o", "a.xlsx")
    mark(Path("one.sheet"), "myth", [1])
    fill("a.xlsx", "a.xlsx", "other", None, None, None)
    cli("collect", "a.xlsx")
    cli("collect", "one.sheet", code=2)
    cli("collect", "one.sheet", "a.xlsx", "--prefer")
    cli("collect", "one.sheet")
    assert standing(study)[0] == "other"


def test_prefer_does_not_bring_back_a_copy_that_is_merely_older(study, cli):
    mark(Path("one.sheet"), "myth", [1])
    shutil.copy("one.sheet", "two.sheet")
    mark(Path("one.sheet"), "other", [1])
    cli("collect", "one.sheet", "two.sheet", "--prefer")
    assert standing(study)[0] == "other"


def test_a_later_save_corrects_and_an_earlier_one_or_a_change_back_needs_prefer(study, cli):
    cli("sheet", "-r", "a", "-o", "a.xlsx")
    for given, minutes, code, stands in (
        ("checked", 1, 0, "checked"),
        ("myth", 3, 0, "myth"),
        ("other", 2, 2, "myth"),
        ("checked", 4, 2, "myth"),
    ):
        fill("a.xlsx", "a.xlsx", given, None, None, None, saved=minutes)
        assert ("--prefer" in cli("collect", "a.xlsx", code=code).err) == bool(code)
        assert standing(study)[0] == stands
    assert cli("stats", "--json", "--early").json["conflicts"] == []


@pytest.mark.parametrize("minutes", [-60, 60])
def test_a_spreadsheet_corrects_what_it_was_issued_with_and_nothing_newer(study, cli, minutes):
    cli("collect", mark(Path("one.sheet"), "myth", [1, 2]))
    cli("sheet", "-r", "a", "-o", "a.xlsx")
    cli("collect", mark(Path("one.sheet"), "checked", [2]))
    fill("a.xlsx", "a.xlsx", "other", "myth", None, None, saved=minutes)
    assert "Conflict" not in cli("collect", "a.xlsx").out
    assert standing(study)[:2] == ["other", "checked"]


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
def test_a_flag_and_a_note_on_an_older_copy_are_kept_and_bring_back_no_mark(study, cli, order):
    mark(Path("one.sheet"), "myth", [1])
    shutil.copy("one.sheet", "two.sheet")
    mark(Path("one.sheet"), "other", [1])
    with Sheet(Path("two.sheet")) as sheet:
        session = Session(sheet)
        session.go(1)
        session.flag()
        session.note("Odd.")
    for name in order:
        cli("collect", f"{name}.sheet")
    with open_store(study) as store:
        *_, last = own_entries(store, "a")
    assert (last.mark, last.flagged, last.note) == ("other", True, "Odd.")
    cli("verify")


def test_results_wait_for_a_correction_that_could_not_be_collected(study, cli):
    cli("sheet", "-r", "a", "-o", "a.xlsx")
    cli("sheet", "-r", "b")
    mark(Path("sheets/b.sheet"))
    cli("collect", mark(Path("one.sheet"), at=now))
    fill("a.xlsx", "sheets/a.xlsx", "myth", None, None, None, saved=-1)
    assert "a.xlsx was not collected" in cli("stats", code=None).err
    cli("collect", "sheets/a.xlsx", "--prefer")
    cli("stats")
    assert standing(study)[0] == "myth"


def test_a_sheet_with_a_mark_undone_is_not_handed_in(study, cli):
    mark(mark(Path("one.sheet")), None, [2])
    assert "3 of 4 rows marked; not handed in" in cli("collect", "one.sheet").out
    mark(Path("one.sheet"), "myth", [2])
    assert "4 of 4 rows marked; handed in" in cli("collect", "one.sheet").out


def expected(paths, position):
    """From the files alone: of the last entries that no copy carries on from, the latest mark."""
    histories, lasts = [], []
    for path in paths:
        with Sheet(path) as sheet:
            token = sheet.row(position).token
            if history := [entry for entry in sheet.entries() if entry.token == token]:
                histories.append(history)
    for history in histories:
        if not any(history[-1] in other and other[-1] != history[-1] for other in histories):
            lasts.append((history[-1].mark is not None, history[-1].at, history[-1].mark))
    return max(lasts)[2] if lasts else None


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_issuing_copying_marking_and_collecting_gives_the_same_marks(tmp_path, seed):
    draw, folder = random.Random(seed), team(tmp_path / "study", "", n=1)
    with open_store(folder) as store:
        store.conn.execute("PRAGMA synchronous = OFF")
        paths = [deliver_sheet(store, "a", tmp_path / "first.sheet").path]
        for step in range(40):
            path, new = draw.choice(paths), tmp_path / f"{step}.sheet"
            action = draw.choice(["mark"] * 4 + ["collect"] * 2 + ["copy", "issue"])
            if action == "mark":
                given = draw.choice(["checked", "myth", "other", None])
                mark(path, given, [draw.randint(1, 2)], seconds=1)
            elif action == "collect":
                collect_sheet(store, path)
            elif action == "copy":
                paths.append(shutil.copyfile(path, new))
            else:
                paths.append(deliver_sheet(store, "a", new).path)
    outcomes = []
    for trial in range(3):
        twin = shutil.copytree(folder, tmp_path / f"twin{trial}")
        with open_store(twin) as store, store.writing():
            for path in draw.sample(paths * 2, 2 * len(paths)):
                collect_sheet(store, path)
            kept = set(map(id_of, own_entries(store, "a")))
        outcomes.append(standing(twin))
    assert outcomes == [[expected(paths, 1), expected(paths, 2)]] * 3
    for path in paths:
        with Sheet(path) as sheet:
            assert set(map(id_of, sheet.entries())) <= kept
