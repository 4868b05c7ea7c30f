"""What is kept of an agent's work, whichever agent did it.

A call is one tool turn: the tool's name, its file, command or plan, and the telling lines of its
output if it failed. A question to the user is the assistant's turn, and whatever the user types in
answer or refusal is the user's. The output of a call that succeeded is never kept.
"""

import re
from dataclasses import replace
from datetime import datetime

from episodestore.basics.conversations import Message, Role
from episodestore.readers.building import said
from episodestore.readers.interface import ReadOptions
from episodestore.readers.values import Record, digest
from episodestore.readers.work import calls, endings, errors
from episodestore.readers.work.calls import Call

__all__ = ["Work", "anchor_of", "trace"]

# A short id may be a count, and so name a turn of another session too.
_ANCHORED_ID = re.compile(r"(.{16,})/(?:user|assistant|plan-\w+)")


def anchor_of(message_id: str | None) -> str | None:
    """The id of the turn that a question, an answer or a plan came with."""
    match = _ANCHORED_ID.fullmatch(message_id or "")
    return match[1] if match else None


def trace(
    tool: object, arguments: object, *, id: str | None, timestamp: datetime | None
) -> list[Message]:
    """A call in one line, for a chat in which tools play a small part."""
    call = calls.parse(tool, arguments)
    return said("tool", call.brief, id=id, timestamp=timestamp) if call else []


class Work:
    """Adds to a reader's `messages`. Tell it of each call, and then of how the call ended.

    A failure is written into its call's turn, so a log must not be settled while `is_waiting`.
    `state` is a log's, for what has to outlast a bookmark. With `one_turn_a_call`, questions and
    answers go into the call's turn too, for a source that is known again only by its run of turns.
    """

    def __init__(
        self,
        messages: list[Message],
        options: ReadOptions,
        state: Record | None = None,
        *,
        one_turn_a_call: bool = False,
    ) -> None:
        self._messages = messages
        self._one_turn_a_call = one_turn_a_call
        self._hide_secrets = options.hide_secrets
        self._state = {} if state is None else state
        self._waiting: dict[str | None, tuple[Call, Message]] = {}

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def stop_waiting(self) -> None:
        """The conversation has gone on, so a call that has not ended never will."""
        self._waiting.clear()

    def call(
        self,
        tool: object,
        arguments: object,
        *,
        id: str | None,
        timestamp: datetime | None,
        key: str | None = None,
    ) -> None:
        """`id` is the turn's. `key` is what its ending will name it by, if not by that."""
        if not (call := calls.parse(tool, arguments)):
            return
        # A list of steps is sent again whenever one is ticked off.
        if call.steps and self._state.get("steps") == digest(call.steps):
            call = replace(call, steps="")
        elif call.steps:
            self._state["steps"] = digest(call.steps)
        for turn in said("tool", call.text(self._hide_secrets), id=id, timestamp=timestamp):
            self._messages.append(turn)
            self._waiting[key or id] = call, self._add("assistant", call.questions, turn, timestamp)

    def result(self, key: str | None, output: str, *, failed: bool | None) -> None:
        """The call has ended. `failed` is None where the source does not say how."""
        if key not in self._waiting:
            return
        call, turn = self._waiting.pop(key)
        if failed is None:
            output, failed = endings.unwrapped(output)
        if not (failed or errors.is_hidden_in(output, call.command, has_status=failed is False)):
            return
        lines = errors.telling_lines(output, self._hide_secrets)
        self._extend(turn, f"Failed: {lines}" if lines else "Failed")

    def reply(self, key: str | None, words: str, *, timestamp: datetime | None) -> None:
        """The user has ended the call, by answering its questions or by refusing it."""
        _, turn = self._waiting.pop(key, (None, Message("tool", "", id=key)))
        self._add("user", words, turn, timestamp)

    def is_question(self, key: str | None) -> bool:
        return key in self._waiting and bool(self._waiting[key][0].questions)

    def _add(self, role: Role, text: str, turn: Message, timestamp: datetime | None) -> Message:
        """Returns the call's turn, as it now stands."""
        words = said(role, text, id=turn.id and f"{turn.id}/{role}", timestamp=timestamp)
        if words and self._one_turn_a_call:
            return self._extend(turn, f"{role.capitalize()}: {words[0].content}")
        self._messages += words
        return turn

    def _extend(self, turn: Message, lines: str) -> Message:
        longer = replace(turn, content=f"{turn.content}\n{lines}")
        for place in reversed(range(len(self._messages))):
            if self._messages[place] is turn:
                self._messages[place] = longer
                break
        return longer
