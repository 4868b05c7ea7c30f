"""Stores of every size, made from the real text of the scale corpus."""

import json
import shutil
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw
import click

from benchmarks import datasets
from benchmarks.common import CONFIG, delete_store, kept_store
from episodestore import EpisodeStore
from episodestore.config.loading import load_settings
from episodestore.core import Core
from episodestore.ingest import pending
from episodestore.storage import keyword_index, users

SESSIONS = 18_406
START = datetime(2023, 1, 1, tzinfo=UTC)
# The corpus has no times or projects, so sessions are spaced evenly and dealt out in turn.
SPACING = timedelta(hours=1)
NOW = START + SESSIONS * SPACING


def sessions(data: Path, count: int = SESSIONS) -> Iterator[dict[str, Any]]:
    for index, (_, messages) in enumerate(islice(datasets.scale_sessions(data), count)):
        at = (START + index * SPACING).isoformat()
        project = "half" if index % 2 else "hundredth" if index % 100 == 0 else "rest"
        turns = [message | {"timestamp": at} for message in messages]
        metadata = {"shard": index % 100}
        yield {"id": f"s{index}", "project": project, "metadata": metadata, "messages": turns}


def warming_queries(data: Path) -> list[str]:
    """Not the timed ones, which must find nothing of their own in any cache."""
    return [question.text for question in next(iter(datasets.locomo(data))).questions][:100]


def write_transcripts(data: Path, file: Path, count: int = SESSIONS) -> Path:
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(session) + "\n" for session in sessions(data, count))
    return file


def store_of(data: Path, cache: Path, count: int = SESSIONS) -> Path:
    """The first so many sessions, as the default user's, through `ingest`."""

    def build(store: EpisodeStore) -> None:
        with TemporaryDirectory() as folder:
            report = store.ingest(write_transcripts(data, Path(folder, "corpus.jsonl"), count))
        assert not report.errors, report.errors

    return kept_store(cache, f"scale-{count}-sessions", build)


def repeated_store(data: Path, cache: Path, name: str, episodes: int) -> Path:
    """The whole corpus over and over, as further sessions, until there are so many episodes.

    Rows are copied in SQL, which spares hours. The indexes hold what an import would put there.
    """
    path, partial = cache / f"{name}.db", cache / f"{name}.partial.db"
    if not path.exists():
        whole = store_of(data, cache)
        click.echo(f"Building {name}", err=True)
        delete_store(partial)
        shutil.copyfile(whole, partial)
        with closing(Core(load_settings(CONFIG, partial))) as core:
            with core.database.reading() as db:
                size = db.execute(
                    "SELECT count(*), max(session_key), max(key) FROM stored_episodes"
                )
                count, last_session, last_key = size.get
            for copy in range(1, -(-episodes // count)):
                with core.database.writing() as db:
                    wanted = min(count, episodes - copy * count)
                    _add_copy(db, copy, wanted, last_session, last_key)
            pending.finish(
                core
            )  # merges the keyword index and makes packs, as an import does at its end
        partial.rename(path)
    return path


def _add_copy(
    db: apsw.Connection, copy: int, wanted: int, last_session: int, last_key: int
) -> None:
    first_key = users.episode_key_range(users.key_of(db, "default"))[0]
    session_shift, key_shift = copy * last_session, copy * (last_key - first_key)
    upto = db.execute(
        "SELECT session_key FROM stored_episodes ORDER BY session_key LIMIT 1 OFFSET ?",
        (wanted - 1,),
    ).get
    moved = {"session_key": f"session_key + {session_shift}", "id": f"id || '.{copy}'"}
    for table, key, owner in (
        ("stored_sessions", f"key + {session_shift}", "key"),
        ("stored_turns", "NULL", "session_key"),
        ("turn_vectors", "", "session_key"),
        ("stored_episodes", f"key + {key_shift}", "session_key"),
    ):
        names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
        columns = ", ".join((moved | {"key": key}).get(name, name) for name in names)
        db.execute(f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE {owner} <= ?", (upto,))
    db.execute("UPDATE stored_users SET episodes_made = ?", (last_key - first_key + key_shift,))
    originals = db.execute(
        "SELECT key FROM stored_episodes WHERE session_key <= ? ORDER BY key", (upto,)
    )
    keys = [key for (key,) in originals]
    keyword_index.index_all(db, [key + key_shift for key in keys])
    for key in keys:
        row = db.execute(
            """SELECT user_key, bits, project, earliest_at, latest_at
               FROM episodes_vec WHERE rowid = ?""",
            (key,),
        ).get
        db.execute(
            """INSERT INTO episodes_vec (rowid, user_key, bits, project, earliest_at, latest_at)
               VALUES (?, ?, vec_bit(?), ?, ?, ?)""",
            (key + key_shift, *row),
        )
