"""The flags that limit what an agent may see, for `mcp`, `hook` and `connect`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from episodestore.basics.reach import ALL_BUT_MESSENGERS, KINDS, Reach, SourceKind
from episodestore.cli.options import Command


def reach_options(*, messengers: bool) -> Callable[[Command], Command]:
    """Add the flags, and pass them as `reach`. `messengers` holds when no flag says."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--messengers/--no-messengers",
            "with_messengers",
            default=None,
            help=f"Whether the agent sees messenger chats ({'yes' if messengers else 'no'}).",
        )
        @click.option(
            "--only-kind",
            type=click.Choice(KINDS),
            multiple=True,
            help="The agent sees only this kind of source. May be repeated.",
        )
        @click.option(
            "--only-project",
            metavar="NAME",
            multiple=True,
            help="The agent sees only this project. May be repeated.",
        )
        @wraps(command)
        def with_reach(
            *given: Any,
            with_messengers: bool | None,
            only_kind: tuple[SourceKind, ...],
            only_project: tuple[str, ...],
            **rest: Any,
        ) -> Any:
            if with_messengers is False and "messenger" in only_kind:
                raise click.UsageError("--no-messengers contradicts --only-kind messenger")
            if with_messengers is None:
                with_messengers = "messenger" in only_kind if only_kind else messengers
            others = only_kind or KINDS
            kinds = (k for k in KINDS if (with_messengers if k == "messenger" else k in others))
            return command(*given, reach=Reach(tuple(kinds), only_project or None), **rest)

        return with_reach

    return decorate


def reach_flags(reach: Reach) -> list[str]:
    """The words that give any of these commands this reach, whatever its default."""
    if set(reach.kinds) >= set(ALL_BUT_MESSENGERS.kinds):
        words = ["--messengers" if "messenger" in reach.kinds else "--no-messengers"]
    else:
        words = [word for kind in reach.kinds for word in ("--only-kind", kind)]
    return words + [word for name in reach.projects or () for word in ("--only-project", name)]
