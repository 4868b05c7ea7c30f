-- The files that the first release read into stores which were then merged into this one.
-- They are not this store's files. The name may tell what was forgotten, so it is a digest.
CREATE TABLE carried_files (
    user_key     INTEGER NOT NULL,
    size         INTEGER NOT NULL,
    name         INTEGER NOT NULL,
    format       TEXT NOT NULL,
    is_forgotten INTEGER NOT NULL,
    session_key  INTEGER,  -- what came of it, which may yet be forgotten here
    PRIMARY KEY (user_key, size, name)
) STRICT, WITHOUT ROWID;
