-- +goose Up

-- How far each subscriber has been sent. Turn grows with each write of place, so that no writer undoes another's.
CREATE TABLE subscribers (
    name   TEXT    PRIMARY KEY,
    paused BOOLEAN NOT NULL,
    turn   BIGINT  NOT NULL,
    place  TEXT    NOT NULL
);
