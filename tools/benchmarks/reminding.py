"""What `hook --recall` supplies, when it stays silent, and how long it holds a prompt up."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import mean, median, quantiles

import click

from benchmarks import corpus, datasets
from benchmarks.common import CONFIG, cache_option, data_option, kept_store, report
from episodestore import EpisodeStore
from episodestore.agents.recall import Asker
from episodestore.agents.recall.prompt import for_prompt
from episodestore.basics.reach import ALL_BUT_MESSENGERS
from episodestore.config.loading import load_settings
from episodestore.core import Core
from episodestore.search.options import Mode

Prompt = tuple[str, str | None]  # with the session that it was typed in

PROJECT = "cli"  # of most of the logs
MODES: tuple[Mode, ...] = ("hybrid", "keyword")
SHORT_PROMPT_WORDS = 8
OTHER_CHATS = 200
ROUTINE = """run the tests|commit this|yes|go ahead|continue|push it and open a PR
|fix the lint errors
|try again|looks good, thanks|undo that|run the tests again and fix whatever fails|show me the diff
|rebase on main|what's the status?|can you clean this up a bit?|ok do it|update the docs too
|add a test for that|why did that fail?|commit with a short message and push|keep going|/compact
|please format the code|is CI green?|no, the other one|squash the last two commits|explain this
|make it simpler|check the build|remove the debug output"""
ELSEWHERE = """Write a Dockerfile for a Rails app with Sidekiq|Why does my Kotlin coroutine leak?
|Convert this SwiftUI list to a lazy grid|How do I shard a Kafka topic without downtime?
|Add dark mode to the checkout page|Implement A* pathfinding for the hex map in Godot
|The Terraform plan wants to destroy the load balancer|Tune the PID loop of the drone's gimbal
|Fix the off-by-one error in the invoice pagination|Translate the onboarding emails into Finnish
|What does this borrow checker error about lifetimes mean?|Speed up the Blender render script
|Set up Stripe webhooks for failed subscription payments|How do I restring a mandolin?
|Explain the causes of the Peloponnesian War|What is the offside rule in ice hockey?
|Draft a letter disputing my parking fine|How do octopuses change colour?
|Derive the Euler-Lagrange equation|Why is my dishwasher leaving white streaks?"""


@click.command()
@data_option
@cache_option
@click.option("--runs", default=40, show_default=True, help="Processes timed for each event.")
@click.option("--at-scale", is_flag=True, help="Also time them on 100,000 episodes.")
def reminding(data: Path, cache: Path, runs: int, at_scale: bool) -> None:
    """Prompt recall on the answers set: answers, silence, and the hook's delay."""
    (history,) = datasets.answers(data)
    path = kept_store(cache, "answers", history.add_to)
    silent: dict[str, list[Prompt]] = {
        "routine prompts": [(text.strip(), None) for text in ROUTINE.split("|")],
        "other subjects": [(text.strip(), None) for text in ELSEWHERE.split("|")],
        "the logs' short prompts": _short_prompts(path, history),
        "other chats' openings": _openings(data, history),
    }
    with closing(Core(load_settings(CONFIG, path))) as core:
        for mode in MODES:

            def said(text: str, session_id: str | None = None, mode: Mode = mode) -> str:
                asker = Asker(history.user_id, ALL_BUT_MESSENGERS, PROJECT, session_id, set())
                return " ".join(for_prompt(core, asker, text, mode).text.split())

            given = [(said(each.text), each.answers) for each in history.questions]
            shown = [any(" ".join(a.split()) in text for a in answers) for text, answers in given]
            spoke = mean(bool(text) for text, _ in given)
            figures = {"answered": float(mean(shown)), "spoke": float(spoke), "n": len(shown)}
            report(f"{mode}: questions", figures)
            for name, prompts in silent.items():
                share = float(mean(not said(*prompt) for prompt in prompts))
                report(f"{mode}: {name}", {"silent": share, "n": len(prompts)})
    if runs:
        large = at_scale and corpus.repeated_store(data, cache, "scale-100k", 100_000)
        questions = [each.text for each in history.questions[::3]]
        for name, event, prompts in [
            ("start", "SessionStart", [""]),
            ("routine prompt", "UserPromptSubmit", ["run the tests"]),
            ("question", "UserPromptSubmit", questions),
        ]:
            report(f"hook: {name}", _delay(path, history.user_id, PROJECT, event, prompts, runs))
            if large:
                figures = _delay(large, "default", "half", event, prompts, runs)
                report(f"hook: {name}, 100,000 episodes", figures)


def _short_prompts(path: Path, history: datasets.History) -> list[Prompt]:
    """Chosen by length alone, so a few are real questions that recall may rightly answer."""
    with EpisodeStore(path, config=CONFIG) as store:
        rows = store.sql("SELECT content, session_id FROM turns WHERE role = 'user' ORDER BY 2, 1")
    return [
        (row["content"], row["session_id"])
        for row in rows
        if row["session_id"] not in history.sessions
        and len(row["content"].split()) <= SHORT_PROMPT_WORDS
    ]


def _openings(data: Path, history: datasets.History) -> list[Prompt]:
    """From the collection that the stored chats come from, so a few share a subject with one."""
    others = (t for name, t in datasets.scale_sessions(data) if t and name not in history.sessions)
    openings = ((turns[0]["content"], None) for turns in others if turns[0]["role"] == "user")
    return list(islice(openings, OTHER_CHATS))


def _delay(
    path: Path, user_id: str, project: str, event: str, prompts: Sequence[str], runs: int
) -> dict[str, float]:
    line = [sys.executable, "-m", "episodestore", "hook", "--recall", "--user", user_id]
    times, spoke = [], []
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "episodes.db"
        shutil.copyfile(path, copy)
        os.sync()  # or the first write would wait for the whole copy
        models = str(load_settings(CONFIG, path).embedding.cache_dir)
        env = os.environ | {"XDG_CACHE_HOME": folder, "EPISODES_EMBEDDING_CACHE_DIR": models}
        for number in range(runs):
            payload = {"hook_event_name": event, "session_id": str(uuid.uuid4())}
            payload |= {"transcript_path": f"{folder}/{number}.jsonl", "cwd": f"{folder}/{project}"}
            text = json.dumps(payload | {"prompt": prompts[number % len(prompts)]}).encode()
            start = time.perf_counter()
            spoke.append(bool(subprocess.check_output([*line, "--db", copy], input=text, env=env)))
            times.append(1000 * (time.perf_counter() - start))
    p95 = quantiles(times, n=20, method="inclusive")[-1]
    return {"p50 ms": median(times), "p95 ms": p95, "spoke": float(mean(spoke))}
