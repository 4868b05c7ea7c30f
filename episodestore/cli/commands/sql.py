import sys

import click

from episodestore.cli.options import Target, json_option, store_options
from episodestore.cli.output import echo_json, echo_table
from episodestore.features import operator_sql


@click.command()
@click.argument("statement", required=False)
@click.argument("params", nargs=-1)
@json_option
@store_options
def sql(target: Target, statement: str | None, params: tuple[str, ...], as_json: bool) -> None:
    """Run read-only SQL, with search(query, user_id, top_k), embed(text) and sqlite-vec.

    It sees every user's rows. PARAMS fill its ? marks. A STATEMENT of - is read from stdin.
    With none, it opens a shell.
    """
    if statement is None:
        from episodestore.cli.sql_shell import run_shell  # slow to import

        with operator_sql.read_only_connection(target.core) as db:
            sys.exit(0 if run_shell(db, as_json=as_json) else 1)
    script = sys.stdin.read() if statement == "-" else statement
    columns, rows = operator_sql.run(target.core, script, params)
    if as_json:
        echo_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif columns:
        echo_table(columns, [[c.hex() if isinstance(c, bytes) else c for c in row] for row in rows])
