"""A turn as the describer sees it."""

from typing import Protocol


class DescribedTurn(Protocol):
    @property
    def role(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def content(self) -> str: ...
