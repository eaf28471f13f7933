-- +goose Up

-- The deliveries whose bytes retention has given up. One that is lying has yet to be taken out of the blob store.
CREATE TABLE dropped_files (
    hash  TEXT    PRIMARY KEY,
    lying BOOLEAN NOT NULL
) {CLUSTERED};
CREATE INDEX dropped_files_lying ON dropped_files (hash) WHERE lying;
