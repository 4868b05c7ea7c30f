"""ChatGPT's data export: each conversation is a tree of nodes under `mapping`."""

import re
from collections.abc import Iterator

from episodestore.basics.conversations import Conversation, Message
from episodestore.errors import UnreadableError
from episodestore.readers import building, exports
from episodestore.readers.branches import current_branch
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding, Notice
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    label_of,
    list_of,
    looks_unique,
    parse_json,
    record_of,
    records_of,
    text_of,
)
from episodestore.readers.work import trace

FORMAT = "chatgpt"
KIND = "assistant"

_SPOKEN = ("text", "multimodal_text", "code", None)
_MACHINERY = (
    "app_pairing_content citable_code_output computer_output execution_output "
    "model_editable_context reasoning_recap sonic_webpage super_widget system_error "
    "tether_browsing_code tether_browsing_display tether_quote thoughts user_editable_context"
)
_PARTS = (*building.TEXT_BLOCKS, "image_asset_pointer", None)
_CITATION = re.compile("【[^【】\n]{0,40}†[^【】\n]{0,200}】")
_SPAN = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_SEARCH = re.compile(r'(?:search\(|"(?:q|query)": ?)"([^"]+)"')
_STRAY_MARK = re.compile("[\ue200-\ue206]")


def _is_conversation(record: Record) -> bool:
    if isinstance(record.get("mapping"), dict):
        nodes = map(record_of, record["mapping"].values())
        if any("message" in node or "parent" in node for node in nodes):
            return True
    return "create_time" in record and ("current_node" in record or "mapping" in record)


def recognises(source: Source) -> bool:
    return exports.path_to(source, _is_conversation) is not None


def read(source: Source) -> Iterator[Finding]:
    return exports.read_each(source, FORMAT, exports.path_to(source, _is_conversation), _convert)


def _convert(chat: Record, source: Source) -> Conversation | Notice:
    if chat.get("is_do_not_remember"):
        return Notice("skipped", "a conversation that ChatGPT was told not to remember")
    if not isinstance(chat.get("mapping"), dict | None):
        raise UnreadableError("its mapping is not an object")
    nodes = {key: record_of(node) for key, node in record_of(chat.get("mapping")).items()}
    branch = current_branch(
        nodes,
        chat.get("current_node"),
        "parent",
        lambda node: record_of(node.get("message")).get("create_time"),
    )
    messages = []
    for key, node in branch:
        message = record_of(node.get("message"))
        messages += _messages(key, message, source) + _report(key, message, source)
    chat_id = label_of(chat.get("conversation_id"), chat.get("id"))
    gizmo = label_of(chat.get("gizmo_id"))
    return Conversation(
        FORMAT,
        messages,
        id=chat_id,
        id_is_unique=looks_unique(chat_id),
        title=label_of(chat.get("title")),
        started_at=moment(chat.get("create_time"), source.options.zone),
        metadata={"gizmo_id": gizmo} if gizmo else {},
    )


def _report(key: str, message: Record, source: Source) -> list[Message]:
    """Deep Research shows its report in a widget, whose state hangs on a hidden message."""
    state = record_of(record_of(message.get("metadata")).get("chatgpt_sdk")).get("widget_state")
    state = parse_json(state) if isinstance(state, str) else state
    report = record_of(record_of(state).get("report_message"))
    report = {"create_time": message.get("create_time")} | report
    shown = {"author": {"role": "assistant"}, "recipient": None, "metadata": None}
    return building.newly_read(_messages(f"{key}-report", report | shown, source))


def _messages(key: str, message: Record, source: Source) -> list[Message]:
    content = record_of(message.get("content"))
    hidden = record_of(message.get("metadata")).get("is_visually_hidden_from_conversation")
    kind, role = content.get("content_type"), record_of(message.get("author")).get("role")
    if hidden or role == "system" or kind in _MACHINERY.split():
        return []
    if kind not in _SPOKEN or role not in ("user", "assistant", "tool"):
        if role != "tool":
            source.unknown.add(role if kind in _SPOKEN else kind, content)
        return []
    message_id = label_of(message.get("id"), key)
    time = moment(message.get("create_time"), source.options.zone)
    text = building.text_in(content.get("parts")) or text_of(content.get("text"))
    if role == "assistant" and message.get("recipient") not in (None, "all"):
        arguments = record_of(parse_json(text))
        canvas = text_of(arguments.get("content"))
        if canvas and text_of(message["recipient"]).startswith("canmore."):
            return building.said("assistant", canvas, id=message_id, timestamp=time)
        # Code and clicks say little, but what was searched for or drawn does.
        if not (about := label_of(arguments.get("prompt"), *_SEARCH.findall(text[:500]))):
            return []
        return trace(message["recipient"], {"query": about}, id=message_id, timestamp=time)
    parts = records_of(content.get("parts"))
    if role != "tool":
        source.unknown.add_others(parts, _PARTS, key="content_type")
    images = [part for part in parts if part.get("content_type") == "image_asset_pointer"]
    pictures = source.pictures(*(text_of(i.get("asset_pointer")).split("://")[-1] for i in images))
    if role == "user":
        return building.said("user", text, id=message_id, timestamp=time, pictures=pictures)
    if role == "assistant":
        text = _without_citations(text)
    elif role == "tool" and any(record_of(image.get("metadata")).get("dalle") for image in images):
        text = ""  # a drawn image is the reply, though a tool delivers it
    else:
        return []
    return building.said("assistant", text, id=message_id, timestamp=time, pictures=pictures)


def _without_citations(text: str) -> str:
    return _STRAY_MARK.sub("", _SPAN.sub(_words_of_span, _CITATION.sub("", text)))


def _words_of_span(span: re.Match[str]) -> str:
    """An entity's name is a word of the sentence. Every other span is a widget or a citation."""
    kind, _, fields = span[1].partition("\ue202")
    entity = list_of(parse_json(fields)) if kind.endswith("entity") else []
    return text_of(entity[1]) if len(entity) > 1 else ""
