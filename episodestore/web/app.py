"""Put the page, the API and MCP together behind the gate."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from copy import copy
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from episodestore.config.settings import APP_NAME
from episodestore.core import Core
from episodestore.errors import EpisodeStoreError, NotFoundError
from episodestore.features.topics.keeping import Keeper
from episodestore.web import reading, writing
from episodestore.web.answers import Error, answer, refusal
from episodestore.web.gate import USER_HEADER, Caller, Gate
from episodestore.web.tokens import Keyring

PAGE = Path(__file__).parents[1] / "features" / "timeline" / "page"
# Not left to `mimetypes`, which on Windows believes the registry.
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
DESCRIPTION = (
    "One user's conversations. A token names the user; with an operator's token, "
    f"the header `{USER_HEADER}` does."
)

# With how many requests of each kind run at once. More writers would only poll for the file's
# lock, in no order, and more readers contend for the interpreter's.
ROUTES = ((reading.routes, 8), (writing.routes, 3), (writing.upload_routes, 4))

# Gives the MCP server of a user, read-only or not.
McpServers = Callable[[str, bool], ASGIApp]


def make_app(
    core: Core, keyring: Keyring, hosts: Iterable[str] = (), mcp: McpServers | None = None
) -> ASGIApp:
    app = Api(
        title=APP_NAME,
        version=version(APP_NAME),
        description=DESCRIPTION,
        docs_url=None,  # both would load scripts from the network
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.topic_keeper = Keeper(core)
    errors: Any = {status: {"model": Error} for status in ("4XX", "5XX")}
    for routes, at_once in ROUTES:
        app.include_router(routes, prefix="/api", responses=errors, dependencies=[_queue(at_once)])
    app.add_route("/", _page_file)
    app.add_route("/page/{name:path}", _page_file)
    app.router.add_route("/mcp", McpRoute(mcp), methods=["POST"])  # type: ignore[arg-type]
    for expected in (EpisodeStoreError, HTTPException, RequestValidationError):
        app.add_exception_handler(expected, lambda _, error: refusal(error))
    app.add_exception_handler(405, _wrong_method)
    app.add_exception_handler(ClientDisconnect, lambda *_: answer(Error("the body broke off"), 400))
    app.add_exception_handler(Exception, lambda *_: answer(Error("see the server's log"), 500))
    return Gate(app, _reading_no_paths(core), keyring, hosts)


def _queue(at_once: int) -> Any:
    """Lets requests through in the order of their coming. Those that wait hold no thread."""
    places = asyncio.Semaphore(at_once)

    async def turn() -> AsyncIterator[None]:
        async with places:
            yield

    return Depends(turn, scope="function")  # a client that is slow to read keeps no place


def _reading_no_paths(core: Core) -> Core:
    """The same file and model, whatever the settings allow a local caller."""
    guarded = copy(core)
    guarded.settings = replace(
        core.settings, images=replace(core.settings.images, read_paths=False)
    )
    return guarded


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds what the routes do not show: the token, an image's address and a turn's tree."""
        if not self.openapi_schema:
            schema = super().openapi()
            schema["security"] = [{"token": []}]
            parts = schema["components"]
            parts["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            parts["schemas"]["Turn"]["properties"]["tree"] = {"type": ["array", "null"]}
            image = parts["schemas"]["Image"]
            del image["properties"]["data"]
            image["properties"]["url"] = {"type": "string"}
            image["required"] = list(image["properties"])
        return super().openapi()


class McpRoute:
    def __init__(self, servers: McpServers | None) -> None:
        self._servers = servers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._servers:
            raise NotFoundError("MCP is not served, because the server lacks the `mcp` extra")
        caller: Caller = Request(scope).state.caller
        server = await run_in_threadpool(self._servers, caller.user_id, caller.read_only)
        await server(scope, receive, send)


def _wrong_method(request: Request, error: Exception) -> Response:
    """The framework would name only the methods of the first route that has this path."""
    path, response = request.scope["path"].removeprefix("/api"), refusal(error)
    methods = {
        method
        for routes, _ in ROUTES
        for route in routes.routes
        if isinstance(route, Route) and route.path_regex.match(path)
        for method in route.methods or ()
    }
    if methods:
        response.headers["Allow"] = ", ".join(sorted(methods))
    return response


def _page_file(request: Request) -> Response:
    """A name is only looked up among the page's files, and never joined to a path."""
    name = request.path_params.get("name", "page.html")
    for path in PAGE.rglob("*"):
        if path.relative_to(PAGE).as_posix() == name and path.suffix in MEDIA_TYPES:
            return Response(path.read_bytes(), media_type=MEDIA_TYPES[path.suffix])
    raise NotFoundError("the page has no such file")
