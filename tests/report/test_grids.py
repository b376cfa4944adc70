import csv
import inspect
import json
from dataclasses import is_dataclass

import pytest

import blindmark
from tests.report.test_paper import compiled, needs_latex, text_of

MODELS = ["gpt-4o-2024-08-06", "claude-3.5-sonnet", "meta-llama/Llama-3.1-70B", "m_4", "m5"]
MARKS = [{"name": "ok", "correct": True}, {"name": "bad"}]


def typed_study(folder, types, readers=("ann", "bob"), **options):
    """Model m is right on the first m of each type's four questions. m5 lacks the very last."""
    rows = [
        {"item": f"{t}-{q}", "question": f"Why {t}-{q}?", "model": model, "response": "So."}
        | {"type": f"Myths and tales {t}", "tags": "even" if t % 2 == 0 else "odd"}
        | dict.fromkeys(readers, "ok" if q < m else "bad")
        for t in range(types)
        for q in range(4)
        for m, model in enumerate(MODELS)
    ][:-1]
    study = blindmark.create_study(
        folder, readers=list(readers), rubric={"marks": MARKS}, analysis={"resamples": 200}
    )
    study.add_responses(rows, marks=list(readers), keep=["type"], **options)
    return study


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_two_breakdowns_are_a_grid_to_read_and_long_as_data(cli, folder):
    study = typed_study(folder, 6)
    text = " ".join(cli("table", "--by", "type", "model", "--out", "t.md").out.split())
    assert "tales 0 4 25.0 0.0 100.0 75.0 50.0" in text
    assert "n=3" in text
    assert (folder / "t.md").read_text(encoding="utf-8").count("| Myths") == 6
    frame = study.table(["type", "model"], out=folder / "t.csv").to_frame()
    assert len(rows_of(folder / "t.csv")) == 30
    assert len(frame) == 30 * 3
    own = frame[(frame["model"] == "m_4") & (frame["reading"] == "ann")]
    assert (set(own["value"]), set(own["n"]), set(own["asked"])) == ({0.75}, {4}, {4})


@needs_latex
def test_eighteen_types_by_five_models_fit_one_float_with_their_limits(folder):
    typed_study(folder, 18).table(["model", "type"], out=folder / "t.tex")
    assert (folder / "t.tex").read_text(encoding="utf-8").count(r"\caption") == 1
    for layout in ("twocolumn", "onecolumn"):
        text = compiled(folder, "t", layout=layout)
        assert "tales 17 4 25.0 0.0 100.0 75.0 50.0" in text
        assert "blindmark did not witness their blindness" in text


def test_where_narrows_and_says_what_it_leaves_out(cli, folder):
    study = typed_study(folder, 3, readers=("ann", "bob", "cy"))
    ran = cli(
        "table", "--where", "Tag=EVEN", "--where", "model=m5", "--where", "model=m_4", "--json"
    )
    found = json.loads(ran.out)
    assert found["where"] == {"tag": ["even"], "model": ["m5", "m_4"]}
    assert [(c["average"]["total"], c["asked"]) for c in found["cells"]] == [(7, 7), (6, 8)]
    assert "leaves out 44 of 59 answers" in " ".join(found["notes"])
    study.versus("m_4", MODELS[1], where={"type": "Myths and tales 1"}, out=folder / "v.csv")
    [row] = rows_of(folder / "v.csv")
    assert (row["questions:average"], row["gap:average"]) == ("4", "0.5")
    assert row["where"] == "type is Myths and tales 1"
    assert float(row["other_readers_low:average"]) < 0.5 < float(row["other_readers_high:average"])
    assert "even" in cli("table", "--where", "tag=evn", code=2).err
    assert 'no "colour"' in cli("versus", "--where", "colour=red", code=2).err
    assert "a name and a value" in cli("table", "--where", "even", code=2).err
    with pytest.raises(blindmark.BadInput, match="has no answer whose"):
        study.table(where={"tag": "odd", "type": "Myths and tales 0"})


def test_several_criteria_are_one_table_which_verifies(cli, folder):
    criteria = [
        {"name": "sound", "marks": MARKS},
        {"name": "clear", "scale": [1, 5]},
        {"name": "tone", "marks": [{"name": "warm"}, {"name": "cold"}]},
    ]
    study = blindmark.create_study(folder, readers=["ann"], rubric={"criteria": criteria})
    said = {"a": ("ok", 5, "cold"), "b": ("bad", 2, "warm")}
    asks = [{"id": f"{m}{q}", "question": f"Q{q}", "model": m} for m in said for q in range(3)]
    study.add_responses([{**ask, "response": ask["id"]} for ask in asks])
    study.add_marks([
        {"id": ask["id"], "reader": "ann", "criterion": each["name"], "mark": mark}
        for ask in asks
        for each, mark in zip(criteria, said[ask["model"]], strict=True)
    ])  # fmt: skip
    text = " ".join(cli("table", "--out", "t.csv").out.split())
    assert "a 3 100.0 5.00 0.0" in text and "b 3 0.0 2.00 100.0" in text
    assert [float(row["value:average"]) for row in rows_of(folder / "t.csv")] == [1, 0, 5, 2, 0, 1]
    assert not study.table(criterion="clear").other_criteria
    assert "Each criterion by model" in study.report(folder / "r.md").read_text(encoding="utf-8")
    assert study.verify().passed
    frame = study.results().to_frame().set_index("path")
    row = frame.loc["other_criteria.clear.cells.1.average.value"]
    assert (row["of"], row["value"]) == ("b", 2)


@needs_latex
def test_a_plot_says_whose_marks_are_a_models(folder):
    study = typed_study(folder, 1, judges={"bob": "judge-1"})
    study.table(out=folder / "t.pdf")
    assert "The marks of bob are model-labelled." in text_of(folder / "t.pdf")


def test_every_result_has_a_frame():
    methods = inspect.getmembers(blindmark.OpenStudy, inspect.isfunction)
    kinds = [inspect.signature(method).return_annotation for _, method in methods]
    results = [kind for kind in kinds if is_dataclass(kind)]
    assert len(results) > 15
    assert [kind for kind in results if not hasattr(kind, "to_frame")] == []
    frame = blindmark.agree({"ann": list("xxyy"), "bob": list("xyyy")}).to_frame()
    row = frame.set_index("path").loc["pairs.0.kappa"]
    assert (row["of"], row["value"]) == ("ann, bob", 0.5)
