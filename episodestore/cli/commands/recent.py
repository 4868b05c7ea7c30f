from typing import Any

import click

from episodestore.basics.times import minute
from episodestore.cli.filters import filter_options, tell_nothing_found, with_whole_ids
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo_json, echo_table


@click.command()
@click.option(
    "--limit", type=click.IntRange(min=1), default=10, show_default=True, help="How many."
)
@filter_options
@user_option
@json_option
@store_options
def recent(target: Target, limit: int, as_json: bool, **filters: Any) -> None:
    """List the newest episodes."""
    episodes = target.store.get_recent(limit, **with_whole_ids(target, filters))
    zone = target.settings.store.zone
    if as_json:
        echo_json(episodes)
    elif episodes:
        rows = [(e.id, minute(e.created_at, zone), e.session_id, e.topic) for e in episodes]
        echo_table(["episode", "started", "session", "topic"], rows)
    if not episodes:
        tell_nothing_found(target, "episode")
