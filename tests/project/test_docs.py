"""The manual's commands are run as they are written, each page in a folder made ready for it.

The screens are stood in for here, and driven by key in their own tests.
"""

import csv
import gzip
import io
import json
import os
import re
import shlex
import shutil
from itertools import combinations, product
from pathlib import Path

import msgspec
import openpyxl
import pytest
import typer

from blindmark.cli.commands import COMMANDS, app
from blindmark.sheets.sheet import Sheet
from blindmark.study.settings import Study
from blindmark.study.study_file import parse_study
from blindmark.text import now
from tests.conftest import DATA, write_csv
from tests.support.builders import add_marks, add_responses, fill_four_options, items, make_study
from tests.support.fake_server import FakeServer, completion
from tests.support.pictures import BLUE, RED, saved
from tests.support.rows import a_verdict, as_stored
from tests.support.tool_samples import INSPECT, LABEL_STUDIO, inspect_sample, write_eval, write_json

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}
# The two other pages are for developers, and name the options of their scripts.
MANUAL = "\n".join(
    PAGES[page].read_text() for page in PAGES.keys() - {"architecture", "benchmarks"}
)
NAMES = [name for panel in COMMANDS.values() for name in panel]
OLLAMA = "http://127.0.0.1:11434/v1"
ANSWERS = [{"id": f"r{n}", "item": f"q{n}", "response": "Amber."} for n in (1, 2, 7)]
MARKS = [{"id": row["id"], "reader": r, "mark": "checked"} for row in ANSWERS for r in "ab"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.M)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if line.startswith(("blindmark ", "cd "))]


def mark_every_row(sheet, intended=None):
    sheet.append(
        *(a_verdict(r.token, sheet.rubrics[r.part].names[0], at=now()) for r in sheet.rows())
    )
    sheet.hand_in()


def answer(seen):
    return '{"mark": "checked"}' if seen.body["messages"][0]["role"] == "system" else "1"


def readme_responses(url):
    Path("responses.csv").write_text(blocks("README", "csv")[0])


def tutorial_items(url):
    Path("items.csv").write_text(blocks("tutorial", "csv")[0])


def drawings(url):
    Path("drawings.csv").write_text(blocks("pictures", "csv")[0])
    saved("sketcher/1.png", RED)
    saved("painter/1.webp", BLUE)


def local_model(url):
    make_study(Path(), items(3), toml=f'[[models]]\nmodel = "llama3.2"\nbase_url = "{url}"')


def model_reader(url):
    make_study(Path(), items(7), ANSWERS, blocks("model-readers", "toml")[0].replace(OLLAMA, url))
    write_csv("plants.csv", [{"item": "q1", "response": "Violet.", "mark": "myth"}])


def judged_rows(cli):
    elsewhere("sampled", 'readers = ["ann", "gpt"]')
    write_csv("items.csv", items(100))
    asks = [{"item": f"q{n}", "model": model} for n in range(1, 101) for model in "xy"]
    write_csv("judged.csv", [{**ask, "response": "Amber.", "gpt": "checked"} for ask in asks])


def unmarked(url):
    make_study(Path(), items(7), ANSWERS)


def team(cli):
    elsewhere("team", blocks("crowd", "toml")[0])
    write_csv("items.csv", items(40))
    add_responses(Path(), [{"item": item["id"], "response": "Amber."} for item in items(40)])


def marked(url, folder=Path()):
    bank = [{**item, "tags": "sealed" * (item["id"] == "q7")} for item in items(7)]
    add_marks(make_study(folder, bank, ANSWERS), MARKS)


def studies(*names):
    for name in names:
        marked("", Path(name))


def inspect_weeks(url):
    for week in (1, 2):
        samples = [inspect_sample(n, 1, f"Amber, as of week {min(week, n)}.") for n in range(8)]
        write_eval(Path(f"week{week}.eval"), {**INSPECT, "status": "success", "samples": samples})


def packed(name, *lines):
    Path(name).write_bytes(gzip.compress("\n".join(lines).encode()))


def mqm_look_alike(url):
    headers = "system doc doc_id seg_id rater source target category severity comment"
    verdicts = ["<v>Gelb</v>.\tAccuracy/Mistranslation\tMajor", "Bernstein.\tNo-error\tNo-error"]
    lines = (
        f"{system}\ttalk.1\t1\t{n}\trater{n % 3}\tAmber {n}.\t{verdicts[n % every > 0]}\t"
        for n in range(1, 13)
        for system, every in (("Facebook-AI", 3), ("Online-W", 2))
    )
    packed("mqm_ted_ende.tsv.gz", headers.replace(" ", "\t"), *lines)


def tau_bench_look_alike(url):
    call = {"id": "call_1", "type": "function", "function": {"name": "book", "arguments": "{}"}}
    turns = [
        {"role": "system", "content": "You work for an airline."},
        {"role": "user", "content": "Book me a seat."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "name": "book", "content": "Seat 4A"},
        {"role": "assistant", "content": "You have seat 4A."},
    ]
    runs = [
        {"task_id": task, "reward": float(task >= trial), "traj": turns, "trial": trial}
        for trial, task in product(range(4), range(5))
    ]
    packed("gpt-4o-airline.json.gz", json.dumps(runs))


def llmfao_look_alike(url):
    pairs, votes = [], ["id,prompt,model_x,model_y,worker,winner,left,right"]
    for n, (prompt, (x, y)) in enumerate(product(range(4), combinations((8, 80, 97), 2))):
        sides = {"model_x": x, "result_x": "Amber." * x, "model_y": y, "result_y": "Amber." * y}
        pairs.append(json.dumps({"id": n, "prompt": prompt, "text": f"Colour {prompt}?", **sides}))
        for turn, winner in enumerate(("left", "right", "tie")):
            votes.append(f"{n},{prompt},{x},{y},{(n + turn) % 5},{winner},M{x},M{y}")
    packed("pairs-crowd.jsonl.gz", *pairs)
    packed("crowd-comparisons.csv.gz", *votes)


def four_options(url):
    fill_four_options(shutil.copytree(DATA / "four-options", Path(), dirs_exist_ok=True))
    row = {"response": "r1", "item": "q1", "ann": "low", "bob": "mid", "cy": "high"}
    write_csv("marks.csv", [row, {**row, "response": "r2", "ann": "mid"}])


def files_to_import(url):
    make_study(Path(), items(7))
    write_csv("responses.csv", ANSWERS)
    write_csv("marks.csv", MARKS)


def elsewhere(name, toml):
    Path("..", name).mkdir()
    os.chdir(Path("..", name))
    Path("study.toml").write_text(toml)


def nq301_look_alike(url):
    Path("study.toml").write_text(blocks("judges", "toml")[0])
    row = "1\tWho?\tAda\tYes"
    headers = "id\tQuestion\tModel answer\tAcceptable?"
    Path("NQ301_human.tsv").write_text(f"{headers}\tannotator1\tannotator2\n{row}\tYes\tNo\n")
    Path("NQ301_gpt-4.tsv").write_text(f"{headers}\n{row}\n")


def inspect_log(cli):
    elsewhere("inspect", "")
    write_eval(Path("run.eval"), INSPECT, True)


def label_studio_export(cli):
    elsewhere("studio", "")
    cli("import", "responses", write_json(Path("export.json"), LABEL_STUDIO))


def batch_results(cli):
    reply = {"status_code": 200, "body": completion().body}
    asks = map(json.loads, Path("asks.jsonl").read_text().splitlines())
    results = [{"custom_id": ask["custom_id"], "response": reply} for ask in asks]
    write_json(Path("results.jsonl"), results)


def change_the_plan(cli):
    Path("study.toml").write_text("[screen]\nwindow = 60")


def published(cli):
    cli("export", "published")
    cli("report", "report.html")


def marked_by_mail(cli):
    for path in Path("mail").glob("*.xlsx"):
        book = openpyxl.load_workbook(path)
        [column] = (cells for cells in book["Marks"].columns if cells[0].value == "mark")
        for cell in column[1:]:
            cell.value = "checked"
        book.save(path)


def copy_of_the_export(cli):
    shutil.copytree("published", "../published")
    elsewhere("afresh", Path("published/study.toml").read_text())
    shutil.copy("../published/items.csv", ".")


def mailed_test(cli):
    with Sheet(Path("a.sheet")) as sheet:
        mark_every_row(sheet)


def answered_in_april(cli):
    shutil.rmtree("april")
    marked("", Path("april"))


READY = {
    "README": readme_responses,
    "tutorial": tutorial_items,
    "compare": mqm_look_alike,
    "agents": tau_bench_look_alike,
    "crowd": llmfao_look_alike,
    "asking": local_model,
    "model-readers": model_reader,
    "judges": nq301_look_alike,
    "import": files_to_import,
    "pictures": drawings,
    "reader": unmarked,
    "sheets": unmarked,
    "sealing": marked,
    "checking": marked,
    "record": marked,
    "weekly": inspect_weeks,
    "results": four_options,
    "publishing": four_options,
}
# What a user does between two commands, by the text that the second one holds.
FIRST = {
    "judged.csv": judged_rows,
    "pilot --rows": team,
    "compare leaked": lambda cli: studies("leaked", "clean"),
    "init april": lambda cli: studies("january", "february", "march"),
    "run.eval": inspect_log,
    "marks export.json": label_studio_export,
    "run --batch": lambda cli: write_csv("items.csv", items(4)),
    "import batch": batch_results,
    "collect mail": marked_by_mail,
    "verify published --report": published,
    "amend": change_the_plan,
    "../published/responses.csv": copy_of_the_export,
    "--collect a.sheet": mailed_test,
    "--set-aside": lambda cli: cli("mark", "--reader", "a"),
    "trend january": answered_in_april,
    "# hand it in": lambda cli: cli("sheet", "--reader", "b", "--out", "b.sheet"),
}


def stand_in_for_the_screens(monkeypatch, mark):
    monkeypatch.setattr("blindmark.marker.app.mark_sheet", mark)
    monkeypatch.setattr("blindmark.tui.screens.has_terminal", lambda: True)
    monkeypatch.setattr("blindmark.review.app.ReviewApp.run_or_raise", lambda *_, **__: None)
    monkeypatch.setattr("blindmark.review.pilot.PilotApp.run_or_raise", lambda _: None)
    monkeypatch.setattr("sys.stdin", io.StringIO("\nAmber.\n/end\n\n\nq\n"))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_documented_commands_run(cli, folder, monkeypatch, page):
    stand_in_for_the_screens(monkeypatch, mark_every_row)
    with FakeServer(answer, [{"id": "llama3.2"}]) as server:
        READY[page](server.url)
        for line in commands(page):
            for text, step in FIRST.items():
                if text in line:
                    step(cli)
            program, *words = shlex.split(line.replace(OLLAMA, server.url), comments=True)
            if program == "cd":
                os.chdir(words[0])
                continue
            # A reader who calls everything right fails, and so does a bank of look-alike items.
            fails = words[0] == "qualify" and not {"--practice", "--out"} & set(words)
            cli(*words, code=int(fails or (words[0], page) == ("audit", "sealing")))


def test_the_readmes_result_is_what_the_demo_prints(cli, folder, monkeypatch):
    def column(name, key, value):
        with (ROOT / "blindmark/study/demo" / name).open(encoding="utf-8", newline="") as file:
            return {row[key]: row[value] for row in csv.DictReader(file)}

    ids = column("responses.csv", "response", "id")
    marks = column("marks.csv", "id", "mark") | {"r06": "checked", "r12": "other"}

    def mark(sheet, intended=None):
        sheet.append(
            *(a_verdict(r.token, marks[ids[as_stored(r).response]], at=now()) for r in sheet.rows())
        )
        sheet.hand_in()

    stand_in_for_the_screens(monkeypatch, mark)
    printed = " ".join(cli("demo").out.split())
    for passage in blocks("README", "text")[0].split("\n\n"):
        assert " ".join(passage.split()) in printed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")])
def test_the_documented_settings_load(page):
    assert all(parse_study(block, PAGES[page]) for block in blocks(page, "toml"))


def test_every_setting_is_documented():
    def keys(kind):
        for field in getattr(kind, "fields", ()):
            yield field.encode_name
            yield from keys(field.type)
        inner = [getattr(kind, name, None) for name in ("item_type", "value_type")]
        for each in filter(None, [*inner, *getattr(kind, "types", ())]):
            yield from keys(each)

    names = set(keys(msgspec.inspect.type_info(Study)))
    assert [n for n in names if not re.search(rf"[`\[.]{n}[`\].]|\b{n} = ", MANUAL)] == []


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_an_example_and_a_place_in_the_manual(cli, name):
    assert f"Example: blindmark {name}" in cli(name, "--help").out
    assert re.search(rf"(blindmark|make) {name}\b", MANUAL)


def test_every_option_is_documented_and_no_other():
    group = typer.main.get_command(app)
    top = [group.get_command(group.context_class(group), name) for name in NAMES]
    every = [*top, *(sub for each in top for sub in getattr(each, "commands", {}).values())]
    spellings = [{*p.opts, *p.secondary_opts} for each in every for p in each.params]
    options = [names for names in spellings if min(names).startswith("-")]
    documented = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", MANUAL))
    assert [names for names in options if not names & documented] == []
    assert documented.difference(*options) == {"--help"}


def test_help_leads_with_the_commands_of_the_readmes_study(cli):
    listed = re.findall(r"^[│|] ([a-z]+) ", cli("--help").out, re.M)
    used = {line.split()[1] for line in commands("README") if line.startswith("blindmark")}
    assert set(listed[:6]) == {*used, "status"}


def test_the_readme_lists_every_page():
    links = re.findall(r"\]\((docs/[^)#]*\.md)", PAGES["README"].read_text())
    assert {ROOT / link for link in links} == set(ROOT.glob("docs/**/*.md"))


def test_links_lead_somewhere():
    for path in PAGES.values():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            page = path.parent / target if target else path
            assert page.exists(), (path.name, target)
            headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert not anchor or anchor in slugs, (path.name, anchor)
