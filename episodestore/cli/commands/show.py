from datetime import tzinfo
from textwrap import indent

import click

from episodestore.basics.times import minute
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo, echo_json, one_line
from episodestore.features.inspecting import excerpt
from episodestore.records import Episode, Session

OF_THE_SESSION = ("source", "kind", "format", "link", "resume_command")


@click.command()
@click.argument("name", metavar="SESSION|EPISODE")
@click.option(
    "--neighbours",
    "--neighbors",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Also so many episodes before and after it.",
)
@user_option
@json_option
@store_options
def show(target: Target, name: str, neighbours: int, as_json: bool) -> None:
    """Print the turns of a session or an episode. The start of its id is enough."""
    found = excerpt(target.core, target.user_id, name, neighbours)
    if as_json:
        origin = {field: getattr(found.session, field) for field in OF_THE_SESSION}
        echo_json([vars(episode) | origin for episode in found.episodes])
        return
    for episode in found.episodes:
        _echo_episode(episode, target.settings.store.zone)
    _echo_origin(found.session)


def _echo_origin(session: Session) -> None:
    if session.source:
        echo(one_line(f"Source: {session.source} ({session.format or session.kind})"))
    if way_back := session.link or session.resume_command:
        echo(f"Reopen: {way_back}")


def _echo_episode(episode: Episode, zone: tzinfo) -> None:
    echo(one_line(f"Episode {episode.id} of session {episode.session_id}: {episode.topic}") + "\n")
    for turn in episode.turns:
        echo(one_line(f"[{minute(turn.timestamp, zone)}] {turn.name or turn.role}:"))
        echo(indent(turn.content.strip("\n"), "    ") + "\n")
