"""What a file's name alone says about it."""

import re
from collections.abc import Callable
from pathlib import PurePath

_MEDIA = (
    "3gp aac avi avif bmp flac gif heic heif ico jpeg jpg m4a m4v mkv mov mp3 mp4 oga ogg opus "
    "png svg tgs tif tiff vcf wav webm webp"
)
_SIDE_FILES = (
    "export_manifest file_conversations group_chats huddle_transcripts integration_logs "
    "library_files message_feedback model_comparisons mpims org_users sessions-index "
    "shared_conversations user_settings history_item task_metadata taskhistory ui_messages "
    "context_history"
)
# Exports have side files of these names, but anybody might call a conversation so.
_PLAIN_NAME = re.compile(
    r"(?i)(canvases|channels|dms|groups|lists|memories|projects|shopping|sora|users?)\.json"
)
_SIGNS_OF_EXPORT = ("conversations.json", "conversations-000.json", "channels.json")
_SIDE_FILE = "an export's or agent's side file"

DATABASE = "a database; if it is another store, take it in with `episode-store merge`"
_CHAT_DATABASE = re.compile(r"(?i).*\.vscdb|.*(cursor|opencode).*\.(db|sqlite3?)")

_BY_NAME = {
    "an editor's temporary file": (
        r".*(~|\.sw[a-p]|\.tmp|\.temp|\.kate-swp|___jb_\w+___)|.*\.(tmp|unreadable)[-.][\w.-]+"
        r"|(~\$|\.#|\.~|\.goutputstream-).*|#.*#|4913"
    ),
    "a partial download": r".*\.(crdownload|download|part|partial|filepart|opdownload|icloud|!qb)",
    DATABASE: r".*\.(db|sqlite3?)",
    "a database's side file": r".*-(wal|shm)|.*\.\w+-journal|.*\.vscdb\.backup",
    "the operating system's own file": r"\.ds_store|thumbs\.db|desktop\.ini|\._.*",
    "a picture, recording or other media": rf".*\.({'|'.join(_MEDIA.split())})",
    _SIDE_FILE: (
        rf"({'|'.join(_SIDE_FILES.split())})\.json|chat\.html|session_index\.jsonl|\.project_root"
        r"|.*\.meta\.json|checkpoint-.*\.json|\.aider\.(input|llm)\.history"
    ),
}
# Claude Code's project folders are named after an absolute path: "-home-ann" or "C--Users-ann".
_SIDE_FOLDER = re.compile(
    r"(^|/)(__macosx|[0-9a-f-]{36}/tool-results|([a-z]-)?-[^/]*/memory|tmp/[^/]+/tool-outputs)/"
)
_COMMON_NAMES = ("history.jsonl", "journal.jsonl", "logs.json", "workspace.json")
_AGENT_FOLDERS = {".claude", ".codex", ".gemini", "subagents"}


def passed_over_name(path: PurePath) -> str | None:
    """The reason, when the name alone shows that this is no transcript. Touches no file."""
    name = path.name.lower()
    if is_chat_database(path):
        return None
    for reason, pattern in _BY_NAME.items():
        if re.fullmatch(pattern, name, re.DOTALL):
            return reason
    if _SIDE_FOLDER.search(path.as_posix().lower()):
        return _SIDE_FILE
    return unless_recognised(path) if _AGENT_FOLDERS.intersection(path.parts) else None


def is_chat_database(path: PurePath) -> bool:
    """Whether it is named as a database is in which another program keeps conversations."""
    return bool(_CHAT_DATABASE.fullmatch(path.name))


def unless_recognised(path: PurePath) -> str | None:
    """Some side files have names that anybody might also give to a transcript."""
    is_common = path.name.lower() in _COMMON_NAMES or _PLAIN_NAME.fullmatch(path.name)
    return _SIDE_FILE if is_common else None


def passed_over_in_export(path: PurePath, exists: Callable[[PurePath], bool]) -> str | None:
    """The reason, when it has a side file's name and an export's main file lies beside it."""
    signs = (path.with_name(sign) for sign in _SIGNS_OF_EXPORT if sign != path.name)
    return _SIDE_FILE if _PLAIN_NAME.fullmatch(path.name) and any(map(exists, signs)) else None
