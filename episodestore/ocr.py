"""The words in a picture."""


def is_available() -> bool:
    return False


def read_words(data: bytes) -> str | None:
    raise NotImplementedError
