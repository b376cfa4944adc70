-- A text names a picture by the SHA-256 of its data, so the chains cover it with no link here.
CREATE TABLE pictures (
    hash TEXT PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;
CREATE TRIGGER pictures_no_update BEFORE UPDATE ON pictures
    BEGIN SELECT raise(ABORT, 'pictures: append-only'); END;
CREATE TRIGGER pictures_no_delete BEFORE DELETE ON pictures
    BEGIN SELECT raise(ABORT, 'pictures: append-only'); END;
