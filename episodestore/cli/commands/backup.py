from pathlib import Path

import click

from episodestore.cli.options import Target, store_options
from episodestore.cli.output import tell
from episodestore.errors import StorageError
from episodestore.features.maintenance.backing_up import back_up


@click.command()
@click.argument("dest", type=click.Path(path_type=Path))
@click.option("--plain", is_flag=True, help="Leave out the vec0 table, for tools that refuse it.")
@click.option("--force", is_flag=True, help="Replace DEST if it exists.")
@store_options
def backup(target: Target, dest: Path, plain: bool, force: bool) -> None:
    """Copy the store to the file DEST. It is safe while the daemon runs."""
    if not target.settings.store.path.exists():  # an empty copy must not replace a good one
        raise StorageError(f"there is no store at {target.settings.store.path}")
    back_up(target.core, dest, plain=plain, overwrite=force)
    tell(f"Wrote {dest} ({dest.stat().st_size / 1e6:,.1f} MB).")
