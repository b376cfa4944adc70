import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from blindmark.sheets.sheet import Sheet
from blindmark.text import now
from tests.support.builders import add_responses, items, make_study, read_sheet
from tests.support.rows import a_verdict
from tests.support.screens import after, in_terminal, marks_in, write_sheet


def responses(n, model="zephyr"):
    return [{"item": f"q{i}", "model": model, "response": f"Reply {i}."} for i in range(1, n + 1)]


@pytest.fixture
def study(folder):
    return make_study(folder, items(3), responses(3))


def enter(path, position, mark):
    with Sheet(Path(path)) as sheet:
        sheet.append(a_verdict(sheet.row(position).token, mark, at=now()))


def test_a_mailed_sheet_is_marked_with_no_study_and_collected(study, cli, tmp_path, monkeypatch):
    away = tmp_path / "away"
    cli("sheet", "--reader", "b", "--out", away / "b.sheet")
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(away)
        with in_terminal("mark", "b.sheet") as terminal:
            for keys, then in (("", "Row 1"), ("1", "Row 2"), ("2", "Row 3"), ("3", "hand in")):
                terminal.send(keys, then)
            assert "Handed in: 3 of 3 rows marked." in terminal.finish("\r")
    assert [path.name for path in away.iterdir()] == ["b.sheet"]
    taken = cli("collect", away / "b.sheet", "--json").json
    assert (taken["sheets"][0]["entries"], taken["waiting"]) == (3, ["a"])
    again = cli("collect", away / "b.sheet").out
    assert "nothing new" in again and "3 of 3 rows marked; handed in" in again
    assert not re.search("checked|myth|other", again)


def test_mark_as_a_reader_issues_collects_and_gives_nothing_away(study, cli):
    read_sheet(study, "a", lambda row: "myth")
    cli("sheet", "-r", "b")
    add_responses(study, [{"item": "q1", "model": "quasar", "response": "I am Quasar."}])
    with sqlite3.connect(study / "sheets" / "a.sheet") as conn:
        conn.execute("UPDATE entries SET mark = 'telltale'")
    conn.close()
    with in_terminal("mark", "--reader", "b") as terminal:
        for number, key in enumerate(("", "1", "2", "3"), 1):
            terminal.send(key, f"Row {number}")
        terminal.send("4", "hand in")
        said = terminal.finish("\r")
    assert "Yet to hand in: a." in said
    assert not re.search("(?i)zephyr|quasar|telltale|one model", terminal.output)
    store = sqlite3.connect(study / "study.db")
    assert store.execute("SELECT count(*) FROM marks WHERE reader = 'b'").fetchone() == (4,)
    store.close()


def test_the_second_reader_sees_no_trace_of_the_first(study, cli):
    cli("sheet", "-r", "b", "--out", "before.sheet")
    cli("sheet", "-r", "a")
    after(study / "sheets" / "a.sheet", "f", "n", *"zq", "enter", "2", "3", "4", "enter")
    cli("sheet", "-r", "b")
    assert after(study / "sheets" / "b.sheet") == after(study / "before.sheet")
    assert (study / "sheets" / "b.sheet").read_bytes() == (study / "before.sheet").read_bytes()


def test_after_kill_9_it_resumes_at_the_same_row(tmp_path):
    path = write_sheet(tmp_path, 5)
    with in_terminal("mark", path) as terminal:
        for keys, then in (("", "Reply 1"), ("2", "Reply 2"), ("s", "Reply 3"), ("1", "Reply 4")):
            terminal.send(keys, then)
    assert terminal.process.returncode == -9
    with in_terminal("mark", path) as terminal:
        terminal.send("", "Reply 4")
        assert "Saved: 2 of 5 rows marked." in terminal.finish("q")
    assert marks_in(path) == ["myth", None, "checked", None, None]
    assert list(tmp_path.iterdir()) == [path]


def test_a_sheet_killed_in_the_middle_of_a_write_recovers(tmp_path):
    path = write_sheet(tmp_path)
    enter(path, 1, "myth")
    writer = """if True:
        import os, sqlite3, sys
        conn = sqlite3.connect(sys.argv[1])
        conn.execute("PRAGMA cache_size = 1")
        conn.execute("UPDATE entries SET mark = 'other', note = hex(randomblob(200000))")
        os.kill(os.getpid(), 9)
    """
    subprocess.run([sys.executable, "-c", writer, path], check=False)
    assert len(list(tmp_path.iterdir())) == 2
    assert marks_in(path) == ["myth", None, None]
    assert list(tmp_path.iterdir()) == [path]


def test_a_burst_of_keys_in_a_real_terminal_marks_one_row(tmp_path):
    path = write_sheet(tmp_path, 25)
    with in_terminal("mark", path, NO_COLOR="1") as terminal:
        terminal.send("", "Reply 1")
        terminal.send("1" * 20, "Ignored")
        terminal.finish("q")
    assert marks_in(path) == ["checked"] + [None] * 24
    assert not re.search(r"\x1b\[(\d+;)*([34][0-8]|9[0-7])[;m]", terminal.output)


def test_mark_loads_no_heavy_library(study):
    watched = """if True:
        import atexit, sys
        atexit.register(lambda: print("loaded:", *{name.split(".")[0] for name in sys.modules}))
        from blindmark.cli.main import main
        main()
    """
    with in_terminal("mark", "--reader", "a", python=("-c", watched)) as terminal:
        terminal.send("", "Reply")
        loaded = set(terminal.finish("q").partition("loaded:")[2].split())
    assert "textual" in loaded
    assert not loaded & {"pandas", "scipy", "sklearn", "numpy", "openpyxl", "sqlite_utils", "typer"}


def test_ctrl_c_before_the_first_row_ends_quietly(study, cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("blindmark.actions.screens.mark_as", interrupted)
    assert cli("mark", "--reader", "a", code=130).err == ""


def test_without_a_terminal_mark_says_so_and_issues_nothing(study, cli):
    assert "needs a terminal" in cli("mark", "--reader", "a", code=2).err
    assert not (study / "sheets").exists()
    assert "needs a terminal" in cli("mark", write_sheet(study), code=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mark", "either a sheet or a reader"),
        ("mark x.sheet -r a", "either a sheet or a reader"),
        ("mark x.sheet", "no such file"),
        ("mark study.db", "not a blindmark sheet"),
        ("mark b.xlsx", "spreadsheet program"),
        ("mark -r c", "not one of this study's readers"),
        ("sheet -r a --out a.csv", ".xlsx"),
        ("sheet -r a --out study.toml", "not a blindmark sheet"),
        ("sheet -r a --sample 0", "--sample"),
        ("sheet -r a --sample 1.5", "--sample"),
        ("sheet -r a --sample 120%", "--sample"),
        ("sheet -r a --sample nan", "--sample"),
        ("collect gone.xlsx", "no such file"),
        ("collect items.csv", "import marks"),
    ],
)
def test_a_mistake_gets_one_message(study, cli, arguments, message):
    assert message in cli(*arguments.split(), code=2).err


@pytest.mark.parametrize("command", ["mark", "sheet"])
def test_a_model_reader_is_sent_to_judge(folder, cli, command):
    make_study(folder, items(1), responses(1), '[judges.b]\nname = "j"\nmodel = "j"')
    assert "blindmark judge --reader b" in cli(command, "-r", "b", code=2).err


@pytest.mark.parametrize(
    ("size", "rows"), [("7", 7), ("1", 1), ("99", 30), ("0.1", 3), ("1.0", 30), ("25%", 8)]
)
def test_a_sample_is_a_count_a_share_or_a_percentage(folder, cli, size, rows):
    make_study(folder, items(30), responses(30))
    assert cli("sheet", "-r", "b", "--sample", size, "--json").json["rows"] == rows


def test_a_smaller_sample_takes_nothing_back(study, cli):
    cli("sheet", "-r", "b")
    assert "already given 3 rows" in cli("sheet", "-r", "b", "--sample", "1").err


def test_the_researcher_is_told_of_hidden_names_and_a_telltale_batch(study, cli):
    cli("sheet", "-r", "a")
    add_responses(study, [{"item": "q1", "model": "quasar", "response": "I am Quasar. Amber."}])
    ran = cli("sheet", "-r", "a")
    assert "4 rows" in ran.out and "1 of them new" in ran.out and "hidden in 1 response" in ran.out
    assert "one model only" in ran.err


def test_one_bad_file_keeps_all_of_them_out(study, cli):
    cli("sheet", "-r", "a", "--out", "good.sheet")
    enter("good.sheet", 1, "myth")
    assert "another study" in cli("collect", "good.sheet", write_sheet(study), code=2).err
    assert cli("collect", "good.sheet", "--json").json["sheets"][0]["entries"] == 1


def test_every_copy_of_a_sheet_comes_to_show_the_marks_that_stand(study, cli):
    cli("sheet", "-r", "a", "--out", "home.sheet")
    shutil.copy("home.sheet", "work.sheet")
    enter("work.sheet", 1, "myth")
    enter("work.sheet", 2, "myth")
    cli("collect", "work.sheet")
    enter("home.sheet", 1, "other")
    cli("collect", "home.sheet")
    for copy in ("home.sheet", "work.sheet"):
        cli("sheet", "-r", "a", "--out", copy)
        assert marks_in(Path(copy)) == ["other", "myth", None]


@pytest.mark.parametrize("damage", ["DELETE FROM rows", "UPDATE rows SET part = 'x'"])
def test_a_sheet_found_damaged_midway_ends_in_one_message(tmp_path, damage):
    path = write_sheet(tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as conn:
        conn.execute(f"{damage} WHERE position = 2")
    with in_terminal("mark", path) as terminal:
        terminal.send("", "Reply 1")
        said = terminal.finish("1", code=2)
    assert "is damaged" in said and "Traceback" not in said
