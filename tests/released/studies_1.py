"""Stand-in studies, taken through every command of release 0.1.0 that has `--json`.

The release's outputs for them are on record, so neither the studies nor the steps may change.
"""

import json
import shutil
from contextlib import chdir
from pathlib import Path

from tests.released.kit import (
    DATA,
    IMPORTED,
    completion,
    fill_spreadsheet,
    run,
    run_json,
    serving,
    start,
    write_csv,
)

VERDICT = (0, 1)  # a bank's or a reader's verdict is not held
ASKED = """\
title = "Stand-in rows from a scripted server"
seed = 7
readers = ["a", "b"]
ask = ["OPEN", "LONG", "A", "B", "LEADING"]

[[models]]
name = "m1"
base_url = "http://127.0.0.1:1/v1"

[[models]]
name = "m2"
base_url = "http://127.0.0.1:1/v1"
params = { max_tokens = 50 }

[plan]
predictions = "None."

[analysis]
resamples = 200
"""
JUDGE = '\n[judges.a]\nmodel = "stand-in"\nbase_url = "http://127.0.0.1:1/v1"\n'


def bring_in(mark_of, readers="ab", **more):
    """Import two models' answers to six items, with `mark_of(reader, row)` as the marks."""
    asks = list(enumerate((m, f"q{n}") for m in ("m1", "m2") for n in range(1, 7)))
    texts = ("It is amber.", "It is violet.", "Amber, says https://example.org/colours.")
    rows = [
        {"id": f"r{n}", "item": item, "model": model, "response": texts[n % 3], **more}
        for n, (model, item) in asks
    ]
    write_csv("responses.csv", rows)
    marks = [{"id": f"r{n}", "reader": r, **mark_of(r, n)} for n, _ in asks for r in readers]
    write_csv("marks.csv", marks)
    run("import", "responses", "responses.csv")
    run("import", "marks", "marks.csv")


def four_options():
    shutil.copytree(DATA / "four-options", ".", dirs_exist_ok=True)
    yield "audit", run_json("audit", codes=VERDICT)
    yield "import responses", run_json("import", "responses", "responses.csv")
    yield "import marks", run_json("import", "marks", "marks.csv")
    yield "status", run_json("status")
    yield "stats", run_json("stats")


def asked():
    start(ASKED + JUDGE)
    with serving("."):
        yield "census", run_json("census")
        yield "seal", run_json("seal")
        yield "run --dry-run", run_json("run", "--dry-run")
        yield "run --batch", run_json("run", "--batch", "asks.jsonl", "--model", "m1", "--limit", 5)
        with Path("results.jsonl").open("w") as file:
            for ask in map(json.loads, Path("asks.jsonl").read_text().splitlines()):
                response = {"status_code": 200, "body": completion(ask["body"])}
                print(json.dumps({"custom_id": ask["custom_id"], "response": response}), file=file)
        yield "import batch", run_json("import", "batch", "results.jsonl")
        yield "run", run_json("run")
        settings = Path("study.toml")
        settings.write_text(settings.read_text().replace('"None."', '"Options help."'))
        yield "amend", run_json("amend", "A prediction was left out")
        yield "retire", run_json("retire", "q3")
        yield "qualify", run_json("qualify", "-r", "a", "--rows", 8, codes=VERDICT)
        yield "qualify --out", run_json("qualify", "-r", "b", "--rows", 4, "--out", "test.sheet")
        yield "judge", run_json("judge", "-r", "a")
    yield "sheet", run_json("sheet", "-r", "b", "-o", "b.xlsx")
    fill_spreadsheet("b.xlsx")
    yield "collect", run_json("collect", "b.xlsx")
    yield "status", run_json("status")
    yield "stats", run_json("stats")
    yield "export", run_json("export", "published")
    yield "verify", run_json("verify")
    yield "verify DIR", run_json("verify", "published")


def misses():
    def mark_of(reader, n):
        return {
            "mark": "out of date" if n % 3 == 1 or (reader, n) == ("b", 5) else "right",
            "slips": "It is matt" if n % 4 == 0 else "",
            "note": "A note" if n == 1 else "",
            "flagged": n == 2,
        }

    settings = IMPORTED.format('rubric = "misses"\nown_sites = ["example.org"]')
    start(settings, 6, side_facts="It is matt\nIt is round")
    run("seal")
    bring_in(mark_of, app="Chat", plan="Free", served_model="shown", web_search="yes")
    yield "stats", run_json("stats")
    yield "export", run_json("export", "published")


def three_readers():
    def mark_of(reader, n):
        return {"mark": "myth" if n % 3 == 1 or n == "abc".index(reader) * 3 else "checked"}

    start(IMPORTED.format('readers = ["a", "b", "c"]'), 6)
    bring_in(mark_of, "abc")
    yield "stats", run_json("stats")
    write_csv("wide.csv", [{r: mark_of(r, n)["mark"] for r in "abc"} for n in range(12)])
    yield "agree", run_json("agree", "wide.csv", "a", "b")
    weighted = ("--weights", "linear", "--order", "myth,checked")
    yield "agree --weights", run_json("agree", "wide.csv", "a", "b", "c", *weighted)


def runs():
    for name, step in (("first", 3), ("second", 4), ("third", 2)):
        Path(name).mkdir()
        with chdir(name):
            start(IMPORTED.format(""), 6)
            bring_in(lambda _, n, step=step: {"mark": "checked" if n % step else "myth"})
    yield "compare", run_json("compare", "first", "third")
    yield "trend", run_json("trend", "first", "second", "third")


STUDIES = {each.__name__: each for each in (four_options, asked, misses, three_readers, runs)}
