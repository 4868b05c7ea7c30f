-- What a caller keeps with a turn, as JSON. It is neither indexed nor embedded.
CREATE TABLE turn_extras (
    session_key INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    metadata    TEXT NOT NULL,
    message     TEXT,  -- a framework's own, of which the turn holds the words
    PRIMARY KEY (session_key, position)
) STRICT;

CREATE TRIGGER drop_turn_extras AFTER DELETE ON stored_turns BEGIN
    DELETE FROM turn_extras WHERE session_key = old.session_key AND position = old.position;
END;

DROP VIEW turns;
CREATE VIEW turns AS
SELECT u.id AS user_id, s.id AS session_id,
       (SELECT id FROM stored_episodes
        WHERE session_key = t.session_key AND first_position <= t.position
        ORDER BY first_position DESC LIMIT 1) AS episode_id,
       t.position, t.role, t.name, t.content,
       strftime('%Y-%m-%dT%H:%M:%fZ', t.created_at / 1000.0, 'unixepoch') AS created_at,
       t.message_id,
       coalesce((SELECT metadata FROM turn_extras
                 WHERE session_key = t.session_key AND position = t.position), '{}') AS metadata
FROM stored_turns t
JOIN stored_sessions s ON s.key = t.session_key
JOIN stored_users u ON u.key = s.user_key;

-- The latest time in a session's last episode, so that the active ones are listed from an index.
ALTER TABLE stored_sessions ADD COLUMN active_at INTEGER;
UPDATE stored_sessions AS s SET active_at = (
    SELECT latest_at FROM stored_episodes WHERE session_key = s.key
    ORDER BY first_position DESC LIMIT 1);
CREATE INDEX sessions_by_activity ON stored_sessions (user_key, coalesce(active_at, started_at));

CREATE TRIGGER note_activity AFTER UPDATE OF latest_at ON stored_episodes
WHEN new.latest_at <> old.latest_at BEGIN
    UPDATE stored_sessions SET active_at = (
        SELECT latest_at FROM stored_episodes WHERE session_key = new.session_key
        ORDER BY first_position DESC LIMIT 1)
    WHERE key = new.session_key;
END;
CREATE TRIGGER note_deleted_activity AFTER DELETE ON stored_episodes BEGIN
    UPDATE stored_sessions SET active_at = (
        SELECT latest_at FROM stored_episodes WHERE session_key = old.session_key
        ORDER BY first_position DESC LIMIT 1)
    WHERE key = old.session_key;
END;
