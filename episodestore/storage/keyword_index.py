"""The FTS5 index: one row for each episode."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import apsw

from episodestore.storage import episodes, facts, keyword_rows, keyword_text, turns
from episodestore.storage.digests import digest
from episodestore.storage.episodes import Span
from episodestore.storage.turns import StoredTurn

# What a word counts for in each column. People ask about what they said themselves, and an
# assistant's long replies mention a little of everything. A change must drop the packs.
COLUMN_WEIGHTS = {"said": 1.8, "replied": 0.45, "context": 1.0}
# How much of the turn before an episode is indexed with it, so that a question finds its answer.
OVERLAP_CHARACTERS = 400
EPISODES_AT_ONCE = 1000
MERGE_GROWTH, LEAST_TURNS_TO_MERGE = 1.1, 5000
MERGE_PAGES = 500
NOT_INDEXED = 0  # in place of a recipe's number, while a repair fills the index again
# Names that programs give their files. They would match every conversation of an export.
UNTELLING_NAME = re.compile(
    r"^(?:.*[0-9a-f]{8}-[0-9a-f]{4}-.*|_?chats?|conversations?(?:-\d+)?|messages|result|export)$",
    re.IGNORECASE,
)


class Document(NamedTuple):
    """An episode's text, in columns that a search weighs differently."""

    said: str
    replied: str
    context: str

    @property
    def digest(self) -> int:
        return digest(*self)


class Setting(NamedTuple):
    """What an episode's document holds beside its own turns."""

    previous: StoredTurn | None
    title: str | None
    stand_in: str | None  # for a title
    source: str | None
    given: Mapping[str, Any]  # the episode's metadata


def _first_document(setting: Setting, own_turns: Sequence[StoredTurn]) -> Document:
    context = [_ending(setting.previous.content) if setting.previous else setting.title]
    context += [setting.given.get("topic"), setting.given.get("summary")]
    return Document(
        said="\n".join([turn.labelled for turn in own_turns if turn.role == "user"]),
        replied="\n".join([turn.labelled for turn in own_turns if turn.role != "user"]),
        context="\n".join([text for text in context if isinstance(text, str)]),
    )


def _second_document(setting: Setting, own_turns: Sequence[StoredTurn]) -> Document:
    """A session's first episode is also found by its title, of any rank, and its file's name."""
    document = _first_document(setting, own_turns)
    if setting.previous:
        return document
    # The Windows flavour takes both kinds of slash, and stores travel between systems.
    file_name = UNTELLING_NAME.sub("", PureWindowsPath(setting.source or "").stem)
    names = dict.fromkeys(filter(None, (document.context, setting.stand_in, file_name)))
    return document._replace(context="\n".join(names))


class Recipe(NamedTuple):
    """A way of turning an episode into the text that FTS5 is given."""

    document: Callable[[Setting, Sequence[StoredTurn]], Document]
    indexable: Callable[[str], str]


# Deleting from the index takes the very tokens that went in, so a released recipe never changes.
# Add another, with a migration that asks for the chore `index_words`. The last one is in use.
RECIPES = {
    1: Recipe(_first_document, keyword_text.indexable),
    2: Recipe(_second_document, keyword_text.indexable),
}


def document_of(
    db: apsw.Connection, session_key: int, span: Span, own_turns: Sequence[StoredTurn]
) -> Document:
    setting = _setting(db, session_key, span.first, span.key)
    return RECIPES[max(RECIPES)].document(setting, own_turns)


def documents_of_new(
    db: apsw.Connection, session_key: int, pieces: Sequence[Sequence[StoredTurn]]
) -> list[Document]:
    """Of episodes in a row that are yet to be stored, with no metadata. Each piece has turns."""
    first = _setting(db, session_key, pieces[0][0].position, None)
    settings = [first, *(first._replace(previous=piece[-1]) for piece in pieces[:-1])]
    return list(map(RECIPES[max(RECIPES)].document, settings, pieces))


def rows_of(documents: Mapping[int, Document], recipe_number: int) -> keyword_rows.Rows:
    indexable = RECIPES[recipe_number].indexable
    return {key: tuple(map(indexable, document)) for key, document in documents.items()}


def replace(db: apsw.Connection, old: Mapping[int, Document], new: Mapping[int, Document]) -> None:
    """Both map episode keys to documents."""
    number = max(RECIPES)
    keyword_rows.replace(db, rows_of(old, number), rows_of(new, number))
    db.executemany(
        "UPDATE stored_episodes SET keyword_digest = ?, keyword_recipe = ? WHERE key = ?",
        [(document.digest, number, key) for key, document in new.items()],
    )


def holds(db: apsw.Connection, key: int, document: Document) -> bool:
    """Whether the episode's row is true to its turns, by the recipe that made the row."""
    indexed, number = _how_indexed(db, key)
    if number == NOT_INDEXED:
        return True
    if number != max(RECIPES):
        document = _stored_document(db, key, RECIPES[number])
    return indexed == document.digest


def bring_up_to_date(db: apsw.Connection, key: int) -> None:
    """If an earlier recipe made the episode's row, make it again. Call before changing it."""
    indexed, number = _how_indexed(db, key)
    if number == max(RECIPES):
        return
    if number == NOT_INDEXED:
        index_all(db, [key])
        return
    old = _stored_document(db, key, RECIPES[number])
    if old.digest == indexed:
        keyword_rows.replace(db, rows_of({key: old}, number), {})
        index_all(db, [key])
    else:  # edited by hand, so what went in is unknown
        rebuild(db)


def rebuild(db: apsw.Connection) -> None:
    keyword_rows.remove_all(db)
    index_all(db, [key for (key,) in db.execute("SELECT key FROM stored_episodes ORDER BY key")])


def index_all(db: apsw.Connection, keys: Sequence[int]) -> None:
    """Index episodes that the index lacks."""
    recipe = RECIPES[max(RECIPES)]
    for start in range(0, len(keys), EPISODES_AT_ONCE):
        some = keys[start : start + EPISODES_AT_ONCE]
        replace(db, {}, {key: _stored_document(db, key, recipe) for key in some})


def needs_merging(db: apsw.Connection) -> bool:
    """Whether so much has been added since the last full merge that another would pay."""
    merged_at = facts.get(db, "keywords_merged_at") or 0
    return bool(_newest_turn(db) > MERGE_GROWTH * merged_at + LEAST_TURNS_TO_MERGE)


def merge_some(db: apsw.Connection) -> None:
    """One short step towards an index of a single segment, which is a third quicker to search."""
    # A negative number of pages starts such a merge, and a positive one carries it on.
    pages = MERGE_PAGES if facts.get(db, "keywords_merging") else -MERGE_PAGES
    changes = db.total_changes()
    db.execute("INSERT INTO episodes_fts (episodes_fts, rank) VALUES ('merge', ?)", (pages,))
    is_done = db.total_changes() - changes < 2
    facts.put(db, "keywords_merging", not is_done)
    if is_done:
        facts.put(db, "keywords_merged_at", _newest_turn(db))


def _setting(db: apsw.Connection, session_key: int, first: int, key: int | None) -> Setting:
    title, stand_in, source, metadata = db.execute(
        """SELECT iif(title_rank > 1, title, NULL), iif(title_rank = 1, title, NULL), source,
                  (SELECT metadata FROM stored_episodes WHERE key = ?)
           FROM stored_sessions WHERE key = ?""",
        (key, session_key),
    ).get
    previous = turns.before(db, session_key, first)
    return Setting(previous, title, stand_in, source, json.loads(metadata) if metadata else {})


def _how_indexed(db: apsw.Connection, key: int) -> tuple[int | None, int]:
    how: tuple[int | None, int] = db.execute(
        "SELECT keyword_digest, keyword_recipe FROM stored_episodes WHERE key = ?", (key,)
    ).get
    return how


def _stored_document(db: apsw.Connection, key: int, recipe: Recipe) -> Document:
    session_key, span, own_turns = episodes.with_turns(db, key)
    return recipe.document(_setting(db, session_key, span.first, key), own_turns)


def _newest_turn(db: apsw.Connection) -> int:
    return int(db.execute("SELECT max(key) FROM stored_turns").get or 0)


def _ending(text: str) -> str:
    return text if len(text) <= OVERLAP_CHARACTERS else text[-OVERLAP_CHARACTERS:].split(" ", 1)[-1]
