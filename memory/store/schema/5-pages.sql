-- What a link came to. It hangs on the message that held the link, and has that message's audience.
CREATE TABLE pages (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    url TEXT NOT NULL,
    note TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (item, url)
) WITHOUT ROWID;

-- A page's words are also in what was remembered of it and in replies, so forgetting anything empties the cache.
CREATE TRIGGER pages_are_forgotten AFTER DELETE ON items BEGIN
    DELETE FROM pages;
END;
