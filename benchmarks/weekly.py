"""Six weeks of 400 questions, where 70% of answers repeat: how much is read, and what is called.

The marks are counted in one study that is taken through the commands. The rates of calls are from
many more, which are simulated through the same gap and test. Two readers each err on 3% of rows.
"""

import argparse
import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from blindmark.actions.context import Context
from blindmark.actions.imports import import_responses
from blindmark.actions.results import table, versus
from blindmark.actions.sheets import issue_sheet
from blindmark.analyses.selection import Selection
from blindmark.sheets.panes import ResponsePane
from blindmark.sheets.rows import Verdict
from blindmark.sheets.sheet import Sheet
from blindmark.stats.estimates import Estimator
from blindmark.stats.significance import ALPHA
from blindmark.text import now

QUESTIONS, CHANGED, ACCURACY, ERROR = 400, 120, 0.8, 0.03
# The week in which the changed answers are worse, by enough to take 10 points off the whole.
WEEKS, WORSE, DROP = 6, 4, 0.1


def weeks(random):
    """For each week, the questions that were answered afresh, and whether each is now right."""
    right, accuracy = random.random(QUESTIONS) < ACCURACY, ACCURACY
    yield np.arange(QUESTIONS), right
    for week in range(2, WEEKS + 1):
        changed, right = random.choice(QUESTIONS, CHANGED, replace=False), right.copy()
        drop = DROP if week == WORSE else 0
        right[changed] = random.random(CHANGED) < accuracy - drop * QUESTIONS / CHANGED
        accuracy -= drop
        yield changed, right


def read(path, random):
    """Mark what is unmarked, hand in, and say how many marks that took."""
    with Sheet(Path(path)) as sheet:
        rows = [sheet.row(position) for position in sheet.positions("unmarked")]
        for row in rows:
            is_right = ("Right" in row.text_of(ResponsePane)) != (random.random() < ERROR)
            given = {"mark": "correct" if is_right else "incorrect"}
            sheet.append(Verdict(row.token, at=now()).answered(sheet.rubrics[row.part], given))
        sheet.hand_in()
    return len(rows)


def through_the_commands(folder, random):
    (folder / "study.toml").write_text('rubric = "correct"\n')
    context, since, first, names = Context(folder), np.zeros(QUESTIONS, int), 0, ["bot"]
    for week, (changed, right) in enumerate(weeks(random), 1):
        since[changed] = week
        with (path := folder / f"week{week}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["question", "model", "response"])
            for n in range(QUESTIONS):
                text = f"{'Right' if right[n] else 'Wrong'}, as of week {since[n]}."
                writer.writerow([f"Question {n}?", "bot", text])
        import_responses(context, path)
        marks = sum(read(issue_sheet(context, reader).path, random) for reader in "ab")
        if week == 1:
            first, call = marks, "no call"
            table(context, Selection(["model"]), out=None, early=False)
        else:
            names.insert(0, f"bot@{week}")
            call = versus(context, names[:2], Selection(), out=None, early=False).pairs[0].call
        share = f"{marks} marks, {marks / first:.1%} of the first week's"
        print(f"week {week}: {right.mean():.1%} right; {share}; {call}")


def simulated(random, studies):
    """The share of weeks with a drop that were called lower, and of the rest that had any call."""
    estimator, drops, others = Estimator(resamples=1), [], []
    for _ in range(studies):
        marks = np.zeros((2, QUESTIONS))
        for week, (changed, right) in enumerate(weeks(random), 1):
            before, errs = marks.copy(), random.random((2, len(changed))) < ERROR
            marks[:, changed] = right[changed] != errs
            if week > 1:
                gaps = map(estimator.gap, marks - before)
                calls = {np.sign(gap.mean) if gap.p < ALPHA else 0 for gap in gaps}
                if week == WORSE:
                    drops.append(calls == {-1})
                else:
                    others.append(calls in ({-1}, {1}))
    return np.mean(drops), np.mean(others)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies, random = parser.parse_args().studies, np.random.default_rng(1)
    with TemporaryDirectory() as folder:
        through_the_commands(Path(folder), random)
    drop, no_change = simulated(random, studies)
    print(f"Of {studies} studies, a drop of 10 points was called in {drop:.1%} (80% is the least),")
    print(f"and a week with no change in {no_change:.1%} (7% is the most).")


if __name__ == "__main__":
    main()
