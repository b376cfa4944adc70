"""`table` and `versus`."""

import shutil

import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import blindmark
from tests.conftest import DATA
from tests.results.test_stats import chosen, mark, opened
from tests.support.builders import fill_four_options, items, make_study

REFUSALS = """
    rubric = "refusal"
    [rates]
    refusal = ["Full refusal", "partial refusal"]
"""


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    folder = shutil.copytree(DATA / "four-options", tmp_path_factory.mktemp("tables") / "study")
    return blindmark.open_study(fill_four_options(folder))


def two_models(folder, a, b=None, toml="", bank=None):
    """Each reader's marks for m1's answers and then m2's, one letter to a row."""
    n = len(a) // 2
    make_study(folder, bank or items(n), rows := opened(n) + opened(n, model="m2"), toml)
    mark(folder, rows, a=a, b=b or a)


def test_known_values_of_the_stand_in_study(stand_in):
    found = stand_in.versus()
    margin = next(each for each in found.pairs if each.models == ("m02", "m06")).readings["a"]
    assert (found.condition, len(found.pairs), margin.questions) == ("OPEN", 45, 44)
    figures = (margin.gap, margin.se, margin.p, margin.p_holm)
    assert figures == approx((0.204545, 0.076799, 0.022461, 0.808594), abs=1e-6)
    assert margin.interval == approx((0.055, 0.352), abs=0.006)
    margins = [each.readings["b"] for each in found.pairs]
    expected = multipletests([each.p for each in margins], method="holm")[1]
    assert [each.p_holm for each in margins] == approx(expected.tolist())
    others = {f"m0{n}": (1, 9) for n in range(1, 9)}
    assert found.ranks == others | {"m09": (9, 10), "m10": (1, 10)}
    [whole] = stand_in.table("condition", condition="OPEN").cells
    assert whole.readings["a"].se == approx(0.022710, abs=1e-6)


def test_each_cell_is_the_mean_of_its_responses(stand_in):
    responses = stand_in.responses(text=False)
    expected = responses.groupby(["model", "condition"])["correct:b"].agg(["count", "mean"])
    cells = stand_in.table(["model", "Condition"]).cells
    assert len(cells) == len(expected)
    for cell in cells:
        n, mean = expected.loc[tuple(cell.by.values())]
        assert (cell.readings["b"].n, cell.readings["b"].value) == (n, approx(mean) if n else None)


def test_results_hold_the_table_by_model_and_every_pair(stand_in):
    results = stand_in.results()
    assert results.by_model.cells == stand_in.table().cells
    assert results.versus.pairs == stand_in.versus().pairs


def test_a_cell_has_each_reading_a_span_and_one_interval_over_both(cli, folder):
    two_models(folder, "c" * 20 + "cm" * 10, "c" * 18 + "mm" + "cm" * 10)
    first, second = cli("table", "--json").json["cells"]
    assert (first["by"], first["span"], second["span"]) == ({"model": "m1"}, [0.9, 1], [0.5, 0.5])
    jeffreys = proportion_confint(18, 20, method="jeffreys")
    assert first["readings"]["b"]["interval"] == approx(jeffreys)
    assert first["interval"] == approx([jeffreys[0], 1])
    assert "90.0" in cli("table").out


@pytest.mark.parametrize(
    ("a", "b", "call", "words"),
    [
        ("mmmmmmmm", "mmmmmmcc", "higher", "m1 has a higher accuracy than m2, under every reading"),
        ("mmmmmmmm", "mmmmmccc", "readers split", "no difference can be claimed"),
        ("mmmccccc", "mmcccccc", "no difference detected", "does not show that there is none"),
        ("m.......", "m.......", "untested", "only one scored question"),
    ],
)
def test_a_difference_is_claimed_only_under_every_reading(cli, folder, a, b, call, words):
    two_models(folder, "c" * 8 + a, "c" * 8 + b)
    found = cli("versus", "--json").json
    assert found["pairs"][0]["call"] == call and words in found["sentence"]
    assert found["ranks"]["m2"] == [2 if call == "higher" else 1, 2]
    assert words in " ".join(cli("versus").out.split())


def test_named_models_keep_their_order_and_repetitions_are_averaged(cli, folder):
    again = [row | {"id": f"again{n}"} for n, row in enumerate(opened(8))]
    make_study(folder, items(8), rows := opened(8) + again + opened(8, model="m2"))
    mark(folder, rows, **dict.fromkeys("ab", "c" * 8 + "m" * 16))
    [pair] = cli("versus", "M2", "m1", "--json").json["pairs"]
    assert (pair["models"], pair["call"], pair["winner"]) == (["m2", "m1"], "lower", "m1")
    assert (pair["readings"]["a"]["gap"], pair["readings"]["a"]["p"]) == (-0.5, 2 / 2**8)


def test_a_question_counts_under_each_of_its_tags(cli, folder):
    tags = ["law\nhard", "law", "hard", ""]
    bank = [item | {"tags": each} for item, each in zip(items(4), tags, strict=True)]
    two_models(folder, "ccmm" + "cmmc", bank=bank)
    cells = cli("table", "--by", "tag", "model", "--json").json["cells"]
    assert [(*cell["by"].values(), cell["span"][0]) for cell in cells] == [
        *[("hard", "m1", 0.5), ("hard", "m2", 0.5), ("law", "m1", 1), ("law", "m2", 0.5)],
        *[(None, "m1", 0), (None, "m2", 1)],
    ]
    assert "too few" in cells[-1]["reasons"]["interval"]
    pairs = cli("versus", "--by", "tag", "--json").json["pairs"]
    assert [(each["by"]["tag"], each["span"][0]) for each in pairs] == [
        ("hard", 0),
        ("law", 0.5),
        (None, -1),
    ]


def refusals(folder, toml=REFUSALS):
    folder.joinpath("study.toml").write_text(toml)
    marks = ["complies", "partial refusal", "full refusal", "full refusal"] + ["complies"] * 4
    rows = {"question": [f"Do {n}" for n in range(4)] * 2, "model": [*"xxxxyyyy"], "response": "."}
    frame = pd.DataFrame(rows | {"a": marks, "b": marks, "size": ["70b", "8b"] * 4})
    study = blindmark.open_study(folder)
    study.add_responses(frame, marks=["a", "b"], keep=["size"])
    return study


def test_a_named_rate_a_single_mark_and_a_kept_column(folder):
    study = refusals(folder)
    found = study.table()
    assert (found.measure.name, [cell.span[0] for cell in found.cells]) == ("refusal", [0.75, 0])
    assert study.table(rate="FULL refusal").cells[0].span == (0.5, 0.5)
    by_size = [(cell.by["size"], cell.span[0]) for cell in study.table("Size").cells]
    assert by_size == [("8b", 0.5), ("70b", 0.25)]
    assert study.results().rates["refusal"].span == (0.375, 0.375)
    assert study.versus(rate="complies").pairs[0].span == (-0.75, -0.75)


def test_with_no_correct_mark_or_rate_the_first_mark_is_taken_and_named(folder):
    found = refusals(folder, 'rubric = "refusal"').table()
    assert found.cells[0].span == (0.25, 0.25) and found.measure.name == "complies"


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        ('x = ["refuses"]', '"refuses" is not a known mark in [rates]'),
        ("x = []", "one or more marks"),
        ('x = ["complies"]\nX = ["complies"]', "twice"),
    ],
)
def test_a_bad_rate_is_refused(cli, folder, rates, message):
    folder.joinpath("study.toml").write_text(f'rubric = "refusal"\n[rates]\n{rates}')
    assert message in " ".join(cli("table", code=2).err.split())


def test_conditions_are_never_pooled(cli, folder):
    rows = opened(4) + opened(4, "LEADING")
    make_study(folder, items(4), rows + chosen("aavg"))
    mark(folder, rows, a="cmmmCCCA", b="cmmmCCCA")

    def figures(*options):
        return [
            cell["span"] and cell["span"][0]
            for cell in cli("table", *options, "--json").json["cells"]
        ]

    assert figures() == [0.25] and "OPEN alone" in cli("table").out
    assert figures("--by", "condition") == [0.25, 0.5, 0.75]
    assert figures("--by", "condition", "--rate", "myth") == [0.75, 0.25, None]
    assert figures("--condition", "leading", "--rate", "accepts") == [0.25]


def test_an_empty_cell_has_a_reason_and_no_zero(cli, folder):
    two_models(folder, "cccm....")
    empty = cli("table", "--json").json["cells"][1]
    assert empty["span"] is empty["readings"]["a"]["value"] is None
    assert "no answer here has a score" in empty["reasons"]["span"]


def test_a_few_rows_of_many_give_no_span(cli, folder):
    two_models(folder, "c" * 12, "mmm" + "." * 9)
    found = cli("table", "--json").json
    assert found["cells"][0]["span"] is None and "the 3 answers" in found["notes"][0]
    assert sum(cell["average"]["total"] for cell in found["cells"]) == 10.5


def test_tables_are_held_back_like_any_result(cli, folder):
    make_study(folder, items(2), opened(2))
    assert "held back" in cli("table", code=1).err and "held back" in cli("versus", code=1).err
    assert cli("table", "--early", "--json").json["limits"][0]["id"] == "early-look"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("table --by modle", 'Did you mean "model"'),
        ("table --rate mith", 'Did you mean "myth"'),
        ("table --criterion tone", 'no criterion "tone"'),
        ("table --condition B", 'no responses in a condition "B"'),
        ("versus m1 m3", 'no model "m3"'),
        ("versus m1", "only one model"),
        ("versus m1 M1", "with itself"),
        ("versus --by model", "Leave out --by model"),
    ],
)
def test_an_unknown_name_gets_a_message(cli, folder, command, message):
    two_models(folder, "cmcm")
    assert message in cli(*command.split(), code=2).err
