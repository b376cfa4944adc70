"""Showing a text never changes it, in the terminal or on the page."""

import random
import re

import pytest

from blindmark.sheets.browser.maths import mathml
from blindmark.sheets.markup import parsed
from blindmark.tui.markdown import rendered
from tests.sheets.test_browser_sheet import page_of
from tests.support.browser import browser, needs_chromium, visit
from tests.support.screens import row

__all__ = ["browser", "visit"]  # fixtures

MEANT = [
    *("2**3 + 4**2 = 24", "f(*args, **kwargs)", "f(**a, **b)", "g(**a,**b)", "a*b*c", "2 * 3 * 4"),
    *("__init__", "snake_case_name", "ls *test*", "**/*.py and src/**", "P(A|B)", "|x|", "x^*"),
    *("$5 and $10", "$HOME/$USER", "5$ or 6$", "$50% of x$", "$S = {1,2}$", r"C:\new\*.txt"),
    *("&lt; &#42;", "<b>x</b>", "[a](b)", "![c](d)", "[1]: e", r"\[1\]", "~5 to ~~6~~", "---"),
    *("- 5", "+ 3", "* 2", "> 4", "# of items", "7. seven", "3) three", "===", "😀 é", "مرحبا 12"),
    *("`a' or `b'", "(a+b)**2 - (c)**2"),
]
SEVEN = "| Model | 2019 | 2020 | 2021 | 2022 | 2023 | Total |\n" + "|---" * 7 + "|\n"
SEVEN += "| Far north | 1,234.56 | 2,345.67 | 3,456.78 | 4,567.89 | 5,678.90 | 17,283.80 |"


def drawn(seed):
    """A text, and all that it says: what must be shown, in order."""
    chance, blocks = random.Random(seed), []
    for _ in range(chance.randint(1, 5)):
        some = " ".join(chance.choices(MEANT, k=chance.randint(1, 3)))
        dress, word = chance.choice(["", "", "**", "`"]), chance.choice(["so", "it is", "x_1"])
        typed, meant = f"{some} {dress}{word}{dress}", f"{some} {word}"
        cell = chance.choice(["P(A|B)", "|x|", "2**3", "a*b"])
        forms = [
            (typed, meant),
            (f"## {typed}", meant),
            (f"  - {typed}", f"- {meant}"),
            (f"```py\n{typed}\n```", f"py {typed}"),
            (f"\n| a | b |\n|---|--:|\n| {cell} | 1 |\n", f"a b {cell} 1"),
        ]
        blocks.append(chance.choice(forms))
    typed, meant = zip(*blocks, strict=True)
    return chance.choice(["\n", "\n\n", "\r\n"]).join(typed), squeezed("".join(meant))


def squeezed(text):
    return re.sub(r"[\s▏│─┼]", "", text)


def in_terminal(text, width=76):
    return "\n".join("".join(s.text for s in line) for line in rendered(text, width, dark=True))


def test_the_terminal_shows_all_that_a_text_says():
    for seed in range(400):
        text, meant = drawn(seed)
        assert squeezed(in_terminal(text, 20 + seed % 60)) == meant, text


def test_nothing_but_markup_is_left_out_of_any_text():
    signs = [*"*`$|#-_~\\[]()>\n\n  a1é", "**", "```", "\n|-|-|\n", "## ", "\r\n"]
    for seed in range(3000):
        text, at = "".join(random.Random(seed).choices(signs, k=seed % 40)), 0
        for leaf in (leaf for block in parsed(text) for leaf in block.leaves()):
            assert leaf.start >= at and not text[at : leaf.start].strip("*`~#|-\\ \r\n"), text
            at = leaf.end
        assert not text[at:].strip("*`~|-\\ \r\n"), text


@needs_chromium
def test_the_page_shows_all_that_a_text_says_and_where_it_says_it(tmp_path, visit):
    texts = [drawn(seed) for seed in range(150)]
    rows = [row(n, text) for n, (text, _) in enumerate(texts)]
    page = visit(page_of(tmp_path, rows)).press("m").page
    seen = page.evaluate(
        """(rows) => Array.from({length: rows}, () => {
          const body = document.querySelector(".response .body");
          const places = [...body.querySelectorAll("[data-start]")];
          const seen = [body.innerText, places.map((it) => [{...it.dataset}, it.textContent])];
          document.querySelector("[data-does='move 1']").click();
          return seen;
        })""",
        len(rows),
    )
    for (text, meant), (shown, places) in zip(texts, seen, strict=True):
        assert squeezed(shown) == meant, text
        for place, said in places:
            assert text[int(place["start"]) : int(place["end"])].split() == said.split()


@pytest.mark.parametrize(("width", "ruled"), [(76, True), (40, False)])
def test_a_table_breaks_no_number_in_the_terminal(width, ruled):
    shown = in_terminal(SEVEN, width)
    assert all(number in shown for number in re.findall(r"[\d,.]+", SEVEN))
    assert ("┼" in shown) is ruled


def test_a_table_whose_rows_differ_is_shown_as_typed():
    assert "| P(A | B) | 1 |" in in_terminal("| a | b |\n|-|-|\n| P(A | B) | 1 |")
    assert "P(A|B) │ 1" in in_terminal("|a|b|\n|-|-|\n|P(A\\|B)|1|")


@pytest.mark.parametrize(
    "typed", [r"$\phantom{1}2$", r"$\color{white}2$", r"$\nosuch x$", r"$$1\\2$$", "$x^2^3$"]
)
def test_maths_that_would_lose_anything_is_not_set(typed):
    assert mathml(typed) is None


def test_a_negation_is_never_lost():
    assert "≠" in str(mathml(r"$a \not= b$")) and "∉" in str(mathml(r"$a \not\in b$"))
    assert mathml(r"$a \not< b$") is None


@needs_chromium
def test_maths_tables_and_arabic_on_a_phone(tmp_path, visit):
    arabic = "- أولا\n\n| اسم | عدد |\n|-|-|\n| قلم | 3 |"
    maths = "$x^*$ and $y^*$ give $\\frac{a}{b}$\n\\[\n\\frac{c}{d}\n\\]\n$\\href{a://b}{e}$"
    rows = [row(1, maths), row(2, SEVEN), row(3, arabic)]
    tab = visit(page_of(tmp_path, rows), width=360).press("m")
    page = tab.page
    assert page.locator("msup").all_text_contents() == ["x*", "y*"]
    a, b, c, d = (each.bounding_box()["y"] for each in page.locator("mfrac mi").all())
    assert a < b < c < d and not page.locator("[href]").count()
    tab.press("right")
    assert page.get_by_text("17,283.80").evaluate("(cell) => cell.getClientRects().length") == 1
    assert page.locator(".wide").evaluate("(box) => box.scrollWidth > box.clientWidth")
    assert page.locator("#row").evaluate("(box) => box.scrollWidth === box.clientWidth")
    tab.press("right")
    lead, item, first, second = (
        page.get_by_text(text, exact=True).bounding_box()["x"]
        for text in ("-", "أولا", "اسم", "عدد")
    )
    assert lead > item and first > second
