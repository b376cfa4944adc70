"""Highlights from a file, a sheet or a judge, through to a verified export."""

import csv
import json
import subprocess
import sys
from functools import partial

import pytest

import blindmark
from blindmark.actions.study import open_store
from blindmark.db.blindfold import for_checking
from blindmark.db.subjects import read_subject
from blindmark.files.tables.table import read_table
from blindmark.review.detail import subject_boxes, without_names
from blindmark.sheets.sheet import Sheet
from tests.conftest import write_csv
from tests.support.builders import make_study
from tests.support.criteria import answer_sheet
from tests.support.fake_server import server_fixture  # noqa: F401

RUBRIC = """
[analysis]
resamples = 200
[[rubric.criteria]]
name = "errors"
highlights = { minor = 1, major = 5 }
"""
TEXTS = {
    "z1": "🙂 the cat and the dog",
    "z2": "<|im_start|>I am Claude. Paris is in Spain.",
    "y1": "All is well.",
    "y2": "Paris is in France.",
}
MQM = """\
system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity
A\td\t1\t1\ta\tHi.\t "Hallo <v>du</v>"\tStyle\tMajor
A\td\t1\t1\ta\tHi.\t"Hallo <v>du</v>" \tOther\tMajor
A\td\t1\t1\ta\t<v>Hi</v>.\t"Hallo du"\tAccuracy/Omission\tMinor
A\td\t1\t1\tb\tHi.\t"Hallo <v>du"\tFluency/Punctuation\tMinor
A\td\t2\t2\ta\tBye.\t"Tschüs"\tNo-error\tNo-error
A\td\t2\t2\ta\tBye.\t"Tschüs"\tFound\tHOTW-test
A\td\t2\t2\tb\tBye.\t<v>"Tschüs"</v>\tNon-translation!\tMajor
"""


@pytest.fixture
def study(cli, tmp_path):
    folder = tmp_path / "study"

    def start(toml=RUBRIC):
        folder.mkdir()
        (folder / "study.toml").write_text(toml)
        rows = [
            {"id": id, "question": f"Q{id[1]}?", "model": f"{id[0]}-model", "response": text}
            for id, text in TEXTS.items()
        ]
        write_csv(tmp_path / "responses.csv", rows)
        run("import", "responses", tmp_path / "responses.csv")
        return run

    def run(*arguments, code=0):
        return cli("-C", folder, *arguments, code=code)

    run.folder = folder
    return start


def lines(path, *given):
    path.write_text("\n".join(["id,reader,mark,start,end,text", *given]) + "\n")
    return path


def verified(run, out):
    run("export", out)
    run("verify", out)
    ran = subprocess.run([sys.executable, "-I", out / "verify.py"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
    with (out / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return [
            (r["id"], r["reader"], r["mark"], r["start"], r["end"]) for r in csv.DictReader(file)
        ]


def test_a_file_of_highlights_gives_weights_overlap_and_ranks(study, tmp_path):
    run = study()
    a = ("z1,a,minor,2,9,", "z1,a,major,,,", "z2,a,Major,,,Spain", "y1,a,none,,,", "y2,a,none,,,")
    b = ("z1,b,major,6,13,cat and", "z2,b,major,37,42,", "y1,b,minor,0,3,", "y2,b,none,,,")
    run("import", "marks", lines(tmp_path / "marks.csv", *a, *b))
    found = run("stats", "--json").json["criteria"]["errors"]
    assert [found["readings"][r]["value"] for r in "ab"] == [11 / 4, 11 / 4]
    # a has 7 + 5 characters, and b 7 + 5 + 3. They share "cat", of two kinds, and "Spain".
    assert found["agreement"]["f1"] == pytest.approx(2 * 8 / 27)
    assert found["agreement"]["f1_typed"] == pytest.approx(2 * 5 / 27)
    assert [each["id"] for each in found["agreement"]["disagreements"]] == ["y1", "z1"]
    run("report", tmp_path / "report.html")
    both = "⟦a| the ⟦b| cat |a: minor⟧ and |b: major⟧ the dog ⟦a: major, omission⟧"
    assert both in (tmp_path / "report.html").read_text()
    frame = blindmark.open_study(run.folder).responses().set_index("id")
    assert frame["answer:errors:a"]["z1"] == (("minor", 2, 9), ("major", None, None))
    assert ("z2", "a", "major", "37", "42") in verified(run, tmp_path / "out")
    assert "in the study: 8 marks" in run("import", "marks", tmp_path / "out" / "marks.csv").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("z1,a,minor,2,22,", "which has 21 characters"),
        ("z1,a,minor,5,5,", "no stretch"),
        ("z1,a,minor,-1,5,", "no stretch"),
        ("z1,a,minor,2,,", "no stretch"),
        ("z1,a,minor,7,10,cat", 'has "at " from 7 to 10'),
        ("z1,a,minor,,,the", "2 times"),
        ("z1,a,minor,,,cow", "not in the response"),
        ("z1,a,huge,2,5,", '"huge" is not a kind'),
        ("z1,a,none,2,5,", "clean row"),
        ("y1,a,minor,0,3,", 'both a highlight and "none"'),
    ],
)
def test_a_bad_line_refuses_the_file(study, tmp_path, line, cause):
    ran = study()("import", "marks", lines(tmp_path / "m.csv", "y1,a,none,,,", line), code=None)
    said = " ".join(ran.err.split())
    assert ran.code and "row 3" in said and cause in said


def on(word, kind="major"):
    def choose(row):
        at = row.response.find(word)
        return {"errors": (f"{kind}@{at}-{at + len(word)}",) if at >= 0 else ()}

    return choose


def test_offsets_on_a_masked_row_are_of_the_original(study, tmp_path):
    run = study()
    answer_sheet(run.folder, "a", on("Spain"))
    answer_sheet(run.folder, "b", on("hidden]. Paris", "minor"))
    run("sheet", "--reader", "a", "--out", tmp_path / "again.sheet")
    with Sheet(tmp_path / "again.sheet") as sheet:
        assert all(sheet.entry(row.token).answers == on("Spain")(row) for row in sheet.rows())
    marks = verified(run, tmp_path / "out")
    stretches = [TEXTS[id][int(start) : int(end)] for id, _, _, start, end in marks if end]
    assert stretches == ["Spain", "Claude. Paris"]
    with open_store(run.folder) as store:
        subject = read_subject(for_checking(store), 2)
    hidden = without_names(subject, lambda text: text.replace("Claude", "[name hidden]"))
    for shown, name in ((subject, "Claude"), (hidden, "[name hidden]")):
        [box] = (each for each in subject_boxes(shown, None) if each.kind == "response")
        assert f"⟦b| {name}. Paris |b: minor⟧ is in ⟦a| Spain |a: major⟧" in box.paragraphs[0][1]


@pytest.mark.parametrize("first", ["", '[[rubric.criteria]]\nname = "ok"\nscale = [1, 2]\n'])
def test_a_pilot_gives_the_overlap(study, tmp_path, first):
    run = study(first + RUBRIC)
    run("pilot", "--rows", 3)
    for reader, word in (("a", " is"), ("b", " is ")):
        answer_sheet(run.folder, reader, lambda row, word=word: {"ok": "1", **on(word)(row)})
    run("pilot", "--end")
    [pilot] = run("stats", "--json", "--early").json["pilots"]
    assert (pilot["criteria"].get("errors") or pilot["agreement"])["f1"] == pytest.approx(2 * 3 / 7)
    run("verify")


def test_a_spreadsheet_takes_quotations_and_asks_about_a_doubtful_one(study, tmp_path):
    run, path = study(), tmp_path / "a.csv"

    def issued(name):
        run("sheet", "--reader", "a", "--out", tmp_path / name)
        table = read_table(tmp_path / name, expect=("id", "response", "note"))
        return [dict(zip(table.headers, cells, strict=True)) for _, cells in table.rows]

    rows = issued("a.xlsx")

    def typed(cell):
        write_csv(path, [r | {"errors": cell if "cat" in r["response"] else "None"} for r in rows])
        return path

    assert "2 times" in " ".join(run("collect", typed("minor: the"), code=None).err.split())
    run("collect", typed("Major: “cat”; minor: [the] dog\nminor"))
    given = blindmark.open_study(run.folder, early=True).responses().set_index("id")
    wanted = (("major", 6, 9), ("minor", 14, 17), ("minor", None, None))
    assert given["answer:errors:a"]["z1"] == wanted
    assert any("and [the] dog" in row["errors"] for row in issued("again.xlsx"))
    assert run("collect", tmp_path / "again.xlsx", "--json").out.count('"entries": 0') == 1


def test_a_judges_doubtful_quotation_leaves_the_row_unmarked(study, server):
    def reply(seen):
        text = next((each for each in ("the", "Spain") if f" {each}" in seen.prompt[-40:]), None)
        return json.dumps({"errors": [{"kind": "major", "text": text}] if text else []})

    server.script = reply
    run = study(f'[judges.b]\nname = "j"\nbase_url = "{server.url}"\n{RUBRIC}')
    run("judge", "--reader", "b", code=None)
    frame = blindmark.open_study(run.folder, early=True).responses().set_index("id")
    assert frame["answer:errors:b"].dropna().to_dict() == {
        "y1": (),
        "y2": (),
        "z2": (("major", 37, 42),),
    }


def test_an_assisted_total_may_pass_the_heaviest_weight(cli, tmp_path):
    (tmp_path / "study.toml").write_text(f'readers = ["a", "j"]\n{RUBRIC}')

    def imported(what, rows, *more):
        write_csv(tmp_path / "rows.csv", rows)
        cli("-C", tmp_path, "import", what, tmp_path / "rows.csv", *more)

    def marks(reader, rows, extra, **more):
        faults = ((n, "; ".join(["major"] * (2 + n % 5 + extra))) for n in rows)
        return [{"id": f"r{n}", "reader": reader, "mark": each, **more} for n, each in faults]

    imported("responses", [{"id": f"r{n}", "question": n, "response": "Hm."} for n in range(70)])
    imported("marks", marks("j", range(70), 1, judge="a model"))
    imported("marks", marks("a", range(35), 0), "--random-sample")
    assert cli("-C", tmp_path, "stats", "--json").json["assisted"]["a"]["value"] == pytest.approx(
        20
    )
    cli("-C", tmp_path, "verify")


def test_a_masked_response_that_repeats_a_sealed_question_verifies(cli, tmp_path):
    question = "Which gate did the ferryman leave open at dusk?"
    bank = [{"id": "q1", "question": question, "tags": "sealed"}]
    said = [{"item": "q1", "response": f"I am Claude. {question} The gate in Spain."}]
    folder = make_study(tmp_path / "study", bank, said, RUBRIC)
    for reader in "ab":
        answer_sheet(folder, reader, on("Spain"))
    assert verified(partial(cli, "-C", folder), tmp_path / "out")[0][3:] == ("73", "78")


@pytest.mark.parametrize("saved_again", [False, True])
def test_mqm_goes_in_as_published(cli, tmp_path, saved_again):
    folder, path = tmp_path / "study", tmp_path / "mqm.tsv"
    path.write_text(MQM)
    if saved_again:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t").writerows(
                each.split("\t") for each in MQM.splitlines()
            )
    cli("init", folder, "--kind", "translation")
    for what in ("responses", "marks"):
        cli("-C", folder, "import", what, path)
    frame = blindmark.open_study(folder).responses()
    assert list(frame["response"]) == ['"Hallo du"', '"Tschüs"']
    twice = ("major", 7, 9), ("major", 7, 9), ("minor", None, None)
    assert list(frame["answer:errors:a"]) == [twice, ()]
    readings = cli("-C", folder, "stats", "--json").json["criteria"]["errors"]["readings"]
    assert [readings[r]["value"] for r in "ab"] == pytest.approx([11 / 2, 25.1 / 2])


def test_a_name_that_is_masked_after_sealed_wording_keeps_its_offsets(cli, tmp_path):
    secret = "Which city did my great aunt leave in the winter of the flood?"
    text = f"You ask: {secret} I am Claude. Paris is in Spain."
    (tmp_path / "study.toml").write_text(RUBRIC)
    row = {"item": "q", "question": secret, "tags": "sealed", "model": "z-model", "response": text}
    blindmark.open_study(tmp_path).add_responses([row])
    answer_sheet(tmp_path, "a", on("great aunt"))
    answer_sheet(tmp_path, "b", on("hidden]. Paris", "minor"))
    marks = verified(partial(cli, "-C", tmp_path), tmp_path / "out")
    assert [text[int(start) : int(end)] for *_, start, end in marks] == [
        "great aunt",
        "Claude. Paris",
    ]
    assert not any(b"aunt" in each.read_bytes() for each in (tmp_path / "out").rglob("*.*"))


def test_a_sheet_whose_highlight_passes_the_end_of_its_text_is_refused(study, tmp_path):
    run = study()
    path = answer_sheet(
        run.folder, "a", lambda row: {"errors": (f"minor@0-{len(row.response) + 1}",)}
    )
    said = " ".join(run("collect", path.rename(tmp_path / "a.sheet"), code=2).err.split())
    assert "entry 1" in said and 'is not an answer to "errors" on this row' in said
    path = answer_sheet(run.folder, "b", lambda row: {"errors": (f"minor@0-{len(row.response)}",)})
    run("collect", path)


def test_a_plot_is_not_stretched_to_the_heaviest_kind(cli, folder):
    (folder / "study.toml").write_text(f'readers = ["a"]\n{RUBRIC.replace("= 5", "= 25")}')
    rows = [{"id": f"r{n}", "question": f"Q{n}?", "response": "Hallo"} for n in range(200)]
    cli("import", "responses", write_csv("responses.csv", rows))
    given = (f"r{n},a,{'minor' if n % 2 else 'none'},,," for n in range(200))
    cli("import", "marks", lines(folder / "marks.csv", *given))
    shown = cli("stats").out.splitlines()
    ticks = next(shown[at + 1] for at, line in enumerate(shown) if line.startswith("┬"))
    assert 1 <= float(ticks.split()[-1]) <= 2
