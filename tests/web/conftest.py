from contextlib import ExitStack

import httpx
import pytest

from episodestore.agents.mcp.background import Background
from episodestore.agents.mcp.remote import RemoteServers
from episodestore.basics.reach import EVERYTHING
from episodestore.web.app import make_app
from episodestore.web.listening import listening
from episodestore.web.tokens import Grant, Keyring


class Served:
    """A real server on a loopback port of its own, in this process."""

    def __init__(self, store, stack):
        core, self._stack = store._core, stack
        self.keyring = Keyring(core)
        idle = Background(core)
        idle.caught_up.set()
        app = make_app(
            core, self.keyring, ["memory.example"], RemoteServers(core, idle, EVERYTHING)
        )
        self.address = stack.enter_context(listening(app, "127.0.0.1", 0))

    def token(self, user_id="default", read_only=False):
        return self.keyring.issue(Grant(user_id, read_only))[0]

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(base_url=self.address, headers=headers, timeout=60, trust_env=False)
        return self._stack.enter_context(client)


@pytest.fixture
def served(store):
    with ExitStack() as stack:
        yield Served(store, stack)


@pytest.fixture
def api(served):
    return served.client(served.token())
