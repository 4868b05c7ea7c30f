"""How a call ended, where a source says so only in the text of its output."""

import re

from episodestore.readers.values import parse_json, record_of, text_of

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines): .*\n"
    r"|(?:Exit code:? |Process exited with code )(?P<status>-?\d{1,10})\n|Process running .*\n)+"
    r"(?:Output:\n?)?"
)
_STATUS_KEYS = ("exit_code", "exitCode", "returncode", "return_code")
_FAILURE = re.compile(
    r"(?:Error|ERROR)\b[^\n:]{0,60}:|apply_patch verification failed|failed in sandbox"
    r"|Script (?:failed|error)|Traceback \(most"
)


def unwrapped(output: str) -> tuple[str, bool | None]:
    """The output itself, and whether the call failed, or None if nothing says."""
    if header := _HEADER.match(output):
        return output[header.end() :], header["status"] != "0" if header["status"] else None
    fields = record_of(parse_json(output)) if output.startswith("{") else {}
    facts = fields | record_of(fields.get("metadata"))
    error = text_of(fields.get("error")) or text_of(record_of(fields.get("error")).get("message"))
    printed = [text_of(fields.get(key)) for key in ("output", "stdout", "stderr")]
    text = "\n".join(filter(None, [*printed, error]))
    for status in map(facts.get, _STATUS_KEYS):
        if type(status) is int:
            return text, status != 0
    return text or output, True if error or _FAILURE.match(output) else None


def answers_in(given: object) -> str:
    """The user's answers, which come as a list or by question, and may each be a list again."""
    answers, waiting = [], [given]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            value = value.get("answers", value.get("answer", list(value.values())))
            waiting.append(value)
        elif isinstance(value, list):
            waiting += reversed(value)
        elif text_of(value):
            answers.append(text_of(value))
    return "\n".join(answers)
