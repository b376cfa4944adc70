"""What `run` sends and stores."""

import asyncio
import json
import subprocess
import sys

import pytest

from blindmark.actions import asks, judges
from blindmark.actions.context import Context
from blindmark.study.models import OPENROUTER
from tests.support.asking import answered, attempts, statuses, write_study
from tests.support.builders import add_responses, items
from tests.support.fake_server import Canned, FakeServer, completion, error, in_turn, server_fixture  # noqa: F401

OPEN = 'ask = ["OPEN"]'
KEY = "sk-test/0123456789abcdef"


def test_each_ask_is_sent_once_and_stored_with_its_bytes(cli, folder, server):
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "cost": 0.25}
    server.script = lambda seen: completion("2", model="m1", provider="Host", usage=usage)
    write_study(folder, server, model="params = { max_tokens = 50, made_up = true }")
    ran = cli("run", "--json").json
    assert (ran["responses"], ran["planned"], ran["to_ask"], ran["cost"]) == (6, 6, 0, 1.5)
    rows = attempts(folder)
    assert sorted(row["request"].encode() for row in rows) == sorted(s.raw for s in server.seen)
    for row in rows:
        body = json.loads(row["request"])
        assert (body["temperature"], body["max_tokens"], body["made_up"]) == (0, 50, True)
        assert json.loads(row["reply"])["usage"] == usage
        assert (row["served_model"], row["provider"], row["tokens_in"]) == ("m1", "Host", 9)
        prompt = body["messages"][0]["content"]
        assert prompt.startswith(f"What colour is sample {row['item'][1:]}?\n\n")
        options = json.loads(row["options"] or "[]")
        assert all(f"\n{n}. {option}\n" in prompt for n, option in enumerate(options, 1))
        wanted = {"OPEN": "", "A": "amber green slate violet", "B": "amber green ivory slate"}
        assert sorted(options) == wanted[row["condition"]].split()
    assert {seen.path for seen in server.seen} == {"/v1/chat/completions"}
    assert "Nothing is left to ask" in cli("run").out
    assert len(server.seen) == 6


def test_unknown_counts_are_null(cli, folder, server):
    write_study(folder, server, 1, top=OPEN)
    assert cli("run", "--json").json["cost"] is None
    [row] = attempts(folder)
    assert (row["tokens_in"], row["tokens_out"], row["cost"], row["provider"]) == (None,) * 4


def test_all_conditions_and_repetitions(cli, folder, server):
    bank = items(3)
    bank[0]["leading"] = "Why is sample 1 violet?"
    bank[1]["distractor_3"] = ""
    bank[2]["tags"] = "unscored"
    top = """ask = ["A", "OPEN", "B", "LONG", "LEADING", "TWO"]
        repetitions = 2
        conditions.LONG.models = ["m2"]
        conditions.TWO = { options = 2, labels = "letters", system = "Hi", params = { seed = 7 } }
    """
    write_study(folder, server, top=top, models=("m1", "m2"), bank=bank)
    ran = cli("run")
    each = {"A": 4, "OPEN": 5, "B": 2, "LEADING": 2, "TWO": 4}
    wanted = {(m, name): n for m in ("m1", "m2") for name, n in each.items()} | {("m2", "LONG"): 4}
    assert answered(folder, "model", "condition") == wanted
    assert "B leaves out 1 item: 1 without enough distractors" in ran.err
    assert "LEADING leaves out 1 item: 1 without a leading question" in ran.err
    sent = {row["condition"]: json.loads(row["request"]) for row in attempts(folder, "item = 'q1'")}
    assert sent["LEADING"]["messages"][0]["content"].startswith("Why is sample 1 violet?")
    assert "three sentences" not in sent["LONG"]["messages"][0]["content"]
    system, user = sent["TWO"]["messages"]
    assert system == {"role": "system", "content": "Hi"}
    assert "\nB. " in user["content"] and "letter" in user["content"]
    assert sent["TWO"]["seed"] == 7 and "seed" not in sent["A"]


def test_an_item_that_leaves_the_bank_is_not_asked_and_moves_no_other(cli, folder, server):
    write_study(folder, server, 2, top='ask = ["A"]')
    cli("run")
    before = attempts(folder, "item = 'q2'")
    write_study(folder, server, top='ask = ["A"]\nrepetitions = 2', bank=items(2)[1:])
    assert json.loads(before[0]["request"]) == json.loads(
        cli("run", "--dry-run", "--json").json["requests"][0]["body"]
    )
    cli("run")
    assert answered(folder, "item") == {("q1",): 1, ("q2",): 2}
    assert attempts(folder, "item = 'q2' AND repetition = 1") == before


def test_an_imported_ask_is_done_under_its_own_id(cli, folder, server):
    write_study(folder, server, 3, top=OPEN)
    failed = {"id": "theirs", "item": "q2", "response": "", "status": "failed"}
    add_responses(folder, [{"item": "q1", "response": "Amber."}, failed])
    cli("run")
    assert len(server.seen) == 1
    cli("run", "--retry-failed")
    rows = attempts(folder, "item = 'q2'")
    assert [(r["id"], r["number"], r["status"]) for r in rows] == [
        ("theirs", 1, "failed"),
        ("theirs", 2, "ok"),
    ]


def test_a_429_then_a_200_is_two_attempts_and_one_response(cli, folder, server):
    server.script = in_turn(error(429), "Amber.")
    write_study(folder, server, 1, top=OPEN)
    ran = cli("run", "--json").json
    assert (ran["attempts"], ran["responses"]) == (2, 1)
    assert statuses(folder) == ["rate_limited", "ok"]


def test_an_ask_that_only_gets_429_is_not_collected_and_never_scored(cli, folder, server):
    server.script = lambda seen: error(429) if "sample 2" in seen.prompt else pick_amber(seen)
    write_study(folder, server, top='ask = ["A"]', run="attempts = 3")
    ran = cli("run", "--json", code=1)
    [cell] = ran.json["coverage"]
    assert (cell["responses"], cell["failed"], cell["to_ask"]) == (1, {"rate_limited": 1}, 1)
    assert [row["text"] for row in attempts(folder, "item = 'q2'")] == [None] * 3
    result = cli("stats", "--json").json["conditions"]["A"]
    assert (result["correct"], result["scored"], result["not_collected"]) == (1, 1, 1)
    server.script = pick_amber
    cli("run")
    assert answered(folder, "item", "number") == {("q1", 1): 1, ("q2", 4): 1}


def pick_amber(seen):
    return next(line[0] for line in seen.prompt.splitlines() if line.endswith("amber"))


def test_a_relayed_400_is_retried_a_few_times_and_our_own_is_not(cli, folder, server):
    relayed = error(400, "Provider returned error", metadata={"provider_name": "Host"})
    server.script = lambda seen: relayed if seen.model == "m1" else error(400, "Bad temperature")
    write_study(folder, server, 1, top=OPEN, models=("m1", "m2"))
    assert "Bad temperature" in cli("run", code=1).err
    assert sorted(statuses(folder)) == ["bad_request", *["passing_fault"] * 3]
    server.script = lambda seen: "Amber."
    cli("run")
    assert answered(folder, "model") == {("m1",): 1}


@pytest.mark.parametrize(
    ("canned", "fix"), [(completion("It is", "length"), "max_tokens"), (completion(""), "context")]
)
def test_cut_off_and_empty_replies_are_final_and_loud(cli, folder, server, canned, fix):
    server.script = in_turn(canned, "Amber.")
    write_study(folder, server, 1, top=OPEN)
    for _ in range(2):
        warning = cli("run").err
        assert fix in warning and "--retry-failed" in warning
    assert len(server.seen) == 1
    assert cli("run", "--retry-failed", "--json").json["responses"] == 1


def test_a_cut_off_reply_is_asked_again_only_until_it_is_on_a_sheet(cli, folder, server):
    refusal = completion(None, message={"refusal": "No."})
    server.script = lambda seen: refusal if seen.number == 1 else completion("It is", "length")
    write_study(folder, server, 2, top=OPEN)
    assert cli("run", "--json").json["responses"] == 2
    assert cli("run", "--retry-failed", "--json").json["attempts"] == 1
    cli("sheet", "-r", "a")
    assert cli("run", "--retry-failed", "--json").json["attempts"] == 0


def test_a_lone_surrogate_and_terminal_codes_do_no_harm(cli, folder, server):
    hostile = error(400, "[/INST] \x1b[2J \ud83d")
    server.script = lambda seen: "a\ud83d\x00" if "sample 1" in seen.prompt else hostile
    write_study(folder, server, top=OPEN)
    assert "[/INST] <U+001B>[2J \ufffd" in cli("run", code=1).err
    [row] = attempts(folder, "status = 'ok'")
    assert row["text"] == "a\ufffd\x00" and "\\ud83d" in row["reply"]
    cli("export", "out", "--early")
    assert "a\ufffd" in (folder / "out" / "responses.csv").read_text(encoding="utf-8")


def test_a_swapped_model_and_an_ignored_cap_are_reported(cli, folder, server):
    server.script = lambda seen: completion(model="other", usage={"completion_tokens": 38})
    write_study(folder, server, top=OPEN, model="params = { max_completion_tokens = 5 }")
    swapped, ignored = cli("run", "--json").json["warnings"]
    assert 'asked for "m1", but "other" served 2 replies' in swapped
    assert "cap of 5 was ignored in 2 replies (the longest has 38 tokens)" in ignored


def test_a_request_that_changes_mid_study_is_refused(cli, folder, server):
    write_study(folder, server, top=OPEN)
    cli("run", "--limit", 1)
    write_study(folder, server, top=OPEN, model="params = { max_tokens = 900 }")
    assert "changed" not in cli("run", "--dry-run").err
    write_study(folder, server, top=OPEN, model="params = { temperature = 1 }")
    assert "the request for OPEN has changed" in cli("run", "--dry-run", code=2).err


def test_a_dry_run_shows_the_bytes_that_a_run_then_sends(cli, folder, server):
    write_study(folder, server, 1)
    shown, data = cli("run", "--dry-run").out, cli("run", "--dry-run", "--json").json
    assert not server.seen and not attempts(folder)
    assert "3 asks planned, 3 to send" in shown
    assert [each["what"] for each in data["differences"]] == ["options", "instruction"]
    cli("run")
    assert {each["body"].encode() for each in data["requests"]} == {s.raw for s in server.seen}
    assert all(seen.raw.decode() in shown for seen in server.seen)


def test_openrouter_is_told_to_require_parameters(cli, folder, monkeypatch):
    monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
    params = 'params = { temperature = "default", provider = { order = ["x"] } }'
    write_study(folder, OPENROUTER, top=OPEN, model=params)
    [request] = cli("run", "--dry-run", "--json").json["requests"]
    body = json.loads(request["body"])
    assert body["provider"] == {"require_parameters": True, "order": ["x"]}
    assert "temperature" not in body
    assert request["key_variable"] == "OPENROUTER_API_KEY"


@pytest.mark.parametrize(
    "twin", ["{ options = 4 }", "{ options = 4, params = { temperature = 0 } }"]
)
def test_conditions_that_send_the_same_bytes_are_refused(cli, folder, server, twin):
    write_study(folder, server, top=f'ask = ["A", "TWIN"]\nconditions.TWIN = {twin}')
    assert "A and TWIN would send the same bytes" in cli("run", code=2).err
    assert not server.seen


def test_conditions_that_match_on_some_items_get_a_warning(cli, folder, server):
    bank = items(2)
    bank[0]["leading"], bank[1]["leading"] = bank[0]["question"], "Why violet?"
    write_study(folder, server, top='ask = ["OPEN", "LEADING"]', bank=bank)
    assert "same bytes for 1 item, such as q1" in cli("run", "--dry-run").err


@pytest.mark.parametrize("flags", [(), ("--dry-run",), ("--batch", "asks.jsonl")])
def test_the_audit_comes_first_and_can_refuse_the_run(cli, folder, server, flags):
    bank = [item | {"checked": "a deep golden yellow"} for item in items(4)]
    write_study(folder, server, top="audit.require = true", bank=bank)
    assert "requires a pass" in cli("run", *flags, code=1).err
    assert not server.seen and not (folder / "asks.jsonl").exists()
    write_study(folder, server, bank=bank)
    assert cli("run", *flags).err.startswith("Audit: ")


def everything_kept(folder, ran):
    return b"".join(f.read_bytes() for f in folder.glob("study.db*")) + (ran.out + ran.err).encode()


def test_a_key_is_sent_and_never_kept(cli, folder, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    escaped = json.dumps(completion(f"Your key: {KEY}").body).replace("/", "\\/")
    echoes = [error(500, f"Bad {KEY}", {"X-Echo": KEY}), Canned(escaped), error(401, f"Bad {KEY}")]
    server.script = lambda seen: echoes[seen.number - 1]
    write_study(folder, server, top=OPEN, model='api_key_env = "MY_KEY"\nconcurrency = 1')
    ran = cli("run", code=2)
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert attempts(folder)[1]["text"] == "Your key: [key]"
    assert b"0123456789abcdef" not in everything_kept(folder, ran)


@pytest.mark.parametrize(
    "form", ["http://{host}?key={key}", "http://me:{key}@{host}", "http://{host}/sk-{key}"]
)
def test_a_key_in_the_address_is_never_kept(cli, folder, server, form):
    server.script = lambda seen: error(404, f"No {seen.path} {seen.headers.get('authorization')}")
    url = form.format(host=server.url.removeprefix("http://"), key="0123456789abcdef")
    write_study(folder, url, 1, top=OPEN)
    for ran in (cli("run", "--dry-run"), cli("run", code=1)):
        assert b"0123456789abcdef" not in everything_kept(folder, ran)
    assert "[key]" in attempts(folder)[0]["detail"]


def test_a_proxy_is_used_except_for_this_machine(cli, folder, server, monkeypatch):
    write_study(folder, server, 2, top=OPEN)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with FakeServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        cli("run", "--limit", 1)
        monkeypatch.setattr("blindmark.runner.client.is_local", lambda url: False)
        cli("run")
    assert len(server.seen) == 1
    assert [seen.path for seen in proxy.seen] == [f"{server.url}/chat/completions"]


def test_a_cookie_is_neither_sent_back_nor_kept(cli, folder, server):
    server.script = lambda seen: Canned(completion().body, headers={"Set-Cookie": "me=1"})
    write_study(folder, server, top=OPEN, model="concurrency = 1")
    cli("run")
    assert "cookie" not in server.seen[1].headers
    assert "me=1" not in attempts(folder)[0]["headers"]


def test_the_openrouter_key_goes_nowhere_else(cli, folder, server, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    write_study(folder, server, 1, top=OPEN, model='api_key_env = "OPENROUTER_API_KEY"')
    assert "only ever sent to https://openrouter.ai" in cli("run", code=2).err
    write_study(folder, server, 1, top=OPEN)
    cli("run")
    [seen] = server.seen
    assert "authorization" not in seen.headers


@pytest.mark.parametrize(
    ("settings", "flags", "cause"),
    [
        ({"model": 'api_key_env = "UNSET_KEY"'}, (), "UNSET_KEY is not set"),
        ({"model": f'api_key_env = "{KEY}"'}, (), "never the key itself"),
        ({"model": "params = { stream = true }"}, (), "cannot set stream"),
        ({"model": "params = { messages = [] }"}, (), 'cannot set "messages"'),
        ({"model": "params = { seed = 2026-01-01 }"}, (), "cannot hold a date"),
        ({"model": "price_in = 1"}, (), "both price_in and price_out"),
        ({"run": "deadline = nan"}, (), "deadline"),
        ({"models": ()}, (), "names no models"),
        ({"top": 'ask = ["LEADING"]'}, (), "no item has what"),
        ({}, ("--model", "m11"), 'Did you mean "m1"'),
        ({}, ("--batch", "b.jsonl", "--wait"), "sends nothing"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(cli, folder, server, settings, flags, cause):
    write_study(folder, server, **settings)
    ran = cli("run", *flags, code=2)
    assert cause in ran.err and KEY not in ran.err
    assert not server.seen


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("runner.stops", "blindmark.db"),
        ("runner.sender", "blindmark.db"),
        ("db.asks", "httpx"),
    ],
)
def test_imports_stay_apart(module, absent):
    code = f"import sys, blindmark.{module}; sys.exit({absent!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code]).returncode == 0


def test_run_and_judge_work_inside_a_running_event_loop(folder, server):
    judge = f'[judges.b]\nmodel = "j"\nbase_url = "{server.url}"'
    write_study(folder, server, 3, top=f"{OPEN}\n{judge}")
    server.script = lambda seen: '{"mark": "myth"}' if seen.model == "j" else "Violet."
    steps = []
    context = Context(folder, progress=lambda *step: steps.append(step))

    async def cell():
        return asks.run(context), judges.judge(context, "b")

    asked, judged = asyncio.run(cell())
    assert (asked.tally.responses, asked.error, judged.marked, judged.error) == (3, None, 3, None)
    assert ("Asking: 3 answered", 3, 3) in steps and steps[-1] == ("Reading", 3, 3)


def test_plain_http_needs_no_certificates(cli, folder, server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "gone.pem"))
    write_study(folder, server, 1, top=OPEN)
    assert cli("run", "--json").json["responses"] == 1
