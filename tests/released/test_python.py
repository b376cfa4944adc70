"""The Python interface as it was released."""

import inspect
import shutil
from operator import attrgetter

import pandas as pd
import pytest

import blindmark
from blindmark import errors
from tests.released.kit import MIDWAY, in_each_release, recorded
from tests.released.studies import made

NAMES = {"Agreement", "BlindmarkError", "HeldBack", "OpenStudy", "Results", "agree", "open_study"}
NAMES |= {"BadInput", "CannotSave", "CheckFailed", "Paused", "Progress", "create_study"}
SIGNATURES = {f"{n} {name}": then for n, name, then in in_each_release("signatures")}
EXIT_CODES = {
    "BlindmarkError": 2,
    "BadInput": 2,
    "CannotSave": 2,
    "CheckFailed": 1,
    "HeldBack": 1,
    "Paused": 75,
}


def test_the_names_are_exported():
    assert set(blindmark.__all__) >= NAMES
    assert all(callable(getattr(blindmark, name)) for name in NAMES)
    assert blindmark.BlindmarkError is errors.BlindmarkError
    assert blindmark.HeldBack is errors.HeldBack


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_call_takes_what_it_took(name):
    now = dict(inspect.signature(attrgetter(name.split()[1])(blindmark)).parameters)
    order = list(now)
    for place, (parameter, kind, default) in enumerate(SIGNATURES[name]):
        found = now.pop(parameter)
        assert found.kind.name in (kind, "POSITIONAL_OR_KEYWORD")
        assert kind in ("KEYWORD_ONLY", "VAR_KEYWORD") or order[place] == parameter
        assert default in (None, repr(found.default))
    for added in now.values():
        assert added.default is not added.empty or added.kind.name.startswith("VAR_")


@pytest.mark.parametrize("name", EXIT_CODES)
def test_an_error_keeps_its_parts(name):
    error = getattr(errors, name)("it broke", where=7, fix="Mend it.")
    assert isinstance(error, blindmark.BlindmarkError)
    assert (error.cause, error.where, error.fix) == ("it broke", "7", "Mend it.")
    assert (str(error), error.exit_code) == ("7: it broke\nMend it.", EXIT_CODES[name])


def test_suggest_names_the_near_word():
    assert "summary" in errors.suggest("sumary", ["models", "summary"])


def test_bad_input_raises_the_same_error(tmp_path):
    with pytest.raises(errors.BadInput):
        blindmark.open_study(tmp_path)
    with pytest.raises(errors.BadInput):
        blindmark.open_study(made("asked")[0]).results(paired=("OPEN", "NONE"))


def test_all_but_progress_is_held_back(tmp_path):
    study = blindmark.open_study(shutil.copytree(MIDWAY, tmp_path / "study"))
    assert isinstance(study, blindmark.OpenStudy)
    assert (study.title, study.folder.name) == ("Stand-in rows from a scripted server", "study")
    assert [(each.marked, each.handed_in) for each in study.progress()] == [(2, False), (0, False)]
    for method in (study.results, study.tables, study.items, study.responses, study.marks):
        with pytest.raises(blindmark.HeldBack):
            method()
    assert len(blindmark.open_study(str(study.folder), early=True).marks()) == 2


@pytest.mark.parametrize("name", recorded("frames"))
def test_frames_keep_their_columns_and_kinds(name):
    study = blindmark.open_study(made(name)[0])
    for method, then in recorded("frames")[name].items():
        now = getattr(study, method)().dtypes
        assert {column: now[column].kind for column in then} == then, method
    assert "response" not in study.responses(text=False)


@pytest.mark.parametrize("name", recorded("tables"))
def test_tables_keep_their_ids(name):
    """Their headings are wording, which no manual lists."""
    now = blindmark.open_study(made(name)[0]).tables()
    assert [id for id in recorded("tables")[name] if id not in now] == []


@pytest.mark.parametrize(
    "name", ["asked", "misses", "three_readers", "team", "pairs", "judged", "kinds", "weekly"]
)
def test_the_fields_of_results_are_the_keys_of_the_json(name):
    results = blindmark.open_study(made(name)[0]).results()
    assert isinstance(results, blindmark.Results)
    assert isinstance(results.agreement, blindmark.Agreement)
    then = recorded(f"json-{name}")["stats"]
    assert [field for field in then if not hasattr(results, field)] == []
    assert (results.with_judges or results.agreement).kappa == pytest.approx(
        then["agreement"]["kappa"]
    )
    for reader, reading in then["readings"].items():
        assert [field for field in reading if not hasattr(results.readings[reader], field)] == []
        assert results.readings[reader].accuracy == pytest.approx(reading["accuracy"])
    with pytest.raises(AttributeError):
        results.title = "Frozen"


def test_agree_gives_the_manuals_figures():
    marks = pd.DataFrame(
        {"ann": ["low", "mid", "high", "high"], "bob": ["low", "high", "high", "mid"]}
    )
    assert blindmark.agree(marks).kappa == pytest.approx(0.2)
    weighted = blindmark.agree(marks, weights="linear", order=["low", "mid", "high"], seed=3)
    assert weighted.kappa == pytest.approx(3 / 7)


@pytest.mark.parametrize("name", ["team", "pairs", "judged", "kinds", "crowd"])
def test_what_other_methods_return_has_the_keys_of_the_json(name):
    study = blindmark.open_study(made(name)[0])
    for method, command in (("table", "table"), ("versus", "versus"), ("verify", "verify DIR")):
        now, then = getattr(study, method)(), recorded(f"json-{name}")[command]
        assert [field for field in then if not hasattr(now, field)] == []
