import json

import pytest

from blindmark.actions.study import open_store
from blindmark.db.blindfold import unblind, waiting_for
from tests.conftest import write_csv
from tests.imports.test_import_responses import stored
from tests.support.builders import items, make_study

STANDING = "SELECT id, reader, mark FROM marks JOIN attempts ON attempts.pk = attempt ORDER BY 1, 2"
TEXTS = {"r1": '"Amber" it is', "r2": "Violet.", "r3": "Violet."}


@pytest.fixture
def bring(cli, folder):
    bank = [{**item, "side_facts": "Too dear\nToo old"} for item in items(1)]
    make_study(folder, bank, [{"id": id, "item": "q1", "response": t} for id, t in TEXTS.items()])

    def run(rows, *options, code=0):
        fields = ("id", "reader", "mark")
        rows = [r if isinstance(r, dict) else dict(zip(fields, r, strict=True)) for r in rows]
        return cli("import", "marks", write_csv("in.csv", rows), *options, code=code)

    return run


def test_marks_join_by_id_in_any_order_and_count_as_handed_in(bring, folder):
    rows = [("r2", "B", " No  Answer"), ("r1", "b", "MYTH"), ("r1", "a", "other"), ("r2", "a", "")]
    ran = bring(rows)
    assert stored(STANDING) == [("r1", "a", "other"), ("r1", "b", "myth"), ("r2", "b", "no answer")]
    assert "myth" not in ran.out + ran.err
    assert 'Reader "a" counts as handed in, with 2 responses unmarked' in ran.err
    with open_store(folder) as store:
        assert waiting_for(store) == []


def test_two_marks_by_one_reader_are_refused_naming_both_rows(bring):
    ran = bring([("r1", "a", "myth"), ("r2", "a", "myth"), ("r1", "a", "other")], code=2)
    assert "on rows 2 and 4" in ran.err and "myth" not in ran.err
    assert stored(STANDING) == []


def test_a_mark_outside_the_rubric_is_refused_until_it_is_named(bring):
    rows = [("r1", "a", "None"), ("r2", "a", "?")]
    assert 'row 2: "None" is not a mark of the rubric' in bring(rows, code=2).err
    bring(rows, "--rename-mark", "none=no answer", "--rename-mark", "?=")
    assert stored(STANDING) == [("r1", "a", "no answer")]


def test_numbers_saved_with_a_point_match_the_rubric(bring, folder):
    (folder / "study.toml").write_text('[rubric]\nmarks = [{name = "1"}, {name = "2"}]')
    bring([("r1", "a", "2.0")])
    assert stored(STANDING) == [("r1", "a", "2")]


def test_unknown_readers_are_added_when_asked(bring, folder):
    rows, before = (
        [("r1", "ann", "myth"), ("r1", "gpt/4", "myth")],
        (folder / "study.toml").read_text(),
    )
    assert "--add-readers" in bring(rows, code=2).err
    bring(rows, "--add-readers", "--dry-run")
    bring([*rows, ("r1", "cy", "mith")], "--add-readers", code=2)
    assert (folder / "study.toml").read_text() == before
    assert bring(rows, "--add-readers", "--json").json["marks"] == {"ann": 1, "gpt_4": 1}
    assert 'readers = ["ann", "gpt_4"]' in (folder / "study.toml").read_text()


def test_columns_named_for_readers_need_no_option(bring):
    bring([{"id": "r1", "A": "myth", "b": "other"}])
    assert stored(STANDING) == [("r1", "a", "myth"), ("r1", "b", "other")]


def test_a_models_marks_join_on_item_and_text(bring):
    texts = ("Amber it is", "Violet.", "Never said", "Violet.")
    marks = ("checked", "myth", "other", "other")
    rows = [{"id": "q1", "Model answer": t, "Ok?": m} for t, m in zip(texts, marks, strict=True)]
    options = ("--col", "item=id", "--marks", "b=Ok?", "--judge", "b=gpt-4")
    assert "1 of 4 rows matched no response by item and response (row 4)" in (
        bring(rows, *options, code=2).err
    )
    warnings = bring(rows, *options, "--skip-unmatched").err
    assert all(words in warnings for words in ("Left out", "quotation marks", "in order"))
    assert stored(STANDING) == [("r1", "b", "checked"), ("r2", "b", "myth"), ("r3", "b", "other")]
    assert stored("SELECT DISTINCT judge FROM marks") == [("gpt-4",)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"item": "q1"}, "matches 3 different responses"),
        ({"id": "r9"}, "matched no response by id"),
        ({"id": "r1", "response": "Violet."}, "has other text"),
        ({"id": "r1", "slips": "Too blue"}, "not one of the side facts"),
        ({"id": "r1", "reader": ""}, "no reader"),
    ],
)
def test_a_row_in_doubt_is_refused(bring, row, cause):
    assert cause in bring([{"reader": "a", "mark": "myth", **row}], code=2).err


def test_every_exported_field_comes_back(bring):
    blind = {"id": "r1", "reader": "a", "mark": "myth", "note": "hm", "flagged": "true"}
    rows = [{**blind, "slips": "too old", "judge": "j"}, {**blind, "mark": "other", "late": "true"}]
    bring(rows)
    assert "Added nothing" in bring(rows).out
    assert stored("SELECT mark, note, flagged, slips, judge, late FROM marks") == [
        ("myth", "hm", 1, json.dumps(["Too old"]), "j", 0),
        ("other", "hm", 1, None, None, 1),
    ]


def test_a_changed_mark_is_appended_and_is_late_after_unblinding(bring, folder):
    bring([("r1", "a", "myth"), ("r1", "b", "myth")])
    assert "Both are kept" in bring([("r1", "a", "other")]).err
    assert "not restored" in bring([("r1", "a", "myth")]).err
    with open_store(folder) as store:
        unblind(store)
    assert "late" in bring([("r1", "a", "checked")]).err
    assert "Added nothing" in bring([("r1", "a", "checked")]).out
    assert stored("SELECT mark, late FROM marks WHERE reader = 'a'") == [
        *(("myth", 0), ("other", 0), ("checked", 1))
    ]


def test_a_repeated_row_with_its_marks_is_a_repetition(cli, folder):
    (folder / "study.toml").write_text("")
    row = {"id": "1", "Question": "When?", "Model answer": "1991", "a": "myth", "b": "other"}
    command = ("import", "responses", write_csv("in.csv", [row, row, {**row, "b": ""}]))
    options = ("--col", "item=id", "--marks", "a", "--marks", "b", "--json")
    first, second = (cli(*command, *options).json for _ in range(2))
    assert (first["attempts"], first["marks"]) == ({"ok": 3}, {"a": 3, "b": 2})
    assert (second["attempts"], second["marks"], second["known_marks"]) == ({}, {}, 5)
