"""Files as people save and pack them, and files that are no transcripts."""

import gzip
import io
import json
import os
import stat
import subprocess
import sys
import zipfile
from datetime import UTC
from pathlib import Path
from types import ModuleType

import pytest
from reading_kit import PNG, jsonl, read, read_path, write, zipped
from reading_samples import ANSWERED, ASKED, GPT_PAIR, PAIR, SAMPLES, gpt_chat, gpt_message

from episodestore import readers
from episodestore.errors import UnreadableError
from episodestore.readers import json_file, json_stream, limits
from episodestore.readers.formats import AGENT_READERS, JSON_READERS, TEXT_READERS
from episodestore.readers.interface import PassedOver, ReadOptions

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no bom": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": lambda text: zipped({"dropped": text}),
}


@pytest.fixture
def streamed(monkeypatch):
    """Send even small documents through the streaming parser, in small blocks."""
    monkeypatch.setattr(json_file, "SMALL_DOCUMENT", 16)
    monkeypatch.setattr(json_stream, "_BLOCK", 7)


def sample_text(format):
    sample = SAMPLES[format]
    if isinstance(sample, str):
        return sample
    return json.dumps(sample, indent=1, ensure_ascii=format == "messenger")  # as Meta writes it


def test_every_format_has_a_sample_and_a_place_in_the_docs():
    formats = {reader.FORMAT for reader in JSON_READERS + TEXT_READERS}
    page = (Path(__file__).parents[2] / "docs/formats.md").read_text(encoding="utf-8")
    assert formats == set(SAMPLES)
    assert [format for format in formats if f"`{format}`" not in page] == []


@pytest.mark.parametrize("format", SAMPLES)
def test_content_tells_the_format_however_the_file_was_saved_or_named(tmp_path, format):
    clean = read(tmp_path, sample_text(format))
    assert clean.only.format == format
    assert [message.content for message in clean.messages] == [ASKED, ANSWERED]
    is_agents = format in [reader.FORMAT for reader in AGENT_READERS]
    for how, save in SAVED.items():
        if (is_agents or format == "claude-code-text") and how == "windows-1252":
            continue
        assert read(tmp_path, save(sample_text(format))).messages == clean.messages, how
    for name in ("a.TXT", "a.json", "a.csv", "a.zip", "a.docx"):
        assert read(tmp_path, sample_text(format), name).said == clean.said, name


@pytest.mark.parametrize("format", [name for name in SAMPLES if not isinstance(SAMPLES[name], str)])
@pytest.mark.parametrize("indent", [None, 1])
def test_streaming_gives_the_same_turns(tmp_path, streamed, format, indent):
    reading = read(tmp_path, json.dumps(SAMPLES[format], indent=indent))
    assert [message.content for message in reading.messages] == [ASKED, ANSWERED]


@pytest.mark.parametrize(
    ("format", "wrapping"),
    [("messages", "```json\n{}\n```\n"), ("csv", "```csv\n{}```"), ("turns", "// exported\n{}")],
)
def test_a_code_fence_or_a_comment_around_data_is_ignored(tmp_path, format, wrapping):
    wrapped = read(tmp_path, wrapping.format(sample_text(format)))
    assert wrapped.said == [("user", ASKED), ("assistant", ANSWERED)]


def test_terminal_colours_are_removed(tmp_path):
    assert read(tmp_path, "User: \x1b[32mHi\x1b[0m").said == [("user", "Hi")]


def test_half_an_emoji_is_replaced_and_a_whole_one_is_kept(tmp_path, request):
    message = {"role": "user", "content": "\ud83d 😀 \ude00 \\ud83d a\u2028b"}
    mended = [("user", "\ufffd 😀 \ufffd \\ud83d a\u2028b")]
    assert read(tmp_path, json.dumps(message).replace("\\u2028", "\u2028") + "\n").said == mended
    request.getfixturevalue("streamed")
    assert read(tmp_path, [message]).said == mended


def test_a_cut_export_gives_its_whole_conversations_and_then_an_error(tmp_path):
    path = write(tmp_path, json.dumps([GPT_PAIR, GPT_PAIR])[:-50])
    findings = readers.read(path, ReadOptions(UTC))
    assert len(next(findings).messages) == 2
    with pytest.raises(UnreadableError, match=r"^its JSON is malformed or cut short$"):
        next(findings)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"name": "PRIVATE", "version": "1.0"}, "unknown shape"),
        ([1, 2, 3], "unknown shape"),
        (jsonl({"level": "info", "message": "PRIVATE"}, {"level": "warn"}), "unknown shape"),
        ('{"notes": "PRIVATE', "malformed or cut short"),
        ("[" * 100_000, "nested over 200"),
        (b"%PDF-1.7", "PDF"),
        (bytes(range(256)) * 4, "binary"),
        ("<!DOCTYPE html><html>PRIVATE", "HTML"),
        (zipped({"a": "User: Hi"})[:-9], "damaged or cut short"),
        (gzip.compress(b"User: Hi")[:-9], "damaged or cut short"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "save it as CSV"),
        (zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "entities"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_cannot_be_read_is_refused_without_quoting_it(tmp_path, content, cause):
    with pytest.raises(UnreadableError, match=cause) as error:
        read(tmp_path, content)
    assert "PRIVATE" not in str(error.value)


def test_a_missing_file_is_unreadable(tmp_path):
    with pytest.raises(UnreadableError, match="no such file"):
        read_path(tmp_path / "absent")


@pytest.mark.parametrize(
    "name",
    [
        *("a.txt~", ".a.txt.swp", "~$a.docx", "a.zip.crdownload", "a.json.part", "s.json.tmp-12"),
        *("memory.db", "memory.db-wal", "store-shm", ".DS_Store", "__MACOSX/a.txt", "cat.PNG"),
        *("chat.html", "user_settings.json", "shared_conversations.json", "checkpoint-a.json"),
        *("agent-a.meta.json", ".codex/history.jsonl", "projects/-home-ann/memory/MEMORY.md"),
        "11111111-2222-4333-8444-555555555555/tool-results/a.txt",
    ],
)
def test_names_that_are_passed_over(tmp_path, name):
    assert readers.passed_over_name(Path(name))
    with pytest.raises(PassedOver):
        read(tmp_path, SAMPLES["text"], name)


@pytest.mark.parametrize(
    "name", [".aider.chat.history.md", "history.jsonl", "memory/chat.txt", "my-journal", "a.dat"]
)
def test_names_that_are_not(name):
    assert readers.passed_over_name(Path(name)) is None


@pytest.mark.parametrize(
    "content", ["", "\n", "[]", PNG, b"SQLite format 3\0", zipped({"a.png": PNG})]
)
def test_content_that_is_passed_over(tmp_path, content):
    with pytest.raises(PassedOver):
        read(tmp_path, content)


def test_a_common_name_is_a_side_file_only_if_it_holds_no_transcript(tmp_path):
    assert len(read(tmp_path, jsonl(*PAIR), "history.jsonl").messages) == 2
    with pytest.raises(PassedOver):
        read(tmp_path, jsonl({"session_id": "s", "ts": 1, "text": "Hi"}), "history.jsonl")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links")
def test_pipes_and_open_databases_are_never_opened(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    write(tmp_path, "", "store-wal")
    (tmp_path / "link.txt").symlink_to(write(tmp_path, SAMPLES["text"], "store"))
    monkeypatch.setattr(Path, "open", None)
    for name in ("pipe", "store", "link.txt"):
        with pytest.raises(PassedOver):
            read_path(tmp_path / name)


def test_a_split_export_in_nested_zips_leaves_its_side_files_alone(tmp_path):
    second = gpt_chat(gpt_message("user", "Hi"))
    parts = {"conversations-001.json": [second], "conversations-000.json": [GPT_PAIR]}
    inner = zipped(parts | {"user.json": {}, "file-1-upload.txt": "Words", "new_thing.json": {}})
    reading = read(tmp_path, zipped({"export/part.zip": inner}), "export.dat")
    assert [c.member for c in reading.conversations] == [
        "export/part.zip/conversations-000.json",
        "export/part.zip/conversations-001.json",
    ]
    assert not reading.reasons("failed")
    assert reading.reasons("note") == ["attachments and side files not read: 2"]


def test_a_bad_member_does_not_fail_its_zip(tmp_path):
    reading = read(tmp_path, zipped({"a.json": '{"', "b.txt": SAMPLES["text"]}))
    assert reading.reasons("failed") == ["a.json: its JSON is malformed or cut short"]
    assert len(reading.messages) == 2


def test_a_link_in_a_zip_is_not_followed(tmp_path):
    link, packed = zipfile.ZipInfo("link.txt"), io.BytesIO()
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(link, str(write(tmp_path, SAMPLES["text"], "target")))
    with pytest.raises(PassedOver):
        read(tmp_path, packed.getvalue())


def nested(depth):
    return zipped({"inner": nested(depth - 1)}) if depth else SAMPLES["text"]


@pytest.mark.parametrize(
    ("limit", "value", "content", "cause"),
    [
        ("FILE_BYTES", 10, SAMPLES["text"], "the file is larger"),
        ("UNIT_BYTES", 10, SAMPLES["text"], "the text is larger"),
        ("UNIT_BYTES", 10, SAMPLES["turns"], "a line is larger"),
        ("UNIT_BYTES", 100, json.dumps([GPT_PAIR])[:-1], "one conversation is larger"),
        ("ARCHIVE_MEMBERS", 1, zipped({"a": "", "b": ""}), "members"),
        ("ARCHIVE_DEPTH", limits.ARCHIVE_DEPTH, nested(5), "nested over 4"),
        ("EXPANSION_FLOOR", 0, zipped({"a": "a" * 2_000_000}), "unpacks to more"),
        ("EXPANSION_FLOOR", 0, gzip.compress(b"a" * 2_000_000), "unpacks to more"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_past_a_limit_the_refusal_is_clear(tmp_path, monkeypatch, limit, value, content, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UnreadableError, match=cause):
        read(tmp_path, content)


def test_the_readers_load_nothing_heavy():
    probe = (
        "import sys, episodestore; before = set(sys.modules); import episodestore.readers.dispatch;"
        "print(*{'numpy', 'ijson', 'dateutil', 'chardet'} & set(sys.modules) - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == ""


def test_the_reader_in_the_docs_works(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/adding-a-reader.md").read_text(encoding="utf-8")
    irc = ModuleType("irc")
    exec(page.split("```python")[1].split("```")[0], vars(irc))
    monkeypatch.setattr("episodestore.readers.dispatch.TEXT_READERS", (irc, *TEXT_READERS))
    assert read(tmp_path, "09:00 <ann> hello\n").said == [("ann", "hello")]


def test_a_side_files_plain_name_counts_only_in_an_export(tmp_path):
    said = [{"role": "user", "content": "Make me a list."}]
    assert read(tmp_path, said, "lists.json").conversations
    assert read(tmp_path, zipped({"lists.json": said}), "one.zip").conversations
    (tmp_path / "channels.json").write_text("[]")
    with pytest.raises(PassedOver):
        read(tmp_path, said, "lists.json")
