"""The one object that opens the file and leads to everything else."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, Unpack

from episodestore.basics import arguments
from episodestore.basics.times import TimeLike
from episodestore.config.loading import Config, PathLike, load_settings
from episodestore.core import Core
from episodestore.embedding.custom import EmbeddingModel
from episodestore.errors import InvalidInputError
from episodestore.features import operator_sql
from episodestore.features.exporting import Format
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
from episodestore.search import Filters, SearchOptions
from episodestore.search.listing import Order
from episodestore.storage import lookup, users
from episodestore.user_store import Metadata, UserStore


class EpisodeStore:
    """A memory of conversations in one SQLite file. It is safe to share among threads.

    `user_id=None` means the configured default user, and never all users. With no `path`, it
    opens or makes the same file that the command line uses. As a context manager, it closes itself.
    An `embedder` takes the place of the model that the settings name.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        config: Config = None,
        embedder: EmbeddingModel | None = None,
    ) -> None:
        self._core = Core(load_settings(config, path), embedder=embedder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file."""
        self._core.close()

    def for_user(self, user_id: str) -> UserStore:
        """The same calls, bound to one user."""
        return self._of(arguments.identifier(user_id, "user_id"))

    def add_episode(
        self,
        session_id: str,
        turns: Iterable[Any],
        metadata: Metadata | None = None,
        *,
        user_id: str | None = None,
        project: str | None = None,
        wait: bool = True,
    ) -> Episode:
        """Store the turns as exactly one episode.

        `metadata` is the episode's. Its `topic`, `summary` and `sentiment` replace those that the
        store would work out.
        """
        return self._of(user_id).add_episode(
            session_id, turns, metadata, project=project, wait=wait
        )

    def add_turns(
        self,
        session_id: str,
        turns: Iterable[Any],
        *,
        user_id: str | None = None,
        project: str | None = None,
        title: str | None = None,
        metadata: Metadata | None = None,
        wait: bool = True,
    ) -> list[Episode]:
        """Append turns and cut them by topic. Returns the episodes that it touched, in order.

        `project`, `title` and `metadata` are the session's. With `wait=False` it returns once the
        text is committed, and a thread embeds and cuts it.
        """
        user = self._of(user_id)
        return user.add_turns(
            session_id, turns, project=project, title=title, metadata=metadata, wait=wait
        )

    def add_messages(
        self,
        session_id: str,
        messages: Iterable[Any],
        *,
        user_id: str | None = None,
        project: str | None = None,
        title: str | None = None,
        metadata: Metadata | None = None,
        wait: bool = True,
    ) -> list[Turn]:
        """Append a framework's messages whole, one turn for each. Returns those turns.

        Calls to tools, their results and reasoning are kept too. The rest is as in `add_turns`.
        """
        return self._of(user_id).add_messages(
            session_id, messages, project=project, title=title, metadata=metadata, wait=wait
        )

    def replace_turn(
        self,
        session_id: str,
        turn_id: str | Turn,
        content: Any,
        *,
        user_id: str | None = None,
        metadata: Metadata | None = None,
        wait: bool = True,
    ) -> Turn:
        """Give a turn other content. The next erasure rids the file's bytes of the old.

        `content` is text, a list of parts, or a whole message. `metadata` replaces the turn's.
        """
        user = self._of(user_id)
        return user.replace_turn(session_id, turn_id, content, metadata=metadata, wait=wait)

    def remove_turns(
        self, session_id: str, turn_ids: Iterable[str | Turn], *, user_id: str | None = None
    ) -> Forgotten:
        """Forget these turns, as `forget` does with `erase=False`."""
        return self._of(user_id).remove_turns(session_id, turn_ids)

    def update_episode(
        self,
        episode_id: str,
        *,
        user_id: str | None = None,
        metadata: Metadata | None = None,
        remove: Iterable[str] = (),
    ) -> Episode:
        """Merge `metadata` in, key by key, and take out the keys in `remove`."""
        return self._of(user_id).update_episode(episode_id, metadata=metadata, remove=remove)

    def update_session(
        self,
        session_id: str,
        *,
        user_id: str | None = None,
        project: str | None = None,
        title: str | None = None,
        metadata: Metadata | None = None,
    ) -> Session:
        """Set what is given. `""` clears the project or the title.

        `metadata` is merged in key by key, and None in it is a value like any other.
        """
        user = self._of(user_id)
        return user.update_session(session_id, project=project, title=title, metadata=metadata)

    def ingest(
        self, path: PathLike, *, user_id: str | None = None, project: str | None = None
    ) -> IngestReport:
        """Import a file, an archive or a folder. What cannot be read is listed in the report."""
        return self._of(user_id).ingest(path, project=project)

    def get_recent(
        self, user_id: str | None = None, limit: int = 10, **filters: Unpack[Filters]
    ) -> list[Episode]:
        """The episodes with the latest turns, the newest first."""
        return self._of(user_id).get_recent(limit, **filters)

    def get_sessions(
        self,
        user_id: str | None = None,
        *,
        limit: int | None = None,
        after: str | None = None,
        order: Order = "started",
        **filters: Unpack[Filters],
    ) -> list[Session]:
        """The sessions that pass the filters, the newest first.

        `order="active"` goes by their last turns. `after` takes the `cursor` of a page's last one.
        """
        return self._of(user_id).get_sessions(limit=limit, after=after, order=order, **filters)

    def get_session(self, session_id: str, *, user_id: str | None = None) -> Session:
        """One session. Raises `NotFoundError` if the user has no such id."""
        return self._of(user_id).get_session(session_id)

    def get_turns(
        self, session_id: str, *, user_id: str | None = None, last: int | None = None
    ) -> list[Turn]:
        """A session's turns, or its `last` few, in order."""
        return self._of(user_id).get_turns(session_id, last=last)

    def get_messages(
        self, session_id: str, *, user_id: str | None = None, last: int | None = None
    ) -> list[dict[str, Any]]:
        """A session's messages, or at most its `last` few, ready to replay to a model."""
        return self._of(user_id).get_messages(session_id, last=last)

    def get_episode(self, episode_id: str, *, user_id: str | None = None) -> Episode:
        """One episode, with its turns. Raises `NotFoundError` if the user has no such id."""
        return self._of(user_id).get_episode(episode_id)

    def get_episodes(self, session_id: str, *, user_id: str | None = None) -> list[Episode]:
        """A session's episodes, in order."""
        return self._of(user_id).get_episodes(session_id)

    def search(
        self,
        query: str,
        user_id: str | None = None,
        top_k: int = 5,
        **options: Unpack[SearchOptions],
    ) -> SearchResults:
        """Find episodes by meaning and by keyword."""
        return self._of(user_id).search(query, top_k, **options)

    def retrieve(
        self,
        query: str,
        user_id: str | None = None,
        recency_weight: float | None = None,
        top_k: int = 5,
        **options: Unpack[SearchOptions],
    ) -> SearchResults:
        """Find episodes by meaning, by keyword and by recency.

        `recency_weight` runs from 0, pure relevance, to 1, newest first. None means the setting
        `search.recency_weight`.
        """
        return self._of(user_id).retrieve(query, recency_weight, top_k, **options)

    def explain(
        self,
        query: str,
        user_id: str | None = None,
        recency_weight: float | None = None,
        top_k: int = 5,
        **options: Unpack[SearchOptions],
    ) -> str:
        """The SQL by which `retrieve` would rank, for a stock shell with sqlite-vec loaded."""
        return self._of(user_id).explain(query, recency_weight, top_k, **options)

    def export(
        self,
        session_id: str | None = None,
        format: Format = "json",
        *,
        user_id: str | None = None,
        project: str | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        raw: bool = False,
    ) -> str:
        """One session, or all that pass the filters. `raw` lets CSV cells act as formulas.

        With a session and no user, it takes the default user's, else the only one with that id.
        """
        user = self._of(exporting_user(self._core, session_id, user_id))
        return user.export(session_id, format, project=project, since=since, until=until, raw=raw)

    def stats(self, user_id: str | None = None) -> Stats:
        """Counts of the user's sessions, episodes and turns."""
        return self._of(user_id).stats()

    def forget(
        self,
        *,
        user_id: str,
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
        return self._of(user_id).forget(
            session_id=session_id,
            episode_id=episode_id,
            before=before,
            everything=everything,
            project=project,
            erase=erase,
        )

    def forget_expired(self, *, erase: bool = True) -> Forgotten:
        """Forget every user's turns that are older than the setting `forgetting.keep_days`."""
        from episodestore.features import forgetting

        request = forgetting.expired(self._core)
        return forgetting.carry_out(self._core, request, erase_now=arguments.flag(erase, "erase"))

    def erase(self) -> bool:
        """Rid the file's bytes of all that is already forgotten. Returns whether that finished."""
        from episodestore.features import forgetting

        return forgetting.erase(self._core)

    def context(
        self,
        query: str,
        user_id: str | None = None,
        max_tokens: int = 1000,
        **options: Unpack[SearchOptions],
    ) -> str:
        """The best passages, with dates and speakers, ready to go into a prompt."""
        return self._of(user_id).context(query, max_tokens, **options)

    def digest(
        self,
        user_id: str | None = None,
        *,
        file: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> Digest:
        """What was worked on, by project. With `file`, the tasks that changed that file.

        It holds the latest `limit` tasks: by default 30, or 500 with `since` or `file`.
        """
        return self._of(user_id).digest(file=file, limit=limit, **filters)

    def checkpoint(
        self,
        session_id: str,
        *,
        user_id: str | None = None,
        checkpoint_type: str = "manual",
        quality_score: float | None = None,
        note: str | None = None,
    ) -> Episode:
        """Store a checkpoint record, as an episode that search finds."""
        return self._of(user_id).checkpoint(
            session_id, checkpoint_type=checkpoint_type, quality_score=quality_score, note=note
        )

    def end_session(self, session_id: str, *, user_id: str | None = None) -> Session:
        """Close the session's last episode, and set its `ended_at`."""
        return self._of(user_id).end_session(session_id)

    def topics(self, user_id: str | None = None) -> list[Topic]:
        """Group episodes by theme, across sessions. Needs the `topics` extra."""
        return self._of(user_id).topics()

    def related(
        self, episode_id: str, *, user_id: str | None = None, top_k: int = 5
    ) -> list[SearchResult]:
        """The episodes of other sessions that are closest in meaning to this one."""
        return self._of(user_id).related(episode_id, top_k=top_k)

    def changes(
        self, user_id: str | None = None, after: str | None = None, *, follow: bool = False
    ) -> Iterator[Change]:
        """Changes in commit order. With no cursor, it begins with every present episode."""
        return self._of(user_id).changes(after, follow=follow)

    def reindex(self) -> None:
        """Move the file to this store's model if it has another's, and embed all that is pending.

        Raises `ModelError` if the model fails. The next call carries on.
        """
        from episodestore.features.maintenance.reindexing import Reindex

        Reindex(self._core).run()

    def users(self) -> list[str]:
        """Everybody who has a session in the file."""
        with self._core.database.reading() as db:
            return users.with_sessions(db)

    def sql(
        self, statement: str, params: Sequence[Any] | Mapping[str, Any] = ()
    ) -> list[dict[str, Any]]:
        """Run read-only SQL over every user's rows, with `search(…)`, `embed(…)` and sqlite-vec."""
        columns, rows = operator_sql.run(self._core, statement, params)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def _of(self, user_id: str | None) -> UserStore:
        return UserStore(self._core, self._core.settings.user(user_id))


def exporting_user(core: Core, session_id: str | None, user_id: str | None) -> str:
    """The one exception to isolation: a session that only one user has needs no user named."""
    user = core.settings.user(user_id)
    if user_id is not None or session_id is None:
        return user
    with core.database.reading() as db:
        owners = lookup.owners_of_session(db, arguments.identifier(session_id, "session_id"))
    if user in owners or not owners:
        return user
    if len(owners) > 1:
        raise InvalidInputError(f"several users have a session {session_id!r}: name the user")
    return owners[0]
