"""Among more than twenty readers, each keeps their own figure and the pairs give way."""

from collections import Counter
from itertools import permutations

import pandas as pd
from pytest import approx

import blindmark
from tests.results.test_readership import RIGHT, study_with, verifies, voted

READERS = [f"r{n}" for n in range(21)]
MARKS = [
    (model, q, READERS[(q + step) % 21], "no" if (q * step + at) % 4 == 1 else "yes")
    for at, model in enumerate("mn")
    for q in range(42)
    for step in (0, 1, 5)[: 2 + q % 2]
]


def test_a_crowd_has_one_confusion_table_and_each_member_s_own_figure(cli, folder):
    study = study_with(folder, RIGHT, MARKS)
    found, rows = study.results(), {}
    for model, q, _, mark in MARKS:
        rows.setdefault((model, q), []).append(mark)
    met = Counter(two for marks in rows.values() for two in permutations(marks, 2))
    assert found.agreement.confusion == [[met[a, b] for b in ("yes", "no")] for a in ("yes", "no")]
    assert not found.agreement.pairs and "more than 20" in found.agreement.reasons["pairs"]
    assert not found.own_rows and "pool.readers" in found.reasons["own_rows"]
    assert not found.readings["r0"].questions
    for reader in READERS:
        own = [mark == "yes" for _, _, r, mark in MARKS if r == reader]
        assert found.pool.readers[reader].value == approx(sum(own) / len(own))
    shown = cli("stats", "--all").out
    assert "every two marks of a row" in shown and "on all that they marked" not in shown
    assert verifies(study)


def test_twenty_readers_keep_their_pairs_and_their_own_rows(folder):
    found = study_with(folder, RIGHT, [each for each in MARKS if each[2] != "r20"]).results()
    assert (len(found.agreement.pairs), len(found.own_rows)) == (190, 20)
    assert found.agreement.confusion is None


def test_agree_gives_every_pair_of_any_number_of_readers():
    table = pd.DataFrame({reader: ["yes"] * 2 for reader in READERS})
    assert len(blindmark.agree(table).pairs) == 210


def test_a_crowd_s_voters_have_win_rates_and_only_their_average_has_strengths(cli, folder):
    votes = [
        (q, "m", "n", READERS[(q + step) % 21], ("a", "a", "b", "tie")[(q + step * q) % 4])
        for q in range(42)
        for step in (0, 1)
    ]
    study = voted(folder, votes)
    found = study.results().preference
    own = Counter(won for *_, reader, won in votes if reader == "r3")
    standing = found.readings["r3"].models["m"]
    assert (standing.wins, standing.ties, standing.losses) == (own["a"], own["tie"], own["b"])
    assert standing.win_rate == (own["a"] + own["tie"] / 2) / own.total()
    assert standing.strength is None and "crowd" in found.readings["r3"].reasons["strength"]
    assert found.average.models["m"].strength > 0
    assert "stats --json" in cli("stats", "--only", "preference").out
    assert verifies(study)
