-- +goose Up

-- Who is signed in to the console. A session rests on a hub token, given by its hash, or on a provider's ID token.
CREATE TABLE sessions (
    hash       TEXT   PRIMARY KEY,
    token      TEXT   NOT NULL,
    provider   TEXT   NOT NULL,
    issuer     TEXT   NOT NULL,
    payload    TEXT   NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
