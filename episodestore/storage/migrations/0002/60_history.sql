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
