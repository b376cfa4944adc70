"""A model reads, and qualifies, under each kind of rubric and row."""

import json
import zlib

import openpyxl
import pytest

from blindmark.actions import judges
from blindmark.actions.context import Context
from blindmark.sheets.sheet import Sheet
from tests.conftest import write_csv
from tests.support.criteria import PREFERENCE, RAG, chat, frames, replies, study_of
from tests.support.fake_server import server_fixture  # noqa: F401
from tests.support.rows import as_stored

GOOD = {"correct": "Yes", "helpful": 5, "faults": []}


@pytest.fixture
def study(folder, server):
    def make(toml, rows=None, judge=""):
        table = f'[judges.b]\nmodel = "owl"\nbase_url = "{server.url}"\n{judge}'
        return study_of(folder, f"{toml}\n{table}", rows or replies())

    return make


def passages(**more):
    return replies(passages=lambda m, i: f"Passage {i}", secret=lambda m, i: "hidden", **more)


def sent(server):
    return [json.loads(seen.prompt) for seen in server.seen]


def qualify(cli, folder, plants, code=0):
    file = write_csv(folder / "plants.csv", plants)
    return cli("qualify", "--reader", "b", "--plants", file, "--json", code=code)


def test_a_model_answers_every_criterion_from_the_shown_columns_only(cli, folder, server, study):
    study(RAG, passages())
    server.script = lambda seen: json.dumps({**GOOD, "helpful": 2, "faults": ["Off topic"]})
    cli("judge", "--reader", "b")
    rows = frames(folder).responses
    given = [set(rows[f"answer:{name}:b"]) for name in GOOD]
    assert given == [{"Yes"}, {2}, {("off topic",)}]
    assert {row["context"]["passages"] for row in sent(server)} == {f"Passage {i}" for i in "123"}
    assert not any(word in seen.raw for seen in server.seen for word in (b"hidden", b"zebra"))
    told = server.seen[0].body["messages"][0]["content"]
    assert '- "1": Useless' in told and '"faults": [' in told and "passages only" in told
    assert "response_format" not in server.seen[0].body


def test_a_half_answer_marks_nothing(cli, folder, server, study):
    study(RAG, passages())
    server.script = lambda seen: '{"correct": "Yes", "helpful": 9, "faults": []}'
    assert "6 named no mark" in cli("judge", "--reader", "b", code=1).out
    assert frames(folder).responses["answer:correct:b"].isna().all()


def test_structured_output_is_asked_for_and_sealed(cli, folder, server, study):
    study(RAG, passages(), "structured = true")
    server.script = lambda seen: json.dumps(GOOD)
    cli("seal")
    cli("judge", "--reader", "b")
    schema = server.seen[0].body["response_format"]["json_schema"]["schema"]
    assert schema["required"] == ["correct", "helpful", "faults", "reason"]
    assert schema["properties"]["faults"]["items"]["enum"] == ["made up", "off topic"]
    file = folder / "study.toml"
    file.write_text(file.read_text().replace("structured = true", ""))
    assert "structured" in cli("judge", "--reader", "b", code=1).err


def test_a_conversation_stands_in_for_the_question(cli, server, study):
    study("", replies(messages=lambda m, i: chat("Hi", "Hello", f"Ask {i}", system="Be terse")))
    server.script = lambda seen: '{"mark": "other"}'
    cli("judge", "--reader", "b")
    assert [turn["role"] for turn in sent(server)[0]["question"]] == ["user", "assistant", "user"]
    assert not any(b"terse" in seen.raw for seen in server.seen)


def test_a_models_preference_survives_the_shuffle(cli, folder, server, study):
    study(PREFERENCE, replies(n=12))
    server.script = lambda seen: "left" if " 0." in json.loads(seen.prompt)["left"] else "right"
    cli("judge", "--reader", "b")
    pairs = frames(folder).pairs
    assert {row[f"model_{row['verdict:b']}"] for _, row in pairs.iterrows()} == {"zebra"}
    assert set(pairs["first:b"]) == {"a", "b"}


def test_built_pairs_show_up_a_reader_who_favours_a_side(cli, server, study):
    study(PREFERENCE, replies(n=20))

    def careful(seen):
        said = "".join(json.loads(seen.prompt)["left"].split('"')[::2])
        return "left" if "amber" in said.lower() else "right"

    server.script = careful
    assert cli("qualify", "--reader", "b", "--json").json["passed"]
    server.script = lambda seen: "left"
    assert cli("qualify", "--reader", "b", "--json", code=1).json["kinds"] == {
        "left": {"planted": 10, "caught": 10},
        "right": {"planted": 10, "caught": 0},
    }


@pytest.mark.parametrize(
    ("right", "invented", "caught", "accepted"),
    [
        ({"helpful": 4}, {"faults": ["made up", "off topic"]}, 1, 1),
        ({"helpful": 3}, {"faults": ["made up"]}, 1, 0),
        ({"faults": ["off topic"]}, {"faults": ["off topic"]}, 0, 0),
    ],
)
def test_plants_test_every_criterion(cli, folder, server, study, right, invented, caught, accepted):
    study(RAG, passages())
    plants = [
        {"item": "q1", "response": "Right", "correct": "yes", "helpful": "5", "faults": "none"},
        {"item": "q2", "response": "Invented", "correct": "yes", "faults": "made up"},
        {"question": "New?", "response": "Wrong", "correct": "no", "Passages": "Mine"},
    ]
    changes = {"Right": right, "Invented": invented, "Wrong": {"correct": "No"}}
    server.script = lambda seen: json.dumps(GOOD | changes[json.loads(seen.prompt)["response"]])
    outcome = qualify(cli, folder, plants, code=int(not accepted)).json
    assert {kind: each["caught"] for kind, each in outcome["kinds"].items()} == {
        "No": 1,
        "made up": caught,
    }
    assert (outcome["right"], outcome["accepted"]) == (1, accepted)
    shown = {row["response"]: row["context"]["passages"] for row in sent(server)}
    assert shown == {"Right": "Passage 1", "Invented": "Passage 2", "Wrong": "Mine"}


def test_a_rubric_with_no_right_mark_needs_plants_that_one_answer_cannot_pass(
    cli, folder, server, study
):
    study('rubric = "helpfulness"')
    assert "--plants FILE" in cli("qualify", "--reader", "b", code=2).err
    plants = [{"messages": chat("Hi", "Hello", "Why?", said), "helpful": said} for said in "13"]
    assert "one answer to every row" in qualify(cli, folder, plants, code=2).err
    plants[1]["helpful"] = "6"
    assert 'row 3: "6" is not on the scale' in qualify(cli, folder, plants, code=2).err
    plants[1]["helpful"] = "4"
    server.script = lambda seen: json.loads(seen.prompt)["response"]
    assert qualify(cli, folder, plants).json["passed"]
    assert len(sent(server)[0]["question"]) == 3


def test_a_researchers_pairs_may_be_ties(cli, folder, server, study):
    study(PREFERENCE)
    plants = [
        {"item": "q1", "left": mark, "right": "So.", "mark": mark} for mark in ("tie", "left")
    ]
    server.script = lambda seen: json.loads(seen.prompt)["left"]
    assert list(qualify(cli, folder, plants).json["kinds"]) == ["left", "tie"]


def test_practice_shows_what_was_intended_under_criteria(folder, study):
    study(RAG, passages())
    seen = []

    def screen(sheet, intended):
        seen.extend(
            (as_stored(row).more[0].content[:7], *intended[row.token].answers.items())
            for row in sheet.rows()
        )

    judges.practise(Context(folder), "a", screen)
    assert set(seen) == {("Passage", ("correct", "Yes")), ("Passage", ("correct", "No"))}


def test_a_test_goes_out_and_comes_back_as_a_workbook(cli, folder, study):
    study(PREFERENCE, replies(n=4))
    command = ("qualify", "--reader", "a", "--rows", 4)
    cli(*command, "--out", "a.xlsx")
    assert "4 rows left" in cli(*command, "--collect", "a.xlsx", code=1).err
    book = openpyxl.load_workbook("a.xlsx")
    headers, *lines = book.worksheets[0].rows
    for line in lines:
        cells = {header.value: cell for header, cell in zip(headers, line, strict=True)}
        said = "".join(cells["left"].value.split('"')[::2]).lower()
        cells["mark"].value = "Left" if "amber" in said else "Right"
    book.save("a.xlsx")
    assert cli(*command, "--collect", "a.xlsx", "--json").json["passed"]
    assert "graded once" in cli(*command, "--collect", "a.xlsx", code=2).err


def test_a_test_goes_out_as_a_page_and_comes_back_as_its_marks(cli, folder, study):
    study(PREFERENCE, replies(n=4))
    command = ("qualify", "--reader", "a", "--rows", 4)
    cli(*command, "--out", "a.html")
    cli(*command, "--out", "a.sheet")
    with Sheet(folder / "a.sheet") as sheet:
        id, tokens = sheet.study, [row.token for row in sheet.rows()]
    assert all(each in (folder / "a.html").read_text() for each in (id, *tokens))
    assert f'"saves_as":"a,{id[:6]}.marks"' in (folder / "a.html").read_text()

    def collect(mark, code):
        entries = [{"token": token, "mark": mark} for token in tokens]
        marks = {"study": id, "reader": "a", "batch": 1, "handed_in": 1, "entries": entries}
        check = zlib.crc32(json.dumps(marks, separators=(",", ":")).encode())
        saved = {"blindmark_marks": 1, "check": check, "marks": marks}
        (folder / "a.marks").write_text(json.dumps(saved))
        return cli(*command, "--collect", "a.marks", "--json", code=code)

    assert "not the open qualifying sheet" in collect("both", 2).err
    assert collect("left", 1).json["kinds"]["left"] == {"planted": 2, "caught": 2}
