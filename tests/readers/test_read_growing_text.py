"""Long text and WhatsApp files, read from where they were left."""

import json
import random
from datetime import timedelta

import pytest
from reading_kit import at, read, read_path, write

from episodestore import EpisodeStore
from episodestore.readers.interface import Resumed

FILLER = "about the kelp forest by the café " * 6


def whatsapp(n, words):
    time = at("2025-03-14T09:00") + timedelta(seconds=25 * n)
    return f"{time:%d/%m/%Y, %H:%M} - {('Annika', 'Bogdan')[n % 2]}: {words}\r\n"


LINES = {
    "dialogue": lambda n, words: f"{('User', 'Assistant')[n % 2]}: {words}\n",
    "headings": lambda n, words: f"## {('User', 'Assistant')[n % 2]}\n\n{words}\n\n",
    "names": lambda n, words: f"{('Annika', 'Bogdan', 'Cyrus')[n % 3]}: {words}\n",
    "stamped": lambda n, words: f"Annika (2025-03-14 09:{n // 60:02}:{n % 60:02}): {words}\n",
    "whatsapp": whatsapp,
}


def long_text(kind, count=320):
    return "".join(LINES[kind](n, f"{n} {FILLER}") for n in range(count))


@pytest.mark.parametrize("kind", LINES)
def test_an_append_reads_only_the_last_turns(tmp_path, kind):
    bookmark = read(tmp_path, long_text(kind)).bookmark
    for count in (325, 330):
        reading = read_path(write(tmp_path, long_text(kind, count)), bookmark)
        bookmark = reading.bookmark
        assert reading.findings[0] == Resumed()
        assert 5 < len(reading.messages) < 9
        assert (
            reading.messages
            == read(tmp_path, long_text(kind, count)).messages[-len(reading.messages) :]
        )
        assert [x for x in ("Annika", "User", "kelp") if x in json.dumps(bookmark.state)] == []


def test_the_lines_before_a_bookmark_still_show_where_a_name_ends(tmp_path):
    text = long_text("whatsapp").replace("Annika", "Work: Annika")
    bookmark = read(tmp_path, text).bookmark
    for n in range(330, 360, 5):
        more = whatsapp(n, "Hi") + whatsapp(n + 1, "Recipe: a") + whatsapp(n + 3, "Recipe: b")
        text += more.replace("Annika", "Work: Annika")
        reading = read_path(write(tmp_path, text), bookmark)
        bookmark = reading.bookmark
        assert reading.findings[0] == Resumed()
        assert {message.name for message in reading.messages} <= {"Work: Annika", "Bogdan"}


@pytest.mark.parametrize("kind", LINES)
def test_a_store_that_follows_the_appends_holds_what_the_whole_file_gives(tmp_path, kind):
    chance, text = random.Random(kind), long_text(kind)
    settings = {"store": {"timezone": "UTC"}, "embedding": {"model": str(tmp_path / "none")}}
    with EpisodeStore(tmp_path / "s.db", config=settings) as store:
        for n in range(320, 335):
            store.ingest(write(tmp_path, text, "WhatsApp Chat with Bo.txt"))
            words = chance.choice(["ok", "ok", "ok", "a\nNote: b", "```\nUser: c\n```"])
            goes_on = kind != "whatsapp" and chance.random() < 0.2
            text += f"and more {n}\n" if goes_on else LINES[kind](n, words)
        store.ingest(path := write(tmp_path, text, "WhatsApp Chat with Bo.txt"))
        stored = store.sql("SELECT content FROM turns ORDER BY position")
        assert len(store.get_sessions()) == 1
    whole = [message.content for message in read_path(path).messages]
    assert [row["content"] for row in stored] == whole


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("dialogue", lambda text: text.replace("150 about", "150 abuot") + "User: Hi\n"),
        ("names", lambda text: text + "Dana: Hi\nDana: Again\n"),
        ("names", lambda text: text.encode() + "Annika: été\n".encode("cp1252")),
        ("whatsapp", lambda text: text + whatsapp(3, "An older export")),
        ("whatsapp", lambda text: text + "[3/15/25, 9:00:00 AM] Annika: A new phone\n"),
    ],
)
def test_an_edit_or_a_change_of_layout_has_the_file_read_from_its_start(tmp_path, kind, change):
    bookmark = read(tmp_path, long_text(kind)).bookmark
    reading = read_path(write(tmp_path, change(long_text(kind))), bookmark)
    assert bookmark
    assert Resumed() not in reading.findings
    assert len(reading.messages) > 320
