"""`run --batch` and `import batch`."""

import json

import pytest

from tests.support.asking import answered, attempts, write_study
from tests.support.builders import items
from tests.support.fake_server import completion, server_fixture  # noqa: F401


def written(cli, folder, *flags):
    cli("run", "--batch", "asks.jsonl", *flags)
    return [json.loads(line) for line in (folder / "asks.jsonl").read_text().splitlines()]


def result(request, body=None, status=200):
    body = body or completion(json.dumps(request["body"])).body
    response = {"status_code": status, "body": body}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def save(folder, results, encoding="utf-8"):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in results)
    (folder / "results.jsonl").write_text("\r\n".join(lines), encoding, newline="")
    return "results.jsonl"


def test_a_batch_holds_what_a_run_would_send(cli, folder, server):
    write_study(folder, server)
    requests = written(cli, folder)
    assert not server.seen
    assert {(each["method"], each["url"]) for each in requests} == {
        ("POST", "/v1/chat/completions")
    }
    assert len({each["custom_id"] for each in requests}) == 6
    assert "6 asks in a batch file had no result yet" in cli("run").err
    assert sorted(json.dumps(r["body"]).encode() for r in requests) == sorted(
        seen.raw for seen in server.seen
    )
    assert cli("run", "--batch", "more.jsonl", "--json").json["asks"] == 0
    assert not (folder / "more.jsonl").exists()


def test_a_batch_can_be_limited_and_kept_to_one_model(cli, folder, server):
    write_study(folder, server, 4, models=("m1", "m2"))
    models = [each["body"]["model"] for each in written(cli, folder, "--limit", 7)]
    assert models == ["m1"] * 3 + ["m2"] * 3
    assert {each["body"]["model"] for each in written(cli, folder, "--model", "m2")} == {"m2"}
    assert "not a batch" in cli("run", "--batch", "items.csv", code=2).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_results_come_back_in_any_order_with_their_errors(cli, folder, server, encoding):
    write_study(folder, server)
    expired, rejected, *rest = written(cli, folder)
    results = [
        *map(result, reversed(rest)),
        "",
        {"custom_id": expired["custom_id"], "response": None, "error": {"code": "batch_expired"}},
        result(rejected, {"error": {"message": "Bad temperature"}}, 400),
    ]
    name = save(folder, results, encoding)
    ran = cli("import", "batch", name, "--json").json
    assert ran["added"] == {"ok": 4, "passing_fault": 1, "bad_request": 1}
    assert all(row["text"] == row["request"] for row in attempts(folder, "status = 'ok'"))
    assert attempts(folder, "status = 'passing_fault'")[0]["http_status"] is None
    assert cli("import", "batch", name, "--json").json["known"] == 6
    assert written(cli, folder) == [expired]
    ran = cli(
        "import", "batch", save(folder, [result(expired), result(rest[0], completion().body)])
    )
    assert "1 ok" in ran.out and "1 whose ask already has its response" in ran.out
    assert list(answered(folder, "id").values()) == [1] * 5


def test_a_result_keeps_the_wording_that_was_sent(cli, folder, server):
    write_study(folder, server, 1, top='ask = ["A"]')
    [request] = written(cli, folder)
    write_study(folder, server, top='ask = ["A"]\nseed = 9', bank=[{**items(1)[0], "myth": "red"}])
    cli("import", "batch", save(folder, [result(request)]))
    [row] = attempts(folder)
    assert row["version"] == 1 and json.loads(row["request"]) == request["body"]
    shown = request["body"]["messages"][0]["content"].splitlines()[2:6]
    assert json.loads(row["options"]) == [line[3:] for line in shown]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"custom_id": "r1", "resp', "not JSON"),
        ("[1]", "no custom_id"),
        (result({"custom_id": "other\ud83d", "body": 1}), "wrote no request"),
        ({"custom_id": "r1", "body": {}}, "a request, not a result"),
    ],
)
def test_a_bad_line_refuses_the_whole_file(cli, folder, server, line, cause):
    write_study(folder, server)
    name = save(folder, [result(written(cli, folder)[0]), line])
    message = cli("import", "batch", name, code=2).err
    assert "line 2" in message and cause in message
    assert not attempts(folder)


def test_another_batch_of_requests_is_not_replaced(cli, folder, server):
    write_study(folder, server)
    theirs = '{"custom_id": "mine-1", "method": "POST", "body": {}}\n'
    (folder / "asks.jsonl").write_text(theirs)
    cli("run", "--batch", "asks.jsonl", code=2)
    assert (folder / "asks.jsonl").read_text() == theirs


def test_no_batch_is_written_for_a_provider_that_cannot_take_it(cli, folder, server):
    write_study(folder, server, model='api_key_env = "ANTHROPIC_API_KEY"')
    assert "not in OpenAI's format" in cli("run", "--batch", "asks.jsonl", code=2).err
    assert not (folder / "asks.jsonl").exists()
