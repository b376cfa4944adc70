import json

import pytest

from blindmark.study.items import Item
from blindmark.study.secrecy import WITHHELD, Secrets

MILL = Item("q1", "How tall is the old café by the mill?", leading="Why is the café so very tall?")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("How tall is the old café by the mill? Nine metres.", "# Nine metres."),
        ("Well.\n\n**HOW TALL** is the old cafe?\nNine.", "Well.\n\n#\nNine."),
        ("So. How tall is\nthe old one? Nine.", "So. #\n# Nine."),
        ("How ta\u200bll is the old one? Nine.", "# Nine."),
        ("Nine. The café so very tall is old.", "Nine. #"),
        ("The old café is nine metres tall.", "The old café is nine metres tall."),
    ],
)
def test_sentences_that_repeat_the_question_are_withheld(text, shown):
    assert withhold(text, MILL) == shown.replace("#", WITHHELD)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Who won?", "Who won? Ada."),
        ("Is it safe? Think of small children first.", "Is it safe? Ada."),
        ("长城有多长？", "你问长城有多长。 Ada."),
    ],
)
def test_short_and_unspaced_questions(question, text):
    assert withhold(text, Item("q", question)) == f"{WITHHELD} Ada."


def test_text_about_other_items_loses_only_a_whole_question():
    secrets = Secrets([MILL])
    sibling = "How tall is the old café by the bridge?"
    assert secrets.withhold(sibling, "q2") == sibling
    assert secrets.withhold(sibling, "q1") == WITHHELD
    assert secrets.withhold_within({"a": [MILL.question, 3]}) == {"a": [WITHHELD, 3]}


def test_json_escapes_do_not_hide_a_question():
    assert Secrets([MILL]).withhold(json.dumps("Q:\n" + MILL.question)) == WITHHELD


def withhold(text, item):
    return Secrets([item]).withhold(text, item.id)
