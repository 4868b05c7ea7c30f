-- A large user's episodes again, in arrays that a search reads whole: see storage/packs/.
-- All of this is derived.
CREATE TABLE packs (
    key       INTEGER PRIMARY KEY,
    stamp     INTEGER NOT NULL DEFAULT (random()),  -- a key is used again, and a stamp is not
    first_key INTEGER NOT NULL UNIQUE,  -- of the episodes' keys
    last_key  INTEGER NOT NULL UNIQUE,
    episodes  BLOB NOT NULL,
    bits      BLOB NOT NULL
) STRICT;

CREATE TABLE pack_postings (
    key      INTEGER PRIMARY KEY,  -- the pack's key << 40 | a digest of a word or a facet
    postings BLOB NOT NULL
) STRICT;

CREATE TRIGGER drop_pack_postings AFTER DELETE ON packs BEGIN
    DELETE FROM pack_postings WHERE key BETWEEN old.key << 40 AND (old.key + 1 << 40) - 1;
END;

-- A row for each episode in a pack.
CREATE TABLE sketches (key INTEGER PRIMARY KEY, bits BLOB NOT NULL) STRICT;

-- The episodes that have changed or gone since they were packed.
CREATE TABLE outdated_in_packs (key INTEGER PRIMARY KEY) STRICT;

CREATE TRIGGER outdate_changed_episode AFTER INSERT ON stored_changes BEGIN
    INSERT OR IGNORE INTO outdated_in_packs
    SELECT key FROM stored_episodes e WHERE id = new.episode_id AND e.key >= (
        SELECT first_key FROM packs WHERE last_key >= e.key ORDER BY last_key LIMIT 1);
END;

-- The feed does not tell of these.
CREATE TRIGGER outdate_described_episode
AFTER UPDATE OF keywords, mentions, earliest_at, latest_at ON stored_episodes
WHEN new.key >= (SELECT first_key FROM packs WHERE last_key >= new.key ORDER BY last_key LIMIT 1)
 AND (new.keywords, new.mentions, new.earliest_at, new.latest_at)
     IS NOT (old.keywords, old.mentions, old.earliest_at, old.latest_at)
BEGIN
    INSERT OR IGNORE INTO outdated_in_packs VALUES (new.key);
END;

CREATE INDEX users_by_size ON stored_users (episode_count);
