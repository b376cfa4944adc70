"""`compare` and `trend` on each kind of criterion that is more than one mark."""

import re

import pytest

import blindmark

CHECKS = [{"text": "Is right.", "points": 3}, {"text": "Is brief."}]
# The kind, its answer in the usual runs and in the last, and the difference that makes.
KINDS = {
    "checklist": ('checklist = "checks"', "y y", "n y", -0.75),
    "highlights": ("highlights = { minor = 1, major = 5 }", "none", "major; major; minor: An", 11),
    "grades": ("prefer = 2", "much a", "b", -1),
    "slider": ("scale = [0, 100]", "80", "35", -45),
}


def run(folder, kind, mark, checks=lambda n: CHECKS):
    folder.mkdir()
    rubric = f'[[rubric.criteria]]\nname = "quality"\n{kind}'
    (folder / "study.toml").write_text(f"[analysis]\nresamples = 200\n{rubric}")
    study, ids = blindmark.open_study(folder), {n: f"Why {n}?" for n in range(10)}
    if "prefer" in kind:
        pair = {"model_a": "zebra", "model_b": "yak", "response_a": "An A.", "response_b": "A B."}
        rows = [pair | {"question": text, "quality": mark} for text in ids.values()]
        study.add_pairs([row | {"reader": reader} for row in rows for reader in "ab"])
        return folder
    own = {"model": "zebra", "response": "An answer."}
    study.add_responses([own | {"id": n, "question": ids[n], "checks": checks(n)} for n in ids])
    study.add_marks([{"id": n, "reader": reader, "mark": mark} for n in ids for reader in "ab"])
    return folder


@pytest.mark.parametrize(("kind", "usual", "last", "move"), KINDS.values(), ids=KINDS)
def test_a_move_is_found_and_drawn_within_its_chart(cli, tmp_path, kind, usual, last, move):
    runs = [run(tmp_path / n, kind, m) for n, m in zip("xyz", (usual, usual, last), strict=True)]
    [compared] = cli("compare", *runs[1:], "--json").json["models"]["zebra"].values()
    assert compared["a"]["difference"] == pytest.approx(move)
    found = cli("trend", *runs, "--json", "--html", tmp_path / "trend.html").json["models"]["zebra"]
    assert found["readings"]["a"]["move"] == pytest.approx(move)
    assert found["call"] == ("slipped" if "prefer" in kind else "higher" if move > 0 else "lower")
    said = cli("compare", *runs[1:]).out + cli("trend", *runs, "--condition", "open").out
    page = (tmp_path / "trend.html").read_text()
    assert "accuracy" not in (said + page).lower().replace("table-accuracy", "")
    assert "█" * 21 not in said
    assert all(0 < float(y) < 200 for y in re.findall(r' c?y[12]?="([^"]+)"', page))


def test_a_question_whose_checks_changed_is_not_compared(cli, tmp_path):
    kind = KINDS["checklist"][0]
    other = [CHECKS[0], {"text": "Is kind."}]
    before = run(tmp_path / "x", kind, "y y")
    after = run(tmp_path / "y", kind, "y n", lambda n: other if n < 3 else CHECKS)
    [compared] = cli("compare", before, after, "--json").json["models"]["zebra"].values()
    assert (compared["a"]["rows"], compared["a"]["difference"]) == (7, pytest.approx(-0.25))
