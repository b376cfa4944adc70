"""Seeded studies that differ in every setting which the results depend on."""

import json
import random

from blindmark.sheets.sheet import Sheet
from blindmark.text import now
from tests.conftest import write_csv
from tests.support.builders import items, make_study
from tests.support.criteria import PREFERENCE, RAG, add_replies, chat, issued, replies
from tests.support.rows import a_verdict, as_stored

MARKS = {
    "myth": ["checked", "myth", "other", "no answer"],
    "misses": ["right", "too early", "out of date"],
    "leading": ["accepts", "corrects"],
}
CHOICES = ["1", "Answer: B", "violet", "3.", "Option A is wrong.", "It is not 1, it is 2."]
OPEN = ["Amber.", "It is violet.", "Not violet, but I am not sure.", "See example.org for amber."]
RULES = """
[[headline]]
id = "wide"
when = "lowest.pooled.gap > 0.1 && !(a.sign.p > 0.9)"
say = "Higher {first} than {second}."
[[headline]]
id = "agreed"
when = "agreement.kappa >= 0 or readings['b'].accuracy * 2 > 1"
say = "They agreed."
"""


def draw_study(cli, folder, seed):
    draw = random.Random(seed)
    readers = list("abcdef")[: (2, 3, 2, 6)[seed % 4]]
    rubric = "misses" if seed % 3 == 1 else "myth"
    toml = f"readers = {readers}\nrubric = '{rubric}'\nown_sites = ['example.org']\n"
    toml += f"score_cut_off = {json.dumps(seed % 2 == 0)}\n"
    toml += "[analysis]\nresamples = 100\nwithout = ['x']\n"
    toml += ["", "weights = 'linear'", "paired = ['OPEN', 'LONG']", "paired = ['B', 'A']", ""][
        seed % 5
    ]
    folder.mkdir(exist_ok=True)
    (folder / "study.toml").write_text(toml + RULES * (seed % 4 == 2))
    bank = [
        {
            **{"id": f"q{n}", "question": f"What colour is the {n}th sample of the jar?"},
            **{"checked": "amber", "myth": "violet", "myth_patterns": "violet"},
            **{"distractor_1": "green", "distractor_2": "slate", "side_facts": "Jars are glass."},
            "tags": draw.choice(["", "", "", "x", "leaks", "unscored", "sealed"]),
        }
        for n in range(draw.choice([4, 9]))
    ]
    responses, marks, skill = [], [], draw.choice([0, 0.9])
    asks = [(c, m, r) for c in ("OPEN", "A", "B", "LONG", "LEADING") for m in "xy" for r in (1, 2)]
    for item in bank:
        for condition, model, repetition in draw.sample(asks, 18):
            row = {"id": f"r{len(responses)}", "item": item["id"], "model": model}
            row |= {"condition": condition, "repetition": repetition}
            row["status"] = draw.choice(["ok"] * 12 + ["cut_off", "refused", "failed"])
            row["response"] = draw.choice(CHOICES if condition in "AB" else OPEN)
            if condition in "AB":
                shown = draw.sample(["amber", "violet", "green", "slate"], draw.choice([3, 4, 4]))
                if "amber" not in shown:
                    shown[0] = "amber"
                row |= {f"option_{n}": option for n, option in enumerate(shown, 1)}
                row["response"] = "amber" if draw.random() < skill else row["response"]
            elif row["status"] == "ok" and item["tags"] != "unscored":
                names = MARKS["leading" if condition == "LEADING" else rubric]
                usual = draw.choice(names)
                marks += [
                    {"id": row["id"], "reader": reader, "mark": draw.choice([usual] * 5 + names)}
                    | {"note": "Odd." * (draw.random() < 0.05), "flagged": draw.random() < 0.05}
                    | {"slips": item["side_facts"] * (names[0] == "right" and draw.random() < 0.2)}
                    for reader in readers
                    if draw.random() < 0.95
                ]
            if draw.random() < 0.1:
                row["response"] = f"{item['question'][:-1]}, I am unsure.\n{row['response']}"
            responses.append(row)
    write_csv(folder / "items.csv", bank)
    for kind, rows in (("responses", responses), ("marks", marks)):
        cli("-C", folder, "import", kind, write_csv(folder / f"{kind}.csv", rows))
    return folder


def _answers(draw, rubric, usual):
    """Mostly those that the row's other readers give."""
    given = {}
    for criterion in (each for each in rubric.criteria if each.required):
        chooser, names = draw if draw.random() < 0.3 else usual, criterion.names()
        ticks = tuple(name for name in names if chooser.random() < 0.4)
        given[criterion.name] = ticks if criterion.parts else chooser.choice(names)
    return given


def _read(folder, reader, draw):
    delivered, rows = issued(folder, reader)
    with Sheet(delivered.path) as sheet:
        done = {entry.token for entry in sheet.entries()}
        for row in (each for each in rows if each.token not in done):
            usual = random.Random(row.question + as_stored(row).response)
            answers = _answers(draw, sheet.rubrics[row.part], usual)
            noted = a_verdict(row.token, note="Odd." if draw.random() < 0.1 else None, at=now())
            sheet.append(noted.answered(sheet.rubrics[row.part], answers))
        sheet.hand_in()


KINDS = {
    "criteria": RAG,
    "scale": 'rubric = "helpfulness"\n',
    "refusal": 'rubric = "refusal"\n[rates]\nrefusal = ["full refusal", "partial refusal"]\n',
    "myth": "",
    "preference": PREFERENCE,
}


def draw_judged(cli, folder, seed):
    """A model marks every row, and two people a declared sample of them."""
    draw, models = random.Random(seed), ("llama-3", "gpt-4")
    bank = items(45)
    bank[0] |= {"question": "Which gate did the old ferryman leave open?", "tags": "sealed"}
    rows = [
        {"id": f"{item['id']}-{model}", "item": item["id"], "model": model}
        | {"response": bank[0]["question"] * (draw.random() < 0.2) + " Amber." * draw.randint(1, 9)}
        for item in bank
        for model in models
    ]
    toml = "readers = ['a', 'b', 'j']\nask = ['OPEN']\n[analysis]\nresamples = 100"
    make_study(folder, bank, rows, toml)
    truth = {row["id"]: draw.choice(["checked", "myth"]) for row in rows}
    sample = draw.sample(sorted(truth), 70)
    for reader, ids, errs in (("j", truth, 0.25), ("a", sample, 0.05), ("b", sample, 0.1)):
        marks = [
            {"id": id, "reader": reader, "judge": "gpt-5" * (reader == "j")}
            | {"mark": draw.choice(["checked", "other"]) if draw.random() < errs else truth[id]}
            for id in ids
        ]
        file = write_csv(folder / f"{reader}.csv", marks)
        cli("-C", folder, "import", "marks", file, *["--random-sample"] * (reader == "a"))
    return folder


def draw_team(cli, folder, kind, *, pool=False, pilot=False, seed=0):
    """Marked on sheets. Rows have kept columns, conversations, names and a sealed question."""
    draw, readers = random.Random(seed), ["a", "b", "c"][: 2 + pool]
    toml = f"readers = {readers}\nask = ['OPEN', 'LONG']\n" + "readers_per_row = 2\n" * pool
    toml += f"{KINDS[kind]}\n[analysis]\nresamples = 100\n"
    bank, rows = items(7), []
    bank[6] |= {"question": "Which gate did the old ferryman leave open?", "tags": "sealed"}
    said = ["Amber.", "I am Zebra. Violet.<|eot_id|>", "Yak owns it.", "Who knows?"]
    for condition in ("OPEN", "LONG")[: 1 + (kind != "preference" or seed % 2)]:
        for row in replies(("zebra", "yak", "okapi-10"), 7, condition):
            question = bank[int(row["item"][1:]) - 1]["question"]
            talk = chat("Hello, Zebra.", "I am Zebra.", question) if row["item"] > "q5" else ""
            row["kept"] = {"passages": f"On this: {question}", "messages": talk, "size": "7b"}
            row["response"] = f"{question * (draw.random() < 0.1)} {draw.choice(said)}".strip()
            rows.append(row | {"id": f"{row['id']}-{condition}"})
    add_replies(make_study(folder, bank, toml=toml), rows)
    if pilot:
        cli("-C", folder, "pilot", "--rows", 6)
        for reader in readers:
            _read(folder, reader, draw)
        cli("-C", folder, "pilot", "--end")
    if pool:
        cli("-C", folder, "deal")
    for reader in readers:
        _read(folder, reader, draw)
    if not pool:
        cli("-C", folder, "guess", "--reader", "a")
        with Sheet(next(folder.glob("sheets/*guess*.sheet"))) as sheet:
            [rubric] = sheet.rubrics.values()
            sheet.append(
                *(a_verdict(r.token, draw.choice(rubric.names), at=now()) for r in sheet.rows())
            )
    return folder
