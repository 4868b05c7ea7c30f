import os
from contextlib import suppress
from importlib.util import find_spec

import click

from episodestore.basics.reach import Reach
from episodestore.cli.options import Target, store_options, user_option
from episodestore.cli.reach import reach_options

MISSING_EXTRA = 'the MCP server needs an extra: run pip install ".[mcp]" in episodestore\'s folder'


@click.command()
@reach_options(messengers=True)
@user_option
@store_options
def mcp(target: Target, reach: Reach) -> None:
    """Serve one user's memory to an agent, over MCP on stdio."""
    if not find_spec("mcp"):
        raise click.ClickException(MISSING_EXTRA)
    from episodestore.agents.mcp.server import serve

    target.working_folder = False
    user_id = target.user_id
    with suppress(KeyboardInterrupt):
        serve(target.core, user_id, reach)
    target.core.close()
    os._exit(0)  # the usual exit would wait for a model's download, or crash under its threads
