"""Graded preferences and long scales, from a sheet or a file to the figures and the export."""

import json
import shutil

import pytest
from sklearn.metrics import cohen_kappa_score

import blindmark
from blindmark.proof.verifier import checks
from blindmark.rubric.rubric import Rubric, Written
from blindmark.runner.verdicts import read_verdict
from blindmark.study.judges import instructions
from tests.conftest import write_csv
from tests.support.criteria import answer_sheet, replies, study_of
from tests.support.screens import pair

QUICK = "[analysis]\nresamples = 200\n"
GRADED = f"""{QUICK}
[[rubric.criteria]]
name = "faults"
ticks = ["both bad"]

[[rubric.criteria]]
name = "complete"
prefer = 2

[[rubric.criteria]]
name = "clear"
prefer = 1
tie = false
"""
SLID = f'{QUICK}[[rubric.criteria]]\nname = "quality"\nscale = [0, 100]\n'
GIVEN = {"a": [-2, -1, 0, 1, 2, -2, -1, 2], "b": [-1, -1, 1, 1, 2, -2, 0, 1]}


def faults_in(cli, folder):
    cli("export", folder / "out")
    verdicts = cli("verify", "--json", code=None).json, checks.verify_export(folder / "out")
    return [fault for each in verdicts for check in each["checks"] for fault in check["faults"]]


def rows_of(reader, turned=False):
    x, y = "ba" if turned else "ab"
    return [
        {"question": f"Why {n}?", f"model_{x}": "x", f"model_{y}": "y", "reader": reader}
        | {f"response_{x}": f"By x, {n}", f"response_{y}": f"By y, {n}"}
        | {"complete": -grade if turned else grade, "clear": x if n < 6 else y}
        | {"faults": "both bad" if n < 2 else "none"}
        for n, grade in enumerate(GIVEN[reader])
    ]


@pytest.fixture
def graded(cli, folder):
    (folder / "study.toml").write_text(GRADED)
    cli("import", "pairs", write_csv("a.csv", rows_of("a")))
    return folder


def test_each_criterion_has_its_own_figures_whichever_way_round_a_file_has_a_pair(cli, graded):
    cli("import", "marks", write_csv("b.csv", rows_of("b", turned=True)))
    found = cli("stats", "--json").json
    complete, clear, faults = (found["criteria"][name] for name in ("complete", "clear", "faults"))
    kappa = cohen_kappa_score(*GIVEN.values(), labels=range(-2, 3), weights="linear")
    assert complete["agreement"]["kappa"] == pytest.approx(kappa)
    assert complete["readings"]["a"]["models"]["x"]["win_rate"] == 4.5 / 8
    assert complete["readings"] == found["preference"]["readings"]
    assert (clear["average"]["models"]["x"]["win_rate"], clear["agreement"]["weights"]) == (
        0.75,
        None,
    )
    assert (faults["average"]["n"], faults["average"]["value"]) == (8, 0.25)
    cells = cli("table", "--criterion", "clear", "--json").json["cells"]
    assert [each["span"] for each in cells] == [[0.75, 0.75], [0.25, 0.25]]
    assert "favours neither side" in cli("versus", "--criterion", "faults", code=None).err
    assert "Win rate on each criterion" in cli("stats").out
    assert faults_in(cli, graded) == []


def test_an_export_of_pairs_comes_back_with_every_answer(cli, graded):
    cli("import", "marks", write_csv("b.csv", rows_of("b")))
    cli("export", "out")
    (graded / "again").mkdir()
    shutil.copy("out/study.toml", "again")
    shutil.copy("out/items.csv", "again")
    cli("-C", "again", "import", "responses", graded / "out" / "responses.csv")
    both = ("--marks", "a=verdict:a", "--marks", "b=verdict:b")
    cli("-C", "again", "import", "pairs", graded / "out" / "pairs.csv", *both)
    first, second = (blindmark.open_study(at).pairs() for at in (graded, graded / "again"))
    assert first["answer:complete:b"].tolist()[:3] == ["a", "a", "b"]
    assert first.filter(like="answer:").equals(second.filter(like="answer:"))


@pytest.mark.parametrize(
    ("criterion", "mark"), [("complete", "3"), ("complete", "much left"), ("clear", "tie")]
)
def test_a_grade_that_is_not_on_offer_refuses_the_file(cli, graded, criterion, mark):
    rows = rows_of("b")
    rows[2][criterion] = mark
    refused = cli("import", "marks", write_csv("b.csv", rows), code=None)
    assert refused.code and "row 4" in refused.err and "below 0 for a" in refused.err


def test_one_shuffle_is_undone_for_every_criterion_in_a_pilot_and_after(cli, folder):
    study_of(folder, GRADED, replies(n=12))

    def by_model(row):
        zebra, yak = ("left", "right")[:: 1 if "Answer 0" in row.panes[-2].text else -1]
        return {"complete": f"much {zebra}", "clear": yak, "faults": ("both bad",)}

    cli("pilot", "--rows", 4)
    for command in (("pilot", "--end"), ("status",)):
        for reader in "ab":
            cli("collect", answer_sheet(folder, reader, by_model))
        cli(*command)
    found = cli("stats", "--json").json
    assert [each["rate"] for each in found["pilots"][0]["criteria"].values()] == [1, 1]
    for name, rate in (("complete", 1), ("clear", 0)):
        reading = found["criteria"][name]["readings"]["b"]
        assert reading["models"]["zebra"]["win_rate"] == rate
        assert reading["position"]["first"] and reading["position"]["second"]
    cli("report", "report.html")
    assert faults_in(cli, folder) == []


def test_a_judge_is_told_the_grades_and_the_range_and_held_to_them():
    rubric = Rubric(written=(Written("complete", prefer=2), Written("sure", scale=(0, 100))))
    told = instructions(rubric)
    assert "two responses" in told and '"much right"' in told
    assert "from 0 to 100" in told and '"57"' not in told

    def read(complete, sure):
        reply = json.dumps({"complete": complete, "sure": sure})
        return read_verdict(reply, pair(1, "One.", "Two."), rubric)

    assert read("Much left", 57).answers == {"complete": "much left", "sure": "57"}
    assert read("a", 57) is None and read("tie", 101) is None


def test_numbers_from_0_to_100_give_a_mean_and_a_weighted_kappa(cli, folder):
    rows = replies(n=4)
    study_of(folder, SLID, rows)
    given = {"a": [0, 35, 70, 100, 82, 9, 55, 61], "b": [10, 30, 88, 100, 75, 20, 41, 61]}
    marks = [
        {"id": row["id"], "a": a, "b": b} for row, a, b in zip(rows, *given.values(), strict=True)
    ]
    off = write_csv("off.csv", [*marks[:7], marks[7] | {"b": 101}])
    assert "row 9" in cli("import", "marks", off, code=None).err
    cli("import", "marks", write_csv("marks.csv", marks))
    found = cli("stats", "--json").json["criteria"]["quality"]
    assert found["span"] == [sum(each) / 8 for each in given.values()]
    kappa = cohen_kappa_score(*given.values(), labels=range(101), weights="linear")
    assert found["agreement"]["kappa"] == pytest.approx(kappa)
    assert "8.1 apart" in " ".join(cli("stats").out.split())
    assert faults_in(cli, folder) == []
