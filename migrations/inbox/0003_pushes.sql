-- +goose Up

-- A pushed delivery came by itself over HTTP. An awaited one is left for a while to the command that sent it.
ALTER TABLE receipts ADD COLUMN pushed BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE receipts ADD COLUMN awaited BOOLEAN NOT NULL DEFAULT FALSE;
-- The step at which a pending delivery last failed, and how often it has.
ALTER TABLE receipts ADD COLUMN step TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
CREATE INDEX receipts_pending ON receipts (feed, id) WHERE status = 'pending';

-- The bytes of small pushes, which commit with their receipts. The name is the key that they would have as blobs.
CREATE TABLE small_files (
    name TEXT   PRIMARY KEY,
    body {BLOB} NOT NULL
);

-- Every IDoc that came through the port. One is open until its sender has been told how it ended.
CREATE TABLE idocs (
    sender  TEXT    NOT NULL,
    client  TEXT    NOT NULL,
    number  TEXT    NOT NULL,
    digest  {BLOB}  NOT NULL,
    message TEXT    NOT NULL,
    feed    TEXT    NOT NULL,
    load_id BIGINT  NOT NULL,
    ordinal INTEGER NOT NULL,
    told    TEXT    NOT NULL,
    open    BOOLEAN NOT NULL,
    PRIMARY KEY (sender, client, number)
) {CLUSTERED};
CREATE INDEX idocs_open ON idocs (feed, load_id, ordinal) WHERE open;
