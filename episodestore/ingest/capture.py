"""Read the transcripts that hooks have told us of: in the hook itself, and whoever comes after."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import apsw

from episodestore import readers
from episodestore.basics.conversations import Conversation
from episodestore.basics.times import from_ms, now, to_iso, to_ms
from episodestore.core import Core
from episodestore.errors import UnreadableError
from episodestore.ingest import hook_notes
from episodestore.ingest.file_import import FileImport, read_options
from episodestore.ingest.sources import OfferedFile, signature_of
from episodestore.ingest.tally import Tally
from episodestore.readers.interface import PassedOver
from episodestore.readers.projects import project_of
from episodestore.storage import sessions
from episodestore.storage.sources import files, hooked_transcripts
from episodestore.storage.sources.hooked_transcripts import Transcript

# An agent may write its transcript after its hook has run. We look again for this long.
LAG_MS = 10 * 60_000
MISSING = "missing"
# These agents keep a session's title or project in files near its transcript.
AGENT_HOMES = (".codex", ".gemini")


def catch_up(core: Core) -> Iterator[None]:
    """Store the text that hooks had no time for. Yields after each commit, and may stop there."""
    if not core.settings.capture.enable_conversation_storage:
        return
    if take_in_notes(core):
        yield
    with core.database.reading() as db:
        waiting = hooked_transcripts.due(db)
    for transcript in waiting:
        if _signature(transcript) != transcript.seen:
            yield from capture(core, transcript, Tally())
        elif not _may_lag(transcript):
            with core.database.writing() as db:
                hooked_transcripts.mark_read(db, transcript, transcript.seen or "", still_due=False)
            yield


def hook_faults(core: Core) -> list[str]:
    """The hook's failures, in words. Each goes once a later capture has succeeded."""
    with core.database.reading() as db:
        faults = hooked_transcripts.faults(db)
    unfiled = hook_notes.waiting(core.database.path).values()
    faults += [(call.at, "", call.fault) for call in unfiled if call.fault]
    return [
        f"the hook failed at {to_iso(from_ms(at))}{path and f' on {path}'}: {cause}"
        for at, path, cause in faults
    ]


def take_in_notes(core: Core) -> bool:
    """Returns whether there were any."""
    if left := hook_notes.waiting(core.database.path):
        with core.database.writing() as db:
            for call in left.values():
                hooked_transcripts.record(db, call)
        for note in left:
            note.unlink(missing_ok=True)
    return bool(left)


def capture(
    core: Core, transcript: Transcript, tally: Tally, *, however_short: bool = False
) -> Iterator[None]:
    """Store what is new in one transcript, in short steps."""
    seen, still_due = _signature(transcript), _may_lag(transcript)
    path = Path(transcript.path)
    home = next((folder for folder in path.parents if folder.name in AGENT_HOMES), None)
    source = OfferedFile(path, transcript.user_id, root=home)
    if seen != MISSING and (however_short or _is_long_enough(core, source)):
        steps = FileImport(core, source, tally, in_short_steps=True).steps(retry=True)
        for number, _ in enumerate(steps):
            if number == 0 and transcript.ended:  # the rest may have to wait a long time
                with core.database.writing() as db:
                    hooked_transcripts.end_session(db, transcript, is_read=False)
            yield
    with core.database.writing() as db:
        _note_outcome(db, transcript, seen, tally)
        _fill_project(db, transcript)
        hooked_transcripts.end_session(db, transcript, is_read=True)
        hooked_transcripts.mark_read(db, transcript, seen, still_due=still_due)
    yield


def _is_long_enough(core: Core, source: OfferedFile) -> bool:
    """Nothing is recorded of a short conversation, so one that grows is read from its start."""
    lacking = core.settings.capture.conversation_storage_min_length
    with core.reading_as(source.user_id) as (db, user_key):
        if not lacking or files.get(db, user_key, source.name).format:
            return True
    options = read_options(core.settings, source.root, in_short_steps=True)
    with suppress(UnreadableError, PassedOver):  # the import then says what is wrong
        for finding in readers.read(source.path, options):
            if isinstance(finding, Conversation):
                lacking -= sum(len(m.content) for m in finding.messages if m.role != "tool")
                if lacking <= 0:
                    return True
        return False
    return True


def _note_outcome(db: apsw.Connection, transcript: Transcript, seen: str, tally: Tally) -> None:
    if tally.errors:
        hooked_transcripts.put_fault(
            db, transcript.user_key, transcript.path, tally.errors[0].reason
        )
    elif seen != MISSING:
        hooked_transcripts.clear_faults(db, transcript)
    elif not transcript.ended:  # a session that ends before its first prompt has no file
        hooked_transcripts.put_fault(
            db, transcript.user_key, transcript.path, "there is no such file"
        )


def _fill_project(db: apsw.Connection, transcript: Transcript) -> None:
    key = hooked_transcripts.session_of(db, transcript)
    if key and not sessions.row(db, key).project:
        sessions.set_project(db, key, project_of(transcript.folder))


def _may_lag(transcript: Transcript) -> bool:
    return to_ms(now()) < transcript.heard_at + LAG_MS


def _signature(transcript: Transcript) -> str:
    try:
        return signature_of(Path(transcript.path))
    except OSError:
        return MISSING
