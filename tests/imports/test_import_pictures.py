import io
import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from unicodedata import normalize

import pandas as pd
import pytest

from blindmark.files import limits, pictures
from blindmark.sheets.sheet import Sheet
from blindmark.text import MARK, pictures_in
from tests.conftest import write_csv
from tests.support.fake_server import FakeServer
from tests.support.pictures import (
    BLUE,
    GREEN,
    RED,
    address,
    colour_of,
    colours_sent,
    picture,
    saved,
)


def stored(query):
    with closing(sqlite3.connect("study.db")) as conn:
        return [each for (each,) in conn.execute(query)]


def on_sheet(cli):
    """The colours of each row's pictures, by its response's words."""
    cli("sheet", "--reader", "a")
    with Sheet(Path("sheets/a.sheet")) as sheet:
        texts = (" ".join(pane.text for pane in row.panes) for row in sheet.rows())
        return {
            re.search(r"R\d", text)[0]: [colour_of(sheet.picture(n)) for n in pictures_in(text)]
            for text in texts
        }


@pytest.fixture
def study(folder):
    Path("study.toml").write_text('rubric = "correct"\nshow = ["image"]\n')


def bring(cli, *responses, options=(), code=0):
    rows = [{"question": f"Q{n}?", "response": each} for n, each in enumerate(responses)]
    return cli("import", "responses", write_csv("rows.csv", rows), *options, code=code)


def test_one_question_about_three_pictures_is_three_items(cli, study):
    saved("in/a b.PNG", RED)
    saved("in/deep/b.webp", GREEN)
    cells = ["a b.PNG", "deep\\b.webp", address(BLUE), json.dumps(["a b.PNG", address(RED)])]
    rows = [{"question": "What?", "image": c, "response": f"R{n}"} for n, c in enumerate(cells)]
    assert cli("import", "responses", write_csv("in/rows.csv", rows), "--json").json["items"] == 4
    assert on_sheet(cli) == {"R0": [RED], "R1": [GREEN], "R2": [BLUE], "R3": [RED, RED]}
    assert len(stored("SELECT hash FROM pictures")) == 3
    assert "Added nothing" in cli("import", "responses", "in/rows.csv").out


@pytest.mark.parametrize("column", ["question", "image"])
@pytest.mark.parametrize("listed", [False, True])
def test_pictures_give_the_same_item_ids_on_any_machine(cli, folder, monkeypatch, column, listed):
    """Windows' Pillow compresses the same pixels to other bytes, and ids seed random steps."""
    items = [{"question": "What?"} | {column: address((n, 0, 0))} for n in range(8)]
    rows = [item | {"response": f"R{n}"} for n, item in enumerate(items)]
    save, ids, names = pictures._saved, [], set()
    for level in (0, 9):
        monkeypatch.setattr(
            pictures, "_saved", lambda *what, at=level, **_: save(*what, compress_level=at)
        )
        (folder / str(level)).mkdir()
        monkeypatch.chdir(folder / str(level))
        Path("study.toml").write_text('rubric = "correct"\nshow = ["image"]\n')
        if listed:
            write_csv("items.csv", items)
        cli("import", "responses", write_csv("rows.csv", rows))
        names |= {*stored("SELECT hash FROM pictures")}
        ids += stored("SELECT id FROM items"), stored("SELECT item FROM attempts")
    assert (len(names), len({*ids[0]})) == (16, 8)
    assert ids == [ids[0]] * 4


def test_one_picture_in_two_files_is_one_item(cli, study):
    write_csv(
        "items.csv", [{"question": "What?", "image": saved(f"{n}.png", (n, 0, 0))} for n in (1, 2)]
    )
    row = {"question": "What?", "image": saved("2.webp", (2, 0, 0)), "response": "R1"}
    cli("import", "responses", write_csv("rows.csv", [row]))
    assert stored("SELECT item FROM attempts") == stored("SELECT id FROM items")[1:]


def test_a_part_of_a_turn_is_a_picture_in_each_format(cli, folder):
    Path("study.toml").write_text('rubric = "correct"\n')
    source = {"type": "base64", "media_type": "image/png", "data": address(GREEN).split(",")[1]}
    parts = [
        {"type": "image_url", "image_url": {"url": address(RED)}},
        {"type": "image", "source": source},
        {"type": "image", "image": normalize("NFD", saved("é.png", BLUE))},
    ]
    with Path("rows.jsonl").open("w") as file:
        for number, part in enumerate(parts):
            asked = {"role": "user", "content": [{"type": "text", "text": "What?"}, part]}
            said = {"role": "assistant", "content": f"R{number}"}
            print(json.dumps({"messages": [asked, said]}), file=file)
    assert cli("import", "responses", "rows.jsonl", "--json").json["items"] == 3
    assert on_sheet(cli) == {"R0": [RED], "R1": [GREEN], "R2": [BLUE]}


def test_ready_made_pairs_may_be_pictures(cli, folder):
    Path("study.toml").write_text('rubric = "preference"\n')
    sides = {"response_a": saved("a.png", RED), "response_b": address(BLUE)}
    row = {"question": "R0", "model_a": "x", "model_b": "y", **sides}
    cli("import", "pairs", write_csv("pairs.csv", [row]))
    assert sorted(on_sheet(cli)["R0"]) == [BLUE, RED]


def test_a_data_set_may_hold_its_pictures_as_bytes(cli, study):
    images = [{"bytes": picture(colour), "path": "gone.png"} for colour in (RED, BLUE)]
    rows = pd.DataFrame({"question": "What?", "image": images, "response": ["R0", "R1"]})
    rows.to_parquet("rows.parquet")
    cli("import", "responses", "rows.parquet")
    assert on_sheet(cli) == {"R0": [RED], "R1": [BLUE]}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("gone.png", "is missing"),
        ("../outside.png", "is outside this file's folder"),
        pytest.param(
            "link.png",
            "is outside this file's folder",
            marks=pytest.mark.skipif(os.name == "nt", reason="a link there needs a privilege"),
        ),
        ("http://127.0.0.1/a.png?key=1", "is not fetched"),
        ("words.png", "is not a PNG, JPEG, GIF or WebP picture"),
        ("words.txt", "is not a PNG"),
        ("gone.tiff", "is missing"),
        ("cut.png", "or is damaged"),
        ("data:image/png;base64,%%%", "is not a PNG"),
        ("wide.png", "is over the limit of 5,000 pixels"),
        ("heavy.png", "is over the limit of 1 MB"),
    ],
)
def test_a_picture_that_cannot_be_shown_refuses_the_import(cli, study, monkeypatch, cell, cause):
    monkeypatch.setattr(limits, "PICTURE_PIXELS", 5000)
    monkeypatch.setattr(limits, "PICTURE_BYTES", limits.MB)
    outside = saved("../outside.png", RED)
    if cell == "link.png":
        Path(cell).symlink_to(outside)
    Path("words.png").write_text("<svg/>")
    Path("words.txt").write_text("Red")
    Path("cut.png").write_bytes(picture(RED, exif=b"")[:50])
    Path("wide.png").write_bytes(picture(RED, size=(5001, 1)))
    Path("heavy.png").write_bytes(picture(RED) + bytes(limits.MB))
    error = " ".join(bring(cli, saved("fine.png", RED), cell, code=2).err.split())
    assert "rows.csv, row 3" in error
    assert cause in error
    assert stored("SELECT hash FROM pictures") == stored("SELECT id FROM attempts") == []


def test_the_name_of_a_file_may_be_an_answer(cli, study):
    said = ["plot.png", "Save it as plot.png", "It is plot.svg"]
    bring(cli, *said)
    assert stored("SELECT text FROM attempts") == said


def test_literal_takes_as_text_what_names_no_picture(cli, study):
    bring(cli, "plot.png", saved("a.png", RED), options=["--literal"])
    assert [text[0] for text in stored("SELECT text FROM attempts")] == ["p", MARK]


def test_text_cannot_borrow_another_rows_picture(cli, study):
    bring(cli, saved("a.png", RED))
    [name] = stored("SELECT hash FROM pictures")
    bring(cli, "a.png", f"See {MARK}{name}")
    assert stored("SELECT text FROM attempts")[-1] == f"See <U+FFFC>{name}"


def test_pictures_that_readers_would_not_see_are_named(cli, folder):
    Path("study.toml").write_text('rubric = "correct"\n')
    rows = [{"question": "What?", "photo": saved("a.png", RED), "response": "Red."}]
    assert 'show = ["photo"]' in cli("import", "responses", write_csv("rows.csv", rows)).err


def test_an_items_picture_is_sent_stored_once_and_sealed(cli, folder):
    cells = saved("a.png", RED), saved("b.gif", BLUE)
    write_csv("items.csv", [{"question": "What colour?", "image": cell} for cell in cells])
    names = {RED: "R1", BLUE: "R2"}
    with FakeServer(lambda seen: names[colours_sent(seen.body["messages"])[0]]) as server:
        Path("study.toml").write_text(
            'rubric = "correct"\nshow = ["image"]\nask = ["OPEN"]\n'
            f'[[models]]\nname = "seer"\nbase_url = "{server.url}"\n'
        )
        cli("seal")
        cli("run", "--batch", "batch.jsonl")
        cli("run")
    assert server.seen[0].prompt[1]["text"].startswith("What colour?")
    lines = map(json.loads, Path("batch.jsonl").read_text().splitlines())
    assert sorted(colours_sent(line["body"]["messages"]) for line in lines) == [[BLUE], [RED]]
    assert not any("base64" in request for request in stored("SELECT request FROM attempts"))
    assert on_sheet(cli) == {"R1": [RED], "R2": [BLUE]}
    os.utime("a.png", (0, 0))
    cli("sheet", "--reader", "b")
    saved("a.png", GREEN)
    assert "changed since it was sealed" in cli("sheet", "--reader", "b", code=1).err


def test_capture_gives_a_file_to_attach(cli, study, monkeypatch):
    write_csv("items.csv", [{"question": "What colour?", "image": saved("red.png", RED)}])
    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    said = cli("capture", "--app", "Chat", "--plan", "free", "--condition", "OPEN").out
    [path] = Path("attach").iterdir()
    assert (path.name in said.replace("\n", ""), colour_of(path.read_bytes())) == (True, RED)


def test_plants_may_be_pictures(cli, study):
    bring(cli, saved("a.png", RED))
    plants = [("a.png", "correct"), (saved("b.png", BLUE), "incorrect")]
    write_csv("plants.csv", [{"question": "Q0?", "response": r, "mark": m} for r, m in plants])
    cli("qualify", "--reader", "a", "--plants", "plants.csv", "--out", "test.sheet")
    with Sheet(Path("test.sheet")) as sheet:
        names = (name for row in sheet.rows() for name in pictures_in(row.panes[-1].text))
        assert {colour_of(sheet.picture(name)) for name in names} == {RED, BLUE}
