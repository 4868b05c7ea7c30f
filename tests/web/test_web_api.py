"""The API gives what the bound store gives, a page at a time."""

import base64
import io
import json
from pathlib import Path

import pytest
from PIL import Image

from episodestore import to_jsonable
from support import chat

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
SESSION = {"id": "team/a b?.1"}


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def said(text, **more):
    return {"role": "user", "content": text, **more}


def test_turns_are_stored_found_renamed_exported_and_forgotten(api, store):
    body = {"turns": [said("The zeppelin leaves at noon")], "project": "air"}
    (episode,) = ok(api.post("/api/session/turns", params=SESSION, json=body))["items"]
    assert episode == to_jsonable(store.get_episode(episode["id"]))
    assert ok(api.get(f"/api/episodes/{episode['id']}")) == episode
    assert ok(api.get("/api/recent")) == {"items": [episode], "next": None}

    (found,) = ok(api.get("/api/search?q=zeppelin&project=&kind=&top_k="))["items"]
    assert found["episode"] == episode | {"turns": []}
    assert "zeppelin" in found["snippet"]
    assert ok(api.get("/api/search?q=zeppelin&project=sea"))["items"] == []
    assert "zeppelin" in ok(api.get("/api/context?q=zeppelin"))["context"]
    assert ok(api.get("/api/stats")) == to_jsonable(store.stats())
    assert ok(api.get("/api/digest")) == to_jsonable(store.for_user("default").digest())

    assert ok(api.patch("/api/session", params=SESSION, json={"title": "Air"}))["title"] == "Air"
    exported = api.get("/api/session/export", params=SESSION | {"format": "markdown"})
    assert exported.text == store.export(SESSION["id"], "markdown")
    assert ok(api.delete("/api/session", params=SESSION))["turns"] == 1
    assert api.get("/api/session", params=SESSION).status_code == 404


def test_the_other_writing_calls(api, store):
    def post(path, **body):
        return ok(api.post(f"/api/session/{path}", params=SESSION, json=body))

    post("messages", messages=[said("one", id="a"), said("two", id="b")])
    ok(api.patch("/api/session/turns", params=SESSION, json={"turn_id": "a", "content": "uno"}))
    assert post("remove-turns", turn_ids=["b"])["turns"] == 1
    for path in ("turns", "messages"):
        items = ok(api.get(f"/api/session/{path}", params=SESSION))["items"]
        assert [each["content"] for each in items] == ["uno"]
    episode = post("episodes", turns=[said("three")], metadata={"a": 1})
    change = {"metadata": {"b": 2}, "remove": ["a"]}
    assert ok(api.patch(f"/api/episodes/{episode['id']}", json=change))["metadata"] == {"b": 2}
    assert post("checkpoint", quality_score=80)["metadata"]["quality_score"] == 80
    assert post("end")["ended_at"]
    assert ok(api.post("/api/forget", json={"episode_id": episode["id"]}))["episodes"] == 1


def test_pages_join_up_to_the_whole(api, store):
    for number in range(5):
        store.add_episode(f"s{number}", chat(f"bread number {number}"))

    def whole(path, key, **params):
        page = ok(api.get(path, params=params))
        assert len(page["items"]) <= 2
        rest = whole(path, key, **params | {key: page["next"]}) if page["next"] else []
        return page["items"] + rest

    assert whole("/api/sessions", "after", limit=2) == to_jsonable(store.get_sessions())
    assert len(whole("/api/changes", "after", limit=2)) == 5
    found = whole("/api/search", "offset", q="bread", top_k=2, recency_weight=0)
    assert [f["episode"]["id"] for f in found] == [r.episode.id for r in store.search("bread")]


def test_a_session_opens_around_an_episode(api, store):
    ids = [store.add_episode("s", chat(f"part {number}")).id for number in range(9)]
    page = ok(api.get("/api/session/episodes", params={"id": "s", "limit": 3, "around": ids[5]}))
    assert [episode["id"] for episode in page["items"]] == ids[4:7]
    assert (page["offset"], page["next"], page["total"]) == (4, 7, 9)
    other = store.add_episode("t", chat("part")).id
    assert api.get("/api/session/episodes", params={"id": "s", "around": other}).status_code == 404


def test_a_picture_goes_in_as_base64_and_comes_out_by_its_address(served, api):
    Image.new("RGB", (4, 4), "red").save(picture := io.BytesIO(), "png")
    images = [{"data": base64.b64encode(picture.getvalue()).decode(), "caption": "red"}]
    body = {"turns": [said("Look", images=images)], "wait": False}
    (episode,) = ok(api.post("/api/session/turns", params=SESSION, json=body))["items"]
    (image,) = episode["turns"][0]["images"]
    shown = api.get(image["url"])
    assert (shown.content, shown.headers["content-type"]) == (picture.getvalue(), "image/png")
    assert served.client(served.token("other")).get(image["url"]).status_code == 404


@pytest.mark.parametrize(
    ("zone", "days"),
    [
        ("UTC", [["1969-12-31", 1], ["2025-01-31", 2]]),
        ("Asia/Kathmandu", [["1970-01-01", 1], ["2025-01-31", 1], ["2025-02-01", 1]]),
    ],
)
def test_activity_counts_by_the_configured_zones_days(monkeypatch, request, zone, days):
    monkeypatch.setenv("EPISODES_STORE_TIMEZONE", zone)
    store, api = map(request.getfixturevalue, ("store", "api"))
    for at in ("1969-12-31T23:59:00Z", "2025-01-31T18:14:00Z", "2025-01-31T18:15:00Z"):
        store.add_episode(at, [said("hello", timestamp=at)], project=at[:4])
    store.add_episode("s", chat("hello"), user_id="other")
    assert ok(api.get("/api/activity")) == days
    assert ok(api.get("/api/activity?project=2025")) == days[1:]
    assert ok(api.get("/api/activity?until=2000-01-01")) == days[:1]


def test_an_upload_is_imported_once_and_a_bad_one_is_reported(api, store):
    def upload(name, content):
        return ok(api.post("/api/import", params={"name": name}, content=content))

    shop = (EXAMPLES / "shop.json").read_bytes()
    added = upload("shop.json", shop)["turns"]["added"]
    assert added == store.stats().turns > 0
    assert upload("shop.json", shop)["turns"]["added"] == 0
    assert {session.source for session in store.get_sessions()} == {"upload:shop.json"}
    other = json.dumps([said("Something else altogether"), said("Under the same name")])
    assert upload("shop.json", other)["conversations"]["added"] == 1

    assert upload("cut.json", b'[{"role": ')["errors"][0]["path"] == "upload:cut.json"
    status = ok(api.get("/api/status"))
    assert [row["path"] for row in status["failures"]] == ["upload:cut.json"]
    assert (status["user"], status["backlog"]) == ("default", added + 2)
    assert status["kinds"] == sorted({session.kind for session in store.get_sessions()})


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/api/search", 400, "q"),
        ("/api/search?q=a&top_k=201", 400, "200"),
        ("/api/search?q=a&projcet=b", 400, "projcet"),
        ("/api/search?q=a&since=whenever", 400, "since"),
        ("/api/sessions?after=x", 400, "after"),
        ("/api/recent?metadata={", 400, "metadata"),
        ("/api/episodes/none", 404, "none"),
        ("/api/nothing", 404, "Not Found"),
    ],
)
def test_an_error_names_its_cause(api, address, status, cause):
    response = api.get(address)
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert cause in response.json()["error"]


def test_a_wrong_method_is_told_all_the_right_ones(api):
    response = api.put("/api/session")
    assert (response.status_code, response.headers["allow"]) == (405, "DELETE, GET, PATCH")
