"""A later release may add commands, arguments and options, but never drop or demand one."""

import pytest

import blindmark
from tests.released.kit import help_of, in_each_release, run, values_taken

COMMANDS = {f"{n} blindmark {name}": then for n, name, then in in_each_release("commands")}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_takes_what_it_took(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command, then = name.split()[2:], COMMANDS[name]
    now = help_of(*command)
    assert {option: values_taken(command, option) for option in then["options"]} == then["options"]
    # A required option may gain a second spelling, but no other may become required.
    assert bool(now["required"]) <= bool(then["required"])
    assert set(now["required"]) & set(then["options"]) <= set(then["required"])
    assert len([each for each in now["required"] if each.startswith("--")]) <= len(
        [each for each in then["required"] if each.startswith("--")]
    )
    assert len(now["arguments"]) >= len(then["arguments"])
    for was, argument in zip(then["arguments"], now["arguments"], strict=False):
        assert argument["required"] <= was["required"]
        assert argument["many"] >= was["many"]
    assert not any(added["required"] for added in now["arguments"][len(then["arguments"]) :])


def test_the_version_is_printed():
    assert run("--version").split() == ["blindmark", blindmark.__version__]
