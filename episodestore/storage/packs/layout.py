"""The arrays in a pack's rows, and reading them."""

import json
from collections.abc import Sequence
from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

from episodestore.storage.digests import digest
from episodestore.storage.packs import Pack

# A record for each episode, in the order of their keys. Its length is in words.
EPISODE = np.dtype(
    [("key", "<i8"), ("earliest_at", "<i8"), ("latest_at", "<i8"), ("length", "<u4")]
)
# A record for each episode that has a word: its place in the pack, and how often it has the word.
POSTING = np.dtype([("place", "<u2"), ("frequency", "u1")])
# Frequencies are weighed by keyword_index.COLUMN_WEIGHTS, and counted in these steps.
FREQUENCY_STEP = 0.15
DIGEST_BITS = 40
OF_A_WORD = f"""json_each(?) pack
    CROSS JOIN pack_postings p ON p.key = pack.value << {DIGEST_BITS} | ?"""

Records = NDArray[Any]
Bits = NDArray[np.uint64]  # a row for each 64 dimensions, and a column for each episode


def digest_of(word: str) -> int:
    return digest(word.encode(errors="replace").decode()) & (1 << DIGEST_BITS) - 1


def as_bits(blobs: Sequence[bytes], dimensions: int) -> Bits:
    """An empty blob gives zeros."""
    rows = -(-dimensions // 64)
    joined = b"".join(blob.ljust(8 * rows, b"\0") for blob in blobs)
    return np.frombuffer(joined, "<u8").reshape(len(blobs), rows).T


def side_by_side(parts: Sequence[Bits]) -> Bits:
    """A pack has no rows if it was made while the file had no vectors."""
    rows = max(len(part) for part in parts)
    return np.hstack([p if len(p) else np.zeros((rows, p.shape[1]), np.uint64) for p in parts])


def episodes_of(db: apsw.Connection, pack: Pack) -> tuple[Records, Bits]:
    records, bits = db.execute("SELECT episodes, bits FROM packs WHERE key = ?", (pack.key,)).get
    episodes = np.frombuffer(records, EPISODE)
    rows = len(bits) // 8 // max(1, len(episodes))
    return episodes, np.frombuffer(bits, "<u8").reshape(rows, len(episodes))


def all_postings(db: apsw.Connection, pack: Pack) -> tuple[NDArray[np.int64], Records]:
    """Each posting's digest, and the postings."""
    rows = db.execute(
        "SELECT key - ?1, postings FROM pack_postings WHERE key BETWEEN ?1 AND ?1 + ?2",
        (pack.key << DIGEST_BITS, (1 << DIGEST_BITS) - 1),
    )
    return _joined(list(rows))


def postings_of(
    db: apsw.Connection, pack_keys: Sequence[int], word: str
) -> tuple[NDArray[np.int64], Records]:
    """For each of a word's postings, which of the packs it is from; and the postings."""
    rows = db.execute(
        f"SELECT pack.key, p.postings FROM {OF_A_WORD}", (json.dumps(pack_keys), digest_of(word))
    )
    return _joined(list(rows))


def count_of(db: apsw.Connection, pack_keys: Sequence[int], word: str) -> int:
    """Of a word's postings, without reading them."""
    size = db.execute(
        f"SELECT total(length(p.postings)) FROM {OF_A_WORD}",
        (json.dumps(pack_keys), digest_of(word)),
    ).get
    return int(size) // POSTING.itemsize


def _joined(rows: Sequence[Any]) -> tuple[NDArray[np.int64], Records]:
    labels = np.array([label for label, _ in rows], np.int64)
    counts = np.array([len(blob) // POSTING.itemsize for _, blob in rows], np.int64)
    return labels.repeat(counts), np.frombuffer(b"".join([blob for _, blob in rows]), POSTING)
