"""Check what a caller passed, before anything is written. Each error names its argument."""

import json
import re
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

from episodestore.errors import InvalidInputError

Choice = TypeVar("Choice", bound=str)

LONE_SURROGATE = re.compile("[\ud800-\udfff]")
LONGEST_ID = 1024
DEEPEST_METADATA = 50


def encodable(text: str) -> str:
    """`json.loads` makes lone surrogates of cut-off emoji, and UTF-8 cannot hold them."""
    return text if text.isascii() else LONE_SURROGATE.sub("\ufffd", text)


def text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise wrong(name, "text", value)
    return encodable(value)


def optional_text(value: object, name: str) -> str | None:
    return None if value is None else text(value, name)


def identifier(value: object, name: str) -> str:
    """Ids are opaque, so one that cannot be stored as it is is refused rather than mended."""
    if not isinstance(value, str) or not 0 < len(value) <= LONGEST_ID:
        raise wrong(name, f"text of 1 to {LONGEST_ID} characters", value)
    if "\0" in value or encodable(value) != value:
        raise wrong(name, "valid Unicode with no NUL", value)
    return value


def whole_number(value: object, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise wrong(name, f"a whole number, {least} or more", value)
    return min(int(value), 1 << 31)


def fraction(value: object, name: str) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 <= float(value) <= 1:
        raise wrong(name, "a number from 0 to 1", value)
    return float(value)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise wrong(name, "True or False", value)
    return value


def one_of(value: object, name: str, choices: tuple[Choice, ...]) -> Choice:
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise wrong(name, f"one of {', '.join(choices)}", value)


def json_object(value: object, name: str, *, sort_keys: bool = True) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise wrong(name, "a mapping with text keys", value)
    try:
        as_json = json.dumps(dict(value), allow_nan=False, ensure_ascii=False, sort_keys=sort_keys)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"{name} must hold only JSON values: {error}") from error
    plain: dict[str, Any] = json.loads(encodable(as_json))
    _refuse_deep(plain, name, DEEPEST_METADATA)
    return plain


def wrong(name: str, expected: str, value: object) -> InvalidInputError:
    return InvalidInputError(f"{name} must be {expected}, not {value!r:.60}")


def _refuse_deep(value: object, name: str, levels: int) -> None:
    if isinstance(value, dict | list):
        if not levels:
            raise InvalidInputError(f"{name} is nested more than {DEEPEST_METADATA} levels deep")
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_deep(item, name, levels - 1)
