"""Small studies of each kind of row: with criteria and passages, conversations, and pairs."""

import json
import shutil
import tempfile
from pathlib import Path

import blindmark
from blindmark.actions.study import open_store
from blindmark.db.attempts import responses
from blindmark.db.kept import KeptCell, add_kept
from blindmark.readers.delivery import deliver_sheet
from blindmark.sheets.sheet import Sheet
from blindmark.text import now
from tests.support.builders import add_responses, items, make_study
from tests.support.rows import a_verdict

CRITERIA = """
[rubric]
guidance = "Judge the answer against the passages only."

[[rubric.criteria]]
name = "correct"
marks = [{ name = "Yes", correct = true }, { name = "No" }]

[[rubric.criteria]]
name = "helpful"
scale = [1, 5]
help = { 1 = "Useless", 5 = "Nothing to add" }

[[rubric.criteria]]
name = "faults"
ticks = ["made up", "off topic"]
"""
RAG = f'show = ["passages"]\n{CRITERIA}'
PREFERENCE = 'rubric = "preference"\n'


def replies(models=("zebra", "yak"), n=3, condition="OPEN", **columns):
    """Each of `columns` makes a kept cell from the model's place and the item's number."""
    return [
        {
            "id": f"{model}-{i}",
            "item": f"q{i}",
            "model": model,
            "condition": condition,
            "response": f"Answer {m}.{i}",
            "kept": {name: make(m, i) for name, make in columns.items()},
        }
        for m, model in enumerate(models)
        for i in range(1, n + 1)
    ]


def chat(*contents, system=None):
    turns = [
        {"role": ("user", "assistant")[at % 2], "content": content}
        for at, content in enumerate(contents)
    ]
    return json.dumps([{"role": "system", "content": system}] * bool(system) + turns)


def add_replies(folder, rows):
    add_responses(folder, rows)
    with open_store(folder) as store:
        pks = dict(responses(store, "id", "pk"))
        cells = (
            KeptCell(row["item"], pks[row["id"]], name, value)
            for row in rows
            for name, value in row["kept"].items()
            if value
        )
        add_kept(store, cells)
    return folder


def study_of(folder, toml, rows):
    return add_replies(make_study(folder, items(len({r["item"] for r in rows})), toml=toml), rows)


def issued(folder, reader="a", sample=None):
    with open_store(folder) as store:
        delivered = deliver_sheet(store, reader, None, sample)
    with Sheet(delivered.path) as sheet:
        return delivered, list(sheet.rows())


def answer_sheet(folder, reader, choose, hand_in=True):
    """Issue the reader's sheet and give each row the answers `choose(row)`."""
    delivered, rows = issued(folder, reader)
    with Sheet(delivered.path) as sheet:
        for row in rows:
            sheet.append(
                a_verdict(row.token, at=now()).answered(sheet.rubrics[row.part], choose(row))
            )
        if hand_in:
            sheet.hand_in()
    return delivered.path


class frames:
    """The DataFrames of a copy of the study, so that the look leaves the study itself blind."""

    def __init__(self, folder):
        self._folder = folder

    def __getattr__(self, name):
        with tempfile.TemporaryDirectory() as scratch:
            twin = shutil.copytree(self._folder, Path(scratch, "twin"))
            return getattr(blindmark.open_study(twin, early=True), name)()
