"""Helpers for the readers' tests: write a file, read it, and look at what came out."""

import base64
import io
import json
import os
import zipfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from episodestore import readers
from episodestore.basics.conversations import Conversation, Message
from episodestore.readers.interface import Bookmark, Finding, Notice, ReadOptions

MODIFIED = datetime(2025, 6, 1, 12, tzinfo=UTC)
PNG = b"\x89PNG\r\n\x1a\nnot really"
PNG_BASE64 = base64.b64encode(PNG).decode()
PNG_URL = f"data:image/png;base64,{PNG_BASE64}"


@dataclass
class Reading:
    findings: list[Finding]

    @property
    def conversations(self) -> list[Conversation]:
        """With the chunks of each joined."""
        joined: list[Conversation] = []
        for part in self.findings:
            if not isinstance(part, Conversation):
                continue
            if part.continues and joined:
                joined[-1].messages += part.messages
                joined[-1].title = part.title or joined[-1].title
                joined[-1].fallback_title = joined[-1].fallback_title or part.fallback_title
            else:
                joined.append(replace(part, messages=list(part.messages)))
        return joined

    @property
    def only(self) -> Conversation:
        (conversation,) = self.conversations
        return conversation

    @property
    def messages(self) -> list[Message]:
        return [message for each in self.conversations for message in each.messages]

    @property
    def said(self) -> list[tuple[str, str]]:
        return [(message.name or message.role, message.content) for message in self.messages]

    @property
    def times(self) -> list[datetime | None]:
        return [message.timestamp for message in self.messages]

    @property
    def bookmark(self) -> Bookmark | None:
        """The last one, after the trip through JSON that the store gives it."""
        marks = [finding for finding in self.findings if isinstance(finding, Bookmark)]
        return Bookmark(json.loads(json.dumps(marks[-1].state))) if marks else None

    def reasons(self, kind: str) -> list[str]:
        return [f.reason for f in self.findings if isinstance(f, Notice) and f.kind == kind]


def as_bytes(content: Any) -> bytes:
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()


def write(folder: Path, content: Any, name: str = "dropped") -> Path:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    os.utime(path, (MODIFIED.timestamp(), MODIFIED.timestamp()))
    return path


def read_path(path: Path, bookmark: Bookmark | None = None, **options: Any) -> Reading:
    return Reading(list(readers.read(path, ReadOptions(**{"zone": UTC} | options), bookmark)))


def read(folder: Path, content: Any, name: str = "dropped", **options: Any) -> Reading:
    return read_path(write(folder, content, name), **{"root": folder} | options)


def jsonl(*records: Any) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def zipped(members: dict[str, Any]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), as_bytes(content), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def docx(*paragraphs: str) -> bytes:
    body = "".join(
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>"
        + paragraph.replace("\n", "</w:t><w:br/><w:t>")
        + "</w:t></w:r></w:p>"
        for paragraph in paragraphs
    )
    document = f'<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


def at(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
