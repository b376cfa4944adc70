"""Rows read one at a time, each with all that is known of it. Nothing here is withheld."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec

from blindmark.db.blindfold import Unblinded
from blindmark.db.kept import panes_of
from blindmark.db.store import Store
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.codec import SAID, stored_under, verdict_under
from blindmark.sheets.panes import Pane
from blindmark.sheets.rows import Verdict
from blindmark.study.items import UNSCORED, Item
from blindmark.study.pairs import subject_id


@dataclass(frozen=True, slots=True)
class Response:
    """`item` is as it is now, `asked` as it was, and `question` the wording that was put.

    `context` has its shown columns and conversation, unmasked.
    """

    pk: int
    id: str
    model: str
    condition: str
    repetition: int
    item: Item
    asked: Item
    question: str
    text: str
    options: tuple[str, ...]
    context: tuple[Pane, ...] = ()


@dataclass(frozen=True, slots=True)
class Subject:
    """What a row is about: one response, or two. Only one that readers mark has a `rubric`.

    An open one has a verdict by each reader, with any shuffle undone. `late` has each different
    mark that came after unblinding.
    """

    serial: int
    responses: tuple[Response, ...]
    rubric: Rubric | None
    verdicts: dict[str, Verdict]
    late: dict[str, str | None]

    @property
    def id(self) -> str:
        return subject_id(each.id for each in self.responses)

    @property
    def first(self) -> Response:
        return self.responses[0]

    @property
    def given(self) -> dict[str, Verdict]:
        """The verdicts that count: none, if the item is unscored."""
        return self.verdicts if self.rubric else {}


def read_subject(seen: Unblinded, serial: int) -> Subject:
    query = "SELECT a, b FROM subjects WHERE serial = ?"
    return _subject(seen.store, serial, seen.store.conn.execute(query, (serial,)).fetchone())


def read_response(seen: Unblinded, pk: int) -> Subject:
    """One response by itself, though the study read it beside another."""
    return _subject(seen.store, pk, [pk])


def _subject(store: Store, serial: int, attempts: Sequence[int | None]) -> Subject:
    responses = tuple(_response(store, pk) for pk in attempts if pk)
    first, study = responses[0], store.study
    rubric = study.rubric_of(study.part_of(first.condition))
    key = store.one("SELECT key FROM current_items WHERE id = ?", first.item.id)
    row = stored_under(key, [each.pk for each in responses])
    readers = () if first.options else study.readers
    blind, changed = _last(store, rubric, readers, row)
    verdicts = dict.fromkeys(readers, Verdict("")) | blind
    late = {
        r: changed[r].mark for r in readers if r in changed and changed[r].mark != verdicts[r].mark
    }
    markable = not first.options and UNSCORED not in first.item.tags
    return Subject(serial, responses, rubric if markable else None, verdicts, late)


def _response(store: Store, pk: int) -> Response:
    id, model, condition, repetition, text, options, *bodies = store.conn.execute(
        """
        SELECT row.id, model, condition, repetition, coalesce(text, ''), options,
            item.body, asked.body
        FROM attempts AS row
        JOIN items AS item ON item.pk = (SELECT max(pk) FROM items WHERE id = row.item)
        JOIN items AS asked ON asked.pk = row.version
        WHERE row.pk = ?
        """,
        (pk,),
    ).fetchone()
    item, asked = (msgspec.json.decode(body, type=Item) for body in bodies)
    defined = store.study.conditions.get(condition)
    question = (asked.leading if defined and defined.leading else "") or asked.question
    shown, context = tuple(json.loads(options or "[]")), panes_of(store, {pk: item}).get(pk, ())
    return Response(
        pk, id, model, condition, repetition, item, asked, question, text, shown, context
    )


def _last(
    store: Store, rubric: Rubric, readers: Sequence[str], row: Sequence[object]
) -> tuple[dict[str, Verdict], dict[str, Verdict]]:
    """Each reader's last verdict on a row while blind, and their last since."""
    given = store.conn.execute(
        f"SELECT late, reader, note, flagged, judge, turned, {', '.join(SAID)} FROM unshuffled"
        f" WHERE attempt = ? AND key = ? AND reader IN ({', '.join('?' * len(readers))})"
        " ORDER BY pk",
        (*row, *readers),
    )
    last = {each[:2]: each for each in given}
    found: tuple[dict[str, Verdict], dict[str, Verdict]] = {}, {}
    for late, reader, note, flagged, judge, turned, *said in last.values():
        verdict = verdict_under(rubric, said, turned, whole=False)
        found[late][reader] = replace(verdict, note=note, flagged=bool(flagged), judge=judge)
    return found


def marked_late(seen: Unblinded) -> list[int]:
    """The serials of the rows that got a verdict after unblinding."""
    rows = seen.store.conn.execute("SELECT DISTINCT subject FROM unshuffled WHERE late")
    return [serial for (serial,) in rows]


def standing_notes(seen: Unblinded) -> Iterable[tuple[int, str, str, str]]:
    """The serial, reader, item and text of each."""
    return seen.store.conn.execute(
        "SELECT subject, reader, item, note FROM standing WHERE note <> ''"
    )
