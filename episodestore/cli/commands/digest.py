from typing import Any

import click

from episodestore.cli.filters import filter_options, tell_nothing_found, with_whole_ids
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo, echo_json


@click.command()
@click.argument("file", required=False)
@click.option("--limit", type=click.IntRange(min=1), help="Only the latest so many tasks.")
@filter_options
@user_option
@json_option
@store_options
def digest(
    target: Target, file: str | None, limit: int | None, as_json: bool, **filters: Any
) -> None:
    """Review what was worked on, by project. With FILE, when agents changed it, and why."""
    found = target.store.digest(file=file, limit=limit, **with_whole_ids(target, filters))
    if as_json:
        echo_json({"projects": found.projects, "has_earlier": found.has_earlier})
    elif found.projects:
        echo(found.markdown.rstrip())
    if not found.projects:
        tell_nothing_found(target, f"change to {file}" if file else "task")
