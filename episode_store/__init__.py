"""`episodestore`, spelt as its command is."""

from episodestore import *  # noqa: F403
from episodestore import __all__ as __all__
