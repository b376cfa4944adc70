"""`stats` on whole studies, usual and odd."""

import subprocess
import sys

import pytest
from pytest import approx

from blindmark.actions.context import Context
from blindmark.actions.results import stats
from blindmark.results.brief import drafts
from tests.conftest import write_csv
from tests.support.builders import add_marks, fill_four_options, items, make_study

SHOWN = {"option_1": "amber", "option_2": "violet", "option_3": "green", "option_4": "slate"}


def opened(n, condition="OPEN", model="m1", text="An answer."):
    asks = ((f"{condition}-{model}-{i}", f"q{i}") for i in range(1, n + 1))
    return [
        {"id": id, "item": item, "model": model, "condition": condition, "response": text}
        for id, item in asks
    ]


def chosen(picks, condition="A", model="m1"):
    """One choice for each letter of amber, violet, green or slate, in slots that take turns."""
    rows = opened(len(picks), condition, model)
    for turn, (row, pick) in enumerate(zip(rows, picks, strict=True)):
        shown = [*SHOWN.values()][turn % 4 :] + [*SHOWN.values()][: turn % 4]
        row |= dict(zip(SHOWN, shown, strict=True))
        row["response"] = next((option for option in shown if option[0] == pick), "No idea.")
    return rows


def mark(folder, rows, **readers):
    """Each reader's marks, one letter to a row. A dot is no mark."""
    names = {"c": "checked", "m": "myth", "o": "other", "n": "no answer"}
    names |= {"C": "corrects", "A": "accepts", "y": "Yes", "x": "No"}
    marks = [
        {"id": row["id"], "reader": reader, "mark": names[letter]}
        for reader, letters in readers.items()
        for row, letter in zip(rows, letters, strict=True)
        if letter != "."
    ]
    add_marks(folder, marks)


def both_ways(cli, *options):
    """The JSON, and the tables as one line of text."""
    return cli("stats", "--json", *options).json, " ".join(
        cli("stats", "--full", *options).out.split()
    )


def test_the_stand_in_study_gives_all_its_known_figures(cli, four_options):
    fill_four_options(four_options)
    printed = cli("stats", "--json").out
    check = subprocess.run(
        [sys.executable, "check.py"], input=printed, text=True, capture_output=True
    )
    assert check.stdout == "85 of 85 figures match\n"


def test_the_summary_fits_one_small_screen(cli, four_options, monkeypatch):
    fill_four_options(four_options)
    monkeypatch.setenv("COLUMNS", "80")
    summary = cli("stats", "--only", "summary").out
    summary, plotted, _ = summary.partition("The gap, A less OPEN")
    assert plotted and len(summary.splitlines()) < 24
    for figure in ("92.6%", "87.0%", "+5.7", "95% interval", "385 of 389", "0.976"):
        assert figure in " ".join(summary.split())
    assert 'Did you mean "models"' in cli("stats", "--only", "model", code=2).err


def test_the_short_output_leaves_out_slow_figures_and_nothing_that_it_says(four_options):
    context = Context(fill_four_options(four_options))
    whole, short = (stats(context, in_brief=in_brief) for in_brief in (False, True))
    assert whole.readings["a"].hedge and not short.readings["a"].hedge
    assert whole.limits == short.limits
    assert next(drafts(whole, str)) == next(drafts(short, str))


def test_results_are_held_back_and_an_early_look_is_remembered(cli, folder):
    make_study(folder, items(3), rows := opened(3))
    mark(folder, rows, a="ccm")
    assert "held back" in cli("stats", code=1).err
    found, text = both_ways(cli, "--early")
    assert list(found["readings"]) == ["a"] and "Second read pending for 3 of 3" in text
    mark(folder, rows, b="cmm")
    found, text = both_ways(cli)
    assert found["early_looks"][0]["waiting"] == ["b"] and "looked at early" in text
    assert found["span"]["accuracy"] == approx([1 / 3, 2 / 3])


def test_an_early_look_before_any_mark(cli, folder):
    make_study(folder, items(3), opened(3) + chosen("aav"))
    found, text = both_ways(cli, "--early")
    assert found["headline"]["rule"] is None and "No reader has marked 3" in text


def test_a_study_with_no_responses(cli, folder):
    make_study(folder, items(1), toml='[[models]]\nname = "m1"')
    found, text = both_ways(cli)
    assert found["not_run"] == ["OPEN", "A", "B"] and "no responses to score" in text


def test_a_study_of_one_item(cli, folder):
    make_study(folder, items(1), (rows := opened(1)) + chosen("a"))
    mark(folder, rows, a="m", b="o")
    found, text = both_ways(cli)
    assert found["readings"]["a"]["bootstrap"] is found["agreement"]["interval"] is None
    assert "too few" in found["readings"]["a"]["reasons"]["bootstrap"]
    assert "With only 1 question" in text


def test_a_failed_ask_is_never_scored(cli, folder):
    rows = chosen("aa")
    rows[1] |= {"status": "rate_limited", "response": ""}
    make_study(folder, items(2), rows)
    found, text = both_ways(cli)
    a = found["conditions"]["A"]
    assert (a["correct"], a["scored"], a["not_collected"]) == (1, 1, 1)
    assert found["coverage"][0]["rate_limited"] == 1 and "In A, 100.0% of 1 choice" in text


def test_a_study_of_choices_alone_compares_its_two_conditions(cli, folder):
    make_study(folder, items(8), chosen("aavvvg?a") + chosen("aaaaaaaa", "B"))
    found, text = both_ways(cli)
    a = found["conditions"]["A"]
    assert (a["readable"], a["unreadable"], a["correct"]) == (7, 1, 3)
    assert (a["myth_share"]["share"], a["myth_share"]["expected"]) == approx((0.75, 1 / 3))
    assert found["readings"]["a"]["pooled"]["gap"] == approx(-4 / 7)
    assert found["headline"]["rule"] == "reversed" and "lower in A than in B" in text


def test_a_failed_slot_audit_takes_the_place_of_the_headline(cli, folder):
    first_always = [row | {"response": "1"} for row in chosen("a" * 12)]
    make_study(folder, items(12), (rows := opened(12)) + first_always)
    mark(folder, rows, a="m" * 12, b="m" * 12)
    found, text = both_ways(cli)
    assert found["headline"]["rule"] == "slot-warning" and "No headline" in text[:200]


@pytest.mark.parametrize(
    ("picks", "a", "b", "rule"),
    [
        ("aaaaaaaa", "mmmmmmmm", "mmmmmmmo", "both-strong"),
        ("aaaaaaaa", "mmmmmmmm", "ccmmmmmm", "both-moderate"),
        ("aaaaaaaa", "mmmmmmmm", "cccmmmmm", "readers-split"),
        ("aaaaaaaa", "cccccccm", "cccmmmmm", "gap-unconfirmed"),
        ("aaaaaavv", "cccccccc", "cccccccm", "reversed"),
        ("aaaaaaav", "cccccccc", "ccccccmm", "mixed"),
    ],
)
def test_the_default_headlines(cli, folder, picks, a, b, rule):
    make_study(folder, items(8), (rows := opened(8)) + chosen(picks))
    mark(folder, rows, a=a, b=b)
    assert cli("stats", "--json").json["headline"]["rule"] == rule


def test_a_headline_that_the_disputes_could_change_says_so(cli, folder):
    make_study(folder, items(8), (rows := opened(8)) + chosen("a" * 8))
    mark(folder, rows, a="ccmmmmmm", b="mmccmmmm")
    found, text = both_ways(cli)
    assert found["headline"]["rule"] == "both-moderate"
    assert found["headline"]["ends"] == ["gap-unconfirmed", "both-strong"]
    assert "would change the headline" in text


def test_a_study_may_write_its_own_headlines(cli, folder):
    toml = """
        [[headline]]
        id = "undefined"
        when = "a.pooled.gap > 0"
        say = "Never."
        [[headline]]
        id = "ours"
        when = "(a.accuracy > 0.5) !== (readings['b'].accuracy > 0.5) && agreement.n === 3"
        say = "It {depends}."
    """
    make_study(folder, items(3), rows := opened(3), toml)
    mark(folder, rows, a="ccm", b="cmm")
    assert cli("stats", "--json").json["headline"]["sentence"] == "It {depends}."


def test_any_two_conditions_can_be_compared(cli, folder):
    make_study(folder, items(4), rows := opened(4) + opened(4, "LONG"))
    mark(folder, rows, a="cmmmcccm", b="cmmmcccc")
    found, text = both_ways(cli, "--paired", "LONG", "OPEN")
    assert found["span"]["pooled"]["gap"] == [0.5, 0.75] and "on the command line" in text
    assert "has no responses" in both_ways(cli, "--paired", "A", "OPEN")[1]
    assert 'Did you mean "OPEN"' in cli("stats", "--paired", "LONG", "OPNE", code=2).err


def test_marks_under_two_rubrics_are_never_pooled(cli, folder):
    make_study(folder, items(4), rows := opened(4) + opened(4, "LEADING"))
    mark(folder, rows, a="ccmmCAAA", b="ccmmCCAA")
    found, text = both_ways(cli)
    assert (found["agreement"]["n"], found["agreement"]["kappa"]) == (4, 1)
    assert found["other_agreement"]["premise"]["kappa"] == 0.5
    assert found["span"]["accuracy"] == [0.5, 0.5] and found["paired"] is None
    assert found["span"]["conditions"]["LEADING"]["accuracy"] == [0.25, 0.5]
    assert "correction rate" in text and "LEADING-m1-2" in text


def test_a_partial_second_reading_is_compared_on_the_same_rows(cli, folder):
    make_study(folder, items(6), rows := opened(6))
    mark(folder, rows, a="cmcccc", b="cc....")
    found, text = both_ways(cli)
    assert found["span"]["accuracy"] == [0.5, 1] and list(found["own_rows"]) == ["a"]
    assert found["own_rows"]["a"]["accuracy"] == approx(5 / 6)
    assert "2 were read again, and the readers agreed on 1" in text
    assert "Second read pending for 4 of 6" in text


def test_three_readers(cli, folder):
    make_study(folder, items(4), rows := opened(4), 'readers = ["a", "b", "c"]')
    mark(folder, rows, a="ccmm", b="ccmm", c="cmmm")
    found, text = both_ways(cli)
    assert [pair["kappa"] for pair in found["agreement"]["pairs"]] == [1, 0.5, 0.5]
    assert found["agreement"]["fleiss"] == approx(23 / 35) and "Fleiss' kappa is 0.657" in text


def test_readers_with_no_rows_in_common(cli, folder):
    make_study(folder, items(4), (rows := opened(4)) + chosen("aaaa"))
    mark(folder, rows, a="cm..", b="..cc")
    found, text = both_ways(cli)
    assert found["span"]["accuracy"] is None and found["own_rows"]["b"]["accuracy"] == 1
    assert "no open response that every reader has marked" in text
    assert "Each reader on all that they marked" in text


def test_a_rubric_with_no_correct_mark(cli, folder):
    toml = '[rubric]\nmarks = [{ name = "Yes" }, { name = "No" }]'
    make_study(folder, items(4), (rows := opened(4)) + chosen("aaaa"), toml)
    mark(folder, rows, a="yyxx", b="yxxx")
    found = cli("stats", "--json").json
    assert found["span"]["marks"]["rates"]["Yes"] == [0.25, 0.5]
    assert found["span"]["accuracy"] is None


def test_a_mark_that_the_rubric_has_lost_is_an_error(cli, folder):
    make_study(folder, items(2), rows := opened(2))
    mark(folder, rows, a="cm", b="cc")
    (folder / "study.toml").write_text('[rubric]\nmarks = [{ name = "checked" }, { name = "x" }]')
    assert '"myth", which its rubric no longer has' in cli("stats", code=2).err


def test_spread_over_repetitions(cli, folder):
    rows = chosen("a" * 38) + chosen("a" * 38) + chosen("a" * 37 + "v")
    make_study(folder, items(38), [row | {"id": None} for row in rows])
    found, text = both_ways(cli)
    spread = found["readings"]["a"]["models"]["m1"]["repetitions"]["A"]
    assert (spread["sd"], spread["noise_floor"]) == approx((0.0124, 0.0263), abs=5e-5)
    assert "97.4 to 100.0% 1.24 2.63" in text


def test_changes_to_the_bank_after_asking(cli, folder):
    bank = items(4)
    make_study(folder, bank, chosen("aava"))
    bank[1]["question"] = "Put another way?"
    bank[2] |= {"checked": "violet", "myth": "amber"}
    bank[3]["checked"] = "amber, nearly"
    write_csv(folder / "items.csv", bank[1:])
    found = cli("stats", "--json").json
    assert (found["conditions"]["A"]["correct"], found["conditions"]["A"]["scored"]) == (4, 4)
    assert (found["removed_items"], found["reworded_items"]) == (["q1"], ["q2"])


def test_a_choice_with_no_checked_answer_on_offer_is_not_scored(cli, folder):
    make_study(folder, [items(1)[0] | {"checked": "teal"}], chosen("a"))
    found, text = both_ways(cli)
    assert found["conditions"]["A"]["accuracy"] is None and "not among the options" in text


def test_leaking_items_make_the_myth_rate_a_lower_bound(cli, folder):
    bank = [item | {"tags": "leaks"} for item in items(4)]
    make_study(folder, bank, (rows := opened(4)) + chosen("avga"))
    mark(folder, rows, a="ccmm", b="ccmm")
    assert "Myth in A (a lower bound) 25.0%" in both_ways(cli)[1]


def test_long_lists_point_to_the_export(cli, folder):
    make_study(folder, items(501), rows := opened(501))
    mark(folder, rows, a="c" * 501, b="m" * 501)
    cut = cli("stats", "--only", "disagreements").out
    assert "500 of 501 are shown" in cut and "blindmark export" in cut
    assert cli("stats", "--only", "disagreements", "--all").out.count("An answer.") == 501


def test_outside_text_stays_text(cli, folder):
    rows = opened(1, model="[bold]m", text="[/INST] it is [not] \x1b[2J true")
    make_study(folder, items(1), rows)
    mark(folder, rows, a="c", b="m")
    text = cli("stats", "--full").out
    assert "[/INST] it is [not] <U+001B>[2J true" in text and "[bold]m" in text


def test_the_short_output_tests_only_the_average_where_that_leads(folder):
    rows = opened(8, model="1") + opened(8, model="2")
    make_study(folder, items(8), rows, 'readers = ["a", "b", "c"]')
    mark(folder, rows, a="ccmcccccmmcmmmcm", b="cccccccmmmcmmmmm", c="cmcccccccmmmmmcm")
    whole, short = (stats(Context(folder), in_brief=in_brief) for in_brief in (False, True))
    assert [list(each.versus.pairs[0].readings) for each in (whole, short)] == [
        [*"abc"],
        ["average"],
    ]
    assert whole.limits == short.limits
    first = next(drafts(short, str))
    assert next(drafts(whole, str)) == first
    assert first[0].blocks[0].text.startswith("Model 1 did best (accuracy 87.5%) and model 2 worst")
