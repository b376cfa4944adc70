"""How `run` stops, and carries on."""

import json
import signal
import socket
import threading
import time
from datetime import datetime

import pytest

from blindmark.runner.lanes import Account, Lane, Request, RequestGroup
from blindmark.runner.replies import read_reply
from blindmark.study.models import Model, Run
from tests.support.asking import Gate, answered, attempts, started, statuses, write_study
from tests.support.fake_server import completion, daily_quota, error, server_fixture  # noqa: F401

OPEN = 'ask = ["OPEN"]'
THREE = ("m1", "m2", "m3")


def assert_even(folder, *, whole):
    by_model = answered(folder, "model")
    assert len(by_model) == 3 and max(by_model.values()) - min(by_model.values()) <= 3
    broken = [n for n in answered(folder, "model", "item").values() if n < 3]
    assert len(broken) <= (0 if whole else 3)


def test_a_daily_quota_pauses_the_run_until_later(cli, folder, server):
    spent = daily_quota({"Retry-After": 36})
    server.script = lambda seen: "1" if seen.number <= 20 else spent
    write_study(folder, server, 6, models=THREE, model="concurrency = 1")
    ran = cli("run", "--json", code=75)
    assert ran.err.count("daily quota is spent") == 1 and "Paused until" in ran.err
    assert {stop["until"][10:] for stop in ran.json["stops"]} == {"T00:00:00Z"}
    assert_even(folder, whole=False)
    sent = len(server.seen)
    assert sent <= 23
    assert "Paused until" in cli("run", code=75).err
    assert len(server.seen) == sent
    server.script = lambda seen: "1"
    cli("run", "--now", "--limit", 12)
    cli("run")
    assert list(answered(folder, "id").values()) == [1] * 54


@pytest.mark.parametrize("header", ["X-RateLimit-Reset", "Retry-After"])
def test_wait_sleeps_through_a_quota(cli, folder, server, header):
    def script(seen):
        value = round((time.time() + 0.3) * 1000) if header != "Retry-After" else 0
        return daily_quota({header: value}) if seen.number == 2 else "1"

    server.script = script
    write_study(folder, server, 1, model="concurrency = 1", run="attempts = 1")
    assert "Waiting: m1" in cli("run", "--wait").err
    assert statuses(folder) == ["ok", "quota_spent", "ok", "ok"]


def test_a_long_retry_after_is_a_pause(cli, folder, server):
    server.script = lambda seen: error(429, headers={"Retry-After": 900})
    write_study(folder, server, 1, top=OPEN)
    assert "(in 15 min)" in cli("run", code=75).err
    assert len(server.seen) == 1


def test_a_limit_leaves_models_even_and_pairs_whole(cli, folder, server):
    server.script = lambda seen: completion(delay=0.03 if seen.model == "m3" else 0)
    write_study(folder, server, 8, models=THREE)
    assert cli("run", "--limit", 32, "--json").json["stopped_by"] == "limit"
    assert len(server.seen) == 30
    assert_even(folder, whole=True)


def test_a_limit_under_one_pair_is_kept_and_the_pair_is_finished_next(cli, folder, server):
    write_study(folder, server, 5)
    cli("run", "--limit", 1)
    cli("run", "--limit", 2)
    assert list(answered(folder, "item").values()) == [3]


@pytest.mark.parametrize(
    ("usage", "prices"),
    [
        ({"cost": 0.25}, ""),
        ({"prompt_tokens": 1000, "completion_tokens": 2000}, "price_in = 50\nprice_out = 100"),
    ],
)
def test_a_cost_cap_holds_across_runs(cli, folder, server, usage, prices):
    server.script = lambda seen: completion(usage=usage)
    write_study(folder, server, 9, model=f"concurrency = 1\n{prices}", run="max_cost = 1.5")
    for _ in range(2):
        assert "cost cap of $1.5" in cli("run").out
        assert list(answered(folder, "item").values()) == [3, 3]
    cli("run", "--max-cost", 2.9)
    assert len(server.seen) == 9


def test_a_cap_that_cannot_be_kept_stops_the_run(cli, folder, server):
    write_study(folder, server, 9, model="concurrency = 1")
    assert "price_in" in cli("run", "--max-cost", 1, code=2).err
    assert len(server.seen) == 3


def test_a_bad_key_stops_at_once_with_one_line(cli, folder, server):
    server.script = lambda seen: error(401, "No such user")
    write_study(folder, server, 20, models=THREE, model="concurrency = 1")
    ran = cli("run", code=2)
    assert ran.out == "" and "Warning" not in ran.err
    [line] = ran.err.partition("Error: ")[2].splitlines()
    assert "No such user" in line
    assert len(server.seen) == 3
    server.script = lambda seen: "1"
    assert cli("run", "--limit", 9, "--json").json["responses"] == 9
    assert len(attempts(folder, "number = 2")) == 3


@pytest.mark.parametrize(
    ("trouble", "code"),
    [(error(404), 1), (error(500), 1), (error(400), 1), (error(429), 75)],
)
def test_a_model_that_keeps_failing_is_left_and_the_others_finish(
    cli, folder, server, trouble, code
):
    server.script = lambda seen: trouble if seen.model == "m1" else "1"
    write_study(folder, server, 30, top=OPEN, models=("m1", "m2"), run="attempts = 2")
    assert "m1: " in cli("run", code=code).err
    assert answered(folder, "model") == {("m2",): 30}
    assert len({row["id"] for row in attempts(folder, "model = 'm1'")}) < 15


def test_a_model_that_hangs_does_not_stall_another(cli, folder, server, monkeypatch):
    monkeypatch.setattr("blindmark.runner.lanes._LEAST_PATIENCE", 0.05)
    other_finished, waited = threading.Event(), []

    def script(seen):
        if seen.model == "m1":
            waited.append(other_finished.wait(20))
        elif sum(each.model == "m2" for each in server.seen) == 8:
            other_finished.set()
        return "1"

    server.script = script
    write_study(folder, server, 8, top=OPEN, models=("m1", "m2"), model="concurrency = 1")
    cli("run")
    assert waited == [True] * 8


def test_asks_that_always_fail_do_not_block_the_rest_for_ever(cli, folder, server):
    doomed = set()

    def script(seen):
        if len(doomed) < 12:
            doomed.add(seen.raw)
        return error(500) if seen.raw in doomed else "1"

    server.script = script
    write_study(folder, server, 20, top=OPEN, model="concurrency = 1", run="attempts = 1")
    cli("run", code=1)
    cli("run", code=1)
    assert len(answered(folder, "id")) == 8


def test_a_server_that_is_down_is_named(cli, folder):
    with socket.socket() as held:  # bound and not listening, so it refuses connections
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        write_study(folder, url, 20)
        assert f"cannot reach {url}" in cli("run", code=1).err
    assert set(statuses(folder)) == {"passing_fault"} and len(statuses(folder)) <= 20


def test_a_kill_loses_only_what_was_in_flight(cli, folder, server):
    server.script = gate = Gate(free=7, holds=4)
    write_study(folder, server, 6)
    with started(folder, "run") as run:
        assert gate.full.wait(60)
        run.kill()
    gate.opened.set()
    assert statuses(folder) == ["ok"] * 7
    cli("run")
    assert list(answered(folder, "id").values()) == [1] * 18
    assert len(server.seen) == 18 + 4


def test_option_orders_verify_after_the_seed_changes(cli, folder, server):
    write_study(folder, server, 4, top="seed = 1")
    cli("run")
    write_study(folder, server, 4, top="seed = 3")
    assert "8 orders recomputed" in cli("verify").out


def test_ctrl_c_finishes_the_pairs_that_were_begun(cli, folder, server):
    def interrupting(seen):
        if seen.number == 7:
            signal.raise_signal(signal.SIGINT)
        return completion(delay=0.05)

    server.script = interrupting
    write_study(folder, server, 200)
    assert "Interrupted" in cli("run", code=130).out
    assert set(answered(folder, "item").values()) == {3}
    assert len(attempts(folder)) == len(server.seen) < 600


def test_two_runs_never_ask_the_same_thing(folder, server):
    server.script = gate = Gate(free=2, holds=4)
    write_study(folder, server, 6)
    with started(folder, "run") as first:
        assert gate.full.wait(60)
        with started(folder, "run") as second:
            assert any("another run is asking" in line for line in second.stderr)
            gate.opened.set()
            assert (first.wait(60), second.wait(60)) == (0, 0)
    assert len(server.seen) == len({seen.raw for seen in server.seen}) == 18


def lanes(*models, wait=False, **run):
    account = Account()
    groups = [RequestGroup(turn, [Request(turn, f"ask {turn}")]) for turn in range(3)]
    return [Lane(model, groups, account, Run(**run), wait) for model in models]


def fail(lane, canned, now, *, retry=False):
    if not retry:
        lane.begin_group()
    request = lane.take(now, retry=retry)
    reply = read_reply(canned.status, canned.headers, json.dumps(canned.body), now)
    return lane.settle(request, reply, 0, now)


def test_free_models_on_one_key_share_twenty_a_minute():
    first, second = lanes(Model(model="a:free"), Model(model="b:free"))
    assert first.model.account == second.model.account != Model(model="paid").account
    first.begin_group()
    first.take(1000, retry=False)
    assert 1003 <= second.fresh_at() <= 1003.1


def test_per_minute_spaces_the_requests_of_all_models_on_a_key(cli, folder, server):
    write_study(folder, server, 2, top=OPEN, models=THREE, run="per_minute = 1200")
    cli("run")
    sent = sorted(datetime.fromisoformat(row["at"]).timestamp() for row in attempts(folder))
    assert sent[-1] - sent[0] >= 0.2  # a floor, which a slow machine cannot break


@pytest.mark.parametrize(
    ("message", "shared"), [("free-models-per-min", True), ("Provider returned error", False)]
)
def test_retry_after_holds_the_key_or_only_the_model(message, shared):
    first, second = lanes(Model(model="a"), Model(model="b"))
    fail(first, error(429, message, {"retry-after": "30"}), 1000)
    assert first.retry_at() == first.fresh_at() == 1030
    assert second.fresh_at() == (1030 if shared else 1000)


def test_retries_back_off_with_jitter_and_end():
    [lane] = lanes(Model(model="a"))
    waits = []
    while fail(lane, error(503), 1000, retry=bool(waits)):
        waits.append(lane.retry_at() - 1000)
    shares = [wait / most for wait, most in zip(waits, (1, 2, 4, 8), strict=True)]
    assert all(0.5 <= share <= 1 for share in shares) and len(set(shares)) == 4


def test_a_quotas_advice_is_tried_once_and_then_the_day_is_waited_out():
    [lane] = lanes(Model(model="a"), wait=True)
    spent = daily_quota({"retry-after": "36"})
    fail(lane, spent, 1000)
    assert lane.retry_at() == 1036
    fail(lane, spent, 1036, retry=True)
    assert lane.retry_at() == 86400
