-- +goose Up
-- The Go types of package store say what each column means.

CREATE TABLE head (
    seq bigint NOT NULL, sweeps bigint NOT NULL, boots bigint NOT NULL, clock text COLLATE "C" NOT NULL, secret bytea
);
INSERT INTO head VALUES (0, 0, 0, '', NULL);

CREATE TABLE workflows (
    name text COLLATE "C" PRIMARY KEY, revision bigint NOT NULL, edits bigint NOT NULL, file bytea NOT NULL, deleted bigint NOT NULL
);

CREATE TABLE revisions (
    workflow text COLLATE "C" NOT NULL, revision bigint NOT NULL, saved bigint NOT NULL,
    description bytea, source bytea NOT NULL, definition bytea NOT NULL,
    PRIMARY KEY (workflow, revision)
);

CREATE TABLE runs (
    id bigint PRIMARY KEY, workflow text COLLATE "C" NOT NULL, revision bigint NOT NULL, status bigint NOT NULL,
    seq bigint NOT NULL, started bigint NOT NULL, ended bigint NOT NULL, due bigint NOT NULL,
    version bigint NOT NULL, pokes bigint NOT NULL, withdrawn bigint NOT NULL, data bytea NOT NULL
);
CREATE INDEX runs_due ON runs (due, id) WHERE due <> 0;
CREATE INDEX runs_listed ON runs (status, workflow, seq) INCLUDE (id);
CREATE INDEX runs_ended ON runs (ended) WHERE ended <> 0;

CREATE TABLE branches (
    run bigint NOT NULL, n bigint NOT NULL, parent bigint NOT NULL, state bigint NOT NULL, kind text COLLATE "C" NOT NULL,
    due bigint NOT NULL, deadline bigint NOT NULL, bound bigint NOT NULL, line bytea, pos bigint NOT NULL,
    request bytea, outcome bytea, data bytea,
    PRIMARY KEY (run, n)
);
CREATE INDEX branches_due ON branches (run, due, pos, n) WHERE due <> 0;
CREATE INDEX branches_line ON branches (line, pos) WHERE line IS NOT NULL;
CREATE INDEX branches_parent ON branches (run, parent, n) WHERE parent <> 0;

CREATE TABLE parts (
    run bigint NOT NULL, list bigint NOT NULL, first bigint NOT NULL, data bytea NOT NULL,
    PRIMARY KEY (run, list, first)
);

CREATE TABLE blobs (run bigint NOT NULL, n bigint NOT NULL, data bytea NOT NULL, PRIMARY KEY (run, n));
CREATE TABLE refs (run bigint NOT NULL, n bigint NOT NULL, total bigint NOT NULL, PRIMARY KEY (run, n));

CREATE TABLE history (
    run bigint NOT NULL, last bigint NOT NULL, first bigint NOT NULL, data bytea NOT NULL,
    PRIMARY KEY (run, last)
);

CREATE TABLE signals (
    seq bigint PRIMARY KEY, name bytea NOT NULL, reach bigint NOT NULL, action text COLLATE "C" NOT NULL,
    sent bigint NOT NULL, expires bigint NOT NULL, dedupe bytea, only_before bigint NOT NULL, taken bigint NOT NULL,
    payload bytea
);
CREATE INDEX signals_log ON signals (name, reach, seq);
CREATE INDEX signals_dedupe ON signals (name, dedupe) WHERE dedupe IS NOT NULL;
CREATE INDEX signals_expires ON signals (expires);

CREATE TABLE cursors (
    run bigint NOT NULL, name bytea NOT NULL, seq bigint NOT NULL, holders bigint NOT NULL,
    PRIMARY KEY (run, name)
);

CREATE TABLE objects (name bytea NOT NULL PRIMARY KEY, due bigint NOT NULL, data bytea NOT NULL);
CREATE INDEX objects_due ON objects (due, name) WHERE due <> 0;

CREATE TABLE elements (
    shelf bigint NOT NULL, pos bigint NOT NULL, added bigint NOT NULL, data bytea NOT NULL, note bytea,
    PRIMARY KEY (shelf, pos)
);

CREATE TABLE counts (
    family bigint NOT NULL, scope bytea NOT NULL, name text COLLATE "C" NOT NULL, n bigint NOT NULL,
    PRIMARY KEY (family, scope, name)
);

-- The servers that share out the due work, and when each last said that it was alive.
CREATE UNLOGGED TABLE servers (name text COLLATE "C" PRIMARY KEY, seen timestamptz NOT NULL);

-- Work passes through these tables, so they are vacuumed sooner than their size would have it.
ALTER TABLE runs SET (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000);
ALTER TABLE branches SET (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000);
ALTER TABLE elements SET (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000);
