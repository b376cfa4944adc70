"""The estimator, held to other libraries and to a plain loop over questions."""

import numpy as np
import pytest
import scipy.stats
from pytest import approx
from statsmodels.api import OLS
from statsmodels.stats.proportion import proportion_confint

from blindmark.stats.coefficients import costs_of, kappa_units, kappas
from blindmark.stats.estimates import Estimator, question_sums, ratio
from blindmark.stats.resampling import kinds_of, middle_95, resampled_sums

estimator = Estimator()


def plainly(totals, sizes, made_up, draws=20_000):
    """The method as it is written: one Gamma weight for every question."""
    random, size = np.random.default_rng(5), np.mean(sizes)
    weights = random.gamma(1, size=(draws, len(sizes)))
    more = random.gamma(1 / len(made_up), size=(draws, len(made_up))) * size
    means = (weights @ totals + more @ made_up) / (weights @ sizes + more.sum(axis=1))
    return np.percentile(means, [2.5, 97.5])


def clustered(questions, seed=1, rate=0.8, most=12):
    random = np.random.RandomState(seed)
    codes = np.repeat(np.arange(questions), random.randint(1, most, questions))
    chances = random.beta(2 * rate, 2 * (1 - rate), questions)
    return (random.random_sample(len(codes)) < chances[codes]) * 1.0, codes


def test_with_one_row_to_a_question_the_interval_is_jeffreys():
    found = estimator.mean(np.repeat([1.0, 0], [42, 2]), np.arange(44))
    assert found.interval == approx((0.862085, 0.990435), abs=1e-6)
    assert found.interval == approx(proportion_confint(42, 44, method="jeffreys"))
    assert (found.n, found.questions, found.total, found.value) == (44, 44, 42, 42 / 44)


@pytest.mark.parametrize("n", [2, 3, 30, 1000, 300_000])
def test_jeffreys_interval_matches_statsmodels_at_any_size(n):
    for hits in {1, n // 3 + 1, n - 1}:
        found = estimator.mean((np.arange(n) < hits) * 1.0, np.arange(n)).interval
        assert found == approx(proportion_confint(hits, n, method="jeffreys"), abs=1e-7)


def test_all_right_has_an_interval_with_width_that_holds_the_estimate():
    low = proportion_confint(20, 20, method="jeffreys")[0]
    assert estimator.mean(np.ones(20), np.arange(20)).interval == (approx(low), 1)
    assert estimator.mean(np.zeros(60), np.arange(60) // 3).interval == (0, approx(1 - low))


@pytest.mark.parametrize(("questions", "most"), [(3, 12), (44, 12), (300, 3), (400, 60)])
def test_a_rate_matches_one_weight_for_each_question(questions, most):
    values, codes = clustered(questions, most=most)
    found = estimator.mean(values, codes)
    expected = plainly(*question_sums(values, codes), [0, 1])
    assert found.interval == approx(expected, abs=0.03 * np.ptp(expected))
    fit = OLS(values, np.ones(len(values))).fit(
        cov_type="cluster", cov_kwds={"groups": codes, "use_correction": False}
    )
    assert (found.value, found.se) == approx((fit.params[0], fit.bse[0]))


def test_one_bad_question_among_many_kinds_still_skews_the_interval():
    sizes = np.arange(1, 301)
    totals = sizes * (sizes != 150)
    codes = np.repeat(np.arange(300), sizes)
    found = estimator.mean((codes != 149) * 1.0, codes).interval
    assert found == approx(plainly(totals, sizes, [0, 1]), abs=0.0005)


def test_the_plain_bootstrap_of_very_many_kinds_keeps_its_spread():
    random = np.random.RandomState(2)
    codes, first = np.arange(60_000) // 40, random.randint(3, size=60_000)
    second = np.where(random.random_sample(60_000) < 0.7, first, 0)
    costs = costs_of(3, None)
    units = kappa_units(first, second, codes, costs)
    assert len(kinds_of(units)[0]) > 1000
    sums = np.array([units[random.randint(1500, size=1500)].sum(axis=0) for _ in range(3000)])
    found = kappas(resampled_sums(*kinds_of(units), 20_000, seed=1), costs)
    assert middle_95(found) == approx(np.percentile(kappas(sums, costs), [2.5, 97.5]), abs=0.0005)


def test_a_mean_on_a_scale_has_made_up_questions_at_its_ends():
    found = estimator.mean(np.array([1.0, 1, 2, 2, 5, 5, 1, 2]), np.arange(8), (1, 5))
    assert (found.value, found.interval) == (2.375, approx((1.58, 3.57), abs=0.05))


def test_a_gap_counts_each_question_once():
    differences, codes = (
        np.array([1, 1, 1, 0, np.nan, -1, 1, 1]),
        np.array([0, 0, 0, 1, 2, 3, 3, 7]),
    )
    found = estimator.gap(differences, codes)
    assert (found.questions, found.higher, found.lower, found.mean) == (4, 2, 0, 0.5)
    assert (found.se, found.p) == approx((np.std([1, 0, 0, 1], ddof=1) / 2, 0.5))
    assert found.interval == approx(plainly([1, 0, 0, 1], np.ones(4), [-1, 0, 1]), abs=0.015)


def test_no_gap_at_all_is_no_evidence_and_no_certainty():
    found = estimator.gap(np.zeros(20))
    assert found.p == 1 and found.interval[0] < -0.05 and found.interval[1] > 0.05


def test_too_few_questions_give_reasons():
    one, none = (estimator.mean(np.array(v), np.zeros(2, int)) for v in ([1, 0.0], [np.nan] * 2))
    assert (one.value, one.interval, set(one.reasons)) == (0.5, None, {"interval", "se"})
    assert (none.n, none.value) == (0, None) and "value" in none.reasons
    assert estimator.gap(np.array([1.0])).p is estimator.gap(np.zeros(0)).mean is None


def test_any_statistic_of_sums_has_an_interval():
    units, ends = np.repeat([[1.0, 1], [0, 1]], [42, 2], axis=0), np.array([[0.0, 1], [1, 1]])
    found = estimator.interval(42 / 44, ratio, units, ends, np.full(2, 0.5))
    assert found == approx((0.862085, 0.990435), abs=0.003)


def test_the_order_of_the_rows_moves_no_estimate():
    values, codes = clustered(30)
    assert estimator.mean(values[::-1], 29 - codes[::-1]) == estimator.mean(values, codes)


def test_a_long_scales_interval_holds_the_t_interval():
    values = np.array([100, 99, 97, 96, 95, 98, 100, 92, 97, 96.0])
    low, high = estimator.mean(values, np.arange(10), (0, 100)).interval
    usual = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert low < usual.low and high == approx(usual.high)
