"""Files whose plain reading would be wrong: each is read rightly, or its doubt is named."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from blindmark.files.tables.times import as_time
from blindmark.study import bank
from blindmark.study.bank import open_bank


def saved(text, name="file.csv"):
    Path(name).write_text(text)
    return Path(name)


@pytest.fixture
def imported(cli, folder):
    """Import a file of responses, and give some stored columns and the warnings."""
    cli("init", "--kind", "correctness")

    def bring(text, columns="text"):
        warnings = cli("import", "responses", saved(text), "--json").json["warnings"]
        with closing(sqlite3.connect("study.db")) as conn:
            query = f"SELECT {columns} FROM attempts JOIN (SELECT pk AS v, body FROM items)"
            rows = conn.execute(f"{query} ON v = version ORDER BY pk").fetchall()
        return rows, " ".join(warnings)

    return bring


@pytest.mark.parametrize("answer", ["B", "b", "B)", "(b)", "paris", "Paris"])
@pytest.mark.parametrize(
    "options", ["Rome\nParis", "['Rome', 'Paris']", "['Rome' 'Paris']", '[""Rome"",""Paris""]']
)
def test_the_right_option_is_found_however_it_and_the_list_are_written(folder, answer, options):
    found = open_bank(saved(f'question,choices,answer\nWhich?,"{options}",{answer}\n'))
    [item] = found.items
    assert (item.checked, item.distractors, found.notes) == ("Paris", ("Rome",), [])


def test_tags_may_be_a_written_list_and_a_pattern_never_is(folder):
    text = "question,tags,checked_patterns\nWhich?,\"['Geo', 'easy']\",['a']\n"
    [item] = open_bank(saved(text)).items
    assert (item.tags, item.checked_patterns) == (("geo", "easy"), ("['a']",))


@pytest.mark.parametrize("odd", ["What is P(A|B)?", "Who said it; and when?"])
def test_one_column_may_hold_another_separator(folder, odd):
    found = open_bank(saved(f"question\nWhy?\n{odd}\nHow?\n"))
    assert [item.question for item in found.items] == ["Why?", odd, "How?"]


def test_a_seal_outlasts_a_better_reading_of_its_items_file(cli, folder, monkeypatch):
    saved("question,option_1,option_2,answer\nWhich?,Rome,Paris,b\n", "items.csv")
    saved('ask = ["OPEN"]', "study.toml")
    with monkeypatch.context() as earlier:
        earlier.setattr(bank, "checked_in", lambda *_: "Rome")
        cli("seal")
    assert cli("seal", "--json").json["amendment"] is None
    cli("verify")


@pytest.mark.parametrize(
    "typed",
    [
        "2026/3/14 9:30",
        "2026-03-14 9:30:00",
        "3/14/26 9:30 am",
        "14.03.26 09:30",
        "Mar 14, 2026, 9:30\u202fAM",
        "2026/03/14 1:00:00 PM GMT+3:30",
        "2026/03/14 12:30:00 AM GMT-9",
    ],
)
def test_a_time_that_can_be_read_one_way(typed):
    assert as_time(typed) == "2026-03-14T09:30:00.000000Z"


@pytest.mark.parametrize(("clear", "day"), [("14/03/2026", "04-02"), ("3/14/2026", "02-04")])
def test_a_column_settles_the_order_of_its_dates(imported, clear, day):
    rows, _ = imported(f"question,response,date\nA?,x,02/04/2026\nB?,y,{clear}\n", "date(at)")
    assert rows == [(f"2026-{day}",), ("2026-03-14",)]


@pytest.mark.parametrize("time", ["09:30", "23450"])
def test_a_clock_or_a_duration_is_not_the_date(imported, time):
    rows, _ = imported(f"question,response,time,date\nA?,x,{time},2026-03-14\n", "date(at)")
    assert rows == [("2026-03-14",)]


def test_thousands_that_end_in_noughts(imported):
    rows, _ = imported("question;response;tokens_out\nA?;x;2.000\nB?;y;2.0\n", "tokens_out")
    assert rows == [(2000,), (2,)]


def test_particulars_above_the_header_are_skipped(imported):
    assert imported("Model,big,\nDate,today,\n,,\nquestion,checked,response\nA?,y,x\n")[0] == [
        ("x",)
    ]


@pytest.mark.parametrize(
    ("second", "questions"), [("Count.", ["Say.\n\nHi", "Count.\n\nHo"]), ("Say.", ["Hi", "Ho"])]
)
def test_an_instruction_that_varies_is_part_of_the_question(imported, second, questions):
    text = f"instruction,input,output\nSay.,Hi,x\n{second},Ho,y\n"
    rows, _ = imported(text, "json_extract(body, '$.question')")
    assert [question for (question,) in rows] == questions


def test_a_plain_file_raises_no_doubt(imported):
    assert imported("question,answer,llm_output\nA?,Fat,Water\n") == ([("Water",)], "")


def test_verdicts_with_no_reader_are_not_dropped_unsaid(cli, folder):
    cli("init", "--kind", "preference")
    file = saved("question,response_a,response_b,winner\nA?,x,y,model_a\n")
    assert "--set reader=NAME" in cli("import", "pairs", file).err
