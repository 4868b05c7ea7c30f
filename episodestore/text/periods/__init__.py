"""Reads time phrases in English: "last Friday", "since March", "our first chat"."""

from episodestore.text.periods.meanings import Ordinal, Period, TimeReading
from episodestore.text.periods.reading import find_time, parse_period

__all__ = ["Ordinal", "Period", "TimeReading", "find_time", "parse_period"]
