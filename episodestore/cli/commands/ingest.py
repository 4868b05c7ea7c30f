import sys
from collections.abc import Sequence
from contextlib import nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import cast

import click

from episodestore.cli.options import Target, json_option, store_options, user_option, yes_option
from episodestore.cli.output import agrees, counted, one_line, tell
from episodestore.cli.progress import finish_with_progress, progress
from episodestore.cli.reports import echo_report, fail_on_errors
from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.features import forgetting
from episodestore.ingest import capture, importing, pipe, replacing
from episodestore.ingest.api import SessionChange
from episodestore.ingest.file_import import FileImport
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from episodestore.records import Counts, FileNote, IngestReport

STDIN = Path("-")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--project", help="The project of conversations that name none.")
@click.option("--session", metavar="ID", help="The session that turns from a pipe go to.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and write nothing.")
@click.option("--replace", is_flag=True, help="Remove what these files brought, and read afresh.")
@yes_option
@user_option
@json_option
@store_options
def ingest(
    target: Target,
    paths: tuple[Path, ...],
    project: str | None,
    session: str | None,
    dry_run: bool,
    replace: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Import files, archives and folders, adding only what is new.

    With `- --session ID`, it takes turns from a pipe as they arrive, one JSON object a line.
    """
    if STDIN in paths or session is not None:
        if paths != (STDIN,) or session is None or dry_run or replace:
            raise click.UsageError(
                "a pipe is read by `ingest - --session ID`, with no file, --dry-run or --replace"
            )
        _stream(target, session, project, as_json)
        return
    tally, user_id = Tally(), target.user_id
    with importing.rehearsal(target.settings) if dry_run else nullcontext(target.core) as core:
        sources = [
            source
            for path in paths
            for source in importing.find_sources(core, path, user_id, project, tally)
        ]
        if replace:
            fail_on_errors(tally.report())
            sources = _remove_earlier_import(core, user_id, sources, ask=not (yes or dry_run))
        _read(core, sources, tally)
    if dry_run:
        tell("This was a dry run: nothing was written.")
    else:
        if replace:  # the new reading may lack words of the old, such as a secret
            forgetting.erase(target.core)
        for _ in capture.catch_up(target.core):
            pass
        finish_with_progress(target.core)
    report = tally.report()
    echo_report(report, as_json)
    fail_on_errors(report)


def _stream(target: Target, session_id: str, project: str | None, as_json: bool) -> None:
    user_id, errors = target.user_id, []

    def refuse(reason: str) -> None:  # at once, since the pipe may stay open for days
        tell(one_line(f"Failed: {reason}"))
        errors.append(FileNote(str(STDIN), reason))

    change = SessionChange.checked(target.core, user_id, session_id, project)
    turns = pipe.stream(target.core, change, cast(BufferedIOBase, sys.stdin.buffer), refuse)
    grew = bool(turns.added)
    session = Counts(added=int(grew), unchanged=int(not grew and turns.unchanged > 0))
    echo_report(IngestReport(Counts(), session, turns, errors, [], []), as_json)
    if errors:
        raise EpisodeStoreError(f"{counted(len(errors), 'line')} could not be read")


def _read(core: Core, sources: Sequence[OfferedFile], tally: Tally) -> None:
    with progress("Reading", None, "turns") as bar:
        for number, source in enumerate(sources, 1):
            bar.set_postfix_str(f"file {number} of {len(sources)}", refresh=False)
            for _ in FileImport(core, source, tally).steps(retry=True):
                bar.update(tally.turns.total() - bar.n)


def _remove_earlier_import(
    core: Core, user_id: str, sources: Sequence[OfferedFile], ask: bool
) -> list[OfferedFile]:
    sessions = replacing.sessions_to_replace(core, user_id, sources)
    if sessions:
        tell("These go, with any turn that the files no longer hold:")
    for session in sessions:
        name = f"{session.id} {session.title or ''}" if session.id else "a forgotten session"
        tell(f"  {one_line(name, 100)} ({counted(session.turns, 'turn')})")
    if sessions and ask and not agrees(f"Replace {counted(len(sessions), 'session')}?"):
        raise EpisodeStoreError("nothing was replaced; answer y, or pass --yes")
    return replacing.remove(core, sessions, sources)
