import html
import os
import re
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from blindmark.actions.study import open_store
from blindmark.analyses.readings.plot import QuestionGap, question_plot
from blindmark.db.blindfold import for_checking, is_unblinded
from blindmark.report.document import Case, Paragraph, Quotes, section, table
from blindmark.report.render.axis import Axis
from blindmark.report.render.markdown import render_markdown
from blindmark.report.render.page import render_page
from blindmark.results.outline import worth_reading
from blindmark.results.view import results_of
from tests.support import published
from tests.support.builders import fill_four_options, items, make_study, read_sheet
from tests.support.criteria import replies, study_of

FORMATS = pytest.mark.parametrize("name", ["report.html", "report.md"])
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def words(markup):
    markup = re.sub(r"<(style|script)>.*?</\1>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def report(cli, folder, name, *flags):
    """What a visitor can read in the report."""
    cli("report", folder / name, *flags)
    text = (folder / name).read_text(encoding="utf-8")
    return words(MARKDOWN.render(text) if name.endswith(".md") else text)


@FORMATS
def test_the_report_has_every_table_and_disagreement_of_stats(cli, four_options, name):
    text = report(cli, fill_four_options(four_options), name)
    with open_store(four_options) as store:
        sections = worth_reading(results_of(for_checking(store)))
    rows = [row for each in sections for grid in each.tables for row in grid.rows]
    assert len(rows) > 100
    for row in rows:
        assert " ".join(" ".join(cell.text for cell in row).split()) in text
    for expected in (
        *("Models scored higher with options (A)", "LONG Registered, and not run"),
        *("B The question and 4 options, none the myth 29 160", "checked 287 0 1 0"),
        *(
            "Percentile interval +1.9 to +9.5",
            "The gap on each question",
            "It is the colour of honey.",
        ),
        *("A was compared with OPEN over 299 pairs", "B is thin"),
        "Over all 389 of its answers, OPEN is 74.0% right: that adds 90 with no scored answer in A",
        "in 8 of 45 comparisons",
        "m09 is below m01, m02, m03, m04, m05, m06, m07 and m08.",
        "It holds when the gap is above 0 under every reader's marks and",
    ):
        assert expected in text


def test_the_sections_are_in_a_readers_order_and_each_table_says_what_it_holds(four_options):
    with open_store(fill_four_options(four_options)) as store:
        sections = worth_reading(results_of(for_checking(store)))
    chapters = [chapter for chapter, _ in groupby(each.chapter for each in sections)]
    assert chapters == ["", "Models", "Agreement", "Limits", "Methods", "The rows"]
    assert all(each.blocks for each in sections)
    grids = {grid.id: grid for each in sections for grid in each.tables}
    assert [id for id, grid in grids.items() if not (grid.title or grid.note)] == []
    for row in grids["marks-by-model"].rows:
        least, most = (sum(cell.value[end] for cell in row[3:]) for end in (0, 1))
        assert least - 1e-9 <= 1 <= most + 1e-9


@pytest.mark.parametrize(
    ("people", "said", "unsaid"),
    [
        ("a", ["rest on the readers' average", "j and k are no part of that"], ["stand apart"]),
        ("ab", ["the span between them", "every reading", "j and k stand apart"], ["rest on"]),
        ("abc", ["rest on the readers' average", "Obuchowski", "stand apart"], ["every reading"]),
    ],
)
def test_the_methods_say_whose_marks_and_which_asks_count(cli, folder, people, said, unsaid):
    readers, rows = [*people, "j", "k"], replies(n=4)
    toml = f"readers = {readers}\nleave_out = ['empty']\nanalysis.resamples = 100"
    study_of(folder, toml, rows)
    marks = [
        published.mark(row["id"], r, ("myth", "checked")[n % 3 > 0], judge=r if r > "c" else "")
        for n, row in enumerate(rows)
        for r in readers
    ]
    text = report(cli, published.bring(cli, folder, marks), "report.md").partition(" Methods ")[2]
    asks = ["cut off or stopped by a filter counted as the model's", "was blank was left out"]
    assert [each for each in (*said, *asks) if each not in text] == []
    assert [each for each in unsaid if each in text] == []


@FORMATS
def test_the_same_study_gives_the_same_file(cli, folder, name):
    published.three_readers(cli, folder)
    cli("report", f"one/{name}")
    cli("report", f"two/{name}")
    assert (folder / "one" / name).read_bytes() == (folder / "two" / name).read_bytes()


def test_the_question_plot_has_each_readers_gap(four_options):
    with open_store(fill_four_options(four_options)) as store:
        plot = question_plot(results_of(for_checking(store)))
    assert len(plot.columns) == 44
    assert [sum(gap > 0 for gap in gaps) for gaps in plot.gaps.values()] == [15, 16]
    assert (plot.columns[-1].low, plot.columns[-1].shared) == pytest.approx((-2 / 7, -1 / 7))
    assert re.findall(r"none │█+ (\d+)", plot.as_text()) == ["25", "24"]
    assert QuestionGap("", -0.2, 0.1).shared == 0


@given(st.lists(st.floats(-1, 1)))
def test_an_axis_holds_zero_and_every_value(values):
    axis = Axis.over(values)
    assert 0 in axis.ticks
    assert 2 <= len(axis.ticks) <= 9
    assert all(-1e-6 <= axis.place(value) <= 1 + 1e-6 for value in values)


@FORMATS
@pytest.mark.parametrize(
    ("shape", "present", "absent"),
    [
        ("three_readers", ["c (model-labelled)", "pending for 1 answer", "The premise rubric"], []),
        ("choice_only", ["did not commit to exactly one"], ["were marked by", "Mark one yourself"]),
        ("open_only", ["The custom rubric", "Find out yourself."], ["both ways", "was compared"]),
        ("empty", ["no responses to score"], ["Mark one yourself"]),
    ],
)
def test_every_shape_of_study(cli, folder, name, shape, present, absent):
    text = report(cli, getattr(published, shape)(cli, folder), name)
    assert [each for each in present if each not in text] == []
    assert [each for each in absent if each in text] == []


def test_the_panels_say_model_labelled_and_second_read_pending(cli, folder):
    published.three_readers(cli, folder)
    cli("report", "report.html")
    page = (folder / "report.html").read_text(encoding="utf-8")
    one, both = (
        words(re.search(f'<section id="{id}">.*?</section>', page, re.DOTALL)[0])
        for id in ("mark-one", "both-ways")
    )
    assert "Reader c checked (model-labelled, by tiny-judge)" in one
    assert "Reader c checked (model-labelled, by tiny-judge)" in both
    assert "second read pending" in one
    assert "Of 2 pairs: 2 right only in A." in both


@FORMATS
def test_a_sealed_question_is_nowhere_in_the_file(cli, folder, name):
    published.sealed(cli, folder)
    cli("seal")
    bank = folder / "items.csv"
    bank.write_text(bank.read_text().replace("slate", "slate grey"))
    cli("amend", f"Mended an option of: {published.SECRET}")
    text = report(cli, folder, name)
    assert "[withheld: repeats a sealed question] Violet." in text
    assert "The wording of 1 question is sealed." in text
    assert not re.search("zeppelin|Quillon", (folder / name).read_text(encoding="utf-8"))


def test_methods_vouch_only_for_blindness_that_was_witnessed(cli, folder):
    make_study(folder, items(1), [published.answer("o1", "q1", "Amber.")])
    read_sheet(folder, "a", lambda row: "checked")
    published.bring(cli, folder, [published.mark("o1", "b", "myth")])
    text = report(cli, folder, "report.md")
    assert "The marks of a were given on shuffled sheets" in text
    assert "Marks by b were imported, so their blindness was not witnessed." in text


def test_the_gate_comes_after_the_name_is_checked(cli, folder):
    make_study(folder, items(1), [published.answer("o1", "q1", "Amber.")])
    read_sheet(folder, "a", lambda row: "checked")
    (folder / "site.html").mkdir()
    for name in ("report.pdf", "study.toml", "site.html", "items.csv/report.html"):
        assert os.path.normpath(name) in cli("report", name, "--early", code=2).err
    assert "held back" in cli("report", "report.html", code=1).err
    assert not (folder / "report.html").exists()
    with open_store(folder) as store:
        assert not is_unblinded(store)
    assert "looked at early" in report(cli, folder, "report.html", "--early")


@pytest.mark.parametrize("render", [render_page, render_markdown])
def test_a_long_table_is_whole(render):
    long = table("long", "", ["N"], ([f"row{n}."] for n in range(1200)))
    text = render("Title", [section("s", "Long", long)], {})
    assert re.findall(r"row(\d+)\.", text) == [*map(str, range(1200))]


def structure(text):
    """The kinds of Markdown element in a document that has `text` in every place."""
    blocks = (
        Paragraph(text),
        table("t", "", [text, "B"], [[text, text]], text),
        Quotes("q", (Case(text, text, (("Note", text),), text),), 1),
    )
    tokens = MARKDOWN.parse(render_markdown(text, [section("s", "S", *blocks)], {"s": ("P", text)}))
    inner = [child for token in tokens for child in token.children or ()]
    plain = [c for c in inner if c.type not in ("text", "code_inline") and c.content != "<br>"]
    return [each.type for each in (*tokens, *plain)], tokens


PIECES = [*"\\`*_[]()<>|&~#!-+=.:1 \t\n\r", "```", "    ", "<b>", "&lt;", "a", "www.a.b", "a://b|"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
def test_no_text_changes_the_structure_of_markdown(text):
    found, tokens = structure(text)
    assert found == structure("plain")[0]
    cell = next(tokens[at + 1] for at, token in enumerate(tokens) if token.type == "td_open")
    shown = "".join(child.content for child in cell.children if child.type != "html_inline")
    assert "".join(shown.split()) == "".join(
        text.replace("\r\n", "").replace("\r", "<U+000D>").split()
    )


def test_a_hostile_study_makes_no_link_image_or_html_in_markdown(cli, folder):
    published.hostile(cli, folder)
    cli("report", "report.md")
    markup = MARKDOWN.render((folder / "report.md").read_text(encoding="utf-8"))
    assert set(re.findall(r"<(\w+)", markup)) <= {
        *("h1", "h2", "h3", "h4", "p", "strong", "br", "code", "pre", "blockquote", "ul", "li"),
        *("table", "thead", "tbody", "tr", "th", "td"),
    }
    assert "![i](x.png) [link](x.html) | cell | `tick` **loud**" in words(markup)
    assert "example.invalid" not in re.sub("<code>.*?</code>", "", markup)
    assert not {"\x1b", "\u202e"} & set(markup)
