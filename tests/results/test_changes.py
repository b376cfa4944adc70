"""Whatever can move a result is on the record, sealed or not."""

from pathlib import Path

import pytest

from blindmark.actions.study import open_store
from blindmark.db.events import log
from blindmark.readers import batches
from tests.conftest import write_csv
from tests.readers.test_copies import fill
from tests.support.builders import add_responses, items, make_study, read_sheet
from tests.support.rows import as_stored
from tests.support.teams import answers, mark, rows_on, team

THREE = 'readers = ["a", "b", "c"]\n'
RUBRIC = """[rubric]
guidance = "{}"
marks = [{{ name = "{}", correct = true }}, {{ name = "myth" }}]
"""


def wrong_on_q1(row):
    return "myth" if as_stored(row).response.endswith(".1") else "checked"


def read(folder, readers="ab"):
    for reader in readers:
        read_sheet(folder, reader, wrong_on_q1)
    return folder


def serious(cli, *options):
    limits = cli("stats", "--json", *options).json["limits"]
    return {each["id"]: each["text"] for each in limits if each["serious"]}


def test_removing_a_reader_after_a_look_names_them(folder, cli):
    read(team(folder, THREE, n=4))
    read_sheet(folder, "c", lambda row: "other")
    assert "changed-late" not in serious(cli)
    Path("study.toml").write_text("")
    limits = serious(cli)
    assert 'readers: ["a","b","c"] → ["a","b"]' in limits["changed-late"]
    assert "Reader c was taken out of the study, which leaves 8 marks" in limits["former-reader"]
    assert "early-look" not in limits
    cli("verify")


@pytest.mark.parametrize("issued", [True, False])
def test_removing_a_reader_who_has_not_handed_in_makes_the_look_early(folder, cli, issued):
    read(team(folder, THREE, n=4))
    if issued:
        cli("sheet", "-r", "c")
    cli("stats", code=1)
    Path("study.toml").write_text("")
    assert "before c had handed in" in serious(cli)["early-look"]
    cli("verify")


def test_naming_the_readers_before_they_start_is_no_limit(folder, cli):
    read(team(folder, "", n=4), "a")
    Path("study.toml").write_text('readers = ["a", "bob"]')
    read(folder, ["bob"])
    results = cli("stats", "--json").json
    assert [(c["changes"], c["unblinded"]) for c in results["changes"]] == [
        (['readers: ["a","b"] → ["a","bob"]'], False)
    ]
    assert not {"early-look", "changed-late"} & {each["id"] for each in results["limits"]}


@pytest.mark.parametrize("sealed", [False, True])
def test_an_item_tagged_unscored_after_a_look_gives_the_figure_both_ways(folder, cli, sealed):
    read(team(folder, "", n=4))
    if sealed:
        cli("seal")
    cli("stats")
    write_csv("items.csv", [items(4)[0] | {"tags": "unscored"}, *items(4)[1:]])
    if sealed:
        cli("amend", "It was unclear")
    limits = serious(cli)
    assert limits["unscored-late"] == (
        "Tagged unscored after results had been seen: q1. "
        "Accuracy is 100.0% without it, and 75.0% with it."
    )
    assert limits["changed-late"].count("item q1, tags") == 1
    cli("export", "out")
    cli("verify", "out")


def test_a_study_of_choices_alone_records_a_late_change_too(folder, cli):
    options = {"condition": "A", "option_1": "amber", "option_2": "violet"}
    rows = [{"item": f"q{i}", "response": "2" if i == 1 else "1", **options} for i in (1, 2)]
    make_study(folder, items(2), rows)
    cli("stats")
    write_csv("items.csv", [items(2)[0] | {"tags": "unscored"}, items(2)[1]])
    assert "Accuracy in A is 100.0% without it, and 50.0% with it" in serious(cli)["unscored-late"]


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ('[analysis]\npaired = ["OPEN", "LONG"]', "analysis.paired"),
        ("[sample]\nb = 0.5", "sample.b"),
        ('[[headline]]\nid = "mine"\nwhen = "true"\nsay = "So."', "headline"),
        ("score_cut_off = true", "score_cut_off"),
    ],
)
def test_a_setting_changed_after_a_look_is_named_though_it_be_changed_back(
    folder, cli, toml, named
):
    read(team(folder, "", n=2, conditions=("OPEN", "LONG")))
    cli("stats")
    Path("study.toml").write_text(toml)
    cli("stats")
    Path("study.toml").write_text('title = "No part of the plan"')
    assert named in serious(cli)["changed-late"]
    assert len(cli("stats", "--json").json["changes"]) == 2


def test_a_sample_widened_after_a_look_is_named(folder, cli):
    read(team(folder, "", n=4), "a")
    cli("sheet", "-r", "b", "--sample", "50%")
    mark(Path("sheets/b.sheet"))
    cli("stats")
    cli("sheet", "-r", "b", "--sample", "75%")
    mark(Path("sheets/b.sheet"))
    assert "sample.b: 0.5 → 0.75" in serious(cli)["changed-late"]


@pytest.mark.parametrize(
    "first", ["", RUBRIC.format("Be kind.", "checked")], ids=["built-in", "own"]
)
def test_each_mark_keeps_the_rubric_that_it_was_given_under(folder, cli, first):
    team(folder, THREE + first, n=2)
    cli("sheet", "-r", "a")
    cli("sheet", "-r", "b", "-o", "b.sheet")
    cli("sheet", "-r", "c", "-o", "old.xlsx")
    mark(Path("sheets/a.sheet"), positions=[1])
    Path("study.toml").write_text(THREE + RUBRIC.format("Be harsh.", "checked"))
    cli("sheet", "-r", "a")
    cli("sheet", "-r", "c", "-o", "new.xlsx")
    mark(Path("sheets/a.sheet"))
    fill("old.xlsx", "old.xlsx", "myth", "myth", None, None)
    fill("new.xlsx", "new.xlsx", "myth", "myth", "myth", "myth")
    cli("collect", mark(Path("b.sheet")), "old.xlsx", "new.xlsx")
    before, after = cli("stats", "--json").json["wordings"]
    assert (before["marks"], after["marks"]) == ({"a": 1, "b": 4, "c": 2}, {"a": 3, "c": 2})
    assert after["rubric"]["guidance"] == "Be harsh." != before["rubric"]["guidance"]
    cli("report", "r.md")
    page = Path("r.md").read_text()
    assert "7 marks" in page
    assert "Be kind" in page or "Mark what the response concludes" in page
    cli("verify")


@pytest.mark.parametrize("collected", [False, True])
@pytest.mark.parametrize("form", ["sheet", "xlsx"])
def test_a_mark_renamed_after_a_hand_in_gives_the_way_out(folder, cli, form, collected):
    team(folder, RUBRIC.format("", "checked"), n=2)
    cli("sheet", "-r", "a", "-o", path := Path(f"sheets/a.{form}"))
    mark(path) if form == "sheet" else fill(path, path, *["checked"] * 4)
    if collected:
        cli("collect", path)
    Path("study.toml").write_text(RUBRIC.format("", "right"))
    if collected:
        for command in (["stats"], ["status"], ["sheet", "-r", "b"]):
            assert "Put the mark back" in cli(*command, code=2).err
    else:
        assert "put the answer back" in cli("status").err
        assert "a has marked 0 of 4" in cli("stats", code=1).err
    Path("study.toml").write_text(RUBRIC.format("", "checked"))
    assert cli("-C", read(folder, "b"), "stats", "--json").json["agreement"]["n"] == 4
    cli("verify")


def test_a_mark_under_a_key_changed_after_a_look_is_a_first_mark(folder, cli):
    read(team(folder, "", n=1))
    cli("stats")
    write_csv("items.csv", [items(1)[0] | {"checked": "gold"}])
    mark(Path("sheets/a.sheet"), "other", [1, 2])  # before the new key reached the sheet
    for reader in "ab":
        read_sheet(folder, reader, lambda row: "checked")
    results = cli("stats", "--json").json
    assert (results["late_marks"], results["readings"]["a"]["accuracy"]) == ([], 1)
    assert 'item q1, checked: "amber" → "gold"' in str(results["limits"])


def test_samples_nest(folder, cli):
    team(folder, THREE + "[sample]\nb = 0.25\nc = 0.25", n=200)
    for reader, options in (("a", ["--sample", "40"]), ("b", []), ("c", [])):
        cli("sheet", "-r", reader, *options)
    a, b, c = (rows_on(Path(f"sheets/{reader}.sheet")) for reader in "abc")
    assert (len(a), len(b), set(b), b == c) == (40, 100, set(c), False)
    assert set(a) < set(b)


def test_a_sample_from_a_readers_own_shuffle_stays_and_others_nest_in_it(folder, cli, monkeypatch):
    def log_as_released(store, kind, drawn, **data):
        log(store, kind, **data)

    team(folder, "", n=20)
    with monkeypatch.context() as patch, open_store(folder) as store:
        patch.setattr(batches, "_sample", lambda *_: {"sample": 0.25, "drawn": "a"})
        patch.setattr(batches, "log", log_as_released)
        batches.issue_batch(store, "a")
    assert cli("sheet", "-r", "a", "--json").json["rows"] == 10
    cli("sheet", "-r", "b", "--sample", "0.25")
    assert set(rows_on(Path("sheets/a.sheet"))) == set(rows_on(Path("sheets/b.sheet")))


def test_status_and_stats_count_the_same_asks(folder, cli):
    bank = [items(3)[0] | {"tags": "unscored"}, *items(3)[1:]]
    make_study(folder, bank, answers(n=3))
    failed = {"model": "newt", "response": "", "status": "cut_off"}
    add_responses(folder, [failed | {"item": "q1"}, failed | {"item": "q2"}])
    cli("pilot", "--rows", "1")
    cli("pilot", "--end", "--early")
    read(folder)
    keys = ("model", "condition", "asked", "answered", "rate_limited", "failed")
    status, stats = (
        [[cell[key] for key in keys] for cell in cli(command, "--json").json["coverage"]]
        for command in ("status", "stats")
    )
    assert status == stats
    assert sum(cell[2] for cell in status) == 4


def test_the_methods_claim_only_the_coefficients_that_have_a_value(folder, cli):
    team(folder, THREE, n=2)
    for reader in "abc":
        read_sheet(folder, reader, lambda row: "checked")
    cli("report", "r.md")
    methods = Path("r.md").read_text().rpartition("Methods")[2]
    assert "kappa" not in methods
    assert "the share of rows agreed on" in methods


def test_no_amendment_can_take_away_a_mark_that_was_given(folder, cli):
    read(team(folder, RUBRIC.format("", "checked"), n=2), "a")
    cli("seal")
    Path("study.toml").write_text(RUBRIC.format("", "right"))
    assert "Put the mark back" in cli("amend", "A better name", code=2).err
    assert not Path("seal-amendment-1.json").exists()
