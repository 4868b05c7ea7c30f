"""The fitted weights. `tools/bench fit` repeats the fit, and prints the two tables."""

from episodestore.config.settings import SearchSettings

# Each sign's weight in two log-odds: that a passage's episode holds the answer, which orders the
# results, and that the passage does, which chooses what is shown. See passages/signs.py.
SIGNS = {
    "cover": (0.91, 1.53),
    "exact_cover": (-0.22, -1.5),
    "even_cover": (1.74, 2.35),
    "vague_cover": (-1.23, 0.19),
    "local_cover": (0.4, 2.27),
    "repeated_cover": (0.05, 1.43),
    "paired_cover": (0.97, -0.68),
    "best_piece_cover": (1.34, 1.16),
    "last_piece_cover": (-0.06, -0.7),
    "nearby_cover": (1.44, 1.89),
    "turn_cover": (0.92, -0.34),
    "turn_before_cover": (-0.03, 2.25),
    "episode_cover": (0.85, 0.94),
    "session_cover": (0.9, 0.31),
    "cosine": (2.55, 3.02),
    "cosine_if_deep": (-0.11, 2.38),
    "cosine_before": (-1.31, 1.22),
    "cosine_after": (1.11, 0.01),
    "episode_cosine": (1.69, 1.26),
    "request": (1.48, 0.38),
    "request_if_personal": (1.3, 1.66),
    "request_if_wanted": (0.35, 2.32),
    "tool": (-0.83, 0.24),
    "tool_if_wanted": (0.23, 1.69),
    "named_speaker": (1.41, 1.41),
    "final_reply": (1.72, 0.46),
    "question": (-0.29, -0.88),
    "narration": (-1.42, -1.16),
    "code": (1.3, 1.06),
    "code_if_wanted": (1.65, 0.07),
    "number_if_wanted": (1.15, 1.69),
    "cause_if_wanted": (1.33, 1.49),
    "time_if_wanted": (0.92, 1.33),
    "length": (-0.19, 0.7),
    "opening": (1.23, 0.71),
    "closing": (0.47, -1.47),
    "passages_in_turn": (-0.85, -1.06),
    "passages_in_episode": (-0.36, -0.67),
    "request_cover": (-0.69, -1.78),
    "evidence": (3.57, 4.51),
}
EVIDENCE = SIGNS["evidence"][0]
# Each sign's weight in the confidence that a query is answered at all.
CONFIDENCE = {
    "bias": -1.7,
    "evidence": 1.03,
    "cover": 0.77,
    "exact_cover": 0.21,
    "episode_cover": 0.52,
    "cosine": 1.46,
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
