"""Every kind of study goes through to a verified export, and no figure in one can be changed."""

import json
import shutil
from collections import Counter
from dataclasses import fields, is_dataclass
from functools import cache
from typing import get_args, get_type_hints

import pytest
from sqlite_utils import Database

from blindmark.actions.study import open_store
from blindmark.db.records import TABLES
from blindmark.proof import afresh, verification
from blindmark.proof.verifier import checks
from blindmark.proof.verifier.paths import left_out_as
from blindmark.results.view import Results
from tests.support.drawn import KINDS, draw_judged, draw_study, draw_team
from tests.support.forgery import changed, edit, faults, figures_in, forge, rehash
from tests.support.proven import built_fixture, command, export_fixture, study_fixture  # noqa: F401

STUDIES = {
    **{f"imported-{seed}": (draw_study, [seed], {}) for seed in range(4)},
    **{kind: (draw_team, [kind], {"pilot": n % 2 == 0, "seed": n}) for n, kind in enumerate(KINDS)},
    **{
        f"{kind}-pool": (draw_team, [kind], {"pool": True, "pilot": n % 2 == 1, "seed": n + 1})
        for n, kind in enumerate(KINDS)
    },
    "judged": (draw_judged, [1], {}),
}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The export of one of STUDIES, beside the study itself. It must not be changed."""

    def cli(_, folder, *arguments):
        assert command(folder, *arguments) == 0

    @cache
    def made(name):
        draw, arguments, options = STUDIES[name]
        folder = draw(cli, tmp_path_factory.mktemp(name) / "study", *arguments, **options)
        cli("-C", folder, "export", folder.with_name("export"))
        return folder.with_name("export")

    return made


def failures(verdict):
    return [fault for check in verdict["checks"] for fault in check["faults"]]


@pytest.mark.parametrize("name", STUDIES)
def test_each_kind_of_study_and_its_export_pass_both_verifiers(cli, exported, name):
    export = exported(name)
    for place in (export, export.with_name("study")):
        verdict = cli("verify", place, "--json", code=None).json
        assert failures(verdict) == []
        assert {c["id"]: c["status"] for c in verdict["checks"]}["figures"] == "pass"
    assert failures(checks.verify_export(export)) == []
    assert not any(b"ferryman" in path.read_bytes() for path in export.rglob("*.*"))


def kind_of(path):
    """The last two keys that are the results' own: no name of the study's, or place in a list."""
    return tuple(key for key in path if key in FIELDS)[-2:]


def fields_in(kind, seen):
    if kind in seen:
        return
    seen.add(kind)
    if is_dataclass(kind):
        yield from (field.name for field in fields(kind))
        inner = [*get_type_hints(kind).values(), *kind.__subclasses__()]
    else:
        inner = [each for each in get_args(kind) if not isinstance(each, list)]
    for each in inner:
        yield from fields_in(each, seen)


FIELDS = set(fields_in(Results, set()))


def test_each_kind_of_figure_is_caught_when_changed_in_every_copy(
    exported, export, tmp_path, monkeypatch
):
    """By blindmark, whatever it is; by the script, unless it says that it left that figure out."""
    kept = ("figures", "quotes")
    monkeypatch.setattr(checks, "CHECKS", [each for each in checks.CHECKS if each[0] in kept])
    monkeypatch.setattr(checks, "EXPORT_CHECKS", ())
    tried, unlisted = Counter(), []
    names = ("criteria", "preference", "myth-pool", "judged", "imported-1", "imported-0")
    for folder in (export, *(shutil.copytree(exported(n), tmp_path / n) for n in names)):
        results = json.loads((folder / "results.json").read_bytes())
        with monkeypatch.context() as patch:
            remember_the_analysis(patch)
            assert verification.verify_folder(folder).passed
            for path in figures_in(results):
                tried[kind_of(path)] += 1
                if tried[kind_of(path)] > 1:
                    continue
                forge(folder, changed(results, path))
                assert not verification.verify_folder(folder).passed, path
                alone = checks.verify_export(folder)
                listed = (left_out_as(".".join(map(str, path[: n + 1]))) for n in range(len(path)))
                if alone["passed"] and not set(listed) & alone["checks"][-1]["left_out"].keys():
                    unlisted.append(path)
    assert unlisted == [("headline", "when")]  # a slot warning's, which is prose
    assert len(tried) > 300


def remember_the_analysis(patch):
    """The records do not change, so they need analysing only once."""
    expected, sound = [], afresh.Reanalysis.expected

    def once(self):
        expected[:] = expected or [sound(self)]
        return expected[0]

    patch.setattr(afresh.Reanalysis, "expected", once)
    patch.setattr(afresh.Reanalysis, "check_settings", lambda *_: None)
    patch.setattr(afresh.Reanalysis, "check_scans", lambda *_: None)


def test_a_false_headline_fails_though_every_copy_and_hash_agrees(cli, exported, tmp_path):
    export = shutil.copytree(exported("imported-0"), tmp_path / "export")
    results = json.loads((export / "results.json").read_bytes())
    results["headline"] |= {"rule": "reversed", "sentence": "Models scored lower."}
    forge(export, results)
    found = faults(cli("verify", export, "--json", code=1))
    assert list(found) == ["figures"]
    for said in (found["figures"], " ".join(failures(checks.verify_export(export)))):
        assert "headline.rule does not follow" in said and "headline.sentence" in said


@pytest.mark.parametrize("within", [(), ("readings", "a"), ("agreement", "pairs", 0)])
def test_a_figure_that_is_unknown_or_missing_fails(cli, export, within):
    results = inner = json.loads((export / "results.json").read_bytes())
    for key in within:
        inner = inner[key]
    inner["certainty"] = None
    del inner["n" if within else "amendments"]
    forge(export, results)
    found = faults(cli("verify", export, "--json", code=1))["figures"]
    for said in (found, " ".join(failures(checks.verify_export(export)))):
        assert "certainty is not one that is known" in said and "is missing" in said


def test_a_table_that_the_results_do_not_give_fails(cli, export):
    manifest = json.loads((export / "manifest.json").read_bytes())
    for ending in ("csv", "json"):
        shutil.copy(export / f"tables/models.{ending}", export / f"tables/best.{ending}")
        manifest["files"][f"tables/best.{ending}"] = ""
    (export / "manifest.json").write_text(json.dumps(manifest))
    rehash(export)
    assert "the table best" in faults(cli("verify", export, "--json", code=1))["tables"]


def test_settings_that_differ_from_the_sealed_ones_fail(cli, export):
    manifest = json.loads((export / "manifest.json").read_bytes())
    manifest["study_file"]["seed"] = 2
    (export / "manifest.json").write_text(json.dumps(manifest))
    edit(export / "study.toml", "seed = 1", "seed = 2")
    rehash(export)
    assert "the setting seed" in faults(cli("verify", export, "--json", code=1))["figures"]


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "check"),
    [
        ("criteria", "records/marks.jsonl", 'helpful\\":\\"', 'helpful\\":\\"1', "marks"),
        ("criteria", "records/kept.jsonl", '"7b"', '"70b"', "kept"),
        ("criteria", "records/issued.jsonl", "On this: What", "By yak: What", "sheet_fields"),
        ("criteria", "records/events.jsonl", '"kind":"pilot"', '"kind":"run"', "events"),
        ("criteria", "marks.csv", ",helpful,", ",correct,", "data_files"),
        ("criteria", "responses.csv", ",7b,", ",70b,", "data_files"),
        ("criteria", "sheets/a.csv", "On this", "By yak", "sheet_fields"),
        ("criteria", "scanned.csv", ",false,false", ",true,false", "figures"),
        ("preference", "records/pairs.jsonl", '"made"', '"import"', "pairs"),
        ("preference", "records/issued.jsonl", '"swapped":0', '"swapped":1', "sheet_order"),
        ("preference", "pairs.csv", ",tie,", ",a,", "data_files"),
        ("myth-pool", "records/events.jsonl", '"kind":"deal"', '"kind":"run"', "events"),
    ],
)
def test_an_edit_to_any_kind_of_record_is_caught(
    cli, exported, tmp_path, name, file, old, new, check
):
    export = shutil.copytree(exported(name), tmp_path / "export")
    edit(export / file, old, new, -1)
    rehash(export)
    assert check in faults(cli("verify", export, "--json", code=1))


def test_an_export_with_criteria_and_a_pilot_imports_with_the_same_figures(cli, exported, folder):
    export = exported("criteria")
    for name in ("study.toml", "items.csv"):
        shutil.copy(export / name, folder)
    for kind in ("responses", "marks"):
        cli("import", kind, export / f"{kind}.csv")
    then, now = json.loads((export / "results.json").read_bytes()), cli("stats", "--json").json
    assert then["pilots"] and now["criteria"] == then["criteria"]


def test_every_table_in_the_store_is_exported_unless_no_result_rests_on_it(study):
    with open_store(study) as store:
        tables = set(Database(store.conn).table_names())
    # Pictures are exported as files.
    assert tables - {*TABLES, "pictures"} == {"identity", "heads", "seen", "pauses", "batched"}


@pytest.mark.parametrize("ending", ["html", "md"])
def test_a_published_report_is_checked_against_a_study_or_its_export(cli, study, export, ending):
    page = study / f"report.{ending}"
    cli("-C", study, "report", page)
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    for place in (study, export):
        assert "is the report that these records give" in cli("verify", place, "--report", page).out
    edit(page, "amended 2 times", "amended 0 times")
    for place in (study, export):
        found = faults(cli("verify", place, "--report", page, "--json", code=1))
        assert list(found) == ["report"] and "amended 0 times" in found["report"]
    assert "no such file" in cli("verify", study, "--report", "lost.html", code=2).err
    assert "not a web page" in cli("verify", study, "--report", study / "items.csv", code=2).err
