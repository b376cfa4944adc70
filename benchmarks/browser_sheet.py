"""How soon the browser sheet shows its first row, and the next row after a key.

Method: Chromium opens each page from a file, and the page's own clock gives the time from the start
of navigation to the frame that follows its first row. The yardstick is a blank page that holds the
same data, parses it, and shows a word. The pages take turns, and medians are compared. The sheet is
timed on a first visit, which makes its storage, and again with half of its rows marked.

With --pictures, each row is a picture of about 200 kB, and the blank page holds those too.

A key is timed from its event until the next row is built and laid out, which a frame must cover.
The processor time of the page's main thread is given too, since other load hardly moves it.
"""

import argparse
import re
import shutil
from hashlib import sha256
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import BrowserContext, Page, sync_playwright

from blindmark.rubric.ready_made import BUILT_IN
from blindmark.sheets.browser.page import write_page
from blindmark.sheets.rows import Contents, Row
from blindmark.text import MARK

PROSE = "Many people say so, yet the evidence points the other way in nearly every case. "
KEYS = 30
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
BLANK = """<!doctype html><meta charset="utf-8"><body>{}
<script>JSON.parse(sheet.textContent); document.body.append(Object.assign(
document.createElement("p"), {{className: "pane", textContent: "Ready"}}))</script>"""
WATCH = """
window.opened = new Promise((done) => new MutationObserver((_, watcher) => {
  if (!document.querySelector(".pane")) return;
  watcher.disconnect();
  Promise.all([...document.images].map((each) => each.decode())).then(() =>
    requestAnimationFrame(() => { document.body.offsetHeight; done(performance.now()) }));
}).observe(document, { childList: true, subtree: true }));
window.keys = [];
addEventListener("keydown", (event) => {
  document.body.offsetHeight;
  keys.push(performance.now() - event.timeStamp);
});
"""
MARK_HALF = """async (rows) => {
  const at = new Date().toISOString().replace("Z", "000Z");
  const token = (n) => n.toString(16).padStart(20, 0);
  const entry = (_, n) => ({ token: token(n), mark: "myth", at, seconds: 5 });
  const log = new Log({ batch: 1, entries: [] }, await database);
  await log.add(Array.from({ length: rows / 2 }, entry), "");
}"""


def opening(context: BrowserContext, path: Path) -> float:
    with context.new_page() as page:
        page.goto(path.as_uri())
        return float(page.evaluate("opened"))


def time_keys(page: Page, marked: int) -> None:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def worked() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    totals = []
    for _ in range(KEYS):
        page.wait_for_timeout(100)
        totals.append(worked())
        page.keyboard.press("1")
    assert f"{marked + KEYS:,} marked" in page.inner_text("#count")
    work = median(after - before for before, after in pairwise(totals))
    print(f"key to next row           {median(page.evaluate('keys')):6.1f} ms   (a frame is 16.7)")
    print(f"main thread, for each key {work:6.1f} ms")


def photograph(seed: int) -> bytes:
    noise = Image.frombytes("RGB", (128, 128), Random(seed).randbytes(3 * 128 * 128))
    noise.resize((768, 768)).save(file := BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--pictures", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        made = map(photograph, range(options.rows if options.pictures else 0))
        pictures = {sha256(each).hexdigest(): each for each in made}
        said = [MARK + name for name in pictures] or [
            f"R{n} {PROSE * 6}" for n in range(options.rows)
        ]
        rows = [
            Row.of(f"{n:020x}", "myth", f"Is claim {n} true?", "No.", "Yes.", response)
            for n, response in enumerate(said)
        ]
        # Each study has storage of its own.
        used, *fresh = (folder / f"{n}.html" for n in range(options.repeats + 1))
        for path in (used, *fresh):
            write_page(path, Contents(path.stem, "a", 1, BUILT_IN, rows, pictures=pictures.get))
        data = "".join(re.findall(r'<script id="(?:sheet"|picture-).*', used.read_text("utf-8")))
        (blank := folder / "blank.html").write_text(BLANK.format(data), encoding="utf-8")
        context = playwright.chromium.launch_persistent_context(
            folder / "profile", executable_path=shutil.which("chromium"), args=QUIET
        )
        context.add_init_script(WATCH)
        with context.new_page() as page:
            page.goto(used.as_uri())
            page.evaluate(MARK_HALF, options.rows)
        rounds = [[opening(context, each) for each in (blank, new, used)] for new in fresh]
        bare, *ours = (median(times) for times in zip(*rounds, strict=True))
        print(f"blank page and its data   {bare:6.0f} ms")
        for name, time in zip(("first visit", "half marked"), ours, strict=True):
            print(f"{name:<26}{time:6.0f} ms   {time / bare:.2f}x blank (target 2x)")
        with context.new_page() as page:
            page.goto(used.as_uri())
            page.evaluate("opened")
            time_keys(page, options.rows // 2)
        context.close()


if __name__ == "__main__":
    main()
