"""`episode-store summarize`, against a small server on loopback that fails on demand."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from episodestore import EpisodeStoreError
from episodestore.basics import endpoints, retrying
from episodestore.config.settings import LlmSettings
from episodestore.features.summarizing import endpoint
from episodestore.features.summarizing.prompt import summary_in
from support import BAKING, DATABASE, TRAVEL, chat

KEY = "key-for-this-test"
SUMMARY = "They talked it over."


def completion(text, reason="stop"):
    return 200, json.dumps({"choices": [{"message": {"content": text}, "finish_reason": reason}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(
            request | {"path": self.path, "authorization": self.headers["Authorization"]}
        )
        step = self.server.script.pop(0) if self.server.script else None
        status, body = (step() if callable(step) else step) or completion(SUMMARY)
        if status:  # else hang up
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def llm(monkeypatch):
    """Answers with the steps of its `script`, and then with `SUMMARY`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.script = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("EPISODES_LLM_URL", server.url)
        monkeypatch.setenv("EPISODES_LLM_MODEL", "tiny")
        monkeypatch.setenv("EPISODES_API_KEY", KEY)
        yield server
        server.shutdown()


@pytest.fixture
def local(store):
    """Three episodes' local summaries, the newest first, as they are sent."""
    for day, (session, texts) in enumerate({"a": DATABASE, "b": BAKING, "c": TRAVEL}.items(), 1):
        store.add_episode(session, chat(*texts, at=f"2025-01-0{day}"))
    return summaries(store)


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(retrying.time, "sleep", waited.append)
    return waited


def summaries(store):
    return [episode.summary for episode in store.get_recent()]


def ask(llm, **settings):
    return endpoint.Endpoint(LlmSettings(url=llm.url, model="tiny", **settings)).complete([])


def test_it_says_what_it_will_send_and_sends_only_what_lacks_a_summary(llm, store, local, cli):
    store.add_episode("own", chat("Mine", at="2020-01-01"), {"summary": "The caller's."})
    store.add_episode("other", chat("Another user's words"), user_id="bob")
    assert "3 episodes" in cli("summarize", "--dry-run").stderr
    assert llm.requests == []

    report = cli.json("summarize")
    assert summaries(store) == [SUMMARY] * 3 + ["The caller's."]
    sent = [message["content"] for request in llm.requests for message in request["messages"]]
    assert (report["summarized"], report["characters"]) == (3, len("".join(sent)))
    first = llm.requests[0]
    assert (first["path"], first["model"]) == ("/v1/chat/completions", "tiny")
    assert first["authorization"] == f"Bearer {KEY}"
    assert TRAVEL[0] in sent[1]

    assert cli.json("summarize")["episodes"] == 0
    assert cli.json("summarize", "--redo", "--session", "b")["summarized"] == 1


def test_a_failure_keeps_the_local_summary_and_the_next_run_resumes(llm, store, local, cli):
    llm.script = [(200, "<html>"), (503, ""), (429, ""), None, completion("<think>Hm</think>")]
    assert cli.json("summarize", status=1)["failed"] == 2
    assert summaries(store) == [local[0], SUMMARY, local[2]]
    assert cli.json("summarize")["episodes"] == 2
    assert summaries(store) == [SUMMARY] * 3


def test_it_gives_up_on_an_endpoint_that_stays_down(llm, store, local, cli):
    store.add_episode("d", chat("A fourth"))
    llm.script = [(500, "")] * 16
    assert "keeps failing" in cli("summarize", status=1).stderr
    assert len(llm.requests) == 12
    assert summaries(store)[1:] == local


def test_turns_that_change_or_go_during_a_request_get_no_summary(llm, store, cli):
    store.add_episode("gone", chat(*BAKING, at="2025-01-01"))
    store.add_turns("open", chat(*DATABASE[:2]))

    def add():
        store.add_turns("open", chat(*DATABASE[2:]))

    def forget():
        store.forget(user_id="default", session_id="gone")

    llm.script = [add, forget]
    assert cli.json("summarize")["changed"] == 2
    assert SUMMARY not in summaries(store)


def test_a_summary_is_cleaned_and_lasts_until_its_turns_change(llm, store, cli, monkeypatch):
    store.add_turns("s", chat(DATABASE[0], "word " * 300))
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    llm.script = [completion(f"They used {secret}.")]
    monkeypatch.setenv("EPISODES_LLM_MAX_CHARACTERS", "200")
    cli("summarize")
    assert len(llm.requests[0]["messages"][1]["content"].partition("\n\n")[0]) <= 200
    assert summaries(store)[0].startswith("They used")
    assert secret not in summaries(store)[0]
    store.add_turns("s", chat(DATABASE[2]))
    assert "Neo4j" in summaries(store)[0]


def test_with_no_endpoint_it_says_what_to_set(cli):
    assert "llm.url" in cli("summarize", status=1).stderr


def test_waits_grow_unless_the_server_names_one(llm, waits):
    llm.script = [(0, ""), (429, ""), (0, "")]
    assert ask(llm) == SUMMARY
    assert waits == [0.5, 0, 8]


def test_a_silent_server_times_out(llm, waits):
    released = threading.Event()
    llm.script = [lambda: released.wait() and (0, "")] * 4
    with pytest.raises(endpoints.UnavailableError, match="timeout_seconds"):
        ask(llm, timeout_seconds=0.1)
    released.set()


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "EPISODES_API_KEY"), (404, "llm.model"), (307, "redirects")]
)
def test_a_wrong_key_or_address_ends_the_run_at_once_and_hides_the_key(llm, status, advice):
    llm.script = [(status, f"Not with {KEY}")]
    with pytest.raises(EpisodeStoreError, match=advice) as caught:
        ask(llm)
    assert not isinstance(caught.value, endpoints.RequestError)
    assert KEY not in str(caught.value)
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    "answer",
    [(400, "too long"), (200, '{"choices": []}'), completion(None), completion("Th", "length")],
)
def test_a_useless_answer_fails_one_episode_and_is_not_retried(llm, answer):
    llm.script = [answer]
    with pytest.raises(endpoints.RequestError):
        ask(llm)
    assert len(llm.requests) == 1


def test_a_model_that_refuses_max_tokens_gets_its_newer_name(llm):
    llm.script = [(400, "Use 'max_completion_tokens' instead.")]
    assert ask(llm) == SUMMARY
    assert "max_tokens" not in llm.requests[1]


def test_a_run_stops_when_the_model_is_cut_off_again_and_again(llm, local, store, cli, monkeypatch):
    store.add_episode("d", chat("A fourth episode."))
    monkeypatch.setenv("EPISODES_LLM_MAX_ANSWER_TOKENS", "77")
    llm.script = [completion("", "length")] * 4
    assert "llm.max_answer_tokens" in cli("summarize", status=1).stderr
    assert [request["max_tokens"] for request in llm.requests] == [77] * 3


@pytest.mark.parametrize("start", ["<think>a\nb</think>", "Here is a summary:\n", "**Summary:** "])
def test_thoughts_and_preambles_are_dropped(start):
    assert summary_in(start + SUMMARY) == SUMMARY
