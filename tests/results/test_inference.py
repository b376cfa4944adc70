"""The intervals and tests of whole studies."""

import subprocess
import sys

from pytest import approx

from tests.results.test_stats import chosen, mark, opened
from tests.support.builders import add_marks, fill_four_options, items, make_study

DRAWN = 0.006  # how far a figure from 20,000 draws may be from its true value


def limits(found):
    return {limit["id"] for limit in found["limits"]}


def test_the_stand_in_study(cli, four_options):
    fill_four_options(four_options)
    found = cli("stats", "--json").json
    a, b = found["readings"].values()
    assert a["accuracy"] == approx(0.740360, abs=1e-6)
    assert a["accuracy_interval"] == approx({"low": 0.680, "high": 0.779}, abs=DRAWN)
    assert (a["flip"]["mean"], b["flip"]["mean"]) == approx((0.055943, 0.055943), abs=1e-6)
    assert a["flip"]["interval"] == approx([0.003, 0.107], abs=DRAWN)
    assert b["flip"]["interval"] == approx([0.001, 0.108], abs=DRAWN)
    assert (a["flip"]["p"], b["flip"]["p"]) == approx((0.006119, 0.009401), abs=1e-6)
    assert found["agreement"]["kappa"] == approx(0.975992, abs=1e-6)
    assert found["agreement"]["interval"] == approx([0.858, 0.989], abs=DRAWN)
    assert found["agreement"]["percentile_interval"][0] > 0.94
    assert found["slots"]["p_by_question"] == approx(0.585, abs=0.015)
    assert a["hedge"]["p_by_question"] == approx(0.525101, abs=1e-6)
    assert (found["headline"]["rule"], found["headline"]["uncorrected"]) == ("both-moderate", None)
    assert not limits(found) & {"tests-disagree", "interval-disagrees", "headline-corrected"}


def test_the_usual_path_loads_no_slow_library(four_options):
    study = fill_four_options(four_options) / "study.toml"
    # The hedge table's tests are those of scipy.stats.
    study.write_text(study.read_text().replace(r"['\bunsure\b']", "[]"))
    code = (
        "import sys, blindmark; blindmark.open_study('.').results();"
        "print({'scipy.stats', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def skewed(folder, toml=""):
    """Ten models. Six questions have a gap of 0.9, and thirty one of -0.1."""
    for_each = [
        ("a" * 36 if model else "a" * 6 + "v" * 30, "m" * 6 + "c" * 30 if model else "c" * 36)
        for model in range(10)
    ]
    rows = [opened(36, model=f"m{model}") for model in range(10)]
    picks = [row for n, (each, _) in enumerate(for_each) for row in chosen(each, model=f"m{n}")]
    make_study(folder, items(36), [row for each in rows for row in each] + picks, toml)
    marks = "".join(each for _, each in for_each)
    mark(folder, [row for each in rows for row in each], a=marks, b=marks)


def test_six_questions_higher_and_thirty_lower_is_no_evidence_for_higher(cli, folder):
    skewed(folder)
    found = cli("stats", "--json").json
    a = found["readings"]["a"]
    assert (a["sign"]["p"], a["flip"]["p"]) == approx((0.000070, 0.301990), abs=1e-6)
    headline = found["headline"]
    assert (headline["rule"], headline["uncorrected"]) == ("gap-unconfirmed", "both-strong")
    assert limits(found) >= {"tests-disagree", "headline-corrected"}
    assert "would be both-strong" in " ".join(cli("stats").out.split())


def test_a_study_s_own_rule_gets_the_p_that_it_names(cli, folder):
    skewed(folder, '[[headline]]\nid = "ours"\nwhen = "highest.sign.p < 0.01"\nsay = "So."')
    found = cli("stats", "--json").json
    assert found["headline"]["rule"] == "ours" and "tests-disagree" in limits(found)


def test_a_test_and_an_interval_that_disagree_are_noted(cli, folder):
    make_study(folder, items(12), (rows := opened(12)) + chosen("a" * 12))
    mark(folder, rows, a="m" * 5 + "c" * 7, b="m" * 5 + "c" * 7)
    found = cli("stats", "--json").json
    flip = found["readings"]["a"]["flip"]
    assert flip["p"] == 2 / 2**5 and flip["interval"][0] > 0
    assert "interval-disagrees" in limits(found)


def test_a_few_rows_that_a_second_reader_marked_give_no_headline(cli, folder):
    make_study(
        folder, items(12), (rows := opened(12)) + chosen("a" * 12), 'analysis.calls = "each"'
    )
    mark(folder, rows, a="m" * 12, b="mmm" + "." * 9)
    found = cli("stats", "--json").json
    assert found["basis"] == {"rows": 3, "marked": 12, "enough": False}
    assert "only 3 of the 12" in found["headline"]["reason"]


def repeated_run(folder, wrong):
    """Twelve questions, each asked five times. The first `wrong` are always missed."""
    rows = [{"id": f"r{n}", "item": f"q{n % 12 + 1}", "response": "x"} for n in range(60)]
    make_study(folder, items(12), rows)
    marks = ["myth" if n % 12 < wrong else "checked" for n in range(60)]
    add_marks(
        folder,
        [{"id": f"r{n}", "reader": r, "mark": m} for r in "ab" for n, m in enumerate(marks)],
    )
    return folder


def test_repeats_of_one_miss_are_not_a_trend(cli, folder):
    one, four = (repeated_run(folder / name, n) for name, n in (("one", 1), ("four", 4)))
    before = [repeated_run(folder / name, 0) for name in "xy"]
    model = cli("trend", *before, one, "--json").json["models"]["m1"]
    reading = model["readings"]["a"]
    assert reading["p"] < 0.01 and reading["p_by_question"] == approx(1 / 3)
    assert (model["call"], model["could_improve"]) == ("no change detected", None)
    assert reading["slipped_at"] is None and "no score alone" in cli("trend", *before, one).out
    model = cli("trend", *before, four, "--json").json["models"]["m1"]
    assert (model["call"], model["readings"]["a"]["p_by_question"]) == ("slipped", approx(1 / 81))
