"""Writing the queue in OpenAI's batch format, and reading the results back."""

import hashlib
import heapq
import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from blindmark.db.asks import Queue, batched_ask, has_result, record_attempts, remember_batched
from blindmark.db.attempts import Attempt, ask_id
from blindmark.db.events import Kind, log
from blindmark.db.pictures import pictures_of
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.atomic import replacing
from blindmark.runner.failures import table
from blindmark.runner.keys import Scrubber
from blindmark.runner.pictures import with_pictures
from blindmark.runner.replies import Reply, priced, read_reply
from blindmark.runner.run import Allowance, about, attempt_of
from blindmark.study.asks import Ask
from blindmark.study.providers import ANTHROPIC
from blindmark.text import now, shell_word

_RESULTS = "Give the results file of the batch: JSON Lines, each with a custom_id and a response."


def write_batch(queue: Queue, path: Path, limit: int | None = None) -> Counter[str]:
    """Write what is still to ask, and return how many asks each model has. None, no file."""
    store, written = queue.store, Counter[str]()
    for model in queue.models:
        if model.provider is ANTHROPIC:
            raise BadInput(
                f"{model.name} is asked at Anthropic, whose batches are not in OpenAI's format",
                fix=f"Ask it with: blindmark run --model {shell_word(model.name)}\n"
                "For a batch of another model, name that one with --model.",
            )
    if path.exists() and not _is_own_batch(store, path):
        cause = "it exists, and is not a batch of requests that this study wrote"
        raise BadInput(cause, where=path, fix="Name another.")
    if next(_in_order(queue, limit), None) is None:
        return written
    with replacing(path) as scratch, store.writing(), scratch.open("wb") as file:
        log(store, Kind.RUN, origin="batch", seed=store.study.seed)
        for ask in _in_order(queue, limit):
            body = ask.body(store.study, routed=False)
            # The digest ties a result to these very bytes, whatever the study says by then.
            digest = hashlib.sha256(f"{store.id} {ask.version} {body}".encode()).hexdigest()[:12]
            name = ask_id(ask.item.id, ask.model.name, ask.condition, ask.repetition)
            line = {"custom_id": f"{name}-{digest}", "method": "POST"}
            remember_batched(store, line["custom_id"], body, about(ask, store.study))
            sent = json.loads(with_pictures(body, pictures_of(store)))
            request = {**line, "url": "/v1/chat/completions", "body": sent}
            file.write(json.dumps(request).encode() + b"\n")
            written[ask.model.name] += 1
    return written


def _is_own_batch(store: Store, path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    first = re.match(rb'{"custom_id": "([\w-]+)", "method": "POST"', start)
    return not start or bool(first and batched_ask(store, first[1].decode()))


def _in_order(queue: Queue, limit: int | None) -> Iterator[Ask]:
    allowance = Allowance(limit)
    for _, due in heapq.merge(*map(queue.due, queue.models), key=lambda group: group[0]):
        yield from (ask for ask, _ in due[: allowance.admit(len(due))])
        if allowance.reached:
            return


def import_results(store: Store, path: Path) -> tuple[Counter[str], int, int]:
    """Store each result, and count those added, known and superseded. A bad line adds nothing."""
    if not path.is_file():
        raise BadInput("there is no such file", where=path, fix="Check the path.")
    added, known, superseded = Counter[str](), 0, 0
    with store.writing():
        for attempt in _attempts(store, path):
            if has_result(store, attempt):
                known += 1
            elif record_attempts(store, [attempt]):
                added[attempt.status] += 1
            else:
                superseded += 1
        if not (added or known or superseded):
            raise BadInput("it is empty", where=path, fix=_RESULTS)
        if added:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            rows = added.total()
            log(store, Kind.IMPORT, what="batch", file=path.name, digest=digest, rows=rows)
    return added, known, superseded


def _attempts(store: Store, path: Path) -> Iterator[Attempt]:
    models = {model.name: model for model in store.study.models}
    scrub, at = Scrubber(models.values()), now()
    for where, line in _lines(path):
        line = scrub(line, answer=True)
        result = _parsed(line, where)
        asked = batched_ask(store, result["custom_id"])
        if asked is None:
            raise BadInput(
                f"this study wrote no request with the custom_id {result['custom_id'][:80]}",
                where=where,
                fix="Import it into the study in which blindmark run --batch was run. "
                "For a batch of your own, use: blindmark import responses FILE",
            )
        reply = _reply_in(result)
        if model := models.get(asked["model"]):
            reply = priced(reply, model, model.provider.batch_price if model.provider else 1)
        yield attempt_of(reply, **asked, origin="batch", at=at, reply=line)


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    with path.open("rb") as file:
        encoding = "utf-16" if file.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        with path.open(encoding=encoding) as text:
            for number, line in enumerate(text, 1):
                if line.strip():
                    yield f"{path}, line {number}", line.strip()
    except UnicodeError:
        raise BadInput("it is not UTF-8 text", where=path, fix=_RESULTS) from None


def _parsed(line: str, where: str) -> dict[str, Any]:
    try:
        result = json.loads(line)
    except (ValueError, RecursionError):
        raise BadInput("it is not JSON, or is cut short", where=where, fix=_RESULTS) from None
    if not isinstance(result, dict) or not isinstance(result.get("custom_id"), str):
        raise BadInput("it has no custom_id", where=where, fix=_RESULTS)
    if not result.get("response") and not result.get("error"):
        cause = "it is a request, not a result" if "body" in result else "it has no response"
        raise BadInput(cause, where=where, fix=_RESULTS)
    return result


def _reply_in(result: dict[str, Any]) -> Reply:
    response = table(result.get("response"))
    # Early versions of vLLM give the completion itself as the response.
    body = response if "choices" in response else response.get("body")
    if error := result.get("error"):
        body = error if "error" in table(error) else {"error": error}
    code: Any = response.get("status_code")
    known = type(code) is int and 100 <= code < 600
    raw = body if isinstance(body, str) else json.dumps(body)
    reply = read_reply(code if known else 200, {}, raw, time.time())
    if known:
        return reply
    detail = reply.detail and reply.detail.removeprefix("HTTP 200: ")
    return replace(reply, http_status=None, detail=detail)
