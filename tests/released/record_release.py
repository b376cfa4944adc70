"""How the latest release's fixtures were made. Adapt it for the next; it overwrites nothing."""

import csv
import inspect
import json
import re
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
from playwright.sync_api import sync_playwright

import blindmark
from tests.released.kit import (
    IMPORTED,
    RELEASED,
    attempt,
    fill_spreadsheet,
    help_of,
    mark_by_keys,
    run,
    run_json,
    start,
    values_taken,
    write_csv,
)
from tests.released.studies import made
from tests.released.studies_3 import (
    GRADES,
    KINDS,
    STUDIES,
    by_colour,
    by_grades,
    by_kinds,
    import_week,
    read_by_all,
    runs_with_pictures,
)

TEAM = 'readers = ["a", "b", "c", "d"]\n'
# Each study's settings, the keys that mark a row, and a spreadsheet's cells for one.
HALF_MARKED = {
    "kinds": (TEAM + KINDS, ["1", "2", "1", "\r", "5", "\r"], by_kinds("c")),
    "grades": (TEAM + "readers_per_row = 2\n" + GRADES, ["1", "2"], by_grades),
}


def write(path, entries):
    """JSON with one entry to a line."""
    lines = (f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'))}" for k, v in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def commands(*command):
    found = help_of(*command)
    found["options"] = {name: values_taken(command, name) for name in found["options"]}
    assert None not in found["options"].values(), found
    yield " ".join(command), found
    for name in found["commands"]:
        yield from commands(*command, name)


def interface(folder):
    write(folder / "commands.json", dict(commands()))
    frames, tables, sections = {}, {}, {}
    for name in STUDIES:
        place, outputs = made(name)
        write(folder / f"json-{name}.json", outputs)
        study = blindmark.open_study(place)
        tables[name] = list(study.tables())
        refusal = attempt("-C", place, "stats", "--only", "?")[2]
        sections[name] = re.search(r"Use one of: (.*)\.", refusal)[1].split(", ")
        frames[name] = {
            method: {column: kind.kind for column, kind in getattr(study, method)().dtypes.items()}
            for method in ("items", "responses", "marks", *["pairs"] * (name == "crowd"))
        }
    methods = [name for name in vars(blindmark.OpenStudy) if not name.startswith("_")]
    functions = ("open_study", "create_study", "agree", "OpenStudy")
    calls = {name: getattr(blindmark, name) for name in functions}
    calls |= {f"OpenStudy.{name}": getattr(blindmark.OpenStudy, name) for name in methods}
    signatures = {
        name: [
            [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
            for each in inspect.signature(call).parameters.values()
        ]
        for name, call in calls.items()
    }
    kept = {"frames": frames, "tables": tables, "sections": sections, "signatures": signatures}
    for name, entries in kept.items():
        write(folder / f"{name}.json", entries)


def mark_in_a_browser(path, keys):
    with sync_playwright() as started:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = started.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        page.goto(path.resolve().as_uri())
        for row in (1, 2, 3):
            page.wait_for_selector(f"text=Row {row} of")
            for key in keys:
                page.wait_for_timeout(500)
                page.keyboard.press(key.replace("\r", "Enter"))
        page.wait_for_selector("text=Row 4 of")
        with page.expect_download() as download:
            page.keyboard.press("q")
        download.value.save_as(path.with_suffix(".marks"))


def half_marked(settings, keys, verdict):
    """A team's study after its pilot, with a part-marked sheet of each kind in mail/."""
    start(IMPORTED.format(settings), 8)
    run("seal")
    write_csv("responses.csv", runs_with_pictures(8))
    run("import", "responses", "responses.csv", "--keep", "topic")
    run("pilot", "--rows", 3)
    run("sheet", "--all", "--out", "pilot", "--as", "xlsx")
    for reader in "abcd":
        fill_spreadsheet(f"pilot/{reader}.xlsx", verdict=verdict)
    run("collect", "pilot")
    run("pilot", "--end")
    Path("mail").mkdir()
    for file in ("a.html", "b.sheet", "c.xlsx", "d.xlsx"):
        run("sheet", "--reader", file[0], "--out", f"mail/{file}")
    fill_spreadsheet("mail/c.xlsx", 2, verdict)
    run("collect", "mail/c.xlsx")
    mark_in_a_browser(Path("mail/a.html"), keys)
    steps = [("" if n else f"Row {row}", key) for row in (1, 2, 3, 4) for n, key in enumerate(keys)]
    mark_by_keys("mail/b.sheet", [*steps, ("Row 5", "q")])
    fill_spreadsheet("mail/c.xlsx", 3, verdict)
    fill_spreadsheet("mail/d.xlsx", 6, verdict)
    with Path("mail/d.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(openpyxl.load_workbook("mail/d.xlsx")["Marks"].values)
    Path("mail/d.xlsx").unlink()
    with TemporaryDirectory() as copy:
        with chdir(shutil.copytree(".", copy, dirs_exist_ok=True)):
            run("collect", *(f"mail/{n}" for n in ("a.marks", "b.sheet", "c.xlsx", "d.csv")))
            run("export", "published", "--early")
            assert run_json("verify", "published")["passed"]
        shutil.copytree(Path(copy, "published"), "published")


def in_the_second_week():
    """Its first round is finished. Of the second, `a` has marked two rows and `b` none."""
    start(IMPORTED.format(""), 12)
    run("seal")
    import_week(1)
    read_by_all("first", by_colour)
    Path("first.json").write_text(run("stats", "--json"))
    import_week(2)
    run("sheet", "--all", "--out", "mail", "--as", "xlsx")
    fill_spreadsheet("mail/a.xlsx", 2, by_colour("a"))


def record_half_marked(folder):
    for name, recipe in HALF_MARKED.items():
        with TemporaryDirectory() as scratch, chdir(scratch):
            half_marked(*recipe)
            shutil.make_archive(str(folder / name), "zip")


if __name__ == "__main__":
    folders = {
        kind: RELEASED / f"3-{kind}" for kind in ("interface", "exports", "half-marked", "midway")
    }
    for each in folders.values():
        each.mkdir()
    with TemporaryDirectory() as scratch, chdir(scratch):
        interface(folders["interface"])
    record_half_marked(folders["half-marked"])
    with TemporaryDirectory() as scratch, chdir(scratch):
        in_the_second_week()
        shutil.make_archive(str(folders["midway"] / "weekly"), "zip")
    for name in STUDIES:
        shutil.make_archive(str(folders["exports"] / name), "zip", made(name)[0] / "published")
