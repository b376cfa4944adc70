"""Recording answers that a person pastes from a chat app."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from blindmark.db.asks import Queue, last_capture, record_attempts
from blindmark.db.events import Kind, latest, log
from blindmark.db.pictures import pictures_of
from blindmark.db.store import Store
from blindmark.files.atomic import replacing
from blindmark.files.pictures import format_of
from blindmark.runner.replies import Reply
from blindmark.runner.run import about, attempt_of
from blindmark.study.asks import Ask
from blindmark.study.conditions import prompt_for
from blindmark.study.models import Model
from blindmark.study.scans.reasoning import split_reasoning
from blindmark.study.statuses import Status
from blindmark.text import split_at_pictures, storable, unmarked

TRIES = 2


@dataclass
class Pasted:
    """One try in an app. `text` is empty if it gave nothing."""

    app: str
    at: str
    seconds: float
    text: str
    plan: str | None = None
    shown: str | None = None
    web_search: bool | None = None


@dataclass(frozen=True)
class DueCapture:
    """One try to be made, with the `plan` and the model `shown` at the app's last capture."""

    app: str
    title: str
    prompt: str
    minutes: float
    is_last: bool
    plan: str | None
    shown: str | None
    save: Callable[[Pasted], Status]


def turns(
    queue: Queue, model: Model, conditions: list[str], app: str
) -> Iterator[Iterator[DueCapture]]:
    """The tries that are left for each ask."""
    store, asks = queue.store, list(to_capture(queue, model, conditions))

    def tries(place: int, ask: Ask, tried: int) -> Iterator[DueCapture]:
        title = f"{app} · {place} of {len(asks)} · {ask.item.id} · {ask.condition}"
        for number in range(tried + 1, TRIES + 1):
            yield DueCapture(
                app,
                title + (" · the one retry" if number > 1 else ""),
                "".join(_to_paste(store, _prompt_of(store, ask))),
                store.study.capture.minutes,
                number == TRIES,
                *last_capture(store, model.name),
                partial(_record, store, ask),
            )

    return (tries(place, *each) for place, each in enumerate(asks, 1))


def to_capture(queue: Queue, model: Model, conditions: list[str]) -> Iterator[tuple[Ask, int]]:
    """The asks that have no response and a try left, each with the tries that it has had."""
    for group in queue.planned(model):
        for ask, last in group:
            spent = last and (last.is_final(queue.store) or last.number >= TRIES)
            if ask.condition in conditions and not spent:
                yield ask, last.number if last else 0


def _prompt_of(store: Store, ask: Ask) -> str:
    return prompt_for(ask.item, store.study.conditions[ask.condition], ask.options(store.study))


def _to_paste(store: Store, prompt: str) -> Iterator[str]:
    """A picture is written out to be attached, since its own file's name may hint at the answer."""
    for text, data in split_at_pictures(prompt, pictures_of(store)):
        if data:
            path = store.folder / "attach" / f"{text[1:9]}.{format_of(data)}"
            with replacing(path) as scratch:
                scratch.write_bytes(data)
            text = f"[attach {path} in place of this]"
        yield text


def _record(store: Store, ask: Ask, pasted: Pasted) -> Status:
    """Store a try. An answer that came after the time limit is kept, and never scored."""
    minutes = store.study.capture.minutes
    text, reasoning = split_reasoning(unmarked(storable(pasted.text)))
    status, detail = Status.OK, None
    if pasted.seconds > minutes * 60:
        status, detail = Status.TIMED_OUT, f"it took longer than {minutes:g} minutes"
    elif not text.strip():
        status, detail = Status.EMPTY, "the app gave no answer"
    reply = Reply(
        status,
        text if text.strip() else None,
        reasoning or None,
        detail,
        served_model=pasted.shown and storable(pasted.shown),
    )
    attempt = attempt_of(
        reply,
        **about(ask, store.study),
        origin="capture",
        at=pasted.at,
        seconds=round(pasted.seconds, 1),
        app=pasted.app,
        plan=pasted.plan and storable(pasted.plan),
        web_search=pasted.web_search,
        request=_prompt_of(store, ask),
        reply=storable(pasted.text) or None,
    )
    with store.writing():
        if attempt.options and not latest(store, Kind.RUN, seed=store.study.seed):
            log(store, Kind.RUN, origin="capture", seed=store.study.seed)
        record_attempts(store, [attempt])
    return status
