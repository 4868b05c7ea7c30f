"""The retrieval metrics of the data's README."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from benchmarks.datasets import History, Place, Question
from episodestore import SearchResult

WORD_BUDGET = 1000
SHOWN_CHARACTERS = 400
OPENING_CHARACTERS = 50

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
        scores["episode@1"] = float(bool(question.turns & _places(results[:1])))
        scores["turns@5"] = len(question.turns & _places(results[:5])) / len(question.turns)
    if question.answers:
        shown = [holds_answer(question, result.snippet[:SHOWN_CHARACTERS]) for result in results]
        scores |= {"shown@1": float(any(shown[:1])), "shown@5": float(any(shown[:5]))}
    return scores


def score_context(question: Question, history: History, context: str) -> Scores:
    if question.answers:
        return {"context@1000": float(holds_answer(question, context))}
    texts = [history.sessions[name][position]["content"] for name, position in question.turns]
    found = [_spaced(text)[:OPENING_CHARACTERS] in _spaced(context) for text in texts]
    return {"context@1000": fmean(found)} if found else {}


def holds_answer(question: Question, text: str) -> bool:
    return any(_spaced(answer) in _spaced(text) for answer in question.answers)


def score_turns(question: Question, results: Sequence[SearchResult]) -> Scores:
    returned = _places(results)
    right = len(returned & question.turns)
    return {"recall": right / len(question.turns), "precision": right / max(1, len(returned))}


def mean(all_scores: Iterable[Scores]) -> Scores:
    rows = list(all_scores)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}


def _places(results: Sequence[SearchResult]) -> set[Place]:
    return {(r.episode.session_id, turn.position) for r in results for turn in r.episode.turns}


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _evidence_share(question: Question, results: Sequence[SearchResult]) -> float:
    words = found = 0
    for result in results:
        turns = result.episode.turns
        words += sum(len(turn.content.split()) + 1 for turn in turns)
        if words > WORD_BUDGET:
            break
        found += sum((result.episode.session_id, t.position) in question.turns for t in turns)
    return found / len(question.turns)
