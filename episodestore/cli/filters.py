"""The filters that `search`, `recent`, `sessions` and `digest` share."""

import json
from typing import Any, get_args

import click

from episodestore.basics.reach import KINDS
from episodestore.cli.options import Command, Target, period_options
from episodestore.cli.output import tell
from episodestore.records import Sentiment


def as_metadata(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    metadata = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter("write KEY=VALUE, as in team=infra")
        try:
            metadata[key] = json.loads(text, parse_constant=str)
        except ValueError:
            metadata[key] = text
    return metadata


def _source_format(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    """A misspelt one, or that of an output, would just find nothing."""
    if name is None:
        return None
    from episodestore.readers.formats import NAMES  # slow, and seldom needed

    if name not in NAMES:
        hint = "; for JSON output, use --json" if "json" in name else ""
        raise click.BadParameter(f"it names a source's format, one of {', '.join(NAMES)}{hint}")
    return name


FLAGS = (
    period_options,
    click.option("--project", help="Only this project."),
    click.option(
        "--session", "--session-id", "session_id", metavar="ID", help="Only this session."
    ),
    click.option("--exclude-session", metavar="ID", help="Any session but this."),
    click.option("--kind", type=click.Choice(KINDS), help="Only this kind of source."),
    click.option(
        "--format",
        metavar="NAME",
        callback=_source_format,
        help="Only from this format, such as chatgpt.",
    ),
    click.option("--speaker", help="Only episodes in which this name or role speaks."),
    click.option(
        "--metadata",
        metavar="KEY=VALUE",
        multiple=True,
        callback=as_metadata,
        help="Only with this metadata. A VALUE that is JSON is read as JSON.",
    ),
    click.option("--sentiment", type=click.Choice(get_args(Sentiment)), help="Only in this mood."),
    click.option("--mentions", metavar="NAME", help="Only with this file, name or keyword."),
    click.option("--now", metavar="TIME", help="The present, for recency and for time phrases."),
)


def filter_options(command: Command) -> Command:
    for flag in reversed(FLAGS):
        command = flag(command)
    return command


def with_whole_ids(target: Target, filters: dict[str, Any]) -> Any:
    """The filters, with each session's id in full. One to exclude may not be stored yet."""
    names = filters.keys() & {"session_id", "exclude_session"}
    return filters | {
        name: target.whole_session_id(filters[name], unseen=name == "exclude_session")
        for name in names
    }


def tell_nothing_found(target: Target, noun: str) -> None:
    tell(f"No {noun} passes the filters." if target.store.get_recent(1) else target.emptiness)
