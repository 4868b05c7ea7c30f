from episodestore.storage.topics import Member

__all__ = ["Member"]
