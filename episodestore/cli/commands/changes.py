import click

from episodestore.cli.options import Target, store_options, user_option
from episodestore.features import feed
from episodestore.features.exporting.formats import to_json


@click.command()
@click.option("--after", metavar="CURSOR", help="Carry on from a change's cursor.")
@click.option("--follow", is_flag=True, help="Wait for more changes, until interrupted.")
@click.option("--all-users", is_flag=True, help="Everybody's changes, for the file's operator.")
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON lines.")
@user_option
@store_options
def changes(target: Target, after: str | None, follow: bool, all_users: bool) -> None:
    """Print changes to episodes, as JSON lines.

    With no cursor, it begins with every present episode, as added.
    """
    if all_users and target.named_user is not None:
        raise click.UsageError("give --user or --all-users, not both")
    user_id = None if all_users else target.user_id
    for change in feed.changes(target.core, user_id, after, follow):
        click.echo(to_json(change))
