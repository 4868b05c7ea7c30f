-- Descriptions now tell a request and its outcome, every session has a title, and titles and the
-- names of files are indexed.
INSERT OR REPLACE INTO chores (name) VALUES ('describe'), ('entitle'), ('index_words');
