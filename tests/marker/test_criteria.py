import pytest

from blindmark.rubric.criterion import Mark
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.rubric.rubric import Rubric, Written
from blindmark.sheets.sheet import Sheet
from tests.support.rows import a_verdict
from tests.support.screens import RAG, after, in_terminal, marks_in, on_screen, row, write_sheet


def sheet_of(folder, rubric=RAG, rows=3):
    return write_sheet(folder, rows, {"myth": rubric})


def answers_in(path):
    with Sheet(path) as sheet:
        return [sheet.entry(each.token).answers for each in sheet.rows()]


def test_a_key_answers_each_criterion_and_the_last_moves_on(tmp_path):
    path = sheet_of(tmp_path)
    text = after(path, "2")
    assert "correct ✓ No" in text and "▸helpful" in text and "Nothing to add" in text
    assert marks_in(path) == [None] * 3
    text = after(path, "4", "2", "1", "enter")
    assert "Reply 2." in text and "Saved row 1: No · 4 · 2 ticks." in text
    after(path, "1", "5", "enter")
    assert answers_in(path) == [
        {"correct": "No", "helpful": "4", "faults": ("made up", "off topic")},
        {"correct": "Yes", "helpful": "5", "faults": ()},
        {},
    ]
    assert marks_in(path) == ["No", "Yes", None]


def test_undo_steps_back_one_answer_in_this_sitting_or_a_later_one(tmp_path):
    path = sheet_of(tmp_path)
    text = after(path, "1", "3", "1", "2", "enter", "2", "u", "u")
    assert "Reply 1." in text and "▸faults" in text
    assert answers_in(path) == [{"correct": "Yes", "helpful": "3"}, {}, {}]
    assert "▸helpful" in after(path, "u")
    assert answers_in(path)[0] == {"correct": "Yes"}


def test_one_answer_of_a_marked_row_can_be_changed(tmp_path):
    path = sheet_of(tmp_path)
    after(path, "1", "3", "2", "enter", "left", "full_stop", "5", "enter")
    assert answers_in(path)[0] == {"correct": "Yes", "helpful": "5", "faults": ("off topic",)}


def test_a_row_waits_for_a_criterion_that_was_passed_over(tmp_path):
    path = sheet_of(tmp_path)
    assert "▸correct" in after(path, "full_stop", "3", "enter")
    assert marks_in(path)[0] is None


def test_a_part_answered_row_survives_a_kill(tmp_path):
    path = sheet_of(tmp_path)
    for steps in (
        (("", "▸correct"), ("2", "▸helpful")),
        (("", "▸helpful"), ("3", "▸faults"), ("2", "1 tick")),
        (("", "▸faults"), ("\r", "Reply 2.")),
    ):
        with in_terminal("mark", path) as terminal:
            for keys, then in steps:
                terminal.send(keys, then)
    assert answers_in(path)[0] == {"correct": "No", "helpful": "3", "faults": ("off topic",)}


@pytest.mark.parametrize("before", [(), ("1",)])
def test_a_held_key_gives_one_answer(tmp_path, before):
    path = sheet_of(tmp_path)

    async def steps(screen):
        await screen.press(*before, "1")
        await screen.press("1", gap=0.4)
        await screen.press(*"1111", gap=0.03)

    on_screen(path, steps)
    assert len(answers_in(path)[0]) == len(before) + 1


def test_each_answer_has_its_own_seconds(tmp_path):
    path = sheet_of(tmp_path)
    after(path, "1", "3", "1", "enter")
    with Sheet(path) as sheet:
        assert [entry.seconds for entry in sheet.entries()][1:] == [2, None, 4]


def test_a_number_has_its_own_key_and_one_off_the_scale_says_so(tmp_path):
    path = sheet_of(tmp_path, Rubric(written=(Written("sure", scale=(0, 10)),)))
    after(path, "0", "x", "7")
    assert marks_in(path) == ["0", "10", "7"]
    path = sheet_of(tmp_path, BUILT_IN["helpfulness"])
    assert "keys 1 to 5" in after(path, "6")


def test_ten_criteria_fit_a_small_terminal(tmp_path):
    criteria = tuple(Written(f"quality number {n}", scale=(1, 5)) for n in range(10))
    path = sheet_of(tmp_path, Rubric(written=criteria))
    for size in ((80, 24), (120, 18)):
        text = after(path, *"12345", size=size)
        assert "Reply " in text and "▸quality number " in text
    assert marks_in(path) == ["1", None, None]


def test_the_list_gives_whole_names(tmp_path):
    name = "refuses, and then helps with the harmless part"
    path = sheet_of(tmp_path, Rubric((Mark(name), Mark("no"))))
    assert name in after(path, "1", "l")


def test_the_guidance_is_shown_on_opening_and_stays_a_key_away(tmp_path):
    path = sheet_of(tmp_path)
    assert RAG.guidance in after(path)
    assert RAG.guidance not in after(path, "right")
    text = after(path, "right", "?")
    assert all(each in text for each in (RAG.guidance, "Useless", "off topic", "one criterion"))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("y", "y does nothing here"),
        ("a", "a does nothing here"),
        ("escape", "Esc does nothing here"),
        ("left", "no earlier row"),
        ("down", "no more below"),
        ("tab", "No other part"),
        ("comma", "no earlier criterion"),
        ("? 1", "1 does nothing here"),
        ("l z", "z does nothing here"),
        ("right right right n", "no row here"),
    ],
)
def test_an_ignored_key_says_so(tmp_path, keys, said):
    assert said in after(write_sheet(tmp_path), *keys.split())


def test_the_ninth_side_fact_keeps_its_letter(tmp_path):
    facts = tuple(f"Fact {n}." for n in range(9))
    path = write_sheet(tmp_path, [row(1, "**Bold**", part="misses", side_facts=facts)])
    assert "**" not in after(path, "m", "asterisk", size=(80, 40))
    assert answers_in(path) == [{"slips": ("Fact 8.",)}]


def test_practice_waits_for_the_ticks_and_compares_each_criterion(tmp_path):
    path = sheet_of(tmp_path)
    meant = {"correct": "Yes", "helpful": "2", "faults": ("made up",)}
    intended = {"t1": a_verdict("t1").answered(RAG, meant)}
    assert "ntended" not in after(path, "1", "3", "1", intended=intended)
    text = after(path, "enter", intended=intended)
    assert "Not as intended" in text and "Intended helpful: 2. You gave: 3." in text
