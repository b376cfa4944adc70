import csv
import re
import shutil
import subprocess
import sys

import pytest

import blindmark
from blindmark.report.document import Plot, Whisker, percent, table
from blindmark.report.render.images import render_image
from blindmark.report.render.latex import render_latex
from tests.support import published
from tests.support.builders import add_marks, fill_four_options, items, make_study

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="LaTeX is not installed"
)
NAMES = ["gpt_4 & 50%", r"\input{x} $1 #2 ~^", "[b] *a* <c>|d--e", "=1+1", "Café 通义"]


def text_of(pdf):
    ran = subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, check=True)
    return " ".join(ran.stdout.decode().split())


def compiled(folder, *names, layout="twocolumn"):
    """What a paper with these tables says. Nothing in it may run over a margin."""
    (folder / "paper.tex").write_text(
        rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
        + "".join(rf"\input{{{name}}}" for name in names)
        + r"\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout
    assert not re.search("Overfull|too large|multiply", log.stdout), log.stdout
    return text_of(folder / "paper.pdf")


@pytest.fixture
def odd_names(folder):
    """The first model has two answers right of three. Nobody has marked the last."""
    rows = [
        published.answer(f"r{m}-{q}", f"q{q}", "Amber.", model=name)
        for m, name in enumerate(NAMES)
        for q in (1, 2, 3)
    ]
    make_study(folder, items(3), rows)
    marks = [
        published.mark(row["id"], reader, "myth" if row["item"] == "q1" else "checked")
        for row in rows[:-3]
        for reader in "ab"
    ]
    add_marks(folder, marks)
    return folder


@needs_latex
def test_the_stand_in_study_gives_tables_that_fit_a_paper(cli, four_options):
    fill_four_options(four_options)
    cli("table", "--out", "models.tex")
    cli("versus", "--out", "pairs.tex")
    for layout in ("twocolumn", "onecolumn"):
        text = compiled(four_options, "models", "pairs", layout=layout)
        # m05 is right in 39 of 43 under a, and 38 under b. m01's is Jeffreys' interval of 34/44.
        assert "m05 43 44 90.7 88.4 88.4–90.7" in text
        assert "m01 44 44 77.3 77.3 77.3 63.4–87.7" in text
        assert re.search(r"m02 m06 44 \+20.5 \+20.5 \+5.\d to \+35.\d 0.8086 unclear", text)
        assert "m09 m10 12 −66.7" in text


@needs_latex
def test_names_stay_text_in_latex_and_in_a_plot(cli, odd_names):
    cli("table", "--out", "names.tex")
    cli("table", "--out", "names.pdf")
    text, plot = compiled(odd_names, "names"), text_of(odd_names / "names.pdf")
    for part in ("4 & 50% 3 3 66.7", r"\input{x} $1 #2", "[b] *a* <c>|d--e", "[U+4E49] 0 3 –"):
        assert part in text
    assert "no answer here has a score" in text
    for part in (*NAMES[:4], "Café", "no figure"):
        assert part in plot


@needs_latex
def test_any_text_compiles(folder):
    every = "".join(map(chr, (*range(0x250), 0x2028, 0x202E, 0xD800, 0x1F600)))
    rows = [[every[at : at + 4], percent(0.5)] for at in range(0, len(every), 4)]
    grid = table("t", published.HOSTILE[:40], ["A % b", "$ }"], rows)
    (folder / "t.tex").write_text(render_latex(grid, "} x", ["a\n\\stop"]), encoding="utf-8")
    assert compiled(folder, "t", layout="onecolumn").count("50.0%") == len(rows)


def test_csv_is_unrounded_and_leaves_an_unknown_empty(cli, odd_names):
    cli("table", "--out", "names.csv")
    with (odd_names / "names.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["model"]: row for row in csv.DictReader(file)}
    assert set(rows) == {*NAMES, "'=1+1"} - {"=1+1"}
    assert (float(rows[NAMES[0]]["value:a"]), rows[NAMES[0]]["n:b"]) == (2 / 3, "3")
    assert (rows[NAMES[4]]["value:a"], rows[NAMES[4]]["span_low"]) == ("", "")
    assert "no answer here has a score" in rows[NAMES[4]]["reason"]


def test_markdown_and_a_notebook_escape_names(cli, odd_names):
    cli("versus", "--out", "pairs.md")
    assert r"| gpt\_4 \& 50% |" in (odd_names / "pairs.md").read_text(encoding="utf-8")
    study = blindmark.open_study(odd_names)
    for result in (study.table(), study.versus()):
        assert "<td>[b] *a* &lt;c&gt;|d--e</td>" in result._repr_html_()


@pytest.mark.parametrize(
    ("kind", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")]
)
def test_a_plot_has_the_same_bytes_whenever_it_is_drawn(monkeypatch, kind, start):
    rows = (Whisker("m", (0.4, 0.5), (0.2, 0.7)), Whisker("$x^$", (0.9, 0.9), None, group="G"))
    plot = Plot("p", "Title", "Accuracy (%)", percent, rows, holds=(0, 1))
    first = render_image(plot, kind)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert first.startswith(start) and render_image(plot, kind) == first


def test_a_file_that_cannot_be_made_is_refused(cli, odd_names):
    assert ".tex" in cli("table", "--out", "table.docx", code=2).err
    assert "no row has a figure" in cli("versus", *NAMES[3:], "--out", "x.png", code=2).err
    before = (odd_names / "items.csv").read_bytes()
    assert "the study's items" in cli("table", "--out", "items.csv", code=2).err
    assert (odd_names / "items.csv").read_bytes() == before
    assert not list(odd_names.glob("*.png"))


def test_only_a_plot_loads_matplotlib(odd_names):
    script = (
        "import sys, blindmark; study = blindmark.open_study('.'); study.report('r.html'); "
        "study.table(out='t.tex'); before = 'matplotlib' in sys.modules; "
        "study.table(out='t.svg'); print(before, 'matplotlib' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.stdout == "False True\n", ran.stderr
