"""One small study that has been through everything, for the export and verify tests."""

import shutil

import pytest

from blindmark.actions.study import open_store
from blindmark.cli import common
from blindmark.cli.main import main
from blindmark.db.blindfold import unblind
from blindmark.db.events import Kind, log
from blindmark.sheets.sheet import Sheet
from blindmark.text import now
from tests.conftest import write_csv
from tests.support.builders import items, make_study, read_sheet
from tests.support.fake_server import FakeServer, completion, error
from tests.support.rows import a_verdict, as_stored

FIRST_WORDING = "Which gate did the naïve ferryman leave unlocked?"
SECRET = 'Which "gate" did the naïve ferryman\nleave open at dusk?'
FORMULA = '=HYPERLINK("x") is amber\r\n\x1b[2J, 琥珀'
TOML = """# The key is hunter2hunter2.
ask = ["OPEN", "A", "B"]
[run]
attempts = 1
[analysis]
resamples = 200
without = ["odd"]
[[models]]
name = "smollm2"
base_url = "{url}"
[[models]]
name = "m2"
base_url = "{url}"
"""


def command(folder, *arguments):
    common.console.cache_clear()
    with pytest.raises(SystemExit) as stopped:
        main(["-C", str(folder), *map(str, arguments)])
    return stopped.value.code or 0


def bank(question=SECRET, checked="amber"):
    rows = [row | {"checked_patterns": "amber", "myth_patterns": "violet"} for row in items(6)]
    rows[0] |= {"checked": checked, "tags": "odd"}
    rows[5] |= {"question": question, "tags": "sealed", "distractor_1": f"{FIRST_WORDING} None"}
    return rows


def answer(seen):
    question = seen.prompt.split("\n\n")[0]
    if "sample 5" in question and seen.model == "m2":
        return error(400)
    if "\n1. " in seen.prompt:
        return str(len(seen.prompt + seen.model) % 4 + 1)
    if "ferryman" in question:
        return completion(f"{question} It is amber.", message={"reasoning": f"Hmm: {question}"})
    said = {"1": "It is violet.", "2": FORMULA, "3": f"Not violet. Ask me this: {SECRET}"}
    return f"SmolLM's response: {said.get(question[-2], 'Amber.')}"[19 * (seen.model == "m2") :]


def build(folder, new_key="gold"):
    """Sealed, asked, amended twice, marked blind by two readers, and changed once too late."""
    with FakeServer(answer) as server:
        url = server.url.replace("//", "//user:hunter2hunter2@")
        make_study(folder, bank(FIRST_WORDING), toml=TOML.format(url=url))
        assert command(folder, "seal") == 0
        write_csv(folder / "items.csv", bank())
        assert command(folder, "amend", "Reworded") == 0
        command(folder, "run")
    read_sheet(folder, "a", lambda row: "checked")
    write_csv(folder / "items.csv", bank(checked=new_key))
    assert command(folder, "amend", "The key was wrong") == 0
    read_sheet(folder, "a", lambda row: "myth")
    path = read_sheet(
        folder, "b", lambda row: "other" if "." in as_stored(row).response[-1] else "checked"
    )
    with Sheet(path) as sheet:
        row = next(row for row in sheet.rows() if "ferryman" in row.question)
        sheet.append(a_verdict(row.token, "other", note=f"{SECRET} Odd.", flagged=True, at=now()))
    with open_store(folder) as store:
        unblind(store)
        id = store.one("SELECT id FROM markable WHERE item = 'q6'")
        log(store, Kind.COMMENT, id=id, private="Did the naïve ferryman leave it? Unclear.")
    with Sheet(path) as sheet:
        sheet.append(a_verdict(sheet.row(1).token, "no answer", at=now()))
    assert command(folder, "export", folder.with_name("export")) == 0
    return folder.parent


@pytest.fixture(name="built", scope="session")
def built_fixture(tmp_path_factory):
    root = tmp_path_factory.getbasetemp() / "proven"
    if not root.exists():
        build(tmp_path_factory.mktemp("building") / "study").rename(root)
    return root


@pytest.fixture(name="study")
def study_fixture(built, tmp_path):
    return shutil.copytree(built / "study", tmp_path / "proven")


@pytest.fixture(name="export")
def export_fixture(built, tmp_path):
    return shutil.copytree(built / "export", tmp_path / "export")
