from collections.abc import Sequence
from pathlib import Path

import click

from episodestore.cli.options import Target, json_option, store_options, user_option, yes_option
from episodestore.cli.output import agrees, counted, echo_json, echo_table, one_line, tell
from episodestore.cli.progress import finish_with_progress, progress
from episodestore.core import Core
from episodestore.errors import EpisodeStoreError
from episodestore.importing import ingesting, replacing
from episodestore.importing.file_import import FileImport
from episodestore.importing.sources import Source
from episodestore.importing.tally import Tally
from episodestore.records import FileNote, IngestReport

# An export has thousands of pictures, each skipped for the same reason.
MOST_PATHS_A_REASON = 5


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--project", help="The project of conversations that name none.")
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
    dry_run: bool,
    replace: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Import files, archives and folders, adding only what is new."""
    tally = Tally()
    sources = [
        source
        for path in paths
        for source in ingesting.find_sources(target.settings, path, target.user_id, project, tally)
    ]
    if dry_run:
        with ingesting.rehearsal(target.settings) as copy:
            if replace:
                _remove_earlier_import(copy, target.user_id, sources, ask=False)
            _read(copy, sources, tally)
        tell("This was a dry run: nothing was written.")
    else:
        if replace:
            _remove_earlier_import(target.core, target.user_id, sources, ask=not yes)
        _read(target.core, sources, tally)
        finish_with_progress(target.core)
    _print(tally.report(), as_json)


def _read(core: Core, sources: Sequence[Source], tally: Tally) -> None:
    with progress("Reading", None, "turns") as bar:
        for number, source in enumerate(sources, 1):
            bar.set_postfix_str(f"file {number} of {len(sources)}", refresh=False)
            for _ in FileImport(core, source, tally).steps(retry=True):
                bar.update(tally.turns.total() - bar.n)


def _remove_earlier_import(core: Core, user_id: str, sources: Sequence[Source], ask: bool) -> None:
    sessions = replacing.sessions_to_replace(core, user_id, sources)
    if sessions:
        tell("These go, with any turn that the files no longer hold:")
    for session in sessions:
        name = f"{session.id} {session.title or ''}" if session.id else "a forgotten session"
        tell(f"  {one_line(name, 100)} ({counted(session.turns, 'turn')})")
    if sessions and ask and not agrees(f"Replace {counted(len(sessions), 'session')}?"):
        raise EpisodeStoreError("nothing was replaced; answer y, or pass --yes")
    replacing.remove(core, sessions, sources)


def _print(report: IngestReport, as_json: bool) -> None:
    if as_json:
        echo_json(report)
    else:
        _tell_notes("Note", report.notes)
        _tell_notes("Skipped", report.skipped)
        counts = {name: vars(getattr(report, name)) for name in ("files", "conversations", "turns")}
        echo_table(["", *counts["files"]], [[name, *row.values()] for name, row in counts.items()])
    if len(report.errors) == 1:
        raise EpisodeStoreError(str(report.errors[0]))
    for error in report.errors:
        tell(one_line(f"Failed: {error}"))
    if report.errors:
        raise EpisodeStoreError(f"{len(report.errors)} files or conversations could not be read")


def _tell_notes(label: str, notes: Sequence[FileNote]) -> None:
    by_reason: dict[str, list[FileNote]] = {}
    for note in notes:
        by_reason.setdefault(note.reason, []).append(note)
    for reason, alike in by_reason.items():
        for note in alike[:MOST_PATHS_A_REASON]:
            tell(one_line(f"{label}: {note}"))
        if more := alike[MOST_PATHS_A_REASON:]:
            tell(one_line(f"{label}: {counted(len(more), 'more file')}: {reason}"))
