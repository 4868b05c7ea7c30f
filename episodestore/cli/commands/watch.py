import signal
from contextlib import suppress
from pathlib import Path
from types import FrameType

import click

from episodestore.cli.options import Target, store_options, user_option
from episodestore_daemon.folders import choose_folders

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@click.command()
@click.argument("folders", nargs=-1, type=click.Path(file_okay=False, path_type=Path))
@click.option("--project", help="The project of conversations that name none.")
@user_option
@store_options
def watch(target: Target, folders: tuple[Path, ...], project: str | None) -> None:
    """Take in what is in FOLDERS, and all that arrives there.

    The default is the configured folders. A file under FOLDER/users/ID/ belongs to user ID.
    """
    for stop in STOP_SIGNALS:
        signal.signal(stop, _interrupt)
    with suppress(KeyboardInterrupt):
        from episodestore_daemon.loop import run  # watchdog is slow to import

        run(target.core, choose_folders(target.settings, folders, target.named_user, project))


def _interrupt(_: int, __: FrameType | None) -> None:
    """Every step may be cut short, so the daemon stops wherever it is, and then tidies up."""
    for stop in STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt
