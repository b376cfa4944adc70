"""Assisted estimates, the test of a judge, planning and blinding, against outside values.

The counts called NQ301 are from the marks that Kamalloo and others' annotators and GPT-4 gave.
"""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import root_mean_squared_error
from statsmodels.stats.multitest import multipletests

from blindmark.analyses.substitution import substitution_of
from blindmark.rubric.measures import ACCURACY, Measure
from blindmark.stats.arrays import Names
from blindmark.stats.blinding import blinding_of
from blindmark.stats.estimates import Estimator
from blindmark.stats.judges.assisted import as_prediction, assisted, assisted_gap, sample_p
from blindmark.stats.judges.leans import RowTraits, leans_of, trial
from blindmark.stats.power import marks_for, questions_for, sign_power, smallest_gap

NAN = np.nan


def columns(counts):
    return np.repeat(np.array(list(counts), float), list(counts.values()), axis=0).T


def assist(person, judge, questions=None, measure=ACCURACY, refusal=None):
    questions = np.arange(len(person)) if questions is None else questions
    return assisted(person, judge, questions, measure, Estimator(2000), "j", refusal)


SAMPLE = {(0, 0): 60, (0, 1): 8, (1, 0): 17, (1, 1): 64, (NAN, 1): 683, (NAN, 0): 649}
EVERY_ROW = dict(zip(np.ndindex(2, 2, 2), [509, 64, 65, 21, 42, 67, 110, 603], strict=True))


def test_nq301_with_each_row_its_own_question_gives_what_ppi_py_does():
    found = assist(*columns(SAMPLE))
    assert (found.labelled, found.unlabelled) == (149, 1332)
    assert (found.weight, found.value) == pytest.approx((0.600041, 0.561350), abs=1e-6)
    assert found.interval == pytest.approx((0.499610, 0.623090), abs=1e-6)
    alone = 81 / 149 * 68 / 149
    assert found.worth == round(alone / ((0.623090 - 0.499610) / 2 / 1.959964) ** 2) == 250


def test_the_error_is_clustered_as_statsmodels_clusters_it():
    person, judge = columns(SAMPLE)
    questions = np.random.RandomState(1).randint(120, size=len(judge))
    found, read = assist(person, judge, questions), ~np.isnan(person)
    terms = np.where(read, person - found.weight * judge, found.weight * judge)
    options = {"groups": questions, "use_correction": False}
    fit = sm.OLS(terms, np.column_stack([read, ~read]) * 1.0).fit("pinv", "cluster", options)
    assert found.value == pytest.approx(fit.params.sum())
    assert found.se == pytest.approx(fit.cov_params().sum() ** 0.5)


def test_a_scale_is_the_rate_stretched():
    person, judge = columns(SAMPLE)
    found = assist(1 + 4 * person, 1 + 4 * judge, measure=Measure("x", "mean", "x", ends=(1, 5)))
    assert found.interval == pytest.approx((1 + 4 * 0.499610, 1 + 4 * 0.623090), abs=1e-5)


@pytest.mark.parametrize("judged", [lambda f: 1 - f, np.ones_like])
def test_a_useless_judge_gets_no_weight(judged):
    person, judge = columns(SAMPLE)
    found = assist(person, judged(judge))
    assert (found.weight, found.worth) == (0, 149) and found.value == pytest.approx(81 / 149)


@pytest.mark.parametrize(
    ("counts", "why"),
    [
        ({(1, 1): 36, (1, 0): 6, (0, 0): 2, (NAN, 1): 99}, "differ from the rest"),
        ({(1, 1): 40, (1, 0): 2, (0, 0): 2, (NAN, 1): 99}, "differ from the rest"),
        ({(1, 1): 30, (1, 0): 12, (0, 0): 2}, "read every row"),
    ],
)
def test_a_thin_sample_gets_the_persons_own_interval(counts, why):
    found = assist(*columns(counts))
    assert why in found.reasons["weight"] and found.worth is None
    assert found.interval == pytest.approx((0.862085, 0.990435), abs=1e-6)


def test_a_judge_that_never_errs_on_the_sample_is_allowed_two_errors():
    found = assist(*columns({(1, 1): 30, (0, 0): 30, (NAN, 1): 470, (NAN, 0): 470}))
    weight = 0.25 / ((1 + 60 / 940) * 0.25 * 1000 / 999)
    seen = 0.25 * (1 - weight) ** 2 / 60 + 0.25 * weight**2 / 940
    assert (found.value, found.se**2) == pytest.approx((0.5, seen + 2 * weight**2 / 60**2))


def test_a_comparison_with_a_useless_judge_is_the_paired_t_test_on_the_sample():
    marks = np.random.RandomState(2).randint(0, 2, (2, 100)).astype(float)
    marks[:, 32:] = NAN
    rows = np.arange(200)
    gap = assisted_gap(marks.ravel(), np.ones(200), rows % 100, ACCURACY, rows[:100], rows[100:])
    # Its standard error divides by n, and the textbook's by n - 1.
    t = stats.ttest_rel(*marks[:, :32]).statistic * (32 / 31) ** 0.5
    assert gap.p == pytest.approx(2 * stats.t.sf(abs(t), 31))
    assert gap.interval == pytest.approx(stats.t.interval(0.95, 31, gap.mean, gap.mean / t))


def test_a_metric_of_any_size_or_sign_assists_as_the_judge_does():
    person, judge = columns(SAMPLE)
    found = assist(person, as_prediction(900 - 70 * judge, person, (0, 1)))
    assert found.interval == pytest.approx((0.499610, 0.623090), abs=1e-6)


def test_a_sample_is_tested_as_statsmodels_tests_two_proportions():
    values, sampled = columns({(1, 1): 90, (0, 1): 10, (1, 0): 700, (0, 0): 200})
    _, p = sm.stats.proportions_ztest([90, 700], [100, 900])
    assert sample_p(values, sampled == 1, np.arange(1000)) == pytest.approx(p)
    in_fives = np.repeat(values, 5), np.repeat(sampled == 1, 5), np.repeat(np.arange(1000), 5)
    assert sample_p(*in_fives) > stats.norm.sf(4) > sample_p(*in_fives[:2], np.arange(5000))


def test_on_a_scale_the_nearer_mark_wins_a_row():
    *marks, judge = np.random.RandomState(1).randint(5, size=(4, 60))
    found = trial(judge, dict(zip("abc", marks, strict=True)), np.arange(60), 0.1, np.arange(1, 6))
    own, judged = (
        root_mean_squared_error(marks[1:], [each, each], multioutput="raw_values")
        for each in (marks[0], judge)
    )
    assert found.people["a"].advantage == pytest.approx((judged <= own).mean())


@pytest.mark.parametrize(
    ("counts", "why"),
    [
        ({(1, 0): 15, (0, 1): 14, (NAN, 1): 99}, "needs 30"),
        ({**SAMPLE, (NAN, NAN): 80}, "has not marked 80"),
    ],
)
def test_what_cannot_be_carried_over_is_refused(counts, why):
    found = assist(*columns(counts))
    assert found.value is None and why in found.reasons["value"] and found.own.value


def substitution(counts, epsilon):
    a, b, judge = columns(counts).astype(int)
    people, questions = {"a": a, "b": b}, np.arange(len(a))
    return substitution_of("j", judge, people, ["No", "Yes"], questions, ACCURACY, epsilon, {})


def test_nq301s_judge_passes_at_a_tenth_and_the_constant_one_fails():
    found = substitution(EVERY_ROW, 0.1)
    assert found.advantage == pytest.approx(0.882512, abs=1e-6) and found.passed
    assert (found.guard.mark, found.guard.passed) == ("Yes", False)
    assert found.guard.advantage == pytest.approx(0.613099, abs=1e-6)
    assert "can stand in" in found.sentence and "only two people" in found.sentence
    assert substitution(EVERY_ROW, 0.05).passed is False


def test_no_verdict_where_a_constant_judge_would_pass():
    found = substitution({(1, 1, 1): 300, (1, 0, 1): 5, (0, 1, 1): 5}, 0.1)
    assert found.passed is None and found.winning_rate == 1 and "cannot show" in found.sentence


def test_too_few_questions_are_untested():
    found = substitution({(1, 1, 1): 15, (0, 0, 0): 14}, 0.1)
    assert found.passed is None and "30 questions" in found.reasons["passed"]


@pytest.mark.parametrize("seed", range(5))
def test_each_contest_is_scipys_t_test_with_statsmodels_correction(seed):
    random = np.random.RandomState(seed)
    truth = random.randint(3, size=90)
    judge, *marks = (np.where(random.rand(90) < p, truth, 0) for p in (0.8, 0.95, 0.85, 0.7))
    found = trial(judge, dict(zip("abc", marks, strict=True)), np.arange(90), 0.1)
    ps = []
    for at, own in enumerate(marks):
        others = marks[:at] + marks[at + 1 :]
        lead = np.sign(sum(1 * (own == each) - (judge == each) for each in others))
        ps.append(stats.ttest_1samp(lead, 0.1, alternative="less").pvalue)
    assert [each.p for each in found.people.values()] == pytest.approx(ps, abs=1e-9)
    assert [each.won for each in found.people.values()] == [*multipletests(ps, method="fdr_by")[0]]


def test_leans_by_model_family_and_length():
    person, judge, model = columns({(1, 1, 0): 20, (0, 1, 0): 20, (1, 1, 1): 22, (0, 0, 1): 18})
    own, longer = model == 0, np.arange(80) < 20
    rows = RowTraits(
        np.arange(80), Names(model.astype(int), ["kin", "other"]), own, longer, ~longer
    )
    found = leans_of(judge, person, rows, (0, 1), Estimator(2000))
    assert (found.sensitivity.value, found.specificity.value) == pytest.approx((1, 18 / 38))
    jeffreys = sm.stats.proportion_confint(18, 38, method="jeffreys")
    assert found.specificity.interval == pytest.approx(jeffreys)
    assert [each.mean for each in found.models.values()] == [0.5, 0]
    assert found.own_family.value == 0.5 and found.length.value == pytest.approx(-1 / 3)
    assert found.own_family.interval == pytest.approx((0.5 - 0.17, 0.5 + 0.15), abs=0.025)


def test_planning_gives_millers_figures():
    assert questions_for(0.03, 1 / 9) == 969
    assert smallest_gap(200, 1 / 9) == pytest.approx(0.066034, abs=1e-6)
    assert sign_power(44, 15 / 44, 4 / 44) == pytest.approx(0.677026, abs=1e-6)
    assert marks_for(0.05, 0.5, 0.85, 1500) == 225
    assert marks_for(0.05, 0.5, 0.5, 10**9) == 385  # the textbook's sample, with no judge
    assert marks_for(0.01, 0.5, 0.85, 1500) is None


def blinding(table):
    truth = np.repeat(np.arange(3), np.sum(table, axis=1))
    guesses = np.concatenate([np.repeat([0, 1, 2, -1], row) for row in table])
    return blinding_of("ABC", truth, guesses, np.arange(len(truth)), Estimator())


def test_bangs_and_jamess_indexes():
    found = blinding([[10, 2, 2, 6], [4, 6, 4, 6], [3, 3, 4, 10]])
    assert found.models == {"A": 0.4, "B": 0.1, "C": 0.05}
    assert (found.index, found.james) == pytest.approx((0.183333, 0.594188), abs=1e-6)
    assert found.interval == pytest.approx((0.042, 0.333), abs=0.006)


def test_a_favourite_guess_and_no_guess_are_both_blind():
    assert blinding([[30, 0, 0, 0], [5, 0, 0, 0], [5, 0, 0, 0]]).index == 0
    unsure = blinding([[0, 0, 0, 5]] * 3)
    assert (unsure.index, unsure.james) == (0, 1)
    assert "by C" in blinding([[3, 0, 0, 0], [0, 3, 0, 0], [0, 0, 0, 0]]).reasons["index"]
