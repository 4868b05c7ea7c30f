-- Where a session comes from: see basics/reach.py. One that a caller added has no format.
ALTER TABLE stored_sessions ADD COLUMN kind TEXT NOT NULL DEFAULT 'api';
ALTER TABLE stored_sessions ADD COLUMN format TEXT;

-- Format 1 noted one format for each file, which in an archive is that of its last member.
UPDATE stored_sessions AS s SET format = (
    SELECT nullif(format, 'episodestore') FROM stored_files
    WHERE user_key = s.user_key AND path = s.source)
WHERE source IS NOT NULL;

-- So in an archive, a format counts only where the speakers bear it out: people have names, and
-- an assistant's user has none.
UPDATE stored_sessions AS s SET format = NULL
WHERE source LIKE '%.zip' AND format NOT IN ('whatsapp', 'telegram', 'slack') AND EXISTS (
    SELECT 1 FROM stored_turns
    WHERE session_key = s.key AND position < 20 AND role = 'user' AND name IS NOT NULL);

-- What the format leaves open is private, unless it is one person with an assistant.
UPDATE stored_sessions AS s SET kind = CASE
    WHEN format IN ('whatsapp', 'telegram', 'slack') THEN 'messenger'
    WHEN format IN ('claude-code', 'codex', 'gemini', 'aider') THEN 'agent'
    WHEN format IN ('chatgpt', 'claude-ai', 'open-webui') THEN 'assistant'
    WHEN format IN ('meeting', 'subtitles') THEN 'meeting'
    WHEN (SELECT max(role = 'assistant') AND count(DISTINCT iif(role = 'user', name, NULL)) <= 1
          FROM (SELECT role, name FROM stored_turns
                WHERE session_key = s.key ORDER BY position LIMIT 100)) THEN 'assistant'
    ELSE 'messenger' END
WHERE source IS NOT NULL;

CREATE INDEX sessions_by_kind ON stored_sessions (user_key, kind);

CREATE TRIGGER feed_updated_kind AFTER UPDATE OF kind, format ON stored_sessions
WHEN (new.kind, new.format) IS NOT (old.kind, old.format)
BEGIN
    INSERT INTO stored_changes (kind, user_key, user_id, session_id, episode_id)
    SELECT 'updated', user_key, user_id, session_id, episode_id
    FROM change_subjects WHERE session_key = new.key ORDER BY first_position;
END;

DROP VIEW sessions;
CREATE VIEW sessions AS
SELECT s.id, u.id AS user_id, s.title, s.project, s.source,
       strftime('%Y-%m-%dT%H:%M:%fZ', s.started_at / 1000.0, 'unixepoch') AS started_at,
       strftime('%Y-%m-%dT%H:%M:%fZ', s.ended_at / 1000.0, 'unixepoch') AS ended_at,
       s.metadata, s.parent_id, s.kind, s.format
FROM stored_sessions s JOIN stored_users u ON u.key = s.user_key
WHERE s.id IS NOT NULL;
