"""An earlier release's export is held to all that has not changed since, and says what has."""

import json
import shutil

import pytest

import blindmark
from blindmark.proof import afresh
from blindmark.proof.verifier import checks, releases
from tests.conftest import DATA
from tests.support.forgery import changed, edit, faults, forge, rehash

FIRST, SECOND = "first-format/worded", "released/2-exports/team"


@pytest.fixture
def old(tmp_path):
    def unpacked(name):
        shutil.unpack_archive(DATA / f"{name}.zip", tmp_path / name)
        return tmp_path / name

    return unpacked


def by_id(ran):
    return {check["id"]: check for check in ran.json["checks"]}


def results_in(export):
    return json.loads((export / "results.json").read_bytes())


def test_this_version_is_the_last_in_the_table():
    assert releases.release_of(blindmark.__version__) == releases.release_of(
        [*releases.RELEASES][-1]
    )


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("asked", 'headline.rule was "reversed", and is now "slot-warning"'),
        ("worded", "readings.a.accuracy_interval.low was"),
        ("six-readers", "agreement.pairs.14.interval.0 was"),
    ],
)
def test_it_verifies_and_says_what_was_not_checked(cli, old, name, listed):
    export = old(f"first-format/{name}")
    ran = cli("verify", export, "--json")
    figures, tables = by_id(ran)["figures"], by_id(ran)["tables"]
    assert listed in "\n".join(figures["corrected"])
    assert "not checked: made by 0.1.0" in figures["detail"] and "verify.py" in figures["detail"]
    assert tables["status"] == "not checked" and "made by 0.1.0" in tables["detail"]
    assert checks.verify_export(export)["passed"]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        (FIRST, ("agreement", "kappa")),
        (FIRST, ("readings", "a", "accuracy")),
        (FIRST, ("readings", "a", "bootstrap", "low")),
        (FIRST, ("slots", "p")),
        (FIRST, ("readers", "a", "notes")),
        ("first-format/six-readers", ("readings", "a", "hedge", "hedged")),
        (SECOND, ("agreement", "alpha")),
        (SECOND, ("pool", "rows")),
        (SECOND, ("seal", "at")),
    ],
)
def test_a_figure_whose_method_is_unchanged_cannot_be_forged(cli, old, name, path):
    export = old(name)
    forge(export, changed(results_in(export), path))
    assert ".".join(path) in faults(cli("verify", export, "--json", code=1))["figures"]


@pytest.mark.parametrize(("name", "key"), [(FIRST, "early_looks"), (SECOND, "pilots")])
def test_a_figure_that_its_release_wrote_cannot_be_dropped(cli, old, name, key):
    export = old(name)
    forge(export, {other: each for other, each in results_in(export).items() if other != key})
    assert f"{key} is missing" in faults(cli("verify", export, "--json", code=1))["figures"]


@pytest.mark.parametrize("name", [FIRST, SECOND])
def test_tables_and_prose_are_held_by_their_hashes_and_its_script_is_never_run(cli, old, name):
    export = old(name)
    edit(export / "tables/agreement.json", '"title": "', '"title": "Good ')
    edit(export / "results.json", '"text": "', '"text": "Hardly: ')
    (export / "verify.py").write_text("open(__file__ + '.ran', 'w')")
    found = faults(cli("verify", export, "--json", code=1))["files"]
    for file in ("tables/agreement.json", "results.json", "verify.py"):
        assert f"{file} was altered" in found
    assert not (export / "verify.py.ran").exists()


def test_a_later_release_may_reword_and_must_list_what_it_changes_or_adds(cli, old, monkeypatch):
    export, sound = old(SECOND), afresh.Reanalysis.expected

    def later(self):
        results = changed(sound(self), ("agreement", "pairs", 0, "kappa"))
        return results | {"limits": [], "novelty": {"value": 1}}

    monkeypatch.setattr(afresh.Reanalysis, "expected", later)
    found = faults(cli("verify", export, "--json", code=1))["figures"]
    assert "pairs.0.kappa" in found and "novelty" in found and "limits" not in found
    monkeypatch.setitem(
        releases.RELEASES, "9.0.0", {"changed": "agreement.pairs", "added": "novelty"}
    )
    figures = by_id(cli("verify", export, "--json"))["figures"]
    assert "wording, not checked: made by 0.2.0" in figures["left_out"]
    assert any(each.startswith("agreement.pairs.0.kappa was") for each in figures["corrected"])


@pytest.mark.parametrize(("version", "cause"), [("0.1.0", "this format"), ("99.0.0", "newer")])
def test_naming_another_version_excuses_nothing(cli, old, version, cause):
    export = old(SECOND)
    edit(export / "manifest.json", '"blindmark": "0.2.0"', f'"blindmark": "{version}"')
    assert cause in faults(cli("verify", export, "--json", code=1))["files"]


def test_a_quote_cannot_be_forged(cli, old):
    export = old(SECOND)
    results = results_in(export)
    forge(export, changed(results, ("quotes", next(iter(results["quotes"])), "response")))
    assert "quotes" in faults(cli("verify", export, "--json", code=1))


def test_an_old_choice_is_taken_as_read_but_the_figures_must_follow_from_it(cli, old):
    export = old(FIRST)
    attempts = map(json.loads, (export / "records/attempts.jsonl").read_bytes().splitlines())
    id = next(
        a["id"] for a in attempts if a["text"].startswith("It is not 1") and a["status"] == "ok"
    )
    assert "now read otherwise" in by_id(cli("verify", export, "--json"))["figures"]["detail"]
    edit(export / "scanned.csv", f"\n{id},,,", f"\n{id},,2,")
    rehash(export)
    assert "figures" in faults(cli("verify", export, "--json", code=1))


def test_an_earlier_versions_page_is_not_checked_and_a_page_of_none_fails(cli, old, tmp_path):
    export, page = old(FIRST), tmp_path / "page.md"
    page.write_text("The analysis is by blindmark 0.1.0, with seed 1.")
    report = by_id(cli("verify", export, "--report", page, "--json"))["report"]
    assert report["status"] == "not checked" and "made by 0.1.0" in report["detail"]
    page.write_text("The analysis is ours.")
    found = faults(cli("verify", export, "--report", page, "--json", code=1))
    assert "was not written by blindmark" in found["report"]
