"""Reading a long run of an agent, in the terminal and on a phone."""

import pytest

from blindmark.rubric.ready_made import BUILT_IN
from blindmark.sheets.panes import Call, Conversation, Sequel, Shown, Turn
from blindmark.sheets.rows import Row, together
from tests.sheets.test_browser_sheet import page_of
from tests.support.browser import browser, needs_chromium, playwright, visit
from tests.support.screens import after, on_screen, pair, row, write_sheet

__all__ = ["browser", "visit"]  # fixtures

BACK, FORWARD = "left_square_bracket", "right_square_bracket"
LONG = "\n".join(f"Line {n} of the reply." for n in range(40))


def run(who="Ant", response="All booked.", part="myth"):
    turns = []
    for n in range(1, 16):
        turns += [
            Turn("user", f"{who} asks {n}."),
            Turn("assistant", "", (Call(n, "look_up", f"id: {n}"),)),
            Turn("tool", f"Found {n}: {'2**3 ' * 60}needle {n}.", result_of=n),
            Turn("assistant", f"{who} hears {n}."),
        ]
    context = [
        Shown("system", "Be kind. " * 200 + "Never refund."),
        Conversation("conversation", tuple(turns)),
        Sequel("after the response", (Turn("user", f"{who} is done."),)),
    ]
    return Row.of("t1", part, "Book it.", "", "", response, context)


def two_runs():
    return together([run(who, f"{who} booked.", "preference") for who in ("Ant", "Bee")])


def test_a_run_opens_at_its_end_with_calls_and_results_told_apart(tmp_path):
    path = write_sheet(tmp_path, [run()])
    text = after(path)
    assert "→ Call 15    look_up · id: 15" in text and "← Result 15  Found 15" in text
    assert all(each in text for each in ("Be kind.", "All booked.", "Ant is done.", "[ ] turn"))
    assert "needle" not in text and "refund" not in text
    assert "needle 15." in after(path, "z", "end")


def test_keys_move_by_turn_and_the_response_stays_in_view(tmp_path):
    async def steps(screen):
        await screen.press(BACK, "home", FORWARD, FORWARD, FORWARD, FORWARD)
        assert "turn 5 of 60" in screen.text and "Ant hears 1." not in screen.text
        await screen.press(BACK)
        assert "Ant hears 1." in screen.text and "Line 0 of" in screen.text

    on_screen(write_sheet(tmp_path, [run(response=LONG)]), steps)


def test_a_long_response_is_served_before_a_passage_and_a_conversation(tmp_path):
    context = [Shown("passage", "Words. " * 900), run().panes[1]]
    text = after(
        write_sheet(tmp_path, [row(2), Row.of("t", "myth", "Q", "", "", LONG, context)]), "1"
    )
    assert "Line 7 of" in text and "Words." in text and "Ant hears 15." in text


def test_finding_unfolds_and_goes_round(tmp_path):
    async def steps(screen):
        await screen.press("slash", *"NEEDLE", "enter", "enter")
        assert "Match 2 of 15" in screen.text and "needle 2." in screen.text
        await screen.press("escape", "slash", *"refund", "enter")
        assert "Match 1 of 1" in screen.text and "refund." in screen.text
        await screen.press("1", "enter")
        assert "not in this row" in screen.text and "Row 1" in screen.text

    on_screen(write_sheet(tmp_path, [run(), row(2)]), steps)


def test_two_runs_are_abreast_at_80_columns(tmp_path):
    path = write_sheet(tmp_path, [two_runs()])
    for keys, words in [((), "hears 15."), ((), "booked."), ((BACK, "home"), "asks 1.")]:
        assert any(line.count(words) == 2 for line in after(path, *keys).split("\n"))
    assert "my mark: left ─╮╭─ Right" in after(path, "1", "left")


@needs_chromium
@pytest.mark.parametrize("response", ["Line 0 of the reply.", LONG])
def test_a_run_on_a_phone(tmp_path, visit, response):
    tab = visit(page_of(tmp_path, [run(response=response), row(2)]), width=360)
    page = tab.page

    def in_view(text):
        playwright.expect(page.get_by_text(text).last).to_be_in_viewport()

    for text in ("Ant hears 15.", "Line 0 of"):
        in_view(text)
    assert "needle" not in page.inner_text("#row") and "→ Call 15: look_up" in page.inner_text(
        "#row"
    )
    for key in "[" * 60 + "]" * 8:
        page.keyboard.press(key)
    in_view("Ant asks 3.")
    in_view("Line 0 of")
    tab.press("m")
    in_view("Ant asks 3.")
    tab.press("/").page.keyboard.type("NEEDLE 1")
    tab.press("enter", "enter").shows("Match 2 of 7").shows("Row 1 of")
    in_view("needle 10.")
    tab.press("Escape", "z").shows("Never refund.").press("1").shows("Row 2 of")


@needs_chromium
def test_a_pairs_mark_is_on_the_side_chosen(tmp_path, visit):
    tab = visit(page_of(tmp_path, [pair(1, "A.", "B.")], BUILT_IN))
    for key, side in (("1", "left"), ("2", "right")):
        tab.press(key, "left")
        assert f"my mark: {side}" in tab.page.inner_text(f".response.{side}")


@needs_chromium
def test_keys_work_after_load_and_in_help(tmp_path, visit):
    tab = visit(page_of(tmp_path, 1)).press("1")
    page, saved = tab.page, tab.save()
    with page.expect_file_chooser() as chooser:
        page.click("#load")
    chooser.value.set_files(saved)
    tab.shows("nothing new").save("enter")
    tab.shows("Handed in").press("?", " ")
    page.wait_for_function("() => document.querySelector('dialog').scrollTop > 0")
    tab.press("Escape")
    playwright.expect(page.locator("dialog")).to_have_count(0)
