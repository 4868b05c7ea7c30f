from importlib.util import find_spec

import click

from episodestore.agents.connecting.agents import AGENTS, WITHOUT_HOOKS, Launch
from episodestore.agents.connecting.files import CommandFile
from episodestore.basics.reach import Reach
from episodestore.cli.commands.mcp import MISSING_EXTRA
from episodestore.cli.options import Target, store_options, user_option
from episodestore.cli.output import echo, tell
from episodestore.cli.reach import reach_flags, reach_options

AFTER_RESTART = {
    "codex": ", and approve the hooks with /hooks",
    "gemini": ". It runs hooks and servers only in folders that you have trusted",
}


@click.command()
@click.argument("agent", type=click.Choice(list(AGENTS)))
@click.option("--write", is_flag=True, help="Merge it into the agent's files, keeping a backup.")
@click.option("--remove", is_flag=True, help="Take it out of the agent's files again.")
@click.option(
    "--recall/--no-recall", default=True, help="Whether its hooks remind it unasked (yes)."
)
@reach_options(messengers=False)
@user_option
@store_options
def connect(
    target: Target, agent: str, write: bool, remove: bool, recall: bool, reach: Reach
) -> None:
    """Show the configuration that gives an agent this memory, or write it."""
    if write and remove:
        raise click.UsageError("give --write or --remove, not both")
    target.working_folder = False
    if not remove:
        _ = target.user_id  # where a user must be named, fail now and not in the agent
        if not find_spec("mcp"):
            tell(f"Warning: {MISSING_EXTRA}")
    limits = reach_flags(reach)
    hook = target.command_line("hook", *(["--recall", *limits] if recall else []))
    launch = Launch(target.command_line("mcp", *limits), hook, target.environment(), recall)
    files = AGENTS[agent](launch)
    if not write and not remove:
        echo("\n\n".join(f"# {file.path}\n{file.shown().strip()}" for file in files))
        tell(f"\n{_what_it_sees(agent, launch, reach)}")
        tell("Nothing was changed. --write merges this into those files.")
        return
    # Every file is read before any is written, so that one bad file leaves all as they were.
    edits = [edit for file in files for edit in (file.removing() if remove else file.connecting())]
    for edit in edits:
        edit.apply()
        tell(f"{edit.report} {edit.path}")
    for file in files:
        if write and isinstance(file, CommandFile) and file.is_taken():
            tell(f"Left {file.path} alone: it is a command of your own.")
    if write:
        tell(_what_it_sees(agent, launch, reach))
    if not edits:
        tell(f"Nothing to change: {agent} is {'not' if remove else 'already'} connected.")
    elif write:
        tell(f"Restart {agent}{AFTER_RESTART.get(agent, '')}.")


def _what_it_sees(agent: str, launch: Launch, reach: Reach) -> str:
    unasked = launch.recalls and agent not in WITHOUT_HOOKS
    how = "unasked and through its tools" if unasked else "through its tools"
    return (
        f"{agent} will see, {how}: {reach.in_words()}.\n"
        "--messengers, --only-kind and --only-project change that."
    )
