"""Agreement, held to published tables and to other libraries."""

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from statsmodels.stats import inter_rater

from blindmark import agree
from blindmark.stats.coefficients import costs_of, kappa_units, kappas
from blindmark.stats.resampling import draws, kinds_of, resampled_sums
from tests.conftest import write_csv


def from_counts(counts):
    rows = [(a, b) for a, row in enumerate(counts) for b, n in enumerate(row) for _ in range(n)]
    return pd.DataFrame(rows, columns=["a", "b"])


def marks_file(folder, **columns):
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return write_csv(folder / "marks.csv", rows)


def test_cohen_1960_table_2():
    assert agree(from_counts([[88, 14, 18], [10, 40, 10], [2, 6, 12]])).kappa == approx(0.491525)


def test_gwet_2008_paradox():
    found = agree(from_counts([[118, 5], [2, 0]]))
    assert (found.kappa, found.ac1) == approx((-0.023392, 0.940776), abs=1e-6)


def test_krippendorff_2011_four_coders():
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    frame = pd.DataFrame({n: [c.strip(".") for c in coder] for n, coder in enumerate(coders)})
    assert agree(frame).alpha == approx(0.743421, abs=1e-6)
    assert agree(frame, weights="linear").alpha == approx(0.815388, abs=1e-6)
    assert (agree(frame).n, agree(frame).unpaired, agree(frame).fleiss_n) == (11, 1, 8)


def tables(readers, blank=False):
    mark = st.sampled_from([0, 1, 2, 3, *([np.nan] if blank else [])])
    rows = st.lists(st.lists(mark, min_size=readers, max_size=readers), min_size=3, max_size=25)
    return rows.map(pd.DataFrame)


@given(tables(2), st.sampled_from([None, "linear", "quadratic"]))
def test_kappa_matches_scikit_learn_and_statsmodels(frame, weights):
    assume(frame.stack().nunique() > 1)
    found = agree(frame, weights=weights, order=range(4))
    counts = confusion_matrix(frame[0], frame[1], labels=range(4))
    assert found.pairs[0].confusion == counts.tolist()
    expected = cohen_kappa_score(frame[0], frame[1], labels=range(4), weights=weights)
    assert found.kappa == approx(expected, abs=1e-9)
    with np.errstate(all="ignore"):
        assert found.kappa == approx(inter_rater.cohens_kappa(counts, wt=weights).kappa, abs=1e-9)


@given(tables(3))
def test_fleiss_matches_statsmodels(frame):
    assume(frame.stack().nunique() > 1)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(frame.to_numpy())[0])
    assert agree(frame).fleiss == approx(expected, abs=1e-9)


@given(tables(3, blank=True), st.sampled_from([None, "linear"]))
def test_alpha_matches_krippendorff_with_missing_marks(frame, weights):
    assume(frame.dropna(thresh=2).stack().nunique() > 1)
    level = "ordinal" if weights else "nominal"
    expected = krippendorff.alpha(frame.to_numpy(float).T, level_of_measurement=level)
    assert agree(frame, weights=weights).alpha == approx(expected, abs=1e-9)


@pytest.mark.parametrize("weights", [None, "quadratic"])
def test_each_resampled_kappa_is_that_of_the_questions_drawn(weights):
    random = np.random.RandomState(3)
    questions = np.repeat(np.arange(5), np.arange(3, 8))
    first, second = random.randint(3, size=(2, len(questions)))
    costs = costs_of(3, weights)
    kinds, copies = kinds_of(kappa_units(first, second, questions, costs))
    of_kind = [np.flatnonzero(questions == size - 3) for size in kinds[:, 1:4].sum(axis=1)]
    expected = []
    for times in next(draws(copies, 20, seed=1)):
        rows = np.concatenate([of_kind[kind] for kind in np.repeat(range(5), times)])
        expected.append(cohen_kappa_score(first[rows], second[rows], weights=weights))
    assert kappas(resampled_sums(kinds, copies, 20, seed=1), costs) == approx(expected)


def test_the_interval_of_many_rows_is_close_to_the_large_sample_one():
    counts = [[400, 60], [40, 500]]
    expected = inter_rater.cohens_kappa(counts)
    found = agree(from_counts(counts)).interval
    assert found == approx((expected.kappa_low, expected.kappa_upp), abs=0.003)


def test_the_interval_is_the_same_on_any_machine_and_in_any_row_order():
    frame = from_counts([[20, 5], [10, 15]])
    assert agree(frame).interval == agree(frame[::-1]).interval == (0.134851035817, 0.618700831416)
    assert agree(frame).percentile_interval == (0.137931034483, 0.64)


def test_undefined_resamples_are_counted():
    # All ten draws miss the one odd row with probability 0.9 ** 10.
    undefined = agree(from_counts([[9, 1], [0, 0]])).pairs[0].undefined_resamples
    assert undefined / 20000 == approx(0.9**10, abs=0.01)


def test_undefined_resamples_are_counted_among_many_readers_too():
    few, many = (from_counts([[n, 1], [0, 0]]).assign(c=0, d=0, e=0, f=0) for n in (9, 10))
    assert agree(few).pairs[0].undefined_resamples / 20000 == approx(0.9**10, abs=0.01)
    many[["a", "b"]] = np.random.RandomState(1).randint(9, size=(11, 2))
    pair = agree(many).pairs[0]
    assert (pair.undefined_resamples, pair.percentile_interval) == (0, None) and pair.interval


def test_perfect_agreement_on_a_few_rows_has_an_interval_with_some_width():
    found = agree(from_counts([[10, 0], [0, 10]]))
    assert found.percentile_interval == (1, 1) and 0.7 < found.interval[0] < 0.8


def test_one_mark_throughout_is_full_agreement_and_no_kappa(cli, folder):
    path = marks_file(folder, a="xxx", b="xxx")
    found = cli("agree", path, "a", "b", "--json").json
    assert (found["agreed"], found["rate"], found["kappa"]) == (3, 1, None)
    assert "only one mark" in found["reasons"]["kappa"]
    assert "only one mark" in cli("agree", path, "a", "b").out


def test_a_mark_that_one_reader_never_used_stays_in_the_table(cli, folder):
    found = cli("agree", marks_file(folder, a="123321", b="111222"), "a", "b", "--json").json
    assert found["pairs"][0]["confusion"] == [[1, 1, 0], [1, 1, 0], [1, 1, 0]]
    assert found["kappa"] == 0


def test_high_agreement_with_low_kappa_is_explained(cli, folder):
    path = marks_file(folder, a="x" * 10, b="x" * 9 + "y")
    found = cli("agree", path, "a", "b", "--json").json
    assert (found["rate"], found["kappa"]) == (0.9, 0)
    assert found["disagreements"] == [{"id": "row 11", "marks": {"a": "x", "b": "y"}}]
    assert '95% of all marks are "x"' in cli("agree", path, "a", "b").out


def test_marks_match_as_people_type_them(cli, folder):
    a, b = ["Yes", "None", "1.0", "[/x]", ""], [" yes", "none", "1", "NA", "Yes"]
    path = marks_file(folder, id="vwxyz", a=a, b=b)
    order = "--order=yes,none,1,[/x],NA"
    found = cli("agree", path, "A", "B", order, "--json").json
    assert (found["n"], found["agreed"], found["unpaired"]) == (4, 3, 1)
    assert found["disagreements"] == [{"id": "y", "marks": {"a": "[/x]", "b": "NA"}}]
    assert "[/x]" in cli("agree", path, "a", "b", order).out


def test_weights_follow_numbers_or_a_given_order_and_never_the_alphabet(cli, folder):
    expected = approx(cohen_kappa_score([0, 1, 2, 2], [0, 2, 2, 1], weights="linear"))
    path = marks_file(folder, a=[8, 9, 10, 10], b=[8, 10, 10, 9])
    command = ("agree", path, "a", "b", "--weights", "linear", "--json")
    assert cli(*command).json["kappa"] == expected
    marks_file(folder, a=["low", "mid", "high", "high"], b=["low", "high", "high", "mid"])
    assert "--order" in cli(*command, code=2).err
    assert cli(*command, "--order", "low,mid,high").json["kappa"] == expected
    assert '"high"' in cli(*command, "--order", "low,mid", code=2).err


@pytest.mark.parametrize(("weights", "kappa"), [("linear", 0.555556), ("quadratic", 0.666667)])
def test_weights_go_by_the_marks_values_and_not_their_places(weights, kappa):
    a, b = [1, 1, 2, 2, 5, 5, 1, 2], [1, 2, 2, 1, 5, 2, 1, 2]
    found = agree(pd.DataFrame({"a": a, "b": b}), weights=weights)
    assert (found.kappa, found.alpha) == approx((kappa, 0.649038), abs=1e-6)
    assert found.kappa == approx(cohen_kappa_score(a, b, labels=range(1, 6), weights=weights))


def test_rows_of_one_question_are_resampled_together(cli, folder):
    path = marks_file(folder, q="1111222233334444", a="xy" * 8, b="xy" * 6 + "yx" * 2)
    by_row = cli("agree", path, "a", "b", "--json").json
    by_question = cli("agree", path, "a", "b", "--question", "q", "--json").json
    assert by_question["percentile_interval"] == [-0.5, 1]
    assert by_question["interval"][0] < -0.2 < by_row["interval"][0]


def test_a_third_reader_of_the_disputes_alone_does_not_decide_the_summary(cli, folder):
    path = marks_file(folder, a="xxxyyyxy", b="xxxyyyyx", c=[*[""] * 6, "x", "y"])
    assert "Krippendorff's alpha is 0.5" in cli("agree", path, "a", "b", "c").out[:300]


def test_readers_with_no_rows_in_common(cli, folder):
    path = marks_file(folder, a=["x", "", ""], b=["", "y", ""], c=["", "", "x"])
    found = cli("agree", path, "a", "b", "c", "--json").json
    assert (found["n"], found["unpaired"], len(found["pairs"])) == (0, 3, 3)
    assert {"rate", "kappa", "interval", "alpha", "ac1", "fleiss"} == set(found["reasons"])
    assert "No row has been marked by two" in cli("agree", path, "a", "b", "c").out


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("a", "two or more"),
        ("aa", "two or more"),
        ("az", 'no column "z"'),
        ("ab", "different marks"),
    ],
)
def test_bad_columns_are_refused(cli, folder, columns, message):
    path = marks_file(folder, a=range(300), b=range(300))
    assert message in cli("agree", path, *columns, code=2).err
