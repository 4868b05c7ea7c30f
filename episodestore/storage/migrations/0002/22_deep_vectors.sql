-- The turns that may be longer than their vectors reach: see storage/deep_vectors.py. An entry can
-- outlive its turn, and is then dropped unread.
CREATE TABLE shallow_turns (
    session_key INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    PRIMARY KEY (session_key, position)
) STRICT, WITHOUT ROWID;

INSERT OR IGNORE INTO shallow_turns
SELECT session_key, position FROM turn_vectors WHERE length > 600;
