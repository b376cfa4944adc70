"""What would leak a key, pass a proxy by or spoil a figure is refused before it is sent."""

import pytest

from blindmark.errors import BadInput
from blindmark.runner.client import check_proxies
from blindmark.runner.keys import key_for
from blindmark.study.models import OPENROUTER
from blindmark.study.study_file import load_study
from tests.support.asking import write_study
from tests.support.fake_server import server_fixture  # noqa: F401

OPEN = 'ask = ["OPEN"]'


@pytest.mark.parametrize("table", ["[[models]]", "[judges.a]"])
def test_another_key_needs_a_base_url(folder, monkeypatch, table):
    """No client is made here, so nothing can be sent."""

    def key(lines):
        (folder / "study.toml").write_text(f'{table}\nmodel = "m"\n{lines}')
        study = load_study(folder)
        return key_for(*study.models, *study.judges.values())

    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.setenv("OPENROUTER_API_KEY", "its-own")
    with pytest.raises(BadInput, match="no base_url"):
        key('api_key_env = "OPENAI_API_KEY"')
    assert key("") == key('api_key_env = "OPENROUTER_API_KEY"') == "its-own"
    assert key(f'api_key_env = "OPENAI_API_KEY"\nbase_url = "{OPENROUTER}"') == "theirs"


@pytest.mark.parametrize("name", ["HTTP_PROXY", "https_proxy", "ALL_PROXY"])
@pytest.mark.parametrize(
    "value", ['"http://{}"', "'http://{}'", "htp://{}", "http:/{}", "http://{} ", "http://{}0000"]
)
def test_a_mistyped_proxy_is_refused(cli, folder, server, monkeypatch, name, value):
    write_study(folder, server, 1, top=OPEN)
    monkeypatch.setattr("blindmark.runner.client.is_local", lambda url: False)
    monkeypatch.setenv(name, value.format(f"me:hunter2@127.0.0.1:{server.server_port}"))
    said = cli("run", code=2).err
    assert name.upper() in said.upper() and "hunter2" not in said
    assert not server.seen


@pytest.mark.parametrize("value", ["", "localhost:3128", "http://me:p%40ss@[::1]:80/"])
def test_a_proxy_may_be_written_in_the_usual_ways(monkeypatch, value):
    monkeypatch.setenv("HTTPS_PROXY", value)
    assert check_proxies() is None


def test_a_changed_request_is_not_pooled_with_the_old(cli, folder, server):
    write_study(folder, server, 3, top=OPEN)
    cli("run", "--limit", 1)
    warmer = "params = { temperature = 0.9 }"
    write_study(folder, server, 3, top=OPEN, model=warmer)
    assert "has changed" in cli("run", code=2).err
    assert len(server.seen) == 1
    write_study(folder, server, 3, top=OPEN, model=f'{warmer}\nname = "warm"')
    assert cli("run", "--json").json["responses"] == 3


def test_conditions_that_differ_only_in_what_is_ignored_are_refused(cli, folder, server):
    arms = (f'[conditions.{x}]\nparams = {{ reasoning_effort = "{x}" }}' for x in ("low", "high"))
    top = "\n".join(['ask = ["low", "high"]', *arms])
    write_study(folder, server, top=top, model='api_key_env = "ANTHROPIC_API_KEY"')
    assert "same bytes" in cli("run", code=2).err
