import json
from pathlib import Path

import pytest

import blindmark
from blindmark.actions.study import open_store
from blindmark.db.events import Kind, latest, log
from tests.conftest import write_csv
from tests.support.criteria import answer_sheet
from tests.support.teams import mark
from tests.support.weeks import Weeks, honestly


@pytest.fixture
def weeks(cli, folder):
    study = Weeks(cli)
    study.finish(wrong=[0, 1])
    return study


def edit(old, new):
    Path("study.toml").write_text(Path("study.toml").read_text().replace(old, new))


def test_a_finished_round_stays_open_while_the_next_is_blind(weeks, cli):
    weeks.arrive(wrong=range(10))
    weeks.read(readers=["a"])
    assert weeks.table() == {"bot": 38 / 40}
    export = weeks.verify()
    cli("verify", export)
    assert json.loads((export / "manifest.json").read_text())["secret"] is None
    assert not any("bot@2" in path.read_text() for path in export.rglob("*.*"))
    weeks.read(readers=["b"])
    assert weeks.table() == {"bot": 38 / 40, "bot@2": 30 / 40}


def test_a_look_at_finished_rounds_begins_no_round_and_fixes_no_new_mark(weeks, cli):
    weeks.arrive(wrong=range(10))
    weeks.sheet("a")
    mark(Path("sheets/a.sheet"), "correct")
    cli("table", "--json")
    weeks.arrive(model="other", wrong=[0, 1])
    mark(Path("sheets/a.sheet"), honestly, positions=range(1, 11), hand_in=True)
    weeks.read(readers=["b"])
    assert weeks.table() == {"bot": 38 / 40, "bot@2": 30 / 40, "other": 38 / 40}


def test_a_sheet_has_the_changed_rows_and_a_quarter_as_many_repeats(weeks, cli):
    weeks.arrive(wrong=[0, 1], reworded=range(20, 32))
    rows = weeks.sheet("a")
    repeats = [place for place, text in enumerate(rows) if "Said" not in text]
    assert (len(rows), len(repeats)) == (15, 3)
    assert repeats not in ([0, 1, 2], [12, 13, 14])
    [a, _] = cli("status", "--json").json["readers"]
    assert (a["reused"], a["rows"] - a["marked"]) == (28, 15)


def test_a_repeat_never_replaces_the_first_mark(weeks):
    weeks.arrive(wrong=[0, 1], reworded=range(20, 40))
    weeks.read(lambda row: "incorrect")
    assert weeks.table() == {"bot": 38 / 40, "bot@2": 18 / 40}
    assert not weeks.cli("stats", "--json").json["late_marks"]


def test_a_week_with_no_change_needs_no_reader(weeks, cli):
    assert "Imported" not in cli("import", "responses", "week1.csv").out
    assert weeks.table() == {"bot": 38 / 40}
    weeks.arrive(wrong=[0, 1])
    assert weeks.table() == {"bot": 38 / 40, "bot@2": 38 / 40}
    cli("import", "responses", "week2.csv")
    assert len(weeks.table()) == 2


def test_new_questions_only_extend_a_model(weeks):
    weeks.n = 50
    weeks.finish(wrong=[0, 1])
    assert weeks.table() == {"bot": 48 / 50}


def test_runs_are_pooled_only_if_asked(weeks):
    weeks.arrive("--new-run", wrong=range(6))
    weeks.read()
    assert weeks.table() == {"bot": 72 / 80}


def test_a_change_to_the_rubric_ends_reuse(weeks):
    weeks.arrive(wrong=[0, 1, 2])
    weeks.cli("status")
    marks = '[{name = "correct", correct = true, help = "Wholly."}, {name = "incorrect"}]'
    edit('rubric = "correct"', f"rubric = {{marks = {marks}}}")
    assert len(weeks.sheet("a")) == 40


def test_a_change_to_what_is_shown_ends_reuse(cli, folder):
    weeks = Weeks(cli, 'show = ["context"]\nshow_anyway = ["context"]\nrepeats = 0')
    weeks.finish(rows=[row | {"context": "Old"} for row in weeks.rows()])
    rows = [row | {"context": "New" if n < 5 else "Old"} for n, row in enumerate(weeks.rows([39]))]
    weeks.arrive(rows=rows)
    assert len(weeks.sheet("a")) == 6


def test_a_change_of_key_ends_reuse(cli, folder):
    weeks = Weeks(cli, "repeats = 0", n=4)
    bank = [{"id": f"q{i}", "question": f"Question {i}?", "checked": "Yes"} for i in range(4)]
    write_csv("items.csv", bank)
    weeks.finish()
    write_csv("items.csv", [bank[0] | {"checked": "No"}, *bank[1:]])
    weeks.arrive(rows=[row | {"checked": ""} for row in weeks.rows(wrong=[3])])
    assert sorted(weeks.sheet("a")) == ["A bad answer to 3.", *["A right answer to 0."] * 2]
    weeks.read()
    weeks.verify()


@pytest.mark.parametrize("by", [("id",), ("item", "model"), ("item", "response")])
def test_a_weeks_files_may_use_the_same_ids_and_names(cli, folder, by):
    weeks = Weeks(cli, n=8)
    for week, wrong in enumerate([(), (0, 1)]):
        rows = [row | {"id": row["item"]} for row in weeks.rows(wrong)]
        weeks.arrive(rows=rows)
        marks = (
            {name: row[name] for name in by}
            | {"reader": reader, "mark": "correct" if n >= 4 * week else "incorrect"}
            for n, row in enumerate(rows)
            for reader in "ab"
        )
        cli("import", "marks", write_csv(f"marks{week}.csv", list(marks)))
        cli("table", "--json")
    assert weeks.table() == {"bot": 1, "bot@2": 0.5}


def test_a_sample_is_of_the_same_questions_for_every_model_and_round(cli, folder):
    weeks = Weeks(cli)
    weeks.arrive(rows=[*weeks.rows(), *weeks.rows(reworded=range(40), model="rival")])
    first = [text.split(".")[0] for text in weeks.sheet("b", "--sample", "20")]
    assert (len(first), len(set(first))) == (20, 10)
    weeks.read()
    cli("table", "--json")
    weeks.arrive(reworded=range(40))
    later = [text.split(".")[0] for text in weeks.sheet("b") if "file 2" in text]
    assert sorted(later) == sorted(set(first))


def test_a_dealt_team_reads_only_what_changed(cli, folder):
    weeks = Weeks(cli, "readers_per_row = 2\nrepeats = 0", readers=("a", "b", "c"), n=12)
    weeks.finish()
    weeks.arrive(wrong=range(3))
    assert sum(len(weeks.sheet(reader)) for reader in weeks.readers) == 6
    weeks.read()
    assert weeks.table()["bot@2"] == 9 / 12


def test_a_pair_is_reused_whichever_way_round_it_comes(cli, folder):
    weeks = Weeks(cli, n=12)
    edit("correct", "preference")

    def pairs(week, sides):
        texts = {"bot": "Good {}.", "rival": "Poor {}."}
        rows = [
            {"item": f"q{i}", "question": f"Question {i}?"}
            | {f"model_{side}": model for side, model in sides.items()}
            | {
                f"response_{s}": texts[m].format(i if i > 3 else (week, i))
                for s, m in sides.items()
            }
            for i in range(12)
        ]
        cli("import", "pairs", write_csv(f"pairs{week}.csv", rows))
        given = len(weeks.sheet("a"))
        weeks.read(lambda row: "left" if "Good" in row.panes[-2].text else "right")
        return given, weeks.table()

    assert pairs(1, {"a": "bot", "b": "rival"}) == (12, {"bot": 1, "rival": 0})
    given, rates = pairs(2, {"a": "rival", "b": "bot"})
    assert (given, rates) == (5, {"bot": 1, "bot@2": 1, "rival": 0, "rival@2": 0})
    weeks.verify()


def test_a_pilots_marks_are_never_reused(cli, folder):
    weeks = Weeks(cli, "repeats = 0", n=12)
    weeks.arrive()
    cli("pilot", "--rows", "4")
    weeks.read()
    piloted = weeks.sheet("a")
    cli("pilot", "--end")
    weeks.read()
    cli("table")
    weeks.arrive()
    assert sorted(weeks.sheet("a")) == sorted(piloted)


def test_verify_fails_a_mark_that_was_reused_for_another_answer(weeks, cli, folder):
    weeks.arrive(wrong=range(10))
    with open_store(folder) as store:
        [[attempt, key, *rest], *_] = latest(store, Kind.REUSE, reader="a").data["rows"]
        log(store, Kind.REUSE, reader="a", round=2, rows=[[attempt + 5, key, *rest]])
    assert "which is not the same row" in " ".join(cli("verify", code=1).out.split())


def test_verify_fails_a_mark_that_was_reused_beside_another_shown_column(cli, folder):
    weeks = Weeks(cli, 'show = ["context"]\nshow_anyway = ["context"]')
    weeks.finish(rows=[row | {"context": "Old"} for row in weeks.rows()])
    rows = [row | {"context": "Old" if n else "New"} for n, row in enumerate(weeks.rows([39]))]
    weeks.arrive(rows=rows)
    cli("verify")
    with open_store(folder) as store:
        key, mark = store.conn.execute(
            "SELECT key, pk FROM marks WHERE attempt = 1 AND reader = 'a'"
        ).fetchone()
        log(store, Kind.REUSE, reader="a", round=2, rows=[[41, key, mark, None]])
    assert "shows a reader something else" in " ".join(cli("verify", code=1).out.split())


def test_a_checklists_repeats_agree_check_by_check(folder):
    (folder / "study.toml").write_text('[[rubric.criteria]]\nname = "met"\nchecklist = "musts"')
    study = blindmark.open_study(folder)
    for week, answer in enumerate((("yes", "yes"), ("yes", "no"))):
        rows = [{"question": f"Q{n}?", "response": f"Week {week}, {n}."} for n in range(8)]
        study.add_responses([row | {"model": "bot", "musts": '["One", "Two"]'} for row in rows])
        for reader in "ab":
            answer_sheet(folder, reader, lambda row, answer=answer: {"met": answer})
        results = study.results()
    again = results.rounds[1].readers["a"]
    assert (again.repeats, again.agreement, again.drift) == (2, 0.5, -0.5)
    assert study.verify().passed
