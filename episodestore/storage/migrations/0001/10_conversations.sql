-- A stock sqlite3 shell of version 3.37 must be able to read all of this: one piece of newer
-- syntax makes the whole file unreadable there. Times are milliseconds since 1970, in UTC.

-- The format's version, the model behind the vectors, and the like.
CREATE TABLE facts (
    name  TEXT PRIMARY KEY,
    value ANY NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_users (
    key           INTEGER PRIMARY KEY AUTOINCREMENT,
    digest        BLOB NOT NULL UNIQUE,  -- of the id, and all that is left of a forgotten user
    id            TEXT UNIQUE,
    episodes_made INTEGER NOT NULL DEFAULT 0,  -- never falls, so that no key is used twice
    episode_count INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE stored_sessions (
    key           INTEGER PRIMARY KEY AUTOINCREMENT,
    user_key      INTEGER NOT NULL REFERENCES stored_users,
    id            TEXT,     -- NULL once forgotten: the row stays to stop imports reviving it
    origin        INTEGER,  -- a digest of the id that its source gave it
    title         TEXT,
    title_rank    INTEGER NOT NULL DEFAULT 0,  -- who gave the title: see sessions.TitleRank
    project       TEXT,
    source        TEXT,
    parent_id     TEXT,
    started_at    INTEGER,
    ended_at      INTEGER,
    next_position INTEGER NOT NULL DEFAULT 0,
    metadata      TEXT NOT NULL DEFAULT '{}',
    UNIQUE (user_key, id)
) STRICT;
CREATE INDEX sessions_by_origin ON stored_sessions (user_key, origin);
CREATE INDEX sessions_by_project ON stored_sessions (user_key, project);
CREATE INDEX sessions_by_source ON stored_sessions (user_key, source) WHERE source IS NOT NULL;
CREATE INDEX sessions_by_parent ON stored_sessions (parent_id, user_key)
    WHERE parent_id IS NOT NULL;
CREATE INDEX sessions_by_start ON stored_sessions (user_key, started_at);

-- Turns are the truth. The text comes last, so that reading another column does not read it.
CREATE TABLE stored_turns (
    key         INTEGER PRIMARY KEY,
    session_key INTEGER NOT NULL REFERENCES stored_sessions,
    position    INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    digest      INTEGER NOT NULL,  -- of the role, the name and the content
    message_id  TEXT,
    role        TEXT NOT NULL CHECK (role IN ('user', 'assistant', 'system', 'tool')),
    name        TEXT,
    shown       TEXT,  -- derived: the captions of its pictures, and the words read in them
    content     TEXT NOT NULL,
    UNIQUE (session_key, position)
) STRICT;
CREATE INDEX turns_by_digest ON stored_turns (digest, session_key, position);
CREATE INDEX turns_by_message_id ON stored_turns (message_id, session_key)
    WHERE message_id IS NOT NULL;

-- Enough to know a forgotten turn when a file offers it again, and none of its words.
CREATE TABLE forgotten_turns (
    session_key INTEGER NOT NULL REFERENCES stored_sessions,
    position    INTEGER NOT NULL,
    digest      INTEGER NOT NULL,
    id_digest   INTEGER,
    length      INTEGER NOT NULL,  -- tells a message that has grown since
    opening     INTEGER NOT NULL,  -- eight bits, which tell an earlier and shorter state of it
    stamp       INTEGER,  -- of the digest and the time: tells a copy in another conversation
    PRIMARY KEY (session_key, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX forgotten_by_digest ON forgotten_turns (digest, session_key);
CREATE INDEX forgotten_by_stamp ON forgotten_turns (stamp, session_key);
CREATE INDEX forgotten_by_id ON forgotten_turns (id_digest, session_key)
    WHERE id_digest IS NOT NULL;

-- Episodes are ranges of turns.
CREATE TABLE stored_episodes (
    -- user_key << 32 | a counter. It is the rowid in both indexes, where one user's
    -- episodes thus form one range.
    key             INTEGER PRIMARY KEY,
    user_key        INTEGER NOT NULL REFERENCES stored_users,
    session_key     INTEGER NOT NULL REFERENCES stored_sessions,
    first_position  INTEGER NOT NULL,
    last_position   INTEGER NOT NULL,
    sequence_num    INTEGER NOT NULL,
    sealed          INTEGER NOT NULL DEFAULT 0,  -- no later turn may join it
    closed          INTEGER NOT NULL DEFAULT 0,  -- its range is final
    pending         INTEGER NOT NULL DEFAULT 1,  -- it waits for vectors and, if open, for cutting
    id              TEXT NOT NULL UNIQUE,
    metadata        TEXT NOT NULL DEFAULT '{}',
    llm_summary     TEXT,
    -- The rest is derived from the turns.
    created_at      INTEGER NOT NULL DEFAULT 0,
    earliest_at     INTEGER NOT NULL DEFAULT 0,
    latest_at       INTEGER NOT NULL DEFAULT 0,
    token_count     INTEGER NOT NULL DEFAULT 0,
    keyword_digest  INTEGER,  -- of the text in episodes_fts, which a deletion must repeat
    sentiment       TEXT NOT NULL DEFAULT 'neutral',
    sentiment_score REAL NOT NULL DEFAULT 0,
    topic           TEXT NOT NULL DEFAULT '',
    summary         TEXT NOT NULL DEFAULT '',
    keywords        TEXT NOT NULL DEFAULT '[]',
    mentions        TEXT NOT NULL DEFAULT '[]'
) STRICT;
CREATE INDEX episodes_by_position ON stored_episodes (session_key, first_position);
CREATE INDEX episodes_by_time
    ON stored_episodes (user_key, latest_at, session_key, first_position, earliest_at);
CREATE INDEX pending_episodes ON stored_episodes (session_key, first_position) WHERE pending;

-- Every search needs the count, and counting a big user would take longer than the search.
CREATE TRIGGER count_added_episode AFTER INSERT ON stored_episodes BEGIN
    UPDATE stored_users SET episode_count = episode_count + 1 WHERE key = new.user_key;
END;
CREATE TRIGGER count_deleted_episode AFTER DELETE ON stored_episodes BEGIN
    UPDATE stored_users SET episode_count = episode_count - 1 WHERE key = old.user_key;
END;
