"""How long topic discovery takes on a large store, and how much memory."""

import resource
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from episodestore import EpisodeStore

BYTES_A_RUSAGE_UNIT = 1 if sys.platform == "darwin" else 1024


@click.command()
@click.option(
    "--db",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A store that nothing has open. It is copied, and not changed.",
)
@click.option("--user", help="The default is the user with the most episodes.")
def topics(db: Path, user: str | None) -> None:
    """Time topic discovery, and print the largest topics."""
    with TemporaryDirectory() as scratch:
        copy = shutil.copy(db, Path(scratch) / "episodes.db")
        with EpisodeStore(copy, config={}) as store:
            sizes = {each: store.stats(each).episodes for each in store.users()}
            user = user or max(sizes, key=sizes.__getitem__)
            started, cpu_started = time.perf_counter(), time.process_time()
            found = store.topics(user)
            seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_A_RUSAGE_UNIT
    grouped = sum(len(topic.episode_ids) for topic in found) / sizes[user]
    click.echo(f"{sizes[user]:,} episodes: {len(found):,} topics hold {grouped:.0%} of them")
    click.echo(f"{seconds:.0f} s ({cpu:.0f} s of CPU), and {peak / 1e6:,.0f} MB at the peak")
    for topic in found[:15]:
        click.echo(f"{len(topic.episode_ids):8,}  {topic.label}")
