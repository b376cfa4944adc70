"""The columns of a user's own that are kept with each response."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from blindmark.db import chain
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.rubric.criterion import Criterion
from blindmark.sheets.panes import Offered, Pane, Shown
from blindmark.sheets.transcripts import Transcript
from blindmark.study.items import Item
from blindmark.text import fold, shell_word

# The turns around a response, as a `Transcript` in JSON.
MESSAGES = "messages"
# A metric's scores are kept under its name, after this.
METRIC = "metric:"
name_of = fold
# A system prompt is often the condition itself, so it is shown only as a column of this name.
SYSTEM = "system"


class KeptCell(NamedTuple):
    item: str
    attempt: int
    name: str
    value: str


def add_kept(store: Store, cells: Iterable[KeptCell]) -> None:
    chain.append(store, "kept", ((store.salt(cell.item), cell[1:]) for cell in cells))


def kept_names(store: Store) -> list[str]:
    return [name for (name,) in store.conn.execute("SELECT DISTINCT name FROM kept ORDER BY 1")]


def metric_names(store: Store) -> list[str]:
    return [name.removeprefix(METRIC) for name in kept_names(store) if name.startswith(METRIC)]


def scored_since(store: Store, length: int) -> dict[str, int]:
    """The first attempt that each metric has scored, since the table was this long."""
    query = "SELECT name, min(attempt) FROM kept NOT INDEXED WHERE pk > ? GROUP BY name"
    rows = store.conn.execute(query, (length,))
    return {name.removeprefix(METRIC): first for name, first in rows if name.startswith(METRIC)}


def kept_value(store: Store, attempt: int, name: str) -> str | None:
    value: str | None = store.one(
        "SELECT value FROM kept WHERE name = ? AND attempt = ?", name, attempt
    )
    return value


def kept_column(store: Store, name: str) -> Iterator[tuple[int, str]]:
    """Each attempt that has a value, with it."""
    return store.conn.execute("SELECT attempt, value FROM kept WHERE name = ?", (name,))


def kept_of(
    store: Store, attempts: Iterable[int], names: Iterable[str]
) -> dict[int, dict[str, str]]:
    """These attempts' values, by name. An attempt that has none is left out."""
    found: dict[int, dict[str, str]] = {}
    for attempt, name, value in store.conn.execute(
        "SELECT attempt, name, value FROM kept WHERE name IN (SELECT value FROM json_each(?))"
        " AND attempt IN (SELECT value FROM json_each(?))",
        (json.dumps(list(names)), json.dumps(list(map(int, attempts)))),
    ):
        found.setdefault(attempt, {})[name] = value
    return found


def panes_of(store: Store, items: Mapping[int, Item]) -> dict[int, tuple[Pane, ...]]:
    """Each attempt's shown columns, conversation and options, if any, before they are masked."""
    show, fed = store.study.show, [c for c in store.study.main_rubric.criteria if c.column]
    kept = kept_of(store, items, [MESSAGES, *map(name_of, store.study.columns)])
    found = {}
    for attempt in items if show or fed else kept:
        own = kept.get(attempt, {})
        transcript = Transcript.from_json(own.get(MESSAGES, "[]"))
        columns = {SYSTEM: transcript.system, **dict(items[attempt].columns), **own}
        panes: list[Pane] = [Shown(name, columns.get(name_of(name), "")) for name in show]
        panes += transcript.panes
        panes += (Offered(each.name, brought_to(each, own, items[attempt])) for each in fed)
        found[attempt] = tuple(panes)
    return found


def brought_to(criterion: Criterion, cells: Mapping[str, str], item: Item) -> tuple[str, ...]:
    """The options in a response's own `cells`, or else in its item's."""
    name = criterion.column
    try:
        return criterion.brought_in(cells.get(name) or dict(item.columns).get(name, ""))
    except ValueError as fault:
        raise BadInput(f'under "{name}" for the item "{item.id}", {fault}') from None


def lacks_options(criterion: Criterion, item: str) -> BadInput:
    name = criterion.column
    return BadInput(
        f'"{criterion.name}" needs a column "{name}", and a response to item "{item}" has none',
        fix="Give it in the items file, or import the responses again with that column. "
        f"If it has another header, add --col {shell_word(f'{name}=HEADER')}",
    )
