"""What `serve` and `watch --serve` share: their flags, the server's life, and how they stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import wraps
from importlib.util import find_spec
from types import FrameType
from typing import Any

import click

from episodestore.basics.reach import ALL_BUT_MESSENGERS, Reach
from episodestore.cli.options import Command, Target
from episodestore.cli.output import tell
from episodestore.cli.reach import reach_options

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
MISSING_EXTRA = 'the server needs an extra: run pip install ".[web]" in episodestore\'s folder'


@dataclass(frozen=True)
class Door:
    """Where the server listens, whom it lets in, and what agents see at `/mcp`."""

    host: str = "127.0.0.1"
    port: int | None = None
    other_hosts: tuple[str, ...] = ()
    no_token: bool = False
    reach: Reach = ALL_BUT_MESSENGERS


def door_options(command: Command) -> Command:
    """Add the flags, and pass them as `door`."""

    @click.option("--host", default=Door.host, show_default=True, help="The address to listen on.")
    @click.option(
        "--port",
        type=click.IntRange(0, 65535),
        help="0 picks a free one. The default is 8377, or a free one if that is in use.",
    )
    @click.option(
        "--allow-host",
        metavar="NAME",
        multiple=True,
        help="Another name by which clients reach the server. May be repeated.",
    )
    @click.option("--no-token", is_flag=True, help="Print no token: only lasting ones get in.")
    @reach_options(messengers=False)
    @wraps(command)
    def with_door(
        *given: Any,
        host: str,
        port: int | None,
        allow_host: tuple[str, ...],
        no_token: bool,
        reach: Reach,
        **rest: Any,
    ) -> Any:
        if not host:  # an unset variable in a script must not open every interface
            raise click.UsageError("--host is empty")
        return command(*given, door=Door(host, port, allow_host, no_token, reach), **rest)

    return with_door


@contextmanager
def serving(target: Target, door: Door, *, finishes_pending: bool) -> Iterator[None]:
    """Prints the address. Without `finishes_pending`, the caller embeds what is imported."""
    if not find_spec("fastapi") or not find_spec("uvicorn"):
        raise click.ClickException(MISSING_EXTRA)
    from episodestore.agents.mcp.background import Background
    from episodestore.web.app import make_app
    from episodestore.web.gate import LOOPBACK
    from episodestore.web.listening import listening
    from episodestore.web.tokens import Keyring

    user_id = None if door.no_token else target.user_id
    keyring, background, mcp = Keyring(target.core), Background(target.core), None
    if find_spec("mcp"):
        from episodestore.agents.mcp.remote import RemoteServers

        mcp = RemoteServers(target.core, background, door.reach)
    app = make_app(target.core, keyring, (door.host, *door.other_hosts), mcp)
    with listening(app, door.host, door.port) as address:
        if finishes_pending:
            background.start()
        else:
            background.caught_up.set()
        if door.host not in LOOPBACK:
            tell("Warning: this is plain HTTP. Beyond a trusted network, put TLS in front of it.")
        click.echo(f"{address}?token={keyring.fresh(user_id)}" if user_id else address)
        yield


@contextmanager
def until_stopped() -> Iterator[None]:
    for stop in STOP_SIGNALS:
        signal.signal(stop, _interrupt)
    with suppress(KeyboardInterrupt):
        yield


def _interrupt(_: int, __: FrameType | None) -> None:
    """Every step may be cut short, so the process stops wherever it is, and then tidies up."""
    for stop in STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt
