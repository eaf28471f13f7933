-- +goose Up

-- Finds the loads of a date, and those before a load.
CREATE INDEX loads_by_time ON loads (feed, source_time);
