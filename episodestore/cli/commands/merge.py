from pathlib import Path

import click

from episodestore.cli.options import Target, json_option, store_options, yes_option
from episodestore.cli.output import agrees, counted, one_line, tell
from episodestore.cli.progress import finish_with_progress, progress
from episodestore.cli.reports import echo_report, fail_on_errors
from episodestore.errors import EpisodeStoreError
from episodestore.features import forgetting
from episodestore.features.merging import Deletion, merging
from episodestore.ingest.tally import Tally


@click.command()
@click.argument("other", type=click.Path(dir_okay=False, path_type=Path))
@yes_option
@json_option
@store_options
def merge(target: Target, other: Path, yes: bool, as_json: bool) -> None:
    """Take in all users of the store OTHER, which is not changed.

    What either store has forgotten is forgotten here afterwards. It asks before it deletes.
    """
    tally = Tally()
    with merging(target.core, other) as work:
        if deletions := work.deletions():
            _confirm(deletions, other, yes)
            work.forget(deletions)
        is_erased = not deletions or forgetting.erase(target.core)
        with progress("Merging", None, "turns") as bar:
            for _ in work.take_in(tally):
                bar.update(tally.turns.total() - bar.n)
    finish_with_progress(target.core)
    tally.files["added" if tally.turns["added"] else "unchanged"] += 1
    echo_report(tally.report(), as_json)
    fail_on_errors(tally.report())
    if not is_erased:
        raise EpisodeStoreError("the stores are merged, but the erasure is unfinished")


def _confirm(deletions: list[Deletion], other: Path, yes: bool) -> None:
    tell(f"{other} has forgotten these, so they go from this store too:")
    for each in deletions:
        name = one_line(f"{each.user_id}: {each.session_id} {each.title or ''}", 100)
        tell(f"  {name} ({counted(len(each.positions), 'turn')})")
    turns = counted(sum(len(each.positions) for each in deletions), "turn")
    if not yes and not agrees(f"Forget {turns}, and merge?"):
        raise EpisodeStoreError("nothing was merged; answer y, or pass --yes")
