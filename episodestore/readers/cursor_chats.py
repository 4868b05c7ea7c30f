"""What Cursor's logs and its database share. One chat may be in both, and must be stored once."""

from collections import Counter
from dataclasses import replace

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers.agent_sessions import AgentSession
from episodestore.readers.source import Source
from episodestore.readers.values import Record, digest

# Enough of a reply to tell it from its neighbours, and so little that it stays as the reply grows.
_OPENING = 3


class CursorChat(AgentSession):
    """The logs have no ids, so both name a turn by its prompt and its place under that prompt."""

    def __init__(self, source: Source, state: Record) -> None:
        super().__init__(source, state)
        self._seen: Counter[str] = Counter()
        self._prompt = ""

    def prompt(self, text: str, blocks: object = None) -> None:
        self._prompt = self._next_id(self.state.get("id"), text.split())
        self.say("user", text, self._prompt, blocks)

    def reply(self, text: str) -> None:
        if text := text.strip():
            self.say("assistant", text, self._next_id(self._prompt, text[:_OPENING]))

    def use(self, tool: object, arguments: object) -> str:
        """Returns the key to end the call by."""
        key = self._next_id(self._prompt, "tool", tool)
        self.call(tool, arguments, key)
        return key

    def conversation(self, messages: list[Message]) -> Conversation:
        return replace(super().conversation(messages), may_copy_history=False)

    def _next_id(self, *parts: object) -> str:
        name = digest(*parts)
        self._seen[name] += 1
        return digest(name, self._seen[name])
