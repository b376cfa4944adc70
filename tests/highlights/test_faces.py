"""The same keys highlight the same words in the terminal and on the page."""

import pytest

from blindmark.rubric.ready_made import BUILT_IN
from blindmark.sheets.browser.page import write_page
from blindmark.sheets.rows import Contents
from blindmark.sheets.sheet import Sheet
from tests.support.browser import browser, needs_chromium, visit  # noqa: F401
from tests.support.screens import after, row, write_sheet

RUBRICS = {"myth": BUILT_IN["translation"]}
TEXTS = ("👍🏽 **Das** ist\r\nשלום עולם\x1b gut", "Fine.", "one two three")
ROWS = [row(number, text) for number, text in enumerate(TEXTS, 1)]
ON_THE_PAGE = {"shift+right": "Shift+ArrowRight", "space": " "}
KEYS = (
    *("right", "right", "right", "1", *["right"] * 4, "space", "right", "2", "o", "1", "enter"),
    "enter",
    *("shift+right", "2", "right", "1", "d", "left", "3", "u", "enter"),
)
WANTED = [
    [("minor", "Das"), ("major", "שלום עולם"), ("minor", "")],
    [],
    [("major", "one two")],
]


def quoted(text, answer):
    found = []
    for kind, _, place in (each.partition("@") for each in answer):
        start, end = map(int, (place or "0-0").split("-"))
        found.append((kind, text[start:end]))
    return found


def in_sheet(path):
    with Sheet(path) as sheet:
        return [quoted(r.response, sheet.entry(r.token).answers["errors"]) for r in sheet.rows()]


def test_keys_highlight_in_the_terminal(tmp_path):
    path = write_sheet(tmp_path, ROWS, RUBRICS)
    assert "**⟦Das|minor⟧**" in after(path, "m", *KEYS[:4]), "it is never Markdown"
    assert "Ready to hand in" in after(path, "right", "right", "right", *KEYS[4:])
    assert in_sheet(path) == WANTED


def test_the_cursor_stays_in_view_and_the_last_removal_leaves_the_row_unmarked(tmp_path):
    path = write_sheet(tmp_path, [row(1, "\n".join(f"line{n}" for n in range(60)))], RUBRICS)
    assert "⟦line30|major⟧" in after(path, *["down"] * 30, "2")
    assert "0 marked" in after(path, "left_square_bracket", *["down"] * 30, "d")


@pytest.fixture
def page(tmp_path):
    path = tmp_path / "a.html"
    write_page(path, Contents("s", "a", 1, RUBRICS, ROWS))
    return path


def on_page(tab):
    standing = tab.standing()
    given = (r for r in ROWS if r.token in standing)
    return [quoted(r.response, standing[r.token].answers["errors"]) for r in given]


@needs_chromium
def test_keys_highlight_on_the_page(page, visit):  # noqa: F811
    tab = visit(page, width=360)
    tab.press("right", *(ON_THE_PAGE.get(key, key) for key in KEYS))
    assert on_page(tab.shows("Ready to hand in")) == WANTED


@needs_chromium
def test_taps_and_a_drag_highlight_on_the_page(page, visit):  # noqa: F811
    tab = visit(page, width=360, has_touch=True)

    def word(text):
        return tab.page.locator(".highlighting").get_by_text(text, exact=True)

    for each in (word("Das"), word("ist"), tab.page.get_by_role("button", name="major")):
        each.tap()
    box = word("gut").bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] / 3, box["y"] + 5)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] - 1, box["y"] + 5, steps=3)
    tab.page.mouse.up()
    tab.page.get_by_role("button", name="non-translation").click()
    assert on_page(tab) == [[("major", "Das** ist"), ("non-translation", "ut")]]
    tab.page.get_by_role("button", name="Remove major").tap()
    assert on_page(tab) == [[("non-translation", "ut")]]
