"""Fit the weights in `search/weights.py`, and say how they do on sets that they never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize

from benchmarks import scoring
from benchmarks.common import cache_option, data_option, report
from benchmarks.datasets import LOCOMO_TUNING, History, Question
from benchmarks.recall import filled
from episodestore import EpisodeStore
from episodestore.search import FileIndex, Search, weights
from episodestore.search.pipeline import Outcome

# Each set's say in the order of episodes, and in the choice of passages. The last two mark whole
# turns, nearly always the user's, and so cannot teach which passage to show.
SAYS = {
    "logs": (0.4, 0.6),
    "chats": (0.3, 0.4),
    "locomo": (1.0, 0.6),
    "beam": (0.5, 0),
    "longmemeval": (0.5, 0),
}
PENALTY = 0.002
Weights = dict[str, tuple[float, float]]
# Of the log-odds that a query is answered, this share goes into relevance.
CONFIDENCE_SCALE = 0.3


@dataclass(frozen=True)
class Example:
    signs: dict[str, np.ndarray]
    is_right: np.ndarray  # for each passage
    entry: np.ndarray


@click.command()
@data_option
@cache_option
def fit(data: Path, cache: Path) -> None:
    """Fit the ranking's weights, leaving out each set in turn."""
    examples: dict[str, list[Example]] = {name: [] for name in SAYS}
    verdicts: dict[str, list[tuple[dict[str, float], bool]]] = {}
    for name in ("answers", "locomo", "beam", "longmemeval"):
        with filled(data, cache, name) as (store, histories):
            for history, question in _asked(name, histories):
                is_chat = question.sessions <= history.sessions.keys()
                kind = name if name != "answers" else "chats" if is_chat else "logs"
                outcome = _search(store, history, question)
                if not outcome.passages.are_ranked:
                    continue
                examples[kind].append(_example(question, outcome))
                if name in ("answers", "longmemeval"):
                    verdicts.setdefault(kind, []).extend(
                        _verdicts(store, history, question, outcome)
                    )
    for left_out in SAYS:
        fitted = fit_signs({name: own for name, own in examples.items() if name != left_out})
        report(f"{left_out}, left out of the fit", judge(fitted, examples[left_out]))
    fitted = fit_signs(examples)
    for name, own in examples.items():
        report(f"{name}, in the fit", judge(fitted, own))
    for left_out, own in verdicts.items():
        others = [each for name, its in verdicts.items() if name != left_out for each in its]
        report(f"verdicts on {left_out}, left out", _errors(_fit_confidence(others), own))
    confidence = _fit_confidence([each for own in verdicts.values() for each in own])
    for title, table in (("SIGNS", fitted), ("CONFIDENCE", confidence)):
        rounded = {name: np.round(weight, 2).tolist() for name, weight in table.items()}
        lines = "".join(f'    "{name}": {weight},\n' for name, weight in rounded.items())
        click.echo(f"{title} = {{\n{lines}}}".replace("[", "(").replace("]", ")"))


def fit_signs(examples: dict[str, list[Example]]) -> Weights:
    by_episode = {
        name: [replace(e, is_right=np.isin(e.entry, e.entry[e.is_right])) for e in own]
        for name, own in examples.items()
    }
    order, choice = _fit_column(by_episode, 0), _fit_column(examples, 1)
    return {name: (order[name], choice[name]) for name in order}


def _fit_column(examples: dict[str, list[Example]], column: int) -> dict[str, float]:
    """Maximise the chance of drawing a right passage, when each is drawn by its odds."""
    names = list(next(iter(examples.values()))[0].signs)
    rows, right, sizes, says = [], [], [], []
    for name, own in examples.items():
        usable = [each for each in own if each.is_right.any()]
        rows += [np.array([each.signs[sign] for sign in names], np.float32).T for each in usable]
        right += [each.is_right for each in usable]
        sizes += [len(each.is_right) for each in usable]
        says += [SAYS[name][column] / len(usable)] * len(usable)
    table, is_right, say = np.vstack(rows), np.concatenate(right), np.array(says)
    starts, group = np.cumsum(sizes) - sizes, np.repeat(range(len(sizes)), sizes)

    # The shortlist's own score sums up much, so holding it back would cost on sets left out.
    penalty = np.array([PENALTY / (25 if name == "evidence" else 1) for name in names])

    def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
        odds = (table @ guess.astype(np.float32)).astype(float)
        chances = np.exp(odds - np.maximum.reduceat(odds, starts)[group]) + 1e-30
        every, good = (np.add.reduceat(each, starts) for each in (chances, chances * is_right))
        slope = say[group] * chances * (1 / every[group] - is_right / good[group])
        value = say @ np.log(every / good) + penalty @ guess**2
        return value, slope.astype(np.float32) @ table + 2 * penalty * guess

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(zip(names, best, strict=True))


def judge(fitted: Weights, examples: Sequence[Example]) -> scoring.Scores:
    rows = []
    for each in examples:
        merits, odds = np.array([*fitted.values()]).T @ [each.signs[name] for name in fitted]
        order = np.argsort(-np.bincount(each.entry, np.exp(merits - merits.max())))[:5]
        own = [mine for entry in order if (mine := each.entry == entry).any()]
        shown = [each.is_right[mine][odds[mine].argmax()] for mine in own]
        first = each.is_right[own[0]].any()
        rows.append({"episode@1": first, "shown@1": shown[0], "shown@5": any(shown)})
    return scoring.mean(rows)


def _asked(name: str, histories: Sequence[History]) -> Iterator[tuple[History, Question]]:
    for history in histories:
        if name != "locomo" or history.user_id in LOCOMO_TUNING:
            yield from ((history, question) for question in history.questions)


def _search(store: EpisodeStore, history: History, question: Question, **options: str) -> Outcome:
    index, settings = FileIndex(store._core, history.user_id), store._core.settings
    return Search(index, settings, question.text, 0, 1, {"now": question.now, **options}).outcome()


def _example(question: Question, outcome: Outcome) -> Example:
    passages = [outcome.passages[number] for number in range(len(outcome.passages.odds))]
    sessions = [entry.episode.session_id for entry in outcome.shortlist.entries]
    is_right = [
        scoring.holds_answer(question, each.text)
        or (sessions[each.entry], each.turn.position) in question.turns
        for each in passages
    ]
    entries = np.array([each.entry for each in passages])
    return Example(outcome.passages.signs, np.array(is_right), entries)


def _verdicts(
    store: EpisodeStore, history: History, question: Question, outcome: Outcome
) -> Iterator[tuple[dict[str, float], bool]]:
    """A question whose first result is right, and the same one without its conversation."""
    if outcome.results[0].episode.session_id in question.sessions:
        yield _support(outcome), True
    # The logs all concern one program, so another of them often answers too.
    if len(question.sessions) == 1 and question.sessions <= history.sessions.keys():
        (session,) = question.sessions
        without = _search(store, history, question, exclude_session=session)
        if without.passages.are_ranked:
            yield _support(without), False


def _support(outcome: Outcome) -> dict[str, float]:
    shortlist = outcome.shortlist
    entry = [row.id for row in shortlist.rows].index(outcome.results[0].episode.id)
    return outcome.passages.support_of(entry) | {"evidence": shortlist.rows[entry].evidence}


def _fit_confidence(verdicts: Sequence[tuple[dict[str, float], bool]]) -> dict[str, float]:
    """Logistic regression, in which the two kinds of error weigh the same."""
    table = np.array([[signs[name] for name in weights.CONFIDENCE] for signs, _ in verdicts])
    side = np.array([1 if is_answered else -1 for _, is_answered in verdicts])
    say = 1 / np.where(side > 0, (side > 0).sum(), (side < 0).sum())

    def loss(guess: np.ndarray) -> float:
        return say @ np.logaddexp(0, -side * (table @ guess)) + PENALTY / 2 * guess[1:] @ guess[1:]

    bounds = [(None, None)] + [(0, None)] * (len(weights.CONFIDENCE) - 1)
    best = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x
    return dict(zip(weights.CONFIDENCE, best * CONFIDENCE_SCALE, strict=True))


def _errors(
    fitted: dict[str, float], verdicts: Sequence[tuple[dict[str, float], bool]]
) -> scoring.Scores:
    return scoring.mean(
        {
            "doubted though right" if is_answered else "trusted though absent": is_answered
            != (sum(weight * signs[name] for name, weight in fitted.items()) >= 0)
        }
        for signs, is_answered in verdicts
    )
