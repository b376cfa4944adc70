"""Bringing in responses, pairs and marks, from a file or a DataFrame."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from blindmark.actions.context import Context
from blindmark.db.changes import note_changes
from blindmark.db.events import Kind, latest
from blindmark.db.store import Store
from blindmark.errors import BadInput
from blindmark.files.tables.columns import Mapping
from blindmark.files.tables.layout import Rows
from blindmark.imports.marks import add_marks
from blindmark.imports.options import Options
from blindmark.imports.outcome import ImportCounts
from blindmark.imports.pairs import add_pairs
from blindmark.imports.responses import add_responses
from blindmark.imports.sources import Opened, Source, open_marks, open_pairs, open_responses
from blindmark.study.authorship.folder import write_readers
from blindmark.study.settings import Study
from blindmark.text import count

_STEP = 5000  # rows
_MOST_NAMED = 8  # readers
# Told which columns will be used, before any row is read: that often explains a refusal.
OnOpen = Callable[[Mapping], None] | None
_Add = Callable[[Store, Opened], ImportCounts]
_Way = tuple[Callable[[Source, Options, Study], Opened], _Add]


@dataclass(kw_only=True, repr=False)
class Imported(ImportCounts):
    """Counts only: nothing here tells what any mark was. `known` ones were held already.

    `attempts` are the rows added as asks, by status, and `responses` those of them that are scored.
    `marks` are those added, by reader, and `kept` the cells added, by column. `tagged` counts the
    older items that gained tags.
    """

    file: str
    tool: str | None
    dry_run: bool
    columns: dict[str, str]
    set: dict[str, str]
    ignored: list[str]

    def __repr__(self) -> str:
        added = []
        if self.attempts:
            added.append(_by_status(self.responses, "response"))
        if others := Counter(self.attempts) - Counter(self.responses):
            added.append(_by_status(others, "unscored ask"))
        if self.pairs:
            added.append(count(self.pairs, "pair"))
        if self.items:
            added.append(count(self.items, "item"))
        by = self.marks
        if len(by) > _MOST_NAMED:
            by = {count(len(by), "reader"): sum(by.values())}
        added += [f"{count(n, 'mark')} by {reader}" for reader, n in by.items()]
        added += [f'"{name}" for {count(n, "response")}' for name, n in self.kept.items()]
        if self.tagged:
            added.append(f"tags for {count(self.tagged, 'item')}")
        known = ((self.known_attempts, "ask"), (self.known_marks, "mark"))
        held = " and ".join(count(n, noun) for n, noun in known if n)
        already = f" Already in the study: {held}." if held else ""
        if self.random_sample:
            already += f" A random sample, as declared, for {', '.join(self.random_sample)}."
        verb = "Would add" if self.dry_run else "Added"
        return f"{verb} {', '.join(added) or 'nothing'}.{already}"


def _by_status(asks: dict[str, int], noun: str) -> str:
    kinds = ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in asks.items() if name != "ok")
    return count(sum(asks.values()), noun) + (f" ({kinds})" if kinds else "")


def import_responses(
    context: Context, source: Source, options: Options | None = None, on_open: OnOpen = None
) -> Imported:
    """Add the rows that the study lacks. One bad row refuses them all."""
    if options and options.questions:
        options = replace(options, questions=context.input(Path(options.questions)))
    return _import(context, source, options, on_open, (open_responses, add_responses))


def import_pairs(
    context: Context, source: Source, options: Options | None = None, on_open: OnOpen = None
) -> Imported:
    """Add the pairs that the study lacks, with their responses and any marks."""
    return _import(context, source, options, on_open, (open_pairs, add_pairs))


def import_marks(
    context: Context, source: Source, options: Options | None = None, on_open: OnOpen = None
) -> Imported:
    """Add the marks that the study lacks. Each reader in the table counts as handed in."""
    return _import(context, source, options, on_open, (open_marks, add_marks))


def _import(
    context: Context, source: Source, options: Options | None, on_open: OnOpen, way: _Way
) -> Imported:
    open_, add = way
    with context.store() as store:
        source = context.input(source) if isinstance(source, Path) else source
        return _add(context, store, open_(source, options or Options(), store.study), add, on_open)


def _add(context: Context, store: Store, opened: Opened, add: _Add, on_open: OnOpen) -> Imported:
    mapping, table = opened.mapping, opened.mapping.table
    if on_open:
        on_open(mapping)
    table.rows = chain.from_iterable(_in_steps(context, table.rows, table.unit))
    readers = store.study.readers
    if opened.options.add_readers and latest(store, Kind.SEAL):
        fix = "Add the readers to study.toml, and record that with `blindmark amend`."
        raise BadInput(
            "a sealed study's readers are part of its plan", where="--add-readers", fix=fix
        )
    try:
        outcome = add(store, opened)
    except BadInput:
        for note in table.notes:
            context.warn(note)
        raise
    if store.study.readers != readers and not opened.options.dry_run:
        write_readers(store.folder, store.study.readers)
        note_changes(store, idle=readers)
    for warning in outcome.warnings:
        context.warn(warning)
    found: dict[str, Any] = vars(outcome) | {
        "file": str(table.path),
        "dry_run": opened.options.dry_run,
    }
    return Imported(
        columns=mapping.used, set=mapping.fixed, ignored=mapping.ignored, tool=table.tool, **found
    )


def _in_steps(context: Context, rows: Rows, unit: str) -> Iterator[Rows]:
    for step, first in enumerate(rows):
        if done := step * _STEP:
            # A log gets a line for each step that has a large total.
            context.progress(f"{count(done, unit)} read", done, 0 if done % 100_000 else done)
        yield chain([first], islice(rows, _STEP - 1))
    context.progress("Saving", 0, 0)
