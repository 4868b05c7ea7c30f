-- How far each file has been read.
CREATE TABLE stored_files (
    user_key   INTEGER NOT NULL REFERENCES stored_users,
    path       TEXT NOT NULL,
    status     TEXT NOT NULL CHECK (status IN ('pending', 'done', 'skipped', 'failed')),
    format     TEXT,
    error      TEXT,
    signature  TEXT,  -- the size and times that the file had when it was read
    bookmark   TEXT,  -- where the next reading may start, as JSON
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (user_key, path)
) STRICT;

-- The folders that a daemon has taken. Whether it still runs, only its lock can tell.
CREATE TABLE watched_folders (
    path    TEXT PRIMARY KEY,
    user    TEXT NOT NULL,
    project TEXT NOT NULL,
    pid     INTEGER NOT NULL
) STRICT;
