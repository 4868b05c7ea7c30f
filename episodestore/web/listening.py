"""Run the server on a thread, so that the main one is free to watch folders and take signals."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from episodestore.errors import InvalidInputError

USUAL_PORT = 8377
PARTING_SECONDS = 3


@contextmanager
def listening(app: ASGIApp, host: str, port: int | None) -> Iterator[str]:
    """Yields the address. With no port it takes the usual one, or any if that is in use."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        access_log=False,  # addresses hold tokens and queries
        log_config=None,
        log_level="error",
        server_header=False,
        timeout_graceful_shutdown=PARTING_SECONDS,
    )
    server = uvicorn.Server(config)
    with _bound(host, port) as listener:
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join(PARTING_SECONDS + 1)


def _bound(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, USUAL_PORT if port is None else port), family=family, backlog=2048
        )
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _bound(host, 0)
        raise InvalidInputError(f"cannot listen on {host}: {error.strerror}") from error
    # Connections inherit it. Without it, each answer on a kept one waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
