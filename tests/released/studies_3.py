"""Stand-in studies for what release 0.3.0 added. As with the others, no step may change."""

import base64
import io
import json
from pathlib import Path

from PIL import Image

from tests.released.kit import IMPORTED, fill_spreadsheet, run, run_json, serving, start, write_csv
from tests.released.studies_1 import JUDGE
from tests.released.studies_2 import answers, pairs_of, published, seal

KINDS = """\
show = ["image"]

[[rubric.criteria]]
name = "met"
checklist = "checks"

[[rubric.criteria]]
name = "errors"
highlights = { minor = 1, major = 5 }

[[rubric.criteria]]
name = "quality"
scale = [0, 100]
"""
GRADES = """\
[[rubric.criteria]]
name = "better"
prefer = 2

[[rubric.criteria]]
name = "shorter"
prefer = 1
tie = false
"""
CHECKS = [
    {"text": "Says amber.", "points": 3, "tags": ["fact"]},
    {"text": "Says violet.", "points": -1, "tags": ["myth"]},
]


def picture(colour):
    Image.new("RGB", (8, 6), colour).save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def turns(row):
    """A run in which a tool is called, and which ends in the row's response."""
    call = {"id": "call_1", "type": "function"}
    call["function"] = {"name": "look_up", "arguments": json.dumps({"item": row["item"]})}
    question = f"What colour is sample {row['item'][1:]} in the café’s “first” set?"
    return [
        {"role": "user", "content": question},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": "amber"},
        {"role": "assistant", "content": row["response"]},
    ]


def runs_with_pictures(items):
    """Each row has a transcript, a picture and a checklist."""
    return [
        {name: row[name] for name in ("id", "item", "model", "topic")}
        | {"messages": json.dumps(turns(row)), "checks": json.dumps(CHECKS)}
        | {"image": picture(("orange", "purple")[int(row["item"][1:]) % 2])}
        for row in answers(items)
    ]


def by_kinds(reader):
    def verdict(row):
        right, kind = "amber" in row["response"], "minor" if reader == "b" else "major"
        return {
            "met": "y n" if right else "n y",
            "errors": "none" if right else f"{kind}: violet",
            "quality": 30 + 50 * right + 5 * (reader == "a"),
        }

    return verdict


def by_grades(row):
    left, right = ("amber" in text for text in (row["left"], row["right"]))
    return {
        "better": "tie" if left == right else "much left" if left else "right",
        "shorter": "left" if row["left"] < row["right"] else "right",
    }


def read_by_all(folder, verdict_of):
    run("sheet", "--all", "--out", folder, "--as", "xlsx")
    for path in sorted(Path(folder).iterdir()):
        fill_spreadsheet(path, verdict=verdict_of(path.stem))
    run("collect", folder)


def kinds():
    start(IMPORTED.format(KINDS), 6)
    seal()
    write_csv("responses.csv", runs_with_pictures(6))
    yield "import responses", run_json("import", "responses", "responses.csv", "--keep", "topic")
    read_by_all("mail", by_kinds)
    yield "table --rate", run_json("table", "--rate", "fact", "--where", "topic=glass")
    yield "versus --against", run_json("versus", "--against", "m1", "--criterion", "errors")
    yield from published()


def crowd():
    """Each pair has three of 22 readers."""
    start(IMPORTED.format(GRADES), 8)
    votes = [
        pair
        | {"reader": f"w{(3 * n + turn) % 22}", "shorter": "ab"[(n + turn) % 4 == 0]}
        | {"better": lead * (1 + turn % 2) if (n + turn) % 7 else 1}
        for n, pair in enumerate(pairs_of(answers(8)))
        for lead in [("amber" in pair["response_b"]) - ("amber" in pair["response_a"])]
        for turn in range(3)
    ]
    write_csv("votes.csv", votes)
    yield "import pairs", run_json("import", "pairs", "votes.csv", "--add-readers")
    yield from published()


def tries():
    """One reader, three tries at each question, and a reply that was cut off."""
    start(IMPORTED.format('rubric = "correct"'), 6)
    rows = [
        {"item": row["item"], "model": "m1", "repetition": row["model"][1:]}
        | {"response": row["response"], "status": "cut_off" if row["id"] == "r2-1" else "ok"}
        | {"env": "correct" if "amber" in row["response"] else "incorrect"}
        for row in answers(6)
    ]
    write_csv("runs.csv", rows)
    options = ("--marks", "env", "--add-readers")
    yield "import responses", run_json("import", "responses", "runs.csv", *options)
    yield "table --every", run_json("table", "--every", 2)
    for command in ("stats", "table"):
        yield command, run_json(command)
    yield "export", run_json("export", "published")


def import_week(number):
    """A third of the answers change from the first week."""
    rows = [
        {"item": f"q{n}", "model": "bot", "response": f"It is {colour}, I think ({week})."}
        for n in range(1, 13)
        for week in [number if n % 3 == 0 else 1]
        for colour in ["amber" if (n + week) % 4 else "violet"]
    ]
    write_csv(f"week{number}.csv", rows)
    return run_json("import", "responses", f"week{number}.csv")


def by_colour(_):
    return lambda row: {"mark": "checked" if "amber" in row["response"] else "myth"}


def weekly():
    start(IMPORTED.format(""), 12)
    seal()
    for number in (1, 2, 3):
        yield f"import week {number}", import_week(number)
        yield f"status in week {number}", run_json("status")
        read_by_all(f"mail{number}", by_colour)
        run("stats")
    yield "versus --fail-if", run_json("versus", "bot@2", "bot", "--fail-if", "lower")
    yield "trend", run_json("trend")
    yield from published()


def tuned():
    """A judge is tuned on a quarter of the questions, beside a metric."""
    start(IMPORTED.format('readers = ["a", "b"]') + JUDGE, 12)
    seal()
    rows = [
        row
        | {"b": "checked" if ("amber" in row["response"]) != (n % 9 == 0) else "myth"}
        | {"overlap": n % 5 + 3 * ("amber" in row["response"])}
        for n, row in enumerate(answers(12))
    ]
    write_csv("responses.csv", rows)
    run("import", "responses", "responses.csv", "--marks", "b", "--metric", "overlap")
    yield "pilot --set-aside", run_json("pilot", "--set-aside", 0.25)
    with serving("."):
        yield "judge --pilot", run_json("judge", "-r", "a", "--pilot")
        file = Path("study.toml")
        file.write_text(file.read_text() + 'prompt = "Be strict."\n')
        run("amend", "The judge was tuned")
        run("judge", "-r", "a", "--pilot")
        yield "bench", run_json("bench")
        run("judge", "-r", "a")
    yield from published()


STUDIES = {each.__name__: each for each in (kinds, crowd, tries, weekly, tuned)}
