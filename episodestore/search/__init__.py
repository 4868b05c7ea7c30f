"""One pipeline: read the query, find candidates, score them in SQL, and choose passages."""

from episodestore.search.file_index import FileIndex
from episodestore.search.options import Filters, SearchOptions
from episodestore.search.pipeline import Search

__all__ = ["FileIndex", "Filters", "Search", "SearchOptions"]
