import pytest

from tests.support import published
from tests.support.builders import add_marks, fill_four_options, items, make_study


def said(cli, *arguments):
    return " ".join(cli("stats", *arguments).out.split())


def test_the_short_form_has_the_finding_and_says_how_to_see_more(cli, four_options):
    fill_four_options(four_options)
    short, full = said(cli), said(cli, "--full")
    for expected in ("scored higher", "385 of 389", "were imported", "stats --full"):
        assert expected in short
    assert "The pairs hold 299 of the 389 marked answers." in short
    assert "the colour of honey" in full and "the colour of honey" not in short
    assert "Misses by kind" not in full
    assert "No answer was marked under the misses" in said(cli, "--only", "misses")


@pytest.mark.parametrize("columns", [40, 80])
def test_seventy_lines_hold_a_study_of_any_size(cli, folder, monkeypatch, columns):
    readers = [f"reader-{n}" for n in range(8)]
    rows = [
        published.answer(f"r{m}-{q}", f"q{q}", "Amber.", model=f"model {m} " + "long " * 30)
        for m in range(60)
        for q in (1, 2)
    ]
    make_study(folder, items(2), rows, f"title = '{'Long ' * 99}'\nreaders = {readers}")
    marks = [published.mark(row["id"], r, "myth", judge=f"j{r}") for row in rows for r in readers]
    published.bring(cli, folder, marks)
    monkeypatch.setenv("COLUMNS", str(columns))
    short = cli("stats").out
    assert len(short.splitlines()) <= 70
    for expected in ("0.0% were right", "model-labelled", "report.html"):
        assert expected in " ".join(short.split())


@pytest.mark.parametrize(
    ("rows", "twice", "given"), [(278, 3, False), (278, 10, True), (6, 3, True)]
)
def test_no_figure_is_given_from_a_few_of_many_marked_rows(cli, folder, rows, twice, given):
    answers = [published.answer(f"r{n}", f"q{n + 1}", "Amber.") for n in range(rows)]
    make_study(folder, items(rows), answers, 'analysis.calls = "each"')
    marks = [published.mark(f"r{n}", "a", "myth" if n < twice else "checked") for n in range(rows)]
    add_marks(folder, [*marks, *(published.mark(f"r{n}", "b", "myth") for n in range(twice))])
    cli("report", "report.html")
    page = (folder / "report.html").read_text(encoding="utf-8").partition("</header>")[0]
    for text in (said(cli), page):
        assert f"{twice} of the {rows} marked answers" in text
        assert (" 0.0%" in text or ">0.0%" in text) == given
        assert ("a found 98.9% of 278 right" in text) != given
