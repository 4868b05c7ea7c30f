"""What must hold between the plain tables, how to find a breach, and how to mend it.

Our own writes never break these rules. A shell can, since it has foreign keys off and knows
nothing of digests.
"""

from typing import NamedTuple

import apsw

from episodestore.storage.digests import digest


class Rule(NamedTuple):
    breach: str
    table: str
    condition: str
    assignment: str | None = None  # with none, the rows are deleted
    leaves_orphans: bool = False  # so it can commit only with the rules that follow it

    def count(self, db: apsw.Connection) -> int:
        return int(db.execute(f"SELECT count(*) FROM {self.table} WHERE {self.condition}").get)

    def mend(self, db: apsw.Connection) -> None:
        change = f"UPDATE {self.table} SET {self.assignment}" if self.assignment else None
        db.execute(f"{change or f'DELETE FROM {self.table}'} WHERE {self.condition}")


NO_USER = "user_key NOT IN (SELECT key FROM stored_users)"
NO_SESSION = "session_key NOT IN (SELECT key FROM stored_sessions)"
NO_TURN = """NOT EXISTS (SELECT 1 FROM stored_turns t
                         WHERE t.session_key = {0}.session_key AND t.position = {0}.position)"""
NO_MODEL = "NOT EXISTS (SELECT 1 FROM facts WHERE name = 'model')"
USUAL_LENGTH = "(SELECT length(vector) FROM turn_vectors GROUP BY 1 ORDER BY count(*) DESC LIMIT 1)"
TURN_DIGEST = "digest(role, name, content)"
EDITED = f"SELECT session_key, position FROM stored_turns WHERE digest != {TURN_DIGEST}"
OWN_TURNS = """SELECT 1 FROM stored_turns t WHERE t.session_key = stored_episodes.session_key
               AND t.position BETWEEN first_position AND last_position"""
NEXT_START = """(SELECT min(first_position) FROM stored_episodes e
                 WHERE e.session_key = stored_episodes.session_key AND e.key != stored_episodes.key
                   AND e.first_position >= stored_episodes.first_position)"""
END = "(SELECT max(position) + 1 FROM stored_turns WHERE session_key = stored_sessions.key)"
EPISODE_COUNT = "(SELECT count(*) FROM stored_episodes WHERE user_key = stored_users.key)"
NO_OBJECT = "iif(json_valid(metadata), json_type(metadata), '') != 'object'"
WRAPPED = "metadata = json_object('value', metadata)"

# In the order of mending: each may leave work for a later one.
RULES = (
    Rule("sessions of a deleted user", "stored_sessions", NO_USER, leaves_orphans=True),
    Rule("files of a deleted user", "stored_files", NO_USER),
    Rule("pictures of a deleted user", "pictures", NO_USER, leaves_orphans=True),
    Rule("turns of a deleted session", "stored_turns", NO_SESSION),
    Rule("forgotten turns of a deleted session", "forgotten_turns", NO_SESSION),
    Rule(
        "links from a deleted turn to a picture", "turn_pictures", NO_TURN.format("turn_pictures")
    ),
    Rule(
        "links to a deleted picture",
        "turn_pictures",
        "picture_key NOT IN (SELECT key FROM pictures)",
    ),
    Rule("metadata of a deleted turn", "turn_extras", NO_TURN.format("turn_extras")),
    Rule("turns whose metadata is no JSON object", "turn_extras", NO_OBJECT, WRAPPED),
    Rule("vectors of a deleted turn", "turn_vectors", NO_TURN.format("turn_vectors")),
    Rule("vectors of an unknown model", "turn_vectors", NO_MODEL),
    Rule("vectors of a wrong length", "turn_vectors", f"length(vector) != {USUAL_LENGTH}"),
    Rule("vectors of an edited turn", "turn_vectors", f"(session_key, position) IN ({EDITED})"),
    Rule("edited turns", "stored_turns", f"digest != {TURN_DIGEST}", f"digest = {TURN_DIGEST}"),
    Rule(
        "episodes that overlap",
        "stored_episodes",
        f"last_position >= {NEXT_START} AND last_position >= first_position",
        f"last_position = {NEXT_START} - 1",
    ),
    Rule("episodes with no turns", "stored_episodes", f"NOT EXISTS ({OWN_TURNS})"),
    Rule("episodes whose metadata is no JSON object", "stored_episodes", NO_OBJECT, WRAPPED),
    Rule("sessions whose metadata is no JSON object", "stored_sessions", NO_OBJECT, WRAPPED),
    Rule(
        "sessions with turns past their end",
        "stored_sessions",
        f"next_position < {END}",
        f"next_position = {END}",
    ),
    Rule(
        "users with a wrong count of episodes",
        "stored_users",
        f"episode_count != {EPISODE_COUNT}",
        f"episode_count = {EPISODE_COUNT}",
    ),
)


def add_functions(db: apsw.Connection) -> None:
    """Call before a rule is used on this connection."""
    db.create_scalar_function("digest", digest, 3, deterministic=True)  # type: ignore[arg-type]


def turns_in_no_episode(db: apsw.Connection) -> list[tuple[int, int]]:
    """The session's key and the position of each, in order."""
    rows = db.execute(
        """SELECT session_key, position FROM stored_turns t
           WHERE position > coalesce((SELECT last_position FROM stored_episodes
                                      WHERE session_key = t.session_key
                                        AND first_position <= t.position
                                      ORDER BY first_position DESC LIMIT 1), -1)
           ORDER BY session_key, position"""
    )
    return list(rows)
