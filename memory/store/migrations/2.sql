-- By a keyed hash of its text and its time, a forgotten message is known in an export with another clock.
ALTER TABLE forgotten ADD COLUMN words BLOB;
ALTER TABLE forgotten ADD COLUMN time TEXT;
ALTER TABLE forgotten ADD COLUMN at REAL;
CREATE INDEX forgotten_by_words ON forgotten (words);

-- What stands in for a name that held a forgotten phrase, by a keyed hash of that name.
CREATE TABLE redactions (digest BLOB PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;

-- Erased items whose vectors may still be in Chroma.
CREATE TABLE erased_vectors (ref INTEGER PRIMARY KEY);

-- Counts the times that the style profile lost a source. A profile of an earlier count is not used.
INSERT INTO meta VALUES ('style erasures', 0);

-- Someone in the chat was in distress, and the owner has not looked since.
ALTER TABLE doors ADD COLUMN distress INTEGER NOT NULL DEFAULT 0;

-- What the bots have still to say, so that a crash loses none of it.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER REFERENCES chats ON DELETE CASCADE,   -- the chat that it is about
    to_owner INTEGER NOT NULL,                            -- otherwise it goes to that chat
    platform TEXT NOT NULL,
    text TEXT NOT NULL,
    quote TEXT NOT NULL,                                  -- others' words, which any forgetting takes away
    buttons TEXT NOT NULL                                 -- JSON
);

CREATE INDEX marks_by_mark ON marks (mark);
