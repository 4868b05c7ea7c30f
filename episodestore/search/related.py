"""An episode's nearest kin: a search whose query is the episode's own vectors and keywords."""

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.embedding.vectors import blend
from episodestore.records import SearchResult
from episodestore.search.file_index import FileIndex
from episodestore.search.options import Options
from episodestore.search.pipeline import best_of
from episodestore.search.query import Query, QueryVector
from episodestore.search.terms import terms_of
from episodestore.storage import lookup, vector_index


def related(core: Core, user_id: str, episode_id: object, top_k: object) -> list[SearchResult]:
    wanted = arguments.identifier(episode_id, "episode_id")
    with core.reading_as(user_id) as (db, user_key):
        episode = lookup.episode(db, lookup.episode_key(db, user_key, wanted))
        session_key = lookup.session_key(db, user_key, episode.session_id)
        first, last = episode.turns[0].position, episode.turns[-1].position
        by_position = vector_index.of_turns(db, session_key, first, last)
        windows = [window for windows in by_position.values() for window in windows]
        spec = core.model.spec(db)
    vector = QueryVector(spec, lambda: blend(windows)) if windows else None
    text = " ".join(episode.keywords)
    options = Options.checked(core.settings, 0, top_k, {"exclude_session": episode.session_id})
    query = Query(text, terms_of(text), vector, None)
    return best_of(FileIndex(core, user_id), query, options, core.settings).results
