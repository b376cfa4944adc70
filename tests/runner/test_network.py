import shutil
import ssl
import subprocess
import time

import pytest

from blindmark.runner.client import Client, Network
from blindmark.study.models import Model
from tests.support.asking import write_study
from tests.support.fake_server import (
    FakeServer,
    server_fixture,  # noqa: F401
)


def test_a_request_ends_though_its_wake_up_is_lost(server, monkeypatch):
    network = Network()
    client = Client(Model(model="m", base_url=server.url), 60, network)
    with network, monkeypatch.context() as patch:
        time.sleep(0.1)  # for the loop to fall asleep
        patch.setattr(network._loop, "_write_to_self", lambda: None)
        network.start(client.models())
        assert network.landed.get(timeout=20).result().http_status == 200


@pytest.mark.parametrize("spared", ["*", "127.0.0.1", "127.0.0.1:{port}"])
def test_no_proxy_is_heeded(cli, folder, server, monkeypatch, spared):
    write_study(folder, server, 1, top='ask = ["OPEN"]')
    monkeypatch.setattr("blindmark.runner.client.is_local", lambda url: False)
    with FakeServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", spared.format(port=server.server_port))
        cli("run")
    assert (len(server.seen), len(proxy.seen)) == (1, 0)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_plain_self_signed_certificate_is_trusted_once_it_is_named(cli, folder, monkeypatch):
    made = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=here"
    subprocess.run([*made.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), FakeServer()
    context.load_cert_chain("cert.pem", "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "cert.pem"))
    with server:
        write_study(folder, server, 1, top='ask = ["OPEN"]')
        cli("run")
    assert len(server.seen) == 1
