"""Talk to an OpenAI-compatible endpoint, and tell apart the ways in which it fails."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

import requests

from episodestore.basics.retrying import TransientError, retry
from episodestore.config.settings import LlmSettings
from episodestore.errors import EpisodeStoreError, InvalidInputError

WAITS_SECONDS = (0.5, 2, 8)
LONGEST_WAIT_SECONDS = 120
MOST_ANSWER_TOKENS = 1024  # with room for a reasoning model to think
MOST_ANSWER_BYTES = 1 << 20
PATH = "/chat/completions"


class NoSummaryError(EpisodeStoreError):
    """This episode got no summary, though the next may."""


class UnavailableError(NoSummaryError, TransientError):
    """The endpoint is busy, slow or broken, which may pass."""


class Endpoint:
    def __init__(self, settings: LlmSettings) -> None:
        if not settings.url or not settings.model:
            raise InvalidInputError(
                "no LLM is configured: set llm.url and llm.model in your own episodes.toml, "
                "or EPISODES_LLM_URL and EPISODES_LLM_MODEL"
            )
        self._settings = settings
        self._url, self.host = _address(settings.url)
        self._key = os.environ.get(settings.api_key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InvalidInputError(f"{settings.api_key_variable} holds characters that no key has")
        self._limit_name = "max_tokens"

    def complete(self, messages: list[dict[str, str]]) -> str:
        """The model's answer. A fault that may pass is tried again, after ever longer waits."""
        return retry(lambda: self._ask(messages), WAITS_SECONDS, LONGEST_WAIT_SECONDS)

    def _ask(self, messages: list[dict[str, str]]) -> str:
        response, body = self._post(
            {
                "model": self._settings.model,
                "messages": messages,
                self._limit_name: MOST_ANSWER_TOKENS,
            }
        )
        status = response.status_code
        if status == 200:
            return _answer_in(body)
        if status == 400 and self._limit_name == "max_tokens" and "max_completion_tokens" in body:
            self._limit_name = "max_completion_tokens"  # OpenAI's newer models insist on it
            return self._ask(messages)
        reason = f"{self.host} answered {status} {' '.join(body.split())[:200]}".strip()
        if status in (408, 429) or status >= 500:
            asked = response.headers.get("Retry-After", "")
            raise UnavailableError(reason, float(asked) if asked.isdecimal() else None)
        if status in (401, 402, 403):
            raise EpisodeStoreError(f"{reason}; check the key in {self._settings.api_key_variable}")
        if status < 400:
            raise EpisodeStoreError(f"{reason}; redirects are not followed, so check llm.url")
        if status in (404, 405):
            raise EpisodeStoreError(f"{reason}; check llm.url and llm.model")
        raise NoSummaryError(reason)

    def _post(self, request: dict[str, Any]) -> tuple[requests.Response, str]:
        try:
            with requests.post(
                self._url,
                json=request,
                auth=self._authorize if self._key else None,
                timeout=self._settings.timeout_seconds,
                allow_redirects=False,  # the key and the text go only where the user said
                stream=True,
            ) as response:
                body = b""
                for piece in response.iter_content(1 << 16):
                    if len(body := body + piece) > MOST_ANSWER_BYTES:
                        raise NoSummaryError("the answer was over a megabyte")
        except requests.Timeout as error:
            raise UnavailableError(f"{self.host} took over llm.timeout_seconds") from error
        except requests.RequestException as error:
            raise UnavailableError(f"cannot reach {self.host} ({type(error).__name__})") from error
        text = body.decode(errors="replace")
        if self._key and response.status_code != 200:  # some servers quote the key that they refuse
            text = text.replace(self._key, "[key]")
        return response, text

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As a plain header, the key would lose to an entry in ~/.netrc."""
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def _address(url: str) -> tuple[str, str]:
    """Where requests go, and a name for it that shows no password."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            path = parts.path.rstrip("/").removesuffix(PATH) + PATH
            return parts._replace(path=path).geturl(), parts.netloc.rpartition("@")[2]
    except ValueError:
        pass
    raise InvalidInputError("llm.url must look like http://localhost:11434/v1")


def _answer_in(body: str) -> str:
    try:
        match json.loads(body):
            case {"choices": [{"finish_reason": "length" | "content_filter" as reason}, *_]}:
                raise NoSummaryError(f"the answer was cut off ({reason})")
            case {"choices": [{"message": {"content": str(answer)}}, *_]}:
                return answer
    except (ValueError, RecursionError):
        pass
    raise NoSummaryError("the answer was not a chat completion with text")
