import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from blindmark.actions.study import open_store
from blindmark.db.events import add_comment
from tests.support.builders import read_sheet
from tests.support.teams import team


def events_in(path):
    with closing(sqlite3.connect(path)) as conn:
        return conn.execute("SELECT count(*) FROM events").fetchone()[0]


def test_a_backup_holds_what_is_only_in_the_log_and_nothing_half_written(folder, cli, tmp_path):
    team(folder, "", n=2)
    for reader in "ab":
        read_sheet(folder, reader, lambda row: "myth")
    cli("seal")
    Path(".env").write_text("KEY=secret")
    with open_store(folder) as store:
        add_comment(store, "r1", "Saved.")
        saved = store.length("events")
        with store.writing():
            add_comment(store, "r1", "Not yet.")
            files = cli("backup", "copy", "--json").json["files"]
    assert (
        " ".join(files) == "items.csv seal.json sheets/a.sheet sheets/b.sheet study.db study.toml"
    )
    assert events_in("copy/study.db") == saved
    assert cli("backup", "second", "--json").json["files"] == files
    cli("-C", "copy", "verify")
    assert cli("-C", "copy", "stats", "--json").json["agreement"]["agreed"] == 4
    assert "never overwrites" in cli("backup", "copy", code=2).err


def test_a_study_closed_normally_is_whole_in_its_one_file(folder, cli, tmp_path):
    team(folder, "", n=2)
    cli("sheet", "-r", "a")
    assert [path.name for path in folder.glob("study.db*")] == ["study.db"]
    assert events_in(shutil.copy("study.db", tmp_path)) == events_in("study.db") == 2


def test_an_items_file_kept_elsewhere_comes_along(folder, cli, tmp_path):
    team(folder, "", n=2)
    Path("items.csv").rename(tmp_path / "bank.csv")
    Path("study.toml").write_text('items = "../bank.csv"  # shared\n')
    cli("seal")
    cli("backup", tmp_path / "far" / "away")
    assert cli("-C", tmp_path / "far" / "away", "status", "--json").json["items"] == 2


def test_a_damaged_sheet_is_copied_as_it_is(folder, cli):
    team(folder, "", n=1)
    Path("b.sheet").write_text("not a database, though long enough to be taken for one" * 9)
    assert "damaged" in cli("backup", "copy").err
    assert Path("copy/b.sheet").read_bytes() == Path("b.sheet").read_bytes()


@contextmanager
def held_to_modes():
    """No file's mode stops root, which is nobody for a while."""
    if os.getuid():
        yield
        return
    os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@pytest.mark.skipif(os.name == "nt", reason="a folder there is not made read-only by its mode")
@pytest.mark.parametrize("killed", [False, True])
def test_a_read_only_study_is_copied(folder, cli, killed):
    team(folder, "", n=2)
    read_sheet(folder, "a", lambda row: "myth")
    with TemporaryDirectory() as scratch, open_store(folder) as store:
        home, copy = Path(scratch, "study"), Path(scratch, "copy")
        add_comment(store, "r1", "Last.")
        saved = store.length("events")
        if not killed:
            store.close()
        shutil.copytree(folder, home, ignore=shutil.ignore_patterns("*-shm"))
        for path in (home, *home.rglob("*")):
            path.chmod(0o555)
        home.parent.chmod(0o777)
        cli("backup", "../first")  # which loads the modules, wherever they are
        with held_to_modes():
            cli("-C", home, "backup", copy)
        assert sorted(path.name for path in copy.rglob("*")) == [
            *("a.sheet", "items.csv", "sheets", "study.db", "study.toml")
        ]
        assert events_in(copy / "study.db") == saved
        cli("-C", copy, "verify")
