"""A side-by-side study that release 0.2.0 left part read, on each face of the sheet."""

import shutil

import blindmark
from tests.released.kit import RELEASED, fill_spreadsheet, run, run_json
from tests.released.studies_2 import preferring_amber


def test_its_sheets_are_collected_and_it_is_finished(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / "2-midway", tmp_path / "study"))
    sheets = run_json("collect", "a.marks", "b.sheet")["sheets"]
    assert [(each["reader"], each["entries"]) for each in sheets] == [("a", 3), ("b", 2)]
    assert fill_spreadsheet("b.xlsx", verdict=preferring_amber) == 24
    run("collect", "b.xlsx", "--prefer")
    run("sheet", "--reader", "a", "--out", "a.xlsx")
    assert fill_spreadsheet("a.xlsx", verdict=preferring_amber) == 21
    run("collect", "a.xlsx")

    pairs = blindmark.open_study().pairs()
    a, b = (pairs[f"response_{side}"].str.contains("amber") for side in "ab")
    better = a.map({True: "a", False: "b"}).where(a != b, "tie")
    assert pairs["verdict:b"].tolist() == better.tolist()
    assert (pairs["verdict:a"] == pairs["first:a"]).sum() >= 3
    assert run_json("seal")["amendment"] is None
    assert run_json("verify")["passed"]
