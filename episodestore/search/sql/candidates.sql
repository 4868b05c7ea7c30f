-- Ways to find the keys of episodes that are worth scoring. A plan picks those that it needs.

-- name: scope
SELECT e.key FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
WHERE $filters

-- name: passing
SELECT e.key FROM json_each(:tested) tested
CROSS JOIN stored_episodes e ON e.key = tested.value
CROSS JOIN stored_sessions s ON s.key = e.session_key
WHERE $filters

-- name: everything
-- Few episodes pass the filters, so every one is scored.
$scope

-- name: chosen
-- The strongest in the user's packs, and all that are in none.
SELECT json_extract(value, '$$[0]') AS key, json_extract(value, '$$[1]') AS keyword_score,
       json_extract(value, '$$[2]') AS is_quoted
FROM json_each(:chosen)

-- name: nearest
-- The nearest by their bits, which is coarse but quick.
SELECT rowid AS key FROM episodes_vec
WHERE bits MATCH vec_bit(:query_bits) AND k = :nearest_count AND user_key = :user
$vector_filters

-- name: best_worded
-- The best by BM25 among those with one of the query's rarer words.
SELECT rowid AS key FROM episodes_fts
WHERE episodes_fts MATCH :rare_match AND rowid BETWEEN :first_key AND :last_key
$keyword_filters
ORDER BY bm25(episodes_fts, :said_weight, :replied_weight, :context_weight) LIMIT :worded_count

-- name: quoting
-- The latest that quote the query, whose words may all be common.
SELECT key FROM quoted ORDER BY key DESC LIMIT :top_k

-- name: newest
-- The newest, whatever they say.
$scope
ORDER BY e.latest_at DESC, e.session_key DESC, e.first_position DESC LIMIT :newest_count

-- name: newest_worded
-- The newest that hold a word of the query.
$scope
AND +e.key IN (SELECT rowid FROM episodes_fts
               WHERE episodes_fts MATCH :any_match AND rowid BETWEEN :first_key AND :last_key)
ORDER BY e.latest_at DESC, e.session_key DESC, e.first_position DESC LIMIT :newest_count


-- Filters inside the two indexes, so that no result is lost to a filter applied afterwards.

-- name: vec0_project
AND project = :project_digest

-- name: vec0_since
AND latest_at >= :since AND earliest_at < :until

-- name: vec0_in_scope
AND rowid IN ($scope)

-- name: fts_in_scope
AND (SELECT 1 FROM stored_episodes e CROSS JOIN stored_sessions s ON s.key = e.session_key
     WHERE e.key = episodes_fts.rowid AND $filters)


-- The episodes in which the query's words stand side by side.

-- name: quoted_in_index
SELECT rowid AS key FROM episodes_fts
WHERE episodes_fts MATCH :together_match AND rowid BETWEEN :first_key AND :last_key

-- name: quoted_given
SELECT key FROM chosen WHERE is_quoted


-- The keyword score of each candidate that has a word of the query.

-- name: by_words_in_index
-- BM25, one term at a time. FTS5 weighs a term by its rarity among all users. Huge column
-- weights leave just that weight, so it can be divided out and this user's own put in.
WITH hits AS MATERIALIZED (
    SELECT episodes_fts.rowid AS key,
           json_extract(term.value, '$$[1]')
           * bm25(episodes_fts, :said_weight, :replied_weight, :context_weight)
           / bm25(episodes_fts, 1e9, 1e9, 1e9) AS gain
    FROM json_each(:terms) term CROSS JOIN episodes_fts
    WHERE episodes_fts MATCH json_extract(term.value, '$$[0]')
      AND episodes_fts.rowid BETWEEN :first_key AND :last_key
      AND +episodes_fts.rowid IN (SELECT key FROM candidates))
SELECT key, min(1, sum(gain)) AS keyword_score FROM hits GROUP BY key

-- name: by_words_given
-- BM25, as it was read from the packs. The cast and the grouping get the join an index.
SELECT CAST(key AS INTEGER) AS key, keyword_score FROM chosen WHERE keyword_score > 0 GROUP BY 1


-- How far an episode `e` lies from the time that a query names, in days.

-- name: days_off_nothing
0

-- name: days_off_period
-- People talk of events after they happen, so a day too early counts as three.
max(0, 3 * (:named_since - e.latest_at), e.earliest_at - :named_until) / 86400000.0
+ 3 * (e.latest_at < :named_since OR e.earliest_at >= :named_until)

-- name: days_off_sessions
iif(e.session_key IN (SELECT value FROM json_each(:named_sessions)), 0, 365)
