import sys
from contextlib import closing
from pathlib import Path

import click

from episodestore.cli.options import Target, period_options, store_options, user_option
from episodestore.cli.output import printable, tell, write_file
from episodestore.features import exporting
from episodestore.features.inspecting import whole_session_id
from episodestore.store import exporting_user

BY_SUFFIX = {".jsonl": "jsonl", ".csv": "csv", ".md": "markdown"}


@click.command()
@click.argument("session", required=False)
@click.option(
    "--format",
    type=click.Choice(exporting.FORMATS),
    help="The default follows the output's suffix, and else is json.",
)
@click.option("--json", "format", flag_value="json", help="The same as --format json.")
@click.option("--project", help="Only this project's sessions.")
@period_options
@click.option("--raw", is_flag=True, help="Leave CSV cells as they are, even formulas.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A file.")
@user_option
@store_options
def export(
    target: Target,
    session: str | None,
    format: str | None,
    project: str | None,
    since: str | None,
    until: str | None,
    raw: bool,
    output: Path | None,
) -> None:
    """Write out one session, or all of a user's."""
    format = format or BY_SUFFIX.get(output.suffix.lower() if output else "", "json")
    user_id = exporting_user(target.core, session, target.named_user)
    session = session and whole_session_id(target.core, user_id, session)
    choice = exporting.Choice.checked(target.settings, session, project, since, until)
    # A write that fails must end the reading now, while the store is still open.
    with closing(exporting.export(target.core, user_id, choice, format, raw)) as pieces:
        if output:
            write_file(output, pieces, target.settings.store.path)
            tell(f"Wrote {output}")
        elif sys.stdout.isatty():
            sys.stdout.writelines(map(printable, pieces))
        else:
            sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
