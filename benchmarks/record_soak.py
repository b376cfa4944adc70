"""Kill marking, collecting and backing up at random, and check that nothing acknowledged is lost.

    python benchmarks/record_soak.py [KILLS]

The three work on one study at once. Each writes a line when a save has returned.
"""

import multiprocessing
import random
import shutil
import sys
import time
from collections import Counter
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import blindmark
from blindmark.actions.backup import backup
from blindmark.actions.context import Context
from blindmark.actions.sheets import collect
from blindmark.db.issued import entry_ids
from blindmark.db.store import Store
from blindmark.sheets.codec import id_of
from blindmark.sheets.rows import Verdict
from blindmark.sheets.sheet import Sheet
from blindmark.study.study_file import load_study
from blindmark.text import now

ROWS = 300


def acknowledge(home: Path, job: str, *lines: str) -> None:
    with (home / f"{job}.log").open("a") as file:
        file.write("".join(f"\n{line}." for line in lines))


def acknowledged(home: Path, job: str) -> set[str]:
    """A line that a kill cut short has no full stop."""
    path = home / f"{job}.log"
    lines = path.read_text().split("\n") if path.exists() else []
    return {line[:-1] for line in lines if line.endswith(".")}


def on_sheet(folder: Path) -> set[str]:
    with Sheet(folder / "a.sheet") as sheet:
        return {id_of(entry) for entry in sheet.entries()}


def in_store(folder: Path) -> set[str]:
    with Store(folder, load_study(folder)) as store:
        return entry_ids(store, "a")


def marking(home: Path, seed: int) -> None:
    draw = random.Random(seed)
    with Sheet(home / "study" / "a.sheet") as sheet:
        while True:
            position = draw.randint(1, ROWS)
            mark = draw.choice(["checked", "myth"])
            entry = Verdict(sheet.row(position).token, {"mark": mark}, mark, at=now())
            sheet.save_place(position, entry)
            acknowledge(home, "marking", id_of(entry))
            time.sleep(0.005)  # or the others would never get the file


def collecting(home: Path, _: int) -> None:
    done = acknowledged(home, "collecting")
    while True:
        saved = acknowledged(home, "marking")
        collect(Context(home / "study"), [Path("a.sheet")])
        acknowledge(home, "collecting", *saved - done)
        done = saved


def backing_up(home: Path, seed: int) -> None:
    for number in count():
        sizes = [len(acknowledged(home, job)) for job in ("marking", "collecting")]
        name = f"{seed}-{number}-{sizes[0]}-{sizes[1]}"
        backup(Context(home / "study"), home / "backups" / name)
        acknowledge(home, "backup", name)
        time.sleep(0.02)


def check_backups(home: Path, checked: set[str]) -> int:
    """Each folder that has its name is whole, and holds what was saved before it began."""
    promised, lost = acknowledged(home, "backup") - checked, 0
    for folder in home.glob("backups/[!.]*"):
        marked, collected = map(int, folder.name.split("-")[2:])
        lost += len(on_sheet(folder)) < marked or len(in_store(folder)) < collected
        lost += len(checked) % 50 == 0 and not blindmark.open_study(folder).verify().passed
        checked.add(folder.name)
        shutil.rmtree(folder)
    return lost + len(promised - checked)


def soak(home: Path, kills: int) -> int:
    study = blindmark.create_study(home / "study")
    texts = [f"Answer {n}" for n in range(ROWS)]
    study.add_responses(pd.DataFrame({"question": texts, "model": "m", "response": texts}))
    study.issue_sheet("a", home / "study" / "a.sheet")
    draw, killed, backups, lost = random.Random(1), Counter[str](), set[str](), 0
    fork = multiprocessing.get_context("fork")
    while killed.total() < kills:
        jobs = draw.sample([marking, collecting, backing_up], 3)[: kills - killed.total()]
        workers = [fork.Process(target=job, args=(home, killed.total())) for job in jobs]
        for worker in workers:
            worker.start()
        for job, worker in zip(jobs, workers, strict=True):
            time.sleep(draw.uniform(0.02, 0.4))
            worker.kill()
            worker.join()
            lost += worker.exitcode != -9  # it had failed by itself
            killed[job.__name__] += 1
        lost += len(acknowledged(home, "marking") - on_sheet(study.folder))
        lost += len(acknowledged(home, "collecting") - in_store(study.folder))
        lost += check_backups(home, backups)
    study.collect(study.folder / "a.sheet")
    lost += on_sheet(study.folder) != in_store(study.folder) or not study.verify().passed
    marks, taken = (len(acknowledged(home, job)) for job in ("marking", "collecting"))
    print(f"Kills: {dict(killed)}")
    print(f"Acknowledged: {marks:,} marks, {taken:,} collected, {len(backups):,} backups")
    print(f"Backups cut short: {len(list(home.glob('backups/.*')))}. Lost or damaged: {lost}")
    return lost


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(bool(soak(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 200)))
