-- A process of the first release reads the format's version only when it opens the file, so the
-- file itself must refuse its writes. Each of them ends by trimming stored_changes, with foreign
-- keys on. That compiles the trigger below, even with no row to delete, and fails on a collation
-- that only later releases define (see connecting.py). Its name is the error message.
-- A stock shell has foreign keys off, and never meets it.
CREATE TABLE first_release_stop (
    number INTEGER PRIMARY KEY REFERENCES stored_changes ON DELETE CASCADE  -- stays empty
) STRICT;

CREATE TRIGGER stop_first_release BEFORE DELETE ON first_release_stop BEGIN
    SELECT CAST(old.number AS TEXT) = ''
        COLLATE "a newer episodestore has upgraded this file; restart this program";
END;
