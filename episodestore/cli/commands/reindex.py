import click

from episodestore.cli.options import Target, store_options
from episodestore.cli.output import tell
from episodestore.cli.progress import finish_with_progress, progress
from episodestore.features.maintenance.reindexing import Reindex


@click.command()
@click.option("--force", is_flag=True, help="Embed again, even if the model is the same.")
@store_options
def reindex(target: Target, force: bool) -> None:
    """Move the file to the model that the settings name.

    Search works throughout. If it is interrupted, run it again to carry on.
    """
    move = Reindex(target.core)
    if force or move.is_needed():
        with progress("Reindexing", move.begin(), "turns") as bar:
            for done in move.stage():
                bar.update(done)
        move.swap()
    else:
        move.abandon()  # one that the settings have gone back on
    finish_with_progress(target.core)
    tell(f"The file's model is {move.spec.model}.")
