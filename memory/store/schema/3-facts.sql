-- What has been done with an item: a message was reflected on, a fact was reviewed or put in doubt.
CREATE TABLE marks (
    ref INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    mark TEXT NOT NULL,
    PRIMARY KEY (ref, mark)
) WITHOUT ROWID;

-- A keyed hash of each fact ever drawn from a chat. It outlives the fact, so that a deleted one is not drawn again.
CREATE TABLE drawn (
    gist BLOB PRIMARY KEY,
    ref INTEGER REFERENCES items ON DELETE SET NULL
) WITHOUT ROWID;
CREATE INDEX drawn_by_ref ON drawn (ref);

-- An edited message is read again, and may then yield the same facts.
CREATE TRIGGER reflect_on_edit AFTER UPDATE OF text ON items BEGIN
    DELETE FROM marks WHERE ref = new.ref;
    DELETE FROM drawn WHERE ref IN (SELECT item FROM sources WHERE source = new.ref);
END;
