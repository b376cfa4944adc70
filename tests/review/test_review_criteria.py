"""Criteria, passages, conversations, pairs, hidden models and pilots, on the review screen."""

import re

import pandas as pd
import pytest

from blindmark import agree
from blindmark.actions.study import open_store
from blindmark.analyses.pilots import finished_pilot
from blindmark.db.blindfold import for_checking, is_unblinded
from blindmark.db.filters import Filter, find
from blindmark.review.app import ReviewApp
from blindmark.review.figures import agreed_in_words
from blindmark.review.pilot import PilotApp
from tests.review.test_review import ids, no_reading_ahead, screens  # noqa: F401
from tests.support import criteria
from tests.support.builders import items, make_study, read_sheet
from tests.support.criteria import answer_sheet, replies, study_of
from tests.support.rows import as_stored
from tests.support.screens import in_terminal

USUAL = {"correct": "Yes", "helpful": "4", "faults": ()}
# Where reader b departs from that. Reader a never does.
OTHERWISE = {
    "Answer 0.1": {"correct": "No", "helpful": "2"},
    "Answer 0.2": {"helpful": "5"},
    "Answer 1.3": {"faults": ("off topic",)},
}


def mark_all(folder):
    answer_sheet(folder, "a", lambda row: USUAL)
    answer_sheet(folder, "b", lambda row: USUAL | OTHERWISE.get(as_stored(row).response[:10], {}))
    return folder


@pytest.fixture
def unmarked(folder):
    rows = replies(passages=lambda model, item: f"Passage {item}.")
    rows[0]["response"] += " I am Zebra."
    return study_of(folder, criteria.RAG, rows)


@pytest.fixture
def rag(unmarked):
    return mark_all(unmarked)


@pytest.fixture
def contest(folder):
    """Reader a always prefers zebra. Reader b does on q1, prefers yak on q2, and ties q3."""
    study_of(folder, criteria.PREFERENCE, replies())

    def prefer(row, wanted):
        sides = [pane.side for pane in row.panes if pane.side and pane.content in wanted]
        return {"mark": sides[0] if sides else "tie"}

    answer_sheet(folder, "a", lambda row: prefer(row, ("Answer 0.1", "Answer 0.2", "Answer 0.3")))
    answer_sheet(folder, "b", lambda row: prefer(row, ("Answer 0.1", "Answer 1.2")))
    return folder


def test_filters_by_criterion_and_tick(rag):
    assert ids(rag, show="disagreed") == ["zebra-1", "zebra-2", "yak-3"]
    assert ids(rag, show="agreed") == ["zebra-3", "yak-1", "yak-2"]
    assert ids(rag, show="disagreed", criterion="helpful") == ["zebra-1", "zebra-2"]
    assert ids(rag, criterion="helpful", marks=(("b", "5"),)) == ["zebra-2"]
    assert ids(rag, criterion="faults", tick="off topic", marks=(("b", "ticked"),)) == ["yak-3"]
    assert ids(rag, show="disagreed", criterion="faults", tick="made up") == []


def test_a_dispute_on_any_criterion_is_listed_with_its_passage(rag):
    every, one, faults = screens(rag, "", "full_stop full_stop", "full_stop", size=(100, 30))
    assert "1 of 3" in every and "Passage 1." in every and "correct +1" in every
    assert "correct: No · helpful: 2 · faults: none" in every
    assert "apart on  correct, helpful" in every
    assert "1 of 2" in one and re.search(r"helpful +4 +5 ", one)
    assert "1 of 1" in faults and re.search(r"faults +none +off topic", faults)


def test_each_criterion_has_its_figure_agreement_and_confusion(rag):
    steps = ("7", "down", "enter", "3 full_stop full_stop full_stop", "enter")
    figures, helpful, opened, tick, cell = screens(rag, *steps)
    assert re.search(r"correct +83\.3 to 100\.0% Yes +83\.3% .* 1 ", figures)
    assert re.search(r"helpful +3\.83 to 4\.00 mean +66\.7% .* 2 ", figures)
    assert "Agreed on 4 of 6" in helpful and "linear weights" in helpful
    assert "1 of 2" in opened
    assert "faults: off topic" in tick and "a said not ticked, b said ticked" in tick
    assert "Answer 1.3" in cell


def test_a_conversation_is_shown_turn_by_turn(folder):
    rows = replies(n=1, messages=lambda model, item: criteria.chat("Hi.", "Hello.", "Why?"))
    study_of(folder, criteria.CRITERIA, rows)
    [text] = screens(mark_all(folder), "enter")
    assert "Assistant  Hello." in text and "User       Why?" in text and "zebra · OPEN" in text


def test_pairs_are_filtered_with_the_shuffle_undone(contest):
    pairs = criteria.frames(contest).pairs

    def found(**wanted):
        with open_store(contest) as store:
            pks = [pk for some in find(for_checking(store), Filter(**wanted)) for pk in some]
        return sorted(pairs["item"][[pk - 1 for pk in pks]])

    assert found(show="disagreed") == ["q2", "q3"]
    assert found(model="yak") == found(model="zebra") == ["q1", "q2", "q3"]
    assert found(words="answer 1.2") == ["q2"]
    for reader in "ab":
        for verdict in ("a", "b", "tie"):
            expected = sorted(pairs["item"][pairs[f"verdict:{reader}"] == verdict])
            assert found(marks=((reader, verdict),)) == expected


def test_pairs_are_shown_abreast_with_win_rates_and_take_comments(contest):
    steps = ("", "6", "7", "3", "1 c o k enter f enter down down down down down enter escape")
    pair, models, figures, table, commented = screens(contest, *steps, size=(120, 30))
    assert "1 of 2" in pair and re.search(r"Answer [01]\.2 .* Answer [01]\.2", pair)
    assert re.search(r"a: (zebra|yak) · OPEN .* b: (zebra|yak) · OPEN", pair)
    assert re.search(r"▸zebra .* 50–100% +2", models) and "won 1, tied 1, lost 1" in models
    assert "chose left" in figures and "Agreed on 1 of 3" in table
    assert "1 of 1" in commented and "Comments" in commented


@pytest.mark.parametrize("study", ["rag", "contest"])
def test_hiding_leaves_no_model_or_condition_on_any_tab(request, study):
    folder = request.getfixturevalue(study)
    steps = ("6 enter", "h", "enter", "escape b", "f", "escape 2", *"34567", "1 h")
    shown, *hidden, again = screens(folder, *steps, size=(120, 30))
    assert [text for text in hidden if re.search("(?i:zebra|yak)|OPEN", text)] == []
    assert "models hidden" in hidden[0] and "Answer " in hidden[0]
    assert "OPEN" in shown and "OPEN" in again
    [text] = screens(folder, "", make=lambda seen: ReviewApp(seen, hidden=True))
    assert not re.search("(?i:zebra|yak)|OPEN", text)


def test_a_pool_has_its_figures_by_model(folder):
    toml = 'readers = ["a", "b", "c"]\nreaders_per_row = 2'
    make_study(folder, items(6), replies(n=6), toml)
    for reader in "abc":
        read_sheet(
            folder, reader, lambda row: "checked" if " 0." in as_stored(row).response else "myth"
        )
    answers, *_, models = screens(folder, *"23456")
    assert "pending" not in answers and "no mark" not in answers
    assert re.search(r"▸zebra .* 100%", models) and "strict" in models


def test_a_vast_response_opens_hidden_or_not(folder):
    rows = replies(n=1)
    rows[0]["response"] = "First. " + "word " * 3_000_000 + "Last."
    make_study(folder, items(1), rows)
    for reader, mark in zip("ab", ("checked", "myth"), strict=True):
        read_sheet(folder, reader, lambda row, mark=mark: mark)
    opened, hidden = screens(folder, "enter m", "h")
    assert "First." in opened and "First." in hidden


def test_a_pilot_shows_agreement_and_disputes_and_no_model(unmarked, cli):
    cli("pilot", "--rows", "5")
    departures = iter(OTHERWISE.values())
    answer_sheet(unmarked, "a", lambda row: USUAL)
    answer_sheet(unmarked, "b", lambda row: USUAL | next(departures, {}))
    steps = ("", "full_stop full_stop", "escape 4", "3 full_stop", "enter", "2", "?", "escape 6")
    seen = screens(unmarked, *steps, make=lambda seen: PilotApp(finished_pilot(seen.store)))
    every, one, agreement, table, cell, rows, wording, beyond = seen
    assert "1 of 3" in every and "Agreed on 4 of 5" in every and "Passage" in every
    assert "1 of 2" in one and "Agreed on 3 of 5" in one
    assert re.search(r"faults +80\.0%", agreement)
    assert "a said 4, b said 2" in table and "helpful: 2" in cell and "1 of 5" in rows
    assert "against the passages only" in wording and "keys 1 to 4" in beyond
    assert not re.search("(?i:zebra|yak)|OPEN", "".join(seen))


def test_more_than_two_readers_get_a_coefficient_for_many():
    marks = {"a": list("xxyy"), "b": list("xxyy"), "c": list("xyyx")}
    # Two in three pairs of marks agree, against a half by chance.
    assert agreed_in_words(agree(pd.DataFrame(marks))).endswith("Fleiss' kappa 0.333")
    marks["c"][-1] = None
    # Two of the 11 marks' coincidences differ: 1 - 10 * 2 / (2 * 5 * 6).
    assert agreed_in_words(agree(pd.DataFrame(marks))).endswith("Krippendorff's alpha 0.667")


def test_review_opens_a_finished_pilot_and_unblinds_nothing(unmarked, cli):
    cli("pilot", "--rows", "4")
    with in_terminal("review", "--pilot", "1") as terminal:
        assert "no finished pilot round 1" in terminal.finish("", code=2)
    mark_all(unmarked)
    for arguments in ((), ("--pilot", "1")):
        with in_terminal("review", *arguments) as terminal:
            terminal.send("", then="models hidden")
            terminal.finish("q")
    with open_store(unmarked) as store:
        assert not is_unblinded(store)
