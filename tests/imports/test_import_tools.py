import copy
import gzip
import json
import sys

import pandas as pd
import pytest

from tests.conftest import DATA, write_csv
from tests.imports.test_import_responses import stored
from tests.support.tool_samples import (
    BATCH_INPUT,
    BATCH_OUTPUT,
    DOCCANO,
    HELM,
    INSPECT,
    LABEL_STUDIO,
    MT_ANSWERS,
    MT_QUESTIONS,
    POTATO,
    lm_eval_line,
    write_eval,
    write_json,
)

MARKS = "SELECT id, reader, mark, note FROM marks JOIN attempts ON attempts.pk = attempt"
READERS = ("--rename-reader", "2=a", "--rename-reader", "3=b")
FIRST_TASK = [("r1", "a", "checked", None), ("r1", "b", "myth", "Unsure")]
# What promptfoo 0.121 wrote for its echo provider and a failing one, less the keys we do not read.
PROMPTFOO = DATA / "promptfoo-3.json"


@pytest.fixture(autouse=True)
def study(folder):
    (folder / "study.toml").write_text("")


def questions():
    return [
        (i["question"], i["checked"])
        for (b,) in stored("SELECT body FROM items")
        for i in [json.loads(b)]
    ]


@pytest.mark.parametrize("kind", ["json", "deflate", "zstd"])
def test_inspect(cli, folder, kind):
    path = folder / "log"
    write_json(path, INSPECT) if kind == "json" else write_eval(path, INSPECT, kind == "zstd")
    ran = cli("import", "responses", path)
    assert "from Inspect AI" in ran.out and 'status is "error"' in ran.err
    assert stored("SELECT item, model, repetition, status, text, options FROM attempts") == [
        ("colours/1", "lab/m", 1, "ok", "Amber.", None),
        ("colours/1", "lab/m", 2, "ok", "Violet.", None),
        ("colours/2", "lab/m", 1, "failed", None, None),
        ("colours/2", "lab/m", 2, "cut_off", "It is", None),
        ("colours/3", "lab/m", 1, "ok", "ANSWER: B", '["red", "amber"]'),
    ]
    assert questions() == [(f"Colour {n}?", "amber") for n in (1, 2, 3)]


def test_a_tools_scores_are_a_model_readers_marks(cli, folder):
    command = ("import", "responses", write_json(folder / "log.json", INSPECT))
    assert "--rename-mark" in cli(*command, "--marks", "b=score.match", code=2).err
    cli(*command, "--marks", "b=score.match", "--rename-mark", "incorrect=other")
    assert stored("SELECT mark, judge FROM marks") == [
        *(("checked", "Inspect AI match"), ("other", "Inspect AI match"))
    ]


@pytest.mark.parametrize("start", ["samples_my_task", "results"])
def test_lm_eval(cli, folder, start):
    date = "2026-01-21T03-44-18.458309"
    lines = [lm_eval_line(0, [[" Amber."]], name) for name in ("strict", "loose")]
    write_json(folder / f"samples_my_task_{date}.jsonl", [*lines, lm_eval_line(1, [["x", "y"]])])
    results = {"results": {}, "configs": {}, "n-shot": {}, "model_name": "lab/m"}
    write_json(folder / f"results_{date}.json", results)
    [path] = folder.glob(f"{start}_*")
    cli("import", "responses", path, "--marks", "a=score.exact_match,loose")
    assert stored("SELECT item, model, repetition, text FROM attempts") == [
        ("my_task/0", "lab/m", 1, " Amber."),
        ("my_task/1", "lab/m", 1, "x"),
        ("my_task/1", "lab/m", 2, "y"),
    ]
    assert questions()[0] == ("Colour 0?", "amber")
    assert stored("SELECT attempt, mark FROM marks") == [(1, "checked")]


def test_likelihoods_are_not_responses(cli, folder):
    path = write_json(
        folder / "s.jsonl", [lm_eval_line(0, [[["-1.2", "False"]], [["-3", "False"]]])]
    )
    assert "scored by likelihood" in cli("import", "responses", path, code=2).err


def test_promptfoo_tells_a_failed_assertion_from_a_failed_ask(cli, folder):
    cli("import", "responses", PROMPTFOO)
    assert stored(
        "SELECT model, status, count(*), max(repetition) FROM attempts GROUP BY 1, 2"
    ) == [
        ("echo", "ok", 8, 2),
        ("flaky", "failed", 4, 2),
        ("flaky", "ok", 4, 2),
    ]
    assert stored("SELECT DISTINCT condition FROM attempts ORDER BY 1") == [
        ("brief",),
        ("prompt 1",),
    ]
    assert questions() == [("Is sample 1 amber?", "amber"), ("Is sample 2 violet?", "No")]
    lines = json.loads(PROMPTFOO.read_text())["results"]["results"][::-1]
    assert "Added nothing" in cli("import", "responses", write_json(folder / "o.jsonl", lines)).out


def test_promptfoo_schema_1(cli, folder):
    result = {
        "prompt": {"raw": "In French: hello", "display": "In {{language}}: {{body}}"},
        "vars": {"language": "French", "body": "hello"},
        "response": {"output": "bonjour"},
        "success": True,
    }
    path = write_json(folder / "o.json", {"version": 1, "results": [result], "stats": {}})
    cli("import", "responses", path)
    assert questions() == [("In French: hello", "")]
    assert stored("SELECT text FROM attempts") == [("bonjour",)]


@pytest.fixture
def export(cli, folder):
    path = write_json(folder / "export.json", LABEL_STUDIO)
    assert cli("import", "responses", path, "--json").json["attempts"] == {"ok": 3}
    return path


def test_label_studio_counts_skips_and_leaves_out_an_overwritten_mark(cli, export):
    ran = cli("import", "marks", export, *READERS)
    assert "skipped 1 task" in ran.err and "reader 3 overwrote reader 2 on task 402 (r2)" in ran.err
    assert stored(MARKS) == [*FIRST_TASK, ("r2", "b", "myth", None)]


def test_label_studios_own_ids_are_not_trusted(cli, export):
    row = {"id": 401, "question": "Colour 2?", "response": "Reply 2", "mark": "myth"}
    flat = [{**row, "annotator": 3, "annotation_id": 1, "lead_time": 1.5}]
    cli("import", "marks", write_json(export, flat), *READERS)
    assert stored(MARKS) == [("r2", "b", "myth", None)]


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_potato(cli, folder, export, kind):
    flat = [
        {"instance_id": line["instance_id"], "user_id": line["user_id"]}
        | {f"{s}.{k}": v for s, labels in line["labels"].items() for k, v in labels.items()}
        for line in POTATO
    ]
    path = write_csv("p.csv", flat) if kind == "csv" else write_json(folder / "p.jsonl", POTATO)
    assert "skipped 1 task" in cli("import", "marks", path).err
    assert stored(MARKS) == FIRST_TASK


def test_potatos_free_response_is_the_note(cli, folder, export):
    labels = {"verdict": {"myth": "myth", "free_response": "Unsure"}}
    lines = [{"instance_id": "r1", "user_id": "b", "labels": labels}]
    cli("import", "marks", write_json(folder / "p.jsonl", lines))
    assert stored(MARKS) == FIRST_TASK[1:]


def test_doccano_has_a_file_for_each_reader_and_ids_of_its_own(cli, folder, export):
    assert "from doccano" in cli("import", "marks", write_json(folder / "b.jsonl", DOCCANO)).out
    assert stored(MARKS) == FIRST_TASK[1:]
    assert (
        "no reader" in cli("import", "marks", write_json(folder / "all.jsonl", DOCCANO), code=2).err
    )


def test_inspects_redacted_reasoning_is_never_taken_for_text(cli, folder):
    log = copy.deepcopy(INSPECT)
    for sample, summary in zip(log["samples"], ("In short.", None), strict=False):
        thought = sample["output"]["choices"][0]["message"]["content"][0]
        thought |= {"reasoning": "gAAAAABo", "redacted": True, "summary": summary}
    cli("import", "responses", write_json(folder / "log.json", log))
    assert stored("SELECT text, reasoning FROM attempts LIMIT 2") == [
        *(("Amber.", "In short."), ("Violet.", None))
    ]


@pytest.mark.parametrize(
    ("output", "response", "reasoning"),
    [
        ("Thinking: Hm.\n\nAmber.", "Amber.", "Hm."),
        ("Thinking: A.\n\nB.\nSignature: Eq+=\n\nAmber.\n\nYes.", "Amber.\n\nYes.", "A.\n\nB."),
        ("Redacted Thinking: Eq+=\n\nAmber.", "Amber.", None),
        ("Thinking: A.\n\nOr B.\n\nAmber.", "Amber.", "A.\n\nOr B."),
    ],
)
def test_promptfoos_thinking_is_reasoning(cli, folder, output, response, reasoning):
    result = {"prompt": {"raw": "Colour?"}, "response": {"output": output}, "success": True}
    path = write_json(folder / "o.json", {"version": 1, "results": [result], "stats": {}})
    unclear = "Or B." in output
    assert ("showThinking" in cli("import", "responses", path, code=2 * unclear).err) == unclear
    if unclear:
        cli("import", "responses", path, "--col", "response=last_paragraph")
    assert stored("SELECT text, reasoning FROM attempts") == [(response, reasoning)]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"target": " ", "doc": {"question": "Why?", "best_answer": "Tilt"}}, ("Why?", "Tilt")),
        ({"target": "['amber', \"it's gold\"]"}, ("Colour 0?", "amber\nit's gold")),
        ({"target": "[0, 1]"}, ("Colour 0?", "[0, 1]")),
        *(
            ({"doc": {}, "arguments": {"gen_args_0": {"arg_0": prompt}}}, ("Why?", "amber"))
            for prompt in (
                "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nWhy?<|im_end|>\n",
                "<|start_header_id|>user<|end_header_id|>\n\nWhy?<|eot_id|><|start_header_id|>",
                "<s>[INST] How? [/INST] So.</s>[INST] Why? [/INST]",
                ['[{"role": "user", "content": "Why?"}]'],
            )
        ),
    ],
)
def test_lm_evals_real_target_model_and_question(cli, folder, changes, expected):
    date = "2026-01-21T03-44-18.458309"
    results = {"results": {}, "configs": {}, "n-shot": {}, "model_name": "lab/m"}
    out = write_json(folder / f"out_{date}.json", results)
    lines = [lm_eval_line(0, [["x"]]) | changes]
    cli("import", "responses", write_json(folder / f"samples_t_{date}.jsonl", lines))
    assert (questions(), stored("SELECT model FROM attempts")) == ([expected], [("lab/m",)])
    assert "Added nothing" in cli("import", "responses", out).out


def test_alpaca_evals_generator_is_the_model(cli, folder):
    outputs = [{"dataset": "koala", "instruction": "Why?", "output": "Tilt.", "generator": "m"}]
    cli("import", "responses", write_json(folder / "model_outputs.json", outputs))
    assert stored("SELECT model, text FROM attempts") == [("m", "Tilt.")]


def test_a_batch_is_joined_to_its_input(cli, folder, tmp_path):
    output = write_json(folder / "out.jsonl", BATCH_OUTPUT)
    assert "--with FILE" in cli("import", "responses", output, code=2).err
    cli("import", "responses", output, "--with", write_json(tmp_path / "in.jsonl", BATCH_INPUT))
    assert [question for question, _ in questions()] == [f"Colour {n}?" for n in (3, 2, 1, 4)]
    assert stored("SELECT model, status, coalesce(text, detail) FROM attempts") == [
        *(("m", "failed", "Expired"), ("m", "failed", "Too long")),
        *(("m", "ok", "Amber."), ("m", "ok", "Red")),
    ]
    write_json(folder / "in.jsonl", BATCH_INPUT)
    assert "Added nothing" in cli("import", "responses", output).out
    write_json(folder / "other.jsonl", BATCH_INPUT)
    assert "several files" in cli("import", "responses", output, code=2).err


def test_each_turn_of_mt_bench_is_a_response(cli, folder):
    (folder / "model_answer").mkdir()
    answers = write_json(folder / "model_answer" / "m.jsonl", MT_ANSWERS)
    assert "question.jsonl" in cli("import", "responses", answers, code=2).err
    write_json(folder / "question.jsonl", MT_QUESTIONS)
    cli("import", "responses", answers)
    assert questions() == [("Colour?", "Blue"), ("Colour?\n\nSure?", "")]
    assert stored("SELECT item, repetition, status, text FROM attempts") == [
        *(("81/1", 1, "ok", "Blue."), ("81/2", 1, "ok", "Yes."), ("81/1", 2, "failed", None))
    ]
    [(turns,)] = stored("SELECT value FROM kept WHERE attempt = 2")
    assert [turn["content"] for turn in json.loads(turns)] == ["Colour?", "Blue.", "Sure?"]


def test_helm(cli, folder):
    cli("import", "responses", write_json(folder / "scenario_state.json", HELM))
    assert questions() == [("Colour 1?", "amber"), ("Colour 2?", "amber")]
    assert stored("SELECT model, text, options FROM attempts") == [
        *(("lab/m", " Amber.", None), ("lab/m", " B", '["red", "amber"]'))
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.json"])
def test_a_packed_file_is_read_as_it_is(cli, folder, name):
    rows = [{"question": "Why?", "response": "Tilt."}]
    plain = write_csv(name, rows) if name == "t.csv" else write_json(folder / name, rows)
    (packed := folder / f"{name}.gz").write_bytes(gzip.compress(plain.read_bytes()))
    cli("import", "responses", packed)
    assert stored("SELECT text FROM attempts") == [("Tilt.",)]
    packed.write_bytes(packed.read_bytes()[:-9])
    assert "damaged .gz" in cli("import", "responses", packed, code=2).err


def test_parquet_is_read_or_its_extra_is_named(cli, folder, monkeypatch):
    turns = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Tilt."}]
    row = {"messages": turns, "at": pd.Timestamp("2026-03-14"), "meta": {"type": "sky"}}
    pd.DataFrame([row]).to_parquet("t.parquet")
    cli("import", "responses", "t.parquet", "--keep", "type=meta.type")
    assert stored("SELECT text, at, value FROM attempts, kept WHERE name = 'type'") == [
        ("Tilt.", "2026-03-14T00:00:00.000000Z", "sky")
    ]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "blindmark[parquet]" in cli("import", "responses", "t.parquet", code=2).err


def test_a_header_alone_is_refused(cli, folder):
    (folder / "t.csv").write_text("question,response\n")
    assert "no rows" in cli("import", "responses", "t.csv", code=2).err


def test_a_zstd_log_names_the_package_that_it_needs(cli, folder, monkeypatch):
    write_eval(folder / "log.eval", INSPECT, zstd=True)
    monkeypatch.setitem(sys.modules, "zstandard", None)
    assert "pip install zstandard" in cli("import", "responses", "log.eval", code=2).err
