"""Runs of agents, from a file to each face and to a verified export."""

import json
import shutil

import openpyxl
import pytest

from blindmark.sheets.panes import Call, Conversation, ResponsePane, Sequel, Turn
from tests.imports.test_import_responses import stored
from tests.support.chat_formats import FORMATS, Step, Use
from tests.support.criteria import answer_sheet, chat, frames, issued
from tests.support.fake_server import server_fixture  # noqa: F401
from tests.support.tool_samples import INSPECT, lm_eval_line, task, write_json

FIND, BOOK = Use("find", {"to": "Oslo", "on": 3}, "SK1, says zebra-9"), Use("book", {}, "Booked")
RUN = ["Fly me north.", Step("", (FIND,), "Hm."), Step("Booking.", (BOOK,))]
BEFORE = (
    Turn("user", "Fly me north."),
    Turn("assistant", "", (Call(1, "find", 'on: 3\nto: "Oslo"'),)),
    Turn("tool", "SK1, says [name hidden]", result_of=1),
)
RESPONSE, AFTER = "Booking.\n\n[call 2: book]", (Turn("tool", "Booked", result_of=2),)
CHAT = FORMATS["OpenAI chat"]


@pytest.fixture
def bring(cli, folder):
    def run(rows, *options, toml="", what="responses", code=0, name="in.jsonl"):
        if not (folder / "study.toml").exists():
            (folder / "study.toml").write_text(toml)
        return cli("import", what, write_json(folder / name, rows), *options, code=code)

    return run


def in_every_format():
    models = ["zebra-9", *(f"yak{n}" for n in range(len(FORMATS) - 1))]
    return [
        {"item": "t1", "model": model, "traj": write(RUN, "Be kind.")}
        for model, write in zip(models, FORMATS.values(), strict=True)
    ]


def shown(folder):
    return sorted([pane.text for pane in row.panes] for row in issued(folder)[1])


def test_every_format_gives_one_row_on_every_face(cli, bring, folder, server):
    judge = f'[judges.b]\nmodel = "owl"\nbase_url = "{server.url}"'
    ran = bring(in_every_format(), "--col", "messages=traj", toml=f'rubric = "correct"\n{judge}')
    assert "7 reasoning blocks and 7 system prompts" in ran.err and "Ignored" not in ran.out
    assert {row.panes for row in issued(folder)[1]} == {
        (
            Conversation("conversation", BEFORE),
            ResponsePane("response", RESPONSE),
            Sequel("after the response", AFTER),
        )
    }
    cli("sheet", "--reader", "a", "--out", "a.xlsx")
    _, *lines = openpyxl.load_workbook("a.xlsx")["Marks"].values
    [(conversation, *rest)] = {line[1:4] for line in lines}
    assert '[call 1: find]\non: 3\nto: "Oslo"\n\n[result of call 1]\nSK1' in conversation
    assert rest == [RESPONSE, "[result of call 2]\nBooked"]
    server.script = lambda seen: '{"mark": "correct"}'
    cli("judge", "--reader", "b")
    [sent] = {seen.prompt for seen in server.seen}
    assert all(word in sent for word in ("Oslo", "SK1", "Booking.", "Booked"))
    assert not any(word in sent for word in ("toolu_", "zebra", "Hm.", "Be kind."))


def test_a_study_of_agents_is_verified_and_comes_back_from_its_export(cli, bring, folder):
    cli("init", "--kind", "agent")
    rows = [*in_every_format()[:2], {"item": "t2", "model": "zebra-9", "traj": CHAT(RUN[::2])}]
    rows += [{"item": "t2", "model": "yak0", "traj": CHAT(["Go north.", Step("No.")])}]
    ran = bring([row | {"traj": json.dumps(row["traj"])} for row in rows], "--col", "messages=traj")
    assert "system" not in ran.err
    before = shown(folder)
    assert [row[0] for row in before] == ["", "", "Be kind.", "Be kind."]
    assert before[1][1:] == ["[user]\nGo north.", "No."]
    answer_sheet(folder, "a", lambda row: {"task": "done", "failures": ()})
    answer_sheet(folder, "b", lambda row: {"task": "not done", "failures": ("looped",)})
    cli("export", "out")
    cli("verify", "out")
    assert "Later turn 1: result of call 2" in (folder / "out/results.json").read_text()
    kept = stored(
        "SELECT text, value FROM attempts JOIN kept ON attempts.pk = attempt ORDER BY 1, 2"
    )
    for path in folder.glob("study.db*"):
        path.unlink()
    shutil.rmtree("sheets")
    shutil.copy("out/items.csv", folder)
    cli("import", "responses", "out/responses.csv")
    assert shown(folder) == before
    again = "SELECT text, value FROM attempts JOIN kept ON attempts.pk = attempt ORDER BY 1, 2"
    assert stored(again) == kept


def test_two_transcripts_side_by_side(cli, bring, folder):
    short = CHAT([RUN[0], Step("No.")])
    rows = [{"prompt": RUN[0], "chosen": FORMATS["Anthropic"](RUN), "rejected": short[1:]}]
    sides = ("--col", "response_a=chosen", "--col", "response_b=rejected", "--set", "model=zebra-9")
    bring(rows, *sides, what="pairs", toml='rubric = "preference"')
    [row] = issued(folder)[1]
    long = next(pane.side for pane in row.panes if pane.text == RESPONSE)
    talks = {(p.kind, p.side == long): p.turns for p in row.panes if isinstance(p, Conversation)}
    assert talks == {
        ("conversation", True): BEFORE,
        ("conversation", False): BEFORE[:1],
        ("sequel", True): AFTER,
        ("sequel", False): (),
    }
    for reader in "ab":
        answer_sheet(folder, reader, lambda row: {"mark": "left"})
    cli("export", "out")
    cli("verify", "out")


def test_texts_in_a_list_take_turns(bring, folder):
    bring([{"data": ["One\nTwo?", "Three.", "Sure?", "Yes."]}], "--col", "messages=data")
    assert shown(folder) == [["[user]\nOne\nTwo?\n\n[assistant]\nThree.\n\n[user]\nSure?", "Yes."]]


def test_an_answer_that_lists_roles_is_no_conversation(bring):
    answer = '[{"name": "Ann", "role": "pilot"}]'
    bring([{"question": "Who flies?", "response": answer, "messages": ["slow"]}])
    assert stored("SELECT text FROM attempts") == [(answer,)] and not stored("SELECT * FROM kept")


def test_an_unknown_part_refuses_the_file_and_names_its_line(bring):
    odd = [{"role": "user", "content": [{"type": "hologram"}]}, *CHAT([Step("Hi")])]
    ran = bring([{"messages": CHAT(RUN)}, {"messages": odd}], code=2)
    assert "line 2" in ran.err and "hologram" in ran.err and not stored("SELECT * FROM attempts")


def test_an_inspect_log_gives_what_the_model_was_given(bring, folder):
    turns = FORMATS["Inspect"](["attachment://x", *RUN[1:]])
    sample = {"id": 1, "input": "North?", "messages": turns, "attachments": {"x": RUN[0]}}
    done = sample | {"output": {"choices": [{"message": turns[-2]}]}}
    failed = sample | {"id": 2, "error": {"message": "Down"}}
    log = INSPECT | {"eval": {"task": "t", "model": "zebra-9"}, "samples": [done, failed]}
    bring(log, name="log.json")
    assert stored("SELECT status, text FROM attempts") == [("ok", RESPONSE), ("failed", None)]
    [row] = issued(folder)[1]
    assert (row.panes[0].turns, row.panes[2].turns) == (BEFORE, AFTER)


@pytest.mark.parametrize(
    ("doc", "own"),
    [
        (
            {"choices": ["red", "tan"], "subject": "art", "answer": 1},
            "Colour?\nA. red\nB. tan\nAnswer:",
        ),
        (
            {"passage": "The wall was painted tan in the spring."},
            "The wall was painted tan in the spring. Colour?",
        ),
    ],
)
def test_lm_eval_gives_options_and_passages_without_its_worked_examples(bring, folder, doc, own):
    prompt = {"gen_args_0": {"arg_0": f"Questions on art.\nShape?\nAnswer: A\n\n{own}"}}
    line = lm_eval_line(0, [["B"]]) | {"doc": doc | {"question": "Colour?"}, "arguments": prompt}
    assert "1 prompt preamble" in bring([line]).err
    assert shown(folder) == [["amber", f"[user]\n{own}", "B"]]


def test_an_mt_bench_vote_is_on_its_own_turn(cli, bring, folder):
    sides = {f"conversation_{s}": json.loads(chat("Q1", f"{s}1", "Q2", f"{s}2")) for s in "ab"}
    pair = {"question_id": 81, "model_a": "x", "model_b": "y", "judge": "a", **sides}
    votes = [pair | {"turn": 1, "winner": "model_a"}, pair | {"turn": 2, "winner": "model_b"}]
    bring(votes, "--col", "reader=judge", what="pairs", toml='rubric = "preference"')
    pairs = frames(folder).pairs[["item", "response_a", "response_b", "verdict:a"]]
    assert pairs.to_numpy().tolist() == [["81/1", "a1", "b1", "a"], ["81/2", "a2", "b2", "b"]]


def promptfoo(output, place=0, **more):
    result = {"prompt": {"raw": "Colour?"}, "vars": {}, "provider": {"id": "m"}, "success": True}
    return result | {"testIdx": 0, "promptIdx": place, "response": {"output": output, **more}}


def test_promptfoos_providers_reasoning_and_calls(bring):
    summary = [{"type": "summary_text", "text": "**Plan**\n\nLook."}]
    outputs = [
        promptfoo("Reasoning: Hm.\nAmber."),
        promptfoo(
            "Reasoning: **Plan**\n\nLook.\nRed.\n\nOr pink.",
            1,
            raw={"output": [{"type": "reasoning", "summary": summary}]},
        ),
        promptfoo(CHAT([Step("", (BOOK,))])[0]["tool_calls"], 2),
    ]
    assert 'the later is "m (2)"' in bring(outputs).err
    assert stored("SELECT model, text, reasoning FROM attempts") == [
        ("m", "Amber.", "Hm."),
        ("m (2)", "Red.\n\nOr pink.", "**Plan**\n\nLook."),
        ("m (3)", "[call 1: book]", None),
    ]


ASKED = {"question": "Colour 1?", "response": "Reply 1"}
FLAT = {"id": 9, "annotator": "a", "annotation_id": 1, "lead_time": 1.5}
RUBRIC = """[[rubric.criteria]]\nname = "stars"\nscale = [1, 5]
[[rubric.criteria]]\nname = "faults"\nticks = ["rude", "slow"]"""
STARS, FAULTS = [{"rating": 4}], {"choices": ["rude", "slow"]}
GIVEN = {"stars": 4, "faults": ["rude", "slow"]}


@pytest.mark.parametrize(
    "record",
    [
        ASKED | FLAT | {"stars": STARS, "faults": FAULTS},
        ASKED | FLAT | {"stars": json.dumps(STARS), "faults": json.dumps(FAULTS)},
        {
            "fields": ASKED,
            "responses": {q: [{"value": v, "user_id": "a"}] for q, v in GIVEN.items()},
        },
        ASKED
        | {"stars.responses": [1, 4], "faults.responses": [GIVEN["faults"]]}
        | {"stars.responses.users": ["b", "a"], "faults.responses.users": ["a"]}
        | {"stars.responses.status": ["draft", "submitted"], "status": "pending"},
    ],
    ids=["Label Studio's JSON-MIN", "as in its CSV", "Argilla", "Argilla, flat"],
)
def test_ratings_and_ticks_come_in(bring, record):
    bring([ASKED], toml=RUBRIC, name="answers.jsonl")
    bring([record], what="marks")
    [(reader, answers)] = stored("SELECT reader, answers FROM marks")
    assert (reader, json.loads(answers)) == ("a", GIVEN | {"stars": "4"})


@pytest.mark.parametrize("is_flat", [False, True])
def test_label_studios_pairwise_verdicts_come_in(bring, folder, is_flat):
    data, value = {"question": "Why?", "response_a": "x", "response_b": "y"}, {"selected": "right"}
    full = task(1, {"completed_by": "a", "result": [{"from_name": "pw", "value": value}]})
    record = data | FLAT | {"pw": [value]} if is_flat else full | {"data": data}
    assert (
        "Left was read as side a" in bring([record], what="pairs", toml='rubric = "preference"').err
    )
    assert list(frames(folder).pairs["verdict:a"]) == ["b"]


@pytest.mark.parametrize(
    "origin",
    [
        {"annotator_origin": {"kind": "llm", "model": "owl"}},
        {"annotator_origin": "llm", "annotator_origin_detail": '{"kind": "llm", "model": "owl"}'},
    ],
)
def test_potatos_machine_is_a_model_reader(bring, origin):
    bring([ASKED | {"id": "r1"}], name="answers.jsonl")
    line = {"instance_id": "r1", "labels": {"verdict": {"myth": "myth"}}}
    bring([line | {"user_id": "a"}, line | {"user_id": "b"} | origin], what="marks")
    assert stored("SELECT reader, judge FROM marks") == [("a", None), ("b", "owl")]
