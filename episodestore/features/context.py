"""The best passages for a query, as text for a prompt, within a budget of tokens."""

from collections.abc import Mapping
from typing import Any

from episodestore.basics import arguments
from episodestore.basics.times import day
from episodestore.core import Core
from episodestore.features.packing import Block, pack
from episodestore.features.quoting import label, quoted
from episodestore.search import FileIndex, Search

# The model's tokenizer is unknown. English prose takes over 4 bytes a token, and code fewer.
BYTES_A_TOKEN = 3.5
TOKENS_A_RESULT = 50
MOST_RESULTS = 200
TOPIC_CHARACTERS = 50
GAP = "\n\n"


def build(core: Core, user_id: str, query: str, max_tokens: int, options: Mapping[str, Any]) -> str:
    """Empty when nothing is found, or nothing fits."""
    max_tokens = arguments.whole_number(max_tokens, "max_tokens")
    if options.get("fold_duplicates") is None:
        options = {**options, "fold_duplicates": True}
    top_k = min(3 + max_tokens // TOKENS_A_RESULT, MOST_RESULTS)
    search = Search(FileIndex(core, user_id), core.settings, query, None, top_k, options)

    def written(block: Block) -> str:
        """The topic stands in for a request that is not quoted."""
        episode = block.result.episode
        about = [day(episode.created_at, core.settings.store.zone)]
        about += [f"project {label(episode.project)}"] if episode.project else []
        is_dialogue = any(turn.role == "assistant" for turn in episode.turns)
        if is_dialogue and not block.has_opening:
            about.append(f"on {label(episode.topic, TOPIC_CHARACTERS)}")
        return f"[{', '.join(about)}]\n{block.text}"

    room = int(max_tokens * BYTES_A_TOKEN) - len(quoted("").encode()) + len(GAP)
    blocks = pack(search.outcome(), room, lambda block: len((written(block) + GAP).encode()))
    return quoted(GAP.join(map(written, blocks))) if blocks else ""
