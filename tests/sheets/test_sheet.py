import sqlite3
from contextlib import closing

from blindmark.rubric.ready_made import BUILT_IN
from blindmark.rubric.rubric import Rubric, Written
from blindmark.sheets.codec import id_of
from blindmark.sheets.panes import Shown
from blindmark.sheets.rows import Contents
from blindmark.sheets.sheet import Sheet
from tests.support.rows import a_row, a_verdict

TWO = Rubric(written=(Written("helpful", scale=(1, 5)), Written("faults", ticks=("x", "y"))))
ROW = a_row("t", "myth", "Q?", "a", "b", "c", ("one", "two"))


def version(path):
    with closing(sqlite3.connect(path)) as conn:
        return conn.execute("PRAGMA user_version").fetchone()[0]


def test_a_row_is_marked_once_it_has_every_answer():
    half = a_verdict("t").answered(TWO, {"helpful": "4"})
    whole = half.answered(TWO, {"faults": ()})
    assert (half.mark, whole.mark, whole.answers) == (None, "4", {"helpful": "4", "faults": ()})
    assert whole.answered(TWO, {"faults": None}) == half
    assert len(set(map(id_of, (a_verdict("t"), half, whole)))) == 3


def test_slips_are_answers_that_a_row_does_not_wait_for():
    misses = BUILT_IN["misses"]
    entry = a_verdict("t").answered(misses, {"slips": ("two",)})
    assert entry.answered(misses, {"mark": "right"}) == a_verdict("t", "right", slips=("two",))
    assert a_verdict("t").answered(misses, {"mark": "right"}).answers == {"mark": "right"}


def test_a_sheet_takes_the_newer_format_only_when_it_needs_it(tmp_path):
    path, rubrics = tmp_path / "a.sheet", {"myth": BUILT_IN["myth"]}
    entry = a_verdict("t", "myth")
    Sheet.write(path, Contents("s", "a", 1, rubrics, [ROW], entries=[entry]))
    assert version(path) == 1
    rich = a_row("u", "myth", "Q?", "", "", "c", more=(Shown("passages", "P"),))
    with Sheet(path) as sheet:
        sheet.update(Contents("s", "a", 2, rubrics, [ROW, rich]))
    with Sheet(path) as sheet:
        assert (list(sheet.rows()), list(sheet.entries())) == ([ROW, rich], [entry])
    assert version(path) == 2
