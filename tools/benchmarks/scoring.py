"""The retrieval metrics of the data's README."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from benchmarks.datasets import Question
from episodestore import SearchResult

WORD_BUDGET = 1000

Scores = dict[str, float]


def score(question: Question, results: Sequence[SearchResult]) -> Scores:
    ranked = list(dict.fromkeys(result.episode.session_id for result in results))
    found = len(question.sessions.intersection(ranked[:5]))
    scores = {
        "hit@1": float(bool(question.sessions.intersection(ranked[:1]))),
        "any@5": float(found > 0),
        "frac@5": found / max(1, len(question.sessions)),
        "all@5": float(0 < found == len(question.sessions)),
    }
    if question.turns:
        scores["evidence@1000"] = _evidence_share(question, results)
    return scores


def score_turns(question: Question, results: Sequence[SearchResult]) -> Scores:
    returned = {(r.episode.session_id, turn.position) for r in results for turn in r.episode.turns}
    right = len(returned & question.turns)
    return {"recall": right / len(question.turns), "precision": right / max(1, len(returned))}


def mean(all_scores: Iterable[Scores]) -> Scores:
    rows = list(all_scores)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}


def _evidence_share(question: Question, results: Sequence[SearchResult]) -> float:
    words = found = 0
    for result in results:
        turns = result.episode.turns
        words += sum(len(turn.content.split()) + 1 for turn in turns)
        if words > WORD_BUDGET:
            break
        found += sum((result.episode.session_id, t.position) in question.turns for t in turns)
    return found / len(question.turns)
