"""What the user really typed, among all that Codex and its apps write under the user's role."""

import re

from episodestore.readers.building import without_spans
from episodestore.readers.values import parse_json
from episodestore.readers.work.endings import answers_in

_INJECTED = re.compile(
    r"\s*(# AGENTS\.md instructions|</?image\b[^<>]*>\s*$|<(environment_context|user_instructions"
    r"|recommended_plugins|turn_aborted|user_shell_command|subagent_notification|skill)>)"
)
_IDE_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_IDE_REQUEST = "## My request for Codex:"

_APP_TAGS = ("in-app-browser-context", "app-context", "codex_internal_context", "hook_prompt")
_APP_CONTEXT = (
    *_IDE_CONTEXT,
    *("# In app browser:", "# Selected text:", "## Referenced chats with Codex:"),
    *(f"<{tag}" for tag in _APP_TAGS),
)
_APP_REQUEST = re.compile(r"(?m)^## My request(?: for Codex)?:")
_ANSWERS = re.compile(r"(?s)<(send_user_message_question_reply)>(.*)</\1>")


def identifying_words(text: str) -> str:
    """Ids are made of this text, so it never changes. New rules belong in `typed_words`."""
    if text.lstrip().startswith(_IDE_CONTEXT) and _IDE_REQUEST in text:
        return text.partition(_IDE_REQUEST)[2]
    return "" if _INJECTED.match(text) else text


def typed_words(text: str) -> str:
    if answers := _ANSWERS.fullmatch(text):
        return answers_in(parse_json(answers[2].strip())) or text
    if text.startswith(_APP_CONTEXT) and (request := _APP_REQUEST.search(text)):
        text = text[request.end() :]
    return without_spans(text, _APP_TAGS).strip()
