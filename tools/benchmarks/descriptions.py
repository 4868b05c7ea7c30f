"""How well summaries and sentiment agree with people's."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import click

from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore

# The rules were tuned on the even-numbered dialogues of both sets.
HELD_OUT = slice(1, None, 2)
MOODS = ("positive", "neutral", "negative")
VADER_THRESHOLD = 0.05  # the one that its authors give

Rated = tuple[list[dict[str, str]], str]  # an episode's turns, and its mood


def report_summaries(store: EpisodeStore, data: Path) -> None:
    from rouge_score.rouge_scorer import RougeScorer

    scorer = RougeScorer(["rouge1", "rougeL"], use_stemmer=True)
    rows = [json.loads(row) for row in (data / "dialogsum.dev.jsonl").read_bytes().splitlines()]
    scores: dict[str, list[list[float]]] = {}
    for row in rows[HELD_OUT]:
        lines = [line.split(":", 1) for line in row["dialogue"].split("\n")]
        named = [{"role": "user", "name": name, "content": text} for name, text in lines]
        unnamed = [
            {"role": "user" if name == "#Person1#" else "assistant", "content": text}
            for name, text in lines
        ]
        # The references name the speakers, so each summary is set beside a baseline like itself.
        for method, summary in {
            "First two turns": " ".join(text for _, text in lines[:2]),
            "episodestore": store.add_episode(f"{row['fname']} unnamed", unnamed).summary,
            "First two turns, speakers named": " ".join(":".join(line) for line in lines[:2]),
            "episodestore, speakers named": store.add_episode(row["fname"], named).summary,
        }.items():
            rouge = scorer.score(row["summary"], summary)
            scores.setdefault(method, []).append([each.fmeasure for each in rouge.values()])
    print_table(
        [f"DialogSum, {len(rows[HELD_OUT])} dialogues", "ROUGE-1", "ROUGE-L"],
        {method: list(map(mean, zip(*pairs, strict=True))) for method, pairs in scores.items()},
    )


def report_sentiment(store: EpisodeStore, data: Path) -> None:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    vader = SentimentIntensityAnalyzer()

    def by_vader(turns: list[dict[str, str]]) -> str:
        said = " ".join(turn["content"] for turn in turns if turn["role"] == "user")
        return mood_of(vader.polarity_scores(said)["compound"], VADER_THRESHOLD)

    for unit, rated in read_ratings(data).items():
        episodes, truth = zip(*rated, strict=True)
        guesses: dict[str, list[str]] = {
            "Always neutral": ["neutral"] * len(truth),
            "VADER": [by_vader(turns) for turns in episodes],
            "episodestore": [
                store.add_episode(f"{unit} {index}", turns).sentiment
                for index, turns in enumerate(episodes)
            ],
        }
        print_table(
            [f"USS, {len(truth):,} {unit}", "Accuracy", "Macro-F1", "Kappa"],
            {method: agreement(truth, guess) for method, guess in guesses.items()},
        )


def read_ratings(data: Path) -> dict[str, list[Rated]]:
    """Each user's turn as an episode by itself, and each dialogue as a whole."""
    rated: dict[str, list[Rated]] = {"turns": [], "dialogues": []}
    for block in (data / "uss_sgd.txt").read_text("utf-8").strip().split("\n\n")[HELD_OUT]:
        *lines, overall = (line.split("\t") for line in block.strip("\n").split("\n"))
        turns = []
        for speaker, text, _, ratings in lines:
            turns.append({"role": "user" if speaker == "USER" else "assistant", "content": text})
            if speaker == "USER":
                rated["turns"].append((turns[-1:], rated_mood(ratings)))
        rated["dialogues"].append((turns, rated_mood(overall[-1])))
    return rated


def rated_mood(ratings: str) -> str:
    return mood_of(mean(map(int, ratings.split(","))) - 3, threshold=0.5)


def mood_of(score: float, threshold: float) -> str:
    if abs(score) < threshold:
        return "neutral"
    return "positive" if score > 0 else "negative"


def agreement(truth: Sequence[str], guess: Sequence[str]) -> list[float]:
    """Accuracy, macro-F1 and Cohen's kappa."""
    true, guessed = Counter(truth), Counter(guess)
    right = Counter(mood for mood, other in zip(truth, guess, strict=True) if mood == other)
    accuracy = right.total() / len(truth)
    f1 = mean(2 * right[mood] / (true[mood] + guessed[mood]) for mood in MOODS)
    chance = sum(true[mood] * guessed[mood] for mood in MOODS) / len(truth) ** 2
    return [accuracy, f1, (accuracy - chance) / (1 - chance)]


def print_table(header: list[str], rows: dict[str, list[float]]) -> None:
    lines = [header, ["---"] * len(header)]
    lines += [[name, *(f"{value:z.3f}" for value in values)] for name, values in rows.items()]
    click.echo("".join(f"| {' | '.join(cells)} |\n" for cells in lines))


@click.command()
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), help="Keep vectors here between runs.")
def descriptions(data: Path, cache: Path | None) -> None:
    """Measure summaries by ROUGE, and sentiment against people's ratings."""
    with (
        TemporaryDirectory() as scratch,
        cached_vectors(cache or Path(scratch)),
        EpisodeStore(Path(scratch) / "episodes.db", config={}) as store,
    ):
        report_summaries(store, data)
        report_sentiment(store, data)
