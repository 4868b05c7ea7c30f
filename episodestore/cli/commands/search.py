from itertools import pairwise
from textwrap import indent
from typing import Any, get_args

import click

from episodestore.basics.times import day
from episodestore.cli.filters import filter_options, with_whole_ids
from episodestore.cli.options import Target, json_option, store_options, user_option
from episodestore.cli.output import counted, echo, echo_json, one_line, printable, tell
from episodestore.records import SearchResult
from episodestore.search.options import Mode
from episodestore.search.ranking import GOOD_RELEVANCE
from episodestore_daemon.standing_in import catch_up_briefly

FRACTION = click.FloatRange(0, 1)


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("-k", "--top-k", type=click.IntRange(min=1), default=5, help="How many results (5).")
@click.option("--recency-weight", type=FRACTION, help="0 is pure relevance, 1 is newest first.")
@filter_options
@click.option("--prefer-project", metavar="NAME", help="Let this project win close calls.")
@click.option("--min-score", type=FRACTION, help="The least relevance.")
@click.option("--mode", type=click.Choice(get_args(Mode)), help="The default is hybrid.")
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
    question = " ".join(query)
    if qdrant is not None and show_sql:
        raise click.UsageError("a search with --qdrant has no SQL to show")
    if qdrant is not None:
        from episodestore.qdrant import QdrantMirror

        with QdrantMirror(qdrant, config=target.config) as mirror:
            results = mirror.retrieve(question, target.user_id, recency_weight, top_k, **options)
    else:
        store, options = target.store, with_whole_ids(target, options)
        catch_up_briefly(target.core, embed=options["mode"] != "keyword")
        if show_sql:
            click.echo(store.explain(question, recency_weight, top_k, **options))
            return
        results = store.retrieve(question, recency_weight, top_k, **options)

    for note in results.notes:
        tell(one_line(note))
    if not results:
        is_empty = qdrant is None and not target.store.get_recent(1)
        tell(target.emptiness if is_empty else "No episodes found.")
    elif max(result.relevance for result in results) < GOOD_RELEVANCE:
        tell("Nothing matches well. These are the nearest:")
    if as_json:
        echo_json(results)
        return
    good = [n for n, result in enumerate(results, 1) if result.relevance >= GOOD_RELEVANCE]
    if good:
        echo(f"Found {counted(len(good), 'relevant episode')}:")
    for number, result in enumerate(results, 1):
        if good and number == good[-1] + 1:
            echo("\nWeaker matches:")
        _echo_result(target, number, result)


def _echo_result(target: Target, number: int, result: SearchResult) -> None:
    episode = result.episode
    date = day(episode.created_at, target.settings.store.zone)
    about = [f"Episode {episode.id}"]
    about += [one_line(result.title, 80)] if result.title else []
    about += [f"project {episode.project}"] if episode.project else []
    about += [f"from {result.format}"] if result.format else []
    about += [f"and {counted(result.duplicates, 'duplicate')}"] if result.duplicates else []
    echo(f"\n{number}. [{result.score:.2f}] Session {one_line(episode.session_id)} ({date})")
    echo(f"   Topic: {one_line(episode.topic)}")
    click.echo(indent(_highlighted(result), "   "))
    echo(f"   {one_line(' | '.join(about))}")
    if way_back := result.link or result.resume_command:
        echo(f"   Reopen: {way_back}")


def _highlighted(result: SearchResult) -> str:
    """Prose goes between quotes. Several lines go behind a bar, so that none passes for ours."""
    edges = [0, *(edge for span in result.highlights for edge in span), len(result.snippet)]
    parts = [printable(result.snippet[start:end]) for start, end in pairwise(edges)]
    parts[1::2] = [click.style(word, bold=True, fg="yellow") for word in parts[1::2]]
    lines = [line for line in "".join(parts).splitlines() if line.strip()]
    return f'"{lines[0]}"' if len(lines) == 1 else "\n".join(f"│ {line}" for line in lines)
