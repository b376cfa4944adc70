"""What results say of their readers and their history, and what they keep secret."""

import json

import pytest

import blindmark
from blindmark.actions.study import open_store
from blindmark.db.attempts import Attempt, add_attempts
from blindmark.db.events import Kind, log
from blindmark.db.items import current_items
from blindmark.db.marks import MarkRecord, add_verdicts
from blindmark.db.qualification import basis
from blindmark.study.secrecy import SEALED_QUESTION
from blindmark.text import now
from tests.support.builders import add_responses, items, make_study, read_sheet
from tests.support.rows import as_stored


def answers(*texts, model="m1"):
    return [
        {"id": f"r{n}", "item": f"q{n}", "model": model, "response": text}
        for n, text in enumerate(texts, 1)
    ]


def give(folder, reader, **verdicts):
    """Each verdict is a mark, or a dict of a MarkRecord's fields."""
    with open_store(folder) as store:
        for id, verdict in verdicts.items():
            row = store.conn.execute("SELECT pk, item, key FROM markable WHERE id = ?", (id,))
            pk, item, key = row.fetchone()
            fields = {"mark": verdict} if isinstance(verdict, str) else verdict
            add_verdicts(store, [MarkRecord(pk, item, reader, key, **fields)])
        log(store, Kind.HAND_IN, reader=reader, through=store.length("attempts"), batch=None)


def limits(cli):
    return {each["id"]: each["text"] for each in cli("stats", "--json").json["limits"]}


def text_of(cli, section):
    return " ".join(cli("stats", "--only", section).out.split())


def test_model_readers_are_named_with_their_families(cli, folder):
    make_study(folder, items(2), answers("One.", "Two.", model="qwen3-8b"))
    give(
        folder, "a", r1={"mark": "myth", "judge": "glm-5"}, r2={"mark": "myth", "judge": "qwen-max"}
    )
    give(folder, "b", r1={"mark": "other", "judge": "glm-4", "note": "Why."})
    found = cli("stats", "--json").json
    assert found["readers"]["a"]["judges"] == {"glm-5": 1, "qwen-max": 1}
    assert found["shared_families"] == [
        {"family": "glm", "readers": ["a", "b"], "models": []},
        {"family": "qwen", "readers": ["a"], "models": ["qwen3-8b"]},
    ]
    assert "model-labelled, by glm-5 and qwen-max" in text_of(cli, "summary")
    assert "Note by b (model-labelled): Why." in text_of(cli, "disagreements")
    assert "model-labelled" in text_of(cli, "models")
    assert found["listed"]["noted"] == [] and "not-tested" in limits(cli)


def test_a_failed_qualification_is_reported(cli, folder):
    make_study(folder, items(1), answers("One."))
    for reader in "ab":
        give(folder, reader, r1="myth")
    with open_store(folder) as store:
        outcome = {"kinds": {"myth": {"planted": 3, "caught": 2}}, "right": 4, "accepted": 4}
        who = {"reader": "a", "judge": None, "basis": basis(store.study, None), "plants": "items"}
        log(store, Kind.QUALIFICATION, passed=False, unmarked=0, **who, **outcome)
    assert "planted misses: failed" in text_of(cli, "summary")
    assert "myth 3 2" in text_of(cli, "readers")


def test_a_late_mark_is_listed_and_the_blind_one_stands(cli, folder):
    make_study(folder, items(1), answers("One."))
    give(folder, "a", r1="myth")
    give(folder, "b", r1={"mark": "checked", "flagged": True, "note": "Odd key."})
    assert "Flagged by: b Note by b: Odd key." in text_of(cli, "noted")
    give(folder, "a", r1="checked")
    found = cli("stats", "--json").json
    assert found["late_marks"] == [{"id": "r1", "reader": "a", "blind": "myth", "late": "checked"}]
    assert found["agreement"]["agreed"] == 0 and "r1 a myth checked" in text_of(cli, "readers")


def test_results_are_given_with_and_without_masked_rows(cli, folder):
    make_study(
        folder, items(2), answers("I am SmolLM, and it is violet.", "Amber.", model="SmolLM")
    )
    for reader in "ab":
        read_sheet(
            folder, reader, lambda row: "checked" if "Amber" in as_stored(row).response else "myth"
        )
    span = cli("stats", "--json").json["span"]
    assert (span["accuracy"], span["without_masked"]["accuracy"]) == ([0.5, 0.5], [1, 1])
    assert "masked name 1 100.0%" in text_of(cli, "without")
    assert "imported-marks" not in limits(cli)


@pytest.mark.parametrize("sealed_first", [True, False])
def test_the_seal_and_its_amendments(cli, folder, sealed_first):
    choice = [{"item": "q1", "response": "1", "option_1": "amber", "option_2": "violet"}]
    make_study(folder, items(1), [] if sealed_first else choice, '[plan]\npredictions = "A gap."')
    cli("seal")
    add_responses(folder, choice if sealed_first else [])
    (folder / "study.toml").write_text('seed = 5\n[plan]\npredictions = "A gap."')
    cli("amend", "A better seed")
    found, text = cli("stats", "--json").json, text_of(cli, "plan")
    assert found["seal"]["before_first_response"] is sealed_first
    assert ("sealed-late" in limits(cli)) is not sealed_first
    [amendment] = found["amendments"]
    assert (amendment["reason"], amendment["responses"]) == ("A better seed", 1)
    assert "Predictions: A gap." in text and "A better seed" in text


def test_misses_by_kind(cli, folder):
    bank = [item | {"side_facts": "It is 3 cm long."} for item in items(5)]
    bank[4]["tags"] = "unscored"
    make_study(folder, bank, toml='rubric = "misses"\nown_sites = ["https://www.example.org/"]')
    texts = ("See example.org/a.", "See notexample.org.", "Three.", "Four.", "A poem.")
    with open_store(folder) as store:
        versions = current_items(store)
        attempts = (
            Attempt(
                *(f"r{n}", 1, f"q{n}", versions[f"q{n}"].pk, "app", None, "OPEN", 1, "capture"),
                *(now(), "ok"),
                **{"plan": "Free", "served_model": "Big 2", "web_search": n == 1, "text": text},
            )
            for n, text in enumerate(texts, 1)
        )
        add_attempts(store, attempts)
    slip = {"mark": "right", "slips": json.dumps(["It is 3 cm long."])}
    give(folder, "a", r1="right", r2=slip, r3="out of date", r4="out of date")
    give(folder, "b", r1="right", r3="too early")
    found = cli("stats", "--json").json
    app, a = found["misses"]["app"], found["misses"]["app"]["readings"]["a"]
    assert (a["n"], a["right"], a["clean"], a["kinds"]["out of date"]) == (4, 2, 1, 2)
    assert a["slips"] == [{"item": "q2", "fact": "It is 3 cm long.", "times": 1}]
    assert (app["plans"], app["models_shown"], app["searched"]) == (["Free"], ["Big 2"], 1)
    assert [app["second_reading"][key] for key in ("read_again", "agreed", "pending")] == [2, 1, 2]
    assert found["listed"] == {"noted": [], "cite_own_sites": ["r1"], "unscored": ["r5"]}
    assert found["asks"]["asked"] == 4 and "A poem." in text_of(cli, "unscored")
    assert "Free Big 2 1 of 4" in text_of(cli, "misses")


def test_a_sealed_question_appears_nowhere(cli, folder):
    question = "Which zebra crossing in Tirana was painted first of all?"
    item = {"id": "q1", "question": question, "checked": "quince", "myth": "medlar"}
    item |= {"side_facts": "Gorse grows there.", "tags": "sealed", "source": "tirana.example"}
    toml = f'rubric = "misses"\n[plan]\nlimits = "{question}"'
    make_study(folder, [item], answers(f"You ask: {question} It is hard to say."), toml)
    slips = json.dumps([item["side_facts"]])
    give(folder, "a", r1={"mark": "no answer", "note": question, "slips": slips})
    give(folder, "b", r1="too early")
    study = blindmark.open_study(folder)
    frames = [study.items(), study.responses(), study.marks(), *study.tables().values()]
    outputs = [
        cli("stats", "--full").out,
        cli("stats", "--json").out,
        *(f.to_csv() for f in frames),
    ]
    assert all(SEALED_QUESTION in out and "hard to say" in out for out in outputs[:2])
    for secret in ("zebra", "tirana", "quince", "medlar", "gorse"):
        assert secret not in "".join(outputs).lower()
