-- Who may talk in each live chat, and how it is answered.
CREATE TABLE doors (
    chat_id INTEGER PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
    parent INTEGER REFERENCES chats,           -- the channel or group that a thread or topic is in
    access TEXT NOT NULL DEFAULT 'new' CHECK (access IN ('new', 'asked', 'allowed', 'blocked')),
    mode TEXT CHECK (mode IN ('auto', 'approve', 'off')),
    paused INTEGER NOT NULL DEFAULT 0,
    quiet_until REAL NOT NULL DEFAULT 0,
    via TEXT NOT NULL DEFAULT '',              -- the connection to the owner's account, in a Business chat
    last_message INTEGER NOT NULL DEFAULT 0    -- the platform's id of the newest message that was seen
);

CREATE TABLE introduced (
    chat_id INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    sender TEXT NOT NULL,
    PRIMARY KEY (chat_id, sender)
) WITHOUT ROWID;

-- Every message that came from a platform. Those with a state are the queue.
CREATE TABLE heard (
    ref INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    chat_id INTEGER NOT NULL REFERENCES chats,
    message_id TEXT NOT NULL,
    sender TEXT NOT NULL,                      -- the platform's user id
    state TEXT CHECK (state IN ('waiting', 'sending')),
    extras TEXT                                -- JSON: its quote and its files, kept until it is answered
);
CREATE INDEX heard_by_message ON heard (message_id);
CREATE INDEX heard_waiting ON heard (chat_id) WHERE state IS NOT NULL;

CREATE TABLE held (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id INTEGER NOT NULL REFERENCES chats,
    reason TEXT NOT NULL,
    bubbles TEXT NOT NULL,                     -- JSON
    trace TEXT NOT NULL,
    reply_to TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'new' CHECK (state IN ('new', 'shown', 'sending'))
);

CREATE TABLE held_sources (
    held_id INTEGER NOT NULL REFERENCES held ON DELETE CASCADE,
    source INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    in_turn INTEGER NOT NULL,
    PRIMARY KEY (held_id, source)
) WITHOUT ROWID;
CREATE INDEX held_by_source ON held_sources (source);

-- A held reply may repeat anything that it was made from, so it goes when any of that goes.
CREATE TRIGGER held_loses_source AFTER DELETE ON held_sources BEGIN
    DELETE FROM held WHERE id = old.held_id;
END;

-- Why each chat's latest reply came out as it did. It goes with the reply, which goes with its sources.
CREATE TABLE traces (
    chat_id INTEGER PRIMARY KEY REFERENCES chats,
    ref INTEGER NOT NULL UNIQUE REFERENCES items ON DELETE CASCADE,
    trace TEXT NOT NULL
);
