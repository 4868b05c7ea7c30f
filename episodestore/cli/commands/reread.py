from itertools import groupby

import click

from episodestore.cli.options import Target, store_options, yes_option
from episodestore.cli.output import agrees, counted, echo, one_line, tell
from episodestore.cli.progress import finish_with_progress, progress
from episodestore.cli.reports import fail_on_errors, tell_notes
from episodestore.errors import EpisodeStoreError
from episodestore.features import forgetting
from episodestore.features.rereading import Change, Rereading, outdated_files, unread_files
from episodestore.ingest import importing
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally

MOST_LOSSES_SHOWN = 3


@click.command()
@click.option("--user", help="Only this user's files. The default is all users.")
@yes_option
@store_options
def reread(target: Target, yes: bool) -> None:
    """Read again the files that this release reads better than the one that imported them.

    It asks before a session loses anything, and nothing that was forgotten returns.
    """
    core, tally, retried = target.core, Tally(), Tally()
    user_id = None if target.named_user is None else target.user_id
    outdated = outdated_files(core, user_id)
    replaced = declined = 0
    for _, offered in groupby(outdated, lambda file: file.user_id):
        some_replaced, some_declined = _reread(target, list(offered), tally, yes)
        replaced, declined = replaced + some_replaced, declined + some_declined
    if replaced:  # the new reading may lack words of the old, such as a secret
        forgetting.erase(core)
    importing.import_all(core, unread_files(core, user_id), retried)
    finish_with_progress(core)
    report = tally.report()
    tell_notes("Note", report.notes)
    tell_notes("Skipped", report.skipped)
    echo(
        f"Read {counted(len(outdated), 'file')} again, and renewed {counted(replaced, 'session')}."
    )
    if added := retried.files["added"]:
        echo(f"Imported {counted(added, 'file')} that could not be read before.")
    fail_on_errors(report)
    if declined:
        raise EpisodeStoreError(
            f"left {counted(declined, 'session')} as before; answer y, or pass --yes"
        )


def _reread(target: Target, offered: list[OfferedFile], tally: Tally, yes: bool) -> tuple[int, int]:
    """How many sessions were replaced, and how many kept for want of a yes."""
    with importing.rehearsal(target.settings) as trial:
        work = Rereading(target.core, trial, offered, tally)
        with progress("Reading", None, "steps") as bar:
            for _ in work.read():
                bar.update()
        changes = work.changes()
        costly = [change for change in changes if change.losses]
        for change in costly:
            _tell_losses(offered[0].user_id, change)
        if not costly or yes or agrees(f"Renew {counted(len(costly), 'session')} all the same?"):
            return work.apply(changes, []), 0
        return work.apply([each for each in changes if not each.losses], costly), len(costly)


def _tell_losses(user_id: str, change: Change) -> None:
    names = ", ".join(str(each.row.id) for each in change.old)
    tell(one_line(f"Session {names} of user {user_id} would lose:"))
    for loss in change.losses[:MOST_LOSSES_SHOWN]:
        tell(f"  {one_line(loss, 100)}")
    if more := change.losses[MOST_LOSSES_SHOWN:]:
        tell(f"  and {len(more)} more")
