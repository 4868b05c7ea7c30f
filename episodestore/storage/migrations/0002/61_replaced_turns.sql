-- A topic may be named by a turn's words, so it also goes when they are replaced. Growing loses none.
CREATE TRIGGER drop_topic_with_words AFTER UPDATE OF content, name, shown ON stored_turns
WHEN NOT instr(new.content, old.content) OR new.name IS NOT old.name
  OR (new.shown IS NULL AND old.shown IS NOT NULL)
BEGIN
    DELETE FROM stored_topics
    WHERE key = (SELECT iif(first_position <= old.position, topic_key, NULL) FROM topic_members
                 WHERE session_key = old.session_key AND last_position >= old.position
                 ORDER BY last_position LIMIT 1);
END;
