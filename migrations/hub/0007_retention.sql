-- +goose Up

-- Of the versions up to horizon_version, which is the last of the revision horizon, only those that are still needed remain.
ALTER TABLE head ADD COLUMN horizon         BIGINT NOT NULL DEFAULT 0;
ALTER TABLE head ADD COLUMN horizon_version BIGINT NOT NULL DEFAULT 0;
-- When the hub was last put back to an earlier state, in Unix milliseconds. Numbers that others keep go on from it.
ALTER TABLE head ADD COLUMN restored        BIGINT NOT NULL DEFAULT 0;

-- The last file that an operator said a target had, when the hub was last restored.
CREATE TABLE last_files (
    target TEXT   PRIMARY KEY,
    number BIGINT NOT NULL
);
