"""How long results take on everyday studies: `python benchmarks/stats_speed.py [TURNS]`.

Method. Each command runs as a fresh process with its bytecode compiled, in turn with its yardstick,
five times by default. The best time of each counts, by the clock and by the processor; the second
is steadier on a busy machine. `four-options` is the study in tests/data. The others are made up,
and each reader gives a row's true mark nine times in ten, and otherwise any.

- 10,000 marks of ten models. Two readers give them on 5,000 rows; and 200 readers do, either two to
  each of those rows or all on the same 50.
- `sheet --all` deals 10,000 rows, each to two of 30 readers or of 2, in a fresh copy of the study.
- `versus` has 50 models on 1,000 questions.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from big_study import MARKS
from bytecode import keep_bytecode

import blindmark

FOUR_OPTIONS = Path(__file__).parents[1] / "tests" / "data" / "four-options"
PANDAS = ("-c", "import pandas")


def made_up(
    folder: Path, models: int, questions: int, readers: int, per_row: int = 0, marked: bool = True
) -> Path:
    """Unless there are so many readers `per_row`, everyone has every row."""
    random, rows = np.random.RandomState(1), np.arange(models * questions)
    truth = random.choice(MARKS, len(rows), p=[0.6, 0.2, 0.1, 0.1])
    marks = {
        f"r{n}": np.where(random.rand(len(rows)) < 0.9, truth, random.choice(MARKS, len(rows)))
        for n in range(readers)
    }
    if per_row:
        reads = random.rand(readers, len(rows)).argsort(axis=0) < per_row
        marks = {r: np.where(own, marks[r], "") for r, own in zip(marks, reads, strict=True)}
    asks = {
        "question": [f"What colour is sample {n}?" for n in rows % questions],
        "model": [f"model-{n}" for n in rows // questions],
        "response": [f"That makes {n}." for n in rows],
    }
    blindmark.create_study(folder, readers=list(marks), ask=["OPEN"])
    if per_row:
        file = folder / "study.toml"
        file.write_text(f"readers_per_row = {per_row}\n{file.read_text('utf-8')}", "utf-8")
    marks = marks if marked else {}
    blindmark.open_study(folder).add_responses(pd.DataFrame(asks | marks), marks=list(marks))
    return folder


def four_options(folder: Path) -> Path:
    study = blindmark.open_study(shutil.copytree(FOUR_OPTIONS, folder))
    study.add_responses(folder / "responses.csv")
    study.add_marks(folder / "marks.csv")
    return folder


def command(folder: Path, *words: str) -> tuple[str, ...]:
    return ("-m", "blindmark", "-C", str(folder), *words)


def seconds(arguments: tuple[str, ...]) -> tuple[float, float]:
    """By the clock, and by the processor."""
    if "sheet" in arguments:  # it has little to do a second time
        study = Path(arguments[3])
        shutil.rmtree(fresh := study.with_name("fresh"), ignore_errors=True)
        arguments = command(shutil.copytree(study, fresh), *arguments[4:])
    began, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - before


def main(turns: int = 5) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        keep_bytecode(scratch)
        small, many = four_options(scratch / "small"), made_up(scratch / "many", 50, 1000, 2)
        two, crowd, crossed = (
            command(made_up(scratch / f"stats-{place}", 10, *shape), "stats")
            for place, shape in enumerate([(500, 2), (500, 200, 2), (5, 200)])
        )
        pair, team = (
            command(made_up(scratch / f"sheets-{n}", 10, 1000, n, 2, False), "sheet", "--all")
            for n in (2, 30)
        )
        page = str(scratch / "report.html")
        for label, ours, yardstick, target in (
            ("stats / import pandas", command(small, "stats"), PANDAS, 3),
            ("report / import pandas", command(small, "report", page), PANDAS, 4),
            ("200 readers / 2", crowd, two, 2),
            ("200 on the same rows / 2", crossed, two, 2),
            ("30 sheets / 2", team, pair, 2),
            ("versus / stats, 50 models", command(many, "versus"), command(many, "stats"), 3),
        ):
            times = [(seconds(ours), seconds(yardstick)) for _ in range(turns + 1)]
            best, floor = np.min(times[1:], axis=0)
            clock, processor = best / floor
            print(
                f"{label:<26} {best[0]:5.2f} s  {clock:5.2f} by the clock, {processor:5.2f} by "
                f"the processor   target: at most {target}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
