"""What is said of one round against another."""

import json
import re
from pathlib import Path

import pytest

from tests.support.fake_server import FakeServer
from tests.support.weeks import Weeks

CHECK = ("versus", "bot@2", "bot", "--fail-if")


def test_a_check_waits_for_marks_and_then_fails_on_the_call_alone(cli, folder):
    weeks = Weeks(cli)
    weeks.arrive()
    cli(*CHECK, "lower", code=3)
    weeks.read()
    assert cli("stats", "--json").json["rounds"] == []
    weeks.arrive(wrong=range(12))
    for more in ((), ("--early",)):
        assert "marks are due from a and b" in cli(*CHECK, "lower", *more, code=3).err
    assert "round 2 is still being read" in cli(*CHECK[:3], code=1).err
    cli("report", "report.md")
    for said in (cli("stats").out, cli("table").out, Path("report.md").read_text()):
        assert "Round 2 is still being read" in said
    cli("verify", "--report", "report.md")
    rounds = cli("status", "--json").json["rounds"]
    assert [each["next"] for each in rounds] == ["blindmark table", "blindmark mark --reader a"]
    weeks.read()
    [pair] = cli(*CHECK, "lower", "--json", code=1).json["pairs"]
    assert (pair["span"], pair["drift"]) == ([-0.3, -0.3], None)
    cli(*CHECK, "higher")
    cli("versus", "bot@1", "bot@2", "--fail-if", "lower")
    cli("versus", "--fail-if", "lower", code=2)


def test_a_check_does_not_pass_when_readers_split(cli, folder):
    weeks = Weeks(cli, "repeats = 0")
    weeks.finish()
    weeks.arrive(wrong=range(12))
    weeks.read(readers=["a"])
    weeks.read(lambda row: "correct", readers=["b"])
    assert "No call can be made" in cli(*CHECK, "lower", code=3).err


def test_a_check_does_not_pass_on_reused_marks_alone(cli, folder):
    weeks = Weeks(cli)
    weeks.finish()
    rows = weeks.rows(wrong=range(12))
    rows[0] |= {"a": "incorrect", "b": "incorrect"}
    weeks.arrive("--marks", "a=a", "--marks", "b=b", rows=rows)
    assert "left 11 changed rows unmarked" in cli(*CHECK, "lower", code=3).err


def test_readers_who_grew_stricter_are_named_beside_the_call(cli, folder):
    weeks = Weeks(cli)
    weeks.finish()
    weeks.arrive(reworded=range(24))
    weeks.read(lambda row: "incorrect")
    assert "Drift could explain this" in " ".join(cli(*CHECK[:3]).out.split())
    results = cli("stats", "--json").json
    stint = results["rounds"][1]["readers"]["a"]
    assert stint | {"interval": None} == {
        **{"marks": 24, "reused": 16, "repeats": 6},
        **{"agreement": 0, "drift": -1, "interval": None},
    }
    assert results["readers"]["a"]["reused"] == 16
    cli("verify", weeks.verify())


def test_a_trend_follows_the_rounds(cli, folder):
    weeks = Weeks(cli, readers=("a",))
    for name, wrong in (("bot", 1), ("bot", 2), ("v3", 15)):
        cli("trend", code=2)
        weeks.finish(model=name, wrong=range(wrong))
    [model] = cli("trend", "--json", "--html", "trend.html").json["models"].values()
    assert model["call"] == "slipped"
    assert [run["right"] for run in model["readings"]["a"]["runs"]] == [39, 38, 25]
    assert "round 3" in Path("trend.html").read_text()


def test_a_judge_assists_a_later_round_and_seen_marks_correct_no_newer_version(cli, folder):
    def judge(seen):
        text = seen.body["messages"][-1]["content"]
        is_passed = re.search(r"A right|answer to \d*[37]\.", text)
        return json.dumps({"mark": "correct" if is_passed else "incorrect"})

    def cells():
        found = cli("table", "--assist", "j", "--json").json["cells"]
        return [cell["readings"]["a"] for cell in found]

    with FakeServer(judge) as server:
        toml = f'[sample]\na = 0.6\n[judges.j]\nmodel = "m"\nbase_url = "{server.url}"\n'
        weeks = Weeks(cli, toml, n=160, readers=("a", "j"))
        for reworded in ((), range(130)):
            weeks.arrive(wrong=range(90), reworded=reworded)
            weeks.read(readers=["a"])
            cli("judge", "--reader", "j")
            cli("table", "--json")
        assert len(server.seen) == 160 + 130
        assert all(each["weight"] > 0.1 for each in cells())
        study = Path("study.toml")
        study.write_text(study.read_text().replace('model = "m"', 'model = "m"\nprompt = "Care."'))
        weeks.arrive(wrong=range(90), reworded=range(130))
        weeks.read(readers=["a"])
        cli("judge", "--reader", "j")
    first, second, third = cells()
    assert [each["weight"] or 0 for each in (first, second)] == [0, 0]
    assert first["value"] == pytest.approx(first["own"]["value"])
    assert third["weight"] > 0.1
    weeks.verify()


def test_a_metric_assists_only_the_rounds_that_it_scored_before_a_look(cli, folder):
    def weights(name):
        cells = cli("table", "--assist", name, "--json").json["cells"]
        return [(cell["readings"]["a"]["weight"] or 0) > 0.1 for cell in cells]

    def scored(rows):
        return [row | {"m": int("right" in row["response"] or n % 9 == 0)} for n, row in rows]

    weeks = Weeks(cli, "[sample]\na = 0.6\n", n=160, readers=("a",))
    weeks.arrive("--metric", "m", rows=scored(enumerate(weeks.rows(range(90)))))
    weeks.read()
    assert weights("m") == [True]
    cli("import", "responses", "week1.csv", "--metric", "late=m")
    second = scored(enumerate(weeks.rows(range(90), reworded=range(130))))
    weeks.arrive("--metric", "m", "--metric", "late=m", rows=second)
    weeks.read()
    assert (weights("m"), weights("late")) == ([True, True], [False, True])
