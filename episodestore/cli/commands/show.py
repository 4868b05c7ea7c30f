from datetime import tzinfo
from textwrap import indent

import click

from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo, echo_json, minute, one_line
from episodestore.errors import InvalidInputError, NotFoundError
from episodestore.records import Episode
from episodestore.storage import lookup


@click.command()
@click.argument("name", metavar="SESSION|EPISODE")
@user_option
@json_option
@store_options
def show(target: Target, name: str, as_json: bool) -> None:
    """Print the turns of a session, or of the episode whose id starts so."""
    try:
        episodes = target.store.get_episodes(name)
    except NotFoundError:
        episodes = [target.store.get_episode(_whole_id(target, name))]
    if as_json:
        echo_json(episodes)
        return
    for episode in episodes:
        _echo_episode(episode, target.settings.store.zone)


def _whole_id(target: Target, start: str) -> str:
    with target.core.reading_as(target.user_id) as (db, user_key):
        ids = lookup.episode_ids_starting(db, user_key, start, limit=4)
    if not ids:
        raise NotFoundError(f"user {target.user_id!r} has no session or episode {start!r}")
    if len(ids) > 1 and start not in ids:
        raise InvalidInputError(f"several episodes start with {start!r}, such as {', '.join(ids)}")
    return ids[0]


def _echo_episode(episode: Episode, zone: tzinfo) -> None:
    echo(one_line(f"Episode {episode.id} of session {episode.session_id}: {episode.topic}") + "\n")
    for turn in episode.turns:
        echo(one_line(f"[{minute(turn.timestamp, zone)}] {turn.name or turn.role}:"))
        echo(indent(turn.content.strip("\n"), "    ") + "\n")
