"""One module for each format. The first that recognises a file reads it: specific shapes first."""

from episodestore.readers.formats import (
    aider,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    csv_table,
    gemini,
    meeting,
    message_lists,
    open_webui,
    own_export,
    plain_text,
    slack,
    subtitles,
    telegram,
    turn_rows,
    whatsapp,
)
from episodestore.readers.source import Reader

# Agents write UTF-8, whatever a crash has left in their logs.
AGENT_READERS: tuple[Reader, ...] = (claude_code, codex, gemini)
JSON_READERS: tuple[Reader, ...] = (
    own_export,
    *AGENT_READERS,
    chatgpt,
    claude_ai,
    open_webui,
    telegram,
    slack,
    message_lists,
    turn_rows,
)
TEXT_READERS: tuple[Reader, ...] = (csv_table, subtitles, whatsapp, aider, meeting, plain_text)
