import re

import blindmark
from tests.support.builders import fill_four_options


def answers_in(path):
    """By question, the answer in each part of the sheet that asks it."""
    found = {}
    pattern = r"^\*\*([\d.]+) [^\n]*\n\n(.*?)(?=\n\n(?:\*\*|#|Made with))"
    for number, text in re.findall(pattern, path.read_text(encoding="utf-8"), re.M | re.S):
        found.setdefault(number, []).append(text)
    return found


def test_the_record_answers_what_it_can_and_leaves_the_rest_open(cli, four_options):
    fill_four_options(four_options)
    cli("report", "--datasheet", "sheet.md")
    said = answers_in(four_options / "sheet.md")
    assert said["3.2.1"][0].startswith("2 people")
    assert "Cohen's kappa" in said["4.3.11.1"][0]
    assert "sign-flip" in said["4.3.10"][0]
    for number in ("3.2.2.2", "3.2.3", "5.1"):
        assert said[number] == ["Open: for the authors to answer."]
    # Nobody saw these marks given, so nothing may say that they were blind.
    assert "imported" in said["3.3.4.2"][0] and "showed no" not in said["3.3.4.2"][0]


def test_each_criterion_has_its_own_part(folder):
    criteria = [
        {"name": "clear", "scale": [1, 5], "question": "Is it <b>clear</b>?"},
        {"name": "faults", "ticks": ["rude", "long"]},
    ]
    study = blindmark.create_study(folder, readers=["ann", "bob"], rubric={"criteria": criteria})
    study.add_responses([{"id": f"r{q}", "question": f"Q{q}", "response": "So."} for q in range(4)])
    given = {"clear": ("1155", "1555"), "faults": (["rude", "none"] * 2,) * 2}
    study.add_marks([
        {"id": f"r{q}", "reader": reader, "criterion": name, "mark": mark}
        for name, both in given.items()
        for reader, marks in zip(("ann", "bob"), both, strict=True)
        for q, mark in enumerate(marks)
    ])  # fmt: skip
    said = answers_in(study.report(folder / "sheet.md", datasheet=True))
    assert said["4.3.4"] == ["1; 2; 3; 4; 5.", "rude; long."]
    assert "0.500" in said["4.3.11.2"][0] and "1.000" in said["4.3.11.2"][1]
    page = study.report(folder / "sheet.html", datasheet=True).read_text(encoding="utf-8")
    assert "Is it &lt;b&gt;clear&lt;/b&gt;?" in page
