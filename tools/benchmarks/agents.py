"""What an agent waits for: MCP calls at 10,000 episodes, and the hook at its worst."""

import asyncio
import json
import lzma
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import apsw
import click

from benchmarks.vector_cache import cached_vectors
from episodestore import EpisodeStore

COMMAND = [sys.executable, "-m", "episodestore"]
CONVERSATION_CHARACTERS = 2000
TRANSCRIPT_BYTES = 100_000_000
HOOK_RUNS = 5

Turns = list[dict[str, str]]
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.option("--data", type=FOLDER, required=True, help="The folder of benchmark data.")
@click.option("--cache", type=FOLDER, required=True, help="Keeps vectors, and the built store.")
@click.option("--episodes", default=10_000, show_default=True)
@click.option("--calls", default=100, show_default=True)
def agents(data: Path, cache: Path, episodes: int, calls: int) -> None:
    """Time the MCP tools through a real client, and the hook from its start to its exit."""
    built = built_store(data, cache, episodes)
    # Another part of the data, so that no vector is known already.
    unseen = list(islice(sessions_in(data, parts="9"), 4 * calls))
    queries = (data / "scale" / "queries.txt").read_text(encoding="utf-8").splitlines()
    click.echo(f"{'milliseconds':44}{'p50':>7}{'p95':>7}{'most':>7}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with closing(apsw.Connection(str(built))) as db:
            db.execute("VACUUM INTO ?", (str(folder / "mcp.db"),))
        texts = list(islice(conversations(unseen), calls))
        asyncio.run(time_mcp(folder / "mcp.db", texts, queries[:calls]))
        time_hook(folder, [turn["content"] for turns in unseen for turn in turns])


def built_store(data: Path, cache: Path, episodes: int) -> Path:
    """An episode for each exchange. A build that was stopped carries on."""
    path = cache / f"agents-{episodes}.db"
    exchanges = (
        (f"session-{number}", turns[start : start + 2])
        for number, turns in enumerate(sessions_in(data, parts="012345678"))
        for start in range(0, len(turns), 2)
    )
    with cached_vectors(cache), EpisodeStore(path, config={}) as store:
        for session_id, turns in islice(exchanges, store.stats().episodes, episodes):
            store.add_episode(session_id, turns)
    return path


def sessions_in(data: Path, parts: str) -> Iterator[Turns]:
    for part in parts:
        with lzma.open(data / "scale" / f"part-{part}.jsonl.xz") as rows:
            for row in rows:
                yield [turn for turn in json.loads(row)["messages"] if turn["content"].strip()]


def conversations(sessions: list[Turns]) -> Iterator[str]:
    for turns in sessions:
        text = "\n".join(f"{turn['role'].title()}: {turn['content']}" for turn in turns)
        if len(text) >= CONVERSATION_CHARACTERS:
            yield text[:CONVERSATION_CHARACTERS]


async def time_mcp(db: Path, texts: list[str], queries: list[str]) -> None:
    from mcp import Client, StdioServerParameters

    command, *args = [*COMMAND, "mcp", "--db", str(db)]
    started = time.perf_counter()
    async with Client(StdioServerParameters(command=command, args=args, env=dict(os.environ))) as c:
        report("MCP: start and handshake", [time.perf_counter() - started])

        async def timed(tool: str, **arguments: Any) -> float:
            began = time.perf_counter()
            if (result := await c.call_tool(tool, arguments)).is_error:
                raise click.ClickException(str(result.content))
            return time.perf_counter() - began

        await timed("search_conversations", query="This waits for the model.")
        report("MCP: search", [await timed("search_conversations", query=q) for q in queries])
        stores = [await timed("store_conversation", content=text) for text in texts]
        report(f"MCP: store {CONVERSATION_CHARACTERS:,} characters", stores)


def time_hook(folder: Path, texts: list[str]) -> None:
    cases = {
        "20 kB": (20_000, False, False),
        "100 MB, mostly tool results": (TRANSCRIPT_BYTES, True, False),
        "100 MB, all text": (TRANSCRIPT_BYTES, False, False),
        "a locked file": (20_000, False, True),
    }
    for number, (name, (size, with_tools, is_locked)) in enumerate(cases.items()):
        transcript, db = folder / f"{uuid.uuid4()}.jsonl", folder / f"hook-{number}.db"
        write_transcript(transcript, texts, size, with_tools)
        payload = json.dumps({"hook_event_name": "Stop", "transcript_path": str(transcript)})
        with EpisodeStore(db, config={}) as store, closing(apsw.Connection(str(db))) as other:
            if is_locked:
                other.execute("BEGIN IMMEDIATE")
            seconds = []
            for _ in range(HOOK_RUNS):
                started = time.perf_counter()
                subprocess.run([*COMMAND, "hook", "--db", db], input=payload.encode(), check=True)
                seconds.append(time.perf_counter() - started)
            report(f"Hook: {name}", seconds, f"  {store.stats().turns:,} turns stored")
        transcript.unlink()


def write_transcript(path: Path, texts: list[str], size: int, with_tools: bool) -> None:
    """In Claude Code's format."""
    result = [{"type": "tool_result", "tool_use_id": "call", "content": "output line\n" * 4000}]
    with path.open("w", encoding="ascii") as log:
        for role, text in zip(cycle(["user", "assistant"]), cycle(texts)):
            for kind, content in [(role, text), *([("user", result)] if with_tools else [])]:
                message = {"id": uuid.uuid4().hex, "content": content}
                line = {"type": kind, "uuid": str(uuid.uuid4()), "message": message}
                size -= log.write(json.dumps(line) + "\n")
            if size <= 0:
                return


def report(name: str, seconds: list[float], remark: str = "") -> None:
    ordered = sorted(1000 * each for each in seconds)
    figures = statistics.median(ordered), ordered[int(0.95 * len(ordered))], ordered[-1]
    click.echo(f"{name:44}" + "".join(f"{each:7.0f}" for each in figures) + remark)
