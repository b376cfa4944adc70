"""Stand-in studies for what release 0.2.0 added. As with the first, no step may change."""

from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest import mock

from tests.released.kit import IMPORTED, fill_spreadsheet, run, run_json, start, write_csv

MODELS = ("m1", "m2", "m3")
CRITERIA = """\
readers = ["a", "b", "c"]
readers_per_row = 2
show = ["passages"]

[rates]
wrong = ["No"]

[[rubric.criteria]]
name = "correct"
marks = [{ name = "Yes", correct = true }, { name = "No" }]

[[rubric.criteria]]
name = "helpful"
scale = [1, 5]

[[rubric.criteria]]
name = "faults"
ticks = ["made up", "off topic"]
"""


def seal():
    """With a known secret, so that pilots and deals draw the same rows each time."""
    draw = Random(2).randbytes
    secrets = SimpleNamespace(token_hex=lambda size: draw(size).hex())
    with mock.patch("blindmark.db.migrate.secrets", secrets):
        return run_json("seal")


def answers(items):
    """Each later model is wrong more often."""
    return [
        {
            "id": f"r{m}-{n}",
            "item": f"q{n}",
            "model": model,
            "response": f"It is {'amber' if (n + m) % (5 - m) else 'violet'} ({m + 3 * n}).",
            "passages": f"Sample {n} is amber.",
            "topic": ("glass", "stone")[n % 2],
        }
        for m, model in enumerate(MODELS)
        for n in range(1, items + 1)
    ]


def by_criteria(reader):
    def verdict(row):
        right = "amber" in row["response"] and not (reader == "b" and "1)" in row["response"])
        helpful = 2 + 2 * right + (reader == "a")
        faults = "none" if right else "made up"
        return {"correct": "Yes" if right else "No", "helpful": helpful, "faults": faults}

    return verdict


def team():
    start(IMPORTED.format(CRITERIA), 14)
    yield "seal", seal()
    write_csv("responses.csv", answers(14))
    yield "import responses", run_json("import", "responses", "responses.csv", "--keep", "topic")
    yield "pilot", run_json("pilot", "--rows", 6)
    yield "sheet --all", run_json("sheet", "--all", "--out", "pilot", "--as", "xlsx")
    for reader in "abc":
        fill_spreadsheet(f"pilot/{reader}.xlsx", verdict=by_criteria(reader))
    run("collect", "pilot")
    yield "pilot --end", run_json("pilot", "--end")
    run("sheet", "--all", "--out", "first", "--as", "xlsx")
    fill_spreadsheet("first/c.xlsx", 12, by_criteria("c"))
    yield "collect", run_json("collect", "first/c.xlsx")
    yield "status", run_json("status")
    yield "deal", run_json("deal", "--without", "c")
    run("sheet", "--all", "--out", "last", "--as", "xlsx")
    for reader in "ab":
        fill_spreadsheet(f"last/{reader}.xlsx", verdict=by_criteria(reader))
    run("collect", "last")
    yield "guess", run_json("guess", "--reader", "a", "--out", "guesses.xlsx")
    fill_spreadsheet("guesses.xlsx", verdict=lambda _: {"mark": "m1"})
    yield "collect guesses", run_json("collect", "guesses.xlsx")
    yield "backup", run_json("backup", "../team-backup")
    yield "table --by", run_json("table", "--by", "topic", "--rate", "wrong")
    yield "versus --criterion", run_json("versus", "m1", "m3", "--criterion", "helpful")
    yield from published()


def pairs_of(rows):
    return [
        {"item": a["item"], "model_a": a["model"], "response_a": a["response"]}
        | {"model_b": b["model"], "response_b": b["response"]}
        for a in rows
        for b in rows
        if a["item"] == b["item"] and a["model"] < b["model"]
    ]


def start_pairs():
    start(IMPORTED.format('rubric = "preference"'), 8)
    seal()
    write_csv("pairs.csv", pairs_of(answers(8)))
    return run_json("import", "pairs", "pairs.csv")


def preferring_amber(row):
    left, right = ("amber" in text for text in (row["left"], row["right"]))
    return {"mark": "tie" if left == right else "left" if left else "right"}


def pairs():
    yield "import pairs", start_pairs()
    run("sheet", "--all", "--out", "mail", "--as", "xlsx")
    fill_spreadsheet("mail/a.xlsx", 2, lambda _: {"mark": "left"})
    for reader in "ab":
        fill_spreadsheet(f"mail/{reader}.xlsx", verdict=preferring_amber)
    run("collect", "mail")
    yield from published()


def judged():
    start(IMPORTED.format('readers = ["a", "b", "j"]'), 60)
    seal()
    rows = answers(60)
    write_csv("responses.csv", rows)
    run("import", "responses", "responses.csv")
    for reader, step, slip, options in (
        ("j", 1, 7, ("--judge", "j=stand-in")),
        ("a", 3, 31, ("--random-sample",)),
        ("b", 3, 37, ("--random-sample",)),
    ):
        marks = [
            {"id": row["id"], "reader": reader, "mark": "checked" if right else "myth"}
            for n, row in enumerate(rows, 1)
            for right in [("amber" in row["response"]) != (n % slip == 0)]
            if step == 1 or n % step
        ]
        write_csv("marks.csv", marks)
        yield f"import marks by {reader}", run_json("import", "marks", "marks.csv", *options)
    yield "power --gap", run_json("power", "--gap", 0.05)
    yield "power --width", run_json("power", "--width", 0.08, "--agreement", 0.85)
    yield "table --assist", run_json("table", "--assist", "j")
    yield "versus --assist", run_json("versus", "--assist", "j")
    yield from published()


def published():
    for command in ("stats", "table", "versus"):
        yield command, run_json(command)
    yield "export", run_json("export", "published")
    yield "verify DIR", run_json("verify", Path("published"))


STUDIES = {each.__name__: each for each in (team, pairs, judged)}
