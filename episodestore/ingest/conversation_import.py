"""Add one file's conversations to the store, as far as they are new."""

from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import PureWindowsPath

import apsw

from episodestore.basics.arguments import encodable
from episodestore.basics.conversations import Conversation, Message
from episodestore.core import Core
from episodestore.ingest import appending, kinds, overlooked, restoring
from episodestore.ingest.identity import copies, forks, ids, matching, recutting
from episodestore.ingest.identity.ids import Changes
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from episodestore.ingest.threads import Outcome, Thread, Threads
from episodestore.readers.interface import PassedOver
from episodestore.records import FileNote
from episodestore.storage import known_turns, sessions
from episodestore.storage.digests import digest
from episodestore.storage.sessions import TitleRank
from episodestore.storage.sources import readings

KEPT_APART = "conversations that share turns with a stored one, but were kept whole as another"


class ConversationImport:
    def __init__(
        self,
        core: Core,
        source: OfferedFile,
        tally: Tally,
        user_key: int,
        *,
        old_format: str | None,
    ) -> None:
        self._core = core
        self._source = source
        self._tally = tally
        self._user_key = user_key
        self._old_format = old_format
        self._finder = matching.Finder(user_key, source.name, was_read_before=bool(old_format))
        self.threads = Threads(user_key, source.name)
        self._thread = Thread()
        self._describes_later = False

    def add(
        self, db: apsw.Connection, conversation: Conversation, *, describe_later: bool = False
    ) -> None:
        self._describes_later = describe_later
        thread = self._thread = self.threads.of(db, conversation)
        if self._is_excluded(conversation):
            self._count("skipped", conversation, added=0)
            return
        if is_first_part := not thread.session_key:
            self._find(db, conversation)
        if (
            conversation.exported
            and not thread.session_key
            and not any(copies.of_forgotten(db, self._user_key, conversation.messages))
        ):
            thread.session_key = restoring.restore(
                db, self._user_key, conversation, self._source, self._core
            )
            added = len(conversation.messages)
        else:
            added = self._merge(db, conversation)
        if key := thread.session_key:
            if is_first_part:
                trails = matching.trails_of(self._user_key, conversation.messages)
                readings.note(db, self._finder.path, key, trails[-1] if trails else None)
            self._finder.previous = key
            self.threads.take(key)
            self._tally.session_keys.add(key)
            self._tally.paths_read.add(self._source.name)
        self._count("added" if added else "unchanged", conversation, added)

    def _find(self, db: apsw.Connection, conversation: Conversation) -> None:
        key, is_doubtful = self._finder.find(
            db, conversation, lambda key: self.threads.is_taken(db, key)
        )
        self._thread.session_key = key
        if key:
            self._thread.alignment.is_own_source = self._finder.is_own(db, key, conversation)
        elif reason := self._reason_to_wait(db, conversation):
            raise PassedOver(reason)
        self._tally.doubt(self._source.name, {KEPT_APART: is_doubtful})

    def _reason_to_wait(self, db: apsw.Connection, conversation: Conversation) -> str | None:
        if self._old_format:
            return recutting.reason_to_wait(
                db, self._user_key, self._source.name, self._old_format, conversation
            )
        if self._finder.previous or self._source.may_revive:  # a copy's first conversation decides
            return None
        old = overlooked.original_of(db, self._user_key, self._source)
        if not (old and old.is_forgotten):
            return None
        is_recut = recutting.may_be_recut(old.format, conversation.format)
        copied = copies.of_forgotten(db, self._user_key, conversation.messages)
        return recutting.WAS_FORGOTTEN if is_recut or any(copied) else None

    def _merge(self, db: apsw.Connection, conversation: Conversation) -> int:
        thread = self._thread
        messages = conversation.messages
        if conversation.may_copy_history:
            messages = [each for each in messages if not self._is_copy(db, each)]
        changes = thread.alignment.compare(db, thread.session_key, messages)
        if not self._source.may_revive:
            forks.withhold_forgotten(db, self._user_key, thread.session_key, changes)
        self._tally.doubt(self._source.name, changes.doubts)
        copied = copies.of_forgotten(db, self._user_key, changes.new)
        are_forgotten = [is_copy or n in changes.withheld for n, is_copy in enumerate(copied)]
        added = are_forgotten.count(False)
        if changes.new and not thread.session_key:
            origin = digest(conversation.id) if conversation.id else None
            thread.session_key = sessions.create_tombstone(db, self._user_key, origin)
        if not (key := thread.session_key):
            return 0
        if added:
            sessions.revive(db, key, conversation.id or encodable(self._source.path.stem))
        if added == len(changes.new):
            self._entitle(db, key, conversation)
        self._describe(db, key, conversation, has_news=bool(added))
        self._write(db, key, conversation, changes, are_forgotten)
        return added + len(changes.grown)

    def _write(
        self,
        db: apsw.Connection,
        key: int,
        conversation: Conversation,
        changes: Changes,
        are_forgotten: list[bool],
    ) -> None:
        for position, message in changes.grown_forgotten.items():
            known_turns.follow_growth(db, key, position, message)
        for position, message in changes.grown.items():
            if not known_turns.was_replaced(db, key, message):
                appending.extend_turn(db, key, position, message)
        known_turns.mark_coming(db, key, changes.new, changes.late)
        pairs = zip(are_forgotten, changes.new, strict=True)
        for is_forgotten, group in groupby(pairs, lambda pair: pair[0]):
            run = [message for _, message in group]
            if is_forgotten:
                known_turns.append_forgotten(db, key, run)
            elif conversation.exported:
                restoring.append_newer(db, key, conversation, run, self._core)
            else:
                limits = self._core.settings.episodes
                appending.append_turns(db, key, run, limits, describe_later=self._describes_later)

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
        kinds.settle(db, key, conversation, self._source.name)
        if has_news or not stored.source:
            parent_id, original = conversation.parent_id, self._thread.copied_from
            if not parent_id and original and sessions.exists(db, original):
                parent_id = sessions.row(db, original).id
            sessions.set_source(db, key, self._source.name, parent_id)

    def _is_copy(self, db: apsw.Connection, message: Message) -> bool:
        """Whether a fork or a resumed session repeats this message from another session."""
        if not ids.has_unique_id(message):
            return False
        holder = known_turns.session_holding(db, self._user_key, message)
        if holder in (None, self._thread.session_key):
            return False
        self._thread.copied_from = holder
        return True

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


def _folder_name(conversation: Conversation) -> str | None:
    """Of an agent's working folder."""
    folder = conversation.metadata.get("cwd") if conversation.may_copy_history else None
    return PureWindowsPath(str(folder or "")).name or None
