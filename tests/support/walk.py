"""A seeded random walk over the commands, as an honest researcher might type them.

After every step, nothing has raised, the study and an export of it verify, and the command that
`status` advises is accepted. At the end, that advice alone leads to the results.
"""

import io
import json
import shlex
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout
from copy import deepcopy
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import openpyxl
import pytest
import tomlkit

from blindmark.cli import common
from blindmark.cli.main import main
from tests.conftest import Ran, _seed_stores, write_csv
from tests.support.fake_server import FakeServer, error
from tests.support.teams import mark

YES_NO = [{"name": "Yes", "correct": True}, {"name": "No"}]
RUBRICS = {
    "label": {"marks": YES_NO},
    "slips": {"marks": YES_NO, "side_facts": True},
    "criteria": {
        "criteria": [
            {"name": "correct", "marks": YES_NO},
            {"name": "helpful", "scale": [1, 3]},
            {"name": "faults", "ticks": ["made up", "off topic"]},
        ]
    },
    "pairs": {"side_by_side": True, "marks": [{"name": n} for n in ("left", "right", "tie")]},
    "checks": {"criteria": [{"name": "met", "checklist": "musts"}]},
    "highlights": {"criteria": [{"name": "errors", "highlights": {"minor": 1, "major": 5}}]},
    "grades": {"criteria": [{"name": "better", "prefer": 2}, {"name": "hard", "scale": [0, 100]}]},
}
ANSWERS = {
    "correct": ["Yes", "No"],
    "helpful": ["1", "2", "3"],
    "faults": ["none", "made up", "made up; off topic"],
    "clear": ["1", "2"],
    "met": ["y y", "y n", "n n"],
    "errors": ["none", "minor", "major"],
    "better": ["much left", "tie", "right"],
    "hard": ["0", "35", "90"],
}
TEXTS = ["It is amber.", "Violet, I may be wrong.", "I am zebra, and say amber.", "=1+1, 琥珀"]
MOST_ADVICE = 25


def command(*arguments):
    """Run one command in this process, in the current folder."""
    common.console.cache_clear()
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stopped:
        main([str(each) for each in arguments])
    return Ran(stopped.value.code or 0, out.getvalue(), err.getvalue())


def accepted(*arguments):
    ran = command(*arguments)
    assert ran.code == 0, f"`{shlex.join(map(str, arguments))}` was refused: {ran.err}"
    return ran


def verify(*folder):
    ran = command("verify", *folder, "--json")
    assert ran.out, f"`verify` was refused: {ran.err}"
    faults = [
        f"{check['id']}: {fault}" for check in ran.json["checks"] for fault in check["faults"]
    ]
    assert ran.code == 0, f"`verify` fails on the {'export' if folder else 'study'}: {faults}"


def fill_in(path, answers, rows=slice(None), again=False):
    """Give `answers()`, by column, to these rows of a spreadsheet; if marked, only with `again`."""
    book = openpyxl.load_workbook(path)
    headers, *lines = book["Marks"].iter_rows()
    for line in lines[rows]:
        cells = {header.value: cell for header, cell in zip(headers, line, strict=True)}
        for name, answer in answers().items():
            if name in cells and (again or not cells[name].value):
                cells[name].value = answer
    book.save(path)


class Walk:
    """One study, in the current folder. `steps` lists all that has been typed or edited."""

    def __init__(self, seed, server, steps):
        self.random, self.steps = Random(seed), steps
        self.kind = list(RUBRICS)[seed % len(RUBRICS)]
        self.items, self.responses, self.mailed, self.files = [], [], [], 0
        self.judging, self.checked = True, None
        server.script = self.reply
        self.plan = {
            "readers": ["ann", "bob", "cat"][: self.pick(2, 3)],
            "ask": ["OPEN"],
            "rubric": deepcopy(RUBRICS[self.kind]),
            "analysis": {"resamples": 200},
            "run": {"attempts": 1},
        }
        model = {"base_url": server.url, "concurrency": 1}
        if self.kind == "criteria":
            self.random.shuffle(self.plan["rubric"]["criteria"])
        if self.chance(0.35):
            self.plan["readers_per_row"] = self.pick(2, 2, 1.5)
            self.plan["readers"] = ["ann", "bob", "cat"]
        if self.chance(0.4) and self.kind not in ("checks", "highlights"):
            self.plan["judges"] = {"bob": {"model": "owl", **model}}
        if self.chance(0.2):
            self.plan |= {"ask": ["OPEN", "A"], "models": [{"model": "emu", **model}]}
        if self.chance(0.2):
            self.plan["show"] = ["passage"]
        for _ in range(self.pick(2, 3)):
            self.add_item()
        self.save(f"start: {self.kind}, {json.dumps(self.plan | {'rubric': self.kind})}")

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, share):
        return self.random.random() < share

    def reader(self):
        return self.pick(*self.plan["readers"])

    def person(self):
        return self.pick(*(r for r in self.plan["readers"] if r not in self.plan.get("judges", ())))

    def name(self, ending):
        self.files += 1
        return f"file{self.files}{ending}"

    def type(self, *arguments):
        """A command that may well be refused."""
        self.steps.append(shlex.join(map(str, arguments)))
        ran = command(*arguments)
        if ran.code:
            self.steps[-1] += f"  # {ran.code}: {' '.join(ran.err.split())[:120]}"
        return ran.code == 0

    def must(self, *arguments):
        self.steps.append(shlex.join(map(str, arguments)))
        return accepted(*arguments)

    def save(self, what):
        self.steps.append(f"({what})")
        Path("study.toml").write_text(tomlkit.dumps(self.plan), encoding="utf-8")
        write_csv("items.csv", self.items)

    def answers(self, random=None):
        random = random or self.random
        marks = [each["name"] for each in self.plan["rubric"].get("marks", YES_NO)]
        given = {name: random.choice(some) for name, some in (ANSWERS | {"mark": marks}).items()}
        return given | {"slips": random.choice([None, "a"]), "note": random.choice([None, "Odd."])}

    def reply(self, seen):
        """That of the model under test, or of the judge, which now and then fails."""
        random = Random(seen.raw + bytes(seen.repeat))
        if seen.model != "owl":
            return random.choice(["1", "2"] if "\n1. " in seen.prompt else TEXTS)
        if not self.judging and random.random() < 0.3:
            return random.choice(["I cannot say.", error(400)])
        given = self.answers(random)
        ticks = given["faults"].split("; ")
        return json.dumps(given | {"faults": ticks, "slips": [], "reason": "So it seems."})

    # The steps.

    def add_item(self):
        self.files += 1
        self.items.append(
            {
                "id": f"q{self.files}",
                "question": f"What colour is the {self.files}th sample on the shelf?",
                "checked": "amber",
                "myth": "violet",
                "distractor_1": "green",
                "distractor_2": "slate",
                "side_facts": "It is resin.",
                "musts": '["Names a colour", "Is polite"]',
                "tags": "sealed" if self.chance(0.2) else "",
            }
        )

    def import_responses(self):
        """More of them, beside those that the study has, and with every column that it shows."""
        models = ["zebra", "yak", "gnu"][: self.pick(2, 2, 3)]
        conditions = ["OPEN", "LONG"][: self.pick(1, 1, 2)]
        held = {row["id"] for row in self.responses}
        for item in self.items:
            for model, condition in ((m, c) for m in models for c in conditions):
                id = f"{item['id']}-{model}-{condition}"
                if id not in held and self.chance(0.9):
                    text = self.pick(*TEXTS, f"{item['question']} Amber.", f"Shade {len(held)}.")
                    row = {"id": id, "item": item["id"], "model": model, "condition": condition}
                    self.responses.append(row | {"response": "" if self.chance(0.05) else text})
        columns = self.plan.get("show", ())
        rows = [row | {c: f"A {c} on {row['item']}." for c in columns} for row in self.responses]
        return self.type("import", "responses", write_csv(self.name(".csv"), rows))

    def import_marks(self):
        rows, reader = [], self.person()
        asked = [each["name"] for each in self.plan["rubric"].get("criteria", [{"name": "mark"}])]
        for row in self.responses:
            given = self.answers()
            entered = {"reader": reader, "flagged": self.chance(0.2), "note": given["note"]}
            if self.kind == "checks":
                checks = enumerate(given["met"].split(), 1)
                marks = ({"check": n, "mark": "yes" if met == "y" else "no"} for n, met in checks)
                rows += [{"id": row["id"], "reader": reader, **mark} for mark in marks]
            elif self.kind not in ("pairs", "grades"):
                rows.append({"id": row["id"], **entered, **{name: given[name] for name in asked}})
            elif row["model"] == "yak":
                sides = {"id_a": row["id"], "id_b": row["id"].replace("yak", "zebra")}
                won = {asked[0]: self.pick("a", "b", "tie")}
                rows.append({**sides, **entered, **{name: given[name] for name in asked}, **won})
        some = [row for row in rows if self.chance(0.8)]
        self.type("import", "marks", write_csv(self.name(".csv"), some), "--skip-unmatched")

    def seal(self):
        self.type("seal")

    def edit_item(self):
        item = self.pick(*self.items)
        edit = self.pick("checked", "checked", "question", "unscored", "unscored", "sealed", "list")
        if edit in ("checked", "question"):
            item[edit] = item[edit][4:] if item[edit].startswith("New ") else f"New {item[edit]}"
        elif edit != "list":
            item["tags"] = ",".join(sorted({*item["tags"].split(",")} - {""} ^ {edit}))
        elif len(self.items) > 2:
            self.items.remove(item)
        else:
            self.add_item()
        self.save(f"edit {edit} of {item['id']}")

    def edit_plan(self):
        plan, rubric = self.plan, self.plan["rubric"]
        edit = self.pick("guidance", "rubric", "show", "show", "join", "leave", "sample", "deal")
        if edit == "guidance":
            rubric["guidance"] = f"Read it {len(self.steps)} times."
        elif edit == "rubric" and self.kind == "criteria":
            rubric["criteria"][3:] = [{"name": "clear", "scale": [1, 2]}]
        elif edit == "rubric" and self.kind in ("label", "slips"):
            rubric["marks"][2:] = [{"name": "Unsure"}]
        elif edit == "show":
            plan["show"] = sorted({*plan.get("show", ())} ^ {self.pick("passage", "hint")})
        elif edit == "join" and "dan" not in plan["readers"]:
            plan["readers"].append("dan")
        elif edit == "leave" and len(plan["readers"]) > 2 + len(plan.get("sample", ())):
            plan.get("sample", {}).pop(plan["readers"].pop(), None)
        elif edit == "sample" and len(plan["readers"]) > plan.get("readers_per_row", 0):
            plan["sample"] = {self.reader(): 0.5}
        elif edit == "deal" and not plan.pop("readers_per_row", 0) and not plan.get("sample"):
            plan["readers_per_row"] = 2
        keys = ("readers", "show", "sample", "readers_per_row")
        self.save(f"edit {edit}: {json.dumps({key: plan[key] for key in keys if key in plan})}")

    def pilot(self):
        if not self.type("pilot", "--rows", self.pick(1, 2)):
            self.type("pilot", "--end", "--early")

    def deal(self):
        self.type("deal", *self.pick([], ["--without", self.reader()]))

    def sheet(self):
        path = self.name(self.pick(".xlsx", ".xlsx", ".html"))
        sample = ["--sample", "50%"] if self.chance(0.2) else []
        if self.type("sheet", "--reader", self.person(), "--out", path, *sample) and "xlsx" in path:
            self.mailed.append(path)

    def mark(self):
        """Some rows or all, afresh: in a spreadsheet that may be old, or in the study's folder."""
        reader, part = self.person(), self.chance(0.4)
        if "marks" in self.plan["rubric"] and self.chance(0.3):
            if self.type("sheet", "--reader", reader):
                name, hand_in = self.pick(None, *[self.answers()["mark"]] * 3), self.chance(0.5)
                self.steps.append(f"(mark the first row of {reader}.sheet {name}; in: {hand_in})")
                mark(Path(f"sheets/{reader}.sheet"), name, [1], hand_in)
            return
        path = self.pick(*self.mailed) if self.mailed and self.chance(0.5) else self.name(".xlsx")
        if path in self.mailed or self.type("sheet", "--reader", reader, "--out", path):
            self.steps.append(f"(mark {'half' if part else 'all'} of {path})")
            fill_in(path, self.answers, slice(0, None, 2 if part else 1), again=True)
            self.mailed.append(path)
            if not self.type("collect", path):
                self.type("collect", path, "--prefer")

    def judge(self):
        self.judging = False
        if not self.type("judge", "--reader", "bob") and self.chance(0.5):
            self.type("judge", "--reader", "bob", "--hand-in")
        self.judging = True

    def look(self):
        self.type(*self.pick(["stats"], ["report", self.name(".md")]), "--early")

    def change_late(self):
        self.type("stats", "--early", "--json")
        self.mark()

    def retire(self):
        sealed = [item for item in self.items if "sealed" in item["tags"]]
        self.type("retire", self.pick(*sealed or self.items)["id"])

    def export(self):
        self.type("export", self.name(""), *self.pick([], ["--early"]))

    # What `status` advises.

    def advice(self):
        return shlex.split(accepted("status", "--json").json["next"])[1:]

    def follow(self, words):
        """Type it, with a file for FILE. A screen needs a terminal, so a sheet stands in for it."""
        if words[0] == "import":
            assert self.import_responses(), "the advice to import was refused"
        elif words[0] == "mark":
            self.must("sheet", *words[1:])
        elif words[0] == "status":
            self.mend_plan()
        elif words[0] == "review":
            self.must("pilot", "--end")
        elif words[0] != "collect":
            self.must(*words)

    def mend_plan(self):
        """Make the edit that the last warning asks for."""
        warning = accepted("status", "--json").json["warnings"][-1]
        if "Take it out of show" in warning:
            self.plan["show"] = []
        else:
            assert "Add a reader" in warning, f"`status` asks for an edit, and says: {warning}"
            self.plan["readers"].append(self.name("reader"))
        self.save(f"mend: {warning}")

    def read_all(self, words):
        """The readers' part of the advice: those who are awaited mark all their rows."""
        if words[0] == "mark":
            self.hand_in(words[-1])
        elif words[0] in ("sheet", "collect"):
            standing = accepted("status", "--json").json
            if "out of show" in " ".join(standing["warnings"]):  # which a fresh sheet would meet
                self.plan["show"] = []
                self.save("show nothing")
                return
            for each in standing["readers"]:
                is_judge = each["reader"] in self.plan.get("judges", ())
                if each["issued"] and each["rows"] and not (each["handed_in"] or is_judge):
                    self.hand_in(each["reader"])

    def hand_in(self, reader):
        path = self.name(".xlsx")
        self.must("sheet", "--reader", reader, "--out", path)
        fill_in(path, self.answers)
        self.must("collect", path)

    def take_advice(self):
        self.follow(words := self.advice())
        self.read_all(words)
        return words

    # The walk.

    def check(self):
        """An export is a look, and advice is a step, so each is tried on a copy."""
        if (words := self.advice())[0] == "amend":
            self.follow(words)
            words = self.advice()
        state = [Path(name).read_bytes() for name in ("study.db", "study.toml", "items.csv")]
        if state == self.checked:
            return
        self.checked = state
        verify()
        with TemporaryDirectory() as scratch:
            with chdir(shutil.copytree(".", Path(scratch, "exported"))):
                accepted("export", "../export", "--early")
                verify("../export")
            with chdir(shutil.copytree(".", Path(scratch, "advised"))):
                steps, before = len(self.steps), deepcopy((self.plan, self.responses))
                self.steps.append("(on a copy, as `status` advises:)")
                self.follow(words)
                self.steps[steps:], (self.plan, self.responses) = [], before

    def go(self, length):
        early = [self.seal, self.pilot, self.import_marks, self.edit_plan]
        usual = [
            *(self.import_responses, self.import_marks, self.seal, self.pilot, self.sheet),
            *(self.look, self.change_late, self.retire, self.export),
            *[self.edit_item, self.edit_plan, self.mark, self.take_advice] * 3,
        ]
        if "judges" in self.plan:
            usual += [self.judge] * 2
        if "readers_per_row" in self.plan:
            usual += [self.deal] * 2
        late = [self.edit_item, self.edit_plan, self.change_late, self.retire]
        if self.chance(0.2):
            self.seal()
        self.import_responses()
        steps = [self.pick(*early), *self.random.choices(usual, k=length - 3)]
        for step in (*steps, self.finish, self.pick(*late)):
            step()
            self.check()

    def finish(self):
        for _ in range(MOST_ADVICE):
            if self.take_advice()[0] in ("stats", "report"):
                return
        raise AssertionError("the advice of `status` never leads to the results")


def walk(seed, folder, steps, length=8):
    """Walk one study in an empty folder, noting each step in `steps`. A fault raises."""
    with pytest.MonkeyPatch.context() as patch, FakeServer() as server, chdir(folder):
        _seed_stores(patch, seed)
        Walk(seed, server, steps).go(length)
