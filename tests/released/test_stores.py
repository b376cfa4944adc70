"""What users stored with a release opens whole in every later one."""

import json
import os
import shutil

import pytest

import blindmark
from tests.conftest import DATA
from tests.released.kit import WORDING, mark_by_keys

RELEASES = sorted(path for path in (DATA / "released").iterdir() if path.name.isdigit())
# The look that this test takes has a time of its own.
FREE_TO_CHANGE = WORDING | {"text", "early_looks"}
# These keys now hold intervals that keep their level. The released figures stand beside them.
NOW_UNDER = {"interval": "percentile_interval", "accuracy_interval": "accuracy_percentile_interval"}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def released(request, folder):
    return shutil.copytree(request.param, folder, dirs_exist_ok=True)


def assert_kept(then, now, moved, path=""):
    if isinstance(then, dict):
        for key in then.keys() - FREE_TO_CHANGE:
            assert_kept(then[key], now[moved.get(key, key)], moved, f"{path}.{key}")
    elif isinstance(then, list):
        for place, pair in enumerate(zip(then, now, strict=True)):
            assert_kept(*pair, moved, f"{path}.{place}")
    else:
        assert now == pytest.approx(then), path


def test_a_released_study_gives_the_same_results_and_still_verifies(cli, released):
    cli("collect", "b.sheet")
    now = cli("stats", "--json", "--early").json
    then = json.loads((released / "stats.json").read_text(encoding="utf-8"))
    assert_kept(then, now, {} if "percentile_interval" in then["agreement"] else NOW_UNDER)
    assert cli("run", "--dry-run", "--json").json["to_ask"] == 0
    cli("verify")


@pytest.mark.skipif(os.name != "posix", reason="it needs a POSIX terminal")
def test_a_released_sheet_carries_on_where_it_stopped(cli, released):
    mark_by_keys(released / "b.sheet", [("Row 4", "q")])
    cli("collect", "b.sheet")
    study = blindmark.open_study(released, early=True)
    assert [(each.rows, each.marked) for each in study.progress() if each.reader == "b"] == [(8, 3)]
    assert "A note" in set(study.marks()["note"])


def test_a_released_spreadsheet_is_still_collected(cli, released):
    assert cli("collect", "b.xlsx", "--json").json["sheets"][0]["reader"] == "b"
