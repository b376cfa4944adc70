"""Laying a table that has several responses to a row out again, with a row for each."""

import re
from dataclasses import replace

from blindmark.errors import BadInput
from blindmark.files.tables.cells import header_key
from blindmark.files.tables.columns import Fields, Row, map_columns
from blindmark.files.tables.table import Table
from blindmark.imports.options import Options
from blindmark.study.spellings import RESPONSES

_SIDE = re.compile(r"(.+?)[\s_.\-]*([ab12])", re.IGNORECASE)
_FIELD_SIDE = re.compile(r"(.+)[\s_\-]([ab])", re.IGNORECASE)


def row_for_each_model(table: Table, options: Options) -> tuple[Table, Options]:
    if options.marks:
        fix = "Import the responses first. Then import each model's marks, with --set model=NAME"
        raise BadInput("--marks cannot tell which of the --models a mark is about", fix=fix)
    models = {m: table.column(h) for m, h in table.named(options.models, "--models").items()}
    rest = [at for at in range(len(table.headers)) if at not in models.values()]
    rows = (
        (number, [*(cells[at] for at in rest), model, cells[place]])
        for number, cells in table.rows
        for model, place in models.items()
    )
    ours = {"model": "the headers of --models", "response": "the cells of --models"}
    laid = replace(
        table,
        headers=[*(table.headers[at] for at in rest), *ours.values()],
        rows=rows,
        joined=_moved(table, rest),
    )
    # Each row is a question, so its id is the item's.
    unnamed = "item" not in map_columns(laid, RESPONSES, options.columns)
    ids = {"id": ""} | ({"item": "id"} if unnamed and laid.has("id") else {})
    return laid, replace(options, columns=ids | options.columns | ours)


def row_for_each_side(
    table: Table, options: Options, fields: Fields, own: list[str]
) -> tuple[Table, Options]:
    """Each pair becomes two rows, in which twins such as `model_a` and `model_b` are one column.

    `own` are headers that may have twins too, though they are no field. A column that an option
    names is no twin, and nor is one of a reader's marks.
    """
    (chosen, named), (fixed, given) = _sided(options.columns), _sided(options.fixed)
    stems = {*fields.headers} & {*RESPONSES.headers} | {*own}
    asked = (*table.named(options.marks, "--marks").values(), *options.columns.values())
    twins = _twins(table, {*map(header_key, stems)}, {*map(header_key, asked)})
    for name, headers in named.items():
        twins.pop(header_key(name), None)
        if all(headers):
            twins[header_key(name)] = name, [table.column(header) for header in headers]
    if not (twins or given):
        raise BadInput(
            "it has no columns for the two sides of a pair, such as response_a and response_b",
            where=table.path,
            fix="Name them: --col response_a=HEADER --col response_b=HEADER",
        )
    hidden = {*twins, *map(header_key, given)}
    paired = {at for _, places in twins.values() for at in places}
    rest = [
        at
        for at, header in enumerate(table.headers)
        if at not in paired and header_key(header) not in hidden
    ]
    sides = [
        ([*rest, *(at[side] for _, at in twins.values())], [each[side] for each in given.values()])
        for side in (0, 1)
    ]
    rows = (
        (number, [*(cells[at] for at in places), *values])
        for number, cells in table.rows
        for places, values in sides
    )
    shared = [table.headers[at] for at in rest]
    laid = replace(
        table,
        headers=[*shared, *(name for name, _ in twins.values()), *given],
        rows=rows,
        joined=_moved(table, rest),
    )
    sided = map_columns(replace(laid, headers=laid.headers[len(rest) :], joined=()), fields)
    for name in chosen:
        sided.rivals.pop(fields.named(name), None)
    sided.refuse_rivals()
    # What the sides share cannot be either one's id or response.
    ours = {"id": "", "response": ""} | sided.used
    return laid, replace(options, columns=ours | chosen, fixed=fixed)


def _moved(table: Table, rest: list[int]) -> tuple[int, ...]:
    return tuple(rest.index(at) for at in table.joined if at in rest)


def _twins(table: Table, stems: set[str], named: set[str]) -> dict[str, tuple[str, list[int]]]:
    """By key, the name and the two places of each column that comes once for each side."""
    found: dict[str, tuple[str, dict[str, int]]] = {}
    for at, header in enumerate(table.headers):
        parts = _SIDE.fullmatch(header)
        if parts and header_key(parts[1]) in stems and header_key(header) not in named:
            found.setdefault(header_key(parts[1]), (parts[1], {}))[1][parts[2].lower()] = at
    return {
        key: (name, [places[side] for side in sorted(places)])
        for key, (name, places) in found.items()
        if sorted(places) in (["a", "b"], ["1", "2"])
    }


def _sided(asked: Row) -> tuple[Row, dict[str, list[str]]]:
    """What was asked for both sides at once, and what for each, as in `model_a` and `model_b`."""
    both, each = {}, dict[str, dict[str, str]]()
    for name, value in asked.items():
        if parts := _FIELD_SIDE.fullmatch(name):
            each.setdefault(RESPONSES.named(parts[1]), {})[parts[2].lower()] = str(value)
        else:
            both[name] = value
    for name, sides in each.items():
        if len(sides) < 2:
            raise BadInput(f"the {name} is given for one side", fix=f"Give {name}_a and {name}_b.")
    return both, {name: [sides["a"], sides["b"]] for name, sides in each.items()}
