-- +goose Up

-- One bottler's close of one month. A row is never updated or deleted, and neither are the Parquet files that it names.
CREATE TABLE closings (
    id       {KEY},
    bottler  TEXT    NOT NULL,
    month    INTEGER NOT NULL,
    files    TEXT    NOT NULL,
    terms    TEXT    NOT NULL,
    basis    TEXT    NOT NULL,
    journal  TEXT,
    UNIQUE (bottler, month)
);
