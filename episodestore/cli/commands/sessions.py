import click

from episodestore.basics.times import minute
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo_json, echo_table, one_line, tell


@click.command()
@click.option("--project", help="Only this project's.")
@click.option("--limit", type=click.IntRange(min=1), help="Only so many.")
@user_option
@json_option
@store_options
def sessions(target: Target, project: str | None, limit: int | None, as_json: bool) -> None:
    """List sessions, the newest first."""
    everything = target.store.get_sessions()
    chosen = [session for session in everything if project in (None, session.project)][:limit]
    zone = target.settings.store.zone
    if as_json:
        echo_json(chosen)
    elif chosen:
        rows = [
            (s.id, minute(s.started_at, zone), s.project, one_line(s.title or "", 60))
            for s in chosen
        ]
        echo_table(["session", "started", "project", "title"], rows)
    if not chosen:
        tell(f"No session has the project {project!r}." if everything else target.emptiness)
