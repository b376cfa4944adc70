"""Files that could be read in two ways: each is read rightly, or refused with what to type."""

from pathlib import Path

import openpyxl
import pytest

import blindmark
from blindmark.errors import BadInput
from blindmark.study.bank import open_bank
from tests.conftest import write_csv
from tests.imports.test_everyday_files import saved
from tests.imports.test_import_pairs import pair, verdicts
from tests.imports.test_import_responses import stored
from tests.support.criteria import CRITERIA, PREFERENCE


@pytest.fixture
def bring(cli, folder):
    saved('rubric = "correct"', "study.toml")

    def run(table, *options, code=0, what="responses", name="in.csv"):
        path = saved(table, name) if isinstance(table, str) else write_csv(name, table)
        return cli("import", what, path, *options, code=code)

    return run


def advice(ran):
    """Without the quotes that a Windows shell needs."""
    return ran.err.replace('"', "")


def run_of(wrong, **more):
    marks = ["correct"] * 8 + ["incorrect"] * 2
    return [
        {"question": f"Q{n}?", "model": "m", "response": "Yes" if n < 8 else wrong, **more}
        | {"a": mark, "b": mark}
        for n, mark in enumerate(marks)
    ]


@pytest.mark.parametrize("more", [{}, {"epoch": 1}, {"epoch": 0}])
def test_two_runs_at_80_percent_are_80_percent(bring, more):
    marks = ("--marks", "a", "--marks", "b")
    bring(run_of("No", **more), *marks, name="one.csv")
    assert "--new-run" in bring(run_of("Never", **more), *marks, code=2).err
    assert stored("SELECT count(*) FROM attempts") == [(10,)]
    bring(run_of("Never", **more), *marks, "--new-run")
    assert "Added nothing" in bring(run_of("Never", **more), *marks, "--new-run").out
    study = blindmark.open_study()
    assert (len(study.responses()), study.responses()["correct:a"].mean()) == (20, 0.8)
    assert study.verify().passed


def test_the_same_run_adds_only_what_is_new(bring):
    bring(run_of("No"))
    assert "Added 2 responses" in bring(run_of("Never"), "--same-run").out
    assert "--new-run" in bring(run_of("No")[::-1]).err


def test_a_new_run_never_takes_an_earlier_runs_id(bring):
    bring("id,question,response\n1,A?,x")
    assert "--col id=" in bring("id,question,response\n1,A?,x\n2,B?,y", "--new-run", code=2).err


def test_two_files_with_no_model_are_not_pooled_unasked(bring):
    bring("question,response\nA?,x")
    assert "--set model=NAME" in bring("question,response\nA?,y", code=2).err


@pytest.mark.parametrize(
    ("field", "right"), [("checked_from_0", 1), ("checked_from_1", 0), ("checked_text", 0)]
)
def test_a_number_as_the_answer_is_said_to_be_a_place_or_a_text(cli, bring, field, right):
    line = '{"question": "1+2?", "choices": ["1","2","3","4"], "answer": 2, "response": "C"}'
    assert f"--col {field}=answer" in advice(bring(line, name="in.jsonl", code=2))
    bring(line, "--col", f"{field}=answer", name="in.jsonl")
    assert cli("stats", "--json").json["conditions"]["CHOICE"]["correct"] == right


@pytest.mark.parametrize(
    ("options", "header", "cell", "checked"),
    [
        ("Rome,Paris", "answer", "1", None),
        ("Rome,Paris", "answer", "Oslo", None),
        ("B,A", "answer", "A", None),
        ("Rome,Paris", "checked_from_0", "2", None),
        ("Rome,Paris", "checked_from_0", "1.0", "Paris"),
        ("Rome,Paris", "checked_from_1", "1", "Rome"),
        ("B,A", "checked_letter", "A", "B"),
        ("41,42", "answer", "42", "42"),
    ],
)
def test_an_items_file_names_one_option(folder, options, header, cell, checked):
    path = saved(f"question,option_1,option_2,{header}\nWhich?,{options},{cell}")
    if checked:
        assert open_bank(path).items[0].checked == checked
    else:
        with pytest.raises(BadInput, match="row 2"):
            open_bank(path)


def test_merged_cells_fill_their_rows(cli, bring):
    book = openpyxl.Workbook()
    for row in (["Answers"], ["model", "question", "response"]):
        book.active.append(row)
    for model, question in (("big", "A?"), (None, "B?"), ("small", "A?"), (None, "B?")):
        book.active.append([model, question, "x"])
    for cells in ("A1:C1", "A3:A4", "A5:A7"):
        book.active.merge_cells(cells)
    book.save("in.xlsx")
    cli("import", "responses", "in.xlsx")
    assert stored("SELECT model FROM attempts ORDER BY pk") == [("big",)] * 2 + [("small",)] * 2
    book.copy_worksheet(book.active)
    book.save("in.xlsx")
    assert "--worksheet" in cli("import", "responses", "in.xlsx", code=2).err


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("id,model,question,response\n1,m,A?,x\n2,,A?,y\n3,,A?,z", "given in others: 3, 4"),
        ("condition,question,response\nkind,A?,x\n,B?,y", "condition is blank in 1 row"),
        ("model,question,response\nm,A?,x\nM,A?,y", '"M" and "m" both answer'),
        ("model,question,response\nm,B?,x\nM,A?,x\nm,A?,y", '"M" and "m" both answer'),
        ("question,text,gold,model,answer\nA?,p,x,m,y", "response=text or --col response=answer"),
        ("question,text,answer\nA?,p,x", "response=text or --col response=answer"),
        ("question,answer,gpt4\nA?,Fat,Water", "response=answer or --col response=gpt4"),
        ("question,output,completion\nA?,x,y", "--col response=output"),
        ("problem,prompt,response\nA?,Say A.,x", "--col question=prompt"),
        ("question,response\nA?,#NAME?", "--literal"),
        ("question,response\nIs Polish?,x\nis polish?,y", "only in letter case"),
        ("question,response,tags\nA?,x,short\nA?,y,long", "other tags"),
        ("question,option_1,option_2,response\nA?,x,y,1", "no option is the checked answer"),
    ],
)
def test_a_doubt_refuses_the_file(bring, table, said):
    assert said.replace('"', "") in advice(bring(table, code=2))
    assert stored("SELECT count(*) FROM attempts") == [(0,)]


@pytest.mark.parametrize(
    ("table", "options", "texts"),
    [
        ("question,text,gold,model,answer\nA?,p,x,m,y", ("--col", "response=answer"), ["y"]),
        ("question,answer,cost\nA?,y,0.1", (), ["y"]),
        ("question,answer,topic\nA?,y,food", ("--keep", "topic"), ["y"]),
        ("question,response\nA?,NaN", ("--literal",), ["NaN"]),
        ("question,response\nWhat's it?,x\nWhat’s it?,y", (), ["x", "y"]),
    ],
)
def test_one_item_and_its_responses(bring, table, options, texts):
    assert bring(table, *options, "--json").json["items"] == 1
    assert [text for (text,) in stored("SELECT text FROM attempts ORDER BY pk")] == texts


def test_a_sealed_tag_is_never_dropped(bring):
    saved("id,question\nq1,A?", "items.csv")
    assert "as sealed" in bring("item,response,tags\nq1,x,sealed", code=2).err


def test_alpacas_columns_are_used_and_a_late_instruction_is_not_dropped(bring):
    assert bring("instruction,input,output\nSay.,A,x\nAdd.,B,y", "--json").json["ignored"] == []
    rows = "".join(f"Say.,{n},x\n" for n in range(1000))
    assert "row 1002" in bring(f"instruction,input,output\n{rows}Add.,B,y", code=2).err


def test_two_columns_of_marks_are_not_guessed_between(bring):
    bring("id,question,response\n1,A?,x")
    table = "id,reader,label,rating,text,answer\n1,a,correct,5,p,x"
    assert "--col mark=rating" in advice(bring(table, what="marks", code=2))
    assert "1 mark by a" in bring(table, "--col", "mark=label", what="marks").out


def test_a_mark_is_renamed_only_where_the_new_name_fits(bring):
    saved(CRITERIA, "study.toml")
    bring("id,question,response\n1,A?,x")
    table = "id,a correct,a helpful,b correct,b helpful\n1,1,1,No,2"
    assert "Yse" in bring(table, "--rename-mark", "1=Yse", what="marks", code=2).err
    bring(table, "--rename-mark", "1=Yes", what="marks")
    marks = blindmark.open_study().marks()
    assert list(marks["mark"][marks["reader"] == "a"]) == ["Yes", "1"]


def test_numbered_readers_are_no_twins(bring):
    saved(f'{PREFERENCE}readers = ["annotator1", "annotator2"]', "study.toml")
    rows = [pair("x", "y", annotator1="a", annotator2="b")]
    assert "annotator2" in bring(rows, "--json", what="pairs").json["ignored"]
    bring(rows, "--marks", "annotator1", "--marks", "annotator2", what="pairs")
    assert list(blindmark.open_study().marks()["mark"]) == ["a", "b"]


@pytest.mark.parametrize("what", ["pairs", "marks"])
def test_a_winner_by_name(bring, folder, what):
    saved(PREFERENCE, "study.toml")
    rows = [pair("x", "y", a="X", b="y"), pair("z", "x", a="x", b="tie")]
    bring(rows, what="pairs")
    marks = ("--marks", "a", "--marks", "b")
    assert "neither" in bring([rows[0] | {"a": "z"}], *marks, what=what, code=2).err
    assert "ambiguous" in bring(rows, *marks, "--rename-mark", "x=a", what=what, code=2).err
    bring([pair("y", "x", a="X", b="y"), rows[1]], *marks, what=what)
    assert verdicts(folder) == [["x", "y", "a", "b"], ["z", "x", "b", "tie"]]


def test_a_model_with_a_sides_name(bring, folder):
    saved(PREFERENCE, "study.toml")
    rows, marks = [pair("B", "A", a="A", b="tie")], ("--marks", "a", "--marks", "b")
    assert "ambiguous" in bring(rows, *marks, what="pairs", code=2).err
    bring(rows, *marks, "--rename-mark", "A=response_a", what="pairs")
    assert verdicts(folder) == [["B", "A", "a", "tie"]]


def test_empty_sides_and_empty_marks_hold_nothing_back(cli, bring):
    saved(f'{PREFERENCE}readers = ["a", "b", "c", "d"]\nleave_out = ["empty"]', "study.toml")
    empty = {"question": "How?", "response_b": "", "mark": "a"}
    rows = [pair("x", "y", reader=r, mark=m) for r, m in (("a", "a"), ("b", "b"), ("c", ""))]
    rows += [pair("x", "z", reader="a", **empty), pair("y", "z", reader="d", **empty)]
    assert "2 marks left out" in bring(rows, what="pairs").err
    assert len(blindmark.open_study().pairs()) == 1
    cli("stats")
    cli("export", "out")
    cli("verify", "out")


def test_an_empty_mark_hands_in_and_an_empty_column_does_not(cli, bring):
    bring("id,question,response\n1,A?,x")
    bring("id,a,b\n1,correct,", what="marks")
    cli("stats", code=1)
    bring("id,reader,mark\n1,b,", what="marks")
    cli("stats")
    cli("verify")


@pytest.mark.parametrize(
    ("ann", "bob"),
    [
        ("0.5 1 2", "0,5 1.0 +2"),
        ("0.5 1", "0.50 1"),
        ("0,50 1 2", "5.0E-01 1 02"),
        ("True False TRUE", "1 0 yes"),
    ],
)
def test_agree_matches_marks_by_value(cli, folder, ann, bob):
    rows = [{"ann": a, "bob": b} for a, b in zip(ann.split(), bob.split(), strict=True)]
    assert cli("agree", write_csv("t.csv", rows), "ann", "bob", "--json").json["kappa"] == 1
    assert blindmark.agree(rows).kappa == 1


def test_agree_keeps_no_apart_from_a_nought_that_is_no_mark():
    marks = {"ann": ["Yes", "No", 0], "bob": ["Yes", "No", "No"]}
    with pytest.warns(match="1 cell read as no mark"):
        assert blindmark.agree(marks, missing=[0]).n == 2


@pytest.mark.parametrize("ids", ["", '"{""ImportId"":""startDate""}",x,x\n'])
def test_agree_skips_qualtrics_further_headers(cli, folder, ids):
    path = saved(f"StartDate,Q1,Q2\nStart Date,Is it right?,And this?\n{ids}1,y,y\n2,n,n")
    found = cli("agree", path, "Q1", "Q2", "--json").json
    assert (found["n"], found["marks"]) == (2, ["n", "y"])


def test_agree_counts_no_row_twice(cli, folder):
    assert "row 4" in cli("agree", saved("id,a,b\n1,x,x\n2,y,x\n1,x,x"), "a", "b", code=2).err


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('title\xa0= "x"', "no-break space"),
        ('\xa0\xa0title = "x"', "no-break space"),
        ('readers = ["a",\xa0"b"]', "no-break space"),
        ('rubric = "myth\xa0"', "no-break space"),
        ("title = “x”", "left double quotation mark"),
    ],
)
def test_an_odd_character_in_the_study_file_is_named(cli, folder, line, named):
    Path("study.toml").write_text(f"seed = 1\n{line}\n")
    assert named in cli("status", code=2).err


def test_python_takes_plain_lists_and_names_a_misspelt_option(folder):
    study = blindmark.create_study(folder, items=[{"id": 1, "question": "A?"}])
    rows = [{"item": 1, "response": "x", "topic": "t"}, {"item": 1, "response": 7}]
    assert study.add_responses(rows, keep="topic").kept == {"topic": 1}
    assert study.add_responses(rows[:1], new_run=True).attempts == {"ok": 1}
    assert stored("SELECT text FROM attempts ORDER BY pk") == [("x",), ("7",), ("x",)]
    with pytest.raises(BadInput, match='Did you mean "marks"'):
        study.add_responses(rows, mark=["a"])
    with pytest.raises(BadInput, match='Did you mean "gap"'):
        study.power(gaps=0.1)
    with pytest.raises(BadInput, match="not a table"):
        study.add_responses(["x"])
