import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from blindmark.rubric.criterion import Mark
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.rows import Contents
from blindmark.sheets.sheet import Sheet
from blindmark.text import inert
from blindmark.tui.lines import wrap
from tests.support.rows import a_verdict
from tests.support.screens import after, marks_in, on_screen, row, write_sheet

FACTS = ("It is a resin.", "It floats in brine.")


def standing(path, token="t1"):
    with Sheet(path) as sheet:
        return sheet.entry(token)


def handed_in(path):
    with Sheet(path) as sheet:
        return sheet.is_handed_in


def test_digits_mark_in_rubric_order_and_enter_hands_in(tmp_path):
    path = write_sheet(tmp_path, 4)
    assert "Ready to hand in" in after(path, "4", "3", "2", "1")
    assert marks_in(path) == ["no answer", "other", "myth", "checked"]
    assert not handed_in(path)
    after(path, "enter")
    assert handed_in(path)


def test_a_sheet_with_a_gap_is_not_handed_in(tmp_path):
    path = write_sheet(tmp_path)
    text = after(path, "s", "1", "1", "enter")
    assert "1 row still to mark" in text and "Reply 1." in text
    assert not handed_in(path)


def test_a_digit_beyond_the_rubric_says_so(tmp_path):
    path = write_sheet(tmp_path)
    assert "keys 1 to 4" in after(path, "7")
    assert marks_in(path) == [None] * 3


def test_the_tenth_mark_is_on_zero(tmp_path):
    rubric = Rubric(tuple(Mark(f"[grade] {n}") for n in range(1, 11)))
    path = write_sheet(tmp_path, rubrics={"myth": rubric})
    assert "[grade] 10" in after(path)
    after(path, "0")
    assert marks_in(path)[0] == "[grade] 10"


def test_undo_reaches_the_last_row_and_earlier_sittings(tmp_path):
    path = write_sheet(tmp_path)
    assert "Reply 3." in after(path, "1", "2", "3", "u")
    assert marks_in(path) == ["checked", "myth", None]
    assert "no mark to undo" in after(path, "u", "u", "u")
    assert marks_in(path) == [None] * 3
    with Sheet(path) as sheet:
        assert len(list(sheet.entries())) == 6


def test_undoing_a_change_brings_back_the_mark_before_it(tmp_path):
    path = write_sheet(tmp_path)
    assert "my mark: checked" in after(path, "f", "1", "left", "2", "u")
    assert standing(path).flagged


def test_it_resumes_at_the_row_where_it_stopped(tmp_path):
    path = write_sheet(tmp_path, 5)
    after(path, "1", "s", "right", "q")
    assert "Reply 4." in after(path)


def test_a_note_takes_digits_and_letters_as_text(tmp_path):
    path = write_sheet(tmp_path)
    assert "q1 [u]" in after(path, "n", *"q1 [u]", "enter")
    assert standing(path).note == "q1 [u]" and marks_in(path) == [None] * 3
    after(path, "n", "x", "escape", "2")
    assert (standing(path).note, standing(path).mark) == ("q1 [u]", "myth")


def test_a_note_typed_ahead_marks_nothing(tmp_path):
    path = write_sheet(tmp_path)

    async def steps(screen):
        await screen.type_ahead("n", "1", "u", "q")
        await screen.press("enter")

    on_screen(path, steps)
    assert (standing(path).note, standing(path).mark) == ("1uq", None)


def test_the_list_filters_and_jumps(tmp_path):
    path = write_sheet(tmp_path, 60)
    listed = after(path, "1", "f", "2", "l", "tab", "tab")
    assert "flagged (1)" in listed and "Reply 2." in listed and "Reply 1." not in listed
    assert "Row 2 of 60" in after(path, "l", "tab", "tab", "enter")
    assert "Reply 47." in after(path, "l", "4", "7")
    assert "Row 48 of 60" in after(path, "l", "4", "7", "down", "enter")
    assert marks_in(path)[2:] == [None] * 58


def test_help_gives_the_full_wording_and_marks_nothing(tmp_path):
    path = write_sheet(tmp_path)
    text = after(path, "?", "1")
    assert all(mark.help in text for mark in BUILT_IN["myth"].marks)
    assert marks_in(path) == [None] * 3


def test_time_left_follows_the_readers_pace_and_leaves_out_breaks(tmp_path):
    path = write_sheet(tmp_path, 64)
    with Sheet(path) as sheet:
        paces = (10, 20, 30, 4000)
        sheet.append(*(a_verdict(f"t{n}", "myth", seconds=s) for n, s in enumerate(paces, 1)))
    assert "4 marked · 20 min left" in after(path)


@pytest.mark.parametrize("keys", ["1" * 20, "1234" * 5])
def test_keys_typed_ahead_mark_only_the_row_in_view(tmp_path, keys):
    path = write_sheet(tmp_path, 25)

    async def steps(screen):
        await screen.type_ahead(*keys)
        assert "before this row was shown" in screen.text

    on_screen(path, steps)
    assert marks_in(path) == ["checked"] + [None] * 24


@pytest.mark.parametrize(("delay", "repeat"), [(0.25, 0.033), (0.5, 0.083), (0.66, 0.04)])
def test_a_held_key_marks_one_row(tmp_path, delay, repeat):
    path = write_sheet(tmp_path, 12)

    async def steps(screen):
        await screen.press("2")
        await screen.press("2", gap=delay)
        await screen.press(*"2" * 6, gap=repeat)
        assert "held down" in screen.text and "Reply 2." in screen.text

    on_screen(path, steps)
    assert marks_in(path) == ["myth"] + [None] * 11


def test_a_held_undo_takes_back_no_run_of_marks(tmp_path):
    path = write_sheet(tmp_path, 5)

    async def steps(screen):
        await screen.press(*"1234", "u")
        await screen.press(*"uuuu", gap=0.03)

    on_screen(path, steps)
    assert marks_in(path) == ["checked", "myth", "other", None, None]


def test_a_quick_reader_loses_no_key(tmp_path):
    path = write_sheet(tmp_path, 6)

    async def steps(screen):
        await screen.press(*"111111", gap=0.1)

    on_screen(path, steps)
    assert marks_in(path) == ["checked"] * 6


def test_a_failed_save_stops_the_reader_on_the_same_row(tmp_path):
    path = write_sheet(tmp_path)

    async def steps(screen):
        screen.app.session.sheet._conn.execute("PRAGMA query_only = ON")
        await screen.press("1", "2")
        assert "NOT SAVED" in screen.text and "read-only" in screen.text
        screen.app.session.sheet._conn.execute("PRAGMA query_only = OFF")
        await screen.press("enter")
        assert "Reply 1." in screen.text and "0 marked" in screen.text
        await screen.press("3")

    on_screen(path, steps)
    assert marks_in(path) == ["other", None, None]


def test_text_is_shown_as_typed_and_obeyed_nowhere(tmp_path):
    typed = ["[/INST]", "it is [not] true", "2*3*4 :smile: [@click=app.quit]x[/]"]
    response = "\n".join([*typed, "\x1b]52;c;aGk=\x07 \u202eevil"])
    path = write_sheet(tmp_path, [row(1, response, question="[/b] or [red]?")])
    text = after(path)
    assert all(each in text for each in (*typed, "[/b] or [red]?"))
    assert "<U+001B>]52;c;aGk=<U+0007> <U+202E>evil" in text
    listed = after(path, "l", size=(140, 24))
    assert "[/INST] it is [not] true" in listed and "\x1b" not in listed


@pytest.mark.parametrize("size", [(80, 24), (130, 40), (40, 12)])
def test_wide_and_right_to_left_text_keeps_the_frame_straight(tmp_path, size):
    path = write_sheet(tmp_path, [row(1, "琥珀色です。" * 30 + "\nלא נכון " * 3)])
    lines = after(path, "end", size=size).split("\n")
    assert {cell_len(line) for line in lines} == {size[0]}
    assert any("לא נכון" in line for line in lines)


def test_every_line_of_a_long_row_can_be_reached(tmp_path):
    question, response = ("\n".join(f"{word} {n}." for n in range(200)) for word in ("Ask", "Say"))
    path = write_sheet(tmp_path, [row(1, response, question=question), row(2, response)])
    text = after(path)
    assert all(each in text for each in ("Ask 0.", "amber", "violet", "Say 0.", "more"))
    text = after(path, "end", "tab", "end", "f")
    assert "Say 199." in text and "Ask 199." in text
    assert "Say 0." in after(path, "end", "1")


@given(st.text(max_size=300), st.integers(2, 40))
def test_wrapping_loses_nothing_but_spaces(text, width):
    lines = wrap(text, width)
    assert "".join("".join(lines).split()) == "".join(inert(text).split())
    assert all(cell_len(line) <= width for line in lines)


def test_a_change_of_rubric_is_announced_and_changes_the_keys(tmp_path):
    path = write_sheet(tmp_path, [row(1), row(2, part="premise"), row(3, part="premise")])
    assert "NEW RUBRIC" not in after(path)
    for text in (after(path, "2"), after(path)):
        assert "NEW RUBRIC: premise" in text and "accepts" in text and "no answer" not in text
    assert "NEW RUBRIC" not in after(path, "2")
    assert marks_in(path) == ["myth", "accepts", None]
    assert "NEW RUBRIC: myth" in after(path, "left", "left")


def test_the_misses_rubric_fits_and_slips_come_from_the_side_facts(tmp_path):
    path = write_sheet(tmp_path, [row(n, part="misses", side_facts=FACTS) for n in (1, 2)])
    text = after(path, "a", "b", "c", "a")
    assert all(f"{n}  {name}" in text for n, name in enumerate(BUILT_IN["misses"].names, 1))
    assert "a [ ] It is a resin." in text and "b [x] It floats in brine." in text
    after(path, "1", "9")
    assert standing(path).answers == {"mark": "right", "slips": FACTS[1:]}
    assert standing(path, "t2").answers == {"mark": "no answer"}


def test_practice_shows_the_intended_mark_only_after_the_readers(tmp_path):
    path = write_sheet(tmp_path, 2)
    intended = {t: a_verdict(t, "myth", "It says violet.") for t in ("t1", "t2")}
    assert "It says violet." not in after(path, intended=intended)
    text = after(path, "1", "2", intended=intended)
    assert "Not as intended" in text and "Intended mark: myth" in text and "It says violet." in text
    assert "✓ As intended" in after(path, "enter", "2", intended=intended)
    after(path, "enter", "enter", intended=intended)
    assert marks_in(path) == ["checked", "myth"] and handed_in(path)


def test_the_theme_key_repaints_the_row(tmp_path):
    def brightness(screen):
        strips = screen.app.screen._compositor.render_strips()
        reply = next(s for strip in strips for s in strip if "Reply 1." in s.text)
        return sum(reply.style.color.triplet), sum(reply.style.bgcolor.triplet)

    async def steps(screen):
        ink, paper = brightness(screen)
        assert ink > paper + 300
        await screen.press("t")
        await screen.pilot.pause()
        ink, paper = brightness(screen)
        assert paper > ink + 300

    on_screen(write_sheet(tmp_path), steps)


def test_a_click_on_a_hint_presses_its_key(tmp_path):
    path = write_sheet(tmp_path)

    async def steps(screen):
        await screen.pilot.click(offset=(screen.lines[-1].index("flag"), 23))
        await screen.settle()

    on_screen(path, steps)
    assert standing(path).flagged


@given(st.lists(st.tuples(st.integers(1, 5), st.sampled_from([None, "myth"])), max_size=12))
def test_the_index_of_unmarked_rows_follows_the_entries(tmp_path_factory, made):
    with Sheet(write_sheet(tmp_path_factory.mktemp("sheet"), 5)) as sheet:
        sheet.append(*(a_verdict(f"t{n}", mark, at=str(at)) for at, (n, mark) in enumerate(made)))
        expected = [n for n in range(1, 6) if dict(made).get(n) is None]
        assert sheet.positions("unmarked") == expected
        sheet.update(Contents("s", "a", 2, BUILT_IN, [row(n) for n in range(1, 7)]))
        assert sheet.positions("unmarked") == [*expected, 6]


def test_a_mark_is_on_disk_before_the_next_row_is_given_to_the_screen(tmp_path):
    path, on_disk = write_sheet(tmp_path), []

    async def steps(screen):
        show = screen.app.page.show

        def look_first(*arguments, **options):
            other = sqlite3.connect(path)
            on_disk.extend(other.execute("SELECT token, mark FROM entries"))
            other.close()
            show(*arguments, **options)

        screen.app.page.show = look_first
        await screen.press("2")

    on_screen(path, steps)
    assert on_disk == [("t1", "myth")]
