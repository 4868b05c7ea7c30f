-- As much of the file's schema as rank.sql reads, for candidates that were found elsewhere.

CREATE TABLE stored_sessions (key INTEGER PRIMARY KEY, user_key);

CREATE TABLE stored_episodes (
    key INTEGER PRIMARY KEY, user_key, session_key, id,
    first_position, last_position, earliest_at, latest_at
);

CREATE TABLE turn_vectors (
    session_key, position, part, length, vector, PRIMARY KEY (session_key, position, part)
);

CREATE VIRTUAL TABLE episodes_fts USING fts5 (
    said, replied, context, content = '', tokenize = "$tokenizer"
);
