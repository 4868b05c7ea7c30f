-- The conditions that a search may put on an episode `e` and its session `s`.
-- Each applies before the best results are chosen.

-- name: user
e.user_key = :user AND s.user_key = :user

-- name: user_by_session
-- The plus keeps SQLite from walking all the user's episodes to find a few sessions' own.
+e.user_key = :user AND s.user_key = :user

-- name: project
s.project = :project

-- name: session_id
s.id = :session_id

-- name: exclude_session
s.id <> :exclude_session

-- name: kind
+s.kind = :kind

-- name: format
s.format = :format

-- name: reach_kinds
-- What an agent may see, whatever it asks for.
+s.kind IN (SELECT value FROM json_each(:reach_kinds))

-- name: reach_projects
s.project IN (SELECT value FROM json_each(:reach_projects))

-- name: named_sessions
s.key IN (SELECT value FROM json_each(:named_sessions))

-- name: since
-- An episode is in a period when any of its turns is. Mostly its ends settle that.
e.latest_at >= :since AND e.earliest_at < :until
AND (e.earliest_at >= :since OR e.latest_at < :until OR EXISTS (
    SELECT 1 FROM stored_turns t
    WHERE t.session_key = e.session_key
      AND t.position BETWEEN e.first_position AND e.last_position
      AND t.created_at >= :since AND t.created_at < :until))

-- name: speaker
-- A name, or a role. NOCASE knows only ASCII; the patterns spell each letter in every case.
EXISTS (
    SELECT 1 FROM stored_turns t
    WHERE t.session_key = e.session_key
      AND t.position BETWEEN e.first_position AND e.last_position
      AND (t.name = :speaker COLLATE NOCASE OR t.role = :speaker COLLATE NOCASE
           OR t.name GLOB :speaker_nfc OR t.name GLOB :speaker_nfd))

-- name: metadata
-- No test of metadata_filter.py fails, on the episode's value or else on the session's. Values of
-- two types never compare, and a key that both lack passes only as "not equal".
NOT EXISTS (
    SELECT 1 FROM json_each(:metadata) test
    WHERE (json_extract(test.value, '$$.operator') = '$$ne') = EXISTS (
        SELECT 1
        FROM (SELECT value, replace(type, 'real', 'integer') AS type
              FROM (SELECT key, value, type, 0 AS place FROM json_each(e.metadata) UNION ALL
                    SELECT key, value, type, 1 FROM json_each(s.metadata))
              WHERE key = json_extract(test.value, '$$.key') ORDER BY place LIMIT 1) held
        CROSS JOIN json_each(test.value, '$$.operands') wanted
        WHERE iif(
            held.type = 'array' AND json_extract(test.value, '$$.operator') = '$$contains',
            EXISTS (SELECT 1 FROM json_each(held.value) item
                    WHERE item.value IS wanted.value AND replace(item.type, 'real', 'integer')
                                                       = replace(wanted.type, 'real', 'integer')),
            held.type = replace(wanted.type, 'real', 'integer')
            AND CASE json_extract(test.value, '$$.operator')
                WHEN '$$gt' THEN held.value > wanted.value
                WHEN '$$gte' THEN held.value >= wanted.value
                WHEN '$$lt' THEN held.value < wanted.value
                WHEN '$$lte' THEN held.value <= wanted.value
                WHEN '$$contains' THEN held.type = 'text' AND instr(held.value, wanted.value)
                ELSE held.value IS wanted.value END)))

-- name: sentiment
e.sentiment = :sentiment

-- name: mentions
-- A thing that it names, or one of its keywords. A file is also known by its last part.
EXISTS (
    SELECT 1 FROM (SELECT value FROM json_each(e.mentions) UNION ALL
                   SELECT value FROM json_each(e.keywords))
    WHERE value = :mentions COLLATE NOCASE
       OR substr(value, -length(:mentions) - 1) = '/' || :mentions COLLATE NOCASE
       OR '/' || value GLOB '*/' || :mentions_nfc OR '/' || value GLOB '*/' || :mentions_nfd)
