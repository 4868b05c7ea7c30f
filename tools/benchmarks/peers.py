"""LanceDB and Chroma, given our episodes, our model's vectors and their documented settings."""

import shutil
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.common import Ask, read_into_cache
from episodestore import EpisodeStore
from episodestore.config.settings import EmbeddingSettings
from episodestore.embedding.local import shared_embedder
from episodestore.embedding.spec import ModelSpec
from episodestore.embedding.vectors import Vector, blend

Row = dict[str, Any]

USER = "default"
TOP_K = 10
BATCH = 5000


def lancedb_search(ours: Path, *, by_user: bool) -> Ask:
    """Hybrid search over an HNSW index and a text index, and an index for the filter on users."""
    import lancedb
    from lancedb.index import FTS, Bitmap, IvfHnswSq

    def build(folder: Path) -> None:
        batches = _batches(ours)
        table = lancedb.connect(folder).create_table("episodes", next(batches))
        for batch in batches:
            table.add(batch)
        table.optimize()
        table.create_index("vector", config=IvfHnswSq(distance_type="cosine"))
        table.create_index("text", config=FTS())
        table.create_index("user", config=Bitmap())

    def ask(query: str) -> object:
        search = table.search(query_type="hybrid").vector(embed(query)).text(query)
        search = search.distance_type("cosine").limit(TOP_K)
        return (search.where(f"user = '{USER}'", prefilter=True) if by_user else search).to_arrow()

    table = lancedb.connect(_kept(ours, "lancedb", build)).open_table("episodes")
    return ask


def chroma_search(ours: Path, *, by_user: bool) -> Ask:
    """Vectors only, which is all that local Chroma ranks by."""
    import chromadb

    def collection_in(folder: Path) -> Any:
        client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        return client.get_or_create_collection(
            "episodes", embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
        )

    def build(folder: Path) -> None:
        collection = collection_in(folder)
        for batch in _batches(ours):
            collection.add(
                ids=[row["id"] for row in batch],
                embeddings=[row["vector"] for row in batch],
                documents=[row["text"] for row in batch],
                metadatas=[{"user": row["user"]} for row in batch],
            )

    collection = collection_in(_kept(ours, "chroma", build))
    where = {"user": USER} if by_user else None
    return lambda query: collection.query([embed(query)], n_results=TOP_K, where=where)


def embed(query: str) -> Vector:
    settings = EmbeddingSettings()
    return shared_embedder(ModelSpec.of(settings), settings.cache_dir).embed_query(query)


def _kept(ours: Path, peer: str, build: Callable[[Path], None]) -> Path:
    folder = ours.with_suffix(f".{peer}")
    if not (folder / "built").exists():
        shutil.rmtree(folder, ignore_errors=True)
        build(folder)
        (folder / "built").touch()
    read_into_cache(folder)
    return folder


def _batches(ours: Path) -> Iterator[list[Row]]:
    rows = _rows(ours)
    while batch := list(islice(rows, BATCH)):
        yield batch


def _rows(ours: Path) -> Iterator[Row]:
    """Each episode's text, and the mean of its turns' vectors."""
    with EpisodeStore(ours) as store, store._core.database.reading() as db:
        for episode_id, *place in db.execute(
            "SELECT id, session_key, first_position, last_position FROM stored_episodes"
        ):
            within = "WHERE session_key = ? AND position BETWEEN ? AND ?"
            texts = db.execute(f"SELECT content FROM stored_turns {within}", place)
            vectors = db.execute(f"SELECT vector FROM turn_vectors {within}", place)
            yield {
                "id": episode_id,
                "user": USER,
                "text": "\n".join(text for (text,) in texts),
                "vector": blend([vector for (vector,) in vectors]),
            }
