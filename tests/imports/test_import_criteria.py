from pathlib import Path

import pytest

from tests.conftest import write_csv
from tests.imports.test_import_responses import stored
from tests.support.criteria import CRITERIA, frames, replies, study_of

LINES = [
    ("zebra-1", "a", "Correct", "yes"),
    ("zebra-2", "a", "faults", "None"),
    ("zebra-1", "a", "faults", "off topic"),
    ("zebra-1", "a", "helpful", "4.0"),
    ("zebra-2", "a", "correct", "No"),
    ("zebra-2", "a", "helpful", "1"),
    ("zebra-1", "a", "faults", "Made up"),
]
WIDE = [
    {"id": "zebra-1", "correct": "Yes", "helpful": "4", "faults": "off topic; made up"},
    {"id": "zebra-2", "correct": "No", "helpful": "1", "faults": "none"},
]
ANSWERS = [["Yes", "Yes", 4, ("made up", "off topic")], ["No", "No", 1, ()]]


def answers(folder):
    columns = ["mark:a", *(f"answer:{name}:a" for name in ("correct", "helpful", "faults"))]
    return frames(folder).responses[columns].astype(object).fillna("").to_numpy().tolist()


@pytest.fixture
def bring(cli, folder):
    study_of(folder, CRITERIA, replies(["zebra"], 2))

    def run(rows, *options, code=0):
        fields = ("id", "reader", "criterion", "mark")
        rows = [r if isinstance(r, dict) else dict(zip(fields, r, strict=True)) for r in rows]
        return cli("import", "marks", write_csv("in.csv", rows), *options, code=code)

    return run


def headed(form):
    return [{k if k == "id" else form.format(k): v for k, v in row.items()} for row in WIDE]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (LINES, []),
        ([row | {"Reader": "A"} for row in WIDE], []),
        (WIDE, ["--set", "reader=a"]),
        (headed("a_{}"), []),
        (headed("{} ann"), ["--marks", "a=ann"]),
        (WIDE, [f"--marks=a:{name}={name}" for name in ("correct", "helpful", "faults")]),
        ([{"id": i, "criterion": c, "a": m} for i, _, c, m in LINES], []),
    ],
)
def test_answers_come_in_from_any_layout_once(bring, folder, rows, options):
    assert bring(rows, *options).err == ""
    assert answers(folder) == ANSWERS
    assert "Added nothing" in bring(LINES).out


def test_a_later_file_adds_criteria_and_keeps_those_given(bring, folder):
    ran = bring([line for line in LINES if line[2] == "helpful"])
    assert 'no answer in 2 marks, first "correct" on row 2' in ran.err
    assert answers(folder) == [["", "", 4, ""], ["", "", 1, ""]]
    assert bring([line for line in LINES if line[2] != "helpful"]).err == ""
    bring([{"id": "zebra-1", "reader": "a", "mark": "", "note": "Hm."}])
    assert answers(folder) == ANSWERS
    assert "Both are kept" in bring([("zebra-2", "a", "helpful", "2")]).err
    assert answers(folder)[1] == ["No", "No", 2, ()]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (("helpful", "6"), '"6" is not on the scale of "helpful"'),
        (("helpful", "3.5"), "not on the scale"),
        (("faults", "rude"), '"rude" is not a tick of "faults"'),
        (("faults", "none"), 'both a tick and "none"'),
        (("correct", "No"), 'two different answers for "correct", from row 2'),
        (("helpfull", "3"), 'Did you mean "helpful"'),
    ],
)
def test_a_bad_answer_names_its_row_and_adds_nothing(bring, line, cause):
    ran = bring([*LINES, ("zebra-1", "a", *line)], code=2)
    assert "row 9: " in ran.err and cause in ran.err
    assert stored("SELECT count(*) FROM marks") == [(0,)]


def test_responses_bring_their_answers_and_an_export_gives_them_back(cli, folder):
    (folder / "study.toml").write_text(CRITERIA)
    rows = [
        a | b | {"question": f"{a['id']}?", "response": "x"}
        for a, b in zip(headed("a.{}"), headed("b.{}"), strict=True)
    ]
    cli("import", "responses", write_csv("in.csv", rows), "--marks", "a", "--marks", "b")
    cli("export", "out")
    cli("verify", "out")
    for name in ("responses", "marks"):
        cli("-C", "out", "import", name, f"{name}.csv")
    assert answers(folder) == answers(Path("out")) == ANSWERS
