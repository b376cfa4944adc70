"""Every ask and every mark counts, whoever read and in whatever pattern."""

import json
import shutil
from collections import Counter
from itertools import product

import krippendorff
import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import blindmark
from tests.released.kit import RELEASED
from tests.support.criteria import issued

RIGHT = '[rubric]\nmarks = [{name = "yes", correct = true}, {name = "no"}]\n'
SCALE = '[[rubric.criteria]]\nname = "good"\nscale = [1, 5]\n'
PAIRS = 'rubric = "preference"\n'


def study_with(folder, toml, marks, **cells):
    """`marks` are (model, question, reader, mark), and `cells` further columns, by model."""
    (folder / "study.toml").write_text(f"analysis.resamples = 500\n{toml}")
    study, asks = blindmark.open_study(folder), dict.fromkeys(each[:2] for each in marks)
    study.add_responses([
        {"id": f"{m}-{q}", "question": f"Q{q}?", "model": m, "response": f"Reply {q}."}
        | {name: of(m, q) for name, of in cells.items()}
        for m, q in asks
    ])  # fmt: skip
    rows = [{"id": f"{m}-{q}", "reader": r, "mark": mark} for m, q, r, mark in marks if r]
    judges = {"j": "tiny"} if any(row["reader"] == "j" for row in rows) else {}
    if rows:
        study.add_marks(rows, add_readers=True, judges=judges)
    return study


def voted(folder, votes, toml=PAIRS):
    """`votes` are (question, first model, second, reader, winner)."""
    (folder / "study.toml").write_text(f"analysis.resamples = 200\n{toml}")
    rows = [
        {"question": f"Q{q}?", "model_a": a, "model_b": b, "reader": reader, "mark": won}
        | {
            f"response_{s}": "" if m == "mute" else f"{m * len(m)} {q}"
            for s, m in (("a", a), ("b", b))
        }
        for q, a, b, reader, won in votes
    ]
    study = blindmark.open_study(folder)
    study.add_pairs(rows, add_readers=True)
    return study


def verifies(study):
    study.export(study.folder / "export")
    return study.verify(study.folder / "export").passed


def values(table):
    return {cell.by["model"]: cell.average.value for cell in table.cells}


def limits(results):
    return {limit.id: limit.text for limit in results.limits}


def right(is_right):
    return "yes" if is_right else "no"


pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BLANKS = [
    (m, q, r, right(q < n))
    for m, n in (("mute", 20), ("steady", 30))
    for q in range(40)
    for r in "ab"
]


def blank(model, question):
    return "" if model == "mute" and question >= 20 else "Yes."


def test_a_blank_reply_counts_against_its_model(folder):
    study = study_with(folder, RIGHT, BLANKS, response=blank)
    assert values(study.table()) == {"mute": 0.5, "steady": 0.75}
    assert verifies(study)


def test_a_study_may_leave_blanks_out_and_then_says_what_they_would_do(cli, folder):
    study = study_with(folder, f'leave_out = ["empty"]\n{RIGHT}', BLANKS, response=blank)
    mute = study.table().cells[0]
    assert (mute.average.value, mute.average.n, mute.asked) == (1, 20, 40)
    assert "its accuracy 50.0%" in limits(study.results())["own-outcomes"]
    assert "Asked" in cli("table").out and verifies(study)
    cli("init", "next", "--from", ".")
    assert 'leave_out = ["empty"]' in (folder / "next/study.toml").read_text()


def test_readers_are_told_how_a_reply_ended_and_a_failed_ask_is_never_read(folder):
    texts = {"cut_off": "It is", "empty": "", "refused": "", "failed": ""}
    asks = [(model, 0, None, None) for model in texts]
    study = study_with(folder, RIGHT, asks, status=lambda m, q: m, response=lambda m, q: texts[m])
    shown = {row.panes[-1].text for row in issued(folder)[1]}
    assert shown == {"It is\n\n[cut off here]", "[no text]", "[stopped by a filter]"}
    assert study.verify().passed


def test_a_study_of_an_earlier_release_keeps_its_rule(cli, folder):
    earlier = next(RELEASED.glob("2*/**/study.db")).parent
    shutil.copytree(earlier, folder / "old")
    cli("init", "new", "--from", "old")
    assert "unreadable" in (folder / "new/study.toml").read_text()


def test_an_unreadable_choice_is_not_right(folder):
    options = {f"option_{n}": lambda m, q, n=n: f"colour {n}" for n in (1, 2)}
    cells = {"checked": lambda m, q: "colour 1", "response": lambda m, q: "1" if q else "Hm."}
    study = study_with(folder, "", [("m", q, None, None) for q in range(4)], **options, **cells)
    assert values(study.table()) == {"m": 0.75}
    assert [each.accuracy for each in study.results().conditions.values()] == [1]
    assert verifies(study)


def test_an_empty_side_loses_its_pairs(folder):
    votes = [(q, "mute", "x", "ann", "b" if q else "a") for q in range(4)]
    assert values(voted(folder, votes).table())["mute"] == 0.25


def test_a_sheet_of_pairs_with_an_empty_side_verifies(folder):
    asks = [(model, 0, None, None) for model in ("x", "mute")]
    study = study_with(folder, PAIRS, asks, response=lambda m, q: "" if m == "mute" else "Yes.")
    [row] = issued(folder)[1]
    assert {pane.text for pane in row.panes[-2:]} == {"Yes.", "[no text]"}
    assert study.verify().passed


THREE = {
    "A": {"ann": "544354", "bob": "443343", "cy": "433244"},
    "B": {"ann": "332332", "bob": "343233", "cy": "432234"},
}
RATED = [(m, q, r, n) for m, by in THREE.items() for r in by for q, n in enumerate(by[r])]


def test_the_average_and_the_interval_for_other_readers(cli, folder):
    study = study_with(folder, SCALE, RATED)
    assert values(study.table()) == approx({"A": 3.666667, "B": 2.888889})
    [pair] = study.versus().pairs
    assert (pair.call, pair.average.p) == ("higher", 0.03125)
    assert pair.average.other_readers == approx((-0.789688, 2.345243))
    assert "may not hold for other readers" in pair.sentence
    marks = [[int(n) for m in "AB" for n in THREE[m][reader]] for reader in THREE["A"]]
    alpha = krippendorff.alpha(marks, level_of_measurement="ordinal")
    assert f"ordinal alpha is {alpha:.3f}" in " ".join(cli("stats").out.split())
    assert verifies(study)


def test_a_study_may_require_each_reader(folder):
    study = study_with(folder, f'analysis.calls = "each"\n{SCALE}', RATED)
    assert study.versus().pairs[0].call == "no difference detected"


def test_a_judge_moves_none_of_the_peoples_figures(folder):
    judged = [(m, q, "j", str(1 + q % 5)) for m, q in product("AB", range(6))]
    found = []
    for name, marks in (("alone", RATED), ("beside", RATED + judged)):
        (folder / name).mkdir()
        study = study_with(folder / name, SCALE, marks)
        results = study.results()
        good, [pair] = results.criteria["good"], results.versus.pairs
        found.append((results.agreement, good.span, good.average, pair.average, pair.call))
    assert found[0] == found[1]
    assert good.readings["j"].value == approx(16 / 6) and verifies(study)


def test_models_that_different_people_read_get_no_call(folder):
    read = {"A": ("p", "q", 4), "B": ("r", "s", 2)}
    marks = [
        (m, q, r, str(at[2] + q % 2)) for m, at in read.items() for r in at[:2] for q in range(30)
    ]
    study = study_with(folder, SCALE, marks)
    assert study.versus().pairs[0].call == "different readers" and verifies(study)


def test_rows_that_one_reader_had_all_count(folder):
    marks = [
        (m, q, "pqr"[(q + turn) % 3], right(q % 25 < n))
        for m, n in (("A", 20), ("B", 14))
        for q in range(100)
        for turn in range(1 + (q % 10 == 0))
    ]
    study = study_with(folder, RIGHT, marks)
    [pair] = study.versus().pairs
    assert (pair.call, pair.average.questions, pair.average.gap) == ("higher", 100, approx(0.24))
    shares = study.results().criteria["mark"].marks.values()
    assert sum(each.average.value for each in shares) == approx(1) and verifies(study)


def test_a_second_reader_who_chose_the_failures_moves_no_figure(folder):
    truth = {(m, q): right(q % 10 < n) for m, n in (("A", 9), ("B", 6)) for q in range(100)}
    again = [row for row, mark in truth.items() if mark == "no" or row[1] < 10]
    marks = [(*row, r, truth[row]) for r, rows in (("ann", truth), ("bob", again)) for row in rows]
    study = study_with(folder, RIGHT, marks)
    assert values(study.table()) == approx({"A": 0.9, "B": 0.6})
    assert "chosen-rows" in limits(study.results())


def test_one_reader_is_a_study_with_a_serious_limit(cli, folder):
    study = study_with(folder, RIGHT, [("m", q, "ann", right(q)) for q in range(12)])
    assert 'readers = ["ann"]' in (folder / "study.toml").read_text()
    assert "early" not in " ".join(limits(study.results()).values())
    assert "read-once" in limits(study.results()) and "91.7%" in cli("stats", "--full").out
    cli("report", "report.html")
    assert verifies(study)


def test_a_reader_who_marks_at_random_is_named_and_kept(folder):
    random = np.random.default_rng(1)
    truth = random.random(80) < 0.5
    given = {f"r{n}": truth ^ (random.random(80) < (0.1 if n else 0.5)) for n in range(6)}
    marks = [("m", q, r, right(mark)) for r in given for q, mark in enumerate(given[r])]
    study = study_with(folder, RIGHT, marks)
    results = study.results()
    assert [reader for reader, each in results.peers.items() if each.at_chance] == ["r0"]
    others = np.concatenate([given[f"r{n}"] for n in range(1, 6)])
    assert results.peers["r0"].agreement == approx(
        cohen_kappa_score(np.tile(given["r0"], 5), others)
    )
    assert values(study.table())["m"] == approx(np.mean([*given.values()])) and verifies(study)


def test_models_asked_different_questions_get_no_order(folder):
    asked = (("easy", 20, 16), ("all", 50, 20))
    marks = [(m, q, r, right(q < n)) for m, size, n in asked for q in range(size) for r in "ab"]
    table = study_with(folder, RIGHT, marks).table()
    assert not table.comparable and "different questions" in table.notes[-1]


def test_a_crowd_with_uneven_pairings_is_ranked_by_strength(cli, folder):
    games = (
        ("top", "next", 12),
        ("next", "third", 12),
        ("third", "weak", 19),
        ("third", "poor", 19),
    )
    votes = [
        (q, a, b, f"w{q % 7}", "a" if q < wins else "b") for a, b, wins in games for q in range(20)
    ]
    study = voted(folder, votes)
    found = study.results().preference
    standings = found.average.models
    assert max(standings, key=lambda model: standings[model].win_rate) == "third"
    assert standings["top"].strength - standings["next"].strength == approx(np.log(12 / 8))
    assert found.models[0] == "top" and "top was the strongest" in " ".join(
        cli("stats").out.split()
    )
    assert (found.longer.n, found.longer.share) == (80, (8 + 8 + 19 + 19) / 80)
    assert verifies(study)


def test_two_challengers_are_compared_through_their_baseline(folder):
    wins = (("good", 22), ("bad", 4))
    votes = [(q, m, "base", "ann", "a" if q < n else "b") for m, n in wins for q in range(25)]
    study = voted(folder, votes)
    [pair] = study.versus("good", "bad").pairs
    assert (pair.call, pair.baseline, pair.average.gap) == ("higher", "base", approx(0.72))
    against = study.versus(against="base").pairs
    assert [each.models for each in against] == [("bad", "base"), ("good", "base")]
    assert max(each.average.p_holm / each.average.p for each in against) == 2
    assert verifies(study)


def test_ranks_are_transitive(folder):
    games = (("x", "y"), ("y", "z"), ("z", "w"))
    votes = [(q, a, b, "ann", "a") for a, b in games for q in range(12)]
    assert voted(folder, votes).versus().ranks["x"] == (1, 1)


def test_pairs_with_no_model_names_give_the_true_reason(cli, folder):
    (folder / "study.toml").write_text(PAIRS)
    rows = [
        {"question": f"Q{q}?", "response_a": "One", "response_b": "Two", "a": "a", "b": "b"}
        for q in range(3)
    ]
    blindmark.open_study(folder).add_pairs(rows, marks=["a", "b"])
    assert "two different models" in " ".join(cli("stats").out.split())


def test_a_clear_gap_for_the_second_condition_is_a_finding(folder):
    asks = product(("OPEN", "LONG"), range(24), "ab")
    marks = [(c, q, r, right(q < (9 if c == "OPEN" else 20))) for c, q, r in asks]
    cells = {"model": lambda c, q: "m", "condition": lambda c, q: c}
    study = study_with(folder, RIGHT, marks, **cells)
    assert "lower in OPEN than in LONG. The evidence is strong" in study.results().headline.sentence
    assert verifies(study)


def test_the_chance_of_being_right_every_time(cli, folder):
    marks = [(t, q, r, right(int(t) < q)) for t in "0123" for q in range(5) for r in "ab"]
    study = study_with(
        folder, RIGHT, marks, model=lambda t, q: "m", repetition=lambda t, q: int(t) + 1
    )
    found = [values(study.table(every=k))["m"] for k in (1, 2, 3, 4, 5)]
    assert found == [0.5, approx((1 + 3 + 6) / 6 / 5), approx((1 + 4) / 4 / 5), 0.2, None]
    assert json.loads(cli("stats", "--json").out)["every"].keys() == {"2", "3", "4"}
    assert verifies(study)


def test_a_share_of_the_rows_may_be_read_twice(folder):
    toml = f'readers = ["p", "q", "r"]\nreaders_per_row = 1.2\n{RIGHT}'
    study_with(folder, toml, [("m", q, None, None) for q in range(50)])
    times = Counter(row.question for reader in "pqr" for row in issued(folder, reader)[1])
    assert Counter(times.values()) == {1: 40, 2: 10}


def test_a_chosen_sample_gets_no_assisted_figure_and_passes_for_no_more_than_it_is(cli, folder):
    judged = [("m", q, "j", right(q < 850)) for q in range(1000)]
    study = study_with(folder, RIGHT, judged)
    rows = [{"id": f"m-{q}", "mark": right(q < 850)} for q in (*range(100), *range(900, 1000))]
    study.add_marks(rows, fixed={"reader": "ann"}, add_readers=True, random_sample=True)
    assert study.results().assisted["ann"].value is None
    assert "Of 200 open answers, 50.0% were right" in " ".join(cli("stats").out.split())
