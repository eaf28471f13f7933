-- +goose Up

-- Least and greatest bound a part's line IDs. A checked part has been compared with every part that came before it. A
-- compacted part has no load_id: its lines name their loads, whose moments lie from oldest to newest.
ALTER TABLE parts ADD COLUMN least_id    TEXT    NOT NULL DEFAULT '';
ALTER TABLE parts ADD COLUMN greatest_id TEXT    NOT NULL DEFAULT '~';
ALTER TABLE parts ADD COLUMN checked     BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE parts ADD COLUMN oldest      TEXT    NOT NULL DEFAULT '';
ALTER TABLE parts ADD COLUMN newest      TEXT    NOT NULL DEFAULT '';
ALTER TABLE parts ADD COLUMN mark        BIGINT  NOT NULL DEFAULT 0;
CREATE INDEX parts_by_id ON parts (feed, greatest_id, least_id);
CREATE INDEX parts_unchecked ON parts (feed, load_id) WHERE NOT checked;

-- How many lines each load has in the compacted parts of a day and class.
CREATE TABLE shares (
    load_id   BIGINT  NOT NULL,
    day       INTEGER NOT NULL,
    write_off BOOLEAN NOT NULL,
    feed      TEXT    NOT NULL,
    total     BIGINT  NOT NULL,
    PRIMARY KEY (load_id, day, write_off)
) {CLUSTERED};
CREATE INDEX shares_by_feed ON shares (feed, day);

-- The loads whose lines in a compacted part are void, since their files were read again.
CREATE TABLE voids (
    feed    TEXT   NOT NULL,
    path    TEXT   NOT NULL,
    load_id BIGINT NOT NULL,
    PRIMARY KEY (feed, path, load_id)
) {CLUSTERED};

-- The piles that were found to share a line ID, whether or not their loads stand. A pair has a row from each end.
CREATE TABLE clashes (
    feed       TEXT    NOT NULL,
    day        INTEGER NOT NULL,
    load_id    BIGINT  NOT NULL,
    other_feed TEXT    NOT NULL,
    other_day  INTEGER NOT NULL,
    other_load BIGINT  NOT NULL,
    PRIMARY KEY (feed, day, load_id, other_feed, other_day, other_load)
) {CLUSTERED};

-- What a load's name shares with those of the files that it replaces.
CREATE TABLE issues (
    load_id {KEY},
    feed    TEXT NOT NULL,
    issue   TEXT NOT NULL
);
CREATE INDEX issues_by_name ON issues (feed, issue);
INSERT INTO issues SELECT id, feed, CASE
    WHEN lower(file) LIKE '%.gz' THEN substr(file, 1, length(file) - 3)
    WHEN lower(file) LIKE '%.zip' THEN substr(file, 1, length(file) - 4)
    ELSE file END
FROM loads WHERE id NOT IN (SELECT load_id FROM claims);

-- Files that no manifest named when they were first seen so. Readers of earlier revisions may still need them.
CREATE TABLE strays (
    path  TEXT   PRIMARY KEY,
    since BIGINT NOT NULL
);

ALTER TABLE loads ADD COLUMN repeated BIGINT NOT NULL DEFAULT 0;
CREATE INDEX loads_undone ON loads (feed) WHERE undone;
CREATE INDEX loads_quarantining ON loads (feed) WHERE quarantined > 0;
