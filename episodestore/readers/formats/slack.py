"""Slack's export: a file for each channel and day. A thread is a conversation of its own."""

import re
from collections.abc import Iterator

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import decoding
from episodestore.readers.building import newly_read, said
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding
from episodestore.readers.json_stream import EACH
from episodestore.readers.slack_blocks import words_of
from episodestore.readers.source import Source
from episodestore.readers.values import Record, label_of, parse_json, record_of, records_of
from episodestore.text.describing.asking import stand_in_title

FORMAT = "slack"
KIND = "messenger"

_CHANNEL_LISTS = ("channels.json", "groups.json", "mpims.json", "dms.json")
_SPOKEN = (None, "bot_message", "file_share", "file_comment", "me_message", "thread_broadcast")
_NOTICE = re.compile(
    r"(channel|group|bot|app|reminder|huddle|sh_room|joiner|tabbed_canvas)_\w+|(un)?pinned_item"
    r"|tombstone|message_(changed|deleted)|slackbot_response"
)
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def recognises(source: Source) -> bool:
    sample = source.json.sample(EACH) if source.json else []
    return any(record.get("type") == "message" and "ts" in record for record in sample)


def read(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    folder = source.path.parent.name or source.path.stem
    channel_id = _channel_ids(source).get(folder)
    # The first release took the names in Slack's zips for code page 437.
    garbled = folder.encode(errors="replace").decode("cp437")
    channel = Conversation(
        FORMAT,
        [],
        id=f"slack-{channel_id or folder}",
        id_is_unique=channel_id is not None,
        former_id=None if garbled == folder else f"slack-{garbled}",
        title=f"#{folder}",
    )
    names = _user_names(source)
    threads: dict[str, Conversation] = {}
    for record in map(record_of, source.json.values(EACH)):
        messages = _messages(record, names, source)
        root = label_of(record.get("thread_ts"))
        if root is None or root == label_of(record.get("ts")):
            channel.messages += messages
            continue
        if root not in threads:
            threads[root] = Conversation(
                FORMAT,
                [],
                f"{channel.id}-{root}",
                id_is_unique=True,
                former_id=channel.former_id and f"{channel.former_id}-{root}",
                parent_id=channel.id,
            )
        threads[root].messages += messages
    roots = {message.id: message for message in channel.messages}
    for root, thread in threads.items():
        thread.fallback_title = stand_in_title([roots[root]]) if root in roots else None
    yield from (found for found in (channel, *threads.values()) if found.messages)


def _listed(source: Source, name: str) -> list[Record]:
    data = source.surroundings.read(source.path.parent.parent / name) or b""
    return records_of(parse_json(decoding.decode(data, decoding.encoding_of(data))))


def _channel_ids(source: Source) -> dict[str | None, str | None]:
    key = ("slack channels", source.path.parent.parent)
    if key not in source.cache:
        channels = [channel for name in _CHANNEL_LISTS for channel in _listed(source, name)]
        source.cache[key] = {
            label_of(channel.get("name"), channel.get("id")): label_of(channel.get("id"))
            for channel in channels
        }
    return dict(source.cache[key])


def _user_names(source: Source) -> dict[str | None, str | None]:
    key = ("slack users", source.path.parent.parent)
    if key not in source.cache:
        users = _listed(source, "users.json") + _listed(source, "org_users.json")
        source.cache[key] = {label_of(user.get("id")): _name_of(user) for user in users}
    return dict(source.cache[key])


def _name_of(user: Record) -> str | None:
    profile = record_of(user.get("profile")) or user
    names = (profile.get("real_name"), user.get("real_name"), profile.get("display_name"))
    return label_of(*names, user.get("name"))


def _messages(record: Record, names: dict[str | None, str | None], source: Source) -> list[Message]:
    if record.get("type") != "message" or record.get("subtype") not in _SPOKEN:
        kind = label_of(record.get("subtype"), record.get("type"))
        if not _NOTICE.fullmatch(kind or ""):
            source.unknown.add(kind, record.get("text"))
        return []
    user = label_of(record.get("user"))
    if user and not names.get(user):
        names[user] = _name_of(record_of(record.get("user_profile")))
    bot = label_of(record.get("username"), record_of(record.get("bot_profile")).get("name"))

    def plain(markup: re.Match[str]) -> str:
        target, label = markup[1], markup[2]
        if target[0] == "@":
            return f"@{names.get(target[1:]) or label or target[1:]}"
        if target[0] in "#!":
            return ("#" if target[0] == "#" else "@") + (label or target[1:]).lstrip("@")
        return f"{label} ({target})" if label and label not in target else label or target

    text = _MARKUP.sub(plain, words_of(record, source.unknown))
    messages = said(
        "user",
        text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
        name=label_of(names.get(user), bot, user, record.get("bot_id")),
        id=label_of(record.get("ts")),
        timestamp=moment(record.get("ts"), source.options.zone),
    )
    return newly_read(messages, not record.get("text"))
