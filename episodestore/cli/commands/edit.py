from typing import Any

import click

from episodestore.cli.filters import as_metadata
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import echo_fields, echo_json, one_line
from episodestore.features.exporting.formats import to_json


def _tags(context: click.Context, flag: click.Parameter, tags: tuple[str, ...]) -> dict[str, Any]:
    return as_metadata(context, flag, tuple(tag if "=" in tag else f"{tag}=true" for tag in tags))


@click.command()
@click.argument("session")
@click.option("--title", help='Its new title; "" removes it.')
@click.option("--project", help='The project to move it to; "" is none.')
@click.option(
    "--tag",
    "tags",
    metavar="KEY[=VALUE]",
    multiple=True,
    callback=_tags,
    help="Set this in its metadata. With no VALUE, it is true.",
)
@user_option
@json_option
@store_options
def edit(
    target: Target,
    session: str,
    title: str | None,
    project: str | None,
    tags: dict[str, Any],
    as_json: bool,
) -> None:
    """Rename a session, move it to a project, or tag it. The start of its id is enough."""
    if title is None and project is None and not tags:
        raise click.UsageError("give --title, --project or --tag")
    session_id = target.whole_session_id(session) or session
    edited = target.store.update_session(session_id, title=title, project=project, metadata=tags)
    if as_json:
        echo_json(edited)
        return
    fields = {"Session": edited.id, "Title": edited.title, "Project": edited.project}
    fields["Metadata"] = to_json(edited.metadata) if edited.metadata else None
    echo_fields({name: one_line(value) for name, value in fields.items() if value})
