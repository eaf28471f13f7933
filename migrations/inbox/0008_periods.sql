-- +goose Up

-- A request to close a month. Once it is approved, the closing has its ID.
CREATE TABLE close_requests (
    id       {SERIAL},
    bottler  TEXT    NOT NULL,
    month    INTEGER NOT NULL,
    terms    TEXT    NOT NULL,
    figures  TEXT    NOT NULL,
    status   TEXT    NOT NULL,
    reviewer TEXT    NOT NULL,
    cause    TEXT    NOT NULL
);

-- What was found when each closed month was last valued again, and under month 0 the state of the hub for which all
-- that holds. It only saves work: with the table emptied, reports give the same figures.
CREATE TABLE month_reviews (
    month   INTEGER PRIMARY KEY,
    body    {BLOB}  NOT NULL,
    pending {BLOB}
);

-- A workbook that is built in the background, and kept.
CREATE TABLE workbooks (
    id       {SERIAL},
    request  TEXT   NOT NULL,
    asked_by TEXT   NOT NULL,
    asked_at BIGINT NOT NULL,
    claims   TEXT   NOT NULL,
    owner    BOOLEAN NOT NULL,
    sight    TEXT   NOT NULL,
    status   TEXT   NOT NULL,
    percent  INTEGER NOT NULL,
    cause    TEXT   NOT NULL,
    revision BIGINT NOT NULL,
    path     TEXT   NOT NULL,
    size     BIGINT NOT NULL,
    hash     TEXT   NOT NULL
);
CREATE INDEX workbooks_by_sight ON workbooks (sight, id);
