import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from blindmark.tui import panes
from blindmark.tui.panes import Box, Scroller
from blindmark.tui.pictures import Easel
from tests.support.screens import (
    CODE,
    RAG,
    after,
    conversation,
    marks_in,
    on_screen,
    pair,
    row,
    with_shown,
    write_sheet,
)


def line_of(text, words):
    return next(at for at, line in enumerate(text.split("\n")) if words in line)


def test_shown_columns_come_before_the_response_and_can_be_read_to_the_end(tmp_path):
    passages = "\n".join(f"Passage {n}." for n in range(60))
    path = write_sheet(
        tmp_path, [with_shown(row(1), passages=passages, topic="Gems")], {"myth": RAG}
    )
    text = after(path)
    assert line_of(text, "Passage 0.") < line_of(text, "Topic▐ Gems") < line_of(text, "Reply 1.")
    assert "Passage 59." in after(path, "end")


def test_many_shown_columns_leave_the_response_in_view(tmp_path):
    shown = {f"column number {n}": "Words. " * 90 for n in range(9)}
    assert "Reply 1." in after(write_sheet(tmp_path, [with_shown(row(1), **shown)]))


def test_a_conversation_opens_at_the_turn_that_is_answered(tmp_path):
    path = write_sheet(tmp_path, [conversation(1, *(f"Turn {n}." for n in range(41)))])
    text = after(path)
    assert "User       Turn 40." in text and "Assistant  Turn 39." in text and "earlier" in text
    assert line_of(text, "Turn 40.") < line_of(text, "the turn to mark") < line_of(text, "Reply 1.")
    assert "Turn 0." in after(path, "home")


@pytest.mark.parametrize(
    ("width", "right", "abreast"), [(99, "Two.", False), (100, "Two.", True), (120, "שתיים", False)]
)
def test_a_pair_is_abreast_from_100_columns(tmp_path, width, right, abreast):
    path = write_sheet(tmp_path, [pair(1, "One.", right)])
    text = after(path, size=(width, 24))
    assert (line_of(text, "One.") == line_of(text, right)) is abreast
    assert text.index("Left") < text.index("Right")
    assert {cell_len(line) for line in text.split("\n")} == {width}
    after(path, "2", size=(width, 24))
    assert marks_in(path) == ["right"]


@pytest.mark.parametrize("width", [80, 120])
def test_both_of_a_pair_scroll_together(tmp_path, width):
    left, right = ("\n".join(f"{word} {n}." for n in range(90)) for word in ("Ant", "Bee"))
    text = after(write_sheet(tmp_path, [pair(1, left, right)]), "end", size=(width, 24))
    assert "Ant 89." in text and "Bee 89." in text


def test_markdown_is_a_switch_and_its_code_is_coloured(tmp_path):
    async def steps(screen):
        assert "**sum**" in screen.text and "```python" in screen.text
        await screen.press("m")
        assert "**" not in screen.text and "```" not in screen.text
        strips = screen.app.screen._compositor.render_strips()
        inks = {each.text.strip(): each.style.color for strip in strips for each in strip}
        assert inks["def"] != inks["add"]
        await screen.press("1")
        assert "Row 2" in screen.text and "```" not in screen.text
        await screen.press("m")
        assert "```python" in screen.text

    on_screen(write_sheet(tmp_path, [row(1, CODE), row(2, CODE)]), steps)


def test_markdown_hides_nothing_and_links_to_nothing(tmp_path):
    response = (
        "[site](https://a.example/x) ![cat](https://a.example/c.png) &#x202e; <a://b/%1b>\n\n"
        "<div>kept</div>\n\n[note]: also-kept"
    )

    async def steps(screen):
        await screen.press("m")
        assert all(each in screen.text for each in ("a.example/x", "cat", "<div>kept", "also-kept"))
        assert not {"\x1b", "\u202e"} & set(screen.text)
        strips = screen.app.screen._compositor.render_strips()
        assert not any(each.style.link for strip in strips for each in strip if each.style)

    on_screen(write_sheet(tmp_path, [row(1, response)]), steps, size=(100, 30))


@pytest.mark.parametrize("filler", ["word ", "x", "\n"])
def test_only_what_is_read_of_a_vast_response_is_wrapped(tmp_path, monkeypatch, filler):
    wrapped, wrap = [], panes.wrap
    monkeypatch.setattr(panes, "wrap", lambda text, n: wrapped.append(len(text)) or wrap(text, n))
    response = f"First. {filler * (15_000_000 // len(filler))} Last."

    async def steps(screen):
        assert "First." in screen.text and "about" in screen.text
        await screen.press("m", "end")
        assert "Last." in screen.text
        await screen.press("l")
        assert "First." in screen.text

    on_screen(write_sheet(tmp_path, [row(1, response)]), steps)
    assert sum(wrapped) < 100_000


@given(st.lists(st.text("ab \n", max_size=200), min_size=1, max_size=3), st.integers(1, 6))
def test_scrolling_either_way_passes_every_line(texts, height):
    with pytest.MonkeyPatch.context() as small:
        small.setattr(panes, "WHOLE", 20)
        small.setattr(panes, "_PIECE", 12)
        reel = Scroller(Box("response", "", [("", text) for text in texts]), Easel())
    reel.shape(7, "verbatim")
    reel.height, read = height, {}
    for way in (1, -1):
        for _ in range(700):
            read |= {reel.top + at: line[0].text for at, (_, line) in enumerate(reel.view)}
            reel.scroll(way)
        assert "".join("".join(read[at] for at in sorted(read)).split()) == "".join(
            "".join(texts).split()
        )
        read = {}
