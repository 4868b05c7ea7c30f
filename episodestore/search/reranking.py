"""Rescore the best candidates with a cross-encoder, which reads query and passage together."""

import math
from collections.abc import Sequence
from dataclasses import replace

from episodestore.config.settings import Settings
from episodestore.embedding.cross_encoder import shared_cross_encoder
from episodestore.records import SearchResult
from episodestore.search.snippets import Highlighter

# The cross-encoder's say, beside the first ranking's. It knows nothing of times or rare words.
BLEND = 0.2
# Its logits are softened, or all the good candidates would tie at 1 and all the others at 0.
TEMPERATURE = 4
PASSAGE_CHARACTERS = 1200
TURN_CHARACTERS = 500


def rerank(
    query: str, results: Sequence[SearchResult], highlighter: Highlighter, settings: Settings
) -> list[SearchResult]:
    embedding = settings.embedding
    model = shared_cross_encoder(
        settings.search.rerank_model, embedding.cache_dir, embedding.threads
    )
    head = results[: settings.search.rerank_candidates]
    logits = model.score(query, [_passage(result, highlighter) for result in head])
    verdicts = [0.5 + 0.5 * math.tanh(logit / TEMPERATURE / 2) for logit in logits]
    # Those that it did not read fare as the worst that it did.
    verdicts += [min(verdicts, default=0)] * (len(results) - len(head))
    return sorted(map(_blended, results, verdicts), key=lambda result: -result.score)


def _blended(result: SearchResult, verdict: float) -> SearchResult:
    relevance = (1 - BLEND) * result.relevance + BLEND * verdict
    recency_factor = result.score / result.relevance if result.relevance else 1
    return replace(result, relevance=relevance, score=min(1, relevance * recency_factor))


def _passage(result: SearchResult, highlighter: Highlighter) -> str:
    """The episode, with each long turn cut down to its part that is most like the query."""
    lines = []
    for turn in result.episode.turns:
        text = highlighter.excerpt(turn.content, TURN_CHARACTERS)
        lines.append(f"{turn.name}: {text}" if turn.name else text)
    whole = "\n".join(lines)
    return highlighter.excerpt(whole, PASSAGE_CHARACTERS)
