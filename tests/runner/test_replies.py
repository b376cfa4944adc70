"""Each way in which an endpoint replies, sent over real HTTP and given its class."""

import gzip
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blindmark.runner.lanes import Request, RequestGroup
from blindmark.runner.replies import read_reply
from blindmark.runner.sender import Sender
from blindmark.study.models import Model, Run, same_model
from blindmark.study.scans.reasoning import split_reasoning
from tests.support.fake_server import Canned, completion, error, server_fixture  # noqa: F401

RELAYED = {"provider_name": "Host", "raw": "something broke"}
NOON = datetime(2026, 7, 1, 12, tzinfo=UTC).timestamp()


def gemini_limit(quota, message="You exceeded your current quota, check your billing details."):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "36s"}]
    body = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Canned([{"error": body}], 429)


def in_choice(**fields):
    return Canned({"choices": [{"message": {"content": "It is am"}, **fields}]})


CLASSES = {
    "ok": [
        completion("Amber."),
        completion("Amber.", finish=None),
        completion("The rate limit is per day; error 429."),
        Canned("\n \n" + json.dumps(completion("Amber.").body)),
        Canned({**completion("Amber.").body, "error": None}),
    ],
    "refused": [
        completion(None, message={"refusal": "I won't."}),
        completion("It is am", "content_filter"),
        Canned({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        error(400, metadata={"error_type": "refusal", **RELAYED}),
        error(400, "This content was flagged for possible risk.", code="cyber_policy"),
        error(400, "This content was flagged for possible risk.", code="bio_policy"),
        error(400, "Invalid prompt: your prompt was flagged.", code="invalid_prompt"),
        error(400, "We've limited access to this content for safety.", code="invalid_prompt"),
        error(400, "Output blocked by content filtering policy", type="invalid_request_error"),
        error(400, metadata={**RELAYED, "raw": '{"error": {"code": "bio_policy"}}'}),
        completion(None, "refusal"),
        Canned({"choices": [{"finish_reason": "stop", "native_finish_reason": "refusal"}]}),
        error(403, "Your input was flagged for violence"),
        error(403, "Request blocked: prompt injection patterns detected"),
    ],
    "cut_off": [
        completion("It is am", "length"),
        completion("", "length"),
        completion("<think>Hm", "length"),
    ],
    "empty": [
        completion(""),
        completion(" \n"),
        completion(None),
        completion([]),
        completion("<think>Amber?"),
        completion(None, message={"reasoning": "Amber?"}),
    ],
    "passing_fault": [
        *(error(status) for status in (408, 409, 500, 502, 503, 504, 529)),
        Canned("<html>Bad gateway</html>", 502),
        Canned("<html>Sign in to the network</html>"),
        Canned(b"\xff\xfe\x00"),
        Canned(""),
        Canned('{"choices": [{"message": {"content": "The rate limit is 50 per day'),
        Canned("[" * 100_000),
        Canned("not gzip", headers={"Content-Encoding": "gzip"}),
        Canned({"choices": None}),
        Canned({"choices": []}),
        Canned({"error": {"code": 502, "message": "No capacity"}}),
        Canned({"error": "runner crashed"}),
        Canned({**completion("It is am").body, "error": {"message": "Lost the host"}}),
        in_choice(finish_reason="error"),
        in_choice(finish_reason="stop", error={"code": 502}),
        error(400, "Provider returned error", metadata=RELAYED),
        error(401, "Provider returned error", metadata={**RELAYED, "raw": "invalid api key"}),
        error(404, "Provider returned error", metadata={**RELAYED, "raw": ""}),
        Canned({"detail": "DEGRADED function cannot be invoked"}, 400),
        error(402, metadata={"limit_source": "openrouter_in_flight_budget"}),
        Canned(fault="drop"),
        Canned(completion("Amber.").body, fault="truncate"),
    ],
    "rate_limited": [
        error(429),
        Canned("Too Many Requests", 429),
        Canned({"error": {"code": "429", "message": "Slow down"}}),
        error(429, "Rate limit exceeded: free-models-per-min"),
        error(429, "Provider returned error", metadata=RELAYED),
        gemini_limit("GenerateRequestsPerMinutePerProjectPerModel"),
    ],
    "quota_spent": [
        error(429, "Rate limit exceeded: free-models-per-day-high-balance"),
        error(429, metadata={"limit_source": "openrouter_free_tier_daily"}),
        error(429, "Limit reached on requests per day (RPD)", code="rate_limit_exceeded"),
        Canned({"error": {"code": 429, "message": "free-models-per-day"}}),
        gemini_limit("GenerateRequestsPerDayPerProjectPerModel"),
    ],
    "account_blocked": [
        error(401),
        error(402),
        Canned("Unauthorized", 401),
        error(403, "Key limit exceeded"),
        error(429, type="insufficient_quota"),
        error(429, code="organization_spend_limit_exceeded"),
        Canned([{"error": {"code": 402, "status": "RESOURCE_EXHAUSTED"}}], 402),
        error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
        error(400, "Your credit balance is too low", type="invalid_request_error"),
        Canned([{"error": {"details": [{"reason": "API_KEY_INVALID"}]}}], 400),
    ],
    "model_unavailable": [
        error(404, "model 'x' not found"),
        Canned("404 page not found", 404),
        error(400, "x is not a valid model ID"),
        error(403, "This model is only for partner apps"),
        error(404, availability={"code": "free_variant_ended", "retryable": False}),
        Canned({"object": "error", "message": "The model does not exist.", "code": 404}),
        Canned("", 308, {"Location": "/elsewhere"}),
        gemini_limit("RequestsPerDay", "Quota exceeded, limit: 0"),
    ],
    "bad_request": [
        error(400, "The messages are malformed.", code="invalid_prompt"),
        error(400, "Unsupported parameter: 'max_tokens'"),
        Canned({"detail": [{"msg": "extra fields not permitted"}]}, 422),
        error(400, type="exceed_context_size_error"),
        error(400, "Provider returned error", metadata={"raw": "over the maximum context length"}),
        error(500, "[json.exception.parse_error.101] parse error"),
    ],
}


def ask(server, canned, **run):
    server.script, tries = lambda seen: canned, []
    chats = [RequestGroup(0, [Request(None, '{"model": "m"}')])]
    work = [(Model(model="m", base_url=server.url), chats)]
    Sender(work, tries.extend, Run(attempts=1, **run)).send()
    return tries[0]


def read(canned):
    return read_reply(canned.status, canned.headers, json.dumps(canned.body), NOON)


@pytest.mark.parametrize("expected", CLASSES)
def test_every_reply_gets_its_class(server, expected):
    for canned in CLASSES[expected]:
        reply = ask(server, canned).reply
        assert reply.status == expected, canned
        assert expected in ("ok", "cut_off", "refused") or reply.text is None
        assert (reply.detail is None) == (expected == "ok")


@pytest.mark.parametrize("fault", ["drip", "hang"])
def test_the_deadline_covers_the_whole_request(server, fault):
    reply = ask(server, Canned(completion().body, fault=fault), deadline=0.15).reply
    assert (reply.status, reply.text) == ("passing_fault", None)
    assert "deadline of 0.15 s" in reply.detail


def test_an_endless_reply_is_not_kept(server, monkeypatch):
    monkeypatch.setattr("blindmark.runner.client.LARGEST_REPLY", 2**20)
    tried = ask(server, completion("a" * 2**21))
    assert tried.reply.status == "passing_fault"
    assert len(tried.exchange.raw) < 2**20


def test_what_a_filter_cut_short_is_no_answer():
    assert read(completion("It is am", "content_filter")).text is None
    assert read(completion(None, message={"refusal": "I won't."})).text == "I won't."


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Violet?"}]}


@pytest.mark.parametrize(
    "canned",
    [
        completion("Amber.", message={"reasoning": "Violet?"}),
        completion("Amber.", message={"reasoning_content": "Violet?"}),
        completion("<think>Violet?</think>\n\nAmber.", message={"reasoning_content": "Violet?"}),
        completion("Violet?</think>Amber."),
        completion([THINKING, {"type": "text", "text": "Am"}, {"type": "text", "text": "ber."}]),
        completion(
            "Amber.", message={"reasoning_details": [{"type": "reasoning.text", "text": "Violet?"}]}
        ),
    ],
)
def test_reasoning_is_kept_apart_from_the_answer(canned):
    reply = read(canned)
    assert (reply.text, reply.reasoning) == ("Amber.", "Violet?")


@pytest.mark.parametrize(
    "text",
    [
        "  2 < 3, I think.\n",
        "The <think> tag starts it. ",
        "[Reasoning]\nIt is amber.",
        "analysis shows that it is amber.",
        "Here is my thought process: it is amber.",
        "It starts with <|channel|>analysis<|message|>, they say.",
        "Amber.<|end|>",
    ],
)
def test_an_answer_without_reasoning_is_left_as_it_came(text):
    assert split_reasoning(text) == (text, "")


@pytest.mark.parametrize(
    ("text", "answer", "reasoning"),
    [
        ("[THINK]Violet?[/THINK]Amber.", "Amber.", "Violet?"),
        ("Hm.</think>Violet?</think>Amber.", "Amber.", "Hm.\n\nViolet?"),
        ("Amber.\n<think>Or violet", "Amber.", "Or violet"),
        ("<think>\n\n</think>\n\nAmber.", "Amber.", ""),
    ],
)
def test_every_block_of_reasoning_goes(text, answer, reasoning):
    assert split_reasoning(text) == (answer, reasoning)


WRAPPERS = [
    "<think>{}</think>{}",
    "<seed:think>{}</seed:think>{}",
    "◁think▷{}◁/think▷{}",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "<|start|>assistant<|channel|>analysis<|message|>{}<|channel|>final<|message|>{}<|return|>",
    "{}<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>{}",
    "analysis{}assistantfinal{}",
    "<|channel>thought\n{}<channel|>{}",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<|begin_of_thought|>{}<|end_of_thought|>\n<|begin_of_solution|>{}<|end_of_solution|>",
    "Here are my reasoning steps:\n{}\n[BEGIN FINAL RESPONSE]\n{}\n[END FINAL RESPONSE]",
    "Here is my thought process:\n{}\nHere is my response:\n{}",
    "Thinking...\n{}\n...done thinking.\n\n{}",
    '<details type="reasoning" done="true">{}</details>\n{}',
    "```thinking\n{}\n```\n{}",
]
WORDS = st.text("abc XYZ.,?\n<>[]|é", max_size=30)


@pytest.mark.parametrize("wrapper", WRAPPERS)
@given(WORDS, WORDS)
def test_reasoning_in_any_usual_wrapper_is_parted_from_the_answer(wrapper, thought, said):
    thought, said = f"Violet {thought}?", f"Amber {said}."
    assert split_reasoning(wrapper.format(thought, said)) == (said, thought)


@pytest.mark.parametrize("wrapper", [w for w in WRAPPERS if w.startswith(("<|", "<s", "ana"))])
def test_reasoning_that_was_cut_off_is_no_answer(wrapper):
    assert split_reasoning(wrapper.partition("{}")[0] + "Violet?") == ("", "Violet?")


@pytest.mark.parametrize("value", [None, "12", -1, True, 1e400, 10**30, [3]])
def test_a_count_or_cost_that_is_not_one_is_unknown(value):
    reply = read(completion(usage={"prompt_tokens": value, "cost": value}))
    assert (reply.tokens_in, reply.tokens_out, reply.cost) == (None, None, None)


@pytest.mark.parametrize(
    ("own_key", "hosts", "cost"), [(True, 2, 2.25), (True, None, None), (False, 2, 0.25)]
)
def test_a_cost_includes_what_the_users_own_key_was_charged(own_key, hosts, cost):
    usage = {"cost": 0.25, "is_byok": own_key, "cost_details": {"upstream_inference_cost": hosts}}
    assert read(completion(usage=usage)).cost == cost


@pytest.mark.parametrize(
    ("canned", "seconds"),
    [
        (error(429, headers={"retry-after": "7"}), 7),
        (error(503, headers={"retry-after": "Wed, 01 Jul 2026 12:00:09 GMT"}), 9),
        (error(429, headers={"retry-after-ms": "250", "retry-after": "1"}), 0.25),
        (error(429, "Please try again in 1m26.5s."), 86.5),
        (error(429, metadata={"headers": {"X-RateLimit-Reset": (NOON + 20) * 1000}}), 20),
        (error(429, "free-models-per-min"), 60),
        (gemini_limit("PerMinute"), 36),
        *((error(429, headers={"retry-after": x}), None) for x in ("soon", "-5", "nan", "9" * 400)),
    ],
)
def test_the_advised_wait_is_read_in_each_form(canned, seconds):
    assert read(canned).failure.advised == (seconds and NOON + seconds)


@pytest.mark.parametrize(
    ("canned", "hours"),
    [
        (error(429, "free-models-per-day"), 12),
        (error(429, "free-models-per-day", {"retry-after": "36"}), 12),
        (error(429, "free-models-per-day", {"retry-after": "7200"}), 2),
        (error(429, "free-models-per-day", {"x-ratelimit-reset": f"{NOON + 3600:.0f}000"}), 1),
        (error(429, "free-models-per-day", {"x-ratelimit-reset": f"{NOON - 3600:.0f}000"}), 12),
        (gemini_limit("RequestsPerDay"), 19),  # midnight in California
    ],
)
def test_a_daily_quota_ends_at_its_reset_whatever_short_wait_is_advised(canned, hours):
    assert read(canned).failure.reset == NOON + hours * 3600


KEYS = "choices message content error code type text usage cost metadata headers details"
KEYS += " finish_reason refusal reasoning model availability thinking raw"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "text", "429"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
)


@given(st.sampled_from([200, 400, 429, 500]), JSON, JSON)
def test_no_body_makes_the_reading_raise(status, top, inner):
    for body in (top, {"choices": [{"message": inner}], "usage": top}, {"error": inner}):
        reply = read_reply(status, {}, json.dumps(body), NOON)
        assert reply.status != "ok" or (status == 200 and reply.text.strip())


@pytest.mark.parametrize(
    ("asked", "served", "same"),
    [
        ("llama3.2", "llama3.2:latest", True),
        ("meta/llama-3:free", "meta/llama-3", True),
        ("gpt-4o", "gpt-4o-2024-08-06", True),
        ("org/Model", "org/Model@main", True),
        ("gpt-4o", "gpt-4o-mini", False),
        ("llama3.2:1b", "llama3.2:3b", False),
        ("gpt-4", "gpt-4.1", False),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", False),
    ],
)
def test_a_tag_or_date_is_not_another_model(asked, served, same):
    assert same_model(asked, served) == same


def test_a_zipped_reply_is_read(server):
    body = gzip.compress(json.dumps(completion("Amber.").body).encode())
    assert ask(server, Canned(body, headers={"Content-Encoding": "gzip"})).reply.text == "Amber."
