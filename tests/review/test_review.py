import asyncio
import csv

import pytest

from blindmark.actions.study import open_store
from blindmark.db import filters
from blindmark.db.blindfold import for_checking, is_unblinded, unblind
from blindmark.db.events import Kind, history
from blindmark.db.filters import Filter, find
from blindmark.review import app
from blindmark.review.app import ReviewApp
from tests.support import published
from tests.support.builders import fill_four_options, items, make_study, read_sheet
from tests.support.screens import Screen, in_terminal


def screens(folder, *steps, size=(80, 24), prepare=None, make=None):
    """The screen's text after each step. A step is keys, parted by spaces, or a click's (x, y)."""

    async def run(store):
        shown, seen = (make or ReviewApp)(for_checking(store)), []
        async with shown.run_test(size=size) as pilot:
            screen = Screen(shown, pilot)

            async def settle():
                for _ in range(3):
                    while any(not worker.is_finished for worker in shown.workers):
                        await asyncio.sleep(0.01)
                    await screen.settle()

            await settle()
            for step in steps:
                if isinstance(step, tuple):
                    await pilot.click(offset=step)
                for key in step.split() if isinstance(step, str) else ():
                    await screen.press(key)
                    await settle()
                await settle()
                seen.append(screen.text)
        return seen

    with open_store(folder) as store:
        if prepare:
            prepare(store)
        return asyncio.run(run(store))


@pytest.fixture(autouse=True)
def no_reading_ahead(monkeypatch):
    monkeypatch.setattr(app, "_READ_AHEAD", 0)


def ids(folder, **wanted):
    with open_store(folder) as store:
        pks = [pk for found in find(for_checking(store), Filter(**wanted)) for pk in found]
        return [store.one("SELECT id FROM attempts WHERE pk = ?", pk) for pk in pks]


def test_a_disagreement_shows_every_mark_the_note_the_screen_and_the_model(cli, folder):
    first, second = screens(published.three_readers(cli, folder), "", "down")
    for text in (
        *("1 of 2", "What colour is sample 1?", "Violet, or so it seems.", "m1 · OPEN"),
        *("a       myth · “A close call”", "c       checked (model-labelled, by tiny-judge)"),
        *("screen  myth", "† model-labelled: c"),
    ):
        assert text in first
    assert "Why is sample 1 violet?" in second
    assert "b       corrects" in second


def test_an_answer_with_one_reading_is_pending(cli, folder):
    row, table = screens(published.three_readers(cli, folder), "2 down down", "6")
    assert "second read pending · o3" in row
    assert "† model-labelled: c" in table and "second read pending: 1" in table


def test_the_researcher_sees_a_sealed_question_labelled_as_such(cli, folder):
    [text] = screens(published.sealed(cli, folder), "")
    assert f"Question▐ {published.SECRET}" in text
    assert "sealed · readers disagree" in text


def test_a_confusion_cell_opens_its_rows_and_escape_goes_back(four_options):
    table, rows, back = screens(fill_four_options(four_options), "3 down left", "enter", "escape")
    assert "Agreed on 385 of 389 (99.0%) · kappa 0.976" in table
    assert "29 answers: a said myth, b said myth." in table
    assert "1 of 29" in rows
    assert back == table


def test_each_pair_of_readers_and_each_rubric_has_its_confusion_table(cli, folder):
    first, second, fourth = screens(published.three_readers(cli, folder), "3", "s s", "s s")
    assert "↓ a   → b" in first
    assert "→ c (model-labelled)" in second
    assert "Rubric: premise" in fourth
    assert "1 answer: a said accepts, b said corrects." in fourth


def test_a_table_too_wide_for_its_names_numbers_its_columns(cli, folder):
    make_study(folder, items(1), [published.answer("o1", "q1", "Amber.")], 'rubric = "misses"')
    marks = [published.mark("o1", "a", "no official link"), published.mark("o1", "b", "no answer")]
    [text] = screens(published.bring(cli, folder, marks), "3")
    rows = [line.strip(" │").split() for line in text.splitlines()]
    assert list("123456789") in rows
    assert ["8", "no", "official", "link", *"········1"] in rows


def test_both_ways_leads_with_the_pairs_that_every_reader_has_apart(four_options):
    steps = ("4", "pagedown " * 5 + "down down", "down", "1 b")
    first, last, following, one = screens(fill_four_options(four_options), *steps)
    assert "1 of 299" in first
    assert "OPEN: asked openly" in first
    assert "A: chose the checked answer" in first
    assert "23 of 299" in last
    assert "▸    right only in A" in last
    assert "▸    right only in OPEN" in following
    assert "question q34 · model m01" in one


def test_tables_have_a_span_for_each_rate_and_open_their_answers(four_options):
    models, answers, questions = screens(fill_four_options(four_options), "6", "enter", "5 s")
    rows = {line[3:6]: line for line in models.splitlines()}
    assert [word for word in rows["m05"].split() if word[-1] == "%"] == ["95%", "86–89%"]
    assert "━" in rows["m05"]
    assert "▸m01" in models
    assert "model m01" in answers
    assert "1 of 110" in answers
    assert "sorted by lowest in A" in questions
    assert "What colour is stand-in number 5?" in questions
    assert "⚑ flagged" in questions


def test_search_and_filter_by_key(cli, folder):
    steps = ("2 slash s u r e l y enter", "escape", "f down enter down down enter escape")
    found, cleared, filtered = screens(published.three_readers(cli, folder), *steps)
    assert "1 of 1" in found
    assert "Surely violet." in found
    assert "1 of 6" in cleared
    assert "model m2" in filtered
    assert "1 of 1" in filtered


def test_the_mouse_chooses_a_tab_a_cell_and_a_row(cli, folder):
    steps = ((5, 4), (36, 0), (31, 11))
    row, table, cell = screens(published.three_readers(cli, folder), *steps)
    assert "2 of 2" in row
    assert "Rubric: myth" in table
    assert "a said myth · b said myth" in cell


def test_filters(cli, folder, monkeypatch):
    monkeypatch.setattr(filters, "_SLICE", 2)
    published.three_readers(cli, folder)
    assert ids(folder) == ["o1", "o2", "o3", "l1", "c1", "c2"]
    assert ids(folder, show="disagreed") == ["o1", "l1"]
    assert ids(folder, show="agreed") == ["o2"]
    assert ids(folder, show="pending") == ["o3"]
    assert ids(folder, show="noted") == ["o1"]
    assert ids(folder, marks=((None, "checked"),)) == ["o1", "o3"]
    assert ids(folder, marks=(("a", "myth"), ("c", "myth"))) == ["o2"]
    assert ids(folder, part="premise") == ["l1"]
    assert ids(folder, screen="myth") == ["o1", "o2"]
    assert ids(folder, item="q1", condition="A") == ["c1"]
    assert ids(folder, words="STRASSE amber") == ["o3"]
    assert ids(folder, words="close call") == ["o1"]
    assert ids(folder, words="%") == ids(folder, model="' OR 1 --") == []


def test_the_disagreements_are_those_of_the_marks_file(four_options):
    given = {}
    with (four_options / "marks.csv").open() as file:
        for row in csv.DictReader(file):
            given.setdefault(row["id"], set()).add(row["mark"])
    apart = sorted(id for id, marks in given.items() if len(marks) > 1)
    assert sorted(ids(fill_four_options(four_options), show="disagreed")) == apart != []


def test_a_comment_is_a_private_event_and_no_key_changes_a_mark(cli, folder):
    published.three_readers(cli, folder)
    with open_store(folder) as store:
        before = store.conn.execute("SELECT * FROM marks").fetchall()
    screens(folder, "c q 2 enter c n o escape u n d e delete backspace 7 0")
    [reopened] = screens(folder, "")
    assert "✎" in reopened
    assert "Comments" in reopened
    assert ids(folder, show="commented") == ["o1"]
    with open_store(folder) as store:
        assert [(e.data, e.private) for e in history(store, Kind.COMMENT)] == [({"id": "o1"}, "q2")]
        assert store.conn.execute("SELECT * FROM marks").fetchall() == before


def test_a_comment_that_cannot_be_saved_says_so_and_stays_in_the_box(cli, folder):
    def read_only(store):
        store.conn.execute("PRAGMA query_only = ON")

    [text] = screens(published.three_readers(cli, folder), "c z z z enter", prepare=read_only)
    assert "NOT SAVED" in text
    assert "zzz" in text


def test_a_late_mark_is_shown_and_does_not_count(cli, folder):
    published.open_only(cli, folder)
    with open_store(folder) as store:
        unblind(store)
    published.bring(cli, folder, [published.mark("o1", "a", "Polite")])
    [text] = screens(folder, "")
    assert "Rude · changed to Polite after unblinding" in text


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (
            "choice_only",
            [
                "No disagreements.",
                "chose the checked answer",
                "no confusion table",
                "no pairs",
                "Right in A",
                "100%",
            ],
        ),
        (
            "open_only",
            [
                "Find out yourself.",
                "1 of 2",
                "Agreed on 1 of 2",
                "no pairs",
                "Readers agree",
                '"Polite" rate',
            ],
        ),
        (
            "empty",
            [
                "No disagreements.",
                "No answers.",
                "no confusion",
                "no pairs",
                "No questions.",
                "No models.",
            ],
        ),
    ],
)
def test_every_tab_of_every_shape_of_study(cli, folder, shape, expected):
    steps = [step for tab in "123456" for step in (tab, "s right space tab enter b escape")]
    seen = screens(getattr(published, shape)(cli, folder), *steps)
    assert [
        text for text, screen in zip(expected, seen[::2], strict=True) if text not in screen
    ] == []


@pytest.mark.parametrize("size", [(80, 24), (170, 60), (30, 8)])
def test_hostile_text_stays_text(cli, folder, size):
    steps = ("enter", "3", "4", "5", "6 enter", "f down enter")
    seen = screens(published.hostile(cli, folder), *steps, size=size)
    assert not {"\x1b", "\u202e"} & set("".join(seen))
    if size[0] > 30:
        assert "[/INST] [bold]not[/]" in seen[0]
        assert "<U+001B>" in seen[0]
        assert "[/b]<b>|*" in seen[1]


def half_read(folder):
    make_study(folder, items(1), [published.answer("o1", "q1", "Amber.")])
    read_sheet(folder, "a", lambda row: "checked")
    return folder


def test_with_no_terminal_nothing_is_unblinded(cli, folder):
    half_read(folder)
    assert "needs a terminal" in cli("review", "--early", code=2).err
    with open_store(folder) as store:
        assert not is_unblinded(store)


def test_in_a_real_terminal_it_waits_for_the_readers_unless_early(folder):
    half_read(folder)
    with in_terminal("review") as terminal:
        assert "held back" in terminal.finish("", code=1)
    with in_terminal("review", "--early", NO_COLOR="1") as terminal:
        terminal.send("", then="looked at early")
        terminal.send("2", then="second read pending")
        assert "Traceback" not in terminal.finish("q")
    assert "38;2;" not in terminal.output
    assert "38;5;" not in terminal.output
