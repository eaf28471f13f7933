-- +goose Up

-- How far each target has been served, and what its last run found.
CREATE TABLE target_states (
    target        TEXT    PRIMARY KEY,
    sent          BIGINT  NOT NULL,
    sent_at       BIGINT  NOT NULL,
    version       BIGINT  NOT NULL,
    configuration BIGINT  NOT NULL,
    checked_at    BIGINT  NOT NULL,
    keyless       BIGINT  NOT NULL,
    unwritten     BIGINT  NOT NULL,
    problems      TEXT,
    failure       TEXT    NOT NULL
);
