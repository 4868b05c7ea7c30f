"""Reads time phrases in English: "last Friday", "since March", "our first chat"."""

from episodestore.periods.model import Ordinal, Period, TimeReading
from episodestore.periods.reading import find_time, parse_period

__all__ = ["Ordinal", "Period", "TimeReading", "find_time", "parse_period"]
