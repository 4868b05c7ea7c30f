-- Find candidates, score each by its words, its meaning and its time, and shortlist the best.
-- Where all the query's words stand side by side, it is being quoted.
quoted AS MATERIALIZED (
$quoted
),

$finders
candidates AS MATERIALIZED (
    SELECT e.key, e.session_key, e.first_position, e.last_position, e.latest_at,
           $days_off AS days_off
    FROM ($found) found
    CROSS JOIN stored_episodes e ON e.key = found.key
    CROSS JOIN stored_sessions s ON s.key = e.session_key
    WHERE $filters
),

by_words AS MATERIALIZED (
$by_words
),

-- Each turn's closeness in meaning, from the turn before the episode on, which may be its
-- question. A very short turn is near to many queries and answers none, so it counts for less.
cosines AS MATERIALIZED (
    SELECT c.key, v.rowid AS vector_id, v.position, v.part, v.position >= c.first_position AS is_own,
           (1 - vec_distance_cosine(vec_int8(v.vector), vec_int8(:query_vector)))
           * v.length / (v.length + 12.0) AS cosine
    FROM candidates c CROSS JOIN turn_vectors v
    WHERE :query_vector IS NOT NULL AND v.session_key = c.session_key
      AND v.position BETWEEN c.first_position - 1 AND c.last_position
),
-- Two neighbours may match better together than either does alone. 1.7 is about the length of
-- the sum of their vectors. SQLite takes the bare columns from the row that has the maximum.
by_meaning AS MATERIALIZED (
    SELECT key, vector_id AS closest, position, cosine,
           max(max(0, min(1, max(cosine, (cosine + previous) / 1.7)))) AS vector_score
    FROM (SELECT *, lag(cosine, 1, 0) OVER (PARTITION BY key ORDER BY position, part) AS previous
          FROM cosines)
    WHERE is_own
    GROUP BY key
),

-- Fuse the two. An episode that waits for its vectors goes by its words alone. Outside a time
-- that the query names, it loses up to 45%: half of that after a week.
fused AS MATERIALIZED (
    SELECT c.*, m.closest, m.vector_score, coalesce(w.keyword_score, 0) AS keyword_score,
           coalesce(w.key IS NOT NULL OR m.cosine >= 0.3, 0) AS is_match,
           :names_time AND c.days_off = 0 AS is_then,
           coalesce(:keyword_weight * coalesce(w.keyword_score, 0) + :vector_weight * m.vector_score,
                    w.keyword_score, 0)
           * (0.55 + 0.45 * pow(0.5, c.days_off / 7.0)) AS strength
    FROM candidates c LEFT JOIN by_words w USING (key) LEFT JOIN by_meaning m USING (key)
    WHERE w.key IS NOT NULL OR m.key IS NOT NULL OR (:names_time AND c.days_off = 0)
),

-- Feedback: what resembles none of the three best matches is likely to be about something else,
-- and loses up to 35%. A quotation is a good match however long the text around it.
leaders AS MATERIALIZED (
    SELECT v.vector
    FROM (SELECT closest FROM fused ORDER BY strength DESC, latest_at DESC, key DESC LIMIT 3) f
    CROSS JOIN turn_vectors v ON v.rowid = f.closest
),
weighed AS MATERIALIZED (
    SELECT f.*,
           1 - (1 - :quotation_lift * (f.key IN quoted)) * (1 - f.strength * coalesce((
               SELECT min(1, 0.65 + 0.44 * max(0, 1 - min(
                          vec_distance_cosine(vec_int8(v.vector), vec_int8(l.vector)))))
               FROM turn_vectors v CROSS JOIN leaders l WHERE v.rowid = f.closest), 1)) AS evidence
    FROM fused f
),

-- A named time leads when the subject is broad, or when nothing matches it well: its episodes
-- then come before all others. Recency halves with each half-life.
timed AS (
    SELECT *, max(0.02, evidence) AS floored,
           is_then AND (:is_broad OR (SELECT max(evidence) FROM weighed) < 0.25) AS leads,
           pow(0.5, max(0, :now - latest_at) / :half_life) AS recency_score
    FROM weighed
),

shortlisted AS MATERIALIZED (
    SELECT t.key, (SELECT id FROM stored_episodes WHERE key = t.key) AS id, floored AS evidence,
           1.0 * coalesce(vector_score, 0) AS vector_score, 1.0 * keyword_score AS keyword_score,
           recency_score, is_match OR leads AS is_match, leads,
           latest_at, session_key, first_position
    FROM timed t
    WHERE is_match OR leads OR (:recency_weight < 1 AND vector_score IS NOT NULL)
    ORDER BY leads DESC,
             pow(floored, 1 - pow(:recency_weight, 4))
             * pow(1 - :recency_weight + :recency_weight * recency_score * is_match, 0.2) DESC,
             latest_at DESC, session_key DESC, first_position DESC
    LIMIT :shortlist_count
)
