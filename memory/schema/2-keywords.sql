CREATE VIRTUAL TABLE keywords USING fts5 (text, content='', tokenize='porter unicode61 remove_diacritics 2');

CREATE TRIGGER keywords_insert AFTER INSERT ON items BEGIN
    INSERT INTO keywords (rowid, text) VALUES (new.ref, new.text);
END;
CREATE TRIGGER keywords_delete AFTER DELETE ON items BEGIN
    INSERT INTO keywords (keywords, rowid, text) VALUES ('delete', old.ref, old.text);
END;
