"""The same tools over streamable HTTP. Whoever mounts them has checked the caller."""

from functools import lru_cache

from starlette.types import ASGIApp, Receive, Scope, Send

from episodestore.agents.mcp.background import Background
from episodestore.basics.reach import Reach
from episodestore.core import Core

KEPT_SERVERS = 64


class RemoteServers:
    """Each is bound to one user, and keeps no session, so each request needs its token."""

    def __init__(self, core: Core, background: Background, reach: Reach) -> None:
        self._core = core
        self._reach = reach
        self._background = background
        self._kept = lru_cache(KEPT_SERVERS)(self._make)

    def __call__(self, user_id: str, read_only: bool) -> ASGIApp:
        return self._kept(user_id, read_only)

    def _make(self, user_id: str, read_only: bool) -> ASGIApp:
        # The SDK takes a second to import, which a server that no agent calls is spared.
        from mcp.server.transport_security import TransportSecuritySettings

        from episodestore.agents.mcp.server import Tools, server_of

        tools = Tools(self._core, user_id, self._reach, self._background, is_remote=True)
        server = server_of(tools, read_only=read_only)
        checked_already = TransportSecuritySettings(enable_dns_rebinding_protection=False)

        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            # This makes a new manager, whose tasks then end with the request.
            server.streamable_http_app(
                stateless_http=True, json_response=True, transport_security=checked_already
            )
            manager = server.session_manager
            async with manager.run():
                await manager.handle_request(scope, receive, send)

        return respond
