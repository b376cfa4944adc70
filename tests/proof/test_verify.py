import ast
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.json import encode

from blindmark.actions.study import open_store
from blindmark.db import chain
from blindmark.proof import verification
from blindmark.proof.export import script
from blindmark.proof.verifier import basics, scans
from blindmark.proof.verifier.checks import verify_export
from tests.support.builders import items, make_study, read_sheet
from tests.support.forgery import edit, faults, rehash
from tests.support.proven import built_fixture, export_fixture, study_fixture  # noqa: F401


def tamper(path, statement, *, relink=None):
    """Change a database. With `relink`, that table's hash chain is rebuilt to match."""
    with closing(sqlite3.connect(path)) as conn, conn:
        for (name,) in conn.execute(
            "SELECT name FROM sqlite_master WHERE type='trigger'"
        ).fetchall():
            conn.execute(f"DROP TRIGGER {name}")
        conn.execute(statement)
    if relink:
        rebuild(path.parent, relink)


def rebuild(study, table):
    with open_store(study, collect=False) as store:
        columns = ", ".join(" ".join(chain.COLUMNS[table]).split())
        owner = {
            "marks": "(SELECT item FROM attempts WHERE attempts.pk = attempt)",
            "attempts": "item",
            "events": "char(10) || 'event ' || pk",
        }[table]
        rows = store.conn.execute(f"SELECT {owner}, {columns} FROM {table} ORDER BY pk").fetchall()
        store.conn.executescript(f"PRAGMA foreign_keys = OFF; DELETE FROM {table}")
        store.conn.execute("DELETE FROM heads WHERE name = ?", (table,))
        chain.append(store, table, ((store.salt(name), row) for name, *row in rows))


def test_an_untouched_export_passes_on_a_bare_python(export):
    command = [sys.executable, "-I", "-S", export / "verify.py"]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=export.parent)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "not checked     Seal in git" in ran.stdout
    edit(export / "marks.csv", ",checked,", ",myth,")
    ran = subprocess.run([*command, "--json"], capture_output=True, text=True)
    assert (ran.returncode, json.loads(ran.stdout)["passed"]) == (1, False)


def test_the_script_defines_each_name_once_and_imports_only_the_standard_library():
    tree = ast.parse(script(), feature_version=(3, 9))
    defined = [each.name for each in tree.body if hasattr(each, "name")]
    targets = (each.targets[0] for each in tree.body if isinstance(each, ast.Assign))
    defined += [each.id for target in targets for each in ast.walk(target) if hasattr(each, "id")]
    assert [name for name, times in Counter(defined).items() if times > 1] == []
    imports = (each for each in ast.walk(tree) if isinstance(each, ast.Import | ast.ImportFrom))
    modules = {getattr(each, "module", each.names[0].name).split(".")[0] for each in imports}
    assert modules <= sys.stdlib_module_names


def test_an_untouched_study_passes_every_check_and_is_not_written_to(cli, study):
    def state():
        return {path: path.read_bytes() for path in study.rglob("*") if path.is_file()}

    before = state()
    checks = cli("verify", study, "--json").json["checks"]
    assert {c["id"]: c["status"] for c in checks if c["status"] != "pass"} == {"git": "not checked"}
    assert state() == before


@pytest.mark.parametrize(
    ("file", "old", "new", "check", "named"),
    [
        ("records/marks.jsonl", '"checked"', '"myth"', "marks", "mark 1 (reader a, response r"),
        ("records/attempts.jsonl", '"text":"Amber."', '"text":"No."', "attempts", "response r"),
        ("records/items.jsonl", "amber", "ochre", "items", "key of item q1"),
        ("records/events.jsonl", "Reworded", "Improved", "events", "the amendment record"),
        ("records/events.jsonl", '"at":"2', '"at":"1', "events", "the start record"),
        ("records/issued.jsonl", '"masked":1', '"masked":0', "figures", "without_masked"),
        ("records/issued.jsonl", '"copy":0', '"copy":7', "sheet_order", "does not put response"),
        ("seal.json", '"at": "2', '"at": "1', "seal", "the seal's date"),
        ("seal.json", '"window": 90', '"window": 9', "seal", "plan.settings.screen.window"),
        ("seal-amendment-2.json", "was wrong", "was fine", "seal", "amendment 2's reason"),
        ("manifest.json", '"secret": "', '"secret": "00', "fingerprints", "shuffle secret"),
        ("manifest.json", '"window": 90', '"window": 9', "fingerprints", "screen.window"),
        ("marks.csv", ",checked,", ",myth,", "data_files", "reader a): its mark differs"),
        ("mark_history.csv", ",checked,", ",myth,", "data_files", "mark_history.csv, row 2"),
        ("responses.csv", ",Amber.,", ",No.,", "data_files", "its response differs"),
        ("items.csv", "gold", "lead", "data_files", "(q1): its checked differs"),
        ("key.csv", ",m2,", ",m3,", "data_files", "its model differs"),
        ("study.toml", "window = 90", "window = 9", "data_files", "screen.window"),
        ("sheets/a.csv", "token,", "model,", "sheet_fields", "sheets/a.csv"),
        ("scanned.csv", ",myth,", ",checked,", "screen", "the screen verdict on response r"),
        ("scanned.csv", ",,1,", ",,2,", "choices", "does not choose"),
        ("results.json", '"kappa": ', '"kappa": 0.9, "x": ', "figures", "agreement.kappa"),
        ("results.json", '"tied": ', '"tied": 9', "figures", "sign.tied"),
        ("results.json", '"open_only": ', '"open_only": 9', "figures", "mcnemar.open_only"),
        ("results.json", '"reason": "Rew', '"reason": "W', "figures", "amendments.0.reason"),
        ("results.json", '"response": "', '"response": "Not ', "quotes", "quoted text of response"),
        ("results.json", '"sentence": "', '"sentence": "Not ', "tables", ".sentence"),
        ("tables/models.csv", "\nm2,", "\nm2,9", "tables", "(m2): its Pairs differs"),
        ("tables/models.json", '"Pairs": ', '"Pairs": 9', "tables", "tables/models.csv, row 2"),
    ],
)
def test_an_edit_to_an_export_is_named(cli, export, file, old, new, check, named):
    edit(export / file, old, new, -1 if "issued" in file else 1)
    rehash(export)
    assert named in faults(cli("verify", export, "--json", code=1))[check]


@pytest.mark.parametrize(
    ("file", "line", "check", "named"),
    [
        ("records/marks.jsonl", 2, "marks", "mark 3 was deleted"),
        ("records/marks.jsonl", -1, "marks", "mark 26 was deleted"),
        ("records/attempts.jsonl", 4, "attempts", "attempt 5 was deleted"),
        ("records/issued.jsonl", 0, "sheet_order", "batch 1 of reader a"),
        ("marks.csv", 1, "data_files", "marks.csv, row 2: the row of r"),
        ("items.csv", -1, "data_files", "the row of q1 was deleted"),
    ],
)
def test_a_deleted_row_is_named(cli, export, file, line, check, named):
    lines = (export / file).read_bytes().splitlines(keepends=True)
    del lines[line]
    (export / file).write_bytes(b"".join(lines))
    rehash(export)
    assert named in faults(cli("verify", export, "--json", code=1))[check]


def test_an_edit_cannot_pass_as_sealed_text(cli, study, export):
    with open_store(study) as store:
        private = chain.COLUMNS["attempts"][1].replace(" ", ", ")
        query = f"SELECT item, {private} FROM attempts WHERE text = 'Amber.' ORDER BY pk"
        item, *values = store.conn.execute(query).fetchone()
        digest = chain.private_digest(store.salt(item), values)
    edit(export / "records/attempts.jsonl", '"text":"Amber."', f'"text":"No","withheld":"{digest}"')
    assert "passed off as sealed" in faults(cli("verify", export, "--json", code=1))["attempts"]


def test_a_table_edited_in_both_its_forms_is_named(cli, export):
    edit(export / "tables/models.csv", "m2,5", "m2,95")
    table = json.loads((export / "tables/models.json").read_text())
    next(row for row in table["rows"] if row["Model"] == "m2")["Pairs"] = 95
    (export / "tables/models.json").write_text(json.dumps(table))
    rehash(export)
    found = faults(cli("verify", export, "--json", code=1))
    assert list(found) == ["tables"]
    assert "the table models does not follow from the results (row" in found["tables"]


def test_the_exports_own_verifier_is_never_run(cli, export):
    (export / "verify.py").write_text("open(__file__ + '.ran', 'w')")
    assert faults(cli("verify", export, "--json", code=1)) == {"files": "verify.py was altered"}
    assert not (export / "verify.py.ran").exists()


@pytest.mark.parametrize("garbage", [None, b"", b"\xff\x00{", b"[1]\n", b'{"format":1,"pk":[]}\n'])
def test_any_garbled_file_fails_a_check_and_raises_nothing(export, garbage):
    names = ("manifest.json", "results.json", "seal.json", "marks.csv", "scanned.csv")
    for path in (
        *map(export.joinpath, names),
        *(p for p in export.glob("records/*") if p.stat().st_size),
    ):
        whole = path.read_bytes()
        path.unlink() if garbage is None else path.write_bytes(garbage)
        assert not verify_export(export)["passed"], path
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("statement", "relink", "check", "named"),
    [
        ("UPDATE marks SET mark = 'other' WHERE pk = 2", None, "marks", "mark 2 (reader a"),
        ("UPDATE attempts SET text = '.' WHERE item = 'q6'", None, "attempts", "response r"),
        ("UPDATE items SET body = replace(body, 'gold', 'tin')", None, "items", "item q1"),
        ("UPDATE events SET data = '{' WHERE kind = 'amendment'", None, "events", "garbled"),
        ("DELETE FROM events WHERE pk = 2", None, "events", "event 2 was deleted"),
        ("DELETE FROM attempts WHERE pk = 36", None, "attempts", "attempt 36 was deleted"),
        ("UPDATE issued SET question = question || ' (m2)'", None, "sheet_fields", "its question"),
        ("UPDATE issued SET response = 'm2' WHERE pk = 1", None, "sheet_fields", "the response"),
        ("UPDATE issued SET pk = 0 WHERE pk = 4", None, "sheet_order", "out of order"),
        ("UPDATE marks SET mark = 'other' WHERE pk = 2", "marks", "seal", "pinned the marks"),
        (
            "UPDATE marks SET mark = 'myth' WHERE pk = 20",
            "marks",
            "blindness",
            "not what was entered",
        ),
        ("UPDATE marks SET late = 0", "marks", "blindness", "is not listed as late"),
        (
            "UPDATE events SET at = '2001' || substr(at, 5) WHERE kind = 'seal'",
            "events",
            "seal",
            "seal's date is earlier",
        ),
        (
            "UPDATE attempts SET repetition = 2",
            "attempts",
            "option_order",
            "not in the seed's order",
        ),
    ],
)
def test_tampering_with_the_store_is_named(cli, study, statement, relink, check, named):
    tamper(study / "study.db", statement, relink=relink)
    assert named in faults(cli("verify", study, "--json", code=1))[check]


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("ALTER TABLE rows ADD COLUMN model TEXT", "not allowed: rows.model"),
        ("UPDATE rows SET response = 'm2 said so' WHERE position = 3", "a.sheet, row 3"),
        ("DELETE FROM rows WHERE position = 3", "a row was deleted"),
    ],
)
def test_tampering_with_a_sheet_is_named(cli, study, statement, named):
    tamper(study / "sheets" / "a.sheet", statement)
    assert named in faults(cli("verify", study, "--json", code=1))["sheet_fields"]


def test_a_store_that_lacks_a_table_fails(cli, study):
    tamper(study / "study.db", "DROP TABLE heads")
    assert "no such table: heads" in cli("verify", study, code=1).err


def test_a_key_changed_with_no_amendment_is_named(cli, study):
    edit(study / "items.csv", "gold", "lead")
    assert "item q1, checked" in faults(cli("verify", study, "--json", code=1))["fingerprints"]


def test_a_faulty_analysis_is_caught_and_no_figure_is_shown_before_a_look(cli, folder, monkeypatch):
    make_study(folder, items(2), [{"item": f"q{n}", "response": "Amber."} for n in (1, 2)])
    read_sheet(folder, "a", lambda row: "checked")
    assert "held back" in cli("verify").out
    read_sheet(folder, "b", lambda row: "myth")
    open_store(folder).close()
    sound = verification.results_of

    def faulty(*arguments, **options):
        found = sound(*arguments, **options)
        object.__setattr__(found.agreement, "agreed", 2)
        return found

    monkeypatch.setattr(verification, "results_of", faulty)
    named = "the figure agreement.agreed does not follow from the records"
    [said] = faults(cli("verify", "--json", code=1)).values()
    assert named in said and "it is" not in said
    cli("stats")
    assert f"{named}: it is 2, and they give 0" in cli("verify", code=1).out


def test_a_program_called_git_in_the_study_is_not_run(cli, study, monkeypatch):
    for name in ("git", "git.bat"):
        (study / name).write_text("#!/bin/sh\necho ran > ran\n")
        (study / name).chmod(0o755)
    monkeypatch.chdir(study)
    monkeypatch.setenv("PATH", ".")
    checks = {check["id"]: check for check in cli("verify", "--json").json["checks"]}
    assert checks["git"]["detail"] == "git could not be run"
    assert not (study / "ran").exists()


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize(("year", "status"), [(2001, "pass"), (2090, "fail")])
def test_git_dates_the_seal(cli, study, year, status):
    def git(*arguments):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{year}-01-01T00:00:00Z")
        who = ("-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false")
        env = {"PATH": os.environ["PATH"], **dates}
        subprocess.run(
            ["git", *who, *arguments], cwd=study, env=env, check=True, capture_output=True
        )

    def checked(folder):
        checks = cli("verify", folder, "--json", code=None).json["checks"]
        return next(check for check in checks if check["id"] == "git")

    cli("-C", study, "export", study / "out")
    for step in (["init"], ["add", "out"], ["commit", "-m", "Export"]):
        git(*step)
    assert checked(study / "out")["status"] == "not checked"
    for step in (["add", "seal.json"], ["commit", "-m", "Seal"]):
        git(*step)
    for folder in (study, study / "out"):
        assert checked(folder)["status"] == status
        assert f"({year}-01-01T00:00:00Z)" in checked(folder)["detail"]


def test_a_slow_or_foreign_pattern_is_left_unchecked(monkeypatch):
    monkeypatch.setattr(scans, "SECONDS_FOR_PATTERNS", 2)
    jobs = [["not a; b", ["a"], ["b$"]], ["a", [r"\p{L}"], []], ["a" * 60 + "!", ["(a+)+$"], []]]
    screen = {"window": 4, "repudiation": ["not"]}
    assert list(scans.screen_verdicts(screen, jobs)) == ["myth", "?"]


@given(st.lists(st.none() | st.integers() | st.text()))
def test_the_verifier_writes_json_as_the_store_does(values):
    assert basics.compact(values).encode() == encode(values)
