"""Keeping a row's own columns, and its conversation, with its response."""

from collections import Counter

from blindmark.db.kept import MESSAGES, KeptCell, add_kept, kept_value
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.tables.columns import KEPT, Mapping, Row
from blindmark.files.tools.messages import as_json, asked_in, messages_in
from blindmark.study.bank import tidied
from blindmark.study.scans.reasoning import split_reasoning


def unfold_conversation(row: Row, *, is_export: bool) -> None:
    """Fill in a row's response, question and earlier turns from its `messages`.

    Where it has a response of its own, that stands in for a closing assistant turn.
    """
    cell, answered = row.get(MESSAGES, ""), "response" in row
    turns = messages_in(cell)
    if not turns:
        if answered and row.get("question", row.get("item", "")).strip():
            return  # a column of that name, which holds something else
        raise BadInput(
            "its messages are not a list of turns",
            fix='Write them as [{"role": "user", "content": "…"}, {"role": "assistant", …}].',
        )
    replies = [at for at, turn in enumerate(turns) if turn.role == "assistant"]
    if not (answered or replies):
        fix = 'Add the reply as the last turn, or name its column: --col "response=HEADER"'
        raise BadInput("its conversation has no assistant turn", fix=fix)
    if replies and (turns[-1].role == "assistant" or not answered):
        turns, reply = turns[: replies[-1]], turns[replies[-1]]
        row["response"] = row.get("response") or reply.text
        row["reasoning"] = row.get("reasoning") or reply.reasoning
    for turn in turns:
        if turn.role == "assistant":  # a model is not given its earlier reasoning, nor is a reader
            turn.content = split_reasoning(turn.text)[0]
    if not (is_export or row.get("question", "").strip()):
        row["question"] = asked_in(turns)
    row[KEPT + MESSAGES] = as_json(turns)


class Keeper:
    """`added` counts the cells that were new, by column."""

    def __init__(self, store: Store, mapping: Mapping) -> None:
        self._store, self._mapping = store, mapping
        self._waiting: dict[tuple[int, str], KeptCell] = {}
        self.added = Counter[str]()

    def add(self, attempt: int, item: str, row: Row, *, is_new: bool) -> None:
        turns = {MESSAGES: row[KEPT + MESSAGES]} if KEPT + MESSAGES in row else {}
        for name, value in (tidied(self._mapping.kept_in(row), self._store.study) | turns).items():
            waiting = self._waiting.get((attempt, name))
            held = (
                waiting.value if waiting else not is_new and kept_value(self._store, attempt, name)
            )
            if not held:
                self._waiting[attempt, name] = KeptCell(item, attempt, name, value)
            elif held.split() != value.split():
                raise BadInput(
                    f'its response is already kept with a different "{name}"',
                    fix="Nothing is overwritten. Keep the column under another name, with "
                    "--keep NAME=HEADER. If this is another response, give it an id of its own.",
                )

    def save(self) -> None:
        """Write the cells added so far. Their attempts must be in the store."""
        if self._waiting:
            add_kept(self._store, self._waiting.values())
            self.added.update(name for _, name in self._waiting)
            self._waiting.clear()
