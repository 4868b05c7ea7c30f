"""Google Takeout's My Activity as HTML, which is its default, turned into what its JSON holds."""

import html
import json
import re
from collections.abc import Iterator

from episodestore.errors import UnreadableError
from episodestore.readers.dates import is_day_first, spelled_moment
from episodestore.readers.source import Source
from episodestore.readers.values import Record

_CARD = '<div class="outer-cell'
_HEADER = re.compile(r'mdl-typography--title">([^<]*(?:Gemini|Bard)[^<]*)')
_CELL = re.compile(r'<div class="content-cell[^<>]*>')
_TIME = re.compile(r"<br>((?=[^<]{0,30}\d{4})[^<]{6,40}\d:\d\d:\d\d[^<]{0,24})(?:<br>|(?=<))")
_ATTACHMENTS = re.compile(r"<br>(Attached \d+ files?|\d+ generated images?)\.")
_LINK = re.compile(r'href="(https://gemini\.google\.com/[^"]*)')


def as_json(source: Source) -> Source:
    """Any other file is left as it is."""
    if not source.head.lstrip().startswith("<") or "mdl-" not in source.head:
        return source
    entries = list(_entries(source.text()))
    day_first = is_day_first([entry["time"] for entry in reversed(entries)], source.options)
    for entry in entries:
        time = spelled_moment(entry["time"], source.options.zone, day_first)
        if time is None:
            raise UnreadableError(
                "the dates in this page cannot be read; in Takeout, choose JSON for My Activity"
            )
        entry["time"] = time.isoformat()
    return source.with_text(json.dumps(entries, indent=0)) if entries else source


def _entries(page: str) -> Iterator[Record]:
    for card in page.split(_CARD)[1:]:
        cells, header = _CELL.split(card), _HEADER.search(card)
        if not header or len(cells) < 2:
            continue
        # The last, because a prompt may quote a time, and a reply's lines are in paragraphs.
        times = list(_TIME.finditer(cells[1].partition("<p>")[0] + "<"))
        prompt = cells[1][: times[-1].start()] if times else ""
        reply = cells[1][times[-1].end() :].replace("</div>", "").strip() if times else ""
        link = _LINK.search(card.replace(reply, ""))
        yield {
            "header": header[1],
            "title": _plain(_ATTACHMENTS.split(prompt)[0]),
            "titleUrl": link and link[1],
            "time": _plain(times[-1][1]) if times else "",
            "safeHtmlItem": [{"html": reply}] if reply.replace("<br>", "") else [],
        }


def _plain(markup: str) -> str:
    text = html.unescape(re.sub(r"<[^<>]*>", "", markup.replace("<br>", "\n")))
    return text.replace("\xa0", " ")
