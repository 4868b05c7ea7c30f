"""The fitted weights. `tools/bench fit` repeats the fit, and prints the two tables."""

from episodestore.config.settings import SearchSettings

# Each sign's weight in two log-odds: that a passage's episode holds the answer, which orders the
# results, and that the passage does, which chooses what is shown. See passages/signs.py.
SIGNS = {
    "cover": (0.88, 1.5),
    "exact_cover": (-0.37, -1.64),
    "even_cover": (1.68, 2.28),
    "vague_cover": (-1.16, 0.18),
    "local_cover": (0.46, 2.43),
    "repeated_cover": (0.0, 1.41),
    "paired_cover": (0.98, -0.73),
    "best_piece_cover": (1.31, 1.23),
    "last_piece_cover": (-0.09, -0.7),
    "nearby_cover": (1.28, 1.68),
    "turn_cover": (0.86, -0.34),
    "turn_before_cover": (-0.07, 2.19),
    "episode_cover": (0.66, 0.53),
    "session_cover": (0.81, -0.04),
    "cosine": (2.24, 2.77),
    "cosine_if_deep": (-0.17, 2.31),
    "cosine_before": (-1.43, 1.13),
    "cosine_after": (0.85, -0.08),
    "episode_cosine": (1.32, 0.48),
    "request": (1.51, 0.42),
    "request_if_personal": (1.29, 1.66),
    "request_if_wanted": (0.4, 2.37),
    "tool": (-0.77, 0.27),
    "tool_if_wanted": (0.25, 1.68),
    "named_speaker": (1.39, 1.4),
    "final_reply": (1.72, 0.43),
    "question": (-0.29, -0.85),
    "narration": (-1.39, -1.15),
    "code": (1.4, 1.08),
    "code_if_wanted": (1.65, 0.06),
    "number_if_wanted": (1.12, 1.72),
    "cause_if_wanted": (1.36, 1.51),
    "time_if_wanted": (0.96, 1.36),
    "length": (-0.16, 0.74),
    "opening": (1.2, 0.69),
    "closing": (0.43, -1.47),
    "passages_in_turn": (-0.89, -1.06),
    "passages_in_episode": (-0.36, -0.68),
    "request_cover": (-0.73, -1.8),
    "evidence": (4.47, 6.45),
}
EVIDENCE = SIGNS["evidence"][0]
# Each sign's weight in the confidence that a query is answered at all.
CONFIDENCE = {
    "bias": -1.88,
    "evidence": 1.18,
    "cover": 0.73,
    "exact_cover": 0.38,
    "episode_cover": 0.44,
    "cosine": 1.63,
}
# An episode whose log-odds are this much under the best one's has 1/e of its relevance.
SPREAD = 12.0


def under(settings: SearchSettings) -> dict[str, tuple[float, float]]:
    """The weights of the signs, with words and meaning each given the say that is set."""
    usual = SearchSettings()
    total = settings.vector_weight + settings.keyword_weight
    by_meaning = settings.vector_weight / total / usual.vector_weight
    by_words = settings.keyword_weight / total / usual.keyword_weight
    return {
        name: (say * of_episode, of_passage)
        for name, (of_episode, of_passage) in SIGNS.items()
        for say in [by_meaning if "cosine" in name else by_words if "cover" in name else 1]
    }
