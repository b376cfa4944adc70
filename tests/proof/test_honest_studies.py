"""An honest study verifies, and what `status` advises is accepted."""

from pathlib import Path

import pytest

from tests.conftest import write_csv
from tests.support.builders import items, make_study
from tests.support.criteria import CRITERIA, PREFERENCE
from tests.support.teams import FIVE, answers, team
from tests.support.walk import RUBRICS, accepted, fill_in, verify, walk


@pytest.mark.parametrize("seed", [*range(len(RUBRICS)), 52, 80, 323, 371, 420, 456])
def test_a_random_walk_over_the_commands(seed, folder):
    """To see a failing seed's steps: python benchmarks/honest_walk.py 1 SEED"""
    walk(seed, folder, [], 5)
    assert accepted("status", "--json").json["responses"]


def read(reader, name, **given):
    accepted("sheet", "--reader", reader, "--out", name)
    fill_in(name, lambda: given, again=True)
    accepted("collect", name)


def verify_both():
    verify()
    accepted("export", "../export", "--early")
    verify("../export")


def advice():
    return accepted("status", "--json").json["next"].removeprefix("blindmark ")


def add_to_plan(line):
    plan = Path("study.toml")
    plan.write_text(f"{line}\n{plan.read_text()}")


def test_a_verdict_on_a_pair_that_changes_after_a_look_is_listed_as_late(folder):
    make_study(folder, items(1), toml=PREFERENCE)
    sides = {"id_a": "one", "id_b": "two", "response_a": "One", "response_b": "Two"}
    accepted("import", "pairs", write_csv("pairs.csv", [{"item": "q1", **sides}]))
    for reader in "ab":
        read(reader, f"{reader}.xlsx", mark="left")
    accepted("stats")
    read("a", "late.xlsx", mark="right")
    read("b", "noted.xlsx", note="Close.")
    [late] = accepted("stats", "--json").json["late_marks"]
    assert (late["id"], late["reader"]) == ("one vs two", "a")
    assert {late["blind"], late["late"]} == {"a", "b"}
    verify_both()


def test_an_item_that_is_unscored_after_it_was_marked_on_criteria(folder):
    team(folder, CRITERIA, n=2)
    for reader in "ab":
        read(reader, f"{reader}.xlsx", correct="Yes", helpful="3", faults="none")
    first, second = items(2)
    write_csv("items.csv", [first | {"tags": "unscored"}, second])
    assert len(accepted("stats", "--json").json["listed"]["unscored"]) == 2
    verify_both()


@pytest.mark.parametrize("new_key", [False, True])
def test_a_shown_column_that_no_row_has_is_asked_for_after_a_sheet_too(folder, new_key):
    team(folder, "", n=2)
    read("a", "a.xlsx", mark="myth")
    if new_key:
        read("b", "b.xlsx", mark="myth")
        write_csv("items.csv", [item | {"checked": "gold"} for item in items(2)])
    add_to_plan('show = ["hint"]')
    assert advice() == "import responses FILE"
    rows = [row | {"hint": "Look."} for row in answers(n=2)]
    accepted("import", "responses", write_csv("again.csv", rows))
    assert advice().startswith("mark --reader")
    accepted("sheet", *advice().split()[1:])


def test_a_sheet_that_is_out_is_still_collected_while_new_rows_are_refused(folder):
    team(folder, "", n=2)
    for reader in "ab":
        accepted("sheet", "--reader", reader, "--out", f"{reader}.xlsx")
    add_to_plan('show = ["hint"]')
    assert advice() == "collect FILE"


def test_no_import_is_advised_where_only_the_study_file_can_help(folder):
    make_study(folder, items(2), toml='show = ["hint"]')
    rows = [row | {"hint": row["model"]} for row in answers(n=2)]
    accepted("import", "responses", write_csv("responses.csv", rows))
    standing = accepted("status", "--json").json
    assert standing["next"] == "blindmark status" and "Edit study.toml" in standing["why"]
    assert "Take it out of show" in standing["warnings"][-1]


def test_no_reader_is_sent_to_a_sheet_before_the_deal_gives_them_rows(folder):
    team(folder, FIVE, n=1, models=["yak"])
    assert advice() == "deal"
    accepted("deal")
    assert len(accepted(*advice().split(), "--json").json["sheets"]) == 2


def test_no_deal_is_advised_among_too_few_readers(folder):
    team(folder, 'readers = ["ann", "bob", "cat"]\nreaders_per_row = 2\n', n=3)
    accepted("deal", "--without", "ann")
    add_to_plan("sample = { bob = 0.5 }")
    standing = accepted("status", "--json").json
    assert standing["next"] == "blindmark status"
    assert "Add a reader" in standing["warnings"][-1]
