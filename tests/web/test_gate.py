"""Nobody else gets in, and no request makes the server look at its own disk."""

import json
import re
from pathlib import Path

import pytest
from PIL import Image

from episodestore.web import gate
from support import chat

HELLO = {"turns": [{"role": "user", "content": "hello"}]}


@pytest.fixture
def operations(served):
    """All that the server says it has, so that a new route is tested from the start."""
    paths = served.client().get("/openapi.json").json()["paths"]
    assert "/api/search" in paths
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


@pytest.mark.parametrize("token", [None, "0" * 48])
def test_no_data_without_a_valid_token(served, operations, token):
    client = served.client(token)
    for method, path in [*operations, ("POST", "/mcp")]:
        response = client.request(method, path, params={"token": served.token()})
        assert (response.status_code, list(response.json())) == (401, ["error"]), path


def test_a_read_only_token_changes_nothing(served, operations, store):
    episode = store.add_episode("s", chat("hello"))
    client = served.client(served.token(read_only=True))
    assert client.get("/api/status").json()["read_only"] is True
    for method, path in operations:
        response = client.request(method, path.format(id=episode.id), params={"id": "s"})
        assert (response.status_code == 403) == (method != "GET"), path
    assert store.get_episodes("s") == [episode]


def test_a_token_reaches_only_its_own_user(served, operations, store):
    private = store.add_episode("s", chat("marzipan"), user_id="ann", project="marzipan")
    client = served.client(served.token("bob"))
    for method, path in operations:
        for params in ({}, {"id": "s"}, {"q": "almond sweets"}, {"user_id": "ann"}):
            response = client.request(
                method, path.format(id=private.id), params=params, json={"metadata": {"a": 1}}
            )
            assert response.status_code < 500 and "marzipan" not in response.text, path
    assert store.get_episodes("s", user_id="ann") == [private]
    assert client.get("/api/stats", headers={gate.USER_HEADER: "ann"}).status_code == 403
    assert client.post("/api/session/turns?id=t", json=HELLO | {"user_id": "ann"}).is_client_error


def test_an_operator_must_name_the_user(served, store):
    client = served.client(served.token(None))
    assert client.get("/api/stats").status_code == 400
    assert client.get("/api/stats", headers={gate.USER_HEADER: "%ff"}).status_code == 400
    client.post("/api/session/turns?id=s", json=HELLO, headers={gate.USER_HEADER: "zo%C3%AB"})
    assert store.users() == ["zoë"]


def test_tokens_go_with_their_user_and_do_not_come_back(served, store):
    ann, bob = (served.client(served.token(user)) for user in ("ann", "bob"))
    store.forget(user_id="ann", everything=True)
    store.add_episode("s", chat("hello again"), user_id="ann")
    assert [client.get("/api/stats").status_code for client in (ann, bob)] == [401, 200]


def test_the_address_trades_its_token_for_a_cookie_that_only_the_page_can_use(served):
    browser = served.client()
    response = browser.get("/", params={"token": served.keyring.fresh("ann"), "q": "bread"})
    assert response.headers["location"] == "/?q=bread"
    assert {"HttpOnly", "SameSite=strict"} <= set(response.headers["set-cookie"].split("; "))
    assert browser.get("/api/status").json()["user"] == "ann"
    assert browser.get("/api/status", headers={"Sec-Fetch-Site": "same-site"}).status_code == 401
    for unfit in ("wrong", served.token(None)):
        assert "set-cookie" not in browser.get("/", params={"token": unfit}).headers


def test_foreign_hosts_and_origins_are_refused(served, api):
    def status(**headers):
        return {api.get(path, headers=headers).status_code for path in ("/", "/api/stats")}

    assert status(Origin=served.address.rstrip("/")) == {200}
    assert status(Host="memory.example", Origin="https://memory.example") == {200}
    for host in ("other.example", "localhost.other.example", "other.example@localhost", "[", ""):
        assert status(Host=host) == {403}
    for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
        assert status(Origin=origin) == {403}


def test_the_page_is_served_under_a_strict_policy_and_nothing_beside_it(served):
    client = served.client()
    page = client.get("/")
    assert page.headers["content-type"].startswith("text/html")
    assert not re.search(r"unsafe|\*|http", page.headers["content-security-policy"])
    assert client.get("/page/page.css").headers["content-type"].startswith("text/css")
    assert client.get("/page/%2e%2e/__init__.py").status_code == 404


def test_a_turn_cannot_name_a_file(api, store):
    Image.new("RGB", (4, 4)).save(path := Path("private.png").resolve())
    for image in (str(path), {"path": str(path)}):
        turn = {"role": "user", "content": "look", "images": [image]}
        for route, key in (("turns", "turns"), ("episodes", "turns"), ("messages", "messages")):
            assert api.post(f"/api/session/{route}?id=s", json={key: [turn]}).status_code == 400
    assert store.stats().turns == 0


@pytest.mark.parametrize("name", ["../a.txt", "a/b.txt", "a\\b.txt", "..", ".", "a\0", "é" * 200])
def test_an_uploads_name_is_no_path(api, name):
    assert api.post("/api/import", params={"name": name}, content="User: hi").status_code == 400


def test_an_upload_learns_nothing_of_the_servers_folders(api, store):
    Path("shop/.git").mkdir(parents=True)
    record = {"type": "user", "sessionId": "s", "uuid": "1", "cwd": str(Path("shop/x").resolve())}
    log = json.dumps(record | {"message": {"role": "user", "content": "Fix the checkout"}}) + "\n"
    api.post("/api/import?name=s.jsonl", content=log)
    Path("s.jsonl").write_text(log)
    store.ingest("s.jsonl", user_id="local")
    assert [store.get_sessions(user)[0].project for user in ("default", "local")] == ["x", "shop"]


@pytest.mark.parametrize("path", ["/api/session/turns?id=s", "/api/import?name=a.json"])
def test_a_long_body_is_refused_whether_or_not_it_states_its_length(api, store, monkeypatch, path):
    monkeypatch.setattr(gate, "MOST_BODY_BYTES", 20)
    monkeypatch.setattr(gate, "MOST_UPLOAD_BYTES", 20)
    body, headers = json.dumps(HELLO).encode(), {"Content-Type": "application/json"}
    for content in (body, iter([body])):
        assert api.post(path, content=content, headers=headers).status_code == 413
    assert store.stats().turns == 0
