import logging
import os
from itertools import pairwise
from pathlib import Path

import click

from episodestore.agents import hook as hooks
from episodestore.basics.reach import Reach
from episodestore.cli.options import Target, store_options, user_option
from episodestore.cli.reach import reach_options
from episodestore.config.settings import StoreSettings
from episodestore.errors import InvalidInputError


class NeverFails(click.Command):
    """To an agent, the exit status of wrong usage means "do not stop", and it would loop."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        db = next((value for flag, value in pairwise(args) if flag == "--db"), None)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            hooks.report(_likely_store(db), InvalidInputError(error.format_message()))
            ctx.exit(0)


@click.command(cls=NeverFails)
@click.option("--recall", is_flag=True, help="Also answer a start or a prompt from the memory.")
@reach_options(messengers=False)
@user_option
@store_options
def hook(target: Target, recall: bool, reach: Reach) -> None:
    """Store what is new in an agent's transcript, given its hook's payload on stdin.

    It always succeeds, and without --recall prints nothing. `check` shows its failures.
    """
    logging.disable()
    target.working_folder = False
    store = _likely_store(target.db)
    try:
        store = target.settings.store.path
        if answer := hooks.run(target.settings, target.user_id, reach if recall else None):
            os.write(1, f"{answer}\n".encode())  # unbuffered, since a closed pipe must fail here
    except Exception as error:
        hooks.report(store, error)
    os._exit(0)  # the usual exit is slow, and would wait for work that was given up


def _likely_store(db: Path | str | None) -> Path:
    """Where to report a failure when the settings cannot say."""
    named = db or os.environ.get("EPISODES_DB") or StoreSettings().path
    return Path(os.path.expanduser(named))  # noqa: PTH111 (this one cannot raise)
