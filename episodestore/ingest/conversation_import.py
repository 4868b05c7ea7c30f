"""Add one file's conversations to the store, as far as they are new."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import PureWindowsPath
from typing import Any, Literal

import apsw

from episodestore.basics.arguments import LONGEST_ID, encodable, json_object
from episodestore.basics.conversations import Conversation, Message
from episodestore.core import Core
from episodestore.ingest import appending, restoring
from episodestore.ingest.identity import matching, rereading
from episodestore.ingest.identity.alignment import Alignment
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from episodestore.records import FileNote
from episodestore.storage import known_turns, sessions
from episodestore.storage.digests import digest
from episodestore.storage.sessions import TitleRank
from episodestore.text.cleaning import Cleaner

Outcome = Literal["added", "unchanged", "skipped"]


@dataclass
class Thread:
    """The conversation being read, which may come in several parts."""

    session_key: int | None = None
    alignment: Alignment = field(default_factory=Alignment)
    excluded: bool = False
    copied_from: int | None = None
    counted_as: Outcome | None = None


class ConversationImport:
    def __init__(self, core: Core, source: OfferedFile, tally: Tally) -> None:
        self._core = core
        self._source = source
        self._tally = tally
        self._thread = Thread()
        self._taken: set[int] = set()
        self._taken_before = 0  # the newest session that an earlier reading of this file took

    def state(self) -> dict[str, Any]:
        """What `resume` needs, in order to carry on from here in a later reading."""
        return {
            "session": self._thread.session_key,
            "position": self._thread.alignment.following,
            "excluded": self._thread.excluded,
            "copied_from": self._thread.copied_from,
            "taken": max([self._taken_before, *self._taken]),
        }

    def resume(self, state: dict[str, Any]) -> None:
        alignment = Alignment(start=state["position"], following=state["position"])
        self._thread = Thread(
            state["session"], alignment, state["excluded"], state.get("copied_from")
        )
        self._taken_before = state["taken"]

    def add(self, db: apsw.Connection, user_key: int, conversation: Conversation) -> None:
        if not conversation.continues:
            self._thread = Thread()
        thread = self._thread
        if self._is_excluded(conversation):
            self._count("skipped", conversation, added=0)
            return
        if thread.session_key and not sessions.exists(db, thread.session_key):
            thread = self._thread = Thread()  # it was replaced since the bookmark was made
        thread.session_key = thread.session_key or matching.find_session(
            db, user_key, conversation, self._source.name, lambda key: self._is_taken(db, key)
        )
        if (
            conversation.exported
            and not thread.session_key
            and not any(known_turns.was_forgotten(db, user_key, m) for m in conversation.messages)
        ):
            thread.session_key = restoring.restore(
                db, user_key, conversation, self._source, self._core
            )
            added = len(conversation.messages)
        else:
            added = self._merge(db, user_key, conversation)
        if thread.session_key:
            self._taken.add(thread.session_key)
            self._tally.session_keys.add(thread.session_key)
            self._tally.paths_read.add(self._source.name)
        self._count("added" if added else "unchanged", conversation, added)

    def _merge(self, db: apsw.Connection, user_key: int, conversation: Conversation) -> int:
        thread = self._thread
        messages = conversation.messages
        if conversation.may_copy_history:
            messages = [each for each in messages if not self._is_copy(db, user_key, each)]
        source = thread.session_key and sessions.row(db, thread.session_key).source
        thread.alignment.is_own_source = source == self._source.name
        changes = thread.alignment.compare(db, thread.session_key, messages)
        # A copy under another id, or in another format, must not bring forgotten turns back.
        runs = [
            (is_forgotten, list(run))
            for is_forgotten, run in groupby(
                changes.new, lambda message: rereading.was_forgotten(db, user_key, message)
            )
        ]
        added = sum(len(run) for is_forgotten, run in runs if not is_forgotten)
        if runs and not thread.session_key:
            origin = digest(conversation.id) if conversation.id else None
            thread.session_key = sessions.create_tombstone(db, user_key, origin)
        if not (key := thread.session_key):
            return 0
        if added:
            sessions.revive(db, key, conversation.id or encodable(self._source.path.stem))
        if added == len(changes.new):
            self._entitle(db, key, conversation)
        self._describe(db, key, conversation, has_news=bool(added))
        for position, message in changes.grown_forgotten.items():
            known_turns.follow_growth(db, key, position, message)
        for position, message in changes.grown.items():
            appending.extend_turn(db, key, position, message)
        for is_forgotten, run in runs:
            if is_forgotten:
                known_turns.append_forgotten(db, key, run)
            elif conversation.exported:
                restoring.append_newer(db, key, conversation, run, self._core)
            else:
                appending.append_turns(db, key, run, self._core.settings.episodes)
        return added + len(changes.grown)

    def _entitle(self, db: apsw.Connection, key: int, conversation: Conversation) -> None:
        """A title may repeat words that were forgotten, here or in the session that was forked."""
        user_key, related = sessions.row(db, key).user_key, [key, self._thread.copied_from]
        if conversation.parent_id:  # a thread is titled by a turn of its channel
            related += sessions.with_origin(db, user_key, conversation.parent_id)
        if self._thread.copied_from:  # a fork of a fork opens with the turns of a third session
            related += (
                known_turns.session_holding(db, user_key, message)
                for message in conversation.messages[:1]
            )
        if any(known_turns.has_forgotten_turns(db, each) for each in filter(None, related)):
            return
        if sessions.row(db, key).id is None:
            return
        if conversation.title:
            sessions.set_title(db, key, conversation.title, TitleRank.SOURCE)
        elif conversation.fallback_title:
            sessions.set_title(db, key, conversation.fallback_title, TitleRank.STAND_IN)

    def _describe(
        self, db: apsw.Connection, key: int, conversation: Conversation, *, has_news: bool
    ) -> None:
        stored = sessions.row(db, key)
        if stored.id is None:
            return
        # Format 1 named a project after the working folder, even where that was a worktree.
        is_outdated = conversation.project and stored.project == _folder_name(conversation)
        kept = None if is_outdated else stored.project
        sessions.set_project(db, key, kept or conversation.project or self._source.project)
        sessions.fill_metadata(db, key, conversation.metadata)
        if has_news or not stored.source:
            parent_id, original = conversation.parent_id, self._thread.copied_from
            if not parent_id and original and sessions.exists(db, original):
                parent_id = sessions.row(db, original).id
            sessions.set_source(db, key, self._source.name, parent_id)

    def _is_copy(self, db: apsw.Connection, user_key: int, message: Message) -> bool:
        """Whether a fork or a resumed session repeats this message from another session."""
        if not matching.has_unique_id(message):
            return False
        holder = known_turns.session_holding(db, user_key, message)
        if holder in (None, self._thread.session_key):
            return False
        self._thread.copied_from = holder
        return True

    def _is_taken(self, db: apsw.Connection, key: int) -> bool:
        if key <= self._taken_before and sessions.row(db, key).source == self._source.name:
            return True
        return key in self._taken

    def _is_excluded(self, conversation: Conversation) -> bool:
        names = (conversation.project or self._source.project, _folder_name(conversation))
        for pattern in self._core.settings.ingest.exclude_projects:
            if any(name and fnmatchcase(name, pattern) for name in names):
                reason = f"ingest.exclude_projects has {pattern!r}"
                self._tally.skipped.append(FileNote(self._source.name, reason))
                self._thread.excluded = True
        return self._thread.excluded

    def _count(self, outcome: Outcome, part: Conversation, added: int) -> None:
        rest = "skipped" if outcome == "skipped" else "unchanged"
        self._tally.turns.update({"added": added, rest: len(part.messages) - added})
        earlier = self._thread.counted_as
        if earlier != "added" and (part.messages or earlier):
            self._tally.conversations.subtract([earlier] if earlier else [])
            self._tally.conversations[outcome] += 1
            self._thread.counted_as = outcome


def prepare(
    conversation: Conversation, cleaner: Cleaner, undated: datetime, tell: Callable[[str], None]
) -> Conversation:
    """Clean, date and check it, outside any transaction.

    `undated` is the time of the first message, if nothing else gives it one.
    """
    messages = []
    at = conversation.started_at or next(
        (message.timestamp for message in conversation.messages if message.timestamp), undated
    )
    for message in conversation.messages:
        at = message.timestamp or at
        is_dated = bool(message.timestamp) and not conversation.has_relative_times
        messages.append(cleaner.message(replace(message, timestamp=at, is_dated=is_dated), tell))
    return replace(
        conversation,
        messages=[message for message in messages if not message.is_empty],
        id=_usable_id(conversation.id),
        parent_id=_usable_id(conversation.parent_id),
        title=conversation.title and cleaner.text(conversation.title),
        fallback_title=conversation.fallback_title and cleaner.text(conversation.fallback_title),
        project=conversation.project and cleaner.text(conversation.project),
        metadata=cleaner.metadata(json_object(conversation.metadata, "its metadata")),
    )


def _folder_name(conversation: Conversation) -> str | None:
    """Of an agent's working folder."""
    folder = conversation.metadata.get("cwd") if conversation.may_copy_history else None
    return PureWindowsPath(str(folder or "")).name or None


def _usable_id(source_id: str | None) -> str | None:
    usable = encodable(source_id or "").replace("\0", "\ufffd")
    return usable[:LONGEST_ID] or None
