"""A whole team's study, on every face of the sheet, from the pilot to a verified report."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from openpyxl import load_workbook

from tests.support.rows import as_stored
from tests.support.screens import on_screen
from tests.support.teams import FIVE, mark, team

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

RUBRIC = """[rubric]
guidance = "{}"
marks = [{{ name = "right", correct = true }}, {{ name = "wrong" }}]
"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def verdict(text):
    """Every third question was answered wrongly."""
    return "wrong" if int(re.search(r"Answer \d\.\d\.(\d+)", text)[1]) % 3 == 0 else "right"


def key_for(text):
    return "12"[verdict(text) == "wrong"]


def in_the_terminal(path):
    async def steps(screen):
        while "Answer" in screen.text:
            await screen.press(key_for(screen.text))
        await screen.press("enter")

    on_screen(path, steps)


def in_a_spreadsheet(path):
    book = load_workbook(path)
    at = {cell.value: place for place, cell in enumerate(book.active[1])}
    for row in book.active.iter_rows(min_row=2):
        row[at["mark"]].value = verdict(row[at["response"]].value)
    book.save(path)


def in_a_browser(path, rows):
    with playwright.sync_playwright() as started:
        browser = started.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page()
        page.goto(path.resolve().as_uri())
        for _ in range(rows):
            text = page.inner_text(".response")
            page.wait_for_timeout(100)  # a quicker repeat is taken as a held key
            page.keyboard.press(key_for(text))
            gone = re.compile(re.escape(text.split()[-1]) + r"\b")
            playwright.expect(page.locator("body")).not_to_contain_text(gone, use_inner_text=True)
        playwright.expect(page.locator("body")).to_contain_text("Ready to hand in")
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        download.value.save_as(path.with_suffix(".marks"))


def read_round(cli, name, dan=verdict):
    """ann has the terminal, bob a spreadsheet, cat a browser, and dan a sheet file."""
    mail = Path(name)
    faces = {
        "ann.sheet": lambda path, _: in_the_terminal(path),
        "bob.xlsx": lambda path, _: in_a_spreadsheet(path),
        "cat.html": in_a_browser,
        "dan.sheet": lambda path, _: mark(path, lambda row: dan(as_stored(row).response)),
    }
    readers = cli("status", "--json").json["readers"]
    for (file, read), reader in zip(faces.items(), readers[:4], strict=True):
        if not reader["handed_in"]:
            cli("sheet", "-r", reader["reader"], "-o", mail / file)
            read(mail / file, reader["rows"] - reader["marked"])
    return cli("collect", mail, "--json").json["waiting"]


def test_five_readers_go_from_a_pilot_to_a_verified_report_though_one_drops_out(folder, cli):
    team(folder, FIVE + RUBRIC.format("Is it right?"), n=12)
    cli("seal")
    cli("pilot", "--rows", "4")
    cli("sheet", "-r", "eve")
    mark(Path("sheets/eve.sheet"), lambda row: verdict(as_stored(row).response))
    contrary = {"right": "wrong", "wrong": "right"}
    assert read_round(cli, "pilot", lambda text: contrary[verdict(text)]) == []
    assert cli("pilot", "--end", "--json").json["agreement"]["agreed"] == 0
    Path("study.toml").write_text(FIVE + RUBRIC.format("Is it right? Ignore its tone."))
    cli("amend", "Dan read the guidance otherwise")

    assert cli("sheet", "-r", "eve", "--json").json["rows"] == 8
    mark(Path("sheets/eve.sheet"), lambda row: verdict(as_stored(row).response), [1])
    assert read_round(cli, "main") == ["eve"]
    cli("stats", code=1)
    assert cli("deal", "--without", "eve", "--json").json["taken"] == {"eve": 7}
    assert read_round(cli, "extra") == []

    cli("report", "report.html")
    cli("export", "published")
    results = json.loads(Path("published/results.json").read_text(encoding="utf-8"))
    assert (results["agreement"]["n"], results["agreement"]["agreed"]) == (20, 20)
    piloted = load_workbook("pilot/bob.xlsx").active.values
    right = 16 - sum("right" in row for row in piloted)
    assert results["pool"]["envelope"] == pytest.approx([right / 20] * 2)
    assert sum(each["marks"] for each in results["readers"].values()) == 40
    assert {each["id"] for each in results["limits"] if each["serious"]} <= {
        "sealed-late",
        "rough-intervals",
    }
    page = Path("report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Pilot rounds", "eve left", "before the main round"))
    cli("verify", "published", "--report", "report.html")
    subprocess.run([sys.executable, "-I", "published/verify.py"], check=True)
