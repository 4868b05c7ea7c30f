import pytest
from reading_kit import jsonl, read, write
from reading_samples import GEMINI_HEADER, OTHER_SESSION, SESSION, gemini

HI, HELLO = gemini("user", "u1", [{"text": "Hi"}]), gemini("gemini", "a1", "Hello")
SAID = [("user", "Hi"), ("assistant", "Hello")]


def test_the_object_and_its_resumed_log_are_one_conversation(tmp_path):
    whole = read(tmp_path, GEMINI_HEADER | {"summary": "Greeting", "messages": [HI, HELLO]})
    log = read(tmp_path, jsonl(GEMINI_HEADER, HI, HELLO, {"$set": {"summary": "Greeting"}}))
    assert (whole.said, whole.only.id, whole.only.title) == (SAID, SESSION, "Greeting")
    assert (log.messages, log.only.id, log.only.title) == (whole.messages, SESSION, "Greeting")


def test_the_last_version_of_a_message_wins(tmp_path):
    call = {"id": "c", "name": "read_file", "args": {"file_path": "a.py"}, "result": "SECRET"}
    versions = [HELLO | {"content": "Hm"}, {"$set": {}}, HELLO | {"toolCalls": [call]}]
    reading = read(tmp_path, jsonl(GEMINI_HEADER, HI, *versions))
    assert reading.said == [*SAID, ("tool", "read_file a.py")]


def test_rewinds_and_compression_lose_nothing_and_repeat_nothing(tmp_path):
    context = [HELLO | {"id": "new"}, gemini("user", "u2", {"text": "Only here"})]
    changes = [{"$rewindTo": "u1"}, {"$set": {"messages": context}}]
    reading = read(tmp_path, jsonl(GEMINI_HEADER, HI, HELLO, *changes))
    assert reading.said == [*SAID, ("user", "Only here")]


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (gemini("info", "x", "Update available"), []),
        (gemini("user", "x", "<session_context>cwd</session_context>"), []),
        (gemini("user", "x", "System: Please continue."), []),
        (gemini("user", "x", "Long prompt", displayContent=[{"text": "/init"}]), []),
        (gemini("user", "x", [{"functionResponse": {"response": "SECRET"}}]), []),
        (gemini("user", "x", "Go", displayContent=[{"functionResponse": {}}]), ["Go"]),
        (gemini("user", "x", "See @a\n--- Content from referenced files ---\nx"), ["See @a"]),
        (gemini("gemini", "x", [{"text": "hm", "thought": True}], thoughts=[{}]), []),
    ],
)
def test_noise_is_dropped(tmp_path, message, kept):
    assert [m.content for m in read(tmp_path, jsonl(GEMINI_HEADER, message)).messages] == kept


def test_the_project_comes_from_a_neighbour(tmp_path):
    lines, name = jsonl(GEMINI_HEADER, HI), "tmp/slug/chats/session-1.jsonl"
    write(tmp_path, {"projects": {"/home/ann/listed": "slug"}}, "projects.json")
    assert read(tmp_path, lines, name).only.project == "listed"
    write(tmp_path, "C:\\Users\\ann\\shop\n", "tmp/slug/.project_root")
    assert read(tmp_path, lines, name).only.project == "shop"


def test_a_neighbour_linked_from_outside_the_root_is_not_read(tmp_path):
    root = tmp_path / "root"
    (root / "slug").mkdir(parents=True)
    (root / "slug/.project_root").symlink_to(write(tmp_path, "/private/words", "outside"))
    assert read(root, jsonl(GEMINI_HEADER, HI), "slug/chats/s.jsonl").only.project is None


def test_a_subagent_is_skipped_or_linked_to_its_parent(tmp_path):
    lines, name = jsonl(GEMINI_HEADER | {"kind": "subagent"}, HI), f"chats/{OTHER_SESSION}/a.jsonl"
    assert not read(tmp_path, lines, name).conversations
    assert read(tmp_path, lines, name, subagents=True).only.parent_id == OTHER_SESSION
