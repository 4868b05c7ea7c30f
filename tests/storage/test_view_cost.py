"""A natural lookup in a documented view costs what it returns, however much else the file holds."""

import re
import shutil
import subprocess
from contextlib import closing

import pytest

from episodestore import EpisodeStore
from episodestore.storage.connecting import connect

ANN = "user_id = 'ann'"
LOOKUPS = [
    *(f"{view} WHERE {ANN}" for view in ("sessions", "episodes", "turns", "files", "changes")),
    f"topics WHERE {ANN}",
    f"topic_episodes WHERE {ANN}",
    "sessions WHERE id = 'short'",
    "sessions WHERE user_id = 'bob' AND id = 'short'",
    "sessions WHERE user_id = 'bob' AND project = 'shop'",
    "sessions WHERE parent_id = 'short'",
    "episodes WHERE id = 'bob-long-2'",
    "episodes WHERE rowid = 1",
    "episodes WHERE session_id = 'short'",
    "episodes WHERE user_id = 'bob' AND session_id = 'short'",
    "episodes WHERE user_id = 'bob' AND project = 'shop'",
    "turns WHERE episode_id = 'bob-long-2'",
    "turns WHERE user_id = 'bob' AND episode_id = 'bob-long-2'",
    "turns WHERE message_id = 'bob-long-2'",
    "turns WHERE user_id = 'bob' AND session_id = 'long' AND message_id = 'bob-long-2'",
    "turns WHERE session_id = 'short'",
    "turns WHERE user_id = 'bob' AND session_id = 'short' ORDER BY position",
    "turns WHERE user_id = 'bob' AND session_id = 'long' AND position = 3",
    "turns WHERE user_id = 'bob' AND session_id = 'long' ORDER BY position DESC LIMIT 3",
    "episodes e JOIN turns t ON t.episode_id = e.id WHERE e.id = 'bob-long-2'",
    "episodes e JOIN turns t ON t.episode_id = e.id WHERE e.user_id = 'ann'",
    f"turns t JOIN sessions s ON s.user_id = t.user_id AND s.id = t.session_id WHERE s.{ANN}",
    # A table-valued function, as `search` is.
    """json_each('["bob-long-2"]') r JOIN episodes e ON e.id = r.value""",
    """json_each('["bob-long-2"]') r JOIN turns t ON t.episode_id = r.value""",
    "files WHERE path = 'ann/short'",
    "changes WHERE number > 1 ORDER BY number LIMIT 3",
    f"changes WHERE {ANN} AND number > 1 ORDER BY number",
    "topics WHERE id = 1",
    "topic_episodes WHERE topic_id = 1",
    "topic_episodes WHERE episode_id = 'bob-long-2'",
]


def add_session(db, user, session, episodes, project=None, parent=None):
    """Rows written by hand, since the cost of a lookup needs many and no model."""
    db.execute(
        """INSERT OR IGNORE INTO stored_users (digest, id) VALUES (CAST(:user AS BLOB), :user);
           INSERT INTO stored_files (user_key, path, status, updated_at)
           SELECT key, :user || '/' || :session, 'done', 0 FROM stored_users WHERE id = :user;
           INSERT INTO stored_sessions (user_key, id, project, parent_id)
           SELECT key, :session, :project, :parent FROM stored_users WHERE id = :user""",
        {"user": user, "session": session, "project": project, "parent": parent},
    )
    key = db.last_insert_rowid()
    for number in range(episodes):
        db.execute(
            """INSERT INTO stored_turns
                   (session_key, position, created_at, digest, role, content, message_id)
               VALUES (:key, :n * 2, 0, 0, 'user', 'a', :id),
                      (:key, :n * 2 + 1, 0, 0, 'user', 'b', NULL);
               INSERT INTO stored_episodes
                   (user_key, session_key, first_position, last_position, sequence_num, id)
               SELECT user_key, key, :n * 2, :n * 2 + 1, :n, :id
               FROM stored_sessions WHERE key = :key;
               INSERT INTO topic_members
               VALUES (:key, :n * 2 + 1, :n * 2, last_insert_rowid(), :key)""",
            {"key": key, "n": number, "id": f"{user}-{session}-{number}"},
        )
    db.execute(
        """INSERT INTO stored_topics
           SELECT key, user_key, '', '[]', 0, 0 FROM stored_sessions WHERE key = ?""",
        (key,),
    )


@pytest.fixture(scope="module")
def small_and_big(tmp_path_factory):
    """The big one has more users, and more of Bob's sessions, and his long one is longer."""
    paths = []
    for size in (3, 300):
        paths.append(tmp_path_factory.mktemp("views") / "episodes.db")
        EpisodeStore(paths[-1], config={}).close()
        with closing(connect(paths[-1], 0)) as db, db:
            add_session(db, "ann", "short", 2)
            add_session(db, "bob", "short", 2, "shop", parent="short")
            add_session(db, "bob", "long", size)
            for number in range(size):
                add_session(db, "bob", f"other {number}", 1)
                add_session(db, f"user {number}", "other", 1)
    return paths


def steps_here(path, query):
    steps = []
    with closing(connect(path, 0, read_only=True)) as db:
        assert db.execute(query).fetchall()
        db.set_progress_handler(lambda: steps.append(1) or False, 1)
        db.execute(query).fetchall()
    return len(steps)


def steps_in_a_stock_shell(path, query):
    if not shutil.which("sqlite3"):
        pytest.skip("needs the sqlite3 shell")
    printed = subprocess.check_output(["sqlite3", "-readonly", path, ".stats on", query], text=True)
    return int(re.search(r"Virtual Machine Steps: +(\d+)", printed)[1])


@pytest.mark.parametrize("steps", [steps_here, steps_in_a_stock_shell])
@pytest.mark.parametrize("lookup", LOOKUPS)
def test_a_lookup_costs_no_more_in_a_big_file(small_and_big, steps, lookup):
    small, big = (steps(path, f"SELECT * FROM {lookup}") for path in small_and_big)
    assert 0 < big <= small * 1.2
