"""What a page needs in order to load only what it shows."""

import apsw

from episodestore.basics.reach import KINDS, SourceKind


def projects(db: apsw.Connection, user_key: int) -> list[str]:
    rows = db.execute(
        """SELECT DISTINCT project FROM stored_sessions
           WHERE user_key = ? AND project IS NOT NULL AND id IS NOT NULL ORDER BY 1""",
        (user_key,),
    )
    return [project for (project,) in rows]


def kinds(db: apsw.Connection, user_key: int) -> list[SourceKind]:
    any_of = "SELECT 1 FROM stored_sessions WHERE user_key = ? AND kind = ? AND +id IS NOT NULL"
    return [kind for kind in KINDS if db.execute(f"{any_of} LIMIT 1", (user_key, kind)).get]
