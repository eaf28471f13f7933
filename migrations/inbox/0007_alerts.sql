-- +goose Up

-- One trouble, from when it was first raised until it is resolved. Times are Unix seconds, and zero is not yet.
CREATE TABLE alerts (
    id              {SERIAL},
    topic           TEXT   NOT NULL,
    source          TEXT   NOT NULL,
    feed            TEXT   NOT NULL,
    load_id         BIGINT NOT NULL,
    step            TEXT   NOT NULL,
    priority        TEXT   NOT NULL,
    message         TEXT   NOT NULL,
    detail          TEXT   NOT NULL,
    times           BIGINT NOT NULL,
    raised_at       BIGINT NOT NULL,
    last_at         BIGINT NOT NULL,
    acknowledged_at BIGINT NOT NULL,
    acknowledged_by TEXT   NOT NULL,
    resolved_at     BIGINT NOT NULL
);
CREATE UNIQUE INDEX alerts_open ON alerts (topic) WHERE resolved_at = 0;

-- An alert that a channel has yet to be told the end of, and when it was last told of it.
CREATE TABLE alert_routes (
    channel  TEXT   NOT NULL,
    alert_id BIGINT NOT NULL,
    told_at  BIGINT NOT NULL,
    PRIMARY KEY (channel, alert_id)
);
