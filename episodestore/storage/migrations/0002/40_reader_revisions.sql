-- The oldest revision of the readers that stored anything from the file: see readers/revisions.py.
ALTER TABLE stored_files ADD COLUMN revision INTEGER NOT NULL DEFAULT 1;
