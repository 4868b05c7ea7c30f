"""Short fingerprints, by which the file knows a text without holding it again."""

from hashlib import blake2b


def digest(*parts: str | None) -> int:
    """64 bits, signed as SQLite's integers are."""
    text = "\0".join(part or "" for part in parts)
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
