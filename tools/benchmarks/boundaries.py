"""How near the episodes' boundaries fall to labelled ones, by Pk."""

import json
import lzma
import random
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, islice, pairwise
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore
from episodestore.config.settings import EmbeddingSettings
from episodestore.embedding.local import shared_embedder
from episodestore.embedding.spec import ModelSpec
from episodestore.text.cutting import CutTurn
from episodestore.text.cutting.evidence import GLANCE, LOOK, Utterance, signs
from episodestore.text.cutting.seams import Seam, seam_at
from episodestore.text.cutting.topics import MEMORY

Turns = list[dict[str, str]]
Dialogue = list[Turns]  # one list of turns for each true segment

# Of every three dialogues, the first fits the weights, the second served to choose the signs,
# and the third is held out.
FITTED, HELD_OUT = slice(0, None, 3), slice(2, None, 3)


def dialseg(data: Path) -> Iterator[Dialogue]:
    for row in json.loads((data / "dialseg_711.json").read_bytes()):
        turns = [
            {"role": "assistant" if index % 2 else "user", "content": text}
            for index, text in enumerate(row["utterances"])
        ]
        yield [turns[start:end] for start, end in pairwise([0, *accumulate(row["segments"])])]


def superseg(data: Path) -> Iterator[Dialogue]:
    def turn(line: str) -> dict[str, str]:
        speaker, _, text = line.partition(": ")
        return {"role": "user" if speaker == "user" else "assistant", "content": text}

    for row in (data / "superseg_validation.jsonl").read_bytes().splitlines():
        segments = json.loads(row)["dialogue"].split("[BOUNDARY]")
        yield [[turn(line) for line in text.split("[NEWLINE]") if line] for text in segments]


def joined_small_talk(data: Path) -> list[Dialogue]:
    """DialogSum's conversations between two people, four at a time."""

    def turn(line: str) -> dict[str, str]:
        speaker, _, text = line.partition(":")
        name = "Ana" if speaker == "#Person1#" else "Tom"
        return {"role": "user", "name": name, "content": text.strip()}

    rows = (data / "dialogsum.dev.jsonl").read_bytes().splitlines()
    talks = [[turn(line) for line in json.loads(row)["dialogue"].split("\n")] for row in rows]
    random.Random(0).shuffle(talks)
    return in_fours(talks)


def joined_long_chats(data: Path) -> list[Dialogue]:
    """The openings of chats with an assistant, four at a time."""
    lengths = random.Random(0)
    with lzma.open(data / "scale" / "part-0.jsonl.xz") as rows:
        chats = (json.loads(row)["messages"] for row in rows)
        usable = (chat for chat in chats if len(chat) >= 6 and chat[0]["role"] == "user")
        return in_fours([chat[: lengths.choice([2, 4, 4, 6])] for chat in islice(usable, 480)])


def in_fours(segments: list[Turns]) -> list[Dialogue]:
    return [segments[start : start + 4] for start in range(0, len(segments), 4)]


def locomo_sessions(data: Path) -> Iterator[Turns]:
    for sample in json.loads((data / "locomo10.json").read_bytes()):
        for key, lines in sample["conversation"].items():
            if key.removeprefix("session_").isdigit():
                yield [{"role": "user", "name": t["speaker"], "content": t["text"]} for t in lines]


def pk(true_sizes: Sequence[int], found_sizes: Sequence[int]) -> float:
    """The share of pairs of turns, a window apart, that are wrongly joined or wrongly parted."""
    window = max(2, round(mean(true_sizes) / 2))
    true, found = (np.repeat(range(len(sizes)), sizes) for sizes in (true_sizes, found_sizes))
    wrong = (true[window:] == true[:-window]) != (found[window:] == found[:-window])
    return float(wrong.mean()) if wrong.size else 0


class Cutter:
    """Cuts each conversation as a new session of one store."""

    def __init__(self, store: EpisodeStore) -> None:
        self._store = store
        self._numbers = count()

    def sizes(self, turns: Turns, *, one_at_a_time: bool = False) -> list[int]:
        session = f"session-{next(self._numbers)}"
        for batch in ([turn] for turn in turns) if one_at_a_time else [turns]:
            self._store.add_turns(session, batch)
        return [len(episode.turns) for episode in self._store.get_episodes(session)]

    def pk(self, dialogue: Dialogue, *, one_at_a_time: bool = False) -> float:
        turns = [turn for segment in dialogue for turn in segment]
        return pk(list(map(len, dialogue)), self.sizes(turns, one_at_a_time=one_at_a_time))


def report(cutter: Cutter, data: Path) -> None:
    click.echo("| Pk | Dialogues | No boundaries | All | Held out | Held out, a turn at a time |")
    click.echo("| --- | --- | --- | --- | --- | --- |")
    for name, dialogues in {
        "DialSeg711": list(dialseg(data)),
        "SuperDialseg": list(superseg(data)),
        "DialogSum, joined in fours": joined_small_talk(data),
    }.items():
        truths = [list(map(len, dialogue)) for dialogue in dialogues]
        uncut = [pk(sizes, [sum(sizes)]) for sizes in truths]
        at_once = [cutter.pk(dialogue) for dialogue in dialogues]
        singly = [cutter.pk(dialogue, one_at_a_time=True) for dialogue in dialogues[HELD_OUT]]
        means = (f"{mean(each):.3f}" for each in (uncut, at_once, at_once[HELD_OUT], singly))
        click.echo(f"| {name} | {len(dialogues)} | {' | '.join(means)} |")
    sizes = [size for turns in locomo_sessions(data) for size in cutter.sizes(turns)]
    click.echo(f"\nLoCoMo's episodes have {mean(sizes):.1f} turns on average.")


def print_fitted_weights(data: Path) -> None:
    # The smaller sets count for more, so that no one kind of conversation decides.
    # SuperDialseg is left out: it would teach cuts between follow-ups on one subject.
    sets = [(list(dialseg(data)), 1), (joined_small_talk(data), 2), (joined_long_chats(data), 10)]
    columns = []
    for lookahead in (GLANCE, LOOK):
        examples = [
            (found, is_cut, worth)
            for dialogues, worth in sets
            for dialogue in dialogues[FITTED]
            for found, is_cut in labelled_signs(dialogue, lookahead)
        ]
        rows, labels, worths = zip(*examples, strict=True)
        table = np.array([list(row.values()) for row in rows], float)
        columns.append(logistic_regression(table, np.array(labels), np.array(worths)))
    for name, glance, look in zip(rows[0], *columns, strict=True):
        click.echo(f'    "{name}": ({glance:z.1f}, {look:z.1f}),')


def labelled_signs(dialogue: Dialogue, lookahead: int) -> Iterator[tuple[dict[str, float], bool]]:
    """The signs at each boundary that may take a cut, and whether it is a true one."""
    turns = [embedded(turn) for segment in dialogue for turn in segment]
    utterances = [utterance for turn in turns if (utterance := Utterance.of(turn))]
    for start, end in pairwise([0, *accumulate(map(len, dialogue))]):
        for k in range(start + 2, min(end, len(turns) - lookahead) + 1):
            if seam_at(turns, k) == Seam.BETWEEN_EXCHANGES:
                before = utterances[start:k][-MEMORY:]
                yield signs(before, utterances[k : k + lookahead]), k == end


def embedded(turn: dict[str, str]) -> CutTurn:
    settings = EmbeddingSettings()
    embedder = shared_embedder(ModelSpec.of(settings), settings.cache_dir)
    name, content = turn.get("name"), turn["content"]
    vector = embedder.embed_window(f"{name}: {content}" if name else content)
    return CutTurn(turn["role"], name, content, at_ms=0, tokens=0, vector=vector)


def logistic_regression(table: np.ndarray, labels: np.ndarray, worths: np.ndarray) -> np.ndarray:
    """Newton's method, with a unit ridge penalty."""
    weights = np.zeros(table.shape[1])
    for _ in range(25):
        chances = 1 / (1 + np.exp(-table @ weights))
        slope = table.T @ (worths * (chances - labels)) + weights
        curvature = (table.T * worths * chances * (1 - chances)) @ table + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, slope)
    return weights


@click.command()
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), help="Keep vectors here between runs.")
@click.option("--fit", is_flag=True, help="Print the weights for cutting/evidence.py instead.")
def boundaries(data: Path, cache: Path | None, fit: bool) -> None:
    """Measure where episodes are cut, with turns fed at once and one at a time."""
    with TemporaryDirectory() as scratch, cached_vectors(cache or Path(scratch)):
        if fit:
            print_fitted_weights(data)
            return
        with EpisodeStore(Path(scratch) / "episodes.db", config={}) as store:
            report(Cutter(store), data)
