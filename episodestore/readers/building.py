"""Making messages out of what most formats share: roles, content blocks, images and tool calls."""

import base64
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from episodestore.basics.conversations import Message, Picture, Role
from episodestore.readers.interface import RECALLED_TAG
from episodestore.readers.values import Record, record_of, text_of

_ROLE_WORDS: dict[Role, str] = {
    "user": "user human you me prompter",
    "assistant": "assistant ai bot chatbot gpt chatgpt claude gemini bard copilot cursor model",
    "system": "system developer",
    "tool": "tool function observation function_call function_response ipython",
}
ROLES: dict[str, Role] = {
    word: role for role, words in _ROLE_WORDS.items() for word in words.split()
}

TEXT_BLOCKS = ("text", "Text", "input_text", "output_text", "audio_transcription")
_DATA_URL = re.compile(r"data:([\w.+-]+)/[\w.+-]+;base64,([A-Za-z0-9+/=]+)")
_INLINE_DATA = re.compile(rf"!\[([^\[\]\n]{{0,200}})\]\({_DATA_URL.pattern}\)|{_DATA_URL.pattern}")
# As we write it, wherever it has been put: inside a sentence, or escaped as JSON, XML or Markdown.
_LESS, _MORE = (
    rf"(?:\\?{sign}|&(?:amp;){{0,3}}(?:{name}|#{ord(sign)}|#x{ord(sign):x});|\\{{1,8}}u00{ord(sign):x})"
    for sign, name in (("<", "lt"), (">", "gt"))
)
_OPENS, _CLOSES = (f"{_LESS}{slash}{RECALLED_TAG}{_MORE}" for slash in ("", r"\\{0,8}/"))
_RECALLED = re.compile(
    rf"(?is){_OPENS}(?:[\r\n]|\\{{1,8}}[rn]|&#(?:10|xa);)(?:(?!{_OPENS}|{_CLOSES}).)*+{_CLOSES}"
)
_THINKING_TIME = re.compile(
    r"\A\s*+(?:Thought|Reasoned|Worked) for "
    r"(?:\d[\dhms ]{1,12}|[\w ]{1,20} (?:second|minute)s?) *(?:\n|\Z)"
)
TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\x00")


def said(
    role: Role,
    text: str,
    *,
    name: str | None = None,
    id: str | None = None,
    timestamp: datetime | None = None,
    pictures: Iterable[Picture] = (),
) -> list[Message]:
    """One message, or none if there is nothing to keep."""
    shown = list(pictures)

    def lift(match: re.Match[str]) -> str:
        if (match[2] or match[4]) == "image":
            shown.extend(decoded_picture(match[3] or match[5], match[1] or None))
        return ""

    if ";base64," in text:
        text = _INLINE_DATA.sub(lift, text)
    text = without_recalled(text)
    if "\x1b" in text or "\0" in text:
        text = TERMINAL_CODE.sub("", text)
    text = text.strip()
    return [Message(role, text, name, id, timestamp, tuple(shown))] if text or shown else []


def newly_read(messages: list[Message], is_new_kind: object = True) -> list[Message]:
    """Mark messages of a kind that the first release passed over."""
    return [replace(each, may_be_overlooked=True) for each in messages] if is_new_kind else messages


def blocks_of(content: object) -> list[Record]:
    """Content as a list of blocks, whether it came as a string, one block or a mixed list."""
    parts = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else record_of(part) for part in parts]


def texts_in(content: object, *, blank_too: bool = False) -> list[str]:
    return [
        text
        for block in blocks_of(content)
        if block.get("type", block.get("content_type")) in (*TEXT_BLOCKS, None)
        if not block.get("thought")
        if (text := text_of(block.get("text"))) and (blank_too or text.strip())
    ]


def text_in(content: object) -> str:
    return "\n\n".join(texts_in(content))


def pictures_in(content: object) -> list[Picture]:
    """Images carried in the blocks themselves. One that is only named is never fetched."""
    pictures = []
    for block in blocks_of(content):
        link = block.get("image_url") or block.get("url")
        url = text_of(record_of(link).get("url", link))
        inline = record_of(block.get("inlineData") or block.get("inline_data"))
        if block.get("type") == "image" and not link:
            pictures += decoded_picture(record_of(block.get("source")).get("data"))
        elif text_of(inline.get("mimeType") or inline.get("mime_type")).startswith("image/"):
            pictures += decoded_picture(inline.get("data"))
        elif url.startswith("data:" if "image_url" in block else "data:image/"):
            pictures += decoded_picture(url.partition(",")[2])
    return pictures


def decoded_picture(encoded: object, caption: str | None = None) -> list[Picture]:
    """One that is too large is refused later, with the reason."""
    if not isinstance(encoded, str):
        return []
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return []
    return [Picture(data, caption)] if data else []


def shortened(line: str, length: int) -> str:
    """Cut between words only: half of a key would slip past the patterns that hide secrets."""
    if len(line) <= length:
        return line
    return line[: max(0, *(line.rfind(space, 0, length + 1) for space in " \n"))] + "…"


def without_thinking_time(reply: str) -> str:
    """ChatGPT's page shows it above a reply, and so a copy of the page has it too."""
    return _THINKING_TIME.sub("", reply)


def without_recalled(text: str) -> str:
    """What this memory handed to a model is in it already."""
    if RECALLED_TAG not in text:
        return text
    return without_spans(_RECALLED.sub("", text), [RECALLED_TAG])


def without_spans(text: str, tags: Iterable[str]) -> str:
    """Remove injected `<tag …>…</tag>` spans, but not tags that a sentence merely mentions.

    A span is injected if it begins a line, or ends one.
    """
    for tag in tags:
        kept, position = [], 0
        closing = f"</{tag}>"
        while (end := text.find(closing, position)) >= 0:
            start = _span_start(text, tag, position, end)
            end += len(closing)
            begins_line = start == 0 or text[start - 1] in "\n>"
            ends_line = text[end : end + 1] in ("", "\n", "\r", "<")
            kept.append(
                text[position : start if start >= 0 and (begins_line or ends_line) else end]
            )
            position = end
        text = "".join(kept) + text[position:]
    return text


def _span_start(text: str, tag: str, position: int, end: int) -> int:
    """Prefer an opening that begins a line, as a mention may lie before it or inside the span."""
    start = -1
    for opening in re.compile(rf"<{re.escape(tag)}[\s>]").finditer(text, position, end):
        start = opening.start()
        if start == position or text[start - 1] == "\n":
            break
    return start
