from typing import get_args

import click

from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo_json, echo_table, tell
from episodestore.storage.files import Status, listed


@click.command()
@click.option("--status", type=click.Choice(get_args(Status)), help="Only files in this state.")
@user_option
@json_option
@store_options
def files(target: Target, status: str | None, as_json: bool) -> None:
    """List each file that was offered to the store, and what became of it."""
    with target.core.reading_as(target.user_id) as (db, user_key):
        rows = listed(db, user_key, status)
    columns = ["status", "format", "path", "error"]
    if as_json:
        echo_json(rows)
    elif rows:
        echo_table(columns, [[row[name] for name in columns] for row in rows])
    else:
        tell("No files.")
