-- A large import gives its episodes a rough topic and summary, and the pending step describes them.
ALTER TABLE stored_episodes ADD COLUMN described INTEGER NOT NULL DEFAULT 1;
CREATE INDEX undescribed_episodes ON stored_episodes (session_key) WHERE NOT described;
