"""What the two storing tools do."""

import json
import os
import secrets
import time
from hashlib import sha256
from pathlib import Path
from typing import Any

from episodestore import readers
from episodestore.agents.mcp.answers import CheckpointStored, Stored
from episodestore.basics import arguments
from episodestore.basics.reach import Reach
from episodestore.basics.times import now, to_ms
from episodestore.core import Core
from episodestore.errors import InvalidInputError
from episodestore.features.checkpoints import Checkpoint, git_branch
from episodestore.features.quoting import label
from episodestore.ingest import capture
from episodestore.ingest.file_import import read_options
from episodestore.ingest.tally import Tally
from episodestore.readers.projects import project_of
from episodestore.storage import sessions, users
from episodestore.storage.sources import hooked_transcripts
from episodestore.storage.sources.hooked_transcripts import Transcript
from episodestore.user_store import UserStore

READING_SECONDS = 5


class Storing:
    def __init__(self, core: Core, user_id: str, reach: Reach, folder: Path | None) -> None:
        """`folder` is where the agent works. One on another machine has none, and no transcript."""
        self._reach = reach
        self._core = core
        self._user_id = user_id
        self._folder = folder
        # Checkpoints with no transcript share a session for each run of the server and project.
        self._run = secrets.token_hex(8)

    def conversation(
        self, content: str, project: str | None, metadata: dict[str, Any] | None
    ) -> Stored:
        details = json.dumps(metadata, ensure_ascii=False, sort_keys=True) if metadata else ""
        self._allow(len(content) + len(details))
        messages = readers.read_text(content, read_options(self._core.settings))
        # The same call on the same day, as after a timeout, names the same session and turns.
        call = [self._core.cleaner.text(content), project, details, now().date().isoformat()]
        session_id = _session_id("conversation", call)
        turns = [
            {"role": m.role, "content": m.content, "name": m.name, "timestamp": m.timestamp}
            | {"id": str(number)}
            for number, m in enumerate(messages)
            if m.content
        ]
        if not turns:
            raise InvalidInputError(
                "content holds nothing new: give the conversation's own text, "
                "and not what this memory has returned"
            )
        store = UserStore(self._core, self._user_id)
        store.add_turns(session_id, turns, project=project or None, metadata=metadata)
        episodes = store.get_episodes(session_id)
        return Stored(
            id=episodes[0].id, session_id=session_id, turns=len(turns), episodes=len(episodes)
        )

    def checkpoint(
        self,
        kind: str,
        score: float | None,
        note: str | None,
        project: str | None,
        ends: bool,
        caller: object,
    ) -> CheckpointStored:
        """Leaves the embedding to the background, since a long transcript takes minutes."""
        self._allow(len(note or ""))
        record = Checkpoint.checked(self._core, kind, score, note)
        project = arguments.optional_text(project, "project") or None
        tally = Tally()
        outcome = "No hook has told of a transcript: pass what was said to store_conversation."
        transcript = self._current_transcript(project, caller) if self._folder else None
        if transcript:
            outcome = self._read(transcript, tally)
        folder = Path(transcript.folder) if transcript and transcript.folder else self._folder
        own_project = project_in(folder)
        project = project or own_project
        branch = git_branch(folder) if folder and project == own_project else None
        with self._core.database.writing() as db:
            key = transcript and hooked_transcripts.session_of(db, transcript)
            if not key:
                name = transcript and transcript.session_id
                name = name or _session_id("checkpoints", [self._run, project])
                key = sessions.ensure(db, users.ensure(db, self._user_id), name)
            sessions.set_project(db, key, sessions.row(db, key).project or project)
            episode = record.append(db, key, branch, self._reach)
            if ends:
                sessions.end(db, key, to_ms(now()))
        facts = episode.metadata
        return CheckpointStored(
            id=episode.id,
            session_id=label(episode.session_id, 200),
            checkpoint_type=record.type,
            project=episode.project and label(episode.project),
            git_branch=facts["git_branch"] and label(str(facts["git_branch"])),
            quality_score=record.quality_score,
            earlier_quality_scores=facts["earlier_quality_scores"],
            new_turns=tally.turns["added"],
            transcript=label(outcome, 300),
            session_ended=ends,
        )

    def _allow(self, characters: int) -> None:
        settings = self._core.settings.capture
        if not settings.enable_conversation_storage:
            raise InvalidInputError(
                "nothing was stored, because the user has turned "
                "capture.enable_conversation_storage off"
            )
        if characters > (most := settings.conversation_storage_max_length):
            raise InvalidInputError(
                f"nothing was stored: {characters} characters are more than the {most} that "
                "capture.conversation_storage_max_length allows. Split it over several calls"
            )

    def _current_transcript(self, project: str | None, caller: object) -> Transcript | None:
        """That of the session that calls, else the one last heard of, from our folder if any is."""
        capture.take_in_notes(self._core)
        with self._core.reading_as(self._user_id) as (db, user_key):
            heard = hooked_transcripts.still_open(db, user_key)
        heard = [each for each in heard if self._reach.has_project(project_of(each.folder))]
        # Claude Code's variable outlives a /clear, but the session that it names has ended then.
        for name in filter(None, (caller, os.environ.get("CLAUDE_CODE_SESSION_ID"))):
            if named := next((each for each in heard if each.session_id == name), None):
                return named
        heard = [each for each in heard if project in (None, project_of(each.folder))]
        here = [each for each in heard if Path(each.folder or "/").resolve() == self._folder]
        return next(iter(here or heard), None)

    def _read(self, transcript: Transcript, tally: Tally) -> str:
        deadline = time.monotonic() + READING_SECONDS
        for _ in capture.capture(self._core, transcript, tally, however_short=True):
            if time.monotonic() > deadline:
                with self._core.database.writing() as db:
                    hooked_transcripts.mark_due(db, transcript)
                return f"New turns from the transcript: {tally.turns['added']}; the rest follows."
        if problems := tally.errors or (not tally.session_keys and tally.skipped):
            return f"The transcript was not stored: {problems[0].reason}."
        return f"New turns from the transcript: {tally.turns['added']}."


def project_in(folder: Path | None) -> str | None:
    return None if folder in (None, Path.home()) else project_of(str(folder))


def _session_id(kind: str, identity: list[str | None]) -> str:
    return f"{kind}-{sha256(json.dumps(identity).encode()).hexdigest()[:16]}"
