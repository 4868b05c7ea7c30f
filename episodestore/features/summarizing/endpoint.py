"""Ask an OpenAI-compatible endpoint for a chat completion."""

import json

from episodestore.basics.endpoints import JsonEndpoint, RefusedError, RequestError
from episodestore.basics.retrying import retry
from episodestore.config.settings import LlmSettings
from episodestore.errors import InvalidInputError

WAITS_SECONDS = (0.5, 2, 8)
LONGEST_WAIT_SECONDS = 120


class CutOffError(RequestError):
    """The model used up its tokens, as one that reasons at length does."""


class Endpoint:
    def __init__(self, settings: LlmSettings) -> None:
        if not settings.url or not settings.model:
            raise InvalidInputError(
                "no LLM is configured: set llm.url and llm.model in your own episodes.toml, "
                "or EPISODES_LLM_URL and EPISODES_LLM_MODEL"
            )
        self._settings = settings
        self._endpoint = JsonEndpoint(settings, "llm", "/chat/completions", most_megabytes=1)
        self.host = self._endpoint.host
        self._limit_name = "max_tokens"

    def complete(self, messages: list[dict[str, str]]) -> str:
        """The model's answer. A fault that may pass is tried again, after ever longer waits."""
        return retry(lambda: self._ask(messages), WAITS_SECONDS, LONGEST_WAIT_SECONDS)

    def _ask(self, messages: list[dict[str, str]]) -> str:
        request = {"model": self._settings.model, "messages": messages}
        limit = {self._limit_name: self._settings.max_answer_tokens}
        try:
            return _answer_in(self._endpoint.post(request | limit))
        except RefusedError as error:
            if self._limit_name != "max_tokens" or "max_completion_tokens" not in error.body:
                raise
        self._limit_name = "max_completion_tokens"  # OpenAI's newer models insist on it
        return self._ask(messages)


def _answer_in(body: str) -> str:
    try:
        match json.loads(body):
            case {"choices": [{"finish_reason": "length"}, *_]}:
                raise CutOffError("the answer was cut off; raise llm.max_answer_tokens")
            case {"choices": [{"finish_reason": "content_filter"}, *_]}:
                raise RequestError("the answer was cut off by a content filter")
            case {"choices": [{"message": {"content": str(answer)}}, *_]}:
                return answer
    except (ValueError, RecursionError):
        pass
    raise RequestError("the answer was not a chat completion with text")
