from datetime import tzinfo
from textwrap import indent

import click

from episodestore.basics.times import minute
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo, echo_json, one_line
from episodestore.features.inspecting import episodes_named
from episodestore.records import Episode


@click.command()
@click.argument("name", metavar="SESSION|EPISODE")
@user_option
@json_option
@store_options
def show(target: Target, name: str, as_json: bool) -> None:
    """Print the turns of a session or an episode. The start of its id is enough."""
    episodes = episodes_named(target.core, target.user_id, name)
    if as_json:
        echo_json(episodes)
        return
    for episode in episodes:
        _echo_episode(episode, target.settings.store.zone)


def _echo_episode(episode: Episode, zone: tzinfo) -> None:
    echo(one_line(f"Episode {episode.id} of session {episode.session_id}: {episode.topic}") + "\n")
    for turn in episode.turns:
        echo(one_line(f"[{minute(turn.timestamp, zone)}] {turn.name or turn.role}:"))
        echo(indent(turn.content.strip("\n"), "    ") + "\n")
