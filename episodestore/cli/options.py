"""The flags that mean the same after every command, and the store that they lead to."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from episodestore.config.loading import (
    VARIABLES,
    config_files,
    gives_settings,
    load_settings,
    trust_matters,
)
from episodestore.config.settings import Settings
from episodestore.core import Core
from episodestore.errors import InvalidInputError

if TYPE_CHECKING:
    from episodestore.user_store import UserStore

Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", is_flag=True, help="Go ahead without asking.")
user_option = click.option("--user", help="Whose conversations. The default is the default user.")


@dataclass
class Target:
    """The store that a command was pointed at. Nothing is opened until it is needed."""

    db: Path | None
    config: Path | None
    named_user: str | None
    # An agent runs in somebody else's repository, whose `episodes.toml` must have no say.
    working_folder: bool = True

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.config, self.db, working_folder=self.working_folder)

    @cached_property
    def core(self) -> Core:
        core = Core(self.settings)
        click.get_current_context().call_on_close(core.close)
        return core

    @cached_property
    def user_id(self) -> str:
        return self.settings.user(self.named_user)

    @cached_property
    def store(self) -> "UserStore":
        from episodestore.user_store import UserStore  # a hook has no time to import it

        user_id = self.user_id  # a missing user is refused before any file is made
        return UserStore(self.core, user_id)

    def whole_session_id(self, name: str | None, *, unseen: bool = False) -> str | None:
        """The start of an id is enough. A name that fits no session stays as it is."""
        from episodestore.features.inspecting import whole_session_id

        return name and whole_session_id(self.core, self.user_id, name, unseen=unseen)

    @property
    def emptiness(self) -> str:
        """Says where we looked, since the usual cause is another file or another user."""
        return f"User {self.user_id!r} has no episodes in {self.settings.store.path}"

    def command_line(self, *words: str) -> list[str]:
        """How a service or an agent runs a command on this store, from any folder."""
        line = [sys.executable, "-P", "-m", "episodestore", *words]
        line += ["--db", str(self.settings.store.path)]
        files = config_files(self.config, working_folder=self.working_folder)
        files = list(filter(gives_settings, files)) or config_files(
            self.config, working_folder=False
        )
        if len(files) > 1:
            raise InvalidInputError(f"{files[0]} and {files[1]} both apply: name one with --config")
        if self.working_folder and trust_matters(self.config, self.db, self.settings):
            raise InvalidInputError(
                f"{files[-1]} sets what a working folder may not: name it with --config, "
                "or run this in another folder"
            )
        if files:
            line += ["--config", str(files[-1])]
        return line + (["--user", self.user_id] if self.named_user is not None else [])

    def environment(self) -> dict[str, str]:
        """The variables that shaped the settings, which a service would not inherit."""
        return {
            variable: os.environ[variable]
            for variable, setting in VARIABLES.items()
            if variable in os.environ and setting != "store.path"
        }


def store_options(command: Command) -> Command:
    """Add `--db` and `--config`, and pass them, with any `--user`, as a `Target` first."""

    @click.option("--db", type=click.Path(path_type=Path), help="The store's file.")
    @click.option("--config", type=click.Path(path_type=Path), help="A TOML file of settings.")
    @wraps(command)
    def with_target(
        db: Path | None, config: Path | None, user: str | None = None, **rest: Any
    ) -> Any:
        return command(Target(db, config, user), **rest)

    return with_target


def period_options(command: Command) -> Command:
    since = click.option("--since", metavar="TIME", help='From a date, or as in "last week".')
    until = click.option("--until", metavar="TIME", help="Before a date, or to a phrase's end.")
    return since(until(command))
