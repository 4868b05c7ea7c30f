-- A user's picture is stored once, however many turns show it.
CREATE TABLE pictures (
    key        INTEGER PRIMARY KEY,
    user_key   INTEGER NOT NULL REFERENCES stored_users,
    digest     BLOB NOT NULL,
    media_type TEXT NOT NULL,
    words      TEXT,  -- what OCR read in it; NULL until it has looked
    data       BLOB NOT NULL,
    UNIQUE (user_key, digest)
) STRICT;
CREATE INDEX unread_pictures ON pictures (key) WHERE words IS NULL;

CREATE TABLE turn_pictures (
    session_key INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    ordinal     INTEGER NOT NULL,
    picture_key INTEGER NOT NULL REFERENCES pictures,
    caption     TEXT,
    PRIMARY KEY (session_key, position, ordinal)
) STRICT, WITHOUT ROWID;
CREATE INDEX turn_pictures_by_picture ON turn_pictures (picture_key);

-- A picture goes with the last turn that shows it.
CREATE TRIGGER unlink_pictures AFTER DELETE ON stored_turns BEGIN
    DELETE FROM turn_pictures WHERE session_key = old.session_key AND position = old.position;
END;
CREATE TRIGGER drop_unused_picture AFTER DELETE ON turn_pictures BEGIN
    DELETE FROM pictures WHERE key = old.picture_key
       AND NOT EXISTS (SELECT 1 FROM turn_pictures WHERE picture_key = old.picture_key);
END;
