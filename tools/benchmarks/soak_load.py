"""The load that both soaks put on a store. Every turn follows from its place alone."""

import json
import random
from pathlib import Path
from typing import Any

from episodestore import EpisodeStore
from episodestore.config.loading import load_settings
from episodestore.core import Core
from episodestore.storage.integrity import verifying

THEMES = (
    "bread flour oven crust dough yeast loaf bake",
    "flight hotel Lisbon airline ticket luggage airport tram",
    "database index query server driver password backup table",
    "garden tomato soil seed compost water shade harvest",
)
TURNS_A_THEME = 6
CALLS_A_SESSION = 20
START = 1_700_000_000


def turn(stream: str, number: int) -> dict[str, Any]:
    theme = random.Random(f"{stream} {number // TURNS_A_THEME}").choice(THEMES)
    words = random.Random(f"{stream} {number}").choices(theme.split(), k=8)
    return {
        "role": "assistant" if number % 2 else "user",
        "content": f"{' '.join(words)} ({stream} {number})",
        "id": f"{stream}-{number}",
        "timestamp": START + number,
    }


def call(store: EpisodeStore, stream: str, number: int, session: str) -> None:
    """A writer's call of this number adds two turns. It may be repeated: they have ids."""
    add = store.add_episode if number % 7 == 6 else store.add_turns
    turns = [turn(stream, 2 * number), turn(stream, 2 * number + 1)]
    add(f"{session}-{number // CALLS_A_SESSION}", turns, user_id="api")


def feed_inbox(inbox: Path, number: int) -> int:
    """Grow a log, and now and then drop a whole file. Returns the number of new turns."""
    log = f"log{number // CALLS_A_SESSION}"
    with (inbox / f"{log}.jsonl").open("a") as file:
        file.writelines(f"{json.dumps(turn(log, 2 * number + n))}\n" for n in range(2))
    if number % 10:
        return 2
    messages = [turn(f"file{number}", n) for n in range(24)]
    (inbox / f"file{number}.json").write_text(json.dumps(messages))
    return 2 + len(messages)


def faults_of(path: Path) -> list[str]:
    """What `episode-store check` would find wrong with the file."""
    core = Core(load_settings({}, path))
    try:
        with core.database.reading() as db:
            damage = verifying.damage(db)
            return [damage] if damage else verifying.disagreements(db)
    finally:
        core.close()
