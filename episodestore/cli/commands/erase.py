import click

from episodestore.cli.options import Target, store_options
from episodestore.cli.output import tell
from episodestore.errors import EpisodeStoreError
from episodestore.features import forgetting


@click.command()
@store_options
def erase(target: Target) -> None:
    """Rid the file's bytes of all that is already forgotten, as after `forget --defer`."""
    if not forgetting.erase(target.core):
        raise EpisodeStoreError("the erasure is unfinished")
    tell("Nothing that was forgotten is left in the file.")
