-- +goose Up

-- A delivery whose bytes are safe in the blob store. Its ID is the load's ID.
CREATE TABLE receipts (
    id          {SERIAL},
    feed        TEXT   NOT NULL,
    file        TEXT   NOT NULL,
    source_time BIGINT NOT NULL,
    sequence    BIGINT NOT NULL,
    hash        TEXT   NOT NULL,
    size        BIGINT NOT NULL,
    control     TEXT   NOT NULL,
    sender      TEXT   NOT NULL,
    received_at BIGINT NOT NULL,
    status      TEXT   NOT NULL,
    cause       TEXT   NOT NULL,
    sealed_cause {BLOB},
    request     TEXT   NOT NULL,
    upsert      TEXT,
    UNIQUE (feed, source_time, hash, request)
);
CREATE UNIQUE INDEX receipts_by_request ON receipts (request) WHERE request <> '';
CREATE INDEX receipts_by_status ON receipts (status, id);

-- Its one row tells the secret with which the hub tokenises from any other.
CREATE TABLE secret (fingerprint TEXT NOT NULL);
INSERT INTO secret (fingerprint) VALUES ('');

-- What a steward asked for.
CREATE TABLE acts (
    id       {SERIAL},
    kind     TEXT   NOT NULL,
    entity   TEXT   NOT NULL,
    request  TEXT   NOT NULL,
    reason   TEXT   NOT NULL,
    actor    TEXT   NOT NULL,
    made_at  BIGINT NOT NULL,
    reviewer TEXT   NOT NULL,
    status   TEXT   NOT NULL,
    cause    TEXT   NOT NULL
);
CREATE INDEX acts_by_status ON acts (status, id);

CREATE TABLE tokens (
    name       TEXT   PRIMARY KEY,
    hash       TEXT   NOT NULL UNIQUE,
    claims     TEXT   NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL
);

-- Who changed, downloaded or was denied what. Each hash covers its entry and the hash before.
CREATE TABLE audit_entries (
    id      {KEY},
    made_at BIGINT NOT NULL,
    subject TEXT   NOT NULL,
    via     TEXT   NOT NULL,
    event   TEXT   NOT NULL,
    object  TEXT   NOT NULL,
    detail  TEXT   NOT NULL,
    hash    TEXT   NOT NULL
);

-- The last entry. Its one row is locked by whoever appends.
CREATE TABLE audit_head (
    id   BIGINT NOT NULL,
    hash TEXT   NOT NULL
);
INSERT INTO audit_head (id, hash) VALUES (0, '');
