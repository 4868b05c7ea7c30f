-- Staged vectors take the shape of the turns' own, so that a reindex need only swap two names.
CREATE TABLE restaged_vectors (
    session_key INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    part        INTEGER NOT NULL,
    length      INTEGER NOT NULL,
    vector      BLOB NOT NULL,
    PRIMARY KEY (session_key, position, part)
) STRICT;
INSERT INTO restaged_vectors
SELECT session_key, position, part,
       length(CAST(content AS BLOB)) + coalesce(length(shown), 0), vector
FROM staged_vectors JOIN stored_turns USING (session_key, position);
DROP TABLE staged_vectors;
PRAGMA legacy_alter_table = ON;  -- or the triggers that name the dropped table would be refused
ALTER TABLE restaged_vectors RENAME TO staged_vectors;
PRAGMA legacy_alter_table = OFF;
