"""Rows and verdicts, written as a sheet stores them."""

from msgspec.structs import replace

from blindmark.sheets.codec import StoredRow, StoredVerdict

as_stored = StoredRow.of


def a_row(*fields, **named):
    return StoredRow(*fields, **named).row


def a_verdict(*fields, **named):
    return StoredVerdict(*fields, **named).verdict


def restored(row, **fields):
    return replace(as_stored(row), **fields).row
