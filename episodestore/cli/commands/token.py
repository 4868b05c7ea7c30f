import click

from episodestore.basics.times import minute
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo, echo_json, echo_table, tell
from episodestore.web.tokens import Grant, Keyring


@click.group()
def token() -> None:
    """Issue, list and revoke the server's lasting tokens."""


@token.command()
@click.option("--read-only", is_flag=True, help="It cannot store, change or forget anything.")
@click.option("--operator", is_flag=True, help="It acts for any user that a request names.")
@click.option("--label", help="A note of who has it.")
@json_option
@user_option
@store_options
def issue(
    target: Target, read_only: bool, operator: bool, label: str | None, as_json: bool
) -> None:
    """Print a new token. Only its hash is kept, so it is shown this once."""
    if operator and target.named_user is not None:
        raise click.UsageError("an operator's token is for every user: leave out --user")
    grant = Grant(None if operator else target.user_id, read_only)
    secret, issued = Keyring(target.core).issue(grant, label)
    if as_json:
        echo_json(vars(issued) | {"token": secret})
    else:
        echo(secret)
        tell(f"To revoke it: episode-store token revoke {issued.id}")


@token.command("list")
@json_option
@store_options
def list_tokens(target: Target, as_json: bool) -> None:
    """List the lasting tokens of all users, without their secrets."""
    tokens, zone = Keyring(target.core).lasting(), target.settings.store.zone
    if as_json:
        echo_json(tokens)
        return
    rows = [
        (
            each.id,
            "operator" if each.user_id is None else f"user {each.user_id}",
            "read" if each.read_only else "read, write",
            minute(each.created_at, zone),
            each.label,
        )
        for each in tokens
    ]
    echo_table(("Id", "For", "May", "Issued", "Label"), rows)


@token.command()
@click.argument("id")
@store_options
def revoke(target: Target, id: str) -> None:
    """Revoke the token with this ID. A running server refuses it from the next request on."""
    Keyring(target.core).revoke(id)
    tell(f"Revoked {id}.")
