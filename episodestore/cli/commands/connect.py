from importlib.util import find_spec

import click

from episodestore.agents.connecting.agents import AGENTS, Launch
from episodestore.agents.connecting.files import CommandFile
from episodestore.cli.commands.mcp import MISSING_EXTRA
from episodestore.cli.options import Target, store_options, user_option
from episodestore.cli.output import echo, tell


@click.command()
@click.argument("agent", type=click.Choice(list(AGENTS)))
@click.option("--write", is_flag=True, help="Merge it into the agent's files, keeping a backup.")
@click.option("--remove", is_flag=True, help="Take it out of the agent's files again.")
@user_option
@store_options
def connect(target: Target, agent: str, write: bool, remove: bool) -> None:
    """Show the configuration that gives an agent this memory, or write it."""
    if write and remove:
        raise click.UsageError("give --write or --remove, not both")
    target.working_folder = False
    if not remove:
        _ = target.user_id  # where a user must be named, fail now and not in the agent
        if not find_spec("mcp"):
            tell(f"Warning: {MISSING_EXTRA}")
    launch = Launch(target.command_line("mcp"), target.command_line("hook"), target.environment())
    files = AGENTS[agent](launch)
    if not write and not remove:
        echo("\n\n".join(f"# {file.path}\n{file.shown().strip()}" for file in files))
        tell("\nNothing was changed. --write merges this into those files.")
        return
    # Every file is read before any is written, so that one bad file leaves all as they were.
    edits = [edit for file in files for edit in (file.removing() if remove else file.connecting())]
    for edit in edits:
        edit.apply()
        tell(f"{edit.report} {edit.path}")
    for file in files:
        if write and isinstance(file, CommandFile) and file.is_taken():
            tell(f"Left {file.path} alone: it is a command of your own.")
    if not edits:
        tell(f"Nothing to change: {agent} is {'not' if remove else 'already'} connected.")
    elif write:
        trust = ", and approve the hooks with /hooks" if agent == "codex" else ""
        tell(f"Restart {agent}{trust}.")
