"""Pilot rounds."""

from pathlib import Path

import pytest

from blindmark.actions.study import open_store
from blindmark.analyses.pilots import finished_pilot
from tests.support.builders import add_responses, items, make_study, read_sheet
from tests.support.criteria import CRITERIA, PREFERENCE, answer_sheet, frames
from tests.support.rows import as_stored
from tests.support.teams import answers, mark, rows_on, team

RUBRIC = """[rubric]
guidance = "{}"
marks = [{{ name = "{}", correct = true }}, {{ name = "myth" }}]
"""
A, B = Path("sheets/a.sheet"), Path("sheets/b.sheet")


def shown(folder, round=None):
    with open_store(folder) as store:
        return finished_pilot(store, round)


def test_a_round_is_the_same_rows_for_all_and_unblinds_nothing(folder, cli):
    team(folder, "")
    cli("pilot", "--rows", "6")
    cli("sheet", "--all")
    rows = rows_on(A)
    assert sorted(rows) == sorted(rows_on(B))
    assert sorted(text[7] for text in rows) == list("000111")
    mark(A)
    assert shown(folder) is None
    assert "not been handed in by b" in cli("pilot", "--end", code=1).err
    mark(B, lambda row: "myth" if as_stored(row).response in rows[:2] else "checked")
    review = shown(folder)
    assert (review.agreement.n, review.agreement.agreed) == (6, 4)
    assert {as_stored(each.row).response for each in review.rows[:2]} == set(rows[:2])
    assert not [name for name in ("zebra", "yak", "OPEN") if name in repr(vars(review))]
    assert "pilot round 1 is open" in cli("stats", code=1).err
    status = cli("status", "--json").json
    assert (status["unblinded"], status["next"]) == (False, "blindmark review")
    mark(B, "checked", range(1, 7))  # after the discussion
    assert "the same mark to 4 of 6 rows" in cli("pilot", "--end").out
    cli("stats", code=1)


@pytest.mark.parametrize("sealed", [False, True])
def test_rounds_are_left_out_of_the_results_and_reported_with_their_wording(folder, cli, sealed):
    team(folder, RUBRIC.format("First try.", "fine"))
    if sealed:
        cli("seal")
    used = []
    for size, name, revised in ((4, "fine", "Second try."), (3, "checked", "Settled.")):
        cli("pilot", "--rows", size)
        used += rows_on(read_sheet(folder, "a", lambda row, name=name: name))
        read_sheet(folder, "b", lambda row: "myth")
        cli("pilot", "--end")
        Path("study.toml").write_text(RUBRIC.format(revised, "checked"))
        if sealed:
            cli("amend", "After the pilot")
    for reader in "ab":
        main = rows_on(read_sheet(folder, reader, lambda row: "checked"))
    assert len({*used, *main}) == len(used) + len(main) == 20
    results = cli("stats", "--json").json
    assert [
        (each["rows"], each["agreement"]["agreed"], each["rubric"]["guidance"])
        for each in results["pilots"]
    ] == [(4, 0, "First try."), (3, 0, "Second try.")]
    assert (results["agreement"]["n"], results["agreement"]["agreed"]) == (13, 13)
    assert (results["asks"]["not_collected"], results["wordings"]) == (0, [])
    assert not {"amended", "changed-late"} & {each["id"] for each in results["limits"]}
    assert [each["before_main_round"] for each in results["amendments"]] == [True] * 2 * sealed
    cli("report", "r.md")
    assert "Second try" in Path("r.md").read_text()
    assert "which has begun" in cli("pilot", "--rows", "2", code=2).err
    cli("verify")


def test_a_twin_of_a_piloted_response_is_still_read(folder, cli):
    make_study(folder, items(1))
    add_responses(folder, [row | {"response": "The same."} for row in answers(n=1)])
    cli("pilot", "--rows", "1")
    cli("pilot", "--end", "--early")
    for reader in "ab":
        read_sheet(folder, reader, lambda row: "myth")
    assert cli("stats", "--json").json["agreement"]["n"] == 1


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        (["pilot"], "either --rows or --end"),
        (["pilot --rows 0"], "cannot be drawn"),
        (["pilot --rows 20"], "some must remain"),
        (["pilot --end"], "no pilot round is open"),
        (["pilot --rows 2", "pilot --rows 2"], "still open"),
        (["pilot --rows 2", "sheet -r a --sample 1"], "pilot round"),
        (["stats --early", "pilot --rows 2"], "before the main round"),
    ],
)
def test_a_round_out_of_turn_is_refused(folder, cli, commands, message):
    team(folder, "")
    for command in commands[:-1]:
        cli(*command.split())
    assert message in cli(*commands[-1].split(), code=2).err


def test_a_round_has_agreement_on_each_criterion(folder, cli):
    team(folder, CRITERIA)
    cli("pilot", "--rows", "4")
    answer_sheet(folder, "a", lambda row: {"correct": "Yes", "helpful": "4", "faults": ()})
    answer_sheet(folder, "b", lambda row: {"correct": "Yes", "helpful": "5", "faults": ()})
    assert all(row.entries["a"].said != row.entries["b"].said for row in shown(folder).rows)
    ended = cli("pilot", "--end", "--json").json
    agreed = {name: each["agreed"] for name, each in ended["criteria"].items()}
    assert (ended["agreement"]["agreed"], agreed) == (4, {"helpful": 0, "faults": 4})


def test_a_round_of_pairs_undoes_each_readers_sides(folder, cli):
    def first_model(row):
        left = next(pane for pane in row.panes if pane.label == "left")
        return {"mark": "left" if left.text.startswith("Answer 0") else "right"}

    team(folder, PREFERENCE, n=30)
    cli("pilot", "--rows", "20")
    for reader in "ab":
        answer_sheet(folder, reader, first_model)
    for each in shown(folder).rows:
        assert [entry.answers for entry in each.entries.values()] == [first_model(each.row)] * 2
    cli("pilot", "--end")
    for reader in "ab":
        answer_sheet(folder, reader, first_model)
    assert cli("stats", "--json").json["pilots"][0]["agreement"]["agreed"] == 20
    assert len(frames(folder).pairs) == 10


def test_a_reader_who_leaves_after_the_pilot_makes_no_look_early(folder, cli):
    team(folder, 'readers = ["a", "b", "c"]', n=2)
    cli("pilot", "--rows", "1")
    read_sheet(folder, "c", lambda row: "myth")
    assert "not handed in by a, b" in cli("pilot", "--end", "--early").out
    Path("study.toml").write_text("")
    for reader in "ab":
        read_sheet(folder, reader, lambda row: "myth")
    results = cli("stats", "--json").json
    assert (results["early_looks"], results["former_readers"]) == ([], [])
    assert results["changes"][0]["changes"] == ['readers: ["a","b","c"] → ["a","b"]']


def test_a_round_meets_as_many_questions_as_it_can(folder, cli):
    make_study(folder, items(5), answers(("zebra",), n=5) * 3)
    cli("pilot", "--rows", "5")
    cli("sheet", "-r", "a")
    assert len(set(rows_on(A))) == 5
