import sys

import click

from episodestore.cli.options import Target, json_option, store_options
from episodestore.cli.output import echo_json, echo_table
from episodestore.features import operator_sql


@click.command()
@click.argument("statement")
@click.argument("params", nargs=-1)
@json_option
@store_options
def sql(target: Target, statement: str, params: tuple[str, ...], as_json: bool) -> None:
    """Run read-only SQL, with sqlite-vec and embed(text).

    It sees every user's rows. PARAMS fill its ? marks. A STATEMENT of - is read from stdin.
    """
    script = sys.stdin.read() if statement == "-" else statement
    columns, rows = operator_sql.run(target.core, script, params)
    if as_json:
        echo_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif columns:
        echo_table(columns, [[c.hex() if isinstance(c, bytes) else c for c in row] for row in rows])
