"""Builders of each format's records, and one small transcript of each format."""

from typing import Any

from reading_kit import docx, jsonl, zipped

SESSION = "11111111-2222-4333-8444-555555555555"
OTHER_SESSION = "99999999-2222-4333-8444-555555555555"
TIME = "2025-03-14T09:00:00Z"
START_MS = 1741942800000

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


def cursor(role: str, *blocks: Record) -> Record:
    return {"role": role, "message": {"content": list(blocks)}}


def copilot(kind: str, id: str, **data: Any) -> Record:
    return {"type": kind, "id": id, "timestamp": TIME, "data": data}


def pi(id: str, role: str, *blocks: Record, **more: Any) -> Record:
    message = {"role": role, "content": list(blocks)} | more
    return {"type": "message", "id": id, "parentId": None, "timestamp": TIME, "message": message}


def opencode(role: str, second: int, *parts: Record, **more: Any) -> Record:
    info = {"id": f"msg_{second:03}", "role": role, "time": {"created": START_MS + second * 1000}}
    return {"info": info | more, "parts": list(parts)}


def request(id: str, prompt: str, *response: Record) -> Record:
    asked = {"requestId": id, "timestamp": START_MS, "message": {"text": prompt}}
    return asked | {"response": list(response)}


def turn(role: str, *blocks: Record, **more: Any) -> Record:
    return {"role": role, "content": list(blocks)} | more


def deepseek_node(parent: str | None, time: str = TIME, **fragments: str) -> Record:
    listed = [{"type": kind, "content": words} for kind, words in fragments.items()]
    return {"parent": parent, "message": {"inserted_at": time, "fragments": listed}}


def grok_chat(*responses: Record, **more: Any) -> Record:
    chat = {"id": SESSION, "title": "Bread", "create_time": TIME} | more
    return {"conversation": chat, "responses": [{"response": each} for each in responses]}


def grok(id: str, sender: str, words: str, second: int = 0, **more: Any) -> Record:
    time = {"$date": {"$numberLong": str(START_MS + second * 1000)}}
    return {"_id": id, "sender": sender, "message": words, "create_time": time} | more


def activity(title: str, clock: str, html: str | None = None, **more: Any) -> Record:
    entry = {"header": "Gemini Apps", "title": title, "time": f"2025-03-14T{clock}:00Z"}
    return entry | ({"safeHtmlItem": [{"html": html}]} if html else {}) | more


def meta(sender: str, second: int, words: str, **more: Any) -> Record:
    sender, words = (each.encode().decode("latin-1") for each in (sender, words))
    message = {"sender_name": sender, "timestamp_ms": START_MS + second * 1000}
    return message | {"content": words} | more


def meta_thread(*messages: Record) -> Record:
    return {"messages": list(messages), "title": "Bo", "thread_path": "inbox/bo_123"}


PI_HEADER = {"type": "session", "id": SESSION, "timestamp": TIME, "cwd": "/home/ann/shop"}
COPILOT_START = copilot("session.start", "s", sessionId=SESSION, context={"cwd": "/home/ann/shop"})
OPENCODE_INFO = {"id": "ses_1", "directory": "/home/ann/shop", "title": "Bread"}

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
    "cursor": jsonl(
        cursor("user", text(f"<user_query>\n{ASKED}\n</user_query>")),
        cursor("assistant", text(ANSWERED)),
    ),
    "copilot-cli": jsonl(
        COPILOT_START,
        copilot("user.message", "u", content=ASKED),
        copilot("assistant.message", "a", content=ANSWERED),
    ),
    "copilot-chat": {"sessionId": SESSION, "requests": [request("r", ASKED, {"value": ANSWERED})]},
    "pi": jsonl(PI_HEADER, pi("u", "user", text(ASKED)), pi("a", "assistant", text(ANSWERED))),
    "opencode": {
        "info": OPENCODE_INFO,
        "messages": [opencode("user", 0, text(ASKED)), opencode("assistant", 1, text(ANSWERED))],
    },
    "cline": [turn("user", text(f"<task>\n{ASKED}\n</task>")), turn("assistant", text(ANSWERED))],
    "deepseek": [
        {
            "mapping": {
                "1": deepseek_node(None, REQUEST=ASKED),
                "2": deepseek_node("1", RESPONSE=ANSWERED),
            }
        }
    ],
    "grok": {
        "conversations": [grok_chat(grok("u", "human", ASKED), grok("a", "ASSISTANT", ANSWERED))]
    },
    "gemini-takeout": [activity(f"Prompted {ASKED}", "09:00", f"<p>{ANSWERED}</p>")],
    "messenger": meta_thread(meta("Bo", 1, ANSWERED), meta("Ann", 0, ASKED)),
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
    "specstory": (
        f"<!-- Generated by SpecStory -->\n\n_**User (2025-03-14 09:00Z)**_\n\n{ASKED}\n\n---\n\n"
        f"_**Agent (m)**_\n\n<think>So</think>\n\n{ANSWERED}\n\n---\n"
    ),
    "chat-exporter": (
        f"# Café\n\n**Created:** 3/4/2025 9:00:00\n\n## Prompt:\n4/3/2025, 9:00:01\n\n{ASKED}\n\n"
        f"## Response:\n{ANSWERED}\n"
    ),
    "claude-code-text": f"> {ASKED}\n\n⏺ {ANSWERED}\n  ⎿  Interrupted\n",
    "whisper": {
        "segments": [
            {"start": 0, "text": ASKED, "speaker": "A"},
            {"start": 2.5, "text": ANSWERED, "speaker": "B"},
        ]
    },
}
# Other layouts of the formats above, which say the same.
LAYOUTS: dict[str, Any] = {
    "whisper's table": f"start\tend\ttext\n0\t2500\t{ASKED}\n2500\t5000\t{ANSWERED}\n",
    "whisper's console": (
        f"[00:00.000 --> 00:02.500] Ann: {ASKED}\n[00:02.500 --> 00:05.000] Bo: {ANSWERED}\n"
    ),
    "sbv": f"0:00:00.000,0:00:02.500\nAnn: {ASKED}\n\n0:00:02.500,0:00:05.000\nBo: {ANSWERED}\n",
    "zoom chat": (
        f"2025-03-14 09:00:00 From Ann to Everyone:\n\t{ASKED}\n"
        f"2025-03-14 09:00:09 From Bo to Everyone:\n\t{ANSWERED}\n"
    ),
    "teams panel": (
        f"Ann\n0 minutes 3 seconds0:03\nAnn 0 minutes 3 seconds\n{ASKED}\nB\n\n"
        f"Bo\n1 minute1:00\nBo 1 minute\n{ANSWERED}\n"
    ),
    "meet": f"## Café \\- Transcript\n\n### 00:00:00\n\n**Ann:** {ASKED}\n**Bo:** {ANSWERED}\n",
    "joined whatsapp": f"[3/14/25, 9:00:00 AM] Ann: {ASKED}\n15.03.25, 09:01 - Bo: {ANSWERED}\n",
}
PACKED = {
    "zip": zipped({"conversations.json": [GPT_PAIR], "inner.zip": zipped({"a": SAMPLES["text"]})}),
    "docx": docx(f"Ann  0:03\n{ASKED}", f"Bo  0:09\n{ANSWERED}"),
}
