"""`agree` on files as people keep them. Of ten rows, seven agree: kappa is (0.7 - 0.5) / 0.5."""

from pathlib import Path

import pytest

ANN = ["right"] * 5 + ["wrong"] * 5
BOB = ["right"] * 4 + ["wrong"] * 4 + ["right"] * 2
ROWS = [f"r{n},{a},{b}" for n, (a, b) in enumerate(zip(ANN, BOB, strict=True))]


def saved(name, *lines):
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    return name


@pytest.fixture
def agree(cli, folder):
    def run(rows, *options, code=0):
        path = saved("t.csv", "id,ann,bob", *rows)
        return cli("agree", path, "ann", "bob", "--json", *options, code=code)

    return run


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([*ROWS, "x,nan,right", "y,#N/A,#DIV/0!"], "3 cells read as no mark"),
        ([*ROWS, "Total,10,10", "Mean,0.5,0.6"], "Row 12 is a summary"),
        ([",(mark),(mark)", *ROWS], "Row 2 holds units"),
        (["r0,right.,ｒｉｇｈｔ", *ROWS[1:]], ""),
    ],
)
def test_what_is_no_mark_leaves_the_result_as_it_was(agree, rows, warning):
    ran = agree(rows)
    assert (ran.json["n"], ran.json["marks"]) == (10, ["right", "wrong"])
    assert ran.json["kappa"] == pytest.approx(0.4)
    assert warning in ran.err if warning else not ran.err


@pytest.mark.parametrize("word", ["NA", "N/A", "None", "null", "-"])
def test_a_word_that_may_be_a_mark_is_never_taken_for_one_unsaid(agree, word):
    rows = [*ROWS[:5], f"x,{word},{word}", *ROWS[5:]]
    # With it, 8 of 11 agree and chance gives 51 of 121: (88 - 51) / (121 - 51).
    assert "--missing" in agree(rows, code=0 if word == "None" else 2).err
    assert agree(rows, f"--order=right,wrong,{word}").json["kappa"] == pytest.approx(37 / 70)
    assert agree(rows, "--missing", word.upper()).json["kappa"] == pytest.approx(0.4)


def test_a_row_that_is_unlike_all_others_is_named(agree):
    assert '"units" are found in no other row' in agree(["units,text,text", *ROWS]).err


def test_a_header_alone_is_refused(agree):
    assert "no rows" in agree([], code=2).err


def test_a_file_for_each_reader(cli, folder):
    ann = saved("ann.csv", "q,model,mark", *(f"q{n // 2},m{n % 2},{m}" for n, m in enumerate(ANN)))
    rows = [f"{mark};M{n % 2};q{n // 2}" for n, mark in enumerate([*BOB, "right"])]
    bob = saved("bob.csv", "Mark;Model;Q", *reversed(rows))
    command = ("agree", ann, "mark", "--with", bob, "--on", "q")
    assert 'rows 2 and 3 are both "q0"' in cli(*command, code=2).err
    ran = cli(*command, "model", "--question", "q", "--json")
    assert (ran.json["readers"], ran.json["unpaired"]) == (["ann", "bob"], 1)
    assert ran.json["kappa"] == pytest.approx(0.4)
    assert ran.json["disagreements"][0]["id"] == "q2 / m0"
    assert 'ann.csv: It lacks 1 row, such as "q5 / M0"' in ran.err
