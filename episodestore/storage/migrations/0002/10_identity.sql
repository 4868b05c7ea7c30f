-- What an import needs, beyond a turn's own row, to know the turn again. A mark outlives its turn.
-- Turns of format 1, and those that a caller added, have none until they are forgotten.
CREATE TABLE turn_marks (
    session_key INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    user_key    INTEGER NOT NULL,
    words       INTEGER NOT NULL,  -- a digest of the content alone, whoever said it
    said_at     INTEGER NOT NULL,
    is_dated    INTEGER,  -- its source gave it that time; NULL if nobody knows
    clock       INTEGER,  -- the time as it was written, if that named no zone
    is_late     INTEGER NOT NULL DEFAULT 0,  -- stored after turns that follow it in its source
    secret_at   INTEGER,  -- once forgotten: where its first redacted secret began
    PRIMARY KEY (session_key, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX marks_by_words ON turn_marks (user_key, words, said_at);

-- Which files have held a session. This too outlives forgetting, so the path is a digest.
CREATE TABLE readings (
    path        INTEGER NOT NULL,  -- of the user's key and the path
    session_key INTEGER NOT NULL,
    trail       INTEGER,  -- a digest of all the words that the file held of it, in order
    position    INTEGER,  -- where the file's bookmark stands in it, if the file mixes sessions
    PRIMARY KEY (path, session_key)
) STRICT, WITHOUT ROWID;
CREATE INDEX readings_by_session ON readings (session_key);
CREATE INDEX readings_by_trail ON readings (trail, session_key);

-- Format 1 kept no path of a forgotten session, which is therefore sought by its first turn.
CREATE INDEX forgotten_by_opening ON forgotten_turns (opening) WHERE position = 0;
CREATE INDEX forgotten_by_length ON forgotten_turns (length) WHERE position = 0;

CREATE TRIGGER drop_marks_and_readings AFTER DELETE ON stored_sessions BEGIN
    DELETE FROM turn_marks WHERE session_key = old.key;
    DELETE FROM readings WHERE session_key = old.key;
END;
