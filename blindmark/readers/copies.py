"""Which entry stands when a row was marked on more than one copy of a sheet, of any kind.

A change of verdict replaces those that its copy had seen. Changes made apart are rivals: a mark
beats none, and then the later stands. A flag, a note, saving and loading change no verdict.
A spreadsheet tells only when it was saved, so its rivals can be undecided.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from blindmark.sheets.codec import id_of
from blindmark.sheets.rows import Verdict

_FROM_CELLS = '{"from": "spreadsheet"'
_OVERRULED = "0"  # earlier than any time
_TO_THE_SECOND = slice(19)

# A row's entries, each made with the one before it in view.
History = list[Verdict]
# For one row: the name of each change that no other has replaced, and its time.
Rivals = dict[str, str]


@dataclass(frozen=True)
class Copy:
    """What came back. A page that has met other copies may hold several histories of one row.

    It is not `timed` if its entries bear only the time at which they were read.
    """

    entries: list[Verdict]
    histories: list[History]
    timed: bool = True


@dataclass
class Settlement:
    """`entries` are to be appended, so that each row's last is the one that stands.

    `new` counts the copy's own among them. By token, `conflicts` were marked differently, the
    files cannot settle the `undecided`, and the rubric has lost an answer given on the `outdated`.
    """

    entries: list[Verdict] = field(default_factory=list)
    new: int = 0
    rivals: dict[str, Rivals] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)


def by_token(entries: Iterable[Verdict]) -> dict[str, History]:
    rows = defaultdict(list)
    for entry in entries:
        rows[entry.token].append(entry)
    return rows


def from_cells(issued_with: int) -> str:
    """The `detail` of an entry from a spreadsheet, whose row had this many when it was issued."""
    return f'{_FROM_CELLS}, "after": {issued_with}}}' if issued_with else f"{_FROM_CELLS}}}"


def settle(
    stored: Iterable[Verdict],
    rivals: dict[str, Rivals],
    copy: Copy,
    *,
    prefer: bool = False,
    fits: Callable[[Verdict], bool] = lambda _: True,
) -> Settlement:
    """Take a copy in beside the store's entries. With `prefer`, it wins any conflict.

    A new verdict that no longer `fits` is taken back, so that its row is asked again. It stands
    once more if the copy comes when it does fit.
    """
    held = by_token(stored)
    known = {id_of(entry) for entries in held.values() for entry in entries}
    fresh = [entry for entry in copy.entries if id_of(entry) not in known]
    settled, last = Settlement(fresh, len(fresh)), {entry.token: entry for entry in fresh}
    rows = defaultdict(list)
    for history in copy.histories:
        end = history[-1]
        if end.token not in last and _was_put_aside(end, held.get(end.token, [])) and fits(end):
            last[end.token] = end
            settled.entries.append(end)
            continue
        if not (prefer or end.token in last):
            continue
        if not fits(end) and id_of(_changes(history)[-1]) not in known:
            history = [*history, Verdict(end.token, note=end.note, flagged=end.flagged, at=end.at)]
            last[end.token] = history[-1]
            settled.entries.append(history[-1])
            settled.outdated.append(end.token)
        rows[end.token].append(history)
    for token, histories in rows.items():
        before = held.get(token, [])
        heads = _heads(before, rivals.get(token, {}))
        stands = histories[0][-1]
        if len(histories) > 1 or len(heads) > 1 or not _carries_on(histories[0], before):
            winner = _winner(settled, heads, before, histories, prefer, copy.timed)
            stands = _with_asides(winner, before, histories)
        if stands is not last.get(token) and id_of(stands) != id_of(last.get(token) or before[-1]):
            settled.entries.append(stands)
    return settled


def _changes(history: History) -> History:
    """The entries that give, repeat or take back a verdict. Only an answer has `seconds`."""
    steps = pairwise([Verdict(history[0].token), *history] if history else [])
    return [new for old, new in steps if new.seconds or new.said != old.said]


def _name(entry: Verdict) -> str:
    """The same whichever note or flag a change has come to stand with."""
    return id_of(replace(entry, note=None, flagged=False))


def _time(changes: History) -> str:
    """Not simply the last one's: a sheet may have moved to a machine whose clock is slow."""
    return max(entry.at or "" for entry in changes)


def _is_typed(entry: Verdict) -> bool:
    return (entry.detail or "").startswith(_FROM_CELLS)


def _seen(history: History) -> History:
    """What its last entry was surely made in view of. Copies of one spreadsheet look alike."""
    end = history[-1]
    return [entry for entry in history if not (_is_typed(end) and entry.detail == end.detail)]


def _was_put_aside(entry: Verdict, held: History) -> bool:
    """Whether `settle` took it back, which is the one way for two entries to share a time."""
    return bool(
        held and entry.at and held[-1].at == entry.at and entry.answers and not held[-1].answers
    )


def _carries_on(history: History, held: History) -> bool:
    if not held:
        return True
    ids = {id_of(entry) for entry in held}
    shared = [id_of(entry) for entry in _seen(history) if id_of(entry) in ids]
    return shared[-1:] == [id_of(held[-1])]


def _heads(held: History, recorded: Rivals) -> Rivals:
    """The rivals on record, unless a later change has replaced them all."""
    if not (changes := _changes(held)):
        return {}
    names = [*map(_name, changes)]
    if names[-1] in recorded and recorded.keys() <= {*map(_name, held)}:
        return dict(recorded)
    return {names[-1]: _time(changes[: names.index(names[-1]) + 1])}


def _winner(
    settled: Settlement,
    heads: Rivals,
    held: History,
    histories: list[History],
    prefer: bool,
    timed: bool,
) -> Verdict:
    named = {_name(entry): entry for entry in reversed([*chain(held, *histories)])}
    known = {*map(_name, held)}
    own = {_name(made[-1]): made for made in map(_changes, histories) if made}
    heads |= {name: _time(made) for name, made in own.items() if name not in known}
    for history in histories:
        if (made := _changes(history)) and (name := _name(made[-1])) not in known:
            seen = _seen(history[: history.index(made[-1]) + 1])
            for entry in seen:
                # The second is the entry that took it back, if the rubric had lost its answer.
                for old in {_name(entry), _name(Verdict(entry.token, at=entry.at))} - {name}:
                    heads.pop(old, None)
    if not heads:
        return histories[-1][-1]
    ranked = sorted(heads, key=lambda n: (named[n].mark is not None, heads[n], n), reverse=True)
    first, token = ranked[0], histories[0][0].token
    arrived = [name for name in ranked if name not in known]
    mine = next((name for name in ranked if name in own), None)
    apart = [name for name in ranked if named[name].said != named[first].said]
    disputed, overrules = bool(apart and arrived), False
    if prefer and mine and (named[mine].mark is not None or named[first].mark is None):
        disputed, overrules, first = disputed or mine in apart, True, mine
    elif arrived and apart and named[apart[0]].mark is not None:
        winner = named[first]
        for name in (name for name in apart if name in arrived and named[name].mark is not None):
            if _is_typed(named[name]) or _is_typed(winner) or heads[name] in ("", heads[first]):
                settled.undecided.append(token)
        if first in arrived and not (held and held[-1].said == winner.said):
            other, overrules = heads[apart[0]], _is_typed(winner)
            if overrules:
                # An old copy that was saved again looks just like a change back.
                back = any(entry.said == winner.said for entry in held)
                later = timed and not back and (winner.at or "")[_TO_THE_SECOND] > other
                disputed = any(named[name].detail != winner.detail for name in apart)
            else:
                later = heads[first] > other
            if not (later and other):
                settled.undecided.append(token)
    if disputed:
        settled.conflicts.append(token)
    if overrules:
        heads = dict.fromkeys(heads, _OVERRULED) | {first: max(heads.values())}
    if len(heads) > 1:
        settled.rivals[token] = heads
    return named[first]


def _with_asides(winner: Verdict, held: History, histories: list[History]) -> Verdict:
    """The verdict that stands, with the latest note and flag, whichever copy those were made on."""
    blank, ids = Verdict(winner.token), {id_of(entry) for entry in held}
    stands = held[-1] if held else blank
    note, flagged = stands.note, stands.flagged
    for history in sorted(histories, key=_time):
        base, end = [blank, *(entry for entry in history if id_of(entry) in ids)][-1], history[-1]
        if end.note != base.note and (note == base.note or _time(history) >= _time([blank, *held])):
            note = end.note
        if end.flagged != base.flagged:
            flagged = end.flagged
    return replace(winner, note=note, flagged=flagged)
