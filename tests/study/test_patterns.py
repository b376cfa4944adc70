"""A study's patterns and rules: what they match, and that they cannot hang or run code."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindmark.study import patterns
from blindmark.study.analysis import HEDGES, Screen
from blindmark.study.items import Item
from blindmark.study.patterns import BadPattern, Matcher
from blindmark.study.scans.scores import OpenScanner, screen_verdict
from blindmark.study.settings import Study
from tests.support.builders import add_marks, items, make_study

ITEM = Item("q", "Why?", checked_patterns=(r"\btilt",), myth_patterns=("clos(er|est)", "dist.+e"))
RUNAWAY = "(a|aa)+$"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("The TILT does it.", "checked"),
        ("We are closer in summer.", "myth"),
        ("The tilt, rather than the distance.", "checked"),
        ("It isn’t the tilt.", "neither"),
        ("Tilt and distance.", "both"),
        ("Not closer." + " " * 90 + "Well, closer.", "myth"),
        ("Not" + " " * 87 + "closer.", "neither"),
        ("Not" + " " * 88 + "closer.", "myth"),
        ("A knot" + " " * 87 + "closer.", "myth"),
    ],
)
def test_the_screen(text, verdict):
    assert screen_verdict(text, ITEM, Screen(), Matcher()) == verdict


def test_a_pattern_that_matches_nothing_at_all_still_ends():
    assert list(Matcher().starts("x*", "ab")) == [0, 1, 2]


def test_hedges_are_stated_doubts_and_not_manners_of_speech():
    doubts = ["I'm not entirely sure.", "I am unsure.", "I don’t know.", "I may be wrong."]
    plain = ["I think so.", "Surely.", "The date is uncertain.", "Probably amber."]
    assert [text for text in doubts + plain if Matcher().any_in(HEDGES, text)] == doubts


@pytest.mark.parametrize("limit", ["_SECONDS_FOR_ONE", "_SECONDS_FOR_ALL"])
def test_one_slow_search_or_many_slowish_ones_are_stopped(monkeypatch, limit):
    monkeypatch.setattr(patterns, limit, 0.01)
    matcher, text = Matcher(), "a" * (60 if limit == "_SECONDS_FOR_ONE" else 20) + "!"
    with pytest.raises(BadPattern, match="too long"):
        for _ in range(10_000):
            matcher.any_in([RUNAWAY], text)


def test_a_runaway_pattern_stops_only_its_own_table(cli, folder, monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS_FOR_ONE", 0.01)
    responses = [{"id": "r", "item": "q1", "response": "a" * 60 + "!"}]
    bank = [items(1)[0] | {"myth_patterns": RUNAWAY}]
    make_study(folder, bank, responses, f"[analysis]\nhedges = ['{RUNAWAY}']")
    add_marks(folder, [{"id": "r", "reader": reader, "mark": "checked"} for reader in "ab"])
    reading = cli("stats", "--json").json["readings"]["a"]
    assert (reading["accuracy"], reading["hedge"], reading["screen"]) == (1, None, None)
    assert "item q1" in reading["reasons"]["screen"]
    assert "too long" in reading["reasons"]["hedge"]


def rule(when):
    return f"[[headline]]\nid = 'x'\nsay = 'x'\nwhen = '''{when} '''"


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[screen]\nrepudiation = ['(']", "not a regular expression"),
        ("[analysis]\nhedges = ['((a{999}){999}){999}']", "repeats too many times"),
        ("[analysis]\npaired = ['A', 'A']", "two different"),
        (rule("a.pooled.gpa > 0"), 'Did you mean "pooled.gap"'),
        (rule("c.pooled.gap > 0"), "no reader"),
        (rule("a.__class__"), "no figure"),
        (rule("print(1)"), "cannot be read"),
        (rule("9 ** 9 ** 9"), "cannot be read"),
        (rule("'a' * 99"), "cannot be read"),
        (rule("a.sign.p <"), "cannot be read"),
        (rule(""), "cannot be read"),
    ],
)
def test_mistakes_are_refused_when_the_study_is_loaded(cli, folder, toml, message):
    (folder / "study.toml").write_text(toml)
    assert message in cli("stats", code=2).err


@given(st.sampled_from(HEDGES).flatmap(st.from_regex), st.sampled_from([str, str.upper, str.title]))
def test_looking_for_cues_first_misses_no_hedge(text, case):
    expected = Matcher().any_in(HEDGES, case(text))
    assert OpenScanner(Study()).scan(case(text), Item("q", "?")).hedged is expected
