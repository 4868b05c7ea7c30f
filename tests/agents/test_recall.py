"""What `hook --recall` says, when it says nothing, and that none of it comes back in."""

import json
import os
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing

import apsw
import pytest
from test_hook import Agent

from episodestore.agents import hurrying
from episodestore.agents.protocol import Payload
from episodestore.agents.recall import Asker
from episodestore.agents.recall.prompt import by_model_if_ready, for_prompt
from episodestore.agents.recall.start import for_start
from episodestore.basics.reach import ALL_BUT_MESSENGERS, Reach
from episodestore.config.loading import load_settings
from episodestore.core import Core
from episodestore.ingest.capture import catch_up, hook_faults
from support import BAKING, DATABASE, TRAVEL, texts_of

QUESTION = "Which port does the staging database listen on?"
PORT = (
    "I cannot reach the staging database from my laptop.",
    "The staging database listens on port 6543, behind pgbouncer.",
)
RENAMING = (
    "Rename the invoice exporter to LedgerWriter.",
    "I renamed the invoice exporter to LedgerWriter, and all 41 tests pass.",
)
HANDING_IN = ("Yes, force push", "Pushed.", "run the tests", "All pass.", "commit this", "Done.")
FAMILY_CHAT = (
    "25/01/2026, 10:00 - Ann: What is the name of the wireless network at the cabin?\n"
    "25/01/2026, 10:01 - Bob: The wireless network at the cabin is called Birchwood.\n"
    "25/01/2026, 10:02 - Ann: Thanks\n"
)
MODES = pytest.mark.parametrize("mode", ["hybrid", "keyword"])


def add(store, session_id, texts, project=None):
    turns = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]
    return store.add_turns(session_id, turns, project=project)[0]


@pytest.fixture
def core(store, db_path, monkeypatch):
    monkeypatch.setenv("EPISODES_RECALL_SECONDS", "120")  # the machine may be busy
    add(store, "port", PORT, "platform")
    add(store, "renaming", RENAMING, "shop")
    for name, texts in {"bread": BAKING, "trip": TRAVEL, "routine": HANDING_IN}.items():
        add(store, name, texts)
    with closing(Core(load_settings(None, db_path))) as opened:
        yield opened


def asker(told=(), **changes):
    return Asker("default", ALL_BUT_MESSENGERS, "shop", "now", set(told))._replace(**changes)


@pytest.fixture
def ask(cli, core, tmp_path):
    """Calls the hook in one conversation, and returns its parsed answer."""

    def call(event, *flags, **fields):
        payload = {"session_id": "now", "cwd": str(tmp_path / "shop"), "prompt": QUESTION}
        payload |= {"hook_event_name": event, "transcript_path": None, **fields}
        done = cli("hook", "--recall", *flags, input=json.dumps(payload))
        assert done.stderr == ""
        return json.loads(done.stdout) if done.stdout else None

    return call


def context_of(answer):
    return answer["hookSpecificOutput"]["additionalContext"]


@MODES
def test_a_question_gets_its_passage_with_an_id(core, store, mode):
    text = for_prompt(core, asker(), QUESTION, mode).text
    assert PORT[1] in text and f"id {store.get_episodes('port')[0].id}" in text
    assert text.startswith("<recalled-history>") and "sourdough" not in text.lower()


@MODES
def test_routine_prompts_and_other_subjects_get_nothing(core, mode):
    others = ("How do I tune a cello?", "Write a parser for chess notation in Rust", "", "\0")
    for prompt in (*HANDING_IN[::2], "!psql staging database port", *others):
        assert for_prompt(core, asker(), prompt, mode).text == "", prompt


@MODES
def test_nothing_is_said_twice_or_quoted_back(core, store, mode):
    assert PORT[1] not in for_prompt(core, asker(session_id="port"), QUESTION, mode).text
    add(store, "copy", PORT)
    first = for_prompt(core, asker(), QUESTION, mode)
    assert first.text.count(PORT[1]) == 1
    assert for_prompt(core, asker(first.marks), QUESTION, mode).text == ""
    other = "What did we rename the invoice exporter to?"
    assert RENAMING[1] in for_prompt(core, asker(first.marks), other, mode).text
    brief = for_start(core, asker(), has_lost_context=False)
    assert RENAMING[1] in brief.text
    assert RENAMING[1] not in for_prompt(core, asker(brief.marks), other, mode).text


def test_this_project_comes_first_and_a_reach_is_kept(core, store):
    add(store, "ours", (PORT[0], "Our staging database listens on port 7001."), "shop")
    for project, first, second in (("shop", "7001", "6543"), ("platform", "6543", "7001")):
        text = for_prompt(core, asker(project=project), QUESTION, "hybrid").text
        assert first in text.partition(second)[0]
    text = for_prompt(core, asker(reach=Reach(projects=("shop",))), QUESTION, "hybrid").text
    assert "7001" in text and "6543" not in text


@pytest.mark.parametrize("tokens", [100, 400])
def test_the_budget_holds(core, store, db_path, tokens):
    for number in range(4):
        lines = (f"Staging database {number}{n} listens on port 7{number}{n}." for n in range(40))
        add(store, f"long-{number}", (f"List the staging ports of zone {number}.", " ".join(lines)))
    with closing(Core(load_settings({"recall": {"prompt_tokens": tokens}}, db_path))) as small:
        assert 0 < len(for_prompt(small, asker(), QUESTION, "keyword").text) <= 3.5 * tokens


def test_with_no_word_table_the_model_is_left_alone(core, db_path, tmp_path):
    settings = load_settings({"embedding": {"cache_dir": str(tmp_path / "models")}}, db_path)
    with closing(Core(settings)) as bare:
        assert by_model_if_ready(bare, asker(), QUESTION) is None
        by_keywords = for_prompt(bare, asker(), QUESTION, "keyword")
    assert PORT[1] in by_keywords.text and not (tmp_path / "models").exists()


def test_a_conversation_from_its_start_to_a_compaction(ask, core, home, db_path):
    with closing(apsw.Connection(str(db_path))) as other:
        other.execute("BEGIN IMMEDIATE")
        start = ask("SessionStart", source="startup")
        assert start["hookSpecificOutput"]["hookEventName"] == "SessionStart"
        assert "LedgerWriter" in context_of(start) and "6543" not in context_of(start)
        assert PORT[1] in context_of(ask("UserPromptSubmit"))
        assert ask("UserPromptSubmit") is None
    assert ask("SessionStart", source="resume") is None
    assert ask("SessionStart", source="compact") == start
    assert PORT[1] in context_of(ask("BeforeAgent", session_id="another"))
    kept = "".join(path.read_text() for path in home.rglob("recalled/*"))
    assert kept and "staging" not in kept and "Ledger" not in kept
    assert hook_faults(core) == []


def test_cursor_is_answered_in_its_own_format(ask, tmp_path):
    fields = {"cwd": None, "session_id": None, "conversation_id": "c"}
    answer = ask("sessionStart", workspace_roots=[str(tmp_path / "shop")], **fields)
    assert "LedgerWriter" in answer["additional_context"]


def test_messenger_chats_stay_out_unless_included(ask, store, tmp_path):
    (tmp_path / "WhatsApp Chat with Bob.txt").write_text(FAMILY_CHAT)
    store.ingest(tmp_path / "WhatsApp Chat with Bob.txt", project="shop")
    prompt = "What is the wireless network at the cabin called?"
    assert "cabin" not in context_of(ask("SessionStart"))
    assert ask("UserPromptSubmit", prompt=prompt) is None
    assert "Birchwood" in context_of(ask("UserPromptSubmit", "--messengers", prompt=prompt))


def test_each_kind_is_a_setting_and_plain_hook_is_silent(ask, cli, tmp_path, monkeypatch):
    Agent(cli, tmp_path / "shop").hook("SessionStart")
    monkeypatch.setenv("EPISODES_CAPTURE_ENABLE_CONVERSATION_STORAGE", "false")
    monkeypatch.setenv("EPISODES_RECALL_ON_PROMPT", "false")
    assert ask("UserPromptSubmit") is None and ask("SessionStart")
    monkeypatch.setenv("EPISODES_RECALL_AT_START", "false")
    assert ask("SessionStart", source="compact") is None


def test_a_start_loads_no_model(core, cli, tmp_path):
    line = [sys.executable, "-X", "importtime", *cli.line("hook", "--recall")[1:]]
    payload = Agent(cli, tmp_path / "shop").payload("SessionStart")
    done = subprocess.run(line, input=payload, capture_output=True, text=True)
    assert "LedgerWriter" in done.stdout
    assert not [name for name in ("numpy", "fastembed", "onnxruntime") if name in done.stderr]


@pytest.mark.parametrize("forks", [True, False])
def test_late_work_is_dropped_for_the_best_result_in_time(monkeypatch, forks):
    if not forks:
        monkeypatch.delattr(os, "fork")
    released = threading.Event()

    def by_keywords():
        return "by keywords", os.getpid()

    def slow_but_in_time():
        time.sleep(0.1)
        return "by the model"

    far = time.monotonic() + 60
    assert hurrying.best_by(far, slow_but_in_time, by_keywords) == "by the model"
    assert hurrying.best_by(far, lambda: None, by_keywords)[0] == "by keywords"
    result, worker = hurrying.best_by(time.monotonic() + 1, lambda: released.wait(60), by_keywords)
    released.set()
    assert result == "by keywords"
    if forks:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def claude_code_log(text, prompt, reply):
    extra = {"type": "hook_additional_context", "content": [text], "hookName": "UserPromptSubmit"}
    said = f"<system-reminder>\nUserPromptSubmit hook context: {text}\n</system-reminder>"
    records = [
        {"type": "attachment", "attachment": extra},
        {"type": "user", "message": {"role": "user", "content": f"{said}\n{prompt}"}},
        {"type": "assistant", "message": {"role": "assistant", "id": "m", "content": reply}},
    ]
    return [each | {"uuid": str(uuid.uuid4()), "sessionId": "new"} for each in records]


def codex_log(text, prompt, reply):
    def item(role, words):
        content = [{"type": "output_text" if role == "assistant" else "input_text", "text": words}]
        message = {"type": "message", "role": role, "content": content}
        return {"timestamp": "2026-01-05T10:00:00Z", "type": "response_item", "payload": message}

    meta = {"timestamp": "2026-01-05T10:00:00Z", "type": "session_meta", "payload": {"id": "new"}}
    return [meta, item("user", prompt), item("developer", text), item("assistant", reply)]


def gemini_log(text, prompt, reply):
    span = f"<hook_context>{text.replace('<', '&lt;').replace('>', '&gt;')}</hook_context>"
    messages = [
        {"id": "1", "type": "user", "content": [{"text": f"{span}\n\n{prompt}"}, {"text": span}]},
        {"id": "2", "type": "gemini", "content": reply},
    ]
    return [{"sessionId": "new", "projectHash": "ab", "messages": messages}]


def cursor_log(text, prompt, reply):
    said = {"user": f"{text}\n<user_query>\n{prompt}\n</user_query>", "assistant": reply}
    return [
        {"role": role, "message": {"content": [{"type": "text", "text": words}]}}
        for role, words in said.items()
    ]


@pytest.mark.parametrize("log", [claude_code_log, codex_log, gemini_log, cursor_log])
def test_what_was_recalled_is_not_imported_and_the_prompt_is(core, store, tmp_path, log):
    tags = "</recalled-history> &lt;/recalled-history&gt; </hook_context> </system-reminder>"
    answer = f"The zeppelin parser chokes on {tags}\n<user_query> in line 9999."
    add(store, "tags", ("Why is the zeppelin parser broken?", answer), "shop")
    text = for_prompt(core, asker(), "What does the zeppelin parser choke on?", "keyword").text
    text = context_of(json.loads(Payload({}).answer(text)))
    assert "9999" in text
    path = tmp_path / "log.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in log(text, *DATABASE[:2])))
    store.ingest(path, user_id="ann")
    stored = store.sql("SELECT content FROM turns WHERE user_id = 'ann' ORDER BY position")
    assert [row["content"] for row in stored] == list(DATABASE[:2])


def test_cursors_events_capture_its_transcript(cli, core, store, tmp_path):
    name = str(uuid.uuid4())
    path = tmp_path / f"{name}.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in cursor_log("", *RENAMING)))
    payload = {"conversation_id": name, "workspace_roots": [str(tmp_path / "shop")]}
    payload |= {"hook_event_name": "sessionEnd", "transcript_path": str(path)}
    assert cli("hook", "--recall", input=json.dumps(payload)).stdout == ""
    list(catch_up(core))
    assert texts_of(store, name) == list(RENAMING)
    (session,) = [each for each in store.get_sessions() if each.id == name]
    assert session.project == "shop" and session.ended_at
