from pathlib import Path

import msgspec
import pytest

from blindmark.rubric.ready_made import BUILT_IN
from blindmark.rubric.rubric import Rubric
from blindmark.study.authorship.ready_made import READY_MADE
from blindmark.study.plan_form import plan_settings
from blindmark.study.study_file import load_study, parse_study

ONE = '[[rubric.criteria]]\nname = "{}"\n{}\n'


def rubric(*criteria):
    text = "".join(ONE.format(*each) for each in criteria)
    return parse_study(text, Path("study.toml")).rubric


def test_a_rubric_of_marks_is_one_criterion_and_keeps_its_json():
    assert [each.name for each in BUILT_IN["myth"].criteria] == ["mark"]
    assert [each.name for each in BUILT_IN["misses"].criteria] == ["mark", "slips"]
    assert list(msgspec.json.decode(msgspec.json.encode(BUILT_IN["myth"]))) == [
        *("marks", "guidance", "side_facts")
    ]


@pytest.mark.parametrize(
    ("kind", "marks"), [("scale = [-1, 1]", ("-1", "0", "1")), ('ticks = ["x"]', ("none", "some"))]
)
def test_the_first_criterion_gives_the_marks_and_survives_a_sheet(kind, marks):
    read = rubric(("first", kind), ("second", "scale = [1, 3]\nhelp = { 1 = 'Poor' }"))
    assert read.names == marks
    assert msgspec.json.decode(msgspec.json.encode(read), type=Rubric) == read


def test_every_word_of_a_criterion_is_in_the_plan():
    study = parse_study(ONE.format("tone", "scale = [1, 2]\nhelp = { 2 = 'Warm' }"), Path())
    (criterion,) = plan_settings(study)["rubrics"]["custom"]["criteria"]
    assert criterion == {"name": "tone", "scale": [1, 2], "help": {"2": "Warm"}}


@pytest.mark.parametrize("name", READY_MADE)
def test_init_writes_a_ready_made_rubric_out_to_edit(cli, folder, name):
    cli("init", "--rubric", name, "--model", "m")
    study = load_study(folder)
    assert (study.rubric, study.ask) == (BUILT_IN[name], ("OPEN",))
    assert study.show == {"faithfulness": ("passages",), "agent": ("system",)}.get(name, ())
