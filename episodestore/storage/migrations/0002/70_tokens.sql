-- The server's lasting tokens. Only a digest is kept, so a copy of the file opens no server.
CREATE TABLE tokens (
    digest     BLOB PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    user_key   INTEGER REFERENCES stored_users,  -- NULL for an operator's
    read_only  INTEGER NOT NULL,
    label      TEXT,
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TRIGGER revoke_forgotten_user AFTER UPDATE OF id ON stored_users WHEN new.id IS NULL BEGIN
    DELETE FROM tokens WHERE user_key = new.key;
END;
