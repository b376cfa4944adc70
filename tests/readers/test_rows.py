"""Shown columns and conversations, and the blindness of every kind of row."""

import shutil
import sqlite3

import pytest

from blindmark.errors import BadInput
from blindmark.readers.giveaways import telling_column
from blindmark.sheets.panes import Turn
from tests.conftest import write_csv
from tests.support.builders import items, make_study
from tests.support.criteria import (
    PREFERENCE,
    RAG,
    add_replies,
    answer_sheet,
    chat,
    issued,
    replies,
    study_of,
)
from tests.support.rows import as_stored

COLUMNS = {
    "passages": lambda m, i: f"Passage {i + m}.",
    "cost": lambda m, i: f"unlisted {m}",
}
TALK = {"messages": lambda m, i: chat(f"Ask {i}", f"Earlier {m}", "And then?", system=f"arm {m}")}
SHOWN_PAIRS = f'show = ["passages"]\n{PREFERENCE}'


@pytest.mark.parametrize(
    ("toml", "columns"),
    [
        (RAG, COLUMNS),
        ("", TALK),
        (PREFERENCE, {}),
        (SHOWN_PAIRS, COLUMNS | TALK),
        (f"{PREFERENCE}[pairing]\nper_item = 2", {}),
    ],
)
def test_a_sheet_is_the_same_whatever_the_names_the_screen_and_other_marks(tmp_path, toml, columns):
    one = make_study(tmp_path / "one", items(4), toml=toml)
    two = shutil.copytree(one, tmp_path / "two")
    (two / "study.toml").write_text(f"{toml}\n[screen]\nwindow = 5")
    add_replies(one, replies(("zebra", "yak", "newt"), 4, "OPEN", **columns))
    add_replies(two, replies(("auk", "ibis", "heron"), 4, "second", **columns)[::-1])
    answer_sheet(one, "b", lambda row: {"mark": "tie" if row.part == "preference" else "myth"})

    written = issued(one)[0].path.read_bytes()
    assert written == issued(two)[0].path.read_bytes()
    hidden = (b"zebra", b"yak", b"newt", b"OPEN", b"unlisted", b"arm ")
    assert [word for word in hidden if word in written] == []


def test_a_shown_column_follows_its_response_and_is_masked(folder):
    rows = replies(passages=lambda m, i: f"Passage {m}.{i}" + " by Zebra, of Google" * (i == 1))
    delivered, shown = issued(study_of(folder, RAG, rows))
    labels = ["question", "checked answer", "myth", "passages", "response"]
    assert all([pane.label for pane in row.panes] == labels for row in shown)
    passages = {as_stored(row).response: row.panes[3].text for row in shown}
    assert passages["Answer 1.2"] == "Passage 1.2"
    assert passages["Answer 0.1"] == "Passage 0.1 by [name hidden], of Google"
    assert (delivered.batch.masked, delivered.batch.warning) == (2, None)


def test_a_conversation_stands_in_for_the_question_and_is_masked(folder):
    talk = chat("Hello, ChatGPT. Is that Zebra?", "I am Zebra.", "Show me `ls`.", system="Be curt")
    _, (row,) = issued(study_of(folder, "", replies(["zebra"], 1, messages=lambda m, i: talk)))
    *_, conversation, response = row.panes
    assert conversation.turns == (
        Turn("user", "Hello, [name hidden]. Is that [name hidden]?"),
        Turn("assistant", "I am [name hidden]."),
        Turn("user", "Show me `ls`."),
    )
    assert (response.text, row.question) == ("Answer 0.1", "Show me `ls`.")
    assert "question" not in [pane.kind for pane in row.panes]


def test_a_system_prompt_is_shown_only_if_listed(folder):
    toml = 'show = ["system"]\nshow_anyway = ["system"]'
    delivered, rows = issued(study_of(folder, toml, replies(**TALK)))
    assert {as_stored(row).more[0].text for row in rows} == {"arm 0", "arm 1"}
    assert '"system" gives away the model' in delivered.batch.warning


def test_a_column_that_gives_the_condition_away_is_shown_only_on_the_record(cli, folder):
    rows = replies(["zebra"], passages=lambda m, i: f"Passage {i}")
    rows += [{**row, "id": f"bare{row['id']}", "condition": "bare", "kept": {}} for row in rows]
    study_of(folder, RAG, rows)
    assert "gives away the condition" in cli("status", "--json").json["warnings"][0]
    cli("seal")
    for command in ("sheet -r a", "sheet -r a --out a.html", "sheet --all", "pilot --rows 2"):
        assert '"passages" gives away the condition' in cli(*command.split(), code=2).err
    assert not [*folder.glob("sheets/*"), *folder.glob("*.html")]
    (folder / "study.toml").write_text(f'show_anyway = ["passages"]\n{RAG}')
    for reader in "ab":
        answer_sheet(folder, reader, lambda row: {"correct": "Yes", "helpful": "4", "faults": ()})
    results = cli("stats", "--json").json
    assert any('"passages" gives away' in limit["text"] for limit in results["limits"])
    cli("export", "../export")
    cli("verify", "../export")


def test_a_user_keeps_their_name_throughout_a_conversation(folder):
    talk = chat("My name is Imran Costa", "Write: My name is Imran Costa.", "Thanks.")
    _, (row,) = issued(study_of(folder, "", replies(["zebra"], 1, messages=lambda m, i: talk)))
    assert as_stored(row).more[0].text.count("Imran Costa") == 2


def test_names_that_stay_are_counted_before_any_sheet(cli, folder):
    rows = replies()
    rows[0]["response"], rows[1]["response"] = "Ask OpenAI.", "OpenAI trained me."
    assert "still named in 1 response" in cli("-C", study_of(folder, "", rows), "status").out
    assert "still named in 1 response" in cli("status", "--json").json["warnings"][0]
    assert "still named in 1 response" in cli("sheet", "--reader", "a").err


@pytest.mark.parametrize(
    ("make", "telling"),
    [
        (lambda m, i: f"[{'bm25' if m else 'dense'}] passage {i}", True),
        (lambda m, i: f"host {m} {i % 2}" if m else f"node{i % 3}", True),
        (lambda m, i: f"The passage{i}.", False),
        (lambda m, i: f"The passage{i + 3 * m}.", False),
        (lambda m, i: ("easy", "hard")[(i + m) % 2], False),
    ],
)
def test_what_counts_as_giving_away(make, telling):
    cells = [(make(m, i), str(m), str(i)) for m in range(2) for i in range(12)]
    assert telling_column(*zip(*cells, strict=True)) == telling


def test_a_column_that_nothing_has_is_refused(folder):
    with pytest.raises(BadInput, match='show lists "passages"'):
        issued(study_of(folder, RAG, replies()))
    assert not (folder / "sheets/a.sheet").exists()


@pytest.mark.parametrize(
    ("toml", "answers"),
    [(RAG, {"correct": "Yes", "helpful": "4", "faults": ()}), (SHOWN_PAIRS, {"mark": "tie"})],
)
def test_a_column_taken_out_of_show_leaves_the_rows(cli, folder, monkeypatch, toml, answers):
    def connect(*arguments, usual=sqlite3.connect, **options):
        """Debian's SQLite wipes what it deletes, and most others do not."""
        conn = usual(*arguments, **options)
        conn.execute("PRAGMA secure_delete = OFF")
        return conn

    monkeypatch.setattr(sqlite3, "connect", connect)
    study_of(folder, toml, replies(**COLUMNS))
    issued(folder, "b")
    cli("sheet", "-r", "a", "--out", "old.xlsx")
    old = shutil.copy(answer_sheet(folder, "a", lambda row: answers), "old.sheet")
    (folder / "study.toml").write_text(toml.replace('show = ["passages"]', ""))
    cli("sheet", "-r", "b", "--out", "b.html")
    assert "Passage" not in (folder / "b.html").read_text()
    delivered, rows = issued(folder, "b")
    assert not any(pane.kind == "shown" for row in rows for pane in row.panes)
    assert b"Passage" not in delivered.path.read_bytes()
    answer_sheet(folder, "b", lambda row: answers)
    cli("collect", old, "old.xlsx")
    assert cli("stats", "--json").json["agreement"]["agreed"] == len(rows)
    cli("verify")
    cli("export", "../export")
    cli("verify", "../export")
    (folder / "study.toml").write_text(toml)
    assert all(as_stored(row).more[0].kind == "shown" for row in issued(folder, "b")[1])


def test_an_item_s_column_is_shown_and_a_later_edit_gets_a_warning(cli, folder):
    bank = [{**item, "Passages": f"Of {item['id']}"} for item in items(3)]
    _, rows = issued(add_replies(make_study(folder, bank, toml=RAG), replies()))
    assert {as_stored(row).more[0].text for row in rows} == {"Of q1", "Of q2", "Of q3"}
    write_csv(folder / "items.csv", [{**bank[0], "Passages": "Mended"}, *bank[1:]])
    assert "shown text of 1 item has changed" in cli("sheet", "--reader", "a").err
