"""A store bound to one user. Every call of `EpisodeStore` that concerns a user ends up here."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Unpack

from episodestore.basics import arguments
from episodestore.basics.times import TimeLike, now, to_ms
from episodestore.config.loading import PathLike
from episodestore.core import Core
from episodestore.features import exporting
from episodestore.ingest import api, history, importing, pending
from episodestore.ingest.tally import Tally
from episodestore.records import (
    Change,
    Digest,
    Episode,
    Forgotten,
    IngestReport,
    SearchResult,
    SearchResults,
    Session,
    Stats,
    Topic,
    Turn,
)
from episodestore.search import FileIndex, Filters, Search, SearchOptions, listing
from episodestore.storage import lookup

Metadata = Mapping[str, Any]


class UserStore:
    """One user's memory, with no way to name another. Get one from `EpisodeStore.for_user`."""

    def __init__(self, core: Core, user_id: str) -> None:
        self._core = core
        self._user_id = user_id

    @property
    def user_id(self) -> str:
        """The user that it is bound to."""
        return self._user_id

    def add_episode(
        self,
        session_id: str,
        turns: Iterable[Any],
        metadata: Metadata | None = None,
        *,
        project: str | None = None,
        wait: bool = True,
    ) -> Episode:
        """Store the turns as exactly one episode. `metadata` is the episode's."""
        change = api.SessionChange.checked(self._core, self._user_id, session_id, project)
        return api.add_episode(self._core, change, turns, metadata, arguments.flag(wait, "wait"))

    def add_turns(
        self,
        session_id: str,
        turns: Iterable[Any],
        *,
        project: str | None = None,
        title: str | None = None,
        metadata: Metadata | None = None,
        wait: bool = True,
    ) -> list[Episode]:
        """Append turns and cut them by topic. Returns the episodes that it touched, in order."""
        change = api.SessionChange.checked(
            self._core, self._user_id, session_id, project, title, metadata
        )
        return api.add_turns(self._core, change, turns, arguments.flag(wait, "wait"))

    def add_messages(
        self,
        session_id: str,
        messages: Iterable[Any],
        *,
        project: str | None = None,
        title: str | None = None,
        metadata: Metadata | None = None,
        wait: bool = True,
    ) -> list[Turn]:
        """Append a framework's messages whole, one turn for each. Returns those turns."""
        change = api.SessionChange.checked(
            self._core, self._user_id, session_id, project, title, metadata
        )
        return history.add_messages(self._core, change, messages, arguments.flag(wait, "wait"))

    def replace_turn(
        self,
        session_id: str,
        turn_id: str | Turn,
        content: Any,
        *,
        metadata: Metadata | None = None,
        wait: bool = True,
    ) -> Turn:
        """Give a turn other content. The next erasure rids the file's bytes of the old."""
        change = api.SessionChange.checked(self._core, self._user_id, session_id)
        waits = arguments.flag(wait, "wait")
        return history.replace_turn(self._core, change, turn_id, content, metadata, waits)

    def remove_turns(self, session_id: str, turn_ids: Iterable[str | Turn]) -> Forgotten:
        """Forget these turns, as `forget` does with `erase=False`."""
        change = api.SessionChange.checked(self._core, self._user_id, session_id)
        return history.remove_turns(self._core, change, turn_ids)

    def update_episode(
        self, episode_id: str, *, metadata: Metadata | None = None, remove: Iterable[str] = ()
    ) -> Episode:
        """Merge `metadata` in, key by key, and take out the keys in `remove`."""
        return history.update_episode(self._core, self._user_id, episode_id, metadata, remove)

    def update_session(
        self,
        session_id: str,
        *,
        project: str | None = None,
        title: str | None = None,
        metadata: Metadata | None = None,
    ) -> Session:
        """Set what is given. `metadata` is merged in, key by key."""
        change = api.SessionChange.checked(
            self._core, self._user_id, session_id, project, title, metadata
        )
        return api.update_session(self._core, change)

    def ingest(self, path: PathLike, *, project: str | None = None) -> IngestReport:
        """Import a file, an archive or a folder. What cannot be read is listed in the report."""
        project = arguments.optional_text(project, "project")
        tally = Tally()
        sources = importing.find_sources(self._core, path, self._user_id, project, tally)
        importing.import_all(self._core, sources, tally)
        pending.finish_user(self._core, self._user_id)
        return tally.report()

    def get_recent(self, limit: int = 10, **filters: Unpack[Filters]) -> list[Episode]:
        """The episodes with the latest turns, the newest first."""
        return listing.recent(self._core, self._user_id, limit, filters)

    def get_sessions(
        self,
        *,
        limit: int | None = None,
        after: str | None = None,
        order: listing.Order = "started",
        **filters: Unpack[Filters],
    ) -> list[Session]:
        """The sessions that pass the filters, the newest first."""
        return listing.sessions(
            self._core, self._user_id, filters, limit=limit, after=after, order=order
        )

    def get_session(self, session_id: str) -> Session:
        """One session. Raises `NotFoundError` if the user has no such id."""
        session_id = arguments.identifier(session_id, "session_id")
        with self._core.reading_as(self._user_id) as (db, user_key):
            return lookup.session(db, lookup.session_key(db, user_key, session_id))

    def get_turns(self, session_id: str, *, last: int | None = None) -> list[Turn]:
        """A session's turns, or its `last` few, in order."""
        return history.last_turns(self._core, self._user_id, session_id, last)

    def get_messages(self, session_id: str, *, last: int | None = None) -> list[dict[str, Any]]:
        """A session's messages, or at most its `last` few, ready to replay to a model."""
        return history.last_messages(self._core, self._user_id, session_id, last)

    def get_episode(self, episode_id: str) -> Episode:
        """One episode, with its turns. Raises `NotFoundError` if the user has no such id."""
        episode_id = arguments.identifier(episode_id, "episode_id")
        with self._core.reading_as(self._user_id) as (db, user_key):
            return lookup.episode(db, lookup.episode_key(db, user_key, episode_id))

    def get_episodes(self, session_id: str) -> list[Episode]:
        """A session's episodes, in order."""
        session_id = arguments.identifier(session_id, "session_id")
        with self._core.reading_as(self._user_id) as (db, user_key):
            return lookup.episodes_of(db, lookup.session_key(db, user_key, session_id))

    def search(self, query: str, top_k: int = 5, **options: Unpack[SearchOptions]) -> SearchResults:
        """Find episodes by meaning and by keyword."""
        return self.retrieve(query, 0, top_k, **options)

    def retrieve(
        self,
        query: str,
        recency_weight: float | None = None,
        top_k: int = 5,
        **options: Unpack[SearchOptions],
    ) -> SearchResults:
        """Find episodes by meaning, by keyword and by recency."""
        index = FileIndex(self._core, self._user_id)
        return Search(index, self._core.settings, query, recency_weight, top_k, options).results()

    def explain(
        self,
        query: str,
        recency_weight: float | None = None,
        top_k: int = 5,
        **options: Unpack[SearchOptions],
    ) -> str:
        """The SQL by which `retrieve` would rank, for a stock shell with sqlite-vec loaded."""
        index = FileIndex(self._core, self._user_id)
        return Search(index, self._core.settings, query, recency_weight, top_k, options).script()

    def export(
        self,
        session_id: str | None = None,
        format: exporting.Format = "json",
        *,
        project: str | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        raw: bool = False,
    ) -> str:
        """One session, or all that pass the filters. `raw` lets CSV cells act as formulas."""
        choice = exporting.Choice.checked(self._core.settings, session_id, project, since, until)
        return "".join(exporting.export(self._core, self._user_id, choice, format, raw))

    def stats(self) -> Stats:
        """Counts of the user's sessions, episodes and turns."""
        with self._core.reading_as(self._user_id) as (db, user_key):
            return lookup.stats(db, user_key, to_ms(now()))

    def forget(
        self,
        *,
        session_id: str | None = None,
        episode_id: str | None = None,
        before: TimeLike | None = None,
        everything: bool = False,
        project: str | None = None,
        erase: bool = True,
    ) -> Forgotten:
        """Forget a session, an episode, a project, every turn before a time, or everything.

        Give exactly one. `erase=False` hides the turns, and leaves their bytes to a later erasure.
        """
        from episodestore.features import forgetting

        request = forgetting.Request.checked(
            self._core, self._user_id, session_id, episode_id, project, before, everything
        )
        return forgetting.carry_out(self._core, request, erase_now=arguments.flag(erase, "erase"))

    def context(self, query: str, max_tokens: int = 1000, **options: Unpack[SearchOptions]) -> str:
        """The best passages, with dates and speakers, ready to go into a prompt."""
        from episodestore.features import context

        return context.build(self._core, self._user_id, query, max_tokens, options)

    def digest(
        self, *, file: str | None = None, limit: int | None = None, **filters: Unpack[Filters]
    ) -> Digest:
        """What was worked on, by project. With `file`, the tasks that changed that file."""
        from episodestore.features import digest

        return digest.digest(self._core, self._user_id, file, limit, filters)

    def checkpoint(
        self,
        session_id: str,
        *,
        checkpoint_type: str = "manual",
        quality_score: float | None = None,
        note: str | None = None,
    ) -> Episode:
        """Store a checkpoint record, as an episode that search finds."""
        from episodestore.features import checkpoints

        return checkpoints.checkpoint(
            self._core, self._user_id, session_id, checkpoint_type, quality_score, note
        )

    def end_session(self, session_id: str) -> Session:
        """Close the session's last episode, and set its `ended_at`."""
        change = api.SessionChange.checked(self._core, self._user_id, session_id)
        return api.end_session(self._core, change)

    def topics(self) -> list[Topic]:
        """Group episodes by theme, across sessions. Needs the `topics` extra."""
        from episodestore.features import topics

        return topics.discover(self._core, self._user_id)

    def related(self, episode_id: str, *, top_k: int = 5) -> list[SearchResult]:
        """The episodes of other sessions that are closest in meaning to this one."""
        from episodestore.search.related import related

        return related(self._core, self._user_id, episode_id, top_k)

    def changes(self, after: str | None = None, *, follow: bool = False) -> Iterator[Change]:
        """Changes in commit order. With no cursor, it begins with every present episode."""
        from episodestore.features import feed

        return feed.changes(self._core, self._user_id, after, follow)
