"""The real HTTP client against a small server on loopback, which fails when it is told to."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support import BAKING, DATABASE, TRAVEL, chat, eventually, sessions_in

qdrant_client = pytest.importorskip("qdrant_client")

from pydantic_core import to_jsonable_python  # noqa: E402
from qdrant_client import models  # noqa: E402

from episodestore.qdrant import QdrantError, QdrantMirror, Synced, connection, syncing  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes", "ignore:Api key is used")

NAME = "episodestore"
HANG_UP, LOSE_ANSWER = "hang up", "do it, and then hang up"


class Server(HTTPServer):
    """Qdrant's REST API over its local mode. `fault(request)` gives a status or a way to fail."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.engine = qdrant_client.QdrantClient(":memory:")
        self.requests = []
        self.fault = lambda request: None

    def answer(self, route, body):
        engine = self.engine
        match route:
            case "GET /exists":
                return {"exists": engine.collection_exists(NAME)}
            case "GET ":
                return engine.get_collection(NAME)
            case "PUT ":
                made = models.CreateCollection(**body)
                return engine.create_collection(
                    NAME, made.vectors, made.sparse_vectors, metadata=made.metadata
                )
            case "PUT /index":
                return {"status": "completed"}
            case "PUT /points":
                return engine.upsert(NAME, models.PointsList(**body).points)
            case "POST /points":
                return engine.retrieve(NAME, body["ids"])
            case "POST /points/delete":
                return engine.delete(NAME, body["points"])
            case "POST /points/count":
                return engine.count(NAME, models.Filter(**body["filter"]))
            case "POST /points/scroll":
                asked = models.ScrollRequest(**body)
                found, offset = engine.scroll(NAME, asked.filter, asked.limit, offset=asked.offset)
                return {"points": found, "next_page_offset": offset}
            case "POST /points/query/batch":
                return engine.query_batch_points(NAME, models.QueryRequestBatch(**body).searches)
        raise AssertionError(route)

    def sessions(self):
        if not self.engine.collection_exists(NAME):
            return set()
        found, _ = self.engine.scroll(NAME, limit=99)
        return {point.payload.get("session_id") for point in found} - {None}


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        path = self.path.partition("?")[0].removeprefix(f"/collections/{NAME}")
        self.route = f"{self.command} {path}"
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        self.server.requests.append(self)
        fault = self.server.fault(self)
        status, reply = fault, {"status": {"error": "as told"}}
        if fault in (None, LOSE_ANSWER):
            try:
                status, reply = 200, {"result": self.server.answer(self.route, self.body)}
            except ValueError as error:
                status, reply = 409, {"status": {"error": str(error)}}
        if fault not in (HANG_UP, LOSE_ANSWER):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(to_jsonable_python(reply)).encode())

    do_GET = do_PUT = do_POST = serve

    def log_message(self, *_):
        """Keep quiet."""


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("QDRANT_API_KEY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(connection, "RETRY_SECONDS", (0, 0, 0))
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


@pytest.fixture
def mirror(server):
    with QdrantMirror(server.url) as opened:
        yield opened


@pytest.fixture
def filled(store):
    for name, texts in {"db": DATABASE, "bread": BAKING, "trip": TRAVEL}.items():
        store.add_episode(name, chat(*texts))
    return store


def sends(session_id):
    return lambda r: r.route == "PUT /points" and f"'session_id': '{session_id}'" in str(r.body)


@pytest.mark.parametrize("fault", [503, 429, HANG_UP, LOSE_ANSWER])
def test_every_request_may_fail_once(filled, server, mirror, fault):
    server.fault = lambda _: fault if len(server.requests) % 2 else None
    assert mirror.sync(filled) == Synced(sent=3)
    filled.forget(user_id="default", session_id="db")
    assert mirror.sync(filled) == Synced(deleted=1)
    assert sessions_in(mirror.search("sourdough")) == ["bread", "trip"]


def test_a_first_sync_that_broke_off_sends_only_the_rest(filled, server, mirror, monkeypatch):
    monkeypatch.setattr(syncing, "BATCH_POINTS", 1)
    monkeypatch.setattr(syncing, "SCROLL_POINTS", 1)
    server.fault = lambda _: 500 if len(server.sessions()) == 2 else None
    with pytest.raises(QdrantError, match="answered 500"):
        mirror.sync(filled)
    server.fault = lambda _: None
    assert mirror.sync(filled) == Synced(sent=1)
    assert server.sessions() == {"db", "bread", "trip"}


def test_a_later_sync_that_broke_off_resumes_from_its_cursor(filled, server, mirror):
    mirror.sync(filled)
    filled.add_episode("new", chat("One more thing."))
    filled.forget(user_id="default", session_id="db")
    server.fault = lambda request: HANG_UP if sends("new")(request) else None
    with pytest.raises(QdrantError, match="cannot reach"):
        mirror.sync(filled)
    server.fault, server.requests = lambda _: None, []
    mirror.sync(filled)
    assert server.sessions() == {"bread", "trip", "new"}
    assert "POST /points/scroll" not in [request.route for request in server.requests]


def test_local_work_goes_on_while_a_request_hangs(filled, server, mirror, open_store):
    impatient = open_store(store={"lock_timeout_seconds": 0})
    erased = []

    def forget_meanwhile(request):
        if sends("db")(request):
            erased.append(impatient.forget(user_id="default", session_id="db").erased)

    server.fault = forget_meanwhile
    mirror.sync(filled)
    assert (erased, server.sessions()) == ([True], {"bread", "trip"})


def test_following_outlasts_an_outage(filled, server, cli):
    follower = cli.start("sync", "--qdrant", server.url, "--follow", stderr=subprocess.PIPE)
    eventually(lambda: sum(map(sends("db"), server.requests)))
    server.fault = lambda _: HANG_UP
    filled.forget(user_id="default", session_id="db")
    assert any("Trying again" in line for line in follower.stderr)
    filled.add_episode("new", chat("One more thing."), user_id="bob")
    server.fault = lambda _: None
    eventually(lambda: server.sessions() == {"bread", "trip", "new"})


def test_the_key_comes_from_the_environment(store, server, mirror, monkeypatch):
    server.fault = lambda request: None if request.headers["api-key"] == "sesame" else 401
    with pytest.raises(QdrantError, match="QDRANT_API_KEY"):
        mirror.sync(store)
    assert len(server.requests) == 1  # a refusal is not retried
    monkeypatch.setenv("QDRANT_API_KEY", "sesame")
    with QdrantMirror(server.url) as with_key:
        assert with_key.sync(store) == Synced()


def test_the_layout_is_for_tenants_and_every_filtered_field_has_an_index(server, store):
    store.add_episode("db", chat(*DATABASE))
    with QdrantMirror(server.url, config={"qdrant": {"shards": 6, "replicas": 3}}) as mirror:
        mirror.sync(store)
        texts = dict.fromkeys(["project", "exclude_session", "speaker", "mentions"], "x")
        more = {"sentiment": "neutral", "metadata": {"a": 1}, "since": "2024-01-01"}
        mirror.retrieve("Neo4j in our last chat", None, 1, **texts, **more)
    (made,) = (r.body for r in server.requests if r.route == "PUT ")
    assert (made["shard_number"], made["replication_factor"]) == (6, 3)
    assert made["hnsw_config"] == {"m": 0, "payload_m": 16}
    indexes = {r.body["field_name"]: r.body for r in server.requests if r.route == "PUT /index"}
    assert indexes["user_id"]["field_schema"]["is_tenant"]
    asked = json.dumps([r.body for r in server.requests if r.route.startswith("POST")])
    assert {part.split('"')[0] for part in asked.split('"key": "')[1:]} == set(indexes)


def test_a_target_that_is_down_gives_one_line(server, cli):
    server.fault = lambda _: HANG_UP
    said = cli("search", "Neo4j", "--qdrant", server.url, status=1).stderr
    assert said.startswith(f"Error: cannot reach Qdrant at {server.url}")
    assert said.count("\n") == 1


def test_a_folder_takes_one_client_and_a_search_makes_none(store, tmp_path):
    with QdrantMirror(tmp_path / "q") as first, QdrantMirror(tmp_path / "q") as second:
        with pytest.raises(QdrantError, match="does not exist"):
            first.search("Neo4j")
        assert not (tmp_path / "q").exists()
        first.sync(store)
        with pytest.raises(QdrantError, match="already accessed"):
            second.search("Neo4j")


@pytest.mark.parametrize("target", ["", "qdrant:6333", "grpc://x.invalid", "http://a:pw@x.invalid"])
def test_a_malformed_target_is_refused_before_any_request(target):
    with pytest.raises(QdrantError, match="must be a folder, or a URL"):
        QdrantMirror(target)
