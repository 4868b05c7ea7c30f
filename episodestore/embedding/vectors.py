"""The forms that a vector takes: floats in Python, int8 and bits in the file."""

from collections.abc import Sequence
from hashlib import shake_128

import numpy as np
from numpy.typing import NDArray

from episodestore.errors import ModelError

Vector = NDArray[np.float32]


def unit(vector: Vector) -> Vector:
    scaled: Vector = vector / (np.linalg.norm(vector) or np.float32(1))
    return scaled


def direction(vector: Vector, text: str) -> Vector:
    """A model's vector for the text, at unit length.

    A static model gives zeros if it knows none of the tokens. Such a text gets a direction of its
    own, which is close to no other.
    """
    if not np.isfinite(vector).all():
        raise ModelError("the model gave a vector that is not all numbers")
    if not vector.any():
        noise = shake_128(text.encode(errors="replace")).digest(len(vector))
        vector = np.frombuffer(noise, np.uint8).astype(np.float32) - np.float32(127.5)
    return unit(vector)


def to_int8(vector: Vector) -> bytes:
    """Cosines ignore length, so each vector is stretched to use the whole range."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))


def blend(blobs: Sequence[bytes]) -> Vector:
    """The direction that several int8 vectors share, each with an equal say."""
    rows = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32)
    return unit((1 / np.linalg.norm(rows, axis=1)) @ rows)


def cosines(these: NDArray[np.int8], those: NDArray[np.int8]) -> Vector:
    """Of each of a few rows with each of many.

    Not by `@`: for arrays of this size BLAS starts threads, which on a busy machine take ten times
    as long as the work.
    """
    few, many = these.astype(np.float32), those.astype(np.float32)
    lengths = [np.sqrt(np.vecdot(rows, rows)).clip(1) for rows in (few, many)]
    found: Vector = np.vecdot(many[:, None], few).T / np.outer(*lengths)
    return found


def to_bits(vector: Vector) -> bytes:
    return np.packbits(vector > 0).tobytes()
