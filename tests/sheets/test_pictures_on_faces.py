"""A study of pictures, from a folder through each face to a verified export."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import webbrowser
from contextlib import closing
from pathlib import Path
from urllib.request import url2pathname

from openpyxl import load_workbook

from blindmark.actions import sheets
from blindmark.sheets.panes import ResponsePane
from blindmark.sheets.sheet import Sheet
from blindmark.text import pictures_in
from tests.conftest import write_csv
from tests.support.browser import browser, needs_chromium, visit  # noqa: F401
from tests.support.builders import read_sheet
from tests.support.fake_server import FakeServer
from tests.support.pictures import BLACK, BLUE, RED, colour_of, colours_sent, drawings, saved
from tests.support.screens import on_screen


def reddest(left, right):
    assert {left, right} == {RED, BLUE}
    return "left" if left == RED else "right"


def prefer_red(cli, folder, reader):
    cli("sheet", "--reader", reader)
    with Sheet(folder / f"sheets/{reader}.sheet") as sheet:
        marks = {}
        for row in sheet.rows():
            names = (pictures_in(p.text)[0] for p in row.panes if isinstance(p, ResponsePane))
            marks[row.token] = reddest(*(colour_of(sheet.picture(name)) for name in names))
    read_sheet(folder, reader, lambda row: marks[row.token])


def verdicts(cli):
    cli("export", "out")
    lines = Path("out/pairs.csv").read_text(encoding="utf-8-sig").splitlines()
    rows = [dict(zip(lines[0].split(","), line.split(","), strict=True)) for line in lines[1:]]
    return {row[f"model_{row[f'verdict:{reader}']}"] for row in rows for reader in "ab"}


def faults(cli, place):
    return str([each["faults"] for each in cli("verify", place, "--json", code=1).json["checks"]])


def test_a_judge_and_a_spreadsheet_have_each_picture_on_its_own_side(cli, folder):
    def judge(seen):
        row, sent = seen.prompt[0]["text"].split("\n\n")[0], colours_sent(seen.body["messages"])
        labels = [part["text"].split("\n")[-1] for part in seen.prompt if "text" in part]
        colours = dict(zip(labels, sent, strict=True))
        assert b"pixelsmith" not in seen.raw
        return reddest(*(colours[f"{json.loads(row)[side]}:"] for side in ("left", "right")))

    with FakeServer(judge) as server:
        drawings(cli, f'[judges.b]\nmodel = "critic"\nbase_url = "{server.url}"\n')
        cli("judge", "--reader", "b")
    cli("sheet", "--reader", "a", "--out", "a.xlsx")
    marks = (book := load_workbook("a.xlsx"))["Marks"]
    headers = [cell.value for cell in marks[1]]
    shown = {
        (each.anchor._from.row, headers[each.anchor._from.col]): each for each in marks._images
    }
    for number in (1, 2):
        sides = (colour_of(shown[number, side].ref.getvalue()) for side in ("left", "right"))
        cell = marks.cell(number + 1, headers.index("mark") + 1, reddest(*sides))
        assert marks.protection.sheet and marks.protection.sort and not cell.protection.locked
    book.save("a.xlsx")
    cli("collect", "a.xlsx")
    assert verdicts(cli) == {"pixelsmith"}


def test_the_terminal_draws_them_and_opens_them_by_a_key(cli, folder, monkeypatch):
    drawings(cli)
    cli("sheet", "--reader", "a")
    opened = []
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setattr(webbrowser, "open", lambda url: not opened.append(url))

    async def steps(screen):
        cells = (each for line in screen.app.screen._compositor.render_strips() for each in line)
        drawn = dict.fromkeys(tuple(each.style.color.triplet) for each in cells if "▀" in each.text)
        await screen.press("p")
        page = Path(url2pathname(opened[0].removeprefix("file://"))).read_text()
        shown = [(label, colour_of(src)) for label, src in re.findall(r'n>(\w+).*?"(.*?)"', page)]
        assert shown == list(zip(("Before", "Left", "Right"), drawn, strict=True))
        await screen.press("1" if shown[1][1] == RED else "2")

    for _ in range(2):
        opened.clear()
        on_screen(folder / "sheets/a.sheet", steps)
    read_sheet(folder, "a", None)
    prefer_red(cli, folder, "b")
    assert verdicts(cli) == {"pixelsmith"}


def test_the_export_and_verify_cover_them(cli, folder, monkeypatch):
    drawings(cli)
    prefer_red(cli, folder, "a")
    read_sheet(folder, "b", lambda row: "tie")
    assert b"pixelsmith" not in Path("sheets/a.sheet").read_bytes()
    cli("report", "report.html")
    assert '<img class="picture"' in Path("report.html").read_text()
    cli("export", "out")
    files = sorted(Path("out/pictures").iterdir())
    assert sorted(colour_of(each.read_bytes()) for each in files) == [BLACK, BLUE, RED]
    assert "3 pictures" in cli("verify").out
    cli("verify", "out", "--report", "report.html")
    assert subprocess.run([sys.executable, "-I", "out/verify.py"]).returncode == 0
    shutil.copytree("out", "again")
    files[0].write_bytes(files[1].read_bytes())
    files[1].unlink()
    assert f"{files[0].stem} was altered" in (found := faults(cli, "out"))
    assert f"picture {files[1].stem} is missing" in found
    with closing(sqlite3.connect("sheets/a.sheet")) as conn, conn:
        conn.execute("UPDATE pictures SET data = x'00' WHERE rowid = 1")
    assert "a.sheet: picture" in faults(cli, ".")
    monkeypatch.chdir("again")
    shutil.rmtree("sheets")
    cli("import", "responses", "responses.csv")
    prefer_red(cli, folder / "again", "a")


def test_a_sealed_questions_pictures_are_never_published(cli, folder):
    Path("study.toml").write_text('rubric = "correct"\nshow = ["image"]\n')
    items = [
        {
            "id": "q1",
            "question": "Which ward is it?",
            "image": saved("a.png", RED),
            "tags": "sealed",
        },
        {"id": "q2", "question": "What colour?", "image": saved("b.png", BLUE)},
    ]
    write_csv("items.csv", items)
    rows = [{"item": "q1", "response": saved("c.png", BLACK)}, {"item": "q2", "response": "Blue."}]
    cli("import", "responses", write_csv("rows.csv", rows))
    for reader, mark in (("a", "correct"), ("b", "incorrect")):
        read_sheet(folder, reader, lambda row, mark=mark: mark)
    cli("export", "out")
    assert [colour_of(each.read_bytes()) for each in Path("out/pictures").iterdir()] == [BLUE]
    cli("verify", "out")
    cli("report", "report.html")
    sources = Path("report.html").read_text().split('src="')[1:]
    assert {colour_of(each.split('"')[0]) for each in sources} == {BLUE}


# Last, since Playwright's event loop runs until the module ends.
@needs_chromium
def test_the_page_shows_and_enlarges_them(cli, folder, visit, monkeypatch):  # noqa: F811
    drawings(cli)
    monkeypatch.setattr(sheets, "_MAILABLE", 1000)
    assert "too large for most mail" in cli("sheet", "--reader", "a", "--out", "a.html").err
    text = Path("a.html").read_text()
    assert (text.count("data:image/png"), "pixelsmith" in text, "webp" in text) == (3, False, False)
    tab = visit(folder / "a.html", width=360)

    def colour(selector):
        image = tab.page.locator(f"{selector} img")
        assert image.evaluate("async (image) => (await image.decode(), image.naturalWidth)") == 40
        return colour_of(image.get_attribute("src"))

    tab.press("p").shows("Before (1 of 3)")
    assert colour("dialog") == BLACK
    tab.press("right", "1").shows("Left (2 of 3)")
    assert colour("dialog") == colour(".left")
    tab.press("Escape", "m").shows("0 marked")
    for _ in range(2):
        tab.press("1" if reddest(colour(".left"), colour(".right")) == "left" else "2")
    cli("collect", tab.save("enter"))
    prefer_red(cli, folder, "b")
    assert verdicts(cli) == {"pixelsmith"}
