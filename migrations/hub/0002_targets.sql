-- +goose Up

-- The values that were sent to systems. They are inputs of the fold, which tells echoes by them.
CREATE TABLE writings (
    entity     TEXT    NOT NULL,
    record_id  BIGINT  NOT NULL,
    revision   BIGINT  NOT NULL,
    attribute  TEXT    NOT NULL,
    value      TEXT    NOT NULL,
    origins    {BLOB}  NOT NULL,
    written_at BIGINT  NOT NULL,
    known_at   BIGINT  NOT NULL,
    again      BOOLEAN NOT NULL,
    PRIMARY KEY (entity, record_id, revision, attribute)
) {CLUSTERED};

-- What each target was last told under each of its keys.
CREATE TABLE told (
    target  TEXT   NOT NULL,
    row_key TEXT   NOT NULL,
    body    {BLOB} NOT NULL,
    PRIMARY KEY (target, row_key)
) {CLUSTERED};

-- The files made for targets. Their bytes are kept under hash, and a name is never used twice.
CREATE TABLE outgoing_files (
    target       TEXT   NOT NULL,
    number       BIGINT NOT NULL,
    revision     BIGINT NOT NULL,
    made_at      BIGINT NOT NULL,
    name         TEXT   NOT NULL,
    hash         TEXT   NOT NULL,
    records      BIGINT NOT NULL,
    last_record  BIGINT NOT NULL,
    control_name TEXT   NOT NULL,
    control      TEXT   NOT NULL,
    PRIMARY KEY (target, number)
);
CREATE UNIQUE INDEX outgoing_files_by_name ON outgoing_files (target, name);
CREATE INDEX outgoing_files_by_record ON outgoing_files (last_record);
