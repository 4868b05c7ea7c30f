from contextlib import nullcontext
from pathlib import Path

import click

from episodestore.cli.options import Target, store_options, user_option
from episodestore.cli.serving import Door, door_options, serving, until_stopped
from episodestore_daemon.folders import choose_folders


@click.command()
@click.argument("folders", nargs=-1, type=click.Path(file_okay=False, path_type=Path))
@click.option("--project", help="The project of conversations that name none.")
@click.option("--serve", is_flag=True, help="Also do what `serve` does, with the flags below.")
@door_options
@user_option
@store_options
def watch(
    target: Target, folders: tuple[Path, ...], project: str | None, serve: bool, door: Door
) -> None:
    """Take in what is in FOLDERS, and all that arrives there.

    The default is the configured folders. A file under FOLDER/users/ID/ belongs to user ID.
    """
    if door != Door() and not serve:
        raise click.UsageError("the server's flags need --serve")
    with until_stopped():
        from episodestore_daemon.loop import run  # watchdog is slow to import

        chosen = choose_folders(target.settings, folders, target.named_user, project)
        is_idle = not target.settings.capture.enable_conversation_storage
        with serving(target, door, finishes_pending=is_idle) if serve else nullcontext():
            run(target.core, chosen)
