"""One module for each format. The first that recognises a file reads it: specific shapes first."""

from episodestore.readers.formats import (
    aider,
    chat_exporter,
    chatgpt,
    claude_ai,
    claude_code,
    claude_code_text,
    cline,
    codex,
    copilot_chat,
    copilot_cli,
    csv_table,
    cursor,
    cursor_editor,
    deepseek,
    gemini,
    gemini_takeout,
    grok,
    meeting,
    message_lists,
    messenger,
    open_webui,
    opencode,
    opencode_database,
    own_export,
    pi,
    plain_text,
    slack,
    specstory,
    subtitles,
    telegram,
    turn_rows,
    whatsapp,
    whisper,
)
from episodestore.readers.growing_text import GrowingReader
from episodestore.readers.source import Reader

# Agents write UTF-8, whatever a crash has left in their logs.
AGENT_READERS: tuple[Reader, ...] = (claude_code, codex, gemini, copilot_cli, pi)
JSON_READERS: tuple[Reader, ...] = (
    own_export,
    *AGENT_READERS,
    cursor,
    copilot_chat,
    opencode,
    cline,
    deepseek,
    chatgpt,
    claude_ai,
    grok,
    gemini_takeout,
    open_webui,
    messenger,
    telegram,
    slack,
    whisper,
    chat_exporter,
    message_lists,
    turn_rows,
)
DATABASE_READERS: tuple[Reader, ...] = (cursor_editor, opencode_database)
TEXT_READERS: tuple[Reader, ...] = (
    specstory,
    chat_exporter,
    claude_code_text,
    whisper,
    csv_table,
    subtitles,
    whatsapp,
    aider,
    meeting,
    plain_text,
)
GROWING_TEXT_READERS: tuple[GrowingReader, ...] = (whatsapp, plain_text)
NAMES = sorted({each.FORMAT for each in (*JSON_READERS, *DATABASE_READERS, *TEXT_READERS)})
