"""Finding the responses that match a filter, a slice of the store at a time."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from blindmark.db.blindfold import Unblinded
from blindmark.db.items import current_items
from blindmark.db.store import Store
from blindmark.rubric.criterion import Criterion
from blindmark.rubric.rubric import Rubric
from blindmark.sheets.codec import SAID, Key, verdict_under
from blindmark.sheets.rows import Verdict
from blindmark.study.pairs import subject_id
from blindmark.study.scans.scores import OpenScanner

Show = Literal["disagreed", "agreed", "pending", "noted", "commented"]


_SLICE = 2000
_KEY = Key("item.key").of_row("min(a, b)")
_VERDICTS = f"""FROM json_each(:readers) AS who CROSS JOIN blind
    ON reader = who.value AND attempt = row.pk AND blind.key = {_KEY}"""
_ID = "subject_id((SELECT id FROM attempts WHERE pk = a), (SELECT id FROM attempts WHERE pk = b))"


@dataclass(frozen=True)
class Filter:
    """Each field that is set must hold.

    `marks` has (reader, mark) pairs, and a reader of None stands for any reader. `part` names a
    rubric. Each of `words` must be in the response, question, a note, or an id or name.
    With a `criterion`, or one `tick` of it, agreement and `marks` are about that alone. Otherwise
    readers disagree if they do on any criterion.
    """

    show: Show | None = None
    item: str | None = None
    model: str | None = None
    condition: str | None = None
    part: str | None = None
    screen: str | None = None
    marks: tuple[tuple[str | None, str], ...] = ()
    words: str = ""
    criterion: str | None = None
    tick: str | None = None

    def topic(self, rubric: Rubric) -> Criterion | None:
        """The criterion that it is about, or the part of one."""
        criterion = rubric.criterion(self.criterion or "")
        parts = criterion.parts if criterion else ()
        return next((part for part in parts if self.tick in part.names()), criterion)


def find(
    seen: Unblinded, wanted: Filter, among: Sequence[int] | None = None
) -> Iterator[list[int]]:
    """The serials of the matches in each slice, so that the caller can stop between slices.

    They come in the order of `among`, or else in the order in which they were recorded.
    """
    store = seen.store
    among = range(1, store.last_serial() + 1) if among is None else among
    _define_functions(store, wanted)
    # Of a single response, `row` and `other` are the same.
    query = f"""
        SELECT serial FROM json_each(:among) AS among CROSS JOIN subjects ON serial = among.value
        CROSS JOIN responses AS row ON row.pk = max(a, coalesce(b, a))
        CROSS JOIN responses AS other ON other.pk = min(a, coalesce(b, a))
        CROSS JOIN items AS item ON item.pk = (SELECT max(pk) FROM items WHERE id = row.item)
        WHERE {" AND ".join(f"({test})" for test in _tests(wanted))}
    """
    values = vars(wanted) | {"readers": json.dumps(store.study.readers)}
    for start in range(0, len(among), _SLICE):
        values["among"] = json.dumps(list(among[start : start + _SLICE]))
        yield [serial for (serial,) in store.conn.execute(query, values)]


def _tests(wanted: Filter) -> Iterator[str]:
    """The cheap tests come first. No outside text is in them: they name the filter's fields."""
    yield f"{Key(_KEY).name('row.pk')} NOT IN (SELECT name FROM piloted)"
    for column in ("item", "model", "condition"):
        if getattr(wanted, column) is not None:
            yield f":{column} IN (row.{column}, other.{column})"
    by_marks = wanted.marks or wanted.show in ("disagreed", "agreed", "pending")
    open_and_scored = "row.options IS NULL AND NOT item.unscored"
    yield open_and_scored if by_marks or wanted.screen else f"b IS NULL OR {open_and_scored}"
    if wanted.part:
        yield "part_of(row.condition) = :part"
    if by_marks:
        said = f"json_group_array(json_array(reader, turned, {', '.join(SAID)}))"
        yield f"is_marked_so(row.condition, (SELECT {said} {_VERDICTS}))"
    if wanted.show == "noted":  # a model gives a reason for every mark, which is no note
        yield f"EXISTS (SELECT 1 {_VERDICTS} WHERE flagged OR (note <> '' AND judge IS NULL))"
    if wanted.show == "commented":
        yield f"{_ID} IN (SELECT json_extract(data, '$.id') FROM events WHERE kind = 'comment')"
    if wanted.words.strip():
        texts = (
            "row.text, row.id, row.model, row.item, iif(b, other.text, ''), other.id, other.model"
        )
        wording = "json_extract(item.body, '$.question'), json_extract(item.body, '$.leading')"
        yield f"has_words({texts}, {wording}, (SELECT group_concat(note, char(10)) {_VERDICTS}))"
    if wanted.screen:
        yield "screen_of(coalesce(row.text, ''), row.item) = :screen"


def is_marked_so(wanted: Filter, rubric: Rubric, verdicts: Mapping[str, Verdict]) -> bool:
    """Whether a row's verdicts are as the filter's `show` and `marks` want them."""
    done = {reader: each for reader, each in verdicts.items() if each.mark}
    said: dict[str, Sequence[str | None]] = {reader: [each.mark] for reader, each in done.items()}
    apart = bool(rubric.disputed(each.answers for each in done.values()))
    if wanted.criterion or rubric.main.unit:
        said = {
            reader: topic.units(each.answers[topic.name])
            for reader, each in done.items()
            if (topic := wanted.topic(rubric) if wanted.criterion else rubric.main)
            if topic.name in each.answers
        }
    if wanted.criterion:
        topic, given = wanted.topic(rubric), (done[reader].answers for reader in said)
        apart = len({*map(topic.given, given)}) > 1 if topic else False
    units = [dict(zip(said, each, strict=True)) for each in zip(*said.values(), strict=False)]
    shows = {"disagreed": apart, "agreed": len(said) > 1 and not apart, "pending": len(said) == 1}
    return shows.get(wanted.show or "", True) and any(
        all(m in unit.values() if r is None else unit.get(r) == m for r, m in wanted.marks)
        for unit in units or [{}]
    )


def _define_functions(store: Store, wanted: Filter) -> None:
    study, words, scanner = store.study, wanted.words.casefold().split(), OpenScanner(store.study)
    items = current_items(store) if wanted.screen else {}

    def has_words(*texts: str | None) -> bool:
        whole = "\n".join(filter(None, texts)).casefold()
        return all(word in whole for word in words)

    @lru_cache(maxsize=10_000)
    def marked_so(condition: str, stored: str) -> bool:
        rubric = study.rubric_of(study.part_of(condition))
        verdicts = {
            r: verdict_under(rubric, said, turned) for r, turned, *said in json.loads(stored)
        }
        return is_marked_so(wanted, rubric, verdicts)

    define = store.conn.create_function
    define("has_words", -1, has_words)
    define("is_marked_so", 2, marked_so)
    define("subject_id", 2, lambda *ids: subject_id(filter(None, ids)))
    define("part_of", 1, study.part_of)
    define("screen_of", 2, lambda text, id: scanner.scan(text, items[id].item).screen)
