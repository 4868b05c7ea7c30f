-- The change feed. Triggers write it, so it commits with the change, whoever the writer is.

-- The ids are copied in, because an entry outlives what it is about. It holds no text.
CREATE TABLE stored_changes (
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    -- A restored backup hands out the same numbers again, but not the same stamps.
    stamp      INTEGER NOT NULL DEFAULT (random() & 0xffffffff),
    changed_at INTEGER NOT NULL
               DEFAULT (CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)),
    kind       TEXT NOT NULL CHECK (kind IN ('added', 'updated', 'deleted')),
    user_key   INTEGER NOT NULL,
    user_id    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    episode_id TEXT NOT NULL
) STRICT;
CREATE INDEX changes_by_user ON stored_changes (user_key);

-- Each user's newest entry among those dropped to bound the feed. A cursor at it has missed
-- nothing, so a quiet user's cursor does not expire because others are busy.
CREATE TABLE dropped_changes (
    user_key INTEGER PRIMARY KEY,
    number   INTEGER NOT NULL,
    stamp    INTEGER NOT NULL
) STRICT;
CREATE INDEX dropped_by_number ON dropped_changes (number);

CREATE TRIGGER note_dropped_change AFTER DELETE ON stored_changes BEGIN
    INSERT INTO dropped_changes VALUES (old.user_key, old.number, old.stamp)
    ON CONFLICT (user_key) DO UPDATE SET number = excluded.number, stamp = excluded.stamp
    WHERE excluded.number > number;
END;

-- What an entry says of its episode.
CREATE VIEW change_subjects AS
SELECT e.key, e.session_key, e.first_position, e.last_position, e.latest_at, e.user_key,
       coalesce(u.id, '') AS user_id, coalesce(s.id, '') AS session_id, e.id AS episode_id
FROM stored_episodes e
JOIN stored_sessions s ON s.key = e.session_key
JOIN stored_users u ON u.key = e.user_key;

CREATE TRIGGER feed_added_episode AFTER INSERT ON stored_episodes BEGIN
    INSERT INTO stored_changes (kind, user_key, user_id, session_id, episode_id)
    SELECT 'added', user_key, user_id, session_id, episode_id
    FROM change_subjects WHERE key = new.key;
END;

CREATE TRIGGER feed_deleted_episode BEFORE DELETE ON stored_episodes BEGIN
    INSERT INTO stored_changes (kind, user_key, user_id, session_id, episode_id)
    SELECT 'deleted', user_key, user_id, session_id, episode_id
    FROM change_subjects WHERE key = old.key;
END;

-- An episode has no keyword digest while the transaction that adds it is still filling it in.
-- From then on the digest changes with its turns. It stops being pending when it gets vectors,
-- and that entry also covers the many times it was renumbered while it waited.
CREATE TRIGGER feed_updated_episode
AFTER UPDATE OF keyword_digest, topic, summary, sentiment, metadata, pending, sequence_num
ON stored_episodes
WHEN old.keyword_digest IS NOT NULL AND (
    (new.keyword_digest, new.topic, new.summary, new.sentiment, new.metadata)
    IS NOT (old.keyword_digest, old.topic, old.summary, old.sentiment, old.metadata)
    OR (NOT new.pending AND (old.pending OR new.sequence_num <> old.sequence_num)))
BEGIN
    INSERT INTO stored_changes (kind, user_key, user_id, session_id, episode_id)
    SELECT 'updated', user_key, user_id, session_id, episode_id
    FROM change_subjects WHERE key = new.key;
END;

CREATE TRIGGER feed_updated_turn AFTER UPDATE OF role, name, content, created_at ON stored_turns
BEGIN
    INSERT INTO stored_changes (kind, user_key, user_id, session_id, episode_id)
    SELECT 'updated', user_key, user_id, session_id, episode_id FROM change_subjects
    WHERE session_key = new.session_key AND new.position BETWEEN first_position AND last_position;
END;

CREATE TRIGGER feed_updated_session AFTER UPDATE OF project, title, metadata ON stored_sessions
WHEN (new.project, new.title, new.metadata) IS NOT (old.project, old.title, old.metadata)
BEGIN
    INSERT INTO stored_changes (kind, user_key, user_id, session_id, episode_id)
    SELECT 'updated', user_key, user_id, session_id, episode_id
    FROM change_subjects WHERE session_key = new.key ORDER BY first_position;
END;

-- Moving to another model replaces every episode's vectors.
CREATE TRIGGER feed_updated_model BEFORE INSERT ON facts
WHEN new.name = 'model' AND new.value <> (SELECT value FROM facts WHERE name = 'model')
BEGIN
    INSERT INTO stored_changes (kind, user_key, user_id, session_id, episode_id)
    SELECT 'updated', user_key, user_id, session_id, episode_id FROM change_subjects ORDER BY key;
END;
