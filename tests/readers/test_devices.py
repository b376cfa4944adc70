"""One reader on several devices and kinds of copy, with the page's own script in Chromium."""

import json
import random
import shutil
import zlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from openpyxl import load_workbook

from blindmark.actions.context import Context
from blindmark.actions.sheets import collect, issue_sheet
from blindmark.actions.study import open_store
from blindmark.db.issued import live_tokens, own_entries
from blindmark.errors import BadInput
from blindmark.marker.session import Session
from blindmark.sheets.browser.marks_file import read_marks_file
from blindmark.sheets.sheet import Sheet
from tests.readers.test_copies import fill, standing
from tests.support.browser import browser, needs_chromium, visit
from tests.support.teams import FIVE, mark, team

__all__ = ["browser", "visit"]  # fixtures
ROWS = 2


def rubric(*names):
    marks = ", ".join(f'{{ name = "{n}", correct = {str(n == names[0]).lower()} }}' for n in names)
    return f"[rubric]\nmarks = [{marks}]\n"


def cells(path):
    headers, *rows = load_workbook(path).active.values
    return [row[headers.index("mark")] for row in rows]


class Reader:
    """Gives no mark twice on a row, so each tells when it was `given`. A step takes a minute."""

    def __init__(self, folder, seed, kinds, visit, patch):
        self.folder, self.draw, self.kinds, self.visit = folder, random.Random(seed), kinds, visit
        self.time, self.files, self.tabs = datetime(2030, 1, 1, tzinfo=UTC), [], []
        self.given = [{None: datetime.min.replace(tzinfo=UTC)} for _ in range(ROWS)]
        self.holds, self.saved, self.collected = {}, {}, [{None} for _ in range(ROWS)]
        for module in ("marker.session", "readers.spreadsheets"):
            patch.setattr(f"blindmark.{module}.now", lambda: f"{self.time:%Y-%m-%dT%H:%M:%S.%fZ}")

    def latest(self, marks):
        return [max(each, key=self.given[row].get) for row, each in enumerate(marks)]

    def name(self, ending):
        return self.folder / f"{self.time:%H%M}{ending}"

    def issue(self, kind=None):
        path = self.name(kind or self.draw.choice(self.kinds))
        issue_sheet(Context(self.folder), "a", path)
        holder, held = path, [{mark} for mark in self.latest(self.collected)]
        if path.suffix == ".html":
            old = self.draw.choice(self.tabs) if len(self.tabs) == 2 else None
            holder = self.visit(path, beside=old)
            self.tabs = [*(tab for tab in self.tabs if tab is not old), holder]
            if old:
                self.holds[old] = [a | b for a, b in zip(self.holds[old], held, strict=True)]
                held = self.holds[old]
                old.page.close()
        else:
            self.files.append(path)
        self.holds[holder] = held

    def copy(self):
        """Duplicate a file, or have a page save one."""
        source = self.draw.choice(self.files + self.tabs * 2)
        if source in self.tabs:
            self.save(source)
        else:
            self.keep(shutil.copyfile(source, self.name(source.suffix)), source)

    def save(self, tab):
        path = self.keep(tab.save(), tab)
        shown = {entry.token: entry.mark for entry in read_marks_file(path).entries}
        assert [*map(shown.get, self.tokens)] == self.latest(self.holds[tab])

    def keep(self, path, source):
        self.files.append(path)
        self.holds[path] = [set(each) for each in self.holds[source]]
        self.saved[path] = self.saved.get(source)
        return path

    def load(self):
        if saved := [path for path in self.files if path.suffix == ".marks"]:
            tab, path = self.draw.choice(self.tabs), self.draw.choice(saved)
            tab.press("z").load(path).shows(path.name)
            for own, theirs in zip(self.holds[tab], self.holds[path], strict=True):
                own |= theirs

    def change(self):
        """Mark a row or, where it can be done, only flag it. A spreadsheet is just saved again."""
        where = self.draw.choice([f for f in self.files if f.suffix != ".marks"] + self.tabs * 2)
        row = self.draw.randrange(ROWS)
        number = len(self.given[row])
        given = f"m{number}" if number < 10 and self.draw.random() < 0.7 else None
        if given:
            self.given[row][given] = self.time
            self.holds[where][row].add(given)
        if where in self.tabs:
            where.page.evaluate(f"void (Date.now = () => {self.time.timestamp() * 1000})")
            where.press("l", str(row + 1), "enter", str(number) if given else "f")
        elif where.suffix == ".sheet":
            with Sheet(where) as sheet:
                session = Session(sheet)
                session.go(row + 1)
                session.answer(given, 1.0) if given else session.flag()
        else:
            marks = cells(where)
            marks[row] = given or marks[row]
            fill(where, where, *marks, saved=self.time)
            self.holds[where], self.saved[where] = [{each} for each in marks], self.time

    def collect(self, path=None):
        if not (path or self.files):
            return
        path = path or self.draw.choice(self.files)
        try:
            collect(Context(self.folder), [path])
        except BadInput as error:
            assert "--prefer" in str(error) and ".xlsx" in self.kinds
        else:
            for row, marks in enumerate(self.holds[path]):
                # A cell is as late as the first save in which it comes back.
                for new in marks - self.collected[row] if self.saved.get(path) else ():
                    self.given[row][new] = self.saved[path]
                self.collected[row] |= marks
        assert standing(self.folder) == self.latest(self.collected)


def walk(folder, seed, kinds, visit, patch):
    team(folder, rubric(*(f"m{n}" for n in range(1, 10))), n=1)
    reader = Reader(folder, seed, kinds, visit, patch)
    for kind in (kinds * 2)[: max(2, len(kinds))]:
        reader.time += timedelta(minutes=1)
        reader.issue(kind)
    with open_store(folder) as store:
        reader.tokens = live_tokens(store, "a")
    steps = [reader.change] * 5 + [reader.collect] * 3 + [reader.issue, reader.copy]
    for _ in range(30):
        reader.time += timedelta(minutes=1)
        reader.draw.choice(steps + [reader.copy, reader.load] * bool(reader.tabs))()
    for tab in reader.tabs:
        reader.save(tab)
    for path in reader.draw.sample(reader.files, len(reader.files)):
        reader.collect(path)
    if ".xlsx" not in kinds:
        assert standing(folder) == reader.latest(reader.given)


@pytest.mark.parametrize("kinds", [[".sheet"], [".xlsx"], [".sheet", ".xlsx"]], ids="".join)
@pytest.mark.parametrize("seed", range(3))
def test_the_latest_change_stands_or_collect_refuses(folder, monkeypatch, seed, kinds):
    walk(folder, seed, kinds, None, monkeypatch)


@needs_chromium
@pytest.mark.parametrize("kinds", [[".html"], [".html", ".sheet", ".xlsx"]], ids="".join)
@pytest.mark.parametrize("seed", range(2))
def test_so_it_does_with_browsers(folder, monkeypatch, visit, seed, kinds):
    walk(folder, seed, kinds, visit, monkeypatch)


def page(cli, reader="a"):
    cli("sheet", "-r", reader, "-o", "page.html")
    return Path("page.html").resolve()


def as_release_2_saved(path):
    """Its page listed the device's own entries after those it was issued with, and no more."""
    marks = json.loads(path.read_text())["marks"]
    del marks["after"]
    marks["entries"].sort(key=lambda entry: "judge" not in entry)
    check = zlib.crc32(json.dumps(marks, separators=(",", ":")).encode())
    path.write_text(json.dumps({"blindmark_marks": 1, "check": check, "marks": marks}))
    return path


@needs_chromium
@pytest.mark.parametrize("saved", [Path, as_release_2_saved])
def test_a_phones_older_marks_replace_none_of_a_laptops(folder, cli, visit, saved):
    team(folder, "", n=2)
    phone = visit(page(cli)).press("2", "2", "f")
    cli("collect", visit(page(cli)).press(*"1111").save("enter"))
    phone = visit(page(cli), beside=phone).shows("4 marked").shows("⚑ flagged · ✓ my mark: checked")
    assert "other marks on rows 1 and 2." in cli("collect", saved(phone.save())).out
    assert standing(folder) == ["checked"] * 4
    cli("collect", saved(phone.press("left", "3").save()))
    assert standing(folder) == ["checked", "other", "checked", "checked"]
    cli("verify")


@needs_chromium
def test_marks_on_rows_that_a_deal_moved_are_kept(folder, cli, visit):
    team(folder, FIVE.replace(', "eve"', ""), n=4)
    rows = cli("sheet", "-r", "ann", "--json").json["rows"]
    tab = visit(page(cli, "ann")).press(*"1" * rows)
    (folder / "study.toml").write_text(FIVE.replace('"eve"', '"eve", "fay", "gil", "hal"'))
    cli("deal")
    tab = visit(page(cli, "ann"), beside=tab)
    assert f"of {rows}" not in tab.page.inner_text("#place")
    assert cli("collect", tab.save(), "--json").json["sheets"][0]["entries"] == rows
    assert (tab.page.title(), tab.saved_as) == ("Marking sheet: ann, issue 2", "ann,issue-2.marks")
    cli("verify")


@pytest.mark.parametrize("kind", ["sheet", "xlsx", pytest.param("html", marks=needs_chromium)])
def test_rows_with_a_mark_that_was_renamed_are_asked_again(folder, cli, request, kind):
    team(folder, rubric("good", "bad"), n=1)
    back = folder / f"a.{kind}"
    cli("sheet", "-r", "a", "-o", back)
    (folder / "study.toml").write_text(rubric("good", "poor"))
    if kind == "html":
        visit = request.getfixturevalue("visit")
        tab = visit(back).press("2", "1")
        back = tab.save("enter")
    elif kind == "xlsx":
        fill(back, back, "bad", "good")
    else:
        mark(mark(back, "bad", [1]), "good")
    said = cli("collect", back).out
    assert "1 of 2 rows marked; not handed in" in said and "given on row 1" in said
    assert "nothing new" in cli("collect", back).out
    cli("status")
    if kind == "html":
        again = visit(page(cli), beside=tab).shows("1 marked").press("s", "2").save("enter")
    else:
        cli("sheet", "-r", "a", "-o", "again.sheet")
        again = mark(Path("again.sheet"), "poor")
    assert "Conflict" not in cli("collect", again).out
    with open_store(folder) as store:
        assert "bad" in [entry.mark for entry in own_entries(store, "a")]
    assert standing(folder) == ["poor", "good"]
    cli("verify")


@needs_chromium
def test_a_page_asks_again_for_a_renamed_mark_that_was_never_sent(folder, cli, visit):
    team(folder, rubric("good", "bad"), n=1)
    tab = visit(page(cli)).press("2", "1")
    (folder / "study.toml").write_text(rubric("good", "poor"))
    tab = visit(page(cli), beside=tab).shows("1 marked")
    cli("collect", tab.save())
    assert standing(folder) == [None, "good"]
    assert "Conflict" not in cli("collect", tab.press("s", "2").save("enter")).out
    assert standing(folder) == ["poor", "good"]


@needs_chromium
def test_the_pages_of_a_pilot_and_the_main_round_say_which_they_are(folder, cli, visit):
    team(folder, "", n=2)
    for command, title, name in (
        (("--rows", "2"), "a, pilot 1", "a,pilot-1.marks"),
        (("--end", "--early"), "a, main round", "a,main-round.marks"),
    ):
        cli("pilot", *command)
        assert f"collect {name}" in cli("sheet", "-r", "a", "-o", "page.html").out
        tab = visit(folder / "page.html").shows(f"Reader {title}")
        tab.save()
        assert (tab.page.title(), tab.saved_as) == (f"Marking sheet: {title}", name)
