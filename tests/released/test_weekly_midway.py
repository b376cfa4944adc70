"""A study that release 0.3.0 left in its second round, with marks reused and repeats issued."""

import json
import shutil
from pathlib import Path

from tests.released.kit import RELEASED, fill_spreadsheet, run, run_json
from tests.released.studies_3 import by_colour


def test_its_first_round_stays_open_and_its_second_is_finished(tmp_path, monkeypatch):
    shutil.unpack_archive(RELEASED / "3-midway" / "weekly.zip", tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")
    then, now = json.loads(Path("first.json").read_bytes()), run_json("stats")
    assert now["readings"]["a"]["marks"] == then["readings"]["a"]["marks"]

    # Four answers changed, and one more row is a repeat.
    left = [fill_spreadsheet(f"mail/{r}.xlsx", verdict=by_colour(r)) for r in "ab"]
    assert left == [3, 5]
    run("collect", "mail")
    second = run_json("stats")["rounds"][1]
    counts = [(at["marks"], at["reused"], at["repeats"]) for at in second["readers"].values()]
    assert second["finished"] and counts == [(4, 8, 1)] * 2
    assert run_json("seal")["amendment"] is None
    assert run_json("verify")["passed"]
