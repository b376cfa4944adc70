"""Each test, held to scipy or to counting every case."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from blindmark.analyses.runs.moves import last_run_p
from blindmark.stats.options import favours_a_slot
from blindmark.stats.significance import (
    Split,
    even_split,
    fisher_p,
    flip_p,
    hedge_p,
    holm,
    sign_test,
)


def share_as_far(sums, observed):
    return np.mean(np.abs(sums - np.mean(sums)) >= abs(observed - np.mean(sums)) - 1e-9)


@given(st.integers(0, 400), st.integers(0, 400))
def test_the_sign_test_matches_scipy(higher, lower):
    expected = stats.binomtest(higher, higher + lower).pvalue if higher + lower else 1
    assert sign_test([1] * higher + [-1] * lower).p == approx(expected, rel=1e-9, abs=0)


@given(st.lists(st.integers(0, 300), min_size=4, max_size=4))
def test_fishers_test_matches_scipy(cells):
    a, b, c, d = cells
    expected = stats.fisher_exact([[a, b + 1], [c, d + 1]]).pvalue
    assert fisher_p(a, a + b + 1, c, c + d + 1) == approx(expected, rel=1e-9, abs=0)


def test_known_values_of_the_flip_test():
    skewed = [0.9] * 6 + [-0.1] * 30
    assert flip_p([0.5, 0.4, 0.3, 0.2, -0.1]) == 0.125
    assert (sign_test(skewed).p, flip_p(skewed)) == approx((0.000070, 0.301990), abs=1e-6)
    assert flip_p([0, 0]) == flip_p([1, -1]) == 1


@given(st.lists(st.fractions(-1, 1, max_denominator=10).map(float), min_size=2, max_size=10))
def test_the_flip_test_counts_every_way_of_signing(gaps):
    sums = np.array(list(itertools.product((-1, 1), repeat=len(gaps)))) @ gaps
    assert flip_p(gaps) == approx(share_as_far(sums, sum(gaps)))


def test_the_flip_test_of_many_questions_is_exact_far_into_the_tail():
    assert flip_p([1] * 5250 + [-1] * 4750) == approx(stats.binomtest(5250, 10_000).pvalue, 1e-4)
    assert flip_p([1] * 500) == 1e-12


@pytest.mark.parametrize("questions", [12, 200])
def test_gaps_with_no_common_measure_are_close_to_drawing_signs(questions):
    gaps = np.random.RandomState(4).normal(0.3 / questions**0.5, 0.3, questions)
    expected = stats.permutation_test([gaps], np.mean, permutation_type="samples", rng=1).pvalue
    assert flip_p(gaps) == approx(expected, abs=0.001 if questions == 12 else 0.02)


def test_the_last_run_against_every_choice_of_a_last_run():
    assert last_run_p(np.array([[1, 1, 0]] * 3 + [[1, 0.5, 0.5]])) == approx(0.024691, abs=1e-6)
    means = np.random.RandomState(1).randint(4, size=(6, 4)) / 3
    sums = np.array([sum(each) for each in itertools.product(*means)])
    assert last_run_p(means) == approx(share_as_far(sums, means[:, -1].sum()))


@pytest.mark.parametrize("seed", range(4))
def test_hedges_against_every_shuffle_within_questions(seed):
    correct, hedged = np.random.RandomState(seed).randint(2, size=(2, 3, 4))
    hits = [
        [right @ order for order in itertools.permutations(doubts)]
        for right, doubts in zip(correct, hedged, strict=True)
    ]
    sums = np.array([sum(each) for each in itertools.product(*hits)])
    found = hedge_p(correct.ravel() * 1.0, hedged.ravel() > 0, np.arange(12) // 4)
    assert found == approx(share_as_far(sums, (correct * hedged).sum()))


def test_hedges_with_one_row_to_a_question_or_none_to_compare():
    correct, hedged = np.array([0.0, 0, 1, 1, 1, 1]), np.arange(6) < 2
    assert hedge_p(correct, hedged, np.arange(6)) == approx(1 / 15)
    assert hedge_p(correct, hedged, np.arange(6) // 2) is None


def test_models_that_share_an_order_and_an_answer_count_once():
    places = np.repeat([0, 0, 0, 0, 1, 2, 3], 20)
    split = even_split(places, [4] * 140, np.arange(140) // 20, seed=1)
    alone = even_split(places[::20], [4] * 7, range(7), seed=1)
    assert split.p < 0.001 and not favours_a_slot(split)
    assert split.p_by_question == approx(alone.p, abs=0.015) and alone.p_by_question == alone.p
    assert even_split(places, [4] * 140, [3] * 140, seed=1).p_by_question is None


@pytest.mark.parametrize("size", [3, 8])
def test_relabelling_many_questions_matches_a_plain_shuffle(size):
    random = np.random.RandomState(size)
    cells = np.array([random.multinomial(5, random.dirichlet([0.3] * size)) for _ in range(150)])
    questions, places = np.divmod(np.repeat(np.arange(cells.size), cells.ravel()), size)
    shuffle = np.random.default_rng(1).permuted
    squares = np.array([(shuffle(cells, axis=1).sum(axis=0) ** 2).sum() for _ in range(5000)])
    found = even_split(places, [size] * len(places), questions, seed=1).p_by_question
    assert found == approx(np.mean(squares >= (cells.sum(axis=0) ** 2).sum()), abs=0.025)


@pytest.mark.parametrize(("first", "fails"), [(5500, False), (5501, True)])
def test_a_slot_must_also_be_five_points_from_its_due(first, fails):
    split = Split(10_000, (first, 10_000 - first), (5000, 5000), 0, p_by_question=0.0001)
    assert favours_a_slot(split) is fails


def test_holm_counts_only_the_tests_that_were_made():
    assert holm([0.01, None, 0.04]) == [0.02, None, 0.04]
