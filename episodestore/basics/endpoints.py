"""Post to an OpenAI-compatible endpoint, and tell apart the ways in which it fails."""

import ipaddress
import os
from typing import Any, Protocol
from urllib.parse import urlsplit

import requests

from episodestore.basics.retrying import TransientError
from episodestore.errors import EpisodeStoreError, InvalidInputError

MEGABYTE = 1 << 20


class RequestError(EpisodeStoreError):
    """This request failed, though the next may not."""


class RefusedError(RequestError):
    """The endpoint objects to what the request holds."""

    def __init__(self, reason: str, body: str) -> None:
        super().__init__(reason)
        self.body = body


class UnavailableError(RequestError, TransientError):
    """The endpoint is busy, slow or broken, which may pass."""


class TimedOutError(UnavailableError):
    pass


class EndpointSettings(Protocol):
    @property
    def url(self) -> str: ...
    @property
    def api_key_variable(self) -> str: ...
    @property
    def timeout_seconds(self) -> float: ...


class JsonEndpoint:
    def __init__(
        self, settings: EndpointSettings, section: str, path: str, most_megabytes: int
    ) -> None:
        """`section` is the settings' name, for messages."""
        self._settings = settings
        self._section = section
        self._most_megabytes = most_megabytes
        self._url, self.host = _address(settings.url, path, section)
        self._key = os.environ.get(settings.api_key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InvalidInputError(f"{settings.api_key_variable} holds characters that no key has")

    def post(self, request: dict[str, Any]) -> str:
        """The body of a good answer. A fault of the settings is no `RequestError`."""
        response, body = self._exchange(request)
        status, section = response.status_code, self._section
        if status == 200:
            return body
        if self._key:  # some servers quote the key that they refuse
            body = body.replace(self._key, "[key]")
        reason = f"{self.host} answered {status} {' '.join(body.split())[:200]}".strip()
        is_too_long = "too large to process" in body  # llama.cpp calls that a 500
        if (status in (408, 429) or status >= 500) and not is_too_long:
            asked = response.headers.get("Retry-After", "")
            raise UnavailableError(reason, float(asked) if asked.isdecimal() else None)
        if status in (401, 402, 403):
            raise EpisodeStoreError(f"{reason}; check the key in {self._settings.api_key_variable}")
        if status < 400:
            raise EpisodeStoreError(f"{reason}; redirects are not followed, so check {section}.url")
        if status in (404, 405):
            raise EpisodeStoreError(f"{reason}; check {section}.url and {section}.model")
        raise RefusedError(reason, body)

    def _exchange(self, request: dict[str, Any]) -> tuple[requests.Response, str]:
        hostname = urlsplit(self._url).hostname or ""
        try:
            with requests.post(
                self._url,
                json=request,
                auth=self._authorize if self._key else None,
                timeout=self._settings.timeout_seconds,
                # The key and the text go only where the user said.
                allow_redirects=False,
                proxies={"no_proxy": hostname} if _is_this_machine(hostname) else None,
                stream=True,
            ) as response:
                body = bytearray()
                for piece in response.iter_content(1 << 16):
                    body += piece
                    if len(body) > self._most_megabytes * MEGABYTE:
                        raise RequestError(f"the answer was over {self._most_megabytes} MB")
        except requests.Timeout as error:
            raise TimedOutError(f"{self.host} took over {self._section}.timeout_seconds") from error
        except requests.RequestException as error:
            raise UnavailableError(f"cannot reach {self.host} ({type(error).__name__})") from error
        return response, body.decode(errors="replace")

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As a plain header, the key would lose to an entry in ~/.netrc."""
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def _address(url: str, path: str, section: str) -> tuple[str, str]:
    """Where requests go, and a name for it that shows no password."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            path = parts.path.rstrip("/").removesuffix(path) + path
            return parts._replace(path=path).geturl(), parts.netloc.rpartition("@")[2]
    except ValueError:
        pass
    raise InvalidInputError(f"{section}.url must look like http://localhost:11434/v1")


def _is_this_machine(hostname: str) -> bool:
    try:
        address = ipaddress.ip_address(hostname)
    except ValueError:
        return hostname.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
