-- +goose Up
-- The Go types of package store say what each column means.

CREATE TABLE head (
    seq INTEGER NOT NULL, sweeps INTEGER NOT NULL, boots INTEGER NOT NULL, clock TEXT NOT NULL, secret BLOB
) STRICT;
INSERT INTO head VALUES (0, 0, 0, '', NULL);

CREATE TABLE workflows (
    name TEXT PRIMARY KEY, revision INTEGER NOT NULL, edits INTEGER NOT NULL, file BLOB NOT NULL, deleted INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE revisions (
    workflow TEXT NOT NULL, revision INTEGER NOT NULL, saved INTEGER NOT NULL,
    description BLOB, source BLOB NOT NULL, definition BLOB NOT NULL,
    PRIMARY KEY (workflow, revision)
) STRICT;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY, workflow TEXT NOT NULL, revision INTEGER NOT NULL, status INTEGER NOT NULL,
    seq INTEGER NOT NULL, started INTEGER NOT NULL, ended INTEGER NOT NULL, due INTEGER NOT NULL,
    version INTEGER NOT NULL, pokes INTEGER NOT NULL, withdrawn INTEGER NOT NULL, data BLOB NOT NULL
) STRICT;
CREATE INDEX runs_due ON runs (due) WHERE due <> 0;
CREATE INDEX runs_listed ON runs (status, workflow, seq);
CREATE INDEX runs_ended ON runs (ended) WHERE ended <> 0;

CREATE TABLE branches (
    run INTEGER NOT NULL, n INTEGER NOT NULL, parent INTEGER NOT NULL, state INTEGER NOT NULL, kind TEXT NOT NULL,
    due INTEGER NOT NULL, deadline INTEGER NOT NULL, bound INTEGER NOT NULL, line BLOB, pos INTEGER NOT NULL,
    request BLOB, outcome BLOB, data BLOB,
    PRIMARY KEY (run, n)
) STRICT, WITHOUT ROWID;
CREATE INDEX branches_due ON branches (run, due, pos, n) WHERE due <> 0;
CREATE INDEX branches_line ON branches (line, pos, deadline, bound) WHERE line IS NOT NULL;
CREATE INDEX branches_parent ON branches (run, parent, n) WHERE parent <> 0;

CREATE TABLE parts (
    run INTEGER NOT NULL, list INTEGER NOT NULL, first INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (run, list, first)
) STRICT;

CREATE TABLE blobs (run INTEGER NOT NULL, n INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (run, n)) STRICT;
CREATE TABLE refs (run INTEGER NOT NULL, n INTEGER NOT NULL, total INTEGER NOT NULL, PRIMARY KEY (run, n)) STRICT, WITHOUT ROWID;

CREATE TABLE history (
    run INTEGER NOT NULL, last INTEGER NOT NULL, first INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (run, last)
) STRICT, WITHOUT ROWID;

CREATE TABLE signals (
    seq INTEGER PRIMARY KEY, name BLOB NOT NULL, reach INTEGER NOT NULL, action TEXT NOT NULL,
    sent INTEGER NOT NULL, expires INTEGER NOT NULL, dedupe BLOB, only_before INTEGER NOT NULL, taken INTEGER NOT NULL,
    payload BLOB
) STRICT;
CREATE INDEX signals_log ON signals (name, reach);
CREATE INDEX signals_dedupe ON signals (name, dedupe) WHERE dedupe IS NOT NULL;
CREATE INDEX signals_expires ON signals (expires);

CREATE TABLE cursors (
    run INTEGER NOT NULL, name BLOB NOT NULL, seq INTEGER NOT NULL, holders INTEGER NOT NULL,
    PRIMARY KEY (run, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE objects (name BLOB NOT NULL PRIMARY KEY, due INTEGER NOT NULL, data BLOB NOT NULL) STRICT;
CREATE INDEX objects_due ON objects (due, name) WHERE due <> 0;

CREATE TABLE elements (
    shelf INTEGER NOT NULL, pos INTEGER NOT NULL, added INTEGER NOT NULL, data BLOB NOT NULL, note BLOB,
    PRIMARY KEY (shelf, pos)
) STRICT;

CREATE TABLE counts (
    family INTEGER NOT NULL, scope BLOB NOT NULL, name TEXT NOT NULL, n INTEGER NOT NULL,
    PRIMARY KEY (family, scope, name)
) STRICT, WITHOUT ROWID;
