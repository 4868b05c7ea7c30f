import click

from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import counted, echo_fields, echo_json, one_line


@click.command()
@user_option
@json_option
@store_options
def stats(target: Target, as_json: bool) -> None:
    """Count a user's sessions, episodes and turns."""
    counts = target.store.stats()
    if as_json:
        echo_json(counts)
        return
    projects = (
        f"{one_line(name)} ({counted(n, 'episode')})" for name, n in counts.projects.items()
    )
    percent = int(counts.embedded_share * 100)  # rounded down: 100 means all
    echo_fields(
        {
            "User": one_line(target.user_id),
            "Sessions": f"{counts.sessions:,}",
            "Episodes": f"{counts.episodes:,}",
            "Turns": f"{counts.turns:,}",
            "With embeddings": f"{counts.embedded_episodes:,} ({percent}%)",
            "Last 7 days": counted(counts.episodes_last_7_days, "episode"),
            "Projects": "\n".join(projects) or "none",
        }
    )
