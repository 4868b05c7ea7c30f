-- Put the shortlist in its final order.

-- What reading their passages found: how likely each is to hold the answer, as a logarithm, and
-- how far its best passage bears the query out.
read AS MATERIALIZED (
    SELECT json_extract(value, '$$[0]') AS key, json_extract(value, '$$[1]') AS merit,
           json_extract(value, '$$[2]') AS support
    FROM json_each(:read)
),

-- An episode that was not read fares as the worst that was. Confidence is on a fixed scale, so
-- that it means the same in every search: unrelated text stays under 0.5, and a quotation passes
-- 0.7. With no support to go by, as without a model, it rests on the evidence alone.
judged AS MATERIALIZED (
    SELECT s.*,
           :evidence_weight * ln(s.evidence)
           + coalesce(r.merit, (SELECT min(merit) FROM read), 0) AS odds,
           CASE WHEN r.support IS NOT NULL
                THEN max(1 / (1 + exp(-r.support - :confidence_per_evidence * s.evidence)),
                         s.by_evidence * (s.by_evidence > 0.7))
                WHEN r.key IS NOT NULL OR NOT EXISTS (SELECT 1 FROM read) THEN s.by_evidence
                ELSE 0 END AS confidence
    FROM (SELECT *, min(1.33 * evidence, 0.38 + 0.62 * evidence) AS by_evidence FROM shortlisted) s
    LEFT JOIN read r USING (key)
),

-- The likeliest episode is as relevant as the search is confident, and the others fall away from it.
scaled AS MATERIALIZED (
    SELECT *, max(confidence) OVER tier * exp((odds - max(odds) OVER tier) / :spread) AS fit,
           max(leads) OVER () AS time_leads
    FROM judged WINDOW tier AS (PARTITION BY leads)
),

-- Where a named time leads, its episodes lie above a floor and all others below it.
floored AS (
    SELECT *, CASE WHEN NOT time_leads THEN fit
                   WHEN leads THEN :floor + (1 - :floor) * fit * fit
                   ELSE 0.9 * :floor * sqrt(fit) END AS relevance
    FROM scaled
)

-- Recency is a factor, so that it settles near-ties and buries nothing: at a weight of 0.3 the
-- oldest match loses 7%. Towards 1 relevance fades out, and the matches come newest first.
-- Where a project is preferred, an episode from elsewhere loses 15%.
SELECT id,
       pow(relevance, 1 - pow(:recency_weight, 4))
       * pow(1 - :recency_weight + :recency_weight * recency_score * is_match, 0.2)
       * iif(key IN (SELECT value FROM json_each(:elsewhere)), 0.85, 1) AS score,
       relevance, vector_score, keyword_score, recency_score, key
FROM floored
WHERE relevance >= :min_score
ORDER BY score DESC, latest_at DESC, relevance DESC, session_key DESC, first_position DESC
LIMIT :top_k
