"""The best passages for a query, as text for a prompt, within a budget of tokens."""

from collections.abc import Mapping, Sequence
from typing import Any

from episodestore.basics import arguments
from episodestore.basics.times import day
from episodestore.core import Core
from episodestore.features.quoting import label, passage, quoted
from episodestore.records import Turn
from episodestore.search import FileIndex, Search

# The model's tokenizer is unknown. English prose takes over 4 bytes a token, and code fewer.
BYTES_A_TOKEN = 3.5
# One long episode must not crowd out the others, nor be cut to nothing in a small budget.
PASSAGE_SHARE = 0.4
SMALL_PASSAGE_BYTES = 600
TOKENS_A_RESULT = 50
MOST_RESULTS = 200
GAP = "\n\n"


def build(core: Core, user_id: str, query: str, max_tokens: int, options: Mapping[str, Any]) -> str:
    """Empty when nothing is found, or nothing fits."""
    max_tokens = arguments.whole_number(max_tokens, "max_tokens")
    if options.get("fold_duplicates") is None:
        options = {**options, "fold_duplicates": True}
    top_k = min(3 + max_tokens // TOKENS_A_RESULT, MOST_RESULTS)
    room = int(max_tokens * BYTES_A_TOKEN) - _size(quoted(""))
    longest = max(int(room * PASSAGE_SHARE), SMALL_PASSAGE_BYTES)
    passages: list[str] = []
    said: set[str] = set()
    search = Search(FileIndex(core, user_id), core.settings, query, None, top_k, options)
    for result in search.results():
        episode = result.episode
        turns = _unsaid(episode.turns, said)
        if not turns:
            continue
        about = [day(turns[0].timestamp, core.settings.store.zone)]
        about += [f"project {label(episode.project)}"] if episode.project else []
        heading = f"[{', '.join(about)}]\n"
        if lines := _fitting(turns, result.snippet, min(room, longest) - _size(heading)):
            passages.append(heading + "\n".join(lines.values()))
            room -= _size(passages[-1] + GAP)
            said.update(_words(turn) for turn in turns if turn.position in lines)
    return quoted(GAP.join(passages)) if passages else ""


def _unsaid(turns: Sequence[Turn], said: set[str]) -> list[Turn]:
    """Without repeats. A short "yes" stays, since it means something else each time."""
    fresh, here = [], set(said)
    for turn in turns:
        words = _words(turn)
        if words not in here or words.count(" ") < 2:
            fresh.append(turn)
        here.add(words)
    return fresh if any(_words(turn) not in said for turn in fresh) else []


def _fitting(turns: Sequence[Turn], snippet: str, most_bytes: int) -> dict[int, str]:
    width = most_bytes
    while lines := passage(turns, snippet, width):
        if (size := _size("\n".join(lines.values()))) <= most_bytes:
            break
        width = width * most_bytes // size  # beyond ASCII, a character is several bytes
    return lines


def _words(turn: Turn) -> str:
    return " ".join(turn.content.lower().split())


def _size(text: str) -> int:
    return len(text.encode())
