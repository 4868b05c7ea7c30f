import os

import click

from episodestore.cli.options import Target, store_options, user_option
from episodestore.cli.serving import Door, door_options, serving, until_stopped
from episodestore_daemon import upkeep


@click.command()
@door_options
@user_option
@store_options
def serve(target: Target, door: Door) -> None:
    """Serve the page, a JSON API and MCP, and print the address to open.

    The flags that limit what an agent sees apply to MCP only.
    """
    with until_stopped(), serving(target, door, finishes_pending=True):
        upkeep.run(target.core)
    target.core.close()
    os._exit(0)  # the usual exit would wait for an import or a model's download
