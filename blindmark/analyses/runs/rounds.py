"""The rounds of one study, as runs."""

from dataclasses import replace

from blindmark.analyses.inquiry import Inquiry, frames_of
from blindmark.analyses.rounds import Timeline
from blindmark.analyses.runs.records import RunRecord, aligned, read_run
from blindmark.analyses.selection import Selection
from blindmark.db.blindfold import Unblinded
from blindmark.study.models import without_round


def read_rounds(seen: Unblinded, which: Selection) -> list[RunRecord]:
    """A run for each round that brought a model, with all of that model's rows.

    Where each brought just one, they are followed as one model, whatever they were called.
    """
    inquiry = Inquiry(seen, frames_of(seen, scan=False))
    record, timeline = read_run(inquiry, "", which), Timeline(inquiry)
    rows = aligned(record.run, record.run).responses
    rounds = {model: timeline.of_model(model) for model in rows["model"].unique()}
    names = {model: without_round(model) for model in sorted(rounds, key=rounds.__getitem__)}
    if len(set(rounds.values())) == len(rounds):
        first, *_, last = [*names.values()] * 2
        names = dict.fromkeys(names, first if first == last else f"{first} to {last}")
    found = []
    for number in sorted(set(rounds.values())):
        own = rows[rows["model"].map(rounds) == number]
        own = own.assign(model=own["model"].map(names))
        items = {id: record.run.items[id] for id in own["item"].unique()}
        run = replace(record.run, name=f"round {number}", items=items, responses=own)
        found.append(replace(record, run=run, ids={id: id for id in items}))
    return found
