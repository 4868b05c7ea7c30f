"""How much a file may ask of the readers. Each limit lies well above what people really bring."""

from episodestore.errors import UnreadableError

MB = 1 << 20

FILE_BYTES = 20_480 * MB
# What has to be in memory at once: one conversation's JSON, one line, or one text file.
UNIT_BYTES = 256 * MB
# How much of a file tells its encoding. Its first accent may come after many pages.
ENCODING_BYTES = 16 * MB
PICTURE_BYTES = 20 * MB
NEIGHBOUR_BYTES = 64 * MB
JSON_DEPTH = 200
ARCHIVE_DEPTH = 4
ARCHIVE_MEMBERS = 500_000
# Transcripts compress 5 to 20 times. Small archives get a flat allowance, as ratios say little.
EXPANSION_RATIO = 200
EXPANSION_FLOOR = 256 * MB


class ExpansionError(UnreadableError):
    """Ends the whole archive, where another error fails only one member."""


def too_large(what: str, limit: int) -> UnreadableError:
    return UnreadableError(f"{what} is larger than the limit of {limit // MB:,} MB")


class Allowance:
    """The bytes that one file, with all the archives inside it, may still unpack to."""

    def __init__(self, packed_bytes: int) -> None:
        self._limit = min(FILE_BYTES, max(EXPANSION_FLOOR, packed_bytes * EXPANSION_RATIO))
        self._spent = 0

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self._limit:
            raise ExpansionError(
                f"it unpacks to more than {self._limit // MB:,} MB, the limit for an archive of "
                "its size; unpack it first if it is sound"
            )
