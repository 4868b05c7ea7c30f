"""Every request passes here first: where it comes from, who asks, and how much it may send."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote, urlencode, urlsplit

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.user_store import UserStore
from episodestore.web.answers import refusal
from episodestore.web.tokens import Keyring

USER_HEADER = "Episodes-User"
MOST_BODY_BYTES = 20_000_000
MOST_UPLOAD_BYTES = 1_000_000_000
LOOPBACK = ("localhost", "127.0.0.1", "::1")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Caller:
    """Routes get their user from here, and from nowhere else."""

    core: Core
    user_id: str
    read_only: bool

    @property
    def store(self) -> UserStore:
        return UserStore(self.core, self.user_id)


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Asking = Annotated[Caller, Depends(_caller)]


class Gate:
    """All is closed but the page's own files, so a new route is guarded from the start."""

    def __init__(self, app: ASGIApp, core: Core, keyring: Keyring, hosts: Iterable[str]) -> None:
        self._app = app
        self._core = core
        self._keyring = keyring
        self._hosts = {host.lower() for host in (*LOOPBACK, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        request, path = Request(scope), scope["path"]
        app = self._app
        try:
            self._check_origin(request)
            if path == "/" and "token" in request.query_params:
                app = await self._sign_in(request)
            elif path not in ("/", "/openapi.json") and not path.startswith("/page/"):
                request.state.caller = await self._identify(request)
            most = MOST_UPLOAD_BYTES if path == "/api/import" else MOST_BODY_BYTES
            receive = _limited(request, receive, most)
        except (HTTPException, EpisodeStoreError) as error:
            app = refusal(error)
        await app(scope, receive, send_with_headers)

    def _check_origin(self, request: Request) -> None:
        """Another site's page can reach a local port, even under a name that it has rebound."""
        host = request.headers.get("host", "").lower()
        own_address, _ = request.scope["server"]
        if _name_in(host) not in {*self._hosts, own_address}:
            raise HTTPException(403, "this Host is not the server's own: see --allow-host")
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "requests from another Origin are refused")

    async def _sign_in(self, request: Request) -> Response:
        """Trade the address's token for a cookie, so that it leaves the address bar."""
        secret = request.query_params["token"]
        rest = urlencode(
            [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
        )
        response = RedirectResponse(f"/?{rest}" if rest else "/", 303)
        grant = await run_in_threadpool(self._keyring.grant_of, secret)
        if grant and grant.user_id is not None:
            is_secure = request.scope["scheme"] == "https"
            response.set_cookie(
                _cookie_name(request), secret, httponly=True, samesite="strict", secure=is_secure
            )
        return response

    async def _identify(self, request: Request) -> Caller:
        secret = _secret_in(request)
        if not secret or not (grant := await run_in_threadpool(self._keyring.grant_of, secret)):
            advice = "open the address that the server printed, or send Authorization: Bearer"
            raise HTTPException(
                401, f"a valid token is needed: {advice}", {"WWW-Authenticate": "Bearer"}
            )
        named = _named_user(request)
        if not (user_id := grant.user_id or named):
            raise HTTPException(400, f"with an operator's token, {USER_HEADER} must name a user")
        if named not in (None, user_id):
            raise HTTPException(403, "this token is for one user, and cannot name another")
        # MCP reads by POST too, and offers such a token no tool that writes.
        if grant.read_only and request.method != "GET" and request.scope["path"] != "/mcp":
            raise HTTPException(403, "this token is read-only")
        return Caller(self._core, user_id, grant.read_only)


def _name_in(host: str) -> str | None:
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == host and "@" not in host else None


def _cookie_name(request: Request) -> str:
    """Browsers share cookies among a host's ports, and two servers must not displace each other."""
    return f"episodestore-{request.scope['server'][1]}"


def _secret_in(request: Request) -> str | None:
    if authorization := request.headers.get("authorization"):
        scheme, _, secret = authorization.partition(" ")
        return secret.strip() if scheme.lower() == "bearer" else None
    # A page on another port sends the cookie along with an <img>, and no Origin.
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return None
    return request.cookies.get(_cookie_name(request))


def _named_user(request: Request) -> str | None:
    if not (given := request.headers.getlist(USER_HEADER)):
        return None
    if len(given) > 1 or not given[0].isascii():
        raise HTTPException(400, f"{USER_HEADER} must be given once, in percent-encoded UTF-8")
    return arguments.identifier(unquote(given[0], errors="surrogateescape"), USER_HEADER)


def _limited(request: Request, receive: Receive, most: int) -> Receive:
    """A body that states its length is refused unread, and another as soon as it is too long."""
    too_large = HTTPException(413, f"the body is over the limit of {most // 1_000_000} MB")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return counting
