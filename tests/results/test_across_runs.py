import csv
from itertools import product

import pytest
from scipy.stats import fisher_exact

from tests.support.builders import add_marks, add_responses, items, make_study, read_sheet
from tests.support.teams import team

ROTATED = [{**item, "id": f"n{item['id']}", "question": f"New {item['id']}?"} for item in items(4)]


def open_run(folder, right, bank=None, right_for_b=None, toml="", readers="ab", **columns):
    """One answer to each item, of which the first `right` are marked checked."""
    bank = bank or items(30)
    rows = [{"id": f"r{n}", "item": item["id"], "response": "x"} for n, item in enumerate(bank)]
    make_study(folder, bank, [row | columns for row in rows], toml)
    counts = dict(zip(readers, (right, right_for_b or right), strict=True))
    add_marks(
        folder,
        [
            {"id": f"r{n}", "reader": reader, "mark": "checked" if n < counts[reader] else "myth"}
            for reader in counts
            for n in range(len(bank))
        ],
    )
    return folder


def series(folder, *scores):
    return [open_run(folder / f"run{n}", right) for n, right in enumerate(scores, 1)]


@pytest.mark.parametrize(
    ("right", "call", "p"), [(22, "slipped", 0.031), (23, "no change detected", 0.065)]
)
def test_22_of_30_after_108_of_120_has_slipped_and_23_has_not(cli, folder, right, call, p):
    runs = series(folder, 27, 27, 27, 27, right)
    model = cli("trend", *runs, "--json").json["models"]["m1"]
    reading = model["readings"]["a"]
    assert (model["call"], round(reading["p"], 3)) == (call, p)
    assert (reading["slipped_at"], reading["improved_at"]) == (22, None)
    assert [flip["item"] for flip in model["flipped"]] == [f"q{n}" for n in range(right + 1, 28)]
    out = cli("trend", *runs).out
    assert "No score could have been called improved" in out
    assert "the same" not in out


def test_a_fall_inside_the_baseline_swing_is_not_called(cli, folder):
    assert fisher_exact([[21, 9], [110, 10]]).pvalue < 0.05
    model = cli("trend", *series(folder, 30, 22, 29, 29, 21), "--json").json["models"]["m1"]
    assert model["call"] == "no change detected"
    assert model["readings"]["a"]["swing"] == pytest.approx(8 / 30)


def test_a_rise_is_called_improved(cli, folder):
    model = cli("trend", *series(folder, 12, 13, 25), "--json").json["models"]["m1"]
    assert (model["call"], model["could_improve"]) == ("improved", True)


def test_readings_that_differ_are_split_even_under_new_names(cli, folder):
    last = open_run(folder / "last", 22, None, 23, 'readers = ["x", "y"]', "xy")
    model = cli("trend", *series(folder, 27, 27, 27, 27), last, "--json").json["models"]["m1"]
    assert model["call"] == "readers split"
    assert list(model["readings"]) == ["a/x", "b/y"]


def test_only_unchanged_questions_count_and_changes_are_noted(cli, folder):
    bank = [*items(25), {**items(26)[25], "checked": "gold"}, *ROTATED]
    last = open_run(folder / "last", 25, bank, toml="seed = 9")
    trend = cli("trend", *series(folder, 30, 30), last, "--json").json
    assert trend["models"]["m1"]["readings"]["a"]["runs"][-1]["n"] == 25
    assert trend["models"]["m1"]["call"] == "no change detected"
    assert trend["changes"][-1]["items"]["rekeyed"] == ["q26"]
    assert trend["changes"][-1]["plan"] == ["seed: 1 → 9"]
    assert "4 items rotated in last" in trend["warnings"][0]


def test_a_renumbered_bank_is_matched_by_its_questions(cli, folder):
    bank = [{**item, "id": f"q{30 - n}"} for n, item in enumerate(items(30))]
    trend = cli("trend", *series(folder, 20, 20), open_run(folder / "z", 20, bank), "--json").json
    assert len(trend["shared_items"]) == 30
    assert trend["models"]["m1"]["flipped"] == []


def test_a_change_of_served_model_is_noted(cli, folder):
    runs = [open_run(folder / n, 9, served_model=m) for n, m in zip("xyz", "112", strict=True)]
    assert cli("trend", *runs, "--json").json["changes"][-1]["served"] == ["m1, served as: 1 → 2"]


def test_the_page_has_a_chart_and_no_sealed_question(cli, folder):
    bank = [{**item, "tags": "sealed"} for item in items(30)]
    runs = [*series(folder, 27, 27), open_run(folder / "last", 20, bank)]
    cli("trend", *runs, "--html", "trend.html")
    page = (folder / "trend.html").read_text()
    assert "<svg" in page
    assert "[sealed question]" in page
    assert "What colour" not in page


def test_no_run_is_unblinded_while_one_is_held_back(cli, folder):
    runs = [*series(folder, 27, 27), make_study(folder / "last", items(1))]
    add_responses(runs[-1], [{"item": "q1", "response": "x"}])
    assert "last: Results are held back" in cli("trend", *runs, code=1).err
    assert not cli("-C", runs[0], "status", "--json").json["unblinded"]


def test_a_trend_needs_three_runs(cli, folder):
    assert "blindmark compare" in cli("trend", *series(folder, 27, 27), code=2).err


def arm(folder, wrong, *, leaked=False, failed=(), toml=""):
    """38 items, two models, three repetitions. `wrong` has each model's misses by repetition."""
    fields = ("checked", "myth", "distractor_1", "distractor_2")
    bank = [
        item | {field: f"w{n:02}{at}" for at, field in enumerate(fields)}
        for n, item in enumerate(items(38))
    ]
    bank = [item | {"checked": item["checked"] + "…" * leaked} for item in bank]
    rows = []
    for model, misses in wrong.items():
        for repetition, missed in enumerate(misses, 1):
            for n, item in enumerate(bank):
                options = [item[field] for field in fields]
                turn = (n + repetition) % 4
                shown = options[turn:] + options[:turn]
                row = {f"option_{at}": text for at, text in enumerate(shown, 1)}
                row["response"] = str(shown.index(options[n < missed]) + 1)
                if (model, repetition, item["id"]) in failed:
                    row |= {"status": "bad_request", "response": ""}
                rows.append({"item": item["id"], "model": model, "condition": "A", **row})
    return make_study(folder, bank, rows, toml)


def test_1_75_points_is_under_a_floor_of_2_63_and_one_item_is_not(cli, folder):
    clean = arm(folder / "clean", {"d": (3, 3, 3), "g": (2, 2, 2)})
    leaked = arm(folder / "leaked", {"d": (3, 2, 2), "g": (1, 1, 1)}, leaked=True)
    found = cli("compare", clean, leaked, "--json").json
    d, g = (found["models"][name]["A"]["a"] for name in "dg")
    figures = (d["difference"], d["noise_floor"], d["first"]["sd"], d["second"]["sd"])
    assert [round(100 * each, 2) for each in figures] == [1.75, 2.63, 0, 1.24]
    assert (d["below_noise_floor"], g["below_noise_floor"]) == (True, False)
    assert list(found["differences"]) == ["the wording of options"]
    assert found["warnings"] == []
    baselines = found["baselines"]["A"]
    assert (baselines["clean"]["score"], baselines["leaked"]["score"]) == (0.25, 1)
    assert "below the noise floor" in " ".join(cli("compare", clean, leaked).out.split())


def test_226_rows_against_228_are_named_and_never_averaged_over(cli, folder):
    wrong = {"d": (3, 3, 3), "g": (2, 2, 2)}
    thin = arm(folder / "thin", wrong, failed=[("d", 1, "q3"), ("d", 1, "q26")])
    whole = arm(folder / "whole", wrong)
    ran = cli("compare", thin, whole, "--json", code=1)
    assert "226 against 228" in ran.err
    assert ran.json["models"] == {}
    missing = [(each["arm"], each["item"], each["why"]) for each in ran.json["missing"]]
    assert missing == [("thin", "q26", "bad request"), ("thin", "q3", "bad request")]
    matched = cli("compare", thin, whole, "--matched", "--json").json["models"]["d"]["A"]["a"]
    assert (matched["rows"], matched["difference"]) == (112, 0)


def test_arms_that_differ_in_two_things_get_a_warning(cli, folder):
    first = arm(folder / "x", {"d": (1,)})
    second = arm(folder / "y", {"d": (1,)}, leaked=True, toml="seed = 2")
    assert "More than one thing differs" in cli("compare", first, second).out


def test_open_answers_are_compared_under_each_reading_on_unchanged_keys(cli, folder):
    bank = [*items(29), {**items(30)[29], "checked": "violet", "myth": "amber"}]
    first, second = open_run(folder / "x", 20), open_run(folder / "y", 22, bank, 25)
    found = cli("compare", first, second, "--json").json
    assert found["items"]["changed_keys"] == ["q30"]
    readings = found["models"]["m1"]["OPEN"]
    assert [readings[r]["difference"] for r in "ab"] == pytest.approx([2 / 29, 5 / 29])


def test_init_from_starts_the_next_run_with_the_plan_and_no_data(cli, folder):
    first = open_run(folder / "first", 27, toml="# my note\nseed = 5")
    cli("-C", first, "seal")
    cli("init", "second", "--from", first)
    assert sorted(each.name for each in (folder / "second").iterdir()) == [
        "items.csv",
        "study.toml",
    ]
    assert "# my note\nseed = 5" in (folder / "second/study.toml").read_text()
    with (folder / "second/items.csv").open() as file:
        assert list(csv.DictReader(file)) == items(30)


def test_the_rows_of_a_pilot_are_left_out_of_both_arms(cli, folder):
    for arm in "xy":
        team(folder / arm, "", n=6)
    cli("-C", "x", "pilot", "--rows", "4")
    cli("-C", "x", "pilot", "--end", "--early")
    for arm, reader in product("xy", "ab"):
        read_sheet(folder / arm, reader, lambda row: "checked")
    found = cli("compare", "x", "y", "--json").json
    assert (found["missing"], found["scored_rows"]) == ([], {"x": 8, "y": 8})


def test_runs_that_leave_out_different_replies_are_refused(cli, folder):
    for arm, rule in (("x", ""), ("y", 'leave_out = ["empty"]')):
        team(folder / arm, rule, n=2)
    assert "leave_out = []" in cli("compare", "x", "y", "--early", code=2).err
