-- All of this is derived. The vec0 table is made with the first vector, whose length it needs:
-- see vector_index.py.

-- One int8 vector for each window of a turn. Sessions are embedded newest first, which would leave
-- the pages of a WITHOUT ROWID table half empty.
CREATE TABLE turn_vectors (
    session_key INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    part        INTEGER NOT NULL,
    length      INTEGER NOT NULL,  -- of the turn, in bytes: ranking needs it, and reads no text
    vector      BLOB NOT NULL,
    PRIMARY KEY (session_key, position, part)
) STRICT;

-- Holds no text of its own. The categories keep vowel marks, as in Hindi, inside their words.
CREATE VIRTUAL TABLE episodes_fts USING fts5 (
    said, replied, context,
    content = '',
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
-- Merge segments in twos, not fours: a search looks each word up in every one.
INSERT INTO episodes_fts (episodes_fts, rank) VALUES ('automerge', 2);
