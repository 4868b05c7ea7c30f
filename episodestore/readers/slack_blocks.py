"""All the words of a Slack message, in its markup: text, blocks, attachments and forwards."""

from collections.abc import Iterator

from episodestore.readers.unknown import Unknown
from episodestore.readers.values import Record, label_of, list_of, record_of, records_of, text_of

_NO_TEXT = "This content can't be displayed."
_CONTROLS = ("actions", "button", "divider", "image", "input", "file", "call", "video")
_MENTIONS = {"user": "@", "channel": "#", "usergroup": "!subteam^"}


def words_of(message: Record, unknown: Unknown) -> str:
    text = text_of(message.get("text")).removesuffix(_NO_TEXT)
    # What a person types is in both `text` and a rich_text block. A bot's text is a mere summary.
    blocks = [
        b for b in records_of(message.get("blocks")) if not text or b.get("type") != "rich_text"
    ]
    attachments = [
        each for each in records_of(message.get("attachments")) if not (text and _is_preview(each))
    ]
    gists = (label_of(each.get("text"), each.get("fallback")) for each in attachments)
    pieces = [*_pieces(blocks, unknown), "\n".join(filter(None, gists))]
    for attachment in attachments:
        pieces += _details(attachment, unknown)
    for piece in map(str.strip, pieces):
        if piece not in text:
            text += f"\n\n{piece}"
    return text


def _is_preview(attachment: Record) -> bool:
    """Slack's own excerpt of a page that a message links to."""
    is_forwarded = attachment.get("is_share") or attachment.get("is_msg_unfurl")
    return not is_forwarded and ("from_url" in attachment or "original_url" in attachment)


def _details(attachment: Record, unknown: Unknown) -> Iterator[str]:
    yield from (text_of(attachment.get(key)) for key in ("pretext", "title"))
    for field in records_of(attachment.get("fields")):
        yield ": ".join(filter(None, (label_of(field.get(key)) for key in ("title", "value"))))
    yield from _pieces(records_of(attachment.get("blocks")), unknown)
    if not attachment.get("text"):
        for forwarded in records_of(attachment.get("message_blocks")):
            blocks = record_of(forwarded.get("message")).get("blocks")
            yield from _pieces(records_of(blocks), unknown)


def _pieces(blocks: list[Record], unknown: Unknown) -> Iterator[str]:
    for block in blocks:
        kind = text_of(block.get("type"))
        if kind in ("rich_text", "rich_text_list", "context"):
            yield "\n".join(_pieces(records_of(block.get("elements")), unknown))
        elif kind.startswith("rich_text_"):
            yield "".join(map(_inline, records_of(block.get("elements"))))
        elif kind in ("section", "header"):
            yield from _pieces(
                records_of([block.get("text"), *list_of(block.get("fields"))]), unknown
            )
        elif kind == "table":
            rows = (_pieces(records_of(row), unknown) for row in list_of(block.get("rows")))
            yield "\n".join(map(" | ".join, rows))
        elif kind in ("mrkdwn", "markdown", "plain_text", "raw_text"):
            yield text_of(block.get("text"))
        elif kind not in _CONTROLS:
            unknown.add(kind, block)


def _inline(element: Record) -> str:
    kind = text_of(element.get("type"))
    text = text_of(element.get("text")).replace("&", "&amp;")
    text = text.replace("<", "&lt;").replace(">", "&gt;")
    if kind in _MENTIONS:
        return f"<{_MENTIONS[kind]}{element.get(f'{kind}_id')}>"
    if kind == "link":
        return f"<{element.get('url')}|{text}>"
    if kind == "broadcast":
        return f"<!{element.get('range')}>"
    return f":{element.get('name')}:" if kind == "emoji" else text
