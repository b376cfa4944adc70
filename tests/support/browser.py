"""Driving a browser sheet in Chromium."""

import shutil

import pytest

from blindmark.sheets.browser.marks_file import read_marks_file

playwright = pytest.importorskip("playwright.sync_api")
needs_chromium = pytest.mark.skipif(
    not shutil.which("chromium"), reason="Chromium is not installed"
)

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
NAMES = {
    "enter": "Enter",
    "left": "ArrowLeft",
    "right": "ArrowRight",
    "comma": ",",
    "full_stop": ".",
}


class Tab:
    def __init__(self, page, folder):
        self.page, self.folder, self.pressed = page, folder, None

    def press(self, *keys):
        for key in keys:
            if key == self.pressed:  # or it would be taken as held down
                self.page.wait_for_timeout(100)
            self.page.keyboard.press(NAMES.get(key, key))
            self.pressed = key
        return self

    def shows(self, text):
        playwright.expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True)
        return self

    def save(self, key="q"):
        with self.page.expect_download() as download:
            self.press(key)
        path = self.folder / f"{len(list(self.folder.glob('*.marks')))}.marks"
        download.value.save_as(path)
        self.saved_as = download.value.suggested_filename
        return path

    def load(self, path):
        self.page.set_input_files("#file", path)
        return self

    def standing(self):
        return {entry.token: entry for entry in read_marks_file(self.save()).entries}


# Playwright keeps an event loop running, so it is stopped before another module's tests begin.
@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as started:
        yield started.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page, in a fresh browser or `beside` a tab. It must fetch and log nothing."""
    contexts, unwanted = [], []

    def open_page(path, beside=None, script=None, ready=".pane", width=1200, **options):
        if not beside:
            contexts.append(
                browser.new_context(viewport={"width": width, "height": 700}, **options)
            )
        page = (beside.page.context if beside else contexts[-1]).new_page()
        page.on("request", lambda asked: asked.url == path.as_uri() or unwanted.append(asked.url))
        page.on("console", lambda message: unwanted.append(message.text))
        page.on("pageerror", lambda error: unwanted.append(error))
        if script:
            page.add_init_script(script)
        page.goto(path.as_uri())
        page.wait_for_selector(ready)
        return Tab(page, tmp_path)

    open_page.unwanted = unwanted
    yield open_page
    for context in contexts:
        context.close()
    assert unwanted == []
