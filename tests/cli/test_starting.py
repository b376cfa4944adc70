import tomllib

import pytest

from blindmark.actions.context import Context
from blindmark.actions.start import init
from blindmark.errors import BadInput
from blindmark.study.study_file import load_study
from tests.conftest import write_csv
from tests.support.builders import add_responses, fill_four_options, items, make_study, read_sheet
from tests.support.screens import in_terminal


def test_init_writes_a_study_that_loads_with_its_own_copy_of_the_items(cli, folder):
    bank = write_csv(folder / "My bank.CSV", [{"Prompt": "Why?", "Best Answer": "Because"}])
    ran = cli("init", "s", "--items", bank, "--model", 'odd"id', "--model", "b/c:free")
    study = load_study(folder / "s")
    assert [model.model for model in study.models] == ['odd"id', "b/c:free"]
    assert (folder / "s" / study.items).read_bytes() == bank.read_bytes()
    assert "Best Answer" in ran.out


def test_the_templates_commented_settings_load_when_uncommented(cli, folder):
    cli("init", ".")
    file = folder / "study.toml"
    lines = [line.removeprefix("# ") for line in file.read_text().splitlines()]
    settings = [line for line in lines if line[:1] == "[" or " = " in line[:16]]
    file.write_text("\n".join(line for line in settings if line != 'rubric = "myth"'))
    study = load_study(folder)
    assert (len(study.models), list(study.judges), study.main_part) == (1, ["b"], "custom")


@pytest.mark.parametrize(
    "options", [("--items", "missing.csv"), ("--rubric", "mith"), ("--reader", "../x")]
)
def test_a_refused_init_writes_nothing(cli, folder, options):
    cli("init", "s", *options, code=2)
    assert list(folder.iterdir()) == []


def test_a_study_is_started_from_the_keys_of_its_file(folder):
    marks = [{"name": "Yes", "correct": True}, {"name": "No"}]
    settings = {"rubric": {"marks": marks}, "readers": ("ann", "bob"), "own_sites": ["a.org"]}
    for bad in ({"reader": ["ann"]}, {"title": object()}, {"plan": {"limits": None}}):
        with pytest.raises(BadInput):
            init(Context(folder), settings=settings | bad)
    assert list(folder.iterdir()) == []
    init(Context(folder), settings=settings)
    study = load_study(folder)
    assert (list(study.readers), list(study.own_sites)) == (["ann", "bob"], ["a.org"])
    assert study.main_rubric.correct == {"Yes"}


@pytest.mark.parametrize(
    ("kind", "needed"),
    [
        ("correctness", set()),
        ("Refusals", {"rates"}),
        ("RAG", {"show"}),
        ("preference", {"pairing"}),
    ],
)
def test_a_kind_gets_only_the_settings_that_it_needs(cli, folder, kind, needed):
    assert "--kind" not in cli("init", "--kind", kind).out
    text = (folder / "study.toml").read_text(encoding="utf-8")
    usual = {"title", "seed", "readers", "ask", "rubric", "conditions", "plan"}
    assert set(tomllib.loads(text)) == usual | needed and "myth" not in text


def test_init_offers_the_kinds_when_none_is_named(cli, folder):
    assert "refusals" in cli("init").out


def test_init_never_replaces_a_study(cli, folder):
    (folder / "study.toml").write_text("seed = 5")
    assert "already there" in cli("init", ".", code=2).err
    assert load_study(folder).seed == 5


def test_status_names_each_next_command(cli, folder):
    def next_command():
        return cli("status", "--json").json["next"]

    make_study(folder, items(1))
    assert next_command() == "blindmark import responses FILE"
    (folder / "study.toml").write_text('ask = ["OPEN"]\n[[models]]\nname = "m1"')
    assert next_command() == "blindmark census"
    add_responses(folder, [{"item": "q1", "response": "Amber."}])
    for reader in "ab":
        assert next_command() == f"blindmark mark --reader {reader}"
        read_sheet(folder, reader, lambda row: "no answer")
    assert next_command() == "blindmark stats"
    assert "no answer" not in cli("status").out + cli("status", "--json").out
    cli("seal")
    (folder / "study.toml").write_text("seed = 2")
    assert next_command() == "blindmark amend REASON"


def test_status_counts_coverage(cli, four_options):
    cells = cli("status", "-C", fill_four_options(four_options), "--json").json["coverage"]
    readable = {
        name: sum(c["readable"] or 0 for c in cells if c["condition"] == name) for name in "AB"
    }
    assert readable == {"A": 320, "B": 160}
    assert sum(cell["rate_limited"] for cell in cells) == 212
    assert all(c["asked"] == c["answered"] + c["rate_limited"] + c["failed"] for c in cells)


def test_outside_a_study_the_error_says_how_to_start_one(cli, folder):
    assert "blindmark init" in cli("status", code=2).err
    assert list(folder.iterdir()) == []


def test_the_demo_is_marked_by_key_and_ends_in_a_result(cli, folder):
    with in_terminal("demo") as terminal:
        terminal.send("", then="Press Enter")
        terminal.send("\r", then="Row 1")
        terminal.send("1", then="Row 2")
        assert "carry on" in terminal.finish("q")
    read_sheet(folder / "blindmark-demo", "you", lambda row: "checked")
    ending = " ".join(cli("demo").out.split())
    assert "same mark to 6 of the 12" in ending and "smollm2-360m" in ending
    assert "report.html" in ending and "position" not in ending
    assert "model-labelled" in (folder / "blindmark-demo/report.html").read_text()
    assert cli("-C", "blindmark-demo", "stats", "--json").json["agreement"]["n"] == 12
    cli("-C", "blindmark-demo", "verify")


def test_the_demo_leaves_another_study_alone(cli, folder):
    (folder / "study.toml").write_text("")
    assert "another study" in cli("demo", ".", code=2).err


ROW = {"question": "What is in a hump?", "checked": "Fat", "model": "m", "response": "Water."}


def test_a_shown_column_under_another_header_is_asked_for_until_it_is_named(cli, folder):
    cli("init", "--kind", "rag")
    write_csv("r.csv", [ROW | {"context": "Humps hold fat."}])
    assert "--col passages=HEADER" in cli("import", "responses", "r.csv").err.replace('"', "")
    assert cli("status", "--json").json["next"] == "blindmark import responses FILE"
    again = cli("import", "responses", "r.csv", "--col", "passages=context", "--json").json
    assert (again["kept"], again["warnings"]) == ({"passages": 1}, [])
    assert cli("status", "--json").json["next"] == "blindmark mark --reader a"


def test_a_preference_study_leads_to_pairs_and_is_not_ready_without_any(cli, folder):
    assert "import pairs" in cli("init", "--kind", "preference").out
    write_csv("p.csv", [{"question": "Which?", "response_a": "One", "response_b": "Two"}])
    assert "import pairs" in cli("import", "responses", "p.csv", code=2).err
    cli("import", "responses", write_csv("r.csv", [ROW]))
    assert cli("status", "--json").json["next"] == "blindmark import responses FILE"


@pytest.mark.parametrize(("myth", "warned"), [({}, True), ({"myth": "Water"}, False)])
def test_a_study_of_myths_with_no_myth_is_pointed_out(cli, folder, myth, warned):
    cli("init")
    ran = cli("import", "responses", write_csv("r.csv", [ROW | myth]))
    assert ("--kind correctness" in ran.err) == warned


def test_nobody_is_invited_to_mark_for_a_reader_whose_sheet_was_mailed(cli, folder):
    cli("init", "--kind", "correctness")
    cli("import", "responses", write_csv("r.csv", [ROW]))
    for reader, then in (("a", "mark --reader b"), ("b", "collect FILE")):
        cli("sheet", "--reader", reader, "--out", f"{reader}.xlsx")
        assert cli("status", "--json").json["next"] == f"blindmark {then}"


def test_a_value_that_is_not_allowed_gets_those_that_are(cli, folder):
    (folder / "study.toml").write_text('[conditions.OPEN]\nrubric = "refusal"')
    assert "Use one of: misses, myth, premise." in cli("status", code=2).err
