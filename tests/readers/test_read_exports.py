"""ChatGPT, Claude.ai, Open WebUI and our own exports."""

import pytest
from reading_kit import PNG, PNG_BASE64, PNG_URL, at, jsonl, read, write, zipped
from reading_samples import (
    GPT_PAIR,
    SESSION,
    ai_chat,
    ai_message,
    gpt_chat,
    gpt_message,
    text,
    tool_use,
)

from episodestore.errors import UnreadableError

HI = gpt_message("user", "Hi")


@pytest.mark.parametrize("export", [GPT_PAIR, [GPT_PAIR], {"conversations": [GPT_PAIR]}])
def test_chatgpt_in_each_wrapping(tmp_path, export):
    chat = read(tmp_path, export).only
    assert (chat.format, chat.id, chat.title, len(chat.messages)) == (
        "chatgpt",
        SESSION,
        "Bread",
        2,
    )
    assert chat.started_at == at("2025-03-14T09:00")


@pytest.mark.parametrize(("leaf", "reply"), [("n1", "Old"), ("gone", "New"), (None, "New")])
def test_chatgpt_follows_the_current_branch_or_the_newest(tmp_path, leaf, reply):
    chat = gpt_chat(HI, gpt_message("assistant", "Old"), current_node=leaf)
    newer = gpt_message("assistant", "New", create_time=1741942999)
    chat["mapping"] = {"retry": {"parent": "n0", "message": newer}} | chat["mapping"]
    assert read(tmp_path, [chat]).said == [("user", "Hi"), ("assistant", reply)]


def test_chatgpt_survives_a_cycle_and_a_very_long_chain(tmp_path):
    chat = gpt_chat(*[HI] * 2000)
    chat["mapping"]["n0"]["parent"] = "n1999"
    assert len(read(tmp_path, [chat]).messages) == 2000


def test_chatgpt_noise_is_dropped_and_voice_and_canvas_are_kept(tmp_path):
    chat = gpt_chat(
        None,
        gpt_message("system", "Rules"),
        gpt_message("user", "About me", kind="user_editable_context"),
        gpt_message("user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        gpt_message("user", {"content_type": "audio_transcription", "text": "Spoken"}),
        gpt_message("assistant", "Hm", kind="thoughts"),
        gpt_message("assistant", 'search("rye flour")', recipient="browser"),
        gpt_message("assistant", "print(1)", recipient="python"),
        gpt_message("tool", "Results"),
        gpt_message("assistant", ""),
        gpt_message("assistant", '{"content": "A draft"}', recipient="canmore.create_textdoc"),
    )
    assert read(tmp_path, [chat]).said == [
        ("user", "Spoken"),
        ("tool", "browser rye flour"),
        ("assistant", "A draft"),
    ]


def test_chatgpt_citations_go_and_entities_stay(tmp_path):
    reply = (
        'Go to \ue200entity\ue202["city","Lyon",0]\ue201【6†source】 \ue203now\ue204.'
        "\ue200cite\ue202turn0\ue201 【注意】"
    )
    metadata = {"content_references": [{"matched_text": " "}]}
    chat = gpt_chat(gpt_message("assistant", reply, metadata=metadata))
    assert read(tmp_path, [chat]).said == [("assistant", "Go to Lyon now. 【注意】")]


def test_one_bad_conversation_does_not_fail_its_export(tmp_path):
    odd = [
        gpt_chat(mapping="PRIVATE"),
        7,
        gpt_chat(mapping=None),
        gpt_chat(HI, is_do_not_remember=1),
    ]
    reading = read(tmp_path, [*odd, GPT_PAIR])
    assert (len(reading.conversations), len(reading.reasons("skipped"))) == (1, 2)
    assert reading.reasons("failed") == [
        "conversation 1: its mapping is not an object",
        "conversation 2: it is not an object",
    ]


def test_chatgpt_images_come_from_the_zip_and_never_from_the_disk(tmp_path):
    pointer = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-A1"}
    export = [gpt_chat(gpt_message("user", pointer, "Look", kind="multimodal_text"))]
    packed = zipped({"conversations.json": export, "file-A1-cat.png": PNG})
    assert read(tmp_path, packed).messages[0].pictures[0].data == PNG
    write(tmp_path, PNG, "file-A1")
    assert read(tmp_path, export).messages[0].pictures == ()


def test_claude_ai_joins_text_blocks_artifacts_and_attachments(tmp_path):
    reply = [
        {"type": "thinking", "thinking": "Hm"},
        text('<antThinking>Hm</antThinking>\nSee <antArtifact id="a">one</antArtifact>'),
        tool_use("artifacts", content="two"),
        tool_use("create_file", file_text="three"),
        tool_use("web_search", query="rye"),
        {"type": "tool_result", "content": [text("SECRET")]},
    ]
    chat = ai_chat(
        ai_message("human", "u", attachments=[{"extracted_content": "Pasted"}], files=[{}]),
        ai_message("assistant", "a", *reply, text="Hm See one"),
    )
    assert read(tmp_path, [chat]).said == [
        ("user", "Pasted"),
        ("assistant", "See one\n\ntwo\n\nthree"),
        ("tool", "web_search rye"),
    ]


def test_claude_ai_falls_back_on_the_top_level_text(tmp_path):
    words = "Hm\n```\nThis block is not supported on your current device yet.\n```\nHello"
    message = ai_message("assistant", "a", {"type": "thinking", "thinking": "Hm"}, text=words)
    assert read(tmp_path, ai_chat(message)).said == [("assistant", "Hello")]


def test_claude_ai_skips_blank_conversations_and_climbs_past_retries(tmp_path):
    retries = [ai_message("assistant", n, text(n), parent_message_uuid="u") for n in "ab"]
    chat = ai_chat(ai_message("human", "u", text("Hi")), *retries, current_leaf_message_uuid="a")
    reading = read(tmp_path, [ai_chat(ai_message("human", "x", text(""))), chat])
    assert reading.said == [("user", "Hi"), ("assistant", "a")]
    assert len(reading.reasons("skipped")) == 1


def test_a_manifest_says_which_file_to_fetch(tmp_path):
    with pytest.raises(UnreadableError, match="download the conversations zip"):
        read(tmp_path, {"data_files": [{"url": "https://example.invalid"}]}, "manifest-1.json")


def test_open_webui_climbs_its_history_and_drops_reasoning(tmp_path):
    reply = '<details type="reasoning" done="true">Hm</details>\nHello'
    nodes = {
        "u": {
            "role": "user",
            "content": "Hi",
            "timestamp": 1741942800,
            "files": [{"url": PNG_URL}],
        },
        "a": {"role": "assistant", "content": reply, "parentId": "u"},
        "b": {"role": "assistant", "content": "A retry", "parentId": "u"},
    }
    history = {"messages": nodes, "currentId": "a"}
    chat = {"id": "", "history": history, "messages": [nodes["u"]], "timestamp": 1741942800000}
    reading = read(tmp_path, chat)
    assert reading.said == [("user", "Hi"), ("assistant", "Hello")]
    assert reading.times[0] == reading.only.started_at == at("2025-03-14T09:00")
    assert reading.messages[0].pictures[0].data == PNG
    assert read(tmp_path, [{"id": SESSION, "chat": chat}]).only.id == SESSION


def test_our_export_is_read_verbatim(tmp_path):
    turns = [
        {"role": role, "content": " <system-reminder>x</system-reminder>\r\n", "id": "1"}
        for role in ("user", "assistant", "system", "tool")
    ]
    turns[0]["images"] = [{"data": PNG_BASE64, "caption": "A cat"}]
    session = {"id": "s1", "title": "T", "episodes": [{"turns": turns[:1]}, {"turns": turns[1:]}]}
    reading = read(tmp_path, {"format": "episodestore", "version": 1, "sessions": [session]})
    assert reading.said == [(turn["role"], turn["content"]) for turn in turns]
    assert (reading.only.id, reading.only.exported) == ("s1", session)
    assert reading.messages[0].pictures[0].caption == "A cat"


def test_a_newer_export_of_ours_is_refused(tmp_path):
    with pytest.raises(UnreadableError, match="version 2"):
        read(tmp_path, {"format": "episodestore", "version": 2, "sessions": []})


def test_our_rows_are_grouped_by_session(tmp_path):
    shared = {"position": 0, "episode_id": "e", "project": "shop", "message_id": "m"}
    rows = [
        shared | {"session_id": "a", "role": "system", "content": "- one"},
        shared | {"session_id": "b", "role": "tool", "content": "two\r\n"},
        shared | {"session_id": "a", "role": "user", "content": " three"},
    ]
    table = (
        "session_id,position,episode_id,project,message_id,role,content\r\n"
        "a,0,e,shop,m,system,'- one\r\n"
        'b,0,e,shop,m,tool,"two\r\n"\r\n'
        "a,0,e,shop,m,user, three\r\n"
    )
    for reading in (read(tmp_path, jsonl(*rows)), read(tmp_path, table)):
        assert [(c.id, c.project) for c in reading.conversations] == [("a", "shop"), ("b", "shop")]
        assert reading.said == [("system", "- one"), ("user", " three"), ("tool", "two\r\n")]
        assert reading.messages[0].id == "m"
