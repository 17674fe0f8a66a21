from contextlib import ExitStack

import pytest

from marketday.http import Client, FetchSettings, Network, NullRecorder, Secrets
from marketday.messages import Request
from marketday.practice.server import Server
from marketday.sources import RequestTemplate


@pytest.fixture
def fetch():
    """Gets one response with a new client, whose source is at `site` and may use ${KEY}."""

    def fetch(request, *, site=None, retries=0, **settings):
        request = Request(request) if isinstance(request, str) else request
        template = RequestTemplate(url=site or request.url)
        secrets = Secrets(template, {"KEY"}, given={"KEY": "s3cr3t-key"})
        with Network() as network:
            settings = FetchSettings(0, 1, retries, 5, **settings)
            client = Client(network, settings, secrets, NullRecorder())
            return network.run(client.fetch(request, lambda response, _: response, retries))

    return fetch


@pytest.fixture
def raw_server():
    """Starts a server that calls `answer` with each connection, and returns its host and port."""
    with ExitStack() as stack:

        def start(answer):
            server = Server(None)
            stack.callback(server.stop)
            server.finish_request = lambda connection, _: answer(connection)
            return server.url.removeprefix("http://")

        yield start
