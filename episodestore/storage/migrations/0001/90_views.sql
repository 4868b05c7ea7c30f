-- What the manual promises.

CREATE VIEW sessions AS
SELECT s.id, u.id AS user_id, s.title, s.project, s.source,
       strftime('%Y-%m-%dT%H:%M:%fZ', s.started_at / 1000.0, 'unixepoch') AS started_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', s.ended_at / 1000.0, 'unixepoch') AS ended_at,
       s.metadata, s.parent_id
FROM stored_sessions s JOIN stored_users u ON u.key = s.user_key
WHERE s.id IS NOT NULL;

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
JOIN stored_users u ON u.key = e.user_key;

CREATE VIEW turns AS
SELECT u.id AS user_id, s.id AS session_id,
       (SELECT id FROM stored_episodes
        WHERE session_key = t.session_key AND first_position <= t.position
        ORDER BY first_position DESC LIMIT 1) AS episode_id,
       t.position, t.role, t.name, t.content,
       strftime('%Y-%m-%dT%H:%M:%fZ', t.created_at / 1000.0, 'unixepoch') AS created_at
FROM stored_turns t
JOIN stored_sessions s ON s.key = t.session_key
JOIN stored_users u ON u.key = s.user_key;

CREATE VIEW files AS
SELECT f.path, u.id AS user_id, f.format, f.status, f.error,
       strftime('%Y-%m-%dT%H:%M:%fZ', f.updated_at / 1000.0, 'unixepoch') AS updated_at
FROM stored_files f JOIN stored_users u ON u.key = f.user_key;

CREATE VIEW changes AS
SELECT number, kind, user_id, session_id, episode_id,
       strftime('%Y-%m-%dT%H:%M:%fZ', changed_at / 1000.0, 'unixepoch') AS changed_at
FROM stored_changes;
