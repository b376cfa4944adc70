"""Strengths and position bias, held to known values and to a logistic regression."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression

from blindmark.stats.estimates import Estimator
from blindmark.stats.strengths import Games, position_of, standings_of, strengths_of

KNOWN = {"AB": (6, 2, 2), "AC": (7, 2, 1), "BC": (5, 2, 3)}


def games_of(records, questions=None):
    """Each record is the first named model's wins, ties and losses."""
    rows = [
        (ord(a) - 65, ord(b) - 65, won)
        for (a, b), counts in records.items()
        for won in np.repeat([1, 0.5, 0], counts)
    ]
    first, second, won = map(np.array, zip(*rows, strict=True))
    return Games(5, first, second, won, np.arange(len(won)) % (questions or len(won)))


def standings(records, questions=None):
    return standings_of(games_of(records, questions), "ABCDE", Estimator())


def test_known_strengths_and_position():
    found, reasons = standings(KNOWN)
    strengths = [each.strength for each in found.values()]
    assert strengths == approx([0.740570, -0.149102, -0.591468], abs=1e-6) and not reasons
    a = found["A"]
    assert a.interval == approx((0.20, 1.34), abs=0.04)
    assert (a.wins, a.ties, a.losses, a.win_rate) == (13, 4, 3, 0.75)
    position = position_of(games_of(KNOWN).won, np.arange(30), Estimator())
    assert (position.first, position.second, position.share) == (18, 6, 0.75)
    assert position.p == approx(0.022656, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_strengths_match_a_logistic_regression(seed):
    wins = np.random.RandomState(seed).gamma(0.5, 20, (6, 6)) * (1 - np.eye(6))
    winner, loser = wins.nonzero()
    lead = np.eye(6)[winner] - np.eye(6)[loser]
    fit = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10, max_iter=1000).fit(
        np.vstack([lead, -lead]), np.repeat([1, 0], len(lead)), np.tile(wins[winner, loser], 2)
    )
    assert strengths_of(wins[None])[0] == approx(fit.coef_[0] - fit.coef_.mean(), abs=1e-5)


def test_two_models_far_apart():
    assert np.ptp(strengths_of(np.array([[[0, 1e6], [0.5, 0]]]))) == approx(np.log(2e6))


def test_games_on_one_question_count_as_one_piece_of_evidence():
    games = games_of({"AB": (30, 0, 10)})
    together = Games(5, games.first, games.second, games.won, np.arange(40) // 10)
    apart, grouped = (
        standings_of(each, "ABCDE", Estimator())[0]["A"] for each in (games, together)
    )
    assert apart.strength == grouped.strength == approx(np.log(3) / 2)
    assert apart.interval[0] > 0 > grouped.interval[0]


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        (
            {"AB": (3, 0, 0), "BC": (2, 0, 1)},
            "A never lost to the rest, and B, C never beat the rest",
        ),
        ({"AB": (1, 1, 0), "DE": (1, 0, 1)}, "these groups never met: A, B; D, E"),
    ],
)
def test_no_strengths_come_with_a_reason_and_the_counts(records, reason):
    found, reasons = standings(records)
    assert reasons["strength"] == reason and {each.strength for each in found.values()} == {None}
    assert found["A"].wins == records["AB"][0]


def test_one_question_gives_strengths_and_no_interval():
    found, reasons = standings(KNOWN, questions=1)
    assert found["A"].strength and found["A"].interval is None and "too few" in reasons["interval"]
    assert position_of(np.full(3, np.nan), np.arange(3), Estimator()) is None
