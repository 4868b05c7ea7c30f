-- The documented views, shaped so that a lookup by any of their ids uses an index. No join names a
-- user twice, or the planner would go through all of the user's episodes to find a session's.

CREATE INDEX sessions_by_id ON stored_sessions (id);
CREATE INDEX files_by_path ON stored_files (path);
CREATE INDEX changes_by_user_id ON stored_changes (user_id);

DROP VIEW episodes;
CREATE VIEW episodes AS
SELECT e.id, s.id AS session_id, u.id AS user_id, s.project, e.sequence_num,
       (SELECT json_group_array(json_object(
                   'role', role, 'name', name, 'content', content, 'position', position,
                   'timestamp', strftime('%Y-%m-%dT%H:%M:%fZ', created_at / 1000.0, 'unixepoch')))
        FROM (SELECT * FROM stored_turns
              WHERE session_key = e.session_key
                AND position BETWEEN e.first_position AND e.last_position
              ORDER BY position)) AS content,
       e.topic, e.summary, e.sentiment,
       strftime('%Y-%m-%dT%H:%M:%fZ', e.created_at / 1000.0, 'unixepoch') AS created_at,
       e.token_count, e.metadata, e.sentiment_score, e.keywords, e.mentions,
       e.key AS rowid
FROM stored_episodes e
JOIN stored_sessions s ON s.key = e.session_key
JOIN stored_users u ON u.key = s.user_key;

-- The join says one thing twice: the range leads from an episode to its turns, and the subquery
-- from a turn to its episode.
DROP VIEW turns;
CREATE VIEW turns AS
SELECT u.id AS user_id, s.id AS session_id, e.id AS episode_id,
       t.position, t.role, t.name, t.content,
       strftime('%Y-%m-%dT%H:%M:%fZ', t.created_at / 1000.0, 'unixepoch') AS created_at,
       t.message_id,
       coalesce((SELECT metadata FROM turn_extras
                 WHERE session_key = t.session_key AND position = t.position), '{}') AS metadata
FROM stored_turns t
JOIN stored_sessions s ON s.key = t.session_key
JOIN stored_users u ON u.key = s.user_key
JOIN stored_episodes e
    ON e.session_key = t.session_key AND t.position BETWEEN e.first_position AND e.last_position
    AND e.key = (SELECT key FROM stored_episodes
                 WHERE session_key = t.session_key AND first_position <= t.position
                 ORDER BY first_position DESC LIMIT 1);

-- DuckDB rewrites a view before it hands it to SQLite, and makes count(*) a function of its own.
DROP VIEW topics;
CREATE VIEW topics AS
SELECT t.key AS id, u.id AS user_id, t.label, t.keywords,
       (SELECT count(1) FROM topic_members WHERE topic_key = t.key) AS episode_count,
       strftime('%Y-%m-%dT%H:%M:%fZ', t.first_at / 1000.0, 'unixepoch') AS first_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', t.last_at / 1000.0, 'unixepoch') AS last_at
FROM stored_topics t JOIN stored_users u ON u.key = t.user_key;
