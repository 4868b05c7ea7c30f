"""Watching the folder of a program that keeps much else beside its conversations."""

import json
import sys

import apsw
import pytest

from episodestore.config.loading import load_settings
from episodestore.ingest.sources import OfferedFile
from episodestore_daemon.work import Work
from support import eventually

CLUTTER = (
    ".cursor/projects/shop/terminals/1.txt",
    ".cursor/projects/shop/mcps/tools/search.json",
    ".copilot/session-state/1/plan.md",
    ".local/share/opencode/auth.json",
    ".local/share/opencode/log/today.log",
    ".cline/data/sessions/1/1.json",
    ".config/Code/User/workspaceStorage/1/state.vscdb",
    ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/mcp.json",
    ".config/Cursor/User/globalStorage/storage.json",
)
TRANSCRIPTS = (
    ".cursor/projects/shop/agent-transcripts/1/1.jsonl",
    ".copilot/session-state/1/events.jsonl",
    ".pi/agent/sessions/--shop--/1.jsonl",
    ".cline/data/sessions/1/1.messages.json",
    ".config/Code/User/workspaceStorage/1/chatSessions/1.jsonl",
    ".config/Code/User/globalStorage/emptyWindowChatSessions/1.json",
    ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/1/api_conversation_history.json",
)


@pytest.mark.skipif(sys.platform != "linux", reason="editors keep their data elsewhere")
def test_init_offers_each_folder_and_only_its_transcripts_are_listed(cli, store, home):
    for name in CLUTTER + TRANSCRIPTS:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(json.dumps({"role": "user", "content": name}))
    cli("init", input="y\n" * 9)
    folders = [folder.path for folder in load_settings().watch.folders]
    assert all(set(folders) & set((home / name).parents) for name in CLUTTER + TRANSCRIPTS)
    for folder in folders:
        store.ingest(folder)
    listed = {row["path"] for row in store.sql("SELECT path FROM files")}
    assert listed == {str(home / name) for name in TRANSCRIPTS}


def test_text_in_an_unknown_kind_of_record_is_logged_once(store, tmp_path, caplog):
    log, work = tmp_path / "chat.jsonl", Work(store._core)
    lines = [{"role": "user", "message": {"content": "Hi"}}, {"type": "memo", "is": "a b c d"}]
    with caplog.at_level("INFO"):
        for blank_lines in ("", "\n"):
            log.write_text("\n".join(map(json.dumps, lines)) + "\n" + blank_lines)
            work.add(OfferedFile(log, "default"), 0)
            while work.step():
                pass
    assert caplog.text.count("unknown to the cursor reader: memo (1)") == 1


def test_it_follows_a_database_whose_news_is_only_in_the_wal(cli, store, home, monkeypatch):
    monkeypatch.setenv("EPISODES_WATCH_SETTLE_SECONDS", "0.1")
    folder = home / "Cursor/User/globalStorage"
    folder.mkdir(parents=True)
    editor = apsw.Connection(str(folder / "state.vscdb"))
    editor.pragma("journal_mode", "wal")
    editor.execute("CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
    cli.start("watch", folder)
    for count in (1, 2):
        (folder / "storage.json").write_text(json.dumps({"windows": count}))
        chat = json.dumps({"conversation": [{"type": 1, "text": "Go on."}] * count})
        editor.execute("INSERT INTO cursorDiskKV VALUES ('composerData:1', ?)", (chat,))
        eventually(lambda count=count: store.stats().turns == count)
    editor.close()
    assert store.sql("SELECT path FROM files") == [{"path": str(folder / "state.vscdb")}]
