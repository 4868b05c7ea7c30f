"""Give a session a title of our own, for as long as nobody else has given it one."""

from collections.abc import Sequence
from pathlib import PurePath

import apsw

from episodestore.basics.conversations import Message
from episodestore.storage import episodes, sessions, turns
from episodestore.storage.sessions import TitleRank
from episodestore.text.describing import DescribedTurn
from episodestore.text.describing.asking import has_subject, stand_in_title

OPENING_TURNS = 12
# Files that hold one meeting or note, and that a person has named.
DOCUMENTS = (".vtt", ".srt", ".txt", ".md", ".docx")


def entitle(db: apsw.Connection, session_key: int, coming: Sequence[Message]) -> None:
    """Call before `coming` is appended. A stand-in such as "Hi" gives way to the first request."""
    session = sessions.row(db, session_key)
    if not session.title_rank or (
        session.title_rank == TitleRank.STAND_IN
        and session.next_position < OPENING_TURNS
        and (not has_subject(session.title or "") or _awaits_its_user(db, session_key))
    ):
        _stand_in(db, session_key, coming)


def entitle_again(db: apsw.Connection, episode_key: int) -> None:
    """A chore. A thread keeps its title, which is made of its parent's words."""
    session_key, span, _ = episodes.with_turns(db, episode_key)
    if not turns.before(db, session_key, span.first):
        session = sessions.row(db, session_key)
        is_thread = session.title and (session.id or "").startswith("slack-")
        if session.title_rank <= TitleRank.STAND_IN and not is_thread:
            _stand_in(db, session_key, [])


def _awaits_its_user(db: apsw.Connection, session_key: int) -> bool:
    roles = {turn.role for turn in turns.between(db, session_key, 0)}
    return bool(roles) and "user" not in roles


def _stand_in(db: apsw.Connection, session_key: int, coming: Sequence[Message]) -> None:
    opening: list[DescribedTurn] = []
    for span in episodes.overlapping(db, session_key, 0, limit=1):
        opening += turns.between(db, session_key, span.first, span.first + OPENING_TURNS - 1)
    opening = [*opening, *coming[:OPENING_TURNS]][:OPENING_TURNS]
    session = sessions.row(db, session_key)
    file = PurePath(session.source or "")
    is_document = file.suffix.lower() in DOCUMENTS and all(turn.role == "user" for turn in opening)
    title = file.stem if is_document else stand_in_title(opening)
    if title and title != session.title:
        sessions.replace_title(db, session_key, title, TitleRank.STAND_IN)
