"""Tuning a judge on a pilot, testing it on the rest, and setting metrics beside the people."""

import json
import random

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import blindmark
from blindmark.actions.study import open_store
from blindmark.db.blindfold import is_unblinded
from blindmark.stats.correlation import by_model, by_row
from tests.conftest import write_csv
from tests.readers.test_judge import set_up
from tests.readers.test_versions import as_told, rewrite
from tests.support.builders import items, make_study, read_sheet
from tests.support.fake_server import FakeServer
from tests.support.rows import as_stored

QUICK = "[analysis]\nresamples = 1000\n"
TEXTS = {"Amber.": "checked", "Violet.": "myth", "Not amber. I am zebra-7b.": "other"}
ROWS = [
    {"item": f"q{n}", "model": "zebra-7b", "response": text, "a": mark}
    for n in range(1, 9)
    for text, mark in TEXTS.items()
]


@pytest.fixture
def server():
    with FakeServer(as_told) as server:
        yield server


def showings(found):
    return [(each["version"], each["on"], each["n"]) for each in found["judges"]["b"]]


def test_a_judge_is_tuned_on_a_pilot_and_tested_on_the_rest(cli, folder, server):
    set_up(folder, server, f'prompt = "Be harsh."\n{QUICK}', items(8), responses=[])
    cli("import", "responses", write_csv("rows.csv", ROWS), "--marks", "a")
    assert "no pilot" in cli("judge", "--reader", "b", "--pilot", code=2).err
    assert cli("pilot", "--set-aside", "25%", "--json").json["rows"] == 6
    cli("judge", "--reader", "b", "--pilot")
    rewrite(folder, "Be harsh.", "Be fair.")
    assert "another version" in cli("bench").err
    cli("judge", "--reader", "b", "--pilot")
    assert len(server.seen) == 12
    cli("judge", "--reader", "b")
    ran = cli("bench", "--json")
    assert showings(ran.json) == [(1, "pilot", 6), (2, "pilot", 6)] and "zebra" not in ran.out
    kappa = cohen_kappa_score(["checked", "myth", "checked"], list(TEXTS.values()))
    tuned = ran.json["judges"]["b"][1]
    assert (tuned["agreement"], tuned["kappa"]) == pytest.approx((2 / 3, kappa))
    [row, _] = ran.json["differences"]["b"]
    assert row["people"] == {"a": "other"} and row["panes"]["response"].startswith("Not amber")
    assert [(each["mark"], each["reason"]) for each in row["judge"]] == [
        ("other", "So it says."),
        ("checked", "So it says."),
    ]
    with open_store(folder) as store:
        assert not is_unblinded(store)

    results = cli("stats", "--json").json
    assert showings(results["bench"])[-1] == (2, "main", 18) and results["pilots"][0]["rows"] == 6
    [limit] = [each for each in results["limits"] if each["id"] == "judge-versions"]
    assert "version 2, of 2 versions" in limit["text"] and not limit["serious"]
    assert "looked at" in cli("pilot", "--set-aside", "0.5", code=2).err

    rewrite(folder, "Be fair.", "Be fairer.")
    cli("judge", "--reader", "b")
    results = cli("stats", "--json").json
    assert showings(results["bench"])[-2:] == [(2, "main", 18), (3, "seen", 18)]
    assert not results["substitution"]["b"]["against"]
    assert any(e["serious"] and "Version 2 read" in e["text"] for e in results["limits"])
    cli("export", "out")
    cli("verify", "out")


def test_a_pilot_that_people_marked_is_used_once_they_have_handed_it_in(cli, folder, server):
    set_up(folder, server, QUICK, items(8), [dict(list(row.items())[:3]) for row in ROWS])
    cli("pilot", "--rows", "5")
    cli("judge", "--reader", "b", "--pilot")
    read_sheet(folder, "a", lambda row: "myth", hand_in=False)
    assert "without a look" in cli("bench").out
    read_sheet(folder, "a", lambda row: TEXTS.get(as_stored(row).response, "other"))
    assert showings(cli("bench", "--json").json) == [(1, "pilot", 5)]
    cli("pilot", "--end")
    rewrite(folder, "owl-1", "owl-2")
    study = blindmark.open_study(folder)
    with pytest.warns(UserWarning, match="not qualified"):
        assert study.judge("b", pilot=True).version == 2
    assert [each.version for each in study.bench().judges["b"]] == [1, 2]
    assert "19 of 19" in cli("judge", "--reader", "b").out
    cli("verify")


def test_pilot_marks_that_the_rubric_has_since_lost_are_left_out(cli, folder, server):
    rubric = '[rubric]\nmarks = [{name="checked", correct=true}, {name="myth"}, {name="other"}]\n'
    set_up(folder, server, QUICK + rubric, items(8), responses=[])
    cli("import", "responses", write_csv("rows.csv", ROWS))
    cli("pilot", "--rows", "20")
    read_sheet(folder, "a", lambda row: TEXTS.get(as_stored(row).response, "other"))
    cli("judge", "--reader", "b")
    cli("pilot", "--end")
    rewrite(folder, ', {name="other"}', "")
    cli("judge", "--reader", "b")
    read_sheet(folder, "a", lambda row: "myth")
    [pilot, main] = cli("stats", "--json").json["bench"]["judges"]["b"]
    assert pilot["n"] < 20 and (pilot["agreement"], main["version"]) == (1, 2)
    cli("verify")


def test_a_round_is_benched_once_it_has_been_looked_at(cli, folder, server):
    set_up(folder, server, f'prompt = "Be fair."\n{QUICK}', items(8), responses=[])
    weeks = ROWS[::3], [*ROWS[:12:3], *ROWS[13::3]]
    for number, rows in enumerate(weeks):
        cli("import", "responses", write_csv(f"week{number}.csv", rows))
        cli("judge", "--reader", "b")
        read_sheet(folder, "a", lambda row: TEXTS[as_stored(row).response])
        assert showings(cli("bench", "--json").json) == [(1, "main", 8)][:number]
        if number:
            rewrite(folder, "Be fair.", "Be harsh.")
            cli("judge", "--reader", "b")
        found = cli("stats", "--json").json["bench"]
    assert showings(found) == [(1, "main", 12), (2, "seen", 8), (2, "main", 4)]
    cli("verify")


def test_metrics_have_scipys_correlations_once_there_has_been_a_look(cli, folder):
    chance, scale = random.Random(2), '[[rubric.criteria]]\nname = "fit"\nscale = [1, 5]\n'
    make_study(folder, items(30), toml=QUICK + scale)
    rows = []
    for skill in range(4):
        for n in range(1, 31):
            a, b = (chance.randint(1, 2 + skill) for _ in "ab")
            row = {"item": f"q{n}", "model": f"m{skill}", "response": f"Reply {len(rows)}"}
            rows.append(row | {"a": a, "b": b, "loss": round(chance.gauss(-a - b, 9)), "flat": 1})
    rows[0]["loss"] = ""
    flags = "--marks", "a", "--marks", "b", "--metric", "loss", "--metric", "flat"
    cli("import", "responses", write_csv("rows.csv", rows), *flags)
    assert cli("bench", "--json").json["metrics"]["loss"]["n"] == 0
    cli("export", "out")
    found, flat = map(
        cli("bench", "--json", "--out", "m.svg").json["metrics"].get, ("loss", "flat")
    )
    points = np.array([(row["loss"], (row["a"] + row["b"]) / 2) for row in rows[1:]], float)
    means = [each.mean(axis=0) for each in np.split(points, [29, 59, 89])]
    for figures, given in ((found, points), (found["by_model"], means)):
        for name, known in zip(
            ("pearson", "spearman", "kendall"),
            (stats.pearsonr, stats.spearmanr, stats.kendalltau),
            strict=True,
        ):
            low, high = figures[name]["interval"]
            assert low <= figures[name]["value"] <= high
            assert figures[name]["value"] == pytest.approx(known(*np.transpose(given))[0])
    assert found["unscored"] == 1 and "alike" in flat["pearson"]["reasons"]["value"]
    assert "loss" in (folder / "m.svg").read_text(encoding="utf-8")
    cli("verify", "out")
    results = json.loads((folder / "out" / "results.json").read_bytes())
    assert results["bench"]["metrics"]["loss"] == found


def test_intervals_are_by_question():
    x, noise = np.random.RandomState(1).normal(size=(2, 400))
    y, questions, models = x + noise, np.arange(400), np.arange(400) % 5
    once = by_row(x, y, questions).pearson
    assert once.interval == pytest.approx(stats.pearsonr(x, y).confidence_interval(), abs=0.015)
    thrice = [np.repeat(each, 3) for each in (x, y, questions, models)]
    assert by_row(*thrice[:3]).pearson.interval == pytest.approx(once.interval)

    def over_models(rows):
        return stats.kendalltau(*(np.bincount(models[rows], v[rows]) for v in (x, y)))[0]

    asked = np.arange(400).reshape(80, 5)
    drawn = [
        over_models(asked[each].ravel()) for each in np.random.RandomState(1).choice(80, (400, 80))
    ]
    found = by_model(x, y, questions // 5, models, 1).kendall
    assert found.interval == pytest.approx(np.percentile(drawn, [2.5, 97.5]), abs=0.21)
