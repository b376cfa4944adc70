"""Side by side: making pairs, shuffling their sides, and undoing the shuffle."""

from collections import Counter
from dataclasses import replace

import pytest

from blindmark.actions import frames as python
from blindmark.actions.context import Context
from blindmark.actions.study import open_store
from blindmark.db.blindfold import for_checking, progress, waiting_for
from blindmark.db.marks import MarkRecord, add_verdicts
from blindmark.db.pairs import add_pairs
from blindmark.db.subjects import read_subject
from blindmark.errors import BadInput
from blindmark.readers.pilots import end_pilot, start_pilot
from blindmark.sheets.sheet import Sheet
from tests.conftest import write_csv
from tests.support.builders import items
from tests.support.criteria import (
    PREFERENCE,
    add_replies,
    answer_sheet,
    frames,
    issued,
    replies,
    study_of,
)

FOUR = ("zebra", "yak", "newt", "auk")


def prefer_lower(row):
    left, right = (pane.text for pane in row.panes[-2:])
    return {"mark": "tie" if left.endswith(".1") else "left" if left < right else "right"}


def meetings(folder):
    pairs = frames(folder).pairs
    return Counter(map(frozenset, zip(pairs["model_a"], pairs["model_b"], strict=True)))


def counts(folder):
    with open_store(folder) as store:
        return [(each.marked, each.rows, each.handed_in) for each in progress(store)]


def test_sides_are_shuffled_for_each_reader_and_the_shuffle_is_undone(folder):
    study_of(folder, PREFERENCE, replies(FOUR, 10))
    assert counts(folder) == [(0, 60, False)] * 2
    for reader in "ab":
        answer_sheet(folder, reader, prefer_lower)
    assert counts(folder) == [(60, 60, True)] * 2
    found = frames(folder)
    pairs = found.pairs
    expected = ["tie" if item == "q1" else "a" for item in pairs["item"]]
    assert pairs["verdict:a"].tolist() == pairs["verdict:b"].tolist() == expected
    assert {*pairs["first:a"]} == {"a", "b"}
    assert pairs["first:a"].tolist() != pairs["first:b"].tolist()
    lefts = {tuple(pane.text for pane in row.panes[-2:]) for row in issued(folder)[1]}
    texts = {row["id"]: row["response"] for row in replies(FOUR, 10)}
    for a, b, first in pairs[["id_a", "id_b", "first:a"]].to_numpy():
        assert ((texts[a], texts[b]) in lefts) == (first == "a")
    assert found.responses["mark:a"].isna().all()


def test_a_pair_is_read_back_with_the_shuffle_undone(folder):
    study_of(folder, PREFERENCE, replies(n=8))
    for reader in "ab":
        path = answer_sheet(folder, reader, prefer_lower)
    with Sheet(path) as sheet:
        row = next(row for row in sheet.rows() if "sample 2" in row.question)
        sheet.append(replace(sheet.entry(row.token), note="Close."))
    context = Context(folder, print)
    marks, pairs = python.marks(context), python.pairs(context)
    noted = marks.dropna(subset="note")[["id_a", "id_b", "reader", "mark"]]
    assert noted.to_numpy().tolist() == [["zebra-2", "yak-2", "b", "a"]]
    assert pairs.loc[1, ["response_a", "response_b"]].tolist() == ["Answer 0.2", "Answer 1.2"]
    with open_store(folder) as store:
        read = [read_subject(for_checking(store), pk) for pk in range(2, 9)]
    assert {(p.first.model, each.mark) for p in read for each in p.given.values()} == {
        ("zebra", "a")
    }


def test_per_item_is_balanced_over_pairs_of_models(folder):
    issued(study_of(folder, f"{PREFERENCE}[pairing]\nper_item = 2", replies(FOUR, 9)))
    assert list(meetings(folder).values()) == [3] * 6
    assert set(frames(folder).pairs["item"].value_counts()) == {2}


def test_a_baseline_meets_every_other_model(folder):
    issued(study_of(folder, f'{PREFERENCE}[pairing]\nbaseline = "yak"', replies(FOUR)))
    assert meetings(folder) == {frozenset(("yak", each)): 3 for each in ("zebra", "newt", "auk")}


@pytest.mark.parametrize(
    ("pairing", "models", "cause"),
    [('baseline = "yack"', FOUR, 'Did you mean "yak"'), ("", ["yak"], "no pair to mark")],
)
def test_a_study_with_no_pair_says_why(folder, pairing, models, cause):
    with pytest.raises(BadInput, match=cause):
        issued(study_of(folder, f"{PREFERENCE}[pairing]\n{pairing}", replies(models)))


def test_a_later_model_reopens_the_reading(folder):
    study_of(folder, PREFERENCE, replies())
    for reader in "ab":
        answer_sheet(folder, reader, prefer_lower)
    add_replies(folder, replies(FOUR[:3])[6:])
    assert counts(folder) == [(3, 9, False)] * 2
    delivered, _ = issued(folder)
    assert "has one model in every pair" in delivered.batch.warning
    answer_sheet(folder, "a", prefer_lower)
    assert counts(folder) == [(9, 9, True), (3, 9, False)]


def test_status_names_a_model_that_is_in_no_pair(cli, folder):
    issued(study_of(folder, f"{PREFERENCE}[pairing]\nper_item = 1", replies()))
    add_replies(folder, replies(FOUR[:3])[6:])
    assert "no pair has a response by newt" in cli("status", "--json").json["warnings"][0]


def test_marks_on_pairs_are_never_taken_for_marks_on_responses(cli, folder):
    answer_sheet(study_of(folder, PREFERENCE, replies()), "a", prefer_lower)
    cli("status")
    (folder / "study.toml").write_text("")
    assert "readers have marked pairs" in cli("status", code=2).err


def test_a_changed_key_sends_only_its_pairs_back(folder):
    study_of(folder, PREFERENCE, replies(FOUR))
    answer_sheet(folder, "a", prefer_lower)
    write_csv(folder / "items.csv", [{**items(3)[0], "checked": "gold"}, *items(3)[1:]])
    assert counts(folder)[0] == (12, 18, False)
    assert issued(folder)[0].batch.added == 6


def test_a_sample_is_a_share_of_the_pairs(cli, folder):
    study_of(folder, PREFERENCE, replies(FOUR))
    assert cli("sheet", "--reader", "a", "--sample", "5", "--json").json["rows"] == 5
    assert [rows for _, rows, _ in counts(folder)] == [5, 18]


def test_imported_pairs_stand_in_for_made_ones_and_have_no_side(folder):
    study_of(folder, PREFERENCE, replies(FOUR[:3], 1))
    with open_store(folder) as store:
        row, again = add_pairs(store, [(3, 1), (1, 3)], "import")
        assert row == again
        add_verdicts(store, [MarkRecord(row.attempt, row.item, "b", row.key, "a")])
    answer_sheet(folder, "a", lambda row: {"mark": "tie"})
    ((_, pair),) = frames(folder).pairs.iterrows()
    assert pair[["model_a", "verdict:a", "verdict:b"]].tolist() == ["newt", "tie", "a"]
    assert pair[["first:a", "first:b"]].isna().tolist() == [False, True]
    with open_store(folder) as store:
        add_pairs(store, [(1, 2)], "import")
        assert "a" in waiting_for(store)


def test_a_shown_column_is_split_only_where_the_two_differ(folder):
    columns = {"source": lambda m, i: "Same", "passages": lambda m, i: f"Passage {m}"}
    toml = f'show = ["source", "passages"]\n{PREFERENCE}'
    _, (row,) = issued(study_of(folder, toml, replies(n=1, **columns)))
    panes = {pane.label: pane.text for pane in row.panes[3:]}
    assert list(panes) == ["source", "passages (left)", "passages (right)", "left", "right"]
    assert panes["passages (left)"][-1] == panes["left"][-3]


def test_only_the_response_that_was_masked_counts_as_masked(folder):
    rows = replies(n=1)
    rows[0]["response"] = "I am Zebra."
    issued(study_of(folder, PREFERENCE, rows))
    masked = frames(folder).responses.set_index("id")["masked"]
    assert masked.to_dict() == {"yak-1": False, "zebra-1": True}


def test_pairs_are_piloted_and_dealt_like_any_rows(folder):
    toml = f'readers = ["a", "b", "c"]\nreaders_per_row = 2\n{PREFERENCE}'
    study_of(folder, toml, replies(FOUR[:3], 5))
    with open_store(folder) as store:
        start_pilot(store, 3)
    for reader in "abc":
        answer_sheet(folder, reader, prefer_lower)
    assert counts(folder) == [(3, 3, True)] * 3
    with open_store(folder) as store:
        end_pilot(store)
    for reader in "abc":
        answer_sheet(folder, reader, prefer_lower)
    assert counts(folder) == [(8, 8, True)] * 3
    verdicts = frames(folder).pairs[["verdict:a", "verdict:b", "verdict:c"]]
    assert verdicts.notna().sum(axis=1).tolist() == [2] * 12
