"""For a migration's steps: change a table in a way that ALTER TABLE cannot."""

import apsw


def rebuild(db: apsw.Connection, table: str, create: str, **computed: str) -> None:
    """Replace the table by the one that `create` makes under the same name.

    A column keeps its values, unless `computed` gives an expression over the old row for it. The
    table's indexes, triggers and AUTOINCREMENT counter stay, as does all that refers to it. Drop
    beforehand whatever names a column that goes.
    """
    attached = db.execute(
        """SELECT sql FROM main.sqlite_schema
           WHERE tbl_name = ?1 AND type IN ('index', 'trigger') AND sql IS NOT NULL
           UNION ALL
           SELECT replace(sql, 'CREATE TRIGGER', 'CREATE TEMP TRIGGER') FROM temp.sqlite_schema
           WHERE tbl_name = ?1""",
        (table,),
    ).fetchall()
    db.pragma("legacy_alter_table", True)  # or views, triggers and references would follow it
    db.execute(f"ALTER TABLE {table} RENAME TO outgoing")
    db.pragma("legacy_alter_table", False)
    db.execute(create)
    old = _columns(db, "outgoing")
    values = {name: f'"{name}"' for name in _columns(db, table) if name in old} | computed
    db.execute("UPDATE sqlite_sequence SET name = ? WHERE name = 'outgoing'", (table,))
    db.execute(
        f"""INSERT INTO {table} ("{'", "'.join(values)}")
            SELECT {", ".join(values.values())} FROM outgoing"""
    )
    db.execute("DROP TABLE outgoing")
    for (statement,) in attached:
        db.execute(str(statement))


def _columns(db: apsw.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
