"""What scripts read from `--json`. A later release may add paths."""

import pytest

from tests.released.kit import WORDING, lost_paths, recorded, run
from tests.released.studies import STUDIES, made

OUTPUTS = [(study, command) for study in STUDIES for command in recorded(f"json-{study}")]
# Methods of inference may be corrected.
VERDICTS = {"headline", "passed", "call", "undefined_resamples"}


def changed_values(then, now, path=""):
    if isinstance(then, dict):
        for key in then.keys() - VERDICTS - WORDING:
            if "interval" not in key:
                yield from changed_values(then[key], now[key], f"{path}.{key}")
    elif isinstance(then, list) and len(then) == len(now):
        for place, pair in enumerate(zip(then, now, strict=True)):
            yield from changed_values(*pair, f"{path}.{place}")
    elif now != (pytest.approx(then) if isinstance(then, float) else then):
        yield f"{path} was {then!r}, and is {now!r}"


@pytest.mark.parametrize(("study", "command"), OUTPUTS)
def test_every_path_is_kept_with_its_type(study, command):
    then, now = recorded(f"json-{study}")[command], made(study)[1][command]
    assert lost_paths(then, now) == []


@pytest.mark.parametrize(
    ("study", "command"),
    [
        ("four_options", "stats"),
        ("four_options", "import responses"),
        ("four_options", "import marks"),
        ("three_readers", "agree"),
        ("three_readers", "agree --weights"),
        ("team", "table --by"),
        ("team", "versus --criterion"),
        ("pairs", "table"),
        ("judged", "power --width"),
        ("kinds", "table --rate"),
        ("kinds", "versus --against"),
        ("crowd", "versus"),
        ("tries", "table --every"),
        ("weekly", "versus --fail-if"),
        ("tuned", "bench"),
    ],
)
def test_the_figures_are_the_same(study, command):
    then, now = recorded(f"json-{study}")[command], made(study)[1][command]
    assert list(changed_values(then, now)) == []


def test_an_assisted_comparison_has_changed_only_in_its_test_and_interval():
    then, now = (each["versus --assist"] for each in (recorded("json-judged"), made("judged")[1]))
    paths = (line.split()[0].split(".") for line in changed_values(then, now))
    assert all(path[-1] in ("p", "p_holm") for path in paths)
    for old, new in zip(then["pairs"], now["pairs"], strict=True):
        assert old["readings"]["a"]["p"] <= new["readings"]["a"]["p"]


@pytest.mark.parametrize("study", recorded("sections"))
def test_stats_only_takes_the_same_ids(study):
    options = [f"--only={id}" for id in recorded("sections")[study]]
    assert run("-C", made(study)[0], "stats", *options).strip()
