import pytest

from blindmark.analyses.readings.rule import rule_in_words
from blindmark.study.rules import AGREEMENT, FIGURES, check_rule


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("highest.sign.p < 0.05", "the sign test's p is below 0.05 under every reader's marks"),
        ("lowest.pooled.gap <= 0", "the gap is at most 0 under at least one reader's marks"),
        ("true", "no earlier rule holds"),
        (
            "!(agreement.kappa < 0.6) && (readings['x y'].pooled.gap > -0.1 || agreement.n == 3)",
            "it is not so that (Cohen's kappa is below 0.6) and (the gap under x y's marks is "
            "above -0.1 or the number of rows marked twice is 3)",
        ),
        (
            "0 < (a.pooled.choice - 0.25) * 2 < 1",
            "0 is below (the share right in A under a's marks less 0.25) times 2 and "
            "(the share right in A under a's marks less 0.25) times 2 is below 1",
        ),
    ],
)
def test_a_rule_is_put_in_words(when, words):
    check_rule(when)
    assert rule_in_words(when, "A", "OPEN") == words


def test_every_figure_that_a_rule_may_name_has_words():
    names = [*(f"lowest.{each}" for each in FIGURES), *(f"agreement.{each}" for each in AGREEMENT)]
    said = {rule_in_words(f"1 > {name}", "A", "B") for name in names}
    assert len(said) == len(names)
    assert not any({".", "_", "{"} & set(each) for each in said)
