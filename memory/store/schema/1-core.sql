-- AUTOINCREMENT throughout: a reused key could point a stale vector or pairing at someone else's chat.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO meta VALUES ('salt', randomblob(16)), ('store', lower(hex(randomblob(8)))), ('erasures', 0), ('erased', 0);

CREATE TABLE contacts (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL);

-- An account without a key is known only by its name inside the one chat where it was seen.
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    platform TEXT NOT NULL,
    key TEXT,
    name TEXT NOT NULL,
    seen_in INTEGER REFERENCES chats,
    contact_id INTEGER NOT NULL REFERENCES contacts,
    UNIQUE (platform, key),
    UNIQUE (seen_in, name)
);
CREATE INDEX accounts_by_contact ON accounts (contact_id);

CREATE TABLE chats (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    platform TEXT NOT NULL,
    key TEXT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('direct', 'group', 'owner')),
    live INTEGER NOT NULL,
    peer INTEGER REFERENCES accounts,          -- the other side of a direct chat
    paired_with INTEGER REFERENCES chats,      -- the imported group whose history a live group has
    window_after INTEGER NOT NULL DEFAULT 0,   -- the last exchange that was cleared
    UNIQUE (platform, key, live)
);
CREATE INDEX chats_by_peer ON chats (peer);

CREATE TABLE items (
    ref INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    chat_id INTEGER REFERENCES chats,
    scope TEXT NOT NULL CHECK (scope IN ('chat', 'owner', 'public')),
    author TEXT NOT NULL CHECK (author IN ('owner', 'contact', 'bot')),
    sender TEXT NOT NULL,
    source_id TEXT,
    time TEXT,                                 -- ISO 8601, with a zone only if the source gave one
    at REAL NOT NULL,                          -- the same as seconds since 1970 for ordering; 0 if undated
    text TEXT NOT NULL,
    identity BLOB,                             -- a keyed hash that tells a message from all others in its chat
    style INTEGER NOT NULL DEFAULT 0,          -- the owner wrote this to a person, so it may feed the profile
    exchange INTEGER,                          -- in a live chat: the ref of the reply's first bubble
    cleared INTEGER NOT NULL DEFAULT 0,
    indexed INTEGER NOT NULL DEFAULT 0,        -- its vector is in Chroma
    UNIQUE (chat_id, identity)
);
CREATE INDEX items_in_order ON items (chat_id, at, ref);
CREATE INDEX items_public ON items (scope) WHERE scope = 'public';
CREATE INDEX items_in_time ON items (at);
CREATE INDEX items_unindexed ON items (at) WHERE NOT indexed;
CREATE INDEX items_by_exchange ON items (chat_id, exchange) WHERE exchange IS NOT NULL;

CREATE TABLE sources (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    source INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    PRIMARY KEY (item, source)
) WITHOUT ROWID;
CREATE INDEX sources_by_source ON sources (source);

CREATE TABLE forgotten (
    chat_id INTEGER NOT NULL REFERENCES chats,
    identity BLOB NOT NULL,
    PRIMARY KEY (chat_id, identity)
) WITHOUT ROWID;
