-- An export without a chat id finds its earlier self by the messages that they share.
CREATE INDEX items_by_identity ON items (identity) WHERE identity IS NOT NULL;
CREATE INDEX forgotten_by_identity ON forgotten (identity);

-- The names and ids under which the owner has appeared in exports.
CREATE TABLE owner_names (
    platform TEXT NOT NULL,
    key TEXT NOT NULL,                         -- empty where the platform gives none
    name TEXT NOT NULL,
    PRIMARY KEY (platform, key, name)
) WITHOUT ROWID;
