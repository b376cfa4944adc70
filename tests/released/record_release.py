"""How the latest release's fixtures were made. Adapt it for the next; it overwrites nothing."""

import dataclasses
import inspect
import json
import pickle
import re
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import blindmark
from tests.released.kit import (
    RELEASED,
    attempt,
    help_of,
    mark_by_keys,
    run,
    values_taken,
)
from tests.released.studies import made
from tests.released.studies_2 import STUDIES, start_pairs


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


def plain(value):
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if hasattr(value, "__struct_fields__"):
        return {name: plain(getattr(value, name)) for name in value.__struct_fields__}
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return [*map(plain, value)] if isinstance(value, list | tuple) else value


def interface(folder):
    write(folder / "commands.json", dict(commands()))
    frames, tables, sections, fields = {}, {}, {}, {}
    for name in STUDIES:
        place, outputs = made(name)
        write(folder / f"json-{name}.json", outputs)
        study = blindmark.open_study(place)
        tables[name] = {id: list(table) for id, table in study.tables().items()}
        refusal = attempt("-C", place, "stats", "--only", "?")[2]
        sections[name] = re.search(r"Use one of: (.*)\.", refusal)[1].split(", ")
        frames[name] = {
            method: {column: kind.kind for column, kind in getattr(study, method)().dtypes.items()}
            for method in ("items", "responses", "marks", *["pairs"] * (name == "pairs"))
        }
        for method in ("results", "table", "versus", "verify"):
            value = getattr(study, method)()
            (folder / f"{method}-{name}.pickle").write_bytes(pickle.dumps(value))
            fields[f"{method}-{name}"] = plain(value)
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
    for name, entries in (kept | {"pickled": fields}).items():
        write(folder / f"{name}.json", entries)


def midway(folder):
    start_pairs()
    for file in ("a.html", "b.sheet", "b.xlsx"):
        run("sheet", "--reader", file[0], "--out", file)
    mark_by_keys("b.sheet", [("Row 1", "1"), ("Row 2", "2"), ("Row 3", "q")])
    with sync_playwright() as started:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = started.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        page.goto(Path("a.html").resolve().as_uri())
        for row in (1, 2, 3):
            page.wait_for_selector(f"text=Row {row} of")
            page.keyboard.press("1")
        page.wait_for_selector("text=Row 4 of")
        with page.expect_download() as download:
            page.keyboard.press("q")
        download.value.save_as("a.marks")
    for name in (
        "study.toml",
        "items.csv",
        "study.db",
        "seal.json",
        "a.marks",
        "b.sheet",
        "b.xlsx",
    ):
        shutil.copy(name, folder)


if __name__ == "__main__":
    folders = {kind: RELEASED / f"2-{kind}" for kind in ("interface", "exports", "midway")}
    for each in folders.values():
        each.mkdir()
    with TemporaryDirectory() as scratch, chdir(scratch):
        interface(folders["interface"])
        midway(folders["midway"])
    for name in STUDIES:
        shutil.make_archive(str(folders["exports"] / name), "zip", made(name)[0] / "published")
