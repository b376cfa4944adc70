"""The Python interface."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import blindmark
from tests.support.builders import add_marks, fill_four_options, items, make_study
from tests.support.fake_server import FakeServer
from tests.support.teams import mark, team


def test_frames_and_typed_results(four_options):
    study = blindmark.open_study(fill_four_options(four_options))
    results = study.results()
    assert isinstance(results, blindmark.Results) and results.readings["a"].pooled.pairs == 299
    responses, marks = study.responses(), study.marks()
    assert len(responses) == 389 + 391 + 160 and "response" not in study.responses(text=False)
    first = responses.iloc[0]
    assert list(first[["id", "response", "mark:a"]]) == ["r0001", "It is not violet.", "myth"]
    assert responses["correct:b"][responses["condition"] == "A"].sum() == 297
    wide = marks.pivot(index="id", columns="reader", values="mark")
    assert blindmark.agree(wide).kappa == results.agreement.kappa
    assert len(study.items()) == 44
    assert study.tables()["pooled"].set_index("Figure").loc["Pairs", "Reader b"] == 299


@pytest.mark.parametrize("method", ["results", "tables", "items", "responses", "marks"])
def test_everything_passes_the_same_gate_as_the_commands(folder, method):
    make_study(folder, items(1), [{"id": "r", "item": "q1", "response": "Amber."}])
    add_marks(folder, [{"id": "r", "reader": "a", "mark": "checked"}])
    study = blindmark.open_study()
    assert [each.marked for each in study.progress()] == [1, 0]
    with pytest.raises(blindmark.HeldBack):
        getattr(study, method)()
    getattr(blindmark.open_study(early=True), method)()
    add_marks(folder, [{"id": "r", "reader": "b", "mark": "myth"}])
    assert len(study.results().early_looks) == 1


@pytest.mark.filterwarnings("ignore:.plan.")
def test_the_manuals_examples_run(folder, capsys):
    page = (Path(__file__).parents[2] / "docs/reference/python.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out.splitlines()
    assert printed[:3] == ["0.5 0.25", "True", "0.2"]


def test_an_empty_study_gives_empty_frames(folder):
    study = blindmark.open_study(make_study(folder, items(1)))
    assert study.responses().empty and study.marks().empty


def test_a_folder_with_no_study_is_an_error(folder):
    with pytest.raises(blindmark.BlindmarkError, match=r"study\.toml"):
        blindmark.open_study(folder)


def test_importing_the_package_or_the_choice_reader_loads_no_numerical_library():
    code = (
        "import sys, blindmark.study.scans.choices; print({'numpy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_results_fit_a_screen_and_show_as_tables(four_options):
    results = blindmark.open_study(fill_four_options(four_options)).results()
    for part in (results, results.agreement, results.readings["a"]):
        lines = repr(part).splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= 100
    assert "kappa=0.975992" in repr(results.agreement)
    assert "<td>0.976</td>" in results._repr_html_()


def test_a_notebook_shows_outside_text_as_text():
    marks = pd.DataFrame({"<b>ann": ["<script>", "y"], "bob": ["y", "y"]})
    shown = blindmark.agree(marks)._repr_html_()
    assert "&lt;script&gt;" in shown and "<script>" not in shown and "<b>" not in shown


def test_frames_go_in_and_a_spreadsheet_comes_back(folder):
    bank = pd.DataFrame({"id": ["q1", "q2"], "question": ["=1+1?", "Why?"], "tags": ["Sums", ""]})
    study = blindmark.create_study("made", items=bank, readers=["ann", "bob"], seed=3)
    answers = pd.DataFrame({"key": ["q1", "q2"], "response": ["2", "No."], "ann": ["myth"] * 2})
    added = study.add_responses(answers, columns={"item": "key"}, marks=["ann"])
    assert added.marks == {"ann": 2}
    book = openpyxl.load_workbook(study.issue_sheet("bob", "bob.xlsx").path)
    cells = next(each for each in book if "mark" in [cell.value for cell in each[1]])
    column = [cell.value for cell in cells[1]].index("mark") + 1
    for row in (2, 3):
        cells.cell(row, column, "checked")
    book.save("bob.xlsx")
    assert study.collect("bob.xlsx").waiting == []
    responses = study.responses().set_index("item")
    assert responses["tags"].to_dict() == {"q1": ("sums",), "q2": ()}
    assert list(responses["mark:bob"]) == ["checked"] * 2
    assert study.items()["question"][0] == "=1+1?"


def test_a_misspelt_setting_leaves_no_study(folder):
    with pytest.raises(blindmark.BadInput, match="readers"):
        blindmark.create_study("made", raeders=["ann", "bob"])
    assert list(folder.iterdir()) == []


@pytest.mark.filterwarnings("ignore")
def test_a_whole_study_runs_inside_an_event_loop(folder, capsys):
    def answer(seen):
        return '{"mark": "checked"}' if seen.body["messages"][0]["role"] == "system" else "Amber."

    async def notebook(url, steps):
        model = {"name": "m", "model": "m", "base_url": url}
        study = blindmark.create_study(
            "made",
            items=pd.DataFrame(items(3)),
            ask=["OPEN"],
            models=[model],
            judges={"a": model, "b": model},
            on_progress=lambda *told: steps.append(told),
        )
        study.seal()
        assert study.run().to_ask == 0
        assert [study.judge(reader).marked for reader in "ab"] == [3, 3]
        study.export("out")
        return study

    steps = []
    with FakeServer(answer) as server:
        study = asyncio.run(notebook(server.url, steps))
    assert study.results().readings["a"].accuracy == 1
    assert study.verify().passed and study.verify("out").passed
    assert (3, 3) in [told[1:] for told in steps] and capsys.readouterr() == ("", "")


def test_a_team_from_its_pilot_to_a_backup(folder):
    study = blindmark.open_study(team(folder))
    study.start_pilot(4)
    for issued in study.issue_sheets("mail"):
        mark(Path(issued.path))
    assert study.collect("mail").waiting == []
    assert study.end_pilot().agreement.agreed == 4
    assert sum(study.deal(without="eve").added.values()) == 32
    with pytest.raises(blindmark.BadInput, match="no sheet format"):
        study.issue_sheets(kind="docx")
    assert blindmark.open_study(study.backup("copy").folder).progress() == study.progress()
