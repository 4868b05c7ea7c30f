"""Print what an import did."""

from collections.abc import Sequence

from episodestore.cli.output import counted, echo_json, echo_table, one_line, tell
from episodestore.errors import EpisodeStoreError
from episodestore.records import FileNote, IngestReport

# An export has thousands of pictures, each skipped for the same reason.
MOST_PATHS_A_REASON = 5


def echo_report(report: IngestReport, as_json: bool) -> None:
    if as_json:
        echo_json(report)
    else:
        tell_notes("Note", report.notes)
        tell_notes("Skipped", report.skipped)
        counts = {name: vars(getattr(report, name)) for name in ("files", "conversations", "turns")}
        echo_table(["", *counts["files"]], [[name, *row.values()] for name, row in counts.items()])


def fail_on_errors(report: IngestReport) -> None:
    if len(report.errors) == 1:
        raise EpisodeStoreError(str(report.errors[0]))
    for error in report.errors:
        tell(one_line(f"Failed: {error}"))
    if report.errors:
        raise EpisodeStoreError(f"{len(report.errors)} files or conversations could not be read")


def tell_notes(label: str, notes: Sequence[FileNote]) -> None:
    by_reason: dict[str, list[FileNote]] = {}
    for note in notes:
        by_reason.setdefault(note.reason, []).append(note)
    for reason, alike in by_reason.items():
        for note in alike[:MOST_PATHS_A_REASON]:
            tell(one_line(f"{label}: {note}"))
        if more := alike[MOST_PATHS_A_REASON:]:
            tell(one_line(f"{label}: {counted(len(more), 'more file')}: {reason}"))
