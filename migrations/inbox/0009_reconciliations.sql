-- +goose Up

-- Each file that a step of a reconciliation writes. It is listed before it is written, so that none is left behind.
CREATE TABLE reconciliation_steps (
    path           TEXT   PRIMARY KEY,
    reconciliation TEXT   NOT NULL,
    day            BIGINT NOT NULL,
    name           TEXT   NOT NULL,
    inputs         TEXT   NOT NULL,
    output         TEXT   NOT NULL,
    status         TEXT   NOT NULL,
    changed_at     BIGINT NOT NULL
);
CREATE INDEX reconciliation_steps_by_day ON reconciliation_steps (reconciliation, day);

-- The results that readers get.
CREATE TABLE reconciled_days (
    reconciliation TEXT   NOT NULL,
    day            BIGINT NOT NULL,
    rules          TEXT   NOT NULL,
    inputs         TEXT   NOT NULL,
    revision       BIGINT NOT NULL,
    finished_at    BIGINT NOT NULL,
    findings       TEXT   NOT NULL,
    rest           TEXT   NOT NULL,
    totals         TEXT   NOT NULL,
    PRIMARY KEY (reconciliation, day)
);

-- A notice stands while it is a correction that no later one has replaced or withdrawn. Its key is bytes, so that both
-- databases order keys as the ledger does.
CREATE TABLE notices (
    id             {KEY},
    reconciliation TEXT    NOT NULL,
    day            BIGINT  NOT NULL,
    payment        {BLOB}  NOT NULL,
    withdrawn      BOOLEAN NOT NULL,
    stands         BOOLEAN NOT NULL,
    revision       BIGINT  NOT NULL,
    made_at        BIGINT  NOT NULL,
    correction     TEXT    NOT NULL
);
CREATE INDEX notices_that_stand ON notices (reconciliation, day, payment) WHERE stands;

-- The one row stays locked until its notices commit, so that they show in order.
CREATE TABLE notice_head (id BIGINT NOT NULL);
INSERT INTO notice_head VALUES (0);
