import json
from hashlib import sha256

import msgspec
import pytest

from blindmark.actions.study import open_store
from blindmark.db.blindfold import unblind, waiting_for
from blindmark.db.sealed import secrets_of
from blindmark.errors import CheckFailed
from blindmark.sheets.sheet import Sheet
from blindmark.study.analysis import Screen
from blindmark.study.items import Item
from blindmark.study.plan_form import plain, salted
from blindmark.study.secrecy import WITHHELD
from tests.conftest import write_csv
from tests.support.builders import add_responses, items, make_study, read_sheet
from tests.support.rows import as_stored

TOML = """seed = 3
readers = ["a", "b"]

[plan]
predictions = '''Options help.
By five points.'''
stopping_rule = "One pass."
limits = "Small."

[[models]]
name = "m1"
params = { temperature = 0, max_tokens = 9 }
"""
SECRET = "Which gate did the ferryman leave unlocked?"


@pytest.fixture
def sealed(cli, folder):
    bank = items(3)
    bank[2] |= {"question": SECRET, "tags": "sealed"}
    make_study(folder, bank, toml=TOML)
    cli("seal")
    return bank


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_file_holds_fingerprints_and_prompts_and_nothing_to_guess_from(folder, sealed):
    text = (folder / "seal.json").read_text()
    seal = json.loads(text)
    form = json.dumps(seal["plan"], sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert sha256(form.encode()).hexdigest() == seal["fingerprint"]
    assert len(set(seal["plan"]["questions"])) == 3
    assert "{question}\\n\\n1. {option 1}" in text
    with open_store(folder) as store:
        assert seal["plan"]["secret"] == sha256(store.secret.encode()).hexdigest()
        for hidden in (store.secret, store.salt("q1"), '"q1"', "ferryman", "colour", "amber"):
            assert hidden not in text


def test_the_canonical_form_does_not_move():
    item = Item("q", "Why?\r\nÉ", "so", tags=("b", "a"))
    form = '{"checked":"so","id":"q","question":"Why?\\nÉ","salt":"00","tags":["a","b"]}'
    assert salted(item, "00") == form
    later = msgspec.defstruct("Later", [("ahead", int, 5)], bases=(Screen,), frozen=True)
    assert plain(later()) == plain(Screen())
    assert plain(later(ahead=6))["ahead"] == 6


def test_layout_and_pacing_are_no_part_of_the_plan(cli, folder, sealed):
    write_csv(folder / "items.csv", [dict(reversed(item.items())) for item in reversed(sealed)])
    pacing = 'concurrency = 9\napi_key_env = "K"\n[run]\ndeadline = 5\n'
    toml = f'# A remark\ntitle = "New"\nrepetitions = 1\n{TOML}{pacing}'
    (folder / "study.toml").write_bytes(toml.replace("\n", "\r\n").encode())
    before = (folder / "seal.json").read_bytes()
    assert cli("seal", "--json").json["fingerprint"] == json.loads(before)["fingerprint"]
    assert (folder / "seal.json").read_bytes() == before


@pytest.mark.parametrize(
    ("file", "old", "new", "shown"),
    [
        ("study.toml", "seed = 3", "seed = 4", "seed: 3 → 4"),
        ("study.toml", "seed = 3", 'seed = 3\nrubric = "misses"', 'rubric: "myth" → "misses"'),
        ("study.toml", "= 9", "= 8", "models.m1.params.max_tokens: 9 → 8"),
        ("study.toml", "five", "two", "plan.predictions"),
        ("study.toml", '"b"', '"c"', "readers"),
        ("study.toml", "[plan]", '[conditions.A]\nsystem = "Hi"\n[plan]', "prompts.A"),
        ("study.toml", "[plan]", "[screen]\nwindow = 5\n[plan]", "screen.window: 90 → 5"),
        ("study.toml", "[plan]", "[sample]\nb = 0.5\n[plan]", "sample.b"),
        ("study.toml", "[plan]", '[judges.b]\nmodel = "j"\n[plan]', "judges.b.model"),
        ("study.toml", "[plan]", '[[headline]]\nid="x"\nwhen="true"\nsay="x"\n[plan]', "headline"),
        ("items.csv", "1?,amber", "1?,gold", 'item q1, checked: "amber" → "gold"'),
        ("items.csv", "ferryman", "porter", "item q3, question: changed"),
        ("items.csv", "q2,", "q9,", "item q2: removed"),
    ],
)
def test_a_changed_plan_stops_commands_until_amended(cli, folder, sealed, file, old, new, shown):
    edit(folder / file, old, new)
    with pytest.raises(CheckFailed) as stopped:
        open_store(folder)
    assert shown in str(stopped.value)
    assert shown in cli("seal", code=1).err
    assert shown in cli("amend", "Second thoughts").out
    open_store(folder).close()


def test_a_changed_key_goes_back_to_the_readers_and_the_data_so_far_is_recorded(
    cli, folder, sealed
):
    add_responses(folder, [{"item": item, "response": "Gold."} for item in ("q1", "q2")])
    for reader in "ab":
        read_sheet(folder, reader, lambda row: "other")
    with open_store(folder) as store:
        unblind(store)
    edit(folder / "items.csv", "1?,amber", "1?,gold")
    amended = cli("amend", "The key was wrong", "--json").json
    so_far = [amended[key] for key in ("amendment", "responses", "marks", "unblinded")]
    assert so_far == [1, 2, 4, True]
    assert (amended["lapsed_marks"], amended["waiting_for"]) == (2, ["a", "b"])
    assert json.loads((folder / "seal-amendment-1.json").read_text())["reason"] == amended["reason"]
    for reader in "ab":
        with Sheet(read_sheet(folder, reader, lambda row: "checked")) as sheet:
            marks = {as_stored(row).checked: sheet.entry(row.token).mark for row in sheet.rows()}
            assert marks == {"amber": "other", "gold": "checked"}
    with open_store(folder) as store:
        assert waiting_for(store) == []


def test_an_amendment_needs_a_seal_a_change_and_a_reason(cli, folder):
    make_study(folder, items(1), [{"item": "q1", "response": "Amber."}])
    assert "not sealed" in cli("amend", "why", code=2).err
    assert "after 1 response" in cli("seal").err
    assert "has not changed" in cli("amend", "why", code=2).err
    edit(folder / "items.csv", "amber", "gold")
    assert "needs a reason" in cli("amend", " ", code=2).err


def test_another_studys_seal_file_is_never_overwritten(cli, folder):
    make_study(folder, items(1))
    (folder / "seal.json").write_text("theirs")
    assert "no record of it" in cli("seal", code=2).err
    assert (folder / "seal.json").read_text() == "theirs"
    assert "not sealed" in cli("amend", "why", code=2).err


def test_nothing_published_quotes_a_sealed_question(cli, folder, sealed):
    edit(folder / "items.csv", "unlocked?,amber", "open?,gold")
    amended = cli("amend", "'Which gate did the ferryman' misled. Fixed.", "--json")
    assert amended.json["reason"] == f"{WITHHELD} Fixed."
    assert "ferryman" not in amended.out
    assert "gold" not in amended.out
    edit(folder / "study.toml", "Small.", SECRET)
    assert "plan.limits quotes a sealed question" in cli("amend", "why", code=2).err
    assert not (folder / "seal-amendment-2.json").exists()


def test_retiring_publishes_a_file_whose_hash_is_in_the_old_seal(cli, folder, sealed):
    assert "not sealed" in cli("retire", "q1", code=2).err
    assert "no item" in cli("retire", "q33", code=2).err
    assert SECRET in cli("retire", "q3").out
    (published,) = (folder / "retired").iterdir()
    fingerprints = json.loads((folder / "seal.json").read_text())["plan"]["questions"]
    assert sha256(published.read_bytes()).hexdigest() in fingerprints
    with open_store(folder) as store:
        assert json.loads(published.read_text())["salt"] == store.salt("q3")
        assert "q3" not in secrets_of(store)


def test_a_question_stays_secret_until_it_is_retired_and_its_successor_is_secret_again(cli, folder):
    def is_secret(**cells):
        write_csv(folder / "items.csv", [items(1)[0] | cells])
        with open_store(folder) as store:
            return "q1" in secrets_of(store)

    make_study(folder, items(1))
    assert [is_secret(), is_secret(tags="sealed"), is_secret()] == [False, True, True]
    cli("retire", "q1")
    assert [is_secret(tags="sealed"), is_secret(tags="sealed", question=SECRET)] == [False, True]
