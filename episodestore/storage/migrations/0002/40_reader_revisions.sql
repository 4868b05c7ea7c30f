-- The oldest revision of the readers that stored anything from a file: see readers/revisions.py.
-- A file with no row was read by revision 1. As a column of stored_files, it would fail the first
-- release's writes before they reach the message that says to restart.
CREATE TABLE file_revisions (
    user_key INTEGER NOT NULL,
    path     TEXT NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (user_key, path)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER drop_file_revision AFTER DELETE ON stored_files BEGIN
    DELETE FROM file_revisions WHERE user_key = old.user_key AND path = old.path;
END;

-- What is dated later cannot have been in any file that the first release read.
INSERT INTO facts
SELECT 'first_release_read_until', updated_at FROM stored_files ORDER BY updated_at DESC LIMIT 1;
