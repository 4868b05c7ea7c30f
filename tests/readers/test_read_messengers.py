"""WhatsApp, Slack and Telegram."""

from zoneinfo import ZoneInfo

import pytest
from reading_kit import PNG, at, read, write, zipped
from reading_samples import slack, telegram

from episodestore.errors import UnreadableError


@pytest.mark.parametrize(
    "header",
    [
        "[8/15/23, 9:12:00\u202fPM] ",
        "\u200e[15.08.23, 21:12:00] ~\u202f",
        "15/8/2023, 9:12\u00a0p.\u00a0m. - ",
        "15-08-2023 21.12 - ",
        "[2023/8/15 下午9:12:00] ",
    ],
)
def test_whatsapp_headers_in_each_locale(tmp_path, header):
    reading = read(tmp_path, f"{header}Ann: Hi\nNote: more\n", zone=ZoneInfo("Europe/Paris"))
    assert (reading.said, reading.times) == ([("Ann", "Hi\nNote: more")], [at("2023-08-15T19:12")])


def test_whatsapp_notices_and_placeholders_are_dropped(tmp_path):
    android = [
        "Messages and calls are end-to-end encrypted.",
        'Ann changed the subject to "Plan: B"',
        "Ann: <Media omitted>",
        "Ann: <Medien ausgeschlossen>",
        "Ann: This message was deleted",
        "Ann: Hi <This message was edited>",
    ]
    ios = ["Club: \u200eAnn added Bo", "Ann: \u200eimage omitted", "Ann: Hi"]
    for header, lines in (("1/14/23, 7:02 PM - ", android), ("[1/14/23, 7:02:00 PM] ", ios)):
        assert read(tmp_path, "\n".join(header + line for line in lines)).said == [("Ann", "Hi")]


def chat(*dates):
    return "".join(f"{date}, 10:00 - Ann: Yes\n" for date in dates)


@pytest.mark.parametrize(
    ("dates", "order", "first"),
    [
        (["1/2/24", "13/2/24"], "auto", "2024-02-01"),
        (["1/2/24", "1/13/24"], "day-first", "2024-01-02"),
        (["5/2/24", "1/3/24"], "auto", "2024-02-05"),
        (["1.2.24"], "auto", "2024-02-01"),
        (["2/2/24"], "auto", "2024-02-02"),
        (["1/2/24"], "day-first", "2024-02-01"),
        (["1/2/24"], "month-first", "2024-01-02"),
    ],
)
def test_the_order_of_day_and_month_is_decided_once(tmp_path, dates, order, first):
    assert read(tmp_path, chat(*dates), date_order=order).times[0] == at(f"{first}T10:00")


def test_an_ambiguous_order_names_the_setting(tmp_path):
    with pytest.raises(UnreadableError, match=r"1/2/24 .* ingest\.date_order"):
        read(tmp_path, chat("1/2/24", "1/3/24"))


def test_whatsapp_ids_tell_repeats_apart_and_survive_a_later_export(tmp_path):
    name = "WhatsApp Chat with Bo.txt"
    old = read(tmp_path, chat("13/1/24", "14/1/24", "14/1/24"), name).only
    new = read(
        tmp_path, chat("14/1/24", "14/1/24", "15/1/24"), name, zone=ZoneInfo("Asia/Tokyo")
    ).only
    assert len({message.id for message in old.messages}) == 3
    assert [m.id for m in old.messages[1:]] == [m.id for m in new.messages[:2]]
    assert (old.id, old.title) == (new.id, "Bo")


def test_a_whatsapp_zip_gives_its_pictures_and_not_its_documents(tmp_path):
    lines = "[14/1/24, 10:00:00] Ann: \u200e<attached: 00000001-PHOTO.jpg>\n"
    packed = zipped({"_chat.txt": lines, "00000001-PHOTO.jpg": PNG, "00000002-report.txt": "Words"})
    found = read(tmp_path, packed, "WhatsApp Chat - Bo.zip").only
    assert (found.title, found.messages[0].pictures[0].data) == ("Bo", PNG)


SLACK = {
    "users.json": [{"id": "U1", "real_name": "Ann"}],
    "channels.json": [{"id": "C1", "name": "general"}],
    "general/2025-03-14.json": [
        slack("1741942800.000100", "<@U1> has joined", subtype="channel_join"),
        slack(
            "1741942801.000100", "<@U1>: <https://a.example|docs> &amp;lt; <#C1|general> <!here>"
        ),
        slack("1741942802.000100", "Lunch?", thread_ts="1741942802.000100"),
        slack("1741942803.000100", "Built", user=None, subtype="bot_message", username="CI"),
    ],
    "general/2025-03-15.json": [
        slack(
            "1742029200.000100",
            "Yes",
            thread_ts="1741942802.000100",
            user="U2",
            user_profile={"real_name": "Bo"},
        )
    ],
}


def test_slack_resolves_names_and_links_threads_across_days(tmp_path):
    reading = read(tmp_path, zipped(SLACK))
    channel, thread = reading.conversations
    assert reading.said == [
        ("Ann", "@Ann: docs (https://a.example) &lt; #general @here"),
        ("Ann", "Lunch?"),
        ("CI", "Built"),
        ("Bo", "Yes"),
    ]
    assert (channel.title, channel.member) == ("#general", "general/2025-03-14.json")
    assert (thread.parent_id, thread.messages[0].id) == (channel.id, "1742029200.000100")


def test_an_unpacked_slack_export_reads_as_its_zip_does(tmp_path):
    for name, content in SLACK.items():
        write(tmp_path, content, name)
    day = "general/2025-03-14.json"
    unpacked, packed = read(tmp_path, SLACK[day], day).only, read(tmp_path, zipped(SLACK))
    assert (unpacked.id, unpacked.messages) == (packed.conversations[0].id, packed.messages[:3])


@pytest.mark.parametrize("whole_account", [False, True])
def test_telegram(tmp_path, whole_account):
    messages = [
        telegram(1, "", type="service"),
        telegram(2, ["See ", {"type": "link", "text": "this"}], date_unixtime="1741942800"),
        telegram(3, "Gone", **{"from": None, "from_id": "user9"}),
    ]
    one = {"name": "Bo", "id": 7, "type": "personal_chat", "messages": messages}
    export = {"chats": {"list": [one]}} if whole_account else one
    reading = read(tmp_path, export, zone=ZoneInfo("Europe/Paris"))
    assert reading.said == [("Ann", "See this"), ("user9", "Gone")]
    assert reading.times == [at("2025-03-14T09:00"), at("2025-03-14T08:00")]
    assert (reading.only.id, reading.only.title) == ("telegram-7", "Bo")
