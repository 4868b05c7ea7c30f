from typing import Any

import click

from episodestore.cli.filters import with_whole_ids
from episodestore.cli.options import Target, json_option, period_options, store_options, user_option
from episodestore.cli.output import echo, echo_json, tell


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--max-tokens", type=click.IntRange(min=1), default=1000, help="The budget (1000).")
@period_options
@click.option("--project", help="Only this project.")
@click.option("--exclude-session", metavar="ID", help="Any session but this, as the present one.")
@click.option("--min-score", type=click.FloatRange(0, 1), help="The least relevance.")
@user_option
@json_option
@store_options
def context(
    target: Target, query: tuple[str, ...], max_tokens: int, as_json: bool, **options: Any
) -> None:
    """Print the best passages, with dates and speakers, ready for a prompt."""
    text = target.store.context(" ".join(query), max_tokens, **with_whole_ids(target, options))
    if as_json:
        echo_json({"context": text})
    elif text:
        echo(text)
    elif target.store.get_recent(1):
        tell("No passage was found that fits.")
    else:
        tell(target.emptiness)
