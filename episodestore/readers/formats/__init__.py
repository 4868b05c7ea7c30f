"""One module for each format. The first that recognises a file reads it: specific shapes first."""

from episodestore.readers.formats import (
    chatgpt,
    claude_code,
    message_lists,
    own_export,
    plain_text,
    turn_rows,
)
from episodestore.readers.source import Reader

JSON_READERS: tuple[Reader, ...] = (
    own_export,
    claude_code,
    chatgpt,
    message_lists,
    turn_rows,
)
TEXT_READERS: tuple[Reader, ...] = (plain_text,)
