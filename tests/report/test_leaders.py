"""The first screen's account of the models. Each figure here can be counted by hand."""

import re

import blindmark
from blindmark.results.leaders import in_order, standing, standing_plot
from blindmark.results.summary import summary

MARKS = {"marks": [{"name": "ok", "correct": True}, {"name": "bad"}]}
OF_METHODS = re.compile("envelope|holm|every reading|sign-flip|bootstrap", re.IGNORECASE)


def results_of(folder, given, rubric=MARKS):
    """`given` has, by model and reader, a letter for each question: o, b, or a space if unread."""
    readers = list(dict.fromkeys(reader for each in given.values() for reader in each))
    names = {"o": "ok", "b": "bad", " ": ""}
    rows = [
        {"item": f"q{n}", "question": f"Why {n}?", "model": model, "response": "So."}
        | dict.fromkeys(readers, "")
        | {reader: names[letter] for reader, letter in zip(marks, letters, strict=True)}
        for model, marks in given.items()
        for n, letters in enumerate(zip(*marks.values(), strict=True))
        if "".join(letters).strip()
    ]
    study = blindmark.create_study(
        folder / "study", readers=readers, rubric=rubric, analysis={"resamples": 200}
    )
    study.add_responses(rows, marks=readers)
    return study.results()


def right_on(readers="ab", of=20, **models):
    return {m: dict.fromkeys(readers, ("o" * n).ljust(of, "b")) for m, n in models.items()}


def test_the_best_and_the_worst_are_named_with_their_gap_and_a_close_rival(folder):
    results = results_of(folder, right_on(ant=5, bee=19, cat=20))
    finding, sureness = standing(results)
    assert finding == "cat did best (accuracy 100.0%) and ant worst (25.0%)."
    low, high = re.match(
        r"The gap between them is 75.0 points \(95% interval (\S+) to (\S+)\)", sureness
    ).groups()
    assert 0 < float(low) < 75 < float(high) <= 100
    assert "which is more than chance. That speaks only of these readers." in sureness
    assert sureness.endswith("The top place is not settled: cat is not clearly ahead of bee.")
    assert [row.label for row in standing_plot(results).rows] == ["cat", "bee", "ant"]


def test_the_finding_agreement_and_warnings_come_before_one_plot_in_plain_words(folder):
    blocks = summary(results_of(folder, right_on(ant=20, bee=8, cat=5))).blocks
    lead, sureness, agreement, warning, plot, *rest = blocks
    assert (lead.tone, warning.tone) == ("lead", "warning")
    assert sureness.text.endswith("ant is clearly ahead of all 2 others.")
    assert "the same mark to 60 of 60" in agreement.text
    assert not any(isinstance(each, type(plot)) for each in rest)
    assert not OF_METHODS.search(repr(blocks))


def test_a_small_gap_could_be_chance(folder):
    _, sureness = standing(results_of(folder, right_on(ant=12, bee=10)))
    assert re.fullmatch(r".* is 10.0 points \(95% interval -.*\), which could be chance.", sureness)


def test_level_models_have_no_best(folder):
    finding, _ = standing(results_of(folder, right_on(ant=10, bee=10)))
    assert finding == "Every model had the same accuracy: 50.0%."


def test_a_gap_that_one_reader_sees_depends_on_whose_marks(folder):
    given = right_on(ant=20) | {"bee": {"a": "b" * 20, "b": "o" * 19 + "b"}}
    finding, sureness = standing(results_of(folder, given))
    assert finding.endswith("bee worst (0.0 to 95.0%).")
    assert "5.0 to 100.0 points" in sureness and "depends on whose marks are used" in sureness


def test_models_with_different_readers_are_not_called(folder):
    given = right_on("a", ant=20) | right_on("b", bee=2)
    _, sureness = standing(results_of(folder, given))
    assert "different people read them" in sureness and "more than chance" not in sureness


def test_three_readers_speak_for_others(folder):
    _, sureness = standing(results_of(folder, right_on("abc", ant=20, bee=4)))
    assert sureness.endswith("It should hold for other readers.")


def test_a_mark_that_is_neither_right_nor_wrong_has_no_best(folder):
    rubric = {"marks": [{"name": "ok"}, {"name": "bad"}]}
    finding, _ = standing(results_of(folder, right_on(ant=4, bee=16), rubric))
    assert finding == "bee had the highest “ok” rate (80.0%) and ant the lowest (20.0%)."


def test_models_with_different_questions_are_compared_two_at_a_time(folder):
    given = right_on(ant=20, bee=2) | {"cat": dict.fromkeys("ab", "o" * 3 + " " * 17)}
    results = results_of(folder, given)
    finding, gap = standing(results)
    assert in_order(results) == []
    assert "None was clearly the best, and bee was clearly behind 1 of the 2 others." in finding
    assert gap.startswith("The gap between ant and bee is 90.0 points")


def test_many_models_are_judged_by_their_intervals_and_plotted_at_each_end(folder):
    results = results_of(folder, right_on(of=22, **{f"m{n:02}": n for n in range(1, 23)}))
    finding, sureness = standing(results)
    assert finding == "m22 did best (accuracy 100.0%) and m01 worst (4.5%)."
    assert re.search(r"interval of m22 overlaps those of [1-9] of the other 21", sureness)
    labels = [row.label for row in standing_plot(results).rows]
    assert labels == [*(f"m{n}" for n in range(22, 15, -1)), "12 more", "m03", "m02", "m01"]


def test_a_lone_model_has_no_standing_and_is_named_by_its_plot(folder):
    results = results_of(folder, right_on(ant=10))
    assert [*standing(results)] == []
    assert standing_plot(results) in summary(results).blocks
    assert standing_plot(results).title == "Accuracy for ant"
