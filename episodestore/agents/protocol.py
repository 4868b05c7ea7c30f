"""What agents send to a hook, and how each takes an answer."""

import json
import os
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from episodestore.basics.arguments import LONGEST_ID, encodable
from episodestore.errors import InvalidInputError

# Each under the name that Claude Code and Codex give it, then Gemini CLI's, then Cursor's.
START_EVENTS = ("SessionStart", "sessionStart")
PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt")
CHECKPOINT_EVENTS = (
    *("Stop", "SubagentStop", "PreCompact"),
    *("AfterAgent", "PreCompress"),
    *("stop", "subagentStop", "preCompact"),
)
END_EVENTS = ("SessionEnd", "sessionEnd")

# Agents wrap a hook's words, or the user's, in these. History must not open or close one.
_AGENTS_TAG = re.compile(r"(?i)<(?=\s*/?\s*(?:system[-_]reminder|hook_context|user_query))")


@dataclass(frozen=True)
class Payload:
    fields: dict[str, Any]

    @property
    def event(self) -> str | None:
        return _name(self.fields.get("hook_event_name"))

    @property
    def session_id(self) -> str | None:
        return _name(self.fields.get("session_id")) or _name(self.fields.get("conversation_id"))

    @property
    def folder(self) -> str | None:
        roots = self.fields.get("workspace_roots")
        first_root = roots[0] if isinstance(roots, list) and roots else None
        return _name(self.fields.get("cwd")) or _name(first_root)

    @property
    def transcript(self) -> str | None:
        if not (path := _name(self.fields.get("transcript_path"))):
            return None
        return encodable(os.path.realpath(Path(self.folder or "") / Path(path).expanduser()))

    @property
    def keeps_no_transcript(self) -> bool:
        return self.fields.get("transcript_path", False) in (None, "")

    @property
    def prompt(self) -> str:
        prompt = self.fields.get("prompt")
        return encodable(prompt) if isinstance(prompt, str) else ""

    @property
    def has_lost_context(self) -> bool:
        """Whether a start follows a compaction or a clearing."""
        return self.fields.get("source") in ("compact", "clear")

    def answer(self, context: str) -> str:
        """One line of ASCII, which no console's encoding can spoil."""
        context = _AGENTS_TAG.sub("[", context)
        if self.event in ("sessionStart", "beforeSubmitPrompt"):
            return json.dumps({"additional_context": context})
        output = {"hookEventName": self.event, "additionalContext": context}
        return json.dumps({"hookSpecificOutput": output})


def read_payload(deadline: float) -> Payload:
    """Takes the object as soon as it is whole, since not every agent closes the pipe."""
    payloads: list[dict[str, Any]] = []

    def read() -> None:
        data = bytearray()
        with suppress(OSError, RecursionError):
            while not payloads and (piece := os.read(0, 1 << 20)):
                data += piece
                if piece.rstrip().endswith(b"}"):
                    with suppress(ValueError):
                        payloads.append(json.loads(data.decode("utf-8-sig", "replace")))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(max(deadline - time.monotonic(), 0.1))
    if not payloads:
        raise InvalidInputError("its input was not a JSON object")
    return Payload(payloads[0])


def _name(value: object) -> str | None:
    is_usable = isinstance(value, str) and 0 < len(value) <= LONGEST_ID and "\0" not in value
    return encodable(str(value)) if is_usable else None
