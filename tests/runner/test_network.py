import time

from blindmark.runner.client import Client, Network
from blindmark.study.models import Model
from tests.support.fake_server import server_fixture  # noqa: F401


def test_a_request_ends_though_its_wake_up_is_lost(server, monkeypatch):
    network = Network()
    client = Client(Model(model="m", base_url=server.url), 60, network)
    with network, monkeypatch.context() as patch:
        time.sleep(0.1)  # for the loop to fall asleep
        patch.setattr(network._loop, "_write_to_self", lambda: None)
        network.start(client.models())
        assert network.landed.get(timeout=20).result().http_status == 200
