"""What was changed in the course of a study, and the section on its plan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from blindmark.analyses.history import History
from blindmark.analyses.inquiry import Found, Inquiry, Limit
from blindmark.db.changes import as_recorded, former_readers, marks_by_wording
from blindmark.db.events import Kind, history
from blindmark.report.document import Block, Grid, Paragraph, Section, section, table
from blindmark.report.wording import not_applicable
from blindmark.rubric.rubric import Rubric
from blindmark.text import count, first_few, some


@dataclass(frozen=True)
class Change:
    """A change that no amendment holds. `unblinded` says whether results had been seen."""

    at: str
    changes: list[str]
    unblinded: bool


@dataclass(frozen=True)
class Conflict:
    """Two copies of a sheet differed on these rows. If `preferred`, the researcher chose one."""

    at: str
    reader: str
    rows: list[int]
    preferred: bool


@dataclass(frozen=True)
class Wording:
    """A rubric as it once stood, and how many of each reader's `marks` were given under it."""

    part: str
    rubric: dict[str, Any]
    marks: dict[str, int]


@dataclass(frozen=True)
class Redeal:
    """`moved` unmarked rows were dealt again `without` some readers, or to those who `joined`."""

    at: str
    without: list[str]
    joined: list[str]
    moved: int


@dataclass(frozen=True)
class FormerReader:
    """One who has left the study file, and whose `marks` are therefore in no result."""

    reader: str
    marks: int


@dataclass(frozen=True, repr=False, kw_only=True)
class Changes(History):
    """Changes that no amendment holds.

    `wordings` is empty unless some mark was given under another rubric than today's.
    """

    changes: tuple[Change, ...]
    conflicts: tuple[Conflict, ...]
    wordings: tuple[Wording, ...]
    deals: tuple[Redeal, ...]
    former_readers: tuple[FormerReader, ...]

    @classmethod
    def work_out(cls, inquiry: Inquiry) -> Found:
        store, public = inquiry.store, inquiry.secrets.withhold_within

        def told(kind: Kind, keys: str) -> list[list[Any]]:
            return [
                [e.at, *(public(e.data[k]) for k in keys.split())] for e in history(store, kind)
            ]

        changes = (Change(*each) for each in told(Kind.CHANGE, "changes unblinded"))
        conflicts = (Conflict(*each) for each in told(Kind.CONFLICT, "reader rows preferred"))
        deals = (Redeal(*each) for each in told(Kind.DEAL, "without joined moved"))
        return {
            "changes": tuple(each for each in changes if each.changes),
            "conflicts": tuple(each for each in conflicts if each.rows),
            "wordings": tuple(
                Wording(part, public(as_recorded({part: rubric})[part]), dict(marks))
                for part, rubric, marks in marks_by_wording(inquiry.seen)
            ),
            "deals": tuple(each for each in deals if each.without or each.joined),
            "former_readers": tuple(FormerReader(*each) for each in former_readers(store).items()),
        }

    def find_limits(self, inquiry: Inquiry) -> Iterable[Limit]:
        if lines := late_changes(self):
            text = f"Changed after results had been seen: {'; '.join(first_few(lines, 8))}."
            yield Limit("changed-late", text, serious=True)
        for former in self.former_readers:
            text = (
                f"Reader {former.reader} was taken out of the study, which leaves "
                f"{count(former.marks, 'mark')} out of every result."
            )
            yield Limit("former-reader", text, serious=True)
        if self.wordings:
            counts = some([f"{sum(each.marks.values()):,}" for each in self.wordings])
            text = (
                f"The rubric was reworded after marking began. Marks under each wording: {counts}."
            )
            yield Limit("reworded-rubric", text)
        for reader, preferred in dict.fromkeys((c.reader, c.preferred) for c in self.conflicts):
            same = (c for c in self.conflicts if (c.reader, c.preferred) == (reader, preferred))
            rows = count(len({row for conflict in same for row in conflict.rows}), "row")
            stands = "The researcher chose one" if preferred else "The reader's latest marks stand"
            yield Limit("conflict", f"Copies of {reader}'s sheet differed on {rows}. {stands}.")
        for deal in self.deals:
            who = [f"{name} left" for name in deal.without] + [
                f"{name} joined" for name in deal.joined
            ]
            text = f"Dealt again after {some(who)}: {count(deal.moved, 'unmarked row')}."
            yield Limit("dealt-again", text)


def late_changes(results: Changes) -> list[str]:
    """Each change that was made after results had been seen, amended or not."""
    late = [each for each in results.amendments if each.unblinded]
    lines = [line for each in late for line in each.changes if not line.startswith("plan.")]
    return lines + [line for each in results.changes if each.unblinded for line in each.changes]


def plan(results: Changes) -> Section:
    blocks = list(_plan_blocks(results))
    if not blocks:
        return not_applicable("plan", "The plan", "the plan was not sealed")
    return section("plan", "The plan", *blocks)


def _plan_blocks(results: Changes) -> Iterator[Block]:
    own = results.plan
    written = {
        "Predictions": own.predictions,
        "Stopping rule": own.stopping_rule,
        "Limits": own.limits,
    }
    if seal := results.seal:
        when = "before" if seal.before_first_response else "after"
        text = f"The plan was sealed on {_minute(seal.at)}, {when} the first response."
        yield Paragraph(text, "plain" if seal.before_first_response else "warning")
        yield Paragraph(f"Fingerprint: {seal.fingerprint}", "note")
    elif any(written.values()):
        yield Paragraph("The plan was not sealed.")
    yield from (Paragraph(f"{name}: {text.strip()}") for name, text in written.items() if text)
    if results.amendments:
        yield table(
            "amendments",
            "Amendments, and what existed when each was made",
            ["When", "Reason", "Changes", "Responses", "Marks", "Unblinded"],
            (
                [
                    _minute(a.at) + (", before the main round" if a.before_main_round else ""),
                    a.reason,
                    "\n".join(a.changes),
                    a.responses,
                    a.marks,
                    a.unblinded,
                ]
                for a in results.amendments
            ),
        )
    if results.changes:
        changes = ([_minute(c.at), "\n".join(c.changes), c.unblinded] for c in results.changes)
        yield table("changes", "Other changes", ["When", "Changes", "Results seen"], changes)
    yield from wordings(results)
    if results.conflicts:
        yield table(
            "conflicts",
            "Copies of a sheet that were marked differently",
            ["When", "Reader", "Rows of the sheet", "Settled by the researcher"],
            (
                [_minute(c.at), c.reader, some([*map(str, c.rows)], 20), c.preferred]
                for c in results.conflicts
            ),
        )
    if results.early_looks:
        rows = ([_minute(look.at), ", ".join(look.waiting)] for look in results.early_looks)
        yield table("early-looks", "Early looks", ["When", "Not yet handed in"], rows)


def _minute(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def wordings(results: Changes) -> Iterator[Grid]:
    for number, each in enumerate(results.wordings, 1):
        counts = ", ".join(f"{reader} {n:,}" for reader, n in each.marks.items())
        title = f"Wording {number}: {count(sum(each.marks.values()), 'mark')} ({counts})"
        yield wording_table(f"wording-{number}", title, each.rubric)


def wording_table(id: str, title: str, recorded: dict[str, Any]) -> Grid:
    rubric = msgspec.convert(recorded, Rubric)
    rows = [["Guidance", rubric.guidance or None]]
    for each in rubric.criteria:
        rows += [[each.name, each.prompt]] if each.prompt else []
        rows += ([each.titled(mark.name), mark.help or None] for mark in each.options())
    return table(id, title, ["Part", "Wording"], rows)
