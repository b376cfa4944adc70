"""Small studies, built straight into a real store."""

import csv
import json
from collections import Counter

from blindmark.actions.study import open_store
from blindmark.db.attempts import Attempt, add_attempts, ask_id
from blindmark.db.events import Kind, log
from blindmark.db.items import current_items
from blindmark.db.marks import MarkRecord, add_verdicts
from blindmark.readers.delivery import deliver_sheet
from blindmark.sheets.sheet import Sheet
from blindmark.text import now
from tests.conftest import write_csv
from tests.support.rows import a_verdict


def items(n):
    return [
        {
            "id": f"q{i}",
            "question": f"What colour is sample {i}?",
            "checked": "amber",
            "myth": "violet",
            "distractor_1": "green",
            "distractor_2": "slate",
            "distractor_3": "ivory",
        }
        for i in range(1, n + 1)
    ]


def make_study(folder, bank, responses=(), toml=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(toml)
    write_csv(folder / "items.csv", bank)
    add_responses(folder, responses)
    return folder


def add_responses(folder, responses):
    """Each is a dict with item and response, and perhaps id, model, condition, status, option_N."""
    with open_store(folder) as store:
        versions, seen, attempts = current_items(store), Counter(), []
        for row in responses:
            ask = (row["item"], row.get("model", "m1"), row.get("condition", "OPEN"))
            seen[ask] += 1
            options = [v for k, v in row.items() if k.startswith("option_") and v]
            attempts.append(
                Attempt(
                    row.get("id") or ask_id(*ask, seen[ask]),
                    1,
                    ask[0],
                    versions[ask[0]].pk,
                    ask[1],
                    row.get("maker"),
                    ask[2],
                    seen[ask],
                    "import",
                    now(),
                    row.get("status", "ok"),
                    options=json.dumps(options) if options else None,
                    text=row["response"] or None,
                    served_model=row.get("served_model"),
                )
            )
        add_attempts(store, attempts)


def add_marks(folder, marks):
    """Each is a dict with id, reader and mark. They count as imported and handed in."""
    with open_store(folder) as store:
        query = "SELECT id, pk, item, key FROM markable"
        rows = {id: rest for id, *rest in store.conn.execute(query)}
        verdicts = []
        for mark in marks:
            pk, item, key = rows[mark["id"]]
            verdicts.append(
                MarkRecord(pk, item, mark["reader"], key, mark["mark"], mark.get("note"))
            )
        add_verdicts(store, verdicts)
        for reader in dict.fromkeys(mark["reader"] for mark in marks):
            log(store, Kind.HAND_IN, reader=reader, through=store.length("attempts"), batch=None)


def fill_four_options(folder):
    for name, add in (("responses.csv", add_responses), ("marks.csv", add_marks)):
        with (folder / name).open(newline="") as file:
            add(folder, list(csv.DictReader(file)))
    return folder


def read_sheet(folder, reader, choose, hand_in=True):
    """Issue the reader's sheet and give each unmarked row the mark `choose(row)`."""
    with open_store(folder) as store:
        path = deliver_sheet(store, reader).path
    with Sheet(path) as sheet:
        done = {entry.token for entry in sheet.entries()}
        rows = [row for row in sheet.rows() if row.token not in done]
        sheet.append(*(a_verdict(row.token, choose(row), at=now()) for row in rows))
        if hand_in:
            sheet.hand_in()
    return path
