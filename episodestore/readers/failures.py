"""The one boundary where the errors of files, parsers and unpackers become ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from episodestore.errors import UnreadableError
from episodestore.readers.interface import PassedOver

_UNPACKING_ERRORS = ("BadGzipFile", "BadZipFile", "EOFError", "LZMAError", "ZstdError")
UNEXPECTED = "its content has an unexpected shape"


@contextmanager
def as_unreadable() -> Iterator[None]:
    try:
        yield
    except (UnreadableError, PassedOver):
        raise
    except Exception as error:
        raise UnreadableError(_cause(error)) from error


def _cause(error: Exception) -> str:
    """Never the error's own message, which may quote the conversation."""
    kind = type(error)
    # By name, because the unpackers are only imported for files that need them.
    if kind.__name__ in _UNPACKING_ERRORS or kind.__module__ == "zlib":
        return "the archive is damaged or cut short"
    if isinstance(error, OSError):
        return (error.strerror or "it cannot be read").lower()
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    return f"{UNEXPECTED} ({kind.__name__})"
