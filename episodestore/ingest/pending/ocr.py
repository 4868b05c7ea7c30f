"""The words in a picture, by RapidOCR. Its models come with it, so nothing is downloaded."""

import logging
import threading
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger(__name__)

MOST_PIXELS = 50_000_000  # a small file can unpack to gigabytes
SHORTEST_SIDE = 8
MOST_CHARACTERS = 20_000

_one_at_a_time = threading.Lock()  # the engine keeps state between its steps


@cache
def is_available() -> bool:
    return find_spec("rapidocr") is not None


def read_words(data: bytes) -> str | None:
    """A line for each run of text: "" if there is none, and None if the engine cannot load."""
    with _one_at_a_time:
        if not (engine := _engine()):
            return None
        try:
            image = _opaque(data)
            lines = engine(image).txts if image else None
        except Exception as error:  # neither Pillow's errors nor the engine's share a base class
            log.warning(f"the words in an image could not be read: {error!r:.200}")
            return ""
    return "\n".join(lines or ())[:MOST_CHARACTERS]


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR

        return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})
    except Exception as error:  # a missing system library, or a damaged model
        log.warning(f"images' words are not read, because the `ocr` extra cannot load: {error}")
        return None


def _opaque(data: bytes) -> "Image | None":
    """Upright and in RGB, or None if it is too large or too small to read."""
    from PIL import Image, ImageOps, ImageStat

    with Image.open(BytesIO(data)) as stored:
        if stored.width * stored.height > MOST_PIXELS or min(stored.size) < SHORTEST_SIDE:
            return None
        image = ImageOps.exif_transpose(stored).convert("RGBA")
    # Text on a clear ground needs one behind it that it stands out from.
    visible = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
    is_light = visible.sum[0] > 128 * visible.count[0]
    ground = Image.new("RGBA", image.size, "black" if is_light else "white")
    return Image.alpha_composite(ground, image).convert("RGB")
