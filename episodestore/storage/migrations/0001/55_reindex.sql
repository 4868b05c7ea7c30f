-- The vectors of the next model, gathered while search still uses turn_vectors.
CREATE TABLE staged_vectors (
    session_key INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    part        INTEGER NOT NULL,
    vector      BLOB NOT NULL,
    PRIMARY KEY (session_key, position, part)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER unstage_deleted_turn AFTER DELETE ON stored_turns BEGIN
    DELETE FROM staged_vectors WHERE session_key = old.session_key AND position = old.position;
END;
CREATE TRIGGER unstage_changed_turn AFTER UPDATE OF digest, shown ON stored_turns BEGIN
    DELETE FROM staged_vectors WHERE session_key = old.session_key AND position = old.position;
END;
