"""Studies in which each row has only some of the readers."""

import itertools

import krippendorff
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import blindmark
from tests.results.test_stats import chosen, mark, opened
from tests.support.builders import items, make_study

THREE = 'readers = ["a", "b", "c"]'
EACH = f'{THREE}\nanalysis.calls = "each"'


def dealt(marks):
    """Two letters for each row, which goes to ab, ac and bc in turn."""
    given = {reader: ["."] * len(marks) for reader in "abc"}
    for row, (two, readers) in enumerate(zip(marks, itertools.cycle(["ab", "ac", "bc"]))):
        for reader, letter in zip(readers, two, strict=True):
            given[reader][row] = letter
    return given


def pool_study(folder, rows, marks, more=(), toml=THREE):
    make_study(folder, items(len({row["item"] for row in rows})), [*rows, *more], toml)
    mark(folder, rows, **dealt(marks))
    return blindmark.open_study(folder)


def limits(results):
    return {limit.id for limit in results.limits}


def test_known_values(folder):
    study = pool_study(folder, opened(6), ["cc", "cm", "mm", "cm", "cc", "cc"])
    results = study.results()
    pool = results.pool
    assert [(each.n, each.value) for each in pool.readers.values()] == [(4, 1), (4, 0.5), (4, 0.5)]
    assert [each.leniency for each in pool.readers.values()] == [0.5, -0.25, -0.25]
    assert (pool.rows, pool.envelope, pool.alpha) == (6, approx((0.5, 5 / 6)), 0.3125)
    table = [
        [1, 1, np.nan, 1, 1, np.nan],
        [1, np.nan, 0, 0, np.nan, 1],
        [np.nan, 0, 0, np.nan, 1, 1],
    ]
    assert pool.alpha == approx(krippendorff.alpha(table, level_of_measurement="nominal"))
    [cell] = study.table().cells
    assert (list(cell.readings), cell.span) == (["strict", "lenient"], pool.envelope)
    assert results.readings["a"].accuracy is None and results.own_rows["a"].accuracy == 1
    assert "pool" in limits(results) and "shared-rows" not in limits(results)


@pytest.mark.parametrize(("third", "is_pool"), [("ccc...", False), ("cc....", True)])
def test_a_study_is_a_pool_when_under_half_of_its_rows_had_everyone(folder, third, is_pool):
    make_study(folder, items(6), rows := opened(6), THREE)
    mark(folder, rows, a="cccccm", b="ccccmm", c=third)
    assert bool(blindmark.open_study(folder).results().pool) is is_pool


def test_a_model_that_reads_every_row_is_no_member(folder):
    study = pool_study(folder, rows := opened(6), ["cc"] * 6, toml='readers = ["a", "b", "c", "j"]')
    marks = {"id": [row["id"] for row in rows], "reader": "j", "mark": "myth", "judge": "tiny"}
    study.add_marks(pd.DataFrame(marks))
    pool = study.results().pool
    assert (pool.members, pool.envelope, pool.agreed) == (["a", "b", "c"], (1, 1), 6)


def test_a_lenient_reader_is_named(folder):
    results = pool_study(folder, opened(30), ["cm", "cm", "mm"] * 10).results()
    a = results.pool.readers["a"]
    assert (a.leniency, a.p, a.p_holm) == approx((1, 2 / 2**20, 6 / 2**20), abs=1e-11)
    assert any("a's accuracy is 100.0 points above" in each.text for each in results.limits)


def test_the_headline_needs_both_readings_and_the_gap_has_its_true_envelope(folder):
    rows = opened(9) + opened(9, "LONG")
    toml = f'{THREE}\n[analysis]\npaired = ["OPEN", "LONG"]\ncalls = "each"'
    results = pool_study(folder, rows, ["cc"] * 9 + ["mm"] * 6 + ["cm"] * 3, toml=toml).results()
    gaps = {name: each.pooled.gap for name, each in results.pool.comparison.items()}
    assert gaps == approx({"strict": 1, "lenient": 2 / 3})
    assert (results.headline.rule, results.headline.ends) == (
        "both-moderate",
        ("both-moderate", "both-strong"),
    )
    assert results.pool.readers["b"].gap.questions == 6


def test_choices_are_the_same_under_both_readings(folder):
    results = pool_study(folder, opened(9), ["cm"] * 9, chosen("a" * 9), EACH).results()
    assert results.pool.gap_envelope == (0, 1) and results.headline.rule == "mixed"
    assert "gap-envelope" in limits(results)


def test_a_difference_under_both_readings_says_when_its_envelope_reaches_zero(folder):
    rows = opened(12) + opened(12, model="m2")
    marks = ["cm"] * 6 + ["cc"] * 6 + ["mm"] * 6 + ["cm"] * 6
    [pair] = pool_study(folder, rows, marks, toml=EACH).versus().pairs
    assert (pair.call, pair.span, pair.envelope) == ("higher", (0.5, 0.5), (0, 1))
    assert "which reaches zero" in pair.sentence


def test_runs_of_a_pool_are_compared_under_its_two_readings(cli, folder):
    before = pool_study(folder / "x", opened(6), ["cc"] * 6).folder
    after = pool_study(folder / "y", opened(6), ["cm"] * 3 + ["cc"] * 3).folder
    found = cli("compare", before, after, "--json").json["models"]["m1"]["OPEN"]
    assert {name: each["difference"] for name, each in found.items()} == {
        "strict": -0.5,
        "lenient": 0,
    }
