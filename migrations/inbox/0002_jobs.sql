-- +goose Up

-- When each recurring job was last started, so that one that fell due while no hub ran is made up for.
CREATE TABLE schedules (
    name       TEXT   PRIMARY KEY,
    started_at BIGINT NOT NULL
);
