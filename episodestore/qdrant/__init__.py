"""Mirror files into Qdrant, and search there. Needs the `qdrant` extra."""

from importlib.util import find_spec

from episodestore.errors import EpisodeStoreError

if not find_spec("qdrant_client"):
    raise EpisodeStoreError(
        'Qdrant needs the `qdrant` extra: run pip install ".[qdrant]" in episodestore\'s folder'
    )

from episodestore.qdrant.connection import QdrantError
from episodestore.qdrant.contents import Mirrored
from episodestore.qdrant.mirror import QdrantMirror
from episodestore.qdrant.syncing import Synced

__all__ = ["Mirrored", "QdrantError", "QdrantMirror", "Synced"]
