"""One base exception, with a subclass only where a caller would act differently."""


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


class UnreadableError(EpisodeStoreError):
    """A transcript cannot be read. `ingest` reports it and does not raise."""
