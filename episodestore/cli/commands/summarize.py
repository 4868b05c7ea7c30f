import sys

import click

from episodestore.cli.options import (
    Target,
    json_option,
    period_options,
    store_options,
    user_option,
    yes_option,
)
from episodestore.cli.output import agrees, counted, echo_fields, echo_json, tell
from episodestore.cli.progress import finish_with_progress, progress
from episodestore.errors import EpisodeStoreError
from episodestore.features import summarizing
from episodestore.features.exporting import Choice


@click.command()
@click.option("--session", help="Only this session's episodes.")
@click.option("--project", help="Only this project's episodes.")
@period_options
@click.option("--limit", type=click.IntRange(min=1), help="Only so many, the newest first.")
@click.option("--redo", is_flag=True, help="Also those that an LLM has summarized before.")
@click.option("--dry-run", is_flag=True, help="Say how much would be sent, and send nothing.")
@yes_option
@user_option
@json_option
@store_options
def summarize(
    target: Target,
    session: str | None,
    project: str | None,
    since: str | None,
    until: str | None,
    limit: int | None,
    redo: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Have the LLM that you configured write episodes' summaries."""
    user_id, llm = target.user_id, target.settings.llm
    endpoint = summarizing.Endpoint(llm)
    session = target.whole_session_id(session)
    choice = Choice.checked(target.settings, session, project, since, until)
    if not dry_run:
        finish_with_progress(target.core)  # cutting an episode would discard its summary
    plan = summarizing.plan(target.core, user_id, choice, limit, redo)
    report = {"episodes": len(plan.episodes), "characters": plan.characters}
    report |= {"summarized": 0, "failed": 0, "changed": 0}
    if plan.episodes:
        tell(
            f"To send to {llm.model} at {endpoint.host}: {counted(len(plan.episodes), 'episode')}, "
            f"{plan.characters:,} characters, about {plan.tokens:,} tokens."
        )
    else:
        tell("No episode needs a summary." if target.store.get_recent(1) else target.emptiness)
    try:
        if plan.episodes and not dry_run:
            if not yes and sys.stdin.isatty() and not agrees("Send them?"):
                raise EpisodeStoreError("nothing was sent")
            with progress("Summarizing", len(plan.episodes), "episodes") as bar:
                for outcome in summarizing.summarize(target.core, endpoint, plan):
                    report[outcome] += 1
                    bar.update()
    finally:  # a run that stops early still says how far it got
        (echo_json if as_json else echo_fields)(dict(report))
    if report["failed"]:
        raise EpisodeStoreError(
            f"{counted(report['failed'], 'episode')} failed; run again to retry"
        )
