from typing import Any

import click

from episodestore.basics.times import minute
from episodestore.cli.filters import filter_options, tell_nothing_found, with_whole_ids
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo_json, echo_table, one_line


@click.command()
@click.option("--limit", type=click.IntRange(min=1), help="Only so many.")
@filter_options
@user_option
@json_option
@store_options
def sessions(target: Target, limit: int | None, as_json: bool, **filters: Any) -> None:
    """List sessions, the newest first."""
    chosen = target.store.get_sessions(limit=limit, **with_whole_ids(target, filters))
    zone = target.settings.store.zone
    if as_json:
        echo_json(chosen)
    elif chosen:
        rows = [
            (s.id, minute(s.started_at, zone), s.kind, s.project, one_line(s.title or "", 60))
            for s in chosen
        ]
        echo_table(["session", "started", "kind", "project", "title"], rows)
    if not chosen:
        tell_nothing_found(target, "session")
