"""When each format's reader last changed what it makes of a file.

A release that reads a format better gives it the next number. Files that an earlier revision read
are then offered to `episode-store reread`, and those that it could not read are tried again.
"""

IMPROVED_IN = {
    "aider": 2,
    "chatgpt": 2,
    "claude-ai": 2,
    "claude-code": 2,
    "codex": 2,
    "csv": 2,
    "gemini": 2,
    "meeting": 2,
    "messages": 2,
    "open-webui": 2,
    "slack": 2,
    "subtitles": 2,
    "telegram": 2,
    "text": 2,
    "turns": 2,
    "whatsapp": 2,
}
REVISION = max(IMPROVED_IN.values())


def reads_better(file_format: str | None, revision: int) -> bool:
    return revision < IMPROVED_IN.get(file_format or "", 0)
