-- A digest of each id that was forgotten, so that it is never taken for the start of another.
CREATE TABLE forgotten_ids (
    user_key INTEGER NOT NULL,
    digest   INTEGER NOT NULL,
    PRIMARY KEY (user_key, digest)
) STRICT, WITHOUT ROWID;

-- Of a forgotten user, the feed keeps a digest and the episodes' ids.
CREATE TRIGGER feed_forgotten_user AFTER UPDATE OF id ON stored_users WHEN new.id IS NULL BEGIN
    UPDATE stored_changes SET user_id = 'sha256:' || lower(hex(new.digest)), session_id = ''
    WHERE user_key = new.key;
END;
UPDATE stored_users SET id = NULL WHERE id IS NULL;  -- those whom the first release forgot
