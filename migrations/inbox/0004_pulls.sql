-- +goose Up

-- How far each pull has come, and how its last run went.
CREATE TABLE pulls (
    name       TEXT   PRIMARY KEY,
    state      {BLOB},
    position   TEXT   NOT NULL DEFAULT '',
    started_at BIGINT NOT NULL DEFAULT 0,
    ended_at   BIGINT NOT NULL DEFAULT 0,
    last_load  BIGINT NOT NULL DEFAULT 0,
    waiting    TEXT,
    troubles   TEXT
);

-- A file that a pull has fetched, for as long as it lies in its place or waits to be decrypted.
CREATE TABLE pulled_files (
    pull      TEXT   NOT NULL,
    name      TEXT   NOT NULL,
    parts     TEXT   NOT NULL,
    modified  BIGINT NOT NULL,
    kept      TEXT   NOT NULL,
    control   {BLOB},
    signature {BLOB},
    load_id   BIGINT NOT NULL,
    refusal   TEXT   NOT NULL,
    PRIMARY KEY (pull, name)
);
