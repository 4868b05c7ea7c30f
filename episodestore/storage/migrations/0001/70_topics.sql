-- The topics that were last discovered for each user. All of this is derived.
CREATE TABLE stored_topics (
    key      INTEGER PRIMARY KEY,
    user_key INTEGER NOT NULL,
    label    TEXT NOT NULL,
    keywords TEXT NOT NULL,
    first_at INTEGER NOT NULL,
    last_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX topics_by_user ON stored_topics (user_key);

-- The range is the episode's when the topic was named: an open episode may be cut again since.
CREATE TABLE topic_members (
    session_key    INTEGER NOT NULL,
    last_position  INTEGER NOT NULL,
    first_position INTEGER NOT NULL,
    episode_key    INTEGER NOT NULL UNIQUE,
    topic_key      INTEGER NOT NULL,
    PRIMARY KEY (session_key, last_position)
) STRICT, WITHOUT ROWID;
CREATE INDEX members_by_topic ON topic_members (topic_key);

-- Any member may have lent its words to the label, so a topic goes whole with any part of it.
CREATE TRIGGER drop_topic_with_episode AFTER DELETE ON stored_episodes BEGIN
    DELETE FROM stored_topics
    WHERE key = (SELECT topic_key FROM topic_members WHERE episode_key = old.key);
END;
CREATE TRIGGER drop_topic_with_turn AFTER DELETE ON stored_turns BEGIN
    DELETE FROM stored_topics
    WHERE key = (SELECT iif(first_position <= old.position, topic_key, NULL) FROM topic_members
                 WHERE session_key = old.session_key AND last_position >= old.position
                 ORDER BY last_position LIMIT 1);
END;
CREATE TRIGGER drop_topic_members AFTER DELETE ON stored_topics BEGIN
    DELETE FROM topic_members WHERE topic_key = old.key;
END;

CREATE VIEW topics AS
SELECT t.key AS id, u.id AS user_id, t.label, t.keywords,
       (SELECT count(*) FROM topic_members WHERE topic_key = t.key) AS episode_count,
       strftime('%Y-%m-%dT%H:%M:%fZ', t.first_at / 1000.0, 'unixepoch') AS first_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', t.last_at / 1000.0, 'unixepoch') AS last_at
FROM stored_topics t JOIN stored_users u ON u.key = t.user_key;

CREATE VIEW topic_episodes AS
SELECT m.topic_key AS topic_id, u.id AS user_id, e.id AS episode_id
FROM topic_members m
JOIN stored_episodes e ON e.key = m.episode_key
JOIN stored_users u ON u.key = e.user_key;
