"""Builders of each format's records, and one small transcript of each format."""

from typing import Any

from reading_kit import docx, jsonl, zipped

SESSION = "11111111-2222-4333-8444-555555555555"
OTHER_SESSION = "99999999-2222-4333-8444-555555555555"
TIME = "2025-03-14T09:00:00Z"

Record = dict[str, Any]


def claude(kind: str, uuid: str, content: Any, reply: str | None = None, **more: Any) -> Record:
    message = {"role": kind, "content": content, "id": reply}
    line = {"type": kind, "uuid": uuid, "sessionId": SESSION, "timestamp": TIME}
    return line | {"cwd": "/home/ann/shop", "gitBranch": "main", "message": message} | more


def text(words: str) -> Record:
    return {"type": "text", "text": words}


def tool_use(name: str, **arguments: Any) -> Record:
    return {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": arguments}


def codex(kind: str, /, **payload: Any) -> Record:
    return {"timestamp": TIME, "type": kind, "payload": payload}


def codex_meta(thread: str = SESSION, **more: Any) -> Record:
    return codex("session_meta", id=thread, cwd="/home/ann/shop", cli_version="0.1", **more)


def codex_event(role: str, words: str) -> Record:
    return codex("event_msg", type=f"{role}_message", message=words)


def codex_item(role: str, *parts: str | Record) -> Record:
    content = [{"type": "input_text", "text": p} if isinstance(p, str) else p for p in parts]
    return codex("response_item", type="message", role=role, content=content)


def gemini(kind: str, id: str, content: Any, **more: Any) -> Record:
    return {"id": id, "timestamp": TIME, "type": kind, "content": content} | more


GEMINI_HEADER = {"sessionId": SESSION, "projectHash": "abc", "startTime": TIME}


def gpt_message(role: str, *parts: Any, kind: str = "text", **more: Any) -> Record:
    content = {"content_type": kind, "parts": list(parts)}
    return {"author": {"role": role}, "content": content, "create_time": 1741942800.0} | more


def gpt_chat(*messages: Record | None, **more: Any) -> Record:
    mapping = {
        f"n{n}": {"parent": f"n{n - 1}" if n else None, "message": message}
        for n, message in enumerate(messages)
    }
    chat = {"id": SESSION, "title": "Bread", "create_time": 1741942800.0, "mapping": mapping}
    return chat | {"current_node": f"n{len(messages) - 1}"} | more


def ai_message(sender: str, uuid: str, *blocks: Record, **more: Any) -> Record:
    return {"uuid": uuid, "sender": sender, "created_at": TIME, "content": list(blocks)} | more


def ai_chat(*messages: Record, **more: Any) -> Record:
    return {"uuid": SESSION, "name": "Bread", "chat_messages": list(messages)} | more


def slack(ts: str, words: str, **more: Any) -> Record:
    return {"type": "message", "ts": ts, "user": "U1", "text": words} | more


def telegram(id: int, words: Any, **more: Any) -> Record:
    message = {"id": id, "type": "message", "date": "2025-03-14T09:00:00", "from": "Ann"}
    return message | {"text": words} | more


ASKED, ANSWERED = "Où est le café, s’il vous plaît?", "Tout droit – à 5 € d’ici."
PAIR = [{"role": "user", "content": ASKED}, {"role": "assistant", "content": ANSWERED}]
GPT_PAIR = gpt_chat(gpt_message("user", ASKED), gpt_message("assistant", ANSWERED))
_WEBUI = {"a": PAIR[0], "b": PAIR[1] | {"parentId": "a"}}
_EXPORTED = {"id": "s", "episodes": [{"turns": PAIR}]}

# Each says ASKED and then ANSWERED.
SAMPLES: dict[str, Any] = {
    "claude-code": jsonl(claude("user", "u", ASKED), claude("assistant", "a", ANSWERED, "m")),
    "codex": jsonl(codex_meta(), codex_event("user", ASKED), codex_event("agent", ANSWERED)),
    "gemini": jsonl(GEMINI_HEADER, gemini("user", "u", ASKED), gemini("gemini", "a", ANSWERED)),
    "chatgpt": [GPT_PAIR],
    "claude-ai": [
        ai_chat(ai_message("human", "u", text(ASKED)), ai_message("assistant", "a", text(ANSWERED)))
    ],
    "open-webui": [{"chat": {"history": {"messages": _WEBUI, "currentId": "b"}}}],
    "episodestore": {"format": "episodestore", "version": 1, "sessions": [_EXPORTED]},
    "messages": {"messages": PAIR},
    "turns": jsonl(*PAIR),
    "telegram": {"id": 7, "messages": [telegram(1, ASKED), telegram(2, ANSWERED)]},
    "slack": [slack("1741942800.000100", ASKED), slack("1741942801.000100", ANSWERED)],
    "whatsapp": f"14/03/2025, 09:00 - Ann: {ASKED}\n14/03/2025, 09:01 - Bo: {ANSWERED}\n",
    "aider": f"# aider chat started at 2025-03-14 09:00:00\n\n#### {ASKED}  \n\n{ANSWERED}\n",
    "subtitles": (
        f"WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann>{ASKED}\n\n"
        f"00:03.000 --> 00:04.000\n<v Bo>{ANSWERED}\n"
    ),
    "meeting": f"Ann  0:03\n{ASKED}\n\nBo  0:09\n{ANSWERED}\n",
    "csv": f'time,role,text\n{TIME},user,"{ASKED}"\n{TIME},assistant,{ANSWERED}\n',
    "text": f"User: {ASKED}\nAssistant: {ANSWERED}\n",
}
PACKED = {
    "zip": zipped({"conversations.json": [GPT_PAIR], "inner.zip": zipped({"a": SAMPLES["text"]})}),
    "docx": docx(f"Ann  0:03\n{ASKED}", f"Bo  0:09\n{ANSWERED}"),
}
