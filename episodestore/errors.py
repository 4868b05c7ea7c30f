"""One base exception, with a subclass only where a caller would act differently."""

from collections.abc import Iterable


class EpisodeStoreError(Exception):
    """The base of every error that a caller can cause."""


class InvalidInputError(EpisodeStoreError, ValueError):
    """A turn, argument or setting is malformed. Nothing was written."""


class NotFoundError(EpisodeStoreError, LookupError):
    """This user has no such session or episode."""


class StorageError(EpisodeStoreError):
    """The file cannot be opened, read or written. What it held is still there."""


class ModelError(EpisodeStoreError):
    """A model cannot be fetched or loaded."""


class ExpiredCursorError(EpisodeStoreError):
    """This cursor is older than the oldest change that the feed keeps. Start again with none."""


class UnreadableError(EpisodeStoreError):
    """A transcript cannot be read. `ingest` reports it and does not raise."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InvalidInputError:
    from difflib import get_close_matches

    nearest = get_close_matches(str(name), list(known), n=1, cutoff=0)
    return InvalidInputError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
