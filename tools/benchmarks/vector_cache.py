"""Keep the model's vectors on disk, so that rebuilding a benchmark's store skips the model."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import apsw
import numpy as np

from episodestore.embedding.local import LocalEmbedder
from episodestore.embedding.vectors import Vector


@contextmanager
def cached_vectors(folder: Path) -> Iterator[None]:
    """Inside the block, a text that the model has seen is looked up. Never time anything here."""
    folder.mkdir(parents=True, exist_ok=True)
    cache = apsw.Connection(str(folder / "vectors.db"))
    cache.set_busy_timeout(60_000)
    cache.pragma("journal_mode", "wal")
    cache.pragma("synchronous", "off")
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")
    lock = threading.Lock()
    run_model = LocalEmbedder.embed_window

    def look_up(embedder: LocalEmbedder, text: str, *, is_query: bool = False) -> Vector:
        spec = embedder.spec  # the benchmarks' models embed a query as they do a passage
        digest = hashlib.md5(f"{spec.model} {spec.window_tokens} {text}".encode()).digest()
        with lock:
            blob = cache.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,)).get
        if blob is None:
            blob = run_model(embedder, text, is_query=is_query).tobytes()
            with lock:
                cache.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (digest, blob))
        return np.frombuffer(blob, np.float32)

    with mock.patch.object(LocalEmbedder, "embed_window", look_up):
        yield
    cache.close()
