"""Studies for several readers, and marking their sheets."""

from itertools import count

from blindmark.sheets.sheet import Sheet
from tests.support.builders import items, make_study
from tests.support.rows import a_verdict, as_stored

FIVE = 'readers = ["ann", "bob", "cat", "dan", "eve"]\nreaders_per_row = 2\n'
_SECONDS = count()


def later():
    """A time after every one given before, and before any that the clock gives."""
    return f"2020-01-01T00:00:00.{next(_SECONDS):06}Z"


def answers(models=("zebra", "yak"), conditions=("OPEN",), n=10):
    """A response's text names its model, condition and item by number."""
    return [
        {"item": f"q{i}", "model": model, "condition": name, "response": f"Answer {m}.{c}.{i}"}
        for m, model in enumerate(models)
        for c, name in enumerate(conditions)
        for i in range(1, n + 1)
    ]


def team(folder, toml=FIVE, n=10, **design):
    return make_study(folder, items(n), answers(n=n, **design), toml)


def rows_on(path):
    with Sheet(path) as sheet:
        return [as_stored(row).response for row in sheet.rows()]


def mark(path, name="checked", positions=None, hand_in=None, at=later, seconds=None):
    """Mark these positions; or else all that is unmarked, and hand in. `name` may take a row."""
    with Sheet(path) as sheet:
        for position in sheet.positions("unmarked") if positions is None else positions:
            row = sheet.row(position)
            given = name(row) if callable(name) else name
            sheet.append(a_verdict(row.token, given, at=at(), seconds=seconds))
        if positions is None if hand_in is None else hand_in:
            sheet.hand_in()
    return path
