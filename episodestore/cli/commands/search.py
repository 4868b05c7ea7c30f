import json
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import tzinfo
from time import monotonic
from typing import Any, get_args

import click

from episodestore import agents
from episodestore.cli.options import Target, json_option, period_options, store_options, user_option
from episodestore.cli.output import counted, day, echo, echo_json, minute, one_line, tell
from episodestore.core import Core
from episodestore.core.active_model import ActiveModel
from episodestore.ingest import pending
from episodestore.records import SearchResult, Sentiment
from episodestore.search import Search
from episodestore.search.options import Mode
from episodestore.storage import sessions
from episodestore.text.periods import Period, TimeReading
from episodestore_daemon.claims import running_daemons

FRACTION = click.FloatRange(0, 1)
GOOD_RELEVANCE = 0.5
# With no daemon, what a hook had no time for is finished here.
FINISHING_SECONDS = 0.5
NOTHING = "No episodes found."

# The user, the query, the recency weight, top k and the options.
Question = tuple[str, str, float | None, int, dict[str, Any]]


def _pairs(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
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


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("-k", "--top-k", type=click.IntRange(min=1), default=5, help="How many results (5).")
@click.option("--recency-weight", type=FRACTION, help="0 is pure relevance, 1 is newest first.")
@period_options
@click.option("--project", help="Only this project.")
@click.option("--session", "--session-id", "session_id", metavar="ID", help="Only this session.")
@click.option("--exclude-session", metavar="ID", help="Any session but this.")
@click.option("--speaker", help="Only episodes in which this name or role speaks.")
@click.option(
    "--metadata",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_pairs,
    help="Only with this metadata. A VALUE that is JSON is read as JSON.",
)
@click.option("--sentiment", type=click.Choice(get_args(Sentiment)), help="Only in this mood.")
@click.option("--mentions", metavar="NAME", help="Only with this file, name or keyword.")
@click.option("--min-score", type=FRACTION, help="The least relevance.")
@click.option("--mode", type=click.Choice(get_args(Mode)), help="The default is hybrid.")
@click.option("--now", metavar="TIME", help="The present, for recency and for time phrases.")
@click.option("--rerank", is_flag=True, help="Rescore the best with a cross-encoder.")
@click.option("--fold-duplicates", is_flag=True, help="Show near-duplicates once, with a count.")
@click.option("--show-sql", is_flag=True, help="Print the SQL in place of running it.")
@click.option("--qdrant", metavar="TARGET", help="Search a Qdrant URL or folder, not the file.")
@user_option
@json_option
@store_options
def search(
    target: Target,
    query: tuple[str, ...],
    top_k: int,
    recency_weight: float | None,
    show_sql: bool,
    qdrant: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find episodes by meaning, by words and by time."""
    question = (target.user_id, " ".join(query), recency_weight, top_k, options)
    if qdrant is not None and show_sql:
        raise click.UsageError("a search with --qdrant has no SQL to show")
    if qdrant is not None:
        _search_qdrant(target, qdrant, question, as_json)
        return
    asked = Search(target.core, *question)
    if not running_daemons(target.core):
        _catch_up_briefly(target.core)
        if options["mode"] != "keyword":
            pending.finish_briefly(target.core, FINISHING_SECONDS)
    if show_sql:
        click.echo(asked.script())
        return
    results = asked.results()
    is_empty = not results and not target.store.get_recent(1)
    _tell_outcome(target, asked.time, results, target.emptiness if is_empty else NOTHING)
    _echo_results(target, results, _titles(target, results), as_json)


def _search_qdrant(target: Target, where: str, question: Question, as_json: bool) -> None:
    """It never asks for `target.core`, which would make a file."""
    from episodestore.qdrant.connection import Connection
    from episodestore.qdrant.searching import QdrantSearch

    settings = target.settings
    asked = QdrantSearch(settings, *question)
    with closing(Connection(where, settings.qdrant)) as connection:
        results = asked.results(connection, ActiveModel(settings.embedding))
    _tell_outcome(target, asked.time, results, NOTHING)
    _echo_results(target, results, asked.titles, as_json)


def _catch_up_briefly(core: Core) -> None:
    deadline = monotonic() + FINISHING_SECONDS
    with suppress(OSError), core.if_free() as brief:
        for _ in agents.catch_up(brief):
            if monotonic() > deadline:
                return


def _titles(target: Target, results: list[SearchResult]) -> dict[str, str | None]:
    ids = {result.episode.session_id for result in results}
    with target.core.reading_as(target.user_id) as (db, user_key):
        keys = {each: sessions.find(db, user_key, each) for each in ids}
        return {each: sessions.column(db, key, "title") for each, key in keys.items() if key}


def _tell_outcome(
    target: Target, reading: TimeReading | None, results: list[SearchResult], if_none: str
) -> None:
    if reading:
        tell(_understood(reading, target.settings.store.zone))
    if not results:
        tell(if_none)
    elif max(result.relevance for result in results) < GOOD_RELEVANCE:
        tell("Nothing matches well. These are the nearest:")


def _understood(time: TimeReading, zone: tzinfo) -> str:
    if isinstance(time.when, Period):
        meaning = f"{minute(time.when.start, zone)} up to {minute(time.when.end, zone)}"
    else:
        first, last = sorted([abs(time.when.first), abs(time.when.last)])
        which = f"session {first}" if first == last else f"sessions {first} to {last}"
        meaning = f"{which}, counted from the {'newest' if time.when.first < 0 else 'oldest'}"
    return one_line(f'Understood "{time.phrase}" as {meaning}.')


def _echo_results(
    target: Target, results: list[SearchResult], titles: Mapping[str, str | None], as_json: bool
) -> None:
    if as_json:
        echo_json(results)
    elif results:
        echo(f"Found {counted(len(results), 'relevant episode')}:")
        for number, result in enumerate(results, 1):
            _echo_result(target, number, result, titles.get(result.episode.session_id))


def _echo_result(target: Target, number: int, result: SearchResult, title: str | None) -> None:
    episode = result.episode
    date = day(episode.created_at, target.settings.store.zone)
    about = [f"Episode {episode.id}"]
    about += [one_line(title, 80)] if title else []
    about += [f"project {episode.project}"] if episode.project else []
    about += [f"and {counted(result.duplicates, 'duplicate')}"] if result.duplicates else []
    echo(f"\n{number}. [{result.score:.2f}] Session {one_line(episode.session_id)} ({date})")
    for line in (f"Topic: {episode.topic}", f'"{result.snippet}"', " | ".join(about)):
        echo(f"   {one_line(line)}")
