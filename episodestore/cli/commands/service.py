from pathlib import Path

import click

from episodestore.cli.options import Target, store_options, user_option
from episodestore.cli.output import tell
from episodestore_daemon import services


@click.group()
def service() -> None:
    """Run the daemon at every login, under systemd or launchd."""


@service.command()
@click.argument("folders", nargs=-1, type=click.Path(file_okay=False, path_type=Path))
@click.option("--print", "only_print", is_flag=True, help="Print the unit, and change nothing.")
@user_option
@store_options
def install(target: Target, folders: tuple[Path, ...], only_print: bool) -> None:
    """Write the unit that watches FOLDERS, or the configured ones, and start it."""
    manager = services.manager()
    command = target.command_line("watch", *(str(folder.resolve()) for folder in folders))
    unit = manager.render(command, target.environment())
    if only_print:
        click.echo(unit, nl=False)
        return
    manager.install(unit)
    tell(f"Wrote {manager.unit_path}, and started it.")


@service.command()
@store_options
def remove(_: Target) -> None:
    """Stop the daemon and remove its unit. The store stays."""
    manager = services.manager()
    tell(f"Removed {manager.unit_path}." if manager.remove() else "No service was installed.")
