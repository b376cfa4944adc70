"""Naming a model that answers the same questions again in a later round."""

from collections import defaultdict
from collections.abc import Iterable

from blindmark.db.attempts import UNKNOWN_MODEL, distinct
from blindmark.db.imports import tries_backwards, tries_with_id
from blindmark.db.rounds import arriving_round, rounds_of
from blindmark.db.store import Store
from blindmark.imports.asks import gist, gist_of
from blindmark.imports.response_rows import ResponseRow
from blindmark.study.models import in_round

Replies = dict[tuple[str, str], list[ResponseRow]]  # by item and condition


def names_in_round(
    store: Store, rows: Iterable[tuple[str, ResponseRow]], *, is_old: bool, is_fresh: bool
) -> dict[str, str]:
    """The name that each of a file's models goes in under. Each row comes with its item.

    A file `is_old` if it went in before, or only adds to rows that did. One that `is_fresh` is
    another run, though it says just what the last did.
    """
    by_model: dict[str, Replies] = defaultdict(lambda: defaultdict(list))
    for item, reply in rows:
        by_model[reply.model or UNKNOWN_MODEL][item, reply.condition].append(reply)
    number, known, names = arriving_round(store), set(distinct(store, "model")), {}
    rounds = rounds_of(store)
    earlier = rounds[-1].before["attempts"] if number == len(rounds) else store.length("attempts")
    for model, replies in by_model.items():
        held = [name for n in range(number, 0, -1) if (name := in_round(model, n)) in known]
        new = in_round(model, number)
        changes = {name: _changes(store, name, replies, earlier) for name in held}
        same = [name for name in held if changes[name] == {"same"}]
        if is_old and same:
            names[model] = same[0]
        elif held and ("other" in changes[held[0]] or (is_fresh and held[0] in same)):
            names[model] = new
        elif held:
            names[model] = held[0]
    return names


def id_in_round(store: Store, id: str, model: str) -> str:
    """A response's id, with its model's round if an earlier round's response has it."""
    taken = any(each.model != model for each in tries_with_id(store, id))
    return f"{id}@{model.rpartition('@')[2]}" if taken else id


def _changes(store: Store, model: str, replies: Replies, earlier: int) -> set[str]:
    """How these stand to a model's responses from earlier rounds: same, other, or more."""
    study, found = store.study, set()
    planned = study.repetitions if any(each.name == model for each in study.models) else 0
    for (item, condition), given in replies.items():
        tries = tries_backwards(store, (item, model, condition), earlier)
        answered = {
            each.repetition
            for each in tries
            if (each.status, each.text is not None) in store.scored
        }
        held, unanswered = [*map(gist_of, tries)], {each.repetition for each in tries} - answered
        room = max(len(unanswered), planned - len(answered))
        for reply in given:
            if (said := gist(reply.status, reply.text, reply.options)) in held:
                held.remove(said)
                found.add("same")
            elif reply.repetition is not None:
                found.add("other" if reply.repetition in answered else "more")
            else:
                found.add("other" if answered and room <= 0 else "more")
                room -= 1
    return found
