-- What agents' hooks have told us. None of it is a conversation's words.

CREATE TABLE hooked_transcripts (
    user_key   INTEGER NOT NULL REFERENCES stored_users,
    path       TEXT NOT NULL,
    session_id TEXT,              -- as the agent calls it
    folder     TEXT,              -- where the agent works
    heard_at   INTEGER NOT NULL,  -- the latest hook
    ended      INTEGER NOT NULL,  -- that hook was the session's end
    due        INTEGER NOT NULL,  -- it is to be read, and read again while it may still lag
    seen       TEXT,              -- its size and time when it was last read since that hook
    PRIMARY KEY (user_key, path)
) STRICT;
CREATE INDEX due_transcripts ON hooked_transcripts (heard_at) WHERE due;

-- A hook prints nothing, so its failures wait here for `check`.
CREATE TABLE hook_faults (
    user_key  INTEGER NOT NULL,  -- 0, with an empty path, where the hook got as far as neither
    path      TEXT NOT NULL,
    cause     TEXT NOT NULL,
    failed_at INTEGER NOT NULL,
    PRIMARY KEY (user_key, path)
) STRICT;

-- The places of checkpoint records, which no transcript holds. A place outlives a forgotten turn.
CREATE TABLE checkpoint_turns (
    session_key INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    PRIMARY KEY (session_key, position)
) STRICT, WITHOUT ROWID;

-- A trigger, so that the records of a restored export are known too.
CREATE TRIGGER place_checkpoint AFTER INSERT ON stored_turns
WHEN new.role = 'system' AND new.message_id GLOB 'episodestore-checkpoint-*' BEGIN
    INSERT OR IGNORE INTO checkpoint_turns VALUES (new.session_key, new.position);
END;
CREATE TRIGGER drop_checkpoint_places AFTER DELETE ON stored_sessions BEGIN
    DELETE FROM checkpoint_turns WHERE session_key = old.key;
END;

CREATE TRIGGER unhook_forgotten_session AFTER UPDATE OF id ON stored_sessions
WHEN new.id IS NULL BEGIN
    DELETE FROM hooked_transcripts
    WHERE user_key = old.user_key AND (session_id = old.id OR path = old.source);
END;
CREATE TRIGGER unhook_forgotten_user AFTER UPDATE OF id ON stored_users WHEN new.id IS NULL BEGIN
    DELETE FROM hooked_transcripts WHERE user_key = old.key;
END;
CREATE TRIGGER drop_hook_fault AFTER DELETE ON hooked_transcripts BEGIN
    DELETE FROM hook_faults WHERE user_key = old.user_key AND path = old.path;
END;
