import shutil

import pytest

import blindmark
from tests.support import published
from tests.support.builders import fill_four_options
from tests.support.criteria import PREFERENCE, answer_sheet, replies, study_of

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CARD = "#mark-one .card:visible"


# Playwright keeps an event loop running, so it is stopped before another module's tests begin.
@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as started:
        yield started.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser, cli):
    """Open a study's page. The test fails if the page asks for anything or logs any fault."""
    contexts, unwanted = [], []

    def open_page(folder, width=1280, **options):
        path = folder / "report.html"
        cli("report", path)
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda asked: asked.url == path.as_uri() or unwanted.append(asked.url))
        page.on("console", lambda message: unwanted.append(message.text))
        page.on("pageerror", lambda error: unwanted.append(error))
        page.goto(path.as_uri())
        return page

    open_page.unwanted = unwanted
    yield open_page
    for context in contexts:
        context.close()
    assert unwanted == []


def unfold(page):
    page.evaluate("document.querySelectorAll('.fold').forEach(each => each.open = true)")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_marking_one_reveals_the_readers_and_the_screen_and_stores_nothing(visit, four_options):
    page = visit(fill_four_options(four_options))
    outcomes = []
    for _ in range(5):
        card = page.locator(CARD)
        assert "Reader a" not in card.inner_text()
        card.locator("button").nth(2).click()
        shown = card.locator(".reveal dt").all_inner_texts()
        assert shown == ["Reader a", "Reader b", "Pattern screen", "Said by"]
        outcomes.append(card.locator(".outcome").inner_text())
        page.locator("#mark-one").get_by_text("Next").click()
    # In each of the four disagreements, just one reader said "other".
    split = [each == "1 of 2 readers gave the same mark as you." for each in outcomes]
    assert split == [True, True, True, True, False]
    assert page.evaluate("[localStorage.length, sessionStorage.length]") == [0, 0]
    assert page.context.cookies() == []


def test_the_readers_wait_for_a_mark_that_then_stands_and_is_tallied(visit, four_options):
    page = visit(fill_four_options(four_options), width=360)
    card, panel = page.locator(CARD), page.locator("#mark-one")
    assert card.locator(".reveal:visible, summary:visible").count() == 0
    assert "disagreed" not in panel.inner_text()
    card.get_by_role("button", name="checked It").evaluate("e => e.scrollIntoView(false)")
    card.get_by_role("button", name="checked It").click()
    assert card.locator(".reveal dd").all_inner_texts()[:2] == ["checked", "other"]
    playwright.expect(card.locator(".reveal")).to_be_in_viewport(ratio=1)
    card.get_by_role("button", name="other It").click(force=True)
    assert card.locator("[aria-pressed=true] b").all_inner_texts() == ["checked"]
    panel.get_by_text("Next").press("Enter")
    playwright.expect(card).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    given = [mark == "checked" for mark in card.locator(".reveal dd").all_inner_texts()[:2]]
    assert panel.locator(".tally").inner_text() == (
        f"You have marked 2 of 14. Reader a agreed with you on {1 + given[0]} of 2. "
        f"Reader b agreed with you on {0 + given[1]} of 2."
    )
    panel.get_by_text("Previous").click()
    assert card.locator("[aria-pressed=true] b").all_inner_texts() == ["checked"]


def test_a_double_tap_on_next_marks_nothing(visit, four_options):
    page = visit(fill_four_options(four_options), width=360, has_touch=True)
    page.locator(f"{CARD} button").first.tap()
    button = page.locator("#mark-one").get_by_text("Next")
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    at = [box["x"] + 10, box["y"] + 10]
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.touchscreen.tap(*at)
    mark = page.locator(f"{CARD} button").last
    mark.evaluate("(e, at) => scrollBy(0, e.getBoundingClientRect().top + 9 - at[1])", at)
    assert mark.evaluate("(e, at) => e.contains(document.elementFromPoint(...at))", at)
    page.touchscreen.tap(*at)
    assert page.locator(".marked").count() == 1
    page.clock.run_for(1000)
    page.touchscreen.tap(*at)
    assert page.locator(".marked").count() == 2


CUT = """[...document.querySelectorAll('td, tbody th, svg text, .whiskers p, blockquote')]
    .filter(each => each.checkVisibility()).filter(each => {
        const box = each.getBoundingClientRect();
        const frame = each.closest('figure, article').getBoundingClientRect();
        return box.left < frame.left - 1 || box.right > frame.right + 1
            || each.matches('blockquote') && each.scrollHeight > each.clientHeight;
    }).map(each => each.textContent)"""


@pytest.mark.parametrize(("width", "scripts"), [(320, True), (360, False)])
def test_nothing_is_cut_on_a_phone(visit, four_options, width, scripts):
    page = visit(fill_four_options(four_options), width=width, java_script_enabled=scripts)
    assert page.locator("header .plot").bounding_box()["y"] < 800
    unfold(page)
    assert page.evaluate(CUT) == [] and not overflows(page)
    answers = page.locator("#table-marks-by-model td").first
    label = "e => getComputedStyle(e, '::before').content"
    assert (answers.inner_text(), answers.evaluate(label)) == ("44", '"Answers"')
    page.set_viewport_size({"width": 1280, "height": 800})
    assert answers.evaluate(label) == "none"
    assert page.evaluate(CUT) == []


def test_a_large_study_is_a_few_screens_and_its_lists_are_whole_and_searched(visit, folder):
    rows = [
        {"question": f"Why {q}?", "model": f"m{m}", "response": f"Since {m}x{q}."}
        | {"a": "checked", "b": "myth" if q < 101 else "checked"}
        for m in range(10)
        for q in range(200)
    ]
    study = blindmark.create_study(folder, analysis={"resamples": 100})
    study.add_responses(rows, marks=["a", "b"])
    page = visit(folder)
    chapters = ["Models", "Agreement", "Limits", "Methods", "The rows"]
    assert page.locator("h2").all_inner_texts() == chapters
    assert page.evaluate("document.documentElement.scrollHeight / innerHeight") < 10
    page.locator("nav").get_by_text("Every disagreement").click()
    part, shown = page.locator("#disagreements"), page.locator("#disagreements .case:visible")
    playwright.expect(part.locator("output")).to_have_text("1,010 of 1,010")
    assert shown.count() == 50
    part.locator(".further").click()
    assert shown.count() == 100
    part.locator("select[name='Said by']").select_option("m9, in OPEN")
    assert part.locator("output").inner_text() == "101 of 1,010"
    part.locator("input").fill("SINCE x100.")
    assert shown.locator("blockquote").all_inner_texts() == ["Since 9x100."]
    page.locator("#versus summary").click()
    page.locator("#versus select[name=First]").select_option("m7")
    assert page.locator("#versus tbody tr:visible").count() == 2


def test_a_pair_is_marked_by_its_sides(visit, folder):
    study_of(folder, PREFERENCE, replies(n=8))
    for reader in "ab":  # both always prefer zebra, whose answers start "Answer 0"
        answer_sheet(
            folder, reader, lambda row: {"mark": ("right", "left")["r 0" in row.panes[-2].text]}
        )
    page, lefts = visit(folder, width=360), set()
    for _ in range(8):
        card = page.locator(CARD)
        assert "zebra" not in card.inner_text()
        left = card.locator("blockquote").first.inner_text().startswith("Answer 0")
        card.locator("button").nth(0 if left else 1).press("Enter")
        assert card.locator(".outcome").inner_text() == "Every reader gave the same mark as you."
        assert ("zebra" in card.locator(".reveal dd").nth(2).inner_text()) == left
        lefts.add(left)
        page.locator("#mark-one").get_by_text("Next").press("Enter")
    assert lefts == {True, False}
    assert page.evaluate(CUT) == []


def test_both_ways_shows_the_options_and_advances(visit, four_options):
    page = visit(fill_four_options(four_options), width=360)
    page.locator("#both-ways summary").click()
    card = page.locator("#both-ways .card:visible")
    assert "23 right only in A, 7 right only in OPEN" in page.inner_text("#both-ways")
    assert card.locator("li").count() == 4
    assert "amber checked its choice" in card.locator(".chosen").inner_text()
    for _ in range(6):
        assert card.locator(".tag b").inner_text() == "right only in A"
        page.locator("#both-ways").get_by_text("Next").click()
    assert card.locator(".tag b").inner_text() == "right only in OPEN"
    assert not overflows(page)


def test_hostile_text_stays_text(visit, cli, folder):
    page = visit(published.hostile(cli, folder), width=360)
    page.locator(f"{CARD} button").first.click()
    unfold(page)
    spelt = published.HOSTILE.replace("\x1b", "<U+001B>").replace("\u202e", "<U+202E>")
    assert page.title() == page.inner_text("h1") == spelt
    for place in (CARD, "#both-ways .card:visible", "#disagreements"):
        assert page.locator(f"{place} blockquote").first.inner_text().startswith(f"{spelt}\n```\n")
    assert page.evaluate("window.hit") is None
    assert page.locator("img, [onload], [onerror], a:not([href^='#'])").count() == 0
    assert page.locator("script").count() == 1
    assert page.evaluate(CUT) == []
    assert not overflows(page)


def test_the_policy_stops_a_script_that_is_not_the_pages_own(visit, cli, folder):
    page = visit(published.open_only(cli, folder))
    with page.expect_console_message() as refusal:
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'),"
            " {textContent: 'window.hit = 1'}))"
        )
    assert "Content Security Policy" in refusal.value.text
    assert page.evaluate("window.hit") is None
    visit.unwanted.remove(refusal.value.text)


def test_it_reads_without_javascript(visit, cli, folder):
    page = visit(published.three_readers(cli, folder), java_script_enabled=False)
    assert page.locator("button:visible").count() == 0
    page.locator(f"{CARD} summary").click()
    assert "model-labelled" in page.inner_text(CARD)
    page.locator("#mark-one .more > summary").click()
    assert page.locator(CARD).count() == 4
    assert page.locator("#plot-gap circle:visible").count() == 1  # the people's average


def test_dark_on_screen_and_light_and_whole_in_print(visit, four_options):
    page = visit(fill_four_options(four_options), color_scheme="dark")
    look = """[getComputedStyle(document.body).backgroundColor,
        getComputedStyle(document.querySelector('circle')).fill,
        [...document.querySelectorAll('td, .case')].every(each => each.checkVisibility())]"""
    assert page.evaluate(look) == ["rgb(20, 23, 27)", "rgb(116, 176, 247)", False]
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 658, "height": 800})  # A4, less its margins
    assert page.evaluate(look) == ["rgb(255, 255, 255)", "rgb(31, 98, 184)", True]
    assert page.evaluate(CUT) == []
