from pathlib import Path

import pytest

from tests.conftest import write_csv
from tests.imports.test_import_responses import stored
from tests.support.criteria import PREFERENCE, frames, replies, study_of
from tests.support.tool_samples import write_json


def pair(one, other, **more):
    sides = {
        "model_a": one,
        "response_a": f"By {one}",
        "model_b": other,
        "response_b": f"By {other}",
    }
    return {"id": f"{one}{other}", "question": "Why?", **sides, **more}


ROWS = [pair("x", "y", a="A", b="tie"), pair("z", "x", a="b", b="a")]


def verdicts(folder):
    columns = ["model_a", "model_b", "verdict:a", "verdict:b"]
    return frames(folder).pairs[columns].astype(object).fillna("").to_numpy().tolist()


@pytest.fixture
def bring(cli, folder):
    (folder / "study.toml").write_text(PREFERENCE)

    def run(rows, *options, code=0, what="pairs"):
        return cli("import", what, write_csv("in.csv", rows), *options, code=code)

    return run


def test_pairs_share_their_responses_and_come_back_from_an_export(cli, bring, folder):
    both = ("--marks", "a", "--marks", "b")
    ran = bring(ROWS, *both)
    assert "Added 3 responses, 2 pairs, 1 item, 2 marks by a, 2 marks by b." in ran.out
    assert "Added nothing" in bring([pair("y", "x", a="b", b="tie")], *both).out
    cli("export", "out")
    cli("verify", "out")
    cli("-C", "out", "import", "pairs", "pairs.csv", *both)
    assert (
        verdicts(folder) == verdicts(Path("out")) == [["x", "y", "a", "tie"], ["z", "x", "b", "a"]]
    )


def test_sides_can_be_named_and_keep_columns_of_their_own(bring, folder):
    (folder / "study.toml").write_text(f'{PREFERENCE}show = ["source"]')
    row = {"prompt": "Why?", "chosen": "Tilt", "rejected": "Sun", "source_1": "p", "source_2": "q"}
    sides = ("--col", "response_a=chosen", "--col", "response_b=rejected")
    bring([row], *sides, "--set", "model_a=new", "--set", "model_b=old")
    query = "SELECT model, text, value FROM attempts JOIN kept ON attempt = attempts.pk"
    assert stored(query) == [("new", "Tilt", "p"), ("old", "Sun", "q")]


def test_conversations_with_a_line_for_each_reader(cli, bring, folder):
    def line(judge, winner):
        asked = {"role": "user", "content": "Why?"}
        sides = {f"conversation_{s}": [asked, {"role": "assistant", "content": s}] for s in "ab"}
        return {"model_a": "x", "model_b": "y", **sides, "judge": judge, "winner": winner}

    path = write_json(folder / "in.jsonl", [line("a", "model_b"), line("b", "tie (bothbad)")])
    cli("import", "pairs", path, "--col", "reader=judge")
    assert verdicts(folder) == [["x", "y", "b", "tie"]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (pair("x", "x"), "pairs a response with itself"),
        (pair("y", "z", a="left"), '"left" is not a mark of the rubric (a, b, tie)'),
        (pair("y", "x", a="a"), "one pair two different marks, on rows 2 and 4"),
    ],
)
def test_a_bad_pair_names_its_row_and_adds_nothing(bring, row, cause):
    ran = bring([*ROWS, row], "--marks", "a", code=2)
    assert "row 4: " in ran.err and cause in ran.err
    assert stored("SELECT count(*) FROM attempts") == [(0,)]


def test_an_empty_side_is_a_side(bring):
    bring([ROWS[0], ROWS[1] | {"response_a": ""}])
    assert stored("SELECT (SELECT count(*) FROM attempts), count(*) FROM pairs") == [(3, 2)]


def test_pairs_need_a_study_that_reads_them(bring, folder):
    assert "response_a and response_b" in bring([{"question": "Why?"}], code=2).err
    (folder / "study.toml").write_text("")
    assert 'rubric = "preference"' in bring(ROWS, code=2).err


@pytest.mark.parametrize(
    "row",
    [
        {"id_a": "yak-1", "id_b": "zebra-1", "a": "a"},
        {"id_a": "zebra-1", "id_b": "yak-1", "reader": "a", "winner": "b"},
        {"item": "q1", "model_a": "Zebra", "model_b": "yak", "a": "B"},
        {"item": "q1", "response_a": "Answer 1.1", "response_b": "Answer 0.1", "a": "a"},
    ],
)
def test_marks_find_a_pair_that_was_made_in_either_order(bring, folder, row):
    study_of(folder, PREFERENCE, replies(n=1))
    bring([row], what="marks")
    [(a, b, verdict, _)] = verdicts(folder)
    assert {"a": a, "b": b}[verdict] == "yak"


def test_marks_on_no_pair_are_refused(bring):
    bring(ROWS)
    rows = [{"question": "Why?", "model_a": "y", "model_b": "z", "a": "a"}]
    assert "matched no pair by item and model (row 2)" in bring(rows, what="marks", code=2).err
