"""What was worked on: each task with its outcome, from the stored text alone and with no model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

import apsw

from episodestore.basics import arguments
from episodestore.basics.reach import EVERYTHING, Reach
from episodestore.basics.times import from_ms, to_ms
from episodestore.core import Core
from episodestore.features.digest import edits, writing
from episodestore.records import Digest, Episode, ProjectDigest, Task
from episodestore.search.listing import newest_keys
from episodestore.search.options import checked_filters
from episodestore.search.scope import Scope
from episodestore.storage import keyword_text, lookup
from episodestore.storage.queries import work
from episodestore.text.describing import task_of
from episodestore.text.describing.loose_ends import left_open

__all__ = ["brief", "digest", "task_at"]

TASKS_WITH_NO_PERIOD, TASKS_IN_A_PERIOD = 30, 500
TOKENS_A_TASK = 50
MOST_TASKS_IN_A_BRIEF = 40
ALL = -1  # as a LIMIT


def digest(
    core: Core,
    user_id: str,
    file: object,
    limit: object,
    filters: Mapping[str, Any],
    reach: Reach = EVERYTHING,
) -> Digest:
    wanted = checked_filters(core.settings, filters)
    name = None if file is None else _file_name(file)
    if limit is None:
        limit = TASKS_IN_A_PERIOD if name or filters.get("since") else TASKS_WITH_NO_PERIOD
    count = arguments.whole_number(limit, "limit")
    with core.reading_as(user_id) as (db, user_key):
        scope = Scope.of(user_key, wanted | reach.filters)
        found = _changes_to(db, scope, name) if name else _latest_tasks(db, scope, count + 1)
        tasks = list(islice(found, count + 1))
    by_project: dict[str | None, list[Task]] = {}
    for task in tasks[:count]:
        by_project.setdefault(task.project, []).append(task)
    projects = tuple(
        ProjectDigest(project, tuple(sorted(own, key=lambda task: task.at, reverse=True)[::-1]))
        for project, own in sorted(by_project.items(), key=lambda pair: pair[0] is None)
    )
    has_earlier = len(tasks) > count
    markdown = writing.review(projects, name, has_earlier, core.settings.store.zone)
    return Digest(projects, has_earlier, markdown)


def brief(
    core: Core,
    user_id: str,
    project: str,
    max_tokens: int,
    reach: Reach = EVERYTHING,
    exclude_session: str | None = None,
) -> str:
    """Where a project stands, quoted for a model. Empty if nothing is known, or nothing fits."""
    wanted = checked_filters(
        core.settings, {"project": project, "exclude_session": exclude_session}
    )
    count = min(1 + max_tokens // TOKENS_A_TASK, MOST_TASKS_IN_A_BRIEF)
    with core.reading_as(user_id) as (db, user_key):
        scope = Scope.of(user_key, wanted | reach.filters)
        tasks = list(islice(_latest_tasks(db, scope, count), count))
        key = work.latest_checkpoint(db, user_key, project, reach)
        checkpoint = lookup.episode(db, key) if key else None
    return writing.brief(project, tasks, checkpoint, max_tokens, core.settings.store.zone)


def task_at(db: apsw.Connection, user_key: int, episode_key: int) -> Task | None:
    """None for an episode that is no task."""
    return _task(db, episode_key, Scope.of(user_key, {}))


def _file_name(file: object) -> str:
    name = arguments.identifier(file, "file").replace("\\", "/").removeprefix("./")
    if not any(map(str.isalnum, name.rpartition("/")[2])):
        raise arguments.wrong("file", "a file's name or path", file)
    return name


def _latest_tasks(db: apsw.Connection, scope: Scope, expected: int) -> Iterator[Task]:
    """The newest first. Some episodes are no tasks, so it may have to look further back."""
    seen, limit = 0, 2 * expected
    while keys := newest_keys(db, scope, limit)[seen:]:
        yield from filter(None, (_task(db, key, scope) for key in keys))
        if (seen := seen + len(keys)) < limit:
            return
        limit *= 4


def _changes_to(db: apsw.Connection, scope: Scope, name: str) -> Iterator[Task]:
    """The newest first, each at the time of its last change to the file."""
    last_part = name.rpartition("/")[2]
    phrase = '"' + keyword_text.indexable(last_part).replace('"', '""') + '"'
    keys = [key for (key,) in scope.matching(phrase, ALL).rows(db)]
    seen = set()
    for key, at, text in work.calls_naming(db, keys, last_part):
        if key not in seen and _in_period(scope, at) and edits.changes(text, name):
            seen.add(key)
            if task := _task(db, key, scope):
                yield replace(task, at=from_ms(at))


def _in_period(scope: Scope, at: int) -> bool:
    return bool(scope.values.get("since", at) <= at < scope.values.get("until", at + 1))


def _task(db: apsw.Connection, key: int, scope: Scope) -> Task | None:
    standing = work.standing(db, key)
    if standing.is_checkpoint:
        return None
    episode = lookup.episode(db, key)
    found = task_of(episode.turns)
    request, outcome = (found.request, _settled(found.outcome)) if found else ("", episode.summary)
    is_work = standing.kind == "agent" or any(turn.role == "tool" for turn in episode.turns)
    may_be_open = standing.is_last and (is_work or (found and episode.project))
    return Task(
        episode_id=episode.id,
        session_id=episode.session_id,
        project=episode.project,
        at=_time_of(episode, scope),
        topic=episode.topic,
        request=request,
        outcome=episode.summary if _has_own_summary(episode, standing) else outcome,
        left_open=left_open(episode.turns) if may_be_open else "",
        files=edits.files_changed(episode.turns),
    )


def _settled(outcome: str) -> str:
    """Where the agent first asked something back, only what came of it is an outcome."""
    first, _, later = outcome.partition(" Later: ")
    return later if later and re.search(r"\?(?: |$)", first) else outcome


def _time_of(episode: Episode, scope: Scope) -> datetime:
    """Its last turn's, within the period that was asked for."""
    return max(t.timestamp for t in episode.turns if _in_period(scope, to_ms(t.timestamp)))


def _has_own_summary(episode: Episode, standing: work.Standing) -> bool:
    """One that a caller or an LLM wrote."""
    return bool(standing.llm_summary or episode.metadata.get("summary"))
