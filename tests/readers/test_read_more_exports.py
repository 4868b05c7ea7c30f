"""DeepSeek, Grok, Gemini's Takeout and Messenger, and words that lie deep in other exports."""

import json
import random

import pytest
from reading_kit import at, read, write, zipped
from reading_samples import (
    SESSION,
    START_MS,
    activity,
    ai_chat,
    ai_message,
    deepseek_node,
    gpt_chat,
    gpt_message,
    grok,
    grok_chat,
    meta,
    meta_thread,
    slack,
    telegram,
    text,
)
from test_read_mangled import check, mangled

from episodestore.errors import UnreadableError

NEWS = "Here is something that is new."
TS = "1741942800.000100"


def words(reading):
    return [message.content for message in reading.messages]


def test_deepseek_follows_the_newest_branch_and_drops_its_thinking(tmp_path):
    mapping = {
        "root": {"parent": None, "message": None},
        "1": deepseek_node("root", REQUEST="How long?"),
        "3": deepseek_node(
            "1", "2025-03-14T09:05:00Z", THINK=NEWS, RESPONSE="Two hours[citation:1]."
        ),
        "2": deepseek_node("1", RESPONSE="One hour."),
    }
    reading = read(tmp_path, [{"id": SESSION, "mapping": mapping}])
    assert reading.said == [("user", "How long?"), ("assistant", "Two hours.")]
    assert reading.reasons("note") == []


@pytest.mark.parametrize(("leaf", "reply"), [(None, "Two hours."), ("b", "One hour.")])
def test_grok_follows_the_branch_on_screen(tmp_path, leaf, reply):
    cited = '<grok:render type="cite">\n<argument name="id">3</argument>\n</grok:render>'
    chat = grok_chat(
        grok("c", "grok-4", f"Two hours.{cited}", 2, parent_response_id="a", thinking_trace=NEWS),
        grok("b", "ASSISTANT", "One hour.", 1, parent_response_id="a"),
        grok("a", "human", "How long?"),
        leaf_response_id=leaf,
    )
    members = {"x/prod-grok-backend.json": {"conversations": [chat]}, "x/billing.json": {"a": 1}}
    reading = read(tmp_path, zipped(members))
    assert reading.said == [("user", "How long?"), ("assistant", reply)]
    assert (reading.times[0], reading.reasons("failed")) == (at("2025-03-14T09:00"), [])


def test_takeout_is_grouped_by_its_links_or_else_by_its_pauses(tmp_path):
    link = {"titleUrl": "https://gemini.google.com/app/0a1b"}
    entries = [
        activity("Prompted Note: later", "11:00"),
        activity(
            "Prompted Bread?", "09:00", "<ul><li><b>Flour</b> &amp; a_b</li></ul><script>x</script>"
        ),
        activity("Gave feedback: Good response", "09:01"),
        activity("Prompted Salt?", "09:20", "<p>Yes.</p>"),
        activity("Searched for bread", "09:02", header="Search"),
        activity("Prompted Trains?", "09:10", "<p>At ten.</p>", **link),
        activity("Prompted And back?", "18:00", **link),
    ]
    assert [
        [m.content for m in chat.messages] for chat in read(tmp_path, entries).conversations
    ] == [
        ["Bread?", "- Flour & a_b", "Salt?", "Yes."],
        ["Trains?", "At ten.", "And back?"],
        ["Note: later"],
    ]


@pytest.mark.parametrize(
    "prefix", ["Eingegebener Prompt: ", "送信したメッセージ：", "Preguntaste "]
)
def test_takeouts_prefix_is_learned_in_any_language(tmp_path, prefix):
    entries = [
        activity(f"{prefix}a b", "09:00", "1"),
        activity(f"{prefix}c", "09:01", "2"),
        activity(f"{prefix}d", "09:02"),
        activity("Feedback gegeben: Gut", "09:03"),
    ]
    assert words(read(tmp_path, entries)) == ["a b", "1", "c", "2", "d"]


def takeout_page(*cells):
    card = (
        '<div class="outer-cell mdl-cell"><p class="mdl-typography--title">Gemini Apps<br></p>'
        '<div class="content-cell">{}</div><div class="content-cell"><b>Products:</b></div></div>'
    )
    return f"<html><body>{''.join(map(card.format, cells))}</body></html>"


@pytest.mark.parametrize(
    "time",
    [
        "Mar 14, 2025, 10:00:00\u202fAM CET",
        "14.03.2025, 09:00:00 MEZ",
        "14 Mar 2025, 12:00:00 GMT+03:00",
    ],
)
def test_takeouts_page_gives_what_its_json_does(tmp_path, time):
    page = takeout_page(
        f"Gave feedback: Good<br>{time}<br>",
        f"Prompted&nbsp;Is a &lt; b?<br>Say.<br>Attached 1 file.<br>- a<br>{time}<br><p>Yes.</p>",
    )
    entries = [activity("Prompted Is a < b?\nSay.", "09:00", "<p>Yes.</p>")]
    assert read(tmp_path, page).conversations == read(tmp_path, entries).conversations


def test_a_page_with_dates_in_another_language_says_what_to_do(tmp_path):
    page = takeout_page("Prompted&nbsp;Oi<br>10 de mai. de 2025, 03:46:09 BRT<br><p>Olá</p>")
    with pytest.raises(UnreadableError, match="choose JSON"):
        read(tmp_path, page)


def test_a_mangled_page(tmp_path):
    page = takeout_page("Prompted&nbsp;Hi<br>Mar 14, 2025, 9:00:00 AM UTC<br><p>Hello</p>").encode()
    chance = random.Random(1)
    for _ in range(100):
        check(tmp_path, mangled(page, chance))


def test_a_messenger_thread_is_put_in_order_across_its_files(tmp_path):
    newer = meta_thread(
        meta("Zoë", 5, "Zoë sent an attachment.", share={"link": "https://example.com"}),
        meta("Bo", 4, "Bo called you.", call_duration=3),
        meta("Bo", 3, "Reacted 👍 to your message "),
        meta("Bo", 2, "Да 🙂", type="SomethingNew"),
    )
    folder = "your_facebook_activity/messages/inbox/bo_123"
    members = {
        f"{folder}/message_1.json": newer,
        f"{folder}/message_2.json": meta_thread(meta("Zoë", 1, "Café?"), meta("Bo", 0, "Hi")),
        "ads_information/ads.json": {"topics": []},
    }
    reading = read(tmp_path, zipped(members))
    whole, older = reading.conversations
    assert [(m.name, m.content) for m in whole.messages] == [
        ("Bo", "Hi"),
        ("Zoë", "Café?"),
        ("Bo", "Да 🙂"),
        ("Zoë", "https://example.com"),
    ]
    assert (older.id, older.messages) == (whole.id, whole.messages[:2])
    assert reading.reasons("failed") == []


def test_messengers_encrypted_chats(tmp_path):
    message = {"senderName": "Zoë", "timestamp": START_MS, "type": "text", "isUnsent": False}
    messages = [message | {"text": "Café?"}, message | {"text": "Unsent", "isUnsent": True}]
    reading = read(tmp_path, {"threadName": "Zoë_1", "messages": messages})
    assert reading.said == [("Zoë", "Café?")]


@pytest.mark.parametrize("packed", [json.dumps, dict])
def test_a_deep_research_report_is_the_reply(tmp_path, packed):
    state = packed({"report_message": gpt_message("assistant", "# Pumps\n\nThey pay.", id="r")})
    metadata = {
        "is_visually_hidden_from_conversation": True,
        "chatgpt_sdk": {"widget_state": state},
    }
    chat = gpt_chat(gpt_message("user", "Research."), gpt_message("tool", "", metadata=metadata))
    assert read(tmp_path, [chat]).said == [
        ("user", "Research."),
        ("assistant", "# Pumps\n\nThey pay."),
    ]


def test_claudes_placeholder_is_not_part_of_a_reply(tmp_path):
    placeholder = "```\nViewing artifacts created via a tool isn’t yet supported on mobile.\n```"
    reply = ai_message("assistant", "a", text(f"Here.\n\n{placeholder}\n\n```\nx = 1\n```"))
    assert words(read(tmp_path, [ai_chat(reply)])) == ["Here.\n\n```\nx = 1\n```"]


def section(words):
    return {"type": "section", "text": {"type": "mrkdwn", "text": words}}


TYPED = [{"type": "user", "user_id": "U9"}, {"type": "text", "text": " is a<b>c?"}]
RICH = {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": TYPED}]}


@pytest.mark.parametrize(
    ("summary", "more", "expected"),
    [
        ("", {"blocks": [section("4.2 failed"), {"type": "divider"}]}, "4.2 failed"),
        ("Alert", {"blocks": [section("Alert"), section("4.2 failed")]}, "Alert\n\n4.2 failed"),
        ("", {"blocks": [RICH]}, "@U9 is a<b>c?"),
        ("*Typed*", {"blocks": [RICH]}, "*Typed*"),
        ("See", {"attachments": [{"is_share": True, "from_url": "u", "text": "It"}]}, "See\n\nIt"),
        ("See", {"attachments": [{"from_url": "u", "text": "A page's excerpt"}]}, "See"),
        (
            "Build",
            {"attachments": [{"fields": [{"title": "Is", "value": "red"}]}]},
            "Build\n\nIs: red",
        ),
    ],
)
def test_slacks_blocks_and_attachments(tmp_path, summary, more, expected):
    assert words(read(tmp_path, [slack(TS, summary, **more)])) == [expected]


def test_a_zips_names_are_utf_8_without_its_flag(tmp_path):
    packed = zipped({"......../2025-03-14.json": [slack(TS, "Hi")]})
    assert read(tmp_path, packed.replace(b"........", "開発-1".encode())).only.title == "#開発-1"


def plain(words):
    return {"type": "plain", "text": words}


def test_telegrams_rich_messages(tmp_path):
    styled = {"type": "concat", "text": [plain("Rest "), {"type": "bold", "text": plain("well")}]}
    blocks = [
        {"type": "heading", "text": plain("Bread")},
        {"type": "thinking", "text": plain("Hm")},
        {"type": "list", "items": [{"text": styled}, {"blocks": [{"text": plain("Bake")}]}]},
        {"type": "table", "rows": [{"cells": [{"text": plain("Salt")}, {"text": plain("9 g")}]}]},
        {"type": "photo", "caption": {"text": plain("A loaf"), "credit": {"type": "empty"}}},
    ]
    post = {"id": 1, "type": "message", "from": "Ann", "rich_message": {"blocks": blocks}}
    reading = read(tmp_path, {"type": "public_channel", "messages": [post]})
    assert reading.said == [("Ann", "Bread\nRest well\nBake\nSalt | 9 g\nA loaf")]


WITH_NEWS = {
    "chatgpt": [gpt_chat(gpt_message("user", "Hi"), gpt_message("assistant", NEWS, kind="memo"))],
    "claude-ai": [ai_chat(ai_message("human", "u", text("Hi"), {"type": "memo", "text": NEWS}))],
    "open-webui": {
        "chat": {"messages": [{"role": "user", "content": "Hi"}, {"role": "memo", "content": NEWS}]}
    },
    "slack": [
        slack(TS, "Hi"),
        slack(TS, NEWS, subtype="memo"),
        slack(TS, NEWS, subtype="channel_topic"),
    ],
    "telegram": {"messages": [telegram(1, "Hi"), telegram(2, "", memo={"text": NEWS})]},
    "deepseek": [{"mapping": {"1": deepseek_node(None, REQUEST="Hi", memo=NEWS)}}],
    "grok": {"conversations": [grok_chat(grok("a", "human", "Hi"), grok("b", "memo", NEWS))]},
    "messenger": meta_thread(meta("Bo", 1, "", type="memo", memo=NEWS), meta("Bo", 0, "Hi")),
}


@pytest.mark.parametrize("format", WITH_NEWS)
def test_an_unknown_kind_of_record_is_a_note_and_no_error(tmp_path, store, format):
    report = store.ingest(write(tmp_path, WITH_NEWS[format]))
    assert any(str(note).endswith(f"the {format} reader: memo (1)") for note in report.notes)
    assert not report.errors
    assert [turn.content for turn in store.get_recent()[0].turns] == ["Hi"]
