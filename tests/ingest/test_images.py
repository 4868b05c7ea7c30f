"""Images: every way in, every way out, and the words that find them."""

import base64
import json
import sys
import threading
import zipfile
from functools import cache
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

from episodestore import EpisodeStoreError
from episodestore.ingest.pending import ocr, pictures
from support import BAKING, chat, sessions_in

needs_ocr = pytest.mark.skipif(not ocr.is_available(), reason="needs the ocr extra")


def picture(words="", format="PNG", ink="black", ground="white"):
    image = Image.new("RGBA" if format == "PNG" else "RGB", (480, 160), ground)
    ImageDraw.Draw(image).text((20, 60), words, ink, ImageFont.load_default(28))
    image.save(file := BytesIO(), format)
    return file.getvalue()


PNG = picture(ground="teal")
BASE64 = base64.b64encode(PNG).decode()


@pytest.fixture(autouse=True)
def without_ocr(monkeypatch):
    """It takes a second a picture, so only its own tests switch it on."""
    monkeypatch.setenv("EPISODES_IMAGES_OCR", "false")


@pytest.fixture
def reading_store(open_store, monkeypatch):
    monkeypatch.delenv("EPISODES_IMAGES_OCR")
    return open_store()


def showing(*images, text="Look at this."):
    return [{"role": "user", "content": text, "images": list(images)}]


def images_in(store):
    return [image for e in store.get_recent() for turn in e.turns for image in turn.images]


def stored_count(store):
    return store.sql("SELECT count(*) AS n FROM pictures")[0]["n"]


def test_paths_and_bytes_come_back_in_order_and_each_is_stored_once(store):
    Path("a.png").write_bytes(PNG)
    jpeg = picture(format="JPEG")
    store.add_episode("s", showing("a.png", jpeg, {"path": Path("a.png"), "caption": "Teal"}))
    assert [(i.data, i.media_type, i.caption) for i in images_in(store)] == [
        (PNG, "image/png", None),
        (jpeg, "image/jpeg", None),
        (PNG, "image/png", "Teal"),
    ]
    assert stored_count(store) == 2


def test_the_clients_inline_blocks_are_read_and_other_urls_are_not(store):
    Path("a.png").write_bytes(PNG)
    content = [
        {"type": "image", "source": {"type": "base64", "data": BASE64}},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{BASE64}"}},
        {"type": "image_url", "image_url": {"url": Path("a.png").resolve().as_uri()}},
    ]
    store.add_turns("s", [{"role": "user", "content": content}])
    assert [image.data for image in images_in(store)] == [PNG, PNG]


@pytest.mark.parametrize("mode", ["keyword", "vector"])
def test_a_caption_finds_a_turn_with_no_text(store, mode):
    store.add_episode("bread", chat(*BAKING))
    store.add_episode("cat", showing({"data": PNG, "caption": "A kitten on the sofa"}, text=""))
    assert sessions_in(store.search("kitten", mode=mode))[0] == "cat"


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (PNG[:60], {}),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", {}),
        (PNG + bytes(1000), {"max_megabytes": 0.001}),
        (PNG, {"store": False}),
    ],
    ids=["broken", "svg", "too large", "switched off"],
)
def test_an_image_that_is_not_kept_leaves_its_turn_and_its_caption(open_store, data, settings):
    store = open_store(images=settings)
    (turn,) = store.add_episode("s", showing({"data": data, "caption": "A kitten"})).turns
    assert (turn.content, turn.images) == ("Look at this.\n[image: A kitten]", ())
    assert stored_count(store) == 0


@pytest.mark.parametrize("image", ["missing.png", ".", "a\0b", "x" * 5000, 7, {"caption": "c"}])
def test_a_callers_mistake_is_an_error_and_writes_nothing(store, image):
    with pytest.raises(EpisodeStoreError, match=r"\['images'\]\[0\]"):
        store.add_episode("s", showing(image))
    assert store.get_sessions() == []


def test_an_empty_file_is_a_broken_image_and_no_mistake(store):
    assert store.add_episode("s", showing({"data": b""})).turns[0].images == ()


def test_an_image_goes_with_the_last_turn_that_shows_it(store):
    for session, user in [("a", "ann"), ("b", "ann"), ("a", "bob")]:
        store.add_episode(session, showing(PNG), user_id=user)
    store.forget(user_id="ann", session_id="a")
    assert stored_count(store) == 2
    store.forget(user_id="ann", session_id="b")
    assert stored_count(store) == 1
    assert store.get_recent("bob")[0].turns[0].images[0].data == PNG


def test_exports_hold_images_and_json_brings_them_back(store, open_store, tmp_path):
    store.add_episode("s", showing({"data": PNG, "caption": "Teal"}))
    assert f"![Teal](data:image/png;base64,{BASE64})" in store.export(format="markdown")
    assert json.loads(store.export(format="jsonl"))["images"][0]["caption"] == "Teal"
    Path("export.json").write_text(store.export())
    other = open_store(tmp_path / "other.db")
    other.ingest("export.json")
    assert images_in(other) == images_in(store)


def test_an_agents_transcript_keeps_its_good_image_beside_a_broken_one(store):
    blocks = [{"type": "text", "text": "Why is the page teal?"}] + [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
        for data in (BASE64[:80], BASE64)
    ]
    line = {"type": "user", "sessionId": "s", "uuid": "1", "parentUuid": None}
    line |= {"timestamp": "2025-01-01T00:00:00Z", "message": {"role": "user", "content": blocks}}
    Path("s.jsonl").write_text(json.dumps(line) + "\n")
    report = store.ingest("s.jsonl")
    assert report.errors == []
    assert "an image was left out" in report.notes[0].reason
    assert [image.data for image in images_in(store)] == [PNG]


def test_an_archive_gives_its_own_images_and_no_file_outside_it(store):
    outside = Path("outside.png").resolve()
    outside.write_bytes(picture(ground="red"))
    messages = [
        {"id": n, "type": "message", "date": "2025-01-01T10:00:00", "from": "Ann"}
        | {"text": f"Photo {n}", "photo": name}
        for n, name in enumerate(["photos/a.png", str(outside), "../outside.png", "outside.png"])
    ]
    export = {"name": "Ann", "type": "personal_chat", "id": 1, "messages": messages}
    with zipfile.ZipFile("telegram.zip", "w") as archive:
        archive.writestr("result.json", json.dumps(export))
        archive.writestr("photos/a.png", PNG)
    assert store.ingest("telegram.zip").turns.added == 4
    assert [image.data for image in images_in(store)] == [PNG]


@needs_ocr
def test_a_screenshot_is_found_by_its_words_even_if_stored_before_ocr(store, request, tmp_path):
    store.add_episode("error", showing(picture("Certificate has expired")))
    assert store.search("certificate", mode="keyword") == []
    reading_store = request.getfixturevalue("reading_store")
    reading_store.ingest(tmp_path)  # any import catches up
    assert sessions_in(reading_store.search("certificate", mode="keyword")) == ["error"]
    assert images_in(reading_store)[0].text == "Certificate has expired"


@needs_ocr
def test_secrets_are_redacted_from_the_words(reading_store):
    reading_store.add_episode("s", showing(picture("password=Hunter42Hunter42")))
    (image,) = images_in(reading_store)
    assert image.text.startswith("password")
    assert "Hunter" not in image.text


@needs_ocr
def test_light_text_on_a_clear_ground_is_read_and_bad_pictures_have_no_words():
    assert ocr.read_words(picture("Disk full", ink="white", ground=(0, 0, 0, 0))) == "Disk full"
    assert ocr.read_words(PNG) == ""
    assert ocr.read_words(PNG[:60]) == ""


@needs_ocr
def test_an_engine_that_cannot_load_warns_once_and_fails_nothing(
    reading_store, monkeypatch, caplog
):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    monkeypatch.setattr(ocr, "_engine", cache(ocr._engine.__wrapped__))
    for session in "ab":
        reading_store.add_episode(session, showing(PNG))
    assert caplog.text.count("cannot load") == 1
    assert reading_store.stats().embedded_episodes == 2


def test_the_missing_extra_is_named_once_there_is_a_picture(reading_store, monkeypatch, caplog):
    monkeypatch.setattr(ocr, "is_available", lambda: False)
    monkeypatch.setattr(pictures, "_has_named_extra", threading.Event())
    caplog.set_level("INFO", "episodestore")
    reading_store.add_turns("plain", chat(*BAKING))
    assert "`ocr` extra" not in caplog.text
    for session in ("one", "two"):
        reading_store.add_turns(session, showing(PNG))
    assert caplog.text.count("`ocr` extra") == 1
