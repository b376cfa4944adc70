"""Telling whether an imported row is new, is already held, or contradicts what is held."""

import json
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from blindmark.db.attempts import UNKNOWN_MODEL, ask_id, is_final
from blindmark.db.imports import (
    Group,
    KnownTry,
    highest_repetition,
    tries_at,
    tries_backwards,
    tries_with_id,
)
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.imports.response_rows import ResponseRow
from blindmark.study.scans.reasoning import split_reasoning
from blindmark.text import count


class AskPlace(Struct):
    """Where a new attempt goes."""

    id: str
    number: int
    repetition: int


def gist(status: str, text: str | None, options: list[str]) -> int:
    """Equal for rows that say the same, even if saving the file again changed their spacing.

    Reasoning is left aside, since it may or may not have been split from what is held.
    """
    if text and not options:
        text = split_reasoning(text)[0]
        status = "empty" if status == "ok" and not text else status
    return hash((status, *(" ".join(each.split()) for each in (text or "", *options))))


def gist_of(held: KnownTry) -> int:
    return gist(held.status, held.text, json.loads(held.options or "[]"))


class AskPlacer:
    """Places a file's rows, in order.

    `save` puts the attempts placed so far in the store. `origin` names where the attempt with a
    given primary key came from. `further` counts the rows that were taken as further repetitions
    of asks from before this file. With `new_run`, no row is taken for one of those.
    """

    def __init__(
        self, store: Store, save: Callable[[], None], origin: Callable[[int], str], *, new_run: bool
    ) -> None:
        self._store, self._save, self._origin = store, save, origin
        self._before = store.length("attempts")
        self._ids: set[str] = set()
        self._highest: dict[Group, int] = {}
        self._earlier: set[Group] = set()
        # For rows with neither id nor repetition: what was held and no row has matched yet.
        self._loaded: set[Group] = set()
        self._unmatched: dict[tuple[Group, int], list[int]] = {}
        self._failed: dict[Group, list[AskPlace]] = {}
        self.further = 0
        self._new_run = new_run
        self._renumbered: dict[tuple[Group, int], int] = {}
        self._repeated = 0  # rows that were known by their text alone
        self._only_grew, self._pools_unnamed = True, False

    def place(self, group: Group, reply: ResponseRow) -> AskPlace | int:
        """The place of a new attempt, or the primary key of the one that already says this."""
        if self._new_run and reply.repetition is not None:
            reply = replace(reply, repetition=self._after_earlier(group, reply.repetition))
        if met := reply.id in self._ids:
            self._save()
        tries = tries_with_id(self._store, reply.id) if met or (self._before and reply.id) else []
        if self._new_run and tries and tries[0].pk <= self._before:
            raise BadInput(
                f'the id "{reply.id}" is an earlier run\'s',
                fix="Give this run's responses ids of their own, or have ids made: --col id=",
            )
        place = self._again(tries, group, reply) if tries else self._by_ask(group, reply)
        if isinstance(place, AskPlace):
            self._ids.add(place.id)
        return place

    def _after_earlier(self, group: Group, repetition: int) -> int:
        highest = self._highest_in(group)
        if group not in self._earlier:
            return repetition
        return self._renumbered.setdefault((group, repetition), highest + 1)

    def repetitions(self, group: Group) -> int:
        return self._highest.get(group, 0)

    @property
    def is_partial_copy(self) -> bool:
        """Whether the rows repeated some of their asks' earlier responses, and brought no other."""
        return bool(self._repeated and self._unmatched and not self.further)

    def doubt(self) -> BadInput | None:
        """Why the rows placed could be either another run or more of an earlier one."""
        if self._repeated and self.further and (self._unmatched or not self._only_grew):
            return BadInput(
                f"it repeats {count(self._repeated, 'response')} of the study word for word, and "
                f"has {self.further:,} more from the same model to the same questions",
                fix="If it is another run, add --new-run, and every row counts. If the repeated "
                "rows are the very responses that went in before, add --same-run.",
            )
        if self._pools_unnamed and not self._repeated:
            return BadInput(
                "it names no model, and nor do the study's responses to the same questions",
                fix="For another model, add --set model=NAME. For the same one, add --new-run.",
            )
        return None

    def place_new(self, group: Group, id: str) -> int:
        """The repetition of a row with this id and no repetition, or 0 if it may not be new."""
        if self._before or id in self._ids:
            return 0
        self._ids.add(id)
        self._highest[group] = repetition = self._highest.get(group, 0) + 1
        return repetition

    def _by_ask(self, group: Group, reply: ResponseRow) -> AskPlace | int:
        highest, repetition = self._highest_in(group), reply.repetition
        if repetition is None:
            if group in self._earlier:
                if not (reply.id or self._new_run) and (held := self._by_text(group, reply)):
                    return held
                self.further += 1
                self._pools_unnamed |= group[1] == UNKNOWN_MODEL and not reply.id
            repetition = highest + 1
        elif repetition <= highest and group in self._highest:
            self._save()
            if tries := tries_at(self._store, group, repetition):
                return self._again(tries, group, reply)
        self._highest[group] = max(highest, repetition)
        return AskPlace(reply.id or self._made_id(group, repetition), 1, repetition)

    def _made_id(self, group: Group, repetition: int) -> str:
        made = ask_id(*group, repetition)
        if made in self._ids or (self._before and tries_with_id(self._store, made)):
            raise BadInput(
                f'it has no id, and the one made for it ("{made}") belongs to another response',
                fix="Give the row an id of its own.",
            )
        return made

    def _highest_in(self, group: Group) -> int:
        unmet = self._before and group not in self._highest
        if unmet and (highest := highest_repetition(self._store, group)) is not None:
            self._highest[group] = highest
            self._earlier.add(group)
        return self._highest.get(group, 0)

    def _is_response(self, status: str, text: str | None) -> bool:
        return (status, text is not None) in self._store.scored

    def _again(self, tries: list[KnownTry], group: Group, reply: ResponseRow) -> AskPlace | int:
        last = tries[-1]
        same_ask = group == last[3:6] and reply.repetition in (None, last.repetition)
        if same_ask and reply.id in ("", last.id):
            said = gist(reply.status, reply.text, reply.options)
            for held in reversed(tries):
                if gist_of(held) == said:
                    return held.pk
            if not is_final(self._store, last.id, last.status, last.text is not None):
                return AskPlace(last.id, last.number + 1, last.repetition)
            if reply.text is None and last.pk <= self._before:
                return 0  # an old failure of an ask that has been answered since
        raise self._contradiction(last, reply, same_ask)

    def _contradiction(self, held: KnownTry, reply: ResponseRow, same_ask: bool) -> BadInput:
        origin = self._origin(held.pk)
        if reply.id == held.id:
            other = "response" if same_ask else "item, model, condition or repetition"
            return BadInput(
                f'the id "{reply.id}" is already {origin}, with a different {other}',
                fix="Give each response an id of its own. If the id is the question's, add "
                "--col item=id; to have ids made, add --col id= (and for another run, --new-run)",
            )
        return BadInput(
            f'repetition {held.repetition} of item "{held.item}" by "{held.model}" in '
            f'"{held.condition}" is already {origin}, with a different response or id',
            fix="Nothing is overwritten. If this is another run, add --new-run.",
        )

    def _by_text(self, group: Group, reply: ResponseRow) -> AskPlace | int | None:
        if group not in self._loaded:
            self._load(group)
        key = group, gist(reply.status, reply.text, reply.options)
        if key in self._unmatched:
            same = self._unmatched[key]
            self._repeated += 1
            self._only_grew &= not self.further
            return same.pop() if len(same) > 1 else self._unmatched.pop(key)[0]
        if self._failed.get(group) and self._is_response(reply.status, reply.text):
            return self._failed[group].pop()
        return None

    def _load(self, group: Group) -> None:
        self._loaded.add(group)
        ask = None
        for held in tries_backwards(self._store, group, self._before):
            self._unmatched.setdefault((group, gist_of(held)), []).append(held.pk)
            if held.id != ask and not self._is_response(held.status, held.text):
                retry = AskPlace(held.id, held.number + 1, held.repetition)
                self._failed.setdefault(group, []).append(retry)
            ask = held.id
