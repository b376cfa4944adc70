import shutil
import sqlite3
from contextlib import closing

import pytest

from blindmark.actions.study import open_store
from blindmark.db.blindfold import progress, unblind, waiting_for
from blindmark.errors import BadInput, HeldBack
from blindmark.readers.collection import collect_sheet
from blindmark.readers.delivery import deliver_sheet
from blindmark.sheets.sheet import Sheet
from blindmark.text import now
from tests.conftest import write_csv
from tests.support.builders import add_marks, add_responses, items, make_study, read_sheet
from tests.support.rows import a_verdict, as_stored


def responses(models=("zebra", "yak"), conditions=("OPEN", "LONG"), n=5):
    return [
        {
            "id": f"{model}-{condition}-{i}",
            "item": f"q{i}",
            "model": model,
            "maker": f"{model}corp",
            "condition": condition,
            "response": f"Answer {m}.{c}.{i}" if i > 1 else "The same words.",
        }
        for m, model in enumerate(models)
        for c, condition in enumerate(conditions)
        for i in range(1, n + 1)
    ]


def issue(folder, reader, path=None, sample=None):
    with open_store(folder) as store:
        return deliver_sheet(store, reader, path, sample)


def rows_of(path):
    with Sheet(path) as sheet:
        return list(sheet.rows())


def standing(folder, reader):
    with open_store(folder) as store:
        query = "SELECT mark FROM standing WHERE reader = ? ORDER BY attempt"
        return [mark for (mark,) in store.conn.execute(query, (reader,))]


def remark(path, mark):
    with Sheet(path) as sheet:
        sheet.append(a_verdict(sheet.row(1).token, mark, at=now()))


@pytest.fixture
def study(folder):
    return make_study(folder, items(5), responses())


def test_a_sheet_is_the_same_whatever_the_models_conditions_screen_and_other_marks(tmp_path):
    one = make_study(tmp_path / "one", items(5))
    two = shutil.copytree(one, tmp_path / "two")
    add_responses(one, responses())
    read_sheet(one, "b", lambda row: "checked")

    (two / "study.toml").write_text("[screen]\nwindow = 5\nrepudiation = ['never']")
    write_csv(two / "items.csv", [{**item, "myth_patterns": "words"} for item in items(5)])
    add_responses(two, responses(("ibis", "heron"), ("first", "second"))[::-1])
    read_sheet(two, "b", lambda row: "myth")

    assert issue(one, "a").path.read_bytes() == issue(two, "a").path.read_bytes()


def test_no_byte_of_a_sheet_names_a_model_a_condition_or_the_secret(study):
    read_sheet(study, "b", lambda row: "myth")
    path = issue(study, "a").path
    with open_store(study) as store:
        hidden = ["zebra", "yak", "OPEN", "LONG", store.secret]
    assert [word for word in hidden if word.encode() in path.read_bytes()] == []
    with Sheet(path) as sheet:
        assert (len(sheet), list(sheet.entries())) == (20, [])
    assert sorted(each.name for each in path.parent.iterdir()) == ["a.sheet", "b.sheet"]


def test_each_reader_and_each_study_has_its_own_order(study, tmp_path):
    twin = make_study(tmp_path / "twin", items(5), responses())
    sheets = [issue(study, "a"), issue(study, "b"), issue(twin, "a")]
    orders = [tuple(as_stored(row).response for row in rows_of(each.path)) for each in sheets]
    assert len(set(orders)) == 3
    assert len({tuple(sorted(order)) for order in orders}) == 1


def test_leading_rows_come_last_with_their_own_question_and_rubric(folder):
    bank = [{**item, "leading": "Why is it violet?"} for item in items(5)]
    make_study(folder, bank, responses(conditions=("LEADING", "OPEN")))
    rows = rows_of(issue(folder, "a").path)
    assert [row.part for row in rows] == ["myth"] * 10 + ["premise"] * 10
    assert {row.question for row in rows[10:]} == {"Why is it violet?"}


def test_later_responses_are_a_further_batch_and_reopen_the_reading(study):
    for reader in "ab":
        path = read_sheet(study, reader, lambda row: "myth")
    before = rows_of(path)
    add_responses(study, responses(["newt"]))
    with open_store(study) as store:
        assert waiting_for(store) == ["a", "b"]
    delivered = issue(study, "b")
    assert rows_of(path)[:20] == before
    assert (delivered.rows, delivered.batch.added) == (30, 10)
    assert "one model only" in delivered.batch.warning
    read_sheet(study, "b", lambda row: "other")
    with open_store(study) as store:
        assert waiting_for(store) == ["a"]


def test_a_changed_key_sends_only_its_rows_back(study):
    for reader in "ab":
        path = read_sheet(study, reader, lambda row: "myth")
    write_csv(study / "items.csv", [{**items(5)[0], "checked": "gold"}, *items(5)[1:]])
    with open_store(study) as store:
        assert [(p.marked, p.handed_in) for p in progress(store)] == [(16, False)] * 2
    read_sheet(study, "b", lambda row: "checked")
    assert [as_stored(row).checked for row in rows_of(path)] == ["amber"] * 16 + ["gold"] * 4
    assert standing(study, "b").count("checked") == 4
    with open_store(study) as store:
        assert waiting_for(store) == ["a"]
        assert store.one("SELECT count(*) FROM marks WHERE reader = 'b'") == 24


def test_a_key_that_is_changed_back_restores_its_rows(study):
    path = read_sheet(study, "a", lambda row: "myth", hand_in=False)
    before = rows_of(path)
    write_csv(study / "items.csv", [{**items(5)[0], "checked": "gold"}, *items(5)[1:]])
    issue(study, "a")
    write_csv(study / "items.csv", items(5))
    issue(study, "a")
    assert rows_of(path) == before


def test_results_are_held_back_until_all_have_handed_in(study):
    read_sheet(study, "a", lambda row: "myth")
    read_sheet(study, "b", lambda row: "myth", hand_in=False)
    with open_store(study) as store, pytest.raises(HeldBack, match="b has marked 20 of 20"):
        unblind(store)
    read_sheet(study, "b", lambda row: "myth")
    with open_store(study) as store:
        unblind(store)


def test_a_study_with_no_open_responses_is_never_held_back(folder):
    choice = {"item": "q1", "condition": "A", "response": "1", "option_1": "a", "option_2": "b"}
    with open_store(make_study(folder, items(1), [choice])) as store:
        assert waiting_for(store) == []


def test_a_mark_changed_after_unblinding_is_kept_as_late(study):
    path = read_sheet(study, "a", lambda row: "myth")
    read_sheet(study, "b", lambda row: "myth")
    remark(path, "other")
    with open_store(study) as store:
        unblind(store)
    remark(path, None)
    remark(path, "checked")
    assert sorted(standing(study, "a")) == ["myth"] * 19 + ["other"]
    with open_store(study) as store:
        late = store.conn.execute("SELECT mark FROM marks WHERE late").fetchall()
    assert late == [(None,), ("checked",)]


def test_a_mailed_copy_is_collected_once_and_a_new_copy_carries_on(study, tmp_path):
    mailed = issue(study, "a", tmp_path / "mailed.sheet").path
    remark(mailed, "myth")
    with open_store(study) as store:
        assert [collect_sheet(store, mailed).entries for _ in range(2)] == [1, 0]
    with Sheet(issue(study, "a").path) as sheet:
        assert [entry.mark for entry in sheet.entries()] == ["myth"]
    assert standing(study, "a") == ["myth"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE rows SET response = 'x' WHERE position = 3", "row 3: this row was altered"),
        ("UPDATE rows SET checked = 'x' WHERE position = 2", "row 2: this row was altered"),
        ("DELETE FROM rows WHERE position = 20", "lacks 1 row"),
        ("UPDATE rows SET position = 21 WHERE position = 1", "moved"),
        ("UPDATE about SET study = 'other'", "another study"),
        ("UPDATE about SET reader = 'b'", "no such sheet"),
        ("UPDATE about SET rubrics = replace(rubrics, 'any words', 'x')", "rubric was altered"),
        ("INSERT INTO entries (token, flagged, slips) VALUES ('x', 0, '[]')", "never issued"),
        (
            "INSERT INTO entries (token, mark, flagged, slips)"
            " SELECT token, 'maybe', 0, '[]' FROM rows",
            "not in the rubric",
        ),
    ],
)
def test_an_altered_sheet_is_refused_whole(study, tmp_path, statement, message):
    path = issue(study, "a", tmp_path / "mailed.sheet").path
    remark(path, "myth")
    with closing(sqlite3.connect(path, isolation_level=None)) as conn:
        conn.execute(statement)
    with open_store(study) as store:
        with pytest.raises(BadInput, match=message):
            collect_sheet(store, path)
        assert store.length("marks") == 0


def test_a_sample_is_the_start_of_the_shuffle_and_can_be_widened(study):
    quarter = rows_of(issue(study, "b", sample=0.25).path)
    assert len(quarter) == 5
    read_sheet(study, "b", lambda row: "myth")
    with open_store(study) as store:
        assert [(p.rows, p.handed_in) for p in progress(store)] == [(20, False), (5, True)]
    whole = rows_of(issue(study, "b", sample=1).path)
    assert (len(whole), whole[:5]) == (20, quarter)


def test_imported_marks_count_as_handed_in_even_with_gaps(study):
    ids = [row["id"] for row in responses()]
    add_marks(study, [{"id": id, "reader": r, "mark": "myth"} for id in ids[1:] for r in "ab"])
    with open_store(study) as store:
        assert waiting_for(store) == []
