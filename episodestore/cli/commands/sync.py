from contextlib import closing
from typing import TYPE_CHECKING

import click

from episodestore.basics.times import minute
from episodestore.cli.options import Target, json_option, store_options, yes_option
from episodestore.cli.output import agrees, counted, echo, echo_json, echo_table, one_line, tell
from episodestore.cli.progress import progress
from episodestore.errors import EpisodeStoreError

if TYPE_CHECKING:
    from episodestore.qdrant.connection import Connection
    from episodestore.qdrant.contents import Mirrored

MOST_SHOWN = 20


@click.command()
@click.option("--qdrant", metavar="TARGET", required=True, help="A server's URL, or a folder.")
@click.option("--follow", is_flag=True, help="Keep sending changes, until interrupted.")
@click.option("--user", help="Only this user. The default is every user.")
@click.option("--list", "lists", is_flag=True, help="List the collection's files and users.")
@click.option("--forget-user", metavar="USER", help="Delete this user from the collection.")
@click.option("--forget-file", metavar="ID", help="Delete this file from the collection.")
@yes_option
@json_option
@store_options
def sync(
    target: Target,
    qdrant: str,
    follow: bool,
    lists: bool,
    forget_user: str | None,
    forget_file: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Mirror the file into a Qdrant collection.

    With --list, --forget-user or --forget-file it sends nothing, and opens no file. It asks before
    it forgets. A server's API key is read from QDRANT_API_KEY.
    """
    from episodestore.qdrant.connection import Connection

    forgets = forget_user is not None or forget_file is not None
    if lists + forgets + (follow or target.named_user is not None) > 1:
        raise click.UsageError(
            "send (--follow, --user), --list, or forget (--forget-user, --forget-file): "
            "one at a time"
        )
    with closing(Connection(qdrant, target.settings.qdrant)) as connection:
        if lists:
            _list(target, connection, as_json)
        elif forgets:
            _forget(target, connection, forget_user, forget_file, yes, as_json)
        else:
            _send(target, connection, follow, as_json)


def _send(target: Target, connection: "Connection", follow: bool, as_json: bool) -> None:
    from episodestore.qdrant.syncing import Sync

    user_id = None if target.named_user is None else target.user_id
    with progress("Sending", None, "episodes") as bar:
        mirroring = Sync(target.core, connection, user_id, bar.update)
        synced = mirroring.follow() if follow else mirroring.catch_up()
    if as_json:
        echo_json(synced)
    else:
        echo(f"Sent {counted(synced.sent, 'episode')} and deleted {synced.deleted:,}.")


def _list(target: Target, connection: "Connection", as_json: bool) -> None:
    from episodestore.qdrant import contents

    held, zone = contents.listed(connection), target.settings.store.zone
    if as_json:
        echo_json(held)
    else:
        rows = ((m.file_id, m.user_id, m.episodes, minute(m.latest_at, zone)) for m in held)
        echo_table(["File", "User", "Episodes", "Latest turn"], rows)


def _forget(
    target: Target,
    connection: "Connection",
    user_id: str | None,
    file_id: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    from episodestore.qdrant import contents

    scope = contents.chosen(user_id, file_id)
    deleted = 0
    if yes:
        deleted = contents.forget(connection, scope)
    elif going := contents.listed(connection, scope):
        _confirm(target, connection, going)
        deleted = contents.forget(connection, scope)
    if as_json:
        echo_json({"deleted": deleted})
    else:
        echo(f"Deleted {counted(deleted, 'episode')} from {connection}.")
    if deleted:
        tell("A file that still holds them will send them again at its next sync.")


def _confirm(target: Target, connection: "Connection", going: list["Mirrored"]) -> None:
    tell(f"From {connection}, this would go:")
    for each in going[:MOST_SHOWN]:
        whose = f"user {one_line(each.user_id, 60)!r} in file {each.file_id}"
        latest = minute(each.latest_at, target.settings.store.zone)
        tell(f"  {counted(each.episodes, 'episode')} of {whose}, up to {latest}")
    if more := going[MOST_SHOWN:]:
        tell(f"  and {counted(sum(each.episodes for each in more), 'more episode')}")
    if not agrees(f"Delete {counted(sum(each.episodes for each in going), 'episode')}?"):
        raise EpisodeStoreError("nothing was deleted; answer y, or pass --yes")
