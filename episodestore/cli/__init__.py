"""The command line. Each command parses, calls the library and prints."""

import gc
import io
import logging
import sys
from importlib import import_module
from typing import Any

import click

from episodestore.cli.output import StderrHandler, one_line
from episodestore.errors import EpisodeStoreError

# In the order of `--help`.
COMMANDS = (
    *("init", "watch", "service", "status", "ingest", "files", "reread"),
    *("search", "recent", "sessions", "show", "edit", "export", "stats", "sql"),
    *("digest", "topics", "timeline", "summarize"),
    *("serve", "token"),
    *("connect", "mcp", "hook", "context"),
    *("forget", "erase", "check", "backup", "merge", "reindex", "changes", "sync"),
)
# At Python's 700, looking for garbage takes a fifth of the time that imports do.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Commands(click.Group):
    """Imports only the command that is asked for, and turns expected failures into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        command: click.Command = getattr(import_module(f"{__name__}.commands.{name}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Wraps each one's first sentence, which click would cut short."""
        commands = filter(None, (self.get_command(ctx, name) for name in COMMANDS))
        with formatter.section("Commands"):
            formatter.write_dl([(str(c.name), c.get_short_help_str(limit=200)) for c in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as after `| head`
        except (EpisodeStoreError, OSError) as error:
            raise click.ClickException(one_line(str(error))) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="episodestore")
def main() -> None:
    """A local memory for conversations, in one SQLite file."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Data that is piped on is UTF-8 whatever the locale; a terminal gets what it can show.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    for name in ("episodestore", "episodestore_daemon"):
        logger = logging.getLogger(name)
        logger.setLevel(logging.INFO)
        logger.handlers = [StderrHandler()]
        logger.propagate = False
