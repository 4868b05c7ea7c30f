"""Add open episodes at a session's end, whole and with their keywords.

No stored episode changes, so nothing has to be read back as `stretches.changing` does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import apsw

from episodestore.storage import descriptions, episodes, keyword_index, keyword_rows, users
from episodestore.storage.descriptions import Description
from episodestore.storage.turns import StoredTurn


class NewEpisode(NamedTuple):
    turns: Sequence[StoredTurn]  # they are stored already
    description: Description


def append(
    db: apsw.Connection,
    session_key: int,
    sequence_num: int,
    new: Sequence[NewEpisode],
    *,
    described: bool,
) -> None:
    """`sequence_num` is the first one's. Unless `described`, their descriptions are rough ones."""
    if not new:
        return
    user_key = db.execute(
        "UPDATE stored_sessions SET active_at = ? WHERE key = ? RETURNING user_key",
        (max(turn.created_at for turn in new[-1].turns), session_key),
    ).get
    keys = users.new_episode_keys(db, user_key, len(new))
    documents = keyword_index.documents_of_new(db, session_key, [each.turns for each in new])
    recipe = max(keyword_index.RECIPES)
    db.executemany(
        f"""INSERT INTO stored_episodes (
                key, user_key, session_key, id, sequence_num, first_position, last_position,
                keyword_digest, keyword_recipe, described, {descriptions.COLUMNS})
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, {descriptions.PLACES})""",
        [
            (
                *(key, user_key, session_key, episodes.new_id(), sequence_num + number),
                *(own[0].position, own[-1].position, document.digest, recipe, described),
                *descriptions.values_of(own, description),
            )
            for number, (key, document, (own, description)) in enumerate(
                zip(keys, documents, new, strict=True)
            )
        ],
    )
    added = dict(zip(keys, documents, strict=True))
    keyword_rows.replace(db, {}, keyword_index.rows_of(added, recipe))
