"""A judge's versions: each reads afresh, all are kept, and only the present one's marks stand."""

import shutil

import pytest

from blindmark.actions.study import open_store
from blindmark.db.blindfold import waiting_for
from blindmark.db.versions import looked_at_before, versions_of
from tests.readers.test_judge import careful, marks, set_up, verdict, with_reserve
from tests.support.builders import read_sheet
from tests.support.fake_server import FakeServer, error

CAREFUL, HARSH = [("checked",), ("myth",), ("checked",), ("myth",)], [("other",)] * 4


def as_told(seen):
    if seen.body["model"] == "slip":
        return error(404, "no such model")
    return verdict("other") if "Be harsh." in seen.body["messages"][0]["content"] else careful(seen)


@pytest.fixture
def server():
    with FakeServer(as_told) as server:
        yield server


def rewrite(folder, old, new):
    file = folder / "study.toml"
    file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def numbers(folder):
    with open_store(folder) as store:
        return [each.version for each in versions_of(store, "b")]


def test_a_new_prompt_reads_afresh_and_an_old_one_has_its_marks_again(cli, folder, server):
    set_up(folder, server, 'prompt = "Be fair."\nstructured = true\n')
    cli("judge", "--reader", "b")
    shutil.copy(folder / "sheets" / "b.sheet", "old.sheet")
    rewrite(folder, "Be fair.", "Be harsh.")
    assert marks(folder) == CAREFUL
    cli("judge", "--reader", "b")
    assert (marks(folder), numbers(folder), len(server.seen)) == (HARSH, [1, 2], 8)
    assert "earlier version" in cli("collect", "old.sheet", code=2).err
    rewrite(folder, "Be harsh.", "Be fair.")
    cli("judge", "--reader", "b")
    assert (marks(folder), numbers(folder), len(server.seen)) == (CAREFUL, [2, 1], 8)
    with open_store(folder) as store:
        assert (store.length("marks"), waiting_for(store)) == (8, ["a"])


def test_a_version_written_after_a_look_is_waited_for_and_stands(cli, folder, server):
    set_up(folder, server, 'prompt = "Be fair."\nstructured = true\n')
    cli("judge", "--reader", "b")
    read_sheet(folder, "a", lambda row: "myth")
    cli("stats")
    with open_store(folder) as store:
        assert looked_at_before(store, "b") == 0
    rewrite(folder, "Be fair.", "Be harsh.")
    server.script = lambda seen: "Hard to say."
    cli("judge", "--reader", "b", code=1)
    with open_store(folder) as store:
        assert (looked_at_before(store, "b"), waiting_for(store)) == (8, ["b"])
    server.script = as_told
    cli("judge", "--reader", "b")
    assert marks(folder) == HARSH and not cli("stats", "--json").json["late_marks"]
    cli("export", "out")
    cli("verify", "out")


def test_a_slip_that_marked_nothing_and_a_reserve_make_no_version(cli, folder, server):
    set_up(folder, server, 'prompt = "Be harsh."\n')
    rewrite(folder, "owl-1", "slip")
    cli("judge", "--reader", "b", "--sample", "2", code=None)
    rewrite(folder, '"slip"', '"owl-1"')
    cli("judge", "--reader", "b", "--sample", "2")
    rewrite(folder, 'harsh."\n', 'harsh."\n' + with_reserve(server))
    cli("judge", "--reader", "b", "--reserve", "--sample", "4")
    assert (marks(folder), numbers(folder)) == (HARSH, [1])
    assert sorted(marks(folder, "judge")) == [("owl-1",)] * 2 + [("wren-2",)] * 2
