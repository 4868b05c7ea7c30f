from contextlib import closing

import click

from episodestore.cli.options import Target, json_option, store_options
from episodestore.cli.output import counted, echo, echo_json
from episodestore.cli.progress import progress


@click.command()
@click.option("--qdrant", metavar="TARGET", required=True, help="A server's URL, or a folder.")
@click.option("--follow", is_flag=True, help="Keep sending changes, until interrupted.")
@click.option("--user", help="Only this user. The default is every user.")
@json_option
@store_options
def sync(target: Target, qdrant: str, follow: bool, as_json: bool) -> None:
    """Mirror the file into a Qdrant collection.

    A server's API key is read from QDRANT_API_KEY.
    """
    from episodestore.qdrant.connection import Connection
    from episodestore.qdrant.syncing import Sync

    user_id = None if target.named_user is None else target.user_id
    with (
        closing(Connection(qdrant, target.settings.qdrant)) as connection,
        progress("Sending", None, "episodes") as bar,
    ):
        mirroring = Sync(target.core, connection, user_id, bar.update)
        synced = mirroring.follow() if follow else mirroring.catch_up()
    if as_json:
        echo_json(synced)
    else:
        echo(f"Sent {counted(synced.sent, 'episode')} and deleted {synced.deleted:,}.")
