"""An episode's nearest kin: a search whose query is the episode's own vectors and keywords."""

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.embedding.vectors import blend
from episodestore.records import SearchResult
from episodestore.search import weighing
from episodestore.search.options import Options
from episodestore.search.planning import plan
from episodestore.search.query import Query, QueryVector
from episodestore.search.results import read_results
from episodestore.search.terms import terms_of
from episodestore.storage import lookup, vector_index


def related(core: Core, user_id: str, episode_id: object, top_k: object) -> list[SearchResult]:
    wanted = arguments.identifier(episode_id, "episode_id")
    with core.reading_as(user_id) as (db, user_key):
        episode = lookup.episode(db, lookup.episode_key(db, user_key, wanted))
        session_key = lookup.session_key(db, user_key, episode.session_id)
        first, last = episode.turns[0].position, episode.turns[-1].position
        by_position = vector_index.of_turns(db, session_key, first, last)
        vector = None
        if windows := [window for windows in by_position.values() for window in windows]:
            vector = QueryVector(core.model.spec(db), lambda: blend(windows))
        terms = weighing.weigh(db, user_key, terms_of(" ".join(episode.keywords)))
        query = Query(terms, vector, None)
        options = Options.checked(core.settings, 0, top_k, {"exclude_session": episode.session_id})
        return read_results(db, plan(db, user_key, query, options, core.settings.search), query)
