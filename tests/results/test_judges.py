"""A judge on every row and a person on a sample, through the commands."""

import json
import random

import pytest

from tests.conftest import write_csv
from tests.support.builders import items, make_study
from tests.support.criteria import answer_sheet, issued
from tests.support.rows import as_stored

TOML = 'readers = ["ann", "gpt"]\nask = ["OPEN"]\n[analysis]\nresamples = 1000\n'
SCALE = '[[rubric.criteria]]\nname = "mark"\nscale = [1, 5]\n'


def drawn(marks=("myth", "checked")):
    """Two models, right 80% and 40% of the time. The judge errs a fifth of the time."""
    chance = random.Random(4)
    rows = []
    for model, skill in (("gpt-4o", 0.8), ("llama-3", 0.4)):
        for n in range(1, 301):
            right = chance.random() < skill
            judged = right != (chance.random() < 0.2)
            response = f"{marks[right]} {len(rows)}" + " and more" * (n % 3)
            row = {"id": f"r{len(rows)}", "item": f"q{n}", "model": model, "response": response}
            rows.append(row | {"gpt": marks[judged], "truth": marks[right]})
    return rows


def judged(cli, folder, toml=TOML, rows=None):
    make_study(folder, items(300), toml=toml)
    rows = rows or drawn()
    file = write_csv("rows.csv", rows)
    cli("import", "responses", file, "--marks", "gpt", "--judge", "gpt=gpt-4")
    return rows


def read_sample(folder, share=0.25, hand_in=True):
    issued(folder, "ann", share)
    answer_sheet(folder, "ann", lambda row: {"mark": as_stored(row).response.split()[0]}, hand_in)


def import_sample(cli, rows, *flags):
    marks = [{"id": row["id"], "reader": "ann", "mark": row["truth"]} for row in rows[::4]]
    cli("import", "marks", write_csv("marks.csv", marks), *flags)


def test_a_drawn_sample_leads_the_results_and_verifies(cli, folder):
    rows = judged(cli, folder)
    read_sample(folder)
    results = cli("stats", "--json").json
    found, truth = results["assisted"]["ann"], sum(r["truth"] == "checked" for r in rows) / 600
    assert (found["judge"], found["labelled"], found["unlabelled"]) == ("gpt", 150, 450)
    assert found["interval"][0] < truth < found["interval"][1] and found["worth"] > 150
    assert "second-read-pending" not in [limit["id"] for limit in results["limits"]]
    against = results["substitution"]["gpt"]["against"]["ann"]
    assert against["sensitivity"]["n"] + against["specificity"]["n"] == 150
    assert against["own_family"]["n"] + against["own_family"]["others"] == 150
    shown = " ".join(cli("stats").out.split())
    assert 0 < shown.index("Had ann marked all 600") < shown.index("sensitivity")
    cli("report", "report.md")
    assert "PPI++" in (folder / "report.md").read_text(encoding="utf-8").replace("\\", "")
    cli("export", "out")
    cli("verify", "out")


def test_an_imported_sample_counts_only_once_declared(cli, folder):
    rows = judged(cli, folder)
    import_sample(cli, rows)
    found = cli("stats", "--json").json["assisted"]["ann"]
    assert found["value"] is None and "--random-sample" in found["reasons"]["value"]
    assert "On their own 150 rows" in " ".join(cli("stats").out.split())
    table = cli("table", "--assist", "gpt", "--json").json
    assert all(cell["readings"]["ann"]["weight"] is None for cell in table["cells"])
    assert sum("--random-sample" in note for note in table["notes"]) == 1
    import_sample(cli, rows, "--random-sample")
    results = cli("stats", "--json").json
    assert results["assisted"]["ann"]["weight"] > 0
    assert "declared-sample" in [limit["id"] for limit in results["limits"]]


def test_a_sample_chosen_by_the_judges_marks_gets_no_figure(cli, folder):
    rows = judged(cli, folder)
    passed, failed = ([r for r in rows if r["gpt"] == mark] for mark in ("checked", "myth"))
    chosen = passed[:30] + failed[:99]
    marks = [{"id": row["id"], "reader": "ann", "mark": row["truth"]} for row in chosen]
    cli("import", "marks", write_csv("marks.csv", marks), "--random-sample")
    found = cli("stats", "--json").json["assisted"]["ann"]
    assert found["value"] is None and "too unlike" in found["reasons"]["value"]
    cli("verify")


def test_a_metric_assists_as_a_judge_with_the_same_say_does(cli, folder):
    rows = judged(cli, folder)
    scores = [row | {"errors": 3 if row["gpt"] == "checked" else 40} for row in rows]
    cli("import", "responses", write_csv("scores.csv", scores), "--metric", "errors")
    import_sample(cli, rows, "--random-sample")
    for command, listed in (("table", "cells"), ("versus", "pairs")):
        by_judge, by_metric = (
            cli(command, "--assist", name, "--json").json[listed][0] for name in ("gpt", "errors")
        )
        assert by_metric["interval"] == pytest.approx(by_judge["interval"])
    assert by_metric["interval"] != cli("versus", "--json").json["pairs"][0]["interval"]


def test_a_metric_that_comes_after_the_sample_was_seen_assists_nothing(cli, folder):
    def cell(name):
        return cli("table", "--assist", name, "--json").json["cells"][0]["readings"]["ann"]

    rows = [row | {"score": len(row["gpt"])} for row in judged(cli, folder)]
    cli("import", "responses", write_csv("scores.csv", rows), "--metric", "early=score")
    import_sample(cli, rows, "--random-sample")
    assert cell("early")["weight"] > 0
    cli("import", "responses", "scores.csv", "--metric", "late=score")
    assert cell("early")["weight"] > 0
    assert cell("late")["weight"] is None and cell("late")["value"] == cell("late")["own"]["value"]
    assert "used to tune late" in " ".join(cli("table", "--assist", "late").out.split())
    cli("verify")


def test_an_unfinished_sample_or_one_read_after_a_look_is_refused(cli, folder):
    judged(cli, folder)
    read_sample(folder, hand_in=False)
    assert (
        "not finished"
        in cli("stats", "--early", "--json").json["assisted"]["ann"]["reasons"]["value"]
    )
    read_sample(folder, 0.5)
    assert "could be seen" in cli("stats", "--json").json["assisted"]["ann"]["reasons"]["value"]


def test_a_judge_that_marks_after_the_sample_was_seen_is_refused(cli, folder):
    make_study(folder, items(300), toml=TOML)
    cli("import", "responses", write_csv("rows.csv", drawn()))
    read_sample(folder)
    cli("stats", "--early")
    cli("import", "responses", "rows.csv", "--marks", "gpt", "--judge", "gpt=gpt-4")
    assert "tune" in cli("stats", "--json").json["assisted"]["ann"]["reasons"]["value"]


@pytest.mark.parametrize(
    ("toml", "marks", "unit"), [("", ("myth", "checked"), 1), (SCALE, "15", 4)]
)
def test_tables_and_comparisons_are_assisted(cli, folder, toml, marks, unit):
    import_sample(cli, judged(cli, folder, TOML + toml, drawn(marks)), "--random-sample")
    cells = [cell["readings"] for cell in cli("table", "--assist", "GPT", "--json").json["cells"]]
    assert [list(each) for each in cells] == [["ann"]] * 2
    first, second = (each["ann"] for each in cells)
    assert first["labelled"] == 75 and first["se"] < first["own"]["se"]
    [pair] = cli("versus", "--assist", "gpt", "--json").json["pairs"]
    margin = pair["readings"]["ann"]
    assert (pair["call"], margin["questions"]) == ("higher", 300)
    assert margin["gap"] == pytest.approx(first["value"] - second["value"])
    assert margin["interval"][0] < 0.4 * unit < margin["interval"][1]
    assert "not a model reader" in cli("table", "--assist", "ann", code=2).err


def test_power_outside_a_study(cli, folder):
    assert cli("power", "--gap", 0.03, "--variance", 1 / 9, "--json").json["questions"] == 969
    assert "6.6 points" in cli("power", "--questions", 200, "--variance", 1 / 9).out
    width = ("power", "--rate", 0.5, "--agreement", 0.85, "--rows", 1500, "--width")
    assert cli(*width, 0.05, "--json").json["marks"] == 225
    assert "only ± 2.5 points" in cli(*width, 0.01).out
    assert "assumed" in cli("power", "--gap", 0.1).out
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    "options",
    ["", "--gap 0", "--gap 5", "--gap nan", "--questions 1", "--gap 0.1 --variance 0",
     "--gap 0.1 --width 0.1", "--width 0.1 --rate 70"],
)  # fmt: skip
def test_an_impossible_plan_gets_a_reason(cli, folder, options):
    assert "Error" in cli("power", *options.split(), code=2).err


def test_power_uses_no_mark_before_unblinding_and_is_no_look(cli, folder):
    import_sample(cli, judged(cli, folder), "--random-sample")
    for _ in range(2):
        known = cli("power", "--width", 0.06, "--json").json["known"]
        assert (known["rows"], known["rate"], known["variance"]) == (600, 0.5, None)
    found = cli("stats", "--json").json["assisted"]["ann"]
    known = cli("power", "--width", 0.06, "--json").json["known"]
    assert known["rate"] == pytest.approx(found["own"]["value"]) and 0.7 < known["agreement"] < 0.9


def test_power_on_four_options(cli, four_options):
    cli("import", "responses", "responses.csv")
    assert "choices" in json.dumps(cli("power", "--json").json["known"]["sources"])
    cli("import", "marks", "marks.csv")
    flips = [each["flip"] for each in cli("stats", "--json").json["readings"].values()]
    found = cli("power", "--json").json
    assert found["questions"] == 44
    assert found["gap"] == pytest.approx(2.801585 * max(flip["se"] for flip in flips))
