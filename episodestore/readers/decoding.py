"""Bytes to text. chardet names the encoding, and Python's codec of that name does the rest."""

import io
from typing import IO

UTF_8 = "utf-8-sig"  # reads it with a mark or without

# chardet tells these apart better than it does all that it knows.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 "
    "cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 koi8-r cp874 cp932 gb18030 cp949 big5hkscs"
)


def encoding_of(data: bytes) -> str:
    import chardet

    name = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS.split(), compat_names=False
    )["encoding"]
    # ASCII is the start of UTF-8, and a file may grow. Bytes that are no text have no name.
    return UTF_8 if name in ("utf-8", "ascii", None) else str(name)


def decode(data: bytes, encoding: str = UTF_8) -> str:
    return data.decode(encoding, "replace")


def text_stream(stream: IO[bytes], encoding: str, keep_line_ends: bool = False) -> IO[str]:
    """By default, every kind of line end becomes a newline."""
    return io.TextIOWrapper(stream, encoding, "replace", "" if keep_line_ends else None)
