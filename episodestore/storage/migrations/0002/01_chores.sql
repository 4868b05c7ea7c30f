-- What a migration has left to be derived again for every episode: see storage/chores.py.
CREATE TABLE chores (
    name     TEXT PRIMARY KEY,
    next_key INTEGER NOT NULL DEFAULT 9223372036854775807  -- the episodes above it are done
) STRICT, WITHOUT ROWID;

-- Which of keyword_index.RECIPES made the episode's row in episodes_fts.
ALTER TABLE stored_episodes ADD COLUMN keyword_recipe INTEGER NOT NULL DEFAULT 1;
