import click

from episodestore.basics.times import day
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo_json, echo_table, tell


@click.command()
@click.option("--limit", type=click.IntRange(min=1), help="Print only so many.")
@user_option
@json_option
@store_options
def topics(target: Target, limit: int | None, as_json: bool) -> None:
    """Group episodes by theme, the largest group first."""
    found = target.store.topics()[:limit]
    zone = target.settings.store.zone
    if as_json:
        echo_json(found)
    elif found:
        rows = [
            (
                topic.label,
                len(topic.episode_ids),
                day(topic.first_at, zone),
                day(topic.last_at, zone),
                " ".join(topic.keywords),
            )
            for topic in found
        ]
        echo_table(["topic", "episodes", "first", "last", "keywords"], rows)
    if not found:
        has_episodes = target.store.get_recent(limit=1)
        tell("No three episodes share a theme yet." if has_episodes else target.emptiness)
