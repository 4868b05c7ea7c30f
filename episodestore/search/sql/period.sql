-- A question that is only about time: that time's episodes, the newest first, and no others.
shortlisted AS MATERIALIZED (
    SELECT e.key, e.id, 1.0 AS evidence, 0.0 AS vector_score, 0.0 AS keyword_score,
           pow(0.5, max(0, :now - e.latest_at) / :half_life) AS recency_score,
           1 AS is_match, 0 AS leads, e.latest_at, e.session_key, e.first_position
    FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
    WHERE $filters
    ORDER BY e.latest_at DESC, e.session_key DESC, e.first_position DESC
    LIMIT :shortlist_count
)
