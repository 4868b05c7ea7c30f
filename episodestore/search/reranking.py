"""Rescore the best passages with a cross-encoder, which reads query and passage together."""

from itertools import islice

from episodestore.config.settings import Settings
from episodestore.embedding.cross_encoder import shared_cross_encoder
from episodestore.search.passages import Passages

# The cross-encoder's say, for each of its logits. It knows nothing of times or rare words.
WEIGHT = 0.35


def rerank(query: str, passages: Passages, settings: Settings) -> None:
    embedding, search = settings.embedding, settings.search
    model = shared_cross_encoder(search.rerank_model, embedding.cache_dir, embedding.threads)
    best = list(islice(passages.best_first(apart=True), search.rerank_candidates))
    if logits := model.score(query, [each.spoken for each in best]):
        # Those that it did not read fare as the worst that it did.
        passages.lift(best, [WEIGHT * (logit - min(logits)) for logit in logits])
