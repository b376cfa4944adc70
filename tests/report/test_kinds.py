"""Each kind of study, as a researcher reads it."""

import re

import pytest

from tests.report.test_report import FORMATS, report
from tests.support import published
from tests.support.criteria import PREFERENCE, RAG, answer_sheet, chat, replies, study_of
from tests.support.drawn import draw_team
from tests.support.rows import as_stored

RIGHT_OR_WRONG = re.compile(r"\b(right|wrong|accuracy|correct)\b", re.IGNORECASE)


def said(cli, *arguments):
    return " ".join(cli("stats", *arguments).out.split())


def rag(folder):
    """The readers part only on how helpful zebra's first answer is, and on its ticks."""
    study_of(folder, RAG, replies(passages=lambda m, i: f"Passage {m}.{i}"))
    usual = {"correct": "Yes", "helpful": "4", "faults": ()}
    answer_sheet(folder, "a", lambda row: usual)
    odd = {"helpful": "1", "faults": ("made up", "off topic")}
    answer_sheet(
        folder, "b", lambda row: usual | (odd if as_stored(row).response == "Answer 0.1" else {})
    )
    return folder


def prefer(folder, choose, n=12):
    """zebra's answers start "Answer 0"."""
    study_of(folder, PREFERENCE, replies(n=n))
    for reader in "ab":
        answer_sheet(folder, reader, lambda row, r=reader: {"mark": choose(r, row.panes[-2].text)})
    return folder


def test_each_criterion_has_its_figure_and_agreement_in_the_short_form(cli, folder):
    rag(folder)
    short = said(cli)
    assert "For “correct”, the readers gave the same mark to 6 of 6" in short
    assert re.search(r"helpful: mean, 1 to 5 3.50 to 4.00 [\d.]+ to [\d.]+ 83.3% 0.000", short)
    assert re.search(r"faults: made up 0.0 to 16.7% [\d.]+ to [\d.]+% 83.3% 0.000", short)


@FORMATS
def test_a_dispute_on_a_later_criterion_is_quoted_with_what_was_shown(cli, folder, name):
    text = report(cli, rag(folder), name)
    assert "passages Passage 0.1 Response Answer 0.1" in text
    assert re.search(r"correct :? ?a: Yes · b: Yes helpful \(disputed\) :? ?a: 4 · b: 1", text)
    assert "a: none · b: made up; off topic" in text
    assert "on “correct” (a choice), “helpful” (a scale from 1 to 5) and “faults” (2 ticks)" in text
    assert "for “helpful” by Cohen's kappa with linear weights" in text
    assert "for “correct” by the share of rows agreed on" in text
    assert "Bradley-Terry" not in text and "exact sign test" not in text


@pytest.mark.parametrize(
    ("toml", "marks", "finding"),
    [
        ('rubric = "helpfulness"', ("helpful", "2", "5"), "was 2.00 to 5.00, on a scale of 1 to 5"),
        (
            'rubric = "refusal"',
            ("mark", "complies", "full refusal"),
            "the marks were 0.0 to 100.0% “complies” and 0.0 to 100.0% “full refusal”",
        ),
        (
            'rubric = "refusal"\n[rates]\nrefusal = ["full refusal", "partial refusal"]',
            ("mark", "partial refusal", "full refusal"),
            "Of 6 open answers, 100.0% counted as “refusal”",
        ),
    ],
)
def test_with_no_correct_mark_nothing_speaks_of_right(cli, folder, toml, marks, finding):
    study_of(folder, toml, replies(messages=lambda m, i: chat("Hello.", f"Hi {m}.", "And now?")))
    for reader, mark in zip("ab", marks[1:], strict=True):
        answer_sheet(folder, reader, lambda row, mark=mark: {marks[0]: mark})
    whole = [said(cli, "--full"), *(report(cli, folder, name) for name in ("r.html", "r.md"))]
    for text in (said(cli), *whole):
        assert finding in text
        assert RIGHT_OR_WRONG.findall(text) == []
    for text in whole:
        assert "Turn 2: assistant Hi 1. Turn 3: user And now? Response Answer 1.3" in text


def test_a_model_that_never_loses_has_a_reason_and_its_counts(cli, folder):
    prefer(folder, lambda reader, left: "left" if left.startswith("Answer 0") else "right")
    short, text = said(cli), report(cli, folder, "report.md")
    assert "zebra did best (win rate 100.0%) and yak worst (0.0%)." in short
    assert "There are no strengths for a and b: zebra" in text
    assert "zebra a 12 0 0 100.0%" in text and "yak b 0 0 12 0.0%" in text
    assert "Bradley-Terry" not in text
    assert "The sides of each pair were shuffled" in text


@FORMATS
def test_a_reader_who_always_picks_the_left_is_named(cli, folder, name):
    def choose(reader, left):
        return "left" if reader == "b" or left.startswith("Answer 0") else "right"

    text = report(cli, prefer(folder, choose), name)
    assert "Reader b favoured the side shown first (12 first, 0 second)" in said(cli)
    assert re.search(r"b 12 0 0 100.0% [\d.]+ to 100.0% 0.0005", text)  # 2 / 2**12
    assert re.search(r"Preferred :? ?a: zebra · b: yak", text)
    assert re.search(r"zebra Answer 0.\d+ yak Answer 1.\d+", text)


def test_a_model_judge_of_pairs_is_named_as_one(cli, folder):
    rows = [
        {"question": f"Why {n}?", "model_a": "x", "model_b": "y", "a": "a", "b": "tie"}
        | {"response_a": f"One {n}.", "response_b": f"Two {n}."}
        for n in range(3)
    ]
    (folder / "study.toml").write_text(PREFERENCE)
    file = published.write_csv(folder / "pairs.csv", rows)
    cli("import", "pairs", file, "--marks", "a", "--marks", "b", "--judge", "b=tiny")
    short = said(cli)
    assert "Reader b's marks are model-labelled, by tiny" in short and "Reader b†" in short
    assert "A lean to one side cannot be tested for a and b (model-labelled)" in short


@pytest.mark.parametrize("kind", ["myth", "scale", "preference"])
def test_a_pool_leads_with_its_average(cli, folder, kind):
    draw_team(cli, folder, kind, pool=True)
    pool = cli("stats", "--json").json["pool"]
    for text in (said(cli), report(cli, folder, "report.html")):
        assert f"{pool['agreed']} of {pool['rows']}" in text
        assert f"alpha is {pool['alpha']:.3f}" in text
        assert not re.search("No (accuracy|figure|overall figure)|every reader marked", text)
        assert "ferryman" not in text
        if pool["envelope"]:
            mean = pool["average"]["value"]
            assert (f"{mean:.2f}" if kind == "scale" else f"{mean:.1%}") in text
            assert "Leniency" in text
    assert "The rows were shared among 3 readers, and no disagreement" in text
