"""Dealing rows out among a team."""

import random
import shutil
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

from blindmark.actions.context import Context
from blindmark.actions.sheets import deal
from blindmark.actions.study import open_store
from blindmark.db.blindfold import progress, waiting_for
from blindmark.db.teams import lacks_readers
from blindmark.errors import BadInput
from blindmark.readers.collection import collect_sheet
from blindmark.readers.deals import deal_rows
from blindmark.readers.delivery import deliver_sheet
from blindmark.readers.pilots import end_pilot, start_pilot
from blindmark.sheets.sheet import Sheet
from tests.conftest import write_csv
from tests.support.builders import add_responses, items, make_study
from tests.support.criteria import CRITERIA, PREFERENCE, answer_sheet, frames
from tests.support.teams import FIVE, answers, mark, rows_on, team

NAMES = ["ann", "bob", "cat", "dan", "eve"]


def sheet(reader):
    return Path(f"sheets/{reader}.sheet")


def holders(readers=NAMES):
    found = defaultdict(tuple)
    for reader in readers:
        for text in rows_on(sheet(reader)):
            found[text] += (reader,)
    return found


def marks_on_each_row(folder):
    frame = frames(folder).responses
    return Counter(frame.filter(regex="^mark:").notna().sum(axis=1))


def test_rows_go_evenly_to_every_pair_of_readers_within_each_model(folder, cli):
    team(folder, n=13, models=("zebra", "yak", "newt"), conditions=("OPEN", "LONG"))
    assert len(cli("sheet", "--all", "--json").json["sheets"]) == 5
    held = holders()
    assert len(held) == 78
    assert all(held[text] == held[text.replace(".1.", ".0.")] for text in held)
    groups = {text: pair for text, pair in held.items() if text[8:11] == ".0."}
    assert sorted(Counter(groups.values()).values()) == [3] + [4] * 9
    for model in "012":
        pairs = Counter(pair for text, pair in groups.items() if text[7] == model)
        assert sorted(pairs.values()) == [1] * 7 + [2] * 3


def test_the_deal_is_the_same_whatever_the_models_are_called(tmp_path, cli):
    one = make_study(tmp_path / "one", items(10), toml=FIVE)
    two = shutil.copytree(one, tmp_path / "two")
    other = team(tmp_path / "other")
    add_responses(one, answers())
    add_responses(two, answers(("aardvark", "zorilla"), ("LONG",))[::-1])
    for each in (one, two, other):
        cli("-C", each, "sheet", "--all")
    a, b, c = ([rows_on(each / sheet(name)) for name in NAMES] for each in (one, two, other))
    assert a == b != c


def test_a_dealt_team_passes_the_gate_only_when_each_share_is_in(folder, cli):
    team(folder)
    assert [each["rows"] for each in cli("status", "--json").json["readers"]] == [8] * 5
    cli("sheet", "--all", "--out", "mail")
    for name in NAMES[:4]:
        mark(Path(f"mail/{name}.sheet"), seconds=30)
    mark(Path("mail/eve.sheet"), positions=[1, 2], seconds=20)
    assert cli("collect", "mail", "--json").json["waiting"] == ["eve"]
    assert "eve has marked 2 of 8" in cli("stats", code=1).err
    status = cli("status").out
    assert "eve 2 8 marking 20.0 2" in " ".join(status.split())
    assert "checked" not in status
    cli("collect", mark(Path("mail/eve.sheet")))
    assert cli("stats", "--json").json["agreement"]["n"] == 20


def test_later_responses_are_dealt_on_and_a_later_condition_goes_to_the_same_readers(folder, cli):
    team(folder)
    cli("sheet", "--all")
    for name in NAMES:
        mark(sheet(name))
    add_responses(folder, answers(conditions=("OPEN", "LONG"))[10:20])
    add_responses(folder, answers(("zebra", "yak", "newt"))[20:])
    assert "new rows or readers to deal" in cli("stats", code=1).err
    cli("sheet", "--all")
    held = holders()
    assert all(held[f"Answer 0.1.{i}"] == held[f"Answer 0.0.{i}"] for i in range(1, 11))
    assert len({held[f"Answer 2.0.{i}"] for i in range(1, 11)}) == 10


def test_a_changed_key_goes_back_to_the_readers_who_had_the_row(folder, cli):
    team(folder)
    cli("sheet", "--all")
    before = holders()
    for name in NAMES:
        mark(sheet(name))
    write_csv("items.csv", [items(10)[0] | {"checked": "gold"}, *items(10)[1:]])
    cli("stats", code=1)
    for each in cli("sheet", "--all", "--json").json["sheets"]:
        mark(Path(each["path"]))
    assert holders() == before
    assert cli("stats", "--json").json["agreement"]["n"] == 20


def test_a_reader_who_drops_out_keeps_their_marks_and_the_rest_is_dealt_again(folder, cli):
    team(folder, n=20)
    cli("sheet", "--all")
    for name in NAMES[:4]:
        mark(sheet(name))
    mark(sheet("eve"), positions=range(1, 5))
    dealt = cli("deal", "--without", "eve", "--json").json
    assert (dealt["taken"], sum(dealt["added"].values())) == ({"eve": 12}, 12)
    assert max(dealt["added"].values()) <= 5
    status = cli("status").out
    assert ("left" in status, "Next: blindmark sheet --all" in status) == (True, True)
    cli("stats", code=1)
    for each in cli("sheet", "--all", "--json").json["sheets"]:
        assert each["added"] == dealt["added"][each["reader"]]
        mark(Path(each["path"]))
    results = cli("stats", "--json").json
    assert marks_on_each_row(folder) == {2: 40}
    assert (results["readers"]["eve"]["marks"], results["early_looks"]) == (4, [])
    assert "Dealt again after eve left: 12 unmarked rows." in str(results["limits"])
    cli("verify")


def test_a_new_reader_takes_a_share_of_what_is_unmarked_and_can_hand_it_back(folder, cli):
    three = 'readers = ["ann", "bob", "cat"]\nreaders_per_row = 2'
    team(folder, three, n=12)
    cli("sheet", "--all")
    mailed = shutil.copy(sheet("bob"), "bob.sheet")
    mark(sheet("ann"))
    Path("study.toml").write_text(three.replace('"cat"', '"cat", "dan"'))
    assert "blindmark deal" in cli("sheet", "-r", "dan", code=2).err
    assert cli("status", "--json").json["next"] == "blindmark deal"
    dealt = cli("deal", "--json").json
    assert sorted(each["rows"] for each in dealt["readers"]) == [10, 11, 11, 16]
    cli("sheet", "--all")
    assert Counter(map(len, holders(NAMES[:4]).values())) == {2: 24}
    assert cli("collect", mailed, "--json").json["sheets"][0]["reader"] == "bob"
    for name in ("bob", "cat"):
        mark(sheet(name))
    cli("deal", "--without", "dan")
    cli("stats", code=1)
    for each in cli("sheet", "--all", "--json").json["sheets"]:
        mark(Path(each["path"]))
    cli("stats")
    assert marks_on_each_row(folder) == {2: 24}


def test_a_reader_with_a_sample_stands_outside_the_deal(folder, cli):
    team(folder, f"{FIVE}[sample]\neve = 1", n=6)
    sizes = [each["rows"] for each in cli("sheet", "--all", "--json").json["sheets"]]
    assert sizes == [6, 6, 6, 6, 12]


@pytest.mark.parametrize(
    ("toml", "command", "message"),
    [
        ("", "deal", "readers_per_row = 2"),
        ("readers_per_row = 3", "status", "more than the readers"),
        ("readers_per_row = 0.5", "status", "readers_per_row"),
        ("readers_per_row = 2", "deal --without a", "leaves only 1"),
        (FIVE, "deal --without evy", '"eve"'),
        (FIVE, "sheet -r ann --sample 3", "is dealt their rows"),
        (FIVE, "sheet --all -r ann", "either a reader or --all"),
        (FIVE, "sheet --all --out items.csv", "names a folder"),
        (FIVE, "collect ..", "no sheet in this folder"),
    ],
)
def test_what_cannot_be_dealt_is_refused(folder, cli, toml, command, message):
    team(folder, "")
    Path("study.toml").write_text(toml)
    assert message in cli(*command.split(), code=2).err


def test_an_unknown_ending_gives_a_sheet_file_and_a_warning(folder, cli):
    team(folder, "")
    assert "written as a .sheet file" in cli("sheet", "-r", "a", "-o", "a.docx").err
    assert len(rows_on(Path("a.docx"))) == 20
    assert not cli("sheet", "-r", "a", "-o", "a.sheet").err


@pytest.mark.parametrize("toml", [FIVE, FIVE.splitlines()[0]], ids=["declared", "not"])
def test_a_team_whose_marks_are_imported_a_file_at_a_time_passes_the_gate(folder, cli, toml):
    make_study(folder, items(5), toml=toml)
    for i in range(5):
        pair = (NAMES[i], NAMES[i - 1])
        row = {"item": f"q{i + 1}", "model": "m", "response": "So."} | dict.fromkeys(pair, "myth")
        cli("import", "responses", write_csv("r.csv", [row]), *(f"--marks={r}" for r in pair))
    results = cli("stats", "--json").json
    assert (results["agreement"]["n"], results["early_looks"]) == (5, [])


@pytest.mark.parametrize(
    ("toml", "given"),
    [
        (CRITERIA, {"correct": "Yes", "helpful": "4", "faults": ()}),
        (PREFERENCE, {"mark": "tie"}),
    ],
    ids=["criteria", "pairs"],
)
def test_criteria_and_pairs_are_dealt_like_any_row(folder, cli, toml, given):
    team(folder, FIVE + toml, models=("zebra", "yak", "newt"))
    cli("deal", "--without", "eve")
    for name in NAMES[:4]:
        assert len(rows_on(answer_sheet(folder, name, lambda row: given))) == 15
    cli("stats")
    found = frames(folder)
    marks = found.pairs if "preference" in toml else found.responses
    assert Counter(marks.filter(regex="^(mark|verdict):").notna().sum(axis=1)) == {2: 30}


@pytest.mark.parametrize("rubric", ["", PREFERENCE], ids=["single", "pairs"])
def test_ten_times_the_rows_cost_sqlite_about_ten_times_the_steps(tmp_path, rubric):
    def steps(n):
        ticks = []
        with open_store(team(tmp_path / str(n), FIVE + rubric, n=n)) as store:
            store.conn.set_progress_handler(lambda: ticks.append(1), 100)
            start_pilot(store, n // 5)
            end_pilot(store, early=True)
            for name in NAMES:
                path = deliver_sheet(store, name).path
                collect_sheet(store, mark(path, "tie" if rubric else "myth", [1, 2]))
            deal_rows(store, without=["eve"])
            assert not lacks_readers(store, NAMES, 2)
            assert len(progress(store)) == 5
        return len(ticks)

    assert steps(200) < 13 * steps(20)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_befalls_a_team_the_gate_opens_just_when_every_row_has_its_marks(folder, seed):
    draw, size = random.Random(seed), 2 + seed % 2
    names, left, models, bank = NAMES[:4], [], ["m0"], items(4)

    def write():
        Path("study.toml").write_text(f"readers = {names}\nreaders_per_row = {size}")
        write_csv("items.csv", bank)

    def read(reader, most=None):
        with open_store(folder) as store, suppress(BadInput):  # they may have been dealt nothing
            with Sheet(path := deliver_sheet(store, reader).path) as opened:
                positions = opened.positions("unmarked")[:most]
            mark(path, positions=positions, hand_in=most is None)

    def check():
        with open_store(folder) as store:
            is_open = not waiting_for(store)
        assert not is_open or min(marks_on_each_row(folder)) >= size
        return is_open

    team(folder, "", n=4, models=models)
    write()
    for step in range(14):
        staying = [name for name in names if name not in left]
        event = draw.choice(["some", "some", "all", "all", "join", "leave", "model", "key"])
        if event in ("some", "all"):
            read(draw.choice(staying), draw.randint(1, 2) if event == "some" else None)
        elif event == "model":
            models.append(f"m{len(models)}")
            add_responses(folder, answers(models, n=4)[-4:])
        elif event == "key":
            draw.choice(bank)["checked"] = draw.choice(["amber", "gold"])
        elif event == "join":
            names.append(f"new{step}")
        elif len(staying) > size:
            left.append(draw.choice(staying))
        write()
        if event in ("join", "leave"):
            deal(Context(folder), without=left[-1:])
        check()
    for name in names:
        if name not in left:
            read(name)
    assert check()
