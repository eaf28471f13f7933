-- +goose Up

-- Dates are YYYYMMDD and times are Unix seconds. Zero stands for none.

-- The one row that the applier keeps locked until it commits, so revisions and IDs are handed out in order.
CREATE TABLE head (
    id            INTEGER PRIMARY KEY,
    revision      BIGINT NOT NULL,
    configuration BIGINT NOT NULL,
    last_record   BIGINT NOT NULL,
    last_golden   BIGINT NOT NULL,
    last_version  BIGINT NOT NULL,
    last_serial   BIGINT NOT NULL
);
INSERT INTO head VALUES (1, 0, 0, 0, 0, 0, 0);

-- A configuration's ID is the revision that adopted it.
CREATE TABLE configurations (
    id          {KEY},
    fingerprint TEXT    NOT NULL,
    engine      INTEGER NOT NULL,
    bundle      TEXT    NOT NULL
);

CREATE TABLE revisions (
    id            {KEY},
    committed_at  BIGINT NOT NULL,
    configuration BIGINT NOT NULL,
    last_version  BIGINT NOT NULL,
    cause         TEXT   NOT NULL,
    loads         TEXT,
    act_id        BIGINT NOT NULL,
    actor         TEXT   NOT NULL,
    reason        TEXT   NOT NULL
);
CREATE INDEX revisions_by_time ON revisions (committed_at, id);
CREATE UNIQUE INDEX revisions_by_act ON revisions (act_id) WHERE act_id <> 0;

CREATE TABLE loads (
    id          {KEY},
    feed        TEXT    NOT NULL,
    file        TEXT    NOT NULL,
    source_time BIGINT  NOT NULL,
    sequence    BIGINT  NOT NULL,
    hash        TEXT    NOT NULL,
    revision    BIGINT  NOT NULL,
    undone      BOOLEAN NOT NULL,
    control     BIGINT  NOT NULL,
    records     BIGINT  NOT NULL,
    total       BIGINT  NOT NULL,
    applied     BIGINT  NOT NULL,
    unchanged   BIGINT  NOT NULL,
    skipped     BIGINT  NOT NULL,
    quarantined BIGINT  NOT NULL,
    retired     BIGINT  NOT NULL
);
CREATE INDEX loads_by_feed ON loads (feed, id);

-- Which records a load named. Notable ones are read for every fold: snapshots, undone loads and those that repeat.
CREATE TABLE claims (
    load_id  {KEY},
    entity   TEXT    NOT NULL,
    notable  BOOLEAN NOT NULL,
    serial   BIGINT  NOT NULL,
    complete BOOLEAN NOT NULL,
    scopes   TEXT    NOT NULL,
    asserted {BLOB}  NOT NULL,
    repeated {BLOB}  NOT NULL
);
CREATE INDEX claims_notable ON claims (entity) WHERE notable;

CREATE TABLE quarantine (
    load_id   BIGINT  NOT NULL,
    ordinal   BIGINT  NOT NULL,
    place     TEXT    NOT NULL,
    row_key   TEXT    NOT NULL,
    row_date  INTEGER NOT NULL,
    field     TEXT    NOT NULL,
    cause     TEXT    NOT NULL,
    signature TEXT    NOT NULL,
    raw       {BLOB},
    PRIMARY KEY (load_id, ordinal)
);
CREATE INDEX quarantine_by_signature ON quarantine (signature);

-- The faults that corrections answered in a load, so that withdrawing one finds the files to read again.
CREATE TABLE corrected (
    signature TEXT   NOT NULL,
    load_id   BIGINT NOT NULL,
    PRIMARY KEY (load_id, signature)
);

-- Source records, and with golden_id the crosswalk. One whose every load was undone has none.
CREATE TABLE records (
    id         {KEY},
    entity     TEXT    NOT NULL,
    source     TEXT    NOT NULL,
    record_key TEXT    NOT NULL,
    valid_from INTEGER NOT NULL,
    written    TEXT    NOT NULL,
    valid_to   INTEGER NOT NULL,
    retired    INTEGER NOT NULL,
    golden_id  BIGINT  NOT NULL,
    digest     BIGINT  NOT NULL
);
CREATE UNIQUE INDEX records_by_key ON records (entity, source, record_key, valid_from);

CREATE TABLE changes (
    record_id   BIGINT NOT NULL,
    load_id     BIGINT NOT NULL,
    ordinal     BIGINT NOT NULL,
    serial      BIGINT NOT NULL,
    source_time BIGINT NOT NULL,
    sequence    BIGINT NOT NULL,
    body        {BLOB} NOT NULL,
    PRIMARY KEY (record_id, load_id, ordinal)
);

-- Finds records by the hash of a matching block.
CREATE TABLE lookups (
    hash      BIGINT NOT NULL,
    record_id BIGINT NOT NULL,
    PRIMARY KEY (hash, record_id)
) {CLUSTERED};

-- Finds golden records by their values. A list only grows, so it serves every revision; readers check what it gives.
CREATE TABLE postings (
    field TEXT   NOT NULL,
    term  {BLOB} NOT NULL,
    chunk BIGINT NOT NULL,
    ids   {BLOB} NOT NULL,
    PRIMARY KEY (field, term, chunk)
) {CLUSTERED};

-- An ID with no members leads to wherever its anchor is now.
CREATE TABLE goldens (
    id      {KEY},
    entity  TEXT    NOT NULL,
    anchor  BIGINT  NOT NULL,
    version BIGINT  NOT NULL,
    status  INTEGER NOT NULL,
    bottler TEXT    NOT NULL,
    branch  TEXT    NOT NULL
);
CREATE INDEX goldens_by_entity ON goldens (entity, id);
CREATE INDEX goldens_dormant ON goldens (anchor) WHERE status = 2;

-- History and the change feed: each row, with the one before it, is an event. The outline has its scope and keys, and the
-- body its values.
CREATE TABLE versions (
    id        {KEY},
    golden_id BIGINT NOT NULL,
    revision  BIGINT NOT NULL,
    previous  BIGINT NOT NULL,
    outline   {BLOB} NOT NULL,
    body      {BLOB} NOT NULL
);
CREATE INDEX versions_by_golden ON versions (golden_id, revision);

-- What stewards decided about source records. A link has a row from each end.
CREATE TABLE decisions (
    act_id     BIGINT  NOT NULL,
    ordinal    INTEGER NOT NULL,
    entity     TEXT    NOT NULL,
    record_id  BIGINT  NOT NULL,
    kind       TEXT    NOT NULL,
    other_id   BIGINT  NOT NULL,
    attribute  TEXT    NOT NULL,
    valid_from INTEGER NOT NULL,
    valid_to   INTEGER NOT NULL,
    value      TEXT    NOT NULL,
    withdrawn  BIGINT  NOT NULL,
    PRIMARY KEY (act_id, ordinal)
);
CREATE INDEX decisions_by_record ON decisions (entity, record_id);

CREATE TABLE corrections (
    act_id     {KEY},
    feed       TEXT   NOT NULL,
    signature  TEXT   NOT NULL,
    correction TEXT   NOT NULL,
    withdrawn  BIGINT NOT NULL
);
CREATE INDEX corrections_by_feed ON corrections (feed);

-- The review queue.
CREATE TABLE doubts (
    record_a    BIGINT NOT NULL,
    record_b    BIGINT NOT NULL,
    entity      TEXT   NOT NULL,
    probability DOUBLE PRECISION NOT NULL,
    cause       TEXT   NOT NULL,
    urgency     DOUBLE PRECISION NOT NULL,
    weighted    DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (record_a, record_b)
);
CREATE INDEX doubts_by_urgency ON doubts (entity, urgency DESC, record_a, record_b);
CREATE INDEX doubts_by_weight ON doubts (entity, weighted DESC, record_a, record_b);

-- The ledger's manifest. A Parquet file that no row names is not part of the ledger.
CREATE TABLE parts (
    path      TEXT    PRIMARY KEY,
    load_id   BIGINT  NOT NULL,
    feed      TEXT    NOT NULL,
    day       INTEGER NOT NULL,
    write_off BOOLEAN NOT NULL,
    total     BIGINT  NOT NULL
);
CREATE INDEX parts_by_feed ON parts (feed, day);
CREATE INDEX parts_by_load ON parts (load_id);
