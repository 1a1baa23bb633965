-- Version 1. docs/database.md describes it.

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    settings BLOB NOT NULL
) STRICT;

CREATE TABLE entries (
    memory INTEGER NOT NULL,
    id INTEGER NOT NULL,
    serial INTEGER NOT NULL,
    head TEXT NOT NULL,
    relation TEXT NOT NULL,
    tail TEXT NOT NULL,
    source INTEGER,
    standing TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    at INTEGER,
    until INTEGER,
    since INTEGER,
    importance REAL NOT NULL,
    novelty REAL,
    companions BLOB,
    time_added INTEGER NOT NULL,
    last_accessed INTEGER NOT NULL,
    num_recalled INTEGER NOT NULL,
    times_asked INTEGER NOT NULL,
    PRIMARY KEY (memory, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL
) STRICT;

CREATE TABLE changes (
    memory INTEGER NOT NULL,
    version INTEGER NOT NULL,
    piece INTEGER NOT NULL,
    record BLOB NOT NULL,
    PRIMARY KEY (memory, version, piece)
) STRICT, WITHOUT ROWID;

CREATE TABLE learning (
    memory INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    snapshot BLOB NOT NULL
) STRICT;

CREATE VIEW facts AS
SELECT
    memories.name AS memory, entries.id, head, relation, tail,
    (standing IN ('many', 'held') OR standing = 'plain' AND serial = max(serial) FILTER (WHERE standing IN ('plain', 'held', 'outdated'))
        OVER (PARTITION BY entries.memory, head, relation))
        AND (until IS NULL OR until > strftime('%s', 'now') * 1000000) AS current,
    pinned,
    datetime(at / 1000000, 'unixepoch') AS at,
    datetime(until / 1000000, 'unixepoch') AS until,
    sources.text AS source, num_recalled
FROM entries
JOIN memories ON memories.id = entries.memory
LEFT JOIN sources ON sources.id = entries.source;
