"""The figures of criteria, scales, ticks and pairs, from sheets that were really marked."""

import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import blindmark
from tests.support.criteria import CRITERIA, PREFERENCE, answer_sheet, replies, study_of
from tests.support.rows import as_stored

HELPFUL = {"a": "11225512", "b": "12215212"}
FAULTS = {
    "a": [("made up",), ("made up", "off topic"), (), ()] + [()] * 4,
    "b": [("made up",), ("off topic",), (), ("off topic",)] + [()] * 4,
}


def place(response):
    """Of "Answer M.I" among two models' answers to four questions."""
    model, item = response.split()[1].split(".")
    return 4 * int(model) + int(item) - 1


def rag(folder, toml=CRITERIA):
    study_of(folder, toml, replies(n=4))
    for reader in "ab":

        def answers(row, reader=reader):
            at = place(as_stored(row).response)
            given = {"correct": "Yes" if at < 6 else "No", "helpful": HELPFUL[reader][at]}
            given["faults"] = FAULTS[reader][at]
            return {name: each for name, each in given.items() if f'"{name}"' in toml}

        answer_sheet(folder, reader, answers)
    return blindmark.open_study(folder)


def test_each_criterion_has_its_figures_and_agreement(folder):
    study = rag(folder)
    results = study.results()
    correct, helpful, faults = results.criteria.values()
    assert correct.span == (0.75, 0.75) and correct.agreement == results.agreement
    assert (helpful.readings["a"].value, helpful.marks["5"].span) == (2.375, (0.125, 0.25))
    assert (helpful.agreement.kappa, helpful.agreement.alpha) == approx(
        (0.555556, 0.649038), abs=1e-6
    )
    assert faults.span == (0.25, 0.375) and faults.agreement.agreed == 6
    assert faults.agreement.disagreements[0].marks == {"a": "made up; off topic", "b": "off topic"}
    made_up = faults.ticks["made up"]
    assert made_up.span == (0.125, 0.25)
    assert made_up.agreement.kappa == approx(cohen_kappa_score([1, 1] + [0] * 6, [1] + [0] * 7))
    assert {each.id for each in helpful.agreement.disagreements} <= results.quotes.keys()
    means = {cell.by["model"]: cell.span for cell in study.table(criterion="Helpful").cells}
    assert means == {"yak": (2.5, 3.25), "zebra": (1.5, 1.5)}
    assert study.table(rate="off topic").cells[1].span == (0.25, 0.5)
    assert study.table(criterion="faults", rate="none").cells[0].span == (1, 1)
    [pair] = study.versus(criterion="helpful").pairs
    assert pair.span == (1, 1.75) and "+1.00 to +1.75" in pair.sentence


def test_weights_are_for_scales_where_a_rubric_has_any(folder):
    results = rag(folder, f'[analysis]\nweights = "quadratic"\n{CRITERIA}').results()
    assert results.criteria["helpful"].agreement.kappa == approx(0.666667, abs=1e-6)
    assert results.agreement.weights is None


@pytest.mark.parametrize(
    ("criterion", "span"),
    [
        ('"helpful"\nscale = [1, 5]', (2, 2.375)),
        ('"faults"\nticks = ["made up", "off topic"]', (0.25, 0.375)),
    ],
)
def test_a_scale_or_ticks_may_be_the_main_criterion(cli, folder, criterion, span):
    study = rag(folder, f"[[rubric.criteria]]\nname = {criterion}")
    results = study.results()
    assert study.table("condition").cells[0].span == span
    assert results.span["accuracy"] is None and len(results.by_model.cells) == 2
    assert "right" not in cli("stats").out


def test_a_rule_may_name_a_criterion_or_a_rate(folder):
    when = "lowest.criteria.helpful.value == 2 and a.rates.wrong.high > 0.25"
    rule = f'[rates]\nwrong = ["No"]\n[[headline]]\nid = "ours"\nwhen = "{when}"\nsay = "So."'
    headline = rag(folder, f"{CRITERIA}\n{rule}").results().headline
    assert (headline.rule, headline.ends) == ("ours", None)
    toml = folder / "study.toml"
    toml.write_text(toml.read_text().replace("criteria.helpful", "criteria.helpfull"))
    with pytest.raises(blindmark.BlindmarkError, match=r"criteria\.helpful\.value"):
        blindmark.open_study(folder)


def test_the_built_in_headline_compares_two_conditions_on_a_scale(folder):
    long = [
        row | {"id": f"{row['id']}+", "response": "Long"} for row in replies(["yak"], 8, "LONG")
    ]
    toml = 'rubric = "helpfulness"\n[analysis]\npaired = ["LONG", "OPEN"]'
    study_of(folder, toml, replies(["yak"], 8) + long)
    for reader in "ab":
        answer_sheet(
            folder,
            reader,
            lambda row: {"helpful": "4" if as_stored(row).response == "Long" else "2"},
        )
    results = blindmark.open_study(folder).results()
    gap = results.criteria["helpful"].gaps["a"]
    assert (results.headline.rule, gap.mean, gap.p) == ("both-strong", 2, 2 / 2**8)


def earlier_model(row):
    """The first model always wins, but for the third's wins on question 1."""
    left, right = (pane.text.split()[1] for pane in row.panes if pane.side)
    return {"mark": "left" if (left < right) != left.endswith(".1") else "right"}


def test_pairs_are_counted_with_the_shuffle_undone(folder):
    study_of(folder, PREFERENCE, replies(("x", "y", "z"), n=8))
    answer_sheet(folder, "a", earlier_model)
    seen = []
    answer_sheet(folder, "b", lambda row: seen.append(earlier_model(row)) or {"mark": "left"})
    study = blindmark.open_study(folder)
    results = study.results()
    a, b = results.preference.readings.values()
    assert {name: each.win_rate for name, each in a.models.items()} == {
        "x": 7 / 8,
        "y": 0.5,
        "z": 1 / 8,
    }
    assert a.models["x"].strength == -a.models["z"].strength > 0 == a.models["y"].strength
    assert (b.position.first, b.position.p) == (24, 2 / 2**8)
    assert results.agreement.agreed == seen.count({"mark": "left"})
    assert results.second_reading.unread == 0
    assert any("Reader b favoured the side shown first" in each.text for each in results.limits)
    for name, (low, high) in results.preference.envelope.items():
        assert low <= min(each.models[name].win_rate for each in (a, b)) <= high
    assert [cell.readings["a"].value for cell in study.table().cells] == [7 / 8, 0.5, 1 / 8]
    margin = study.versus("z", "x").pairs[0].readings["a"]
    assert (margin.questions, margin.gap) == (8, -0.75)
    for options, message in (
        ({"by": "tag"}, "must be a half"),
        ({"rate": "tie"}, "one of: win rate"),
    ):
        with pytest.raises(blindmark.BlindmarkError, match=message):
            study.table(**options)


def scaled_run(folder, helpful, faults=()):
    study_of(folder, CRITERIA, replies(("zebra",), n=12))
    for reader in "ab":
        given = {"correct": "Yes", "helpful": helpful, "faults": faults}
        answer_sheet(folder, reader, lambda row, given=given: given)
    return folder


def test_runs_are_compared_on_any_criterion(cli, folder):
    runs = [scaled_run(folder / name, "4") for name in "xy"]
    runs.append(scaled_run(folder / "z", "2", ("made up",)))

    def gap(*flags):
        found = cli("compare", *runs[1:], *flags, "--json").json
        return found["models"]["zebra"]["OPEN"]["a"]["difference"]

    assert (gap(), gap("--criterion", "helpful"), gap("--criterion", "faults")) == (0, -2, 1)
    model = cli("trend", *runs, "--criterion", "helpful", "--json").json["models"]["zebra"]
    assert (model["call"], model["readings"]["a"]["move"]) == ("lower", -2)
    # Each of 12 questions could have had its 2 in any of three runs.
    assert model["readings"]["a"]["p_by_question"] == pytest.approx(3**-12)
    known = cli("-C", runs[2], "power", "--width", "0.1", "--criterion", "helpful", "--json")
    assert (known.json["known"]["reach"], known.json["known"]["is_a_count"]) == (4, False)


def test_runs_of_pairs_are_compared_on_their_win_rates(cli, folder):
    for name, choose in (("x", earlier_model), ("y", lambda row: {"mark": "tie"})):
        study_of(folder / name, PREFERENCE, replies(("p", "q"), n=8))
        for reader in "ab":
            answer_sheet(folder / name, reader, choose)
    found = cli("compare", folder / "x", folder / "y", "--json").json["models"]["p"]["OPEN"]["a"]
    assert (found["first"]["accuracy"], found["second"]["accuracy"]) == (7 / 8, 0.5)


def test_runs_that_measure_different_things_are_refused(cli, folder):
    scale = rag(folder / "z", '[[rubric.criteria]]\nname = "helpful"\nscale = [1, 5]').folder
    assert (
        "Name a figure that they share"
        in cli("compare", rag(folder / "x").folder, scale, code=2).err
    )


def test_an_early_report_of_two_conditions_needs_no_marks(cli, folder):
    rows = [
        row | {"id": f"{row['id']}-{condition}", "condition": condition}
        for condition in ("OPEN", "LONG")
        for row in replies(("zebra",), n=4)
    ]
    study_of(folder, CRITERIA, rows)
    assert "Each criterion" in cli("stats", "--full", "--early").out
