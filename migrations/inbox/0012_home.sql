-- +goose Up

-- Where the hub's blobs are: a bucket's URL or 'folder', and blank until that is settled. The blob 'home' there holds the mark.
CREATE TABLE home (
    place TEXT NOT NULL,
    mark  TEXT NOT NULL
);
INSERT INTO home (place, mark) VALUES ('', '');
