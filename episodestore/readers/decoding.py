"""Bytes to text: a BOM, then UTF-8, then Windows-1252, and a detector only on strong evidence."""

import codecs
import io
import re
from typing import IO

# The UTF-32 marks come first because one of them begins with a UTF-16 mark.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_FALLBACK = "episodestore-windows-1252"
_DETECTABLE = [
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "koi8_r",
    "cp932",
    "gb18030",
    "cp949",
    "big5",
]
_EVIDENCE_BYTES = 200


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Falling back byte by byte also serves a stream, and a file that two programs appended to.
codecs.register_error(_FALLBACK, _as_windows_1252)


def encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:2000:2].count(0), head[1:2000:2].count(0)
    if max(even, odd) > min(len(head), 2000) / 10 + 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return _detected(head) or "utf-8"


def _detected(head: bytes) -> str | None:
    """Western text has accented letters here and there. Other scripts have long runs of them."""
    invalid = head.decode("utf-8", "replace").count("\ufffd")
    if invalid < _EVIDENCE_BYTES / 2:
        return None
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{4,}", head)))
    if in_runs < _EVIDENCE_BYTES or invalid < in_runs / 4:
        return None
    from charset_normalizer import from_bytes

    whole_lines = head.rpartition(b"\n")[0] or head
    best = from_bytes(whole_lines, threshold=0.1, cp_isolation=_DETECTABLE).best()
    return best.encoding if best else None


def is_guess(encoding: str) -> bool:
    return not encoding.startswith("utf")


def decode(data: bytes, encoding: str = "utf-8") -> str:
    return data.decode(encoding, _errors(encoding)).lstrip("\ufeff")


def text_stream(stream: IO[bytes], encoding: str, keep_line_ends: bool = False) -> IO[str]:
    """The stream as text with no BOM, and by default with every kind of line end as a newline."""
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    return io.TextIOWrapper(stream, codec, _errors(encoding), "" if keep_line_ends else None)


def _errors(encoding: str) -> str:
    return _FALLBACK if encoding == "utf-8" else "replace"
