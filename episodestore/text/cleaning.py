"""The last stop before the file, on every way in: secrets go, and the text is made storable."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import Any

from episodestore.basics.arguments import encodable
from episodestore.basics.conversations import Message, Picture
from episodestore.config.settings import Settings
from episodestore.text.redaction import Redactor

log = logging.getLogger(__name__)

# The formats that browsers show and that cannot hold a script.
IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


class Cleaner:
    def __init__(self, settings: Settings) -> None:
        self._images = settings.images
        secrets = settings.secrets
        self._redactor = (
            Redactor(secrets.patterns, card_numbers=secrets.card_numbers, ibans=secrets.ibans)
            if secrets.redact
            else None
        )

    def text(self, text: str) -> str:
        text = encodable(text)
        return self._redactor.redact(text) if self._redactor else text

    def message(
        self, message: Message, tell: Callable[[str], None] = log.warning, **changes: Any
    ) -> Message:
        """A picture that cannot be kept leaves its caption in the text, and `tell` hears why.

        `changes` are to its other fields, since copying a message twice is slow.
        """
        lines, pictures = [message.content], []
        for picture in message.pictures:
            try:
                media_type = self._images.store and self._media_type(picture.data)
            except ValueError as fault:
                tell(f"an image was left out, because {fault}")
                media_type = False
            if isinstance(media_type, str):
                caption = picture.caption and self.text(picture.caption)
                pictures.append(Picture(picture.data, caption, media_type))
            elif picture.caption:
                lines.append(f"[image: {picture.caption}]")
        return replace(
            message,
            content=self.text("\n".join(filter(None, lines))),
            name=message.name and self.text(message.name),
            id=message.id and encodable(message.id),
            pictures=tuple(pictures),
            metadata=self.metadata(message.metadata),
            original=message.original and self.original(message.original),
            **changes,
        )

    def original(self, message: dict[str, Any]) -> dict[str, Any]:
        """A framework's message, which a model must still accept afterwards."""
        return {self.text(key): self._part(key, value) for key, value in message.items()}

    def _part(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return self.original(value)
        if isinstance(value, list):
            return [self._part(key, item) for item in value]
        if isinstance(value, str) and value.startswith(("{", "[")):
            # A tool's arguments and results are JSON inside a string, and must stay JSON.
            with suppress(ValueError, RecursionError):
                cleaned = self._part(key, inner := json.loads(value))
                return value if cleaned == inner else json.dumps(cleaned, ensure_ascii=False)
        return self._value(key, value)

    def metadata(self, metadata: dict[str, Any]) -> dict[str, Any]:
        return {self.text(key): self._value(key, value) for key, value in metadata.items()}

    def _value(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return self.metadata(value)
        if isinstance(value, list):
            return [self._value(key, item) for item in value]
        if not isinstance(value, str):
            return value
        # Some secrets are known only by their name, as in {"password": "..."}.
        label = f"{self.text(key)}: "
        labelled = self.text(label + value)
        return labelled.removeprefix(label) if labelled.startswith(label) else self.text(value)

    def _media_type(self, data: bytes) -> str:
        if len(data) > self._images.max_megabytes * 1e6:
            raise ValueError(f"it is over images.max_megabytes ({self._images.max_megabytes})")
        from PIL import Image

        try:
            with Image.open(BytesIO(data), formats=IMAGE_FORMATS) as image:
                image.verify()
                return "image/jpeg" if image.format == "MPO" else f"image/{image.format}".lower()
        except Exception as error:  # Pillow's decoders share no base class
            raise ValueError("it is broken, or no PNG, JPEG, GIF or WebP") from error
