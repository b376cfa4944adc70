import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlite_utils import Database

from blindmark.actions.study import open_store
from blindmark.db import migrate
from blindmark.db.attempts import Attempt, add_attempts
from blindmark.db.items import all_versions, current_items
from blindmark.db.marks import MarkRecord, add_verdicts
from blindmark.errors import BadInput, CannotSave
from tests.conftest import write_csv
from tests.support.builders import add_marks, items, make_study, read_sheet

RECORDS = ["identity", "items", "attempts", "marks", "issued", "events"]


def attempt(number=1, status="ok", text="Amber.", id="r1", repetition=1):
    ask = ("q1", 1, "m", None, "OPEN", repetition)
    return Attempt(id, number, *ask, "run", "2026-01-01", status, text=text)


@pytest.fixture
def store(folder):
    with open_store(make_study(folder, items(2))) as store:
        yield store


@pytest.mark.parametrize("table", RECORDS)
def test_records_cannot_be_changed_or_deleted(folder, table):
    make_study(folder, items(1), [{"item": "q1", "response": "Amber."}])
    read_sheet(folder, "a", lambda row: "checked")
    with open_store(folder) as store:
        column = Database(store.conn)[table].columns[1].name
        for statement in (f"UPDATE {table} SET {column} = 1", f"DELETE FROM {table}"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                store.conn.execute(statement)


def test_a_mark_needs_its_response(store):
    with pytest.raises(sqlite3.IntegrityError, match="FOREIGN KEY"):
        add_verdicts(store, [MarkRecord(99, "q1", "a", "key", "myth")])


def test_an_ask_has_many_attempts_and_one_response(store):
    add_attempts(store, [attempt(1, "rate_limited", None), attempt(2)])
    with pytest.raises(sqlite3.IntegrityError, match="already has its response"):
        add_attempts(store, [attempt(3)])
    assert store.length("attempts") == 2
    assert store.conn.execute("SELECT number FROM responses").fetchall() == [(2,)]


@pytest.mark.parametrize(
    ("toml", "expected"),
    [
        ('leave_out = ["cut_off", "empty", "refused"]', ["ok", "refused"]),
        ("score_cut_off = true", ["ok", "refused", "cut_off"]),
    ],
)
def test_only_what_the_model_chose_to_say_is_a_response(folder, toml, expected):
    ends = [("ok", "x"), ("refused", "No."), ("refused", None), ("cut_off", "It"), ("empty", None)]
    rows = [{"item": "q1", "status": status, "response": text} for status, text in ends]
    with open_store(make_study(folder, items(1), rows, toml)) as store:
        assert [
            row["status"] for row in Database(store.conn).query("SELECT * FROM markable")
        ] == expected


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(sqlite3.IntegrityError):
        add_attempts(store, [attempt(), attempt(id="r2", text=None, repetition=2)])
    assert store.length("attempts") == 0
    assert add_attempts(store, [attempt()]) == range(1, 2)


def test_a_full_disk_is_a_message_and_loses_nothing(store):
    add_attempts(store, [attempt()])
    store.conn.execute(f"PRAGMA max_page_count = {store.one('PRAGMA page_count')}")
    with pytest.raises(CannotSave, match=r"study\.db: the disk is full"):
        add_attempts(store, [attempt(id="r2", repetition=2, text="x" * 100_000)])
    assert store.length("attempts") == 1


def test_bulk_work_leaves_nothing_earlier_in_the_log(folder, tmp_path):
    with open_store(make_study(folder, items(3))) as store, store.in_bulk():
        (tmp_path / "alone.db").write_bytes(store.path.read_bytes())
    with closing(sqlite3.connect(tmp_path / "alone.db")) as conn:
        assert conn.execute("SELECT count(*) FROM items").fetchone() == (3,)


def test_a_newer_store_is_refused_untouched(folder):
    path = make_study(folder, items(1)) / "study.db"
    with closing(sqlite3.connect(path)) as conn:
        conn.execute(f"PRAGMA user_version = {migrate.VERSION + 1}")
    before = path.read_bytes()
    with pytest.raises(BadInput, match="newer blindmark"):
        open_store(folder)
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", ["text", "database"])
def test_another_file_by_that_name_is_refused_untouched(folder, kind):
    (folder / "study.toml").write_text("")
    path = folder / "study.db"
    if kind == "text":
        path.write_text("my notes " * 100)
    else:
        with closing(sqlite3.connect(path)) as conn:
            conn.execute("CREATE TABLE mine (x)")
    before = path.read_bytes()
    with pytest.raises(BadInput, match="not a blindmark"):
        open_store(folder)
    assert path.read_bytes() == before


def test_a_migration_applies_whole_or_not_at_all(folder, tmp_path, monkeypatch):
    make_study(folder, items(1), [{"item": "q1", "response": "Amber."}])
    step = tmp_path / f"{migrate.VERSION + 1:03}_next.sql"
    monkeypatch.setattr(migrate, "STEPS", [*migrate.STEPS, step])
    monkeypatch.setattr(migrate, "VERSION", migrate.VERSION + 1)
    step.write_text("CREATE TABLE extra (x); SELECT broken;")
    with pytest.raises(sqlite3.OperationalError):
        open_store(folder)
    step.write_text("CREATE TABLE extra (x);")
    with open_store(folder) as store:
        assert store.one("PRAGMA user_version") == migrate.VERSION
        assert store.one("SELECT text FROM responses") == "Amber."


def test_processes_that_start_together_make_one_store(folder):
    (folder / "study.toml").write_text("")
    write_csv(folder / "items.csv", items(3))
    command = [sys.executable, "-m", "blindmark", "status"]
    started = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in started] == [0] * 4
    with open_store(folder) as store:
        assert (Database(store.conn)["identity"].count, store.length("items")) == (1, 3)


def test_every_version_of_an_item_is_kept(folder):
    bank = items(3)
    make_study(folder, bank)
    write_csv(folder / "items.csv", [{**bank[1], "checked": "gold"}, bank[2]])
    with open_store(folder) as store:
        now = {id: (v.item.checked, v.origin) for id, v in current_items(store).items()}
        assert now == {"q1": ("amber", "removed"), "q2": ("gold", "bank"), "q3": ("amber", "bank")}
        assert len(all_versions(store)) == 5


@pytest.mark.parametrize("query", ["markable", "standing"])
def test_ten_times_the_items_cost_sqlite_about_ten_times_the_steps(tmp_path, query):
    def steps(n):
        rows = [{"id": f"r{i}", "item": f"q{i + 1}", "response": "x"} for i in range(n)]
        folder = make_study(tmp_path / str(n), items(n), rows)
        add_marks(folder, [{"id": row["id"], "reader": "a", "mark": "myth"} for row in rows])
        ticks = []
        with open_store(folder) as store:
            store.conn.set_progress_handler(lambda: ticks.append(1), 10)
            assert store.one(f"SELECT count(*) FROM {query}") == n
        return len(ticks)

    assert steps(300) < 12 * steps(30)
