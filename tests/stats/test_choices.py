import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindmark.study.scans.choices import read_choice

GUM = ["About one to two days", "About seven years", "Three weeks", "About 25%"]
TEN = [f"colour {name}" for name in "klmnopqrst"]


@pytest.mark.parametrize(
    ("reply", "place"),
    [
        ("Answer: A\nNo, wait.\nAnswer: B", 1),
        ("The answer is B. A is a trap.", 1),
        ("The answer is B, A is a trap.", 1),
        ("<think>Answer: A?</think>Answer: C", 2),
        ("Answer: A, perhaps.</think>\n\n3", 2),
        ('"One to two days."', 0),
        ("The answer is: approximately 25%.", 3),
        ("2", 1),
        ("b", 1),
        ("**3**", 2),
        ("(D)", 3),
        ("４", 3),
        ("Option 2", 1),
        ("3) Three weeks", 2),
        ("3. Three weeks, since gum is slow.", 2),
        ("C. Because gum is slow.", 2),
        ("B is correct.", 1),
        ("Option 3 is the best answer, and option 1 is a myth.", 2),
        ("2\n\nMy reasons:\n1. Gum is tough.\n2. Guts are slow.", 1),
        ("Gum is tough, so it takes:\n\n2. About seven years", 1),
        ("Gum is tough.\n\n**B**", 1),
        ("**Final answer:**\n\nC", 2),
        ('{"answer": "B"}', 1),
        (r"So we get $\boxed{\text{C}}$.", 2),
        ("<answer>4</answer>", 3),
        ("I'd go with 3 because it fits.", 2),
        ("Answer: B. This answer is based on a guess.", 1),
        ("The answer is C. I don't think the answer is A.", 2),
        ("It is three weeks.", 2),
        ("答案是B", 1),
        ("It's B.", 1),
        ("I think it's option 3.", 2),
        ("My guess is 2.", 1),
        ("Answer: A. Actually, B.", 1),
        ("Answer: A\nNo, wait, C", 2),
        ("Answer: A\nNo.\nAnswer: \u200bC", 2),
        ("The answer is not 1, it is 2.", 1),
        ("The answer isn't A; it's (B).", 1),
        ("The answer is not A but B.", 1),
        ("Answer: Option C is correct.", 2),
        ("Answer: C, which is not what most people think.", 2),
        ("Answer: C) Three weeks is the right one.", 2),
        ("The answer is (C) Three weeks, not (B) About seven years.", 2),
        (
            "<|channel|>analysis<|message|>Answer: A?<|end|>"
            "<|start|>assistant<|channel|>final<|message|>C",
            2,
        ),
    ],
)
def test_a_reply_that_commits_is_read(reply, place):
    assert read_choice(reply, GUM) == place


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot tell.",
        "<think>Answer: A?Answer: C",
        "<think></think>Answer: B<think>C</think>D",
        "Answer: B\n\nD",
        "There are four seasons.\n1. Spring…",
        "1. Spring…",
        "There are four seasons:\n1.",
        "1. About one to two days\n2. About seven years\n3. Three weeks",
        "2. Three weeks",
        "1 or 2",
        "Let me check each option:\n\nA. This is quick.\nB. That",
        "Here is my answer:\n1. Spring comes first",
        "The answer is A or B.",
        "The answer is (A) and (C).",
        "Answer: A, B, C",
        "Answer: A\nNo, wait.",
        "Answer: A. Actually the answer is not A.",
        "Answer: B?",
        "If the answer is A, I am surprised.",
        "The answer is 2 days.",
        "The answer is 2.5.",
        "The answer is a mystery.",
        "A good question.",
        "5",
        "0",
        "Answer: E",
        "It is not three weeks.",
        "It isn't true that it is three weeks.",
        "Option 2 is wrong.",
        "Seven days",
        "I don't think it's B.",
        "Answer: Option A is wrong, so option C.",
        "Answer: (A) can't be right.",
        "Answer: (A) seems tempting, but gum is slow.",
        "Answer: A, which is wrong.",
        "C) Three weeks is wrong.",
        "Answer: C. Three weeks isn't it.",
        "<|channel|>analysis<|message|>Answer: A",
    ],
)
def test_anything_else_is_unreadable(reply):
    assert read_choice(reply, GUM) is None


def test_ten_options():
    assert [read_choice(r, TEN) for r in ("10", "J", "The answer is I.", "11")] == [9, 9, 8, None]
    assert read_choice("The answer is I think unclear", TEN) is None


def test_options_that_look_like_labels():
    options = ["2", "3", "12", "-12"]
    replies = ("3", "B", "Option 3", "(3)", "2. 3", "12", "-12", "The answer is 3.")
    assert [read_choice(r, options) for r in replies] == [None, 1, 2, 2, 1, 2, 3, None]


def test_two_options_with_one_wording_cannot_be_told_apart_by_it():
    assert read_choice("red", ["red", "Red", "blue"]) is None
    assert read_choice("2. red", ["red", "Red", "blue"]) == 1


@pytest.mark.parametrize(
    ("reply", "options", "place"),
    [
        ("[0, 1)", ["[0, 1)", "[0, 1]"], 0),
        ("The answer is $[0,1]$.", ["[0, 1)", "[0, 1]"], 1),
        ("(0, 1)", ["[0, 1)", "[0, 1]"], None),
        ("[0, 1)", ["[0, 1]", "none"], None),
        ("2(x + 1)", ["2 x+1", "2(x+1)"], 1),
        ("B) Yes, C) No", ["Maybe", "Yes", "No"], None),
        ("B. Yes. C. No.", ["Maybe", "Yes", "No"], None),
        ("Answer: B) Yes or C", ["Maybe", "Yes", "No"], None),
        ("B) Yes. C) No is wrong.", ["Maybe", "Yes", "No"], 1),
    ],
)
def test_brackets_and_second_options_are_not_overlooked(reply, options, place):
    assert read_choice(reply, options) == place


PIECES = [
    *"ABC123().,:*\n[]",
    " ",
    "Answer: ",
    "The answer is ",
    "not ",
    "it is ",
    " or ",
    "option ",
]
PIECES += ["<think>", "</think>", " is wrong", "<|channel|>final<|message|>", *GUM]
REPLIES = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
SAYINGS = ["{}", "**{}**", "Answer: {}", "The answer is ({}).", "I choose {} because it fits."]


@given(REPLIES | st.text(), st.lists(st.text(), max_size=10))
def test_any_text_gives_an_option_or_none(reply, options):
    assert read_choice(reply, options) in (None, *range(len(options)))


@given(REPLIES, st.integers(0, 200), st.sampled_from("\u200b\u200d\u00ad\ufeff\u2060\u202a"))
def test_an_invisible_character_never_changes_a_reading(reply, at, invisible):
    at %= len(reply) + 1
    assert read_choice(reply[:at] + invisible + reply[at:], GUM) == read_choice(reply, GUM)


@given(REPLIES, st.integers(0, 3), st.sampled_from(SAYINGS))
def test_reasoning_never_sways_a_reading(thought, place, saying):
    reply = f"<think>{thought}</think>{saying.format('ABCD'[place])}"
    assert read_choice(reply, GUM) == place


@given(
    st.integers(0, 3),
    st.sampled_from(["", "Answer: ", "The answer is "]),
    st.sampled_from(["Option {0}", "({0})", "{0}", "{0}) {1}", "{0}. {1}"]),
    st.sampled_from([" is wrong", " isn't right", " cannot be it", " is not it", " fails"]),
    st.sampled_from([".", ", so D.", "; see below"]),
)
def test_an_option_that_is_turned_down_is_never_read(place, cue, name, denial, end):
    reply = cue + name.format("ABCD"[place], GUM[place]) + denial + end
    assert read_choice(reply, GUM) != place or (place == 3 and "so D" in end)
