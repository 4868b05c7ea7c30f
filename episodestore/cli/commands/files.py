import click

from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo_json, echo_table, tell
from episodestore.features.inspecting import FILE_STATUSES, offered_files


@click.command()
@click.option("--status", type=click.Choice(FILE_STATUSES), help="Only files in this state.")
@user_option
@json_option
@store_options
def files(target: Target, status: str | None, as_json: bool) -> None:
    """List each file that was offered to the store, and what became of it."""
    rows = offered_files(target.core, target.user_id, status)
    columns = ["status", "format", "path", "error"]
    if as_json:
        echo_json(rows)
    elif rows:
        echo_table(columns, [[row[name] for name in columns] for row in rows])
    else:
        tell("No files.")
