from typing import Any

import click

from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import counted, echo_json, echo_table, tell
from episodestore.features.inspecting import FILE_STATUSES, offered_files
from episodestore.features.rereading import outdated_files


@click.command()
@click.option("--status", type=click.Choice(FILE_STATUSES), help="Only files in this state.")
@user_option
@json_option
@store_options
def files(target: Target, status: str | None, as_json: bool) -> None:
    """List each file that was offered to the store, and what became of it."""
    rows = offered_files(target.core, target.user_id, status)
    outdated = {file.name for file in outdated_files(target.core, target.user_id)}
    rows = [row | {"outdated": row["path"] in outdated} for row in rows]
    if as_json:
        echo_json(rows)
    elif rows:
        echo_table(["status", "format", "path", "error"], map(_cells, rows))
        if count := sum(row["outdated"] for row in rows):
            tell(f"`episode-store reread` would read {counted(count, 'outdated file')} better.")
    else:
        tell("No files.")


def _cells(row: dict[str, Any]) -> list[object]:
    status = f"{row['status']}, outdated" if row["outdated"] else row["status"]
    return [status, row["format"], row["path"], row["error"]]
