"""Time and peak memory for reading a big export, which should stream."""

import json
import random
import resource
import sys
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click

from episodestore import readers
from episodestore.basics.conversations import Conversation
from episodestore.readers.interface import ReadOptions

MB = 1 << 20
TURNS = 20
WORDS = "the a of rate limit café redis parser we should try again because it\n 😀 works"
PLACEHOLDER_ID = str(uuid.UUID(int=0))


@click.command()
@click.option("--megabytes", type=int, multiple=True, default=(100, 1024), show_default=True)
def reading(megabytes: tuple[int, ...]) -> None:
    """Read synthetic ChatGPT exports, and report the time and the peak memory."""
    click.echo("export MB  conversations      turns  seconds  CPU seconds  peak MB")
    for size in megabytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "conversations.json")
            write_export(path, size * MB)
            # A fresh process for each size, since a process's peak never falls.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                row = pool.submit(measure, path).result()
        click.echo("{:9,} {:14,} {:10,} {:8.1f} {:12.1f} {:8.0f}".format(size, *row))


def measure(path: Path) -> tuple[int, int, float, float, float]:
    started, cpu_started = time.perf_counter(), time.process_time()
    conversations = turns = 0
    for finding in readers.read(path, ReadOptions(UTC)):
        if isinstance(finding, Conversation):
            conversations += 1
            turns += len(finding.messages)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (MB if sys.platform == "darwin" else 1024)  # bytes there, kilobytes here
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    return conversations, turns, seconds, cpu_seconds, peak_mb


def write_export(path: Path, size: int) -> None:
    """One line, as ChatGPT writes it. Fifty conversations recur, each time under a new id."""
    chance = random.Random(0)
    patterns = [json.dumps(conversation(chance)) for _ in range(50)]
    with path.open("w", encoding="ascii") as export:
        written = 0
        while written < size:
            chat = chance.choice(patterns).replace(PLACEHOLDER_ID, new_id(chance))
            written += export.write(("," if written else "[") + chat)
        export.write("]")


def conversation(chance: random.Random) -> dict[str, Any]:
    ids = [new_id(chance) for _ in range(TURNS)]
    mapping = {}
    for number, node in enumerate(ids):
        role, length = ("assistant", 300) if number % 2 else ("user", 30)
        words = " ".join(chance.choices(WORDS.split(" "), k=length))
        message = {
            "id": node,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": 1_700_000_000.5 + number,
            "update_time": None,
            "content": {"content_type": "text", "parts": [words]},
            "status": "finished_successfully",
            "weight": 1.0,
            "metadata": {"model_slug": "gpt-4o", "citations": [], "request_id": node},
            "recipient": "all",
        }
        parent, children = ids[number - 1] if number else None, ids[number + 1 : number + 2]
        mapping[node] = {"id": node, "message": message, "parent": parent, "children": children}
    facts = {"title": "A chat", "create_time": 1_700_000_000.0, "mapping": mapping}
    return facts | {"current_node": ids[-1], "conversation_id": PLACEHOLDER_ID}


def new_id(chance: random.Random) -> str:
    return str(uuid.UUID(int=chance.getrandbits(128)))
