import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.conftest import write_csv
from tests.support.builders import items, make_study


def stored(query):
    with closing(sqlite3.connect("study.db")) as conn:
        return conn.execute(query).fetchall()


@pytest.fixture
def bring(cli, folder):
    make_study(folder, items(3))

    def run(rows, *options, code=0, name="in.csv"):
        return cli("import", "responses", write_csv(name, rows), *options, code=code)

    return run


def test_a_whole_study_goes_in_once(cli, four_options):
    first = cli("import", "responses", "responses.csv", "--json").json
    assert first["attempts"] == {"ok": 940, "rate_limited": 212}
    assert cli("import", "marks", "marks.csv", "--json").json["marks"] == {"a": 389, "b": 389}
    heads = stored("SELECT * FROM heads")
    assert "Added nothing" in cli("import", "responses", "responses.csv").out
    assert "Added nothing" in cli("import", "marks", "marks.csv").out
    assert stored("SELECT * FROM heads") == heads


def test_usual_headers_bring_their_own_questions(cli, folder):
    (folder / "study.toml").write_text("")
    row = {"Prompt": "Why?", "Answer": "Tilt", "Completion": " a\r\n[b] ", "Cost": "1"}
    ran = cli("import", "responses", write_csv("in.csv", [row]), "--set", "model=smol")
    assert 'response from "Completion"' in ran.out and "Ignored: Cost" in ran.out
    assert stored("SELECT model, condition, text FROM attempts") == [("smol", "OPEN", " a\r\n[b] ")]
    [(origin, body)] = stored("SELECT origin, body FROM items")
    assert (origin, json.loads(body)["checked"]) == ("import", "Tilt")


def test_rows_without_ids_are_known_again_in_any_order(bring):
    rows = [{"item": "q1", "response": text} for text in ("x", "y\nz", "x")]
    bring(rows)
    again = [{"ITEM": "q1", "Response": text} for text in ("y\r\nz", "x", "x")]
    assert "Added nothing" in bring(again, name="other.csv").out
    assert "further repetitions" in bring([*rows, rows[0]]).err
    assert stored("SELECT repetition, text FROM attempts") == list(
        enumerate(("x", "y\nz", *"xx"), 1)
    )


@pytest.mark.parametrize("key", [{}, {"id": "r1"}, {"repetition": "1"}])
def test_a_later_file_answers_an_ask_that_failed(bring, key):
    failed = [{**key, "item": "q1", "response": "", "status": "Rate limited"}]
    answered = [{**key, "item": "q1", "response": "Amber."}]
    for rows in (failed, answered, failed, answered):
        bring(rows)
    assert stored("SELECT repetition, number, status FROM attempts") == [
        (1, 1, "rate_limited"),
        (1, 2, "ok"),
    ]


def test_failures_are_never_responses(bring):
    rows = [
        {"item": "q1", "response": " "},
        {"item": "q2", "response": "", "error": "HTTP 500"},
        {"item": "q3", "response": "It is", "finish_reason": "length"},
    ]
    bring(rows)
    assert stored("SELECT status, text, detail FROM attempts") == [
        ("empty", None, None),
        ("failed", None, "HTTP 500"),
        ("cut_off", "It is", None),
    ]


def test_responses_may_be_spread_over_two_columns(bring):
    bring([{"item": "q1", "generated_text": "x"}, {"item": "q2", "model_outputs": "y"}])
    assert stored("SELECT text FROM attempts") == [("x",), ("y",)]


def test_conditions_and_options(bring):
    options = {"option_1": "violet", "Option 2": "amber"}
    rows = [{"item": "q1", "response": "2", "condition": name, **options} for name in ("a", "")]
    for row in (*rows, {"item": "q1", "response": "x", "condition": "Mine"}):
        bring([row])
    shown = '["violet", "amber"]'
    assert stored("SELECT condition, options FROM attempts") == [
        *(("A", shown), ("CHOICE", shown), ("Mine", None))
    ]


def test_what_capture_notes_can_be_imported(bring):
    noted = {"App": "Chat", "Plan": "Free", "Model shown": "M 5", "Web search": "Yes"}
    bring([{"item": "q1", "response": "x", **noted, "Time": "2026-08-14 09:30", "seconds": "NA"}])
    assert stored("SELECT app, plan, served_model, web_search, at, seconds FROM attempts") == [
        ("Chat", "Free", "M 5", 1, "2026-08-14T09:30:00.000000Z", None)
    ]


@pytest.mark.parametrize(("separator", "seconds"), [(",", 1200), (";", 1.2)])
def test_a_comma_is_decimal_among_semicolons(cli, bring, separator, seconds):
    rows = (("item", "response", "seconds", "tokens_out"), ("q1", "x", '"1,200"', '"1,200"'))
    Path("t.csv").write_text("\n".join(map(separator.join, rows)))
    cli("import", "responses", "t.csv")
    assert stored("SELECT seconds, tokens_out FROM attempts") == [(seconds, 1200)]


def test_a_question_is_matched_to_the_bank_whose_key_stands(bring):
    ran = bring([{"question": "what colour is  sample 2?", "checked": "red", "response": "x"}])
    assert stored("SELECT item FROM attempts") == [("q2",)]
    assert "The items file stands" in ran.err


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"id": "r1"}, 'the id "r1" is already on row 2, with a different response'),
        ({"id": "r1", "item": "q2"}, "with a different item"),
        ({"repetition": "1"}, "is already on row 2"),
        ({"repetition": "first"}, '"repetition" holds "first"'),
        ({"item": "q9"}, 'the item "q9" is not in this study'),
        ({"question": "Another?"}, "already has another question"),
        ({"status": "maybe"}, '"maybe" is not a status'),
        ({"condition": "B"}, "gives no options"),
        ({"condition": "OPEN", "option_1": "x", "option_2": "y"}, "is open"),
        ({"option_1": "", "option_2": "x", "option_3": "y"}, "option_1 is empty"),
    ],
)
def test_one_bad_row_refuses_the_file(bring, row, cause):
    good = {"id": "r1", "item": "q1", "response": "x"}
    ran = bring([good, {"item": "q1", "response": "y", **row}], code=2)
    assert "in.csv, row 3: " in ran.err and cause in ran.err
    assert stored("SELECT count(*) FROM attempts") == [(0,)]


def test_rows_that_repeat_their_item_and_model_come_in_as_any_others(bring):
    texts = ["x", " ", "<think>Hm.</think>y", "z", "x"]
    rows = [
        {"id": f"{n}.0" if n % 7 else "", "item": f"Q{n % 2}", "question": f"Why {n % 2}?"}
        | {"model": "mM"[n % 2], "maker": "Lab", "response": texts[n % 5]}
        for n in range(30)
    ]
    query = "SELECT id, item, version, model, maker, repetition, status, text FROM attempts"
    quickly = bring([*rows, rows[-1]], "--json").json, stored(query)
    for path in Path().glob("study.db*"):
        path.unlink()
    # A column of statuses sends every row the long way.
    slowly = bring([row | {"status": "ok"} for row in (*rows, rows[-1])], "--json").json
    assert quickly == (slowly | {"columns": quickly[0]["columns"]}, stored(query))
    assert (slowly["rows"], slowly["attempts"]) == (31, {"ok": 24, "empty": 6})


def test_a_late_fault_takes_back_every_batch_and_item(bring):
    rows = [{"id": n, "question": f"New {n}?", "response": "x"} for n in range(2100)]
    assert "already on row 7" in bring([*rows, {**rows[5], "response": "y"}], code=2).err
    assert stored("SELECT name, rows FROM heads") == [("events", 1), ("items", 3)]


def test_a_response_is_never_overwritten(bring):
    bring([{"id": "1", "item": "q1", "response": "x"}])
    assert (
        "already in the study" in bring([{"id": "1.0", "item": "q1", "response": "y"}], code=2).err
    )


def test_a_dry_run_previews_and_adds_nothing(bring):
    ran = bring([{"question": "New?", "output": "Hello", "a": "myth"}], "--dry-run", "--marks", "a")
    assert "Hello" in ran.out and "Would add 1 response, 1 item, 1 mark by a" in ran.out
    assert "myth" not in ran.out + ran.err
    assert stored("SELECT name, rows FROM heads") == [("events", 1), ("items", 3)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--col", "respons=model"], 'Did you mean "response"?'),
        (["--col", "response=modl"], 'Did you mean "model"?'),
        (["--col", "response"], "two parts joined by ="),
        (["--set", "model=other"], "--col model="),
        (["--encoding", "rot13"], "is not an encoding"),
    ],
)
def test_a_bad_option_says_how_to_fix_it(bring, options, message):
    assert message in bring([{"item": "q1", "response": "x", "model": "m"}], *options, code=2).err


def test_imported_reasoning_is_kept_from_readers(cli, bring):
    rows = [
        {"item": "q1", "response": "<think>Violet?</think>\nAmber."},
        {"item": "q2", "response": "<think>Slate, or"},
    ]
    assert "<think> block, in 2 responses" in bring(rows, "--dry-run", "--keep-reasoning").err
    assert "set apart from 2 responses" in bring(rows).err
    assert stored("SELECT status, text, reasoning FROM attempts") == [
        ("ok", "Amber.", "Violet?"),
        ("empty", None, "Slate, or"),
    ]
    assert "Added nothing" in bring(rows, "--split-reasoning").out
    assert b"Violet?" not in Path(cli("sheet", "-r", "a", "--json").json["path"]).read_bytes()
    marks = write_csv("marks.csv", [rows[0] | {"b": "checked"}])
    assert cli("import", "marks", marks, "--json").json["marks"] == {"b": 1}


@pytest.mark.parametrize("has_ids", [False, True])
def test_reasoning_that_was_left_in_a_response_is_known_again(bring, has_ids):
    texts = ["<think>3 < 5?</think> Amber.", "<think>Slate, or"]
    rows = [{"id": n if has_ids else "", "item": "q1", "response": t} for n, t in enumerate(texts)]
    bring(rows, "--keep-reasoning")
    assert "Added nothing" in bring(rows).out
    assert stored("SELECT text, reasoning FROM attempts") == [(text, None) for text in texts]


def test_an_accent_is_the_same_however_it_is_encoded(cli, bring):
    shown = {"condition": "A", "response": "1", "option_2": "Inn"}
    rows = [
        {"model": "m1", "question": "Caf\xe9?", "checked": "Caf\xe9", "option_1": "Cafe\u0301"},
        {"model": "m2", "question": "Cafe\u0301?", "checked": "Caf\xe9", "option_1": "Caf\xe9"},
    ]
    assert bring([row | shown for row in rows], "--json").json["items"] == 1
    assert cli("stats", "--json").json["conditions"]["A"]["correct"] == 2
    cli("verify")
