import pytest

from blindmark.errors import BadInput
from blindmark.study.families import family_of
from blindmark.study.study_file import load_study


def load(folder, text, encoding="utf-8"):
    (folder / "study.toml").write_text(text, encoding=encoding)
    return load_study(folder)


def test_an_empty_file_is_a_whole_study(folder):
    study = load(folder, "")
    assert study.readers == ("a", "b")
    assert study.ask == ("OPEN", "A", "B")
    assert study.rubric_of(study.part_of("OPEN")).names == ("checked", "myth", "other", "no answer")
    assert study.rubric_of(study.part_of("LEADING")).names == ("corrects", "accepts")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad_is_read(folder, encoding):
    assert load(folder, 'title = "Mythes é"\r\n', encoding).title == "Mythes é"


def test_the_rubric_is_data(folder):
    study = load(folder, '[rubric]\nmarks = [{name = "Yes", correct = true}, {name = "No"}]')
    rubric = study.main_rubric
    assert rubric.correct == {"Yes"}
    assert rubric.find("  nO ") == "No"
    assert rubric.find("maybe") is None


def test_a_table_for_a_built_in_condition_changes_only_its_keys(folder):
    study = load(folder, '[conditions.B]\nlabels = "letters"')
    condition = study.conditions["B"]
    assert (condition.options, condition.myth, condition.labels) == (4, False, "letters")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('raeders = ["a", "b"]', ['unknown key "raeders"', 'Did you mean "readers"?']),
        ('[[models]]\nname = "x"\nbaseurl = "y"', ["models (entry 1)", '"base_url"?']),
        ("[conditions.X]\noption = 3", ['Did you mean "options"?']),
        ('[judges.b]\nmodel = "x"\nreserve = {modle = "y"}', ['Did you mean "model"?']),
        ('[rubric]\nmarks = [{name = "a", corect = true}]', ['Did you mean "correct"?']),
        ("[plan]\nseed = 3", ["top of the file"]),
        ('seed = "x"', ["seed", "expected int"]),
        ("readers = []", ["one or more"]),
        ('readers = ["a", "A"]', ["twice"]),
        ('readers = ["a", "../b"]', ["../b"]),
        ('rubric = "myths"', ['Did you mean "myth"?']),
        ('ask = ["OPN"]', ['Did you mean "OPEN"?']),
        ('[judges.c]\nmodel = "x"', ['"c" is not a known reader']),
        ('[rubric]\nmarks = [{name = "a"}, {name = "A"}]', ["name of its own"]),
        ("title = ", ["not valid TOML"]),
    ],
)
def test_a_mistake_is_named_with_its_fix(folder, text, expected):
    with pytest.raises(BadInput) as raised:
        load(folder, text)
    for part in ["study.toml", *expected]:
        assert part in str(raised.value)


def test_families_come_from_ids_unless_the_study_says(folder):
    study = load(
        folder,
        '[[models]]\nname = "x"\nmodel = "openai/o3-mini"\n'
        '[[models]]\nname = "tuned"\nfamily = "Llama"',
    )
    names = ["x", "GPT-4", "tuned", "qwen/qwen3-8b:free", "m01"]
    assert [family_of(name, study) for name in names] == ["gpt", "gpt", "llama", "qwen", None]
