"""The real HTTP client against a small server on loopback, which fails when it is told to."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from episodestore.config.settings import QdrantSettings
from support import BAKING, DATABASE, TRAVEL, chat, eventually, sessions_in

qdrant_client = pytest.importorskip("qdrant_client")

from pydantic_core import to_jsonable_python  # noqa: E402
from qdrant_client import models  # noqa: E402

from episodestore.qdrant import QdrantError, QdrantMirror, Synced, connection, queries, syncing  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes", "ignore:Api key is used")

NAME = "episodestore"
NOW = "2030-01-01"
HANG_UP, LOSE_ANSWER = "hang up", "do it, and then hang up"


class Server(HTTPServer):
    """Qdrant's REST API over its local mode. `fault(request)` gives a status or a way to fail."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.engine = qdrant_client.QdrantClient(":memory:")
        self.requests = []
        self.fault = lambda request: None
        self.version = "1.19.0"
        self.made, self.indexes = None, {}

    def answer(self, route, body):
        engine = self.engine
        match route:
            case "GET /":
                return {"title": "qdrant", "version": self.version}
            case "GET /exists":
                return {"exists": engine.collection_exists(NAME)}
            case "GET ":
                return self.description()
            case "PUT ":
                made = self.made = models.CreateCollection(**body)
                return engine.create_collection(
                    NAME, made.vectors, made.sparse_vectors, metadata=made.metadata
                )
            case "PUT /index":
                self.indexes[body["field_name"]] = body["field_schema"]
                return {"status": "completed"}
            case "PUT /points":
                return engine.upsert(NAME, models.PointsList(**body).points)
            case "POST /points":
                return engine.retrieve(NAME, body["ids"])
            case "POST /points/delete":
                return engine.delete(NAME, body.get("points") or models.Filter(**body["filter"]))
            case "POST /points/count":
                return engine.count(NAME, models.Filter(**body["filter"]))
            case "POST /points/scroll":
                asked = models.ScrollRequest(**body)
                found, offset = engine.scroll(
                    NAME,
                    asked.filter,
                    asked.limit,
                    offset=asked.offset,
                    with_payload=asked.with_payload,
                )
                return {"points": found, "next_page_offset": offset}
            case "POST /points/query/batch":
                return list(map(self.query, models.QueryRequestBatch(**body).searches))
        raise AssertionError(route)

    def description(self):
        info = self.engine.get_collection(NAME).model_copy(deep=True)
        info.config.params.replication_factor = self.made.replication_factor
        info.config.params.write_consistency_factor = self.made.write_consistency_factor
        info.payload_schema = {
            field: models.PayloadIndexInfo(data_type=index["type"], params=index, points=0)
            for field, index in self.indexes.items()
        }
        return info

    def query(self, request):
        """Each shard weighs words by its own points, and the best of all are merged."""
        if not request.params:
            return self.engine.query_batch_points(NAME, [request])[0]
        ids = [point.id for point in self.engine.scroll(NAME, limit=999)[0]]
        shards, found = self.made.shard_number, []
        for shard in range(shards):
            here = models.HasIdCondition(has_id=ids[shard::shards])
            part = request.model_copy(deep=True)
            part.filter.must.append(here)
            part.params.idf.corpus.must.append(here)
            found += self.engine.query_batch_points(NAME, [part])[0].points
        return {"points": sorted(found, key=lambda point: -point.score)[: request.limit]}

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
                answer = self.server.answer(self.route, self.body)
                status, reply = 200, answer if self.route == "GET /" else {"result": answer}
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
    assert (mirror.forget(user_id="default"), server.sessions()) == (2, set())


def test_a_first_sync_that_broke_off_sends_only_the_rest(filled, server, mirror, monkeypatch):
    monkeypatch.setattr(syncing, "BATCH_POINTS", 1)
    monkeypatch.setattr(connection, "PAGE_POINTS", 1)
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
        texts = dict.fromkeys(["project", "exclude_session", "speaker", "mentions", "format"], "x")
        more = {"sentiment": "neutral", "metadata": {"a": 1}, "since": "2024-01-01"}
        mirror.retrieve("Neo4j in our last chat", None, 1, kind="agent", **texts, **more)
    (made,) = (r.body for r in server.requests if r.route == "PUT ")
    assert (made["shard_number"], made["replication_factor"]) == (6, 3)
    assert made["hnsw_config"] == {"m": 0, "payload_m": 16}
    indexes = {r.body["field_name"]: r.body for r in server.requests if r.route == "PUT /index"}
    assert indexes["user_id"]["field_schema"]["is_tenant"]
    asked = json.dumps([r.body for r in server.requests if r.route.startswith("POST")])
    assert {part.split('"')[0] for part in asked.split('"key": "')[1:]} == set(indexes)


def test_only_users_have_graphs_even_in_an_older_collection(store, server, mirror):
    def with_graphs():
        return [name for name, index in server.indexes.items() if index.get("enable_hnsw", True)]

    mirror.sync(store)
    assert with_graphs() == ["user_id"]
    del server.indexes["speakers"]["enable_hnsw"]
    server.requests = []
    mirror.sync(store)
    assert with_graphs() == ["user_id"]
    assert [request.route for request in server.requests].count("PUT /index") == 1


@pytest.mark.parametrize(("shards", "most_counted"), [(4, queries.MOST_COUNTED), (1, 2)])
def test_scores_are_the_files_own_on_any_shards(filled, server, monkeypatch, shards, most_counted):
    monkeypatch.setattr(queries, "MOST_COUNTED", most_counted)
    for number, dish in enumerate(["pizza", "pancakes", "crackers", "waffles"]):
        filled.add_episode(dish, chat(f"Sourdough {dish} for {number + 2} people?"))
    with QdrantMirror(server.url, config={"qdrant": {"shards": shards}}) as mirror:
        mirror.sync(filled)
        ours, files = (each.search("sourdough pizza Neo4j", now=NOW) for each in (mirror, filled))
    assert (len(ours), ours) == (5, files)


@pytest.mark.parametrize(("replicas", "agreeing"), [(1, 1), (2, 1), (3, 2), (5, 3)])
def test_a_search_asks_more_replicas_than_can_lag(filled, server, mirror, replicas, agreeing):
    with QdrantMirror(server.url, config={"qdrant": {"replicas": replicas}}) as writer:
        writer.sync(filled)
    server.requests = []
    mirror.search("Neo4j")  # whose own settings say nothing of replicas
    reads = [r for r in server.requests if r.route in ("POST /points", "POST /points/query/batch")]
    assert {request.path.partition("?")[2] for request in reads} == {f"consistency={agreeing}"}


@pytest.mark.parametrize("version", ["1.18.3", "1.9.0", "unknown"])
def test_an_old_server_is_refused_before_anything_is_made(store, server, mirror, version):
    server.version = version
    for call in (lambda: mirror.sync(store), lambda: mirror.search("Neo4j")):
        with pytest.raises(QdrantError, match=r"upgrade it to 1\.19"):
            call()
    assert {request.route for request in server.requests} == {"GET /"}
    server.version = "1.100.0-dev"
    assert mirror.sync(store) == Synced()


def test_a_target_that_is_down_gives_one_line(server, cli, real_processes):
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


@pytest.mark.parametrize(
    ("target", "reached"),
    [
        ("http://x.invalid", "http://x.invalid:6333"),
        ("http://x.invalid:80/qdrant", "http://x.invalid:80/qdrant"),
        ("https://x.invalid", "https://x.invalid"),
        ("https://x.invalid:6333", "https://x.invalid:6333"),
    ],
)
def test_plain_http_with_no_port_means_qdrants_own(target, reached):
    client = connection.Connection(target, QdrantSettings())._opened()  # which sends nothing
    assert client._client.rest_uri == reached
