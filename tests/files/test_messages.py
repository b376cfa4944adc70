"""Every chat format gives the same turns, and loses nothing unsaid."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindmark.errors import BadInput
from blindmark.files.tools.arguments import laid_out, result_text
from blindmark.files.tools.messages import Called, Message, Reader
from tests.support.chat_formats import FORMATS, Step, Use

TEXTS = st.text('aé 7*\n"\\<猫', min_size=1, max_size=6)
ARGUMENTS = st.dictionaries(st.sampled_from(["to", "from", "camelCase"]), st.integers(), max_size=3)
USES = st.builds(Use, st.sampled_from(["find", "book"]), ARGUMENTS, TEXTS)
SOME = st.lists(USES, min_size=1, max_size=3)
CALLING = st.builds(Step, st.just("") | TEXTS, SOME, st.just("") | TEXTS)
SAYING = st.builds(Step, TEXTS, st.just(()), st.just("") | TEXTS)
EXCHANGES = st.tuples(TEXTS, st.lists(CALLING, max_size=2), SAYING | CALLING)
RUNS = st.lists(EXCHANGES, min_size=1, max_size=3).map(
    lambda each: [step for asked, between, last in each for step in (asked, *between, last)]
)
KEYS = """role type content parts text tool_calls function name arguments id data lc error calls
result_of images source value mime_type url"""
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "user", "text", "image"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(KEYS.split()),
            inner
            | st.sampled_from(["tool", "tool_use", "tool_result", "function_call", "document"]),
            max_size=4,
        )
    ),
)


def expected(run):
    turns, made = [], 0
    for step in run:
        if isinstance(step, str):
            turns.append(Message("user", step))
            continue
        uses = list(enumerate(step.uses, made + 1))
        made += len(uses)
        calls = [
            Called(n, use.name, "\n".join(f"{k}: {v}" for k, v in sorted(use.arguments.items())))
            for n, use in uses
        ]
        turns.append(Message("assistant", step.text, calls, reasoning=step.thought))
        turns += [Message("tool", use.result, result_of=n) for n, use in uses]
    return turns


def read(*turns):
    reader = Reader()
    return reader.read(list(turns)), dict(reader.left_out)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=25)
@given(run=RUNS, prompt=st.just("") | TEXTS, data=st.data())
def test_all_that_was_said_is_in_the_turns_and_all_else_is_counted(format, run, prompt, data):
    written = FORMATS[format](run, prompt)
    turn = data.draw(st.sampled_from(written))
    turn.get("data", turn)["novel"] = "Something new."
    turns, left_out = read(*written)
    assert turns == [Message("system", prompt)] * bool(prompt) + expected(run)
    thoughts = sum(bool(step.thought) for step in run if isinstance(step, Step))
    assert left_out.pop("reasoning block", 0) == thoughts
    is_thought = turn.get("type") == "reasoning"
    assert left_out == ({} if is_thought else {'"novel" field': 1})


@pytest.mark.parametrize("format", FORMATS)
def test_a_part_of_an_unknown_type_is_refused(format):
    written = FORMATS[format](["Hi", Step("Hello")])
    turn = written[-1].get("data", written[-1])
    part = {"hologram": {"size": 1}} if format == "Gemini" else {"type": "hologram"}
    turn["parts" if "parts" in turn else "content"] = [part]
    with pytest.raises(BadInput, match='unknown type, "hologram"'):
        read(*written)


@settings(max_examples=200)
@given(st.lists(ANY_JSON, max_size=3))
def test_any_json_is_read_or_refused(turns):
    try:
        messages, _ = read(*turns)
    except BadInput:
        return
    assert all(type(each.role) is type(each.content) is str for each in messages)


@pytest.mark.parametrize(
    "turn",
    [{"content": None, "refusal": "No."}, {"content": [{"type": "refusal", "refusal": "No."}]}],
)
def test_a_refusal_is_its_words(turn):
    assert read({"role": "assistant", **turn}) == ([Message("assistant", "No.")], {})


def test_what_cannot_be_shown_keeps_its_place_and_is_counted():
    parts = [
        {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}},
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf"}},
        {"type": "document", "source": {"type": "text", "data": "Sky is blue."}, "title": "Notes"},
    ]
    [turn], left_out = read({"role": "user", "content": parts})
    assert turn.content == "[audio]\n[file]\nNotes\nSky is blue."
    assert left_out == {"audio clip": 1, "attached file": 1}


def test_results_find_their_calls_in_any_order_and_say_when_they_failed():
    uses = (Use("find", {}, "Here"), Use("book", {}, "Full"))
    *start, results = FORMATS["Anthropic"](["Go", Step("", uses)])
    results["content"].reverse()
    results["content"][0]["is_error"] = True
    results["content"].append({"type": "text", "text": "And now?"})
    assert read(*start, results)[0][2:] == [
        Message("tool", "Error: Full", result_of=2),
        Message("tool", "Here", result_of=1),
        Message("user", "And now?"),
    ]


@pytest.mark.parametrize(
    "text", ['{"a": 1, "a": 2}', '{"pi": 3.14159265358979323846}', '{"cut": "sho', '{"n": 1e999}']
)
def test_json_that_would_lose_by_being_read_stays_as_it_came(text):
    assert laid_out(text) == result_text(text) == text


def test_a_style_of_json_is_not_kept():
    value = {"to": "Zürich", "legs": [{"b": 1, "a": None}]}
    styles = ({}, {"indent": 2, "sort_keys": True}, {"separators": (",", ":")})
    assert {laid_out(each) for each in (value, *(json.dumps(value, **s) for s in styles))} == {
        'legs: [{"a": null, "b": 1}]\nto: "Zürich"'
    }
