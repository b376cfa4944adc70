"""Grades and a long scale on the faces of a sheet."""

import pytest
from openpyxl import load_workbook

from blindmark.rubric.rubric import Rubric, Written
from tests.marker.test_criteria import answers_in
from tests.sheets.test_browser_sheet import page_of
from tests.support.browser import browser, needs_chromium, visit
from tests.support.criteria import frames, replies, study_of
from tests.support.screens import after, on_screen, pair, write_sheet

__all__ = ["browser", "visit"]  # fixtures

SLID = '[[rubric.criteria]]\nname = "quality"\nscale = [0, 100]\n'
SURE = Written("sure", scale=(0, 100), help={"0": "A guess", "100": "Certain"})
RUBRICS = {"preference": Rubric(written=(Written("complete", prefer=2), SURE))}
PAIRS = [pair(n, "One.", "Two.") for n in range(1, 5)]
# Typed; slid from the middle; off the scale and typed again; erased and slid.
KEYS = "1 7 3 enter 5 + + + - enter 3 1 5 0 enter 1 0 0 enter 2 4 9 backspace 0 - enter"
GIVEN = [
    {"complete": grade, "sure": number}
    for grade, number in (("much left", "73"), ("much right", "55"), ("tie", "100"), ("left", "35"))
]


def test_a_number_is_typed_or_slid_to_and_saved_only_with_enter(tmp_path):
    path = write_sheet(tmp_path, PAIRS, RUBRICS)
    text = after(path, "1", "8")
    assert "Type a number" in text and "100 Certain" in text and "●" in text
    assert answers_in(path)[0] == {"complete": "much left"}
    assert "Use a whole number from 0 to 100" in after(path, "enter")
    after(path, "u", *({"+": "plus", "-": "minus"}.get(key, key) for key in KEYS.split()))
    assert answers_in(path) == GIVEN


def test_a_digit_twice_in_a_moment_is_no_held_key(tmp_path):
    path = write_sheet(tmp_path, PAIRS, RUBRICS)

    async def steps(screen):
        await screen.press("3")
        await screen.press("1", "0", "0", "enter", gap=0.05)

    on_screen(path, steps)
    assert answers_in(path)[0]["sure"] == "100"


@needs_chromium
def test_the_page_takes_the_same_keys_and_a_tap_on_a_phone(tmp_path, visit):
    tab = visit(page_of(tmp_path, PAIRS, RUBRICS), width=360)
    tab.press(*KEYS.replace("backspace", "Backspace").split()).shows("Ready to hand in")
    assert [each.answers for each in tab.standing().values()] == GIVEN
    track = tab.press("u").page.locator("input[type=range]")
    track.click(position={"x": track.bounding_box()["width"] - 1, "y": 10})
    tab.page.click("button.chief")
    assert tab.standing()["t4"].answers["sure"] == "100"


@pytest.mark.parametrize(("typed", "refusal"), [(73, ""), ("73.5", "not on the scale")])
def test_a_spreadsheet_takes_any_whole_number_on_the_scale(cli, folder, typed, refusal):
    study_of(folder, SLID, replies(n=1))
    cli("sheet", "--reader", "a", "--out", "a.xlsx")
    book = load_workbook("a.xlsx")
    [column] = (each for each in book["Marks"].columns if each[0].value == "quality")
    column[1].value, column[2].value = typed, "0"
    book.save("a.xlsx")
    assert refusal in cli("collect", "a.xlsx", code=None).err
    if not refusal:
        assert sorted(frames(folder).responses["answer:quality:a"]) == [0, 73]
