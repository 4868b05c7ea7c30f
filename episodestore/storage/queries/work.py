"""What a digest needs to know of an episode, beyond its record."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import apsw

from episodestore.basics.reach import Reach, SourceKind
from episodestore.storage import reaching

IS_CHECKPOINT = """EXISTS (SELECT 1 FROM checkpoint_turns
                           WHERE session_key = {0}.session_key AND position = {0}.first_position)"""


class Standing(NamedTuple):
    kind: SourceKind
    llm_summary: str | None
    is_checkpoint: bool
    is_last: bool  # in its session, but for checkpoints


class Call(NamedTuple):
    episode_key: int
    at: int
    text: str


def standing(db: apsw.Connection, key: int) -> Standing:
    row = db.execute(
        f"""SELECT s.kind, e.llm_summary, {IS_CHECKPOINT.format("e")}, NOT EXISTS (
                SELECT 1 FROM stored_episodes later
                WHERE later.session_key = s.key AND later.first_position > e.first_position
                  AND NOT {IS_CHECKPOINT.format("later")})
            FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
            WHERE e.key = ?""",
        (key,),
    ).get
    return Standing(*row)


def latest_checkpoint(db: apsw.Connection, user_key: int, project: str, reach: Reach) -> int | None:
    """An episode's key."""
    key: int | None = db.execute(
        f"""SELECT e.key FROM checkpoint_turns c
            CROSS JOIN stored_sessions s ON s.key = c.session_key
            CROSS JOIN stored_episodes e
                    ON e.session_key = c.session_key AND e.first_position = c.position
            WHERE s.user_key = :user AND s.project = :project AND {reaching.WITHIN}
            ORDER BY e.created_at DESC, e.key DESC LIMIT 1""",
        {"user": user_key, "project": project, **reaching.values(reach)},
    ).get
    return key


def calls_naming(db: apsw.Connection, episode_keys: Sequence[int], text: str) -> list[Call]:
    """The tool turns of these episodes that hold the text, the newest first."""
    rows = db.execute(
        """SELECT e.key, t.created_at, t.content FROM json_each(?) wanted
           CROSS JOIN stored_episodes e ON e.key = wanted.value
           CROSS JOIN stored_turns t ON t.session_key = e.session_key
                  AND t.position BETWEEN e.first_position AND e.last_position
           WHERE t.role = 'tool' AND instr(t.content, ?)
           ORDER BY t.created_at DESC, t.key DESC""",
        (json.dumps(episode_keys), text),
    )
    return [Call(*row) for row in rows]
