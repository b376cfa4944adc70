"""A team's sealed study that a release left half marked, on a sheet of each kind."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import blindmark
from tests.released.kit import RELEASED, fill_spreadsheet, run, run_json
from tests.released.studies_2 import by_criteria, preferring_amber
from tests.released.studies_3 import by_grades, by_kinds

MAIL = [f"mail/{name}" for name in ("a.marks", "b.sheet", "c.xlsx", "d.csv")]
VERDICTS = {"criteria": by_criteria("c"), "pairs": preferring_amber}
VERDICTS |= {"kinds": by_kinds("c"), "grades": by_grades}


@pytest.fixture(params=VERDICTS)
def kind(request, tmp_path, monkeypatch):
    [archive] = RELEASED.glob(f"*-half-marked/{request.param}.zip")
    shutil.unpack_archive(archive, tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")
    return request.param


def marked():
    return [each.marked for each in blindmark.open_study().progress()]


def entries(export):
    with Path(export, "mark_history.csv").open(newline="", encoding="utf-8-sig") as file:
        columns = ("reader", "id", "other", "mark", "answers")
        return {tuple(row.get(name) for name in columns) for row in csv.DictReader(file)}


def test_its_sheets_give_the_marks_that_they_gave_and_it_is_finished(kind):
    assert marked() == [0, 0, 2, 0]
    run("collect", *MAIL)
    assert marked() == [3, 4, 5, 6]
    run("sheet", "--all", "--out", "rest", "--as", "xlsx")
    for reader in "abcd":
        fill_spreadsheet(f"rest/{reader}.xlsx", verdict=VERDICTS[kind])
    run("collect", "rest")
    run("export", "finished")

    assert entries("published") < entries("finished")
    results, seal = run_json("stats"), run_json("seal")
    assert (results["early_looks"], results["conflicts"], len(results["pilots"])) == ([], [], 1)
    assert seal["amendment"] is None
    assert (
        seal["fingerprint"] == json.loads(Path("published/seal.json").read_bytes())["fingerprint"]
    )
    for folder in (".", "finished"):
        assert run_json("verify", folder)["passed"]


def test_its_early_export_verifies(kind):
    assert run_json("verify", "published")["passed"]
